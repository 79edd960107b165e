//! What a start-up did, read from the shell's own trace.
//!
//! A shell's folder turns its [`RawTrace`] into [`Step`]s. From those, [`timeline`] finds who called whom, and
//! [`origins`] the line behind each value.
//!
//! A trace holds secrets. It stays in memory, and only paths, names, lines and times are kept of it.

pub(crate) mod origins;
pub(crate) mod timeline;
pub(crate) mod words;

use std::path::Path;
use std::rc::Rc;

use super::{Bytes, text};

/// Starts each trace record, before the nonce.
pub(crate) const RECORD_START: u8 = 0x1e;
/// Ends each field of a record's prefix.
pub(crate) const FIELD_END: u8 = 0x1f;

/// Ends a command's text.
pub(crate) const TEXT_END: u8 = 0x1d;

/// A trace as it arrived.
#[derive(Default)]
pub(crate) struct RawTrace {
    pub bytes: Bytes,
    /// How many bytes there were at each time, in microseconds since 1970.
    pub arrivals: Vec<(usize, u64)>,
    /// It passed the limit, and holds nothing.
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
    /// After expansion. Empty in a step that only announces its text.
    pub words: Vec<Bytes>,
    /// How it is written, where that is known.
    pub source: Option<Rc<[u8]>>,
    /// Its text is all that is known: the trace of its words could have ended up in a value or a file.
    pub is_untraced: bool,
}

impl Step {
    /// The command's name and arguments.
    pub fn command(&self) -> &[Bytes] {
        text::without_prefixes(&self.words)
    }

    pub fn runs(&self, name: &str) -> bool {
        match self.source.as_deref().filter(|_| self.is_untraced) {
            Some(source) => text::names(source).take(4).any(|word| word == name.as_bytes()),
            None => self.command().first().is_some_and(|first| first == name.as_bytes()),
        }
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
