//! One file for each view of the page, and for what they share. Each function runs on a thread that may block.

pub mod environment;
pub mod folder;
pub mod health;
pub mod review;
pub mod settings;
pub mod terminals;

use std::collections::BTreeSet;
use std::ffi::OsStr;

use envrig::{Diagnostic, Environment};
use serde::Serialize;

use super::Server;
use super::reply::{Arguments, Json, Reply};
use crate::output::json;

/// What stays the same while the server runs.
#[derive(Serialize)]
struct About {
    version: &'static str,
    home: String,
    folder: String,
    separator: &'static str,
    has_project: bool,
    pane_limit: usize,
}

pub fn about(server: &Server, _: &Arguments) -> Reply {
    Ok(Json::of(&About {
        version: super::VERSION,
        home: json::string(&server.home),
        folder: json::string(&server.folder),
        separator: std::path::MAIN_SEPARATOR_STR,
        has_project: server.has_project,
        pane_limit: super::panes::LIMIT,
    }))
}

/// The warnings, and the start-up files that the shell could not read to their end.
fn problems(environment: &Environment) -> Vec<Diagnostic> {
    let mut problems = environment.diagnostics().to_vec();
    problems.extend(
        environment
            .findings()
            .into_iter()
            .filter(|it| ["start-up-syntax-error", "start-up-error"].contains(&it.code())),
    );
    problems
}

/// The names that some layer set, unset or was denied.
fn touched_names(environment: &Environment) -> BTreeSet<&OsStr> {
    environment.layers().iter().flat_map(|layer| layer.changes()).map(|change| change.name()).collect()
}

/// The names that a layer sets to the value that they had at launch.
fn repeated_names(environment: &Environment) -> BTreeSet<&OsStr> {
    let is_layer = |origin: &str| environment.layers().iter().any(|layer| layer.name() == origin);
    let is_set_by_a_layer =
        |name: &&OsStr| environment.explain(name).iter().any(|it| it.wins && is_layer(&it.origin.layer));
    environment.inherited().map(|(name, _)| name).filter(is_set_by_a_layer).collect()
}
