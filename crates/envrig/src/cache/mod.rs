//! The cache: it keeps what a layer found until one of the layer's inputs changes.
//!
//! A shell or a provider gives a [`Run`]: an [`EnvDiff`] and the [`Inputs`] behind it. A [`Record`](record::Record)
//! holds that diff, the [`fingerprints`] of the inputs, and what its [`checks`] have found. The [`Store`] keeps it.
//! [`layer`] is the public view of the result.
//!
//! The cache knows nothing of the settings. What may be stored, and for how long, is decided in `resolve/`.

pub(crate) mod checks;
pub(crate) mod diff;
pub(crate) mod fingerprints;
pub(crate) mod launch_path;
pub(crate) mod layer;
pub(crate) mod misses;
pub(crate) mod record;
mod seal;
pub(crate) mod states;
pub(crate) mod store;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use diff::EnvDiff;
use store::{Store, Stored, Tier};

use crate::inputs::Inputs;
use crate::inputs::absence::Checker;
use crate::inputs::file::Check;
use crate::model::cost::Cost;
use crate::model::error::Diagnostic;
use crate::model::own::LOG;
use crate::model::vars::Vars;
use crate::sys::places::Places;
use crate::sys::private_folder::PrivateFolder;

/// What one run of a shell or a provider found.
#[derive(Default)]
pub(crate) struct Run {
    /// After a failure, what to use if there is no last good result.
    pub diff: EnvDiff,
    pub failure: Option<Diagnostic>,
    /// The failure is that a program could not be started: no terminal, no descriptor, no process was to be had.
    pub never_started: bool,
    /// It holds for this call alone, and is stored nowhere: it was read from a pipe, say.
    pub is_fleeting: bool,
    pub inputs: Inputs,
    /// For a shell: what its text, or its trace, says that it reads. These err towards too much.
    pub coarse_inputs: Option<Inputs>,
    /// A traced start would tell more.
    pub can_be_traced: bool,
    /// For a traced start: when it first ran each file of code, in microseconds since 1970.
    #[cfg_attr(windows, expect(dead_code, reason = "no shell is traced there"))]
    pub first_runs: HashMap<PathBuf, u64>,
    pub cost: Cost,
    /// It printed that something was refused.
    pub has_met_a_refusal: bool,
}

pub(crate) struct Cache {
    pub store: Store,
    /// One for each key that is being run. They hold threads back where no lock file can be made.
    key_locks: Mutex<HashMap<String, Weak<Mutex<()>>>>,
}

impl Cache {
    pub fn new(places: Places) -> Self {
        Self { store: Store::new(places), key_locks: Mutex::default() }
    }

    /// Calls `work` while no other thread or process works on `key`. Another process is awaited for `patience`.
    pub fn with_lock<T>(&self, key: &str, patience: Duration, work: impl FnOnce() -> T) -> T {
        let key_lock = self.key_lock(key);
        let _among_threads = key_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = PrivateFolder::create(&self.store.places.runtime).ok();
        let _among_processes = folder.and_then(|folder| folder.lock(&format!("{key}.lock"), patience));
        work()
    }

    /// The lock for running `key` on `env`, once an earlier run has told which variables matter. Callers that would
    /// share a result get the same one, and the others are spread over a few.
    pub fn lock_for(&self, key: &str, env: &Vars) -> Option<String> {
        const SIDE_BY_SIDE: u64 = 4;
        let earlier = [Tier::Runtime, Tier::Memory]
            .into_iter()
            .find_map(|tier| self.store.read(tier, &self.store.file_of(key, 0)))?;
        Some(format!("{key}-{}", earlier.record.env.class_of(env) % SIDE_BY_SIDE))
    }

    fn key_lock(&self, key: &str) -> Arc<Mutex<()>> {
        let mut locks = self.key_locks.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(key).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(key.to_owned(), Arc::downgrade(&lock));
        lock
    }

    /// The record that an outer call used, if its values are still the current ones.
    pub fn reused(&self, file: &str, id: u64) -> Option<Stored> {
        let stored = self.store.read(Tier::Runtime, file).filter(|stored| stored.record.id == id)?;
        let mut checker = Checker::default();
        stored.record.paths.iter().all(|path| checker.check(path) != Check::Changed).then_some(stored)
    }

    /// Whether none of the record's paths has changed. What had to be read for that is not read again next time.
    pub fn is_unchanged(&self, stored: &mut Stored) -> bool {
        let (mut checker, mut stamps) = (Checker::default(), Vec::new());
        for (index, path) in stored.record.paths.iter().enumerate() {
            match checker.check(path) {
                Check::Same => {}
                Check::Restamped(stamp) => stamps.push((index, stamp)),
                Check::Changed => {
                    tracing::debug!(target: LOG, record = stored.file, path = ?path.path(), "an input has changed");
                    return false;
                }
            }
        }
        if !stamps.is_empty() {
            let record = Arc::make_mut(&mut stored.record);
            for (index, stamp) in stamps {
                record.paths[index].stamp = stamp;
            }
            // Should this replace a newer record, its inputs are checked like any other's.
            let _ = self.store.replace(stored.tier, &stored.file, &stored.record);
        }
        true
    }
}
