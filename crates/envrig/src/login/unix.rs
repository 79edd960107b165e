//! The login shell's layer: choosing the shell, probing it, and turning its environment into changes.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::diff;
use crate::cache::Run;
use crate::cache::diff::SavedState;
use crate::inputs::Dependency;
use crate::login::probe::{Observer, Probe};
use crate::login::well_known;
use crate::model::codec::Codec;
use crate::model::error::Diagnostic;
use crate::model::origin::Details;
use crate::model::own::LOG;
use crate::model::pattern::first_match;
use crate::model::vars::Vars;
use crate::model::{bytes, launch, path_list};
use crate::settings::Settings;
use crate::sys::account;
use crate::sys::places::Places;

/// Whether the shell's trace is taken. Without it, only the values are of use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tracing {
    On,
    Off,
}

/// The same for two launches that start the same shell in the same way.
pub(crate) fn identity(launch: &Vars, places: &Places, settings: &Settings) -> u64 {
    // The account's shell is left out, since looking it up is slow. The file that names it is an input.
    let named = named_shell(launch, settings);
    let parts = [named.map(Path::as_os_str), Some(places.home.as_os_str()), launch.get("PATH")];
    let mut parts = parts.map(|part| bytes::of(part.unwrap_or_default())).to_vec();
    parts.extend(settings.shell.pass.iter().map(|pattern| pattern.as_str().as_bytes()));
    xxh3_64(&parts.join(&0))
}

/// The PATH for a caller that cannot wait for the shell.
pub(crate) fn path_without_a_shell(launch: &Vars, home: &Path) -> std::ffi::OsString {
    fallback_path(launch, &well_known::folders(launch, home, &mut Default::default()))
}

/// The setting, else `$SHELL`. `/bin/sh` does not count: cron sets it for everyone.
fn named_shell<'a>(launch: &'a Vars, settings: &'a Settings) -> Option<&'a Path> {
    let from_launch = launch.non_empty("SHELL").map(Path::new);
    settings.shell.program.as_deref().or(from_launch.filter(|shell| *shell != Path::new("/bin/sh") && admits(shell)))
}

fn admits(shell: &Path) -> bool {
    !matches!(bytes::file_name(bytes::of(shell)), b"" | b"nologin" | b"false" | b"true" | b"git-shell" | b"envrig")
}

fn preferred_shell(launch: &Vars, settings: &Settings, of_account: impl FnOnce() -> Option<PathBuf>) -> PathBuf {
    let named = named_shell(launch, settings).map(Path::to_owned);
    named.or_else(|| of_account().filter(|shell| admits(shell))).unwrap_or_else(|| "/bin/sh".into())
}

/// The user's shell: the setting, else `$SHELL`, else the account's, else `/bin/sh`. It may not exist.
pub(crate) fn chosen_shell(launch: &Vars, settings: &Settings, home: &Path) -> PathBuf {
    let shell = preferred_shell(launch, settings, || account::current().map(|account| account.shell));
    if let Ok(rest) = shell.strip_prefix("~") {
        return home.join(rest);
    }
    let mut search = launch.clone();
    let known = || well_known::folders(launch, home, &mut Default::default());
    if shell.is_relative() {
        search.set("PATH", path_list::join(path_list::entries(launch).iter().chain(&known())));
    }
    crate::sys::lookup::find(&shell, &search, home).unwrap_or(shell)
}

/// Probes the user's shell once.
pub(crate) fn run(
    launch: &Vars,
    places: &Places,
    settings: &Settings,
    tracing: Tracing,
    observer: Option<Observer>,
) -> Run {
    let (mut run, mut details, mut state) = (Run::default(), Details::default(), None);
    let program = chosen_shell(launch, settings, &places.home);
    if named_shell(launch, settings).is_none() {
        run.inputs.paths.add(Dependency::content("/etc/passwd"));
    }
    // A terminal always has these.
    let mut start = launch.clone();
    start.set("HOME", &places.home);
    if launch.non_empty("SHELL").is_none_or(|shell| shell == "/bin/sh" || !admits(shell.as_ref())) {
        start.set("SHELL", &program);
    }
    let observer = observer.map(|observer| -> Observer { &mut *observer });
    let mut moved = launch.clone();
    let mut probe = Probe {
        places,
        timeout: settings.shell.timeout,
        traced: tracing == Tracing::On,
        inputs: &mut run.inputs,
        details: &mut details,
        state: &mut state,
        observer,
        moved: &mut moved,
    };
    let answer = match crate::sys::lookup::find(&program, launch, &places.home) {
        Ok(_) => probe.environment(&program, &start),
        Err(error) => {
            run.inputs.paths.add(Dependency::kind(places.home.join(&program)));
            let fix = "Set `SHELL`, or the setting `shell.program`, to a shell that is installed";
            Err(Diagnostic::failure("shell-not-found", format!("cannot start the shell {error}")).with_fix(fix))
        }
    };
    let known = well_known::folders(answer.as_ref().unwrap_or(launch), &places.home, &mut run.inputs.paths);
    let mut env = match answer {
        Ok(mut env) => {
            // A hook in the start-up files has loaded the home folder's `.envrc`, which is not the shell's doing.
            crate::model::direnv_diff::unload(&mut env);
            with_launch_entries(launch, env, &known, &mut details)
        }
        Err(failure) => {
            tracing::warn!(target: LOG, code = failure.code(), "{failure}");
            run.never_started = failure.code() == "shell-not-started";
            run.failure = Some(failure);
            details.well_known.clone_from(&known);
            let mut env = launch.clone();
            env.set("PATH", fallback_path(launch, &known));
            env
        }
    };
    for name in launch::activated_names(launch) {
        env.put(name, launch.get(name));
    }
    for name in launch::activation_markers().chain(["NVM_DIR", "CARGO_HOME", "PYENV_ROOT"]) {
        run.inputs.variables.add(name.as_bytes());
    }
    let folders = path_list::entries(&env).into_iter().filter(|entry| entry.is_absolute() && *entry != places.home);
    // Lock files in a PATH folder start with a dot, which this leaves out.
    for folder in folders {
        run.inputs.paths.add(Dependency::matching(folder, "*"));
    }
    run.diff = diff(launch, &env, places, &details);
    for name in run.diff.ignored.extract_if(.., |name| first_match(&settings.shell.pass, name).is_some()) {
        let value = env.get(&name).map(Into::into);
        run.diff.changes.push((name, value));
    }
    if run.failure.is_some() {
        // Those settings may grant more time.
        let file = crate::sys::places::settings_file(&moved, &places.home);
        run.diff.settings_file = Some(file).filter(|file| *file != places.settings);
    }
    run.diff.state = state.map(|state| SavedState::new(state.to_bytes()));
    let changed = run.diff.changes.iter().map(|(name, _)| bytes::of(name));
    for name in changed {
        run.inputs.variables.add(name);
    }
    run
}

/// PATH only grows: what the caller activated, the shell's order, what it dropped, then well-known folders.
fn with_launch_entries(launch: &Vars, mut env: Vars, known: &[PathBuf], details: &mut Details) -> Vars {
    details.findings.extend(repeats(&path_list::entries(&env), &path_list::entries(launch), details));
    let before = [launch::activated_entries(launch), path_list::entries(&env), path_list::entries(launch)].concat();
    details.well_known = known.iter().filter(|folder| !before.contains(folder)).cloned().collect();
    env.set("PATH", path_list::join(before.iter().chain(known)));
    env
}

/// A finding for each folder that the start-up files put on PATH more than once.
fn repeats(entries: &[PathBuf], at_launch: &[PathBuf], details: &Details) -> Vec<Diagnostic> {
    let count = |among: &[PathBuf], folder: &PathBuf| among.iter().filter(|entry| *entry == folder).count();
    let finding = |folder: &PathBuf| {
        let statement = details.path_entries.iter().find(|(entry, _)| entry == folder).map(|(_, statement)| statement);
        let first = statement
            .map(|it| format!(", first from {}", it.caller.as_ref().unwrap_or(&it.location)))
            .unwrap_or_default();
        let message = format!("a terminal's PATH has {} {} times{first}", bytes::shown(folder), count(entries, folder));
        Diagnostic::warning("path-entry-repeated", message)
            .with_fix("envrig drops the repeats. Add the folder in one place only")
    };
    // A launch from a terminal already has the entries that the start-up files add once more.
    let repeated = entries.iter().filter(|folder| count(entries, folder) > 1 && count(at_launch, folder) == 0);
    repeated.collect::<std::collections::BTreeSet<_>>().into_iter().map(finding).collect()
}

fn fallback_path(launch: &Vars, known: &[PathBuf]) -> std::ffi::OsString {
    let mut rest = path_list::entries(launch);
    if rest.is_empty() {
        rest = vec!["/usr/bin".into(), "/bin".into()];
    }
    path_list::join(launch::activated_entries(launch).iter().chain(known).chain(&rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_accounts_shell_serves_cron_and_a_launch_without_a_shell() {
        for (launched_with, of_account, expected) in [
            ("/bin/fish", "/bin/zsh", "/bin/fish"),
            ("/bin/sh", "/bin/zsh", "/bin/zsh"),
            ("", "/bin/zsh", "/bin/zsh"),
            ("/bin/false", "/bin/zsh", "/bin/zsh"),
            ("", "/usr/sbin/nologin", "/bin/sh"),
        ] {
            let launch = Vars::from_iter([("SHELL", launched_with)]);
            assert_eq!(preferred_shell(&launch, &Settings::default(), || Some(of_account.into())), Path::new(expected));
        }
    }
}
