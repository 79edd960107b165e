//! Writing an environment as code for a shell, or as data.

use std::ffi::OsStr;

use bstr::ByteSlice;

use super::statement::{NO_SUCH_NAME, Statement, line};
use super::template::between;
use super::{fish, nu, posix, pwsh, tcsh};
use crate::model::bytes;
use crate::model::error::Diagnostic;

/// A way to write variables down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For `eval` in sh, bash, zsh and ksh.
    Sh,
    /// For `source` in fish.
    Fish,
    /// For `source` in Nushell.
    Nu,
    /// For `Invoke-Expression` in PowerShell.
    Pwsh,
    /// For `source` in tcsh.
    Tcsh,
    /// A `.env` file. It cannot unset a name.
    Dotenv,
    /// `NAME=value` and a NUL for each variable; a name to unset has no `=`.
    Nul,
}

/// Variables written in a [`Format`]. It holds values: do not log it.
#[non_exhaustive]
pub struct Export {
    /// The code or data.
    pub bytes: Vec<u8>,
    /// One for each variable that the format cannot express, and that was left out.
    pub diagnostics: Vec<Diagnostic>,
}

impl std::fmt::Debug for Export {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Export").field("diagnostics", &self.diagnostics).finish_non_exhaustive()
    }
}

pub(crate) fn write<'a>(format: Format, changes: impl Iterator<Item = (&'a OsStr, Option<&'a OsStr>)>) -> Export {
    let mut export = Export { bytes: Vec::new(), diagnostics: Vec::new() };
    for (name, value) in changes {
        match statement(format, bytes::of(name), value.map(bytes::of)) {
            Ok(statement) => export.bytes.extend(statement),
            Err(why) => {
                let warning = Diagnostic::warning("not-exportable", format!("{name:?} is left out: {why}"));
                export.diagnostics.push(warning.with_fix("`envrig run` and `--format nul` can pass it on"));
            }
        }
    }
    export
}

fn statement(format: Format, name: &[u8], value: Option<&[u8]>) -> Statement {
    match format {
        Format::Sh if cfg!(windows) && name.eq_ignore_ascii_case(b"PATH") => {
            posix::export(b"PATH", value.map(as_git_bash_keeps_it).as_deref())
        }
        Format::Sh => posix::export(name, value),
        Format::Fish => fish::export(name, value),
        Format::Nu => nu::export(name, value),
        Format::Pwsh => pwsh::export(name, value),
        Format::Tcsh => tcsh::export(name, value),
        Format::Dotenv => dotenv_line(name, value),
        Format::Nul => Ok(value.map_or_else(|| [name, b"\0"].concat(), |value| [name, b"=", value, b"\0"].concat())),
    }
}

/// Turns `C:\a;C:\b` into `/c/a:/c/b`. Git Bash does that to the PATH that it inherits, but not to an assignment.
fn as_git_bash_keeps_it(path: &[u8]) -> Vec<u8> {
    let entries =
        std::env::split_paths(&bytes::os(path)).map(|entry| bytes::of(&entry).replace("\\", "/")).collect::<Vec<_>>();
    let converted = entries.into_iter().filter(|entry| !entry.is_empty()).map(|entry| match &entry[..] {
        [drive, b':', rest @ ..] => [&[b'/', drive.to_ascii_lowercase()], rest].concat(),
        _ => entry,
    });
    converted.collect::<Vec<_>>().join(&b':')
}

fn dotenv_line(name: &[u8], value: Option<&[u8]>) -> Statement {
    let value = value.ok_or("a .env file cannot unset a name")?;
    if !name.iter().all(|&byte| bytes::is_name_byte(byte) || b".-".contains(&byte)) {
        return Err(NO_SUCH_NAME);
    }
    line(&[name, b"=", &dotenv_quote(value)])
}

/// The dialect of Docker Compose.
fn dotenv_quote(text: &[u8]) -> Vec<u8> {
    if text.find_byteset("'\\\n\r").is_none() {
        return between("'", text, "'", |_| None);
    }
    between("\"", text, "\"", |byte| match byte {
        b'"' => Some("\\\""),
        b'\\' => Some(r"\\"),
        b'$' => Some(r"\$"),
        b'\n' => Some(r"\n"),
        b'\r' => Some(r"\r"),
        _ => None,
    })
}
