//! Refreshing the cache in a process that is no one's child.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

/// The hidden command that the process runs.
pub const REFRESH: &str = "background-refresh";

/// A failure to start it is no loss: the next call tries again.
pub fn start_refresh(folder: &Path, no_project: bool, options: Vec<OsString>) {
    let Ok(program) = std::env::current_exe() else { return };
    let mut command = Command::new(program);
    command.args([REFRESH, "--quiet", "-C"]).arg(folder).args(no_project.then_some("--no-project")).args(options);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    spawn_detached(command);
}

/// The same for a command that reads what to refresh, which may hold values, from its input.
#[cfg(unix)]
pub fn start_with_input(arguments: &[&str], input: &[u8]) {
    let (Ok(program), Ok((reader, mut writer))) = (std::env::current_exe(), std::io::pipe()) else { return };
    let mut command = Command::new(program);
    command.args(arguments).stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
    spawn_detached(command);
    let _ = std::io::Write::write_all(&mut writer, input);
}

/// Forks twice, so that the command that this process becomes has no child that it did not start.
#[cfg(unix)]
fn spawn_detached(mut command: Command) {
    use std::os::unix::process::CommandExt;
    let leave = || {
        // SAFETY: these calls are async-signal-safe, and this process has one thread.
        unsafe {
            if libc::fork() != 0 {
                libc::_exit(0);
            }
            libc::setsid();
            // A caller may be waiting for the end of a pipe that it passed down.
            for descriptor in 3..libc::getdtablesize().min(1024) {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
        Ok(())
    };
    // SAFETY: the closure makes only system calls.
    if let Ok(mut between) = unsafe { command.pre_exec(leave) }.spawn() {
        let _ = between.wait();
    }
}

#[cfg(windows)]
fn spawn_detached(mut command: Command) {
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS};

    // It would inherit these beside its own, and the caller waits for their end. A child that needs them gets copies.
    for stream in
        [std::io::stdin().as_raw_handle(), std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()]
    {
        // SAFETY: this changes one flag, and an invalid handle only fails the call.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    let _ = command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP).spawn();
}
