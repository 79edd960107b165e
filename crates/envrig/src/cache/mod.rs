//! The cache: it keeps what a layer found until one of the layer's inputs changes.
//!
//! A shell or a provider gives a [`Run`]: an [`EnvDiff`] and the [`Inputs`] behind it. [`Cache::run`] fingerprints
//! those inputs and puts both in a [`Record`], which the [`Store`] keeps. [`layer`] is the public view of the result.
//!
//! The cache knows nothing of the settings. What may be stored, and for how long, is decided in `resolve/`.

pub(crate) mod diff;
pub(crate) mod layer;
pub(crate) mod record;
mod seal;
mod settle;
pub(crate) mod states;
pub(crate) mod store;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use diff::EnvDiff;
use record::{Failure, Record};
use store::{Store, Stored, Tier};

use crate::inputs::absence::{self, Checker};
use crate::inputs::file::Check;
use crate::inputs::{Inputs, redact};
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::own::LOG;
use crate::model::vars::Vars;
use crate::sys::clock;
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
        let earlier =
            [Tier::Runtime, Tier::Memory].into_iter().find_map(|tier| self.store.read(tier, &format!("{key}.0")))?;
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
                    tracing::debug!(target: LOG, record = stored.file, "an input has changed");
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

    /// Runs a layer on `env`, again if an input changed meanwhile, and gives the record to store.
    pub fn run(&self, env: &Vars, timeout: Duration, layer: &mut dyn FnMut() -> Run) -> Record {
        let settle::Settled { run, mut paths, .. } = settle::run(&mut || {
            let mut run = layer();
            for epoch in self.store.epochs() {
                run.inputs.paths.add_edited(epoch);
            }
            run
        });
        let found = run.diff.changes.iter().filter_map(|(_, value)| value.as_deref());
        let values: Vec<&OsStr> = found.chain(env.iter().map(|(_, value)| value)).collect();
        redact::hide_values(&mut paths, &values);
        absence::tie_to_folders(&mut paths, &self.store.places.home);
        Record {
            id: bytes::random_u64(),
            created: clock::nanoseconds(SystemTime::now()),
            env: run.inputs.variables.fingerprint(env),
            paths,
            failure: run.failure.map(|diagnostic| Failure { diagnostic, timeout: timeout.as_millis() as u64 }),
            diff: run.diff,
        }
    }
}
