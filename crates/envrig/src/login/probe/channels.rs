//! All that a probed shell writes to: its terminal, and the pipes for its values, its names and its trace.
//! One more pipe carries answers to it.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use super::terminal::Terminal;
use crate::shell::probe::ScriptContext;
use crate::shell::state;
use crate::shell::trace::RawTrace;
use crate::sys::{clock, pty};

pub(super) const ENVIRONMENT_LIMIT: usize = 16 << 20;
const TRACE_LIMIT: usize = 64 << 20;
/// A pipe holds three times what a shell can trace in this time.
const PAUSE: Duration = Duration::from_millis(2);

pub(super) struct Channels {
    pub terminal: Terminal,
    values_pipe: OwnedFd,
    names_pipe: OwnedFd,
    trace_pipe: OwnedFd,
    answers_pipe: OwnedFd,
    buffer: Vec<u8>,
    pub values: Vec<u8>,
    pub names: Vec<u8>,
    pub piped_trace: RawTrace,
    /// `None` unless the shell also traces to its terminal.
    shown_trace: Option<RawTrace>,
}

impl Channels {
    pub fn open(folder: &Path, traces_to_the_terminal: bool) -> io::Result<Self> {
        Ok(Self {
            terminal: Terminal::open()?,
            values_pipe: pipe(&folder.join(ScriptContext::VALUES))?,
            names_pipe: pipe(&folder.join(ScriptContext::NAMES))?,
            trace_pipe: pipe(&folder.join(ScriptContext::TRACE))?,
            answers_pipe: pipe(&folder.join(ScriptContext::ANSWERS))?,
            buffer: vec![0; 64 << 10],
            values: Vec::new(),
            names: Vec::new(),
            piped_trace: RawTrace::default(),
            shown_trace: traces_to_the_terminal.then(RawTrace::default),
        })
    }

    /// Waits up to `patience` for output, and takes what there is. Returns whether there was any.
    pub fn listen(&mut self, patience: Duration) -> bool {
        self.wait(patience);
        let shown = read(&self.terminal.master, &mut self.buffer);
        match &mut self.shown_trace {
            Some(trace) => self.terminal.take(shown, Some(&mut |piece| append(trace, piece))),
            None => self.terminal.take(shown, None),
        }
        let (mut total, is_terminal_filling) = (shown.len(), shown.len() >= 2048);

        let traced = read(&self.trace_pipe, &mut self.buffer);
        if !traced.is_empty() {
            append(&mut self.piped_trace, traced);
            self.piped_trace.arrivals.push((self.piped_trace.bytes.len(), now_in_microseconds()));
        }
        total += traced.len();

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
        // Waking for every line of trace or state would cost the shell more than writing it does.
        // But on macOS a terminal holds only 1,024 bytes, and a short sleep may be stretched.
        let may_fill_the_terminal = is_terminal_filling || cfg!(target_vendor = "apple") && self.shown_trace.is_some();
        if (1..8192).contains(&total) && self.values.len() == values_before && !may_fill_the_terminal {
            self.pause();
        }
        total > 0
    }

    /// Lets output gather. The start of the shell's report, or a question from it, ends that.
    fn pause(&self) {
        if self.names.is_empty() {
            let _ = poll(&mut [PollFd::new(&self.names_pipe, PollFlags::IN)], Timespec::try_from(PAUSE).ok().as_ref());
        } else {
            std::thread::sleep(PAUSE / 5);
        }
    }

    fn wait(&self, patience: Duration) {
        let sources = [&self.terminal.master, &self.values_pipe, &self.names_pipe, &self.trace_pipe];
        let mut wanted = sources.map(|source| PollFd::new(source, PollFlags::IN));
        let _ = poll(&mut wanted, Timespec::try_from(patience).ok().as_ref());
        // macOS cannot poll some terminals, and says so at once. So `listen` tries every source.
        if wanted[0].revents().contains(PollFlags::NVAL) {
            let _ = poll(&mut wanted[1..], Timespec::try_from(patience / 8).ok().as_ref());
        }
    }

    /// The report can overtake what was written before it to the other pipes and the terminal. The rounds are enough
    /// for all that those can hold, and end although a job may print for ever.
    pub fn catch_up(&mut self) {
        for _ in 0..128 {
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
        let (mut trace, shown) = (std::mem::take(&mut self.piped_trace), self.shown_trace.take().unwrap_or_default());
        trace.overflowed |= shown.overflowed || trace.bytes.len() + shown.bytes.len() > TRACE_LIMIT;
        trace.bytes.extend(shown.bytes);
        trace
    }
}

/// Makes a named pipe, and opens both its ends: it then never reports an end, whoever else opens or closes it.
fn pipe(path: &Path) -> io::Result<OwnedFd> {
    pty::make_pipe(path)?;
    Ok(rustix::fs::open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?)
}

fn read<'a>(source: &OwnedFd, buffer: &'a mut [u8]) -> &'a [u8] {
    let length = rustix::io::read(source, &mut *buffer).unwrap_or(0);
    &buffer[..length]
}

fn append(trace: &mut RawTrace, piece: &[u8]) {
    // Past the limit only the end is kept, which still names the line of a hang.
    if trace.bytes.len() > if trace.overflowed { 1 << 20 } else { TRACE_LIMIT } {
        *trace = RawTrace {
            bytes: trace.bytes.split_off(trace.bytes.len() - (64 << 10)),
            arrivals: Vec::new(),
            overflowed: true,
        };
    }
    trace.bytes.extend(piece);
}

pub(super) fn now_in_microseconds() -> u64 {
    clock::nanoseconds(SystemTime::now()) / 1000
}
