//! The shell layer on Windows: the registry, which is read at every call, and PowerShell's profiles, which are cached.

use xxhash_rust::xxh3::xxh3_64;

use super::lookup::{Found, Kind, LAST_GOOD, Lookup, Mode};
use super::nesting::Inherited;
use super::policy::{self, Caller, Needs, State};
use super::shell_layer::{ShellLayer, Use};
use super::{Context, LiveSettings};
use crate::cache::Run;
use crate::cache::layer::Layer;
use crate::cache::store::{Store, Stored};
use crate::login::profile::{self, Profiles};
use crate::login::windows::{self, Reading};
use crate::model::bytes;
use crate::model::error::Result;
use crate::model::path_list::PathSource;

pub(super) fn obtain(
    context: &Context,
    inherited: &Inherited,
    live: &LiveSettings,
    needs: Needs,
    mode: Mode,
) -> Result<ShellLayer> {
    let (launch, places) = (&*inherited.clean, context.places());
    let reading = Reading::of_the_registry(launch, &places.home);
    let registry = from_registry(reading.clone(), context, inherited);
    let settings = registry.layer.diff().map_or(Ok(live.at_launch.clone()), |diff| live.under(diff))?;
    let shell = windows::chosen_shell(&reading.env, &settings, &places.home);
    let profiles = Profiles::of(shell, &reading.env, &places.home);
    let Some(profiles) = profiles.filter(|_| settings.shell.enabled && reading.diagnostics.is_empty()) else {
        return Ok(registry);
    };

    // A record holds the registry's values too, so it is for one state of the registry.
    let prefix = format!("{}-{:016x}", Layer::SHELL, reading.id);
    let key = format!("{prefix}{:016x}", xxh3_64(&[bytes::of(&profiles.program), bytes::of(&places.home)].join(&0)));
    let outer = inherited.outer.as_ref().and_then(|outer| outer.unchanged_record(Layer::SHELL, &context.cache));
    if let Some(stored) = outer.filter(|stored| stored.file.starts_with(&key)) {
        let caller = Caller { needs, is_strict: false, is_for_a_provider: false, timeout: settings.shell.timeout };
        if policy::state_when_nested(&stored.record, caller, &settings, &context.cache.store) == State::Fresh {
            return Ok(ShellLayer { usage: Use::AlreadyApplied, ..from_record(Found { stored, state: State::Fresh }) });
        }
    }
    let lookup = Lookup { context, layer: Layer::SHELL, kind: Kind::Shell(live), key, env: launch, needs };
    let found = lookup.obtain(mode, &mut |timeout| {
        remove_records_of_an_older_registry(&context.cache.store, &prefix);
        let mut run = profiles.layer(reading.clone(), launch, places, timeout.max(settings.shell.timeout));
        if let Ok(settings) = live.under(&run.diff) {
            profile::watch_also(&mut run, &settings.cache.watch, &places.home);
        }
        run
    })?;
    Ok(found.map_or(ShellLayer { state: State::Stale, record: None, ..registry }, from_record))
}

/// They may hold a secret that was deleted from it.
fn remove_records_of_an_older_registry(store: &Store, current: &str) {
    for Stored { file, .. } in store.all() {
        if file.split('-').next() == Some(Layer::SHELL) && !file.starts_with(current) {
            store.remove(&file);
        }
    }
}

fn from_registry(mut reading: Reading, context: &Context, inherited: &Inherited) -> ShellLayer {
    // No file has this name. A nested call compares the id with that of its own reading.
    let record = (format!("{}-registry", Layer::SHELL), reading.id);
    let (source, diagnostics) = (reading.source, std::mem::take(&mut reading.diagnostics));
    let is_whole = diagnostics.is_empty();
    let is_applied = is_whole && inherited.outer.as_ref().is_some_and(|outer| outer.records.contains(&record));
    let diff = reading.into_diff(&inherited.clean, context.places(), false);
    ShellLayer {
        layer: Layer::from_run(Layer::SHELL, Run { diff, ..Run::default() }),
        usage: if is_applied { Use::AlreadyApplied } else { Use::Apply },
        source,
        state: State::Fresh,
        diagnostics,
        record: is_whole.then_some(record),
    }
}

fn from_record(Found { stored: Stored { record, file, .. }, state }: Found) -> ShellLayer {
    let is_fallback = record.diff.fallback;
    let instead = if is_fallback { "the registry's environment stands in" } else { LAST_GOOD };
    let failure = record.failure.as_ref().map(|failure| failure.diagnostic.clone().and(instead));
    ShellLayer {
        usage: Use::Apply,
        source: if is_fallback { PathSource::Registry } else { PathSource::LoginShell },
        state,
        record: (!file.is_empty() && failure.is_none()).then_some((file, record.id)),
        diagnostics: failure.into_iter().collect(),
        layer: Layer::from_record(Layer::SHELL, record),
    }
}
