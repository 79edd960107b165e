//! Why a file does not load, where a terminal would not load it either. That is no reason to warn at every call.

use std::path::Path;

use super::{as_argument, venv};
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;

pub(crate) fn dotenv_not_exported(file: &Path, folder: &Path) -> Diagnostic {
    let message = format!(
        "{} is not exported: `envrig allow --dotenv -C {}` exports it, but tests may then use its database",
        shown(file),
        as_argument(folder)
    );
    Diagnostic::warning("dotenv-not-exported", message)
}

pub(crate) fn venv_not_allowed(marker: &Path, folder: &Path) -> Diagnostic {
    let message = format!("{} is not activated: its project is not allowed", shown(venv::root_of(marker)));
    Diagnostic::warning("venv-not-allowed", message)
        .with_fix(format!("If you trust it, run `envrig allow -C {}`", as_argument(folder)))
}

pub(crate) fn venv_tracked(marker: &Path) -> Diagnostic {
    let message =
        format!("{} is not activated: git tracks it, so a pull could change it", shown(venv::root_of(marker)));
    Diagnostic::warning("venv-tracked", message).with_fix("Take it out of git, and make it anew")
}
