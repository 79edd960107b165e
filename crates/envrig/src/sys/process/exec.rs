//! Running a command's program from a fork, in place of the standard library.
//!
//! When `exec` fails, the standard library waits for the child, and panics in a host that has reaped it already. So
//! the fork calls `execve` itself, and reports a failure through a pipe.

use std::ffi::{CString, OsStr, c_char};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::process::Command;

use super::forked;
use crate::model::bytes;

pub(super) struct Exec {
    program: CString,
    arguments: Strings,
    env: Strings,
    report: PipeWriter,
}

/// Tells whether an [`Exec`] failed, once the command is spawned.
pub(super) struct Outcome(PipeReader);

impl Exec {
    /// The command names its program by a path, and sets its whole environment.
    pub fn prepare(command: &Command, argv0: &OsStr) -> io::Result<(Self, Outcome)> {
        let (outcome, report) = io::pipe()?;
        rustix::io::ioctl_fionbio(&outcome, true)?;
        let arguments = [argv0].into_iter().chain(command.get_args()).map(|argument| bytes::of(argument).to_vec());
        let program = CString::new(bytes::of(command.get_program()))?;
        Ok((
            Self { program, arguments: Strings::new(arguments)?, env: Strings::env_of(command)?, report },
            Outcome(outcome),
        ))
    }

    /// Returns only for a script with no `#!` line, which the standard library gives to `sh`.
    pub fn run(&self) {
        // SAFETY: both lists hold C strings, and end with a null.
        unsafe { libc::execve(self.program.as_ptr(), self.arguments.pointers.as_ptr(), self.env.pointers.as_ptr()) };
        let error = io::Error::last_os_error().raw_os_error().unwrap_or(libc::EIO);
        if error != libc::ENOEXEC {
            forked::write_number(self.report.as_raw_fd(), error);
            forked::exit();
        }
    }
}

impl Outcome {
    pub fn error(self) -> Option<io::Error> {
        forked::read_number(self.0).map(io::Error::from_raw_os_error)
    }
}

/// A list as `execve` takes it.
pub(super) struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

// SAFETY: the pointers lead into the strings beside them, which never change.
unsafe impl Send for Strings {}
// SAFETY: as above.
unsafe impl Sync for Strings {}

impl Strings {
    pub fn env_of(command: &Command) -> io::Result<Self> {
        Self::new(command.get_envs().filter_map(|(name, value)| Some([bytes::of(name), bytes::of(value?)].join(&b'='))))
    }

    pub fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }

    pub fn new(strings: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let owned = strings.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = owned.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { _owned: owned, pointers })
    }
}
