//! Version managers that a terminal loads only when `node`, `python` or `ruby` is first typed.
//!
//! No function carries over to a program, so the folder that it would put first on PATH goes there at once.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::well_known;
use crate::inputs::{Dependencies, Dependency};
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::shell::state::ShellState;

/// Each manager with shims: its name, the variable that moves it, its usual folder, and the commands that may load it.
const WITH_SHIMS: [(&str, &str, &str, &[&str]); 2] = [
    ("pyenv", "PYENV_ROOT", ".pyenv", &["python", "python3", "pip", "pip3"]),
    ("rbenv", "RBENV_ROOT", ".rbenv", &["ruby", "gem", "bundle", "irb"]),
];

pub(super) fn folders(state: &ShellState, env: &Vars, home: &Path, dependencies: &mut Dependencies) -> Vec<PathBuf> {
    let (mut folders, on_path) = (Vec::new(), path_list::entries(env));
    let is_lazy =
        |manager: &str, commands: &[&str]| commands.iter().any(|name| leads_to(state, name.as_bytes(), manager, 3));
    let nvm = env.folder_or("NVM_DIR", home, ".nvm");
    if !on_path.iter().any(|entry| entry.starts_with(nvm.join("versions"))) && is_lazy("nvm", &["node", "npm", "npx"]) {
        folders.extend(well_known::nvm_default(&nvm, dependencies));
    }
    for (manager, variable, usual, commands) in WITH_SHIMS {
        let shims = env.folder_or(variable, home, usual).join("shims");
        if !on_path.contains(&shims) && is_lazy(manager, commands) {
            dependencies.add(Dependency::kind(&shims));
            folders.push(shims);
        }
    }
    folders.retain(|folder| folder.is_dir());
    folders
}

/// Whether the function or alias `name` mentions the manager, or calls one that does.
fn leads_to(state: &ShellState, name: &[u8], manager: &str, depth: usize) -> bool {
    let Some(body) = state.body_of(bytes::os(name)) else { return false };
    let mut words = body.split(|&byte| !bytes::is_name_byte(byte) && !b"-:.".contains(&byte));
    body.to_ascii_lowercase().contains_str(manager)
        || depth > 0 && words.any(|word| !word.is_empty() && word != name && leads_to(state, word, manager, depth - 1))
}
