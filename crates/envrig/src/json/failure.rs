//! What stands in for a report when there is no answer.

use serde::Serialize;

use super::Report;
use crate::{Error, ErrorKind};

/// The fields of [`error`] and [`failure`].
#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    error: Cause,
}

#[derive(Debug, Clone, Serialize)]
struct Cause {
    code: String,
    message: String,
    fix: Option<String>,
}

/// What any command prints when a call of the library fails.
pub fn error(error: &Error) -> Report<Failure> {
    let fix = match error.kind() {
        ErrorKind::Settings => Some("Correct the settings file. `envrig config path` names it"),
        ErrorKind::NotFound => Some("`envrig why PATH` lists the folders that were searched"),
        _ => None,
    };
    failure(error.kind().as_str(), &error.to_string(), fix)
}

/// The same for a cause that is no [`Error`], such as a bad argument or a diagnostic that stops `--strict`.
pub fn failure(code: &str, message: &str, fix: Option<&str>) -> Report<Failure> {
    let error = Cause { code: code.to_owned(), message: message.to_owned(), fix: fix.map(str::to_owned) };
    Report::new(Failure { error }, &[])
}
