//! Reading text files as editors save them.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

/// Reads a regular file of at most `limit` bytes. A pipe or a device is refused without waiting on it.
pub(crate) fn read_limited(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open_without_waiting(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
    }
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub(crate) fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the {} MiB limit", limit >> 20))
}

pub(crate) fn open_without_waiting(path: &Path) -> io::Result<File> {
    super::privacy::in_time(path, open)
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    options.read(true).open(path)
}

/// What to tell the user of text with a NUL in it.
pub(crate) const NUL_CAUSE: &str = "it holds NUL bytes, as UTF-16 without a byte-order mark does. Save it as UTF-8";

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8. Other bytes stay as they are.
pub(crate) fn decode(bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        None => bytes,
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].to_vec(),
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
    }
}
