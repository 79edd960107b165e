//! Reading the records that `trace.zsh` writes.

use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::shell::trace::script::{Dialect, Script};
use crate::shell::trace::words::{self, Quoting};
use crate::shell::trace::{
    self, Bytes, FIELD_END, Paths, RECORD_START, RawTrace, Shown, Source, Step, TEXT_END, fields,
};
use crate::shell::trace::{assignment, relocate};

/// Separates the items of a list, and starts each word that the shell was asked for.
const ITEM: u8 = 1;

/// A step, and if it announces a command, the places and the names of the calls that led to it, innermost first.
struct Record<'a> {
    step: Step,
    callers: Option<(&'a [u8], &'a [u8])>,
}

pub(super) fn steps(trace: &RawTrace, nonce: &str) -> Vec<Step> {
    let marker = [&[RECORD_START], nonce.as_bytes(), &[FIELD_END]].concat();
    let (mut paths, mut records) = (Paths::default(), Vec::<Record>::new());
    for record in trace.records(&marker) {
        read(record, &mut paths, &mut records);
    }
    // They came by two ways: the terminal and the pipe.
    records.sort_by_key(|record| record.step.at);
    // An assignment bears the time at which it began, before its substitutions ran.
    for at in 1..records.len() {
        let (before, step) = (&records[at - 1].step, &records[at].step);
        if step.in_subshell
            && !before.in_subshell
            && before.words.first().is_some_and(|it| assignment::split(it).is_some())
        {
            records.swap(at - 1, at);
        }
    }
    let mut steps: Vec<Step> = Vec::with_capacity(records.len());
    // The latest announcement at each depth, of the shell itself and of its subshells.
    let mut announced: FxHashMap<(u32, bool), usize> = FxHashMap::default();
    // For each depth, the step of the shell itself that is running there.
    let mut running: Vec<usize> = Vec::new();
    for Record { mut step, callers } in records {
        if let Some(&at) = announced.get(&(step.depth, step.in_subshell)).filter(|_| callers.is_none()) {
            step.source = steps[at].source.clone();
            if step.file.is_none() {
                let Step { file, line, function, .. } = &steps[at];
                (step.file, step.line, step.function) = (file.clone(), *line, function.clone());
            }
        }
        if !step.in_subshell {
            if let Some((places, names)) = callers {
                add_quiet_callers(&step, places, names, &mut steps, &mut running, &mut paths);
            }
            running.resize((step.depth as usize).min(1000), steps.len());
            running.push(steps.len());
        }
        if callers.is_some() {
            announced.insert((step.depth, step.in_subshell), steps.len());
        }
        steps.push(step);
    }
    relocate::misplaced_functions(&mut steps);
    steps
}

fn read<'a>(record: &'a [u8], paths: &mut Paths, records: &mut Vec<Record<'a>>) -> Option<()> {
    let [time, depth, line, folder, subshells, file, form, rest] = fields(record)?;
    let step = Step {
        at: trace::microseconds(time)?,
        depth: trace::number(depth)?,
        in_subshell: subshells != b"0",
        line: trace::number(line),
        folder: paths.get(folder),
        ..Step::default()
    };
    if form == b"x" {
        let [context, rest] = fields(rest)?;
        let command = rest.lines().next()?;
        // zsh writes `name=` before it runs a substitution, and the whole record again after it.
        if command.ends_with(b"=") && !rest.contains(&b'\n') || command.starts_with(b"__envrig_") {
            return None;
        }
        let step = Step { file: paths.get(file), function: function_name(context, file), ..step };
        add_words(step, words::split(command, Quoting::Posix), records);
    } else if form == b"?" {
        let announced = records.iter_mut().rev().take(64).find(|it| it.step.at == step.at && it.callers.is_some())?;
        Rc::get_mut(announced.step.source.as_mut()?)?.answers = answers(rest.rsplit_once_str(&[TEXT_END])?.0);
    } else {
        let [places, names, text] = fields(rest)?;
        let text = text.rsplit_once_str(&[TEXT_END])?.0;
        // In a trap, a line is counted from where its function or its `eval` starts.
        let (context, (file, start)) =
            (names.split_str(&[ITEM]).next()?, file.rsplit_once_str(":").unwrap_or_default());
        let start = trace::number(start).unwrap_or(0);
        let line = step.line.map(|line| line.saturating_add(start));
        let step = Step { file: paths.get(file), line, function: function_name(context, file), ..step };
        let source = Some(Rc::new(Source { text: text.to_vec(), answers: Vec::new() }));
        let shown = if form == b"t" { Shown::TextOnly } else { Shown::Announced };
        records.push(Record { step: Step { source, shown, ..step.clone() }, callers: Some((places, names)) });
        if form == b"l" {
            add_words(step, literal_words(text), records);
        }
    }
    Some(())
}

/// Of a test, these are enough to tell that it is one.
fn literal_words(text: &[u8]) -> Vec<Bytes> {
    if text.starts_with(b"((") {
        return vec![b"((".to_vec()];
    }
    let script = Script::parse(text, Dialect::Posix);
    script
        .commands
        .iter()
        .take(1)
        .flat_map(|command| &command.words)
        .map(|word| word.literal_start().to_vec())
        .collect()
}

/// `A=1 tool` is two steps, as it is in bash.
fn add_words(step: Step, mut words: Vec<Bytes>, records: &mut Vec<Record>) {
    let assignments = words.iter().take_while(|word| assignment::split(word).is_some()).count();
    if (1..words.len()).contains(&assignments) && !words[assignments - 1].ends_with(b"=(") {
        let words = words.drain(..assignments).collect();
        records.push(Record { step: Step { words, ..step.clone() }, callers: None });
    }
    records.push(Record { step: Step { words, ..step }, callers: None });
}

fn function_name(context: &[u8], file: &[u8]) -> Option<Bytes> {
    (!context.is_empty() && context != file && context != b"(eval)").then(|| context.to_vec())
}

/// Each word as it is written, then what it expands to, with a NUL after each.
fn answers(text: &[u8]) -> Vec<(Bytes, Vec<Bytes>)> {
    let mut answers: Vec<(Bytes, Vec<Bytes>)> = Vec::new();
    for word in text.split(|&byte| byte == 0).filter(|word| !word.is_empty()) {
        match (word.strip_prefix(&[ITEM]), answers.last_mut()) {
            (Some(written), _) => answers.push((written.to_vec(), Vec::new())),
            (None, Some((_, expansions))) => expansions.push(word.to_vec()),
            (None, None) => {}
        }
    }
    answers
}

/// A call that has gone quiet has no step, but what it leads to must still know its callers.
fn add_quiet_callers(
    step: &Step,
    places: &[u8],
    names: &[u8],
    steps: &mut Vec<Step>,
    running: &mut Vec<usize>,
    paths: &mut Paths,
) {
    let outermost_first =
        places.rsplit(|&byte| byte == ITEM).zip([&b""[..]].into_iter().chain(names.rsplit(|&byte| byte == ITEM)));
    for (depth, (place, context)) in outermost_first.enumerate().take(step.depth as usize).skip(1) {
        let Some((file, line)) = place.rsplit_once_str(":") else { continue };
        let (path, line) = (paths.get(file), trace::number(line));
        let known = running.get(depth).and_then(|&at| steps.get(at));
        if known.is_some_and(|known| known.depth as usize == depth && known.file == path && known.line == line) {
            continue;
        }
        running.resize(depth, steps.len());
        running.push(steps.len());
        let (function, folder) = (function_name(context, file), step.folder.clone());
        steps.push(Step {
            at: step.at,
            depth: depth as u32,
            file: path,
            line,
            function,
            folder,
            shown: Shown::Announced,
            ..Step::default()
        });
    }
}
