//! What tells a folder from another that later takes its path.

use std::io;
use std::path::Path;

/// It has no device number, since a reboot may change that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId {
    /// The inode, or the file index on Windows.
    pub number: u64,
    /// When it was made, in nanoseconds since 1970, which tells it from an earlier one that had the same inode.
    /// 0 where that is not known or not needed.
    pub born: u64,
}

#[cfg(target_os = "linux")]
pub(crate) fn of(path: &Path) -> io::Result<FileId> {
    use rustix::fs::{AtFlags, CWD, StatxFlags};
    // The standard library knows no birth time with musl.
    let Ok(found) = rustix::fs::statx(CWD, path, AtFlags::empty(), StatxFlags::INO | StatxFlags::BTIME) else {
        return Ok(FileId { number: std::os::unix::fs::MetadataExt::ino(&path.metadata()?), born: 0 });
    };
    let is_known = StatxFlags::from_bits_retain(found.stx_mask).contains(StatxFlags::BTIME);
    let seconds = u64::try_from(found.stx_btime.tv_sec).unwrap_or(0);
    let born = seconds.saturating_mul(1_000_000_000).saturating_add(found.stx_btime.tv_nsec.into());
    Ok(FileId { number: found.stx_ino, born: if is_known { born } else { 0 } })
}

#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) fn of(path: &Path) -> io::Result<FileId> {
    let metadata = path.metadata()?;
    let born = metadata.created().map_or(0, super::clock::nanoseconds);
    Ok(FileId { number: std::os::unix::fs::MetadataExt::ino(&metadata), born })
}

/// NTFS does not give an index out twice. It does give a new folder the birth time of one that just had its name.
#[cfg(windows)]
pub(crate) fn of(path: &Path) -> io::Result<FileId> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, GetFileInformationByHandle};

    let file = std::fs::OpenOptions::new().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
    let mut found = Default::default();
    // SAFETY: the handle is open, and the call fills the struct that it is given.
    if unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut found) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(FileId { number: u64::from(found.nFileIndexHigh) << 32 | u64::from(found.nFileIndexLow), born: 0 })
}
