//! Running a program with no terminal and no input, for a limited time, keeping a limited output.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::idle::IdleMeter;
use super::{End, Session};
use crate::model::bytes;
use crate::sys::clock::Stopwatch;

const CHUNK: usize = 64 << 10;

pub(crate) struct Output {
    pub succeeded: bool,
    /// Longer than the limit if the program printed more than that. Its middle is missing then.
    pub stdout: Vec<u8>,
    /// It may hold values: look in it, but never show it.
    pub stderr: Vec<u8>,
    /// Without the time that the host was stopped for.
    pub took: Duration,
    /// The part of that in which it did nothing.
    pub idle: Duration,
}

pub(crate) enum Failure {
    NotStarted(io::Error),
    TimedOut,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::NotStarted(error)
    }
}

/// Runs `command`, which names its program by a path and sets its whole environment, to its end.
/// Of each stream, a little more than `limit` bytes is kept.
pub(crate) fn run(command: Command, deadline: Instant, limit: usize) -> Result<Output, Failure> {
    let (timeout, mut clock) = (deadline.saturating_duration_since(Instant::now()), Stopwatch::start());
    let (stdout, stderr) = (Stream::open(limit)?, Stream::open(limit)?);
    let mut meter = IdleMeter::default();
    let succeeded = wait(Session::start(command, &stdout.writer, &stderr.writer)?, timeout, &mut clock, &mut meter);
    let (stdout, stderr) = (stdout.finish()?, stderr.finish()?);
    Ok(Output {
        succeeded: succeeded.ok_or(Failure::TimedOut)?,
        stdout,
        stderr,
        took: clock.elapsed(),
        idle: meter.total,
    })
}

/// Whether it succeeded, or `None` if time ran out.
fn wait(mut session: Session, timeout: Duration, clock: &mut Stopwatch, meter: &mut IdleMeter) -> Option<bool> {
    while !session.has_ended() {
        if clock.elapsed() >= timeout {
            session.end(End::Kill);
            return None;
        }
        meter.look(&session, clock.elapsed());
        thread::sleep((clock.elapsed() / 20).clamp(Duration::from_micros(500), Duration::from_millis(20)));
    }
    #[cfg(unix)]
    session.let_jobs_settle();
    Some(session.end(End::HangUp).is_some_and(|status| status.success()))
}

/// A pipe, and the thread that reads it.
pub(crate) struct Stream {
    pub writer: PipeWriter,
    reader: JoinHandle<Vec<u8>>,
    /// A daemon may hold the pipe open for good, so this marks where the output ends.
    end: String,
}

impl Stream {
    pub fn open(limit: usize) -> io::Result<Self> {
        let (pipe, writer) = io::pipe()?;
        let end = format!("\0{:016x}", bytes::random_u64());
        let mark = end.clone();
        let reader = thread::Builder::new().name("envrig".into()).spawn(move || read_until(pipe, &mark, limit))?;
        Ok(Self { writer, reader, end })
    }

    /// Has the program inherit the pipe, and returns its number there.
    #[cfg(unix)]
    pub fn hand_down(&self, command: &mut Command) -> io::Result<i32> {
        super::line::hand_down(command, self.writer.try_clone()?.into())
    }

    /// The same. Windows has each program inherit it that starts while it is open.
    #[cfg(windows)]
    pub fn hand_down(&self, _: &mut Command) -> io::Result<i32> {
        use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
        let handle = std::os::windows::io::AsRawHandle::as_raw_handle(&self.writer);
        // SAFETY: the handle is open.
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
        // Only a handle's lower 32 bits count.
        Ok(handle as i32)
    }

    pub fn finish(mut self) -> io::Result<Vec<u8>> {
        self.writer.write_all(self.end.as_bytes())?;
        self.reader.join().map_err(|_| io::Error::other("its output was lost"))
    }
}

fn read_until(mut pipe: PipeReader, end: &str, limit: usize) -> Vec<u8> {
    let (mut all, mut chunk) = (Vec::new(), vec![0; CHUNK]);
    loop {
        let from = all.len().saturating_sub(end.len());
        match pipe.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return all,
            Ok(count) => all.extend_from_slice(&chunk[..count]),
        }
        if let Some(at) = all[from..].find(end) {
            all.truncate(from + at);
            return all;
        }
        if all.len() > limit + 2 * CHUNK {
            all.drain(limit..all.len() - CHUNK);
        }
    }
}
