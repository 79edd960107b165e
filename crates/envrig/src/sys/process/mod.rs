//! The one way to run a program and to end it, for probes, providers, version queries and panes.
//!
//! What envrig starts may fork, hang, ignore signals or hold a pipe open for good, and none of that may reach the host.
//! So each program is a [`Session`] of its own, which is ended whole: a Unix session, or a Windows job object.
//! [`output`] runs one to its end and keeps what it printed, and [`line`] streams a command line's.
//! [`table`] tells what other processes are doing.
//! A [`watchdog`] cleans up if the host ends first. [`inspect`] reads any process's environment.
//! On Unix a fork of the host prepares each program, unless the host has named a [`helper`].

#[cfg(unix)]
mod exec;
#[cfg(unix)]
mod forked;
#[cfg(unix)]
pub(crate) mod helper;
pub(crate) mod idle;
pub(crate) mod inspect;
#[cfg(windows)]
pub(crate) mod job;
pub(crate) mod line;
pub(crate) mod output;
#[cfg(unix)]
pub(crate) mod session;
#[cfg(unix)]
pub(crate) mod table;
#[cfg(unix)]
pub(crate) mod watchdog;

#[cfg(windows)]
use job::Session;
#[cfg(unix)]
use session::Session;

/// What becomes of the processes that are left in a session. A daemon that has left the session stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    /// As when a terminal closes: they are hung up, and may ignore that.
    HangUp,
    /// They are hung up, and killed two seconds later. So are the sessions that they have started.
    HangUpThenKill,
    /// They are killed, with the daemons that still carry the run's mark.
    Kill,
}
