//! What the command prints with `--json`, as types that implement `serde::Serialize`. It needs the feature `serde`.
//!
//! Each function is named after its command, and turns a result of the library into a [`Report`]. `docs/json.md` lists
//! the fields. Later releases add fields, and never remove or change one.
//!
//! ```no_run
//! # fn main() -> Result<(), envrig::Error> {
//! let environment = envrig::Rig::from_process()?.resolve(".")?;
//! println!("{}", envrig::json::path(&environment).to_json()); // as `envrig path --json`
//! # Ok(())
//! # }
//! ```
//!
//! The JSON is what is promised, so the types keep their fields private. Their `Debug` output holds no value.

mod diff;
mod environment;
mod explain;
mod failure;
mod health;
#[cfg(feature = "host")]
mod host;
mod project;
mod session;
mod settings;

use std::ffi::OsStr;
use std::fmt;

pub use diff::{Diff, diff};
pub use environment::{Cache, Env, Path, Reload, Watch, cache, env, path, reload};
pub use environment::{watch_change, watch_error, watch_start};
pub use explain::{PathEntry, Variable, Which, Why, which, why};
pub use failure::{Failure, error, failure};
pub use health::{Checkup, Doctor, Profile, Summary, doctor, profile, summary};
#[cfg(feature = "host")]
pub use host::{Contract, ContractCheck, Logs, Shells, contract, contract_check, logs, shells};
pub use project::{Project, project};
use serde::Serialize;
pub use session::{Sessions, sessions};
pub use settings::{Config, config};

const VERSION: u32 = 1;

/// One JSON object: the fields of `T`, with `version` and `diagnostics` beside them.
#[derive(Debug, Clone, Serialize)]
pub struct Report<T> {
    version: u32,
    diagnostics: Vec<Diagnostic>,
    #[serde(flatten)]
    fields: T,
}

impl<T> Report<T> {
    /// A report with fields of your own. `T` must serialize as a struct or a map.
    pub fn new(fields: T, diagnostics: &[crate::Diagnostic]) -> Self {
        Self { version: VERSION, diagnostics: list(diagnostics), fields }
    }

    /// The fields without `version` and `diagnostics`, to put inside another object.
    pub fn into_fields(self) -> T {
        self.fields
    }
}

impl<T: Serialize> Report<T> {
    /// One line with sorted keys, as the command prints it, without the line break.
    ///
    /// # Panics
    ///
    /// If `T` is a type of your own that does not serialize as a JSON object.
    pub fn to_json(&self) -> String {
        let mut object = serde_json::to_value(self).expect("a report's fields are a JSON object");
        // Another crate of the program may have turned on serde_json's `preserve_order`.
        object.sort_all_objects();
        object.to_string()
    }
}

/// Whether a report includes the values of variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Values {
    /// Only the value of PATH.
    Masked,
    /// Every value, as with `--show-values`.
    Shown,
}

impl Values {
    /// Whether the value of this variable is included.
    pub fn shows(self, name: impl AsRef<OsStr>) -> bool {
        self == Self::Shown || is_path(name.as_ref())
    }
}

/// `{code, message, fix, failure}`.
#[derive(Debug, Clone, Serialize)]
pub struct Diagnostic {
    code: String,
    message: String,
    fix: Option<String>,
    failure: bool,
}

impl From<&crate::Diagnostic> for Diagnostic {
    fn from(diagnostic: &crate::Diagnostic) -> Self {
        Self {
            code: diagnostic.code().to_owned(),
            message: diagnostic.message().to_owned(),
            fix: diagnostic.fix().map(str::to_owned),
            failure: diagnostic.is_failure(),
        }
    }
}

/// Holds values of variables: they are serialized, and left out of `Debug`.
#[derive(Clone, Serialize)]
#[serde(transparent)]
struct Secret<T>(T);

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("..")
    }
}

fn is_path(name: &OsStr) -> bool {
    name == "PATH" || cfg!(windows) && name.eq_ignore_ascii_case("PATH")
}

/// Bytes that are not UTF-8 become U+FFFD.
fn text(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

fn list<'a, T, Shape: From<&'a T>>(items: &'a [T]) -> Vec<Shape> {
    items.iter().map(Shape::from).collect()
}
