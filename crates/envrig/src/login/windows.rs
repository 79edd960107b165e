//! The registry's layer. Windows has no login shell to ask, and the registry is cheap enough to read at every call.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;

use windows_registry::{CURRENT_USER, LOCAL_MACHINE, Type};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::diff;
use super::registry::{Key, Registry, Value};
use crate::cache::Run;
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::own::LOG;
use crate::model::path_list::PathSource;
use crate::model::vars::Vars;
use crate::sys::places::Places;

const MACHINE: &str = r"HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\Environment";
const USER: &str = r"HKEY_CURRENT_USER\Environment";
const LOGON: &str = r"HKEY_CURRENT_USER\Volatile Environment";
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
    let registry = Registry { logon: system_folders().chain(read(LOGON).ok()).collect(), settings };
    let (env, details) = registry.applied_to(launch);
    let texts = registry.settings.iter().flat_map(|key| &key.values).flat_map(|value| [&value.name, &value.text]);
    let id = texts.fold(0, |id, text| xxh3_64_with_seed(bytes::of(text), id));
    let source = if registry.settings.is_empty() { PathSource::Inherited } else { PathSource::Registry };
    RegistryLayer { run: Run { diff: diff(launch, &env, places, &details), ..Run::default() }, id, source, diagnostics }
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
    let expands = value.ty() == Type::ExpandString;
    let text = (expands || value.ty() == Type::String).then(|| value.as_wide().split(|&unit| unit == 0).next())??;
    Some(Value { name: name.into(), text: OsString::from_wide(text), expands })
}

fn system_folders() -> impl Iterator<Item = Key> {
    SYSTEM_FOLDERS.iter().filter_map(|(path, names)| {
        let key = open(path).ok()?;
        let named = |(name, variable): &(&str, &str)| text_value(variable, &key.get_value(name).ok()?);
        let mut values: Vec<Value> = names.iter().filter_map(named).collect();
        let root = values.iter().find(|value| value.name == "SystemRoot");
        let drive = root.and_then(|root| Some(root.text.to_str()?.get(..2)?.into()));
        values.extend(drive.map(|text| Value { name: "SystemDrive".into(), text, expands: false }));
        Some(Key { path: (*path).to_owned(), values })
    })
}
