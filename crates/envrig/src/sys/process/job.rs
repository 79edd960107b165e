//! A process on Windows with all that it starts, orphans included: a job object.

use std::io::{self, PipeWriter};
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::ptr::null;

use windows_sys::Win32::System::Console::GetConsoleCP;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::End;

/// Dropping it ends nothing. It is empty if the system refuses, so end the process itself too.
pub(crate) struct Job(Option<OwnedHandle>);

impl Job {
    /// Call it right after the start: what the process has begun by then stays outside.
    pub fn around(process: BorrowedHandle) -> Self {
        // SAFETY: both arguments are optional, and the result is a new handle or null.
        let job = OwnedHandle::try_from(unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) });
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // A daemon may ask to leave, as with `setsid`.
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let takes_it = |job: &OwnedHandle| {
            let (job, size) = (job.as_raw_handle(), size_of_val(&limits) as u32);
            // SAFETY: both handles are open, and the size is that of the limits.
            unsafe {
                SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size);
                AssignProcessToJobObject(job, process.as_raw_handle()) != 0
            }
        };
        Self(job.ok().filter(takes_it))
    }

    pub fn end(&self) {
        if let Some(job) = &self.0 {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
        }
    }
}

/// Windows gives a console program a new window if its parent has no console, as an app with windows of its own has not.
pub(crate) fn open_no_console_window(command: &mut Command) {
    // SAFETY: it takes nothing.
    if unsafe { GetConsoleCP() } == 0 {
        command.creation_flags(CREATE_NO_WINDOW);
    }
}

/// A program that has no window, in a job of its own.
pub(crate) struct Session {
    leader: Child,
    job: Job,
}

impl Session {
    pub fn start(mut command: Command, stdout: &PipeWriter, stderr: &PipeWriter) -> io::Result<Self> {
        Self::spawn(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))
    }

    /// It inherits what is handed down without being told.
    pub fn start_line(command: &mut Command, output: &PipeWriter, _handed_down: &[i32]) -> io::Result<Self> {
        Self::spawn(command.stdout(output.try_clone()?).stderr(output.try_clone()?))
    }

    fn spawn(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::null());
        let leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW).spawn()?;
        Ok(Self { job: Job::around(leader.as_handle()), leader })
    }

    /// Windows is not asked.
    pub fn is_idle(&self) -> bool {
        false
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.leader.try_wait(), Ok(None))
    }

    /// Windows has no hang-up, so [`End::HangUp`] ends nothing.
    pub fn end(mut self, how: End) -> Option<ExitStatus> {
        if how != End::HangUp {
            self.job.end();
            let _ = self.leader.kill();
        }
        self.reap()
    }

    pub fn reap(mut self) -> Option<ExitStatus> {
        self.leader.wait().ok()
    }
}
