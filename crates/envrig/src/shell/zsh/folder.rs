//! zsh's folder hooks: `chpwd`, `precmd`, `preexec`, their lists, and a wrapped `cd`.

use std::path::{Path, PathBuf};

use super::Zsh;
use crate::model::bytes;
use crate::shell::hooks::{HookSupport, Hooks, users_folders, values_of};
use crate::shell::posix::quote;
use crate::shell::state::ShellState;
use crate::shell::state::restore::{RestoreSupport, push_line};
use crate::shell::trace::Bytes;
use crate::shell::trace::words::Quoting;

fn items(state: &ShellState, name: &str) -> Vec<Bytes> {
    state.variables.iter().filter(|it| it.name == name).flat_map(|it| values_of(it, Quoting::Posix)).collect()
}

impl HookSupport for Zsh {
    fn entries(&self, state: &ShellState) -> Vec<Bytes> {
        let with_its_list = |hook: &str| [vec![hook.into()], items(state, &format!("{hook}_functions"))].concat();
        ["chpwd", "precmd", "preexec"].into_iter().flat_map(with_its_list).collect()
    }

    fn function_folders(&self, state: &ShellState) -> (Vec<PathBuf>, &'static str) {
        (users_folders(items(state, "FPATH")), "")
    }

    /// The options wait for [`enter`](Self::enter), since the probe's own code is read first.
    fn restore_for_hooks(&self, mut state: ShellState) -> Bytes {
        state.aliases.retain(|alias| alias.name == "cd");
        // Completion's tables are long, and only the line editor reads them.
        state.variables.retain(|variable| !variable.name().starts_with(b"_comp"));
        state.options.clear();
        self.script(&state, None)
    }

    fn enter(&self, state: &ShellState, hooks: &Hooks, folder: &Path) -> Bytes {
        let mut script = Vec::new();
        for name in &hooks.idle {
            push_line(&mut script, &[b"function ", &quote(name), b" { \\builtin :; }"]);
        }
        for statement in &state.options {
            push_line(&mut script, &[statement.as_bytes()]);
        }
        let cd: &[u8] = if hooks.wraps_cd() { b"cd " } else { b"\\builtin cd " };
        push_line(&mut script, &[cd, &quote(bytes::of(folder))]);
        script
    }

    fn keep_out_of(&self, folder: &Path) -> Bytes {
        let start = b"function cd pushd chdir { [[ $ZSH_SUBSHELL == 0 && ${@[-1]-} -ef ";
        [start, &quote(bytes::of(folder))[..], b" ]] || builtin ${funcstack[@]:0:1} \"$@\" }"].concat()
    }
}
