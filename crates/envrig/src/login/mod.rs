//! The bottom layer: what the user's login gives.
//!
//! On Unix, `unix` chooses the shell, has a `probe` start it, and merges its `path` with the launch's, with `lazy`
//! version managers' and with the `well_known` folders. The caller's own `activation` stays, and no value gains
//! `repeats`. The shell's functions and aliases are `saved` for command lines. In a sandbox that allows no probe, the
//! shell is only `piped`.
//! On Windows, `windows` reads the registry, and `registry` applies it as a new terminal does. PowerShell's
//! `profile` runs on top of that.

#[cfg(unix)]
mod activation;
#[cfg(unix)]
pub(crate) mod hooks;
#[cfg(unix)]
mod lazy;
#[cfg(unix)]
mod path;
#[cfg(unix)]
mod piped;
#[cfg(unix)]
pub(crate) mod probe;
#[cfg(windows)]
pub(crate) mod profile;
#[cfg(any(windows, test))]
mod registry;
#[cfg(unix)]
mod repeats;
#[cfg(unix)]
pub(crate) mod saved;
#[cfg(unix)]
pub(crate) mod unix;
#[cfg(unix)]
mod well_known;
#[cfg(windows)]
pub(crate) mod windows;

use crate::cache::diff::EnvDiff;
use crate::model::codec::{Blob, Codec};
use crate::model::origin::Details;
use crate::model::vars::Vars;
use crate::model::{bytes, deny};
use crate::sys::places::{self, Places};

/// What turns `launch` into `env`, less what the built-in deny list keeps out.
fn diff(launch: &Vars, env: &Vars, places: &Places, details: &Details) -> EnvDiff {
    let mut changes = launch.changes_to(env);
    // Some shells drop names that they cannot spell. No start-up file asked for that.
    changes.retain(|(name, value)| {
        name != crate::model::own::MARKER && (value.is_some() || bytes::is_identifier(bytes::of(name)))
    });
    let ignored = changes.extract_if(.., |(name, _)| deny::reason(name).is_some()).map(|(name, _)| name).collect();
    EnvDiff {
        ignored,
        changes,
        settings_file: Some(places::settings_file(env, &places.home)).filter(|file| *file != places.settings),
        state_folder: Some(places::state_folder(env, &places.home)).filter(|folder| *folder != places.state),
        details: Blob(details.to_bytes()),
        ..EnvDiff::default()
    }
}
