//! Checking many missing paths with one system call.
//!
//! Start-up files mostly test for what is not there. No name appears in a folder without changing the folder's
//! times, so while its stamp holds, every path that was missing below it still is.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;
use std::{fs, io};

use super::file::{Aspect, Check, NO_STAMP, PathFingerprint, settled_stamp, stamp_of};
use crate::model::bytes;

/// With fewer missing paths than this, a folder that changes costs more than it saves.
const FEWEST: usize = 4;

/// Ties missing inputs to their nearest folder. Only on the home folder's file system: `/proc`, automounts and
/// cloud drives show new names under old times.
pub(crate) fn tie_to_folders(inputs: &mut [PathFingerprint], home: &Path) {
    let Some(home) = fs::metadata(home).ok().and_then(|home| device(&home)) else { return };
    let mut below: HashMap<&Path, Vec<usize>> = HashMap::new();
    for (at, input) in inputs.iter().enumerate().filter(|(_, input)| input.was_absent()) {
        if let Some(folder) = input.path().ancestors().find(|folder| folder.exists()) {
            below.entry(folder).or_default().push(at);
        }
    }
    below.retain(|folder, all| all.len() >= FEWEST && fs::metadata(folder).is_ok_and(|it| device(&it) == Some(home)));
    let lengths: Vec<(usize, Vec<usize>)> =
        below.into_iter().map(|(folder, all)| (bytes::of(folder).len(), all)).collect();
    for (length, all) in lengths {
        for at in all {
            (inputs[at].folder_length, inputs[at].stamp) = (length as u32, NO_STAMP);
            if let Check::Restamped(stamp) = Checker::default().check(&inputs[at]) {
                inputs[at].stamp = stamp;
            }
        }
    }
}

#[cfg(unix)]
fn device(metadata: &Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::dev(metadata))
}

/// FAT does not keep a folder's time.
#[cfg(not(unix))]
fn device(_: &Metadata) -> Option<u64> {
    None
}

/// Checks the inputs of one record, and looks at each folder that they are tied to once.
#[derive(Default)]
pub(crate) struct Checker<'a> {
    /// Each folder with its stamp, and the one to keep for it.
    folders: Vec<(&'a [u8], u64, u64)>,
    /// The path that was looked at last. The inputs on one path come in a row.
    last: Option<(&'a [u8], Option<Metadata>)>,
}

impl<'a> Checker<'a> {
    pub fn check(&mut self, input: &'a PathFingerprint) -> Check {
        if input.notes.is_in_doubt {
            return Check::Changed;
        }
        if input.is_noise() {
            return Check::Same;
        }
        let path = bytes::of(input.path());
        let tie = path.split_at_checked(input.folder_length as usize).filter(|_| input.folder_length > 0);
        let Some((folder, rest)) = tie.filter(|_| input.was_absent()) else { return self.look_at(input) };
        // The stamp comes first: a name that appears after it shows either below, or at the next check.
        let (stamp, settled) = self.stamps(folder);
        if stamp != NO_STAMP && stamp == input.stamp {
            return Check::Same;
        }
        let name = rest.iter().position(|&byte| byte != b'/').unwrap_or(0);
        let end = rest[name..].iter().position(|&byte| byte == b'/').map_or(rest.len(), |length| name + length);
        // A dangling symlink is a name, and its target may appear anywhere.
        match fs::symlink_metadata(bytes::path(&path[..folder.len() + end])).map_err(|error| error.kind()) {
            Err(io::ErrorKind::NotFound) if settled == NO_STAMP => Check::Same,
            Err(io::ErrorKind::NotFound) => Check::Restamped(settled),
            _ => input.check(),
        }
    }

    fn look_at(&mut self, input: &'a PathFingerprint) -> Check {
        if input.dependency.aspect == Aspect::Link {
            return input.check();
        }
        let path = bytes::of(input.path());
        self.last.take_if(|(known, _)| *known != path);
        let (_, metadata) = self.last.get_or_insert_with(|| (path, fs::metadata(input.path()).ok()));
        input.check_against(metadata.as_ref())
    }

    fn stamps(&mut self, folder: &'a [u8]) -> (u64, u64) {
        if let Some(&(_, stamp, settled)) = self.folders.iter().rfind(|(known, ..)| *known == folder) {
            return (stamp, settled);
        }
        let metadata = fs::metadata(bytes::path(folder)).ok().filter(Metadata::is_dir);
        let (stamp, settled) = metadata.map_or((NO_STAMP, NO_STAMP), |it| (stamp_of(&it), settled_stamp(&it)));
        self.folders.push((folder, stamp, settled));
        (stamp, settled)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::inputs::Dependency;

    /// Inputs for missing paths in a folder that has come to rest.
    fn tied(folder: &Path, names: &[&str]) -> Vec<PathFingerprint> {
        while settled_stamp(&fs::metadata(folder).unwrap()) == NO_STAMP {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let mut inputs: Vec<PathFingerprint> =
            names.iter().map(|name| PathFingerprint::take(Dependency::kind(folder.join(name)))).collect();
        tie_to_folders(&mut inputs, folder);
        inputs
    }

    fn changed(inputs: &[PathFingerprint]) -> Vec<bool> {
        let mut checker = Checker::default();
        inputs.iter().map(|input| checker.check(input) == Check::Changed).collect()
    }

    #[test]
    fn a_path_shows_when_it_appears_and_not_before() {
        let home = tempfile::tempdir().unwrap();
        let inputs = tied(home.path(), &["a", "b/bin", "b/../c", "d/"]);
        assert!(inputs.iter().all(|input| input.stamp != NO_STAMP));
        fs::write(home.path().join("c"), "").unwrap();
        assert_eq!(changed(&inputs), [false; 4]);
        fs::create_dir(home.path().join("b")).unwrap();
        assert_eq!(changed(&inputs), [false, false, true, false]);
        fs::create_dir(home.path().join("b/bin")).unwrap();
        assert_eq!(changed(&inputs), [false, true, true, false]);
    }

    #[test]
    fn the_target_of_a_dangling_symlink_shows_in_another_folder() {
        let (home, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        symlink(elsewhere.path().join("target"), home.path().join("link")).unwrap();
        let inputs = tied(home.path(), &["link", "link/bin", "a", "b"]);
        fs::create_dir_all(elsewhere.path().join("target/bin")).unwrap();
        assert_eq!(changed(&inputs), [true, true, false, false]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn nothing_is_tied_on_another_file_system() {
        let home = tempfile::tempdir().unwrap();
        let mut inputs =
            ["a", "b", "c", "d"].map(|name| PathFingerprint::take(Dependency::kind(Path::new("/proc").join(name))));
        tie_to_folders(&mut inputs, home.path());
        assert!(inputs.iter().all(|input| input.folder_length == 0));
    }
}
