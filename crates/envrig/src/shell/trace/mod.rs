//! What a start-up did, read from the shell's own trace, or from the files' text where there is none.
//!
//! A shell's folder turns its [`RawTrace`] into [`Step`]s. From those, [`inputs`] finds what the start-up depends on,
//! [`origins`] the line behind each value, and [`timeline`] who called whom. What a trace does not show is read from
//! the command's [`script`] text, which [`expand`] completes with the variables in [`scope`].
//!
//! A trace holds secrets. It stays in memory, and only paths, names, lines and times leave this module.

pub(crate) mod assignment;
pub(crate) mod commands;
mod expand;
pub(crate) mod folder;
pub(crate) mod glob;
pub(crate) mod inputs;
pub(crate) mod origins;
pub(crate) mod partial;
pub(crate) mod relocate;
mod scope;
pub(crate) mod script;
pub(crate) mod timeline;
pub(crate) mod words;

use std::path::Path;
use std::rc::Rc;

/// Starts each trace record, before the nonce.
pub(crate) const RECORD_START: u8 = 0x1e;
/// Ends each field of a record's prefix.
pub(crate) const FIELD_END: u8 = 0x1f;

/// Ends a command's text.
pub(crate) const TEXT_END: u8 = 0x1d;

pub(crate) type Bytes = Vec<u8>;

/// A trace as it arrived.
#[derive(Default)]
pub(crate) struct RawTrace {
    pub bytes: Bytes,
    /// How many bytes there were at each time, in microseconds since 1970.
    pub arrivals: Vec<(usize, u64)>,
    /// It passed the limit, so only its end is here.
    pub overflowed: bool,
}

impl RawTrace {
    /// What lies between the markers.
    pub fn records<'a>(&'a self, marker: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let ends = bstr::ByteSlice::find_iter(&self.bytes[..], marker).chain([self.bytes.len()]);
        ends.scan(0, |start, end| Some(&self.bytes[std::mem::replace(start, end + marker.len())..end]))
    }

    pub fn arrival_of(&self, offset: usize) -> u64 {
        let after = self.arrivals.partition_point(|&(length, _)| length <= offset);
        self.arrivals.get(after).or(self.arrivals.last()).map_or(0, |&(_, time)| time)
    }
}

/// One command that the shell ran.
#[derive(Clone, Default)]
pub(crate) struct Step {
    /// Microseconds since 1970.
    pub at: u64,
    /// Grows with each function call, sourced file and `eval`.
    pub depth: u32,
    pub in_subshell: bool,
    pub file: Option<Rc<Path>>,
    pub line: Option<u32>,
    /// The function whose body holds it.
    pub function: Option<Bytes>,
    /// The current folder, where the shell tells it.
    pub folder: Option<Rc<Path>>,
    /// After expansion. Empty unless it is [`Shown::Words`].
    pub words: Vec<Bytes>,
    /// How it is written, where the shell tells.
    pub source: Option<Rc<Source>>,
    pub shown: Shown,
}

/// How much a step tells of its command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Shown {
    #[default]
    Words,
    /// Its text is about to run. Its words follow as steps of their own, unless they are of no interest.
    Announced,
    /// Its text is all that is known: tracing it could have changed a value.
    TextOnly,
}

#[derive(Default)]
pub(crate) struct Source {
    pub text: Bytes,
    /// Words of the text that the shell expanded for us, all but for their globs.
    pub answers: Vec<(Bytes, Vec<Bytes>)>,
}

impl Step {
    /// The command's name and arguments.
    pub fn command(&self) -> &[Bytes] {
        commands::without_prefixes(&self.words)
    }

    /// Whether it may set or unset `name`.
    pub fn assigns(&self, name: &str) -> bool {
        let assigned = || assignment::of(self.command(), false).iter().any(|it| it.name == name.as_bytes());
        self.words.iter().any(|word| word.starts_with(name.as_bytes())) && assigned()
    }

    pub fn runs(&self, name: &str) -> bool {
        match self.untraced_text() {
            Some(text) => text.split(u8::is_ascii_whitespace).any(|word| word == name.as_bytes()),
            None => self.command().first().is_some_and(|first| first == name.as_bytes()),
        }
    }

    /// Its text, if that is all that is known.
    pub fn untraced_text(&self) -> Option<&[u8]> {
        self.source.as_ref().filter(|_| self.shown == Shown::TextOnly).map(|source| &source.text[..])
    }
}

/// Gives equal paths one allocation: a trace repeats a few of them many thousand times.
#[derive(Default)]
pub(crate) struct Paths(rustc_hash::FxHashMap<Bytes, Rc<Path>>);

impl Paths {
    pub fn get(&mut self, path: &[u8]) -> Option<Rc<Path>> {
        if let Some(known) = self.0.get(path) {
            return Some(Rc::clone(known));
        }
        let new: Rc<Path> = Some(path).filter(|path| !path.is_empty()).map(crate::model::bytes::path)?.into();
        self.0.insert(path.to_vec(), Rc::clone(&new));
        Some(new)
    }
}

/// A record's fields. The last one is all that is left.
pub(crate) fn fields<const COUNT: usize>(mut record: &[u8]) -> Option<[&[u8]; COUNT]> {
    let mut fields = [record; COUNT];
    for field in &mut fields[..COUNT - 1] {
        let end = bstr::ByteSlice::find_byte(record, FIELD_END)?;
        (*field, record) = (&record[..end], &record[end + 1..]);
    }
    fields[COUNT - 1] = record;
    Some(fields)
}

pub(crate) fn number(field: &[u8]) -> Option<u32> {
    let add = |total: u32, digit: &u8| total.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?);
    field.first().and(field.iter().try_fold(0, add))
}

/// Reads `seconds.microseconds`, whose separator follows the locale.
pub(crate) fn microseconds(field: &[u8]) -> Option<u64> {
    let (seconds, rest) = field.split_at(field.iter().position(|byte| !byte.is_ascii_digit())?);
    Some(u64::from(number(seconds)?) * 1_000_000 + u64::from(number(&rest[1..])?))
}
