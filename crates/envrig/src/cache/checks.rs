//! What the runs of one layer have shown so far. It decides when the next one is due.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::diff::EnvDiff;
use crate::model::codec::{codec_enum, codec_struct};
use crate::model::cost::Cost;
use crate::model::path_list;
use crate::sys::process::idle;

/// Its times are in nanoseconds since 1970.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Checks {
    /// When the last run began, and what it cost.
    pub began: u64,
    pub cost: Cost,
    /// When a run last gave all of the values.
    pub confirmed: u64,
    /// How many runs in a row have failed.
    pub failures: u32,
    /// When a check in the background last began.
    pub claimed: u64,
    /// Some run since the code last changed may have troubled the user.
    pub may_pester: bool,
    /// What a check has found changed though no input had.
    pub caught: Vec<Part>,
    /// What is new in each shell.
    pub per_shell: Vec<Part>,
    pub trace: Trace,
    /// A hash of the whole environment that the last run had.
    pub launch: u64,
    /// Set if the run's caller had limits that others lack. The record is then only for callers with the same.
    pub restriction: Option<Restriction>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Restriction {
    /// An input that it could not read. Without one, it was in a sandbox.
    pub unreadable: Option<PathBuf>,
}

codec_struct!(Restriction { unreadable });

codec_struct!(Checks {
    began,
    cost,
    confirmed,
    failures,
    claimed,
    may_pester,
    caught,
    per_shell,
    trace,
    launch,
    restriction
});

impl Checks {
    pub fn has_left_a_process(&self) -> bool {
        self.cost.left_running.iter().copied().any(idle::is_running)
    }
}

/// Where a layer's traced start stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Trace {
    /// It would tell nothing.
    #[default]
    Needless,
    /// It runs only for a caller that asks for origins or inputs.
    OnRequest,
    /// It is to run in the background.
    Due,
    Begun,
    Done,
}

codec_enum!(Trace { Needless, OnRequest, Due, Begun, Done });

/// A piece of a result that can change by itself.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub kind: PartKind,
    pub name: OsString,
    /// For PATH, the place of an entry. Else 0.
    pub entry: u32,
}

codec_struct!(Part { kind, name, entry });

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum PartKind {
    Exported,
    Unexported,
    Function,
    Alias,
}

codec_enum!(PartKind { Exported, Unexported, Function, Alias });

/// The values in which a new result differs from an earlier one, as far as that has kept its own.
pub(crate) fn differences(earlier: &EnvDiff, new: &EnvDiff) -> Vec<Part> {
    let [before, after] = [earlier, new].map(|diff| -> BTreeMap<&OsStr, Option<&OsStr>> {
        diff.changes.iter().map(|(name, value)| (name.as_os_str(), value.as_deref())).collect()
    });
    let mut parts = Vec::new();
    for name in before.keys().chain(after.keys()).copied().collect::<BTreeSet<_>>() {
        let is_left_out = earlier.path_only && name != "PATH" || earlier.withheld.iter().any(|it| it == name);
        if is_left_out || before.get(name) == after.get(name) {
            continue;
        }
        let part = |entry: usize| Part { kind: PartKind::Exported, name: name.to_owned(), entry: entry as u32 };
        if name != "PATH" {
            parts.push(part(0));
            continue;
        }
        let [old, new] =
            [&before, &after].map(|it| path_list::split(it.get(name).copied().flatten().unwrap_or_default()));
        parts.extend((0..old.len().max(new.len())).filter(|&at| old.get(at) != new.get(at)).map(part));
    }
    parts
}
