//! Restoring zsh's state. The script is compiled, so that zsh maps its functions and parses none.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;

use super::{Zsh, system_file_reads_zdotdir};
use crate::model::bytes;
use crate::model::pattern::is_listed;
use crate::shell::ShellCommand;
use crate::shell::posix::quote;
use crate::shell::state::calls::CallGraph;
use crate::shell::state::restore::{RestoreSupport, Start, complaint, is_plain_words, push_line};
use crate::shell::state::{Definition, ShellState};

/// Builtins that list definitions, run code from elsewhere, or fire hooks.
const INSPECTING: &str = ". alias autoload cd chdir command declare emulate eval export fc functions hash let local popd \
    pushd readonly set source trap type typeset unalias unfunction unhash unset whence where which zcompile zstyle";
/// What `compinit` fills. They are long, and only completion reads them.
const COMPLETION_TABLES: &str = "_comp* _services _patcomps _postpatcomps";

impl RestoreSupport for Zsh {
    fn script(&self, state: &ShellState, folder: Option<&Path>) -> Vec<u8> {
        let mut script = b"builtin unsetopt aliases\nbuiltin unalias -a\n".to_vec();
        for definition in state.variables.iter().chain(&state.settings) {
            push_line(&mut script, &[definition.text()]);
        }
        // The start of a statement, with all its arguments. There are a thousand after `compinit`.
        let mut grouped: BTreeMap<Vec<u8>, Vec<u8>> = BTreeMap::new();
        let mut group = |start: &[&[u8]], argument: &[u8]| {
            grouped.entry(start.concat()).or_default().extend([b" ", argument].concat());
        };
        for function in &state.functions {
            match function.text().split_once_str(" -- ").filter(|_| !function.is_loaded()) {
                Some((flags, name)) => group(&[b"builtin autoload ", flags], name),
                None => define(&mut script, function, folder.is_some()),
            }
        }
        for alias in &state.aliases {
            group(&[b"builtin alias ", alias.flags.as_bytes()], &quote(&[alias.name(), b"=", alias.text()].concat()));
        }
        for (start, arguments) in &grouped {
            push_line(&mut script, &[start, b" --", arguments]);
        }
        // One line, so that it is read before any alias or option can change it.
        push_line(&mut script, &[b"builtin setopt aliases; ", state.options.join("; ").as_bytes()]);
        script
    }

    fn is_literal(&self, line: &[u8]) -> bool {
        is_plain_words(line, INSPECTING)
    }

    fn remove_what_must_be_named(&self, state: &mut ShellState) {
        // These two kinds of alias are found inside a line, by no whole name.
        state.aliases.retain(|alias| !alias.flags.is_empty());
        let unnamed = state.aliases.iter().map(Definition::text).chain([&b"command_not_found_handler"[..]]);
        let reached = CallGraph::of(state).reached_from(&unnamed.collect::<Vec<_>>().join(&b' '));
        let kept: Vec<Definition> = reached.into_iter().filter_map(|at| state.functions.get(at).cloned()).collect();
        // What a function that is not yet loaded calls is not known.
        if kept.iter().all(Definition::is_loaded) {
            state.functions = kept;
        }
        state.variables.retain(|variable| !is_listed(COMPLETION_TABLES, &variable.name));
        state.settings.retain(|setting| setting.name != "zstyle" || !state.functions.is_empty());
    }

    fn script_flags(&self) -> &'static [&'static str] {
        &["-f"]
    }

    fn compiler(&self, program: &Path, script: &Path) -> Option<Command> {
        let mut command = Command::new(program);
        command.args(["-f", "-c", r#"zcompile -UM "$0""#]).arg(script);
        Some(command)
    }

    fn start(&self, start: &Start) -> ShellCommand {
        // The system's zshenv always runs, and some set PATH.
        let mut before = start.env.get("PATH").map(|_| start.give_back("PATH")).unwrap_or_default();
        let folder = start.folder().filter(|_| !system_file_reads_zdotdir());
        before.extend(folder.map(|_| start.give_back("ZDOTDIR")).unwrap_or_default());
        let (mut injected, code) = start.carry(&before, "builtin unset", quote);
        let arguments: Vec<OsString> = match folder.filter(|_| injected.len() == 1) {
            Some(folder) => {
                injected.push(("ZDOTDIR".into(), folder.into()));
                vec!["-c".into(), "--".into(), start.line.into()]
            }
            None => {
                // zsh parses all of `-c` at once, so only `eval` lets the line see the aliases.
                let start_of_line = format!("builtin eval {code}; builtin eval -- ");
                let line = [start_of_line.as_bytes(), &quote(bytes::of(start.line))].concat();
                vec!["-f".into(), "-c".into(), bytes::os(line)]
            }
        };
        ShellCommand { argv0: None, arguments: [&arguments, start.arguments].concat(), injected }
    }
}

/// With redirections of its own, a function has its braces already.
fn has_braces(function: &Definition) -> bool {
    function.text().starts_with(b"{")
}

pub(super) fn whole_function(function: &Definition) -> Vec<u8> {
    let (open, close): (&[u8], &[u8]) = if has_braces(function) { (b"", b"") } else { (b"{\n", b"\n}") };
    [&quote(function.name()), &b" () "[..], open, function.text(), close].concat()
}

fn define(script: &mut Vec<u8>, function: &Definition, is_checked: bool) {
    let (name, body, whole) = (quote(function.name()), function.text(), whole_function(function));
    if is_checked {
        return push_line(script, &[&whole]);
    }
    // An assignment to `functions` only parses, so no part of a damaged text runs.
    let mut attempt = [b"functions[$1]=", &quote(body)[..], b"; (( $+functions[$1] ))"].concat();
    if has_braces(function) {
        attempt.extend([b" && builtin eval -- ", &quote(&whole)[..]].concat());
    }
    let complaint = quote(complaint(&function.name).as_bytes());
    let call = [b"() { builtin eval ", &quote(&attempt)[..], b" } ", &name].concat();
    push_line(script, &[&call, b" 2>/dev/null || builtin print -ru2 -- ", &complaint]);
}
