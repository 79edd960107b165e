//! The files beside `.env` that an app loads by itself, such as `.env.test`.
//!
//! Such an app never overrides a variable that is already set. So a name that envrig exports hides the sibling's value.

use std::ffi::OsString;
use std::path::Path;

use super::{FILE_LIMIT, LOCAL, parse};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::sys::text;

/// A file with one of these in its name is a model or a copy, which no app loads.
const NOT_LOADED: &[&str] = &[
    "bak", "backup", "default", "defaults", "dist", "enc", "example", "examples", "gpg", "keys", "me", "old", "orig",
    "sample", "schema", "swp", "template", "tmpl", "tpl", "vault",
];
const MOST_NAMED: usize = 5;

/// A finding for each sibling that gives another value to a name that the dotenv `layer` exports into `env`.
pub(crate) fn findings(layer: &Layer, env: &Vars) -> Vec<Diagnostic> {
    let statements = layer.details().statements;
    let Some(folder) = statements.first().and_then(|(_, it)| it.location.file.parent()) else { return Vec::new() };
    let is_loaded_by_apps = |name: &OsString| {
        let name = name.to_string_lossy().to_ascii_lowercase();
        name != LOCAL && !name.ends_with('~') && !name.split(['.', '-', '_']).any(|part| NOT_LOADED.contains(&part))
    };
    let siblings = Dependency::matching(folder, ".env.*").names().into_iter().filter(is_loaded_by_apps);
    siblings.filter_map(|name| finding(&folder.join(name), layer, env)).collect()
}

fn finding(file: &Path, layer: &Layer, env: &Vars) -> Option<Diagnostic> {
    let mut own = env.clone();
    let text = file.is_file().then(|| text::read_limited(file, FILE_LIMIT).ok())??;
    parse::parse(text, &mut own, &mut Default::default()).ok()?;
    let exported = layer.changes.iter().filter(|it| it.value.is_some() && env.get(&it.name).is_some());
    let hidden: Vec<String> =
        exported.filter(|it| own.get(&it.name) != env.get(&it.name)).map(|it| shown(&it.name)).collect();
    let first = hidden.first()?;
    let mut names = hidden[..hidden.len().min(MOST_NAMED)].join(", ");
    if hidden.len() > MOST_NAMED {
        names += &format!(" and {} more", hidden.len() - MOST_NAMED);
    }
    let message = format!("{} sets {names}, but an app that loads it keeps what envrig exports from .env", shown(file));
    let fix = format!(
        "For that mode, run `envrig run --dotenv {} -- …`, or use `--unset {first}`. To let apps load all these files \
         themselves, run `envrig allow --no-dotenv`",
        super::super::as_argument(file)
    );
    Some(Diagnostic::warning("dotenv-hides-sibling", message).with_fix(fix))
}
