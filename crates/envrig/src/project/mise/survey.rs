//! Asking mise which of a project's files it would read.
//!
//! [`Mise::look`](super::Mise) knows the usual names. The others depend on mise's version, settings and plugins: a
//! version file such as `.nvmrc`, a profile that `.miserc.toml` chooses, or a name of the user's own.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::trust::Guarded;
use super::{Folders, root_of};
use crate::inputs::Dependency;
use crate::model::bytes;
use crate::project::Outcome;
use crate::project::call::Call;
use crate::sys::paths::canonical;

const ENABLED_TOOLS: &str = "idiomatic_version_file_enable_tools";

/// What mise would read in `folders`, beyond the call's own files, each with the folder that holds it. For a config
/// file mise names only that folder, which then stands for the file.
///
/// mise evaluates templates when it loads a config file, so no question here has it load one of the project's.
pub(crate) fn other_files(call: &mut Call, folders: &[&Path]) -> Outcome<Vec<(PathBuf, PathBuf)>> {
    Folders::new(call.input.env, &call.input.places.home).watch_settings(call);
    for file in call.input.files {
        call.inputs.paths.add(Dependency::content(file));
    }
    for folder in folders {
        watch_config_names(call, folder);
    }
    let mise = Guarded::find(call)?;
    let is_known = |place: &Path| call.input.files.iter().any(|file| file == place || root_of(file) == place);
    let known: Vec<&Path> = folders.iter().copied().filter(|folder| is_known(folder)).collect();
    let mut found: Vec<PathBuf> = mise.ask(call)?.into_iter().map(|(place, _)| place).collect();
    found.retain(|place| !known.contains(&place.as_path()));
    found.extend(version_files(call, &mise, folders)?);

    let mut others = Vec::new();
    for file in found {
        let holder = root_of(&file).to_owned();
        if folders.contains(&holder.as_path()) && !call.input.files.contains(&file) {
            others.push((holder, file));
        }
    }
    Ok(others)
}

fn watch_config_names(call: &mut Call, folder: &Path) {
    for glob in ["*.toml", ".*.toml"] {
        call.inputs.paths.add(Dependency::matching(folder, glob));
    }
    for name in [".config", ".config/mise", ".mise", "mise"] {
        call.inputs.paths.add(Dependency::matching(folder.join(name), "*.toml"));
    }
    for name in [".miserc.toml", ".miserc.local.toml", ".config/miserc.toml"] {
        call.inputs.paths.add(Dependency::content(folder.join(name)));
    }
}

fn version_files(call: &mut Call, mise: &Guarded, folders: &[&Path]) -> Outcome<Vec<PathBuf>> {
    let mut env = mise.env_for_trust(call.input.env);
    env.set("MISE_OVERRIDE_TOOL_VERSIONS_FILENAMES", "none");
    env.set("MISE_NO_ENV", "1");
    let settings = mise.json(call, &["settings", "ls"], env.clone())?;
    let tools: Vec<&str> = settings[ENABLED_TOOLS].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let variable = format!("MISE_{}", ENABLED_TOOLS.to_ascii_uppercase());
    if env.non_empty(&variable).is_none() {
        if tools.is_empty() {
            return Ok(Vec::new());
        }
        env.set(variable, tools.join(","));
    }
    // A plugin may call its version file anything.
    for folder in folders {
        call.inputs.paths.add(Dependency::listing(folder));
    }
    let unused_name = format!("envrig{:x}", bytes::random_u64());
    env.set("MISE_OVERRIDE_CONFIG_FILENAMES", &unused_name);
    env.set("MISE_ENV", unused_name);
    Ok(listed_files(&mise.json(call, &["config", "ls"], env)?))
}

/// The files in an answer of `mise config ls`.
pub(super) fn listed_files(answer: &Value) -> Vec<PathBuf> {
    let paths = answer.as_array().into_iter().flatten().filter_map(|entry| entry["path"].as_str()).map(Path::new);
    paths.filter_map(|path| Some(canonical(path.parent()?).ok()?.join(path.file_name()?))).collect()
}
