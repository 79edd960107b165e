//! Setting up a command line in bash, which has no event for a change of folder.

use bstr::ByteSlice;

use super::Bash;
use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::hooks::Hooks;
use crate::shell::posix::quote;
use crate::shell::state::line::{Kind, LineSupport, Setup, disarm_posix};
use crate::shell::state::restore::{RestoreSupport, push_line};
use crate::shell::state::{Definition, ShellState};

impl LineSupport for Bash {
    fn disarm(&self, state: &mut ShellState, hooks: &Hooks) {
        disarm_posix(state, hooks);
    }

    fn set_up(&self, setup: &Setup) -> Bytes {
        // `allexport` would export our own variables, and a function may have been read with `extglob` on.
        let mut code = br"\builtin shopt -u expand_aliases
__envrig_after=:
[[ $- != *a* ]] || { builtin set +a; builtin unset __envrig_after; __envrig_after='builtin set -a'; }
builtin shopt -q extglob || __envrig_after+='; builtin shopt -u extglob'
builtin shopt -s extglob
"
        .to_vec();
        if let Some(aliases) = &setup.hiding_aliases {
            push_line(&mut code, &[b"builtin set +C"]);
            for name in aliases {
                push_line(&mut code, &[b"builtin unalias -- ", &quote(bytes::of(name)), b" 2>/dev/null"]);
            }
        }
        for statement in &setup.session {
            push_line(&mut code, &[b"builtin eval ", &quote(statement), b" 2>/dev/null"]);
        }
        code.extend(setup.scripts(self, include_str!("follow.bash"), include_str!("report.bash")));
        code.extend(
            br#"builtin eval "builtin unset __envrig_after; $__envrig_after"; builtin shopt -s expand_aliases"#,
        );
        // A trap before every command is slow, and `-T` hands RETURN traps down too.
        // In bash 3.2 any command in a trap overwrites PIPESTATUS, even `[[`. An empty branch of `case` runs none.
        if setup.follower.as_ref().is_some_and(|follower| follower.may_bypass_cd) {
            code.extend(br#"; builtin set -T; builtin trap '{ case ${PWD-} in "$__envrig_folder") ;; *) ((0)) ;; esac; } 2>/dev/null || __envrig_follow "$_"' DEBUG"#);
        }
        for option in setup.options {
            code.extend([b"; builtin set -o ", &quote(option.as_bytes())[..]].concat());
        }
        code
    }

    fn define(&self, kind: Kind, definition: &Definition) -> Bytes {
        let (name, text) = (quote(definition.name()), definition.text());
        match kind {
            Kind::Variable => [&self.undefine(kind, definition), &b"\n"[..], text].concat(),
            Kind::Function if definition.flags.contains('x') => [text, b"\nbuiltin declare -fx -- ", &name].concat(),
            Kind::Function | Kind::Setting => text.to_vec(),
            Kind::Alias => [b"builtin alias -- ", &name[..], b"=", &quote(text)].concat(),
        }
    }

    fn undefine(&self, kind: Kind, definition: &Definition) -> Bytes {
        let start: &[u8] = match kind {
            Kind::Variable => b"builtin unset -v -- ",
            Kind::Function => b"builtin unset -f -- ",
            Kind::Alias => b"builtin unalias -- ",
            Kind::Setting => return Vec::new(),
        };
        [start, &quote(definition.name())].concat()
    }

    fn was_only_loaded(&self, before: &Definition, after: &Definition) -> bool {
        self.file_of(after).is_some_and(|file| before.text().contains_str(format!("__envrig_load {file}")))
    }
}
