//! The installed shells, and the one that a new pane gets.
//!
//! [`unix`] and [`windows`] each name their system's candidates, in order. They see the system only through a
//! [`Machine`], so every system tests both. [`list`] adds the versions, and [`choose`] picks a pane's shell.

mod machine;
#[cfg(test)]
mod tests;
mod unix;
mod windows;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use machine::Machine;
pub(super) use machine::Real;

use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::resolve::environment::Environment;
use crate::rig::Rig;
use crate::shell::version;

const VERSION_TIMEOUT: Duration = Duration::from_secs(3);
const REUSE: Duration = Duration::from_secs(30);

/// A shell on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstalledShell {
    name: String,
    path: PathBuf,
    version: Option<String>,
}

impl InstalledShell {
    fn new(name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), path: path.into(), version: None }
    }

    fn at(path: PathBuf) -> Self {
        Self::new(stem(&path), path)
    }

    /// Its name for people: `zsh`, `PowerShell 7`, `Git Bash`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its file, which is also a value for the setting `terminal.shell`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its version, if it told it in time.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// Whether its panes report their folder and identity, and have `muxlog`.
    pub fn has_integration(&self) -> bool {
        crate::shell::pane::exists_for(&self.path)
    }
}

/// What a page of settings shows. See [`Host::shells`](super::Host::shells).
#[derive(Debug, Clone)]
pub struct Shells {
    installed: Vec<InstalledShell>,
    automatic: InstalledShell,
    chosen: InstalledShell,
    setting: Option<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Shells {
    /// Every shell found, the most familiar first, and each file once.
    pub fn installed(&self) -> &[InstalledShell] {
        &self.installed
    }

    /// The one that a pane gets when nothing is chosen.
    pub fn automatic(&self) -> &InstalledShell {
        &self.automatic
    }

    /// The one that a new pane gets under the present settings.
    pub fn chosen(&self) -> &InstalledShell {
        &self.chosen
    }

    /// The setting `terminal.shell`, whether or not that shell is there.
    pub fn setting(&self) -> Option<&str> {
        self.setting.as_deref()
    }

    /// What the user should know, such as `shell-choice-missing`.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// The last listing, and when its versions were asked.
pub(super) type Versions = Mutex<Option<(Instant, Vec<InstalledShell>)>>;

pub(super) fn list(rig: &Rig, environment: &Environment, versions: &Versions) -> Shells {
    let machine = Real::new(rig, environment);
    let setting = environment.settings().terminal.shell.clone();
    let mut diagnostics = environment.diagnostics().to_vec();
    let chosen = choose(&machine, None, setting.as_deref(), &mut diagnostics);
    let mut installed = installed(&machine);
    let [automatic, chosen] = [automatic(&machine), chosen].map(|path| {
        let is_it = |shell: &InstalledShell| is_same_shell(&machine, &shell.path, &path);
        installed.iter().position(is_it).unwrap_or_else(|| {
            installed.push(InstalledShell::at(path.clone()));
            installed.len() - 1
        })
    });

    // Held while asking, so that callers who come together share one round.
    let mut last = versions.lock().unwrap_or_else(PoisonError::into_inner);
    let (asked, known) =
        last.take().filter(|(asked, _)| asked.elapsed() < REUSE).unwrap_or((Instant::now(), Vec::new()));
    std::thread::scope(|scope| {
        for shell in &mut installed {
            if let Some(same) = known.iter().find(|known| known.path == shell.path) {
                shell.version.clone_from(&same.version);
                continue;
            }
            let home = Some(&*rig.0.places().home).filter(|home| home.is_dir()).unwrap_or(rig.0.any_folder());
            let ask = move || shell.version = version::of_shell(&shell.path, &environment.vars, home, VERSION_TIMEOUT);
            // Without a thread, it is listed without a version.
            let _ = std::thread::Builder::new().spawn_scoped(scope, ask);
        }
    });
    *last = Some((asked, installed.clone()));
    Shells {
        automatic: installed[automatic].clone(),
        chosen: installed[chosen].clone(),
        installed,
        setting,
        diagnostics,
    }
}

fn installed(machine: &dyn Machine) -> Vec<InstalledShell> {
    let candidates = if machine.is_windows() { windows::candidates(machine) } else { unix::candidates(machine) };
    let mut found: Vec<(PathBuf, InstalledShell)> = Vec::new();
    for shell in candidates.into_iter().filter(|shell| machine.is_program(&shell.path)) {
        let file = file_behind(machine, &shell.path);
        match found.iter_mut().find(|(known, _)| *known == file) {
            // Called as `sh`, bash is another shell.
            Some((_, first))
                if first.name == "sh" && shell.name != "sh" && Some(&*first.path) != machine.login_shell() =>
            {
                *first = shell
            }
            Some(_) => {}
            None => found.push((file, shell)),
        }
    }
    found.into_iter().map(|(_, shell)| shell).collect()
}

fn file_behind(machine: &dyn Machine, path: &Path) -> PathBuf {
    let real = machine.canonical(path);
    if machine.is_windows() { real.to_string_lossy().to_lowercase().replace('/', "\\").into() } else { real }
}

fn is_same_shell(machine: &dyn Machine, one: &Path, other: &Path) -> bool {
    file_behind(machine, one) == file_behind(machine, other)
}

/// Whether `shell` is the one whose start-up files give the shell layer.
pub(super) fn is_login_shell(machine: &dyn Machine, shell: &Path) -> bool {
    let is_sh = |path: &Path| stem(path) == "sh";
    machine.login_shell().is_some_and(|login| is_same_shell(machine, login, shell) && is_sh(login) == is_sh(shell))
}

fn automatic(machine: &dyn Machine) -> PathBuf {
    if machine.is_windows() { windows::automatic(machine) } else { unix::automatic(machine) }
}

/// The pane's own choice, else the setting, else the automatic one. A choice that is missing is reported and skipped.
pub(super) fn choose(
    machine: &dyn Machine,
    own: Option<&Path>,
    setting: Option<&str>,
    diagnostics: &mut Vec<Diagnostic>,
) -> PathBuf {
    for (choice, whose) in [(own, "the pane's shell"), (setting.map(Path::new), "the setting `terminal.shell`")] {
        let Some(choice) = choice.filter(|choice| !choice.as_os_str().is_empty()) else { continue };
        if let Some(found) = locate(machine, choice) {
            return found;
        }
        let message = format!("{whose} is skipped: {} is not installed", bytes::shown(choice));
        diagnostics.push(
            Diagnostic::warning("shell-choice-missing", message).with_fix("Choose one that `envrig shells` lists"),
        );
    }
    automatic(machine)
}

/// A path, a name on PATH, or the name of an installed shell.
fn locate(machine: &dyn Machine, choice: &Path) -> Option<PathBuf> {
    if bytes::file_name(bytes::of(choice)) != bytes::of(choice) {
        let path = choice.strip_prefix("~").map_or_else(|_| choice.to_owned(), |rest| machine.home().join(rest));
        let path = if machine.is_windows() { path } else { machine.home().join(path) };
        return machine.is_program(&path).then_some(path);
    }
    let name = choice.to_str()?;
    let on_path =
        if machine.is_windows() { windows::on_path(machine, name) } else { unix::on_path(machine, name).next() };
    let is_named = |shell: &InstalledShell| shell.name.eq_ignore_ascii_case(name) || stem(&shell.path) == stem(choice);
    on_path.or_else(|| installed(machine).into_iter().find(is_named).map(|shell| shell.path))
}

/// A program's name in lower case, without `.exe`.
pub(super) fn stem(program: &Path) -> String {
    let name = String::from_utf8_lossy(bytes::file_name(bytes::of(program))).to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}
