//! Restoring zsh's state. The script is compiled, so that zsh maps its functions and parses none.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;

use super::{Zsh, system_file_reads_zdotdir};
use crate::model::bytes;
use crate::shell::ShellCommand;
use crate::shell::posix::quote;
use crate::shell::state::restore::{RestoreSupport, Start, complaint, push_line};
use crate::shell::state::{Definition, ShellState};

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

fn define(script: &mut Vec<u8>, function: &Definition, is_checked: bool) {
    let (name, body) = (quote(function.name()), function.text());
    // With redirections of its own, it has its braces already.
    let has_braces = body.starts_with(b"{");
    let whole =
        if has_braces { [&name, &b" () "[..], body].concat() } else { [&name, &b" () {\n"[..], body, b"\n}"].concat() };
    if is_checked {
        return push_line(script, &[&whole]);
    }
    // An assignment to `functions` only parses, so no part of a damaged text runs.
    let mut attempt = [b"functions[$1]=", &quote(body)[..], b"; (( $+functions[$1] ))"].concat();
    if has_braces {
        attempt.extend([b" && builtin eval -- ", &quote(&whole)[..]].concat());
    }
    let complaint = quote(complaint(&function.name).as_bytes());
    let call = [b"() { builtin eval ", &quote(&attempt)[..], b" } ", &name].concat();
    push_line(script, &[&call, b" 2>/dev/null || builtin print -ru2 -- ", &complaint]);
}
