//! Setting up a command line in fish.

use bstr::ByteSlice;

use super::folder::ON_FOLDER;
use super::restore::erase_saved_aliases;
use super::{Fish, quote};
use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::export::Format;
use crate::shell::hooks::Hooks;
use crate::shell::state::line::{Kind, LineSupport, Setup};
use crate::shell::state::restore::push_line;
use crate::shell::state::{Definition, ShellState};
use crate::shell::template::{self, Quote};

/// fish's own `cd`, which knows `cd -`. Later versions have it built in.
const PLAIN_CD: &str = "builtin source $__fish_data_dir/functions/cd.fish 2>/dev/null
or builtin status get-file functions/cd.fish | builtin source";

impl LineSupport for Fish {
    fn quote(&self) -> Quote {
        quote
    }

    fn format(&self) -> Format {
        Format::Fish
    }

    fn disarm(&self, state: &mut ShellState, hooks: &Hooks) {
        for function in state.functions.iter_mut().filter(|it| hooks.is_a_layers(it.name())) {
            if let Some((header, body)) = function.text().split_once_str("\n") {
                function.text.0 = [&header.replace(ON_FOLDER, "")[..], b"\n", body].concat();
            }
        }
        if hooks.wraps_cd() {
            state.options.push(PLAIN_CD.into());
        }
    }

    fn set_up(&self, setup: &Setup) -> Bytes {
        let mut code = Vec::new();
        if let Some(aliases) = &setup.hiding_aliases {
            push_line(&mut code, &[erase_saved_aliases("builtin command -q").as_bytes()]);
            for name in aliases {
                push_line(&mut code, &[b"builtin functions --erase -- ", &quote(bytes::of(name))]);
            }
        }
        for statement in &setup.session {
            push_line(&mut code, &[b"eval ", &quote(statement), b" 2>/dev/null"]);
        }
        code.extend(setup.scripts(self, include_str!("follow.fish"), include_str!("report.fish")));
        if setup.options.iter().any(|option| option == "xtrace") {
            push_line(&mut code, &[b"set -g fish_trace on"]);
        }
        code.extend(b"builtin true");
        code
    }

    fn define(&self, _kind: Kind, definition: &Definition) -> Bytes {
        definition.text().to_vec()
    }

    fn undefine(&self, kind: Kind, definition: &Definition) -> Bytes {
        let start: &[u8] = if kind == Kind::Variable { b"set -e -g " } else { b"builtin functions --erase -- " };
        [start, &quote(definition.name())].concat()
    }

    fn keep_place(&self, place: &str) -> Bytes {
        format!("set -g __envrig_place {place}\n").into_bytes()
    }

    fn line_from(&self, file: &[u8]) -> Bytes {
        let line = "builtin read -z -l __envrig_line <@FILE@; builtin true >@FILE@; eval $__envrig_line";
        template::fill(line, quote, &[("FILE", file)])
    }
}
