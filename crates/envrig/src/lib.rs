//! The environment that a new terminal would show in a folder, for programs that were not started from one.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # #[cfg(unix)] {
//! # let home = tempfile::tempdir()?;
//! # std::fs::write(home.path().join("config.toml"), "shell.enabled = false")?;
//! # // SAFETY: this example is a process of its own, with one thread.
//! # unsafe { std::env::set_var("ENVRIG_CONFIG", home.path().join("config.toml")); std::env::set_var("HOME", home.path()) };
//! let rig = envrig::Rig::from_process()?;
//! rig.warm(); // probes the login shell on a thread, while the app starts up
//!
//! let env = rig.resolve(".")?; // waits for that probe, or answers from the cache
//! for problem in env.diagnostics() {
//!     eprintln!("{problem}");
//! }
//! let status = env.command("ls")?.arg("-a").status()?; // found on the new PATH, with the new environment
//! assert!(status.success());
//! # }
//! # Ok(())
//! # }
//! ```
//!
//! The library needs no async runtime and no `envrig` binary. It changes nothing in the host process, but through
//! the opt-in [`fix_path`]. Events go to `tracing`, under the target `envrig::env`. No event, error or `Debug`
//! output holds a variable's value.

#![warn(missing_docs)]

mod cache;
#[cfg(all(unix, any(fuzzing, test)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "host")]
pub mod host;
mod inputs;
#[cfg(feature = "serde")]
pub mod json;
mod login;
mod model;
mod project;
mod report;
mod resolve;
mod rig;
mod settings;
mod shell;
mod sys;

pub use cache::layer::{Change, Effect, Layer};
pub use inputs::file::Aspect;
pub use model::deny::built_in_deny_list;
pub use model::error::{Diagnostic, Error, ErrorKind, Result};
pub use model::origin::Location;
pub use model::path_list::PathSource;
pub use model::pattern::Pattern;
pub use model::tools::tool_variables;
pub use project::app::{Provided, Provider, ProviderError, ProviderRequest};
pub use report::explain::diff::{Comparison, ToolDifference, VariableDifference};
pub use report::explain::doctor::{Checkup, Finding};
pub use report::explain::profile::{Cost, Profile};
pub use report::explain::which::{Meaning, Program};
pub use report::explain::why::{Cause, Origin, PathEntry};
pub use report::summary::{HostFacts, ProjectFacts, ShellFacts, Summary, SummaryFormat, VirtualenvFacts};
pub use resolve::Progress;
pub use resolve::command_line::CommandLine;
pub use resolve::environment::Environment;
pub use resolve::options::Options;
pub use rig::Rig;
pub use rig::builder::Builder;
#[cfg(unix)]
#[doc(hidden)]
pub use rig::command_line::Followed;
pub use rig::command_line::PreparedCommand;
pub use rig::fix_path::{When, fix_path};
pub use rig::helper::{run_if_helper, use_helper};
pub use rig::project::{AllowOptions, Project, ProjectFile, Trust};
pub use rig::session::{Cancel, Finished, RunOptions, Session, SessionInfo};
pub use rig::watch::{Subscription, Update};
pub use settings::{
    CacheSettings, ProviderSettings, Settings, SettingsFile, ShellSettings, SummarySettings, TerminalSettings,
};
pub use shell::export::{Export, Format};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
