//! Reading shell text as if all of it ran: for shells that have no trace, helper scripts, and untraced commands.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{Certainty, Text};
use super::{InputFinder, Place, names};
use crate::model::bytes;
use crate::shell::trace::commands::{self, Role};
use crate::shell::trace::expand::GAP;
use crate::shell::trace::scope::{Opaque, Value};
use crate::shell::trace::script::{Command, Dialect, Part, Script};
use crate::shell::trace::{Bytes, Step, assignment};

/// How deep files and functions are followed.
const DEEPEST: usize = 16;
/// How often one function is followed, for the arguments that it is given.
const MOST_CALLS: usize = 8;
/// How many commands are followed for one file that a start-up file loads.
const MOST_COMMANDS: usize = 20_000;
/// How many readings of words are followed for all that a start-up file loads, helper scripts included.
const MOST_READINGS: usize = 400_000;
/// Past so many inputs, what a scan adds is mostly guesses, and each costs every later call a look.
const MOST_INPUTS: usize = 2048;
/// The functions that a shell calls by their names alone.
const HOOKS: &str = "precmd preexec chpwd periodic prompt fish_prompt fish_right_prompt fish_greeting fish_title";
/// A function that these name runs only once a person types.
const ONLY_FOR_TYPING: &str = "alias complete compdef bind bindkey unset __git_complete";

#[derive(Default)]
pub(super) struct Scan {
    files: FxHashSet<PathBuf>,
    functions: FxHashMap<Bytes, Function>,
    depth: usize,
    commands: usize,
    /// The words that were assigned or given to a command. A function among them may be a hook.
    mentioned: FxHashSet<Bytes>,
    /// How each command starts whose name only running tells.
    unknown_calls: FxHashSet<Bytes>,
    /// The names that the last untraced command assigned. Its substitutions' steps come after it.
    pub awaiting_output: Vec<Bytes>,
}

struct Function {
    script: Rc<Script>,
    file: Option<Rc<Path>>,
    calls: usize,
}

impl InputFinder<'_> {
    /// Takes in shell code as if all of it had run.
    #[cfg(any(fuzzing, test))]
    pub fn scan_text(&mut self, code: &[u8]) {
        self.scan_script(&Rc::new(Script::parse(code, self.place.dialect)));
    }

    /// For a trace that breaks off after `steps`. The files that had run to their end need no scan, but their functions
    /// may be called later.
    pub fn leave_out_of_scans(&mut self, steps: &[Step]) {
        let (mut running, mut depth) = (FxHashSet::default(), u32::MAX);
        for step in steps.iter().rev().filter(|step| !step.in_subshell) {
            if step.depth < depth {
                depth = step.depth;
                running.extend(step.file.as_ref().filter(|_| step.function.is_none()));
            }
            let is_hook = |name: &[u8]| name.ends_with(b"PROMPT_COMMAND") || name.ends_with(b"_functions");
            if step.words.iter().take(2).any(|word| assignment::split(word).is_some_and(|(name, ..)| is_hook(name))) {
                self.note_mentions(std::slice::from_ref(&step.words));
            }
        }
        let files: FxHashSet<&Rc<Path>> = steps.iter().filter_map(|step| step.file.as_ref()).collect();
        for &file in files.difference(&running) {
            self.place.file = Some(Rc::clone(file));
            let (path, script) = (self.locate(file), self.script_of(file));
            self.scan.files.insert(path);
            self.take_definitions(&script);
        }
    }

    pub(super) fn scan_file(&mut self, file: &Path, arguments: Vec<Value>) {
        if self.scan.depth >= DEEPEST || !self.scan.files.insert(file.to_owned()) {
            return;
        }
        let (script, callers) = (self.script(file), self.scan.commands);
        self.in_frame(bytes::of(file), arguments, Some(file.into()), |finder| finder.scan_script(&script));
        // One large framework must not use up what the rest of the user's own file needs.
        if self.scan.depth <= 2 {
            self.scan.commands = callers;
        }
    }

    /// Takes in a script that runs as a process of its own, whose variables and folder end with it.
    pub(super) fn scan_helper(&mut self, file: Option<&Path>, code: &[u8], dialect: Dialect, arguments: Vec<Value>) {
        let (child, depth) = (self.scope.for_child(), self.scan.depth + 1);
        let scope = std::mem::replace(&mut self.scope, child);
        let scan = std::mem::replace(&mut self.scan, Scan { depth, ..Scan::default() });
        let (facts, place) = (std::mem::take(&mut self.facts), self.place.clone());
        self.place = Place { dialect, time: None, file: file.map(Rc::from), ..place.clone() };
        *self.scope.arguments() = arguments;
        let (script, opaque) = (Rc::new(Script::parse(code, dialect)), self.opaque);
        if depth < DEEPEST {
            self.scan_script(&script);
            self.scan_uncalled_functions();
        }
        self.paths.add_vocabulary(code);
        (self.scope, self.scan, self.facts, self.place) = (scope, scan, facts, place);
        self.opaque = opaque | self.programs.just_ran;
    }

    fn in_frame(&mut self, name: &[u8], arguments: Vec<Value>, file: Option<Rc<Path>>, work: impl FnOnce(&mut Self)) {
        self.scope.call(name, arguments);
        let caller = std::mem::replace(&mut self.scope.current, name.to_vec());
        let callers_file = std::mem::replace(&mut self.place.file, file);
        self.scan.depth += 1;
        work(self);
        self.scan.depth -= 1;
        (self.scope.current, self.place.file) = (caller, callers_file);
    }

    fn scan_script(&mut self, script: &Rc<Script>) {
        self.take_definitions(script);
        self.scan_body(script, None);
    }

    fn take_definitions(&mut self, script: &Rc<Script>) {
        for name in names::read_by(&script.text) {
            self.inputs.variables.add(name);
        }
        for name in &script.functions {
            self.facts.functions.insert(name.clone());
            let function = Function { script: Rc::clone(script), file: self.place.file.clone(), calls: 0 };
            self.scan.functions.insert(name.clone(), function);
        }
        self.scan.mentioned.extend(script.handlers.iter().cloned());
    }

    fn scan_body(&mut self, script: &Script, function: Option<&[u8]>) {
        self.name_the_arguments(script);
        let (inherited, text) = (self.opaque, Text { script, answers: &[] });
        let mut decided: Vec<(u32, Opaque)> = Vec::new();
        let mut folder = None;
        for command in script.commands.iter().filter(|command| command.function.as_deref() == function) {
            self.scan.commands += 1;
            let is_own_file = self.scan.depth <= 1 && self.place.time.is_none();
            let is_spent = self.readings > MOST_READINGS || self.inputs.paths.count() > MOST_INPUTS;
            if self.scan.commands > MOST_COMMANDS || is_spent && !is_own_file {
                self.mark_unknown_path();
                break;
            }
            decided.retain(|(until, _)| command.line <= *until);
            self.opaque = decided.iter().fold(inherited, |all, (_, programs)| all | programs);
            if command.is_nested {
                folder.get_or_insert_with(|| Rc::clone(&self.place.folder));
            } else if let Some(before) = folder.take() {
                self.place.folder = before;
            }
            self.scan_command(command, &text);
            if self.opaque != inherited {
                decided.push((command.decides_until, self.opaque));
            }
        }
        self.opaque = inherited;
    }

    /// Sets the variables that the running function has for its arguments, if it has just begun.
    pub(super) fn name_the_arguments(&mut self, script: &Script) {
        let Some((_, names)) = script.parameters.iter().find(|(function, _)| *function == self.scope.current) else {
            return;
        };
        for (name, value) in names.iter().zip(self.scope.arguments().clone()) {
            *self.scope.slot(name, true) = value;
        }
    }

    fn scan_function(&mut self, name: &[u8], arguments: Vec<Value>) {
        let Some(function) = self.scan.functions.get_mut(name) else { return };
        function.calls += 1;
        if function.calls <= MOST_CALLS && self.scan.depth < DEEPEST {
            let (script, file) = (Rc::clone(&function.script), function.file.clone());
            self.in_frame(name, arguments, file, |finder| finder.scan_body(&script, Some(name)));
        }
    }

    /// Takes in the functions that may run though no command names them: as hooks, or by a computed name.
    pub(super) fn scan_uncalled_functions(&mut self) {
        for _ in 0..DEEPEST {
            let Scan { functions, mentioned, unknown_calls, .. } = &self.scan;
            let may_run = |name: &Bytes| {
                commands::is_listed(HOOKS, name)
                    || mentioned.contains(name)
                    || unknown_calls.iter().any(|start| name.starts_with(start))
            };
            let uncalled = functions.iter().filter(|(name, function)| function.calls == 0 && may_run(name));
            let mut names: Vec<Bytes> = uncalled.map(|(name, _)| name.clone()).collect();
            names.sort_unstable();
            for name in names {
                self.opaque = 0;
                self.scan_function(&name, Vec::new());
            }
        }
    }

    fn note_mentions(&mut self, readings: &[Vec<Bytes>]) {
        let mut command = readings
            .iter()
            .skip_while(|options| commands::is_prefix(&options[0]) || assignment::split(&options[0]).is_some());
        let names = command.next().map_or(&[][..], Vec::as_slice);
        if names.iter().any(|name| commands::is_listed(ONLY_FOR_TYPING, name)) {
            return;
        }
        let starts = names.iter().filter_map(|name| name.split_once_str(&[GAP])).map(|(start, _)| start.to_vec());
        for start in starts {
            if start.is_empty() {
                self.mark_unknown_path();
            } else {
                self.scan.unknown_calls.insert(start);
            }
        }
        let is_apart = |byte: &u8| !bytes::is_name_byte(*byte) && !b"-:.@+".contains(byte);
        self.scan.mentioned.extend(readings.iter().flatten().flat_map(|word| word.split(is_apart)).map(Vec::from));
    }

    /// fish leaves the handlers of events out of its trace.
    pub(super) fn scan_handlers(&mut self) {
        let own: Vec<PathBuf> =
            self.texts.keys().map(PathBuf::from).filter(|file| file.starts_with(self.subject.home)).collect();
        let own = own.into_iter().map(|file| (self.script(&file), file));
        let own: Vec<(Rc<Script>, PathBuf)> = own.filter(|(script, _)| !script.handlers.is_empty()).collect();
        self.place.time = None;
        for (script, file) in &own {
            for name in &script.functions {
                let function = Function { script: Rc::clone(script), file: Some(file.as_path().into()), calls: 0 };
                self.scan.functions.insert(name.clone(), function);
            }
        }
        for name in own.iter().flat_map(|(script, _)| &script.handlers) {
            self.opaque = 0;
            self.scan_function(name, Vec::new());
        }
        self.scan.functions.clear();
    }

    /// Takes in a command that has no step but for its text. What it calls or sources has steps of its own.
    pub(super) fn scan_untraced(&mut self, text: &Text) {
        let folder = Rc::clone(&self.place.folder);
        for command in &text.script.commands {
            if command.function.is_none() && (!command.is_nested || command.words.is_empty()) {
                self.scan_command(command, text);
            }
        }
        self.place.folder = folder;
    }

    /// Takes in the assignments of a command that ran.
    pub(super) fn assign_from_text(&mut self, text: &Text) {
        if let Some(command) = text.script.commands.iter().rfind(|command| !command.is_nested) {
            let words = self.words_of(command, text).concat();
            self.assign(&words, true);
        }
    }

    fn scan_command(&mut self, command: &Command, text: &Text) {
        self.command_effects(command, text, Certainty::Runs);
        let readings = self.words_of(command, text);
        let (words, is_traced) = (readings.concat(), self.place.time.is_some());
        self.readings += words.len();
        if !is_traced {
            self.note_mentions(&readings);
        }
        // Where one of several branches may be what runs, a value is only one more possibility.
        let surely_runs = is_traced && text.script.commands.iter().filter(|it| !it.is_nested).count() == 1;
        self.assign(&words, surely_runs && readings.iter().all(|options| options.len() == 1));
        for found in assignment::of(&words, self.place.dialect.set_assigns()) {
            if is_traced {
                self.scan.awaiting_output.push(assignment::exported_name(found.name).to_vec());
            } else {
                self.facts
                    .assigners
                    .entry(found.name.to_vec())
                    .or_default()
                    .extend(self.place.file.as_deref().map(Path::to_owned));
            }
        }
        let assignments = words.iter().take_while(|word| assignment::split(word).is_some()).count();
        let start = if words.get(1).is_some_and(|second| second == b"=") { 2 } else { assignments };
        let is_forced = words[start..].first().is_some_and(|first| first == b"command");
        let words = commands::without_prefixes(&words[start..]);
        let Some((name, rest)) = words.split_first() else { return };
        match &name[..] {
            b"alias" => {
                self.facts.aliases.extend(rest.iter().take(1).filter_map(|it| it.split_str("=").next()).map(Vec::from))
            }
            b"read" => {
                let value = Value { opaque: self.opaque, ..self.pieces_of(&self.paths.last_input) };
                for name in rest.iter().filter(|word| bytes::is_identifier(word)) {
                    self.scope.slot(name, false).merge(&value);
                    self.scan.awaiting_output.extend(is_traced.then(|| name.clone()));
                }
            }
            b"eval" if is_traced => self.scan.awaiting_output.push(b"__envrig_eval".to_vec()),
            // What a program prints is not known, and that program is accounted for.
            b"eval" if command.words.iter().all(|word| word.first_nested().is_none()) => self.scan_evaluated(&readings),
            _ if self.facts.functions.contains(name) && !is_forced && is_traced => {
                self.scope.call(name, self.as_arguments(rest))
            }
            _ if self.scan.functions.contains_key(name) && !is_forced => {
                self.scan_function(name, self.as_arguments(rest))
            }
            _ if commands::role(words) == Role::Source && !is_traced => self.scan_sourced(rest),
            _ if matches!(commands::role(words), Role::Other | Role::Wrapper) => self.run_each_reading(&readings),
            _ if command.tries_ls() => {}
            _ => self.command(words),
        }
    }

    fn scan_evaluated(&mut self, readings: &[Vec<Bytes>]) {
        let words = readings.iter().skip_while(|options| options[0] != b"eval").skip(1);
        for code in rounds(words).map(|words| words.join(&b' ')).filter(|code| !code.contains(&GAP)) {
            if self.scan.depth < DEEPEST {
                self.scan.depth += 1;
                self.scan_script(&Rc::new(Script::parse(&code, self.place.dialect)));
                self.scan.depth -= 1;
            }
        }
    }

    /// Runs a program once for each reading of its words.
    fn run_each_reading(&mut self, readings: &[Vec<Bytes>]) {
        let command = readings.iter().skip_while(|options| assignment::split(&options[0]).is_some());
        for words in rounds(command) {
            let words = if words.get(1).is_some_and(|second| second == b"=") { &words[2..] } else { &words };
            self.command(commands::without_prefixes(words));
        }
    }

    /// Each word may be the file, since one word of the text may have several readings.
    fn scan_sourced(&mut self, words: &[Bytes]) {
        let beside = self.place.file.as_deref().and_then(Path::parent).map(Path::to_owned);
        for word in words.iter().filter(|word| !word.starts_with(b"-") && !word.is_empty()) {
            let here = self.paths_for(word, Certainty::Runs);
            let there = beside.iter().filter(|_| !word.contains(&GAP)).map(|folder| folder.join(bytes::os(&word[..])));
            for file in here.into_iter().chain(there).collect::<Vec<_>>() {
                self.watch_code(&file);
                self.scan_file(&file, self.as_arguments(&words[1..]));
            }
        }
    }

    /// For each of a command's words, every reading of it, and at least one.
    fn words_of(&mut self, command: &Command, text: &Text) -> Vec<Vec<Bytes>> {
        let mut words = Vec::new();
        // A list is given as zsh traces one: `name=( one two )`.
        let mut is_list = false;
        let plain = command.plain_words();
        for (index, word) in plain.iter().enumerate() {
            if let [Part::Variable(target)] = word.parts.as_slice()
                && plain.get(index + 1).is_some_and(|next| next.is("="))
            {
                words.push(vec![target.name.clone()]);
                continue;
            }
            let is_assignment = assignment::split(word.literal_start()).is_some();
            let readings = self.readings(word, text, index > 0 && !is_assignment && !is_test(command));
            if is_assignment && text.script.text.get(word.span.end) == Some(&b'(') {
                is_list = true;
                words.push(vec![[word.literal_start(), b"("].concat()]);
            } else if readings.is_empty() {
                words.push(vec![Vec::new()]);
            } else {
                words.push(readings);
            }
        }
        words.extend(is_list.then(|| vec![b")".to_vec()]));
        words
    }
}

/// The first reading of each word, then the second of each, and so on.
fn rounds<'a>(words: impl Iterator<Item = &'a Vec<Bytes>> + Clone) -> impl Iterator<Item = Vec<Bytes>> {
    let count = words.clone().map(Vec::len).max().unwrap_or(0).min(MOST_CALLS);
    (0..count).map(move |round| words.clone().map(|options| options[round.min(options.len() - 1)].clone()).collect())
}

/// In these, `*` matches text and not files.
pub(super) fn is_test(command: &Command) -> bool {
    command.words.iter().any(|word| word.is("[[") || word.is("]]") || word.is("case"))
}
