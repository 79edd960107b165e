//! The shell's saved state: its functions, aliases and unexported variables, from the same start as its layer.
//!
//! A probe only has the state [`keep`]t. The first command line that needs it has [`scripts`] made from it.

pub(crate) mod scripts;

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use crate::cache::diff::{EnvDiff, SavedState};
use crate::cache::states::StateFolder;
use crate::model::bytes;
use crate::model::codec::{Blob, Codec};
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::shell::state::{Definition, ShellState};

/// The state itself, in its folder.
const STATE: &str = "state";
/// A shorter value is too likely to stand in some function by chance.
const SHORTEST_SECRET: usize = 8;

/// Takes out of a new diff's state what the settings deny, and moves it to the runtime folder if they allow that.
pub(crate) fn keep(diff: &mut EnvDiff, launch: &Vars, settings: &Settings, policy: u64, runtime: &Path) {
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
        let name = StateFolder::name_for(policy, &saved.inline.0);
        if StateFolder::create(runtime, &name).and_then(|folder| folder.write(STATE, &saved.inline.0)).is_ok() {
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

/// Removes each denied variable, and whatever spells out the value of one.
fn withhold<'a>(state: &mut ShellState, exported: impl Iterator<Item = (&'a OsStr, &'a OsStr)>, deny: &[Pattern]) {
    let is_denied = |name: &OsStr| first_match(deny, name).is_some();
    let mut secrets: Vec<Vec<u8>> =
        exported.filter(|(name, _)| is_denied(name)).map(|(_, value)| bytes::of(value).to_vec()).collect();
    secrets.extend(state.variables.extract_if(.., |it| is_denied(&it.name)).map(|it| it.plain_value().to_vec()));
    // A pattern such as `NVM_*` also matches folders, which are no secret, and which many functions name.
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET && !secret.starts_with(b"/"));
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
