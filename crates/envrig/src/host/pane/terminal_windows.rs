//! A pane's pseudo-terminal on Windows: ConPTY.

use std::io;
use std::io::{Read, Write};
use std::os::windows::io::BorrowedHandle;
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, PoisonError};

use bstr::ByteSlice;
use portable_pty::{ChildKiller, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::prepare::PreparedShell;
use crate::sys::process::job::Job;

/// A new console asks where the cursor is, and starts nothing until it is told.
const CURSOR_QUERY: &[u8] = b"\x1b[6n";
const TOP_LEFT: &[u8] = b"\x1b[1;1R";
/// The query comes within this many bytes. A later one is a program's, which the app's terminal answers.
const OPENING: usize = 64;

type Input = Arc<Mutex<Box<dyn Write + Send>>>;

pub(super) struct Terminal {
    /// `None` once the shell has ended. Closing it ends the processes on it, and the output.
    console: Arc<Mutex<Option<Box<dyn MasterPty + Send>>>>,
    input: Input,
    job: Option<Job>,
    killer: Mutex<Box<dyn ChildKiller + Send + Sync>>,
    pid: u32,
}

pub(super) struct Output {
    reader: Box<dyn Read + Send>,
    input: Input,
    /// How much more output may still hold the console's query.
    opening: usize,
}

impl Terminal {
    pub fn start(
        shell: &PreparedShell,
        columns: u16,
        rows: u16,
        on_end: impl FnOnce(ExitStatus) + Send + 'static,
    ) -> io::Result<(Self, Output)> {
        let pair = native_pty_system().openpty(size(columns, rows)).map_err(io::Error::other)?;
        let reader = pair.master.try_clone_reader().map_err(io::Error::other)?;
        let input = Input::new(pair.master.take_writer().map_err(io::Error::other)?.into());
        let output = Output { reader, input: Arc::clone(&input), opening: OPENING };
        let mut command = CommandBuilder::new(&shell.program);
        command.args(&shell.start.arguments);
        command.cwd(&shell.folder);
        command.env_clear();
        for (name, value) in shell.env.iter() {
            command.env(name, value);
        }
        let mut child = pair.slave.spawn_command(command).map_err(io::Error::other)?;
        // SAFETY: the child keeps its handle open.
        let job = child.as_raw_handle().map(|shell| Job::around(unsafe { BorrowedHandle::borrow_raw(shell) }));
        drop(pair.slave);
        let console = Arc::new(Mutex::new(Some(pair.master)));
        let (killer, pid) = (child.clone_killer().into(), child.process_id().unwrap_or_default());
        let terminal = Self { console: Arc::clone(&console), input, job, killer, pid };
        let waiting = super::spawn(move || {
            let code = child.wait().map_or(255, |status| status.exit_code());
            let console = console.lock().unwrap_or_else(PoisonError::into_inner).take();
            // Closing the console blocks until its output is read, so the status comes first.
            on_end(ExitStatus::from_raw(code));
            drop(console);
        });
        waiting.inspect_err(|_| terminal.end()).map(|()| (terminal, output))
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn write(&self, input: &[u8]) -> io::Result<()> {
        self.input.lock().unwrap_or_else(PoisonError::into_inner).write_all(input)
    }

    pub fn resize(&self, columns: u16, rows: u16) -> io::Result<()> {
        let console = self.console.lock().unwrap_or_else(PoisonError::into_inner);
        console.iter().try_for_each(|console| console.resize(size(columns, rows)).map_err(io::Error::other))
    }

    /// Ending a job does not wait.
    pub fn end_in_background(&self) {
        self.end();
    }

    pub fn end(&self) {
        if self.console.lock().unwrap_or_else(PoisonError::into_inner).is_some() {
            self.job.iter().for_each(Job::end);
            let _ = self.killer.lock().unwrap_or_else(PoisonError::into_inner).kill();
        }
    }
}

impl Output {
    /// Blocks until there is output. `None` at the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let length = self.reader.read(buffer).ok().filter(|length| *length > 0)?;
        let Some(at) = buffer[..length].find(CURSOR_QUERY).filter(|at| *at < self.opening) else {
            self.opening = self.opening.saturating_sub(length);
            return Some(length);
        };
        self.opening = 0;
        let _ = self.input.lock().unwrap_or_else(PoisonError::into_inner).write_all(TOP_LEFT);
        buffer.copy_within(at + CURSOR_QUERY.len()..length, at);
        Some(length - CURSOR_QUERY.len()).filter(|rest| *rest > 0).or_else(|| self.read(buffer))
    }
}

fn size(columns: u16, rows: u16) -> PtySize {
    PtySize { cols: columns, rows, pixel_width: 0, pixel_height: 0 }
}
