//! Waiting for an answer no longer than a deadline, while the work goes on in a thread.

use std::sync::{PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::{Rig, spawn};
use crate::model::error::{Diagnostic, Result};
use crate::resolve::environment::Environment;
use crate::resolve::options::{Options, Work};
use crate::resolve::{Mode, State, resolve};

impl Rig {
    /// `stale` is what the cache has. Calls that need the same layers share one thread, however many give up on it.
    pub(super) fn wait_within(
        &self,
        deadline: Duration,
        mut stale: Environment,
        options: &Options,
    ) -> Result<Environment> {
        let (start, work) = (Instant::now(), options.work_in(&stale.folder));
        let left = || deadline.saturating_sub(start.elapsed());
        loop {
            let mut running = self.0.running.lock().unwrap_or_else(PoisonError::into_inner);
            if running.insert(work.clone()) {
                drop(running);
                match self.start(work, options).recv_timeout(left()) {
                    Ok(answer) => return answer,
                    Err(_) => break,
                }
            }
            let waited = self.0.work_ended.wait_timeout_while(running, left(), |running| running.contains(&work));
            if waited.unwrap_or_else(PoisonError::into_inner).1.timed_out() {
                break;
            }
            // The other call may have had other options, so its answer is taken from the cache.
            stale = resolve(&self.0, &work.folder, options, Mode::Cached)?;
            if stale.state != State::Stale {
                return Ok(stale);
            }
        }
        let message = format!("no fresh answer came within {deadline:?}, so an older one or a fallback is used");
        stale.diagnostics.push(Diagnostic::failure("deadline-passed", message));
        Ok(stale)
    }

    fn start(&self, work: Work, options: &Options) -> mpsc::Receiver<Result<Environment>> {
        let (sender, receiver) = mpsc::channel();
        let (running, options) = (Running { rig: self.clone(), work }, options.clone());
        spawn(move || {
            let answer = resolve(&running.rig.0, &running.work.folder, &options, options.mode());
            drop(running);
            let _ = sender.send(answer);
        });
        receiver
    }
}

/// Takes the work off the list when it ends, also if its thread panics or never starts.
struct Running {
    rig: Rig,
    work: Work,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.rig.0.running.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.work);
        self.rig.0.work_ended.notify_all();
    }
}
