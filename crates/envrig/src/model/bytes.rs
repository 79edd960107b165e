//! Names, values and paths as bytes.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub(crate) fn of(text: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    text.as_ref().as_encoded_bytes()
}

pub(crate) fn os(bytes: impl Into<Vec<u8>>) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.into());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes.into()).into_owned().into();
}

pub(crate) fn path(bytes: impl Into<Vec<u8>>) -> PathBuf {
    os(bytes).into()
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a shell accepts `name` as a variable's name.
pub(crate) fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().copied().all(is_name_byte)
}

/// For a short text that is searched once, where `contains_str` spends longer on preparing than on the search.
#[inline]
pub(crate) fn has(text: &[u8], part: impl AsRef<[u8]>) -> bool {
    let Some((first, rest)) = part.as_ref().split_first() else { return true };
    text.iter().enumerate().any(|(at, byte)| byte == first && text[at + 1..].starts_with(rest))
}

/// The last component of a path on either separator, so that a Windows path reads the same on any host.
pub(crate) fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/' || byte == b'\\').next().unwrap_or(path)
}

/// A path for a message: control characters cannot act on the terminal that shows it.
pub(crate) fn shown(path: impl AsRef<Path>) -> String {
    let text = path.as_ref().to_string_lossy();
    text.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}

pub(crate) fn random_u64() -> u64 {
    use std::hash::{BuildHasher, RandomState};
    getrandom::u64().unwrap_or_else(|_| RandomState::new().hash_one(std::time::SystemTime::now()))
}
