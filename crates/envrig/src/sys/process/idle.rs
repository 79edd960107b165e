//! Measuring for how long a program does nothing, as when it waits for a person or for the network.

use std::time::Duration;

use super::Session;

/// Each look goes through the system's processes, so a quick program gets none.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct IdleMeter {
    last_look: Duration,
    was_idle: bool,
    pub total: Duration,
}

impl IdleMeter {
    /// For a loop that watches the session. `now` is the time since its start.
    pub fn look(&mut self, session: &Session, now: Duration) {
        if now < self.last_look + BETWEEN_LOOKS {
            return;
        }
        let is_idle = session.is_idle();
        if is_idle && self.was_idle {
            self.total += now - self.last_look;
        }
        (self.last_look, self.was_idle) = (now, is_idle);
    }
}

/// Whether the process is there, and has not ended.
pub(crate) fn is_running(id: u32) -> bool {
    #[cfg(unix)]
    return i32::try_from(id)
        .ok()
        .and_then(rustix::process::Pid::from_raw)
        .is_some_and(|pid| super::table::activity(pid) != super::table::Activity::Ended);
    #[cfg(windows)]
    return id == std::process::id();
}
