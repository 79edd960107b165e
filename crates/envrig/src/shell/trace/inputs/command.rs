//! What one command, with its words expanded, does to the variables and which paths it uses.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::InputFinder;
use super::words::{Certainty, Text};
use crate::inputs::Aspect;
use crate::model::bytes;
use crate::shell::trace::assignment::{self, Kind};
use crate::shell::trace::commands::{self, Role};
use crate::shell::trace::scope::Value;
use crate::shell::trace::script::{Dialect, Script};
use crate::shell::trace::{Bytes, number};

/// How many files of one tree are watched. Each costs every later call a look.
const MOST_READ: usize = 512;

impl InputFinder<'_> {
    /// Takes in the assignments among `words`, and returns whether there were any. Unless they surely `replace` the
    /// old values, they are further possibilities.
    pub(super) fn assign(&mut self, words: &[Bytes], replace: bool) -> bool {
        let found = assignment::of(words, self.place.dialect.set_assigns());
        // After `declare -n`, a name stands for whichever variable its value names.
        let is_a_reference = words.len() > 2 && words[0] != b"export" && words[1] == b"-n";
        for one in &found {
            let name = assignment::exported_name(one.name);
            for value in &one.values {
                self.paths.add_value(value);
            }
            let new = match name {
                b"PATH" if !one.values.is_empty() => Value::of(&one.values.join(&b':')),
                _ => Value::any_of(&one.values),
            };
            let is_in_a_function = self.facts.functions.contains(&self.scope.current);
            let slot = self.scope.slot(name, one.is_local && is_in_a_function);
            match one.kind {
                Kind::Sets | Kind::Unsets if replace || name == b"PATH" && slot.options.len() > 8 => {
                    *slot = if one.values.is_empty() { Value::of(b"") } else { new };
                }
                // `A+=x` lengthens a text, or adds to a list.
                Kind::Extends if slot.options.len() == 1 && new.options.len() == 1 && name != b"PATH" => {
                    slot.add(&[&slot.options[0][..], &new.options[0]].concat());
                    slot.merge(&new);
                }
                _ => slot.merge(&new),
            }
            slot.opaque |= self.opaque;
            slot.is_open |= is_a_reference;
        }
        !found.is_empty()
    }

    pub(super) fn command(&mut self, words: &[Bytes]) {
        let Some((name, arguments)) = words.split_first() else { return };
        let operands: Vec<&Bytes> =
            arguments.iter().filter(|word| !word.starts_with(b"-") && !word.is_empty()).collect();
        let has_flag = |letters: &str| {
            arguments
                .iter()
                .any(|it| it.starts_with(b"-") && !it.starts_with(b"--") && it.find_byteset(letters).is_some())
        };
        match commands::role(words) {
            Role::Text => self.builtin(name, arguments),
            Role::Source => self.source(&operands),
            Role::Test => self.tests(words),
            Role::Read => self.read_operands(&operands, false),
            Role::Filter => {
                let skipped = usize::from(!has_flag("f")).min(operands.len());
                // A script for awk or sed may name files of its own.
                let home = bytes::of(self.subject.home);
                for script in arguments.iter().filter(|word| word.contains_str(home) && !word.starts_with(home)) {
                    let named = script
                        .find_iter(home)
                        .filter_map(|at| script[at..].split(|byte| b"\"';\n".contains(byte)).next());
                    for file in named.map(bytes::path).filter(|file| file.is_file()) {
                        self.watch_read(&file);
                    }
                }
                self.read_operands(&operands[skipped..], name.ends_with(b"grep") && has_flag("rR"));
            }
            Role::Write => {
                for operand in operands {
                    self.note_written(operand, Certainty::Runs);
                }
            }
            Role::Copy => {
                if let Some((target, sources)) = operands.split_last() {
                    self.read_operands(sources, true);
                    self.note_written(target, Certainty::Runs);
                }
            }
            Role::Inspect => {
                for path in self
                    .paths_of(&operands)
                    .iter()
                    .filter(|path| path.exists() || path.parent() != Some(self.subject.home))
                {
                    self.watch(path, Aspect::Time);
                }
            }
            Role::List => {
                let depth = if has_flag("R") { usize::MAX } else { usize::from(!has_flag("d")) };
                let aspect = has_flag("tlSu").then_some(Aspect::Time);
                let here = b".".to_vec();
                let roots = if arguments.iter().all(|word| word.starts_with(b"-")) { vec![&here] } else { operands };
                self.list(&roots, depth, has_flag("aA"), aspect);
            }
            Role::Walk => self.find(arguments),
            Role::Resolve => {
                let paths = self.paths_of(&operands[usize::from(name == b"path")..]);
                for path in &paths {
                    self.watch_links(path);
                }
                if name == b"cd" || name == b"pushd" {
                    let folder = if operands.is_empty() {
                        Some(self.subject.home)
                    } else {
                        paths.iter().map(PathBuf::as_path).find(|it| it.is_dir())
                    };
                    self.place.folder = folder.map_or(self.place.folder.clone(), Into::into);
                }
            }
            Role::Lookup => {
                for name in operands {
                    self.find_program(name);
                }
            }
            Role::Wrapper => self.wrapper(words),
            Role::Other => self.program(words),
        }
    }

    fn paths_of(&mut self, words: &[&Bytes]) -> Vec<PathBuf> {
        words.iter().flat_map(|word| self.paths_for(word, Certainty::Runs)).collect()
    }

    /// The builtins that change what later words stand for.
    fn builtin(&mut self, name: &[u8], arguments: &[Bytes]) {
        match name {
            b"shift" => {
                let (count, all) = (arguments.first().map_or(Some(1), |it| number(it)), self.scope.arguments());
                all.drain(..all.len().min(count.unwrap_or(0) as usize));
            }
            b"set" if self.place.dialect == Dialect::Posix && arguments.first().is_some_and(|first| first == b"--") => {
                *self.scope.arguments() = self.as_arguments(&arguments[1..]);
            }
            b"printf" if arguments.len() > 1 && arguments[0] == b"-v" => {
                *self.scope.slot(&arguments[1], false) = Value { opaque: self.opaque, ..printed(&arguments[2..]) };
            }
            // No shell traces what a trap runs as it does other code.
            b"trap" if arguments.len() > 1 => {
                let script = Script::parse(&arguments[0], self.place.dialect);
                self.effects(&Text { script: &script, answers: &[] }, Certainty::Maybe);
            }
            b"unsetopt" => {
                self.glob_options.ignores_case |=
                    arguments.iter().any(|option| option.to_ascii_lowercase().replace("_", "") == b"caseglob");
            }
            b"compgen" => {
                for pair in arguments.windows(2).filter(|pair| pair[0] == b"-G") {
                    self.glob(&pair[1], Certainty::Runs);
                }
            }
            b"shopt" | b"setopt" if arguments.first().is_some_and(|first| first != b"-u" && first != b"-q") => {
                for option in arguments.iter().map(|option| option.to_ascii_lowercase().replace("_", "")) {
                    self.glob_options.matches_hidden |= option == b"dotglob" || option == b"globdots";
                    self.glob_options.ignores_case |= option == b"nocaseglob";
                }
            }
            _ => {}
        }
    }

    fn source(&mut self, operands: &[&Bytes]) {
        let Some((name, rest)) = operands.split_first() else { return };
        // Without arguments of its own, a sourced file sees its caller's.
        let rest: Vec<Bytes> = rest.iter().copied().cloned().collect();
        let arguments = if rest.is_empty() { self.scope.arguments().clone() } else { self.as_arguments(&rest) };
        self.scope.call(name, arguments);
        for file in self.paths_for(name, Certainty::Runs) {
            self.watch_code(&file);
            self.opaque |= self.paths.opaque_writers.get(&file).copied().unwrap_or(0);
            self.load(&file);
        }
    }

    fn tests(&mut self, words: &[Bytes]) {
        let mut aspect = None;
        for (at, word) in words.iter().enumerate() {
            // `-a` also means "and".
            let starts_a_test =
                at > 0 && [&b"["[..], b"[[", b"test", b"!", b"(", b"&&", b"||"].contains(&&words[at - 1][..]);
            match word.as_slice() {
                [b'-', b'L' | b'h' | b'l'] => aspect = Some(Aspect::Link),
                b"-s" => aspect = Some(Aspect::Filled),
                b"-N" => aspect = Some(Aspect::Time),
                b"-a" if starts_a_test || at == 0 => aspect = Some(Aspect::Kind),
                b"Test-Path" | b"is" | b"filter" if at < 2 => aspect = Some(Aspect::Kind),
                [b'-', letter] if b"efdrwxSpOGbcgku".contains(letter) => aspect = Some(Aspect::Kind),
                b"-nt" | b"-ot" | b"-ef" => {
                    let sides: Vec<&Bytes> =
                        [at.checked_sub(1), Some(at + 1)].into_iter().filter_map(|it| words.get(it?)).collect();
                    for path in self.paths_of(&sides) {
                        if word == b"-ef" { self.watch_links(&path) } else { self.watch(&path, Aspect::Time) }
                    }
                }
                b"" | b"]" | b"]]" | b"&&" | b"||" | b")" | [b'-', ..] => aspect = None,
                _ => {
                    let Some(aspect) = aspect else { continue };
                    // A `~` that was quoted is a name like any other.
                    let quoted = word.starts_with(b"~/").then(|| self.place.folder.join(bytes::os(&word[..])));
                    for path in self.paths_for(word, Certainty::Runs).into_iter().chain(quoted) {
                        self.watch(&path, aspect);
                    }
                }
            }
        }
    }

    fn read_operands(&mut self, operands: &[&Bytes], with_folders: bool) {
        for word in operands.iter().filter(|word| number(word).is_none()) {
            for path in self.paths_for(word, Certainty::Runs) {
                if path.is_dir() && with_folders {
                    let files = self.tree(&path, usize::MAX);
                    if files.len() > MOST_READ {
                        self.mark_unknown_path();
                    }
                    for file in files.iter().take(MOST_READ) {
                        self.watch_read(file);
                    }
                } else if path.exists() || could_be_a_path(word, self.subject.home) {
                    self.watch_read(&path);
                }
            }
        }
    }

    fn list(&mut self, operands: &[&Bytes], depth: usize, hidden: bool, of_each: Option<Aspect>) {
        let roots = self.paths_of(operands);
        let usual = self.glob_options;
        self.glob_options.matches_hidden = hidden;
        self.paths.last_listed.clear();
        for root in roots {
            self.watch(&root, Aspect::Kind);
            let found = self.tree(&root, depth);
            self.paths.last_listed.extend(found.into_iter().chain([root]));
        }
        self.glob_options = usual;
        if let Some(aspect) = of_each {
            self.watch_listed(aspect);
        }
    }

    /// For a command that looks at what the last `ls` or `find` gave.
    pub(super) fn watch_listed(&mut self, aspect: Aspect) {
        for file in self.paths.last_listed.clone().iter().filter(|file| !file.is_dir()) {
            self.watch(file, aspect);
        }
    }

    fn find(&mut self, arguments: &[Bytes]) {
        let after_options = arguments.iter().skip_while(|word| matches!(&word[..], b"-H" | b"-L" | b"-P" | b"-E"));
        let roots: Vec<&Bytes> =
            after_options.take_while(|word| !matches!(word.first(), Some(b'-' | b'(' | b'!'))).collect();
        let after =
            |flag: &str| arguments.iter().position(|word| word == flag.as_bytes()).map(|at| &arguments[at + 1..]);
        let depth =
            after("-maxdepth").and_then(|rest| number(rest.first()?)).map_or(usize::MAX, |depth| depth as usize);
        let by_metadata =
            ["-newer", "-mtime", "-mmin", "-size", "-empty", "-perm"].iter().any(|flag| after(flag).is_some());
        self.list(&roots, depth, true, by_metadata.then_some(Aspect::Time));
        if let Some(command) = after("-exec") {
            self.watch_listed(Aspect::Content);
            self.command(&command[..command.len().min(1)]);
        }
    }

    fn wrapper(&mut self, words: &[Bytes]) {
        let command = commands::wrapped(words);
        if bytes::file_name(&words[0]) == b"xargs" && commands::role(command) != Role::Text {
            // Its arguments are what `find` listed, or the names in a file.
            self.watch_listed(Aspect::Content);
            let named = self.pieces_of(&self.paths.last_input).options;
            self.read_operands(&named.iter().collect::<Vec<_>>(), false);
        }
        self.command(commands::without_prefixes(command));
    }
}

/// What `printf` makes of a format and its values.
fn printed(arguments: &[Bytes]) -> Value {
    let Some((format, values)) = arguments.split_first() else { return Value::unknown() };
    let pieces: Vec<&[u8]> = format.split_str("%s").collect();
    if pieces.len() != values.len() + 1 || pieces.iter().any(|piece| piece.find_byteset("%\\").is_some()) {
        return Value { is_open: true, ..Value::any_of(values) };
    }
    let filled = values.iter().zip(&pieces[1..]).flat_map(|(value, piece)| [&value[..], piece]);
    Value::of(&pieces[..1].iter().copied().chain(filled).collect::<Vec<_>>().concat())
}

/// Whether an argument that names no file now may be meant for one, and is no pattern or script.
pub(super) fn could_be_a_path(word: &[u8], home: &Path) -> bool {
    word.starts_with(bytes::of(home)) && !word.contains(&b'\n')
        || word.find_byteset("^$*\\[]{}|()<>=,;:\"' \t\n").is_none()
}
