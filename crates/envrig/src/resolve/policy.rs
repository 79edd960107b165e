//! What the settings let the cache keep, and for how long a record answers.

use std::ffi::OsString;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::cache::diff::{EnvDiff, SavedState};
use crate::cache::record::Record;
use crate::model::pattern::{Pattern, first_match};
use crate::settings::Settings;

/// Values older than this are not given out again without a new run.
const LONGEST_AGE: Duration = Duration::from_secs(12 * 3600);
/// How long a failed run stands for its next tries, while no input changes.
const BACK_OFF: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Fresh,
    /// No input has changed, but it is past `max_age`.
    Aged,
    /// Out of date. Only [`Mode::Cached`](super::Mode::Cached) returns such a record.
    Stale,
}

/// Which of a layer's values the caller has a use for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Needs {
    All,
    /// A record that holds nothing else will do. Those outlive a reboot.
    PathOnly,
}

/// The state of a record none of whose inputs has changed. `timeout` is what this caller would grant a new run.
pub(super) fn state_of(record: &Record, needs: Needs, timeout: Duration, settings: &Settings) -> State {
    let age = record.age();
    if withholds_too_much(&record.diff, settings) {
        return State::Stale;
    }
    if let Some(failure) = &record.failure {
        let deserves_a_retry = age > BACK_OFF || timeout.as_millis() as u64 > failure.timeout;
        return if deserves_a_retry { State::Stale } else { State::Fresh };
    }
    if record.diff.watched.as_ref().is_some_and(|watched| *watched != settings.cache.watch) {
        return State::Stale;
    }
    // The limit is for tokens that expire. A PATH may wait for its refresh.
    if age > LONGEST_AGE && needs == Needs::All {
        return State::Stale;
    }
    if age > settings.cache.max_age.min(LONGEST_AGE) { State::Aged } else { State::Fresh }
}

/// Whether the settings keep any value off the disk.
pub(super) fn restricts_storage(settings: &Settings) -> bool {
    !settings.cache.store_values || !settings.shell.deny.is_empty()
}

/// Whether it holds values that the settings keep off the disk.
pub(super) fn violates(diff: &EnvDiff, settings: &Settings) -> bool {
    if !restricts_storage(settings) {
        return false;
    }
    !settings.cache.store_values && !diff.path_only
        || diff.changes.iter().any(|change| is_denied(change, settings))
        || has_a_state_of_other_settings(diff, settings)
}

/// Of the settings that decide what a saved state may hold.
pub(super) fn hash(settings: &Settings) -> u64 {
    let patterns: Vec<&str> = settings.shell.deny.iter().map(Pattern::as_str).collect();
    xxh3_64(format!("{} {}", settings.cache.store_values, patterns.join(" ")).as_bytes())
}

fn has_a_state_of_other_settings(diff: &EnvDiff, settings: &Settings) -> bool {
    diff.state.as_ref().and_then(|state| state.policy).is_some_and(|policy| policy != hash(settings))
}

pub(super) fn withhold_denied_values(diff: &mut EnvDiff, settings: &Settings) {
    let denied = diff.changes.extract_if(.., |change| is_denied(change, settings));
    diff.withheld.extend(denied.map(|(name, _)| name));
    // Only a command line needs the state, so only that has the shell start again.
    if has_a_state_of_other_settings(diff, settings) {
        diff.state = Some(SavedState::default());
    }
}

/// Whether it lacks a value that the settings no longer deny.
pub(super) fn withholds_too_much(diff: &EnvDiff, settings: &Settings) -> bool {
    diff.withheld.iter().any(|name| first_match(&settings.shell.deny, name).is_none())
}

fn is_denied((name, value): &(OsString, Option<OsString>), settings: &Settings) -> bool {
    value.is_some() && first_match(&settings.shell.deny, name).is_some()
}
