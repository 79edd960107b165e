//! Replacing a file in one step. It keeps who may read and write it, and no copy of it is left behind.

use std::io::{self, Write};
use std::path::Path;

/// Their owner may use them, whatever the umask is.
pub fn create_folders(folder: &Path) -> io::Result<()> {
    // SAFETY: `umask` only swaps a number, and this process has one thread.
    #[cfg(unix)]
    unsafe {
        libc::umask(libc::umask(0o077) & 0o077);
    }
    std::fs::create_dir_all(folder)
}

/// `last_check` runs once the new content is on disk, and may call the replacement off.
#[cfg(unix)]
pub fn replace(file: &Path, content: &[u8], last_check: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    use atomic_write_file::unix::OpenOptionsExt as _;
    use std::os::unix::fs::OpenOptionsExt as _;

    // On Linux the new file has no name until it is whole. Elsewhere a signal must wait until it is gone.
    let _signals = HeldSignals::new();
    let mut options = atomic_write_file::OpenOptions::new();
    let mut new = options.mode(0o600).preserve_mode(false).preserve_owner(true).open(file)?;
    match std::fs::File::open(file) {
        Ok(old) => copy_access(&old, new.as_file())?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            new.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Err(error) => return Err(error),
    }
    new.write_all(content)?;
    new.sync_all()?;
    last_check()?;
    new.commit()
}

#[cfg(target_os = "macos")]
fn copy_access(old: &std::fs::File, new: &std::fs::File) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let flags = libc::COPYFILE_ACL | libc::COPYFILE_XATTR;
    // SAFETY: both descriptors are open, and the state may be null.
    if unsafe { libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), flags) } != 0 {
        return Err(io::Error::last_os_error());
    }
    new.set_permissions(old.metadata()?.permissions())
}

/// An ACL is an extended attribute here.
#[cfg(all(unix, not(target_os = "macos")))]
fn copy_access(old: &std::fs::File, new: &std::fs::File) -> io::Result<()> {
    use xattr::FileExt;
    // The new file has inherited its folder's default ACL, and an attribute needs a file that its owner may write.
    let _ = new.remove_xattr("system.posix_acl_access");
    new.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    for name in old.list_xattr().into_iter().flatten() {
        if let Some(value) = old.get_xattr(&name)?
            && new.get_xattr(&name)?.as_ref() != Some(&value)
        {
            new.set_xattr(&name, &value)?;
        }
    }
    new.set_permissions(old.metadata()?.permissions())
}

/// The signal mask from before.
#[cfg(unix)]
struct HeldSignals(libc::sigset_t);

#[cfg(unix)]
impl HeldSignals {
    fn new() -> Self {
        // SAFETY: a set of zeros is valid, and each call is given sets that live through it.
        unsafe {
            let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
            Self(before)
        }
    }
}

#[cfg(unix)]
impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that the system filled.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}

#[cfg(windows)]
pub fn replace(file: &Path, content: &[u8], last_check: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null;

    // The name is always the same, so the next write takes the place of what an interrupted one has left.
    let mut name = file.as_os_str().to_owned();
    name.push(".envrig-new");
    let mut written = std::fs::File::create(&name)?;
    let new = tempfile::TempPath::try_from_path(name)?;
    written.write_all(content)?;
    written.sync_all()?;
    drop(written);
    last_check()?;
    if !file.exists() {
        return new.persist(file).map_err(|failure| failure.error);
    }
    let wide = |path: &Path| path.as_os_str().encode_wide().chain([0]).collect::<Vec<u16>>();
    let (old_name, new_name) = (wide(file), wide(&new));
    // SAFETY: both names end in a NUL, and the other arguments may be null. The call keeps the old file's ACL.
    let done = unsafe {
        windows_sys::Win32::Storage::FileSystem::ReplaceFileW(
            old_name.as_ptr(),
            new_name.as_ptr(),
            null(),
            0,
            null(),
            null(),
        )
    };
    if done != 0 {
        return Ok(());
    }
    let error = io::Error::last_os_error();
    // The call can fail after it has removed the old file.
    if file.exists() { Err(error) } else { new.persist(file).map_err(|failure| failure.error) }
}
