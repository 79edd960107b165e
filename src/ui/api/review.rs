//! A project's files as the user reads them before allowing them.

use std::fs::File;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::Path;

use axum::http::StatusCode;
use envrig::{Layer, Options, Project, ProjectFile};
use serde::Serialize;

use super::folder::chosen;
use crate::output::json;
use crate::ui::Server;
use crate::ui::reply::{Arguments, Json, Refusal, Reply};

const LONGEST_SHOWN: usize = 128 << 10;
/// No provider loads a file of this size.
const LONGEST_READ: u64 = 32 << 20;

#[derive(Serialize)]
struct Review {
    revision: String,
    files: Vec<Text>,
}

#[derive(Serialize)]
struct Text {
    path: String,
    text: String,
    /// What the text leaves out.
    note: Option<String>,
}

/// The text of each file. `revision` stands for all of them, and `folder/allow` takes it back.
pub fn files(server: &Server, arguments: &Arguments) -> Reply {
    let project = server.rig().project(chosen(server, arguments)?)?;
    let before = revision(server, &project);
    let mut files = Vec::new();
    for file in &project.files {
        let is_masked = may_hold_values(file) && !arguments.is_set("values");
        let shown = if is_masked { names_in(server, &file.path) } else { text_of(&file.path) };
        let (text, note) = shown.unwrap_or_else(|error| (String::new(), Some(format!("Not shown: {error}"))));
        files.push(Text { path: json::string(&file.path), text, note });
    }
    // Text that was read during a save belongs to no revision.
    let revision = if revision(server, &project) == before { before } else { String::new() };
    Ok(Json::of(&Review { revision, files }))
}

/// A hook may load any file as a `.env`, so only those that are known to be versions or code count as safe.
fn may_hold_values(file: &ProjectFile) -> bool {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let is_known = name.ends_with("-version")
        || name.starts_with("activate")
        || [".nvmrc", ".sdkmanrc", "package.json"].contains(&&*name);
    file.layer == Layer::DOTENV || file.layer == Layer::HOOKS && !is_known && !file.path.is_dir()
}

/// Changes with the list and the content of the files that a decision covers. It is keyed, so it tells no value.
pub fn revision(server: &Server, project: &Project) -> String {
    let mut hasher = server.hash_key.build_hasher();
    project.folders.hash(&mut hasher);
    for ProjectFile { path, .. } in &project.files {
        if project.folders.iter().any(|folder| path.starts_with(folder)) {
            (path, read(path).ok()).hash(&mut hasher);
        }
    }
    format!("{:016x}", hasher.finish())
}

pub fn stale() -> Refusal {
    Refusal::new(StatusCode::CONFLICT, "the files have changed since they were shown, so they are not allowed")
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    require_regular(path)?;
    let mut bytes = Vec::new();
    File::open(path)?.take(LONGEST_READ).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Opening a named pipe would wait, and may make a password manager ask.
fn require_regular(path: &Path) -> io::Result<()> {
    if path.metadata()?.is_file() { Ok(()) } else { Err(io::Error::other("it is not a regular file")) }
}

fn text_of(path: &Path) -> io::Result<(String, Option<String>)> {
    if path.is_dir() {
        return Ok((String::new(), Some("This layer runs in the folder, and has no one file to show.".to_owned())));
    }
    let bytes = read(path)?;
    let is_cut = bytes.len() > LONGEST_SHOWN;
    let note = is_cut.then(|| "Only the first 128 KiB are shown. Read the rest in an editor.".to_owned());
    Ok((made_visible(&String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_SHOWN)])), note))
}

/// The assignments of a `.env` file, as the library itself reads it: no guess of ours can leak a part of a value.
fn names_in(server: &Server, path: &Path) -> io::Result<(String, Option<String>)> {
    require_regular(path)?;
    let options = Options::new().project(false).dotenv(path);
    let environment = server.rig().resolve_with(server.any_folder(), &options).map_err(io::Error::other)?;
    let changes = environment.layers().iter().flat_map(Layer::changes).map(|change| change.name());
    let mut lines = Vec::new();
    for name in environment.vars().map(|(name, _)| name).chain(changes).collect::<std::collections::BTreeSet<_>>() {
        for cause in environment.explain(name).into_iter().filter(|it| it.origin.layer == Layer::DOTENV_OPTION) {
            lines.push((cause.origin.location.and_then(|location| location.line), name));
        }
    }
    lines.sort();
    let text: String = lines.iter().map(|(_, name)| format!("{}=••••••••\n", name.display())).collect();
    Ok((text, Some("Values and comments are hidden until you press Show values.".to_owned())))
}

/// Spells out the characters that could hide or reorder code on the screen.
fn made_visible(text: &str) -> String {
    let mut visible = String::with_capacity(text.len());
    for character in text.trim_start_matches('\u{feff}').replace("\r\n", "\n").chars() {
        let is_invisible =
            matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}');
        if is_invisible || character.is_control() && !matches!(character, '\n' | '\t') {
            visible.extend(character.escape_unicode());
        } else {
            visible.push(character);
        }
    }
    visible
}
