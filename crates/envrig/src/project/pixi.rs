//! pixi's layer: the activation of a workspace's default environment. Nothing is installed or solved.

use std::path::Path;

use bstr::ByteSlice;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::call::Call;
use super::discover::Look;
use super::{Below, Consent, Outcome, Reach, Tool, as_argument};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::model::pattern::is_listed;
use crate::sys::paths::canonical;
use crate::sys::text;

/// These describe the shell in which pixi ran the activation scripts.
const PASSING: &str = "PWD OLDPWD SHLVL _ BASH_FUNC_* PS1";

pub(super) struct Pixi;

impl Tool for Pixi {
    fn name(&self) -> &'static str {
        Layer::PIXI
    }

    fn reach(&self) -> Reach {
        Reach::Repository
    }

    fn consent(&self) -> Consent {
        Consent::Listed
    }

    /// A manifest with only a package belongs to a workspace further up.
    fn look(&self, folder: &mut Look) {
        folder.file_if("pixi.toml", |file| {
            let text = content(file);
            declares(&text, &["workspace", "project"]) || !declares(&text, &["package"])
        });
        if !folder.has_files() {
            folder.file_if("pyproject.toml", |file| {
                declares(&content(file), &["tool.pixi.workspace", "tool.pixi.project", "tool.pixi]"])
            });
        }
    }

    fn reads_any_variable(&self) -> bool {
        true
    }

    /// The caller is in a `pixi shell` of this workspace, which may be for another of its environments.
    fn is_superseded(&self, folder: &Path, below: &Below) -> bool {
        below.env.folder("PIXI_PROJECT_ROOT").is_some_and(|root| canonical(root).is_ok_and(|root| root == folder))
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        let manifest = call.file();
        watch_workspace(call, manifest);
        let pixi = call.program("pixi")?;
        let mut env = call.input.env.clone();
        // These would choose an environment by the name that it has in another workspace.
        env.retain(|name, _| !is_listed("PIXI_IN_SHELL PIXI_ENVIRONMENT_* PIXI_PROJECT_*", name));
        let output =
            call.execute(&pixi, &[&"shell-hook", &"--json", &"--as-is", &"--manifest-path", &manifest], env)?;
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let variables = match answer["environment_variables"].as_object() {
            Some(variables) if output.succeeded => variables,
            _ => return Err(call.failed("pixi shell-hook --json --as-is")),
        };
        for (name, value) in variables {
            if !is_listed(PASSING, name.as_ref()) {
                call.change_from_json(name, value.as_str(), Some(Location::new(manifest, None)));
            }
        }
        // pixi leaves out a value that is there already.
        let prefix = answer["environment_variables"]["CONDA_PREFIX"].as_str().map(Path::new);
        if let Some(prefix) = prefix.or(call.input.env.folder("CONDA_PREFIX")) {
            watch_environment(call, prefix);
            if !prefix.join("conda-meta").is_dir() {
                let message = format!("the pixi environment of {} is not installed", shown(manifest));
                let fix = format!("Run `pixi install` in {}", as_argument(call.input.folder));
                call.warn(Diagnostic::warning("pixi-environment-missing", message).with_fix(fix));
            }
        }
        Ok(())
    }
}

fn content(file: &Path) -> Vec<u8> {
    text::decode(text::read_limited(file, 4 << 20).unwrap_or_default())
}

/// Whether a line starts one of these tables. Parsing the file would slow every cached call in a Python project.
fn declares(text: &[u8], tables: &[&str]) -> bool {
    text.lines().any(|line| {
        let key = || line.iter().skip_while(|byte| b"[ \t".contains(byte)).filter(|byte| !b" \t\"'".contains(byte));
        tables.iter().any(|table| {
            let mut key = key().copied();
            key.by_ref().take(table.len()).eq(table.bytes()) && key.next().is_none_or(|next| b"].=#".contains(&next))
        })
    })
}

fn watch_workspace(call: &mut Call, manifest: &Path) {
    let (env, folder, home) = (call.input.env, call.input.folder, &call.input.places.home);
    for family in ["pixi", "conda"] {
        call.inputs.variables.add_program(family.as_bytes());
    }
    let document: DocumentMut = text::decode(call.read(manifest)).to_str_lossy().parse().unwrap_or_default();
    // pixi's answer leaves out the scripts that are missing, such as one that a build is yet to write.
    for script in activation_scripts(document.as_item()) {
        call.read(&folder.join(script));
    }
    for file in [
        folder.join("pixi.lock"),
        folder.join(".pixi/config.toml"),
        env.folder_or("PIXI_HOME", home, ".pixi").join("config.toml"),
        env.folder_or("XDG_CONFIG_HOME", home, ".config").join("pixi/config.toml"),
        "/etc/pixi/config.toml".into(),
    ] {
        call.inputs.paths.add(Dependency::content(file));
    }
}

/// Of every `activation` table: features and targets have their own.
fn activation_scripts(item: &Item) -> Vec<&str> {
    let mut scripts = Vec::new();
    for (key, inner) in item.as_table_like().into_iter().flat_map(|table| table.iter()) {
        match inner.get("scripts").and_then(Item::as_array) {
            Some(list) if key == "activation" => scripts.extend(list.iter().filter_map(|script| script.as_str())),
            _ => scripts.extend(activation_scripts(inner)),
        }
    }
    scripts
}

/// What the installed packages add to the activation.
fn watch_environment(call: &mut Call, prefix: &Path) {
    call.inputs.paths.add(Dependency::kind(prefix.join("conda-meta")));
    call.read(&prefix.join("conda-meta/state"));
    for folder in ["activate.d", "env_vars.d"] {
        call.read_matching(&prefix.join("etc/conda").join(folder), "*");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_found_however_it_is_written() {
        let has_it = |text: &str| declares(text.as_bytes(), &["tool.pixi.workspace", "tool.pixi]"]);
        for text in
            ["[tool.pixi.workspace]", "a\r\n  [ tool.\"pixi\".workspace ] # b\r\n", "[tool.pixi]\nworkspace.a=1"]
        {
            assert!(has_it(text), "{text}");
        }
        for text in ["# [tool.pixi.workspace]", "[tool.pixi.package]", "[tool.pixi.workspaces]", "a = 'tool.pixi]'"] {
            assert!(!has_it(text), "{text}");
        }
    }
}
