//! The settings: `config get`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;
use toml_edit::Value as Toml;

use super::{Report, Secret, Values};
use crate::{Result, Settings, SettingsFile};

/// The fields of [`config()`].
#[derive(Debug, Clone, Serialize)]
pub struct Config {
    settings: Secret<BTreeMap<String, Json>>,
}

/// `envrig config get --json`, for one key or for all. It fails if there is no such key.
pub fn config(settings: &Settings, key: Option<&str>, values: Values) -> Result<Report<Config>> {
    let mut settings = settings.clone();
    if values == Values::Masked {
        for value in settings.terminal.env.values_mut() {
            *value = "********".to_owned();
        }
    }
    let keys = match key {
        Some(key) => vec![key],
        None => SettingsFile::keys().map(|(key, _)| key).collect(),
    };
    let mut by_key = BTreeMap::new();
    for key in keys {
        let value: Option<Toml> = settings.get(key)?.and_then(|text| text.parse().ok());
        by_key.insert(key.to_owned(), value.as_ref().map_or(Json::Null, from_toml));
    }
    Ok(Report::new(Config { settings: Secret(by_key) }, &[]))
}

fn from_toml(value: &Toml) -> Json {
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Float(number) => (*number.value()).into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Datetime(time) => time.value().to_string().into(),
        Toml::Array(items) => items.iter().map(from_toml).collect(),
        Toml::InlineTable(table) => table.iter().map(|(key, value)| (key, from_toml(value))).collect(),
    }
}
