//! fish's folder hooks: handlers of `PWD`, of the prompt and of a command's start and end, and a wrapped `cd`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Fish, quote};
use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::hooks::{HookSupport, Hooks, users_folders};
use crate::shell::probe::ScriptContext;
use crate::shell::state::restore::{RestoreSupport, push_line};
use crate::shell::state::{Definition, ShellState};
use crate::shell::text::Dialect;
use crate::sys::private_folder::PrivateFolder;

pub(super) const ON_FOLDER: &str = " --on-variable PWD";

fn handles(function: &Definition, event: &str) -> bool {
    let header = function.text().lines().next().unwrap_or_default();
    [header, b" "].concat().contains_str(format!("{event} "))
}

impl HookSupport for Fish {
    fn text_dialect(&self) -> Dialect {
        Dialect::Fish
    }

    fn entries(&self, state: &ShellState) -> Vec<Bytes> {
        let events = [ON_FOLDER, " --on-event fish_prompt", " --on-event fish_preexec", " --on-event fish_postexec"];
        let handlers = state.functions.iter().filter(|it| events.iter().any(|event| handles(it, event)));
        handlers.map(|handler| handler.name().to_vec()).collect()
    }

    fn function_folders(&self, state: &ShellState) -> (Vec<PathBuf>, &'static str) {
        let path = state.variables.iter().filter(|it| it.name == "fish_function_path");
        (users_folders(path.flat_map(|it| it.values(Dialect::Fish)).collect()), ".fish")
    }

    fn restore_for_hooks(&self, state: ShellState) -> Bytes {
        self.script(&state, None)
    }

    fn enter(&self, _state: &ShellState, hooks: &Hooks, folder: &Path) -> Bytes {
        let mut script = Vec::new();
        for name in &hooks.idle {
            push_line(&mut script, &[b"function ", &quote(name), b"; end"]);
        }
        let cd: &[u8] = if hooks.wraps_cd() { b"cd " } else { b"builtin cd " };
        push_line(&mut script, &[cd, &quote(bytes::of(folder))]);
        push_line(&mut script, &[b"block --erase 2>/dev/null"]);
        if hooks.any_acts() {
            push_line(&mut script, &[b"builtin emit fish_postexec cd"]);
        }
        script
    }

    /// fish holds the events back.
    fn silence_elsewhere(&self, _hooks: &Hooks) -> Bytes {
        b"block --global".to_vec()
    }
}

/// Has fish run the visit's first code before `config.fish`, as a vendor's snippet. Returns the variable that does it.
pub(super) fn run_before_the_config(context: &ScriptContext) -> io::Result<(String, OsString)> {
    const NAME: &str = "XDG_DATA_DIRS";
    let own = context.env.get(NAME);
    let mut script = format!("{}\n", context.before).into_bytes();
    for list in ["fish_function_path", "fish_complete_path"] {
        push_line(&mut script, &[format!("set {list} (string match -v '*{}*' ${list})", context.nonce).as_bytes()]);
    }
    script.extend(super::export(NAME.as_bytes(), own.map(bytes::of)).unwrap_or_default());
    PrivateFolder::create(&context.folder.join("fish"))?;
    PrivateFolder::create(&context.folder.join("fish/vendor_conf.d"))?.write("envrig.fish", &script)?;
    let mut folders = context.folder.as_os_str().to_owned();
    folders.extend(own.into_iter().flat_map(|own| [":".as_ref(), own]));
    Ok((NAME.into(), folders))
}
