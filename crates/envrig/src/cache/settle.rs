//! Pairing a run with inputs that were the same when it read them.
//!
//! Fingerprints are taken after the run. A file that was saved in between would pair old values with new content, and
//! that answer would stay cached. So such a run is repeated, once.

use super::Run;
use crate::inputs::PathFingerprint;
use crate::model::own::LOG;
use crate::sys::clock;

/// A run, and what its paths were like afterwards.
pub(super) struct Settled {
    pub run: Run,
    pub paths: Vec<PathFingerprint>,
    /// The places in `paths` of those that changed while it ran.
    touched: Vec<usize>,
}

pub(super) fn run(layer: &mut dyn FnMut() -> Run) -> Settled {
    let mut first = once(layer);
    if first.touched.is_empty() {
        return first;
    }
    if first.run.failure.is_some() {
        // A hang is not paid for twice. It is only remembered less long.
        for &at in &first.touched {
            if first.run.inputs.paths.is_edited(&first.paths[at].dependency) {
                first.paths[at].invalidate();
            }
        }
        return first;
    }
    tracing::debug!(target: LOG, "an input changed during the run, so it is repeated");
    let mut second = once(layer);
    for at in std::mem::take(&mut second.touched) {
        if was_changed_from_outside(&second.paths[at], &first, &second) {
            second.paths[at].invalidate();
        }
    }
    second
}

fn once(layer: &mut dyn FnMut() -> Run) -> Settled {
    let start = clock::dividing_moment();
    let run = layer();
    // Fingerprints come first: an edit after them shows either here or at the next check.
    let paths: Vec<PathFingerprint> = run.inputs.paths.iter().cloned().map(PathFingerprint::take).collect();
    let mut touched = Vec::new();
    for (at, path) in paths.iter().enumerate() {
        if !run.inputs.paths.is_written_by_the_run(&path.dependency) && path.dependency.touched_since(start) {
            touched.push(at);
        }
    }
    Settled { run, paths, touched }
}

/// For a path that changed during the second run.
fn was_changed_from_outside(path: &PathFingerprint, first: &Settled, second: &Settled) -> bool {
    // What has a new name in each run is the run's own work.
    let Some(before) = first.paths.iter().position(|other| other.dependency == path.dependency) else { return false };
    if first.paths[before].saw_the_same_as(path) {
        return false;
    }
    // So is what changes in both runs, unless it is a file that people edit.
    second.run.inputs.paths.is_edited(&path.dependency) || !first.touched.contains(&before)
}
