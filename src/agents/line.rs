//! Taking a command over from the shell that an agent has started for it.

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::known::Agent;
use super::launch::OfTheHook;
use super::{launch, policy, quote};

/// Ends the code that Claude Code runs before each command.
pub const END: &str = " # envrig takes over";

/// Claude Code joins its snapshot, this and the command into one string. `rg`, `find`, `grep` and `pkill` are functions
/// that it defines in the snapshot.
pub fn code_for_claude(envrig: &str) -> String {
    let (line, hook) = (format!("{} agent line claude", quote(envrig)), OfTheHook::arguments());
    let own = r#""${ZSH_ARGZERO:-$BASH}" "${ZSH_EXECUTION_STRING:-$BASH_EXECUTION_STRING}""#;
    let check = format!("{line} --check -- {own} </dev/null >/dev/null 2>&1");
    let functions = r#""$(typeset -f rg find grep pkill || true)""#;
    format!(r#"if [[ -z ${{__envrig_has_it-}} ]] && {check}; then exec {line} {hook} -- {own} {functions}; fi{END}"#)
}

/// The part of the shell's `-c` string that is still to run. `None` if envrig must leave the command to that shell.
pub fn rest(agent: Agent, string: &OsStr, functions: &OsStr) -> Option<OsString> {
    let string = string.as_bytes();
    let rest = match agent {
        Agent::Claude => {
            let end = [END.as_bytes(), b"\n"].concat();
            let at = string.windows(end.len()).position(|window| window == end)? + end.len();
            [b"__envrig_has_it=1\n", functions.as_bytes(), b"\n", &string[at..]].concat()
        }
        Agent::Gemini => without_the_subshell(string).unwrap_or_else(|| string.to_vec()),
        Agent::Codex if string.starts_with(b"__CODEX_SNAPSHOT") => after_the_snapshot(string)?,
        Agent::Codex | Agent::Opencode => string.to_vec(),
    };
    Some(OsString::from_vec(rest))
}

/// Codex restores its snapshot of the user's shell, and then runs `exec 'SHELL' -c 'COMMAND'`. The layers take the place
/// of that snapshot.
fn after_the_snapshot(string: &[u8]) -> Option<Vec<u8>> {
    let command_at = |at: usize| {
        let (_, rest) = unquote(string[at..].strip_prefix(b"\nexec ")?)?;
        unquote(rest.strip_prefix(b" -c ")?).filter(|(_, rest)| rest.is_empty()).map(|(command, _)| command)
    };
    (0..string.len()).find_map(command_at)
}

/// The word in single quotes that `text` starts with, and what follows it.
fn unquote(mut text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut word = Vec::new();
    loop {
        let inner = text.strip_prefix(b"'")?;
        let (part, rest) = inner.split_at(inner.iter().position(|byte| *byte == b'\'')?);
        word.extend(part);
        let Some(rest) = rest.strip_prefix(br#"'"'""#).or(rest.strip_prefix(br"'\'")) else {
            return Some((word, &rest[1..]));
        };
        word.push(b'\'');
        text = rest;
    }
}

/// Gemini CLI puts each command in a subshell, which would take what the command changes along when it ends.
fn without_the_subshell(string: &[u8]) -> Option<Vec<u8>> {
    const START: &[u8] = b"\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n";
    let body = string.strip_suffix(b"\n)\n__code=$?\nexit $__code")?;
    let at = body.windows(START.len()).position(|window| window == START)?;
    Some([&body[..at], &START[2..], &body[at + START.len()..]].concat())
}

/// A command outside the sandbox must not run what one inside has defined, so each side has its own.
pub fn session(agent: Agent, is_sandboxed: bool) -> OsString {
    let conversation = agent.session_variable().and_then(std::env::var_os);
    let conversation = conversation.unwrap_or_else(|| std::os::unix::process::parent_id().to_string().into());
    let side = if is_sandboxed { "-sandboxed" } else { "" };
    OsString::from_iter([agent.name().as_ref(), "-".as_ref(), &*conversation, side.as_ref()])
}

/// The names that other hooks export ahead of our code.
fn exported_by_hooks(string: &OsStr) -> Vec<String> {
    let string = string.to_string_lossy();
    let before = string.split_once(END).unwrap_or_default().0;
    before.split("export ").skip(1).filter_map(|rest| Some(rest.split_once('=')?.0.to_owned())).collect()
}

/// The `envrig run` that stands for the command. The agent chooses the folder, and a warning would reach the model.
pub fn arguments(agent: Agent, is_sandboxed: bool, hook: &OfTheHook, string: &OsStr) -> Vec<OsString> {
    let (policy, exported) = (policy::of(agent), exported_by_hooks(string));
    let mut arguments: Vec<OsString> = ["envrig", "run", "--quiet", "--agent", "-C", "."].map(OsString::from).into();
    arguments.extend(["--session".into(), session(agent, is_sandboxed)]);
    arguments.extend(std::io::stdin().is_terminal().then(|| "--keep-terminal".into()));
    arguments.extend(policy.hides_variables.then(|| "--tools".into()));
    arguments.extend(launch::take_additions(agent, &[&policy.configured[..], &exported].concat(), is_sandboxed));
    let sets_path = exported.iter().any(|name| name == "PATH");
    let first = hook.go_back().filter(|_| sets_path);
    arguments.extend(first.map(|folders| OsString::from_iter(["--path-first=".as_ref(), &*folders])));
    arguments
}
