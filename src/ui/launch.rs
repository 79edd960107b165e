//! The environment that a new terminal starts from, for a server that was started in an old one.
//!
//! Such a server has inherited what the start-up files exported. Run on top of that, they would double
//! `CFLAGS="$CFLAGS -O2"`, keep the old value of `${X:-default}`, and skip work that they find done. So the shell is
//! asked once with a desktop session's variables alone, and whatever it sets is taken out of the launch.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use envrig::{Environment, Layer, Options, PathEntry, Rig, Settings};

/// What a desktop or SSH session gives each new terminal, and what tells where envrig's own files are.
const SESSION: &str = "HOME USER LOGNAME SHELL LANG TMPDIR ZDOTDIR ENVRIG_CONFIG DISPLAY WAYLAND_DISPLAY XAUTHORITY \
    DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK SSH_CONNECTION XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME \
    XDG_STATE_HOME XDG_SESSION_TYPE XDG_CURRENT_DESKTOP";
const SESSION_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

type Variables = BTreeMap<OsString, OsString>;

pub fn is_from_a_shell() -> bool {
    cfg!(unix) && std::env::var_os("SHLVL").is_some()
}

/// Whether a new terminal may lack a variable that no layer sets.
pub fn is_only_here(name: &OsStr) -> bool {
    is_from_a_shell() && name != "PATH" && !is_the_sessions(name)
}

/// The same for a folder on PATH.
pub fn is_entry_only_here(entry: &PathEntry) -> bool {
    is_from_a_shell() && entry.origin.layer == "launch" && !is_on_the_sessions_path(&entry.folder)
}

/// The launch without what the start-up files set. `None` while the shell gives no answer, or is switched off.
pub fn of_a_new_terminal(home: &Path) -> Option<Variables> {
    let mut launch = without_projects(home)?;
    // zsh would skip the `~/.zshenv` that has set it.
    if std::fs::read_to_string(home.join(".zshenv")).is_ok_and(|text| text.contains("ZDOTDIR=")) {
        launch.remove(OsStr::new("ZDOTDIR"));
    }
    let mut session = launch.clone();
    session.retain(|name, _| is_the_sessions(name));
    session.insert("PATH".into(), SESSION_PATH.into());
    let terminal = resolve(Rig::builder().launch(session), home)?;
    let shell = terminal.layers().iter().find(|layer| layer.name() == Layer::SHELL && !layer.has_failed())?;

    let is_set_there = |name: &OsStr| shell.changes().iter().any(|change| change.name() == name);
    launch.retain(|name, _| name == "PATH" || is_the_sessions(name) || !is_set_there(name));
    if let Some(path) = launch.get_mut(OsStr::new("PATH")) {
        let added = added_to_path(&terminal);
        let kept: Vec<PathBuf> = std::env::split_paths(path).filter(|folder| !added.contains(folder)).collect();
        *path = if kept.is_empty() { SESSION_PATH.into() } else { std::env::join_paths(kept).ok()? };
    }
    Some(launch)
}

fn is_the_sessions(name: &OsStr) -> bool {
    SESSION.split_whitespace().any(|known| name == known)
}

fn is_on_the_sessions_path(folder: &Path) -> bool {
    std::env::split_paths(SESSION_PATH).any(|known| known == folder)
}

/// Without what direnv or an outer `envrig run` has loaded, since taking that back later would restore old exports.
fn without_projects(home: &Path) -> Option<Variables> {
    let mut settings = Settings::default();
    settings.shell.enabled = false;
    let environment = resolve(Rig::builder().settings(settings), home)?;
    let variables = environment.vars().filter(|(name, _)| *name != "ENVRIG_ACTIVE");
    Some(variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

fn resolve(rig: envrig::Builder, folder: &Path) -> Option<Environment> {
    rig.refresh_in_background(false).build().ok()?.resolve_with(folder, &Options::new().project(false)).ok()
}

fn added_to_path(terminal: &Environment) -> Vec<PathBuf> {
    let entries =
        terminal.explain_path().into_iter().filter(|it| !it.well_known && !is_on_the_sessions_path(&it.folder));
    entries.map(|entry| entry.folder).collect()
}
