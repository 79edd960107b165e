//! Using the shell's saved state, which may be gone, damaged, or saved under other settings.

use std::sync::Arc;

use super::lookup::Mode;
use super::nesting::Inherited;
use super::policy::Needs;
use super::{Base, Context, LiveSettings, storage};
use crate::cache::diff::{EnvDiff, SavedState};
use crate::model::error::Result;
use crate::settings::Settings;

/// What `take` makes of the state of the layer `shell`. If it fails, it gets the cache's current state, and then that
/// of a new probe. `None` if even that has none.
pub(super) fn use_or_renew<T>(
    context: &Context,
    shell: &EnvDiff,
    settings: &Settings,
    take: &dyn Fn(&SavedState) -> Option<T>,
) -> Result<Option<T>> {
    let take = |diff: &EnvDiff| take(diff.state.as_ref().filter(|it| it.policy == Some(storage::hash(settings)))?);
    if let Some(taken) = take(shell) {
        return Ok(Some(taken));
    }
    let current = || {
        // The call may have chosen its own shell.
        let mut live = LiveSettings::load(context)?;
        if shell.settings_file.is_none() {
            live.at_launch = Arc::new(settings.clone());
        }
        Base::obtain(context, &Inherited::of(context), &live, Needs::All, Mode::Wait)
    };
    let base = current()?;
    let Some(diff) = base.shell.layer.diff().filter(|diff| diff.state.is_some()) else { return Ok(None) };
    if let Some(taken) = take(diff) {
        return Ok(Some(taken));
    }
    context.cache.store.forget(|other| other.state == diff.state);
    Ok(current()?.shell.layer.diff().and_then(take))
}
