//! The one call that changes the host's own PATH.

use super::Rig;
use crate::model::error::Result;
use crate::model::path_list;
use crate::model::path_list::PathSource;
use crate::model::pattern::Pattern;
use crate::resolve::options::Options;

/// When [`fix_path`] acts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// At every start.
    Always,
    /// Only if PATH holds nothing but the system's own folders, as it does from a dock or a service.
    Bare,
}

/// Gives this process the PATH of the user's terminal, for code that finds programs by itself. PATH only grows.
///
/// It is instant once any launch has probed, after a reboot too. Should the result be due for a refresh, that runs
/// on a thread, which starts only after PATH is set.
///
/// ```no_run
/// // SAFETY: this is the top of `main`, so no other thread exists.
/// if let Err(error) = unsafe { envrig::fix_path(envrig::When::Bare) } {
///     eprintln!("{error}");
/// }
/// ```
///
/// # Errors
/// The settings are broken, or no home folder is known. PATH is unchanged then.
///
/// # Safety
/// As for [`std::env::set_var`]: no other thread may use the environment meanwhile.
pub unsafe fn fix_path(when: When) -> Result<PathSource> {
    let rig = Rig::builder().refresh_in_background(false).build()?;
    // On Windows no PATH is recognisably bare, and the registry is cheap to read.
    if when == When::Bare && cfg!(unix) && !path_list::is_bare(rig.0.launch()) {
        return Ok(PathSource::Inherited);
    }
    let environment =
        rig.resolve_with(rig.0.any_folder(), &Options::new().project(false).only(Pattern::new("PATH")?))?;
    if let Some(path) = environment.get("PATH") {
        // SAFETY: the caller vouches that no other thread uses the environment.
        unsafe { std::env::set_var("PATH", path) };
    }
    if environment.wants_refresh() {
        rig.warm();
    }
    Ok(environment.path_source())
}
