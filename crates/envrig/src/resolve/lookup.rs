//! One layer, from the cache or else from a run: once for many callers, and stored as far as the settings allow.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::Context;
use super::policy::{self, Needs, State};
use super::settings::LiveSettings;
use crate::cache::Run;
use crate::cache::diff::EnvDiff;
use crate::cache::record::Record;
use crate::cache::store::{Stored, Tier};
use crate::model::error::Result;
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::sys::limits;
use std::ops::ControlFlow;

/// When a layer runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// If nothing fresh is cached.
    Wait,
    /// Never.
    Cached,
    /// Also if the record is past `max_age`.
    Refresh,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// Its values may move the settings. Its PATH is also kept for after a reboot, and a failed run leaves the last
    /// good values in force.
    #[cfg_attr(windows, expect(dead_code, reason = "the registry's layer is not cached"))]
    Shell(&'a LiveSettings),
    Project(&'a Arc<Settings>),
}

pub(super) struct Lookup<'a> {
    pub context: &'a Context,
    pub layer: &'a str,
    pub kind: Kind<'a>,
    /// Lower-case letters, digits and `-`: the layer, and a hash of what it is asked for.
    pub key: String,
    /// The environment that the layer runs on.
    pub env: &'a Vars,
    pub needs: Needs,
}

pub(super) struct Found {
    pub stored: Stored,
    pub state: State,
}

impl Lookup<'_> {
    /// The layer's record. `None` only in [`Mode::Cached`]. `run` is given its timeout.
    pub fn obtain(&self, mode: Mode, run: &mut dyn FnMut(Duration) -> Run) -> Result<Option<Found>> {
        let asked = SystemTime::now();
        let answers = |found: &Found| match found.state {
            State::Fresh => true,
            State::Aged => mode != Mode::Refresh || found.stored.record.created() >= asked,
            State::Stale => false,
        };
        let found = self.find()?;
        if mode == Mode::Cached || found.as_ref().is_some_and(answers) {
            return Ok(found);
        }
        let _waiting = self.context.progress(self.layer);
        // A holder that is stopped, not dead, is waited for about as long as it could honestly take.
        let timeout = self.timeout(found.as_ref());
        let patience = timeout * 2 + Duration::from_secs(1);
        let cache = &self.context.cache;
        let mut find_or_run = || match self.find()? {
            // Another caller has run it meanwhile.
            Some(found) if answers(&found) => Ok(Some(found)),
            previous => self.renew(previous.map(|found| found.stored.record), timeout, run).map(Some),
        };
        // Until one run has told which variables matter, any two callers may be able to share it.
        let first = cache.with_lock(&self.key, patience, || match cache.lock_for(&self.key, self.env) {
            Some(lock) => ControlFlow::Continue(lock),
            None => ControlFlow::Break(find_or_run()),
        });
        match first {
            ControlFlow::Continue(lock) => cache.with_lock(&lock, patience, find_or_run),
            ControlFlow::Break(found) => found,
        }
    }

    /// The time for a new run. The last one tells where the start-up files move the settings to, after a reboot too.
    fn timeout(&self, last: Option<&Found>) -> Duration {
        let live = match self.kind {
            Kind::Shell(live) => live,
            Kind::Project(settings) => return settings.providers.timeout,
        };
        let persistent = || self.context.cache.store.variant(Tier::Persistent, &self.key, self.env);
        let last = last.map(|found| found.stored.clone()).or_else(persistent);
        let moved = last.and_then(|last| live.under(&last.record.diff).ok());
        moved.as_ref().unwrap_or(&live.at_launch).shell.timeout
    }

    fn settings_under(&self, diff: &EnvDiff) -> Result<Arc<Settings>> {
        match self.kind {
            Kind::Shell(live) => live.under(diff),
            Kind::Project(settings) => Ok(Arc::clone(settings)),
        }
    }

    /// The first record that still answers, else the first stale one.
    fn find(&self) -> Result<Option<Found>> {
        let cache = &self.context.cache;
        let tiers: &[Tier] = match self.needs {
            Needs::All => &[Tier::Memory, Tier::Runtime],
            Needs::PathOnly => &[Tier::Memory, Tier::Runtime, Tier::Persistent],
        };
        let mut stale = None;
        for &tier in tiers {
            let Some(mut stored) = cache.store.variant(tier, &self.key, self.env) else { continue };
            if stored.record.diff.path_only && self.needs == Needs::All {
                continue;
            }
            if !cache.is_unchanged(&mut stored) {
                // Settings that it points to may be broken, and gone from the start-up files by now.
                if self.settings_under(&stored.record.diff).is_ok() {
                    stale.get_or_insert(Found { stored, state: State::Stale });
                }
                continue;
            }
            let settings = self.settings_under(&stored.record.diff)?;
            let timeout = match self.kind {
                Kind::Shell(_) => settings.shell.timeout,
                Kind::Project(_) => settings.providers.timeout,
            };
            let state = policy::state_of(&stored.record, self.needs, timeout, &settings);
            if state == State::Stale {
                stale.get_or_insert(Found { stored, state });
                continue;
            }
            if tier == Tier::Runtime && policy::violates(&stored.record.diff, &settings) {
                stored = self.store(Arc::unwrap_or_clone(stored.record), &settings);
            }
            return Ok(Some(Found { stored, state }));
        }
        Ok(stale)
    }

    fn renew(
        &self,
        previous: Option<Arc<Record>>,
        timeout: Duration,
        run: &mut dyn FnMut(Duration) -> Run,
    ) -> Result<Found> {
        let (started, mut is_fleeting) = (SystemTime::now(), false);
        let mut record = self.context.cache.run(self.env, timeout, &mut || {
            let run = run(timeout);
            is_fleeting = run.never_started || run.is_fleeting;
            run
        });
        if record.failure.is_some() {
            // Another caller has stopped waiting for this one, and did better.
            if let Some(found) = self.find()?
                && found.state != State::Stale
                && found.stored.record.failure.is_none()
                && found.stored.record.created() >= started
            {
                return Ok(found);
            }
            match (&previous, self.kind) {
                (Some(last), Kind::Shell(_)) if !last.diff.fallback => record.diff = last.diff.clone(),
                _ => record.diff.fallback = true,
            }
        }
        let settings = self.settings_under(&record.diff)?;
        #[cfg(unix)]
        crate::login::saved::keep(
            &mut record.diff,
            self.env,
            &settings,
            policy::hash(&settings),
            &self.context.places().runtime,
        );
        if policy::withholds_too_much(&record.diff, &settings) {
            record.diff.withheld.clear();
        }
        policy::withhold_denied_values(&mut record.diff, &settings);
        if let Some(previous) = previous
            && previous.diff.changes == record.diff.changes
        {
            record.id = previous.id;
        }
        if is_fleeting {
            let stored = Stored { record: Arc::new(record), tier: Tier::Memory, file: String::new() };
            return Ok(Found { stored, state: State::Fresh });
        }
        // What may come from this caller's own state is not for others.
        let is_in_doubt = limits::lacks_descriptors() || record.failure.is_some() && limits::are_tight();
        let stored = if is_in_doubt { self.keep_private(record) } else { self.store(record, &settings) };
        Ok(Found { stored, state: State::Fresh })
    }

    /// A failure is not even kept in memory, where it would hide what another caller stores.
    fn keep_private(&self, record: Record) -> Stored {
        let record = Arc::new(record);
        if record.failure.is_none() {
            let _ = self.context.cache.store.add(Tier::Memory, &self.key, self.env, &record);
        }
        Stored { record, tier: Tier::Memory, file: String::new() }
    }

    /// Stores as much of the record as the settings allow.
    fn store(&self, mut record: Record, settings: &Settings) -> Stored {
        policy::withhold_denied_values(&mut record.diff, settings);
        let (store, record) = (&self.context.cache.store, Arc::new(record));
        let add = |tier: Tier, record: &Arc<Record>| store.add(tier, &self.key, self.env, record).ok();
        let file = if settings.cache.store_values {
            add(Tier::Runtime, &record)
        } else {
            add(Tier::Runtime, &Arc::new(record.path_only(self.env)))
        };
        let is_on_disk = file.is_some() && settings.cache.store_values;
        if !is_on_disk || store.variant(Tier::Memory, &self.key, self.env).is_some() {
            add(Tier::Memory, &record);
        }
        if matches!(self.kind, Kind::Shell(_)) && !record.diff.fallback {
            let mut persistent = record.path_only(self.env);
            persistent.forget_passing_inputs(&store.places.runtime);
            add(Tier::Persistent, &Arc::new(persistent));
        }
        store.prune();
        if policy::restricts_storage(settings) {
            store.retain(|diff| !policy::violates(diff, settings));
            crate::cache::states::retain(&store.places.runtime, policy::hash(settings));
        }
        Stored { record, tier: Tier::Runtime, file: file.unwrap_or_default() }
    }
}
