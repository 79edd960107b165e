//! The end of one start: the rest of the shell's report, and then its end and that of its jobs.

use std::time::Duration;

use bstr::ByteSlice;
use rustix::process::Pid;

use super::attempt::Ending;
use super::channels::Channels;
use crate::shell::trace::Bytes;
use crate::sys::clock::Stopwatch;
use crate::sys::process::End;
use crate::sys::process::session::Session;

const TICK: Duration = Duration::from_micros(500);

/// A start whose ending is known.
pub(super) enum Closing {
    /// With what the shell wrote of its state and its names.
    Done(Bytes),
    /// The shell has given its values, and is writing the rest. It has until `timeout`, on `clock`.
    Reporting { session: Session, channels: Box<Channels>, clock: Stopwatch, timeout: Duration },
}

impl Closing {
    /// What the shell wrote of its state and its names. `None` if it ran out of time.
    pub fn finish(self) -> Option<Bytes> {
        let (session, mut channels, mut clock, timeout) = match self {
            Self::Done(names) => return Some(names),
            Self::Reporting { session, channels, clock, timeout } => (session, channels, clock, timeout),
        };
        while !session.has_stopped() {
            if clock.elapsed() > timeout {
                end(session, *channels, &Ending::TimedOut(None, None), None);
                return None;
            }
            channels.listen(TICK);
        }
        channels.catch_up();
        session.let_jobs_settle();
        session.kill_shell(session.leader());
        let names = channels.into_names();
        match names.rsplit_once_str("\njobs") {
            Some((_, listed)) => session.hang_up_jobs(&ids_in(listed)),
            None => drop(session.end(End::HangUp)),
        }
        Some(names)
    }
}

/// Ends a shell that has no more to say, and hangs up its jobs as a closing window does.
pub(super) fn end(session: Session, channels: Channels, ending: &Ending, successor: Option<Pid>) -> Bytes {
    match (ending, successor) {
        (Ending::HandedOver(_), Some(successor)) => session.kill_shell(successor),
        (Ending::Multiplexer | Ending::TimedOut(..), _) => session.interrupt(channels.terminal.foreground()),
        _ => session.let_jobs_settle(),
    }
    session.kill_shell(session.leader());
    let names = channels.into_names();
    session.end(End::HangUp);
    names
}

fn ids_in(text: &[u8]) -> Vec<Pid> {
    let numbers = text.split(|byte| !byte.is_ascii_digit());
    numbers.filter_map(|id| Pid::from_raw(id.to_str().ok()?.parse().ok()?)).collect()
}
