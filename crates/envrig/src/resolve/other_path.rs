//! Answering a call from the record of a launch with another PATH.
//!
//! The call then stands in for that launch: it checks and traces the record with the record's own PATH. Only its answer
//! is adapted.

use bstr::ByteSlice;

use super::lookup::{Found, Lookup, Mode};
use super::policy::Needs;
use crate::cache::Run;
use crate::cache::diff::EnvDiff;
use crate::cache::layer::{Change, Layer};
use crate::cache::store::Tier;
use crate::model::bytes;
use crate::model::error::Result;
use crate::model::vars::Vars;

pub(super) fn serves(diff: &EnvDiff, launch: &Vars) -> bool {
    let path = launch.get("PATH").unwrap_or_default();
    diff.launch_path.as_ref().zip(diff.path()).is_some_and(|(own, result)| own.serves(path, result))
}

/// The lookup's launch with the PATH of a record that can serve it.
pub(super) fn launch_that_serves(lookup: &Lookup) -> Option<Vars> {
    let tiers =
        [Tier::Memory, Tier::Runtime].into_iter().chain((lookup.needs == Needs::PathOnly).then_some(Tier::Persistent));
    for stored in tiers.flat_map(|tier| lookup.context.cache.store.variants(tier, &lookup.key)) {
        let Some(own) = &stored.record.diff.launch_path else { continue };
        let mut other = lookup.env.clone();
        other.set("PATH", &own.value);
        if other != *lookup.env && stored.record.holds_for(&other) && serves(&stored.record.diff, lookup.env) {
            return Some(other);
        }
    }
    None
}

/// The record of a project's layer, which may be for another PATH. `run` is given the environment to run on.
pub(super) fn obtain(lookup: &Lookup, mode: Mode, run: &dyn Fn(&Vars) -> Run) -> Result<Option<Found>> {
    let own = lookup.find(mode)?;
    if own.is_none()
        && let Some(other) = launch_that_serves(lookup)
        && let Some(found) = lookup.on(&other).obtain(mode, &mut |_| run(&other))?
        && serves(&found.stored.record.diff, lookup.env)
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
