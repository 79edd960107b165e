//! bash's folder hooks: a wrapped `cd`, `PROMPT_COMMAND`, a DEBUG trap, and the lists that frameworks call from those.

use std::path::Path;

use bstr::ByteSlice;

use super::Bash;
use crate::model::bytes;
use crate::shell::hooks::{HookSupport, Hooks, values_of};
use crate::shell::posix::quote;
use crate::shell::state::restore::{RestoreSupport, push_line};
use crate::shell::state::{Definition, ShellState};
use crate::shell::trace::Bytes;
use crate::shell::trace::words::Quoting;

/// Prompts and frameworks move the user's hooks to such variables.
fn lists(state: &ShellState) -> impl Iterator<Item = &Definition> {
    state.variables.iter().filter(|variable| {
        let name = variable.name().to_ascii_lowercase();
        name.contains_str("prompt_command") && !name.starts_with(b"trimmed")
            || matches!(&name[..], b"chpwd_functions" | b"precmd_functions" | b"preexec_functions")
    })
}

impl HookSupport for Bash {
    fn entries(&self, state: &ShellState) -> Vec<Bytes> {
        // An array's items are written `[0]=value`.
        let item = |word: Bytes| match word.trim_start_with(|c| c == '(').split_once_str("]=") {
            Some((index, value)) if index.starts_with(b"[") && !index.contains(&b' ') => value.to_vec(),
            _ => word,
        };
        let items = lists(state).flat_map(|list| values_of(list, Quoting::Posix)).map(item);
        items.chain([state.debug_trap.0.clone()]).collect()
    }

    fn restore_for_hooks(&self, mut state: ShellState) -> Bytes {
        state.aliases.retain(|alias| alias.name == "cd");
        [b"__envrig_trap=", &quote(&state.debug_trap.0)[..], b"\n", &self.script(&state, None)].concat()
    }

    fn enter(&self, state: &ShellState, hooks: &Hooks, folder: &Path) -> Bytes {
        let mut script = Vec::new();
        for name in &hooks.idle {
            push_line(&mut script, &[b"function ", name, b" { \\builtin :; }"]);
        }
        let cd: &[u8] = if hooks.wraps_cd() { b"cd " } else { b"\\builtin cd " };
        push_line(&mut script, &[cd, &quote(bytes::of(folder))]);
        for list in lists(state).filter(|list| list.name != "PROMPT_COMMAND") {
            let each = br#"[@]}"; do \builtin eval "$__envrig_hook"; done"#;
            push_line(&mut script, &[b"for __envrig_hook in \"${", list.name(), each]);
        }
        push_line(&mut script, &[br#"\builtin eval "${__envrig_trap-}""#]);
        script
    }

    fn keep_out_of(&self, folder: &Path) -> Bytes {
        let mut script = Vec::new();
        for name in ["cd", "pushd"] {
            let start = format!("{name} () {{ [[ $BASH_SUBSHELL = 0 && ${{!#}} -ef ");
            let end = format!(" ]] || builtin {name} \"$@\"; }}; readonly -f {name}");
            // A wrapper of the user's would go there by itself, so it must not replace this.
            push_line(&mut script, &[start.as_bytes(), &quote(bytes::of(folder)), end.as_bytes()]);
        }
        script
    }
}
