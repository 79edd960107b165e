//! Keeping values out of the paths that are stored.
//!
//! A start-up file may test a path that it built from a secret, and inputs are listed and stored under the home
//! folder. Watching the nearest folder that exists, for names that start alike, sees the same changes.

use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use super::file::{Check, Dependency, PathFingerprint};
use crate::model::bytes;

pub(crate) fn hide_values(inputs: &mut [PathFingerprint], values: &[&OsStr]) {
    for input in inputs.iter_mut().filter(|input| input.was_absent()) {
        if let Some(mut wider) = without_values(input, values) {
            // The path may have appeared since the run.
            if input.check() == Check::Changed {
                wider.invalidate();
            }
            *input = wider;
        }
    }
}

fn without_values(input: &PathFingerprint, values: &[&OsStr]) -> Option<PathFingerprint> {
    const SHORTEST_SECRET: usize = 8;
    let path = bytes::of(input.path());
    let appears = |value: &&&OsStr| {
        value.len() >= SHORTEST_SECRET && path.windows(value.len()).any(|part| part == bytes::of(value))
    };
    values.iter().find(appears)?;
    let existing = input.path().ancestors().find(|folder| folder.exists())?;
    let is_exposed = |value: &&OsStr| {
        let looks_like_a_folder =
            Path::new(value).ancestors().any(|it| it.parent().is_some() && it.is_absolute() && it.exists());
        let value = bytes::of(value);
        let reaches_past_the_disk = path.rfind(value).is_some_and(|at| at + value.len() > bytes::of(existing).len());
        reaches_past_the_disk && !looks_like_a_folder
    };
    let starts =
        values.iter().filter(appears).filter(|value| is_exposed(value)).filter_map(|value| path.find(bytes::of(value)));
    let first = starts.min()?;
    let known = path[..first].get(bytes::of(existing).len()..).unwrap_or_default();
    let known =
        known.split(|&byte| std::path::is_separator(byte.into())).find(|name| !name.is_empty()).unwrap_or_default();
    Some(PathFingerprint::take(Dependency::matching(
        existing,
        &format!("{}*", glob::Pattern::escape(&known.to_str_lossy())),
    )))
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
        assert_eq!(inputs[0].dependency, Dependency::matching(folder.path(), "seen-*"));
        std::fs::write(tested, "").unwrap();
        assert_eq!(inputs[0].check(), Check::Changed);
    }
}
