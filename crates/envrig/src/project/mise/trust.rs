//! Asking mise what it trusts, so that no file of the project has a say.
//!
//! mise reads `[settings]` from a project's files before it checks their trust. Variables outrank those files, so each
//! setting that bears on trust is given as a variable, with the value that mise has outside any project.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;

use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::project::Outcome;
use crate::project::call::Call;

/// What mise needs to find its settings. It takes any of dozens of CI variables as trust in everything, so a
/// question about trust gets only these.
const FOR_TRUST: &str = "HOME PATH USER LOGNAME LANG TMPDIR XDG_* MISE_* \
    USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA SYSTEMROOT TEMP TMP PATHEXT";
const TRUSTED_PATHS: &str = "MISE_TRUSTED_CONFIG_PATHS";
const PARANOID: &str = "MISE_PARANOID";

/// mise, held to the user's own settings.
pub(super) struct Guarded {
    pub program: PathBuf,
    settings: Vars,
}

impl Guarded {
    pub fn find(call: &mut Call) -> Outcome<Self> {
        let program = call.program("mise")?;
        let (env, home) = (call.input.env, &call.input.places.home);
        let mut mise = Self { program, settings: Vars::from_iter([("MISE_YES", "0")]) };
        let (root, mut outside) = (home.ancestors().last().unwrap_or(home), mise.env_for_trust(env));
        outside.set("MISE_CEILING_PATHS", root);
        let output = call.execute_in(root, &mise.program, &[&"settings", &"ls", &"--json"], outside)?;
        let global: Option<Value> = serde_json::from_slice(&output.stdout).ok().filter(|_| output.succeeded);
        let global = global.ok_or_else(|| call.failed("mise settings ls"))?;

        let mut trusted = Vec::new();
        for path in global["trusted_config_paths"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let path = Path::new(path);
            trusted.push(path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| home.join(rest)));
        }
        // An empty list would count as no setting.
        trusted.push(call.scratch()?.join("nothing"));
        let is_paranoid = if global["paranoid"] == true { "1" } else { "0" };
        for (name, value) in [(TRUSTED_PATHS, path_list::join(&trusted)), (PARANOID, is_paranoid.into())] {
            mise.settings.set(name, env.non_empty(name).unwrap_or(&value));
        }
        Ok(mise)
    }

    /// `env`, with the settings that no project may change.
    pub fn env(&self, env: &Vars) -> Vars {
        let mut env = env.clone();
        for (name, value) in self.settings.iter() {
            env.set(name, value);
        }
        env
    }

    pub fn env_for_trust(&self, env: &Vars) -> Vars {
        let mut env = self.env(env);
        env.retain(|name, _| {
            is_listed(FOR_TRUST, name) && !is_listed("MISE_CI MISE_QUIET MISE_SILENT MISE_LOG_LEVEL", name)
        });
        env.set("NO_COLOR", "1");
        env
    }

    /// The answer of a command that takes `--json`.
    pub fn json(&self, call: &mut Call, words: &[&str; 2], env: Vars) -> Outcome<Value> {
        let output = call.execute(&self.program, &[&words[0], &words[1], &"--json"], env)?;
        match serde_json::from_slice(&output.stdout) {
            Ok(answer) if output.succeeded => Ok(answer),
            _ => Err(call.failed(&format!("mise {}", words.join(" ")))),
        }
    }

    /// Each folder that mise would load from, or each file in its paranoid mode, and whether it trusts it.
    pub fn ask(&self, call: &mut Call) -> Outcome<Vec<(PathBuf, bool)>> {
        let output = call.execute(&self.program, &[&"trust", &"--show"], self.env_for_trust(call.input.env))?;
        let home = &call.input.places.home;
        let answer = |line: &[u8]| {
            let (place, state) = line.rsplit_once_str(": ")?;
            let place = bytes::path(place);
            let mut place = place.strip_prefix("~").map_or_else(|_| place.clone(), |rest| home.join(rest));
            // For a `mise.toml` in this folder, mise names the folder and not its project.
            if place.ends_with(".config/mise") {
                place = place.ancestors().nth(2)?.to_owned();
            }
            Some((crate::sys::paths::canonical(&place).unwrap_or(place), state == b"trusted"))
        };
        let answers: Option<Vec<_>> = output.stdout.lines().map(answer).collect();
        answers.filter(|_| output.succeeded).ok_or_else(|| call.failed("mise trust --show"))
    }
}
