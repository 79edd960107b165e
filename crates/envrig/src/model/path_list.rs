//! PATH as a list: splitting, joining and comparing it.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::model::vars::Vars;

/// Where the shell layer's PATH came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathSource {
    /// It is the launch's own: the shell layer is off, or was not needed.
    Inherited,
    /// The login shell gave it.
    LoginShell,
    /// The shell gave no answer, so well-known tool folders stand in.
    FallbackDirs,
    /// The Windows registry gave it.
    Registry,
}

impl PathSource {
    /// The stable name: `inherited`, `login-shell`, `fallback-dirs` or `registry`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Inherited => "inherited",
            Self::LoginShell => "login-shell",
            Self::FallbackDirs => "fallback-dirs",
            Self::Registry => "registry",
        }
    }
}

pub(crate) fn split(value: &OsStr) -> Vec<PathBuf> {
    if value.is_empty() { Vec::new() } else { std::env::split_paths(value).collect() }
}

pub(crate) fn entries(env: &Vars) -> Vec<PathBuf> {
    env.get("PATH").map(split).unwrap_or_default()
}

/// Joins entries in order, without repeats. One that holds the separator cannot be written, and is left out.
pub(crate) fn join<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> OsString {
    let mut seen = HashSet::new();
    let kept = entries.into_iter().filter(|entry| std::env::join_paths([entry]).is_ok() && seen.insert(*entry));
    std::env::join_paths(kept).unwrap_or_default()
}

/// The entries of `after` that `before` does not account for. Of repeats, those are the first ones.
pub(crate) fn added(before: &[PathBuf], mut after: Vec<PathBuf>) -> Vec<PathBuf> {
    for entry in before {
        if let Some(at) = after.iter().rposition(|other| other.as_os_str() == entry.as_os_str()) {
            after.remove(at);
        }
    }
    after
}

/// Whether PATH is what a launcher gives: nothing but the system's own folders.
pub(crate) fn is_bare(env: &Vars) -> bool {
    entries(env).iter().all(|entry| is_systems(entry))
}

pub(crate) fn is_systems(entry: &Path) -> bool {
    const SYSTEM: &[&str] = &[
        "/bin",
        "/sbin",
        "/usr/bin",
        "/usr/sbin",
        "/usr/local/bin",
        "/usr/local/sbin",
        "/usr/games",
        "/usr/local/games",
        "/snap/bin",
    ];
    SYSTEM.iter().any(|system| entry == Path::new(system))
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_launchers_path_is_bare() {
        assert!(is_bare(&Vars::from_iter([("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")])));
        assert!(is_bare(&Vars::default()));
        assert!(!is_bare(&Vars::from_iter([("PATH", "/opt/homebrew/bin:/usr/bin")])));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn joining_loses_nothing_repeats_nothing_and_keeps_the_order(entries in prop::collection::vec("/[a-d]/?", 0..12)) {
            let entries: Vec<PathBuf> = entries.into_iter().map(PathBuf::from).collect();
            let first_places: Vec<usize> =
                split(&join(&entries)).iter().map(|kept| entries.iter().position(|entry| entry == kept).unwrap()).collect();
            prop_assert!(first_places.is_sorted_by(|one, next| one < next));
            prop_assert_eq!(first_places.len(), entries.iter().collect::<HashSet<_>>().len());
        }
    }
}
