//! The lines of a `.env` file, in the dialect of Docker Compose. A bad line costs only itself.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::expand::{Expansion, Quoting, TooLarge};
use super::fault::Fault;
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::sys::text;

pub(super) struct Line {
    pub number: u32,
    pub name: Vec<u8>,
    pub value: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Parsed {
    pub lines: Vec<Line>,
    pub faults: Vec<(u32, Fault)>,
    /// The names whose values were looked up.
    pub references: BTreeSet<Vec<u8>>,
}

/// References see `env`, which gets each assignment as it is read.
pub(super) fn parse(file: Vec<u8>, env: &mut Vars) -> Result<Parsed, TooLarge> {
    let text = text::without_encoding_marks(file);
    let text = text.replace(if text.contains(&b'\n') { "\r\n" } else { "\r" }, "\n");
    let (mut parsed, mut room) = (Parsed::default(), crate::project::call::OUTPUT_LIMIT);
    let (mut rest, mut number) = (text.as_slice(), 1);
    while !rest.is_empty() {
        let (outcome, after) = match statement(rest) {
            Ok((None, after)) => (Ok(()), after),
            Ok((Some((name, None)), after)) => {
                // A bare name passes its value on, which it does here anyway.
                parsed.references.insert(name.to_vec());
                (env.get(bytes::os(name)).map(drop).ok_or(Fault::UnsetReference), after)
            }
            Ok((Some((name, Some((raw, quoting)))), after)) => {
                let mut expansion = Expansion::new(env, &mut parsed.references, room);
                let outcome = expansion.value(raw, quoting)?;
                let outcome = outcome.map(|value| (value, expansion.met_an_unset_name()));
                let outcome = outcome.and_then(|(value, met_unset)| {
                    room = room.saturating_sub(value.len());
                    env.set(bytes::os(name), bytes::os(value.clone()));
                    parsed.lines.push(Line { number, name: name.to_vec(), value });
                    if met_unset { Err(Fault::UnsetReference) } else { Ok(()) }
                });
                (outcome, after)
            }
            Err(fault) => (Err(fault), split_line(rest).1),
        };
        parsed.faults.extend(outcome.err().map(|fault| (number, fault)));
        number += rest[..rest.len() - after.len()].find_iter("\n").count() as u32;
        rest = after;
    }
    Ok(parsed)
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

fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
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
