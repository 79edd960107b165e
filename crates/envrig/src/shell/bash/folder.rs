//! bash's folder hooks: a wrapped `cd`, `PROMPT_COMMAND`, a DEBUG trap, and the lists that frameworks call from those.

use std::path::Path;

use bstr::ByteSlice;

use super::Bash;
use crate::model::bytes;
use crate::shell::hooks::{HookSupport, Hooks};
use crate::shell::posix::quote;
use crate::shell::state::restore::{RestoreSupport, push_line};
use crate::shell::state::{Definition, ShellState};
use crate::shell::text::Dialect;
use crate::shell::{Bytes, template};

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
        let items = lists(state).flat_map(|list| list.values(Dialect::Posix));
        items.chain([state.debug_trap.0.clone()]).collect()
    }

    /// The aliases wait for [`enter`](Self::enter), since the probe's own code is read first.
    fn restore_for_hooks(&self, state: ShellState) -> Bytes {
        let (trap, script) = (quote(&state.debug_trap.0), self.script(&state, None));
        [b"__envrig_trap=", &trap[..], b"\n", &script, b"\\builtin shopt -u expand_aliases\n"].concat()
    }

    fn enter(&self, state: &ShellState, hooks: &Hooks, folder: &Path) -> Bytes {
        let mut script = b"__envrig_entered=entered.\n".to_vec();
        for name in &hooks.idle {
            push_line(&mut script, &[b"function ", name, b" { \\builtin :; }"]);
        }
        push_line(&mut script, &[b"\\builtin shopt -s expand_aliases"]);
        let cd: &[u8] = if hooks.wraps_cd() { b"cd " } else { b"\\builtin cd " };
        push_line(&mut script, &[cd, &quote(bytes::of(folder))]);
        for list in lists(state).filter(|list| list.name != "PROMPT_COMMAND") {
            let each = br#"[@]}"; do \builtin eval "$__envrig_hook"; done"#;
            push_line(&mut script, &[b"for __envrig_hook in \"${", list.name(), each]);
        }
        push_line(&mut script, &[br#"\builtin eval "${__envrig_trap-}""#]);
        script
    }

    fn silence_elsewhere(&self, hooks: &Hooks) -> Bytes {
        let names: Vec<Bytes> = hooks.all().filter(|name| *name != b"cd").map(quote).chain([b"''".to_vec()]).collect();
        // A function `cd` gets as far as changing the folder. A RETURN trap would set this one off again, for ever.
        // A command in a trap overwrites `$_`, and in bash 3.2 PIPESTATUS. So it mostly runs none, and hands `$_` on.
        let trap = template::fill(
            r#"case ${__envrig_entered-}${FUNCNAME:-none} in
                cd) case $PWD in "${__envrig_folder-}") ;; *) trap - RETURN; return 0 ;; esac ;;
                @HOOKS@) case $PWD in "$__envrig_first") ;; *) trap - RETURN; return 0 ;; esac ;;
            esac
            case $PWD in "${__envrig_folder-}") ;; *) \builtin printf -v __envrig_folder %s%.0s "$PWD" "$_" ;; esac"#,
            <[u8]>::to_vec,
            &[("HOOKS", &names.join(&b'|'))],
        );
        [b"__envrig_first=$PWD __envrig_silence=", &quote(&trap)[..], b"; set -T; trap \"$__envrig_silence\" DEBUG"]
            .concat()
    }
}
