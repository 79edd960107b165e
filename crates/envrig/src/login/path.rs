//! The shell layer's PATH. It only grows: no entry of the launch is lost.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::activation;
use super::probe::reading::Reading;
use crate::cache::launch_path::LaunchPath;
use crate::inputs::Filter;
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::origin::Details;
use crate::model::path_list::{self, is_systems};
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;

/// What the caller activated, lazy version managers, the shell's order, what it dropped, then well-known folders.
pub(super) fn merged(
    launch: &Vars,
    shell: &Vars,
    lazy: &[PathBuf],
    known: &[PathBuf],
    is_reset_by_the_system: bool,
    details: &mut Details,
) -> OsString {
    let (at_launch, mut entries) = (path_list::entries(launch), path_list::entries(shell));
    details.findings.extend(repeats(&entries, &at_launch, details));
    // A desktop session has read the profile, and a guard may keep it from adding its folders again after /etc/profile.
    let ahead_of_the_system = at_launch.iter().take_while(|entry| !is_systems(entry));
    let lost: Vec<PathBuf> =
        ahead_of_the_system.filter(|it| is_reset_by_the_system && !entries.contains(it)).cloned().collect();
    let at = entries.iter().position(|entry| is_systems(entry)).unwrap_or(entries.len());
    entries.splice(at..at, lost);

    let added = lazy.iter().chain(known).filter(|folder| !entries.contains(folder) && !at_launch.contains(folder));
    details.well_known = added.cloned().collect();
    path_list::join([&activation::entries(launch)[..], lazy, &entries, &at_launch, known].into_iter().flatten())
}

/// What another caller must know to take this result. `shell` is the environment at the prompt, and `result` its PATH
/// after the merge.
pub(super) fn describe(
    launch: &Vars,
    shell: &Vars,
    result: &OsStr,
    known: &[PathBuf],
    reading: &Reading,
    home: &Path,
) -> LaunchPath {
    let (own, result) = (path_list::entries(launch), path_list::split(result));
    let mut described = LaunchPath {
        value: launch.get("PATH").unwrap_or_default().into(),
        at_the_prompt: path_list::entries(shell),
        programs: Filter::hashed(reading.looked_for.iter().map(Vec::as_slice)),
        ..LaunchPath::default()
    };
    // A start-up may add a folder only if PATH lacks it, so any sign that it knows the folder counts.
    let values = shell.iter().filter(|(name, _)| !is_listed("PATH HOME PWD OLDPWD TMPDIR XDG_* _", name));
    let roots: Vec<&Path> =
        values.map(|(_, value)| Path::new(value)).filter(|it| it.is_absolute() && !home.starts_with(it)).collect();
    let activated = activation::entries(launch);
    let is_unused = |entry: &&PathBuf| {
        let spelling = bytes::of(entry.strip_prefix(home).unwrap_or(entry));
        entry.is_absolute()
            && !is_systems(entry)
            && !activated.contains(entry)
            && described.at_the_prompt.iter().filter(|it| it == entry).count() < 2
            && !known.contains(entry)
            && !roots.iter().any(|root| entry.starts_with(root))
            && !reading.code.iter().any(|text| text.contains_str(spelling))
            && !described.holds_a_program(entry)
    };
    described.unused = own.iter().filter(is_unused).cloned().collect();
    let place_of = |wanted: &dyn Fn(&PathBuf) -> bool| result.iter().position(wanted);
    let front = if own.first().is_some_and(|first| described.unused.contains(first)) {
        place_of(&|entry| *entry == own[0])
    } else if reading.is_path_reset_by_the_user || crate::sys::macos::applies(launch) {
        result.iter().rposition(|entry| described.at_the_prompt.contains(entry)).map(|last| last + 1)
    } else if reading.is_path_reset_by_the_system {
        place_of(&|entry| is_systems(entry))
    } else {
        place_of(&|entry| own.contains(entry) && !activated.contains(entry))
    };
    described.front = front.unwrap_or(result.len()) as u32;
    described
}

/// For a shell that gave no answer: the folders that it had added by then, and the well-known ones, go first.
pub(super) fn fallback(launch: &Vars, so_far: &Vars, known: &[PathBuf]) -> OsString {
    let mut rest = path_list::entries(launch);
    let mut added = path_list::entries(so_far);
    added.retain(|entry| entry.is_absolute() && !is_systems(entry) && !rest.contains(entry));
    if rest.is_empty() {
        rest = vec!["/usr/bin".into(), "/bin".into()];
    }
    path_list::join([&activation::entries(launch)[..], &added, known, &rest].into_iter().flatten())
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
