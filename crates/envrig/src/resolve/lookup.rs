//! One layer, from the cache or else from a run, which many callers share.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::policy::{self, Caller, Needs, State};
use super::renewal::Renewal;
use super::settings::LiveSettings;
use super::{Context, storage};
use crate::cache::diff::EnvDiff;
use crate::cache::record::Record;
use crate::cache::store::{Stored, Tier};
use crate::cache::{Run, misses};
use crate::model::bytes;
use crate::model::error::Result;
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::sys::{clock, limits};

/// What the warning of a failure ends with, where earlier values stand.
pub(super) const LAST_GOOD: &str = "its last good result is used";

/// When a layer runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// If no record answers.
    Wait,
    /// Also for a check that others leave to the background.
    Strict,
    /// Never.
    Cached,
    /// For all work that is due.
    Refresh,
}

/// The settings that a layer goes by.
#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// Its values may move the settings.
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

impl<'a> Lookup<'a> {
    /// The same, on another environment.
    pub fn on(&self, env: &'a Vars) -> Self {
        Self { env, key: self.key.clone(), ..*self }
    }

    /// The layer's record. `None` only in [`Mode::Cached`]. `run` is given its timeout.
    pub fn obtain(&self, mode: Mode, run: &mut dyn FnMut(Duration) -> Run) -> Result<Option<Found>> {
        self.obtain_after(self.find(mode)?, mode, run)
    }

    /// The same, where [`find`](Self::find) has just given `found`.
    pub fn obtain_after(
        &self,
        mut found: Option<Found>,
        mode: Mode,
        run: &mut dyn FnMut(Duration) -> Run,
    ) -> Result<Option<Found>> {
        let asked = SystemTime::now();
        let answers = |found: &Found| match found.state {
            State::Fresh => true,
            State::Aged if mode != Mode::Refresh => true,
            State::Aged | State::Due => found.stored.record.created() >= asked,
            State::Stale => false,
        };
        if mode == Mode::Cached || found.as_ref().is_some_and(answers) {
            found.iter_mut().filter(|found| found.state == State::Due).for_each(|found| found.state = State::Aged);
            return Ok(found);
        }
        let _waiting = self.context.progress(self.layer);
        // A holder that is stopped, not dead, is waited for about as long as it could honestly take.
        let timeout = self.timeout(found.as_ref());
        let patience = timeout * 2 + Duration::from_secs(1);
        let mut find_or_run = || match self.find(mode)? {
            // Another caller has run it meanwhile.
            Some(found) if answers(&found) => Ok(Found { state: State::Fresh, ..found }),
            Some(found) if found.state == State::Aged && !self.claim(&found.stored) => Ok(found),
            found => self.renew(found.map(|found| found.stored.record), timeout, run),
        };
        // Until one run has told which variables matter, any two callers may be able to share it.
        let cache = &self.context.cache;
        let first =
            cache.with_lock(&self.key, patience, || cache.lock_for(&self.key, self.env).ok_or_else(&mut find_or_run));
        first.map_or_else(|found| found, |lock| cache.with_lock(&lock, patience, find_or_run)).map(Some)
    }

    /// Tells other callers that its check has begun. A caller that cannot has no place for the result either.
    fn claim(&self, stored: &Stored) -> bool {
        let mut record = Record::clone(&stored.record);
        record.checks.claimed = clock::nanoseconds(SystemTime::now());
        self.context.cache.store.replace(stored.tier, &stored.file, &Arc::new(record)).is_ok()
    }

    /// The time for a new run. The last one tells where the start-up files move the settings to, after a reboot too.
    fn timeout(&self, last: Option<&Found>) -> Duration {
        let live = match self.kind {
            Kind::Shell(live) => live,
            Kind::Project(settings) => return settings.providers.timeout,
        };
        let last = last.map(|found| Arc::clone(&found.stored.record)).or_else(|| self.record_of_path());
        let moved = last.and_then(|last| live.under(&last.diff).ok());
        moved.as_ref().unwrap_or(&live.at_launch).shell.timeout
    }

    /// A record that lacks most values. It still knows the inputs, and what the checks have learnt.
    fn record_of_path(&self) -> Option<Arc<Record>> {
        let variant = |tier| self.context.cache.store.variant(tier, &self.key, self.env);
        let stored = variant(Tier::Runtime).or_else(|| variant(Tier::Persistent));
        stored.map(|stored| stored.record).filter(|record| record.diff.path_only)
    }

    fn settings_under(&self, diff: &EnvDiff) -> Result<Arc<Settings>> {
        match self.kind {
            Kind::Shell(live) => live.under(diff),
            Kind::Project(settings) => Ok(Arc::clone(settings)),
        }
    }

    /// Those for this environment. A shared one is better than a restricted caller's, so those come last.
    fn records(&self, tier: Tier) -> impl Iterator<Item = Stored> {
        let of_kind = move |is_shared: bool| {
            let all = self.context.cache.store.variants(tier, &self.key);
            all.filter(move |it| it.record.checks.restriction.is_none() == is_shared && it.record.holds_for(self.env))
        };
        [true, false].into_iter().flat_map(of_kind)
    }

    /// A caller with limits of its own leaves a shared record to the others.
    pub fn may_check(&self, record: &Record) -> bool {
        let was_refused = || self.records(Tier::Runtime).any(|it| it.record.checks.restriction.is_some());
        record.checks.restriction.is_some() || !self.context.cache.store.is_confined() && !was_refused()
    }

    /// Why no record is for this environment.
    fn what_differs(&self) -> Option<String> {
        let all = self.context.cache.store.variants(Tier::Runtime, &self.key);
        let names = all.map(|stored| stored.record.env.differing(self.env)).min_by_key(Vec::len)?;
        let names: Vec<String> = names.into_iter().take(4).map(bytes::shown).collect();
        Some(match names.is_empty() {
            true => "their launch lacked a variable that the start-up reads".into(),
            false => format!("their launch had a new value of {}", names.join(", ")),
        })
    }

    /// The first record that still answers, else the first stale one.
    pub fn find(&self, mode: Mode) -> Result<Option<Found>> {
        let cache = &self.context.cache;
        let tiers: &[Tier] = match self.needs {
            Needs::All => &[Tier::Memory, Tier::Runtime],
            Needs::Tools | Needs::PathOnly => &[Tier::Memory, Tier::Runtime, Tier::Persistent],
        };
        let mut stale = None;
        for mut stored in tiers.iter().flat_map(|&tier| self.records(tier)) {
            if !self.needs.are_met_by(&stored.record.diff) {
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
            let is_for_a_provider = matches!(self.kind, Kind::Project(_));
            let timeout = if is_for_a_provider { settings.providers.timeout } else { settings.shell.timeout };
            let caller = Caller { needs: self.needs, is_strict: mode == Mode::Strict, is_for_a_provider, timeout };
            let mut state = policy::state_of(&stored.record, caller, &settings);
            if matches!(state, State::Aged | State::Due) && !self.may_check(&stored.record) {
                state = State::Fresh;
            }
            if state == State::Stale {
                stale.get_or_insert(Found { stored, state });
                continue;
            }
            if stored.tier == Tier::Persistent && storage::violates(&stored.record.diff, &settings) {
                storage::remove_what_violates(&cache.store, &settings);
                continue;
            }
            if stored.tier == Tier::Runtime && storage::violates(&stored.record.diff, &settings) {
                stored =
                    storage::keep(&cache.store, &self.key, self.env, Arc::unwrap_or_clone(stored.record), &settings);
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
        let (store, asked) = (&self.context.cache.store, SystemTime::now());
        let previous = previous.or_else(|| self.record_of_path());
        let is_the_shells = matches!(self.kind, Kind::Shell(_));
        let renewal = Renewal::new(store, self.layer, self.env, previous.as_deref(), is_the_shells);
        if is_the_shells
            && let Some(cause) = if previous.is_some() { renewal.cause_of_the_miss() } else { self.what_differs() }
        {
            misses::note(&store.places.runtime, &cause);
        }
        let (mut record, is_fleeting) = renewal.run(timeout, run);
        // Another caller has stopped waiting for this one, and did better.
        if record.failure.is_some()
            && let Some(found) = self.find(Mode::Wait)?
            && found.state != State::Stale
            && found.stored.record.failure.is_none()
            && found.stored.record.created() >= asked
        {
            return Ok(Found { state: State::Fresh, ..found });
        }
        let settings = self.settings_under(&record.diff)?;
        #[cfg(unix)]
        crate::login::saved::keep(&mut record.diff, self.env, &settings, storage::hash(&settings), store);
        if storage::withholds_too_much(&record.diff, &settings) {
            record.diff.withheld.clear();
        }
        storage::withhold_denied_values(&mut record.diff, &settings);
        if let Some(previous) = previous.as_ref().filter(|previous| previous.diff.changes == record.diff.changes) {
            record.id = previous.id;
        }
        // What may come from this caller's own state is not for others.
        let is_in_doubt = limits::lacks_descriptors() || record.failure.is_some() && limits::are_tight();
        if is_fleeting || is_in_doubt {
            let record = Arc::new(record);
            // A failure is not even kept in memory, where it would hide what another caller stores.
            if !is_fleeting && record.failure.is_none() {
                let _ = store.add(Tier::Memory, &self.key, self.env, &record);
            }
            return Ok(Found {
                stored: Stored { record, tier: Tier::Memory, file: String::new() },
                state: State::Fresh,
            });
        }
        let stored = storage::keep(store, &self.key, self.env, record, &settings);
        if stored.record.checks.restriction.is_some() {
            // If this was a check, the shared record still holds, and is the better one.
            let shared = self.find(Mode::Wait)?.filter(|found| found.state != State::Stale);
            return Ok(Found { stored: shared.map_or(stored, |found| found.stored), state: State::Fresh });
        }
        renewal.remove_what_is_replaced(&stored.record);
        Ok(Found { stored, state: State::Fresh })
    }
}
