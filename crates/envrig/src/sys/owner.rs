//! Who owns a file on Windows, where its metadata does not tell.

use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{GetNamedSecurityInfoW, SE_FILE_OBJECT};
use windows_sys::Win32::Security::{
    EqualSid, GetTokenInformation, IsWellKnownSid, OWNER_SECURITY_INFORMATION, PSID, TOKEN_QUERY, TOKEN_USER,
    TokenUser, WinBuiltinAdministratorsSid, WinLocalSystemSid, WinWorldSid,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Whether another account owns it. An elevated process makes files that the administrators own, and a file system
/// without owners names everyone or no one, so those do not count.
pub(crate) fn is_foreign(file: &Path) -> bool {
    let name: Vec<u16> = file.as_os_str().encode_wide().chain([0]).collect();
    let (mut owner, mut descriptor, wanted) = (null_mut(), null_mut(), OWNER_SECURITY_INFORMATION);
    // SAFETY: the name ends with a NUL. The owner lies in the descriptor, which is freed after its last use.
    unsafe {
        let (group, access, audit) = (null_mut(), null_mut(), null_mut());
        if GetNamedSecurityInfoW(
            name.as_ptr(),
            SE_FILE_OBJECT,
            wanted,
            &mut owner,
            group,
            access,
            audit,
            &mut descriptor,
        ) != 0
        {
            return false;
        }
        let shared = [WinBuiltinAdministratorsSid, WinLocalSystemSid, WinWorldSid];
        let is_foreign =
            !owner.is_null() && !shared.iter().any(|&kind| IsWellKnownSid(owner, kind) != 0) && !is_this_user(owner);
        LocalFree(descriptor);
        is_foreign
    }
}

/// # Safety
/// `account` must point at a valid id.
unsafe fn is_this_user(account: PSID) -> bool {
    // A pointer and a flag, then the id of at most 68 bytes that the pointer leads to.
    let (mut token, mut buffer, mut length) = (null_mut(), [0u64; 16], 0);
    // SAFETY: the buffer's size is passed with it, and it is read only once the call has filled it.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return false;
        }
        let (token, size) = (OwnedHandle::from_raw_handle(token), size_of_val(&buffer) as u32);
        GetTokenInformation(token.as_raw_handle(), TokenUser, buffer.as_mut_ptr().cast(), size, &mut length) != 0
            && EqualSid((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid, account) != 0
    }
}
