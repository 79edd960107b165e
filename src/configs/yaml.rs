//! YAML, as the tree of [`syntax`](super::syntax).

use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::syntax::{Member, Node, Table, Value};

const DEEPEST: usize = 128;

/// A list or a table whose end has not come yet.
struct Open {
    start: usize,
    is_table: bool,
    is_shared: bool,
    /// For a table, its keys and values in turn.
    children: Vec<Node>,
}

/// The first document. The error is the place of the fault.
pub fn parse(text: &str) -> Result<Node, usize> {
    // The parser counts characters.
    let places: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let place = |marker: &Marker| places.get(marker.index()).copied().unwrap_or(text.len());
    let (mut open, mut root) = (Vec::<Open>::new(), None);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| place(error.marker()))?;
        let span = place(&span.start)..place(&span.end);
        let is_table = matches!(event, Event::MappingStart(..));
        let node = match event {
            Event::Scalar(value, style, anchor, tag) => {
                Node { is_shared: anchor != 0 || tag.is_some(), ..scalar(&value, style, span, text) }
            }
            Event::Alias(_) => Node { is_shared: true, ..Node::new(span, Value::Other) },
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) if open.len() < DEEPEST => {
                open.push(Open { start: span.start, is_table, is_shared: anchor != 0, children: Vec::new() });
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => return Err(span.start),
            Event::SequenceEnd | Event::MappingEnd => close(open.pop().ok_or(span.start)?, span, text),
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => _ = root.get_or_insert(node),
        }
    }
    Ok(root.unwrap_or(Node::new(0..0, Value::Other)))
}

fn scalar(value: &str, style: ScalarStyle, span: Range<usize>, text: &str) -> Node {
    // The parser's span may run on over a comment.
    let written = &text[span.clone()];
    let length = match style {
        ScalarStyle::Plain if written.starts_with(value) => value.len(),
        ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => quoted_length(written.as_bytes()),
        _ => written.trim_end().len(),
    };
    let value = match (style, value) {
        (ScalarStyle::Plain, "true") => Value::True,
        (ScalarStyle::Plain, "" | "~" | "null" | "false") => Value::Other,
        _ => Value::Text(value.to_owned()),
    };
    Node::new(span.start..span.start + length, value)
}

fn quoted_length(written: &[u8]) -> usize {
    let mut at = 1;
    while at < written.len() {
        match (written[0], &written[at..]) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
            (quote, [next, ..]) if *next == quote => return at + 1,
            _ => at += 1,
        }
    }
    written.len()
}

fn close(Open { start, is_table, is_shared, children }: Open, last: Range<usize>, text: &str) -> Node {
    let is_inline = !last.is_empty() && text[last.start..].starts_with([']', '}']);
    let end = if is_inline { last.start + 1 } else { children.last().map_or(start, |child| child.span.end) };
    let is_shared = is_shared || children.iter().any(|child| child.is_shared);
    let value = if is_table {
        let (mut children, mut members) = (children.into_iter(), Vec::new());
        while let (Some(key), Some(node)) = (children.next(), children.next()) {
            members.push(Member { key: key.text().unwrap_or_default().to_owned(), key_span: key.span, node });
        }
        Value::Table(Table { members })
    } else {
        Value::List(children)
    };
    Node { span: start..end, value, is_inline, is_shared }
}
