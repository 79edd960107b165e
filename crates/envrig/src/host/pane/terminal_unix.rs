//! A pane's pseudo-terminal on Unix.

use std::io;
use std::io::PipeReader;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitIdStatus, waitid};
use rustix::termios;
use rustix::termios::{InputModes, OptionalActions, Winsize};

use super::prepare::PreparedShell;
use crate::sys::process::session::Session;
use crate::sys::process::{End, session};
use crate::sys::pty;

/// More than a terminal holds. A daemon that goes on writing must not keep the reader for good.
const AFTER_THE_END: usize = 1 << 20;

pub(super) struct Terminal {
    shared: Arc<Shared>,
    /// Keeps two writers' bytes apart.
    writing: Mutex<()>,
}

struct Shared {
    master: OwnedFd,
    /// Reports a hang-up once the pane has ended.
    end: PipeReader,
    has_ended: AtomicBool,
    leader: Pid,
    /// Whether closing still ends the tree. The leader is not reaped before this is false, so that its id names no other
    /// session meanwhile.
    may_sweep: Mutex<bool>,
}

pub(super) struct Output {
    shared: Arc<Shared>,
    allowance: usize,
}

impl Terminal {
    pub fn start(
        shell: &PreparedShell,
        columns: u16,
        rows: u16,
        on_end: impl FnOnce(ExitStatus) + Send + 'static,
    ) -> io::Result<(Self, Output)> {
        let (master, slave) = pty::open_pair()?;
        termios::tcsetwinsize(&slave, size(columns, rows))?;
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        let (end, alive) = io::pipe()?;
        let (command, layers) = (shell.command(), shell.status.clone());

        // The thread comes first, so that no shell is ever without one to reap it.
        let (sender, started) = mpsc::channel();
        super::spawn(move || {
            let session = match Session::start_pane(command, &slave) {
                Ok(session) => session,
                Err(error) => return drop(sender.send(Err(error))),
            };
            drop(slave);
            let leader = session.leader();
            let shared = Arc::new(Shared { master, end, has_ended: false.into(), leader, may_sweep: true.into() });
            let _ = sender.send(Ok(Arc::clone(&shared)));
            layers.set_shell(Some(leader.as_raw_pid().unsigned_abs()));
            wait_for_exit(leader);
            layers.set_shell(None);
            // A shell that ends by itself decides what becomes of its jobs, as in any terminal.
            *shared.may_sweep.lock().unwrap_or_else(PoisonError::into_inner) = false;
            let status = session.reap().unwrap_or(ExitStatus::from_raw(255 << 8));
            shared.has_ended.store(true, Ordering::Release);
            on_end(status);
            drop(alive);
        })?;
        let shared = started.recv().map_err(io::Error::other)??;
        Ok((Self { shared: Arc::clone(&shared), writing: Mutex::new(()) }, Output { shared, allowance: AFTER_THE_END }))
    }

    pub fn pid(&self) -> u32 {
        self.shared.leader.as_raw_pid().unsigned_abs()
    }

    pub fn write(&self, mut input: &[u8]) -> io::Result<()> {
        let _alone = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        while !input.is_empty() {
            if self.shared.has_ended.load(Ordering::Acquire) {
                return Err(io::Error::new(io::ErrorKind::BrokenPipe, "it has ended"));
            }
            match rustix::io::write(&self.shared.master, input) {
                Ok(length) => input = &input[length..],
                Err(Errno::AGAIN | Errno::INTR) => self.shared.wait_for(PollFlags::OUT),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub fn resize(&self, columns: u16, rows: u16) -> io::Result<()> {
        Ok(termios::tcsetwinsize(&self.shared.master, size(columns, rows))?)
    }

    pub fn end(&self) {
        self.shared.end();
    }

    pub fn end_in_background(&self) {
        let shared = Arc::clone(&self.shared);
        if !shared.has_ended.load(Ordering::Acquire) && super::spawn(move || shared.end()).is_err() {
            self.end();
        }
    }
}

impl Shared {
    fn end(&self) {
        self.sweep();
        // On macOS a process cannot end while its output is unread.
        #[cfg(target_vendor = "apple")]
        if !self.has_ended.load(Ordering::Acquire) {
            let _ = termios::tcflush(&self.master, termios::QueueSelector::IOFlush);
        }
    }

    fn sweep(&self) {
        let mut may_sweep = self.may_sweep.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::take(&mut *may_sweep) {
            session::end_members(self.leader, End::HangUpThenKill, None);
        }
    }

    fn wait_for(&self, wanted: PollFlags) {
        let _ = poll(&mut [PollFd::new(&self.master, wanted), PollFd::new(&self.end, PollFlags::IN)], None);
    }
}

impl Output {
    /// Blocks until there is output. `None` at the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Option<usize> {
        loop {
            let had_ended = self.shared.has_ended.load(Ordering::Acquire);
            match rustix::io::read(&self.shared.master, &mut *buffer) {
                Ok(length @ 1..) => {
                    self.allowance = self.allowance.checked_sub(if had_ended { length } else { 0 })?;
                    return Some(length);
                }
                Err(Errno::INTR) => {}
                _ if had_ended => return None,
                Err(Errno::AGAIN) => self.shared.wait_for(PollFlags::IN),
                // No process has the terminal open, though one may open it again.
                _ => {
                    let pause = rustix::event::Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
                    let _ = poll(&mut [PollFd::new(&self.shared.end, PollFlags::IN)], Some(&pause));
                }
            }
        }
    }
}

fn size(columns: u16, rows: u16) -> Winsize {
    Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }
}

/// Blocks until a child has ended, and leaves it to be reaped.
pub(super) fn wait_for_exit(child: Pid) {
    wait_until_ended(|| waitid(WaitId::Pid(child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
}

fn wait_until_ended(mut wait: impl FnMut() -> rustix::io::Result<Option<WaitIdStatus>>) {
    loop {
        match wait() {
            Err(Errno::INTR) => {}
            // macOS also reports a child that has only stopped, and does so at once for as long as it is.
            Ok(Some(status)) if !(status.exited() || status.killed() || status.dumped()) => {
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
            _ => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use rustix::process::{Signal, kill_process};

    use super::*;

    #[test]
    fn a_report_of_a_stopped_child_is_not_its_end() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let (pid, mut reports) = (Pid::from_child(&child), 0);
        kill_process(pid, Signal::STOP).unwrap();
        // Asking for stops too makes any system answer as macOS does.
        wait_until_ended(|| {
            reports += 1;
            if reports == 3 {
                kill_process(pid, Signal::KILL).unwrap();
            }
            waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT)
        });
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(reports >= 3);
    }
}
