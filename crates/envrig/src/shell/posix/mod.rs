//! dash, ksh and other POSIX shells.

#[cfg(unix)]
mod probe;

use super::Shell;
use super::statement::{NO_SUCH_NAME, Statement, line};
use super::template::between;
use crate::model::bytes;

pub(super) struct Posix;

impl Shell for Posix {
    fn programs(&self) -> &'static [&'static str] {
        &["sh", "dash", "ash", "ksh", "mksh", "oksh", "pdksh", "yash", "osh"]
    }

    fn version_arguments(&self, name: &str) -> Option<&'static [&'static str]> {
        match name {
            "yash" | "osh" => Some(&["--version"]),
            "ksh" | "mksh" | "oksh" => Some(&["-c", "echo \"$KSH_VERSION\""]),
            _ => None,
        }
    }

    fn takes_a_name(&self) -> bool {
        true
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }
}

pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    between("'", text, "'", |byte| (byte == b'\'').then_some(r"'\''"))
}

pub(super) fn export(name: &[u8], value: Option<&[u8]>) -> Statement {
    match value {
        _ if !bytes::is_identifier(name) => Err(NO_SUCH_NAME),
        Some(value) => line(&[b"export ", name, b"=", &quote(value)]),
        None => line(&[b"unset ", name]),
    }
}
