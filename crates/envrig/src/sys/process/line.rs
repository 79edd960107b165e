//! Running a command line for a host: its output as it comes, an end at the host's word, and jobs that live on.

use std::io::{self, PipeReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::{End, Session};
use crate::model::bytes;

/// Runs `command` until it ends, or until `must_end`, which ends all that it has started and gives `None`.
/// `handed_down` are the numbers of the pipes that it is to inherit.
pub(crate) fn run(
    command: &mut Command,
    handed_down: &[i32],
    must_end: &(dyn Fn() -> bool + Sync),
    on_output: &mut dyn FnMut(&[u8]),
) -> io::Result<Option<ExitStatus>> {
    if must_end() {
        return Ok(None);
    }
    let (mut pipe, mut writer) = io::pipe()?;
    let session = Session::start_line(command, &writer, handed_down)?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    // A job in the background holds the pipe open, so this marks where the line's own output ends.
    let end = format!("\0{:016x}", bytes::random_u64());
    let status = thread::scope(|scope| {
        let end = end.as_bytes();
        let waiting = scope.spawn(move || {
            let status = wait(session, must_end);
            writer.write_all(end).and(status)
        });
        read_until(&mut pipe, end, on_output);
        waiting.join().unwrap_or_else(|_| Err(io::Error::other("its status was lost")))
    });
    // Such a job would die of a closed pipe.
    thread::Builder::new().name("envrig".into()).spawn(move || io::copy(&mut pipe, &mut io::sink()))?;
    status
}

fn wait(mut session: Session, must_end: &dyn Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while !session.has_ended() {
        if must_end() {
            session.end(End::HangUpThenKill);
            return Ok(None);
        }
        thread::sleep((start.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(20)));
    }
    session.reap().map(Some).ok_or_else(|| io::Error::other("the app ignores SIGCHLD, so the line's status is lost"))
}

fn read_until(pipe: &mut PipeReader, end: &[u8], on_output: &mut dyn FnMut(&[u8])) {
    let (mut held, mut chunk) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        match pipe.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(count) => held.extend_from_slice(&chunk[..count]),
        }
        let found = held.find(end);
        // What may be the start of the mark waits for the next read.
        let undecided = (1..end.len()).rfind(|&length| held.ends_with(&end[..length])).unwrap_or(0);
        let ready = found.unwrap_or(held.len() - undecided);
        if ready > 0 {
            on_output(&held[..ready]);
        }
        if found.is_some() {
            return;
        }
        held.drain(..ready);
    }
}

/// The status as a shell gives it.
pub(crate) fn number_of(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or_default()
}

/// Has the program inherit `pipe`, and returns its number there. That is clear of those that scripts choose.
#[cfg(unix)]
pub(crate) fn hand_down(command: &mut Command, pipe: std::os::fd::OwnedFd) -> io::Result<i32> {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;

    let pipe = rustix::io::fcntl_dupfd_cloexec(pipe, 41)?;
    let number = pipe.as_raw_fd();
    // SAFETY: between fork and exec this makes one system call.
    unsafe { command.pre_exec(move || Ok(rustix::io::fcntl_setfd(&pipe, rustix::io::FdFlags::empty())?)) };
    Ok(number)
}
