//! The environment that another process was started with, and its current folder.

use std::io;
use std::path::PathBuf;

pub(crate) use system::inspect;

use crate::model::vars::Vars;

pub(crate) struct Inspected {
    pub env: Vars,
    /// `None` if the system does not tell.
    pub folder: Option<PathBuf>,
}

fn gone() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "no such process is running")
}

fn forbidden() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "it is another user's, or the system protects it")
}

#[cfg(all(unix, not(target_vendor = "apple")))]
mod system {
    use std::fs;
    use std::time::Duration;

    use super::*;
    use crate::sys::process::table::{self, Activity};

    pub(crate) fn inspect(pid: u32) -> io::Result<Inspected> {
        let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw).ok_or_else(gone)?;
        let read = || {
            if table::activity(pid) == Activity::Ended {
                return Err(gone());
            }
            fs::read(format!("/proc/{pid}/environ")).map_err(|error| match error.kind() {
                io::ErrorKind::PermissionDenied => forbidden(),
                _ => error,
            })
        };
        let mut block = read()?;
        if block.is_empty() {
            // It may be in the middle of an `exec`.
            std::thread::sleep(Duration::from_millis(50));
            block = read()?;
        }
        // A program that sets its title, as Chromium and nginx do, writes it over the block.
        let is_whole = block.strip_suffix(b"\0").is_none_or(|block| !block.ends_with(b"\0"));
        let env = Vars::from_nul_separated(&block);
        if !block.is_empty() && (!is_whole || env.iter().next().is_none()) {
            return Err(io::Error::other("it has written over its environment. Try a process that it has started"));
        }
        Ok(Inspected { env, folder: fs::read_link(format!("/proc/{pid}/cwd")).ok() })
    }
}

#[cfg(target_vendor = "apple")]
mod system {
    use super::*;
    use crate::sys::process::table;

    pub(crate) fn inspect(pid: u32) -> io::Result<Inspected> {
        let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw).ok_or_else(gone)?;
        if rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH) {
            return Err(gone());
        }
        let env = table::invocation(pid).map(|it| it.env).filter(|env| env.iter().next().is_some());
        Ok(Inspected { env: env.ok_or_else(forbidden)?, folder: folder_of(pid.as_raw_pid()) })
    }

    fn folder_of(pid: i32) -> Option<PathBuf> {
        let mut info = std::mem::MaybeUninit::<libc::proc_vnodepathinfo>::zeroed();
        let size = size_of::<libc::proc_vnodepathinfo>() as i32;
        // SAFETY: this flavor fills a `proc_vnodepathinfo`, whose size is passed with it. Zeroes are a valid one.
        let info = unsafe {
            let filled = libc::proc_pidinfo(pid, libc::PROC_PIDVNODEPATHINFO, 0, info.as_mut_ptr().cast(), size);
            (filled == size).then(|| info.assume_init())?
        };
        let name = info.pvi_cdir.vip_path.as_flattened().iter().take_while(|byte| **byte != 0);
        Some(crate::model::bytes::path(name.map(|byte| *byte as u8).collect::<Vec<u8>>()))
    }
}

/// Windows keeps both in the process's own memory, so the environment is the current one.
#[cfg(windows)]
mod system {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};

    use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
    use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
    use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_READ};

    use super::*;

    /// Where a 64-bit process's block points to its parameters, and where those hold what is read here.
    const PARAMETERS: usize = 0x20;
    const FOLDER_LENGTH: usize = 0x38;
    const FOLDER: usize = 0x40;
    const ENVIRONMENT: usize = 0x80;
    const ENVIRONMENT_LENGTH: usize = 0x3f0;
    const LONGEST: usize = 16 << 20;

    pub(crate) fn inspect(pid: u32) -> io::Result<Inspected> {
        if cfg!(not(target_pointer_width = "64")) {
            return Err(io::Error::other("a 32-bit envrig cannot read other processes"));
        }
        let rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ;
        // SAFETY: it takes plain numbers, and gives a new handle or null.
        let process = OwnedHandle::try_from(unsafe { HandleOrNull::from_raw_handle(OpenProcess(rights, 0, pid)) });
        let process = process.map_err(|_| match io::Error::last_os_error().kind() {
            io::ErrorKind::PermissionDenied => forbidden(),
            _ => gone(),
        })?;
        // `PROCESS_BASIC_INFORMATION` is six words. The second is the address of the process's block.
        let mut basics = [0usize; 6];
        let (handle, size) = (process.as_raw_handle(), size_of_val(&basics) as u32);
        // SAFETY: the handle is open, and the buffer's size is passed with it.
        let status = unsafe {
            NtQueryInformationProcess(
                handle,
                ProcessBasicInformation,
                basics.as_mut_ptr().cast(),
                size,
                std::ptr::null_mut(),
            )
        };
        if status < 0 {
            return Err(forbidden());
        }
        let word = |address: usize| read::<usize>(&process, address, 1).map(|words| words[0]);
        let parameters = word(basics[1] + PARAMETERS)?;
        let text = |at: usize, bytes: usize| read::<u16>(&process, word(parameters + at)?, bytes.min(LONGEST) / 2);
        let block = text(ENVIRONMENT, word(parameters + ENVIRONMENT_LENGTH)?)?;
        let folder = text(FOLDER, word(parameters + FOLDER_LENGTH)? & 0xffff).ok();

        let mut env = Vars::default();
        for entry in block.split(|unit| *unit == 0).take_while(|entry| !entry.is_empty()) {
            // A name may start with `=`.
            if let Some(at) = entry[1..].iter().position(|unit| *unit == u16::from(b'=')) {
                env.set(OsString::from_wide(&entry[..=at]), OsString::from_wide(&entry[at + 2..]));
            }
        }
        Ok(Inspected { env, folder: folder.map(|name| OsString::from_wide(&name).into()) })
    }

    fn read<T: Copy + Default>(process: &OwnedHandle, address: usize, count: usize) -> io::Result<Vec<T>> {
        let mut buffer = vec![T::default(); count];
        let (from, size) = (std::ptr::without_provenance(address), size_of_val(&buffer[..]));
        // SAFETY: the buffer's size is passed with it, and `T` is a plain number. The system checks the address.
        let is_read = unsafe {
            ReadProcessMemory(process.as_raw_handle(), from, buffer.as_mut_ptr().cast(), size, std::ptr::null_mut())
        };
        if is_read == 0 { Err(io::Error::last_os_error()) } else { Ok(buffer) }
    }
}
