//! What the shells' probe scripts share.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::ShellCommand;
use super::printer::Printer;
use super::template::{self, Quote};
use super::text::Dialect;
use super::trace::{RawTrace, Step};
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::origin::Details;
use crate::model::vars::Vars;

/// What a probe needs to know about one shell.
pub(crate) trait ProbeSupport: Sync {
    /// Shell text that names every file that it may read by itself.
    fn startup_files(&self, login: bool) -> &'static str;

    /// Those of the start-up files that it reads by itself.
    fn files_that_run(&self, all: Vec<PathBuf>) -> Vec<PathBuf> {
        all
    }

    /// How to start it so that it runs its start-up files and prompt hooks, then reports.
    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand>;

    /// Start-up files that the user wrote, and that a login never reads. `ran` tells whether a file was sourced.
    fn skipped_files(&self, _home: &Path, _env: &Vars, _ran: &dyn Fn(&Path) -> bool) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Adds the origins of values that the shell keeps by itself, which no statement sets.
    fn explain_stored(&self, _home: &Path, _env: &Vars, _details: &mut Details) {}

    /// Takes what its script has lent the shell out of the values.
    fn give_back(&self, _env: &mut Vars, _context: &ScriptContext) {}

    /// Whether it heeds [`ScriptContext::notes_exec`].
    fn can_note_exec(&self) -> bool {
        false
    }

    /// How to read its text.
    fn dialect(&self) -> Dialect {
        Dialect::Posix
    }

    /// Whether its values are followed by its state, its names, a line `jobs` and the ids of those that it would hang
    /// up. It then stops itself.
    fn reports_its_state(&self) -> bool {
        false
    }

    /// A file of which its script asks whether it has been opened: it writes `opened?` to `@NAMES@`, and reads `yes`
    /// or `no` from `@ANSWERS@`.
    fn file_to_watch(&self, _context: &ScriptContext) -> Option<PathBuf> {
        None
    }

    /// The steps in its trace. None for a shell that cannot be traced.
    fn steps(&self, _trace: &RawTrace, _nonce: &str) -> Vec<Step> {
        Vec::new()
    }

    /// Whether the trace goes to the terminal.
    fn traces_to_the_terminal(&self) -> bool {
        false
    }

    /// Whether this step may keep later ones out of the trace.
    fn ends_the_trace(&self, _step: &Step) -> bool {
        false
    }
}

/// A file's lines, less comments and blank ones.
pub(super) fn code_of(file: &Path) -> Vec<u8> {
    let text = crate::sys::text::read_limited(file, 4 << 20).unwrap_or_default();
    let is_code = |line: &&[u8]| line.trim_ascii().first().is_some_and(|first| *first != b'#');
    text.lines_with_terminator().filter(is_code).flatten().copied().collect()
}

pub(super) fn shadowed(file: &Path, because: &str, fix: String) -> Diagnostic {
    Diagnostic::warning("start-up-file-shadowed", format!("{} is never read, because {because}", bytes::shown(file)))
        .with_fix(fix)
}

/// What a probe does beyond a plain start in the home folder.
#[derive(Clone, Default)]
pub(crate) struct Visit {
    /// Where the shell starts.
    pub start: Option<PathBuf>,
    /// The shell that the code is for. Another, which hands over to it, runs none.
    pub program: PathBuf,
    /// Code for before the start-up files. It may hold secrets.
    pub before: Vec<u8>,
    /// Code for after them, before the prompt's hooks.
    pub after: Vec<u8>,
    /// `before` restores a saved state, so no start-up file is read.
    pub is_restored: bool,
    pub injected: Vec<(String, OsString)>,
}

impl Visit {
    /// The variables that carry the code for before the start-up files, and a statement that runs it.
    pub fn carried(&self, dialect: Dialect) -> (Vec<(String, OsString)>, String) {
        if self.before.is_empty() {
            return Default::default();
        }
        let unset = if dialect == Dialect::Fish { "set -e" } else { "builtin unset" };
        let (variables, word) = super::state::restore::in_variables(&self.before, unset);
        (variables, format!("eval {word}"))
    }
}

/// What a shell needs to know to report back.
pub(crate) struct ScriptContext<'a> {
    /// Private, and removed afterwards. It holds the pipes.
    pub folder: &'a Path,
    pub nonce: &'a str,
    pub home: &'a Path,
    pub env: &'a Vars,
    pub login: bool,
    pub traced: bool,
    /// Report the environment before each `exec` too.
    pub notes_exec: bool,
    pub printer: &'a Printer,
    pub visit: &'a Visit,
    /// The statement that runs the visit's first code.
    pub before: &'a str,
}

impl ScriptContext<'_> {
    pub const VALUES: &'static str = "values";
    pub const NAMES: &'static str = "names";
    pub const TRACE: &'static str = "trace";
    pub const ANSWERS: &'static str = "answers";
    /// Stands in for the user's history file.
    pub const HISTORY: &'static str = "history";

    /// The file with the visit's second code. It is there only if there is any.
    pub const AFTER: &'static str = "after";

    /// The variable that ends the report.
    pub fn end_marker(nonce: &str) -> String {
        format!("__ENVRIG_END={nonce}")
    }

    /// The variable that ends a report from before an `exec` or an `exit`.
    pub fn note_marker(nonce: &str) -> String {
        format!("__ENVRIG_NOTED={nonce}")
    }

    /// Fills in a script's `@WORDS@`, and drops its comments.
    pub(super) fn fill(&self, script: &str, quote: Quote, more: &[(&str, &Path)]) -> OsString {
        let flag = |on: bool| -> &[u8] { if on { b"yes" } else { b"no" } };
        let [values, names, trace, answers, after, history] =
            [Self::VALUES, Self::NAMES, Self::TRACE, Self::ANSWERS, Self::AFTER, Self::HISTORY]
                .map(|name| self.folder.join(name));
        let (end, noted) = (Self::end_marker(self.nonce), Self::note_marker(self.nonce));
        let mut words = vec![
            ("VALUES", bytes::of(&values)),
            ("NAMES", bytes::of(&names)),
            ("TRACE", bytes::of(&trace)),
            ("ANSWERS", bytes::of(&answers)),
            ("HISTORY", bytes::of(&history)),
            ("NONCE", self.nonce.as_bytes()),
            ("END", end.as_bytes()),
            ("NOTED", noted.as_bytes()),
            ("PRINTER", bytes::of(&self.printer.program)),
            ("PRINTER_ARGUMENT", self.printer.argument.as_bytes()),
            ("BEFORE", self.before.as_bytes()),
            ("AFTER", bytes::of(&after)),
            ("HAS_AFTER", flag(!self.visit.after.is_empty())),
            ("STARTS_UP", flag(!self.visit.is_restored)),
            ("LOGIN", flag(self.login)),
            ("TRACED", flag(self.traced)),
            ("NOTES_EXEC", flag(self.notes_exec)),
            ("AS_BASH_3", flag(crate::sys::macos::is_pretended(self.env))),
        ];
        words.extend(more.iter().map(|(word, path)| (*word, bytes::of(path))));
        let code: Vec<&str> =
            script.lines().filter(|line| !line.trim_start().starts_with("# ") && *line != "#").collect();
        bytes::os(template::fill(&(code.join("\n") + "\n"), quote, &words))
    }

    pub fn write(&self, name: &str, script: &OsStr) -> io::Result<PathBuf> {
        let file = self.folder.join(name);
        crate::sys::private_folder::write_new(&file, bytes::of(script)).map(|()| file)
    }

    /// The script that prints the shell's state. A restored shell has no need of it, and gets `instead`.
    pub(super) fn write_state(&self, script: &str, instead: &str) -> io::Result<PathBuf> {
        self.write("state", if self.visit.is_restored { instead } else { script }.as_ref())
    }

    /// The arguments, after `login_flag` for a login shell.
    pub(super) fn arguments(&self, login_flag: &str, flags: &[&str], last: impl Into<OsString>) -> ShellCommand {
        let flags = self.login.then_some(&login_flag).into_iter().chain(flags);
        ShellCommand { arguments: flags.map(OsString::from).chain([last.into()]).collect(), ..ShellCommand::default() }
    }
}
