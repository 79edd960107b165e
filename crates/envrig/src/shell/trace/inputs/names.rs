//! The variables that a piece of shell text may read.

use bstr::ByteSlice;

use crate::model::bytes::is_name_byte;

/// Every word that could be a name, but for those that are only assigned: `A=…`, and `set -gx A …`.
///
/// A bare word counts, since it may be read by `printenv`, by arithmetic or through another variable.
pub(super) fn read_by(text: &[u8]) -> Vec<&[u8]> {
    let (mut names, mut at) = (Vec::new(), 0);
    let mut follows_set = false;
    while at < text.len() {
        let length = text[at..].iter().take_while(|&&byte| is_name_byte(byte)).count();
        if length == 0 {
            let is_comment = text[at] == b'#'
                && text[..at].rsplit(|&byte| byte == b'\n').next().is_some_and(|it| it.trim_ascii().is_empty());
            at += if is_comment { text[at..].iter().take_while(|&&byte| byte != b'\n').count() } else { 1 };
            continue;
        }
        let (before, word, after) =
            (at.checked_sub(1).map(|last| text[last]), &text[at..at + length], &text[at + length..]);
        at += length;
        let stands_alone = before.is_none_or(|byte| b" \t\n;".contains(&byte));
        if follows_set && before == Some(b'-') && word.iter().all(|letter| b"gxU".contains(letter)) {
            continue;
        }
        let is_assigned = stands_alone && (follows_set || after.starts_with(b"=") && !after.starts_with(b"=="));
        follows_set = stands_alone && (word == b"setenv" || word == b"set" && after.starts_with(b" -"));
        // As in `declare -A` and `[A-Z]`.
        let is_a_letter = length == 1 && (before == Some(b'-') || before == Some(b'[') && after.starts_with(b"-"));
        if !is_assigned && !is_a_letter && !word[0].is_ascii_digit() {
            names.push(word);
        }
    }
    names
}

/// The lines of the `case` that starts on the first of `text`.
pub(super) fn case_block(text: &[u8]) -> &[u8] {
    let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let mut length = 0;
    for (at, line) in text.lines_with_terminator().enumerate() {
        length += line.len();
        if line.contains_str("esac") && (at == 0 || indent(line) <= indent(text)) {
            break;
        }
    }
    &text[..length]
}

/// Those in the patterns of each `case`, which no trace shows as they are written.
pub(super) fn read_by_patterns(text: &[u8]) -> Vec<&[u8]> {
    let mut names = Vec::new();
    for sign in [" in ", " in\n", ";;", ";&", ";|"] {
        let patterns = text.split_str(sign).skip(1).filter_map(pattern_at_the_start);
        names.extend(patterns.filter(|pattern| pattern.contains(&b'$')).flat_map(read_by));
    }
    names
}

/// What stands before the `)` on the first line that is no comment.
fn pattern_at_the_start(text: &[u8]) -> Option<&[u8]> {
    let line = text.lines().map(<[u8]>::trim_ascii).find(|line| !line.is_empty() && !line.starts_with(b"#"))?;
    Some(line.split_once_str(")")?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patterns_of_one_case_are_read() {
        let text = " case $A in\n  # (a) $B\n  $C/*) $D ;;\n  (x|\"${E}\") case 1 in $F) ;; esac ;;\n esac\n case 1 in $G) esac";
        let mut names = read_by_patterns(case_block(text.as_bytes()));
        names.sort_unstable();
        assert_eq!(names.join(&b' ').as_bstr(), "C E F x");
    }

    #[test]
    fn a_name_that_is_only_assigned_is_not_read() {
        for (text, wanted) in [
            ("export A=1 B=$C D+=x", "export C D x"),
            (": ${A=1} $((B==2)); printenv C\n  # D", "A B printenv C"),
            ("set -gx A $B; set -q C; set -ax D e", "set B set C set ax D e"),
        ] {
            assert_eq!(read_by(text.as_bytes()).join(&b' ').as_bstr(), wanted);
        }
    }
}
