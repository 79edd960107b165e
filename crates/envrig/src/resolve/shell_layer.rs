//! The shell layer of one call: an outer call's, the cache's, or a new one.

use super::lookup::Mode;
use super::nesting::Inherited;
use super::policy::{Needs, State};
use super::{Context, LiveSettings};
use crate::cache::layer::Layer;
#[cfg(unix)]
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
        let launch = &login::unix::launch_for_the_shell(&inherited.clean, context.places());
        #[cfg(unix)]
        if let Some(outer) = &inherited.outer
            && let Some(stored) = outer.unchanged_record(Layer::SHELL, &context.cache)
            && let Some(layer) = unix::reuse(stored, context, launch, live, needs, mode)?
        {
            return Ok(layer);
        }
        if scratch::is_inside_a_probe(context.launch()) || !live.at_launch.shell.enabled {
            return Ok(Self::off());
        }
        #[cfg(unix)]
        return unix::obtain(context, launch, live, needs, mode);
        #[cfg(windows)]
        super::windows_layer::obtain(context, inherited, live, needs, mode)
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

#[cfg(unix)]
mod unix {
    use std::sync::Arc;
    use std::time::{Duration, SystemTime};

    use super::*;
    use crate::cache::Run;
    use crate::cache::checks::Trace;
    use crate::cache::diff::EnvDiff;
    use crate::cache::layer::Change;
    use crate::cache::record::Record;
    use crate::cache::store::Stored;
    use crate::login::unix::Login;
    use crate::model::bytes;
    use crate::model::pattern::first_match;
    use crate::model::vars::Vars;
    use crate::resolve::lookup::{Found, Kind, LAST_GOOD, Lookup};
    use crate::resolve::other_path::{self, Loan};
    use crate::resolve::policy::{self, Caller};
    use crate::resolve::tracer::{self, Tracer};
    use crate::settings::Settings;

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
        let caller = Caller { needs, is_strict: false, is_for_a_provider: false, timeout: settings.shell.timeout };
        let mut state = policy::state_when_nested(&outer.record, caller, &settings, &context.cache.store);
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
            State::Aged | State::Due | State::Stale => false,
        };
        if !answers {
            return Ok(None);
        }
        let (file, record) = (outer.file.clone(), Arc::clone(&outer.record));
        let mut shell = ShellLayer { usage: Use::AlreadyApplied, ..from_stored(outer, state) };
        if Tracer::is_needed(&record, SystemTime::now()) && !scratch::is_inside_a_probe(context.launch()) {
            let question = Question { context, launch, live, needs, mode, asked: SystemTime::now() };
            let tracer = question.tracer(file.split('.').next().unwrap_or_default(), &settings, &record)?;
            shell.layer = shell.layer.with_trace(tracer.map(|tracer| tracer.for_an_outer_call(file, record)));
        }
        Ok(Some(shell))
    }

    pub fn obtain(
        context: &Context,
        launch: &Vars,
        live: &LiveSettings,
        needs: Needs,
        mode: Mode,
    ) -> Result<ShellLayer> {
        let question = Question { context, launch, live, needs, mode, asked: SystemTime::now() };
        let mut layer = question.ask(None)?;
        // A first start-up that timed out may have got as far as moving the settings, to ones that grant more time.
        if let Some(record) = layer.as_ref().and_then(|first| first.layer.record())
            && let Some(failure) = &record.failure
            && live.under(&record.diff)?.shell.timeout.as_millis() as u64 > failure.timeout
        {
            layer = question.ask(None)?;
        }
        if let Some(first) = &layer
            && let Some(chooser) = first.layer.diff()
            && let moved = live.under(chooser)?
            && (moved.shell.program != live.at_launch.shell.program || moved.shell.pass != live.at_launch.shell.pass)
        {
            let second = question.ask(Some(chooser))?;
            layer = second.map(|second| ShellLayer { state: second.state.max(first.state), ..second });
        }
        if let Some(layer) = layer {
            return Ok(layer);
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

    /// One call's question for the shell layer.
    struct Question<'a> {
        context: &'a Context,
        launch: &'a Vars,
        live: &'a LiveSettings,
        needs: Needs,
        mode: Mode,
        asked: SystemTime,
    }

    impl Question<'_> {
        /// `chooser` is a layer whose start-up files moved the settings to ones that name another shell, or pass other
        /// names.
        fn ask(&self, chooser: Option<&EnvDiff>) -> Result<Option<ShellLayer>> {
            let Self { context, launch, live, needs, .. } = *self;
            let settings = chooser.map_or(Ok(live.at_launch.clone()), |chooser| live.under(chooser))?;
            let moved = chooser.and_then(|chooser| chooser.settings_file.as_ref());
            let identity = login::unix::identity(launch, context.places(), &settings)
                ^ moved.map_or(0, |file| xxhash_rust::xxh3::xxh3_64(bytes::of(file)));
            let key = format!("{}-{identity:016x}", Layer::SHELL);
            let lookup = Lookup { context, layer: Layer::SHELL, kind: Kind::Shell(live), key, env: launch, needs };
            let own = lookup.find(self.mode)?;
            if own.is_none()
                && let Some(Loan { env, runs_on, found }) = other_path::borrow(&lookup, self.mode)?
            {
                let question = Question { launch: &runs_on, ..*self };
                let answer = question.answer(&lookup.on(&env), found, &settings, chooser)?;
                // A new start may have found a use for what differs.
                let serves = |shell: &ShellLayer| shell.layer.diff().is_some_and(|it| other_path::serves(it, launch));
                if let Some(mut shell) = answer.filter(|shell| env == *launch || serves(shell)) {
                    other_path::adapt(&mut shell.layer, launch);
                    return Ok(Some(shell));
                }
            }
            self.answer(&lookup, own, &settings, chooser)
        }

        /// `found` is what the cache has.
        fn answer(
            &self,
            lookup: &Lookup,
            found: Option<Found>,
            settings: &Settings,
            chooser: Option<&EnvDiff>,
        ) -> Result<Option<ShellLayer>> {
            let capture = &mut |timeout| self.capture(settings, timeout, chooser);
            let mut found = lookup.obtain_after(found, self.mode, capture)?;
            // A trace may find that a file was saved meanwhile, which calls for a second round.
            for _ in 0..2 {
                let is_due = |found: &&Found| self.mode == Mode::Refresh && is_to_be_traced(&found.stored, lookup);
                let Some(record) = found.as_ref().filter(is_due).map(|found| Arc::clone(&found.stored.record)) else {
                    break;
                };
                if let Some(tracer) = self.tracer(&lookup.key, settings, &record)? {
                    tracer.run(record, false);
                }
                found = lookup.obtain(Mode::Wait, capture)?;
            }
            let Some(Found { stored, state }) = found else { return Ok(None) };
            let record = Arc::clone(&stored.record);
            let is_traced_next = is_to_be_traced(&stored, lookup) && !stored.file.is_empty();
            let mut shell = from_stored(stored, if is_traced_next { state.max(State::Aged) } else { state });
            if state != State::Stale && Tracer::is_needed(&record, self.asked) {
                let tracer = self.tracer(&lookup.key, settings, &record)?;
                shell.layer = shell.layer.with_trace(tracer.map(|tracer| tracer.when_asked(record)));
            }
            Ok(Some(shell))
        }

        fn capture(&self, settings: &Settings, timeout: Duration, chooser: Option<&EnvDiff>) -> Run {
            let (mut settings, places) = (settings.clone(), self.context.places());
            if chooser.is_none() {
                settings.shell.timeout = timeout;
            }
            let in_background = self.mode == Mode::Refresh;
            let mut run =
                Login { launch: self.launch, places, settings: &settings, traced: false, in_background }.layer();
            // Those settings stay in force, though this shell's start-up files may not lead to them.
            if let Some(chooser) = chooser {
                run.diff.settings_file.clone_from(&chooser.settings_file);
                run.diff.state_folder = run.diff.state_folder.or_else(|| chooser.state_folder.clone());
            }
            if let Ok(settings) = self.live.under(&run.diff) {
                login::unix::watch_also(&mut run, &settings.cache.watch, &places.home);
            }
            run
        }

        /// `settings` are those that the shell was started by.
        fn tracer(&self, key: &str, settings: &Settings, record: &Record) -> Result<Option<Tracer>> {
            let (in_force, launch, mut settings) =
                (self.live.under(&record.diff)?, self.launch.clone(), settings.clone());
            settings.shell.timeout = in_force.shell.timeout * tracer::SLOWNESS;
            let in_background = self.mode == Mode::Refresh;
            let start = Box::new(move |context: &Context, record: &Record| {
                let detour = record.diff.folder_use.as_ref().and_then(|usage| usage.detour.as_ref());
                Login { launch: &launch, places: context.places(), settings: &settings, traced: true, in_background }
                    .layer_by(detour)
            });
            let (key, env) = (key.to_owned(), self.launch.clone());
            Ok(self.context.shared.upgrade().map(|context| Tracer { context, key, env, settings: in_force, start }))
        }
    }

    fn is_to_be_traced(stored: &Stored, lookup: &Lookup) -> bool {
        stored.record.checks.trace == Trace::Due && lookup.may_check(&stored.record)
    }

    fn from_stored(Stored { record, file, .. }: Stored, state: State) -> ShellLayer {
        let (mut diagnostics, is_fallback) = (record.diff.diagnostics.clone(), record.diff.fallback);
        if let Some(failure) = &record.failure {
            let instead = match (is_fallback, failure.diagnostic.code()) {
                (true, "shell-timeout") => "what it had set until then is used, and well-known tool folders stand in",
                (true, _) => "well-known tool folders stand in",
                (false, _) => LAST_GOOD,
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
