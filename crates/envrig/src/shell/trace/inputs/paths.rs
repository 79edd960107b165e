//! Turning the paths that a start-up uses into dependencies, less its own scratch files and without its secrets.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::InputFinder;
use super::words::{Certainty, Text};
use crate::inputs::Use;
use crate::inputs::{Aspect, Dependencies, Dependency, redact};
use crate::model::bytes;
use crate::shell::trace::Bytes;
use crate::shell::trace::expand::{GAP, OWN};
use crate::shell::trace::glob::{self, Matches};
use crate::shell::trace::scope::{LONGEST, Opaque};
use crate::shell::trace::script::{Dialect, Script};

/// A shorter word is taken for no secret.
const SHORTEST_SECRET: usize = 8;
/// Past so many folders no further tree is walked.
const MOST_WALKED: usize = 2048;

#[derive(Default)]
pub(super) struct Paths {
    /// The files that the last redirection read.
    pub last_input: Vec<PathBuf>,
    /// What the last `ls` or `find` gave.
    pub last_listed: Vec<PathBuf>,
    /// The programs with unknown inputs whose output each file holds.
    pub opaque_writers: FxHashMap<PathBuf, Opaque>,
    /// The files that the current command writes.
    pub being_written: Vec<PathBuf>,
    /// Where each sourced file was, when it was first named by a relative path.
    located: FxHashMap<PathBuf, PathBuf>,
    globs: FxHashMap<Bytes, Vec<PathBuf>>,
    /// What is in each tree, by its root, its depth and whether hidden names count.
    trees: FxHashMap<(PathBuf, usize, bool), Vec<PathBuf>>,
    /// How many folders all of those had.
    walked: usize,
    /// The ends of the globs whose folder only running could tell.
    open_globs: FxHashSet<Bytes>,
    /// Files that were written before anything looked at them.
    made: FxHashSet<PathBuf>,
    /// Folders in which the shell keeps files that are named after its process.
    scratch_folders: FxHashSet<PathBuf>,
    /// The files that the shell looks for by itself.
    standard: FxHashSet<PathBuf>,
    /// Hashes of the words that are written in the start-up files, and of those in variables' values.
    vocabulary: FxHashSet<u64>,
    values: FxHashSet<u64>,
}

fn long_words(text: &[u8]) -> impl Iterator<Item = u64> {
    text.split(|&byte| !byte.is_ascii_alphanumeric()).filter(|word| word.len() >= SHORTEST_SECRET).map(xxh3_64)
}

impl Paths {
    pub fn add_vocabulary(&mut self, text: &[u8]) {
        self.vocabulary.extend(long_words(text));
    }

    pub fn add_value(&mut self, value: &[u8]) {
        if (SHORTEST_SECRET..LONGEST).contains(&value.len()) && !value.starts_with(b"/") {
            self.values.extend(long_words(value));
            self.values.extend(value.split_str("/").filter(|name| name.len() >= SHORTEST_SECRET).map(xxh3_64));
        }
    }

    /// Whether a file's name may be a value: it is made from one, or is written nowhere.
    fn may_be_secret(&self, name: &[u8]) -> bool {
        self.values.contains(&xxh3_64(name))
            || long_words(name).any(|word| self.values.contains(&word) || !self.vocabulary.contains(&word))
    }
}

impl InputFinder<'_> {
    /// A file of the trace, which keeps its place when the shell changes its folder.
    pub(super) fn locate(&mut self, file: &Path) -> PathBuf {
        if file.is_absolute() {
            return file.to_owned();
        }
        self.paths.located.entry(file.to_owned()).or_insert_with(|| self.place.folder.join(file)).clone()
    }

    fn absolute(&self, word: &[u8]) -> PathBuf {
        match word.strip_prefix(b"~/") {
            Some(rest) => self.subject.home.join(bytes::os(rest)),
            None => self.place.folder.join(bytes::os(word)),
        }
    }

    /// The paths that a word may name. Where a part of it is not known, that is all that could fit.
    pub(super) fn paths_for(&mut self, word: &[u8], certainty: Certainty) -> Vec<PathBuf> {
        if word.contains(&GAP) {
            return self.glob(word, certainty);
        }
        if word.is_empty() || word.contains(&OWN) || word.contains(&b'\n') || word.len() > LONGEST {
            return Vec::new();
        }
        vec![self.absolute(word)]
    }

    /// Watches the folders that a pattern lists, and returns its matches.
    pub(super) fn glob(&mut self, pattern: &[u8], certainty: Certainty) -> Vec<PathBuf> {
        let has_gap = pattern.contains(&GAP);
        if pattern.is_empty()
            || pattern.contains(&OWN)
            || pattern.contains(&b'\n')
            || has_gap && certainty == Certainty::Maybe
        {
            return Vec::new();
        }
        // Text that may never run has `"$folder"/*`, and the variable is taken for empty.
        if self.place.time.is_none() && pattern.starts_with(b"/*") {
            return Vec::new();
        }
        let whole = self.absolute(pattern);
        // With no name to go by, that would be all of the home folder or more.
        let known = whole.ancestors().find(|folder| !bytes::of(folder).contains(&GAP)).unwrap_or(&whole);
        let is_too_wide = self.subject.home.starts_with(known)
            && whole.strip_prefix(known).is_ok_and(|rest| bytes::of(rest).starts_with(&[GAP]));
        if has_gap && (pattern[0] == GAP || is_too_wide) {
            let end = pattern.rsplit_str(&[GAP]).next().unwrap_or_default();
            self.paths.open_globs.extend((end.starts_with(b"/") && end.contains(&b'*')).then(|| end.to_vec()));
            self.mark_unknown_path();
            return Vec::new();
        }
        let pattern = bytes::of(&whole).replace([GAP], "*");
        if let Some(known) = self.paths.globs.get(&pattern) {
            return known.clone();
        }
        let mut listings = Dependencies::default();
        let found = glob::matches(&pattern, self.glob_options, &mut listings);
        let paths = self.take_matches(found, &listings);
        self.paths.globs.insert(pattern, paths.clone());
        paths
    }

    fn take_matches(&mut self, found: Matches, listings: &Dependencies) -> Vec<PathBuf> {
        for dependency in listings.iter().filter(|dependency| is_worth_watching(&dependency.path)) {
            self.inputs.paths.add(dependency.clone());
        }
        if found.is_partial {
            self.mark_unknown_path();
        }
        found.paths
    }

    /// Watches the folders below `root` down to `depth`, and returns what is in them.
    pub(super) fn tree(&mut self, root: &Path, depth: usize) -> Vec<PathBuf> {
        if !root.is_dir() || glob::is_volatile(root) {
            return Vec::new();
        }
        let key = (root.to_owned(), depth, self.glob_options.matches_hidden);
        if let Some(known) = self.paths.trees.get(&key) {
            return known.clone();
        }
        // In text that may never run, such a root comes from a variable that is taken for empty.
        let is_all_of_home = self.place.time.is_none() && depth > 1 && self.subject.home.starts_with(root);
        if is_all_of_home || self.paths.walked > MOST_WALKED {
            self.mark_unknown_path();
            return Vec::new();
        }
        let (mut found, mut listings) = (Matches::default(), Dependencies::default());
        glob::walk(root, depth, self.glob_options, &mut listings, &mut found);
        self.paths.walked += listings.iter().count();
        self.take_matches(found, &listings);
        let inside = listings.iter().flat_map(|it| it.names().into_iter().map(|name| it.path.join(name)));
        self.paths.trees.entry(key).or_insert(inside.collect()).clone()
    }

    /// A glob whose folder was not known is known by the files that came from it.
    pub(super) fn complete_globs(&mut self) {
        for end in std::mem::take(&mut self.paths.open_globs) {
            let Ok(pattern) = ::glob::Pattern::new(&format!("**{}", end.to_str_lossy())) else { continue };
            let depth = end.iter().filter(|&&byte| byte == b'/').count();
            let read =
                self.inputs.paths.iter().filter(|it| it.aspect == Aspect::Content && pattern.matches_path(&it.path));
            let folders: FxHashSet<PathBuf> =
                read.filter_map(|it| Some(it.path.ancestors().nth(depth)?.to_owned())).collect();
            for folder in folders.iter().filter(|_| end != b"/*") {
                self.glob(&[bytes::of(folder), &end].concat(), Certainty::Maybe);
            }
        }
    }

    /// The paths that a line of our own shell text names.
    pub(super) fn files_named_by(&mut self, words: &str) -> Vec<PathBuf> {
        self.paths.add_vocabulary(words.as_bytes());
        let script = Script::parse(words.as_bytes(), Dialect::Posix);
        let (text, mut files) = (Text { script: &script, answers: &[] }, Vec::new());
        for word in script.commands.iter().flat_map(|command| &command.words) {
            for option in self.readings(word, &text, false).iter().filter(|option| option.starts_with(b"/")) {
                let certainty = Certainty::Maybe;
                files.extend(if word.has_glob() {
                    self.glob(option, certainty)
                } else {
                    self.paths_for(option, certainty)
                });
            }
        }
        files
    }

    pub(super) fn watch(&mut self, path: &Path, aspect: Aspect) {
        if !is_worth_watching(path) || is_history(path) {
            return;
        }
        if aspect == Aspect::Kind && path.is_symlink() && path.is_dir() {
            self.inputs.paths.add(Dependency::new(path, Aspect::Link));
        }
        self.inputs.paths.add(Dependency::new(tidy(path), aspect));
    }

    /// For a file that is surely read.
    pub(super) fn watch_read(&mut self, file: &Path) {
        self.opaque |= self.paths.opaque_writers.get(file).copied().unwrap_or(0);
        if !is_history(file) {
            self.watch_code(file);
        }
    }

    /// What is sourced is code, even under a history file's name.
    pub(super) fn watch_code(&mut self, file: &Path) {
        if is_worth_watching(file) {
            let read_at = self.place.time.map(|(began, _)| moment(began));
            self.inputs.paths.add_as(Dependency::content(tidy(file)), Use::Read(read_at));
        }
    }

    pub(super) fn watch_start_up_file(&mut self, file: &Path) {
        self.paths.standard.insert(file.to_owned());
        self.inputs.paths.add_edited(Dependency::content(file));
    }

    /// Watches each symlink on the way to what `path` stands for.
    pub(super) fn watch_links(&mut self, path: &Path) {
        let follow = |link: &PathBuf| Some(link.parent()?.join(std::fs::read_link(link).ok()?));
        for hop in std::iter::successors(Some(path.to_owned()), follow).take(8) {
            for link in hop.ancestors().filter(|it| it.is_symlink()) {
                self.watch(link, Aspect::Link);
            }
            self.watch(&hop, Aspect::Kind);
        }
    }

    /// Notes that the run itself changes a path, so that the change is not taken for an edit.
    pub(super) fn note_written(&mut self, word: &[u8], certainty: Certainty) {
        if word.is_empty() || word.contains(&GAP) || word.starts_with(b"/dev/") {
            return;
        }
        let path = tidy(&self.absolute(word));
        if word.contains(&OWN) || self.is_named_after_the_shell(&path) {
            self.paths.scratch_folders.extend(path.parent().map(Path::to_owned));
        }
        if certainty == Certainty::Runs && !self.inputs.paths.has(&path) {
            self.paths.made.insert(path.clone());
        }
        let until = self.place.time.filter(|_| certainty == Certainty::Runs).map_or(u64::MAX, |(_, over)| over);
        self.inputs.paths.add_written(path.clone(), (until != u64::MAX).then(|| moment(until)));
        self.paths.being_written.push(path);
    }

    fn is_named_after_the_shell(&self, path: &Path) -> bool {
        let pid = self.subject.pid.to_string();
        path.iter()
            .rev()
            .take(2)
            .any(|name| bytes::of(name).split(|byte| !byte.is_ascii_digit()).any(|it| it == pid.as_bytes()))
    }

    /// The next shell has scratch files of its own, so these are no inputs.
    pub(super) fn drop_scratch_files(&mut self) {
        let (before, home) = (self.subject.before, self.subject.home);
        let roots = [before.folder("XDG_RUNTIME_DIR"), before.folder("TMPDIR"), Some(Path::new("/tmp"))];
        let is_temporary = |path: &Path| {
            !path.starts_with(home) && roots.iter().flatten().any(|root| path.starts_with(root) && path != *root)
        };
        let is_scratch = |path: &Path| {
            let is_made = path.ancestors().take(2).any(|it| self.paths.made.contains(it));
            let in_scratch_folder = self
                .paths
                .scratch_folders
                .iter()
                .any(|folder| is_temporary(folder) && !roots.contains(&Some(folder)) && path.starts_with(folder));
            let is_own = self.is_named_after_the_shell(path) && (is_made || is_temporary(path) && !path.exists());
            in_scratch_folder || is_own || is_temporary(path) && self.paths.made.contains(path) && !path.is_dir()
        };
        let scratch: FxHashSet<PathBuf> =
            self.inputs.paths.iter().map(|it| it.path.clone()).filter(|path| is_scratch(path)).collect();
        self.inputs.paths.retain(|dependency| !scratch.contains(&dependency.path));
    }

    /// zsh's own functions change only with its program, and frameworks look for a name in each of their folders.
    pub(super) fn drop_the_shells_own_functions(&mut self) {
        let is_shells = |path: &Path| {
            let below = bytes::of(path).split_once_str("/share/zsh/").unwrap_or_default().1;
            !path.starts_with(self.subject.home) && below.split_str("/").take(2).any(|name| name == b"functions")
        };
        self.inputs.paths.retain(|dependency| !is_shells(&dependency.path));
    }

    /// A start-up file may test a path that it built from a secret, and inputs are listed and stored.
    pub(super) fn hide_secrets(&mut self) {
        for text in self.texts.values() {
            self.paths.vocabulary.extend(long_words(text));
        }
        // Left unquoted, a launch's password that holds a `*` is a glob.
        for (_, value) in self.subject.before.iter().filter(|(_, value)| bytes::of(value).contains(&b'*')) {
            self.paths.add_value(bytes::of(value));
        }
        let paths = &self.paths;
        self.inputs.paths.replace(|dependency| match paths.standard.contains(&dependency.path) {
            true => None,
            false => redact::without_secrets(dependency, &|name| paths.may_be_secret(name)),
        });
    }
}

fn moment(microseconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_micros(microseconds)
}

fn tidy(path: &Path) -> PathBuf {
    path.components().collect()
}

fn is_worth_watching(path: &Path) -> bool {
    !glob::is_volatile(path) && !is_completion_dump(path) && bytes::of(path).len() < LONGEST
}

/// It changes with each command that is typed, and holds no setting.
fn is_history(path: &Path) -> bool {
    let name = bytes::file_name(bytes::of(path));
    let is_named_so = [".history", "_history", ".zhistory", ".histfile"].iter().any(|end| name.ends_with_str(end));
    is_named_so && [".", "bash", "zsh", "fish"].iter().any(|start| name.starts_with_str(start))
}

/// zsh sources it, but also writes it, and it holds no setting.
pub(super) fn is_completion_dump(path: &Path) -> bool {
    let name = bytes::file_name(bytes::of(path));
    let name = name.strip_prefix(b".").unwrap_or(name);
    name.starts_with(b"zcompdump") || name == b"compdump" || name == b"compdump.zwc"
}
