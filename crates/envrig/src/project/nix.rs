//! Nix's layer: the development shell of `flake.nix` or `shell.nix`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::call::Call;
use super::discover::Look;
use super::{Consent, Outcome, Reach, Tool, worktree};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, deny, path_list};
use crate::shell::printer::Printer;
use crate::sys::private_folder::PrivateFolder;
use crate::sys::process::output::Output;

/// These describe the one build or the one bash, and not the project.
const PASSING: &str = "NIX_BUILD_TOP TMP TMPDIR TEMP TEMPDIR SHELL PWD OLDPWD SHLVL _ BASH_FUNC_* PS0 PS1 PS2 PS3 PS4";
/// The variable that the printer ends with.
const END: &str = "__ENVRIG_END";
const NO_PATH: &str = "/path-not-set";

pub(super) struct Nix;

impl Tool for Nix {
    fn name(&self) -> &'static str {
        Layer::NIX
    }

    fn reach(&self) -> Reach {
        Reach::Repository
    }

    fn consent(&self) -> Consent {
        Consent::Listed
    }

    fn look(&self, folder: &mut Look) {
        folder.file("flake.nix");
        folder.file("shell.nix");
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        call.inputs.variables.add_program(b"nix");
        for file in call.input.files.iter() {
            call.read(file);
        }
        let nix = call.program("nix")?;
        let mut lack = None;
        // A flake that has no shell, or that git does not know yet, leaves the word to `shell.nix`.
        for file in call.input.files {
            let output = evaluate(call, &nix, file)?;
            if output.succeeded {
                return enter(call, file, &output.stdout);
            }
            // `git add` is what mends a file that the flake cannot see.
            if let Some(index) = worktree::index(call.input.folder) {
                call.inputs.paths.add(Dependency::content(index));
            }
            let (diagnostic, has_no_shell) = explain(call, file, &output.stderr);
            if !has_no_shell {
                return Err(diagnostic);
            }
            lack = Some(diagnostic);
        }
        // That is an answer, which stands until an input changes: Nix is not tried again every minute.
        if let Some(diagnostic) = lack {
            call.warn(diagnostic);
        }
        Ok(())
    }
}

fn is_flake(file: &Path) -> bool {
    file.ends_with("flake.nix")
}

fn evaluate(call: &mut Call, nix: &Path, file: &Path) -> Outcome<Output> {
    let profile = profile(call)?;
    // With its own cache, Nix would not list the files again.
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"--extra-experimental-features", &"nix-command flakes"];
    arguments
        .extend([&"print-dev-env", &"-v", &"--option", &"eval-cache", &"false"].map(|word| word as &dyn AsRef<OsStr>));
    arguments.extend([&"--profile", &profile as &dyn AsRef<OsStr>]);
    let mut env = call.input.env.clone();
    if is_flake(file) {
        arguments.extend([&"--no-write-lock-file", &"."].map(|word| word as &dyn AsRef<OsStr>));
        call.inputs.paths.add(Dependency::content(file.with_file_name("flake.lock")));
    } else {
        // In these two ways `nix-shell` tells the expression that it is wanted as a shell, and not as a package.
        arguments.extend([&"-f", &"shell.nix", &"--arg", &"inNixShell", &"true"].map(|word| word as &dyn AsRef<OsStr>));
        env.set("IN_NIX_SHELL", "impure");
    }
    let output = call.execute(nix, &arguments, env)?;
    let store = call.input.env.folder("NIX_STORE_DIR").unwrap_or(Path::new("/nix/store"));
    for evaluated in evaluated_files(&output.stderr, file, store) {
        let text = call.read(&evaluated);
        let folder = evaluated.parent().unwrap_or(&evaluated);
        // Nix does not list what `readFile` and its kin open.
        let named = path_literals(&text).map(|name| folder.join(name)).filter(|path| path.is_file());
        for path in named {
            call.inputs.paths.add(Dependency::content(path));
        }
    }
    if output.succeeded {
        keep_only_current(call, &profile);
    }
    Ok(output)
}

/// The link that keeps the shell's packages from Nix's garbage collector.
fn profile(call: &mut Call) -> Outcome<PathBuf> {
    let runtime = &call.input.places.runtime;
    let own = runtime.join(format!("nix-root-{:016x}", xxh3_64(bytes::of(call.input.folder))));
    match PrivateFolder::create(runtime).and_then(|_| PrivateFolder::create(&own)) {
        Ok(_) => Ok(own.join("profile")),
        Err(_) => Ok(call.scratch()?.join("profile")),
    }
}

/// Lets go of earlier shells. If the link is lost, so may the packages be, and the result is out of date.
fn keep_only_current(call: &mut Call, profile: &Path) {
    if let (Some(folder), Ok(current)) = (profile.parent(), fs::read_link(profile)) {
        let earlier =
            Dependency::matching(folder, "profile-*-link").names().into_iter().filter(|name| !current.ends_with(name));
        for name in earlier {
            let _ = fs::remove_file(folder.join(name));
        }
        call.inputs.paths.add(Dependency::kind(profile));
        call.inputs.paths.add_written(profile.to_owned());
    }
}

/// The files outside the store that Nix says it evaluated. A flake is evaluated in a copy, which is mapped back.
fn evaluated_files(log: &[u8], file: &Path, store: &Path) -> Vec<PathBuf> {
    let listed = log.lines().filter_map(|line| line.strip_prefix(b"evaluating file '")?.strip_suffix(b"'"));
    let listed: Vec<PathBuf> = listed.map(bytes::path).collect();
    let copy = listed.iter().find(|listed| is_flake(file) && is_flake(listed));
    let roots = copy.and_then(|copy| {
        copy.ancestors().zip(file.ancestors()).find(|(one, other)| one.file_name() != other.file_name())
    });
    let original =
        |listed: &PathBuf| match roots.and_then(|(copy, own)| Some(own.join(listed.strip_prefix(copy).ok()?))) {
            Some(own) => Some(own),
            None => Some(listed.clone()).filter(|path| !path.starts_with(store) && path.is_absolute() && path.exists()),
        };
    listed.iter().filter_map(original).chain([file.to_owned()]).collect()
}

fn path_literals(text: &[u8]) -> impl Iterator<Item = PathBuf> {
    let words = text.split(|&byte| !bytes::is_name_byte(byte) && !b"./-+".contains(&byte));
    words.filter(|word| word.starts_with(b"./") || word.starts_with(b"../")).map(bytes::path)
}

/// The failure, and whether it only means that this file offers no shell.
fn explain(call: &Call, file: &Path, log: &[u8]) -> (Diagnostic, bool) {
    let failure = |why: &str| Diagnostic::failure("provider-failed", format!("nix failed on {}{why}", shown(file)));
    let is_evaluated = log.lines().any(|line| line.starts_with(b"evaluating file") && line.ends_with(b"/flake.nix'"));
    let is_unseen = !is_evaluated && log.contains_str("flake.nix") && worktree::index(call.input.folder).is_some();
    if !is_flake(file) {
        (failure("").with_fix("Run `nix-shell` there to see why"), false)
    } else if log.contains_str("does not provide attribute") {
        (
            failure(": it has no development shell")
                .with_fix("Add one, or add \"nix\" to the setting `providers.disabled`"),
            true,
        )
    } else if is_unseen {
        (failure(": git does not seem to track it").with_fix("Run `git add flake.nix` there"), true)
    } else {
        (failure("").with_fix("Run `nix develop` there to see why"), false)
    }
}

/// Runs the script that Nix printed, `shellHook` included, and takes the environment that it leaves.
fn enter(call: &mut Call, file: &Path, script: &[u8]) -> Outcome<()> {
    let (bash, scratch) = (bash_for(call, script)?, call.scratch()?);
    let saved = scratch.join("dev-env.bash");
    crate::sys::private_folder::write_new(&saved, script).map_err(|error| call.not_started(&error))?;
    let mut env = call.input.env.clone();
    // The script makes a `nix-shell.*` folder, which then goes with ours.
    env.set("TMPDIR", &scratch);
    env.retain(|name, _| !is_listed("BASH_ENV SHELLOPTS", name));
    let before = call.marked(env)?;
    let Printer { program, argument } = Printer::find(call.input.shell, &call.input.places.home);
    let (script_text, end) = (include_str!("nix.bash"), format!("{END}=1"));
    let arguments: [&dyn AsRef<OsStr>; 8] =
        [&"--norc", &"-c", &script_text, &"bash", &saved, &program, &argument, &end];
    let mut after = Vars::from_nul_separated(&call.execute(&bash, &arguments, before.clone())?.stdout);
    if after.remove(END).is_none() {
        let message = format!("the `shellHook` of {} ends or replaces its shell", shown(file));
        let fix = format!("Skip that when {} is set", crate::model::own::RESOLVING);
        return Err(Diagnostic::failure("provider-failed", message).with_fix(fix));
    }
    if let Some(entries) = after.get("PATH").map(path_list::split) {
        after.set("PATH", path_list::join(entries.iter().filter(|entry| *entry != Path::new(NO_PATH))));
    }
    // What the script exports is Nix's, even where the launch had the same value.
    let exported = script.lines().filter_map(|line| line.strip_prefix(b"export "));
    for name in exported.filter(|name| bytes::is_identifier(name)) {
        call.inputs.variables.add(name);
    }
    for (name, value) in before.changes_to(&after) {
        // bash drops names that it cannot spell, and those that are its own.
        let is_dropped = value.is_none() && (!bytes::is_identifier(bytes::of(&name)) || deny::reason(&name).is_some());
        if !is_listed(PASSING, &name) && !is_dropped {
            call.inputs.variables.add(bytes::of(&name));
            call.change(&name, value, Some(Location::new(file, None)));
        }
    }
    Ok(())
}

/// The bash of macOS is too old for the scripts of nixpkgs, which name the one that they were made with.
fn bash_for(call: &mut Call, script: &[u8]) -> Outcome<PathBuf> {
    let named = script.lines().find_map(|line| line.strip_prefix(b"BASH='")?.strip_suffix(b"'")).map(bytes::path);
    match named.filter(|bash| cfg!(target_vendor = "apple") && bash.starts_with("/nix/store")) {
        Some(bash) => Ok(bash),
        None => call.program("bash"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_in_a_flakes_copy_are_mapped_back_and_its_inputs_are_left_out() {
        let log = "warning: dirty\nevaluating file '/nix/store/a-source/sub/flake.nix'\n\
            evaluating file '/nix/store/b-source/flake.nix'\nevaluating file '/nix/store/a-source/lib.nix'\n";
        let found = evaluated_files(log.as_bytes(), Path::new("/repo/sub/flake.nix"), Path::new("/nix/store"));
        assert_eq!(found, ["/repo/sub/flake.nix", "/repo/lib.nix", "/repo/sub/flake.nix"].map(PathBuf::from));
    }
}
