//! Pairing a run with inputs that were the same when it read them.
//!
//! Fingerprints are taken after the run. A file that was saved in between would pair old values with new content, so
//! it is in doubt, and the next call runs the layer again. What changes in every run is the run's own work.

use std::collections::HashMap;
use std::time::SystemTime;

use crate::inputs::file::{Basis, NOISY, Notes};
use crate::inputs::{Dependencies, Dependency, PathFingerprint};

/// An input to take a fingerprint of, with what is known of it.
pub(crate) struct Wanted {
    pub dependency: Dependency,
    pub basis: Basis,
    pub is_code: bool,
    /// The run is known to write it.
    pub is_written: bool,
}

pub(crate) fn wanted(paths: &Dependencies, basis: Basis) -> impl Iterator<Item = Wanted> {
    paths.iter().map(move |it| Wanted {
        dependency: it.clone(),
        basis,
        is_code: paths.is_code(it),
        is_written: paths.is_written(&it.path),
    })
}

/// Sorts them, and keeps the first of each.
fn once_each(mut all: Vec<Wanted>) -> Vec<Wanted> {
    all.sort_by(|one, other| one.dependency.cmp(&other.dependency));
    all.dedup_by(|later, first| {
        let is_same = later.dependency == first.dependency;
        first.is_code |= is_same && later.is_code;
        first.is_written |= is_same && later.is_written;
        is_same
    });
    all
}

fn by_dependency(paths: &[PathFingerprint]) -> HashMap<&Dependency, &PathFingerprint> {
    paths.iter().map(|path| (&path.dependency, path)).collect()
}

/// For a run that `began` then. `earlier` are those of the run before it. With `forgives`, data that changed
/// meanwhile is in no doubt: a trace will tell, or another run would trouble the user.
pub(crate) fn after_a_run(
    wanted: Vec<Wanted>,
    began: SystemTime,
    earlier: &[PathFingerprint],
    forgives: bool,
) -> Vec<PathFingerprint> {
    let (earlier, mut paths) = (by_dependency(earlier), Vec::new());
    for Wanted { dependency, basis, is_code, is_written } in once_each(wanted) {
        // The fingerprint comes first: an edit after it shows either here or at the next call.
        let mut path = PathFingerprint::take(dependency);
        let before = earlier.get(&path.dependency);
        let is_the_same = before.is_some_and(|before| before.saw_the_same_as(&path));
        let was_touched = !is_the_same && path.dependency.touched_since(began);
        let mut idle_changes = before.map_or(0, |before| before.notes.idle_changes);
        let is_again = was_touched && before.is_some_and(|before| before.notes.was_touched);
        if basis != Basis::Run && was_touched {
            // Until a trace has told whether the start-up writes the same each time, it is left alone.
            idle_changes = match is_code {
                false if is_again || is_written || forgives => NOISY,
                _ if is_again => idle_changes + 1,
                _ => idle_changes,
            };
        }
        let is_excused = is_written || idle_changes >= NOISY || is_again && !is_code;
        path.notes = Notes { basis, is_code, was_touched, is_in_doubt: was_touched && !is_excused, idle_changes };
        paths.push(path);
    }
    paths
}

/// What a traced start is held against.
#[cfg(unix)]
pub(crate) struct Capture<'a> {
    pub paths: &'a [PathFingerprint],
    pub began: SystemTime,
    /// The traced start gave the same values, so nothing that changed between the two has mattered.
    pub is_confirmed: bool,
}

/// The inputs of a capture, with those of `traced` in place of all that was guessed. That start `began` then.
#[cfg(unix)]
pub(crate) fn after_a_trace(capture: &Capture, traced: &super::Run, began: SystemTime) -> Vec<PathFingerprint> {
    let known = by_dependency(capture.paths);
    let mut paths: Vec<_> = capture.paths.iter().filter(|path| path.notes.basis == Basis::Run).cloned().collect();
    let found = traced.coarse_inputs.iter().flat_map(|inputs| wanted(&inputs.paths, Basis::Trace));
    for Wanted { dependency, basis, is_code, is_written } in found {
        let before = known.get(&dependency).copied();
        if let Some(before) = before.filter(|before| before.notes.basis == Basis::Run || !before.notes.was_touched) {
            // An edit since the capture shows as any other does.
            let notes = Notes { basis, is_code, ..before.notes };
            paths.extend((before.notes.basis != Basis::Run).then(|| before.with(notes)));
            continue;
        }
        let mut path = PathFingerprint::take(dependency);
        let is_the_same = before.is_some_and(|before| before.saw_the_same_as(&path));
        let was_touched = !is_the_same && path.dependency.touched_since(began);
        let is_made_first = traced.first_runs.get(path.path()).is_some_and(|&first_run| {
            !path.dependency.touched_since(crate::sys::clock::from_nanoseconds(first_run.saturating_mul(1000)))
        });
        let is_own = is_written
            || is_made_first
            || !is_code && (before.is_some() || path.dependency.aspect != crate::inputs::Aspect::Content);
        let is_in_doubt = match was_touched {
            true => !is_own,
            false => !capture.is_confirmed && !is_written && path.dependency.touched_since(capture.began),
        };
        let idle_changes = if was_touched && is_own { NOISY } else { 0 };
        path.notes = Notes { basis, is_code, was_touched, is_in_doubt, idle_changes };
        paths.push(path);
    }
    paths.sort_by(|one, other| one.dependency.cmp(&other.dependency));
    paths
}
