//! What a sandbox, or macOS's privacy control, refuses this process though the user may do it.

pub(crate) use system::*;

#[cfg(unix)]
mod system {
    use std::fs::Metadata;
    use std::io::ErrorKind;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use rustix::fs::Access;
    use rustix::io::Errno;

    use crate::sys::places::Places;
    use crate::sys::private_folder::is_ours;
    use crate::sys::pty;

    const READ: u32 = 0o4;
    const WRITE: u32 = 0o2;

    /// Whether start-up files would find less here than in a terminal, or their result could not be stored.
    pub(crate) fn confines(places: &Places) -> bool {
        refuses_to_write(&places.runtime) || refuses_to_write(&places.home) || pty::open_pair().is_err()
    }

    pub(crate) fn refuses_to_read(path: &Path) -> bool {
        match path.metadata() {
            // Opening a pipe or a device may have an effect.
            Ok(found) if found.is_file() || found.is_dir() => {
                let opened = crate::sys::text::open_without_waiting(path);
                mode_allows(&found, READ) && opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
            }
            Ok(_) => false,
            // The mode of a folder on the way would give another error.
            Err(error) => Errno::from_io_error(&error) == Some(Errno::PERM),
        }
    }

    /// Of the nearest folder that is there. Nothing is written.
    pub(crate) fn refuses_to_write(folder: &Path) -> bool {
        let Some((folder, found)) = folder.ancestors().find_map(|it| Some((it, it.metadata().ok()?))) else {
            return false;
        };
        let tried = rustix::fs::access(folder, Access::WRITE_OK);
        // Landlock lets that pass. A file without a name leaves no trace.
        #[cfg(target_os = "linux")]
        let tried = tried.and_then(|()| {
            use rustix::fs::{Mode, OFlags};
            rustix::fs::open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::RUSR).map(drop)
        });
        mode_allows(&found, WRITE) && tried.is_err_and(is_a_refusal)
    }

    fn mode_allows(found: &Metadata, right: u32) -> bool {
        found.mode() & if is_ours(found) { right << 6 } else { right } != 0
    }

    fn is_a_refusal(error: Errno) -> bool {
        [Errno::ACCESS, Errno::PERM, Errno::ROFS].contains(&error)
    }
}

#[cfg(windows)]
mod system {
    use std::path::Path;

    pub(crate) fn confines(_: &crate::sys::places::Places) -> bool {
        false
    }

    pub(crate) fn refuses_to_read(_: &Path) -> bool {
        false
    }

    pub(crate) fn refuses_to_write(_: &Path) -> bool {
        false
    }
}
