//! JSON with comments, TOML and YAML, as one tree that knows where each value is in the text.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Toml,
    Yaml,
    /// Any other text. It has no tree.
    Text,
}

impl Syntax {
    pub fn of(file: &Path) -> Self {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            _ => Self::Json,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Toml => "TOML",
            Self::Yaml => "YAML",
            Self::Text => "text",
        }
    }
}

pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
    /// Commas part its items or members, and not line breaks.
    pub is_inline: bool,
    /// It has a YAML anchor, alias or tag somewhere, so its text may not be all there is to it.
    pub is_shared: bool,
}

pub enum Value {
    Text(String),
    List(Vec<Node>),
    Table(Table),
    True,
    Other,
}

pub struct Table {
    pub members: Vec<Member>,
}

pub struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub node: Node,
}

impl Node {
    pub fn new(span: Range<usize>, value: Value) -> Self {
        Self { span, value, is_inline: true, is_shared: false }
    }

    /// Those of a list.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// Those of a table.
    pub fn members(&self) -> &[Member] {
        self.table().map_or(&[], |table| &table.members)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.table()?.member(key).map(|member| &member.node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn table(&self) -> Option<&Table> {
        if let Value::Table(table) = &self.value { Some(table) } else { None }
    }
}

impl Table {
    /// Of two with one key, clients take the last.
    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members.iter().rfind(|member| member.key == key)
    }
}

/// The error is the place of the fault. A parser's own message may quote a token.
pub fn parse(text: &str, syntax: Syntax) -> Result<Node, usize> {
    if syntax == Syntax::Text {
        return Ok(Node::new(0..0, Value::Other));
    }
    if syntax == Syntax::Yaml {
        return super::yaml::parse(text);
    }
    if syntax == Syntax::Toml {
        let document = toml_edit::Document::parse(text).map_err(|error| error.span().unwrap_or_default().start)?;
        return Ok(Node { is_inline: false, ..Node::new(0..text.len(), toml_table(document.as_table())) });
    }
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let text = without_lone_surrogates(text);
    let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &options);
    let root = parsed.map_err(|error| error.range().start)?.value;
    Ok(root.map_or(Node::new(0..0, Value::Other), json_node))
}

/// JavaScript writes and reads half of a pair where it has cut a string, and no Rust string can hold one. What stands
/// in for it is as long, so every place stays.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut result, mut next) = (Cow::Borrowed(text), 0);
    for (at, _) in text.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => next = at + 12,
            (Some(0xd800..0xe000), _) => result.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    result
}

fn json_node(value: ast::Value) -> Node {
    let span = value.start()..value.end();
    let member = |property: ast::ObjectProp| Member {
        key: property.name.as_str().to_owned(),
        key_span: property.name.start()..property.name.end(),
        node: json_node(property.value),
    };
    let value = match value {
        ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
        ast::Value::Array(array) => Value::List(array.elements.into_iter().map(json_node).collect()),
        ast::Value::Object(object) => {
            Value::Table(Table { members: object.properties.into_iter().map(member).collect() })
        }
        ast::Value::BooleanLit(flag) if flag.value => Value::True,
        _ => Value::Other,
    };
    Node::new(span, value)
}

fn toml_table(table: &dyn toml_edit::TableLike) -> Value {
    let mut members = Vec::new();
    for (key, item) in table.iter() {
        let node = match item {
            toml_edit::Item::Value(value) => toml_node(value),
            toml_edit::Item::Table(table) => {
                Node { is_inline: false, ..Node::new(table.span().unwrap_or_default(), toml_table(table)) }
            }
            _ => continue,
        };
        let key_span = table.key(key).and_then(toml_edit::Key::span).unwrap_or_default();
        members.push(Member { key: key.to_owned(), key_span, node });
    }
    Value::Table(Table { members })
}

fn toml_node(value: &toml_edit::Value) -> Node {
    let span = value.span().unwrap_or_default();
    let value = match value {
        toml_edit::Value::String(text) => Value::Text(text.value().clone()),
        toml_edit::Value::Array(array) => Value::List(array.iter().map(toml_node).collect()),
        toml_edit::Value::InlineTable(table) => toml_table(table),
        toml_edit::Value::Boolean(flag) if *flag.value() => Value::True,
        _ => Value::Other,
    };
    Node::new(span, value)
}
