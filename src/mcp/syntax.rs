//! JSON with comments, and TOML, as one tree that knows where each value is in the text.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Toml,
}

pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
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
    /// Commas part its members, and not line breaks.
    pub is_inline: bool,
}

pub struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub node: Node,
}

impl Node {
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

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.member(key).map(|member| &member.node)
    }
}

/// The error is the place of the fault. A parser's own message may quote a token.
pub fn parse(text: &str, syntax: Syntax) -> Result<Node, usize> {
    if syntax == Syntax::Toml {
        let document = toml_edit::Document::parse(text).map_err(|error| error.span().unwrap_or_default().start)?;
        return Ok(Node { span: 0..text.len(), value: toml_table(document.as_table(), false) });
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
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options);
    let root = parsed.map_err(|error| error.range().start)?.value;
    Ok(root.map_or(Node { span: 0..0, value: Value::Other }, json_node))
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
            Value::Table(Table { members: object.properties.into_iter().map(member).collect(), is_inline: true })
        }
        ast::Value::BooleanLit(flag) if flag.value => Value::True,
        _ => Value::Other,
    };
    Node { span, value }
}

fn toml_table(table: &dyn toml_edit::TableLike, is_inline: bool) -> Value {
    let mut members = Vec::new();
    for (key, item) in table.iter() {
        let node = match item {
            toml_edit::Item::Value(value) => toml_node(value),
            toml_edit::Item::Table(table) => Node { span: 0..0, value: toml_table(table, false) },
            _ => continue,
        };
        let key_span = table.key(key).and_then(toml_edit::Key::span).unwrap_or_default();
        members.push(Member { key: key.to_owned(), key_span, node });
    }
    Value::Table(Table { members, is_inline })
}

fn toml_node(value: &toml_edit::Value) -> Node {
    let span = value.span().unwrap_or_default();
    let value = match value {
        toml_edit::Value::String(text) => Value::Text(text.value().clone()),
        toml_edit::Value::Array(array) => Value::List(array.iter().map(toml_node).collect()),
        toml_edit::Value::InlineTable(table) => toml_table(table, true),
        toml_edit::Value::Boolean(flag) if *flag.value() => Value::True,
        _ => Value::Other,
    };
    Node { span, value }
}
