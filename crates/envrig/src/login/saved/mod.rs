//! The shell's saved state: its functions, aliases and unexported variables, from the same start as its layer.
//!
//! A probe only has the state [`keep`]t. The first command line that needs it has [`scripts`] made from it.

pub(crate) mod reach;
pub(crate) mod scripts;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::cache::checks::{Part, PartKind};
use crate::cache::diff::{EnvDiff, SavedState};
use crate::cache::record::Record;
use crate::cache::states::StateFolder;
use crate::cache::store::Store;
use crate::model::bytes;
use crate::model::codec::{Blob, Codec};
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::shell::state::{Definition, ShellState, support_of};

/// The state itself, in its folder.
const STATE: &str = "state";
/// A shorter value is too likely to stand in some function by chance.
const SHORTEST_SECRET: usize = 8;

/// Takes out of a new diff's state what the settings deny, and moves it to the runtime folder if they allow that.
pub(crate) fn keep(diff: &mut EnvDiff, launch: &Vars, settings: &Settings, policy: u64, store: &Store) {
    let runtime = &store.places.runtime;
    let Some(saved) = diff.state.as_mut().filter(|saved| saved.policy.is_none()) else { return };
    saved.policy = Some(policy);
    if !settings.shell.deny.is_empty()
        && let Some(mut state) = load(saved, runtime)
    {
        let set = diff.changes.iter().filter_map(|(name, value)| Some((name.as_os_str(), value.as_deref()?)));
        withhold(&mut state, set.chain(launch.iter()), &settings.shell.deny);
        saved.inline = Blob(state.to_bytes());
    }
    if settings.cache.store_values {
        let name = StateFolder::name_for(policy, &store.generation(), &saved.inline.0);
        let write =
            |folder: StateFolder| folder.read(STATE).map_or_else(|| folder.write(STATE, &saved.inline.0), |_| Ok(()));
        if StateFolder::create(runtime, &name).and_then(write).is_ok() {
            (saved.folder, saved.inline) = (name, Blob::default());
        }
    }
}

/// `None` if it is gone or damaged.
pub(crate) fn load(saved: &SavedState, runtime: &Path) -> Option<ShellState> {
    if saved.folder.is_empty() {
        return ShellState::decode(&mut &saved.inline.0[..]);
    }
    ShellState::decode(&mut &StateFolder::open(runtime, &saved.folder).ok()?.read(STATE)?[..])
}

/// The unexported variables, functions and aliases in which two results differ.
pub(crate) fn differences(one: &EnvDiff, other: &EnvDiff, runtime: &Path) -> Vec<Part> {
    let [one, other] = [one, other].map(|diff| diff.state.as_ref().and_then(|state| load(state, runtime)));
    one.zip(other).map(|(one, other)| differing_parts(&one, &other)).unwrap_or_default()
}

fn differing_parts(one: &ShellState, other: &ShellState) -> Vec<Part> {
    let [one, other] = [one, other].map(|state| -> FxHashSet<_> {
        let lists = [
            (PartKind::Unexported, &state.variables),
            (PartKind::Function, &state.functions),
            (PartKind::Alias, &state.aliases),
        ];
        lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |it| (kind, &it.name, it.text()))).collect()
    });
    let names: BTreeSet<_> = one.symmetric_difference(&other).map(|&(kind, name, _)| (kind, name)).collect();
    names.into_iter().map(|(kind, name)| Part { kind, name: name.clone(), entry: 0 }).collect()
}

/// After a check, gives `new` the state of `previous` if they differ only in what is new in each shell, so that the
/// scripts which were made from it go on serving. Returns whether their functions and aliases are otherwise the same,
/// as far as is known.
pub(crate) fn reuse(previous: &Record, new: &mut EnvDiff, is_a_check: bool, runtime: &Path) -> bool {
    let (Some(old), Some(saved)) = (&previous.diff.state, &mut new.state) else { return true };
    // One that lacks what the settings deny cannot be compared.
    let Some((before, after)) = load(old, runtime).filter(|it| it.withheld.is_empty()).zip(load(saved, runtime)) else {
        return true;
    };
    let mut unexpected = differing_parts(&before, &after);
    unexpected.retain(|part| previous.checks.per_shell.binary_search(part).is_err());
    // What is new in each shell may be a token that expires.
    let age = runtime
        .join(&old.folder)
        .join(STATE)
        .metadata()
        .and_then(|it| it.modified())
        .ok()
        .and_then(|it| it.elapsed().ok());
    if unexpected.is_empty()
        && is_a_check
        && (&before.options, &before.settings, &before.version) == (&after.options, &after.settings, &after.version)
        && age.is_some_and(|age| age < Duration::from_secs(3600))
    {
        *saved = SavedState::new(before.to_bytes());
    }
    unexpected.iter().all(|part| part.kind == PartKind::Unexported)
}

/// Empties the folder of a state that `successor` replaces. The files of the functions that it has too stay, since a
/// command line that is running may still load them.
pub(crate) fn retire(folder: &str, successor: Option<&SavedState>, runtime: &Path) {
    let Ok(folder) = StateFolder::open(runtime, folder) else { return };
    let mut kept = BTreeSet::new();
    if let Some(state) = successor.and_then(|state| load(state, runtime))
        && let Some(shell) = support_of(&state.program)
    {
        kept.extend(state.functions.iter().filter_map(|function| shell.file_of(function)));
    }
    for name in folder.names().iter().filter(|name| !kept.contains(*name)) {
        let _ = folder.remove(name);
    }
    let _ = std::fs::remove_dir(folder.path());
}

/// Whether code that spells out this denied value is to be left out too. A pattern such as `NVM_*` also matches
/// folders, which are no secret, and which many functions name.
pub(crate) fn is_worth_a_search(value: &[u8]) -> bool {
    value.len() >= SHORTEST_SECRET && !value.starts_with(b"/")
}

/// Removes each denied variable, and whatever spells out the value of one.
fn withhold<'a>(state: &mut ShellState, exported: impl Iterator<Item = (&'a OsStr, &'a OsStr)>, deny: &[Pattern]) {
    let is_denied = |name: &OsStr| first_match(deny, name).is_some();
    let mut secrets: Vec<Vec<u8>> =
        exported.filter(|(name, _)| is_denied(name)).map(|(_, value)| bytes::of(value).to_vec()).collect();
    secrets.extend(state.variables.extract_if(.., |it| is_denied(&it.name)).map(|it| it.plain_value().to_vec()));
    secrets.retain(|secret| is_worth_a_search(secret));
    let holds_one = |it: &mut Definition| secrets.iter().any(|secret| it.text().contains_str(secret));
    for list in [&mut state.settings, &mut state.variables] {
        list.retain_mut(|it| !holds_one(it));
    }
    if secrets.iter().any(|secret| state.debug_trap.0.contains_str(secret)) {
        state.debug_trap = Blob::default();
    }
    for list in [&mut state.functions, &mut state.aliases] {
        state.withheld.extend(list.extract_if(.., holds_one).map(|it| it.name));
    }
}
