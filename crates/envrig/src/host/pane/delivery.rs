//! A pane's private folder: its script, and the way by which layers reach its shell.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use crate::sys::private_folder::PrivateFolder;

/// Whether [`send_layers`] keeps values off the disk.
pub(super) const STAYS_IN_MEMORY: bool = cfg!(unix);
/// The shell looks for this at each prompt and before each command, until it has read it once.
const LAYERS: &str = "layers";
/// The shell reads this at its first prompt. It holds no values.
const FIRST: &str = "first";

pub(super) struct PaneFolder(tempfile::TempDir);

impl PaneFolder {
    pub fn create(runtime: &Path) -> io::Result<Self> {
        let parent = PrivateFolder::create(runtime).and_then(|_| PrivateFolder::create(&runtime.join("panes")));
        #[cfg(unix)]
        parent.iter().for_each(remove_orphans);
        let (mut builder, prefix) = (tempfile::Builder::new(), format!("envrig-pane-{}-", process::id()));
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix(&prefix);
        parent.and_then(|parent| builder.tempdir_in(parent.path())).or_else(|_| builder.tempdir()).map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn send_first(&self, records: &[u8]) -> io::Result<()> {
        if records.is_empty() { Ok(()) } else { fs::write(self.path().join(FIRST), records) }
    }
}

/// Removes the folders of hosts that were killed.
#[cfg(unix)]
fn remove_orphans(parent: &PrivateFolder) {
    use rustix::process::{Pid, test_kill_process};
    for name in parent.names() {
        let host = name.split('-').nth(2).and_then(|pid| Pid::from_raw(pid.parse().ok()?));
        if host.is_some_and(|host| test_kill_process(host) == Err(rustix::io::Errno::SRCH)) {
            let _ = parent.remove(&name);
        }
    }
}

/// Offers the records through a named pipe, from a thread that lasts until the shell has read them or the pane ends.
#[cfg(unix)]
pub(super) fn send_layers(folder: &Path, records: Vec<u8>) -> io::Result<()> {
    let pipe: PathBuf = folder.join(LAYERS);
    crate::sys::pty::make_pipe(&pipe)?;
    let serve = move || {
        // A shell that is interrupted closes the pipe early, which must not end a host that heeds SIGPIPE.
        // SAFETY: the set is initialised before it is used, and the mask is this thread's own.
        unsafe {
            let mut signals = std::mem::MaybeUninit::uninit();
            libc::sigemptyset(signals.as_mut_ptr());
            libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
            libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
        }
        let _ = fs::OpenOptions::new()
            .write(true)
            .open(pipe)
            .and_then(|mut pipe| io::Write::write_all(&mut pipe, &records));
    };
    // A pipe with no writer would hang the shell.
    super::spawn(serve).inspect_err(|_| drop(fs::remove_file(folder.join(LAYERS))))
}

#[cfg(windows)]
pub(super) fn send_layers(folder: &Path, records: Vec<u8>) -> io::Result<()> {
    let partial: PathBuf = folder.join("partial");
    fs::write(&partial, records)?;
    fs::rename(partial, folder.join(LAYERS))
}

/// Makes a shell that waits for a command look for its layers. A process with no trap for SIGURG ignores it.
#[cfg(unix)]
pub(super) fn signal(shell: u32) {
    use rustix::process::{Pid, Signal, kill_process};
    if let Some(shell) = Pid::from_raw(shell.cast_signed()) {
        let _ = kill_process(shell, Signal::URG);
    }
}

#[cfg(windows)]
pub(super) fn signal(_: u32) {}

#[cfg(unix)]
impl Drop for PaneFolder {
    /// Frees a thread that still waits for a reader.
    fn drop(&mut self) {
        use rustix::fs::{Mode, OFlags};
        let pipe = self.path().join(LAYERS);
        let _reader = rustix::fs::open(&pipe, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
        let _ = fs::remove_file(pipe);
    }
}
