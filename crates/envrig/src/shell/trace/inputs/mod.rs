//! Gathering what a start-up depends on: files, folders and launch variables.
//!
//! The [`InputFinder`] follows the shell through its [`traced`] steps, or through text that is [`scanned`] as if all of
//! it ran. Either way each [`command`] tells which [`paths`] it uses, and its [`words`] tell of redirections and globs.
//! [`programs`] reads helper scripts, and knows or guesses where other programs keep their settings.
//!
//! Nothing is dropped because it cannot be worked out. It is watched more widely, or else the values that it reaches
//! are marked with the program that could not be seen into.

mod command;
mod known;
mod names;
mod paths;
mod programs;
mod scanned;
mod traced;
mod unshown;
mod words;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Bytes;
use super::glob::{self, GlobOptions};
use super::scope::{Opaque, Scope, Value};
use super::script::{Dialect, Script};
use crate::inputs::Inputs;
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::sys::text;

const TEXT_LIMIT: u64 = 4 << 20;
/// A longer script is a whole program, such as ble.sh. Its text could lead anywhere, so only its trace is followed.
const LONGEST_SCRIPT: u64 = 1 << 20;

/// What is known of the shell that is followed.
pub(crate) struct Subject<'a> {
    pub home: &'a Path,
    /// The probe's own folder, whose files are no inputs.
    pub own: &'a Path,
    pub dialect: Dialect,
    /// Its trace tells the text of every command, loops and blocks included.
    pub announces_all: bool,
    pub pid: u32,
    /// Its environment at the start, and at the end.
    pub before: &'a Vars,
    pub after: &'a Vars,
}

pub(crate) struct InputFinder<'a> {
    inputs: &'a mut Inputs,
    subject: Subject<'a>,
    scope: Scope,
    place: Place,
    glob_options: GlobOptions,
    /// The programs whose inputs are unknown, and that the current command's result may come from.
    opaque: Opaque,
    /// The text of each file of shell code, and those of them that had to be parsed.
    texts: FxHashMap<OsString, Bytes>,
    scripts: FxHashMap<Rc<Path>, Rc<Script>>,
    paths: paths::Paths,
    programs: programs::Programs,
    scan: scanned::Scan,
    /// How many readings of words all scans have followed.
    readings: usize,
    facts: Facts,
}

/// Where the shell is.
#[derive(Clone)]
struct Place {
    file: Option<Rc<Path>>,
    folder: Rc<Path>,
    dialect: Dialect,
    /// When the current step began, and the one after it, in microseconds since 1970. `None` in scanned text.
    time: Option<(u64, u64)>,
}

/// What is found beyond inputs.
#[derive(Default)]
pub(crate) struct Facts {
    /// The scanned files that hold an assignment to each name.
    pub assigners: FxHashMap<Bytes, FxHashSet<PathBuf>>,
    /// Every file of shell code that ran, or that the text leads to.
    pub sourced: Vec<PathBuf>,
    pub aliases: Vec<Bytes>,
    pub functions: FxHashSet<Bytes>,
    /// Names that were exported with a value of the start-up's own, before anything read them.
    pub overwritten: FxHashSet<Bytes>,
    /// Each exported name whose value came from a program with unknown inputs, and that program.
    pub unwatched: BTreeSet<(OsString, OsString)>,
}

impl<'a> InputFinder<'a> {
    pub fn new(inputs: &'a mut Inputs, subject: Subject<'a>) -> Self {
        let mut scope = Scope::default();
        for (name, value) in subject.before.iter().chain([("HOME".as_ref(), subject.home.as_os_str())]) {
            *scope.slot(bytes::of(name), false) = Value::of(bytes::of(value));
        }
        let place = Place { file: None, folder: subject.home.into(), dialect: subject.dialect, time: None };
        let (glob_options, opaque, texts, scripts, paths, programs, scan, readings, facts) = Default::default();
        Self {
            inputs,
            subject,
            scope,
            place,
            glob_options,
            opaque,
            texts,
            scripts,
            paths,
            programs,
            scan,
            readings,
            facts,
        }
    }

    /// Watches the files that `words`, which is shell text, names: absent ones too. With `scan`, reads them as well.
    pub fn startup_files(&mut self, words: &str, scan: bool) {
        self.leave_the_trace();
        for file in self.files_named_by(words) {
            self.watch_start_up_file(&file);
            if scan {
                self.scan_file(&file, Vec::new());
            }
        }
        self.scan_uncalled_functions();
    }

    /// Says that the words of `text` are no secrets, though no step is in it.
    pub fn add_vocabulary(&mut self, text: &[u8]) {
        self.paths.add_vocabulary(text);
    }

    /// Scanned text may run at any time, so a variable may have its first value or its last.
    fn leave_the_trace(&mut self) {
        self.place = Place { file: None, folder: self.subject.home.into(), dialect: self.subject.dialect, time: None };
        self.scope.current.clear();
        for (name, value) in self.subject.before.iter().chain(self.subject.after.iter()) {
            self.scope.slot(bytes::of(name), false).add(bytes::of(value));
        }
    }

    pub fn finish(mut self) -> Facts {
        self.leave_the_trace();
        self.watch_known_programs();
        self.watch_function_folders();
        self.complete_globs();
        self.mark_values();
        self.inputs.paths.retain(|dependency| !dependency.path.starts_with(self.subject.own));
        self.drop_scratch_files();
        self.drop_the_shells_own_functions();
        self.hide_secrets();
        Facts { sourced: self.texts.into_keys().map(PathBuf::from).collect(), ..self.facts }
    }

    /// The script of a file as the trace names it.
    fn script_of(&mut self, file: &Path) -> Rc<Script> {
        let file = self.locate(file);
        self.script(&file)
    }

    /// Watches a file of shell code, and reads it once.
    fn load(&mut self, file: &Path) -> &[u8] {
        if !self.texts.contains_key(file.as_os_str()) {
            let is_code =
                !glob::is_volatile(file) && !paths::is_completion_dump(file) && !file.starts_with(self.subject.own);
            let code = if is_code { text::read_limited(file, LONGEST_SCRIPT).unwrap_or_default() } else { Vec::new() };
            if file.exists() {
                self.watch_code(file);
            }
            self.texts.insert(file.into(), code);
        }
        &self.texts[file.as_os_str()]
    }

    /// The same, and parses it once.
    fn script(&mut self, file: &Path) -> Rc<Script> {
        if let Some(known) = self.scripts.get(file) {
            return Rc::clone(known);
        }
        let dialect = self.place.dialect;
        let script = Rc::new(Script::parse(self.load(file), dialect));
        self.scripts.insert(file.into(), Rc::clone(&script));
        script
    }
}
