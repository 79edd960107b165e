//! A folder that only its owner can use, with atomic writes and locks.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use super::limits;

/// A record holds an environment of 16 MiB at most, and its inputs.
const FILE_LIMIT: u64 = 64 << 20;

/// A folder that was a real one, ours and closed to others when it was opened.
#[derive(Debug, Clone)]
pub(crate) struct PrivateFolder(PathBuf);

impl PrivateFolder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = fs::symlink_metadata(path)?;
        let refuse = |why: &str| Err(io::Error::new(io::ErrorKind::PermissionDenied, why));
        match () {
            () if metadata.is_symlink() => refuse("it is a symlink"),
            () if !metadata.is_dir() => refuse("it is not a folder"),
            () if !is_ours(&metadata) => refuse("another user owns it"),
            () if !is_closed(&metadata) => refuse("other users can open it"),
            () => Ok(Self(path.to_owned())),
        }
    }

    pub fn create(path: &Path) -> io::Result<Self> {
        // Under `sudo`, a folder made in someone else's home would lock its owner out of it.
        let nearest = path.ancestors().find_map(|folder| fs::metadata(folder).ok());
        if nearest.is_some_and(|folder| !is_ours(&folder) && !is_shared(&folder)) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "another user owns it, or the folder above"));
        }
        create_folders(path)?;
        #[cfg(unix)]
        if let Ok(folder) = fs::symlink_metadata(path)
            && folder.is_dir()
            && is_ours(&folder)
            && std::os::unix::fs::MetadataExt::mode(&folder) & 0o777 != 0o700
        {
            close_folder(path)?;
        }
        Self::open(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut file = private_options().read(true).open(self.0.join(name)).ok()?;
        let metadata = file.metadata().ok().filter(|it| it.is_file() && is_ours(it) && it.len() <= FILE_LIMIT)?;
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Readers see the old file or the new one. A crash may lose the new one, which a cache can bear.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix("partial-").tempfile_in(&self.0)?;
        fill(file.as_file_mut(), bytes)?;
        file.persist(self.0.join(name)).map(drop).map_err(|failure| failure.error)
    }

    pub fn modified(&self, name: &str) -> Option<SystemTime> {
        fs::symlink_metadata(self.0.join(name)).and_then(|metadata| metadata.modified()).ok()
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.0.join(name);
        let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        removed.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort_unstable();
        names
    }

    /// Takes the lock `name`, which the system frees if its holder dies. `None` if it is not free in time.
    pub fn lock(&self, name: &str, patience: Duration) -> Option<Lock> {
        let file = private_options().write(true).create(true).open(self.0.join(name)).ok()?;
        let _ = close_file(&file);
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if start.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(3));
                }
                Err(_) => return None,
            }
        }
        // Marks the lock as in use for pruning; a failure costs one more probe at worst.
        let _ = file.set_modified(SystemTime::now());
        Some(Lock(file))
    }
}

pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread has just forked shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Makes a folder and those above it that are missing, each for its owner alone, whatever the umask.
pub(crate) fn create_folders(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        #[allow(unused_mut, reason = "only Unix has more to set")]
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        match builder.create(folder) {
            Ok(()) => close_folder(folder)?,
            Err(_) if folder.is_dir() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Writes a new file for its owner alone, whatever the umask.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fill(&mut private_options().write(true).create_new(true).open(path)?, bytes)
}

/// Writes to a file that was just made, and leaves it to its owner alone. A file-size limit is an error, not a signal.
pub(crate) fn fill(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    limits::check_file_size(bytes.len())?;
    close_file(file)?;
    file.write_all(bytes)
}

#[cfg(unix)]
pub(super) fn close_folder(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(unix)]
fn close_file(file: &File) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))
}

#[cfg(not(unix))]
pub(super) fn close_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

#[cfg(not(unix))]
fn close_file(_: &File) -> io::Result<()> {
    Ok(())
}

fn private_options() -> OpenOptions {
    #[allow(unused_mut, reason = "only Unix has more to set")]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    }
    options
}

#[cfg(unix)]
pub(crate) fn is_ours(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) == crate::sys::account::user_id()
}

#[cfg(unix)]
fn is_closed(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o077 == 0
}

/// Like `/tmp`, or a folder that a group shares.
#[cfg(unix)]
fn is_shared(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o022 != 0
}

// On Windows the user's profile folder closes everything below it to others.
#[cfg(not(unix))]
pub(crate) fn is_ours(_: &Metadata) -> bool {
    true
}

#[cfg(not(unix))]
use is_ours as is_closed;
#[cfg(not(unix))]
use is_ours as is_shared;
