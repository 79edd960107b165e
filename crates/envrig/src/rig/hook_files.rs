//! The part of a [`Project`](super::project::Project) that the shell's folder hooks would act on.

use std::path::{Path, PathBuf};

use super::project::ProjectFile;
use crate::model::error::Result;
use crate::resolve::{Base, Context};

/// Each file with the folder that holds it, and the folder of a decision that would outrank one on those.
type Found = (Vec<(PathBuf, ProjectFile)>, Option<PathBuf>);

#[cfg(unix)]
pub(super) fn find(context: &Context, base: &Base, folder: &Path) -> Result<Found> {
    use super::project::Trust;
    use crate::cache::layer::Layer;
    use crate::project::plan::is_disabled;
    use crate::project::trust::Verdict;
    use crate::resolve::Mode;
    use crate::resolve::hooks::Finds;

    let is_off = is_disabled(&base.settings, Layer::HOOKS);
    let mode = if is_off { Mode::Cached } else { Mode::Refresh };
    let Some(finds) = Finds::of(context, base, folder, mode) else { return Ok(Found::default()) };
    let (at, verdict) = finds.decision.unzip();
    let mut files = Vec::new();
    for find in &finds.found {
        let trust = match verdict {
            Some(Verdict::Denied) => Trust::Denied,
            _ if is_off => Trust::Disabled,
            _ if find.is_foreign() => Trust::Refused,
            Some(Verdict::Allowed) => Trust::Allowed,
            _ => Trust::Blocked,
        };
        let file = ProjectFile { path: find.path.clone(), layer: Layer::HOOKS, trust };
        files.push((finds.folders[find.depth].to_owned(), file));
    }
    let nearer = at.filter(|&at| finds.found.first().is_some_and(|nearest| at < nearest.depth));
    Ok((files, nearer.map(|at| finds.folders[at].to_owned())))
}

/// No shell is started there.
#[cfg(not(unix))]
pub(super) fn find(_context: &Context, _base: &Base, _folder: &Path) -> Result<Found> {
    Ok(Found::default())
}
