//! PowerShell.

pub(crate) mod line;
#[cfg(feature = "host")]
mod pane;
#[cfg(unix)]
mod probe;
pub(crate) mod report;
#[cfg(windows)]
pub(crate) mod scripts;

use bstr::ByteSlice;

use super::Shell;
use super::statement::{NOT_TEXT, Statement, is_text, line};

pub(super) struct Pwsh;

impl Shell for Pwsh {
    fn programs(&self) -> &'static [&'static str] {
        &["pwsh", "powershell"]
    }

    fn version_arguments(&self, name: &str) -> Option<&'static [&'static str]> {
        match name {
            "pwsh" => Some(&["--version"]),
            _ => {
                Some(&["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", "$PSVersionTable.PSVersion.ToString()"])
            }
        }
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }

    #[cfg(feature = "host")]
    fn login_flag(&self) -> Option<&'static str> {
        Some("-l")
    }

    #[cfg(feature = "host")]
    fn pane(&self) -> Option<&dyn super::pane::PaneSupport> {
        Some(self)
    }
}

/// PowerShell also ends a string at a typographic quote.
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    let mut word = String::from('\'');
    for character in text.to_str_lossy().chars() {
        let is_quote = matches!(character, '\'' | '\u{2018}'..='\u{201b}');
        word.extend(std::iter::repeat_n(character, 1 + usize::from(is_quote)));
    }
    word.push('\'');
    word.into_bytes()
}

pub(super) fn export(name: &[u8], value: Option<&[u8]>) -> Statement {
    if !is_text(name, value) {
        return Err(NOT_TEXT);
    }
    let value = value.map_or(b"[NullString]::Value".to_vec(), quote);
    line(&[b"[System.Environment]::SetEnvironmentVariable(", &quote(name), b", ", &value, b")"])
}
