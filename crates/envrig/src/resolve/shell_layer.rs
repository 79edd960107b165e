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
            && let Some(stored) = outer.fresh_record(Layer::SHELL, &context.cache)
        {
            return Ok(Self { usage: Use::AlreadyApplied, ..unix::from_stored(stored, State::Fresh) });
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
    use crate::cache::layer::Change;
    use crate::cache::store::Stored;
    use crate::login::unix::Tracing;
    use crate::model::vars::Vars;
    use crate::resolve::lookup::{Kind, Lookup};

    pub fn obtain(
        context: &Context,
        launch: &Vars,
        live: &LiveSettings,
        needs: Needs,
        mode: Mode,
    ) -> Result<ShellLayer> {
        let (places, settings) = (context.places(), &live.at_launch);
        let lookup = Lookup {
            context,
            layer: Layer::SHELL,
            kind: Kind::Shell(live),
            key: format!("{}-{:016x}", Layer::SHELL, login::unix::identity(launch, places, settings)),
            env: launch,
            needs,
            timeout: settings.shell.timeout,
        };
        if let Some(found) =
            lookup.obtain(mode, &mut || login::unix::run(launch, places, settings, Tracing::On, None))?
        {
            return Ok(from_stored(found.stored, found.state));
        }
        let path = login::unix::path_without_a_shell(launch, &places.home);
        Ok(ShellLayer {
            layer: Layer::new(Layer::SHELL, vec![Change::new("PATH".as_ref(), Some(&path))]),
            usage: Use::Apply,
            source: PathSource::FallbackDirs,
            state: State::Stale,
            ..ShellLayer::off()
        })
    }

    pub fn from_stored(Stored { record, file, .. }: Stored, state: State) -> ShellLayer {
        let (mut diagnostics, is_fallback) = (record.diff.diagnostics.clone(), record.diff.fallback);
        if let Some(failure) = &record.failure {
            let instead = if is_fallback { "well-known tool folders stand in" } else { "its last good result is used" };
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
