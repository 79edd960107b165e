//! The Folder view: a project's layers, and the permission to load them.

use std::path::{Path, PathBuf, is_separator};
use std::time::{Duration, UNIX_EPOCH};

use envrig::json::{PathEntry, Project, Report, Variable};
use envrig::{AllowOptions, Effect, Layer};
use serde::Serialize;

use super::{review, touched_names};
use crate::output::{json, text};
use crate::ui::reply::{Arguments, Json, Refusal, Reply};
use crate::ui::{Server, launch};

/// How long a `quick` request waits for a layer.
const QUICKLY: Duration = Duration::from_millis(400);
const COMPLETIONS: usize = 50;
/// Completing stays quick in a folder of millions.
const ENTRIES_READ: usize = 20_000;

#[derive(Serialize)]
struct View<'a> {
    folder: String,
    project: Project,
    /// See [`review::revision`].
    revision: String,
    /// Whether a layer still runs, so that this answer is incomplete or old.
    loading: bool,
    shell_enabled: bool,
    layers: Vec<LayerCounts<'a>>,
    variables: Vec<Variable>,
    /// The names among those whose value the launch had already.
    repeated: Vec<String>,
    path: Vec<CheckedEntry>,
}

#[derive(Serialize)]
struct LayerCounts<'a> {
    name: &'a str,
    set: usize,
    unset: usize,
    denied: usize,
    failed: bool,
    /// In milliseconds since 1970.
    checked_at: Option<u64>,
}

impl<'a> From<&'a Layer> for LayerCounts<'a> {
    fn from(layer: &'a Layer) -> Self {
        let count = |effect| layer.changes().iter().filter(|change| change.effect() == effect).count();
        Self {
            name: layer.name(),
            set: count(Effect::Set),
            unset: count(Effect::Unset),
            denied: count(Effect::Denied),
            failed: layer.has_failed(),
            checked_at: checked_at(layer),
        }
    }
}

#[derive(Serialize)]
struct CheckedEntry {
    #[serde(flatten)]
    entry: PathEntry,
    exists: bool,
    only_here: bool,
}

#[derive(Serialize)]
struct Completions {
    folders: Vec<String>,
}

pub fn report(server: &Server, arguments: &Arguments) -> Reply {
    let folder = chosen(server, arguments)?;
    let project = server.rig().project(&folder)?;
    let options = if arguments.is_set("quick") { server.options().deadline(QUICKLY) } else { server.options() };
    let environment = server.rig().resolve_with(folder, &options)?;
    let (late, mut diagnostics): (Vec<_>, Vec<_>) =
        super::problems(&environment).into_iter().partition(|it| it.code() == "deadline-passed");
    diagnostics.extend(project.diagnostics.iter().filter(|it| !environment.diagnostics().contains(it)).cloned());

    let values = json::values(arguments.is_set("values"));
    let mut names = touched_names(&environment);
    let repeated = super::repeated_names(&environment);
    names.extend(&repeated);
    let checked = |entry: &envrig::PathEntry| CheckedEntry {
        entry: entry.into(),
        exists: environment.folder().join(&entry.folder).is_dir(),
        only_here: launch::is_entry_only_here(entry),
    };
    let view = View {
        folder: json::string(environment.folder()),
        project: envrig::json::project(&project).into_fields(),
        revision: review::revision(server, &project),
        loading: !late.is_empty(),
        shell_enabled: environment.settings().shell.enabled,
        layers: environment.layers().iter().map(LayerCounts::from).collect(),
        variables: names.into_iter().map(|name| Variable::new(&environment, name, values)).collect(),
        repeated: repeated.iter().map(json::string).collect(),
        path: environment.explain_path().iter().map(checked).collect(),
    };
    Ok(Json::of(&Report::new(view, &diagnostics)))
}

/// With a `revision`, it allows only the text that the user was shown.
pub fn allow(server: &Server, arguments: &Arguments) -> Reply {
    let folder = chosen(server, arguments)?;
    let mut options = AllowOptions::new();
    if let Some(exported) = arguments.optional_flag("dotenv")? {
        options = options.dotenv(exported);
    }
    let Some(shown) = arguments.optional_text("revision") else {
        return Ok(decision(&server.rig().allow_with(folder, &options)?));
    };
    if review::revision(server, &server.rig().project(&folder)?) != shown {
        return Err(review::stale());
    }
    let allowed = server.rig().allow_with(&folder, &options)?;
    // A save may have come between the check and the decision.
    if review::revision(server, &server.rig().project(&folder)?) != shown {
        server.rig().deny(&folder)?;
        return Err(review::stale());
    }
    Ok(decision(&allowed))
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
    let folder = server.folder_from(arguments.text("folder")?);
    // A folder that cannot be entered would look like one without a project.
    match folder.join(".").metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            Err(Refusal::bad_request(format!("cannot use the folder {}: {error}", text::plain(&folder))))
        }
        _ => Ok(folder),
    }
}

fn decision(project: &envrig::Project) -> Json {
    Json::of(&envrig::json::project(project))
}

/// When a layer last ran. Windows' registry is read at every call, so that time would be news at every look.
pub fn checked_at(layer: &Layer) -> Option<u64> {
    if cfg!(windows) && layer.name() == Layer::SHELL {
        return None;
    }
    layer.computed_at()?.duration_since(UNIX_EPOCH).ok()?.as_millis().try_into().ok()
}
