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

#[cfg(unix)]
mod account;
mod builder;
mod bytes;
mod cache;
mod deny;
mod environment;
mod error;
mod explain;
mod export;
mod fix_path;
#[cfg(all(unix, any(fuzzing, test)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "host")]
pub mod host;
#[cfg(windows)]
mod job;
#[cfg(feature = "serde")]
pub mod json;
mod launch;
mod layer;
mod macos;
mod nesting;
mod options;
mod origin;
mod path;
mod pattern;
mod places;
#[cfg(unix)]
mod probe;
mod provider;
mod resolve;
mod rig;
mod settings;
#[cfg(unix)]
mod shell;
mod shell_layer;
mod summary;
mod text;
#[cfg(unix)]
mod trace;
mod vars;
mod version;
mod watch;

pub use builder::Builder;
pub use cache::input::Aspect;
pub use deny::built_in_deny_list;
pub use environment::Environment;
pub use error::{Diagnostic, Error, ErrorKind, Result};
pub use explain::doctor::{Checkup, Finding};
pub use explain::profile::{Cost, Profile};
pub use explain::which::{Meaning, Program};
pub use explain::why::{Cause, Origin, PathEntry};
pub use export::{Export, Format};
pub use fix_path::{When, fix_path};
pub use layer::{Change, Effect, Layer};
pub use options::Options;
pub use origin::Location;
pub use path::PathSource;
pub use pattern::Pattern;
pub use provider::app::{Provided, Provider, ProviderError, ProviderRequest};
pub use provider::project::{Project, ProjectFile, Trust};
pub use rig::{Progress, Rig};
pub use settings::{
    CacheSettings, ProviderSettings, Settings, SettingsFile, ShellSettings, SummarySettings, TerminalSettings,
};
pub use summary::{HostFacts, ShellFacts, Summary, SummaryFormat};
pub use watch::{Subscription, Update};

/// The target of every `tracing` event.
const LOG: &str = "envrig::env";

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
