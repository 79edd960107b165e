//! Changes to a file's text that leave all the rest as it is.

use std::ops::Range;

use super::syntax::Node;

pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn insert(at: usize, text: String) -> Self {
        Self { span: at..at, text }
    }

    pub fn remove(span: Range<usize>) -> Self {
        Self { span, text: String::new() }
    }
}

/// The edits must not overlap.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        result += &text[done..edit.span.start];
        result += &edit.text;
        done = edit.span.end;
    }
    result + &text[done..]
}

/// A JSON string is a string in TOML and YAML too.
pub fn quoted(word: &str) -> String {
    serde_json::Value::from(word).to_string()
}

/// Puts `words` ahead of an item of `list`, laid out like it.
pub fn insert_before(text: &str, list: &Node, item: &Node, words: &[String]) -> Option<Edit> {
    let start = start_of(text, list, item)?;
    let (lead, separator) = if list.is_inline {
        ("", format!(",{}", line_start(text, start).unwrap_or(" ")))
    } else {
        ("- ", line_start(text, start)?.to_owned())
    };
    Some(Edit::insert(start, words.iter().map(|word| format!("{lead}{word}{separator}")).collect()))
}

/// Removes an item that another follows, with its comma or dash. Comments stay.
pub fn remove_item(text: &str, list: &Node, item: &Node) -> Option<Vec<Edit>> {
    let start = start_of(text, list, item)?;
    let to_next_word = |at: usize| text.len() - text[at..].trim_start().len();
    if !list.is_inline {
        return Some(vec![Edit::remove(start..to_next_word(item.span.end))]);
    }
    let comma = comma_after(text, item.span.end)?;
    Some(vec![Edit::remove(start..to_next_word(item.span.end)), Edit::remove(comma..to_next_word(comma + 1))])
}

/// Where an item starts, with its dash in a YAML list.
pub fn start_of(text: &str, list: &Node, item: &Node) -> Option<usize> {
    if list.is_inline {
        return Some(item.span.start);
    }
    text[..item.span.start].trim_end().strip_suffix('-').map(str::len)
}

/// The comma that comes next, after white space and comments.
pub fn comma_after(text: &str, at: usize) -> Option<usize> {
    let mut rest = text[at..].trim_start();
    while !rest.starts_with(',') {
        rest = match rest.strip_prefix("/*") {
            Some(comment) => comment.split_once("*/")?.1,
            None if rest.starts_with(['/', '#']) => rest.split_once('\n')?.1,
            None => return None,
        }
        .trim_start();
    }
    Some(text.len() - rest.len())
}

/// The line break and the indentation before `at`, if it is the first thing on its line.
pub fn line_start(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    let previous = before.strip_suffix("\r\n").or(before.strip_suffix(['\n', '\r']))?;
    Some(&text[previous.len()..at])
}

pub fn line_break(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}
