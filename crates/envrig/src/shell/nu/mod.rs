//! Nushell.

#[cfg(unix)]
mod probe;

use super::Shell;
use super::statement::{NOT_TEXT, Statement, is_text, line};
use super::template::between;

pub(super) struct Nu;

impl Shell for Nu {
    fn programs(&self) -> &'static [&'static str] {
        &["nu"]
    }

    fn line_flags(&self) -> &'static [&'static str] {
        &["--no-config-file", "-c"]
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }

    #[cfg(feature = "host")]
    fn login_flag(&self) -> Option<&'static str> {
        Some("-l")
    }
}

pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    between("\"", text, "\"", |byte| match byte {
        b'"' => Some("\\\""),
        b'\\' => Some(r"\\"),
        b'\n' => Some(r"\n"),
        b'\r' => Some(r"\r"),
        _ => None,
    })
}

pub(super) fn export(name: &[u8], value: Option<&[u8]>) -> Statement {
    match value {
        // Nushell keeps its own, and misreads another's.
        _ if matches!(name, b"_" | b"PWD" | b"SHLVL") => Ok(Vec::new()),
        _ if !is_text(name, value) => Err(NOT_TEXT),
        Some(value) if name == b"PATH" => line(&[b"$env.PATH = (", &quote(value), b" | split row (char esep))"]),
        Some(value) => line(&[b"load-env {", &quote(name), b": ", &quote(value), b"}"]),
        None => line(&[b"hide-env --ignore-errors ", &quote(name)]),
    }
}
