//! All that a probed shell writes to: its terminal, the pipes for its values and its names, and a second terminal
//! for its trace. One more pipe carries answers to it.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use super::terminal::Terminal;
use crate::shell::probe::ScriptContext;
use crate::shell::state;
use crate::shell::trace::RawTrace;
use crate::sys::process::watchdog::Reprieve;
use crate::sys::{clock, pty};

pub(super) const ENVIRONMENT_LIMIT: usize = 16 << 20;
const TRACE_LIMIT: usize = 64 << 20;
const PAUSE: Duration = Duration::from_micros(400);

pub(super) struct Channels {
    pub terminal: Terminal,
    values_pipe: OwnedFd,
    names_pipe: OwnedFd,
    /// Both its ends. A job that outlives the probe may go on tracing, and a pipe with no reader would kill it.
    trace_terminal: Option<(OwnedFd, OwnedFd)>,
    answers_pipe: OwnedFd,
    buffer: Vec<u8>,
    pub values: Vec<u8>,
    pub names: Vec<u8>,
    own_trace: RawTrace,
    /// `None` unless the shell also traces to its terminal.
    shown_trace: Option<RawTrace>,
}

impl Channels {
    pub fn open(folder: &Path, traced: bool, traces_to_the_terminal: bool) -> io::Result<Self> {
        Ok(Self {
            terminal: Terminal::open()?,
            values_pipe: pipe(&folder.join(ScriptContext::VALUES))?,
            names_pipe: pipe(&folder.join(ScriptContext::NAMES))?,
            trace_terminal: traced.then(|| pty::open_raw_pair_at(&folder.join(ScriptContext::TRACE))).transpose()?,
            answers_pipe: pipe(&folder.join(ScriptContext::ANSWERS))?,
            buffer: vec![0; 64 << 10],
            values: Vec::new(),
            names: Vec::new(),
            own_trace: RawTrace::default(),
            shown_trace: (traced && traces_to_the_terminal).then(RawTrace::default),
        })
    }

    /// For a shell that is to finish its start-up even if this process ends.
    pub fn reprieve<'a>(&'a self, folder: &'a Path, timeout: Duration) -> Reprieve<'a> {
        let trace = self.trace_terminal.iter().map(|(master, _)| master);
        let outputs = [&self.terminal.master, &self.names_pipe].into_iter().chain(trace);
        Reprieve { outputs: outputs.map(AsFd::as_fd).collect(), report: self.values_pipe.as_fd(), folder, timeout }
    }

    /// Waits up to `patience` for output, and takes what there is. Returns whether there was any.
    pub fn listen(&mut self, patience: Duration) -> bool {
        self.wait(patience);
        let shown = read(&self.terminal.master, &mut self.buffer);
        match &mut self.shown_trace {
            Some(trace) => self.terminal.take(shown, Some(&mut |piece| append(trace, piece))),
            None => self.terminal.take(shown, None),
        }
        let mut total = shown.len();

        if let Some((master, _)) = &self.trace_terminal {
            let traced = read(master, &mut self.buffer);
            if !traced.is_empty() {
                append(&mut self.own_trace, traced);
                self.own_trace.arrivals.push((self.own_trace.bytes.len(), now_in_microseconds()));
            }
            total += traced.len();
        }

        let values_before = self.values.len();
        for (source, kept) in [(&self.names_pipe, &mut self.names), (&self.values_pipe, &mut self.values)] {
            let piece = read(source, &mut self.buffer);
            kept.extend(piece);
            total += piece.len();
        }
        // Past the limit the state is lost anyway. The names come after it.
        if self.names.len() > state::LIMIT + (8 << 20) {
            self.names.drain(state::LIMIT..self.names.len() - (4 << 20));
        }
        // Waking for every line of the state would cost the shell more than writing it does.
        if self.names.len() > 4096 && (1..pipe_size() / 8).contains(&total) && self.values.len() == values_before {
            std::thread::sleep(PAUSE);
        }
        total > 0
    }

    fn wait(&self, patience: Duration) {
        let terminals = [Some(&self.terminal.master), self.trace_terminal.as_ref().map(|(master, _)| master)];
        let sources = [&self.values_pipe, &self.names_pipe].into_iter().chain(terminals.into_iter().flatten());
        let mut wanted: Vec<PollFd> = sources.map(|source| PollFd::new(source, PollFlags::IN)).collect();
        let _ = poll(&mut wanted, Timespec::try_from(patience).ok().as_ref());
        // macOS cannot poll some terminals, and says so at once. So `listen` tries every source.
        if wanted[2].revents().contains(PollFlags::NVAL) {
            let _ = poll(&mut wanted[..2], Timespec::try_from(patience / 8).ok().as_ref());
        }
    }

    /// The report can overtake what was written before it to the other pipes and the terminal. The rounds are enough
    /// for all that those can hold, and end although a job may print for ever.
    pub fn catch_up(&mut self) {
        for _ in 0..512 {
            if !self.listen(Duration::ZERO) {
                break;
            }
        }
    }

    /// For a shell that waits to read a line.
    pub fn answer(&self, line: &str) {
        let _ = rustix::io::write(&self.answers_pipe, line.as_bytes());
    }

    /// Closes the terminal too. On macOS a process cannot end while its terminal holds output that nothing reads.
    pub fn into_names(self) -> Vec<u8> {
        self.names
    }

    /// The trace from both of its ways.
    pub fn take_trace(&mut self) -> RawTrace {
        let (mut trace, shown) = (std::mem::take(&mut self.own_trace), self.shown_trace.take().unwrap_or_default());
        trace.overflowed |= shown.overflowed || trace.bytes.len() + shown.bytes.len() > TRACE_LIMIT;
        trace.bytes.extend(shown.bytes);
        trace
    }
}

/// A shell that has filled a pipe waits for its reader.
fn pipe_size() -> usize {
    if crate::sys::macos::applies_to_this_process() { 8 << 10 } else { 64 << 10 }
}

/// Makes a named pipe, and opens both its ends: it then never reports an end, whoever else opens or closes it.
fn pipe(path: &Path) -> io::Result<OwnedFd> {
    pty::make_pipe(path)?;
    let pipe = rustix::fs::open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    #[cfg(all(target_os = "linux", feature = "test-as-macos"))]
    // SAFETY: it takes plain numbers.
    unsafe {
        libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(&pipe), libc::F_SETPIPE_SZ, pipe_size() as libc::c_int)
    };
    Ok(pipe)
}

fn read<'a>(source: &OwnedFd, buffer: &'a mut [u8]) -> &'a [u8] {
    let length = rustix::io::read(source, &mut *buffer).unwrap_or(0);
    &buffer[..length]
}

fn append(trace: &mut RawTrace, piece: &[u8]) {
    // Past the limit it is of no use.
    trace.overflowed |= trace.bytes.len() > TRACE_LIMIT;
    if trace.overflowed {
        (trace.bytes, trace.arrivals) = Default::default();
    } else {
        trace.bytes.extend(piece);
    }
}

pub(super) fn now_in_microseconds() -> u64 {
    clock::nanoseconds(SystemTime::now()) / 1000
}
