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
    /// A PEM block that is not in quotes. All its lines are skipped.
    UnquotedKey,
    PieceOfAKey,
    /// The line still loads.
    UnsetReference,
    /// The line still loads.
    Backticks,
}

impl Fault {
    /// Whether it stops `--strict`.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::PieceOfAKey | Self::UnsetReference | Self::Backticks)
    }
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
        Fault::Backticks => {
            let message = format!(
                "{place} has a value in backticks, which stay a part of it; Node's dotenv reads them as quotes"
            );
            return Diagnostic::warning("dotenv-backticks", message)
                .with_fix("Use single quotes, which both read alike");
        }
        Fault::PieceOfAKey => {
            return Diagnostic::warning(
                "dotenv-piece-of-a-key",
                format!("{place} is skipped: it looks like a piece of a key"),
            )
            .with_fix("Put a value that spans lines in quotes");
        }
        Fault::UnquotedKey => "its key or certificate spans lines, so it must be in quotes",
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
        Fault::Nul => "it holds a NUL, which no variable can. If the file is UTF-16, save it as UTF-8",
    };
    Diagnostic::failure("dotenv-bad-line", format!("{place} is skipped: {why}"))
}
