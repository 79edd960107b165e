//! What PowerShell tells of its functions, aliases and variables after its profiles.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::definition::{Defines, Definition};

/// They reach a command line in its environment, of which macOS allows 1 MiB in all.
const LIMIT: usize = 512 << 10;

/// `script`, after the code that leaves the report's lines in `$__envrigReport`. That hides no variable of the user's.
pub(crate) fn before(script: &str) -> String {
    // mise, for one, sets its variables from the prompt.
    format!("try {{ $null = prompt }} catch {{ }}\n$__envrigReport = @(& {})\n{script}", block())
}

/// A script block that gives the report's lines.
pub(super) fn block() -> String {
    let quietly = "Set-StrictMode -Off\n$ErrorActionPreference = 'SilentlyContinue'";
    format!("{{\n{quietly}\n{}}}", include_str!("report.ps1"))
}

/// The definitions in a report. If they are too large together, the largest are left out.
pub(crate) fn definitions(report: &[u8]) -> Vec<Definition> {
    let mut all: Vec<Definition> = report.lines().filter_map(definition).collect();
    while all.iter().map(|it| it.code.len()).sum::<usize>() > LIMIT {
        let largest = (0..all.len()).max_by_key(|&at| all[at].code.len());
        all.remove(largest.unwrap_or_default());
    }
    all
}

fn definition(line: &[u8]) -> Option<Definition> {
    let mut words = line.strip_prefix(b"define ")?.split_str(" ");
    let defines = match words.next()? {
        b"alias" => Defines::Alias,
        b"variable" => Defines::Variable,
        _ => Defines::Code,
    };
    let mut text = || STANDARD.decode(words.next()?).ok().map(bytes::os);
    Some(Definition { defines, name: text()?, code: text()? })
}
