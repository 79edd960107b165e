//! What the system knows of the user. Look-ups are slow, so they serve only when the launch lacks the answer.

use std::ffi::CStr;
use std::path::PathBuf;

use crate::model::bytes;

pub(crate) struct Account {
    pub home: PathBuf,
    pub shell: PathBuf,
}

pub(crate) fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub(crate) fn current() -> Option<Account> {
    let mut buffer = vec![0; 16 << 10];
    let mut entry = std::mem::MaybeUninit::<libc::passwd>::uninit();
    let mut found = std::ptr::null_mut();
    // SAFETY: every pointer is valid for the call, and the buffer's length is passed with it.
    unsafe { libc::getpwuid_r(user_id(), entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &mut found) };
    // SAFETY: `found` is null, or points at `entry`, which the call filled.
    let entry = unsafe { found.as_ref() }?;
    let path = |field: *const libc::c_char| {
        // SAFETY: a field that is not null is a C string inside `buffer`.
        (!field.is_null()).then(|| bytes::path(unsafe { CStr::from_ptr(field) }.to_bytes()))
    };
    Some(Account { home: path(entry.pw_dir)?, shell: path(entry.pw_shell).unwrap_or_default() })
}

/// The system's own temporary folder for this user.
#[cfg(target_vendor = "apple")]
pub(crate) fn system_folder() -> Option<PathBuf> {
    let mut buffer = [0u8; 1024];
    // SAFETY: the buffer's length is passed with it.
    let length = unsafe { libc::confstr(libc::_CS_DARWIN_USER_TEMP_DIR, buffer.as_mut_ptr().cast(), buffer.len()) };
    (2..=buffer.len()).contains(&length).then(|| bytes::path(&buffer[..length - 1]))
}

/// The system's own temporary folder for this user.
#[cfg(not(target_vendor = "apple"))]
pub(crate) fn system_folder() -> Option<PathBuf> {
    Some(PathBuf::from(format!("/run/user/{}", user_id()))).filter(|folder| folder.is_dir())
}
