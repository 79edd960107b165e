//! Where in a project the user's folder hooks would act, and whether they may.

use std::path::{Path, PathBuf};

use super::trust::Verdict;
use super::{as_argument, foreign, scope};
use crate::inputs::Dependency;
use crate::model::bytes::{self, shown};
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
pub(crate) fn find(folders: &[&Path], sought: &Sought, home: &Path) -> Vec<Find> {
    let mut found = Vec::new();
    for (depth, folder) in folders.iter().enumerate() {
        for name in &sought.names {
            let path = match name.to_str().filter(|name| name.contains('*')) {
                Some(glob) => Dependency::matching(folder, glob).names().first().map(|name| folder.join(name)),
                None => Some(folder.join(name)).filter(|path| path.exists()),
            };
            found.extend(path.map(|path| Find { depth, path }));
        }
        if sought.has_a_place_at(folder, home) || sought.is_every_folder && scope::is_repository(folder) {
            found.push(Find { depth, path: folder.into() });
        }
    }
    found
}

/// Where the hooks are to run.
pub(crate) struct PlannedHooks {
    /// The nearest folder that holds what they look for, then those above it up to the allowed one. The folders below
    /// share its result.
    pub folders: Vec<PathBuf>,
    pub names: Vec<PathBuf>,
    /// The start-up files themselves would find something there.
    pub repeats_start_up: bool,
    /// Of the shell's hooks.
    pub id: u64,
    /// What the hooks look for is not known yet, so another folder may be the right one.
    pub is_provisional: bool,
}

impl PlannedHooks {
    pub fn identity(&self) -> Vec<u8> {
        let folder = self.folders.first().map(bytes::of).unwrap_or_default();
        [folder, &self.id.to_le_bytes(), &[u8::from(self.repeats_start_up)]].concat()
    }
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
