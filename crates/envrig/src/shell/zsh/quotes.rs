//! Under `rc_quotes`, zsh reads `'it''s'` as one word, and prints it as `'it's'`. Only its compiled form of a function
//! tells that quote from those around it, so the printed text is mended from there.
//!
//! The scripts leave out each function that came from a compiled file: `zcompile -c` of one crashes zsh.

use bstr::ByteSlice;

use crate::shell::posix::quote;
use crate::shell::state::Definition;

/// zsh's own bytes for `$`, for a quote that begins or ends a text, and for a backslash that escapes.
const DOLLARS: [u8; 2] = [0x85, 0x8c];
const QUOTE: u8 = 0x9d;
const BACKSLASH: u8 = 0x9f;
/// Comes before a byte that would be taken for one of those, which then has a bit flipped.
const META: u8 = 0x83;
/// Where the list of functions starts in a file of `zcompile`, and the size of an entry before its name.
const LIST: usize = 48;
const ENTRY: usize = 24;

pub(super) fn mend(functions: &mut [Definition], compiled: &[u8]) {
    let number = |at: usize| Some(u32::from_ne_bytes(*compiled.get(at..)?.first_chunk()?) as usize);
    let mut at = LIST;
    // An entry has its code's place in words, that code's length, where its strings start, and its own length.
    while number(LIST).is_some_and(|first| at < first * 4)
        && let [Some(start), Some(length), Some(strings), Some(own @ 1..)] = [0, 4, 12, 16].map(|it| number(at + it))
    {
        let name = compiled.get(at + ENTRY..).and_then(|rest| rest.split_str("\0").next()).map(plain);
        let strings = compiled.get(start * 4 + strings..start * 4 + length).unwrap_or_default();
        if let Some(function) = functions.iter_mut().find(|it| Some(it.name()) == name.as_deref()) {
            let mut texts: Vec<Vec<u8>> = strings.split_str("\0").flat_map(texts_with_a_quote).collect();
            texts.sort_unstable_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
            texts.dedup();
            function.text.0 = requoted(function.text(), &texts);
        }
        at += own * 4;
    }
}

/// What a word has in single quotes, where that holds a quote itself.
fn texts_with_a_quote(word: &[u8]) -> Vec<Vec<u8>> {
    let pieces: Vec<&[u8]> = word.split(|&byte| byte == QUOTE).collect();
    let is_plain = |before: &[u8], inside: &[u8]| {
        !before.last().is_some_and(|last| DOLLARS.contains(last)) && !inside.contains(&BACKSLASH)
    };
    let pairs = pieces.chunks_exact(2).filter(|pair| is_plain(pair[0], pair[1]) && pair[1].contains(&b'\''));
    pairs.map(|pair| plain(pair[1])).collect()
}

fn plain(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.iter();
    std::iter::from_fn(|| bytes.next().and_then(|&it| if it == META { Some(bytes.next()? ^ 32) } else { Some(it) }))
        .collect()
}

/// `code`, with each of `texts` quoted so that it needs no option.
fn requoted(code: &[u8], texts: &[Vec<u8>]) -> Vec<u8> {
    let (mut mended, mut rest) = (Vec::new(), code);
    while let Some((&byte, after)) = rest.split_first() {
        let follows =
            |text: &&Vec<u8>| byte == b'\'' && after.strip_prefix(&text[..]).is_some_and(|it| it.starts_with(b"'"));
        match texts.iter().find(follows) {
            Some(text) => {
                mended.extend(quote(text));
                rest = &after[text.len() + 1..];
            }
            None => {
                mended.push(byte);
                rest = after;
            }
        }
    }
    mended
}
