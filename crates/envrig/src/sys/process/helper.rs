//! Starting programs without a fork of the host.
//!
//! On macOS a fork runs the system libraries' handlers, which can crash it, and a large app's takes seconds. So a host
//! may name a helper program. That is started by `posix_spawn`, and does what the fork would have done.

use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::path::PathBuf;
use std::sync::OnceLock;

use rustix::process::Pid;

use super::exec::Strings;
use crate::model::bytes;

/// The helper's first argument. Another version's would take the rest differently.
const FLAG: &str = concat!("--envrig-helper-", env!("CARGO_PKG_VERSION"));
pub(super) const SESSION: &str = "session";
pub(super) const WATCHDOG: &str = "watchdog";

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

pub(crate) fn name(program: PathBuf) {
    let _ = PROGRAM.set(program);
}

/// Returns only if the arguments, which start after the program's name, are not a helper's.
pub(crate) fn serve(mut arguments: impl Iterator<Item = impl AsRef<OsStr>>) {
    if arguments.next().is_none_or(|first| first.as_ref() != FLAG) {
        return;
    }
    let arguments: Vec<OsString> = arguments.map(|it| it.as_ref().to_owned()).collect();
    match arguments.split_first() {
        Some((role, rest)) if role == SESSION => super::session::become_the_program(rest),
        Some((role, rest)) if role == WATCHDOG => super::watchdog::watch_for(rest),
        _ => {}
    }
    super::forked::exit()
}

/// Whether there is one. An update of the app may have removed it since.
pub(super) fn is_named() -> bool {
    PROGRAM.get().is_some_and(|program| crate::sys::lookup::is_executable(program))
}

/// Starts the helper with each descriptor under the number beside it. `env` holds `NAME=value` pairs.
pub(super) fn spawn(
    role: &str,
    arguments: &[&OsStr],
    env: &Strings,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<Pid> {
    let program = bytes::of(PROGRAM.get().ok_or(io::ErrorKind::NotFound)?);
    let words = [program, FLAG.as_bytes(), role.as_bytes()].into_iter().chain(arguments.iter().map(bytes::of));
    let (words, program) = (Strings::new(words.map(<[u8]>::to_vec))?, CString::new(program)?);
    // One that has a low number could be replaced before its turn.
    let free = descriptors.iter().map(|(_, number)| number + 1).max().unwrap_or(0);
    let copy =
        |(descriptor, number): &(BorrowedFd, RawFd)| Ok((rustix::io::fcntl_dupfd_cloexec(descriptor, free)?, *number));
    let copies = descriptors.iter().map(copy).collect::<io::Result<Vec<_>>>()?;
    let (mut actions, mut pid) = (MaybeUninit::uninit(), 0);
    let check = |code| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
    // SAFETY: the actions are initialised before their use and destroyed after it. Both lists end with a null.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions.as_mut_ptr()))?;
        let actions = actions.as_mut_ptr();
        let add = |(copy, to): &(std::os::fd::OwnedFd, RawFd)| {
            check(libc::posix_spawn_file_actions_adddup2(actions, copy.as_raw_fd(), *to))
        };
        let started = copies.iter().try_for_each(add).and_then(|()| {
            let (words, env) = (words.as_ptr().cast(), env.as_ptr().cast());
            check(libc::posix_spawn(&mut pid, program.as_ptr(), actions, std::ptr::null(), words, env))
        });
        libc::posix_spawn_file_actions_destroy(actions);
        started?;
    }
    Pid::from_raw(pid).ok_or(io::ErrorKind::Other.into())
}
