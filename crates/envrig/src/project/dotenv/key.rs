//! The lines of a key that was pasted without quotes. Its last line, `Zq8s==`, looks like an assignment, and names are
//! shown where values are not.

use bstr::ByteSlice;

use super::parse::split_line;

/// If `text` starts with a line that opens a PEM block, and the block's body follows: the text after that block.
pub(super) fn after_pem_block(text: &[u8]) -> Option<&[u8]> {
    let (first, mut rest) = split_line(text);
    if !first.contains_str("-----BEGIN") || first.contains_str("-----END") {
        return None;
    }
    let mut after_body = None;
    while !rest.is_empty() {
        let (line, next) = split_line(rest);
        // People end each line with a backslash, or with `\n`.
        let line = line.trim_ascii().trim_end_with(|c| c == '\\');
        let line = line.strip_suffix(br"\n").unwrap_or(line);
        if line.contains_str("-----END") {
            return Some(next);
        }
        // OpenPGP's checksum starts with `=`. An encrypted key has headers.
        if is_base64(line.strip_prefix(b"=").unwrap_or(line)) {
            after_body = Some(next);
        } else if !line.is_empty() && !line.contains_str(": ") {
            break;
        }
        rest = next;
    }
    after_body
}

/// Whether a line is a piece of base64 text, and not a name with no value. `previous` is the line above it.
pub(super) fn is_piece(line: &[u8], previous: &[u8]) -> bool {
    let line = line.trim_ascii().trim_end_with(|c| "\"'`".contains(c));
    let has = |kind: fn(&u8) -> bool| line.iter().any(kind);
    let is_mixed = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let above = previous.trim_ascii().iter().rev().take_while(|byte| is_base64_digit(byte)).count();
    let continues = above >= 32 && (line.ends_with(b"==") || is_mixed && line.len().is_multiple_of(4));
    // `camelCase2=` is a name. Random text changes its case all the time.
    let changes = line.windows(2).filter(|pair| pair[0].is_ascii_lowercase() != pair[1].is_ascii_lowercase()).count();
    let is_random = line.len() >= 16 && is_mixed && has(u8::is_ascii_digit) && changes * 3 > line.len();
    is_base64(line) && (continues || is_random || is_mixed && line.ends_with(b"=="))
}

fn is_base64(line: &[u8]) -> bool {
    let digits = line.strip_suffix(b"==").or(line.strip_suffix(b"=")).unwrap_or(line);
    !digits.is_empty() && digits.iter().all(is_base64_digit)
}

fn is_base64_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}
