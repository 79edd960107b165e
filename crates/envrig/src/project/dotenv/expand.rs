//! A value of a `.env` file: its escapes and its references. Nothing is ever run.

use super::fault::Fault;
use crate::inputs::Variables;
use crate::model::bytes;
use crate::model::vars::Vars;

const DEEPEST: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Single,
    Double,
}

#[derive(Debug)]
pub(super) enum TooLarge {
    /// References have multiplied the values past the limit.
    Expansion,
    /// No program could be started with so many variables.
    Environment,
}

pub(super) struct Expansion<'a> {
    env: &'a Vars,
    references: &'a mut Variables,
    room: usize,
    out: Vec<u8>,
    met_unset: bool,
}

impl<'a> Expansion<'a> {
    pub fn new(env: &'a Vars, references: &'a mut Variables, room: usize) -> Self {
        Self { env, references, room, out: Vec::new(), met_unset: false }
    }

    pub fn value(&mut self, mut written: &[u8], quoting: Quoting) -> Result<Result<Vec<u8>, Fault>, TooLarge> {
        let outcome = if written.contains(&0) { Err(Fault::Nul) } else { self.word(&mut written, quoting, 0, true) };
        if self.out.len() > self.room {
            Err(TooLarge::Expansion)
        } else {
            Ok(outcome.map(|()| std::mem::take(&mut self.out)))
        }
    }

    pub fn met_an_unset_name(&self) -> bool {
        self.met_unset
    }

    /// Reads to the end, or inside a reference to its `}`. A word that is not `used` is only passed over.
    fn word(&mut self, text: &mut &[u8], quoting: Quoting, depth: usize, used: bool) -> Result<(), Fault> {
        let mut open_braces = 0;
        while let Some(&byte) = text.split_off_first() {
            if let Some((character, rest)) = octal_escape(text).filter(|_| byte == b'\\' && quoting == Quoting::Double)
            {
                if character == '\0' {
                    return Err(Fault::Nul);
                }
                self.write(character.encode_utf8(&mut [0; 4]).as_bytes(), used);
                *text = rest;
                continue;
            }
            let escaped = text.first().and_then(|&next| escape(quoting, byte, next));
            let plain = match (byte, escaped) {
                (_, Some(escaped)) => {
                    *text = &text[1..];
                    escaped
                }
                (b'$', _) if quoting != Quoting::Single && text.first().is_some_and(starts_a_reference) => {
                    self.reference(text, quoting, depth, used)?;
                    continue;
                }
                (b'}', _) if depth > 0 && open_braces == 0 => return Ok(()),
                _ => {
                    open_braces += i32::from(byte == b'{') - i32::from(byte == b'}');
                    &[byte]
                }
            };
            self.write(plain, used);
        }
        if depth == 0 { Ok(()) } else { Err(Fault::BadReference) }
    }

    /// Reads what follows a `$`.
    fn reference(&mut self, text: &mut &[u8], quoting: Quoting, depth: usize, used: bool) -> Result<(), Fault> {
        let is_braced = take(text, b'{');
        let (name, rest) = text.split_at(text.iter().take_while(|&&byte| bytes::is_name_byte(byte)).count());
        *text = rest;
        if !bytes::is_identifier(name) {
            return Err(Fault::BadReference);
        }
        if depth == DEEPEST {
            return Err(Fault::TooDeep);
        }
        self.references.add(name);
        let value = self.env.get(bytes::os(name)).map(bytes::of);
        if !is_braced || take(text, b'}') {
            self.met_unset |= used && value.is_none();
            self.write(value.unwrap_or_default(), used);
            return Ok(());
        }
        let empty_is_unset = take(text, b':');
        let value = value.filter(|value| !(empty_is_unset && value.is_empty()));
        let word_is_used = match text.split_off_first() {
            Some(b'+') => return self.word(text, quoting, depth + 1, used && value.is_some()),
            Some(b'-') => value.is_none(),
            Some(b'?') if used && value.is_none() => return Err(Fault::Required),
            Some(b'?') => false,
            _ => return Err(Fault::BadReference),
        };
        self.write(value.unwrap_or_default(), used);
        self.word(text, quoting, depth + 1, used && word_is_used)
    }

    fn write(&mut self, text: &[u8], used: bool) {
        if used && self.out.len() <= self.room {
            self.out.extend_from_slice(text);
        }
    }
}

fn starts_a_reference(byte: &u8) -> bool {
    byte.is_ascii_alphabetic() || b"_{".contains(byte)
}

fn take(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

/// After a backslash, a zero and three octal digits are one character, up to U+00FF.
fn octal_escape(text: &[u8]) -> Option<(char, &[u8])> {
    let [b'0', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] = text else { return None };
    Some((char::from((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0')), rest))
}

/// What two bytes stand for, if they are an escape.
fn escape(quoting: Quoting, first: u8, second: u8) -> Option<&'static [u8]> {
    Some(match (quoting, first, second) {
        (Quoting::None | Quoting::Double, b'$', b'$') | (Quoting::Double, b'\\', b'$') => b"$",
        (Quoting::Single, b'\\', b'\'') => b"'",
        (Quoting::Double, b'\\', b'"') => b"\"",
        (Quoting::Double, b'\\', b'\\') => b"\\",
        (Quoting::Double, b'\\', b'n') => b"\n",
        (Quoting::Double, b'\\', b'r') => b"\r",
        (Quoting::Double, b'\\', b't') => b"\t",
        (Quoting::Double, b'\\', b'a') => b"\x07",
        (Quoting::Double, b'\\', b'b') => b"\x08",
        (Quoting::Double, b'\\', b'f') => b"\x0c",
        (Quoting::Double, b'\\', b'v') => b"\x0b",
        _ => return None,
    })
}
