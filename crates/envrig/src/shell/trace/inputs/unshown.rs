//! The commands of a traced file, function or `eval` whose paths no step need show, found in its text.

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{Certainty, Text};
use super::{InputFinder, names};
use crate::model::bytes;
use crate::shell::trace::script::{Command, Dialect, Script, Word};
use crate::shell::trace::{Bytes, Shown, Step};

/// Those of one function, or of a script outside its functions.
#[derive(Clone)]
struct Body {
    script: Rc<Script>,
    commands: Rc<[usize]>,
    /// A step's line counts in its text.
    has_lines: bool,
}

impl Body {
    fn new(script: &Rc<Script>, function: Option<&Bytes>, lacks_text: bool, has_lines: bool) -> Self {
        let is_it = |command: &Command| command.function.as_ref() == function && is_unshown(command, lacks_text);
        let commands = (0..script.commands.len()).filter(|&at| is_it(&script.commands[at])).collect();
        Self { script: Rc::clone(script), commands, has_lines }
    }

    /// Those that may come at a line, or after it.
    fn at_or_after(&self, line: Option<u32>) -> impl Iterator<Item = &Command> {
        let line = line.filter(|_| self.has_lines).unwrap_or(0);
        self.commands.iter().map(|&at| &self.script.commands[at]).filter(move |command| command.line >= line)
    }
}

#[derive(Default)]
pub(super) struct Unshown<'s> {
    /// By a file, a function in it or none, and whether their steps come without text.
    in_files: FxHashMap<(&'s [u8], Option<&'s Bytes>, bool), Body>,
    /// The files whose every word counts as a variable that is read, since their steps come without text.
    read_whole: FxHashSet<&'s [u8]>,
    /// The `eval`s that are running, and the functions that any has defined.
    in_evals: Vec<(&'s Step, Body)>,
    in_generated: FxHashMap<Bytes, Body>,
}

impl<'s> Unshown<'s> {
    pub fn add_evaluated(&mut self, step: &'s Step, dialect: Dialect) {
        let script = Rc::new(Script::parse(&step.command()[1..].join(&b' '), dialect));
        let body = |function| Body::new(&script, function, step.source.is_none(), false);
        self.in_generated.extend(script.functions.iter().map(|name| (name.clone(), body(Some(name)))));
        self.in_evals.retain(|(eval, _)| eval.depth < step.depth);
        self.in_evals.push((step, body(None)));
    }

    fn evaluated(&mut self, step: &Step) -> Option<Body> {
        if !step.in_subshell {
            self.in_evals.retain(|(eval, _)| eval.depth < step.depth || std::ptr::eq(*eval, step));
        }
        let running = self.in_evals.last().filter(|(eval, _)| eval.function == step.function);
        running.map(|(_, body)| body).or_else(|| self.in_generated.get(step.function.as_ref()?)).cloned()
    }
}

impl InputFinder<'_> {
    fn body_of<'s>(&mut self, step: &'s Step, unshown: &mut Unshown<'s>) -> Option<Body> {
        let (file, lacks_text) = (step.file.as_ref()?, step.source.is_none());
        let key = (bytes::of(&**file), step.function.as_ref(), lacks_text);
        if let Some(known) = unshown.in_files.get(&key) {
            return Some(known.clone());
        }
        let script = self.script_of(file);
        if lacks_text && unshown.read_whole.insert(key.0) {
            for name in names::read_by(&script.text) {
                self.inputs.variables.add(name);
            }
        }
        // fish's lines are only worked out from the text.
        let body = Body::new(&script, key.1, lacks_text, self.place.dialect != Dialect::Fish);
        Some(unshown.in_files.entry(key).or_insert(body).clone())
    }

    /// Looks ahead, in the step's function or file, at the commands that may run without a step of their own.
    pub(super) fn unshown_commands<'s>(&mut self, step: &'s Step, unshown: &mut Unshown<'s>) {
        // zsh announces each of them.
        if step.shown == Shown::Announced || self.subject.announces_all {
            return;
        }
        for body in [self.body_of(step, unshown), unshown.evaluated(step)].iter().flatten() {
            for command in body.at_or_after(step.line) {
                self.command_effects(command, &Text { script: &body.script, answers: &[] }, Certainty::Maybe);
            }
        }
    }

    /// The files that a `read` may get from the block around it, or from a redirection that its step does not show.
    pub(super) fn files_around<'s>(&mut self, step: &'s Step, unshown: &mut Unshown<'s>) -> Vec<PathBuf> {
        let Some(body) = unshown.evaluated(step).or_else(|| self.body_of(step, unshown)) else { return Vec::new() };
        let line = step.line.filter(|_| body.has_lines || self.place.dialect == Dialect::Fish);
        let candidates = body.at_or_after(None).filter(|it| !it.reads.is_empty() && it.line >= line.unwrap_or(0));
        // Without a line, it may be any of them.
        let commands: Vec<&Command> = candidates.take(if line.is_some() { 1 } else { usize::MAX }).collect();
        let certainty = if commands.len() == 1 { Certainty::Runs } else { Certainty::Maybe };
        let mut files = Vec::new();
        for command in commands {
            self.command_effects(command, &Text { script: &body.script, answers: &[] }, certainty);
            files.append(&mut self.paths.last_input);
        }
        files
    }
}

/// Without its text, a step shows no redirection or glob. bash tells that of simple commands, and of loops that have
/// a round.
fn is_unshown(command: &Command, lacks_text: bool) -> bool {
    let redirects = !command.reads.is_empty() || !command.writes.is_empty() || !command.appends.is_empty();
    let may_be_a_glob =
        |word: &Word| word.has_glob() || command.starts_with("for") && word.bare_variables().next().is_some();
    let has_glob = command.words.iter().any(may_be_a_glob);
    if lacks_text {
        return redirects || has_glob;
    }
    let closes = command.words.is_empty() && !command.is_nested
        || ["done", "fi", "esac"].iter().any(|it| command.starts_with(it));
    redirects && closes || has_glob && command.starts_with("for")
}
