//! Keeping envrig from forking its host.

use std::ffi::OsStr;
use std::path::PathBuf;

/// Has envrig start shells and providers through `program`, and so never fork this process. Panes still do.
///
/// A large app on macOS should call it: a fork there is slow, and may crash. `program` is the `envrig` command of this
/// very version, or a program that begins with [`run_if_helper`], such as the app itself. Only the first call counts.
/// Windows has no fork, and no need of this.
///
/// ```no_run
/// envrig::run_if_helper(std::env::args_os());
/// envrig::use_helper(std::env::current_exe()?);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn use_helper(program: impl Into<PathBuf>) {
    #[cfg(unix)]
    crate::sys::process::helper::name(program.into());
    #[cfg(windows)]
    drop(program);
}

/// Does a helper's work and never returns, if these arguments of the process ask for that. See [`use_helper`].
///
/// Call it first in `main`, before any thread starts.
pub fn run_if_helper(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) {
    #[cfg(unix)]
    crate::sys::process::helper::serve(arguments.into_iter().skip(1));
    #[cfg(windows)]
    drop(arguments);
}
