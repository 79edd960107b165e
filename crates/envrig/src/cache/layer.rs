//! A layer is a value: the names that it sets and unsets. Folding layers is pure.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use super::Run;
use super::diff::EnvDiff;
use crate::cache::record::Record;
use crate::inputs::{Aspect, Dependency};
use crate::model::deny;
use crate::model::origin::Details;
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use std::path::Path;

/// What one source did to the environment below it.
#[derive(Clone)]
pub struct Layer {
    pub(crate) name: String,
    pub(crate) changes: Vec<Change>,
    source: Source,
    /// For a record that a traced start would tell more of. That start runs when it is first needed.
    traced: Option<Arc<Traced>>,
}

type Trace = Box<dyn FnOnce() -> Arc<Record> + Send>;

/// A trace that panics leaves nothing half done: it is made on a copy of the record.
pub(crate) struct Traced(AssertUnwindSafe<LazyLock<Arc<Record>, Trace>>);

impl Traced {
    #[cfg(unix)]
    pub fn by(trace: impl FnOnce() -> Arc<Record> + Send + 'static) -> Arc<Self> {
        Arc::new(Self(AssertUnwindSafe(LazyLock::new(Box::new(trace)))))
    }
}

/// Where a layer's changes came from.
#[derive(Clone)]
enum Source {
    /// The call's own options and patterns.
    Call,
    Cached(Arc<Record>),
    /// Something that is cheap enough to read at every call, and when it was read.
    Read(Arc<Run>, SystemTime),
}

/// What a layer did to one name.
#[derive(Clone, PartialEq, Eq)]
pub struct Change {
    pub(crate) name: OsString,
    pub(crate) value: Option<OsString>,
    pub(crate) effect: Effect,
    pub(crate) reason: Option<String>,
}

/// The kind of a [`Change`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// The name got a value.
    Set,
    /// The name was removed.
    Unset,
    /// The layer wanted to change the name, and a deny list kept it from that.
    Denied,
    /// The layer wanted to change the name, and the caller asked for the launch value to stay.
    Kept,
}

impl Effect {
    /// The stable name, in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Set => "set",
            Self::Unset => "unset",
            Self::Denied => "denied",
            Self::Kept => "kept",
        }
    }
}

impl Layer {
    /// The login shell's layer; on Windows, the registry's with PowerShell's profiles.
    pub const SHELL: &'static str = "shell";
    /// What the user's own shell changes in the project's folder, through its hooks or at its start there.
    pub const HOOKS: &'static str = "hooks";
    /// The development shell of `flake.nix` or `shell.nix`.
    pub const NIX: &'static str = "nix";
    /// The default environment of a pixi workspace.
    pub const PIXI: &'static str = "pixi";
    /// The project's `.env` file, where the user has asked to export it.
    pub const DOTENV: &'static str = "dotenv";
    /// mise's tools and variables.
    pub const MISE: &'static str = "mise";
    /// The project's Python virtualenv.
    pub const VENV: &'static str = "venv";
    /// direnv's `.envrc`.
    pub const DIRENV: &'static str = "direnv";
    /// The files of [`Options::dotenv`](crate::Options::dotenv).
    pub const DOTENV_OPTION: &'static str = "--dotenv";
    /// The variables of [`Options::pass`](crate::Options::pass).
    pub const PASS_OPTION: &'static str = "--pass";
    /// The layer that removes what the user's and the app's deny patterns match.
    pub const DENY: &'static str = "deny";
    /// The layer of [`Options::set`](crate::Options::set), [`unset`](crate::Options::unset) and
    /// [`keep`](crate::Options::keep).
    pub const OPTIONS: &'static str = "options";
    /// What the earlier lines of a [`Session`](crate::Session) have changed, and the options have not.
    pub const SESSION: &'static str = "session";

    /// The layers that an app's provider can be placed above, lowest first.
    pub(crate) const ANCHORS: [&'static str; 7] =
        [Self::SHELL, Self::NIX, Self::PIXI, Self::DOTENV, Self::MISE, Self::VENV, Self::DIRENV];

    pub(crate) fn new(name: &str, changes: Vec<Change>) -> Self {
        Self { name: name.to_owned(), changes, source: Source::Call, traced: None }
    }

    pub(crate) fn from_record(name: &str, record: Arc<Record>) -> Self {
        Self { name: name.to_owned(), changes: changes_of(&record.diff), source: Source::Cached(record), traced: None }
    }

    pub(crate) fn with_trace(self, traced: Option<Arc<Traced>>) -> Self {
        Self { traced, ..self }
    }

    /// Its record, with the origins and inputs that only a traced start tells. This may wait for that start.
    pub(crate) fn traced_record(&self) -> Option<&Arc<Record>> {
        self.traced.as_deref().map(|traced| LazyLock::force(&traced.0)).or(self.record())
    }

    pub(crate) fn record(&self) -> Option<&Arc<Record>> {
        if let Source::Cached(record) = &self.source { Some(record) } else { None }
    }

    /// Whether its result came from the content of this file.
    pub(crate) fn has_read(&self, file: &Path) -> bool {
        let Source::Cached(record) = &self.source else { return false };
        record.dependencies().any(|dependency| dependency.aspect == Aspect::Content && dependency.path == file)
    }

    /// A layer that is not cached.
    pub(crate) fn from_run(name: &str, run: Run) -> Self {
        let changes = changes_of(&run.diff);
        Self { name: name.to_owned(), changes, source: Source::Read(Arc::new(run), SystemTime::now()), traced: None }
    }

    /// What its shell or provider found.
    pub(crate) fn diff(&self) -> Option<&EnvDiff> {
        match &self.source {
            Source::Call => None,
            Source::Cached(record) => Some(&record.diff),
            Source::Read(run, _) => Some(&run.diff),
        }
    }

    /// Whether the last run of its shell or provider failed. A diagnostic then says why, and what stands in.
    pub fn has_failed(&self) -> bool {
        matches!(&self.source, Source::Cached(record) if record.failure.is_some())
    }

    /// `shell`, a provider's name, `--dotenv`, `--pass`, `deny` or `options`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it did to each name that it touched.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The paths that its cached result depends on. A listing that only some names count in ends with their glob.
    ///
    /// For the shell's layer this may wait for a traced start of the shell.
    pub fn inputs(&self) -> impl Iterator<Item = (PathBuf, Aspect)> {
        self.inputs_of(if self.name == Self::SHELL { self.traced_record() } else { self.record() })
    }

    /// Those that are known without waiting.
    pub(crate) fn known_inputs(&self) -> impl Iterator<Item = (PathBuf, Aspect)> {
        self.inputs_of(self.record())
    }

    fn inputs_of<'a>(&'a self, record: Option<&'a Arc<Record>>) -> impl Iterator<Item = (PathBuf, Aspect)> {
        let dependencies: Vec<&Dependency> = match &self.source {
            Source::Read(run, _) => run.inputs.paths.iter().collect(),
            _ => record.into_iter().flat_map(|record| record.dependencies()).collect(),
        };
        dependencies.into_iter().map(|dependency| match dependency.filter.globs() {
            [glob] if glob != "*" => (dependency.path.join(glob), dependency.aspect),
            [_, _, ..] => {
                (dependency.path.join(format!("{{{}}}", dependency.filter.globs().join(","))), dependency.aspect)
            }
            _ => (dependency.path.clone(), dependency.aspect),
        })
    }

    /// When its shell or provider last ran.
    pub fn computed_at(&self) -> Option<SystemTime> {
        match &self.source {
            Source::Call => None,
            Source::Cached(record) => Some(record.created()),
            Source::Read(_, time) => Some(*time),
        }
    }

    /// This may wait for a traced start.
    pub(crate) fn details(&self) -> Details {
        self.traced_record().map_or_else(|| self.known_details(), |record| record.diff.details())
    }

    /// What is known without waiting.
    pub(crate) fn known_details(&self) -> Details {
        self.diff().map(EnvDiff::details).unwrap_or_default()
    }

    pub(crate) fn apply_to(&self, env: &mut Vars) {
        for change in self.changes.iter().filter(|change| change.applies()) {
            env.put(&change.name, change.value.as_ref());
        }
    }

    /// Keeps it from changing the names that match.
    pub(crate) fn deny(&mut self, patterns: &[Pattern]) {
        self.hold_back(Effect::Denied, |name| reason_to_deny(patterns, name));
    }

    /// Turns the changes for which `reason` gives one into `effect`, so that they no longer apply.
    pub(crate) fn hold_back(&mut self, effect: Effect, reason: impl Fn(&OsStr) -> Option<String>) {
        for change in self.changes.iter_mut().filter(|change| change.applies()) {
            if let Some(reason) = reason(&change.name) {
                (change.effect, change.value, change.reason) = (effect, None, Some(reason));
            }
        }
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Layer").field("name", &self.name).field("changes", &self.changes).finish()
    }
}

impl Change {
    pub(crate) fn new(name: &OsStr, value: Option<&OsStr>) -> Self {
        let effect = if value.is_some() { Effect::Set } else { Effect::Unset };
        Self { name: name.to_owned(), value: value.map(OsStr::to_owned), effect, reason: None }
    }

    fn denied(name: &OsStr, reason: &str) -> Self {
        Self { name: name.to_owned(), value: None, effect: Effect::Denied, reason: Some(reason.to_owned()) }
    }

    pub(crate) fn applies(&self) -> bool {
        matches!(self.effect, Effect::Set | Effect::Unset)
    }

    /// The variable's name.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// The value, for [`Effect::Set`].
    pub fn value(&self) -> Option<&OsStr> {
        self.value.as_deref()
    }

    /// What became of it.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// Why it was denied, kept or removed.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Change").field("name", &self.name).field("effect", &self.effect).finish_non_exhaustive()
    }
}

pub(crate) fn reason_to_deny(patterns: &[Pattern], name: &OsStr) -> Option<String> {
    first_match(patterns, name).map(|pattern| format!("matches the deny pattern {}", pattern.as_str()))
}

pub(crate) fn fold(launch: &Vars, layers: &[Layer]) -> Vars {
    let mut env = launch.clone();
    for layer in layers.iter() {
        layer.apply_to(&mut env);
    }
    env
}

fn changes_of(diff: &EnvDiff) -> Vec<Change> {
    let applied = diff.changes.iter().map(|(name, value)| Change::new(name, value.as_deref()));
    let ignored = diff.ignored.iter().map(|name| Change::denied(name, deny::reason(name).unwrap_or_default()));
    let withheld = diff.withheld.iter().map(|name| Change::denied(name, "matches a deny pattern"));
    applied.chain(ignored).chain(withheld).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_last_change_that_applies_wins(
            launch in prop::collection::btree_map("[A-D]", "[a-z]", 0..4),
            layers in prop::collection::vec(prop::collection::btree_map("[A-D]", prop::option::of("[a-z]"), 0..4), 0..5),
            held in "[A-E]",
        ) {
            let layer = |changes: &std::collections::BTreeMap<String, Option<String>>| {
                let changes = changes.iter().map(|(name, value)| Change::new(name.as_ref(), value.as_ref().map(AsRef::as_ref)));
                let mut layer = Layer::new("test", changes.collect());
                layer.hold_back(Effect::Kept, |name| (name == held.as_str()).then(String::new));
                layer
            };
            let folded = fold(&launch.clone().into_iter().collect(), &layers.iter().map(layer).collect::<Vec<_>>());
            for name in ["A", "B", "C", "D"] {
                let last = layers.iter().rev().find_map(|changes| changes.get(name)).filter(|_| name != held);
                let wanted = last.map_or(launch.get(name), Option::as_ref);
                prop_assert_eq!(folded.get(name), wanted.map(OsStr::new));
            }
        }
    }
}
