//! For how long a record answers, and who waits when it is checked.

use std::time::Duration;

use super::storage;
use crate::cache::diff::EnvDiff;
use crate::cache::record::Record;
use crate::cache::store::Store;
use crate::settings::Settings;
use crate::sys::clock;

/// No value is given out for longer than this after a run has last confirmed it.
pub(super) const LONGEST_AGE: Duration = Duration::from_secs(12 * 3600);
const MINUTE: Duration = Duration::from_secs(60);
/// A caller waits for a check that takes no longer.
const QUICK: Duration = Duration::from_millis(300);
/// The interval is at least this many times a run's work. A check starts after five sixths of it, which makes 2%.
const WORK_FACTOR: u32 = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Fresh,
    /// It answers, and has work due in the background.
    Aged,
    /// A caller that can wait has it checked first.
    Due,
    /// Out of date. Only [`Mode::Cached`](super::Mode::Cached) returns such a record.
    Stale,
}

/// Which of a layer's values the caller has a use for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Needs {
    All,
    /// What `--tools` hands on. The record that outlives a reboot will do, unless it had to leave some of that out.
    Tools,
    /// A record that holds nothing else will do. Those outlive a reboot.
    PathOnly,
}

impl Needs {
    pub(super) fn are_met_by(self, diff: &EnvDiff) -> bool {
        match self {
            Self::All => !diff.path_only,
            Self::Tools => !diff.path_only || diff.has_tools,
            Self::PathOnly => true,
        }
    }
}

/// Who asks for a record.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub needs: Needs,
    pub is_strict: bool,
    /// The record is a provider's, which may take minutes to run.
    pub is_for_a_provider: bool,
    /// What it would grant a new run.
    pub timeout: Duration,
}

/// All that the decision rests on, for a record none of whose inputs has changed.
#[derive(Clone, Copy)]
struct Facts {
    /// Since its last run, and since the last one that gave all of its values.
    age: Duration,
    unconfirmed_for: Duration,
    interval: Duration,
    max_age: Duration,
    /// How many runs in a row have failed, and whether any good values stand.
    failures: u32,
    has_values: bool,
    is_quick: bool,
    was_caught_changing: bool,
}

fn decide(record: Facts, caller: Caller) -> State {
    let needs_all = caller.needs == Needs::All;
    if needs_all && record.has_values && record.unconfirmed_for > LONGEST_AGE {
        return State::Stale;
    }
    if record.failures > 0 {
        let back_off = record.interval.saturating_mul(1 << (record.failures - 1).min(16)).min(record.max_age);
        return match record.age >= back_off {
            false => State::Fresh,
            // With nothing to lose and little to wait for, a caller tries for itself.
            true if caller.is_strict || !record.has_values && record.is_quick => State::Due,
            true => State::Aged,
        };
    }
    if record.age < record.interval {
        // Steady use starts the check a little early, and so never waits.
        return if record.age < record.interval / 6 * 5 { State::Fresh } else { State::Aged };
    }
    let is_too_old = record.age >= record.max_age && !caller.is_for_a_provider;
    if caller.is_strict || needs_all && (record.is_quick || record.was_caught_changing || is_too_old) {
        return State::Due;
    }
    State::Aged
}

/// The state of a record none of whose inputs has changed.
pub(super) fn state_of(record: &Record, caller: Caller, settings: &Settings) -> State {
    // Only the record from before a reboot spares such a caller the wait for a check.
    let is_like_any = caller.needs == Needs::Tools && !record.diff.path_only;
    let caller = if is_like_any { Caller { needs: Needs::All, ..caller } } else { caller };
    let (checks, max_age) = (&record.checks, settings.cache.max_age.min(LONGEST_AGE));
    if is_for_other_settings(record, caller, settings) {
        return State::Stale;
    }
    let work =
        if record.failure.is_some() { Duration::ZERO } else { checks.cost.took.saturating_sub(checks.cost.idle) };
    let facts = Facts {
        age: record.age(),
        unconfirmed_for: since(checks.confirmed),
        interval: settings.cache.recheck.unwrap_or(MINUTE.max(work.saturating_mul(WORK_FACTOR))).min(max_age),
        max_age,
        failures: checks.failures,
        has_values: !record.diff.fallback,
        is_quick: checks.cost.took <= QUICK,
        was_caught_changing: !checks.caught.is_empty(),
    };
    let mut state = decide(facts, caller);
    // Looking for processes takes time, so this comes second.
    if state != State::Fresh && (checks.may_pester || checks.has_left_a_process()) {
        state = decide(Facts { interval: max_age, ..facts }, caller);
        // A dialog comes only while a caller waits for it.
        if state == State::Aged && facts.age < max_age {
            state = State::Fresh;
        }
    }
    let is_being_checked = checks.claimed > record.created && since(checks.claimed) < caller.timeout * 2;
    if state == State::Aged && is_being_checked { State::Fresh } else { state }
}

/// The state of a record that an outer call has applied. The launch that it was made for is gone, so it cannot be
/// checked: a new run would be on top of its own values. That waits until `cache.max_age`.
pub(super) fn state_when_nested(record: &Record, caller: Caller, settings: &Settings, store: &Store) -> State {
    match since(record.checks.confirmed) {
        _ if is_for_other_settings(record, caller, settings) => State::Stale,
        _ if record.failure.is_some() && record.age() > MINUTE => State::Stale,
        age if age > LONGEST_AGE && caller.needs != Needs::PathOnly && !record.diff.fallback => State::Stale,
        _ if record.age() > settings.cache.max_age && !store.is_confined() => State::Aged,
        _ => State::Fresh,
    }
}

fn is_for_other_settings(record: &Record, caller: Caller, settings: &Settings) -> bool {
    storage::withholds_too_much(&record.diff, settings)
        || record.failure.as_ref().is_some_and(|failure| caller.timeout.as_millis() as u64 > failure.timeout)
        || record.diff.watched.as_ref().is_some_and(|watched| *watched != settings.cache.watch)
}

/// A time in the future counts as very long ago: the clock was set back.
pub(super) fn since(time: u64) -> Duration {
    clock::from_nanoseconds(time).elapsed().unwrap_or(Duration::MAX)
}

#[cfg(test)]
mod tests {
    use super::State::{Aged, Due, Fresh, Stale};
    use super::*;

    #[test]
    fn the_table() {
        let at = |seconds: u64| Facts {
            age: Duration::from_secs(seconds),
            unconfirmed_for: Duration::from_secs(seconds),
            interval: MINUTE,
            max_age: 60 * MINUTE,
            failures: 0,
            has_values: true,
            is_quick: false,
            was_caught_changing: false,
        };
        let plain = Caller { needs: Needs::All, is_strict: false, is_for_a_provider: false, timeout: MINUTE };
        let (strict, path) = (Caller { is_strict: true, ..plain }, Caller { needs: Needs::PathOnly, ..plain });
        let provider = Caller { is_for_a_provider: true, ..plain };
        let half_a_day = LONGEST_AGE + MINUTE;
        for (row, (facts, caller, wanted)) in [
            (at(49), strict, Fresh),
            (Facts { is_quick: true, ..at(55) }, plain, Aged),
            (at(61), plain, Aged),
            (at(61), strict, Due),
            (Facts { is_quick: true, ..at(61) }, plain, Due),
            (Facts { is_quick: true, ..at(61) }, path, Aged),
            (Facts { was_caught_changing: true, ..at(61) }, plain, Due),
            (at(3601), plain, Due),
            (at(3601), provider, Aged),
            (at(half_a_day.as_secs()), provider, Stale),
            (at(half_a_day.as_secs()), path, Aged),
            (Facts { failures: 1, is_quick: true, ..at(59) }, plain, Fresh),
            (Facts { failures: 1, is_quick: true, ..at(7200) }, plain, Aged),
            (Facts { failures: 3, ..at(239) }, plain, Fresh),
            (Facts { failures: 40, ..at(3601) }, plain, Aged),
            (Facts { failures: 1, has_values: false, is_quick: true, ..at(61) }, plain, Due),
            (Facts { failures: 1, has_values: false, unconfirmed_for: half_a_day, ..at(61) }, plain, Aged),
            (Facts { failures: 1, unconfirmed_for: half_a_day, ..at(1) }, plain, Stale),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(decide(facts, caller), wanted, "row {row}");
        }
    }
}
