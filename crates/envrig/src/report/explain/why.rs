//! The causes of a variable's value, and of each PATH entry.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cache::layer::{Change, Effect, Layer};
use crate::model::origin::{Location, Statement};
use crate::model::path_list;
use crate::resolve::environment::Environment;

/// The name under which the launch environment appears among layers.
pub(super) const LAUNCH: &str = "launch";

/// A layer, and the place in it, as far as that is known.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// A layer's name, or `launch`.
    pub layer: String,
    /// The statement.
    pub location: Option<Location>,
    /// For a statement in a function, the line of a start-up file that called it.
    pub caller: Option<Location>,
    /// The lines of other files that sourced the one which holds the statement or its caller, innermost first.
    pub loaded_by: Vec<Location>,
    /// How long after the start-up began the statement ran.
    pub time: Option<Duration>,
}

impl Origin {
    fn new(layer: &str, statement: Option<&Statement>) -> Self {
        Self {
            layer: layer.to_owned(),
            location: statement.map(|statement| statement.location.clone()),
            caller: statement.and_then(|statement| statement.caller.clone()),
            loaded_by: statement.map(|statement| statement.loaded_by.clone()).unwrap_or_default(),
            time: statement.and_then(Statement::time),
        }
    }
}

/// One thing that happened to a variable. See [`Environment::explain`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// Where it happened.
    pub origin: Origin,
    /// What happened.
    pub effect: Effect,
    /// The value that it gave. One that its own layer replaced again is not kept.
    pub value: Option<OsString>,
    /// Why it was denied, kept or removed.
    pub reason: Option<String>,
    /// Whether it decided the result.
    pub wins: bool,
}

impl fmt::Debug for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Cause");
        fields.field("origin", &self.origin).field("effect", &self.effect).field("wins", &self.wins);
        fields.finish_non_exhaustive()
    }
}

/// A folder on PATH. See [`Environment::explain_path`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathEntry {
    /// The entry as it is written.
    pub folder: PathBuf,
    /// What put it there.
    pub origin: Origin,
    /// Whether envrig added it, as a folder where tools are often installed. A terminal does not have it.
    pub well_known: bool,
}

impl Environment {
    /// Everything that set, unset or was denied a variable, in order from the launch up. Empty if nothing did.
    ///
    /// The shell's lines come from a traced start. If that has not run yet, this waits for it.
    pub fn explain(&self, name: impl AsRef<OsStr>) -> Vec<Cause> {
        let name = name.as_ref();
        let plain = |layer: &str, value: Option<&OsStr>| cause(layer, None, &Change::new(name, value));
        let mut causes = Vec::from_iter(self.received.get(name).map(|value| plain(LAUNCH, Some(value))));
        let mut value = self.received.get(name);
        for layer in &self.layers {
            let details = layer.details();
            let is_it = |other: &OsStr| self.vars.same_name(other, name);
            let statements =
                details.statements.iter().filter(|(other, _)| is_it(other)).map(|(_, statement)| statement);
            let mut statements: Vec<&Statement> = statements.collect();
            let last = if details.unexplained.iter().any(|other| is_it(other)) { None } else { statements.pop() };
            causes.extend(statements.into_iter().map(|statement| replaced(layer, statement)));
            let changes: Vec<&Change> = layer.changes.iter().filter(|change| is_it(&change.name)).collect();
            for change in &changes {
                causes.push(cause(&layer.name, last, change));
                value = if change.applies() { change.value() } else { value };
            }
            // A statement that repeats the value from below changes nothing, but it is where that value is chosen.
            if let Some(statement) = last.filter(|_| changes.is_empty()) {
                causes.push(cause(&layer.name, Some(statement), &unchanged(name, value, statement)));
            }
        }
        if value != self.get(name) {
            let reason = Some("envrig's own doing: its marker, the folder, or what an outer program added".to_owned());
            causes.push(Cause { reason, ..plain("envrig", self.get(name)) });
        }
        let decides = |cause: &&mut Cause| {
            matches!(cause.effect, Effect::Set | Effect::Unset) && cause.value.as_deref() == self.get(name)
        };
        if let Some(cause) = causes.iter_mut().rfind(decides) {
            cause.wins = true;
        }
        causes
    }

    /// The programs on the line that set a variable, whose own inputs envrig cannot see. A change to those shows
    /// only at the next check or [reload](crate::Rig::reload), unless the setting `cache.watch` names their files.
    pub fn unwatched_programs(&self, name: impl AsRef<OsStr>) -> Vec<OsString> {
        let (name, mut programs) = (name.as_ref(), Vec::new());
        for layer in &self.layers {
            // A layer adds to PATH, and replaces any other value.
            if name != "PATH" && layer.changes.iter().any(|change| change.name == name && change.applies()) {
                programs.clear();
            }
            let unwatched = layer.details().unwatched.into_iter();
            programs.extend(unwatched.filter(|(other, _)| other == name).map(|(_, program)| program));
        }
        programs.dedup();
        programs
    }

    /// Each entry of PATH, with what put it there.
    pub fn explain_path(&self) -> Vec<PathEntry> {
        let from_launch =
            |folder: &Path| PathEntry { folder: folder.into(), origin: Origin::new(LAUNCH, None), well_known: false };
        let launch =
            path_list::entries(&self.received).into_iter().map(|folder| (folder.clone(), from_launch(&folder)));
        let mut known: HashMap<PathBuf, PathEntry> = launch.collect();
        for layer in &self.layers {
            let change =
                layer.changes.iter().rfind(|change| self.vars.same_name(&change.name, "PATH") && change.applies());
            // A launch mostly has the registry's PATH already, and the keys are still where its entries are from.
            let is_registrys = layer.name == Layer::SHELL && self.path_source == path_list::PathSource::Registry;
            let unchanged = self.received.get("PATH").filter(|_| is_registrys);
            let Some(value) = change.map(Change::value).or(unchanged.map(Some)) else { continue };
            let (details, entries) = (layer.details(), value.map(path_list::split).unwrap_or_default());
            known.retain(|folder, _| entries.contains(folder));
            for folder in entries {
                let statement =
                    details.path_entries.iter().rfind(|(entry, _)| *entry == folder).map(|(_, statement)| statement);
                if statement.is_some() && layer.name == Layer::SHELL || !known.contains_key(&folder) {
                    let (origin, well_known) =
                        (Origin::new(&layer.name, statement), details.well_known.contains(&folder));
                    known.insert(folder.clone(), PathEntry { folder, origin, well_known });
                }
            }
        }
        path_list::entries(&self.vars)
            .iter()
            .map(|folder| known.get(folder).cloned().unwrap_or_else(|| from_launch(folder)))
            .collect()
    }
}

fn cause(layer: &str, statement: Option<&Statement>, change: &Change) -> Cause {
    let (effect, value, reason) = (change.effect, change.value.clone(), change.reason.clone());
    Cause { origin: Origin::new(layer, statement), effect, value, reason, wins: false }
}

fn replaced(layer: &Layer, statement: &Statement) -> Cause {
    let effect = if statement.unsets { Effect::Unset } else { Effect::Set };
    Cause { origin: Origin::new(&layer.name, Some(statement)), effect, value: None, reason: None, wins: false }
}

/// What a statement came to in a layer that did not change the name.
fn unchanged(name: &OsStr, value: Option<&OsStr>, statement: &Statement) -> Change {
    match (value, statement.unsets) {
        (Some(_), false) | (None, true) => Change::new(name, value),
        _ => Change { effect: Effect::Kept, reason: Some("it did not last".to_owned()), ..Change::new(name, None) },
    }
}
