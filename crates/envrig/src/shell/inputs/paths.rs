//! From the words of a command to the paths that are watched.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::traced::is_the_shells_own;
use super::{Finder, glob};
use crate::inputs::{Aspect, Dependency};
use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::text::UNKNOWN;

/// Guesses stop at this many inputs, which leaves room for those of the result. Each costs every call a `stat`.
const MOST_WITH_GUESSES: usize = 340;
/// Past this many, only files that run are kept.
const USUAL_COUNT: usize = 360;
/// Bounds the work on a start-up that names paths without end.
const MOST_INPUTS: usize = 2048;
/// A folder with more files than this holds data, not settings.
const MOST_NEIGHBOURS: usize = 64;
/// How many commands away a folder may be named, to be taken for the unknown start of a path.
const NEARBY: usize = 8;

#[derive(Default)]
pub(super) struct Paths {
    /// Counts the commands.
    pub clock: usize,
    /// The paths that each word has stood for, and the folders under the home that those are in.
    known: FxHashMap<OsString, (Vec<PathBuf>, Vec<PathBuf>)>,
    /// The folders that were named, in order, each with its time.
    named: Vec<(usize, PathBuf)>,
    unresolved: Vec<Unresolved>,
    /// What a program may read, in groups that are taken whole or not at all.
    guesses: Vec<Vec<Dependency>>,
    guessed: FxHashSet<(PathBuf, usize)>,
}

/// A path whose start is not known.
struct Unresolved {
    time: usize,
    rest: Bytes,
    aspect: Aspect,
    /// It is in the shell's own code, and no trace tells what is done with it.
    is_untraced: bool,
}

impl Finder<'_> {
    pub(super) fn absolute(&self, word: &[u8]) -> PathBuf {
        let mut path = PathBuf::new();
        for component in self.folder.join(bytes::os(word)).components() {
            // After a symlink, `..` leads elsewhere.
            if component == Component::ParentDir && path.is_dir() && !path.is_symlink() {
                path.pop();
            } else {
                path.push(component);
            }
        }
        path
    }

    /// Whether a change there may matter. Scratch files come and go with each shell.
    fn is_lasting(&self, path: &Path) -> bool {
        let scratch = ["XDG_RUNTIME_DIR", "TMPDIR"].iter().filter_map(|name| self.subject.after.folder(name));
        let holds_it = |folder: &Path| path.starts_with(folder) && !self.subject.home.starts_with(folder);
        !glob::is_volatile(path) && !scratch.chain([Path::new("/tmp"), Path::new("/run/user")]).any(holds_it)
    }

    /// The paths that a word stands for. The folders that its glob lists are watched.
    pub(super) fn paths_of(&mut self, word: &[u8]) -> Vec<PathBuf> {
        if word.is_empty() || word.len() > 1024 || word.contains(&b'\n') || word.starts_with(&[UNKNOWN]) {
            return Vec::new();
        }
        let is_glob = glob::is_glob(word) || word.contains(&UNKNOWN);
        let whole = self.absolute(&word.replace([UNKNOWN], "*"));
        if !self.paths.known.contains_key(whole.as_os_str()) {
            let paths = if is_glob { self.list(&whole, word.contains(&UNKNOWN)) } else { vec![whole.clone()] };
            let folders = paths.iter().take(4).filter_map(|path| self.folder_of(path)).collect();
            self.paths.known.insert(whole.clone().into(), (paths, folders));
        }
        let Paths { known, named, clock, .. } = &mut self.paths;
        let (paths, folders) = &known[whole.as_os_str()];
        for folder in folders {
            named.pop_if(|(_, last)| last == folder);
            named.push((*clock, folder.clone()));
        }
        paths.clone()
    }

    /// The nearest folder of a path that lies below the home. If the path is a symlink, that is watched.
    fn folder_of(&mut self, path: &Path) -> Option<PathBuf> {
        let home = self.subject.home;
        path.strip_prefix(home).ok()?;
        if path.is_symlink() {
            self.watch(path, Aspect::Link);
        }
        path.ancestors().take_while(|it| *it != home).find(|folder| folder.is_dir()).map(PathBuf::from)
    }

    fn list(&mut self, pattern: &Path, has_unknown_parts: bool) -> Vec<PathBuf> {
        // Too little is known of a path such as `~/$name`, or `/$name/bin`.
        let fixed = pattern.ancestors().find(|folder| !glob::is_glob(bytes::of(folder))).unwrap_or(pattern);
        let is_vague = has_unknown_parts || self.is_scanning && bytes::of(pattern).ends_with(b"/*");
        if !self.is_lasting(fixed) || is_vague && self.subject.home.starts_with(fixed) || fixed.parent().is_none() {
            return Vec::new();
        }
        let mut listings = Vec::new();
        let paths = glob::matches(bytes::of(pattern), &mut listings);
        for listing in listings {
            self.add(listing);
        }
        // No listing shows a name that follows the glob, as in `*/init.sh`.
        for missing in paths.iter().take(MOST_NEIGHBOURS).filter(|path| !path.exists()) {
            self.add(Dependency::kind(missing));
        }
        paths
    }

    /// Watches what a command does with a word, and returns the paths.
    pub(super) fn use_path(&mut self, word: &[u8], aspect: Aspect) -> Vec<PathBuf> {
        if let Some(rest) = word.strip_prefix(&[UNKNOWN]) {
            let rest = rest.find_byte(b'/').map_or(&b""[..], |slash| &rest[slash + 1..]);
            let is_untraced = self.is_scanning && !self.scan.is_in_a_script;
            self.paths.unresolved.push(Unresolved { time: self.paths.clock, rest: rest.to_vec(), aspect, is_untraced });
        }
        let paths = self.paths_of(word);
        for path in paths.iter().take(MOST_NEIGHBOURS * 4) {
            self.watch(path, aspect);
        }
        paths
    }

    pub(super) fn watch(&mut self, path: &Path, aspect: Aspect) {
        if !self.subject.home.starts_with(path) {
            self.add(Dependency::new(path, aspect));
        }
    }

    pub(super) fn add(&mut self, dependency: Dependency) {
        let may_change = self.is_lasting(&dependency.path) && !is_the_shells_own(&dependency.path);
        if may_change && self.found.inputs.paths.count() < MOST_INPUTS {
            self.found.inputs.paths.add(dependency);
        }
    }

    /// Tries the known end of each such path in the folders that were named just before and after it.
    pub(super) fn resolve_unknown_paths(&mut self) {
        let (named, mut tried) = (std::mem::take(&mut self.paths.named), FxHashSet::default());
        for Unresolved { time, rest, aspect, is_untraced } in std::mem::take(&mut self.paths.unresolved) {
            let (before, after) = named.split_at(named.partition_point(|(at, _)| *at <= time));
            let nearest = before.iter().rev().take(2).chain(after.iter().take(2));
            for (_, folder) in nearest.filter(|(at, _)| at.abs_diff(time) <= NEARBY) {
                if !tried.insert((folder, rest.clone(), aspect)) {
                    continue;
                }
                // With no trace to tell what is done there, or with nothing known of the path, it may be any file.
                if is_untraced && !rest.is_empty() {
                    self.guess_folder(folder, 3);
                } else if aspect == Aspect::Content && rest.is_empty() {
                    self.guess_folder(folder, 1);
                }
                if rest.is_empty() {
                    continue;
                }
                let mut guess = Vec::new();
                let paths = glob::matches(bytes::of(&folder.join(bytes::os(rest.replace([UNKNOWN], "*")))), &mut guess);
                guess.extend(paths.into_iter().map(|path| Dependency::new(path, aspect)));
                self.paths.guesses.push(guess);
            }
        }
    }

    /// Watches what may be read in a folder: the names and the files in it, down to `depth` levels.
    pub(super) fn guess_folder(&mut self, folder: &Path, depth: usize) {
        if self.subject.home.starts_with(folder) || !self.paths.guessed.insert((folder.to_owned(), depth)) {
            return;
        }
        for folder in glob::walk(folder, depth, &mut Vec::new()) {
            let entries = Dependency::listing(&folder).names();
            let files = entries.iter().map(|name| folder.join(name)).filter(|path| may_hold_settings(path));
            let files: Vec<Dependency> = files.take(MOST_NEIGHBOURS + 1).map(Dependency::content).collect();
            self.paths.guesses.extend((files.len() <= MOST_NEIGHBOURS).then_some(files));
            // Any name but those that editors and Finder leave: `.a.swp`, `.#a`, `._a` and `.DS_Store`.
            self.paths.guesses.push(vec![Dependency::matching_any(folder, vec!["*".into(), ".[a-z]*[!p]".into()])]);
        }
    }

    pub(super) fn guess(&mut self, dependencies: Vec<Dependency>) {
        self.paths.guesses.push(dependencies);
    }

    /// Leaves to the checks a listing that any new file in the home would change, and what is past the usual count.
    pub(super) fn leave_out_the_least_likely(&mut self) {
        let (paths, home) = (&mut self.found.inputs.paths, self.subject.home);
        paths.retain(|dependency| {
            let mut names = vec!["any name".into()];
            dependency.filter.apply(&mut names);
            dependency.path != home || names.is_empty()
        });
        paths.keep_the_likeliest(USUAL_COUNT);
    }

    /// Takes the guesses that are nearest to the home folder first, for as long as there is room.
    pub(super) fn watch_guesses(&mut self) {
        let mut guesses = std::mem::take(&mut self.paths.guesses);
        guesses.sort_by_key(|group| group.first().map(|first| (first.path.components().count(), group.len())));
        for group in guesses {
            if self.found.inputs.paths.count() + group.len() <= MOST_WITH_GUESSES {
                group.into_iter().for_each(|dependency| self.add(dependency));
            }
        }
    }
}

/// Whether it is a small file, and by its name neither a manual nor a program's own notes.
pub(super) fn may_hold_settings(path: &Path) -> bool {
    let name = bytes::file_name(bytes::of(path)).to_ascii_lowercase();
    let is_other = |word: &[u8]| {
        matches!(word, b"history" | b"hst" | b"log" | b"lock" | b"pid" | b"db" | b"md" | b"license" | b"swp" | b"ds")
    };
    !name.split(|byte| !byte.is_ascii_alphabetic()).any(is_other)
        && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= 64 << 10)
}
