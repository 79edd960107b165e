//! Where a value came from, as far as its layer can tell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::codec::codec_struct;
use crate::model::error::Diagnostic;

/// A file, and the line in it if that is known. A line is never guessed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    pub file: PathBuf,
    /// The line, counted from 1.
    pub line: Option<u32>,
}

codec_struct!(Location { file, line });

impl Location {
    pub(crate) fn new(file: impl AsRef<Path>, line: Option<u32>) -> Self {
        Self { file: file.as_ref().to_owned(), line }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&crate::model::bytes::shown(&self.file))?;
        self.line.map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}

/// One statement that set or unset a variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Statement {
    pub location: Location,
    /// For a statement inside a function: the line of a start-up file that led to it.
    pub caller: Option<Location>,
    /// The lines of other files that sourced the one which holds it or its caller, innermost first.
    pub loaded_by: Vec<Location>,
    pub unsets: bool,
    /// Microseconds since the start-up began.
    pub at: Option<u64>,
}

codec_struct!(Statement { location, caller, loaded_by, unsets, at });

impl Statement {
    /// One of which only the place is known.
    pub fn at(location: Location, unsets: bool) -> Self {
        Self { location, caller: None, loaded_by: Vec::new(), unsets, at: None }
    }

    pub fn time(&self) -> Option<Duration> {
        self.at.map(Duration::from_micros)
    }
}

/// What a layer knows beyond its values. It holds none of them.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Details {
    /// In the order that they ran.
    pub statements: Vec<(OsString, Statement)>,
    /// Names whose value is not the one that their last known statement gave.
    pub unexplained: Vec<OsString>,
    /// The statement that put each folder on PATH.
    pub path_entries: Vec<(PathBuf, Statement)>,
    /// PATH entries that envrig added because tools are often installed there.
    pub well_known: Vec<PathBuf>,
    /// Each name whose line runs a program with unknown inputs, and that program.
    pub unwatched: Vec<(OsString, OsString)>,
    pub aliases: Vec<OsString>,
    pub functions: Vec<OsString>,
    /// The shell that was started, then each one that it handed over to.
    pub shells: Vec<PathBuf>,
    /// What `doctor` should know, but is no reason for a warning.
    pub findings: Vec<Diagnostic>,
}

codec_struct!(Details {
    statements,
    unexplained,
    path_entries,
    well_known,
    unwatched,
    aliases,
    functions,
    shells,
    findings
});
