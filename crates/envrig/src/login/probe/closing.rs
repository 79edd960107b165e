//! The end of one start: the rest of the shell's report, and then its end and that of its jobs.

use std::time::Duration;

use bstr::ByteSlice;
use rustix::process::Pid;

use super::attempt::Ending;
use super::channels::Channels;
use super::takeover;
use crate::shell::Bytes;
use crate::sys::clock::Stopwatch;
use crate::sys::process::End;
use crate::sys::process::session::Session;

const TICK: Duration = Duration::from_micros(500);

/// Takes the state of a shell that has given its values. Returns whether that came before `timeout`, on `clock`.
pub(super) fn await_state(
    session: &Session,
    channels: &mut Channels,
    clock: &mut Stopwatch,
    timeout: Duration,
) -> bool {
    while !session.has_stopped() {
        if clock.elapsed() > timeout {
            return false;
        }
        channels.listen(TICK);
    }
    channels.catch_up();
    true
}

/// Ends a shell that has no more to say, and hangs up its jobs as a closing window does. Returns what it wrote of its
/// state and its names.
pub(super) fn end(session: Session, channels: Channels, ending: &Ending, successor: Option<Pid>) -> Bytes {
    let listed = channels.names.rsplit_once_str("\njobs").map(|(_, listed)| ids_in(listed));
    let jobs = listed.filter(|_| matches!(ending, Ending::Reported(_)));
    match (ending, successor) {
        (Ending::HandedOver(_), Some(successor)) => session.kill_shell(successor),
        (Ending::TimedOut(_), _) => session.interrupt(channels.terminal.foreground()),
        (Ending::Multiplexer(_), _) => {
            session.interrupt(channels.terminal.foreground());
            // A server on a socket of its own would stay for good, with a shell in it.
            session.kill_daemons(|pid| takeover::name_of(pid).is_some_and(|name| takeover::is_multiplexer(&name)));
        }
        _ if jobs.as_ref().is_some_and(Vec::is_empty) => {}
        _ => session.let_jobs_settle(),
    }
    session.kill_shell(session.leader());
    let names = channels.into_names();
    match jobs {
        Some(jobs) => session.hang_up_jobs(&jobs),
        None => drop(session.end(End::HangUp)),
    }
    names
}

fn ids_in(text: &[u8]) -> Vec<Pid> {
    let numbers = text.split(|byte| !byte.is_ascii_digit());
    numbers.filter_map(|id| Pid::from_raw(id.to_str().ok()?.parse().ok()?)).collect()
}
