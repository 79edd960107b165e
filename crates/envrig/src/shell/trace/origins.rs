//! The statements behind each variable and each PATH entry.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assignment::{Assignment, Kind};
use super::script::{Dialect, Script};
use super::timeline::Timeline;
use super::{Bytes, Step, assignment};
use crate::model::bytes;
use crate::model::origin::{Details, Statement};
use crate::model::path_list;
use crate::model::vars::Vars;
use crate::sys::text;

/// How many of the statements that set one name are kept: the last ones.
const MOST_STATEMENTS: usize = 32;

/// A step that assigned a name.
struct Assigned {
    step: usize,
    kind: Kind,
    /// It could have left the value that the name ended with.
    is_final: bool,
}

/// Adds the statements behind each name that is in `before` or `after`.
pub(crate) fn explain(timeline: &Timeline, before: &Vars, after: &Vars, set_assigns: bool, details: &mut Details) {
    let mut found: FxHashMap<OsString, Vec<Assigned>> = FxHashMap::default();
    let mut on_path = PathOrigins::new(before);
    let mut locals: FxHashSet<(Option<usize>, Bytes)> = FxHashSet::default();
    let mut prefixes = Prefixes::default();
    let exported: FxHashSet<&[u8]> = before.iter().chain(after.iter()).map(|(name, _)| bytes::of(name)).collect();
    for (index, step) in timeline.steps.iter().enumerate().filter(|(_, step)| !step.in_subshell) {
        let from_text = step.untraced_text().map(assignment_words).unwrap_or_default();
        let words = if step.untraced_text().is_some() { &from_text } else { step.command() };
        for assignment in assignment::of(words, set_assigns) {
            // fish adds these to PATH from a handler that it does not trace.
            if assignment.name == b"fish_user_paths" {
                on_path
                    .take(&Assignment { kind: Kind::Extends, values: assignment.values.clone(), ..assignment }, index);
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
            if is_local || prefixes.holds(step, timeline.home, assignment.name) {
                continue;
            }
            if name == "PATH" && step.untraced_text().is_none() {
                let dropped = on_path.take(&assignment, index);
                if step.file.as_ref().is_some_and(|file| file.starts_with("/etc")) {
                    details.reset_by_the_system.extend(dropped);
                } else if dropped.iter().any(|entry| path_list::is_systems(entry)) {
                    // The user starts PATH afresh, and would have dropped those too.
                    details.reset_by_the_system.clear();
                }
            }
            let is_final = step.untraced_text().is_some() || gives(&assignment, after.get(&name).map(bytes::of));
            found.entry(name).or_default().push(Assigned { step: index, kind: assignment.kind, is_final });
        }
    }
    let mut statements = Vec::new();
    for (name, all) in found {
        let (known, is_explained) = statements_of(timeline, all);
        details.unexplained.retain(|other| *other != name);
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
    if all.iter().any(|one| one.kind != Kind::Exports) {
        all.retain(|one| one.kind != Kind::Exports);
    }
    let winner = all.iter().rposition(|one| one.is_final);
    all.truncate(winner.map_or(all.len(), |winner| winner + 1));
    let placed = |one: &Assigned| Some((one.step, timeline.statement(one.step, one.kind == Kind::Unsets)?));
    let is_explained = winner.is_some_and(|winner| placed(&all[winner]).is_some());
    let mut known: Vec<(usize, Statement)> = all.iter().filter_map(placed).collect();
    known.dedup_by(|(_, next), (_, one)| {
        (&one.location, &one.caller, one.unsets) == (&next.location, &next.caller, next.unsets)
    });
    known.drain(..known.len().saturating_sub(MOST_STATEMENTS));
    (known, is_explained)
}

/// For each file, the lines and names of assignments that last for one command, as in `PATH=/bin sort`.
/// A trace shows those like any other.
#[derive(Default)]
pub(super) struct Prefixes(FxHashMap<PathBuf, FxHashSet<(u32, Bytes)>>);

impl Prefixes {
    pub fn holds(&mut self, step: &Step, home: &Path, name: &[u8]) -> bool {
        let is_bare = step.untraced_text().is_some()
            || step.words.first().is_some_and(|first| assignment::split(first).is_some());
        let (true, Some(file), Some(line)) = (is_bare, &step.file, step.line) else { return false };
        if let Some(source) = &step.source {
            return prefixes_in(&source.text).iter().any(|(_, prefix)| prefix == name);
        }
        let read = |file: &PathBuf| prefixes_in(&text::read_limited(file, 4 << 20).unwrap_or_default());
        self.0.entry(home.join(file)).or_insert_with_key(read).contains(&(line, name.to_vec()))
    }
}

fn prefixes_in(code: &[u8]) -> FxHashSet<(u32, Bytes)> {
    let mut found = FxHashSet::default();
    for command in Script::parse(code, Dialect::Posix).commands {
        let starts: Vec<Bytes> = command.words.iter().map(|word| word.literal_start().to_vec()).collect();
        let starts = super::commands::without_prefixes(&starts);
        let names: Vec<&[u8]> = starts.iter().map_while(|word| Some(assignment::split(word)?.0)).collect();
        // After a bare `name=`, the other words are the items of a list.
        let is_list = names.len().checked_sub(1).is_some_and(|last| {
            command.words[command.words.len() - starts.len() + last].literal().is_some_and(|word| word.ends_with(b"="))
        });
        if names.len() < starts.len() && !is_list {
            found.extend(names.into_iter().map(|name| (command.line, name.to_vec())));
        }
    }
    found
}

/// For each PATH entry so far, the step that brought it in. `None` for the launch's.
struct PathOrigins(FxHashMap<PathBuf, Option<usize>>);

impl PathOrigins {
    fn new(launch: &Vars) -> Self {
        Self(path_list::entries(launch).into_iter().map(|entry| (entry, None)).collect())
    }

    /// Returns the entries that it drops.
    fn take(&mut self, assignment: &Assignment, index: usize) -> Vec<PathBuf> {
        let entries = assignment.values.iter().flat_map(|value| value.split_str(":")).map(bytes::path);
        let entries: FxHashSet<PathBuf> = entries.collect();
        let mut dropped = Vec::new();
        if assignment.kind == Kind::Sets {
            let gone = self.0.extract_if(|entry, _| !entries.contains(entry));
            dropped.extend(gone.map(|(entry, _)| entry));
        }
        for entry in entries {
            self.0.entry(entry).or_insert(Some(index));
        }
        dropped
    }
}

/// Whether the assignment could have left `value`.
fn gives(assignment: &Assignment, value: Option<&[u8]>) -> bool {
    match (assignment.kind, value) {
        (Kind::Unsets, value) => value.is_none(),
        (Kind::Sets, Some(value)) if assignment.values.len() == 1 => assignment.values[0] == value,
        (_, Some(value)) => assignment.values.iter().all(|part| value.contains_str(part)),
        (_, None) => false,
    }
}

/// The words of an untraced command that is one plain statement, with the values left out.
fn assignment_words(text: &[u8]) -> Vec<Bytes> {
    let script = Script::parse(text, Dialect::Posix);
    // Substitutions come first; a compound command's own statements follow as steps of their own.
    let is_plain = !text.contains(&b'\n') && !text.contains_str("&&") && !text.contains_str("||");
    let words = script.commands.last().filter(|_| is_plain).map_or(&[][..], |command| &command.words);
    words.iter().map(|word| word.literal_start().to_vec()).collect()
}
