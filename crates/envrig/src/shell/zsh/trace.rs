//! Reading the records that `trace.zsh` writes.

use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::shell::Bytes;
use crate::shell::text::assignment;
use crate::shell::trace::words::{self, Quoting};
use crate::shell::trace::{self, FIELD_END, Paths, RECORD_START, RawTrace, Step, TEXT_END, fields};

pub(super) fn steps(trace: &RawTrace, nonce: &str) -> Vec<Step> {
    let marker = [&[RECORD_START], nonce.as_bytes(), &[FIELD_END]].concat();
    let (mut paths, mut steps) = (Paths::default(), Vec::<Step>::new());
    for record in trace.records(&marker) {
        read(record, &mut paths, &mut steps);
    }
    // They came by two ways: the shell's terminal, and the trace's.
    steps.sort_by_key(|step| step.at);
    // An assignment bears the time at which it began, before its substitutions ran.
    for at in 1..steps.len() {
        let (before, step) = (&steps[at - 1], &steps[at]);
        if step.in_subshell
            && !before.in_subshell
            && before.words.first().is_some_and(|it| assignment::split(it).is_some())
        {
            steps.swap(at - 1, at);
        }
    }
    // The text that was last announced at each depth, of the shell itself and of its subshells.
    let mut announced: FxHashMap<(u32, bool), Rc<[u8]>> = FxHashMap::default();
    for step in &mut steps {
        match &step.source {
            Some(source) => drop(announced.insert((step.depth, step.in_subshell), Rc::clone(source))),
            None => step.source = announced.get(&(step.depth, step.in_subshell)).cloned(),
        }
    }
    place_nested_functions(&mut steps);
    steps
}

/// zsh takes a function that another one defines to be in whichever file was being sourced then.
fn place_nested_functions(steps: &mut [Step]) {
    // The file of each, by its name. One without a name runs at once, and is known by its depth.
    let mut files: FxHashMap<(Bytes, u32), Option<Rc<Path>>> = FxHashMap::default();
    let key = |name: &[u8], depth: u32| (name.to_vec(), if name == b"(anon)" { depth } else { 0 });
    for step in steps {
        if let Some(file) = step.function.as_ref().and_then(|name| files.get(&key(name, step.depth))) {
            step.file.clone_from(file);
        }
        let head = step.source.as_deref().filter(|_| step.words.is_empty()).and_then(|it| it.strip_suffix(b"() {"));
        if let Some(head) = head {
            let name = head.trim_ascii_end().rsplit_str(" ").next().unwrap_or_default();
            let is_named = name.last().is_some_and(|last| !b"&|;".contains(last));
            files.insert(key(if is_named { name } else { b"(anon)" }, step.depth + 1), step.file.clone());
        }
    }
}

fn read(record: &[u8], paths: &mut Paths, steps: &mut Vec<Step>) -> Option<()> {
    let [time, depth, folder, subshells, form, place, context, rest] = fields(record)?;
    let (file, line) = place.rsplit_once_str(":")?;
    let step = Step {
        at: trace::microseconds(time)?,
        depth: trace::number(depth)?,
        in_subshell: subshells != b"0",
        file: paths.get(file),
        line: trace::number(line),
        function: (!context.is_empty() && context != file && context != b"(eval)").then(|| context.to_vec()),
        folder: paths.get(folder),
        ..Step::default()
    };
    if form != b"x" {
        let source = Some(Rc::from(rest.rsplit_once_str(&[TEXT_END])?.0));
        // The function that announces it counts too.
        steps.push(Step { source, is_untraced: form == b"t", depth: step.depth.saturating_sub(1), ..step });
        return Some(());
    }
    let command = rest.lines().next()?;
    // zsh writes `name=` before it runs a substitution, and the whole record again after it.
    let is_unfinished = command.ends_with(b"=") && !rest.contains(&b'\n');
    if !is_unfinished && !command.starts_with(b"__envrig_") && command.trim_ascii_end() != b"unsetopt xtrace" {
        add_words(step, words::split(command, Quoting::Posix), steps);
    }
    Some(())
}

/// `A=1 tool` is two steps, as it is in bash.
fn add_words(step: Step, mut words: Vec<Bytes>, steps: &mut Vec<Step>) {
    let assignments = words.iter().take_while(|word| assignment::split(word).is_some()).count();
    if (1..words.len()).contains(&assignments) && !words[assignments - 1].ends_with(b"=(") {
        steps.push(Step { words: words.drain(..assignments).collect(), ..step.clone() });
    }
    steps.push(Step { words, ..step });
}
