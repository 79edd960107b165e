//! Filling in the scripts that envrig gives a shell, so that every value stays text.

/// Writes any bytes as one word of a shell.
pub(crate) type Quote = fn(&[u8]) -> Vec<u8>;

/// Replaces each `@WORD@` that is among `words` by its value, quoted. Any other `@` stays.
pub(super) fn fill(script: &str, quote: Quote, words: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut filled, mut rest) = (Vec::new(), script);
    while let Some((before, after)) = rest.split_once('@') {
        filled.extend(before.bytes());
        if let Some((word, beyond)) = after.split_once('@')
            && let Some((_, value)) = words.iter().find(|(known, _)| *known == word)
        {
            filled.extend(quote(value));
            rest = beyond;
        } else {
            filled.push(b'@');
            rest = after;
        }
    }
    filled.extend(rest.bytes());
    filled
}

/// `text` between two delimiters, with each byte that `escape` knows replaced.
pub(super) fn between(open: &str, text: &[u8], close: &str, escape: impl Fn(u8) -> Option<&'static str>) -> Vec<u8> {
    let mut word = open.as_bytes().to_vec();
    for &byte in text {
        match escape(byte) {
            Some(escaped) => word.extend(escaped.bytes()),
            None => word.push(byte),
        }
    }
    word.extend(close.bytes());
    word
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_known_words_are_filled_in_and_a_value_is_not_read_again() {
        let filled = fill("${a[@]} @A@@B@ @C@", crate::shell::posix::quote, &[("A", b"@B@"), ("B", b"it's")]);
        assert_eq!(filled, br"${a[@]} '@B@''it'\''s' @C@");
    }
}
