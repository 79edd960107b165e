//! The layer of a project's Python virtualenv. It sets what `activate` sets, and runs nothing of the project's.

use std::path::Path;

use super::call::Call;
use super::discover::Look;
use super::{Below, Consent, Outcome, Reach, Tool, worktree};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::model::path_list;
use crate::model::pattern::is_listed;

const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub(crate) struct Venv;

impl Tool for Venv {
    fn name(&self) -> &'static str {
        Layer::VENV
    }

    fn reach(&self) -> Reach {
        Reach::Repository
    }

    fn consent(&self) -> Consent {
        Consent::Project
    }

    fn look(&self, folder: &mut Look) {
        // One in the home folder belongs to no project.
        if !folder.is_home {
            for name in [".venv", "venv"] {
                folder.file(Path::new(name).join("pyvenv.cfg"));
            }
        }
    }

    fn runs_in_process(&self) -> bool {
        true
    }

    /// An environment that the caller or a lower project layer has activated wins. One that every terminal has does
    /// not: what the start-up files activate, and conda's base.
    fn is_superseded(&self, _folder: &Path, below: &Below) -> bool {
        let is_chosen = |name: &str, is_default: bool| {
            let Some(value) = below.env.non_empty(name) else { return false };
            let is_from_a_project_layer = below.shell_env.get(name) != Some(value);
            let is_from_start_up = below.shell.changes.iter().any(|it| it.name == name && it.value() == Some(value));
            is_from_a_project_layer || !is_from_start_up && !is_default
        };
        let is_condas_base = below.env.get("CONDA_DEFAULT_ENV").is_some_and(|name| name == "base");
        is_chosen("VIRTUAL_ENV", false) || is_chosen("CONDA_PREFIX", is_condas_base)
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        for marker in call.input.files {
            if !is_tracked(call, marker)? {
                activate(call, marker);
                break;
            }
        }
        Ok(())
    }
}

/// The virtualenv that a `pyvenv.cfg` marks.
pub(crate) fn root_of(marker: &Path) -> &Path {
    marker.parent().unwrap_or(marker)
}

fn activate(call: &mut Call, marker: &Path) {
    let (env, root) = (call.input.env, root_of(marker));
    call.inputs.paths.add(Dependency::kind(marker));
    let mut path = path_list::entries(env);
    if let Some(earlier) = env.folder("VIRTUAL_ENV") {
        path.retain(|entry| *entry != earlier.join(PROGRAMS));
    }
    path.insert(0, root.join(PROGRAMS));
    let origin = Some(Location::new(marker, None));
    call.change("VIRTUAL_ENV".as_ref(), Some(root.into()), origin.clone());
    call.change("PATH".as_ref(), Some(path_list::join(&path)), origin.clone());
    call.inputs.variables.add(b"VIRTUAL_ENV");
    for name in ["PYTHONHOME", "VIRTUAL_ENV_PROMPT"] {
        call.inputs.variables.add(name.as_bytes());
        if env.get(name).is_some() {
            call.change(name.as_ref(), None, origin.clone());
        }
    }
}

/// Whether git tracks anything in the virtualenv. A pull could then put any program first on PATH.
pub(crate) fn is_tracked(call: &mut Call, marker: &Path) -> Outcome<bool> {
    let Some(index) = worktree::index(call.input.folder) else {
        call.inputs.paths.add(Dependency::kind(call.input.folder.join(".git")));
        return Ok(false);
    };
    call.inputs.paths.add(Dependency::content(&index));
    if !index.exists() {
        return Ok(false);
    }
    let root = root_of(marker);
    let cannot_tell = || {
        let message = format!("{} is not activated: git cannot tell whether it is tracked", shown(root));
        Diagnostic::warning("provider-failed", message).with_fix("Run `git ls-files` there to see why")
    };
    let git = call.program("git").map_err(|_| cannot_tell())?;
    let mut env = call.input.shell.clone();
    // A git hook's caller names its own repository and index in `GIT_*`.
    env.retain(|name, _| !is_listed("GIT_*", name) || is_listed("GIT_CONFIG_* GIT_EXEC_PATH", name));
    // The file system may take `.VENV` for the same folder.
    let pattern = format!(":(icase){}", root.file_name().unwrap_or_default().display());
    let output = call.execute(&git, &[&"-c", &"core.fsmonitor=", &"ls-files", &"--", &pattern], env)?;
    if output.succeeded { Ok(!output.stdout.is_empty()) } else { Err(cannot_tell()) }
}
