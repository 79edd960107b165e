//! Pairing a run with inputs that were the same when it read them.
//!
//! Fingerprints are taken after the run. A file that was saved in between would pair old values with new content, and
//! that answer would stay cached. So such a run is repeated, once.

use super::Run;
use crate::inputs::PathFingerprint;
use crate::inputs::Use;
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
            if matches!(first.run.inputs.paths.usage(&first.paths[at].dependency), Use::Read(_)) {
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
    let (mut paths, mut touched) = (Vec::new(), Vec::new());
    for dependency in run.inputs.paths.iter() {
        let path = PathFingerprint::take_after(dependency.clone(), &paths);
        let usage = run.inputs.paths.usage(dependency);
        let is_touched = match run.inputs.paths.written_until(&dependency.path) {
            // Only what came after the run's own change is an edit.
            Some(Some(done)) => dependency.touched_since(done.max(start)),
            Some(None) => false,
            None => dependency.touched_since(start),
        };
        if is_touched && usage == Use::Guessed {
            // The program keeps notes there, which would be new after every terminal.
            continue;
        }
        touched.extend(is_touched.then_some(paths.len()));
        paths.push(path);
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
    match second.run.inputs.paths.usage(&path.dependency) {
        // A program of the start-up may make the file anew each time, but does so before it is read.
        Use::Read(Some(read)) => path.dependency.touched_since(read),
        Use::Read(None) => second.run.inputs.paths.written_until(&path.dependency.path).is_none(),
        // What changes in both runs is the run's own work too.
        Use::Guessed | Use::Used => !first.touched.contains(&before),
    }
}
