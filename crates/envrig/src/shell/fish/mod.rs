//! fish.

#[cfg(unix)]
mod folder;
#[cfg(unix)]
mod line;
#[cfg(feature = "host")]
mod pane;
#[cfg(unix)]
mod probe;
#[cfg(unix)]
mod restore;
#[cfg(unix)]
mod state;

use super::Shell;
use super::statement::{NO_SUCH_NAME, Statement, line};
use crate::model::bytes;

pub(super) struct Fish;

impl Shell for Fish {
    fn programs(&self) -> &'static [&'static str] {
        &["fish"]
    }

    fn line_flags(&self) -> &'static [&'static str] {
        &["--no-config", "-c"]
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }

    #[cfg(unix)]
    fn state(&self) -> Option<&dyn super::state::StateSupport> {
        Some(self)
    }

    #[cfg(feature = "host")]
    fn pane(&self) -> Option<&dyn super::pane::PaneSupport> {
        Some(self)
    }
}

/// Control characters are escaped, so that a statement is one line and survives `eval (…)`.
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    let mut word = vec![b'\''];
    for &byte in text {
        match byte {
            b'\'' | b'\\' => word.extend([b'\\', byte]),
            ..b' ' => word.extend(format!(r"'\x{byte:02x}'").bytes()),
            _ => word.push(byte),
        }
    }
    word.push(b'\'');
    word
}

pub(super) fn export(name: &[u8], value: Option<&[u8]>) -> Statement {
    match value {
        // fish keeps its own, and refuses another's.
        _ if matches!(name, b"_" | b"PWD" | b"SHLVL") => Ok(Vec::new()),
        _ if !bytes::is_identifier(name) => Err(NO_SUCH_NAME),
        Some(value) => line(&[b"set -gx ", name, b" ", &quote(value), b";"]),
        None => line(&[b"set -e -g ", name, b"; or true;"]),
    }
}
