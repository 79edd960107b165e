//! Restoring bash's state. Parsing every function would take ten times as long as starting bash, so each longer one
//! has a file, and a stub that loads it. Even stubs take time, so a line such as `git status` gets none.

use std::ffi::OsString;
use std::path::Path;

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::Bash;
use crate::model::bytes;
use crate::shell::posix::quote;
use crate::shell::state::calls::CallGraph;
use crate::shell::state::restore::{LOADER, RestoreSupport, Script, Start, complaint, is_plain_words, push_line};
use crate::shell::state::{Definition, ShellState};
use crate::shell::{ShellCommand, template};

/// A function of this length is read as quickly as a stub.
const SHORT: usize = 80;

/// Builtins that list definitions, or run code from elsewhere.
const INSPECTING: &str =
    ". alias command compgen complete declare eval export fc let readonly set source trap type typeset unalias";

impl RestoreSupport for Bash {
    fn script(&self, state: &ShellState, folder: Option<&Path>) -> Vec<u8> {
        // A function may have been read with `extglob` on, though it is off now.
        let mut script = b"builtin shopt -s extglob\nbuiltin shopt -u expand_aliases\n".to_vec();
        for variable in &state.variables {
            push_line(&mut script, &[variable.text()]);
        }
        for function in &state.functions {
            define(&mut script, function, folder.is_some());
            for flag in function.flags.chars().filter(|flag| "xr".contains(*flag)) {
                let declare = format!("builtin declare -f{flag} -- ");
                push_line(&mut script, &[declare.as_bytes(), &quote(function.name()), b" 2>/dev/null"]);
            }
        }
        if let Some(folder) = folder {
            script.extend(template::fill(include_str!("restore.bash"), quote, &[("FOLDER", bytes::of(folder))]));
            script.extend(b"for __envrig_file in $__envrig_wanted; do __envrig_load $__envrig_file; done\n");
            script.extend(b"builtin unset __envrig_file __envrig_wanted\n");
        }
        if !state.aliases.is_empty() {
            script.extend(b"builtin alias --");
            for alias in &state.aliases {
                script.push(b' ');
                script.extend(quote(&[alias.name(), b"=", alias.text()].concat()));
            }
        }
        // One line, so that it is read before any alias can change it.
        let options = state.options.iter().filter(|it| !it.is_empty()).map(|it| format!("{it}; "));
        script.extend(format!("\n{}builtin shopt -s expand_aliases\n", options.collect::<String>()).bytes());
        script
    }

    fn file_of(&self, function: &Definition) -> Option<String> {
        // A child must import the real thing, and a read-only stub could not be replaced.
        let is_plain = !function.flags.contains(['x', 'r']);
        (is_plain && function.text().len() > SHORT).then(|| format!("{:x}", xxh3_64(function.text()) >> 16))
    }

    fn is_literal(&self, line: &[u8]) -> bool {
        is_plain_words(line, INSPECTING)
    }

    fn remove_what_must_be_named(&self, state: &mut ShellState) {
        let reached = CallGraph::of(state).reached_from(b"command_not_found_handle");
        let is_needed = |(at, function): &(usize, Definition)| reached.contains(at) || function.flags.contains('x');
        state.functions = state.functions.drain(..).enumerate().filter(is_needed).map(|(_, it)| it).collect();
        state.aliases.clear();
    }

    fn script_flags(&self) -> &'static [&'static str] {
        &["--norc"]
    }

    fn start(&self, start: &Start) -> ShellCommand {
        let mut before = start.give_back("BASH_ENV");
        if let Script::Stored { wanted, .. } = &start.script {
            before.extend(format!("__envrig_wanted='{}'", wanted.join(" ")).bytes());
        }
        let (mut injected, code) = start.carry(&before, "builtin unset __ENVRIG_LOADER", quote);
        let is_posix = ["POSIXLY_CORRECT", "POSIX_PEDANTIC"].iter().any(|name| start.env.get(name).is_some())
            || start.env.get("SHELLOPTS").is_some_and(|options| bytes::of(options).contains_str("posix"));
        let mut line = OsString::new();
        match start.folder().filter(|_| !is_posix && injected.len() == 1) {
            // The line then keeps its own line numbers. bash expands BASH_ENV, so the path itself cannot stand in it.
            Some(folder) => injected.extend([
                ("BASH_ENV".into(), "$__ENVRIG_LOADER".into()),
                ("__ENVRIG_LOADER".into(), folder.join(LOADER).into()),
            ]),
            None => {
                injected.push(("BASH_ENV".into(), OsString::new()));
                line.push(format!("builtin eval {code}\n"));
            }
        }
        line.push(start.line);
        // Without `--norc`, bash reads .bashrc if its input is a socket, as it is under Node.
        let flags = ["--norc", "-c", "--"].map(OsString::from);
        ShellCommand { argv0: None, arguments: [&flags[..], &[line], start.arguments].concat(), injected }
    }
}

fn define(script: &mut Vec<u8>, function: &Definition, is_checked: bool) {
    let name = function.name();
    if !is_checked {
        // Within `if`, no part of a damaged text runs by itself.
        let whole = quote(&[b"if :; then ", function.text(), b"\nfi"].concat());
        let complaint = quote(complaint(&function.name).as_bytes());
        push_line(script, &[b"builtin eval ", &whole, b" 2>/dev/null || builtin echo ", &complaint, b" >&2"]);
    } else if let Some(file) = Bash.file_of(function) {
        // `&& :` keeps the status from ending a shell with `set -e`.
        let load = format!(" {{ __envrig_load {file}&&:;");
        push_line(script, &[b"function ", name, load.as_bytes(), &quote(name), b" \"$@\";}"]);
    } else {
        push_line(script, &[function.text()]);
    }
}
