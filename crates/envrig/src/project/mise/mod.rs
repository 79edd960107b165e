//! mise's layer.
//!
//! [`trust`] asks mise what it trusts, and [`survey`] which other files it would read.

pub(crate) mod survey;
mod trust;

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};
use trust::Guarded;

use super::call::{Call, find_program};
use super::discover::Look;
use super::{Outcome, OwnTrust, Reach, Tool, blocked};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes::shown;
use crate::model::origin::Location;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};

const TOOL_VERSIONS: &str = ".tool-versions";

pub(crate) struct Mise;

impl Tool for Mise {
    fn name(&self) -> &'static str {
        Layer::MISE
    }

    fn reach(&self) -> Reach {
        Reach::All
    }

    fn look(&self, folder: &mut Look) {
        let profiles = folder.env.non_empty("MISE_ENV").and_then(|names| names.to_str()).unwrap_or_default();
        let profiles = profiles.split(',').filter(|name| !name.is_empty()).rev();
        let mut endings: Vec<String> =
            profiles.flat_map(|name| [format!(".{name}.local"), format!(".{name}")]).collect();
        endings.extend([".local".into(), String::new()]);
        let files = |folder: &mut Look, stem: &str| {
            for ending in &endings {
                folder.file(format!("{stem}{ending}.toml"));
            }
        };
        files(folder, ".mise");
        files(folder, "mise");
        let mut subfolders = vec![".mise", "mise"];
        // In the home folder these are the user's global settings, which make no project.
        if !folder.is_home {
            folder.file(TOOL_VERSIONS);
            if folder.subfolder(".config").is_some() {
                files(folder, ".config/mise");
                folder.file(".config/mise/mise.local.toml");
                folder.file(".config/mise/mise.toml");
                subfolders.push(".config/mise");
            }
        }
        for name in subfolders {
            let Some(subfolder) = folder.subfolder(name) else { continue };
            files(folder, &format!("{name}/config"));
            if let Some(fragments) = folder.subfolder(subfolder.join("conf.d")) {
                for name in Dependency::matching(&fragments, "*.toml").names().iter() {
                    folder.file(fragments.join(name));
                }
            }
        }
    }

    fn has_stand_in(&self, files: &[PathBuf], shell: &Vars) -> bool {
        files.iter().all(|file| file.ends_with(TOOL_VERSIONS)) && uses_asdf(shell)
    }

    fn reads_any_variable(&self) -> bool {
        true
    }

    fn own_trust(&self) -> Option<&dyn OwnTrust> {
        Some(self)
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        let input = call.input;
        let folders = Folders::new(input.env, &input.places.home);
        folders.watch_settings(call);
        folders.watch_state(call);
        let mut files: Vec<(&Path, Vec<u8>)> =
            input.files.iter().map(|file| (file.as_path(), call.read(file))).collect();
        if call.program("mise").is_err() && self.has_stand_in(input.files, input.shell) {
            return Ok(());
        }
        let mise = Guarded::find(call)?;

        let ignored = folders.ignored();
        files.retain(|(file, _)| !ignored.iter().any(|ignored| ignored == file || ignored == root_of(file)));
        let is_harmless = |place: &Path| {
            let holds = |file: &Path| place == file || place == root_of(file);
            let is_global = place == input.places.home && !files.iter().any(|(file, _)| holds(file));
            is_global || ignored.iter().any(|ignored| ignored == place) || input.left_out.iter().any(|file| holds(file))
        };
        let answers = mise.ask(call)?;
        let waiting: Vec<&Path> = answers
            .iter()
            .filter(|(place, trusted)| !trusted && !is_harmless(place))
            .map(|(place, _)| place.as_path())
            .collect();
        for &place in &waiting {
            let file = files.iter().map(|(file, _)| *file).find(|file| *file == place || root_of(file) == place);
            call.warn(blocked(&shown(file.unwrap_or(place)), file.map_or(place, root_of)));
        }
        let has_config = input.files.iter().any(|file| needs_trust(file));
        if !waiting.is_empty() || files.is_empty() || has_config && !answers.iter().any(|(_, trusted)| *trusted) {
            return Ok(());
        }

        // A `.miserc.toml` can hide a file from the question, and show it to `mise env`, which under CI trusts all.
        let is_listed = |file: &Path| answers.iter().any(|(place, _)| place == file || place == root_of(file));
        let configs = files.iter().map(|(file, _)| *file).filter(|file| needs_trust(file));
        let unlisted = configs.filter(|file| !is_listed(file) && root_of(file) != input.places.home);
        let left_out: Vec<PathBuf> = unlisted.map(Path::to_owned).chain(input.left_out.iter().cloned()).collect();
        let mut env = mise.env(input.env);
        if !left_out.is_empty() {
            let known = path_list::split(env.get("MISE_IGNORED_CONFIG_PATHS").unwrap_or_default());
            // A path that holds the separator cannot be named, and what is denied must not load.
            let list = std::env::join_paths(known.into_iter().chain(with_profiles(&left_out)))
                .map_err(|_| call.failed("mise trust --show"))?;
            env.set("MISE_IGNORED_CONFIG_PATHS", list);
        }
        let output = call.execute(&mise.program, &[&"env", &"--json-extended"], env.clone())?;
        // With this, it does not evaluate `[env]` a second time.
        env.set("MISE_NO_ENV", "1");
        let listing = mise.json(call, &["config", "ls"], env).unwrap_or_default();
        let listed = survey::listed_files(&listing);
        for file in &listed {
            if files.iter().all(|(known, _)| known != file) {
                files.push((file, call.read(file)));
            }
        }
        let answer: Option<Value> = serde_json::from_slice(&output.stdout).ok().filter(|_| output.succeeded);
        for (file, text) in files.iter() {
            watch_named_files(call, file, text);
        }
        let answer = answer.as_ref().and_then(Value::as_object).ok_or_else(|| call.failed("mise env"))?;
        for (name, entry) in answer {
            let (Some(value), source) = (entry["value"].as_str(), entry["source"].as_str().map(Path::new)) else {
                continue;
            };
            let source = source.filter(|source| source.is_absolute()).inspect(|source| drop(call.read(source)));
            if !input.env.same_name(name, "PATH") {
                call.change_from_json(name, Some(value), source.map(|source| Location::new(source, None)));
            } else if input.env.get(name) != Some(value.as_ref()) {
                call.change_from_json(name, Some(value), None);
                explain_path(call, value, &files, &listing, &folders);
            }
        }
        Ok(())
    }
}

impl OwnTrust for Mise {
    fn covers(&self, file: &Path) -> bool {
        needs_trust(file)
    }

    fn trusts(&self, call: &mut Call, file: &Path) -> Outcome<bool> {
        let mise = Guarded::find(call)?;
        let mut answers = mise.ask(call)?;
        answers.retain(|(place, _)| place == file || place == root_of(file));
        Ok(!answers.is_empty() && answers.iter().all(|(_, trusted)| *trusted))
    }

    fn set_trust(&self, call: &mut Call, file: &Path, trusted: bool) -> Outcome<()> {
        let mise = Guarded::find(call)?;
        let (env, mise) = (mise.env_for_trust(call.input.env), mise.program);
        let output = match trusted {
            true => call.execute(&mise, &[&"trust", &file], env)?,
            false => call.execute(&mise, &[&"trust", &"--untrust", &file], env)?,
        };
        let is_done = output.succeeded || self.trusts(call, file)? == trusted;
        if is_done { Ok(()) } else { Err(call.failed(if trusted { "mise trust" } else { "mise trust --untrust" })) }
    }
}

/// mise has no trust for a version file such as `.nvmrc`. Trusting one would trust every config file beside it.
fn needs_trust(file: &Path) -> bool {
    let name = file.strip_prefix(root_of(file)).unwrap_or(file).to_string_lossy();
    name.ends_with(".toml") && (name.contains("mise") || name.contains("rtx"))
        || file.ends_with(TOOL_VERSIONS)
        || file.is_dir()
}

/// An older asdf is a shell function, and may have only its shims on PATH.
fn uses_asdf(shell: &Vars) -> bool {
    find_program("asdf", shell).is_some()
        || ["ASDF_DIR", "ASDF_DATA_DIR"].iter().any(|name| shell.non_empty(name).is_some())
        || path_list::entries(shell).iter().any(|entry| entry.ends_with(".asdf/shims"))
}

/// The files, and those of every profile beside them: a `.miserc.toml` there may choose one.
fn with_profiles(files: &[PathBuf]) -> std::collections::BTreeSet<PathBuf> {
    let folders = files.iter().flat_map(|file| [root_of(file), file.parent().unwrap_or(file)]);
    let beside = folders.flat_map(|folder| {
        let names =
            ["mise.*toml", ".mise.*toml", "config.*toml"].map(|glob| Dependency::matching(folder, glob).names());
        names.into_iter().flatten().map(|name| folder.join(name))
    });
    beside.chain(files.iter().cloned()).collect()
}

/// The project folder that a file belongs to. A folder stands for the files in it that mise has not named.
fn root_of(file: &Path) -> &Path {
    if file.is_dir() {
        return file;
    }
    let mut folder = file.parent().unwrap_or(file);
    let is_inside = |name: &str| file.file_name().is_some_and(|file| bytes::of(file).starts_with(name.as_bytes()));
    let mut leave = |names: &[&str]| {
        let left = folder.parent().filter(|_| names.iter().any(|name| folder.ends_with(name)));
        left.map(|parent| folder = parent).is_some()
    };
    if leave(&["conf.d"]) || is_inside("config") || file.parent().is_some_and(|it| it.ends_with(".config/mise")) {
        leave(&["mise", ".mise"]);
    }
    leave(&[".config"]);
    folder
}

/// The entries of a table, or of each table of a list.
fn entries(item: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    let one = item.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
    one.chain(item.and_then(Item::as_array_of_tables).into_iter().flatten().flatten())
}

/// A file that is missing or sets nothing yet is no value's source, but matters all the same.
fn watch_named_files(call: &mut Call, file: &Path, text: &[u8]) {
    fn paths(value: &toml_edit::Value) -> Vec<&str> {
        match value {
            toml_edit::Value::Array(values) => values.iter().flat_map(paths).collect(),
            toml_edit::Value::InlineTable(table) => table
                .iter()
                .filter(|(key, _)| ["path", "venv"].contains(key))
                .flat_map(|(_, value)| paths(value))
                .collect(),
            _ => value.as_str().into_iter().collect(),
        }
    }
    let document: DocumentMut = text.to_str_lossy().parse().unwrap_or_default();
    let directives =
        entries(document.get("env")).filter(|(name, _)| *name == "_").flat_map(|(_, item)| entries(Some(item)));
    for (_, item) in directives.filter(|(name, _)| ["file", "source", "python"].contains(name)) {
        let Ok(value) = item.clone().into_value() else { continue };
        for name in paths(&value) {
            let name = ["{{config_root}}/", "{{ config_root }}/"]
                .iter()
                .find_map(|root| name.strip_prefix(root))
                .unwrap_or(name);
            let path = name
                .strip_prefix("~/")
                .map_or_else(|| root_of(file).join(name), |rest| call.input.places.home.join(rest));
            call.read(&path);
        }
    }
}

/// mise does not say where a PATH entry is from. For a tool it is the first file in `listing`, the answer of
/// `mise config ls`, that asks for it. For another folder it is known if one file alone names it.
fn explain_path(call: &mut Call, value: &str, files: &[(&Path, Vec<u8>)], listing: &Value, folders: &Folders) {
    for entry in path_list::added(&path_list::entries(call.input.env), path_list::split(value.as_ref())) {
        let tool = entry.strip_prefix(&folders.installs).ok().and_then(|rest| rest.iter().next()).map(Path::new);
        let asks_for_it = |listed: &&Value| {
            let mut tools = listed["tools"].as_array().into_iter().flatten().filter_map(Value::as_str);
            tools.any(|name| Some(Path::new(name)) == tool)
        };
        let asker = listing.as_array().into_iter().flatten().find(asks_for_it).and_then(|it| it["path"].as_str());
        let names = |(file, text): &&(&Path, Vec<u8>)| {
            let inner = || entry.strip_prefix(root_of(file)).or(entry.strip_prefix(&call.input.places.home)).ok();
            text.contains_str(bytes::of(tool.or_else(inner).unwrap_or(&entry)))
        };
        if let Some(file) = asker {
            call.explain_entry(entry, file.as_ref());
        } else if let [(file, _)] = files.iter().filter(names).collect::<Vec<_>>()[..] {
            call.explain_entry(entry, file);
        }
    }
}

/// Where mise keeps its own files.
struct Folders {
    settings: PathBuf,
    system: PathBuf,
    state: PathBuf,
    installs: PathBuf,
}

impl Folders {
    fn new(env: &Vars, home: &Path) -> Self {
        let own = |name: &str, base: &str, default: &str| {
            env.folder(name).map_or_else(|| env.folder_or(base, home, default).join("mise"), Path::to_owned)
        };
        let data = own("MISE_DATA_DIR", "XDG_DATA_HOME", if cfg!(windows) { r"AppData\Local" } else { ".local/share" });
        let system = env.folder("MISE_SYSTEM_CONFIG_DIR").or(env.folder("MISE_SYSTEM_DIR"));
        Self {
            settings: own("MISE_CONFIG_DIR", "XDG_CONFIG_HOME", ".config"),
            system: system.unwrap_or(Path::new("/etc/mise")).to_owned(),
            state: own("MISE_STATE_DIR", "XDG_STATE_HOME", ".local/state"),
            installs: env.folder_or("MISE_INSTALLS_DIR", &data, "installs"),
        }
    }

    fn watch_settings(&self, call: &mut Call) {
        let (env, home) = (call.input.env, &call.input.places.home);
        call.inputs.variables.add_program(b"mise");
        call.inputs.variables.add(b"__MISE_DIFF");
        for folder in [&self.settings, &self.system] {
            call.read_matching(folder, "*.toml");
            if folder.is_dir() {
                call.read_matching(&folder.join("conf.d"), "*.toml");
            }
        }
        let named = env.folder("MISE_GLOBAL_CONFIG_FILE").map(Path::to_owned);
        let usual = [home.join(TOOL_VERSIONS), home.join(".config/mise.toml"), call.input.folder.join(".miserc.toml")];
        for file in named.into_iter().chain(usual) {
            call.read(&file);
        }
    }

    /// What mise trusts, and which versions it has installed.
    fn watch_state(&self, call: &mut Call) {
        for list in ["trusted-configs", "ignored-configs"] {
            call.inputs.paths.add(Dependency::listing(self.state.join(list)));
        }
        let tools = Dependency::matching(&self.installs, "*");
        for tool in tools.names().iter() {
            call.inputs.paths.add(Dependency::matching(self.installs.join(tool), "*"));
        }
        call.inputs.paths.add(tools);
    }

    /// What the user has told mise to pass over. It calls these untrusted too.
    fn ignored(&self) -> Vec<PathBuf> {
        let links = std::fs::read_dir(self.state.join("ignored-configs")).into_iter().flatten().flatten();
        // On Windows each is a file that holds the path.
        let written = |file: PathBuf| {
            crate::sys::paths::canonical(bytes::path(crate::sys::text::read_limited(&file, 1 << 20).ok()?)).ok()
        };
        links.filter_map(|link| std::fs::read_link(link.path()).ok().or_else(|| written(link.path()))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_file_belongs_to_its_project_folder() {
        let names = "mise.toml .tool-versions mise/config.toml .mise/config.local.toml .config/mise.toml \
            .config/mise/config.toml .config/mise/mise.toml .config/mise/mise.local.toml .config/mise/conf.d/a.toml";
        for (root, name) in names.split_whitespace().map(|name| ("/app", name)).chain([("/src/mise", "mise.toml")]) {
            assert_eq!(root_of(&Path::new(root).join(name)), Path::new(root), "{name}");
        }
    }
}
