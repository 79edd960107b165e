//! What a fork of the host may do before it runs a program. The host may have threads, so all of this is
//! async-signal-safe: system calls only, and no allocation.

use std::io;
use std::os::fd::{AsFd, RawFd};

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, waitpid};

/// The child's id in the parent, and `None` in the child.
///
/// # Safety
/// The child must make only async-signal-safe calls.
pub(super) unsafe fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the caller vouches for the child.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

pub(super) fn exit() -> ! {
    // SAFETY: it ends the process without running the host's exit handlers.
    unsafe { libc::_exit(0) }
}

/// Forks once more, and returns in the child. The parent stays to write the child's wait status to `report`.
///
/// A host that ignores SIGCHLD, or reaps every child in a handler, never learns its own children's statuses.
pub(super) fn report_status_to(report: RawFd) -> io::Result<()> {
    // SAFETY: both sides go on as this module demands.
    let Some(child) = unsafe { fork() }? else { return Ok(()) };
    close_all_but(&[report]);
    // A script may signal its whole process group, and survive that.
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2] {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    loop {
        match waitpid(Some(child), WaitOptions::empty()) {
            Err(Errno::INTR) => continue,
            Ok(Some((_, status))) => write_number(report, status.as_raw()),
            _ => {}
        }
        exit()
    }
}

pub(super) fn write_number(pipe: RawFd, number: i32) {
    let bytes = number.to_ne_bytes();
    // SAFETY: the buffer's length is passed with it.
    unsafe { libc::write(pipe, bytes.as_ptr().cast(), bytes.len()) };
}

pub(super) fn read_number(pipe: impl AsFd) -> Option<i32> {
    let mut bytes = [0; 4];
    (rustix::io::read(pipe, &mut bytes) == Ok(4)).then(|| i32::from_ne_bytes(bytes))
}

/// No signal is blocked, ignored or handled.
pub(super) fn reset_signals() {
    // SAFETY: the set is initialised before it is used, and no handler is installed.
    unsafe {
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::MaybeUninit::uninit();
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}

/// The program gets the three standard streams, and no other descriptor of the host's.
pub(super) fn close_others_on_exec() {
    // SAFETY: these calls take plain numbers.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 {
            return;
        }
        for descriptor in 3..descriptor_limit() {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}

/// For a fork that runs no program: it must not hold the host's pipes and locks open.
pub(super) fn close_all_but(kept: &[RawFd]) {
    let last = kept.iter().copied().max().unwrap_or(-1);
    // SAFETY: these calls take plain numbers, and the fork never returns to the code that owns the descriptors.
    unsafe {
        for descriptor in (0..last).filter(|descriptor| !kept.contains(descriptor)) {
            libc::close(descriptor);
        }
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, last + 1, u32::MAX, 0) == 0 {
            return;
        }
        for descriptor in last + 1..descriptor_limit() {
            libc::close(descriptor);
        }
    }
}

fn descriptor_limit() -> RawFd {
    // SAFETY: it takes nothing, and cannot fail.
    unsafe { libc::getdtablesize() }.min(1 << 14)
}
