//! A `.env` that is a named pipe, as password managers serve it.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::sys::clock::Stopwatch;
use crate::sys::text;

/// How long a writer has to open its end. One that serves readers in a loop may be between two of them.
const FOR_A_WRITER: Duration = Duration::from_millis(500);

pub(super) fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_fifo(&found.file_type()))
}

/// A writer that has opened its end gets the whole `timeout`: it may be asking the user to unlock a vault.
pub(super) fn read(path: &Path, limit: u64, timeout: Duration) -> io::Result<Vec<u8>> {
    let pipe = text::open_without_waiting(path)?;
    let (mut content, mut clock, mut had_a_writer) = (Vec::new(), Stopwatch::start(), false);
    loop {
        let room = limit + 1 - content.len() as u64;
        match (&pipe).take(room).read_to_end(&mut content) {
            _ if content.len() as u64 > limit => return Err(text::too_large(limit)),
            Ok(_) if had_a_writer || !content.is_empty() => return Ok(content),
            Ok(_) if clock.elapsed() > FOR_A_WRITER.min(timeout) => {
                return Err(io::Error::other(
                    "it is a named pipe, and nothing writes to it. Is your password manager running?",
                ));
            }
            Ok(_) => std::thread::sleep(Duration::from_millis(1)),
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            Err(_) if clock.elapsed() > timeout => {
                return Err(io::Error::other(format!(
                    "it is a named pipe, and its writer did not finish in {timeout:?}"
                )));
            }
            Err(_) => {
                had_a_writer = true;
                let _ =
                    poll(&mut [PollFd::new(&pipe, PollFlags::IN)], Some(&Timespec { tv_sec: 0, tv_nsec: 20_000_000 }));
            }
        }
    }
}
