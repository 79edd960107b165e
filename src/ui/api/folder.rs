//! The Folder view: a project's layers, and the permission to load them.

use std::path::{Path, PathBuf, is_separator};

use envrig::json::{PathEntry, Project, Report, Variable};
use envrig::{Effect, Layer};
use serde::Serialize;

use super::touched_names;
use crate::output::json;
use crate::ui::Server;
use crate::ui::reply::{Arguments, Json, Refusal, Reply};

const COMPLETIONS: usize = 50;
/// Completing stays quick in a folder of millions.
const ENTRIES_READ: usize = 20_000;

#[derive(Serialize)]
struct View<'a> {
    folder: String,
    project: Project,
    layers: Vec<LayerCounts<'a>>,
    variables: Vec<Variable>,
    path: Vec<CheckedEntry>,
}

#[derive(Serialize)]
struct LayerCounts<'a> {
    name: &'a str,
    set: usize,
    unset: usize,
    denied: usize,
}

impl<'a> From<&'a Layer> for LayerCounts<'a> {
    fn from(layer: &'a Layer) -> Self {
        let count = |effect| layer.changes().iter().filter(|change| change.effect() == effect).count();
        Self { name: layer.name(), set: count(Effect::Set), unset: count(Effect::Unset), denied: count(Effect::Denied) }
    }
}

#[derive(Serialize)]
struct CheckedEntry {
    #[serde(flatten)]
    entry: PathEntry,
    exists: bool,
}

#[derive(Serialize)]
struct Completions {
    folders: Vec<String>,
}

pub fn report(server: &Server, arguments: &Arguments) -> Reply {
    let environment = server.rig().resolve_with(chosen(server, arguments)?, &server.options())?;
    let project = server.rig().project(environment.folder())?;
    let checked = |entry: &envrig::PathEntry| CheckedEntry {
        entry: entry.into(),
        exists: environment.folder().join(&entry.folder).is_dir(),
    };
    let variable = |name| Variable::new(&environment, name, json::values(arguments.is_set("values")));
    let view = View {
        folder: json::string(environment.folder()),
        project: envrig::json::project(&project).into_fields(),
        layers: environment.layers().iter().map(LayerCounts::from).collect(),
        variables: touched_names(&environment).into_iter().map(variable).collect(),
        path: environment.explain_path().iter().map(checked).collect(),
    };
    let mut diagnostics = environment.diagnostics().to_vec();
    diagnostics.extend(project.diagnostics.into_iter().filter(|it| !environment.diagnostics().contains(it)));
    Ok(Json::of(&Report::new(view, &diagnostics)))
}

pub fn allow(server: &Server, arguments: &Arguments) -> Reply {
    Ok(decision(&server.rig().allow(chosen(server, arguments)?)?))
}

pub fn deny(server: &Server, arguments: &Arguments) -> Reply {
    Ok(decision(&server.rig().deny(chosen(server, arguments)?)?))
}

/// The one route that evaluates Nix.
pub fn evaluate(server: &Server, arguments: &Arguments) -> Reply {
    server.rig().refresh(chosen(server, arguments)?, &server.options().evaluate_nix(true))?;
    Ok(Json::empty())
}

/// The folders whose paths start as typed, spelled as typed.
pub fn complete(server: &Server, arguments: &Arguments) -> Reply {
    let typed = arguments.text("folder")?;
    let (parent, start) = typed.split_at(typed.rfind(is_separator).map_or(0, |at| at + 1));
    let is_wanted = |name: &String| name.starts_with(start) && (!name.starts_with('.') || !start.is_empty());
    let folder = server.folder_from(parent);
    let entries = Path::read_dir(&folder).into_iter().flatten().flatten().take(ENTRIES_READ);
    let mut names: Vec<String> = entries.filter_map(|it| it.file_name().into_string().ok()).filter(is_wanted).collect();
    names.sort();
    let folders = names.iter().filter(|name| folder.join(name).is_dir()).take(COMPLETIONS);
    Ok(Json::of(&Completions { folders: folders.map(|name| format!("{parent}{name}")).collect() }))
}

pub(super) fn chosen(server: &Server, arguments: &Arguments) -> Result<PathBuf, Refusal> {
    Ok(server.folder_from(arguments.text("folder")?))
}

fn decision(project: &envrig::Project) -> Json {
    Json::of(&envrig::json::project(project))
}
