//! Restoring fish's state. Functions that fish loads by itself come back through `fish_function_path`.

use std::ffi::OsString;
use std::path::Path;

use bstr::ByteSlice;

use super::{Fish, quote};
use crate::shell::ShellCommand;
use crate::shell::state::restore::{RestoreSupport, Start, complaint, push_line};
use crate::shell::state::{Definition, ShellState};

/// An alias is a function with this in its first line.
const ALIAS: &str = "--description 'alias ";

impl RestoreSupport for Fish {
    fn script(&self, state: &ShellState, folder: Option<&Path>) -> Vec<u8> {
        // Variables come first, so that setting them fires no handler.
        let mut script = Vec::new();
        for variable in &state.variables {
            push_line(&mut script, &[variable.text(), b" 2>/dev/null"]);
        }
        for function in &state.functions {
            if folder.is_some() {
                push_line(&mut script, &[function.text()]);
            } else {
                let (whole, complaint) = (quote(function.text()), quote(complaint(&function.name).as_bytes()));
                push_line(&mut script, &[b"builtin true; eval ", &whole, b" 2>/dev/null"]);
                push_line(&mut script, &[b"or builtin echo ", &complaint, b" >&2"]);
            }
        }
        push_line(&mut script, &[state.options.join("\n").as_bytes(), b"\nbuiltin true"]);
        script
    }

    fn script_flags(&self) -> &'static [&'static str] {
        &["--no-config"]
    }

    fn alias_names(&self, state: &ShellState) -> Vec<OsString> {
        state.functions.iter().filter(|function| is_an_alias(function)).map(|alias| alias.name.clone()).collect()
    }

    fn remove_aliases(&self, state: &mut ShellState) {
        state.functions.retain(|function| !is_an_alias(function));
        state.options.push(erase_saved_aliases("builtin true"));
    }

    fn start(&self, start: &Start) -> ShellCommand {
        let (injected, code) = start.carry(b"", "set -e", quote);
        let flags = ["--no-config", "--init-command", &format!("eval {code}"), "-c"].map(OsString::from);
        // fish has no `$0`.
        let arguments = start.arguments.get(1..).unwrap_or_default();
        let arguments = [&flags[..], &[start.line.into(), "--".into()], arguments].concat();
        ShellCommand { argv0: None, arguments, injected }
    }
}

fn is_an_alias(function: &Definition) -> bool {
    function.text().lines().next().is_some_and(|header| header.contains_str(ALIAS))
}

/// Those of `alias --save` are files. Erasing one keeps fish from loading it. `test` is asked about each name.
pub(super) fn erase_saved_aliases(test: &str) -> String {
    format!(
        r#"for __envrig_file in $fish_function_path[1]/*.fish
    set -l name (builtin string replace -r '.*/(.*)\.fish$' '$1' -- $__envrig_file)
    if {test} $name; and builtin string match -q -- "function *{ALIAS}*" <$__envrig_file
        builtin functions --erase -- $name
    end
end
set -e __envrig_file"#
    )
}
