//! What can be wrong with one line of a `.env` file.

use std::path::Path;

use crate::model::error::Diagnostic;
use crate::model::origin::Location;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    NoAssignment,
    OpenQuote,
    AfterQuote,
    BadReference,
    TooDeep,
    Nul,
    /// Of `${NAME:?}`.
    Required,
    /// The only one with which the line still loads.
    UnsetReference,
}

/// Not even a name is quoted: in `pa$sword`, it is a part of the secret.
pub(super) fn warning(file: &Path, line: u32, fault: Fault) -> Diagnostic {
    let place = Location::new(file, Some(line));
    let why = match fault {
        Fault::UnsetReference => {
            let message = format!("{place} refers to a variable that is not set, which counts as empty");
            return Diagnostic::warning("dotenv-unset-reference", message).with_fix(
                "For a literal `$`, put the value in single quotes; for a default, write `${NAME:-default}`",
            );
        }
        Fault::Required => {
            return Diagnostic::failure(
                "dotenv-required",
                format!("{place} is skipped: it requires a variable that is not set"),
            );
        }
        Fault::NoAssignment => "it is not NAME=value",
        Fault::OpenQuote => "its quote is never closed",
        Fault::AfterQuote => "text follows its closing quote",
        Fault::BadReference => "a `${` in it is not closed, or is not of the form ${NAME} or ${NAME:-default}",
        Fault::TooDeep => "its references are nested too deeply",
        Fault::Nul => "it holds a NUL, which no variable can",
    };
    Diagnostic::failure("dotenv-bad-line", format!("{place} is skipped: {why}"))
}
