//! Finding what a start-up depends on, by a coarse rule that errs towards too much.
//!
//! The [`Finder`] is told of each command: by the shell's trace ([`traced`]), or by reading the text as if all of it
//! ran ([`scanned`]). It watches the files that run, the [`paths`] that commands name, and what the [`programs`] among
//! them are likely to read. Where a path cannot be worked out, it watches the folders that were named nearby.
//!
//! No value rests on any of this being complete: what it misses, the next check finds.

pub(crate) mod glob;
mod launch;
mod paths;
mod programs;
mod scanned;
mod traced;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Bytes;
use super::state::ShellState;
use super::text::assignment::{self, Action};
use super::text::{self, Command, Dialect, UNKNOWN, expand};
use crate::inputs::{Aspect, Dependency, Inputs};
use crate::model::origin::Location;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};

/// A longer file is a whole program. It is watched, with its settings, and not read.
const LONGEST_TEXT: u64 = 1 << 20;

/// What is known of the start that is followed.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub home: &'a Path,
    /// Where it began.
    pub folder: &'a Path,
    pub dialect: Dialect,
    /// Its environment at the start, and at the end.
    pub before: &'a Vars,
    pub after: &'a Vars,
    pub state: Option<&'a ShellState>,
}

/// What a [`Finder`] has found.
#[derive(Default)]
pub(crate) struct Found {
    pub inputs: Inputs,
    /// The text of each file of the shell's code.
    pub code: BTreeMap<PathBuf, Rc<[u8]>>,
    /// From text: the statements that assign each name, with the value if it is spelt out.
    pub assigners: FxHashMap<Bytes, Vec<(Location, Option<Bytes>)>>,
    /// From text: the files that give PATH a value that leaves the old one out.
    pub path_resets: BTreeSet<PathBuf>,
    /// From text: the commands that may run, in the shell itself and in the scripts that it starts.
    pub commands: Vec<Rc<[Command]>>,
    pub script_commands: Vec<Rc<[Command]>>,
    /// From text: the aliases and functions that are defined.
    pub aliases: Vec<Bytes>,
    pub functions: Vec<Bytes>,
    /// The names of the programs that are looked for on PATH, or run.
    pub looked_for: BTreeSet<Bytes>,
    /// The names of the programs that run.
    pub programs: BTreeSet<Bytes>,
    /// From a trace: each step that runs a program whose reading cannot be seen, and that program.
    pub opaque_steps: Vec<(usize, OsString)>,
}

pub(crate) struct Finder<'a> {
    subject: Subject<'a>,
    found: Found,
    /// What each variable was last given. `@` stands for the arguments of the running function or script.
    variables: FxHashMap<Bytes, Vec<Bytes>>,
    /// What each unexported variable held at the end.
    saved: FxHashMap<&'a [u8], Vec<Bytes>>,
    /// Every value that may be a secret.
    secrets: FxHashSet<Bytes>,
    /// The current folder.
    folder: PathBuf,
    is_scanning: bool,
    paths: paths::Paths,
    programs: programs::Programs,
    scan: scanned::Scan,
    mentions: launch::Mentions,
}

impl<'a> Finder<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let saved = subject.state.map(|state| state.short_values(subject.dialect)).unwrap_or_default();
        let mut finder = Self {
            subject,
            found: Found::default(),
            variables: FxHashMap::default(),
            saved: FxHashMap::default(),
            secrets: FxHashSet::default(),
            folder: subject.folder.to_owned(),
            is_scanning: false,
            paths: paths::Paths::default(),
            programs: programs::Programs::new(subject.after),
            scan: scanned::Scan::default(),
            mentions: launch::Mentions::new(subject.before),
        };
        for value in saved.values().flatten() {
            finder.note_secret(value);
        }
        Self { saved, ..finder }
    }

    /// Watches the files that `words`, which is shell text, names: absent ones too. Returns them.
    pub fn startup_files(&mut self, words: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for word in text::commands(words.as_bytes(), Dialect::Posix).iter().flat_map(|command| &command.words) {
            for reading in self.expand(word).iter().filter(|reading| !reading.contains(&UNKNOWN)) {
                files.extend(self.paths_of(reading));
            }
        }
        for file in &files {
            self.found.inputs.paths.add(Dependency::content(file));
        }
        files
    }

    pub fn watch_as_code(&mut self, file: &Path) {
        self.found.inputs.paths.add_edited(Dependency::content(file));
    }

    pub fn finish(mut self) -> Found {
        self.watch_what_the_result_names();
        self.resolve_unknown_paths();
        self.watch_look_ups();
        // Hiding joins paths, which makes room for guesses. Those may hold a secret too.
        self.hide_secrets();
        self.watch_guesses();
        self.hide_secrets();
        self.leave_out_history();
        self.leave_out_caches();
        self.leave_out_the_least_likely();
        self.mentions.add_to(&mut self.found.inputs.variables, self.subject.after);
        self.found
    }

    /// What a variable may hold here.
    fn values(&self, name: &[u8]) -> Vec<Bytes> {
        match name {
            b"HOME" => return vec![bytes::of(self.subject.home).to_vec()],
            b"PWD" => return vec![bytes::of(&self.folder).to_vec()],
            _ => {}
        }
        let is_argument = name == b"argv" || matches!(name, [b'1'..=b'9']);
        let mut values = self.variables.get(if is_argument { &b"@"[..] } else { name }).cloned().unwrap_or_default();
        // Text does not tell which branch was taken, so the value at the end is one more reading.
        if values.is_empty() || self.is_scanning {
            let key = bytes::os(name);
            let exported = self.subject.after.get(&key).or(self.subject.before.get(&key));
            let last = exported.map(|value| vec![bytes::of(value).to_vec()]).or(self.saved.get(name).cloned());
            for value in last.into_iter().flatten() {
                // An exported name mostly keeps its one value, and any other is used for many.
                values.retain(|other| *other != value && !(exported.is_some() && other.contains(&UNKNOWN)));
                values.push(value);
            }
        }
        values
    }

    fn expand(&self, word: &[u8]) -> Vec<Bytes> {
        expand::word(word, &|name| self.values(name))
    }

    fn note_secret(&mut self, value: &[u8]) {
        if (8..256).contains(&value.len()) && !value.starts_with(b"/") && !self.secrets.contains(value) {
            self.secrets.insert(value.to_vec());
        }
    }

    /// Takes in one command, whose words are expanded but for their globs.
    fn command(&mut self, words: &[Bytes]) {
        self.paths.clock += 1;
        for assigned in assignment::of(words, self.subject.dialect.set_assigns()) {
            let values = self.variables.entry(assigned.name.to_vec()).or_default();
            if assigned.action == Action::Sets {
                values.clear();
            }
            values.extend(assigned.values.iter().take(32usize.saturating_sub(values.len())).map(|it| it.to_vec()));
            for value in assigned.values {
                self.note_secret(value);
                self.mention(value);
            }
        }
        let lent = words.iter().take_while(|word| assignment::split(word).is_some_and(|it| it.2 != b"(")).count();
        let [name, arguments @ ..] = text::without_prefixes(&words[lent..]) else { return };
        self.note_look_ups(name, arguments);
        match &name[..] {
            b"source" | b"." | b"source-env" | b"use" => self.source(arguments),
            // PowerShell's `$name = command`.
            _ if arguments.len() > 2 && arguments[0] == b"=" => self.command(&arguments[1..]),
            // How nu and PowerShell spell a file in a folder.
            b"path" | b"Join-Path" if name != b"path" || arguments.first().is_some_and(|it| it == b"join") => {
                self.read_arguments(&arguments[arguments.len().saturating_sub(1)..])
            }
            b"[" | b"[[" | b"test" | b"path" | b"Test-Path" | [b'-', _] => self.test(words),
            b"cd" | b"pushd" => self.change_folder(arguments),
            b"read" | b"vared" => {
                for name in arguments.iter().filter(|word| bytes::is_identifier(word)) {
                    self.variables.insert(name.clone(), vec![vec![UNKNOWN]]);
                }
            }
            b"printf" if arguments.len() > 2 && arguments[0] == b"-v" => {
                self.variables.insert(arguments[1].clone(), vec![vec![UNKNOWN]]);
                arguments.iter().take(8).for_each(|word| self.mention(word));
            }
            // What the shells read files with by themselves.
            b"open" | b"Get-Content" | b"sysopen" | b"zstat" => self.read_arguments(arguments),
            _ if self.program(name, arguments) => {}
            // A function may test what it is given in a way that nothing shows.
            _ if arguments.len() <= 8 && self.is_a_function(name) => {
                let at_home = arguments.iter().filter(|word| word.starts_with(bytes::of(self.subject.home)));
                for word in at_home.filter(|word| !word.contains(&b':')).collect::<Vec<_>>() {
                    self.use_path(word, Aspect::Kind);
                }
            }
            _ => arguments.iter().take(32).for_each(|word| self.mention(word)),
        }
    }

    /// A folder that is mentioned may be meant later, and a glob is listed wherever it stands.
    fn mention(&mut self, word: &[u8]) {
        if word.starts_with(b"/") && !word.contains(&b':') {
            self.paths_of(word);
        } else if word.starts_with(&[UNKNOWN, b'/']) && glob::is_glob(word) {
            self.use_path(word, Aspect::Kind);
        }
    }

    fn source(&mut self, arguments: &[Bytes]) {
        let words = arguments.iter().filter(|word| !word.starts_with(b"-"));
        // In text, the words are the readings of one word.
        for word in words.take(if self.is_scanning { usize::MAX } else { 1 }) {
            for file in self.use_path(word, Aspect::Content) {
                if self.is_scanning {
                    self.scan_file(&file);
                } else {
                    // One with an error at its start has no step.
                    self.add_code(&file);
                }
            }
        }
    }

    fn test(&mut self, words: &[Bytes]) {
        let compares_times = words.iter().any(|word| word == b"-nt" || word == b"-ot");
        for pair in words.windows(2) {
            let aspect = match &pair[0][..] {
                b"-s" => Aspect::Filled,
                [b'-', b'a'..=b'm' | b'p' | b'r' | b'u' | b'w' | b'x' | b'G' | b'L' | b'O' | b'S'] => Aspect::Kind,
                _ if bytes::has(&pair[1], "(#q") => Aspect::Kind,
                _ if compares_times && pair[1].contains(&b'/') => Aspect::Content,
                _ if words[0] == b"path" && pair[1].contains(&b'/') => Aspect::Kind,
                _ => continue,
            };
            self.use_path(&pair[1], aspect);
        }
    }

    fn change_folder(&mut self, arguments: &[Bytes]) {
        let target = arguments.iter().rfind(|word| !word.starts_with(b"-"));
        let folder = target.and_then(|word| self.use_path(word, Aspect::Kind).pop()).filter(|it| it.is_dir());
        self.folder = folder.unwrap_or_else(|| self.subject.folder.to_owned());
    }

    fn read_arguments(&mut self, arguments: &[Bytes]) {
        // So many come from a glob, whose folders are watched.
        for word in arguments.iter().filter(|word| !word.starts_with(b"-") && arguments.len() <= 64) {
            self.use_path(word, Aspect::Content);
        }
    }

    /// The files that a command's text reads and writes, which no trace shows.
    fn redirections(&mut self, command: &Command) {
        for word in &command.reads {
            for reading in self.expand(word) {
                self.use_path(&reading, Aspect::Content);
            }
        }
        for word in &command.writes {
            for reading in self.expand(word).iter().filter(|reading| !reading.contains(&UNKNOWN)) {
                self.found.inputs.paths.add_written(self.absolute(reading));
            }
        }
    }

    /// Watches a file of the shell's code. Returns its text the first time.
    fn add_code(&mut self, file: &Path) -> Option<Rc<[u8]>> {
        if self.found.code.contains_key(file) || glob::is_volatile(file) || !file.is_file() {
            return None;
        }
        let text = crate::sys::text::read_limited(file, LONGEST_TEXT).unwrap_or_else(|_| {
            self.programs.may_have_settings(bytes::file_name(bytes::of(file)));
            Vec::new()
        });
        // zsh names its own program as the file of its command line.
        let text: Rc<[u8]> = if text.iter().take(16).any(|byte| *byte == 0) { Rc::default() } else { text.into() };
        self.found.code.insert(file.to_owned(), Rc::clone(&text));
        self.watch_as_code(file);
        self.mentions.add_text(&text);
        Some(text)
    }

    /// A value that names a file which no text spells has come from a program, which may have read it.
    fn watch_what_the_result_names(&mut self) {
        for (_, value) in self.subject.before.changes_to(self.subject.after) {
            let files = value.iter().flat_map(|value| path_list::split(value)).take(32);
            for file in files.filter(|file| file.is_absolute() && file.is_file()) {
                let name = bytes::file_name(bytes::of(&file));
                if !self.found.code.values().any(|text| text.contains_str(name)) {
                    self.watch(&file, Aspect::Content);
                    for folder in file.ancestors().skip(1).take(2) {
                        self.guess_folder(folder, 2);
                    }
                }
            }
        }
    }

    /// Every command changes the history file, which the shell itself names.
    fn leave_out_history(&mut self) {
        self.is_scanning = true;
        // A probe gives bash a stand-in for its usual one.
        let usual = self.subject.home.join(".bash_history");
        for file in self.values(b"HISTFILE").into_iter().map(bytes::path).chain([usual]) {
            if !self.found.code.contains_key(&file) {
                self.found.inputs.paths.retain(|dependency| dependency.path != file);
            }
        }
    }

    /// Themes rewrite their caches at every prompt. What is in the cache folder follows from other files, unless it is
    /// a clone, exports something, or shows in a value.
    fn leave_out_caches(&mut self) {
        let caches = self.subject.after.folder_or("XDG_CACHE_HOME", self.subject.home, ".cache");
        let values: Vec<_> =
            self.subject.before.changes_to(self.subject.after).into_iter().filter_map(|it| it.1).collect();
        let matters = |file: &Path| {
            let text = crate::sys::text::read_limited(file, LONGEST_TEXT).unwrap_or_default();
            let first = text.lines().next().unwrap_or_default().trim_ascii();
            let exports =
                |line: &[u8]| ["export ", "set -gx ", "setenv ", "PATH="].iter().any(|it| line.starts_with_str(it));
            text.lines().map(<[u8]>::trim_ascii_start).any(exports)
                || !first.is_empty() && values.iter().any(|value| bytes::has(bytes::of(value), first))
        };
        self.found.inputs.paths.retain(|dependency| {
            let path = &dependency.path;
            let is_cloned = || path.ancestors().take_while(|it| *it != caches).any(|it| it.join(".git").exists());
            match dependency.aspect {
                _ if !path.starts_with(&caches) || !path.exists() || is_cloned() => true,
                Aspect::Content => matters(path),
                Aspect::Listing => {
                    let names = dependency.names();
                    names.is_empty() || names.iter().take(64).any(|name| matters(&path.join(name)))
                }
                _ => true,
            }
        });
    }

    /// A path that is built from a secret is watched without being named.
    fn hide_secrets(&mut self) {
        let mut by_start: FxHashMap<&[u8], Vec<&[u8]>> = FxHashMap::default();
        for secret in &self.secrets {
            by_start.entry(&secret[..8]).or_default().push(secret);
        }
        let is_secret = |name: &[u8]| {
            let starts_at = |(at, start)| {
                by_start.get(start).is_some_and(|all: &Vec<&[u8]>| all.iter().any(|it| name[at..].starts_with(it)))
            };
            name.windows(8).enumerate().any(starts_at)
        };
        self.found.inputs.paths.replace(|dependency| crate::inputs::redact::without_secrets(dependency, &is_secret));
    }
}
