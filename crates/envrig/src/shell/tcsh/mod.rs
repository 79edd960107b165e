//! tcsh and csh.

#[cfg(unix)]
mod probe;

use super::Shell;
use super::statement::{NO_SUCH_NAME, Statement, line};
use super::template::between;
use crate::model::bytes;

pub(super) struct Tcsh;

impl Shell for Tcsh {
    fn programs(&self) -> &'static [&'static str] {
        &["tcsh", "csh"]
    }

    fn version_arguments(&self, name: &str) -> Option<&'static [&'static str]> {
        if name == "tcsh" { Some(&["--version"]) } else { None }
    }

    fn line_flags(&self) -> &'static [&'static str] {
        &["-f", "-c"]
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }
}

/// A backslash stands outside the quotes, where it means the same whether `backslash_quote` is set or not.
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    between("'", text, "'", |byte| match byte {
        b'\'' => Some(r"'\''"),
        b'\\' => Some(r"'\\'"),
        b'!' => Some(r"'\!'"),
        b'\n' => Some("\\\n"),
        _ => None,
    })
}

pub(super) fn export(name: &[u8], value: Option<&[u8]>) -> Statement {
    match value {
        _ if !bytes::is_identifier(name) => Err(NO_SUCH_NAME),
        Some(value) => line(&[b"setenv ", name, b" ", &quote(value), b";"]),
        None => line(&[b"unsetenv ", name, b";"]),
    }
}
