//! The resource limits that this process runs under. They are the caller's own, and other callers may have none.

use std::io;

/// Refuses a file that is past the file-size limit. Writing it would end the host with SIGXFSZ.
pub(crate) fn check_file_size(length: usize) -> io::Result<()> {
    match largest_file() {
        Some(limit) if length as u64 > limit => {
            Err(io::Error::new(io::ErrorKind::FileTooLarge, "a file would be past the file-size limit (`ulimit -f`)"))
        }
        _ => Ok(()),
    }
}

pub(crate) use system::*;

#[cfg(unix)]
mod system {
    use std::fs::File;

    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// The default on macOS, and the lowest on any system. bash is traced on a descriptor just below it.
    const USUAL_DESCRIPTORS: u64 = 256;
    /// How many descriptors a probe has open at once, with some to spare.
    const NEEDED_DESCRIPTORS: usize = 16;
    /// With fewer processes, a start-up file may fail to fork.
    const FEW_PROCESSES: u64 = 256;

    pub(crate) fn largest_file() -> Option<u64> {
        getrlimit(Resource::Fsize).current
    }

    /// Whether a file may have gone unread, here or in a child, for lack of a descriptor. Even a success is in doubt then.
    pub(crate) fn lacks_descriptors() -> bool {
        if getrlimit(Resource::Nofile).maximum.is_some_and(|limit| limit < USUAL_DESCRIPTORS) {
            return true;
        }
        let spare: std::io::Result<Vec<File>> = (0..NEEDED_DESCRIPTORS).map(|_| File::open("/dev/null")).collect();
        spare.is_err_and(|error| matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)))
    }

    /// Whether a limit is set that can make a sound program fail.
    pub(crate) fn are_tight() -> bool {
        let limit = |resource| getrlimit(resource).current;
        [Resource::Fsize, Resource::Cpu, Resource::As, Resource::Data].into_iter().any(|it| limit(it).is_some())
            || limit(Resource::Nproc).is_some_and(|limit| limit < FEW_PROCESSES)
    }

    /// For a child between fork and exec: as far as it may, it sheds what a terminal's shell would not have.
    pub(crate) fn relax_for_child() {
        let descriptors = getrlimit(Resource::Nofile);
        if descriptors.current.is_some_and(|limit| limit < USUAL_DESCRIPTORS) {
            let current = Some(descriptors.maximum.unwrap_or(u64::MAX).min(USUAL_DESCRIPTORS));
            let _ = setrlimit(Resource::Nofile, Rlimit { current, ..descriptors });
        }
        let size = getrlimit(Resource::Fsize);
        let _ = setrlimit(Resource::Fsize, Rlimit { current: size.maximum, ..size });
        // What it creates must be usable by its owner, and must not be writable by everyone.
        // SAFETY: `umask` takes a plain number, and cannot fail.
        unsafe { libc::umask(libc::umask(0) & 0o077 | 0o002) };
    }
}

#[cfg(windows)]
mod system {
    pub(crate) fn largest_file() -> Option<u64> {
        None
    }

    pub(crate) fn lacks_descriptors() -> bool {
        false
    }

    pub(crate) fn are_tight() -> bool {
        false
    }
}
