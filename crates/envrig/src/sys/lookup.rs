//! Finding the file that a program's name stands for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::extensions;
use crate::model::bytes::shown;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::vars::Vars;

/// Every file that `program` could mean, in the order that they are tried. They need not exist.
pub(crate) fn candidates(program: &OsStr, env: &Vars, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_path = Path::new(program).parent().is_some_and(|parent| !parent.as_os_str().is_empty());
    let entries = if is_path { vec![PathBuf::new()] } else { crate::model::path_list::entries(env) };
    let names = if cfg!(windows) { extensions::spellings(program, env) } else { vec![program.to_owned()] };
    // On Windows an empty entry is a stray `;`, not the current folder.
    let entries = entries.into_iter().filter(move |entry| cfg!(unix) || is_path || !entry.as_os_str().is_empty());
    entries.flat_map(move |entry| names.iter().map(|name| folder.join(&entry).join(name)).collect::<Vec<_>>())
}

/// The file that runs for `program`, with `folder` as the current one.
pub(crate) fn find(program: impl AsRef<OsStr>, env: &Vars, folder: &Path) -> Result<PathBuf> {
    let program = program.as_ref();
    if let Some(file) = candidates(program, env, folder).find(|file| is_executable(file)) {
        return Ok(file);
    }
    let is_path = Path::new(program).components().count() > 1;
    match candidates(program, env, folder).find(|file| file.is_file() || is_path && file.exists()) {
        Some(file) => Err(Error::new(ErrorKind::NotExecutable, format!("{}: not an executable file", shown(file)))),
        None if is_path => Err(Error::new(ErrorKind::NotFound, format!("{}: no such file", shown(program)))),
        None => Err(Error::new(ErrorKind::NotFound, format!("{}: not found on PATH", shown(program)))),
    }
}

pub(crate) fn is_executable(file: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    has_a_programs_name(file) && file.is_file()
}

/// On Windows the extension decides: npm puts a script for Git Bash, `npx`, beside `npx.cmd`.
pub(crate) fn has_a_programs_name(file: &Path) -> bool {
    cfg!(unix) || extensions::is_a_programs(file.as_os_str())
}
