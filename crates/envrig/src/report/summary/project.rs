//! What a project's files say of its tools. They are only read, so this needs no trust.
//!
//! The files may be a stranger's, and the result goes into a prompt. So every word in it is one of this module's own,
//! and of the files' text only version numbers are taken.

use std::collections::BTreeMap;
use std::path::Path;

use super::plain_version;
use crate::inputs::Dependency;
use crate::model::vars::Vars;
use crate::sys::paths::canonical;
use crate::sys::text;

/// The project of a [`HostFacts`](super::HostFacts), as its files describe it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProjectFacts {
    /// Each tool that a version file pins, with that version. It need not be installed.
    pub pins: BTreeMap<String, String>,
    /// Those whose lock file is there, such as `pnpm` and `uv`.
    pub package_managers: Vec<String>,
    /// Its Python virtualenv.
    pub virtualenv: Option<VirtualenvFacts>,
}

/// The virtualenv of a [`ProjectFacts`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct VirtualenvFacts {
    /// From the folder that was asked about, such as `.venv` or `../.venv`.
    pub path: String,
    /// Whether commands there run in it.
    pub active: bool,
}

/// How a file names versions.
#[derive(Clone, Copy)]
enum Form {
    /// Its first line is this tool's.
    Alone(&'static str),
    /// Each line is a tool, then blanks or `=`, then its version.
    Lines,
    /// The first word of a line names the key of this tool's version.
    Keyed(&'static str, &'static str),
    Mise,
    PackageJson,
}

/// In one folder, an earlier file wins.
const VERSION_FILES: &[(&str, Form)] = &[
    ("mise.local.toml", Form::Mise),
    (".mise.local.toml", Form::Mise),
    ("mise.toml", Form::Mise),
    (".mise.toml", Form::Mise),
    (".tool-versions", Form::Lines),
    (".nvmrc", Form::Alone("node")),
    (".node-version", Form::Alone("node")),
    (".bun-version", Form::Alone("bun")),
    (".python-version", Form::Alone("python")),
    (".ruby-version", Form::Alone("ruby")),
    (".java-version", Form::Alone("java")),
    (".go-version", Form::Alone("go")),
    (".php-version", Form::Alone("php")),
    (".terraform-version", Form::Alone("terraform")),
    (".sdkmanrc", Form::Lines),
    ("rust-toolchain.toml", Form::Keyed("channel", "rust")),
    ("rust-toolchain", Form::Keyed("channel", "rust")),
    ("rust-toolchain", Form::Alone("rust")),
    ("go.mod", Form::Keyed("toolchain", "go")),
    ("go.mod", Form::Keyed("go", "go")),
    ("global.json", Form::Keyed("version", "dotnet")),
    ("package.json", Form::PackageJson),
];
const TOOLS: &str = "bun dart deno dotnet elixir erlang flutter go gradle java kotlin maven node npm perl php pnpm \
    poetry python ruby rust sbt scala swift terraform uv yarn zig";
const LOCK_FILES: &[(&str, &str)] = &[
    ("Cargo.lock", "cargo"),
    ("Gemfile.lock", "bundler"),
    ("Pipfile.lock", "pipenv"),
    ("Podfile.lock", "cocoapods"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("composer.lock", "composer"),
    ("deno.lock", "deno"),
    ("go.sum", "go"),
    ("mix.lock", "mix"),
    ("npm-shrinkwrap.json", "npm"),
    ("package-lock.json", "npm"),
    ("pdm.lock", "pdm"),
    ("pixi.lock", "pixi"),
    ("pnpm-lock.yaml", "pnpm"),
    ("poetry.lock", "poetry"),
    ("pubspec.lock", "pub"),
    ("uv.lock", "uv"),
    ("yarn.lock", "yarn"),
];
const VIRTUALENVS: [&str; 4] = [".venv", "venv", "env", ".env"];
const FILE_LIMIT: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Reading {
    /// `None` if the files say nothing.
    pub facts: Option<ProjectFacts>,
    /// Changes with any version file.
    pub stamp: u64,
}

/// `folders` are the project's, nearest first. The nearest file wins.
pub(super) fn read(folders: &[&Path], env: &Vars) -> Reading {
    let (mut facts, mut stamp) = (ProjectFacts::default(), 0);
    let Some(root) = folders.last() else { return Reading::default() };
    for (depth, folder) in folders.iter().enumerate() {
        let names = Dependency::listing(folder).names();
        let has = |name: &str| names.binary_search(&name.into()).is_ok();
        for (name, form) in VERSION_FILES.iter().filter(|(name, _)| has(name)) {
            let Ok(file) = canonical(folder.join(name)) else { continue };
            let Some(text) = file.is_file().then(|| text::read_limited(&file, FILE_LIMIT).ok()).flatten() else {
                continue;
            };
            stamp = xxhash_rust::xxh3::xxh3_64_with_seed(&text, stamp ^ depth as u64);
            // A link may lead to one of the user's secrets.
            if file.starts_with(root) {
                add_pins(&String::from_utf8_lossy(&text::decode(text)), *form, &mut facts.pins);
            }
        }
        let managers = LOCK_FILES.iter().filter(|(name, _)| has(name));
        facts.package_managers.extend(managers.map(|(_, manager)| (*manager).to_owned()));
        if facts.virtualenv.is_none()
            && let Some(name) = VIRTUALENVS.iter().find(|name| has(name) && is_virtualenv(&folder.join(name)))
        {
            let in_use = env.folder("VIRTUAL_ENV").and_then(|active| canonical(active).ok());
            let active = in_use.is_some() && in_use == canonical(folder.join(name)).ok();
            facts.virtualenv = Some(VirtualenvFacts { path: "../".repeat(depth) + name, active });
        }
    }
    facts.package_managers.sort_unstable();
    facts.package_managers.dedup();
    Reading { facts: (facts != ProjectFacts::default()).then_some(facts), stamp }
}

fn is_virtualenv(folder: &Path) -> bool {
    ["pyvenv.cfg", "bin/activate", "Scripts/activate"].iter().any(|file| folder.join(file).is_file())
}

fn add_pins(text: &str, form: Form, pins: &mut BTreeMap<String, String>) {
    let mut pin = |tool: &str, version: &str| {
        let tool = match tool {
            "nodejs" => "node",
            "golang" => "go",
            other => other,
        };
        if let Some(tool) = TOOLS.split(' ').find(|known| *known == tool)
            && let Some(version) = plain_version::of(version)
        {
            pins.entry(tool.to_owned()).or_insert(version);
        }
    };
    let mut lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    match form {
        Form::Alone(tool) => pin(tool, lines.next().unwrap_or_default()),
        Form::Lines => {
            for (tool, version) in lines.filter_map(pair) {
                pin(tool, version);
            }
        }
        Form::Keyed(key, tool) => {
            let mut pairs = lines.flat_map(|line| line.split(['{', ','])).filter_map(pair);
            pin(tool, pairs.find(|(name, _)| *name == key).unwrap_or_default().1);
        }
        Form::Mise => {
            let document = text.parse::<toml_edit::DocumentMut>().unwrap_or_default();
            let tools = document.get("tools").and_then(|tools| tools.as_table_like());
            for (tool, item) in tools.iter().flat_map(|tools| tools.iter()) {
                let version = item.get("version").or_else(|| item.get(0)).unwrap_or(item);
                pin(tool, version.as_str().unwrap_or_default());
            }
        }
        Form::PackageJson => {
            let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            let (manager, version) = package["packageManager"].as_str().and_then(|it| it.split_once('@')).unzip();
            pin(manager.unwrap_or_default(), version.unwrap_or_default());
            for (tool, version) in package["volta"].as_object().into_iter().flatten() {
                pin(tool, version.as_str().unwrap_or_default());
            }
        }
    }
}

/// The first two words of `name value`, `name = "value"` or `"name": "value"`.
fn pair(line: &str) -> Option<(&str, &str)> {
    let mut words = line.split([' ', '\t', '=', ':', '"', '\'']).filter(|word| !word.is_empty());
    words.next().zip(words.next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_file_gives_its_pins() {
        for (name, text, expected) in [
            (".nvmrc", "# ours\r\nv18.20.4\r\n", "node 18.20.4"),
            (".tool-versions", "nodejs 20.1.0 18 # two\ngolang\t1.22\nobey-me 1", "go 1.22, node 20.1.0"),
            (".sdkmanrc", "java=17.0.9-tem\nmaven = 3.9.6", "java 17.0.9, maven 3.9.6"),
            (
                "mise.toml",
                "[tools]\nnode = ['22', '20']\nuv = { version = 'latest' }\ngo = '1'",
                "go 1, node 22, uv latest",
            ),
            ("rust-toolchain.toml", "[toolchain]\nchannel = \"nightly-2025-01-01\"", "rust nightly-2025-01-01"),
            ("rust-toolchain", "1.89.0\n", "rust 1.89.0"),
            ("go.mod", "module a\n\ngo 1.21\ntoolchain go1.22.3\n", "go 1.22.3"),
            ("global.json", r#"{"sdk": {"rollForward": "major", "version": "8.0.100"}}"#, "dotnet 8.0.100"),
            (
                "package.json",
                r#"{"packageManager": "pnpm@9.1.0+sha512.ab", "volta": {"node": "20"}}"#,
                "node 20, pnpm 9.1.0",
            ),
            ("package.json", "[", ""),
        ] {
            let mut pins = BTreeMap::new();
            for (_, form) in VERSION_FILES.iter().filter(|(known, _)| *known == name) {
                add_pins(text, *form, &mut pins);
            }
            let pins: Vec<String> = pins.iter().map(|(tool, version)| format!("{tool} {version}")).collect();
            assert_eq!(pins.join(", "), expected, "{name}");
        }
    }
}
