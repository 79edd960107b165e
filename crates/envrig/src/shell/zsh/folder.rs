//! zsh's folder hooks: `chpwd`, `precmd`, `preexec`, their lists, and a wrapped `cd`.

use std::path::{Path, PathBuf};

use super::Zsh;
use crate::model::bytes;
use crate::shell::hooks::{HookSupport, Hooks, users_folders};
use crate::shell::posix::quote;
use crate::shell::state::ShellState;
use crate::shell::state::restore::{RestoreSupport, push_line};
use crate::shell::text::Dialect;
use crate::shell::{Bytes, template};

fn items(state: &ShellState, name: &str) -> Vec<Bytes> {
    state.variables.iter().filter(|it| it.name == name).flat_map(|it| it.values(Dialect::Posix)).collect()
}

impl HookSupport for Zsh {
    fn entries(&self, state: &ShellState) -> Vec<Bytes> {
        let with_its_list = |hook: &str| [vec![hook.into()], items(state, &format!("{hook}_functions"))].concat();
        ["chpwd", "precmd", "preexec"].into_iter().flat_map(with_its_list).collect()
    }

    fn function_folders(&self, state: &ShellState) -> (Vec<PathBuf>, &'static str) {
        (users_folders(items(state, "FPATH")), "")
    }

    /// The options and the aliases wait for [`enter`](Self::enter), since the probe's own code is read first.
    fn restore_for_hooks(&self, mut state: ShellState) -> Bytes {
        // Completion's tables are long, and only the line editor reads them.
        state.variables.retain(|variable| !variable.name().starts_with(b"_comp"));
        state.options.clear();
        [&self.script(&state, None)[..], b"\\builtin \\unsetopt \\aliases\n"].concat()
    }

    fn enter(&self, state: &ShellState, hooks: &Hooks, folder: &Path) -> Bytes {
        let mut script = b"__envrig_entered=entered.\n".to_vec();
        for name in &hooks.idle {
            push_line(&mut script, &[b"function ", &quote(name), b" { \\builtin :; }"]);
        }
        // One line, so that it is read before any alias or option can change it.
        push_line(&mut script, &[b"\\builtin \\setopt \\aliases; ", state.options.join("; ").as_bytes()]);
        let cd: &[u8] = if hooks.wraps_cd() { b"cd " } else { b"\\builtin cd " };
        push_line(&mut script, &[cd, &quote(bytes::of(folder))]);
        script
    }

    fn silence_elsewhere(&self, hooks: &Hooks) -> Bytes {
        let names: Vec<Bytes> = hooks.all().filter(|name| *name != b"cd").map(quote).chain([b"''".to_vec()]).collect();
        // A function `cd` gets as far as changing the folder.
        let trap = template::fill(
            r#"case ${__envrig_entered-}${${funcstack[@]:0:1}:-none} in
                (cd) [[ $PWD == "${__envrig_folder-}" ]] || return 0 ;;
                (@HOOKS@) [[ $PWD == "$__envrig_first" ]] || return 0 ;;
            esac
            __envrig_folder=$PWD"#,
            <[u8]>::to_vec,
            &[("HOOKS", &names.join(&b'|'))],
        );
        // It puts `$pipestatus` back as trace.zsh does. Under `warn_nested_var` its assignments would print.
        let set_the_trap = br"; trap '
            { for __envrig_none in ${${__envrig_statuses::=${pipestatus[*]}}:+}; do; done
            '$__envrig_silence' } 2>/dev/null
            for __envrig_none in ${${(A)pipestatus::=${(s: :)__envrig_statuses}}:+}; do; done
        ' DEBUG";
        [b"__envrig_first=$PWD __envrig_silence=", &quote(&trap)[..], set_the_trap].concat()
    }
}
