//! How large an environment may be, for the system to start a program with it.

use std::ffi::OsStr;

/// Left for the command's arguments, and for the nesting marker.
const RESERVED: usize = 32 << 10;

/// The bytes that all variables together may take, as [`size_of`] counts them.
pub(crate) fn for_environment() -> usize {
    #[cfg(unix)]
    // SAFETY: it takes a plain number.
    let limit = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).unwrap_or(usize::MAX);
    #[cfg(windows)]
    let limit = usize::MAX;
    // Linux gives a quarter of the stack's limit, but no more than 6 MiB.
    limit.min(if cfg!(target_os = "linux") { 6 << 20 } else { 16 << 20 }).saturating_sub(RESERVED)
}

/// The longest `NAME=value`, where the system has a limit for one.
pub(crate) fn for_one_variable() -> usize {
    if cfg!(target_os = "linux") {
        // SAFETY: it takes a plain number.
        #[cfg(unix)]
        return 32 * usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).unwrap_or(4096) - 1;
    }
    usize::MAX
}

/// `NAME=value`, its NUL, and the pointer to it.
pub(crate) fn size_of(name: &OsStr, value: &OsStr) -> usize {
    name.len() + value.len() + 2 + std::mem::size_of::<usize>()
}
