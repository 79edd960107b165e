//! Stored values on Windows, which has no folder that a reboot empties: DPAPI lets only this account read them.

#[cfg(not(windows))]
pub(super) fn close(plain: Vec<u8>) -> std::io::Result<Vec<u8>> {
    Ok(plain)
}

#[cfg(not(windows))]
pub(super) fn open(sealed: Vec<u8>) -> Option<Vec<u8>> {
    Some(sealed)
}

#[cfg(windows)]
pub(super) use dpapi::close;
#[cfg(windows)]
pub(super) use dpapi::open;

#[cfg(windows)]
mod dpapi {
    use std::io;
    use std::ptr::{null, null_mut};

    use windows_sys::Win32::Foundation::LocalFree;
    use windows_sys::Win32::Security::Cryptography::{
        CRYPT_INTEGER_BLOB as Blob, CRYPTPROTECT_UI_FORBIDDEN as SILENTLY, CryptProtectData, CryptUnprotectData,
    };

    /// It fails in a logon without a password, such as SSH with a key. The values then stay in memory.
    pub fn close(plain: Vec<u8>) -> io::Result<Vec<u8>> {
        // SAFETY: both blobs are valid, and all that is null is optional.
        convert(plain, |from, to| unsafe { CryptProtectData(from, null(), null(), null(), null(), SILENTLY, to) })
    }

    pub fn open(sealed: Vec<u8>) -> Option<Vec<u8>> {
        // SAFETY: both blobs are valid, and all that is null is optional.
        convert(sealed, |from, to| unsafe {
            CryptUnprotectData(from, null_mut(), null(), null(), null(), SILENTLY, to)
        })
        .ok()
    }

    fn convert(mut input: Vec<u8>, call: impl FnOnce(&Blob, &mut Blob) -> i32) -> io::Result<Vec<u8>> {
        let from = Blob { cbData: input.len().try_into().map_err(io::Error::other)?, pbData: input.as_mut_ptr() };
        let mut to = Blob { cbData: 0, pbData: null_mut() };
        if call(&from, &mut to) == 0 || to.pbData.is_null() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the call has allocated that many bytes, which are ours to free.
        unsafe {
            let output = std::slice::from_raw_parts(to.pbData, to.cbData as usize).to_vec();
            LocalFree(to.pbData.cast());
            Ok(output)
        }
    }

    #[test]
    fn only_what_was_sealed_opens() {
        let sealed = close(b"canary-value".to_vec()).unwrap();
        assert!(!bstr::ByteSlice::contains_str(&sealed[..], "canary"));
        assert_eq!(open(sealed.clone()).as_deref(), Some(&b"canary-value"[..]));
        assert_eq!(
            [open(sealed[..sealed.len() / 2].to_vec()), open(b"plain".to_vec()), open(Vec::new())],
            [None, None, None]
        );
    }
}
