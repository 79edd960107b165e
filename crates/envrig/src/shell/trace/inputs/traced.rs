//! Following a trace step by step: its variables, its commands, and what their text adds.

use std::borrow::Cow;
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unshown::Unshown;
use super::words::{Certainty, Text};
use super::{InputFinder, Place, names};
use crate::model::bytes;
use crate::shell::trace::assignment::{self, Kind};
use crate::shell::trace::commands::{self, Role};
use crate::shell::trace::scope::{Opaque, Value};
use crate::shell::trace::script::{Command, Dialect, Script, Word};
use crate::shell::trace::{Bytes, Shown, Step};

/// One command's text, parsed once however often it runs.
struct Parsed {
    script: Script,
    names: Vec<Bytes>,
    has_substitution: bool,
}

/// What is remembered from one step to the next.
#[derive(Default)]
struct Follower<'s> {
    parsed: FxHashMap<&'s [u8], Rc<Parsed>>,
    /// The functions that have run, up to and with the step after this one.
    entered: FxHashSet<&'s Bytes>,
    /// The head of the loop that is running. bash traces it again for each round, with the same words.
    loop_head: Option<&'s Step>,
    unshown: Unshown<'s>,
    /// The file and the line of each `case` that has run.
    cases: FxHashSet<(&'s [u8], u32)>,
    /// The opaque programs that ran in a substitution whose command is still to come.
    pending: Opaque,
    /// The last one that ran in a subshell, whose output a `read` may take.
    piped: Opaque,
    /// Those behind the latest step at each depth.
    by_depth: Vec<Opaque>,
    /// Lines that run or not by the result of such a program.
    decided: Vec<(Rc<Path>, std::ops::RangeInclusive<u32>, Opaque)>,
}

impl InputFinder<'_> {
    pub fn traced(&mut self, steps: &[Step]) {
        let called: FxHashSet<&Bytes> = steps.iter().filter_map(|step| step.function.as_ref()).collect();
        self.facts.functions.extend(called.into_iter().cloned());
        let mut follower = Follower::default();
        for (index, step) in steps.iter().enumerate() {
            let before = index.checked_sub(1).map(|last| &steps[last]);
            // The step is over when the shell itself goes on.
            let next = steps[index + 1..]
                .iter()
                .take(4096)
                .find(|it| !it.in_subshell && it.depth <= step.depth && it.at > step.at && !same_source(it, step));
            follower.entered.extend(steps.get(index + 1).and_then(|following| following.function.as_ref()));
            self.enter(step, next.map_or(u64::MAX, |next| next.at));
            self.follow(step, before, &mut follower);
        }
        if self.subject.dialect == Dialect::Fish {
            self.scan_handlers();
        }
    }

    fn enter(&mut self, step: &Step, until: u64) {
        let folder = step.folder.clone().unwrap_or_else(|| Rc::clone(&self.place.folder));
        let is_new_file = !is_same_file(&step.file, &self.place.file);
        self.place = Place { file: step.file.clone(), folder, time: Some((step.at, until)), ..self.place };
        if let Some(file) = step.file.as_ref().filter(|_| is_new_file) {
            let file = if file.is_absolute() { Cow::Borrowed(&**file) } else { Cow::Owned(self.locate(file)) };
            self.load(&file);
        }
        let frame = step.function.as_deref().or(step.file.as_deref().map(bytes::of)).unwrap_or_default();
        if self.scope.current != frame {
            frame.clone_into(&mut self.scope.current);
        }
    }

    fn follow<'s>(&mut self, step: &'s Step, before: Option<&Step>, follower: &mut Follower<'s>) {
        let is_beside = |head: &Step| step.depth == head.depth && is_same_file(&step.file, &head.file);
        follower.loop_head.take_if(|head| step.depth < head.depth || is_beside(head) && step.line < head.line);
        if step.runs("for") && self.place.dialect != Dialect::Fish && step.line.is_some() {
            let last = follower.loop_head.replace(step);
            if last.is_some_and(|head| is_beside(head) && head.line == step.line && head.words == step.words) {
                return;
            }
        }
        if let Some(file) = step.file.as_ref().filter(|_| self.place.dialect == Dialect::Fish)
            && before.is_some_and(|before| before.depth < step.depth && before.function != step.function)
        {
            let script = self.script_of(file);
            self.name_the_arguments(&script);
        }
        let parsed = step.source.as_ref().map(|source| self.parse(&source.text, follower));
        let mut inherited = self.inherited_opaque(step, parsed.as_deref(), follower);
        if before.is_some_and(|before| same_source(before, step)) {
            inherited |= self.opaque;
        }
        self.opaque = inherited;
        self.programs.just_ran = 0;
        if !before.is_some_and(|before| same_source(before, step)) {
            self.paths.being_written.clear();
        }
        if let (Some(parsed), Some(source)) = (&parsed, &step.source) {
            let text = Text { script: &parsed.script, answers: &source.answers };
            match (step.shown, before.filter(|before| same_source(before, step))) {
                (Shown::TextOnly, _) => {
                    if !step.in_subshell {
                        self.scan.awaiting_output.clear();
                    }
                    self.scan_untraced(&text);
                }
                (Shown::Words, Some(before)) if before.shown == Shown::Announced => {}
                // What came before it on its line may have changed a variable or the folder.
                (Shown::Words, Some(_)) => self.effects(&Text { answers: &[], ..text }, Certainty::Maybe),
                (Shown::Words, None) if !source.answers.is_empty() => {}
                _ => self.effects(&text, Certainty::Runs),
            }
        }
        if step.shown == Shown::Words && step.runs("eval") && !self.subject.announces_all {
            follower.unshown.add_evaluated(step, self.place.dialect);
        }
        self.read_patterns(step, follower);
        let changes_paths = step.shown == Shown::TextOnly
            || step.shown == Shown::Words && self.run_step(step, follower)
            || step.runs("eval");
        if changes_paths
            || step.source.is_none() && self.place.dialect != Dialect::Fish
            || before.is_none_or(|before| before.function != step.function || !is_same_file(&before.file, &step.file))
        {
            self.unshown_commands(step, &mut follower.unshown);
        }
        self.pass_opaque_on(step, inherited, follower);
    }

    fn parse<'s>(&mut self, text: &'s [u8], follower: &mut Follower<'s>) -> Rc<Parsed> {
        if let Some(known) = follower.parsed.get(text) {
            return Rc::clone(known);
        }
        let mut names: Vec<Bytes> = names::read_by(text).into_iter().map(Vec::from).collect();
        names.sort_unstable();
        names.dedup();
        for name in &names {
            self.reads_variable(name);
        }
        let has_substitution = ["$(", "`", "<(", "=("].iter().any(|sign| bytes::has(text, sign));
        let parsed = Rc::new(Parsed { script: Script::parse(text, self.place.dialect), names, has_substitution });
        follower.parsed.insert(text, Rc::clone(&parsed));
        parsed
    }

    /// Takes in the variables in the patterns of a `case`, or of each that an `eval` holds.
    fn read_patterns<'s>(&mut self, step: &'s Step, follower: &mut Follower<'s>) {
        let is_case = step.source.as_ref().is_some_and(|source| source.text.starts_with(b"case "));
        let code = match (&step.file, step.line) {
            _ if step.runs("eval") && step.shown == Shown::Words => step.command()[1..].join(&b' '),
            (Some(file), Some(line)) if is_case && follower.cases.insert((bytes::of(&**file), line)) => {
                let file = self.locate(file);
                let text = self.load(&file);
                let start = text.lines_with_terminator().take(line.saturating_sub(1) as usize).map(<[u8]>::len).sum();
                names::case_block(&text[start..]).to_vec()
            }
            _ => return,
        };
        for name in names::read_by_patterns(&code) {
            self.reads_variable(name);
        }
    }

    pub(super) fn reads_variable(&mut self, name: &[u8]) {
        if !self.facts.overwritten.contains(name) {
            self.inputs.variables.add(name);
        }
    }

    /// Takes in a step's words. Returns whether it may have changed what later words stand for.
    fn run_step<'s>(&mut self, step: &'s Step, follower: &mut Follower<'s>) -> bool {
        let words = step.command();
        let Some(name) = words.first() else { return false };
        if step.source.as_ref().is_some_and(|it| bytes::has(&it.text, "${!") || bytes::has(&it.text, "(P)")) {
            self.reads_through_variables(step, follower);
        }
        // bash shows a list, and a loop's words, as they are written.
        let is_unexpanded = |word: &Bytes| {
            assignment::split(word).is_some_and(|(.., value)| value.starts_with(b"(") && value.len() > 1)
        };
        if let Some(source) = step.source.as_ref().filter(|_| name == b"for" || is_unexpanded(name)) {
            let parsed = Rc::clone(&follower.parsed[&source.text[..]]);
            self.assign_from_text(&Text { script: &parsed.script, answers: &[] });
            return true;
        }
        if name == b"for" && self.place.dialect == Dialect::Fish {
            self.assign_to_fish_loop(step);
            return true;
        }
        if matches!(&name[..], b"read" | b"mapfile" | b"readarray") {
            self.opaque |= follower.piped;
            self.read_into_variables(step, follower);
            return true;
        }
        let assigns = self.assign(words, !step.in_subshell);
        if step.source.is_none() && step.file.is_none() {
            // Code from a pipe has no text at all.
            self.inputs.variables.add_text(&words[1..].join(&b' '));
        }
        if !step.in_subshell {
            self.note_overwritten(words);
        }
        // zsh traces a command without its `command`.
        let is_forced = step.words.iter().take(step.words.len() - words.len()).any(|prefix| prefix == b"command")
            || step.source.as_ref().is_some_and(|source| bytes::has(&source.text, "command "));
        if self.facts.functions.contains(name) {
            self.scope.call(name, self.as_arguments(&words[1..]));
            // A program may print the function that takes its name, as `mise activate` does.
            let is_function = !is_forced && follower.entered.contains(name);
            // A function may wrap the builtin of its name. fish does not show `command` and `builtin` at all.
            if is_function && commands::role(words) == Role::Other && self.place.dialect != Dialect::Fish {
                return false;
            }
        }
        if !step.source.as_ref().is_some_and(|it| only_tries_ls(words, &follower.parsed[&it.text[..]].script)) {
            self.command(words);
        }
        assigns || matches!(&name[..], b"cd" | b"shift" | b"set")
    }

    /// fish traces a loop's values without its variable, which may be that of any loop in the same function.
    fn assign_to_fish_loop(&mut self, step: &Step) {
        let Some(file) = &step.file else { return };
        let script = self.script_of(file);
        let loops = script.commands.iter().filter(|it| it.function == step.function && it.starts_with("for"));
        for variable in loops.filter_map(|command| command.plain_words().get(1)?.literal()) {
            let head = [b"for".to_vec(), variable.to_vec(), b"in".to_vec()];
            self.assign(&[&head, &step.command()[1..]].concat(), false);
        }
    }

    fn reads_through_variables(&mut self, step: &Step, follower: &Follower) {
        let Some(source) = &step.source else { return };
        let arguments = self.scope.get(b"@").unwrap_or_default();
        let named = follower.parsed[&source.text[..]].names.iter().filter_map(|name| self.scope.variable(name));
        for name in named.chain([&arguments]).flat_map(|value| &value.options) {
            if bytes::is_identifier(name) && !self.facts.overwritten.contains(name) {
                self.inputs.variables.add(name);
            }
        }
    }

    fn note_overwritten(&mut self, words: &[Bytes]) {
        for found in assignment::of(words, self.place.dialect.set_assigns()) {
            if found.kind == Kind::Sets && found.exports && !found.is_local && !self.scope.is_local(found.name) {
                self.facts.overwritten.insert(found.name.to_vec());
            }
        }
    }

    /// `read` takes a piece of the file that it, or the loop around it, is given.
    fn read_into_variables<'s>(&mut self, step: &'s Step, follower: &mut Follower<'s>) {
        if self.paths.last_input.is_empty() || step.source.as_ref().is_none_or(|it| !it.text.contains(&b'<')) {
            self.paths.last_input = self.files_around(step, &mut follower.unshown);
        }
        self.scan.awaiting_output.clear();
        let mut value = self.pieces_of(&self.paths.last_input);
        value.opaque = self.opaque;
        for name in step.command()[1..].iter().filter(|word| bytes::is_identifier(word)) {
            *self.scope.slot(name, false) = value.clone();
            // A step of the process that it reads from may come after its own.
            self.scan.awaiting_output.push(name.clone());
        }
    }

    /// The opaque programs behind a step: through its caller, its condition, its variables and its substitutions.
    fn inherited_opaque(&mut self, step: &Step, parsed: Option<&Parsed>, follower: &mut Follower) -> Opaque {
        if self.programs.opaque_count() == 0 {
            return 0;
        }
        let callers = follower.by_depth.iter().take(step.depth as usize);
        let mut opaque = callers.fold(0, |all, one| all | one);
        for (file, lines, programs) in &follower.decided {
            if step.file.as_ref() == Some(file) && step.line.is_some_and(|line| lines.contains(&line)) {
                opaque |= programs;
            }
        }
        let line;
        let (names, has_substitution) = match parsed {
            Some(parsed) => (parsed.names.iter().map(Vec::as_slice).collect(), parsed.has_substitution),
            None => {
                line = self.line_of(step);
                let line = line.as_deref().unwrap_or(b"(");
                (names::read_by(line), line.contains(&b'(') || line.contains(&b'|'))
            }
        };
        for name in names {
            opaque |= self.scope.variable(assignment::exported_name(name)).map_or(0, |value| value.opaque);
        }
        if has_substitution && step.shown == Shown::Words || step.runs("source") && step.command().len() == 1 {
            opaque |= follower.pending;
        }
        opaque
    }

    fn line_of(&mut self, step: &Step) -> Option<Bytes> {
        let script = self.script_of(step.file.as_ref()?);
        script.text.lines().nth(step.line?.checked_sub(1)? as usize).map(Vec::from)
    }

    fn pass_opaque_on(&mut self, step: &Step, inherited: Opaque, follower: &mut Follower) {
        let (own, is_fish) = (self.programs.just_ran, self.place.dialect == Dialect::Fish);
        if step.in_subshell || is_fish && (own != 0 || !ends_a_pipeline(step)) {
            follower.pending |= self.opaque;
            if own != 0 || commands::role(step.command()) != Role::Text {
                follower.piped = own | if is_fish { 0 } else { follower.pending };
            }
        } else if step.shown == Shown::Words && (is_fish || !step.runs("read")) {
            follower.pending = 0;
        }
        if step.in_subshell {
            // The command that holds an untraced substitution has had its step.
            for name in &self.scan.awaiting_output {
                self.scope.slot(name, false).opaque |= self.opaque;
            }
            if let Some(last) = follower.by_depth.last_mut().filter(|_| !self.scan.awaiting_output.is_empty()) {
                *last |= self.opaque;
            }
            return;
        }
        if step.shown != Shown::TextOnly && !step.runs("read") {
            self.scan.awaiting_output.clear();
        }
        follower.by_depth.resize(step.depth as usize, 0);
        follower.by_depth.push(self.opaque);
        let is_condition =
            own != 0 || commands::role(step.command()) == Role::Test || step.runs("case") || step.runs("switch");
        if self.opaque != 0
            && (is_condition || self.opaque != inherited)
            && let Some((file, line)) = step.file.clone().zip(step.line)
        {
            let script = self.script_of(&file);
            let until = script.commands.iter().filter(|it| it.line == line).map(|it| it.decides_until).max();
            let decided = (file, line..=until.unwrap_or(line), self.opaque);
            if !follower.decided.contains(&decided) {
                follower.decided.push(decided);
            }
        }
    }
}

/// `script` is the step's text, which may hold several commands.
fn only_tries_ls(words: &[Bytes], script: &Script) -> bool {
    let is_ls = |name: &[u8]| bytes::file_name(name) == b"ls";
    let mut naming_it =
        script.commands.iter().filter(|it| it.words.iter().filter_map(Word::literal).any(is_ls)).peekable();
    is_ls(&words[0]) && naming_it.peek().is_some() && naming_it.all(Command::tries_ls)
}

/// A trace has one allocation for each file.
fn is_same_file(one: &Option<Rc<Path>>, other: &Option<Rc<Path>>) -> bool {
    one.as_ref().map(Rc::as_ptr) == other.as_ref().map(Rc::as_ptr)
}

fn same_source(one: &Step, other: &Step) -> bool {
    matches!((&one.source, &other.source), (Some(one), Some(other)) if Rc::ptr_eq(one, other))
}

/// fish does not show its substitutions as such. They last up to a command that takes their result.
fn ends_a_pipeline(step: &Step) -> bool {
    ["set", "read", "source", "eval", "test", "[", "for", "switch"].iter().any(|name| step.runs(name))
}

impl InputFinder<'_> {
    pub(super) fn as_arguments(&self, words: &[Bytes]) -> Vec<Value> {
        words.iter().map(|word| Value { opaque: self.opaque, ..Value::of(word) }).collect()
    }
}
