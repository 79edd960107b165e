//! Data on its way from or to the host's language.

use std::ffi::OsString;

use serde::{Serialize, Serializer};

/// JSON, except that text keeps the bytes that are not UTF-8. It has no `Debug`, since it holds values of variables.
#[derive(Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(OsString),
    List(Vec<Value>),
    Map(Vec<(OsString, Value)>),
}

impl Value {
    pub(crate) fn text(text: impl Into<OsString>) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn of(shape: &impl Serialize) -> Self {
        serde_json::to_value(shape).expect("envrig's shapes are JSON").into()
    }

    /// This map with the field added or replaced.
    pub(crate) fn with(self, name: &str, value: Self) -> Self {
        let mut map = self.without(name);
        if let Self::Map(fields) = &mut map {
            fields.push((name.into(), value));
        }
        map
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        if let Self::Map(fields) = &mut self {
            fields.retain(|(field, _)| field != name);
        }
        self
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(value),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Self::Integer(integer),
                None => Self::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Self::text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(fields) => {
                Self::Map(fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
            }
        }
    }
}

/// Bytes that are not UTF-8 become U+FFFD.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Integer(number) => serializer.serialize_i64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(&text.to_string_lossy()),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name.to_string_lossy(), value)))
            }
        }
    }
}
