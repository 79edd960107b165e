//! The login shell's layer: choosing the shell, probing it, and turning its environment into changes.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::hooks::{detour, usage};
use super::probe::{self, Outcome, Request, reading};
use super::{activation, diff, lazy, path, piped, repeats, well_known};
use crate::cache::Run;
use crate::cache::diff::SavedState;
use crate::cache::record::is_a_socket;
use crate::inputs::{Dependency, Inputs};
use crate::model::codec::Codec;
use crate::model::error::Diagnostic;
use crate::model::folder_use::Detour;
use crate::model::own::LOG;
use crate::model::pattern::first_match;
use crate::model::vars::Vars;
use crate::model::{bytes, cost, direnv_diff, launchers, path_list};
use crate::settings::Settings;
use crate::shell::hooks::Hooks;
use crate::shell::inputs::{Found, glob};
use crate::shell::probe::Visit;
use crate::shell::state::support_of;
use crate::sys::places::Places;
use crate::sys::{account, clock, macos, privacy, sandbox};

/// What the shell is started from: the launch without its launchers' variables, and with the session's folder.
pub(crate) fn launch_for_the_shell(launch: &Vars, places: &Places) -> Vars {
    let mut env = launchers::without_their_variables(launch);
    if let Some(session) = places.session_folder().filter(|it| env.folder("XDG_RUNTIME_DIR") != Some(it)) {
        env.set("XDG_RUNTIME_DIR", session);
    }
    env
}

/// The same for two launches that start the same shell in the same way.
pub(crate) fn identity(launch: &Vars, places: &Places, settings: &Settings) -> u64 {
    // The account's shell is left out, since looking it up is slow. The file that names it is an input.
    let named = named_shell(launch, settings);
    let parts = [named.map(Path::as_os_str), Some(places.home.as_os_str())];
    let mut parts = parts.map(|part| bytes::of(part.unwrap_or_default())).to_vec();
    parts.extend(settings.shell.pass.iter().map(|pattern| pattern.as_str().as_bytes()));
    xxh3_64(&parts.join(&0))
}

/// The PATH for a caller that cannot wait for the shell.
pub(crate) fn path_without_a_shell(launch: &Vars, home: &Path) -> std::ffi::OsString {
    path::fallback(launch, launch, &well_known::folders(launch, home, &mut Default::default()))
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

/// The user's shell, and how to start it.
#[derive(Clone, Copy)]
pub(crate) struct Login<'a> {
    pub launch: &'a Vars,
    pub places: &'a Places,
    pub settings: &'a Settings,
    pub traced: bool,
    pub in_background: bool,
}

/// One start-up of the user's shell.
pub(crate) struct Started {
    pub run: Run,
    pub outcome: Option<Outcome>,
    /// At its prompt.
    pub(super) env: Vars,
    pub(super) hooks: Hooks,
    pub(super) found: Found,
}

impl Login<'_> {
    /// The shell layer.
    pub fn layer(self) -> Run {
        let first = self.start(&Visit::default());
        match detour::for_a_start_up_that_leaves(&first, &self.places.home) {
            Some(detour) => self.layer_by(Some(&detour)),
            None => first.run,
        }
    }

    /// The same, where it is known whether the start-up leaves the home folder.
    pub fn layer_by(self, detour: Option<&Detour>) -> Run {
        detour.map_or_else(|| self.start(&Visit::default()).run, |detour| detour::take(self, detour))
    }

    pub fn start(self, visit: &Visit) -> Started {
        visit.start.iter().for_each(|folder| privacy::note_opened(folder));
        privacy::without_asking(|| self.start_and_read(visit))
    }

    fn start_and_read(self, visit: &Visit) -> Started {
        let Self { launch, places, settings, traced, in_background } = self;
        let (home, began, mut run) = (&places.home, clock::stamp_of_a_write(), Run::default());
        let program = chosen_shell(launch, settings, home);
        if named_shell(launch, settings).is_none() {
            run.inputs.paths.add_edited(Dependency::content("/etc/passwd"));
        }
        let request = Request { places, timeout: settings.shell.timeout, traced, in_background, visit };
        let (outcome, mut reading) = match crate::sys::lookup::find(&program, launch, home) {
            Ok(_) => {
                let outcome = probe::run(request, &program, &as_in_a_terminal(launch, &program, home));
                let reading = reading::read(&outcome, request);
                (Some(outcome), reading)
            }
            Err(error) => {
                run.inputs.paths.add(Dependency::kind(home.join(&program)));
                let fix = "Set `SHELL`, or the setting `shell.program`, to a shell that is installed";
                let failure = Diagnostic::failure("shell-not-found", format!("cannot start the shell {error}"));
                (None, reading::Reading { failure: Some(failure.with_fix(fix)), ..Default::default() })
            }
        };
        let mut env = outcome.as_ref().and_then(Outcome::env).unwrap_or(launch).clone();
        if let Some(failure) = &reading.failure {
            tracing::warn!(target: LOG, code = failure.code(), "{failure}");
            run.never_started = failure.code() == "shell-not-started";
        }
        let mut warning = None;
        if run.never_started && !traced && sandbox::confines(places) {
            match piped::run(&program, &as_in_a_terminal(launch, &program, home), home, settings.shell.timeout) {
                Ok((found, lack)) => (env, warning, reading.failure) = (found, Some(lack), None),
                Err(failure) => reading.failure = Some(failure),
            }
        }
        let state = outcome.as_ref().and_then(|outcome| outcome.state.as_ref());
        // A hook in the start-up files has loaded the home folder's `.envrc`, which is not the shell's doing.
        direnv_diff::unload(&mut env);
        repeats::undo(launch, &mut env, &mut run.inputs);
        let (known, mut launch_path) = (well_known::folders(&env, home, &mut run.inputs.paths), None);
        if reading.failure.is_some() {
            env.set("PATH", path::fallback(launch, &env, &known));
            reading.details.well_known = known;
        } else {
            let lazy = state.map(|state| lazy::folders(state, &env, home, &mut run.inputs.paths)).unwrap_or_default();
            let is_reset = reading.is_path_reset_by_the_system;
            let merged = path::merged(launch, &env, &lazy, &known, is_reset, &mut reading.details);
            launch_path = Some(path::describe(launch, &env, &merged, &[lazy, known].concat(), &reading, home));
            env.set("PATH", merged);
        }
        activation::keep(launch, &mut env, &mut run.inputs);
        run.diff = diff(launch, &env, places, &reading.details);
        run.diff.launch_path = launch_path;
        run.diff.definitions = std::mem::take(&mut reading.definitions);
        run.diff.diagnostics.extend(warning.into_iter().chain(app_sandbox(launch, home)));
        run.has_met_a_refusal = outcome.as_ref().is_some_and(Outcome::has_met_a_refusal);
        for name in run.diff.ignored.extract_if(.., |name| first_match(&settings.shell.pass, name).is_some()) {
            let value = env.get(&name).map(Into::into);
            run.diff.changes.push((name, value));
        }
        run.diff.state = state.map(|state| SavedState::new(state.to_bytes()));
        add_inputs_of_the_result(&mut run, &env, home);
        run.cost = outcome.as_ref().map(Outcome::cost).unwrap_or_default();
        run.cost.ran_a_password_manager = reading.programs.iter().any(|name| cost::is_a_password_manager(name));
        run.can_be_traced = reading.details.shells.iter().any(|shell| support_of(shell).is_some());
        (run.failure, run.first_runs, run.coarse_inputs) = (reading.failure, reading.first_runs, Some(reading.inputs));
        leave_out_windows_folders(&mut run, launch);
        let mut started = Started { run, outcome, env, hooks: Hooks::default(), found: reading.last };
        usage::add_to(&mut started, began, visit.start.as_deref().unwrap_or(home), home);
        started
    }
}

/// macOS gives a sandboxed app a container for a home, where the shell finds none of the user's files.
fn app_sandbox(launch: &Vars, home: &Path) -> Option<Diagnostic> {
    let is_a_container = home.ends_with("Data") && home.ancestors().nth(2)?.ends_with("Library/Containers");
    let message = "App Sandbox hides your home folder from this app, so what your start-up files set is missing";
    let fix = "Use a build of the app that is not sandboxed, or give it the full paths of your tools";
    (is_a_container && macos::applies(launch)).then(|| Diagnostic::failure("sandboxed", message).with_fix(fix))
}

/// WSL puts Windows's PATH on its own. Each look at those folders takes milliseconds, so they are left to the checks.
fn leave_out_windows_folders(run: &mut Run, launch: &Vars) {
    if launch.get("WSL_DISTRO_NAME").is_none() {
        return;
    }
    // The drives are in `/mnt`, unless `wsl.conf` moves them.
    let is_a_drive = |folder: &Path| folder.file_name().is_some_and(|name| name.len() == 1);
    let mut folders = path_list::entries(launch);
    folders.retain(|entry| entry.ancestors().any(|it| is_a_drive(it) && it.components().count() <= 3));
    for inputs in [&mut run.inputs].into_iter().chain(&mut run.coarse_inputs) {
        inputs.paths.retain(|input| !folders.contains(&input.path));
    }
}

/// The launch, with what every terminal has.
fn as_in_a_terminal(launch: &Vars, shell: &Path, home: &Path) -> Vars {
    let mut start = launch.clone();
    start.set("HOME", home);
    if launch.non_empty("SHELL").is_none_or(|shell| shell == "/bin/sh" || !admits(shell.as_ref())) {
        start.set("SHELL", shell);
    }
    account::supply_name_and_locale(&mut start);
    start
}

fn add_inputs_of_the_result(run: &mut Run, env: &Vars, home: &Path) {
    let Inputs { paths, variables } = &mut run.inputs;
    for name in ["NVM_DIR", "CARGO_HOME", "PYENV_ROOT"] {
        variables.add(name.as_bytes());
    }
    // A folder on PATH may be one shell's own, and be swept away.
    let unused = run.diff.launch_path.as_ref().map_or(&[][..], |launch| &launch.unused);
    let may_be_own =
        |it: &PathBuf| it.is_absolute() && it != home && !path_list::is_systems(it) && !unused.contains(it);
    for folder in path_list::entries(env).into_iter().filter(may_be_own) {
        paths.add(Dependency::kind(&folder));
        paths.add_written(folder);
    }
    // When an agent has ended, a new terminal would start another.
    let named = run.diff.changes.iter().filter_map(|(_, value)| value.as_deref()).map(Path::new);
    for socket in named.filter(|path| path.is_absolute() && is_a_socket(path)) {
        paths.add(Dependency::kind(socket));
        paths.add_written(socket.to_owned());
    }
}

/// Adds the files that the user names in `cache.watch`. Of a folder, that is all that is in it.
pub(crate) fn watch_also(run: &mut Run, globs: &[String], home: &Path) {
    let mut listings = Vec::new();
    for pattern in globs {
        let whole = crate::sys::paths::expand_tilde(Path::new(pattern), home);
        let mut found = glob::matches(bytes::of(&*whole), &mut listings);
        for folder in found.clone().iter().filter(|path| path.is_dir()) {
            for all in ["**/*", "**/.*"] {
                found.extend(glob::matches(bytes::of(&folder.join(all)), &mut listings));
            }
        }
        listings.extend(found.into_iter().map(Dependency::content));
    }
    listings.into_iter().for_each(|dependency| run.inputs.paths.add(dependency));
    run.diff.watched = Some(globs.to_vec());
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
