//! The shell layer of one call: an outer call's, the cache's, or a new one.

use super::lookup::Mode;
use super::nesting::Inherited;
use super::policy::{Needs, State};
use super::{Context, LiveSettings};
use crate::cache::layer::Layer;
use crate::login;
use crate::model::error::{Diagnostic, Result};
use crate::model::path_list::PathSource;
use crate::sys::scratch;

/// What is left to do with the shell layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Apply,
    /// An outer call has applied this very layer to the launch.
    AlreadyApplied,
    /// The settings turn it off, or a start-up file made this call.
    Off,
}

pub(super) struct ShellLayer {
    pub layer: Layer,
    pub usage: Use,
    pub source: PathSource,
    pub state: State,
    pub diagnostics: Vec<Diagnostic>,
    /// The record's file and id, for the marker.
    pub record: Option<(String, u64)>,
}

impl ShellLayer {
    pub fn obtain(
        context: &Context,
        inherited: &Inherited,
        live: &LiveSettings,
        needs: Needs,
        mode: Mode,
    ) -> Result<Self> {
        #[cfg(unix)]
        if let Some(outer) = &inherited.outer
            && let Some(stored) = outer.unchanged_record(Layer::SHELL, &context.cache)
            && let Some(layer) = unix::reuse(stored, context, &inherited.clean, live, needs, mode)?
        {
            return Ok(layer);
        }
        if scratch::is_inside_a_probe(context.launch()) || !live.at_launch.shell.enabled {
            return Ok(Self::off());
        }
        #[cfg(unix)]
        return unix::obtain(context, &inherited.clean, live, needs, mode);
        #[cfg(windows)]
        {
            // The registry is not cached, so these make no difference.
            let _ = (needs, mode);
            Ok(from_registry(context, inherited))
        }
    }

    pub fn off() -> Self {
        Self {
            layer: Layer::new(Layer::SHELL, Vec::new()),
            usage: Use::Off,
            source: PathSource::Inherited,
            state: State::Fresh,
            diagnostics: Vec::new(),
            record: None,
        }
    }
}

#[cfg(windows)]
fn from_registry(context: &Context, inherited: &Inherited) -> ShellLayer {
    let read = login::windows::read_layer(&inherited.clean, context.places());
    // No file has this name. A nested call compares the id with that of its own reading.
    let record = (format!("{}-registry", Layer::SHELL), read.id);
    let is_whole = read.diagnostics.is_empty();
    let is_applied = is_whole && inherited.outer.as_ref().is_some_and(|outer| outer.records.contains(&record));
    ShellLayer {
        layer: Layer::from_run(Layer::SHELL, read.run),
        usage: if is_applied { Use::AlreadyApplied } else { Use::Apply },
        source: read.source,
        state: State::Fresh,
        diagnostics: read.diagnostics,
        record: is_whole.then_some(record),
    }
}

#[cfg(unix)]
mod unix {
    use super::*;
    use crate::cache::diff::EnvDiff;
    use crate::cache::layer::Change;
    use crate::cache::store::Stored;
    use crate::model::bytes;
    use crate::model::pattern::first_match;
    use crate::model::vars::Vars;
    use crate::resolve::lookup::{Found, Kind, Lookup};
    use crate::resolve::policy;

    /// The layer that an outer call has applied, unless it is too old for this call, or not what this call asks for.
    pub fn reuse(
        outer: Stored,
        context: &Context,
        launch: &Vars,
        live: &LiveSettings,
        needs: Needs,
        mode: Mode,
    ) -> Result<Option<ShellLayer>> {
        let settings = live.under(&outer.record.diff)?;
        let is_passed = |name: &std::ffi::OsString| first_match(&settings.shell.pass, name).is_some();
        if live.overrides.shell.is_some() || outer.record.diff.ignored.iter().any(is_passed) {
            return Ok(None);
        }
        let mut state = policy::state_of(&outer.record, needs, settings.shell.timeout, &settings);
        // Inside a probe, no shell can be started to renew it.
        if scratch::is_inside_a_probe(context.launch()) {
            state = State::Fresh;
        }
        let answers = match state {
            State::Fresh => true,
            // A nested call's refresh has another launch, and so a record of its own. This one answers until then.
            State::Aged if mode != Mode::Refresh => {
                obtain(context, launch, live, needs, Mode::Cached)?.state == State::Stale
            }
            State::Aged | State::Stale => false,
        };
        Ok(answers.then(|| ShellLayer { usage: Use::AlreadyApplied, ..from_stored(outer, state) }))
    }

    pub fn obtain(
        context: &Context,
        launch: &Vars,
        live: &LiveSettings,
        needs: Needs,
        mode: Mode,
    ) -> Result<ShellLayer> {
        // `chooser` is the layer whose start-up files moved the settings to ones that name another shell, or pass other names.
        let look_up = |chooser: Option<&EnvDiff>| -> Result<Option<Found>> {
            let settings = chooser.map_or(Ok(live.at_launch.clone()), |chooser| live.under(chooser))?;
            let moved = chooser.and_then(|chooser| chooser.settings_file.as_ref());
            let identity = login::unix::identity(launch, context.places(), &settings)
                ^ moved.map_or(0, |file| xxhash_rust::xxh3::xxh3_64(bytes::of(file)));
            let key = format!("{}-{identity:016x}", Layer::SHELL);
            let lookup = Lookup { context, layer: Layer::SHELL, kind: Kind::Shell(live), key, env: launch, needs };
            lookup.obtain(mode, &mut |timeout| {
                let mut settings = (*settings).clone();
                if chooser.is_none() {
                    settings.shell.timeout = timeout;
                }
                let mut run = login::unix::run(launch, context.places(), &settings);
                // Those settings stay in force, though this shell's start-up files may not lead to them.
                if let Some(chooser) = chooser {
                    run.diff.settings_file.clone_from(&chooser.settings_file);
                    run.diff.state_folder = run.diff.state_folder.or_else(|| chooser.state_folder.clone());
                }
                if let Ok(settings) = live.under(&run.diff) {
                    login::unix::watch_also(&mut run, &settings.cache.watch, &context.places().home);
                }
                run
            })
        };
        let mut found = look_up(None)?;
        // A first start-up that timed out may have got as far as moving the settings, to ones that grant more time.
        if let Some(first) = &found
            && let Some(failure) = &first.stored.record.failure
            && live.under(&first.stored.record.diff)?.shell.timeout.as_millis() as u64 > failure.timeout
        {
            found = look_up(None)?;
        }
        if let Some(first) = &found
            && let moved = live.under(&first.stored.record.diff)?
            && (moved.shell.program != live.at_launch.shell.program || moved.shell.pass != live.at_launch.shell.pass)
        {
            let second = look_up(Some(&first.stored.record.diff))?;
            found = second.map(|second| Found { state: second.state.max(first.state), ..second });
        }
        if let Some(found) = found {
            return Ok(from_stored(found.stored, found.state));
        }
        let path = login::unix::path_without_a_shell(launch, &context.places().home);
        Ok(ShellLayer {
            layer: Layer::new(Layer::SHELL, vec![Change::new("PATH".as_ref(), Some(&path))]),
            usage: Use::Apply,
            source: PathSource::FallbackDirs,
            state: State::Stale,
            ..ShellLayer::off()
        })
    }

    fn from_stored(Stored { record, file, .. }: Stored, state: State) -> ShellLayer {
        let (mut diagnostics, is_fallback) = (record.diff.diagnostics.clone(), record.diff.fallback);
        if let Some(failure) = &record.failure {
            let instead = match (is_fallback, failure.diagnostic.code()) {
                (true, "shell-timeout") => "what it had set until then is used, and well-known tool folders stand in",
                (true, _) => "well-known tool folders stand in",
                (false, _) => "its last good result is used",
            };
            diagnostics.push(failure.diagnostic.clone().and(instead));
        }
        let is_reusable = !file.is_empty() && record.failure.is_none();
        ShellLayer {
            usage: Use::Apply,
            source: if is_fallback { PathSource::FallbackDirs } else { PathSource::LoginShell },
            state,
            diagnostics,
            record: is_reusable.then_some((file, record.id)),
            layer: Layer::from_record(Layer::SHELL, record),
        }
    }
}
