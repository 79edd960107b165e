//! Following a folder's environment as its inputs change.
//!
//! It polls the cache's own check, a few system calls for each input. Unlike the systems' notifications, that sees
//! a save by rename, a symlink that moves, a folder that is yet to be made and a network home, and has no limit.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant, SystemTime};

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::own::MARKER;
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::resolve::{Mode, State, resolve};
use crate::rig::Rig;

const INTERVAL: Duration = Duration::from_millis(400);
/// An editor may save in several steps.
const SETTLING: Duration = Duration::from_millis(100);
/// How long the inputs must rest after a save for that to end a longer interval.
const RESTING: Duration = Duration::from_secs(1);
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);

/// A folder's environment, at the start of a [`Rig::watch`] or after a change.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Update {
    /// The environment now.
    pub environment: Environment,
    /// The names whose values differ from the last update's. Empty at the start, and if only diagnostics changed.
    pub changed: Vec<OsString>,
}

/// Keeps a [`Rig::watch`] going. Dropping it ends the watch.
#[derive(Debug)]
#[must_use = "the watch ends when this is dropped"]
pub struct Subscription {
    _alive: mpsc::Sender<()>,
}

impl Rig {
    /// Calls `listener` on a thread with the environment of `folder`, and again whenever it changes: the shell is
    /// probed by itself when a start-up file is saved. An error, such as broken settings, is reported once, and the
    /// watch goes on. Nix is never evaluated by a watch; its layer is only marked as stale.
    ///
    /// # Errors
    /// The thread cannot start.
    pub fn watch(
        &self,
        folder: impl AsRef<Path>,
        options: &Options,
        listener: impl FnMut(Result<Update>) + Send + 'static,
    ) -> Result<Subscription> {
        let (alive, ended) = mpsc::channel();
        let folder = crate::sys::paths::expand_tilde(folder.as_ref(), &self.0.places().home);
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.into_owned());
        let options = options.clone().evaluate_nix(false);
        let watcher = Watcher { rig: self.clone(), folder, options, ended };
        let thread = std::thread::Builder::new().name("envrig-watch".into()).spawn(move || watcher.run(listener));
        thread
            .map(|_| Subscription { _alive: alive })
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot start a thread: {error}")))
    }
}

struct Watcher {
    rig: Rig,
    folder: PathBuf,
    options: Options,
    ended: mpsc::Receiver<()>,
}

impl Watcher {
    fn run(self, mut listener: impl FnMut(Result<Update>)) {
        let (mut last, mut last_error): (Option<Environment>, Option<String>) = (None, None);
        let mut interval = INTERVAL;
        loop {
            let mut answer = resolve(&self.rig.0, &self.folder, &self.options, Mode::Cached);
            if let Some(cached) = answer.as_ref().ok().filter(|cached| cached.state == State::Aged) {
                // The next look sees what comes of it.
                self.rig.refresh_on_a_thread(&cached.folder, self.options.clone());
            }
            if answer.as_ref().is_ok_and(|cached| cached.state == State::Stale) && self.lasts(SETTLING) {
                answer = resolve(&self.rig.0, &self.folder, &self.options, Mode::Wait);
                // An input that never rests must not keep a shell running all day.
                interval = (interval * 2).min(LONGEST_INTERVAL);
            } else {
                interval = INTERVAL / 2;
            }
            if !self.lasts(Duration::ZERO) {
                return;
            }
            match answer {
                Ok(environment) => {
                    let changed = last.as_ref().map(|last| changed_names(last, &environment)).unwrap_or_default();
                    let same = changed.is_empty()
                        && last.as_ref().is_some_and(|last| last.diagnostics == environment.diagnostics);
                    if last_error.take().is_some() || !same {
                        listener(Ok(Update { environment: last.insert(environment).clone(), changed }));
                    }
                }
                Err(error) if last_error.replace(error.to_string()) != Some(error.to_string()) => listener(Err(error)),
                Err(_) => {}
            }
            if interval > RESTING {
                let inputs = last.iter().flat_map(|last| &last.layers).flat_map(|layer| layer.known_inputs());
                self.back_off(interval, &inputs.map(|(path, _)| path).collect::<Vec<_>>());
            }
            if !self.lasts(INTERVAL) {
                return;
            }
        }
    }

    /// Waits out a long interval, unless an input is saved and then rests, as at the end of a burst of saves. What the
    /// start-up writes itself is written by now, so it cuts no wait short.
    fn back_off(&self, interval: Duration, paths: &[PathBuf]) {
        let times = || -> Vec<Option<SystemTime>> {
            paths.iter().map(|path| path.metadata().and_then(|found| found.modified()).ok()).collect()
        };
        let (start, mut known, mut saved) = (Instant::now(), times(), None::<Instant>);
        while start.elapsed() < interval && saved.is_none_or(|at| at.elapsed() < RESTING) && self.lasts(INTERVAL) {
            let now = times();
            if now != known {
                (known, saved) = (now, Some(Instant::now()));
            }
        }
    }

    /// Waits, and returns whether the subscription is still there.
    fn lasts(&self, wait: Duration) -> bool {
        self.ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout)
    }
}

fn changed_names(before: &Environment, after: &Environment) -> Vec<OsString> {
    let names = before.vars.changes_to(&after.vars).into_iter().map(|(name, _)| name);
    let mut names: Vec<OsString> = names.filter(|name| name != MARKER).collect();
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_that_rests_ends_a_long_interval() {
        let home = tempfile::tempdir().unwrap();
        let (file, (_alive, ended)) = (home.path().join("rc"), mpsc::channel());
        let rig = Rig::builder().launch([("HOME", home.path()), ("USERPROFILE", home.path())]).build().unwrap();
        let watcher = Watcher { rig, folder: home.path().into(), options: Options::new(), ended };
        let (inputs, (done, has_ended)) = ([file.clone()], mpsc::channel());
        std::thread::spawn(move || {
            watcher.back_off(Duration::from_secs(3600), &inputs);
            done.send(())
        });
        assert!(has_ended.recv_timeout(RESTING * 2).is_err(), "it ended without a save");
        // A busy machine may start the thread only after the first save.
        let save_ends_it = |count: u8| {
            std::fs::write(&file, [count]).unwrap();
            has_ended.recv_timeout(RESTING * 10).is_ok()
        };
        assert!((0..6).any(save_ends_it));
    }
}
