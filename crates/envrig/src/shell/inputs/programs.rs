//! The programs that a start-up looks for and runs, and what they are likely to read.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::may_hold_settings;
use super::{Finder, glob};
use crate::inputs::{Aspect, Dependency, Filter};
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::shell::Bytes;
use crate::shell::text::{self, Dialect, UNKNOWN};
use crate::sys::{lookup, privacy};

/// POSIX's utilities and their like. The first kind reads no file, and the second only those that it is given.
const READ_NOTHING: &str = "echo printf true false kill pwd basename dirname expr tr sleep id uname seq tty stty tput \
    hostname whoami logname groups arch nproc getconf locale printenv clear rev sw_vers infocmp ps pgrep date which \
    touch mkdir rm rmdir ln chmod chown tee mktemp mkfifo mv";
const READ_THEIR_ARGUMENTS: &str = "cat head tail tac cut sort uniq wc paste cmp diff base64 cksum md5* sha1sum \
    sha256sum shasum grep egrep fgrep sed awk gawk mawk nawk jq cp stat readlink realpath dircolors ls find run-parts";
/// These run the command that follows their own arguments.
const WRAPPERS: &str = "env timeout gtimeout nice nohup setsid stdbuf sudo xargs";
/// Where programs keep their settings by convention, and how many levels of a folder there are watched.
const SETTINGS: [(&str, usize); 3] =
    [("${XDG_CONFIG_HOME:-~/.config}", 2), ("~/Library/Application Support", 1), ("/etc", 1)];
/// A longer script is a whole program, whose text could lead anywhere.
const LONGEST_SCRIPT: u64 = 32 << 10;

/// How often one script's text is read with other arguments.
const MOST_READINGS: usize = 4;

#[derive(Default)]
struct Program {
    /// The folder and the arguments of each of its runs that was looked into.
    runs: Vec<(PathBuf, Vec<Bytes>)>,
    is_opaque: bool,
}

#[derive(Default)]
pub(super) struct Programs {
    /// The folders on PATH at the end.
    folders: Vec<PathBuf>,
    /// The names in each that can be listed. Text holds thousands of words that may be commands, and few of them are.
    listings: OnceCell<Vec<Option<FxHashSet<OsString>>>>,
    files: FxHashMap<Bytes, Option<PathBuf>>,
    seen: FxHashMap<PathBuf, Program>,
    /// Names that may be searched for on PATH.
    looked_for: BTreeSet<Bytes>,
    /// The names of those that may have settings of their own.
    with_settings: BTreeSet<String>,
    /// The last command ran a program whose reading cannot be seen.
    pub opaque: Option<Bytes>,
    /// The current command passes functions by, as `command grep` does.
    pub runs_directly: bool,
}

impl Programs {
    pub fn new(env: &Vars) -> Self {
        let mut folders = path_list::entries(env);
        folders.retain(|folder| folder.is_absolute());
        // `/bin` is often `/usr/bin`.
        let mut real_folders = FxHashSet::default();
        folders.retain(|folder| real_folders.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())));
        Self { folders, ..Self::default() }
    }

    pub fn may_have_settings(&mut self, name: &[u8]) {
        let stem = name.split_str(".").next().unwrap_or(name);
        self.with_settings.extend((stem.len() > 1 && !glob::is_glob(stem)).then(|| stem.to_str_lossy().into()));
    }

    fn on_path(&self, name: &[u8]) -> Option<PathBuf> {
        let list = |folder: &PathBuf| match privacy::read_dir(folder) {
            Ok(entries) => Some(entries.flatten().map(|entry| entry.file_name()).collect()),
            Err(_) => (!folder.exists()).then(FxHashSet::default),
        };
        let (name, listings) = (bytes::os(name), self.listings.get_or_init(|| self.folders.iter().map(list).collect()));
        let having =
            self.folders.iter().zip(listings).filter(|(_, all)| all.as_ref().is_none_or(|it| it.contains(&name)));
        having.map(|(folder, _)| folder.join(&name)).find(|file| file.is_file())
    }
}

impl Finder<'_> {
    pub(super) fn note_look_ups(&mut self, name: &[u8], arguments: &[Bytes]) {
        let is_a_look_up = matches!(name, b"command" | b"type" | b"which" | b"whence" | b"hash" | b"where");
        for name in arguments.iter().filter(|word| is_a_look_up && !word.starts_with(b"-")) {
            self.find_program(name);
        }
    }

    /// zsh's `$commands[name]` and `$mapfile[file]`.
    pub(super) fn note_subscripts(&mut self, words: &[Bytes]) {
        for word in words.iter().filter(|word| word.windows(2).any(|pair| pair == b"s[" || pair == b"e[")) {
            for name in self.subscripts(word, "commands[") {
                self.find_program(&name);
            }
            for file in self.subscripts(word, "mapfile[") {
                self.use_path(&file, Aspect::Content);
            }
        }
    }

    fn subscripts(&self, word: &[u8], opening: &str) -> Vec<Bytes> {
        let keys = word.split_str(opening).skip(1).filter_map(|rest| rest.split_str("]").next());
        keys.flat_map(|key| self.expand(key)).collect()
    }

    fn find_program(&mut self, name: &[u8]) -> Option<PathBuf> {
        if name.contains(&b'/') {
            let file = self.use_path(name, Aspect::Kind).pop();
            return file.filter(|file| !name.contains(&UNKNOWN) && lookup::is_executable(file));
        }
        if name.is_empty() || !name.iter().all(|byte| bytes::is_name_byte(*byte) || b"-.+".contains(byte)) {
            return None;
        }
        if let Some(known) = self.programs.files.get(name) {
            return known.clone();
        }
        self.programs.looked_for.insert(name.to_vec());
        let file = self.programs.on_path(name);
        if let Some(file) = file.as_ref().filter(|file| !file.parent().is_some_and(path_list::is_systems)) {
            // It may yet be made executable.
            self.watch(file, Aspect::Kind);
        }
        self.programs.files.insert(name.to_vec(), file.clone());
        file
    }

    /// Takes in a command if it runs a program, and returns whether it does.
    pub(super) fn program(&mut self, name: &[u8], arguments: &[Bytes]) -> bool {
        if self.is_a_function(name) || is_listed(READ_NOTHING, &bytes::os(bytes::file_name(name))) {
            return false;
        }
        let Some(file) = self.find_program(name) else { return false };
        let name = bytes::file_name(name);
        if is_listed(WRAPPERS, &bytes::os(name)) {
            let is_own =
                |word: &Bytes| word.contains(&b'=') || word.first().is_none_or(|it| *it == b'-' || it.is_ascii_digit());
            self.command(&arguments[arguments.iter().take_while(|word| is_own(word)).count()..]);
            return true;
        }
        if is_listed(READ_THEIR_ARGUMENTS, &bytes::os(name)) {
            self.watch_arguments(arguments, name, true);
            return true;
        }
        self.watch_arguments(arguments, name, false);
        // A shell's script is among its arguments.
        let is_a_shell = dialect_of(name).is_some();
        let script = arguments.iter().find(|word| is_a_shell && !word.starts_with(b"-"));
        let key = script.map_or(file.clone(), |script| bytes::path(&script[..]));
        let (program, run) =
            (self.programs.seen.entry(key.clone()).or_default(), (self.folder.clone(), arguments.to_vec()));
        let is_new = !program.is_opaque && program.runs.len() < MOST_READINGS && !program.runs.contains(&run);
        if is_new && !self.scan.is_too_deep() {
            program.runs.push(run);
            let is_opaque = self.look_into(&file, name, arguments);
            self.programs.seen.entry(key.clone()).or_default().is_opaque = is_opaque;
        }
        if self.programs.seen[&key].is_opaque {
            self.programs.opaque = Some(name.to_vec());
        }
        true
    }

    /// Returns whether it may read more than its text and its arguments show.
    fn look_into(&mut self, file: &Path, name: &[u8], arguments: &[Bytes]) -> bool {
        self.found.programs.insert(name.to_vec());
        if let Some(dialect) = dialect_of(name) {
            let mut words = arguments.iter().skip_while(|word| word.starts_with(b"-"));
            let (Some(first), rest) = (words.next(), words.cloned().collect::<Vec<_>>()) else { return true };
            // The start-up's own files are read already.
            if self.is_scanning && self.found.code.contains_key(&self.absolute(first)) {
                return false;
            }
            let script = crate::sys::text::read_limited(&self.absolute(first), LONGEST_SCRIPT);
            // Code on its command line may run its other arguments.
            let inline = || arguments.iter().filter(|word| !word.starts_with(b"-")).cloned().collect::<Vec<_>>();
            let script = script.unwrap_or_else(|_| inline().join(&b'\n'));
            self.scan_script(&script, dialect, &self.absolute(first), &rest);
            return false;
        }
        self.watch_as_code(file);
        // git sets its own variables anew for each hook that it runs.
        if name != b"git" {
            self.found.inputs.variables.add_program(name);
        }
        self.programs.may_have_settings(name);
        let script = crate::sys::text::read_limited(file, LONGEST_SCRIPT).unwrap_or_default();
        let script = if script.contains(&0) { Vec::new() } else { script };
        if let Some(dialect) = interpreter_of(&script).and_then(dialect_of) {
            self.scan_script(&script, dialect, file, arguments);
            return false;
        }
        self.mentions.add_text(&script);
        self.guess_paths_in(&script);
        // A program that is installed in a folder of its own mostly keeps its files there.
        let root = file.ancestors().nth(2).filter(|root| root.starts_with(self.subject.home));
        if let Some(root) = root.filter(|root| !root.ends_with(".local")) {
            self.guess_folder(root, 1);
        }
        true
    }

    fn watch_arguments(&mut self, arguments: &[Bytes], name: &[u8], is_a_utility: bool) {
        for word in arguments.iter().take(64) {
            self.mentions.add_text(word);
            let word = word.split_once_str("=").filter(|(flag, _)| !flag.contains(&b'/')).map_or(&word[..], |it| it.1);
            // A pattern or a program for `sed` may hold a slash too.
            let is_path = match word.first() {
                Some(&UNKNOWN) => true,
                Some(b'/') => word[1..].find_byte(b'/').is_some_and(|end| bytes::path(&word[..=end]).exists()),
                Some(b'-') | None => false,
                _ => self.absolute(word.split_str("/").next().unwrap_or(word)).exists(),
            };
            if !is_path {
                continue;
            }
            for path in self.use_path(word, Aspect::Content).iter().filter(|path| path.is_dir()).take(8) {
                if !is_a_utility {
                    self.guess_folder(path, 4);
                } else if matches!(name, b"ls" | b"find" | b"run-parts") && !self.subject.home.starts_with(path) {
                    let mut listings = Vec::new();
                    let is_shallow =
                        name != b"find" || arguments.iter().any(|it| it == b"-prune" || it == b"-maxdepth");
                    glob::walk(path, if is_shallow { 1 } else { usize::MAX }, &mut listings);
                    listings.into_iter().for_each(|listing| self.add(listing));
                }
            }
        }
    }

    /// The files in the home folder that a script of any language, or a file of settings, spells out.
    fn guess_paths_in(&mut self, text: &[u8]) {
        for start in ["~/", "HOME/", "HOME}/"] {
            for rest in text.split_str(start).skip(1).take(16) {
                let end = rest.iter().position(|byte| !bytes::is_name_byte(*byte) && !b"/.-*".contains(byte));
                let (path, after) = rest.split_at(end.unwrap_or(rest.len()));
                let any_ending: &[u8] = if after.starts_with(b"$") { b"*" } else { b"" };
                let pattern = self.subject.home.join(bytes::os([path, any_ending].concat()));
                if !path.is_empty() && !path.starts_with(b"/") {
                    let mut guess = Vec::new();
                    let paths = glob::matches(bytes::of(&pattern), &mut guess);
                    let is_wanted = |path: &PathBuf| may_hold_settings(path) || !path.exists();
                    guess.extend(paths.into_iter().filter(is_wanted).map(Dependency::content));
                    self.guess(guess);
                }
            }
        }
    }

    /// Watches each folder on PATH for the names that were looked for, and the usual places of programs' settings.
    pub(super) fn watch_look_ups(&mut self) {
        let names = std::mem::take(&mut self.programs.looked_for);
        let filter = Filter::hashed(names.iter().map(Vec::as_slice));
        for folder in std::mem::take(&mut self.programs.folders).into_iter().filter(|_| !names.is_empty()) {
            self.add(Dependency { filter: filter.clone(), ..Dependency::listing(folder) });
        }
        self.found.looked_for = &names | &self.found.programs;
        let programs = std::mem::take(&mut self.programs.with_settings);
        if programs.is_empty() {
            return;
        }
        let dotted = programs.iter().map(|name| format!(".{name}*"));
        // Version managers all keep the default in a file such as `.tool-versions`.
        self.guess_settings(self.subject.home.to_owned(), dotted.chain([".*-version*".to_owned()]).collect(), 2);
        for (place, depth) in SETTINGS {
            for folder in self.expand(place.as_bytes()).into_iter().map(bytes::path).take(1) {
                let globs = programs.iter().flat_map(|name| [name.clone(), format!("{name}.*"), format!("{name}rc")]);
                self.guess_settings(folder, globs.collect(), depth);
            }
        }
        // What a program has installed shows in the names of the folders with its data.
        for folder in self.expand(b"${XDG_DATA_HOME:-~/.local/share}").into_iter().map(bytes::path).take(1) {
            for root in programs.iter().map(|name| folder.join(name)).filter(|root| root.is_dir()) {
                let mut listings = Vec::new();
                glob::walk(&root, 3, &mut listings);
                listings.into_iter().skip(1).for_each(|listing| self.guess(vec![listing]));
            }
        }
    }

    fn guess_settings(&mut self, folder: PathBuf, globs: Vec<String>, depth: usize) {
        let listing = Dependency::matching_any(&folder, globs);
        for path in listing.names().into_iter().filter(|name| name != ".git").map(|name| folder.join(name)) {
            if path.is_dir() {
                self.guess_folder(&path, depth);
            } else if may_hold_settings(&path) {
                let text = crate::sys::text::read_limited(&path, LONGEST_SCRIPT).unwrap_or_default();
                self.guess_paths_in(&text);
                // It may include a file by a relative path.
                let named = text::names(&text).take(1024).map(|word| folder.join(bytes::os(word)));
                let is_included = |file: &PathBuf| file.starts_with(&folder) && may_hold_settings(file);
                self.guess(named.filter(is_included).map(Dependency::content).collect());
                self.guess(vec![Dependency::content(path)]);
            }
        }
        self.guess(vec![listing]);
    }
}

fn dialect_of(program: &[u8]) -> Option<Dialect> {
    match program {
        b"sh" | b"bash" | b"dash" | b"ksh" | b"zsh" => Some(Dialect::Posix),
        b"fish" => Some(Dialect::Fish),
        _ => None,
    }
}

/// The name of the program that runs a script. Text without `#!` is the shell's.
fn interpreter_of(script: &[u8]) -> Option<&[u8]> {
    let Some(line) = script.strip_prefix(b"#!") else { return (!script.is_empty()).then_some(b"sh") };
    text::names(line.lines().next()?).map(bytes::file_name).find(|word| *word != b"env" && !word.starts_with(b"-"))
}
