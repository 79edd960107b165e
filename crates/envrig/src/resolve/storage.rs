//! What the settings let the cache keep, and removing what a new result replaces.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64;

use crate::cache::diff::{EnvDiff, SavedState};
use crate::cache::layer::Layer;
use crate::cache::record::Record;
use crate::cache::store::{Store, Stored, Tier};
use crate::inputs::PathFingerprint;
use crate::inputs::file::Check;
use crate::model::definition::{Defines, Definition};
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use crate::settings::Settings;

/// Stores as much of the record as the settings allow, as the one that `key` has for `env`.
pub(super) fn keep(store: &Store, key: &str, env: &Vars, mut record: Record, settings: &Settings) -> Stored {
    withhold_denied_values(&mut record.diff, settings);
    let record = Arc::new(record);
    let add = |tier: Tier, record: &Arc<Record>| store.add(tier, key, env, record).ok();
    let file = if settings.cache.store_values {
        add(Tier::Runtime, &record)
    } else {
        add(Tier::Runtime, &Arc::new(record.path_only(env)))
    };
    let is_on_disk = file.is_some() && settings.cache.store_values;
    if !is_on_disk || store.variant(Tier::Memory, key, env).is_some() {
        add(Tier::Memory, &record);
    }
    if is_the_shells(key) && !record.diff.fallback && record.checks.restriction.is_none() {
        store.note_the_session_folder();
        let mut persistent = record.path_only(env);
        if settings.cache.store_values {
            persistent.diff.add_tools_of(&record.diff);
        }
        persistent.forget_passing_inputs(&store.places.runtime);
        add(Tier::Persistent, &Arc::new(persistent));
    }
    store.prune();
    if restricts_storage(settings) {
        remove_what_violates(store, settings);
        // Another version heeds the settings too, once it has read them.
        store.remove_unreadable(saved_at(&store.places.settings));
        crate::cache::states::retain(&store.places.runtime, hash(settings));
    }
    Stored { record, tier: Tier::Runtime, file: file.unwrap_or_default() }
}

pub(super) fn remove_what_violates(store: &Store, settings: &Settings) {
    store.retain(|diff| !violates(diff, settings));
    store.retain_persistent(|diff| !violates(diff, settings));
}

/// Now, for a file that is not there.
fn saved_at(file: &Path) -> SystemTime {
    file.metadata().and_then(|found| found.modified()).unwrap_or_else(|_| SystemTime::now())
}

fn is_the_shells(key: &str) -> bool {
    key.split('-').next() == Some(Layer::SHELL)
}

/// Removes the values that `new` replaces, which may be a deleted secret: those of the record before it, and of every
/// other record that rests on what one of the `changed` inputs was.
pub(super) fn remove_replaced(store: &Store, old: &Record, changed: &[&PathFingerprint], new: &Record) {
    let changed: BTreeSet<&Path> = changed.iter().map(|input| input.path()).collect();
    if let Some(last_edit) = changed.iter().filter(|_| new.diff.watched.is_some()).map(|it| saved_at(it)).max() {
        store.remove_unreadable(last_edit);
    }
    let is_outdated = |input: &PathFingerprint| changed.contains(input.path()) && input.check() == Check::Changed;
    let state_of = |record: &Record| record.diff.state.as_ref().map(|state| state.folder.clone());
    let (mut unused, mut used) = (BTreeSet::from_iter(state_of(old)), BTreeSet::from_iter(state_of(new)));
    for Stored { record, file, .. } in store.all() {
        if record.created == new.created || !record.paths.iter().any(is_outdated) {
            used.extend(state_of(&record));
        } else if is_the_shells(&file) {
            // What it has learnt of its inputs stays.
            unused.extend(state_of(&record));
            let _ = store.replace(Tier::Runtime, &file, &Arc::new(record.path_only(&Vars::default())));
        } else {
            store.remove(&file);
        }
    }
    #[cfg(unix)]
    for folder in unused.difference(&used).filter(|folder| !folder.is_empty()) {
        crate::login::saved::retire(folder, new.diff.state.as_ref(), &store.places.runtime);
    }
}

/// Removes the records of the project in `folder`.
pub(crate) fn remove_project(store: &Store, folder: &Path) {
    for Stored { record, file, .. } in store.all() {
        if !is_the_shells(&file) && record.paths.iter().any(|input| input.path().starts_with(folder)) {
            store.remove(&file);
        }
    }
}

/// Whether the settings keep any value off the disk.
fn restricts_storage(settings: &Settings) -> bool {
    !settings.cache.store_values || !settings.shell.deny.is_empty()
}

/// Whether it holds values that the settings keep off the disk.
pub(super) fn violates(diff: &EnvDiff, settings: &Settings) -> bool {
    if !restricts_storage(settings) {
        return false;
    }
    let has_more_than_path = !diff.path_only || diff.changes.iter().any(|(name, _)| !name.eq_ignore_ascii_case("PATH"));
    !settings.cache.store_values && has_more_than_path
        || diff.changes.iter().any(|change| is_denied(change, settings))
        || diff.definitions.iter().any(|definition| defines_a_denied_name(definition, settings))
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
    let denied: Vec<_> = diff.changes.extract_if(.., |change| is_denied(change, settings)).collect();
    // A variable of the shell's own may be a copy of one of them.
    let values = || denied.iter().filter_map(|(_, value)| value.as_ref());
    diff.definitions.retain(|it| it.defines != Defines::Variable || !values().any(|value| it.holds(value)));
    let variables = diff.definitions.extract_if(.., |definition| defines_a_denied_name(definition, settings));
    diff.withheld.extend(variables.map(|definition| definition.name));
    diff.withheld.extend(denied.into_iter().map(|(name, _)| name));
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

fn defines_a_denied_name(definition: &Definition, settings: &Settings) -> bool {
    definition.defines == Defines::Variable && first_match(&settings.shell.deny, &definition.name).is_some()
}
