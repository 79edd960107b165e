//! Reports on a resolved environment: `env`, `path`, `reload`, `cache show` and `watch`.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Serialize;

use super::{Report, Secret, Values, list, text};
use crate::{Environment, Error, Update};

/// The fields of [`env()`].
#[derive(Debug, Clone, Serialize)]
pub struct Env {
    folder: String,
    env: Secret<BTreeMap<String, String>>,
    env_hex: Secret<BTreeMap<String, String>>,
    unset: Vec<String>,
    inherited: Vec<String>,
    path_source: &'static str,
    layers: Vec<Layer>,
}

/// `envrig env --json`: the whole environment, values included.
pub fn env(environment: &Environment) -> Report<Env> {
    let mut env_hex = BTreeMap::new();
    for (name, value) in environment.vars() {
        if value.to_str().is_none() {
            env_hex.insert(text(name), value.as_encoded_bytes().iter().map(|byte| format!("{byte:02x}")).collect());
        }
    }
    let fields = Env {
        folder: text(environment.folder()),
        env: all_values(environment),
        env_hex: Secret(env_hex),
        unset: environment.changes().filter(|(_, value)| value.is_none()).map(|(name, _)| text(name)).collect(),
        inherited: environment.inherited().map(|(name, _)| text(name)).collect(),
        path_source: environment.path_source().as_str(),
        layers: list(environment.layers()),
    };
    Report::new(fields, environment.diagnostics())
}

fn all_values(environment: &Environment) -> Secret<BTreeMap<String, String>> {
    Secret(environment.vars().map(|(name, value)| (text(name), text(value))).collect())
}

#[derive(Debug, Clone, Serialize)]
struct Layer {
    name: String,
    changes: Vec<Change>,
}

impl From<&crate::Layer> for Layer {
    fn from(layer: &crate::Layer) -> Self {
        Self { name: layer.name().to_owned(), changes: list(layer.changes()) }
    }
}

#[derive(Debug, Clone, Serialize)]
struct Change {
    name: String,
    effect: &'static str,
    reason: Option<String>,
}

impl From<&crate::Change> for Change {
    fn from(change: &crate::Change) -> Self {
        Self { name: text(change.name()), effect: change.effect().as_str(), reason: change.reason().map(str::to_owned) }
    }
}

/// The fields of [`path()`].
#[derive(Debug, Clone, Serialize)]
pub struct Path {
    path: Secret<String>,
    entries: Secret<Vec<String>>,
    path_source: &'static str,
}

/// `envrig path --json`.
pub fn path(environment: &Environment) -> Report<Path> {
    let fields = Path {
        path: Secret(text(environment.path())),
        entries: Secret(std::env::split_paths(environment.path()).map(text).collect()),
        path_source: environment.path_source().as_str(),
    };
    Report::new(fields, environment.diagnostics())
}

/// The fields of [`reload()`].
#[derive(Debug, Clone, Serialize)]
pub struct Reload {
    layers: Vec<String>,
}

/// `envrig reload --json`, for what [`Rig::reload`](crate::Rig::reload) returned.
pub fn reload(environment: &Environment) -> Report<Reload> {
    let ran = environment.layers().iter().filter(|layer| layer.computed_at().is_some());
    Report::new(Reload { layers: ran.map(|layer| layer.name().to_owned()).collect() }, environment.diagnostics())
}

/// The fields of [`cache()`].
#[derive(Debug, Clone, Serialize)]
pub struct Cache {
    layers: Vec<CachedLayer>,
}

#[derive(Debug, Clone, Serialize)]
struct CachedLayer {
    name: String,
    age_seconds: u64,
    inputs: Vec<Input>,
}

#[derive(Debug, Clone, Serialize)]
struct Input {
    path: String,
    aspect: &'static str,
}

/// `envrig cache show --json`.
pub fn cache(environment: &Environment) -> Report<Cache> {
    let mut layers = Vec::new();
    for layer in environment.layers() {
        let Some(computed_at) = layer.computed_at() else { continue };
        layers.push(CachedLayer {
            name: layer.name().to_owned(),
            age_seconds: SystemTime::now().duration_since(computed_at).unwrap_or_default().as_secs(),
            inputs: layer.inputs().map(|(path, aspect)| Input { path: text(path), aspect: aspect.as_str() }).collect(),
        });
    }
    Report::new(Cache { layers }, environment.diagnostics())
}

/// The fields of [`watch_start`], [`watch_change`] and [`watch_error`].
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Watch(Event);

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Start(Changed),
    Change(Changed),
    Error { error: String },
}

#[derive(Debug, Clone, Serialize)]
struct Changed {
    changed: Vec<String>,
    path: Secret<String>,
    env: Option<Secret<BTreeMap<String, String>>>,
}

impl Changed {
    fn new(update: &Update, values: Values) -> Self {
        Self {
            changed: update.changed.iter().map(text).collect(),
            path: Secret(text(update.environment.path())),
            env: (values == Values::Shown).then(|| all_values(&update.environment)),
        }
    }
}

/// The first line of `envrig watch`.
pub fn watch_start(update: &Update, values: Values) -> Report<Watch> {
    Report::new(Watch(Event::Start(Changed::new(update, values))), update.environment.diagnostics())
}

/// A later line of `envrig watch`.
pub fn watch_change(update: &Update, values: Values) -> Report<Watch> {
    Report::new(Watch(Event::Change(Changed::new(update, values))), update.environment.diagnostics())
}

/// The line of `envrig watch` for a resolve that failed.
pub fn watch_error(error: &Error) -> Report<Watch> {
    Report::new(Watch(Event::Error { error: error.to_string() }), &[])
}
