//! What a shell holds beyond its environment: functions, aliases, unexported variables and options.
//!
//! At the end of a probe, the shell's `state` script prints all that in [`Section`]s, and [`ShellState::read`] turns
//! them into [`Definition`]s. Whatever is named `__envrig_*`, and each function or alias that holds that word, is the
//! probe's own, and is left out. [`restore`] turns a state back into code, and [`line`] adds what one command line
//! needs. In a session, that line prints a [`report`] of what it has changed.

pub(crate) mod calls;
pub(crate) mod line;
pub(crate) mod report;
pub(crate) mod restore;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Bytes;
use super::text::Dialect;
use super::trace::words::{self, Quoting};
use crate::model::bytes;
use crate::model::codec::{Blob, codec_struct};

/// Before each section. The scripts spell it too.
const MARK: &[u8] = b"\0\x1denvrig\x1d";
const OWN: &str = "__envrig_";
/// The flags of a function that is not yet loaded. Its text is then the arguments of `autoload`.
pub(super) const AUTOLOAD: &str = "autoload";
/// How much a shell may print.
pub(crate) const LIMIT: usize = 16 << 20;

/// How one shell's state is read.
pub(crate) trait StateSupport: restore::RestoreSupport + line::LineSupport + super::hooks::HookSupport {
    /// Adds what the section tells.
    fn read(&self, section: &Section, state: &mut ShellState);
}

/// One piece of what a `state` script prints.
pub(crate) struct Section<'a> {
    pub kind: &'a [u8],
    pub name: &'a [u8],
    pub text: &'a [u8],
}

/// One function, alias, variable or setting.
#[derive(Clone, PartialEq)]
pub(crate) struct Definition {
    pub name: OsString,
    /// A function's code, an alias's value, or the statement that restores a variable or a setting.
    pub text: Blob,
    /// What else its shell needs to define it again.
    pub flags: String,
}

codec_struct!(Definition { name, text, flags });

impl Definition {
    pub(super) fn new(name: &[u8], text: impl Into<Vec<u8>>) -> Self {
        Self { name: bytes::os(name), text: Blob(text.into()), flags: String::new() }
    }

    pub(super) fn with_flags(self, flags: &[u8]) -> Self {
        Self { flags: flags.to_str_lossy().into_owned(), ..self }
    }

    pub fn name(&self) -> &[u8] {
        bytes::of(&self.name)
    }

    pub fn text(&self) -> &[u8] {
        &self.text.0
    }

    /// Whether a function's text is its code. zsh's may only say where to load it from.
    pub fn is_loaded(&self) -> bool {
        self.flags != AUTOLOAD
    }

    /// A variable's value, or the items of its list.
    pub fn values(&self, dialect: Dialect) -> Vec<Bytes> {
        let statement = self.text().lines().next().unwrap_or_default();
        if dialect == Dialect::Fish {
            return words::split(statement, Quoting::Fish).into_iter().skip(3).collect();
        }
        let value = self.text().split_once_str("=").unwrap_or_default().1;
        let list = value.strip_prefix(b"(").and_then(|rest| Some(rest.rsplit_once_str(")")?.0));
        // bash writes an item as `[0]=value`.
        let item = |word: Bytes| match word.split_once_str("]=") {
            Some((index, value)) if list.is_some() && index.starts_with(b"[") => value.to_vec(),
            _ => word,
        };
        words::split(list.unwrap_or(value), Quoting::Posix).into_iter().map(item).collect()
    }

    /// A variable's value without the quotes around it. Those within it stay.
    pub fn plain_value(&self) -> &[u8] {
        let after_name = self.text().split_once_str(self.name()).map_or(&b""[..], |(_, rest)| rest);
        let is_around = |c: char| "= '\"".contains(c);
        after_name.trim_with(is_around)
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct ShellState {
    pub program: PathBuf,
    /// Compiled code holds for one version only.
    pub version: String,
    /// What comes before the variables, such as zsh's modules.
    pub settings: Vec<Definition>,
    pub variables: Vec<Definition>,
    pub functions: Vec<Definition>,
    pub aliases: Vec<Definition>,
    /// Statements. They come last, since they change how the rest would be read.
    pub options: Vec<String>,
    /// bash's. No command line has it, but folder hooks may be in it.
    pub debug_trap: Blob,
    /// Functions and aliases that the settings keep out.
    pub withheld: Vec<OsString>,
    /// It was past [`LIMIT`], and holds nothing.
    pub is_too_large: bool,
    /// The shell ended while it printed, so it holds nothing.
    pub is_cut_short: bool,
}

codec_struct!(ShellState {
    program,
    version,
    settings,
    variables,
    functions,
    aliases,
    options,
    debug_trap,
    withheld,
    is_too_large,
    is_cut_short
});

impl ShellState {
    /// The state in what `program` wrote to the probe's `names` pipe. `None` if that shell has no `state` script.
    pub fn read(program: &Path, report: &[u8], nonce: &str) -> Option<Self> {
        let support = support_of(program)?;
        let mut state = Self { program: program.into(), is_too_large: report.len() > LIMIT, ..Self::default() };
        if state.is_too_large {
            return Some(state);
        }
        let mut is_whole = false;
        for section in sections(report) {
            match section.kind {
                b"version" => state.version = section.name.to_str_lossy().into_owned(),
                b"end" => is_whole = true,
                _ => support.read(&section, &mut state),
            }
        }
        if !is_whole {
            let has_begun = !state.version.is_empty();
            return has_begun.then(|| Self { program: program.into(), is_cut_short: true, ..Self::default() });
        }
        state.leave_out_the_probe(nonce);
        Some(state)
    }

    fn leave_out_the_probe(&mut self, nonce: &str) {
        let is_own = |it: &Definition| it.name().to_ascii_lowercase().contains_str(OWN);
        self.variables.retain(|it| !is_own(it) && !it.text().contains_str(nonce) && it.name != "DISABLE_AUTO_UPDATE");
        self.functions.retain(|it| !is_own(it) && !it.text().contains_str(OWN));
        self.aliases.retain(|it| !is_own(it) && !it.text().contains_str(OWN));
        if self.debug_trap.0.contains_str(OWN) {
            self.debug_trap = Blob::default();
        }
    }

    /// What each variable holds, but for those too long to name a file.
    pub fn short_values(&self, dialect: Dialect) -> FxHashMap<&[u8], Vec<Bytes>> {
        let short = self.variables.iter().filter(|it| it.text().len() < 8192);
        short.map(|it| (it.name(), it.values(dialect))).collect()
    }

    /// For a state that is to travel in variables, which cannot carry one.
    pub fn remove_what_holds_a_nul(&mut self) {
        for list in [&mut self.settings, &mut self.variables, &mut self.functions, &mut self.aliases] {
            list.retain(|it| !it.text().contains(&0));
        }
    }

    /// What typing `name` runs: an alias's value, else a function's code. A function that is not yet loaded has none.
    #[cfg(unix)]
    pub fn body_of(&self, name: impl AsRef<OsStr>) -> Option<&[u8]> {
        self.aliases.iter().chain(&self.functions).find(|it| it.name == name.as_ref()).map(Definition::text)
    }
}

fn sections(printed: &[u8]) -> impl Iterator<Item = Section<'_>> {
    printed.split_str(MARK).skip(1).filter_map(|piece| {
        let mut fields = piece.splitn(3, |&byte| byte == 0);
        Some(Section { kind: fields.next()?, name: fields.next()?, text: fields.next()? })
    })
}

/// What follows the state in the probe's `names` pipe.
pub(crate) fn after_the_state(report: &[u8]) -> &[u8] {
    report.rsplit_once_str(&[MARK, b"end\0\0"].concat()).map_or(report, |(_, rest)| rest)
}

pub(crate) fn support_of(program: &Path) -> Option<&'static dyn StateSupport> {
    let target = || super::by_name(std::fs::canonicalize(program).ok()?.as_os_str());
    super::by_name(program.as_os_str()).or_else(target)?.state()
}
