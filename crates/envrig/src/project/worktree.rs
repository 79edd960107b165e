//! Git's linked worktrees, read from its files: no `git` is started.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::bytes;
use crate::sys::paths::canonical;
use crate::sys::private_folder::is_ours;
use crate::sys::text;

/// The one name that a folder has in all of its repository's worktrees: its path in the main one.
pub(crate) fn identity(folder: &Path) -> PathBuf {
    let in_main = || {
        let (root, is_linked) = checkout(folder)?;
        let shared = is_linked.then(|| shared_folder(root))??;
        Some(main_root(&shared).join(folder.strip_prefix(root).ok()?).components().collect())
    };
    in_main().unwrap_or_else(|| folder.to_owned())
}

/// The same folder in the repository's other worktrees, where it exists.
pub(crate) fn twins(folder: &Path) -> Vec<PathBuf> {
    let Some((root, is_linked)) = checkout(folder) else { return Vec::new() };
    let shared = if is_linked { shared_folder(root) } else { Some(root.join(".git")) };
    let (Some(shared), Ok(inner)) = (shared, folder.strip_prefix(root)) else { return Vec::new() };
    let entries = crate::sys::privacy::read_dir(shared.join("worktrees")).into_iter().flatten().flatten();
    let linked = entries.filter_map(|entry| Some(pointer(&entry.path().join("gitdir"), "")?.parent()?.to_owned()));
    let roots = linked.chain([main_root(&shared).to_owned()]);
    let twins = roots.filter_map(|root| canonical(root.join(inner)).ok());
    twins.filter(|twin| twin != folder && identity(twin) == identity(folder)).collect()
}

/// Where git keeps what all worktrees of a folder's repository share. A repository that holds the home folder is for
/// dotfiles, and does not count.
pub(super) fn git_folder(folder: &Path, home: &Path) -> Option<PathBuf> {
    let (root, is_linked) = checkout(folder).filter(|(root, _)| !home.starts_with(root))?;
    let git = root.join(".git");
    let elsewhere = is_linked.then(|| shared_folder(root).or_else(|| pointer(&git, "gitdir:"))).flatten();
    Some(elsewhere.unwrap_or(git))
}

/// The file that `git add` changes.
pub(crate) fn index(folder: &Path) -> Option<PathBuf> {
    let (root, is_linked) = checkout(folder)?;
    let git = root.join(".git");
    Some(if is_linked { pointer(&git, "gitdir:")? } else { git }.join("index"))
}

/// The root of the checkout, and whether its `.git` is a file that points elsewhere.
fn checkout(folder: &Path) -> Option<(&Path, bool)> {
    folder.ancestors().find_map(|root| Some((root, fs::symlink_metadata(root.join(".git")).ok()?.is_file())))
}

/// A bare repository has no main worktree, and stands for it.
fn main_root(shared: &Path) -> &Path {
    shared.parent().filter(|_| shared.ends_with(".git")).unwrap_or(shared)
}

/// The repository of a linked worktree. Any archive can hold a `.git` file, so the repository must point back.
fn shared_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    let own = pointer(&git, "gitdir:")?;
    let list = own.parent().filter(|list| list.ends_with("worktrees"))?;
    let is_known = pointer(&own.join("gitdir"), "")? == canonical(&git).ok()?;
    let shared = list.parent().filter(|shared| is_known && shared.join("HEAD").is_file())?;
    Some(shared.to_owned())
}

/// The path that one of git's one-line files names.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    fs::metadata(file).ok().filter(is_ours)?;
    let text = text::read_limited(file, 1 << 20).ok()?;
    canonical(file.parent()?.join(bytes::path(text.strip_prefix(prefix.as_bytes())?.trim_ascii()))).ok()
}
