//! The programs that a start-up runs: helper scripts are read, and of the others what can be known is watched.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::command::could_be_a_path;
use super::known::{self, Coverage};
use super::words::Certainty;
use super::{InputFinder, TEXT_LIMIT};
use crate::inputs::Use;
use crate::inputs::{Aspect, Dependency};
use crate::model::{bytes, deny};
use crate::shell::trace::Bytes;
use crate::shell::trace::expand::GAP;
use crate::shell::trace::scope::{Opaque, Value};
use crate::shell::trace::script::Dialect;
use crate::sys::{lookup, text};

/// Where programs keep their settings by convention. `NAME` is the program's.
const CONVENTIONAL: &str = "~/.NAME* ${XDG_CONFIG_HOME:-~/.config}/NAME* /etc/NAME{,rc,.conf} \
    ~/Library/Application\\ Support/NAME ~/Library/Preferences/{NAME,*.NAME.plist}";
/// A file with one of these in its name is a program's own notes, which change without a change of any setting.
const NOTES: [&str; 12] =
    ["history", "log", "lock", "cache", "tmp", "temp", "sock", "pid", "db", "sqlite", "hst", "state"];
/// How many files of one folder are watched on a guess.
const MOST_GUESSED: usize = 64;

#[derive(Default)]
pub(super) struct Programs {
    /// Those whose inputs are unknown, in the order of their bits. The last bit stands for all that come later too.
    opaque: Vec<Bytes>,
    /// The opaque ones that the current step ran.
    pub just_ran: Opaque,
    found: FxHashMap<(Bytes, Bytes), Option<PathBuf>>,
    /// Each command that was taken in, with the opaque programs behind it.
    seen: FxHashMap<(PathBuf, Vec<Bytes>, PathBuf), Opaque>,
    /// The files of the known ones, and the folder that each is installed in.
    known: FxHashSet<(&'static str, PathBuf)>,
}

impl Programs {
    pub fn opaque_count(&self) -> usize {
        self.opaque.len()
    }
}

impl InputFinder<'_> {
    /// Watches the files from which macOS makes a login's PATH.
    pub fn assume_path_helper(&mut self) {
        self.programs
            .known
            .extend(known::files_of(b"path_helper", &[]).map(|(files, _)| (files, PathBuf::from("/usr"))));
    }

    /// The file that a name runs now. The answer is an input: another may come before it, or be made executable.
    pub(super) fn find_program(&mut self, name: &[u8]) -> Option<PathBuf> {
        if name.is_empty() || name.contains(&GAP) {
            return None;
        }
        if name.contains(&b'/') {
            let file = self.paths_for(name, Certainty::Maybe).pop()?;
            self.watch(&file, Aspect::Kind);
            return lookup::is_executable(&file).then_some(file);
        }
        let mut path = self.scope.get(b"PATH").unwrap_or_default().options.join(&b':');
        path.extend([b":", bytes::of(self.subject.after.get("PATH").unwrap_or_default())].concat());
        let key = (name.to_vec(), path);
        if let Some(known) = self.programs.found.get(&key) {
            return known.clone();
        }
        let at_the_end = crate::model::path_list::entries(self.subject.after);
        let mut found = None;
        for folder in key.1.split_str(":").filter(|folder| !folder.is_empty() && !folder.contains(&GAP)) {
            let folder = self.place.folder.join(bytes::os(folder));
            let file = folder.join(bytes::os(name));
            // The folders that stay on PATH are watched whole.
            if file.is_file() || !at_the_end.contains(&folder) && folder.starts_with(self.subject.home) {
                self.watch(&file, Aspect::Kind);
            }
            if lookup::is_executable(&file) {
                found = Some(file);
                break;
            }
        }
        self.programs.found.insert(key, found.clone());
        found
    }

    pub(super) fn program(&mut self, words: &[Bytes]) {
        if words[0].contains(&GAP) {
            return self.mark_unknown_path();
        }
        let Some(file) = self.find_program(&words[0]) else { return };
        let key = (file.clone(), words[1..].to_vec(), self.place.folder.to_path_buf());
        let written = std::mem::take(&mut self.paths.being_written);
        let opaque = match self.programs.seen.get(&key) {
            Some(&opaque) => opaque,
            None => {
                // A script that runs itself adds nothing.
                self.programs.seen.insert(key.clone(), 0);
                let before = std::mem::take(&mut self.programs.just_ran);
                self.look_into(&file, &words[1..]);
                let opaque = std::mem::replace(&mut self.programs.just_ran, before);
                self.programs.seen.insert(key, opaque);
                opaque
            }
        };
        self.programs.just_ran |= opaque;
        self.opaque |= opaque;
        self.paths.opaque_writers.extend(written.into_iter().map(|file| (file, opaque)));
    }

    fn look_into(&mut self, file: &Path, arguments: &[Bytes]) {
        let name = bytes::file_name(bytes::of(file));
        self.watch(file, Aspect::Content);
        match known::variables_of(name) {
            Some(names) => self.inputs.variables.add_text(names.as_bytes()),
            None => self.inputs.variables.add_program(name),
        }
        if let Some((files, coverage)) = known::files_of(name, arguments) {
            self.programs.known.insert((files, file.ancestors().nth(2).unwrap_or(file).to_owned()));
            self.watch_arguments(arguments, false);
            if name == b"git" {
                self.watch_repository(arguments);
            }
            if coverage == Coverage::Partial {
                self.mark(name);
            }
            return;
        }
        if let Some(dialect) = dialect_of(name) {
            return self.shell_command(dialect, arguments);
        }
        let code = text::read_limited(file, TEXT_LIMIT).unwrap_or_default();
        if let Some(dialect) = interpreter_of(&code).and_then(dialect_of) {
            self.watch_arguments(arguments, false);
            return self.scan_helper(Some(file), &code, dialect, self.as_arguments(arguments));
        }
        self.mark(name);
        self.watch_arguments(arguments, true);
        self.watch_conventional_places(name);
        self.note_names_in(&code);
        for argument in arguments {
            // It may be an interpreter, and this its script.
            self.inputs.variables.add_text(argument);
            for script in self.paths_for(argument, Certainty::Maybe) {
                self.note_names_in(&text::read_limited(&script, TEXT_LIMIT).unwrap_or_default());
            }
        }
    }

    /// A program that holds the name of a launch variable may read it.
    fn note_names_in(&mut self, code: &[u8]) {
        if code.starts_with(b"#!") || !code[..code.len().min(512)].contains(&0) {
            return self.inputs.variables.add_text(code);
        }
        for (name, _) in
            self.subject.before.iter().filter(|(name, _)| name.len() > 3 && code.contains_str(bytes::of(name)))
        {
            self.inputs.variables.add(bytes::of(name));
        }
    }

    /// `sh -c CODE`, or `sh FILE`.
    fn shell_command(&mut self, dialect: Dialect, arguments: &[Bytes]) {
        let flags = arguments.iter().take_while(|word| word.starts_with(b"-")).count();
        let Some((first, rest)) = arguments[flags..].split_first() else {
            // It reads its script from a pipe.
            if !arguments.iter().any(|it| it == b"--version") {
                self.mark(b"sh");
            }
            return;
        };
        if arguments[..flags].iter().any(|flag| !flag.starts_with(b"--") && flag.contains(&b'c')) {
            let arguments = if dialect == Dialect::Fish { rest } else { rest.get(1..).unwrap_or_default() };
            return self.scan_helper(None, first, dialect, self.as_arguments(arguments));
        }
        for file in self.paths_for(first, Certainty::Runs) {
            self.watch_read(&file);
            let code = text::read_limited(&file, TEXT_LIMIT).unwrap_or_default();
            self.scan_helper(Some(&file), &code, dialect, self.as_arguments(rest));
        }
    }

    /// The files that a program is given, present or not. An opaque one may read all that is in a folder.
    fn watch_arguments(&mut self, arguments: &[Bytes], is_opaque: bool) {
        for word in arguments {
            let word = word
                .split_once_str("=")
                .filter(|(flag, _)| !flag.contains(&b'/'))
                .map_or(&word[..], |(_, value)| value);
            let looks_like_a_path = word.find_byteset("/.").is_some() && could_be_a_path(word, self.subject.home);
            for path in self.paths_for(word, Certainty::Maybe).iter().filter(|_| !word.starts_with(b"-")) {
                if path.is_file() {
                    self.watch(path, Aspect::Content);
                } else if path.is_dir() && is_opaque && !self.subject.home.starts_with(path) && word.contains(&b'/') {
                    self.guess(path, 2);
                } else if looks_like_a_path {
                    self.watch(path, Aspect::Kind);
                }
            }
        }
    }

    fn watch_conventional_places(&mut self, name: &[u8]) {
        let name = name.split_str(".").next().unwrap_or(name).to_str_lossy();
        if name.len() < 2 || !name.bytes().all(|byte| bytes::is_name_byte(byte) || byte == b'-') {
            return;
        }
        for path in self.files_named_by(&CONVENTIONAL.replace("NAME", &name)) {
            self.guess(&path, 2);
        }
    }

    /// Watches what may be a program's settings: a file, or the files in a folder down to `depth`.
    fn guess(&mut self, path: &Path, depth: usize) {
        let name = bytes::file_name(bytes::of(path)).to_ascii_lowercase();
        let mut words =
            name.split(|byte| !byte.is_ascii_alphabetic()).map(|word| word.strip_suffix(b"s").unwrap_or(word));
        if words.any(|word| NOTES.iter().any(|notes| word == notes.as_bytes())) || path.ends_with(".git") {
            return;
        }
        if !path.is_dir() {
            return self.inputs.paths.add_as(Dependency::content(path), Use::Guessed);
        }
        if let Some(below) = depth.checked_sub(1) {
            let listing = Dependency::listing(path);
            let names = listing.names();
            self.inputs.paths.add_as(listing, Use::Guessed);
            for name in names.iter().filter(|_| names.len() <= MOST_GUESSED) {
                self.guess(&path.join(name), below);
            }
        }
    }

    /// The settings and the branch of the repository that git is asked about.
    fn watch_repository(&mut self, arguments: &[Bytes]) {
        let named = arguments
            .windows(2)
            .find(|pair| pair[0] == b"-C")
            .and_then(|pair| self.paths_for(&pair[1], Certainty::Maybe).pop());
        let folder = named.unwrap_or_else(|| self.place.folder.to_path_buf());
        if arguments.iter().all(|argument| !argument.ends_with(b"version") && argument != b"--global") {
            let root = folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&folder).join(".git");
            self.watch(&root.join("HEAD"), Aspect::Content);
            self.watch_git_settings(&root.join("config"), 0);
        }
    }

    /// A file of git's settings, and those that it includes.
    fn watch_git_settings(&mut self, file: &Path, depth: usize) {
        self.watch(file, Aspect::Content);
        for line in text::read_limited(file, TEXT_LIMIT).unwrap_or_default().lines().filter(|_| depth < 10) {
            let Some((key, value)) = line.split_once_str("=") else { continue };
            if key.trim_ascii().rsplit_str("]").next().is_some_and(|key| key.trim_ascii().eq_ignore_ascii_case(b"path"))
            {
                let value = value.trim_ascii().trim_with(|c| c == '"');
                self.paths.add_vocabulary(value);
                let included = match value.strip_prefix(b"~/") {
                    Some(rest) => self.subject.home.join(bytes::os(rest)),
                    None => file.with_file_name("").join(bytes::os(value)),
                };
                self.watch_git_settings(&included, depth + 1);
            }
        }
    }

    /// At the end, since their own variables may be set only after they ran.
    pub(super) fn watch_known_programs(&mut self) {
        if self.subject.announces_all && self.facts.functions.contains(&b"nvm_process_parameters"[..]) {
            self.programs.known.insert((known::NVM, PathBuf::new()));
        }
        for (files, root) in std::mem::take(&mut self.programs.known) {
            *self.scope.slot(b"ROOT", false) = Value::of(bytes::of(&root));
            for path in self.files_named_by(files) {
                if path.is_dir() {
                    self.tree(&path, 1);
                } else if files.contains("gitconfig") {
                    self.watch_git_settings(&path, 0);
                } else {
                    self.watch(&path, Aspect::Content);
                }
            }
        }
    }

    /// zsh looks for an autoloaded function in these, and a new file may come before the one that it found.
    pub(super) fn watch_function_folders(&mut self) {
        for folder in self
            .scope
            .get(b"FPATH")
            .unwrap_or_default()
            .options
            .iter()
            .flat_map(|it| it.split_str(":"))
            .map(bytes::path)
        {
            if folder.starts_with(self.subject.home) && !bytes::of(&folder).contains(&GAP) {
                // Completions start with `_`.
                self.inputs.paths.add(Dependency::matching(folder, "[!_]*"));
            }
        }
    }

    fn mark(&mut self, program: &[u8]) {
        let all = &mut self.programs.opaque;
        let at = all.iter().position(|known| known == program).unwrap_or_else(|| {
            all.push(program.to_vec());
            all.len() - 1
        });
        self.programs.just_ran |= bit(at);
        self.opaque |= bit(at);
    }

    /// For a path that only running could tell. Unless a program is to blame already, the running file is.
    pub(super) fn mark_unknown_path(&mut self) {
        if self.opaque == 0 {
            let file = self.place.file.clone();
            self.mark(file.as_deref().map_or(b"sh", |file| bytes::file_name(bytes::of(file))));
        }
    }

    pub(super) fn mark_values(&mut self) {
        for (name, value) in self.subject.before.changes_to(self.subject.after) {
            let opaque = self.scope.variable(bytes::of(&name)).map_or(0, |it| it.opaque);
            if opaque == 0 || deny::reason(&name).is_some() {
                continue;
            }
            for (_, program) in self.programs.opaque.iter().enumerate().filter(|(at, _)| opaque & bit(*at) != 0) {
                self.facts.unwatched.insert((name.clone(), bytes::os(&program[..])));
            }
            // Whatever the program is, a launch's value that shows in its answer must not reach another launch.
            let value = bytes::of(value.as_deref().unwrap_or_default());
            for (other, _) in
                self.subject.before.iter().filter(|(_, it)| it.len() > 2 && value.contains_str(bytes::of(it)))
            {
                self.inputs.variables.add(bytes::of(other));
            }
        }
    }
}

fn bit(at: usize) -> Opaque {
    1 << at.min(Opaque::BITS as usize - 1)
}

fn dialect_of(program: &[u8]) -> Option<Dialect> {
    match program {
        b"sh" | b"bash" | b"dash" | b"ksh" | b"zsh" => Some(Dialect::Posix),
        b"fish" => Some(Dialect::Fish),
        _ => None,
    }
}

/// The name of the program that runs a script. Text without `#!` is the shell's.
fn interpreter_of(code: &[u8]) -> Option<&[u8]> {
    let Some(line) = code.strip_prefix(b"#!") else {
        return (!code.is_empty() && !code[..code.len().min(512)].contains(&0)).then_some(b"sh");
    };
    let mut words = line.lines().next()?.split_str(" ").filter(|word| !word.is_empty()).map(bytes::file_name);
    words.find(|word| *word != b"env" && !word.starts_with(b"-"))
}
