//! Answering a call from the record of a launch with another PATH.
//!
//! The call then stands in for that launch, and only its answer is adapted. Nothing ever runs with an entry of PATH
//! that the call itself lacks: that may be a folder of another project.

use bstr::ByteSlice;

use super::lookup::{Found, Lookup, Mode};
use super::policy::{Needs, State};
use crate::cache::Run;
use crate::cache::diff::EnvDiff;
use crate::cache::layer::{Change, Layer};
use crate::cache::store::Tier;
use crate::model::error::Result;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};

pub(super) fn serves(diff: &EnvDiff, launch: &Vars) -> bool {
    let path = launch.get("PATH").unwrap_or_default();
    diff.launch_path.as_ref().zip(diff.path()).is_some_and(|(own, result)| own.serves(path, result))
}

/// How a call takes another launch's record.
pub(super) struct Loan {
    /// The environment to look the record up for, and the one to run on.
    pub env: Vars,
    pub runs_on: Vars,
    /// What the cache has for `env`.
    pub found: Option<Found>,
}

/// `None` if no record can serve the lookup.
pub(super) fn borrow(lookup: &Lookup, mode: Mode) -> Result<Option<Loan>> {
    let Some((env, runs_on)) = choose(lookup) else { return Ok(None) };
    let found = lookup.on(&env).find(mode)?;
    let answers = found.as_ref().is_some_and(|found| found.state <= State::Aged) && mode != Mode::Refresh;
    if answers || mode == Mode::Cached || env == runs_on {
        return Ok(Some(Loan { env, runs_on, found }));
    }
    let found = lookup.on(&runs_on).find(mode)?;
    Ok(Some(Loan { env: runs_on.clone(), runs_on, found }))
}

/// The lookup's environment with a record's PATH, and with those of its entries that the lookup has too.
fn choose(lookup: &Lookup) -> Option<(Vars, Vars)> {
    let (own, mut chosen) = (path_list::entries(lookup.env), None);
    let persistent = (lookup.needs != Needs::All).then_some(Tier::Persistent);
    let tiers = [Tier::Memory, Tier::Runtime].into_iter().chain(persistent);
    for stored in tiers.flat_map(|tier| lookup.context.cache.store.variants(tier, &lookup.key)) {
        let Some(path) = &stored.record.diff.launch_path else { continue };
        let mut env = lookup.env.clone();
        env.set("PATH", &path.value);
        if env == *lookup.env || !stored.record.holds_for(&env) || !serves(&stored.record.diff, lookup.env) {
            continue;
        }
        let (entries, mut runs_on) = (path_list::entries(&env), env.clone());
        if entries.iter().all(|entry| own.contains(entry)) {
            return Some((env, runs_on));
        }
        runs_on.set("PATH", path_list::join(entries.iter().filter(|entry| own.contains(entry))));
        chosen.get_or_insert((env, runs_on));
    }
    chosen
}

/// The record of a project's layer, which may be for another PATH. `run` is given the environment to run on.
pub(super) fn obtain(lookup: &Lookup, mode: Mode, run: &dyn Fn(&Vars) -> Run) -> Result<Option<Found>> {
    let own = lookup.find(mode)?;
    if own.is_none()
        && let Some(Loan { env, runs_on, found }) = borrow(lookup, mode)?
        && let Some(found) = lookup.on(&env).obtain_after(found, mode, &mut |_| run(&runs_on))?
        && (env == *lookup.env || serves(&found.stored.record.diff, lookup.env))
    {
        return Ok(Some(found));
    }
    lookup.obtain_after(own, mode, &mut |_| run(lookup.env))
}

/// Makes a layer that [`serves`] `launch` what a run on that would give.
pub(super) fn adapt(layer: &mut Layer, launch: &Vars) {
    let (Some(record), Some(path)) = (layer.record().cloned(), launch.get("PATH")) else { return };
    let Some((own, result)) = record.diff.launch_path.as_ref().zip(record.diff.path()) else { return };
    if own.value == path {
        return;
    }
    // Some tools keep a copy of the PATH that they found.
    for value in layer.changes.iter_mut().filter_map(|change| change.value.as_mut()) {
        if !own.unused.is_empty() && bytes::of(value).contains_str(bytes::of(&own.value)) || *value == own.value {
            *value = bytes::os(bytes::of(value).replace(bytes::of(&own.value), bytes::of(path)));
        }
    }
    let result = own.result_for(path, result);
    layer.changes.retain(|change| change.name != "PATH" || !change.applies());
    if result != path && !record.diff.withheld.iter().any(|name| name == "PATH") {
        layer.changes.push(Change::new("PATH".as_ref(), Some(&result)));
    }
}
