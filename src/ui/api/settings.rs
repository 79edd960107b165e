//! Changes to the settings file.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use axum::http::StatusCode;
use envrig::{Environment, Pattern, SettingsFile};
use serde::Serialize;

use super::touched_names;
use crate::output::json;
use crate::ui::reply::{Arguments, Json, Refusal, Reply};
use crate::ui::{Server, lock};

pub fn switch_shell_layer(server: &Server, arguments: &Arguments) -> Reply {
    let enabled = arguments.flag("enabled")?;
    edit(server, |file| Ok(file.set("shell.enabled", &[enabled.to_string()])?))
}

/// An empty name means the automatic choice. It is written too, so that the key keeps its comments.
pub fn choose_default_shell(server: &Server, arguments: &Arguments) -> Reply {
    let shell = arguments.text("shell")?;
    edit(server, |file| Ok(file.set("terminal.shell", &[shell])?))
}

/// `before` is the list that the user started from. A pattern that was added to the file since must not be lost.
pub fn save_deny_patterns(server: &Server, arguments: &Arguments) -> Reply {
    let (patterns, before) = (arguments.texts("patterns")?, arguments.texts("before")?);
    let patterns =
        patterns.into_iter().map(typed_pattern).collect::<Result<Vec<_>, _>>().map_err(Refusal::bad_request)?;
    edit(server, |file| {
        if patterns_of(file)? != before {
            let message = "the deny patterns in the file have changed since you began";
            return Err(Refusal::new(StatusCode::CONFLICT, message));
        }
        Ok(file.set("shell.deny", &[toml_edit::Value::from_iter(patterns.iter().map(Pattern::as_str)).to_string()])?)
    })
}

#[derive(Serialize)]
struct Previews {
    patterns: Vec<Preview>,
}

#[derive(Serialize)]
struct Preview {
    matches: Vec<String>,
    removes_path: bool,
    error: Option<String>,
}

/// For each pattern, its fault or the names that it matches, in the shell and in the chosen folder.
pub fn preview_deny_patterns(server: &Server, arguments: &Arguments) -> Reply {
    let folder = arguments.optional_text("folder").map(|folder| server.folder_from(folder));
    let in_folder = folder.and_then(|folder| server.rig().cached(folder, &server.options()).ok().flatten());
    let environments: Vec<Environment> = [server.base()?].into_iter().chain(in_folder).collect();
    let names: BTreeSet<&OsStr> =
        environments.iter().flat_map(|it| it.inherited().map(|(name, _)| name).chain(touched_names(it))).collect();
    let preview = |text: &str| match typed_pattern(text) {
        Ok(pattern) => Preview {
            matches: names.iter().filter(|name| pattern.matches(name)).map(json::string).collect(),
            removes_path: pattern.matches("PATH"),
            error: None,
        },
        Err(error) => Preview { matches: Vec::new(), removes_path: false, error: Some(error) },
    };
    Ok(Json::of(&Previews { patterns: arguments.texts("patterns")?.into_iter().map(preview).collect() }))
}

/// A stray quote would match nothing. A settings file that has one must still open, so only the editor refuses it.
fn typed_pattern(text: &str) -> Result<Pattern, String> {
    let pattern = Pattern::new(text).map_err(|error| error.to_string())?;
    if pattern.as_str().contains(['"', '\'', '`', '“', '”', '‘', '’']) {
        return Err(format!("bad pattern {text:?}: write it without quotes"));
    }
    Ok(pattern)
}

pub(super) fn patterns_in_file(path: &Path) -> envrig::Result<Vec<String>> {
    patterns_of(&SettingsFile::open(path)?)
}

fn patterns_of(file: &SettingsFile) -> envrig::Result<Vec<String>> {
    Ok(file.settings()?.shell.deny.iter().map(|pattern| pattern.as_str().to_owned()).collect())
}

/// Broken settings fail the resolve, so such a file is never written.
fn edit(server: &Server, change: impl FnOnce(&mut SettingsFile) -> Result<(), Refusal>) -> Reply {
    let _alone = lock(&server.editing);
    let mut file = SettingsFile::open(server.base()?.settings_file())?;
    change(&mut file)?;
    file.save()?;
    Ok(Json::empty())
}
