//! What went wrong in a start-up, in words. What the shell printed may hold a secret, so only places are taken from it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use super::attempt::Ending;
use super::channels::ENVIRONMENT_LIMIT;
use super::{MOST_HANDOVERS, Outcome, Start};
use crate::model::bytes::{self, shown};
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::model::own::RESOLVING;

/// How bash, zsh, dash, ksh and fish word a syntax error.
const SYNTAX_ERRORS: [&str; 6] =
    ["yntax error", "unexpected EOF", "parse error", ": unmatched ", ": bad substitution", ".fish (line "];

/// Why the start-up gave no answer. `place` is where its last shell was at its end.
pub(super) fn failure(outcome: &Outcome, place: Option<&Location>, timeout: Duration) -> Option<Diagnostic> {
    if let Some((program, error)) = &outcome.not_started {
        let failure =
            Diagnostic::failure("shell-not-started", format!("cannot start the shell {}: {error}", shown(program)));
        return Some(failure.with_fix("Check it, or choose another with `shell.program`"));
    }
    let last = outcome.starts.last()?;
    let (name, at) = (shown(&last.spec.program), at(place));
    let (code, message, fix) = match &last.attempt.ending {
        Ending::Reported(_) => return None,
        Ending::HandedOver(_) => (
            "shell-handover-loop",
            format!("{name} hands over{at}, past the limit of {MOST_HANDOVERS} hand-overs"),
            guard("the `exec`"),
        ),
        Ending::Multiplexer(_) | Ending::Died(_) => {
            ("shell-exited", format!("{name} ended before its first prompt{at}"), guard("what ends it"))
        }
        Ending::TimedOut(hang) => {
            let waits = match &hang.program {
                _ if hang.is_saving_its_state => " for its functions and variables to be saved".to_owned(),
                Some(program) if place.is_none() => format!(" in {program}"),
                _ => at,
            };
            let message = format!("{name} did not reach its prompt in {timeout:?}: it waits{waits}");
            ("shell-timeout", message, format!("{}, or raise `shell.timeout`", guard("that")))
        }
        Ending::TooLarge => (
            "environment-too-large",
            format!(
                "the environment of {name} is too large: past the system's limit for starting a program, or envrig's \
                 of {} MiB",
                ENVIRONMENT_LIMIT >> 20
            ),
            "Keep very long values in files, and export their paths".to_owned(),
        ),
    };
    Some(Diagnostic::failure(code, message).with_fix(fix))
}

/// What `doctor` should know of a start that another one followed.
pub(super) fn detours(start: &Start, place: Option<&Location>) -> Vec<Diagnostic> {
    let (name, at) = (shown(&start.spec.program), at(place));
    let Ending::HandedOver(next) = &start.attempt.ending else {
        let message = format!("{name} gives up its terminal{at}, so it is asked as if inside tmux");
        return vec![Diagnostic::warning("shell-starts-multiplexer", message).with_fix(guard("that line"))];
    };
    let second = shown(&next.program);
    let hands_over = Diagnostic::warning("shell-hands-over", format!("{name} hands over to {second}{at}")).with_fix(
        "It is followed, but both shells start each time. Once the second exports all that you need, `chsh` makes it \
         your login shell",
    );
    let message = format!("what {name} exports is missing: the system hides the environment of {second}");
    let is_hidden = Diagnostic::warning("shell-handover-hidden", message).with_fix(
        "Export those variables in the second shell's start-up files, or hand over with `exec` from bash or zsh",
    );
    [hands_over].into_iter().chain(next.is_hidden.then_some(is_hidden)).collect()
}

pub(super) fn question(place: Option<&Location>) -> Diagnostic {
    let message = format!("the start-up asks a question{}, which envrig declines", at(place));
    Diagnostic::warning("shell-asks", message).with_fix(guard("the question"))
}

/// Whether a line of output may name a file and a line.
pub(super) fn may_be_an_error(line: &[u8]) -> bool {
    let is_a_line = |rest: &[u8]| rest.trim_ascii_start().first().is_some_and(u8::is_ascii_digit);
    line.contains(&b'/') && [":", "line ", "["].iter().any(|joint| line.split_str(joint).skip(1).any(is_a_line))
}

/// One for each of the start-up's `files` that a line of its output names with a line: the first such.
pub(super) fn errors<'a>(output: &[Vec<u8>], files: impl Iterator<Item = &'a PathBuf>, home: &Path) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for file in files {
        // fish writes `~` for the home folder.
        let name = file.strip_prefix(home).map_or(bytes::of(file).to_vec(), |rest| [b"/", bytes::of(rest)].concat());
        let Some((text, line)) = output.iter().find_map(|text| Some((text, line_named(text, &name)?))) else {
            continue;
        };
        let place = Location::new(file, Some(line));
        findings.push(if SYNTAX_ERRORS.iter().any(|wording| text.contains_str(wording)) {
            let message = format!("the shell finds a syntax error at {place}, and skips what follows");
            Diagnostic::warning("start-up-syntax-error", message)
                .with_fix("Open a terminal to see it. An unclosed quote or block is found only at the end of its file")
        } else {
            Diagnostic::warning("start-up-error", format!("the shell reports an error at {place}"))
                .with_fix("Open a terminal to see it. Some errors make the shell skip the rest of the file")
        });
    }
    findings
}

fn line_named(text: &[u8], name: &[u8]) -> Option<u32> {
    let (before, rest) = text.split_once_str(name)?;
    // dash puts the line before the file.
    if let Some(line) = before.split_str(": ").find_map(|field| field.to_str().ok()?.parse().ok()) {
        return Some(line);
    }
    let rest = [": line ", " (line ", ": ", ":", "["].iter().find_map(|joint| rest.strip_prefix(joint.as_bytes()))?;
    // zsh may put a builtin's name between them.
    let number =
        |field: &[u8]| field[..field.iter().take_while(|it| it.is_ascii_digit()).count()].to_str().ok()?.parse().ok();
    rest.split_str(":").take(2).find_map(number)
}

fn at(place: Option<&Location>) -> String {
    place.map(|place| format!(" at {place}")).unwrap_or_default()
}

fn guard(what: &str) -> String {
    format!("Skip {what} when {RESOLVING} is set")
}
