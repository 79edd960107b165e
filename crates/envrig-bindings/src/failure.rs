//! Why a call gave no answer, with the code that the command would give.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use envrig::{Diagnostic, ErrorKind};

use crate::Value;

pub type Result<T> = std::result::Result<T, Failure>;

/// It never holds a variable's value.
#[derive(Debug)]
pub struct Failure {
    code: String,
    message: String,
    diagnostics: Vec<Diagnostic>,
}

impl Failure {
    fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), diagnostics: Vec::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput.as_str(), message)
    }

    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io.as_str(), message)
    }

    pub(crate) fn panic() -> Self {
        Self::new("internal", "envrig has a bug, and stopped this call. Please report it")
    }

    /// Fails if a layer did.
    pub(crate) fn check_strictly(diagnostics: &[Diagnostic]) -> Result<()> {
        match diagnostics.iter().find(|diagnostic| diagnostic.is_failure()) {
            Some(failure) => {
                Err(Self { diagnostics: diagnostics.to_vec(), ..Self::new(failure.code(), failure.to_string()) })
            }
            None => Ok(()),
        }
    }

    /// `{code, message, diagnostics}`.
    pub fn into_value(self) -> Value {
        let diagnostics: Vec<_> = self.diagnostics.iter().map(envrig::json::Diagnostic::from).collect();
        Value::Map(vec![
            ("code".into(), Value::text(self.code)),
            ("message".into(), Value::text(self.message)),
            ("diagnostics".into(), Value::of(&diagnostics)),
        ])
    }
}

impl From<envrig::Error> for Failure {
    fn from(error: envrig::Error) -> Self {
        Self::new(error.kind().as_str(), error.to_string())
    }
}

/// Turns a panic into a failure.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    // The usual hook prints the message, which may quote a value. Each addon has a standard library, and so a hook,
    // of its own.
    static HOOK: Once = Once::new();
    if !cfg!(test) {
        HOOK.call_once(|| {
            panic::set_hook(Box::new(|panic| {
                use std::io::Write;
                if let Some(location) = panic.location() {
                    let _ = writeln!(std::io::stderr(), "envrig: a bug at {location}");
                }
            }));
        });
    }
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Failure::panic()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_failure_without_its_message() {
        let failure = guarded::<()>(|| panic!("hunter2")).unwrap_err();
        assert_eq!(failure.code, "internal");
        assert!(!format!("{failure:?}").contains("hunter2"));
    }
}
