//! Where a variable or a program came from: `why` and `which`.

use std::ffi::OsStr;

use serde::Serialize;

use super::{Report, Secret, Values, is_path, list, text};
use crate::Environment;

/// The fields of [`why()`].
#[derive(Debug, Clone, Serialize)]
pub struct Why {
    #[serde(flatten)]
    variable: Variable,
    entries: Option<Vec<PathEntry>>,
}

/// `envrig why NAME --json`.
pub fn why(environment: &Environment, name: impl AsRef<OsStr>, values: Values) -> Report<Why> {
    let name = name.as_ref();
    let entries = is_path(name).then(|| list(&environment.explain_path()));
    Report::new(Why { variable: Variable::new(environment, name, values), entries }, environment.diagnostics())
}

/// `{name, is_set, value, causes, unwatched_programs}`: a variable, with all that happened to it.
#[derive(Debug, Clone, Serialize)]
pub struct Variable {
    name: String,
    is_set: bool,
    value: Secret<Option<String>>,
    causes: Vec<Cause>,
    unwatched_programs: Vec<String>,
}

impl Variable {
    /// The variable `name` of this environment, whether it is set or not.
    pub fn new(environment: &Environment, name: impl AsRef<OsStr>, values: Values) -> Self {
        let name = name.as_ref();
        let masked = |value: Option<&OsStr>| Secret(if values.shows(name) { value.map(text) } else { None });
        let mut causes = Vec::new();
        for cause in environment.explain(name) {
            causes.push(Cause {
                origin: Origin::from(&cause.origin),
                effect: cause.effect.as_str(),
                value: masked(cause.value.as_deref()),
                reason: cause.reason,
                wins: cause.wins,
            });
        }
        let value = environment.get(name);
        Self {
            name: text(name),
            is_set: value.is_some(),
            value: masked(value),
            causes,
            unwatched_programs: environment.unwatched_programs(name).iter().map(text).collect(),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
struct Cause {
    origin: Origin,
    effect: &'static str,
    value: Secret<Option<String>>,
    reason: Option<String>,
    wins: bool,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Origin {
    layer: String,
    location: Option<Location>,
    caller: Option<Location>,
    loaded_by: Vec<Location>,
    seconds: Option<f64>,
}

impl From<&crate::Origin> for Origin {
    fn from(origin: &crate::Origin) -> Self {
        Self {
            layer: origin.layer.clone(),
            location: origin.location.as_ref().map(Location::from),
            caller: origin.caller.as_ref().map(Location::from),
            loaded_by: list(&origin.loaded_by),
            seconds: origin.time.map(|time| time.as_secs_f64()),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Location {
    file: String,
    line: Option<u32>,
}

impl From<&crate::Location> for Location {
    fn from(location: &crate::Location) -> Self {
        Self { file: text(&location.file), line: location.line }
    }
}

/// `{folder, origin, well_known}`: a folder on PATH.
#[derive(Debug, Clone, Serialize)]
pub struct PathEntry {
    folder: String,
    origin: Origin,
    well_known: bool,
}

impl From<&crate::PathEntry> for PathEntry {
    fn from(entry: &crate::PathEntry) -> Self {
        Self { folder: text(&entry.folder), origin: Origin::from(&entry.origin), well_known: entry.well_known }
    }
}

/// The fields of [`which()`].
#[derive(Debug, Clone, Serialize)]
pub struct Which {
    name: String,
    programs: Vec<Program>,
    is_alias: bool,
    is_function: bool,
}

/// `envrig which NAME --json`.
pub fn which(environment: &Environment, name: impl AsRef<OsStr>) -> Report<Which> {
    let meaning = environment.which(&name);
    let fields = Which {
        name: escaped(name.as_ref()),
        programs: list(&meaning.programs),
        is_alias: meaning.is_alias,
        is_function: meaning.is_function,
    };
    Report::new(fields, environment.diagnostics())
}

/// Control characters and bytes that are not UTF-8 become escapes, such as `\n` and `\xff`.
fn escaped(name: &OsStr) -> String {
    let mut escaped = String::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() { escaped.extend(character.escape_default()) } else { escaped.push(character) }
        }
        escaped += &chunk.invalid().escape_ascii().to_string();
    }
    escaped
}

#[derive(Debug, Clone, Serialize)]
struct Program {
    file: String,
    entry: Option<PathEntry>,
}

impl From<&crate::Program> for Program {
    fn from(program: &crate::Program) -> Self {
        Self { file: text(&program.file), entry: program.entry.as_ref().map(PathEntry::from) }
    }
}
