use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::Args;
use envrig::json::{watch_change, watch_error, watch_start};

use crate::context::Context;
use crate::output::{Failure, Outcome, json};

/// Print a line of JSON now, and one whenever the environment changes
#[derive(Args)]
#[command(after_help = "\
Each line has `event` (start, change or error), the names that `changed`, and `path`.

Example:
  envrig watch | while read -r line; do restart-my-server; done")]
pub struct Watch {
    /// Include the whole environment in each line, as `env`
    #[arg(long)]
    show_values: bool,
    /// The lines are JSON with or without this
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub fn execute(self, context: &Context) -> Outcome {
        let (sender, updates) = mpsc::channel();
        let _subscription =
            context.rig.watch(context.folder(), &context.options(), move |update| drop(sender.send(update)))?;
        let values = json::values(self.show_values);
        let mut has_started = false;
        loop {
            let line = match updates.recv_timeout(Duration::from_millis(500)) {
                Ok(Ok(update)) if has_started => watch_change(&update, values),
                Ok(Ok(update)) => watch_start(&update, values),
                Ok(Err(error)) if has_started => watch_error(&error),
                Ok(Err(error)) => return Err(error.into()),
                Err(RecvTimeoutError::Timeout) if reader_has_gone() => return Ok(0),
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::new("the watch has stopped")),
            };
            json::print(&line)?;
            has_started = true;
        }
    }
}

/// Without this, a watch would outlive its reader until the next change.
fn reader_has_gone() -> bool {
    #[cfg(unix)]
    {
        let mut stdout = libc::pollfd { fd: libc::STDOUT_FILENO, events: libc::POLLOUT, revents: 0 };
        // SAFETY: one valid entry is passed, with its count.
        unsafe { libc::poll(&mut stdout, 1, 0) };
        stdout.revents & (libc::POLLERR | libc::POLLHUP) != 0
    }
    #[cfg(not(unix))]
    false
}
