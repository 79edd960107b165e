//! Cleaning up after a host that ends in the middle of a run, by SIGKILL too.
//!
//! A watchdog is a fork of the host that only waits for the host's end. The library has no program of its own to
//! start, and a shell script could not list a session on every system. The host may have threads, so the fork makes
//! only system calls, and allocates nothing.

use std::ffi::{CStr, CString};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions, getpid, getppid, kill_process, kill_process_group, waitpid};

use super::{forked, table};
use crate::model::bytes;

/// The second try is for a program that wrote one more file before it was killed. NixOS has no `/bin/rm`.
const REMOVE: &CStr =
    c"PATH=/usr/bin:/bin:/run/current-system/sw/bin; rm -rf -- \"$0\" || { sleep 1; rm -rf -- \"$0\"; }";

/// What a watchdog needs to let a shell finish its start-up. Nobody waits for a start in the background, so its host
/// may end at any moment, and a start-up that is killed halfway can leave a lock or half a file behind.
pub(crate) struct Reprieve<'a> {
    /// The shell writes to these, and would stall if nothing read them.
    pub outputs: Vec<BorrowedFd<'a>>,
    /// The shell writes to this one once its start-up is over.
    pub report: BorrowedFd<'a>,
    /// The run's own folder, which is removed afterwards.
    pub folder: &'a Path,
    pub timeout: Duration,
}

/// Dropping it ends the watch, and nothing is cleaned up.
pub(crate) struct Watchdog {
    pid: Pid,
    /// The system closes it when the host ends.
    lifeline: PipeWriter,
}

impl Watchdog {
    /// Kills every process of the session whose leader calls [`announce`].
    pub fn for_session() -> io::Result<Self> {
        Self::start(Vec::new(), |leader| {
            if let Some(leader) = leader {
                kill_session(leader);
            }
        })
    }

    /// The same for a shell that may first finish its start-up.
    pub fn with_reprieve(reprieve: &Reprieve) -> io::Result<Self> {
        let folder = CString::new(bytes::of(reprieve.folder))?;
        let kept = reprieve.outputs.iter().chain([&reprieve.report]).map(AsRawFd::as_raw_fd).collect();
        Self::start(kept, |leader| {
            match leader {
                Some(leader) if reprieve.waits_for(leader) => _ = kill_process(leader, Signal::KILL),
                Some(leader) => kill_session(leader),
                None => {}
            }
            remove(&folder);
        })
    }

    /// Removes a folder that the host has made for one run.
    pub fn for_folder(folder: &Path) -> io::Result<Self> {
        let folder = CString::new(bytes::of(folder))?;
        Self::start(Vec::new(), |_| remove(&folder))
    }

    /// The descriptor to pass to [`announce`].
    pub fn lifeline(&self) -> RawFd {
        self.lifeline.as_raw_fd()
    }

    /// `kept` are the host's descriptors that stay open in the watchdog.
    fn start(mut kept: Vec<RawFd>, clean_up: impl FnOnce(Option<Pid>)) -> io::Result<Self> {
        let (host, (reader, lifeline)) = (getpid(), io::pipe()?);
        kept.push(reader.as_raw_fd());
        // SAFETY: the child makes only async-signal-safe calls, and never returns.
        if let Some(pid) = unsafe { forked::fork() }? {
            return Ok(Self { pid, lifeline });
        }
        // What ends the host's whole process group must not end this too.
        let _ = rustix::process::setsid();
        let _ = rustix::process::chdir(c"/");
        forked::reset_signals();
        forked::close_all_but(&kept);
        clean_up(wait_for_the_end(host, &reader));
        forked::exit()
    }
}

impl Reprieve<'_> {
    /// Drops the shell's output until its start-up is over. Returns whether that came in time.
    fn waits_for(&self, shell: Pid) -> bool {
        let (start, mut buffer) = (Instant::now(), [0; 16384]);
        let mut has_output = |source: &BorrowedFd| rustix::io::read(source, &mut buffer).is_ok_and(|count| count > 0);
        while start.elapsed() < self.timeout && rustix::process::test_kill_process(shell).is_ok() {
            if has_output(&self.report) {
                return true;
            }
            if self.outputs.iter().filter(|source| has_output(source)).count() == 0 {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
        false
    }
}

/// Turns this process into one that removes the folder.
fn remove(folder: &CStr) {
    let arguments = [c"sh".as_ptr(), c"-c".as_ptr(), REMOVE.as_ptr(), folder.as_ptr(), std::ptr::null()];
    // SAFETY: both lists hold C strings, and end with a null.
    unsafe { libc::execve(c"/bin/sh".as_ptr(), arguments.as_ptr(), [std::ptr::null()].as_ptr()) };
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // No blocking wait: where the host ignores SIGCHLD, that may last until all its children have ended.
        while let Ok(None) = waitpid(Some(self.pid), WaitOptions::NOHANG) {
            let _ = kill_process(self.pid, Signal::KILL);
            std::thread::sleep(Duration::from_micros(100));
        }
    }
}

/// For a session's leader between fork and exec, so that it never runs unwatched.
pub(super) fn announce(lifeline: RawFd) {
    forked::write_number(lifeline, getpid().as_raw_pid());
}

/// Returns the leader that was announced meanwhile.
fn wait_for_the_end(host: Pid, lifeline: &PipeReader) -> Option<Pid> {
    let mut leader = None;
    loop {
        let pause = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
        if poll(&mut [PollFd::new(lifeline, PollFlags::IN)], Some(&pause)) == Ok(1) {
            match forked::read_number(lifeline) {
                Some(pid) => leader = Pid::from_raw(pid),
                None => return leader,
            }
        } else if getppid() != Some(host) {
            // A fork that the host has made for work of its own keeps the pipe open.
            return leader;
        }
    }
}

fn kill_session(leader: Pid) {
    let _ = kill_process_group(leader, Signal::KILL);
    // More than once: a job may fork just as it is killed.
    for _ in 0..3 {
        table::for_each_process(|pid| {
            if table::session_of(pid) == leader.as_raw_pid() {
                let _ = kill_process(pid, Signal::KILL);
            }
        });
    }
}
