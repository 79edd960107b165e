//! Pseudo-terminals and named pipes: the ways by which envrig talks to a shell.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::process::Pid;
use rustix::pty::{self, OpenptFlags};
use rustix::termios;

use crate::model::bytes;

/// A new pseudo-terminal: its master, which never blocks, and its slave.
pub(crate) fn open_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    #[cfg(target_os = "linux")]
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    #[cfg(not(target_os = "linux"))]
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let name = pty::ptsname(&master, Vec::new())?;
    let slave = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::ioctl_fionbio(&master, true)?;
    Ok((master, slave))
}

/// A pair that passes bytes on as they are, with a link to its slave at `path`.
pub(crate) fn open_raw_pair_at(path: &Path) -> io::Result<(OwnedFd, OwnedFd)> {
    let (master, slave) = open_pair()?;
    let mut modes = termios::tcgetattr(&slave)?;
    modes.make_raw();
    termios::tcsetattr(&slave, termios::OptionalActions::Now, &modes)?;
    std::os::unix::fs::symlink(bytes::path(pty::ptsname(&master, Vec::new())?.into_bytes()), path)?;
    Ok((master, slave))
}

/// The process group that has the terminal.
pub(crate) fn foreground(master: &OwnedFd) -> Option<Pid> {
    // SAFETY: `tcgetpgrp` only reads. It gives 0 or -1 once the session has gone.
    let group = unsafe { libc::tcgetpgrp(std::os::fd::AsRawFd::as_raw_fd(master)) };
    if group > 1 { Pid::from_raw(group) } else { None }
}

/// Makes a named pipe that only this user can open.
pub(crate) fn make_pipe(path: &Path) -> io::Result<()> {
    let name = std::ffi::CString::new(bytes::of(path))?;
    // SAFETY: `name` is a C string that outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // The umask may have taken the owner's own rights.
    Ok(rustix::fs::chmod(path, Mode::RUSR | Mode::WUSR)?)
}
