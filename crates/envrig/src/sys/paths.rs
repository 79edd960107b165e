//! Folders by their real names.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::model::bytes;
use crate::model::error::{Error, Result};

/// Without symlinks, and on Windows in the form that people and tools write.
pub(crate) fn canonical(path: impl AsRef<Path>) -> std::io::Result<PathBuf> {
    let real = std::fs::canonicalize(path)?;
    let Some(rest) = real.to_str().and_then(|real| real.strip_prefix(r"\\?\")).filter(|_| cfg!(windows)) else {
        return Ok(real);
    };
    Ok(match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if rest.get(1..2) == Some(":") => rest.into(),
        None => real,
    })
}

pub(crate) fn absolute_folder(folder: &Path) -> Result<PathBuf> {
    let refuse =
        |why: &dyn std::fmt::Display| Error::invalid(format!("cannot use the folder {}: {why}", bytes::shown(folder)));
    if folder == Path::new(".") {
        return std::env::current_dir().map_err(|error| refuse(&error));
    }
    let real = canonical(folder).map_err(|error| refuse(&error))?;
    if real.is_dir() { Ok(real) } else { Err(refuse(&"it is not a folder")) }
}

/// Expands a leading `~`, which no shell has done for a path from a JSON config.
pub(crate) fn expand_tilde<'a>(path: &'a Path, home: &Path) -> Cow<'a, Path> {
    path.strip_prefix("~").map_or(path.into(), |rest| home.join(rest).into())
}
