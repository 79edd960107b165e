//! How a process's environment differs from a terminal's: `diff`.

use std::ffi::OsStr;

use serde::Serialize;

use super::explain::Origin;
use super::{PathEntry, Report, Secret, Values, list, text};
use crate::Comparison;

/// The fields of [`diff()`].
#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    differs: bool,
    folder: String,
    variables: Vec<Variable>,
    missing_entries: Vec<PathEntry>,
    tools: Vec<Tool>,
}

#[derive(Debug, Clone, Serialize)]
struct Variable {
    name: String,
    is_missing: bool,
    in_terminal: Secret<Option<String>>,
    in_process: Secret<Option<String>>,
    origin: Origin,
}

#[derive(Debug, Clone, Serialize)]
struct Tool {
    name: String,
    in_terminal: String,
    in_process: Option<String>,
}

/// `envrig diff --json`.
pub fn diff(comparison: &Comparison, values: Values) -> Report<Diff> {
    let mut variables = Vec::new();
    for variable in &comparison.variables {
        let masked = |value: Option<&OsStr>| Secret(if values.shows(&variable.name) { value.map(text) } else { None });
        variables.push(Variable {
            name: text(&variable.name),
            is_missing: variable.in_process.is_none(),
            in_terminal: masked(Some(&variable.in_terminal)),
            in_process: masked(variable.in_process.as_deref()),
            origin: Origin::from(&variable.origin),
        });
    }
    let tools = comparison.tools.iter().map(|tool| Tool {
        name: tool.name.clone(),
        in_terminal: text(&tool.in_terminal),
        in_process: tool.in_process.as_ref().map(text),
    });
    let fields = Diff {
        differs: comparison.differs(),
        folder: text(&comparison.folder),
        variables,
        missing_entries: list(&comparison.missing_entries),
        tools: tools.collect(),
    };
    Report::new(fields, &comparison.diagnostics)
}
