//! Setting up a command line in zsh.

use super::Zsh;
use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::hooks::Hooks;
use crate::shell::posix::quote;
use crate::shell::state::line::{Kind, LineSupport, Setup, disarm_posix};
use crate::shell::state::restore::push_line;
use crate::shell::state::{Definition, ShellState};

impl LineSupport for Zsh {
    fn disarm(&self, state: &mut ShellState, hooks: &Hooks) {
        disarm_posix(state, hooks);
    }

    /// zsh reads all of this before the saved state gives it any alias or option.
    fn set_up(&self, setup: &Setup) -> Bytes {
        let mut code = Vec::new();
        if let Some(aliases) = &setup.hiding_aliases {
            push_line(&mut code, &[b"builtin setopt clobber no_nomatch no_null_glob no_csh_null_glob no_equals"]);
            for name in aliases {
                push_line(&mut code, &[b"builtin unalias -- ", &quote(bytes::of(name)), b" 2>/dev/null"]);
            }
        }
        if !setup.session.is_empty() {
            code.extend(b"() {\nbuiltin emulate -LR zsh\nbuiltin unsetopt aliases\n");
            for statement in &setup.session {
                push_line(&mut code, &[b"builtin eval ", &quote(statement)]);
            }
            code.extend(b"} 2>/dev/null\n");
        }
        if setup.follower.is_some() || setup.report.is_some() {
            code.extend(b"[[ ! -o allexport ]] || { builtin unsetopt allexport; __envrig_exports= }\n");
            code.extend(setup.scripts(self, include_str!("follow.zsh"), include_str!("report.zsh")));
            code.extend(b"(( ! ${+__envrig_exports} )) || builtin setopt allexport\n");
        }
        for option in setup.options {
            push_line(&mut code, &[b"builtin set -o ", &quote(option.as_bytes())]);
        }
        code
    }

    fn define(&self, kind: Kind, definition: &Definition) -> Bytes {
        let (name, text) = (definition.name(), definition.text());
        match kind {
            // A variable cannot change its type.
            Kind::Variable => {
                [b"[[ ${(t)", name, b"} == *(special|tied)* ]] || ", &self.undefine(kind, definition), b"\n", text]
                    .concat()
            }
            Kind::Function => super::restore::whole_function(definition),
            Kind::Alias => {
                [b"builtin alias ", definition.flags.as_bytes(), b" -- ", &quote(&[name, b"=", text].concat())].concat()
            }
            Kind::Setting => text.to_vec(),
        }
    }

    fn undefine(&self, kind: Kind, definition: &Definition) -> Bytes {
        let start: &[u8] = match kind {
            Kind::Variable => b"builtin unset -- ",
            Kind::Function => b"builtin unfunction -- ",
            Kind::Alias if definition.flags == "-s" => b"builtin unalias -s -- ",
            Kind::Alias => b"builtin unalias -- ",
            Kind::Setting => return Vec::new(),
        };
        [start, &quote(definition.name())].concat()
    }
}
