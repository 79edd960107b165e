//! An environment that the caller has activated stays whole, and first on PATH, whatever the start-up files do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::inputs::{Dependency, Inputs};
use crate::model::path_list::{self, is_systems};
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, launch};
use crate::sys::text;

/// Each marks a development shell, which may have set any variable.
const WHOLE_SHELLS: [&str; 4] = ["IN_NIX_SHELL", "DEVBOX_SHELL_ENABLED", "PIXI_IN_SHELL", "PIXI_ENVIRONMENT_NAME"];
/// Where those keep their programs.
const WHOLE_SHELL_ROOTS: [&str; 3] = ["NIX_STORE", "DEVBOX_PROJECT_ROOT", "PIXI_PROJECT_ROOT"];
/// How conda remembers what is active, and what that has replaced.
const CONDA_STATE: &str = "CONDA_PREFIX* CONDA_SHLVL CONDA_STACKED_* CONDA_BACKUP_* _CONDA_SET_* __CONDA_SHLVL_*";

fn is_in_a_whole_shell(launch: &Vars) -> bool {
    WHOLE_SHELLS.iter().any(|name| launch.non_empty(name).is_some())
}

/// The launch's PATH entries that belong to what it has activated.
pub(super) fn entries(launch: &Vars) -> Vec<PathBuf> {
    let mut all = path_list::entries(launch);
    let mut roots: Vec<&Path> = launch::activation_markers().filter_map(|name| launch.folder(name)).collect();
    if !is_in_a_whole_shell(launch) {
        all.retain(|entry| roots.iter().any(|root| entry.starts_with(root)));
        return all;
    }
    roots.extend(WHOLE_SHELL_ROOTS.iter().filter_map(|name| launch.folder(name)).chain([Path::new("/nix/store")]));
    // Its own hook may have put any folder ahead of its packages.
    all.truncate(all.iter().position(|entry| is_systems(entry)).unwrap_or(all.len()));
    all.truncate(
        all.iter().rposition(|entry| roots.iter().any(|root| entry.starts_with(root))).map_or(0, |last| last + 1),
    );
    all
}

/// Gives the names that belong to it their launch values back.
pub(super) fn keep(launch: &Vars, env: &mut Vars, inputs: &mut Inputs) {
    for name in launch::activation_markers().chain(WHOLE_SHELLS).chain(WHOLE_SHELL_ROOTS) {
        inputs.variables.add(name.as_bytes());
    }
    let roots: Vec<&Path> = launch::activation_markers().filter_map(|name| launch.folder(name)).collect();
    // A start-up that activates conda's base undoes the scripts of the caller's environment, and runs those of the base.
    let conda = launch.folder("CONDA_PREFIX").map(|own| [own, env.folder("CONDA_PREFIX").unwrap_or(own)]);
    let scripts: Vec<u8> = conda.into_iter().flatten().flat_map(|prefix| conda_scripts(prefix, inputs)).collect();
    let is_whole = is_in_a_whole_shell(launch);
    let belongs = |name: &OsString| {
        let value = launch.get(name).map(bytes::of);
        launch::activated_names(launch).any(|own| name == own)
            || is_whole && value.is_some()
            || value.is_some_and(|value| roots.iter().any(|root| value.contains_str(bytes::of(root))))
            || conda.is_some() && (is_listed(CONDA_STATE, name) || assigns(&scripts, bytes::of(name)))
    };
    let mut kept = launch.changes_to(env);
    kept.retain(|(name, _)| name != "PATH" && belongs(name));
    for (name, _) in kept {
        inputs.variables.add(bytes::of(&name));
        env.put(&name, launch.get(&name));
    }
}

/// The text of all that sets a conda environment's variables.
fn conda_scripts(prefix: &Path, inputs: &mut Inputs) -> Vec<u8> {
    let mut files = vec![prefix.join("conda-meta/state")];
    for folder in ["activate.d", "env_vars.d"] {
        let listing = Dependency::matching(prefix.join("etc/conda").join(folder), "*");
        files.extend(listing.names().into_iter().map(|name| listing.path.join(name)));
        inputs.paths.add(listing);
    }
    let mut all = Vec::new();
    for file in files {
        all.extend(text::read_limited(&file, 1 << 20).unwrap_or_default());
        all.push(b'\n');
        inputs.paths.add(Dependency::content(file));
    }
    all
}

/// Whether a script has `NAME=`, or JSON has `"NAME":`.
fn assigns(text: &[u8], name: &[u8]) -> bool {
    text.find_iter(name).any(|at| {
        let starts_a_word = at == 0 || !bytes::is_name_byte(text[at - 1]);
        starts_a_word && [&b"="[..], b"\":"].iter().any(|sign| text[at + name.len()..].starts_with(sign))
    })
}
