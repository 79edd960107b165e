//! The statements behind each variable and each PATH entry.

use std::ffi::OsString;
use std::path::PathBuf;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Step;
use super::timeline::Timeline;
use crate::model::origin::{Details, Statement};
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::shell::Bytes;
use crate::shell::text::assignment::{self, Action, Assignment};
use crate::shell::text::{self, Dialect};

/// How many of the statements that set one name are kept: the last ones.
const MOST_STATEMENTS: usize = 32;

/// A step that assigned a name.
struct Assigned {
    step: usize,
    action: Action,
    /// It could have left the value that the name ended with.
    is_final: bool,
}

/// Adds the statements behind each name that is in `before` or `after`.
pub(crate) fn explain(timeline: &Timeline, before: &Vars, after: &Vars, set_assigns: bool, details: &mut Details) {
    let mut found: FxHashMap<OsString, Vec<Assigned>> = FxHashMap::default();
    let mut on_path = PathOrigins::new(before);
    let mut locals: FxHashSet<(Option<usize>, Bytes)> = FxHashSet::default();
    let exported: FxHashSet<&[u8]> = before.iter().chain(after.iter()).map(|(name, _)| bytes::of(name)).collect();
    for (index, step) in timeline.steps.iter().enumerate().filter(|(_, step)| !step.in_subshell) {
        let from_text = step.source.as_deref().filter(|_| step.is_untraced).map(assignment_words).unwrap_or_default();
        let words = if step.is_untraced { &from_text } else { step.command() };
        for assignment in assignment::of(words, set_assigns) {
            // fish adds these to PATH from a handler that it does not trace.
            if assignment.name == b"fish_user_paths" {
                on_path.take(
                    &Assignment { action: Action::Extends, values: assignment.values.clone(), ..assignment },
                    index,
                );
            }
            let name = assignment::exported_name(assignment.name);
            if !exported.contains(name) {
                continue;
            }
            let name = bytes::os(name);
            if assignment.is_local && step.function.is_some() {
                locals.insert((timeline.parents[index], assignment.name.to_vec()));
            }
            let is_local =
                timeline.chain(index).skip(1).any(|frame| locals.contains(&(Some(frame), assignment.name.to_vec())));
            if is_local || is_lent(step, assignment.name) {
                continue;
            }
            if name == "PATH" && !step.is_untraced {
                on_path.take(&assignment, index);
            }
            let is_final = step.is_untraced || gives(&assignment, after.get(&name).map(bytes::of));
            found.entry(name).or_default().push(Assigned { step: index, action: assignment.action, is_final });
        }
    }
    let mut statements = Vec::new();
    details.unexplained.retain(|name| !found.contains_key(name));
    for (name, all) in found {
        let (known, is_explained) = statements_of(timeline, all);
        details.unexplained.extend((!is_explained).then(|| name.clone()));
        statements.extend(known.into_iter().map(|(step, statement)| (step, name.clone(), statement)));
    }
    statements.sort_by(|one, other| (one.0, &one.1).cmp(&(other.0, &other.1)));
    details.statements.extend(statements.into_iter().map(|(_, name, statement)| (name, statement)));
    for entry in path_list::entries(after) {
        let statement = on_path.0.get(&entry).copied().flatten().and_then(|index| timeline.statement(index, false));
        details.path_entries.extend(statement.map(|statement| (entry, statement)));
    }
}

/// One name's statements whose place is known, and whether the last of them gave the value.
fn statements_of(timeline: &Timeline, mut all: Vec<Assigned>) -> (Vec<(usize, Statement)>, bool) {
    if all.iter().any(|one| one.action != Action::Exports) {
        all.retain(|one| one.action != Action::Exports);
    }
    let winner = all.iter().rposition(|one| one.is_final);
    all.truncate(winner.map_or(all.len(), |winner| winner + 1));
    let placed = |one: &Assigned| Some((one.step, timeline.statement(one.step, one.action == Action::Unsets)?));
    let is_explained = winner.is_some_and(|winner| placed(&all[winner]).is_some());
    let mut known: Vec<(usize, Statement)> = all.iter().filter_map(placed).collect();
    known.dedup_by(|(_, next), (_, one)| {
        (&one.location, &one.caller, one.unsets) == (&next.location, &next.caller, next.unsets)
    });
    known.drain(..known.len().saturating_sub(MOST_STATEMENTS));
    (known, is_explained)
}

/// Whether the step assigns `name` for one command only, as in `PATH=/bin sort`. A trace shows that like any other.
fn is_lent(step: &Step, name: &[u8]) -> bool {
    let commands = step.source.as_deref().map(|source| text::commands(source, Dialect::Posix)).unwrap_or_default();
    commands.iter().any(|command| !command.is_nested && command.lent_names().contains(&name))
}

/// For each PATH entry so far, the step that brought it in. `None` for the launch's.
struct PathOrigins(FxHashMap<PathBuf, Option<usize>>);

impl PathOrigins {
    fn new(launch: &Vars) -> Self {
        Self(path_list::entries(launch).into_iter().map(|entry| (entry, None)).collect())
    }

    fn take(&mut self, assignment: &Assignment, index: usize) {
        let entries = assignment.values.iter().flat_map(|value| value.split_str(":")).map(bytes::path);
        let entries: FxHashSet<PathBuf> = entries.collect();
        if assignment.action == Action::Sets {
            self.0.retain(|entry, _| entries.contains(entry));
        }
        for entry in entries {
            self.0.entry(entry).or_insert(Some(index));
        }
    }
}

/// Whether the assignment could have left `value`.
fn gives(assignment: &Assignment, value: Option<&[u8]>) -> bool {
    match (assignment.action, value) {
        (Action::Unsets, value) => value.is_none(),
        (Action::Sets, Some(value)) if assignment.values.len() == 1 => assignment.values[0] == value,
        (_, Some(value)) => assignment.values.iter().all(|part| value.contains_str(part)),
        (_, None) => false,
    }
}

/// The words of an untraced command that is one plain statement.
fn assignment_words(source: &[u8]) -> Vec<Bytes> {
    let mut commands = text::commands(source, Dialect::Posix);
    commands.retain(|command| !command.is_nested);
    // Of several, the trace does not tell which ran.
    commands.pop().filter(|_| commands.is_empty()).map(|command| command.plain_words().to_vec()).unwrap_or_default()
}

/// Marks each name whose last statement stands on a line that runs one of these programs.
pub(crate) fn mark_programs(timeline: &Timeline, programs: &[(usize, OsString)], details: &mut Details) {
    let mut on_line: FxHashMap<_, Vec<&OsString>> = FxHashMap::default();
    for (step, program) in programs {
        // A function that the line calls for its output counts too.
        let callers = timeline.chain(*step).take_while(|&at| at == *step || timeline.steps[at].in_subshell);
        // Where fish cannot tell a substitution's line, the command that holds it comes next.
        let holder = Some(step + 1).filter(|&next| timeline.steps[*step].line.is_none() && next < timeline.steps.len());
        for location in callers.chain(holder).filter_map(|at| timeline.location(at)) {
            on_line.entry(location).or_default().push(program);
        }
    }
    let mut is_last = FxHashSet::default();
    for (name, statement) in details.statements.iter().rev().filter(|(name, _)| name == "PATH" || is_last.insert(name))
    {
        for program in on_line.get(&statement.location).into_iter().flatten() {
            details.unwatched.push((name.clone(), (*program).clone()));
        }
    }
    details.unwatched.sort();
    details.unwatched.dedup();
}
