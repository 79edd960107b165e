//! Adding a value to a file, and taking it out again so that the file has its old bytes.
//!
//! Nothing is kept beside the file, so the text alone must tell which lists and tables were added for the value. One
//! that was there and empty gets a space after its opening bracket. One that is added has none.

use super::Edit;
use super::edit::{comma_after, line_break, line_start, quoted};
use super::syntax::{Node, Value};

/// JSON that keeps the order of its keys.
pub enum Json {
    Text(String),
    List(Vec<Json>),
    Table(Vec<(&'static str, Json)>),
}

impl Json {
    /// With `layout`, a line break with the current indentation and one more step of it, each entry has its own line.
    pub fn write(&self, layout: Option<(&str, &str)>) -> String {
        let inner = layout.map(|(line, step)| (format!("{line}{step}"), step));
        let inner = inner.as_ref().map(|(line, step)| (line.as_str(), *step));
        let (open, entries, close): (_, Vec<String>, _) = match self {
            Self::Text(text) => return quoted(text),
            Self::List(items) => ('[', items.iter().map(|item| item.write(inner)).collect(), ']'),
            Self::Table(members) => (
                '{',
                members.iter().map(|(key, value)| format!("{}: {}", quoted(key), value.write(inner))).collect(),
                '}',
            ),
        };
        match layout.zip(inner) {
            Some(((line, _), (inner, _))) => {
                format!("{open}{inner}{}{line}{close}", entries.join(&format!(",{inner}")))
            }
            None => format!("{open}{}{close}", entries.join(", ")),
        }
    }
}

/// Where each entry of a list or a table is, with its key.
fn spans(container: &Node) -> Vec<std::ops::Range<usize>> {
    match &container.value {
        Value::List(items) => items.iter().map(|item| item.span.clone()).collect(),
        _ => container.members().iter().map(|member| member.key_span.start..member.node.span.end).collect(),
    }
}

/// Adds a last entry to something in brackets. `entry` is given the line break and indentation that it starts after.
pub fn append(text: &str, container: &Node, entry: impl FnOnce(Option<&str>) -> String) -> Edit {
    let Some(last) = spans(container).pop() else {
        return Edit::insert(container.span.start + 1, format!(" {}", entry(None)));
    };
    let line = line_start(text, last.start);
    Edit::insert(last.end, format!(",{}{}", line.unwrap_or(" "), entry(line)))
}

/// The same for JSON, laid out like the file. `key` is for a table.
pub fn append_json(text: &str, root: &Node, container: &Node, key: Option<&str>, value: &Json) -> Edit {
    let first_line = spans(root).first().and_then(|first| line_start(text, first.start));
    let step = first_line.map_or("  ", |line| line.trim_start_matches(['\r', '\n']));
    let key = key.map(|key| format!("{}: ", quoted(key))).unwrap_or_default();
    append(text, container, |line| key + &value.write(line.map(|line| (line, step))))
}

/// Removes the last node of `chain`, in which each is an entry of the one before, and those that were added for it.
/// `None` if that takes the first one too.
pub fn remove(text: &str, chain: &[&Node]) -> Option<Vec<Edit>> {
    let [.., container, entry] = chain else { return None };
    let spans = spans(container);
    let at = spans.iter().position(|span| span.end == entry.span.end)?;
    let own = spans[at].clone();
    if spans.len() == 1 {
        let (before, after) = (&text[container.span.start + 1..own.start], &text[own.end..container.span.end - 1]);
        if before != " " && [before, after].concat().trim_matches([' ', '\t', '\r', '\n', ',']).is_empty() {
            return remove(text, &chain[..chain.len() - 1]);
        }
    }
    let Some(previous) = at.checked_sub(1).map(|at| &spans[at]) else {
        let comma = comma_after(text, own.end).map(|comma| Edit::remove(comma..comma + 1));
        let start = own.start - usize::from(&text[container.span.start + 1..own.start] == " ");
        return Some([Edit::remove(start..own.end)].into_iter().chain(comma).collect());
    };
    if text[previous.end..own.start].trim() == "," {
        return Some(vec![Edit::remove(previous.end..own.end)]);
    }
    let comma = comma_after(text, previous.end)?;
    Some(vec![Edit::remove(comma..comma + 1), Edit::remove(own)])
}

/// Adds lines at the end of a file. Its last line break, or the lack of one, stays at the end.
pub fn append_lines(text: &str, lines: &[String]) -> String {
    let line_break = line_break(text);
    let (body, end) = text.strip_suffix(line_break).map_or((text, ""), |body| (body, line_break));
    [body, line_break, &lines.join(line_break), end].concat()
}

/// Removes the line that `at` is on, and the line break before it. The first line takes the one after it.
pub fn remove_line(text: &str, at: usize) -> Edit {
    let end = at + text[at..].find(['\r', '\n']).unwrap_or(text.len() - at);
    match text[..at].rfind('\n') {
        Some(previous) => Edit::remove(previous - usize::from(text[..previous].ends_with('\r'))..end),
        None => Edit::remove(0..text[end..].find('\n').map_or(end, |length| end + length + 1)),
    }
}
