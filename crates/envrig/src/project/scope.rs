//! The project around a folder as a whole, for what has no file of its own to decide on: the user's folder hooks, and
//! the tools that a summary asks.

use std::path::Path;

use super::trust::{TrustRecord, Verdict};

/// `folder` and those above it that belong to the same project, nearest first.
///
/// They end at a repository's root, so a decision never covers another repository below it. The home folder and those
/// above it hold many projects, and belong to none.
pub(crate) fn folders<'a>(folder: &'a Path, home: &Path) -> Vec<&'a Path> {
    let mut found = Vec::new();
    for folder in folder.ancestors().take_while(|it| it.parent().is_some() && !home.starts_with(it)) {
        found.push(folder);
        if is_repository(folder) {
            break;
        }
    }
    found
}

pub(crate) fn is_repository(folder: &Path) -> bool {
    folder.join(".git").symlink_metadata().is_ok()
}

/// The nearest decision among `folders`, and its place there. One that cannot be read may be a denial.
pub(crate) fn decision(folders: &[&Path], trust: &TrustRecord) -> Option<(usize, Verdict)> {
    let verdict = |folder| trust.verdict(folder).unwrap_or(Some(Verdict::Denied));
    folders.iter().enumerate().find_map(|(at, folder)| Some((at, verdict(folder)?)))
}
