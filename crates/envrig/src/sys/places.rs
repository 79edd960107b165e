//! Where envrig's own files are, for a given environment.

use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};
use crate::model::vars::Vars;

#[derive(Debug, Clone)]
pub(crate) struct Places {
    pub home: PathBuf,
    pub settings: PathBuf,
    /// Holds no variable's value but PATH's.
    pub cache: PathBuf,
    pub state: PathBuf,
    /// May hold secrets: private, and void after a reboot.
    pub runtime: PathBuf,
}

impl Places {
    pub fn new(env: &Vars, home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            settings: settings_file(env, home),
            cache: own_folder(env, home, &CACHE),
            state: state_folder(env, home),
            runtime: runtime_folder(env, home),
        }
    }

    /// The cache folder of a launch that sets no `XDG_CACHE_HOME`.
    pub fn default_cache(&self) -> PathBuf {
        own_folder(&Vars::default(), &self.home, &CACHE)
    }
}

/// One of envrig's folders.
struct Kind {
    /// The variable that moves it, on any system.
    variable: &'static str,
    /// Its parent under the home folder, on Unix.
    unix: &'static str,
    /// The variable that names a root, that root's usual place under `AppData`, and the folder within it.
    windows: [&'static str; 3],
}

const CONFIG: Kind = Kind { variable: "XDG_CONFIG_HOME", unix: ".config", windows: ["APPDATA", "Roaming", "envrig"] };
const CACHE: Kind =
    Kind { variable: "XDG_CACHE_HOME", unix: ".cache", windows: ["LOCALAPPDATA", "Local", r"envrig\cache"] };
const STATE: Kind =
    Kind { variable: "XDG_STATE_HOME", unix: ".local/state", windows: ["LOCALAPPDATA", "Local", r"envrig\state"] };

fn own_folder(env: &Vars, home: &Path, kind: &Kind) -> PathBuf {
    let [root, usual, within] = kind.windows;
    match env.folder(kind.variable) {
        None if cfg!(windows) => env.folder_or(root, &home.join("AppData"), usual).join(within),
        _ => env.folder_or(kind.variable, home, kind.unix).join("envrig"),
    }
}

pub(crate) fn settings_file(env: &Vars, home: &Path) -> PathBuf {
    match env.non_empty("ENVRIG_CONFIG") {
        Some(file) => std::path::absolute(file).unwrap_or_else(|_| file.into()),
        None => own_folder(env, home, &CONFIG).join("config.toml"),
    }
}

pub(crate) fn state_folder(env: &Vars, home: &Path) -> PathBuf {
    own_folder(env, home, &STATE)
}

#[cfg(unix)]
fn runtime_folder(env: &Vars, _home: &Path) -> PathBuf {
    unix_runtime_folder(env, crate::sys::account::system_folder)
}

#[cfg(unix)]
fn unix_runtime_folder(env: &Vars, system_folder: fn() -> Option<PathBuf>) -> PathBuf {
    if let Some(runtime) = env.folder("XDG_RUNTIME_DIR") {
        return runtime.join("envrig");
    }
    let own = format!("envrig-{}", crate::sys::account::user_id());
    match env.folder("TMPDIR") {
        Some(temporary) => temporary.join(own),
        // The same folder that a launch with the system's usual variable would use.
        None => match system_folder() {
            Some(folder) if crate::sys::macos::applies(env) => folder.join(own),
            Some(folder) => folder.join("envrig"),
            None => Path::new("/tmp").join(own),
        },
    }
}

/// Not under `TEMP`, which may be a folder that all users share.
#[cfg(windows)]
fn runtime_folder(env: &Vars, home: &Path) -> PathBuf {
    let windows = ["LOCALAPPDATA", "Local", r"envrig\run"];
    own_folder(env, home, &Kind { variable: "XDG_RUNTIME_DIR", unix: "", windows })
}

pub(crate) fn home(launch: &Vars) -> Result<PathBuf> {
    let name = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    let home = launch.folder(name).map(PathBuf::from);
    #[cfg(unix)]
    let home = home.or_else(|| crate::sys::account::current().map(|account| account.home));
    #[cfg(not(unix))]
    let home = home.or_else(std::env::home_dir);
    home.ok_or_else(|| Error::invalid(format!("no home folder is known. Set {name} to its absolute path")))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn on_macos_a_launch_without_tmpdir_shares_the_folder_of_one_with_it() {
        const FOLDER: &str = "/var/folders/zz/abc/T/";
        let as_macos = ("ENVRIG_TEST_AS_MACOS", "1");
        let from_cron = unix_runtime_folder(&Vars::from_iter([as_macos]), || Some(FOLDER.into()));
        assert!(from_cron.starts_with(FOLDER));
        assert_eq!(from_cron, unix_runtime_folder(&Vars::from_iter([as_macos, ("TMPDIR", FOLDER)]), || None));
        assert_eq!(unix_runtime_folder(&Vars::from_iter([as_macos]), || None).parent(), Some("/tmp".as_ref()));
    }
}
