//! Where envrig's own files are, for a given environment.

use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};
use crate::model::vars::Vars;

#[derive(Debug, Clone)]
pub(crate) struct Places {
    pub home: PathBuf,
    pub settings: PathBuf,
    /// Holds no variable's value but those that `--tools` hands on, less any login.
    pub cache: PathBuf,
    pub state: PathBuf,
    /// May hold secrets: private, and void after a reboot.
    pub runtime: PathBuf,
}

/// A file in the cache folder that names an unusual `XDG_RUNTIME_DIR`, for callers that have lost the variable.
pub(crate) const SESSION_NOTE: &str = "session-folder";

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

    /// The `XDG_RUNTIME_DIR` that holds the runtime folder, if one does.
    pub fn session_folder(&self) -> Option<&Path> {
        self.runtime.parent().filter(|_| cfg!(unix) && self.runtime.ends_with("envrig"))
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

/// Every caller must find the same one, so `TMPDIR`, which agents move, is only the last resort.
#[cfg(unix)]
fn runtime_folder(env: &Vars, home: &Path) -> PathBuf {
    use crate::model::bytes;
    use crate::sys::account;
    use crate::sys::private_folder::{PrivateFolder, is_ours};

    let is_usable = |folder: &Path| folder.metadata().is_ok_and(|found| found.is_dir() && is_ours(&found));
    if let Some(session) = env.folder("XDG_RUNTIME_DIR").filter(|folder| is_usable(folder)) {
        return session.join("envrig");
    }
    let user = account::user_id_outside_namespaces();
    let usual = PathBuf::from(format!("/run/user/{user}"));
    if is_usable(&usual) {
        return usual.join("envrig");
    }
    let noted = PrivateFolder::open(&own_folder(env, home, &CACHE)).ok().and_then(|cache| cache.read(SESSION_NOTE));
    if let Some(session) = noted.map(bytes::path).filter(|folder| folder.is_absolute() && is_usable(folder)) {
        return session.join("envrig");
    }
    let shared = account::temporary_folder().unwrap_or("/tmp".into());
    let own = format!("envrig-{user}");
    let is_free = shared.join(&own).symlink_metadata().map_or_else(|_| shared.is_dir(), |found| is_ours(&found));
    env.folder("TMPDIR").filter(|_| !is_free).unwrap_or(&shared).join(own)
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
