//! A trace as a call tree: the line behind each step, and the time that it took.

use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Step;
use crate::model::origin::{Location, Statement};
use crate::shell::Bytes;
use crate::shell::inputs::glob;
use crate::shell::text::{self, Dialect};

pub(crate) struct Timeline<'a> {
    pub steps: &'a [Step],
    /// For each step, the one that called, sourced or evaluated it.
    pub parents: Vec<Option<usize>>,
    /// For each step, the one whose file and line stand for it.
    places: Vec<Option<usize>>,
    home: &'a Path,
}

impl<'a> Timeline<'a> {
    /// `own` is the probe's folder, whose files are not the user's.
    pub fn new(steps: &'a [Step], home: &'a Path, own: &Path) -> Self {
        let mut timeline = Self { steps, parents: parents(steps), places: Vec::with_capacity(steps.len()), home };
        // Functions that generated code defines have no lines of their own: the step that ran that code.
        let mut generated: FxHashMap<Bytes, usize> = FxHashMap::default();
        let mut last_piped = None;
        // A trace has one allocation for each file. Whether that is a real one, and whether it is a pipe.
        let mut kinds: FxHashMap<*const Path, (bool, bool)> = FxHashMap::default();
        for (index, step) in steps.iter().enumerate() {
            let kind_of = |file: &Path| {
                let piped = glob::is_volatile(file);
                (!piped && !file.starts_with(own) && home.join(file).is_file(), piped)
            };
            let (real, piped) =
                step.file.as_deref().map_or((false, false), |file| *kinds.entry(file).or_insert_with(|| kind_of(file)));
            let parent = timeline.parents[index];
            let definer =
                step.function.as_ref().and_then(|name| generated.get(name).copied().or(last_piped.filter(|_| piped)));
            let place = match parent {
                _ if real && definer.is_none() && !parent.is_some_and(|parent| steps[parent].runs("eval")) => {
                    Some(index)
                }
                _ => parent.and_then(|parent| timeline.places[parent]).or(definer.and_then(|at| timeline.places[at])),
            };
            timeline.places.push(place);
            if step.runs("eval") {
                let code = text::commands(&step.command().get(1..).unwrap_or_default().join(&b' '), Dialect::Posix);
                generated.extend(code.into_iter().filter_map(|command| Some((command.function?, index))));
            } else if piped && step.function.is_none() {
                last_piped = Some(index);
            }
        }
        timeline
    }

    pub fn location(&self, index: usize) -> Option<Location> {
        let step = &self.steps[self.places[index]?];
        Some(Location::new(self.home.join(step.file.as_ref()?).components().as_path(), step.line))
    }

    /// The step itself, then those that led to it.
    pub fn chain(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&at| self.parents[at])
    }

    /// Where the trace ends, or was at a given time.
    pub fn location_at(&self, time: u64) -> Option<Location> {
        let last = self.steps.iter().rposition(|step| step.at <= time)?;
        self.chain(last).find_map(|index| self.location(index))
    }

    /// The first line on the way out that stands in a file itself, not in a function.
    pub fn caller(&self, index: usize) -> Option<Location> {
        let outside = |&place: &usize| self.steps[place].function.is_none();
        self.chain(index).filter_map(|at| self.places[at]).find(outside).and_then(|place| self.location(place))
    }

    pub(super) fn statement(&self, index: usize, unsets: bool) -> Option<Statement> {
        let location = self.location(index)?;
        let caller = self.caller(index).filter(|caller| *caller != location);
        let at = Some(self.steps[index].at.saturating_sub(self.steps[0].at));
        Some(Statement { loaded_by: self.loaders(index), location, caller, unsets, at })
    }

    /// The lines of other files that sourced the one where a step's [`caller`](Self::caller) is, innermost first.
    fn loaders(&self, index: usize) -> Vec<Location> {
        let outside =
            self.chain(index).filter_map(|at| self.places[at]).filter(|&at| self.steps[at].function.is_none());
        let mut lines: Vec<Location> = outside.filter_map(|place| self.location(place)).collect();
        lines.dedup_by(|outer, inner| outer.file == inner.file);
        lines.split_off(lines.len().min(1))
    }

    /// Each step, with the time until the next. The last one gets what is left of a start that took `whole`.
    pub fn durations(&self, whole: Duration) -> impl Iterator<Item = (usize, Duration)> {
        let end = self.steps.first().map_or(0, |first| first.at + whole.as_micros() as u64);
        let ends = self.steps.iter().skip(1).map(|next| next.at).chain([end]);
        self.steps.iter().zip(ends).map(|(step, end)| Duration::from_micros(end.saturating_sub(step.at))).enumerate()
    }

    /// The line that a step's time is charged to, and the outermost line in another file that led there.
    pub fn cost_centre(&self, index: usize) -> Option<(Location, Option<Location>)> {
        let outermost = self.chain(index).filter_map(|at| self.location(at)).last()?;
        let line = self.caller(index).unwrap_or_else(|| outermost.clone());
        let via = Some(outermost).filter(|outermost| outermost.file != line.file);
        Some((line, via))
    }
}

fn parents(steps: &[Step]) -> Vec<Option<usize>> {
    let (mut main, mut subshell): (Vec<usize>, Option<Vec<usize>>) = (Vec::new(), None);
    let parent = |(index, step): (usize, &Step)| {
        // A subshell's steps come before the command that holds them, and must not end that command's callers.
        if !step.in_subshell {
            subshell = None;
        }
        let stack = if step.in_subshell { subshell.get_or_insert_with(|| main.clone()) } else { &mut main };
        stack.truncate(stack.iter().position(|&open| steps[open].depth >= step.depth).unwrap_or(stack.len()));
        let parent = stack.last().copied();
        stack.push(index);
        parent
    };
    steps.iter().enumerate().map(parent).collect()
}
