//! Keeping values out of the paths that are stored.
//!
//! A start-up file may test a path that it built from a secret, and inputs are listed and stored under the home
//! folder. Watching the nearest folder that exists, for a name with the same hash, sees the same changes.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use super::file::{Check, Dependency, PathFingerprint};
use crate::model::bytes;

const SHORTEST_SECRET: usize = 8;

/// What to watch in place of a dependency whose missing names, or whose filter, may be secret.
pub(crate) fn without_secrets(dependency: &Dependency, is_secret: &dyn Fn(&[u8]) -> bool) -> Option<Dependency> {
    let is_filter_secret = dependency.filter.globs().iter().any(|glob| is_secret(glob.as_bytes()));
    if !is_filter_secret && !dependency.path.iter().any(|name| is_secret(bytes::of(name))) {
        return None;
    }
    let existing = dependency.path.ancestors().find(|folder| folder.symlink_metadata().is_ok())?;
    let missing: Vec<&OsStr> = dependency.path.strip_prefix(existing).ok()?.iter().collect();
    match missing.first() {
        None if is_filter_secret => Some(Dependency::listing(existing)),
        _ if !is_filter_secret && !missing.iter().any(|name| is_secret(bytes::of(name))) => None,
        // A dangling link is a name already, and its target may appear anywhere.
        _ if !existing.is_dir() => Some(Dependency::kind(existing)),
        Some(first) if !is_secret(bytes::of(first)) => Some(Dependency::kind(existing.join(first))),
        first => Some(Dependency::hashed(existing, [bytes::of(first?)].into_iter())),
    }
}

/// Does that for the paths that hold one of these values, or a part of one.
pub(crate) fn hide_values(inputs: &mut [PathFingerprint], values: &[&OsStr]) {
    let values: Vec<&OsStr> =
        values.iter().copied().filter(|value| (SHORTEST_SECRET..4096).contains(&value.len())).collect();
    for input in inputs.iter_mut().filter(|input| input.was_absent()) {
        let path = bytes::of(input.path());
        let appears = |value: &&&OsStr| bytes::has(path, bytes::of(value));
        let secrets: Vec<&&OsStr> = values.iter().filter(appears).filter(|value| !looks_like_a_folder(value)).collect();
        if secrets.is_empty() {
            continue;
        }
        let overlaps =
            |name: &[u8], value: &[u8]| !name.is_empty() && (name.contains_str(value) || value.contains_str(name));
        let is_secret = |name: &[u8]| {
            secrets.iter().any(|value| {
                value.as_encoded_bytes().split_str("/").any(|part| !part.is_empty() && overlaps(name, part))
            })
        };
        if let Some(wider) = without_secrets(&input.dependency, &is_secret) {
            let mut wider = PathFingerprint::take(wider);
            // The path may have appeared since the run.
            wider.notes = input.notes;
            wider.notes.is_in_doubt |= input.check() == Check::Changed;
            *input = wider;
        }
    }
}

fn looks_like_a_folder(value: &OsStr) -> bool {
    Path::new(value).ancestors().any(|it| it.parent().is_some() && it.is_absolute() && it.exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_holds_a_value_is_followed_without_being_named() {
        let folder = tempfile::tempdir().unwrap();
        let tested = folder.path().join("seen-canary-value");
        let mut inputs = [PathFingerprint::take(Dependency::kind(&tested))];
        hide_values(&mut inputs, &["canary-value".as_ref()]);
        assert!(inputs[0].path() == folder.path() && !format!("{:?}", inputs[0]).contains("canary"));
        std::fs::write(folder.path().join("seen-other"), "").unwrap();
        assert_ne!(inputs[0].check(), Check::Changed);
        std::fs::write(tested, "").unwrap();
        assert_eq!(inputs[0].check(), Check::Changed);
    }
}
