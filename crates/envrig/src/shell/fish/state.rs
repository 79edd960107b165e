//! Reading what `state.fish` prints.

use bstr::ByteSlice;

use super::{Fish, quote};
use crate::shell::state::{Definition, Section, ShellState, StateSupport};

pub(super) const SCRIPT: &str = include_str!("state.fish");

/// fish sets these itself, and refuses most of them.
const OWN_VARIABLES: &str = "_ CMD_DURATION COLUMNS EUID FISH_VERSION IFS LINES PWD SHLVL argv fish_bind_mode \
    fish_history fish_kill_signal fish_killring fish_pid fish_private_mode fish_terminal_color_theme fish_trace \
    hostname last_pid pipestatus status status_generation umask version";

impl StateSupport for Fish {
    fn read(&self, section: &Section, state: &mut ShellState) {
        let Section { kind, name, text } = *section;
        match kind {
            b"variable" if !OWN_VARIABLES.split(' ').any(|own| own.as_bytes() == name) => {
                let mut statement = [b"set -g ", name].concat();
                for item in text.strip_suffix(b"\0").into_iter().flat_map(|items| items.split_str("\0")) {
                    statement.push(b' ');
                    statement.extend(quote(item));
                }
                state.variables.push(Definition::new(name, statement));
            }
            b"function" => state.functions.extend(function(name, text)),
            _ => {}
        }
    }
}

/// From a comment that says where it is from, and the definition.
fn function(name: &[u8], text: &[u8]) -> Option<Definition> {
    let (comment, code) = if text.starts_with(b"#") { text.split_once_str("\n")? } else { (&b""[..], text) };
    let (header, body) = code.split_once_str("\n")?;
    let is_built_in = comment.contains_str(" embedded:functions/");
    // fish's own handlers tell the terminal of a new folder, colour or key. Only one is about the environment.
    let is_fishs_own =
        name.starts_with(b"__fish_") && name != b"__fish_reconstruct_path" || name == b"__update_cwd_osc";
    let serves_the_terminal = is_fishs_own && header.contains_str(" --on-");
    (!is_built_in && !serves_the_terminal)
        .then(|| Definition::new(name, [&without_traps(header)[..], b"\n", body.trim_ascii_end()].concat()))
}

/// Handlers for signals and for the shell's end are the terminal's. They stay as plain functions.
fn without_traps(header: &[u8]) -> Vec<u8> {
    let (mut kept, mut words) = (Vec::new(), header.split_str(" ").peekable());
    while let Some(word) = words.next() {
        let is_trap = match word {
            b"--on-signal" | b"--on-process-exit" | b"--on-job-exit" => true,
            b"--on-event" => words.peek() == Some(&&b"fish_exit"[..]),
            _ => false,
        };
        if is_trap {
            words.next();
        } else {
            kept.push(word);
        }
    }
    kept.join(&b' ')
}
