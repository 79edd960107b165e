//! Splitting a traced command into its words, undoing the quoting that the shell gave them.

use crate::shell::Bytes;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quoting {
    /// bash and zsh: `'…'`, `$'…'`, and a backslash before any character.
    Posix,
    /// fish: escapes work outside quotes, and `\'` and `\\` inside them.
    Fish,
}

pub(crate) fn split(mut text: &[u8], quoting: Quoting) -> Vec<Bytes> {
    let mut words = Vec::new();
    let mut word: Option<Bytes> = None;
    while let Some(&byte) = text.split_off_first() {
        if byte == b' ' || byte == b'\n' {
            words.extend(word.take());
            continue;
        }
        let plain = text.iter().position(|byte| matches!(byte, b' ' | b'\n' | b'\'' | b'"' | b'$' | b'\\'));
        let plain = plain.unwrap_or(text.len());
        let word = word.get_or_insert_with(|| Vec::with_capacity(plain + 1));
        match (byte, quoting) {
            (b'\'', Quoting::Posix) => quoted(&mut text, b'\'', word, |_, word| word.push(b'\\')),
            (b'\'' | b'"', _) => quoted(&mut text, byte, word, |text, word| match text.first() {
                Some(&next) if next == byte || next == b'\\' => word.extend(text.split_off_first()),
                _ => word.push(b'\\'),
            }),
            (b'$', Quoting::Posix) if text.first() == Some(&b'\'') => {
                text = &text[1..];
                quoted(&mut text, b'\'', word, escape);
            }
            (b'\\', Quoting::Posix) => word.extend(text.split_off_first()),
            (b'\\', Quoting::Fish) => escape(&mut text, word),
            _ => {
                word.push(byte);
                word.extend(text.split_off(..plain).unwrap_or_default());
            }
        }
    }
    words.extend(word);
    words
}

fn quoted(text: &mut &[u8], end: u8, word: &mut Bytes, backslash: impl Fn(&mut &[u8], &mut Bytes)) {
    loop {
        let plain = text.iter().position(|&byte| byte == end || byte == b'\\').unwrap_or(text.len());
        word.extend(text.split_off(..plain).unwrap_or_default());
        match text.split_off_first() {
            Some(b'\\') => backslash(text, word),
            _ => return,
        }
    }
}

/// Reads what follows a backslash in the manner of C, with zsh's `\M-` and `\C-`.
fn escape(text: &mut &[u8], word: &mut Bytes) {
    let mut high_bit = 0;
    if let Some(rest) = text.strip_prefix(b"M-") {
        match rest {
            [b'\\', rest @ ..] => (*text, high_bit) = (rest, 0x80),
            [plain, rest @ ..] => {
                *text = rest;
                return word.push(plain | 0x80);
            }
            [] => {}
        }
    }
    if let [b'C', b'-', letter, rest @ ..] = *text {
        *text = rest;
        return word.push(letter ^ 0x40 | high_bit);
    }
    if text.first().is_some_and(|digit| (b'0'..b'8').contains(digit)) {
        return word.push(digits(text, 8, 3) as u8);
    }
    let Some(&letter) = text.split_off_first() else { return };
    match letter {
        b'x' | b'X' => word.push(digits(text, 16, 2) as u8),
        b'u' | b'U' => {
            let character = char::from_u32(digits(text, 16, if letter == b'u' { 4 } else { 8 })).unwrap_or_default();
            word.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        _ => {
            let control =
                b"abeEfnrtv".iter().position(|&known| known == letter).map(|at| b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b"[at]);
            word.push(control.unwrap_or(letter) | high_bit);
        }
    }
}

fn digits(text: &mut &[u8], radix: u32, most: usize) -> u32 {
    let values: Vec<u32> = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix)).collect();
    *text = &text[values.len()..];
    values.into_iter().fold(0, |total, digit| total * radix + digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn posix_quoting_is_undone() {
        let words = split(br"export 'A=it'\''s \ so' $'caf\351\n' $'\M-i\M-\C-A' '' a\ b", Quoting::Posix);
        assert_eq!(words, [&b"export"[..], br"A=it's \ so", b"caf\xe9\n", b"\xe9\x81", b"", b"a b"]);
    }

    #[test]
    fn fish_quoting_is_undone() {
        let words = split(br#"set A 'it\'s' "it's" c\nd\Xe9\ e"#, Quoting::Fish);
        assert_eq!(words, [&b"set"[..], b"A", b"it's", b"it's", b"c\nd\xe9 e"]);
    }
}
