//! The registry's layer. Windows has no login shell to ask, and the registry is cheap enough to read at every call.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use windows_registry::{CURRENT_USER, LOCAL_MACHINE, Type};
use windows_sys::Win32::System::RemoteDesktop::ProcessIdToSessionId;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::diff;
use super::registry::{Key, Registry, Value, append_to_path};
use crate::cache::Run;
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::own::LOG;
use crate::model::path_list::PathSource;
use crate::model::vars::Vars;
use crate::sys::places::Places;

const MACHINE: &str = r"HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\Environment";
const USER: &str = r"HKEY_CURRENT_USER\Environment";
const VOLATILE: &str = r"HKEY_CURRENT_USER\Volatile Environment";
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

/// One reading of the registry.
pub(crate) struct RegistryLayer {
    pub run: Run,
    /// The same for as long as the registry's variables are.
    pub id: u64,
    pub source: PathSource,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn read_layer(launch: &Vars, places: &Places) -> RegistryLayer {
    let (mut settings, mut diagnostics) = (Vec::new(), Vec::new());
    for path in [MACHINE, USER] {
        match read(path) {
            Ok(key) => settings.push(key),
            // A service's account has no variables of its own.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => {
                tracing::warn!(target: LOG, key = path, %error, "cannot read the registry");
                diagnostics.push(Diagnostic::failure("registry-unreadable", format!("cannot read {path}: {error}")));
            }
        }
    }
    let volatile = [Some(VOLATILE.to_owned()), session().map(|session| format!(r"{VOLATILE}\{session}"))];
    let volatile = volatile.iter().flatten().filter_map(|path| read(path).ok()).collect();
    let registry = Registry { logon: system_folders().collect(), settings, volatile };
    let (mut env, mut details) = registry.applied_to(launch);
    let known = well_known_folders(&env, &places.home);
    let values = registry.settings.iter().chain(&registry.volatile).flat_map(|key| &key.values);
    let texts = values.flat_map(|value| [&*value.name, &*value.text]).chain(known.iter().map(|it| it.as_os_str()));
    let id = texts.fold(0, |id, text| xxh3_64_with_seed(bytes::of(text), id));
    details.well_known = append_to_path(&mut env, known);
    let source = if registry.settings.is_empty() { PathSource::Inherited } else { PathSource::Registry };
    RegistryLayer { run: Run { diff: diff(launch, &env, places, &details), ..Run::default() }, id, source, diagnostics }
}

/// Those that exist. fnm, mise and conda reach PATH only through a PowerShell profile, which is not run.
fn well_known_folders(env: &Vars, home: &Path) -> Vec<PathBuf> {
    let local = env.folder_or("LOCALAPPDATA", home, r"AppData\Local");
    let data = env.folder("XDG_DATA_HOME").unwrap_or(&local);
    let fnm = [env.folder_or("APPDATA", home, r"AppData\Roaming").join("fnm"), home.join(".fnm")];
    let fnm = env.folder("FNM_DIR").or(fnm.iter().map(PathBuf::as_path).find(|root| root.is_dir()));
    let mut folders = Vec::from_iter(fnm.map(|root| root.join(r"aliases\default")));
    folders.push(env.folder_or("MISE_DATA_DIR", data, "mise").join("shims"));
    folders.push(env.folder_or("SCOOP", home, "scoop").join("shims"));
    folders.push(env.folder_or("VOLTA_HOME", &local, "Volta").join("bin"));
    folders.extend(env.folder("ProgramFiles").map(|programs| programs.join("Volta")));
    folders.extend(["miniforge3", "miniconda3", "anaconda3"].map(|root| home.join(root).join("condabin")));
    folders.retain(|folder| folder.is_dir());
    folders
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
