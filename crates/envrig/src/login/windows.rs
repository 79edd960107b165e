//! What Windows gives a new terminal: the registry's environment, which is cheap enough to read at every call, and a shell.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use windows_registry::{CURRENT_USER, LOCAL_MACHINE, Type};
use windows_sys::Win32::System::RemoteDesktop::ProcessIdToSessionId;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::diff;
use super::registry::{Key, Registry, Value, append_to_path};
use crate::cache::diff::EnvDiff;
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::origin::Details;
use crate::model::own::LOG;
use crate::model::path_list::PathSource;
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::sys::places::Places;
use crate::sys::{lookup, paths};

const MACHINE: &str = r"HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\Environment";
const USER: &str = r"HKEY_CURRENT_USER\Environment";
const VOLATILE: &str = r"HKEY_CURRENT_USER\Volatile Environment";
const USER_FOLDERS: &str = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Explorer\User Shell Folders";
/// Keys that keep a variable under another name: each value's name, and the variable's.
const SYSTEM_FOLDERS: &[(&str, &[(&str, &str)])] = &[
    (r"HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion", &[("SystemRoot", "SystemRoot")]),
    (
        r"HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList",
        &[("ProgramData", "ProgramData"), ("ProgramData", "ALLUSERSPROFILE"), ("Public", "PUBLIC")],
    ),
    (
        r"HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows\CurrentVersion",
        &[
            ("ProgramFilesDir", "ProgramFiles"),
            ("ProgramFilesDir (x86)", "ProgramFiles(x86)"),
            ("ProgramW6432Dir", "ProgramW6432"),
            ("CommonFilesDir", "CommonProgramFiles"),
        ],
    ),
];

/// The environment of a new terminal, and where each value is from.
#[derive(Clone)]
pub(crate) struct Reading {
    pub env: Vars,
    pub(super) details: Details,
    /// The same for as long as the registry's variables are.
    pub id: u64,
    pub source: PathSource,
    pub diagnostics: Vec<Diagnostic>,
}

impl Reading {
    pub fn of_the_registry(launch: &Vars, home: &Path) -> Self {
        let (mut settings, mut diagnostics) = (Vec::new(), Vec::new());
        for path in [MACHINE, USER] {
            match read(path) {
                Ok(key) => settings.push(key),
                // A service's account has no variables of its own.
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => {
                    tracing::warn!(target: LOG, key = path, %error, "cannot read the registry");
                    diagnostics
                        .push(Diagnostic::failure("registry-unreadable", format!("cannot read {path}: {error}")));
                }
            }
        }
        let volatile = [Some(VOLATILE.to_owned()), session().map(|session| format!(r"{VOLATILE}\{session}"))];
        let volatile = volatile.iter().flatten().filter_map(|path| read(path).ok()).collect();
        let registry = Registry { logon: system_folders().collect(), settings, volatile };
        let (env, details) = registry.applied_to(launch);
        let known = well_known_folders(&env, home, false);
        let values = registry.settings.iter().chain(&registry.volatile).flat_map(|key| &key.values);
        let texts = values.flat_map(|value| [&*value.name, &*value.text]).chain(known.iter().map(|it| it.as_os_str()));
        let id = texts.fold(0, |id, text| xxh3_64_with_seed(bytes::of(text), id));
        let source = if registry.settings.is_empty() { PathSource::Inherited } else { PathSource::Registry };
        Self { env, details, id, source, diagnostics }
    }

    /// What turns `launch` into this, with the well-known folders at the end of PATH.
    pub fn into_diff(mut self, launch: &Vars, places: &Places, has_a_profile_run: bool) -> EnvDiff {
        let known = well_known_folders(&self.env, &places.home, has_a_profile_run);
        self.details.well_known = append_to_path(&mut self.env, known);
        diff(launch, &self.env, places, &self.details)
    }
}

/// Those that exist. fnm, mise and conda reach PATH through a PowerShell profile, so they are a guess at one.
fn well_known_folders(env: &Vars, home: &Path, has_a_profile_run: bool) -> Vec<PathBuf> {
    let (local, mut folders) = (env.folder_or("LOCALAPPDATA", home, r"AppData\Local"), Vec::new());
    if !has_a_profile_run {
        let fnm = [env.folder_or("APPDATA", home, r"AppData\Roaming").join("fnm"), home.join(".fnm")];
        let fnm = env.folder("FNM_DIR").or(fnm.iter().map(PathBuf::as_path).find(|root| root.is_dir()));
        folders.extend(fnm.map(|root| root.join(r"aliases\default")));
        let data = env.folder("XDG_DATA_HOME").unwrap_or(&local);
        folders.push(env.folder_or("MISE_DATA_DIR", data, "mise").join("shims"));
        folders.extend(["miniforge3", "miniconda3", "anaconda3"].map(|root| home.join(root).join("condabin")));
    }
    folders.push(env.folder_or("SCOOP", home, "scoop").join("shims"));
    folders.push(env.folder_or("VOLTA_HOME", &local, "Volta").join("bin"));
    folders.extend(env.folder("ProgramFiles").map(|programs| programs.join("Volta")));
    folders.retain(|folder| folder.is_dir());
    folders
}

/// The user's shell: the setting, else PowerShell 7, else Windows PowerShell, else `cmd`. It may not exist.
pub(crate) fn chosen_shell(env: &Vars, settings: &Settings, home: &Path) -> PathBuf {
    let find = |name: &Path| {
        let mut found = lookup::candidates(name.as_os_str(), env, home);
        found.find(|file| lookup::is_executable(file) && !starts_wsl(file))
    };
    if let Some(named) = &settings.shell.program {
        let named = paths::expand_tilde(named, home);
        // Git for Windows puts no bash on PATH.
        let of_git = || {
            let git = find("git.exe".as_ref());
            let mut beside = git.iter().flat_map(|git| git.ancestors()).map(|root| root.join(r"bin\bash.exe"));
            let usual = || env.folder_or("ProgramFiles", home, "").join(r"Git\bin\bash.exe");
            beside.find(|bash| bash.is_file()).unwrap_or_else(usual)
        };
        let is_bash = named.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("bash")) && named.is_relative();
        return find(&named).or_else(|| is_bash.then(of_git)).unwrap_or_else(|| named.into());
    }
    let system = env.folder_or("SystemRoot", home, r"C:\Windows").join("System32");
    let built_in = || find(&system.join(r"WindowsPowerShell\v1.0\powershell.exe"));
    let cmd = || env.non_empty("ComSpec").map_or_else(|| system.join("cmd.exe"), PathBuf::from);
    find("pwsh.exe".as_ref()).or_else(built_in).unwrap_or_else(cmd)
}

/// That is another machine, with other paths and variables.
fn starts_wsl(file: &Path) -> bool {
    let file = bytes::of(file).to_ascii_lowercase();
    [&br"\system32\bash.exe"[..], br"\windowsapps\bash.exe"].iter().any(|launcher| file.ends_with(launcher))
}

/// OneDrive and company policies move it.
pub(super) fn documents(env: &Vars, home: &Path) -> PathBuf {
    let value = open(USER_FOLDERS).ok().and_then(|key| text_value("Personal", &key.get_value("Personal").ok()?));
    let moved = value.map(|value| PathBuf::from(value.expanded(env))).filter(|folder| folder.is_absolute());
    moved.unwrap_or_else(|| home.join("Documents"))
}

fn session() -> Option<u32> {
    let mut session = 0;
    // SAFETY: the pointer is valid for the call.
    (unsafe { ProcessIdToSessionId(std::process::id(), &mut session) } != 0).then_some(session)
}

fn open(path: &str) -> std::io::Result<windows_registry::Key> {
    let opened = match path.split_once('\\') {
        Some(("HKEY_CURRENT_USER", below)) => CURRENT_USER.open(below),
        other => LOCAL_MACHINE.open(other.unwrap_or_default().1),
    };
    opened.map_err(|error| system_error(error.code().0))
}

/// The low half of an `HRESULT` is the system's own error.
fn system_error(code: i32) -> std::io::Error {
    std::io::Error::from_raw_os_error(code & 0xffff)
}

fn read(path: &str) -> std::io::Result<Key> {
    let key = open(path)?;
    let values = key
        .values()
        .map_err(|error| system_error(error.code().0))?
        .filter_map(|(name, value)| text_value(&name, &value));
    Ok(Key { path: path.to_owned(), values: values.collect() })
}

fn text_value(name: &str, value: &windows_registry::Value) -> Option<Value> {
    let is_late = value.ty() == Type::ExpandString;
    let text = (is_late || value.ty() == Type::String).then(|| value.as_wide().split(|&unit| unit == 0).next())??;
    Some(Value { name: name.into(), text: OsString::from_wide(text), is_late })
}

fn system_folders() -> impl Iterator<Item = Key> {
    SYSTEM_FOLDERS.iter().filter_map(|(path, names)| {
        let key = open(path).ok()?;
        let named = |(name, variable): &(&str, &str)| text_value(variable, &key.get_value(name).ok()?);
        let mut values: Vec<Value> = names.iter().filter_map(named).collect();
        let root = values.iter().find(|value| value.name == "SystemRoot");
        let drive = root.and_then(|root| Some(root.text.to_str()?.get(..2)?.into()));
        values.extend(drive.map(|text| Value { name: "SystemDrive".into(), text, is_late: false }));
        Some(Key { path: (*path).to_owned(), values })
    })
}
