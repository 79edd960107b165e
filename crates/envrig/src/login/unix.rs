//! The login shell's layer: choosing the shell, probing it, and turning its environment into changes.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::diff;
use super::{activation, hooks, lazy, path};
use crate::cache::Run;
use crate::cache::diff::SavedState;
use crate::inputs::Dependency;
use crate::inputs::Inputs;
use crate::login::probe::{Observer, Probe};
use crate::login::well_known;
use crate::model::codec::Codec;
use crate::model::direnv_diff;
use crate::model::error::Diagnostic;
use crate::model::folder_use::FolderUse;
use crate::model::origin::Details;
use crate::model::own::LOG;
use crate::model::pattern::first_match;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::settings::Settings;
use crate::shell::probe::Visit;
use crate::shell::state::ShellState;
use crate::shell::trace::folder::FolderSteps;
use crate::shell::trace::glob::{self, GlobOptions};
use crate::shell::trace::timeline::Timeline;
use crate::sys::places::Places;
use crate::sys::{account, clock};
use rustc_hash::FxHashSet;
use std::os::unix::fs::FileTypeExt;
use std::time::SystemTime;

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

/// The shell layer.
pub(crate) fn run(launch: &Vars, places: &Places, settings: &Settings) -> Run {
    let start = |visit: &Visit| start(launch, places, settings, Tracing::On, None, visit);
    let (mut started, avoided) = hooks::wander::undo(start(&Visit::default()), places, &start);
    let usage = hooks::outlook::of(&mut started, &places.home);
    started.run.diff.folder_use = usage.map(|usage| FolderUse { avoided, ..usage });
    started.run
}

/// One probe of the user's shell.
pub(crate) struct Started {
    pub run: Run,
    /// At its prompt.
    pub(super) env: Vars,
    pub(super) state: Option<ShellState>,
    pub(super) steps: FolderSteps,
    pub(super) began: SystemTime,
}

pub(crate) fn start(
    launch: &Vars,
    places: &Places,
    settings: &Settings,
    tracing: Tracing,
    mut observer: Option<Observer>,
    visit: &Visit,
) -> Started {
    let (began, mut steps) = (clock::stamp_of_a_write(), FolderSteps::default());
    let mut observe = |timeline: &Timeline, output: &[u8], took| {
        steps.add(timeline);
        if let Some(observer) = &mut observer {
            observer(timeline, output, took);
        }
    };
    let (mut run, mut details, mut state) = (Run::default(), Details::default(), None);
    let (mut partial, mut overwritten) = (None, FxHashSet::default());
    let program = chosen_shell(launch, settings, &places.home);
    if named_shell(launch, settings).is_none() {
        run.inputs.paths.add(Dependency::content("/etc/passwd"));
    }
    let start = as_in_a_terminal(launch, &program, &places.home);
    let mut probe = Probe {
        places,
        timeout: settings.shell.timeout,
        traced: tracing == Tracing::On,
        inputs: &mut run.inputs,
        details: &mut details,
        state: &mut state,
        observer: Some(&mut observe),
        visit,
        partial: &mut partial,
        overwritten: &mut overwritten,
    };
    let answer = match crate::sys::lookup::find(&program, launch, &places.home) {
        Ok(_) => probe.environment(&program, &start),
        Err(error) => {
            run.inputs.paths.add(Dependency::kind(places.home.join(&program)));
            let fix = "Set `SHELL`, or the setting `shell.program`, to a shell that is installed";
            Err(Diagnostic::failure("shell-not-found", format!("cannot start the shell {error}")).with_fix(fix))
        }
    };
    let mut env = answer.unwrap_or_else(|failure| {
        tracing::warn!(target: LOG, code = failure.code(), "{failure}");
        run.never_started = failure.code() == "shell-not-started";
        run.failure = Some(failure);
        partial.unwrap_or_else(|| launch.clone())
    });
    // A hook in the start-up files has loaded the home folder's `.envrc`, which is not the shell's doing.
    direnv_diff::unload(&mut env);
    let known = well_known::folders(&env, &places.home, &mut run.inputs.paths);
    if run.failure.is_some() {
        env.set("PATH", path::fallback(launch, &env, &known));
        details.well_known = known;
    } else {
        let lazy = state.as_ref().map(|state| lazy::folders(state, &env, &places.home, &mut run.inputs.paths));
        env.set("PATH", path::merged(launch, &env, &lazy.unwrap_or_default(), &known, &mut details));
    }
    activation::keep(launch, &mut env, &mut run.inputs);
    run.diff = diff(launch, &env, places, &details);
    for name in run.diff.ignored.extract_if(.., |name| first_match(&settings.shell.pass, name).is_some()) {
        let value = env.get(&name).map(Into::into);
        run.diff.changes.push((name, value));
    }
    run.diff.state = state.as_ref().map(|state| SavedState::new(state.to_bytes()));
    add_inputs_of_the_result(&mut run, &env, &overwritten, &places.home);
    Started { run, env, state, steps, began }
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

fn add_inputs_of_the_result(run: &mut Run, env: &Vars, overwritten: &FxHashSet<Vec<u8>>, home: &Path) {
    let Inputs { paths, variables } = &mut run.inputs;
    for name in ["NVM_DIR", "CARGO_HOME", "PYENV_ROOT"] {
        variables.add(name.as_bytes());
    }
    // Lock files in a PATH folder start with a dot, which this leaves out.
    for folder in path_list::entries(env).into_iter().filter(|entry| entry.is_absolute() && entry != home) {
        paths.add(Dependency::matching(folder, "*"));
    }
    // What the start-up only overwrites comes out the same for any launch. That is not so where it made no change.
    let mut unchanged = overwritten.clone();
    for (name, value) in &run.diff.changes {
        if !unchanged.remove(bytes::of(name)) {
            variables.add(bytes::of(name));
        }
        // When an agent has ended, a new terminal would start another.
        let named = value.as_deref().map(Path::new).filter(|path| path.is_absolute());
        if let Some(socket) = named.filter(|path| path.metadata().is_ok_and(|it| it.file_type().is_socket())) {
            paths.add(Dependency::socket(socket));
        }
    }
    for name in unchanged {
        variables.add(&name);
    }
}

/// Adds the files that the user names in `cache.watch`. Of a folder, that is all that is in it.
pub(crate) fn watch_also(run: &mut Run, globs: &[String], home: &Path) {
    let paths = &mut run.inputs.paths;
    for pattern in globs {
        let whole = pattern.strip_prefix("~/").map_or_else(|| pattern.into(), |rest| home.join(rest));
        let mut found = glob::matches(bytes::of(&whole), GlobOptions::default(), paths).paths;
        for folder in found.clone().iter().filter(|path| path.is_dir()) {
            let all = GlobOptions { matches_hidden: true, ..GlobOptions::default() };
            found.extend(glob::matches(bytes::of(&folder.join("**/*")), all, paths).paths);
        }
        for file in found {
            paths.add(Dependency::content(file));
        }
    }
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
