//! Where in a project the user's folder hooks would act, and whether they may.

use std::path::{Path, PathBuf};

use super::trust::Verdict;
use super::{as_argument, foreign};
use crate::inputs::Dependency;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::folder_use::Sought;
use crate::sys::private_folder::is_ours;

/// Something in a project that the shell looks for.
pub(crate) struct Find {
    /// How many folders above the asked one it is.
    pub depth: usize,
    /// A file, or the folder itself if its path is what counts.
    pub path: PathBuf,
}

impl Find {
    pub fn is_foreign(&self) -> bool {
        [self.path.symlink_metadata(), self.path.metadata()].iter().flatten().any(|found| !is_ours(found))
    }
}

/// What `folders`, which are nearest first, hold of `sought`. This is on the cached path: one `stat` for each.
pub(crate) fn find(folders: &[&Path], sought: &Sought) -> Vec<Find> {
    let mut found = Vec::new();
    for (depth, folder) in folders.iter().enumerate() {
        for name in &sought.names {
            let path = match name.to_str().filter(|name| name.contains('*')) {
                Some(glob) => Dependency::matching(folder, glob).names().first().map(|name| folder.join(name)),
                None => Some(folder.join(name)).filter(|path| path.exists()),
            };
            found.extend(path.map(|path| Find { depth, path }));
        }
        if sought.has_a_place_at(folder) {
            found.push(Find { depth, path: folder.into() });
        }
    }
    found
}

/// Why the hooks do not run in a project that is not denied, if there is anything to say. None stops `--strict`.
pub(crate) fn warning(found: &[Find], folders: &[&Path], verdict: Option<Verdict>) -> Option<Diagnostic> {
    if let Some(find) = found.iter().find(|find| find.is_foreign()) {
        return Some(foreign(&find.path).into_warning());
    }
    let nearest = found.iter().min_by_key(|find| find.depth).filter(|_| verdict != Some(Verdict::Allowed))?;
    let message = format!("not allowed, so your shell's hooks did not run for {}", shown(&nearest.path));
    let folder = as_argument(folders[nearest.depth]);
    let fix = format!("If you trust it, run `envrig allow -C {folder}`; `envrig deny` stops this warning");
    Some(Diagnostic::warning("hooks-not-allowed", message).with_fix(fix))
}
