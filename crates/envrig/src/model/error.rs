//! Errors, which stop a call, and diagnostics, which come with an answer. Neither ever holds a variable's value.

use std::fmt;

use crate::model::codec::codec_struct;

/// The result of a call into envrig.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no answer. Its text says what failed, on what, and what to do.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kind of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A settings file cannot be read, parsed or written, or holds a bad value.
    Settings,
    /// An argument is unusable: a bad pattern, a bad name, a folder that is not there.
    InvalidInput,
    /// No such program is on the resolved PATH.
    NotFound,
    /// The program is there, but may not be run.
    NotExecutable,
    /// The system refused something else.
    Io,
}

impl ErrorKind {
    /// The stable name: `settings-broken`, `invalid-input`, `not-found`, `not-executable` or `io`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Settings => "settings-broken",
            Self::InvalidInput => "invalid-input",
            Self::NotFound => "not-found",
            Self::NotExecutable => "not-executable",
            Self::Io => "io",
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Something that the user should know about an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    code: String,
    message: String,
    fix: Option<String>,
    failure: bool,
}

codec_struct!(Diagnostic { code, message, fix, failure });

impl Diagnostic {
    pub(crate) fn warning(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), fix: None, failure: false }
    }

    pub(crate) fn failure(code: &str, message: impl Into<String>) -> Self {
        Self { failure: true, ..Self::warning(code, message) }
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub(crate) fn and(self, more: &str) -> Self {
        Self { message: format!("{}; {more}", self.message), ..self }
    }

    /// The same, but no reason for `--strict` to stop.
    pub(crate) fn into_warning(self) -> Self {
        Self { failure: false, ..self }
    }

    /// A stable name for this kind of problem, such as `shell-timeout`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// What is wrong, for people.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }

    /// Whether a layer is missing or old because of it. `envrig run --strict` stops on these.
    pub fn is_failure(&self) -> bool {
        self.failure
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fix {
            Some(fix) => write!(formatter, "{}. {fix}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}
