//! Cleaning up after a host that ends in the middle of a run, by SIGKILL too.
//!
//! A watchdog only waits for the host's end. It is the host's helper, or else a fork of the host: a shell script could
//! not list a session on every system. The host may have threads, so a watchdog makes only system calls, and allocates
//! nothing.

use std::ffi::{CStr, CString, OsStr, OsString};
use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions, getpid, getppid, kill_process, kill_process_group, waitpid};

use super::exec::Strings;
use super::{forked, helper, table};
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
        Self::start(None, None)
    }

    /// The same for a shell that may first finish its start-up.
    pub fn with_reprieve(reprieve: &Reprieve) -> io::Result<Self> {
        Self::start(Some(reprieve.folder), Some(reprieve))
    }

    /// Removes a folder that the host has made for one run.
    pub fn for_folder(folder: &Path) -> io::Result<Self> {
        Self::start(Some(folder), None)
    }

    /// The descriptor to pass to [`announce`].
    pub fn lifeline(&self) -> BorrowedFd<'_> {
        self.lifeline.as_fd()
    }

    fn start(folder: Option<&Path>, reprieve: Option<&Reprieve>) -> io::Result<Self> {
        let (host, (reader, lifeline)) = (getpid(), io::pipe()?);
        let mut kept = vec![reader.as_fd()];
        kept.extend(reprieve.iter().flat_map(|it| [&it.report].into_iter().chain(&it.outputs)));
        if helper::is_named() {
            let timeout = reprieve.map_or(0, |it| it.timeout.as_millis());
            let numbers = OsString::from(format!("{} {} {timeout}", host.as_raw_pid(), kept.len()));
            let arguments = Vec::from_iter([&*numbers].into_iter().chain(folder.map(Path::as_os_str)));
            let kept: Vec<_> = kept.into_iter().zip(0..).collect();
            let pid = helper::spawn(helper::WATCHDOG, &arguments, &Strings::new(std::iter::empty())?, &kept)?;
            return Ok(Self { pid, lifeline });
        }
        let folder = folder.map(|folder| CString::new(bytes::of(folder))).transpose()?;
        let kept: Vec<RawFd> = kept.iter().map(AsRawFd::as_raw_fd).collect();
        // SAFETY: the child makes only async-signal-safe calls, and never returns.
        match unsafe { forked::fork() }? {
            Some(pid) => Ok(Self { pid, lifeline }),
            None => watch(host, &kept, folder.as_deref(), reprieve),
        }
    }
}

/// What the helper does in place of the fork in [`Watchdog::start`].
pub(super) fn watch_for(arguments: &[OsString]) {
    let numbers = arguments.first().and_then(|it| it.to_str()).unwrap_or_default().split(' ');
    let [host, count, timeout] = numbers.filter_map(|it| it.parse::<i32>().ok()).collect::<Vec<_>>()[..] else {
        return;
    };
    let (Some(host), folder) = (Pid::from_raw(host), Path::new(arguments.get(1).map_or(OsStr::new(""), |it| it)))
    else {
        return;
    };
    // SAFETY: the host has passed these descriptors, and they stay open.
    let passed = |descriptor| unsafe { BorrowedFd::borrow_raw(descriptor) };
    let timeout = Duration::from_millis(timeout.unsigned_abs().into());
    let reprieve =
        (count > 1).then(|| Reprieve { report: passed(1), outputs: (2..count).map(passed).collect(), folder, timeout });
    let folder = CString::new(bytes::of(folder)).ok().filter(|folder| !folder.is_empty());
    watch(host, &Vec::from_iter(0..count), folder.as_deref(), reprieve.as_ref())
}

/// A watchdog's whole life. `kept` are the descriptors that stay open in it, the lifeline first.
fn watch(host: Pid, kept: &[RawFd], folder: Option<&CStr>, reprieve: Option<&Reprieve>) -> ! {
    // What ends the host's whole process group must not end this too.
    let _ = rustix::process::setsid();
    let _ = rustix::process::chdir(c"/");
    forked::reset_signals();
    forked::close_all_but(kept);
    // SAFETY: it was kept open.
    match wait_for_the_end(host, unsafe { BorrowedFd::borrow_raw(kept[0]) }) {
        Some(leader) if reprieve.is_some_and(|it| it.waits_for(leader)) => _ = kill_process(leader, Signal::KILL),
        Some(leader) => kill_session(leader),
        None => {}
    }
    if let Some(folder) = folder {
        remove(folder);
    }
    forked::exit()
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
fn wait_for_the_end(host: Pid, lifeline: BorrowedFd) -> Option<Pid> {
    let mut leader = None;
    loop {
        let pause = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
        if poll(&mut [PollFd::new(&lifeline, PollFlags::IN)], Some(&pause)) == Ok(1) {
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
