//! The lines of a `.env` file, in the dialect of Docker Compose. A bad line costs only itself.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::expand::{Expansion, Quoting, TooLarge};
use super::fault::Fault;
use super::key;
use crate::inputs::Variables;
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::sys::{room, text};

/// For a name that is assigned again and again, only so many lines are told.
const MOST_LINES_OF_A_NAME: usize = 8;

#[derive(Default)]
pub(super) struct Parsed {
    /// The line and the name of each assignment. The values are in the environment.
    pub lines: Vec<(u32, Box<[u8]>)>,
    pub faults: Vec<(u32, Fault)>,
}

/// References see `env`, which gets each assignment as it is read. The names that they look up go to `references`.
pub(super) fn parse(file: Vec<u8>, env: &mut Vars, references: &mut Variables) -> Result<Parsed, TooLarge> {
    let mut text = text::decode(file);
    if text.contains(&b'\r') {
        text = text.replace(if text.contains(&b'\n') { "\r\n" } else { "\r" }, "\n");
    }
    let size = env.iter().map(|(name, value)| room::size_of(name, value)).sum();
    let mut reader = Reader {
        env,
        references,
        parsed: Parsed::default(),
        repeats: HashMap::new(),
        expansion_room: crate::project::call::OUTPUT_LIMIT,
        size,
        largest: room::for_environment().max(size),
    };
    let (mut rest, mut number, mut previous) = (text.as_slice(), 1, &b""[..]);
    while !rest.is_empty() {
        let (fault, after) = reader.read(rest, number, previous)?;
        reader.parsed.faults.extend(fault.map(|fault| (number, fault)));
        previous = &rest[..rest.len() - after.len()];
        number += previous.find_iter("\n").count() as u32;
        rest = after;
    }
    Ok(reader.parsed)
}

struct Reader<'a> {
    env: &'a mut Vars,
    references: &'a mut Variables,
    parsed: Parsed,
    /// For each name that had a value already: how often it was assigned since, and where in `lines` that was last.
    repeats: HashMap<Box<[u8]>, (usize, usize)>,
    expansion_room: usize,
    /// Of `env`, and how large it may become.
    size: usize,
    largest: usize,
}

impl Reader<'_> {
    /// Reads what the first line of `text` begins. Returns its fault, and the text after its end.
    fn read<'t>(
        &mut self,
        text: &'t [u8],
        number: u32,
        previous: &[u8],
    ) -> Result<(Option<Fault>, &'t [u8]), TooLarge> {
        let ((line, next), statement) = (split_line(text), statement(text));
        if line.contains(&0) {
            return Ok((Some(Fault::Nul), next));
        }
        let is_quoted = matches!(statement, Ok((Some((_, Some((_, Quoting::Single | Quoting::Double)))), _)));
        if !is_quoted && !matches!(statement, Ok((None, _))) {
            if let Some(after) = key::after_pem_block(text) {
                return Ok((Some(Fault::UnquotedKey), after));
            }
            if statement.is_ok() && key::is_piece(line, previous) {
                return Ok((Some(Fault::PieceOfAKey), next));
            }
        }
        Ok(match statement {
            Ok((None, after)) => (None, after),
            Ok((Some((name, None)), after)) => {
                // A bare name passes its value on, which it does here anyway.
                self.references.add(name);
                (self.env.get(bytes::os(name)).is_none().then_some(Fault::UnsetReference), after)
            }
            Ok((Some((name, Some((written, quoting)))), after)) => {
                (self.assign(name, written, quoting, number)?, after)
            }
            Err(fault) => (Some(fault), next),
        })
    }

    fn assign(
        &mut self,
        name: &[u8],
        written: &[u8],
        quoting: Quoting,
        number: u32,
    ) -> Result<Option<Fault>, TooLarge> {
        let mut expansion = Expansion::new(self.env, self.references, self.expansion_room);
        let value = match expansion.value(written, quoting)? {
            Ok(value) => bytes::os(value),
            Err(fault) => return Ok(Some(fault)),
        };
        let met_an_unset_name = expansion.met_an_unset_name();
        self.expansion_room = self.expansion_room.saturating_sub(value.len());

        let key = bytes::os(name);
        let old = self.env.get(&key).map(|old| room::size_of(&key, old));
        self.size = self.size - old.unwrap_or(0) + room::size_of(&key, &value);
        if self.size > self.largest {
            return Err(TooLarge::Environment);
        }
        self.env.set(key, value);
        self.note(name, number, old.is_some());

        let inside = written.strip_prefix(b"`").filter(|_| quoting == Quoting::None);
        if inside.is_some_and(|inside| inside.ends_with(b"`") || !inside.contains(&b'`')) {
            return Ok(Some(Fault::Backticks));
        }
        Ok(met_an_unset_name.then_some(Fault::UnsetReference))
    }

    fn note(&mut self, name: &[u8], number: u32, had_a_value: bool) {
        let lines = &mut self.parsed.lines;
        if had_a_value {
            let (count, last) = self.repeats.entry(name.into()).or_default();
            *count += 1;
            if *count >= MOST_LINES_OF_A_NAME {
                lines[*last].0 = number;
                return;
            }
            *last = lines.len();
        }
        lines.push((number, name.into()));
    }
}

/// A name, and its value as it is written.
type Assignment<'a> = (&'a [u8], Option<(&'a [u8], Quoting)>);

/// What the first line of `text` begins, and the text after its end.
fn statement(text: &[u8]) -> Result<(Option<Assignment<'_>>, &[u8]), Fault> {
    let (whole, next) = split_line(text);
    // Files that were joined keep their byte-order marks.
    let line = whole.trim_start_with(|c| c.is_whitespace() || c == '\u{feff}');
    if is_blank(line) {
        return Ok((None, next));
    }
    let exported =
        line.strip_prefix(b"export").filter(|rest| rest.trim_start_with(char::is_whitespace).len() < rest.len());
    let line = exported
        .map(|rest| rest.trim_start_with(char::is_whitespace))
        .filter(|rest| !rest.starts_with(b"="))
        .unwrap_or(line);
    let after_name = line.trim_start_with(|c| c.is_alphanumeric() || "_.-[]".contains(c));
    let name = &line[..line.len() - after_name.len()];
    let written = match after_name.trim_start_with(char::is_whitespace) {
        _ if name.is_empty() => return Err(Fault::NoAssignment),
        rest if is_blank(rest) => return Ok((Some((name, None)), next)),
        // A URL on a line of its own is no assignment to `https`.
        [b':', b'/', b'/', ..] => return Err(Fault::NoAssignment),
        [b'=' | b':', written @ ..] => written,
        _ => return Err(Fault::NoAssignment),
    };
    let (value, next) = match written.trim_start_with(char::is_whitespace) {
        opened @ [quote @ (b'"' | b'\''), ..] => {
            let inside = &text[whole.len() - opened.len() + 1..];
            let length = closing(inside, *quote).ok_or(Fault::OpenQuote)?;
            let (trailer, next) = split_line(&inside[length + 1..]);
            if !is_blank(trailer.trim_start_with(char::is_whitespace)) {
                return Err(Fault::AfterQuote);
            }
            ((&inside[..length], if *quote == b'"' { Quoting::Double } else { Quoting::Single }), next)
        }
        _ => {
            let comment = written.windows(2).position(|pair| matches!(pair, [b' ' | b'\t', b'#']));
            ((written[..comment.unwrap_or(written.len())].trim_with(char::is_whitespace), Quoting::None), next)
        }
    };
    Ok((Some((name, Some(value))), next))
}

pub(super) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_once_str("\n").unwrap_or((text, &[]))
}

fn is_blank(text: &[u8]) -> bool {
    matches!(text, [] | [b'#', ..])
}

fn closing(inside: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    while *inside.get(at)? != quote {
        at += if inside[at] == b'\\' { 2 } else { 1 };
    }
    Some(at)
}

#[cfg(test)]
#[path = "tests.rs"]
mod tests;
