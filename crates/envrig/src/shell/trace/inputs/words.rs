//! What a command's text tells and its trace does not: redirections, globs, and paths that are resolved.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::InputFinder;
use super::scanned::is_test;
use crate::model::bytes;
use crate::shell::trace::commands::{self, Role};
use crate::shell::trace::expand::{self, GAP, OWN, Surroundings};
use crate::shell::trace::scope::{Scope, Value};
use crate::shell::trace::script::{Command, Dialect, Script, Word};
use crate::shell::trace::{Bytes, assignment};
use crate::sys::text;

/// Some commands, and what the shell said that their words stand for.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub script: &'a Script,
    pub answers: &'a [(Bytes, Vec<Bytes>)],
}

impl Text<'_> {
    fn answer(&self, word: &Word) -> Option<&[Bytes]> {
        let written = self.script.source(word);
        self.answers.iter().find(|(asked, _)| asked == written).map(|(_, answer)| &answer[..])
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    /// What cannot be worked out is watched more widely, or marked.
    Runs,
    /// It may run later or never, so what cannot be worked out yet is left for then.
    Maybe,
}

impl InputFinder<'_> {
    /// Takes in the redirections and globs of a command that the trace shows.
    pub(super) fn effects(&mut self, text: &Text, certainty: Certainty) {
        // A substitution has steps of its own, but for `$(<file)`.
        let own =
            text.script.commands.iter().filter(|it| it.function.is_none() && (!it.is_nested || it.words.is_empty()));
        for command in own {
            self.command_effects(command, text, certainty);
            // The shell is asked for all words where the trace may be off for a part of the line.
            if !command.tries_ls() && command.words.iter().any(|word| !word.has_glob() && text.answer(word).is_some()) {
                let words: Vec<Bytes> =
                    command.plain_words().iter().flat_map(|word| self.readings(word, text, false)).collect();
                if commands::role(&words) != Role::Source
                    && !words.first().is_some_and(|it| self.facts.functions.contains(it))
                {
                    self.command(&words);
                }
            }
        }
    }

    pub(super) fn command_effects(&mut self, command: &Command, text: &Text, certainty: Certainty) {
        if !command.reads.is_empty() {
            self.paths.last_input.clear();
        }
        for word in &command.reads {
            for file in self.targets(word, text, certainty) {
                self.watch_read(&file);
                self.paths.last_input.push(file);
            }
        }
        for word in command.writes.iter().chain(&command.appends) {
            for option in self.value(word, text).options {
                self.note_written(&option, certainty);
            }
        }
        for (index, word) in command.plain_words().iter().enumerate() {
            let written = text.script.source(word);
            // In a file's text, a first word may be the pattern of a `case`.
            let is_announced = self.subject.announces_all && self.place.time.is_some();
            let is_argument = (index > 0 || is_announced) && assignment::split(written).is_none();
            let is_glob = is_argument && (word.has_glob() || self.holds_a_pattern(word));
            if is_glob && (!is_test(command) || bytes::has(written, "(#q")) {
                for pattern in self.value(word, text).options {
                    self.glob(&pattern.replace("(#q", "("), certainty);
                }
            }
        }
        for word in command.words.iter().chain(&command.reads) {
            if [":A", ":P", ":=", "mapfile["].iter().any(|sign| bytes::has(text.script.source(word), sign)) {
                // Expanding it watches the links that it follows or the file that it reads, or assigns its default.
                expand::word(word, &mut Expander { finder: self, script: text.script });
            }
        }
    }

    /// Whether an unquoted variable in the word has a glob for its value. zsh takes that for one only when it emulates
    /// another shell, and has many patterns that are not for files.
    fn holds_a_pattern(&self, word: &Word) -> bool {
        let is_pattern = |value: &Bytes| {
            value.contains(&b'*') && (!self.subject.announces_all || value.starts_with(b"/")) && !value.contains(&b'\n')
        };
        let has_one = |value: &Value| value.options.iter().any(is_pattern);
        self.place.dialect == Dialect::Posix
            && word.bare_variables().any(|reference| match self.scope.variable(&reference.name) {
                Some(value) => has_one(value),
                None => self.scope.get(&reference.name).as_ref().is_some_and(has_one),
            })
    }

    fn value(&mut self, word: &Word, text: &Text) -> Value {
        let value = match (text.answer(word), word.literal()) {
            (Some(answer), _) => Value::any_of(answer),
            (None, Some(literal)) => Value::of(literal),
            (None, None) => expand::word(word, &mut Expander { finder: self, script: text.script }),
        };
        self.opaque |= value.opaque;
        value
    }

    fn targets(&mut self, word: &Word, text: &Text, certainty: Certainty) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for option in self.value(word, text).options {
            files.extend(if word.has_glob() {
                self.glob(&option, certainty)
            } else {
                self.paths_for(&option, certainty)
            });
        }
        files
    }

    /// Every reading of a word. With `globs`, a pattern gives the paths that it matches.
    pub(super) fn readings(&mut self, word: &Word, text: &Text, globs: bool) -> Vec<Bytes> {
        let options = self.value(word, text).options;
        if !globs || !word.has_glob() && !self.holds_a_pattern(word) {
            return options;
        }
        let (mut readings, here) = (Vec::new(), Rc::clone(&self.place.folder));
        for pattern in &options {
            let root = if pattern.starts_with(b"/") { Path::new("") } else { &here };
            let matches = self.glob(pattern, Certainty::Runs);
            readings.extend(matches.iter().map(|path| bytes::of(path.strip_prefix(root).unwrap_or(path)).to_vec()));
        }
        readings.extend(options.iter().any(|pattern| pattern.first() == Some(&GAP)).then(|| vec![GAP]));
        readings
    }

    /// The lines and the fields of small files: what `read` or `$(cat …)` may take from them.
    pub(super) fn pieces_of(&self, files: &[PathBuf]) -> Value {
        let mut value = Value { is_open: files.is_empty(), ..Value::default() };
        for file in files {
            let content = text::read_limited(file, 1 << 20).unwrap_or_default();
            for line in content.lines().filter(|line| !line.contains(&GAP) && !line.contains(&OWN)).take(512) {
                value.add(line);
                for field in line.split(|byte| b" \t=:,".contains(byte)).filter(|field| !field.is_empty()) {
                    value.add(field);
                }
            }
        }
        value
    }
}

struct Expander<'f, 'a> {
    finder: &'f mut InputFinder<'a>,
    script: &'f Script,
}

impl Surroundings for Expander<'_, '_> {
    fn scope(&mut self) -> &mut Scope {
        // The trace does not show it being set.
        let folder = Value::of(bytes::of(&*self.finder.place.folder));
        *self.finder.scope.slot(b"PWD", false) = folder;
        &mut self.finder.scope
    }

    fn file(&self) -> Option<&Path> {
        self.finder.place.file.as_deref()
    }

    fn content(&mut self, file: &[u8]) -> Value {
        let script = Script::parse(file, Dialect::Posix);
        let (text, mut files) = (Text { script: &script, answers: &[] }, Vec::new());
        if let Some(word) = script.commands.last().and_then(|command| command.words.first()) {
            files.extend(self.finder.targets(word, &text, Certainty::Runs));
        }
        for file in &files {
            self.finder.watch_read(file);
        }
        self.finder.pieces_of(&files)
    }

    fn resolve(&mut self, path: &[u8]) -> Bytes {
        let Some(path) = self.finder.paths_for(path, Certainty::Maybe).pop() else { return vec![GAP] };
        self.finder.watch_links(&path);
        bytes::of(&path.canonicalize().unwrap_or(path)).to_vec()
    }

    /// No shell shows a substitution's output where it is a part of a redirection or a glob. That of the utilities
    /// which only pass a path on follows from their arguments.
    fn output(&mut self, commands: Range<usize>) -> Value {
        let (mut output, mut folder) = (Value::default(), None);
        let script = self.script;
        let mut at = commands.end;
        let mut own = Vec::new();
        // Those inside another substitution come just before the command that holds it.
        while at > commands.start {
            at -= 1;
            own.insert(0, &script.commands[at]);
            at = first_nested(&script.commands[at]).map_or(at, |first| first.min(at));
        }
        for command in own {
            let Some(printed) = self.printed_by(command, &mut folder) else { continue };
            output.merge(&printed);
        }
        output.is_open |= output.options.is_empty();
        output
    }
}

fn first_nested(command: &Command) -> Option<usize> {
    command.words.iter().chain(&command.reads).filter_map(Word::first_nested).min()
}

impl Expander<'_, '_> {
    /// `folder` is where a `cd` has gone.
    fn printed_by(&mut self, command: &Command, folder: &mut Option<Value>) -> Option<Value> {
        let words = command.plain_words();
        let words = &words[words.iter().take_while(|word| word.is("command") || word.is("builtin")).count()..];
        let name = words.first().map_or(b"cat".to_vec(), |first| expand::word(first, self).options.concat());
        let mut operands = Value::default();
        for word in words.iter().skip(1).chain(&command.reads).filter(|word| !word.literal_start().starts_with(b"-")) {
            let value = expand::word(word, self);
            operands.opaque |= value.opaque;
            for option in value.options {
                match word.has_glob() {
                    true => operands
                        .merge(&Value::any_of(self.finder.glob(&option, Certainty::Maybe).iter().map(bytes::of))),
                    false => operands.add(&option),
                }
            }
        }
        let mut each =
            |letter: u8| Value::any_of(operands.options.iter().map(|path| expand::modify(path, letter, self)));
        let mut printed = match bytes::file_name(&name) {
            b"dirname" => each(b'h'),
            b"basename" => each(b't'),
            b"realpath" | b"readlink" | b"greadlink" => each(b'A'),
            b"echo" | b"printf" | b"print" => operands.clone(),
            b"cd" | b"pushd" => {
                *folder = Some(each(b'A'));
                return None;
            }
            b"pwd" => folder.clone().unwrap_or_else(|| Value::of(bytes::of(&*self.finder.place.folder))),
            _ => self.printed_by_program(&name, &operands),
        };
        printed.opaque |= operands.opaque;
        Some(printed)
    }

    fn printed_by_program(&mut self, name: &[u8], operands: &Value) -> Value {
        let finder = &mut *self.finder;
        let paths: Vec<PathBuf> =
            operands.options.iter().flat_map(|it| finder.paths_for(it, Certainty::Maybe)).collect();
        match commands::role(&[name.to_vec()]) {
            Role::Read | Role::Filter => {
                let files: Vec<PathBuf> = paths.into_iter().filter(|path| path.is_file()).collect();
                Value { is_open: false, ..finder.pieces_of(&files) }
            }
            Role::List | Role::Walk => {
                let listed =
                    paths.iter().flat_map(|root| finder.tree(root, if name == b"ls" { 1 } else { usize::MAX }));
                let whole: Vec<PathBuf> = listed.chain(paths.iter().cloned()).collect();
                let names = whole.iter().filter(|_| name == b"ls").filter_map(|path| path.file_name());
                Value::any_of(whole.iter().map(bytes::of).chain(names.map(bytes::of)))
            }
            // As `brew --prefix` does, it may print the folder that it is installed in.
            _ => {
                let program = finder.find_program(name);
                let is_its_own = |folder: &&Path| folder.parent().is_some() && *folder != Path::new("/usr");
                let prefix = program.as_deref().and_then(|file| file.ancestors().nth(2)).filter(is_its_own);
                Value { is_open: true, ..Value::any_of(prefix.map(bytes::of)) }
            }
        }
    }
}
