//! direnv's layer.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;

use super::call::{Call, as_in_json};
use super::discover::Look;
use super::{Outcome, OwnTrust, Reach, Tool, blocked};
use crate::cache::layer::Layer;
use crate::inputs::{Aspect, Dependency};
use crate::model::bytes::shown;
use crate::model::direnv_diff::{BOOKKEEPING, unpack};
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};

pub(super) struct Direnv;

impl Tool for Direnv {
    fn name(&self) -> &'static str {
        Layer::DIRENV
    }

    fn reach(&self) -> Reach {
        Reach::Nearest
    }

    fn look(&self, folder: &mut Look) {
        folder.file(".envrc");
    }

    fn reads_any_variable(&self) -> bool {
        true
    }

    fn own_trust(&self) -> Option<&dyn OwnTrust> {
        Some(self)
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        let (file, mut env) = (call.file(), call.input.env.clone());
        call.read(file);
        watch_settings(call);
        let direnv = call.program("direnv")?;
        env.retain(|name, _| !is_listed(BOOKKEEPING, name));
        let status = Status::ask(call, &direnv)?;
        call.inputs.paths.add(Dependency::new(&status.bash, Aspect::Time));
        // Else it might take the first bash on a PATH that the project has changed.
        env.set("DIRENV_BASH", &status.bash);
        let output = call.execute(&direnv, &[&"export", &"json"], env)?;
        let answer: Option<Value> = serde_json::from_slice(&output.stdout).ok();
        let answer = answer.as_ref().and_then(Value::as_object);
        let watches = answer.and_then(|answer| unpack(answer.get("DIRENV_WATCHES")?.as_str()?.as_bytes()));
        for watch in watches.iter().filter_map(Value::as_array).flatten() {
            let Some(path) = watch["path"].as_str().or(watch["Path"].as_str()).map(Path::new) else { continue };
            if path.is_dir() {
                call.inputs.paths.add(Dependency::listing(path));
            } else {
                call.read(path);
                // `touch` is how direnv's users, and `direnv reload`, ask for a new run.
                call.inputs.paths.add(Dependency::new(path, Aspect::Time));
            }
        }
        // Since 2.33 a denied file is no error: it only loads nothing.
        if !status.is_allowed {
            call.warn(blocked(&shown(file), call.input.folder));
            return Ok(());
        }
        let answer = answer.filter(|_| output.succeeded).ok_or_else(|| call.failed("direnv exec . true"))?;
        // macOS drops these on the way into its own bash, and direnv takes that for the file's doing.
        let dropped = if crate::sys::macos::applies(call.input.env) { "DYLD_* LD_LIBRARY_PATH" } else { "" };
        // On Windows, bash spells some names in capitals. direnv then reports `PATH` as set, and `Path` as unset.
        let below = call.input.env;
        let is_respelt =
            |name: &str| answer.iter().any(|(other, value)| !value.is_null() && below.same_name(other, name));
        let counts = |(name, value): &(&String, &Value)| {
            !(is_listed(BOOKKEEPING, name.as_ref())
                || value.is_null() && (is_listed(dropped, name.as_ref()) || is_respelt(name)))
        };
        for (name, value) in answer.iter().filter(counts) {
            if !was_passed_through(call.input.env, name, value.as_str()) {
                call.change_from_json(name, value.as_str(), Some(Location::new(file, None)));
            }
        }
        // direnv itself goes on with the values so far, and calls that a success.
        if output.stderr.lines().any(is_syntax_error) {
            let message =
                format!("bash found a syntax error while direnv ran {}, so values may be missing", shown(file));
            call.warn(
                Diagnostic::failure("direnv-syntax-error", message)
                    .with_fix("Run `direnv exec . true` there to see it"),
            );
        }
        Ok(())
    }
}

impl OwnTrust for Direnv {
    fn trusts(&self, call: &mut Call, _: &Path) -> Outcome<bool> {
        let direnv = call.program("direnv")?;
        Ok(Status::ask(call, &direnv)?.is_allowed)
    }

    fn set_trust(&self, call: &mut Call, file: &Path, trusted: bool) -> Outcome<()> {
        let (direnv, verb) = (call.program("direnv")?, if trusted { "allow" } else { "deny" });
        let output = call.execute(&direnv, &[&verb, &file], call.input.shell.clone())?;
        // Denying what is not allowed fails, and leaves things as they should be.
        let is_done = output.succeeded || self.trusts(call, file)? == trusted;
        if is_done { Ok(()) } else { Err(call.failed(&format!("direnv {verb}"))) }
    }
}

/// What `direnv status` says. It runs nothing of the project's.
struct Status {
    /// The one that direnv was configured or built with, else the first on the shell's PATH.
    bash: PathBuf,
    is_allowed: bool,
}

impl Status {
    fn ask(call: &mut Call, direnv: &Path) -> Outcome<Self> {
        let mut env = call.input.shell.clone();
        env.retain(|name, _| !is_listed(BOOKKEEPING, name));
        // A relative entry would be looked up in the project.
        env.set("PATH", path_list::join(path_list::entries(&env).iter().filter(|entry| entry.is_absolute())));
        let output = call.execute(direnv, &[&"status"], env)?;
        // A folder's name may hold line breaks. It is printed between these two.
        let bash = output.stdout.lines().find_map(|line| line.strip_prefix(b"bash_path "));
        let allowed = output.stdout.lines().rev().find_map(|line| line.strip_prefix(b"Found RC allowed "));
        let (Some(bash), Some(allowed)) = (bash, allowed) else {
            call.program("bash")?;
            return Err(call.failed("direnv status"));
        };
        // It prints a number since 2.33.
        Ok(Self { bash: bytes::path(bash), is_allowed: matches!(allowed, b"true" | b"0") })
    }
}

/// direnv takes the environment back from bash as JSON, and so reports a change to whatever is not UTF-8.
fn was_passed_through(env: &Vars, name: &str, value: Option<&str>) -> bool {
    let is_it = |(known, before): (&OsStr, &OsStr)| {
        as_in_json(known) == name && value.map_or(known.to_str().is_none(), |value| as_in_json(before) == value)
    };
    (name.contains('\u{fffd}') || value.is_some_and(|value| value.contains('\u{fffd}'))) && env.iter().any(is_it)
}

fn is_syntax_error(line: &[u8]) -> bool {
    [": syntax error", ": unexpected EOF while"].iter().any(|sign| line.contains_str(sign))
}

fn watch_settings(call: &mut Call) {
    let (env, home) = (call.input.env, &call.input.places.home);
    let usual = || env.folder_or("XDG_CONFIG_HOME", home, ".config").join("direnv");
    let settings = env.folder("DIRENV_CONFIG").map_or_else(usual, Path::to_owned);
    call.read(&home.join(".direnvrc"));
    call.inputs.variables.add_program(b"direnv");
    if settings.is_dir() {
        for name in ["direnvrc", "direnv.toml", "config.toml"].iter() {
            call.read(&settings.join(name));
        }
        call.read_matching(&settings.join("lib"), "*.sh");
    } else {
        call.inputs.paths.add(Dependency::kind(settings));
    }
}
