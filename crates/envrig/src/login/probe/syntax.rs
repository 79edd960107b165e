//! The syntax errors that a shell printed, by file and line. Their text may hold a secret, so it goes no further.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::origin::Location;

/// How bash, zsh, dash, ksh and fish word one.
const SIGNS: [&str; 7] = [
    "syntax error",
    "Syntax error",
    "unexpected EOF",
    "parse error",
    ": unmatched ",
    ": bad substitution",
    ".fish (line ",
];

pub(super) fn is_complaint(line: &[u8]) -> bool {
    SIGNS.iter().any(|sign| bytes::has(line, sign))
}

/// One for each of the `sourced` files that a complaint names.
pub(super) fn findings(complaints: &[Vec<u8>], sourced: &[PathBuf], home: &Path) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for file in sourced {
        // fish writes `~` for the home folder.
        let name = file.strip_prefix(home).map_or(bytes::of(file).to_vec(), |rest| [b"/", bytes::of(rest)].concat());
        if let Some(line) = complaints.iter().find_map(|complaint| line_named(complaint, &name)) {
            let message = format!(
                "the shell finds a syntax error at {}, and skips what follows",
                Location::new(file, Some(line))
            );
            let fix = "Open a terminal to see it. An unclosed quote or block is found only at the end of its file";
            findings.push(Diagnostic::warning("start-up-syntax-error", message).with_fix(fix));
        }
    }
    findings.sort_by(|one, other| one.message().cmp(other.message()));
    findings
}

fn line_named(complaint: &[u8], name: &[u8]) -> Option<u32> {
    let (before, rest) = complaint.split_once_str(name)?;
    // dash puts the line before the file.
    if let Some(line) = before.split_str(": ").find_map(|field| field.to_str().ok()?.parse().ok()) {
        return Some(line);
    }
    let rest = [": line ", " (line ", ": ", ":"].iter().find_map(|joint| rest.strip_prefix(joint.as_bytes()))?;
    rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()].to_str().ok()?.parse().ok()
}
