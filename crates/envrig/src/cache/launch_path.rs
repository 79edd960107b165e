//! Giving a layer to a caller whose PATH differs only in entries that the layer has no use for.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::inputs::{Dependency, Filter};
use crate::model::codec::codec_struct;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};

/// The PATH that a shell or a provider was started with, and what it made of that.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct LaunchPath {
    pub value: OsString,
    /// Its entries that it only passed on.
    pub unused: Vec<PathBuf>,
    /// The entries that a shell had at its prompt.
    pub at_the_prompt: Vec<PathBuf>,
    /// The place in the result where an entry from the front of a launch's PATH ends up.
    pub front: u32,
    /// The names of the programs that it looks for.
    pub programs: Filter,
}

codec_struct!(LaunchPath { value, unused, at_the_prompt, front, programs });

impl LaunchPath {
    /// For a project's layer that made these changes to `below`. `None` if a value holds a copy of PATH.
    pub fn of_a_project(below: &Vars, changes: &[(OsString, Option<OsString>)], programs: Filter) -> Option<Self> {
        let value = below.get("PATH").filter(|_| cfg!(unix))?;
        let mut result = value;
        for (name, changed) in changes {
            match changed {
                Some(changed) if name == "PATH" => result = changed,
                Some(changed) if bytes::has(bytes::of(changed), bytes::of(value)) => return None,
                _ => {}
            }
        }
        // One that has replaced PATH, or has reordered it, gives no place to other entries.
        let (own, result) = (path_list::split(value), path_list::split(result));
        let front = result.windows(own.len().max(1)).position(|run| run == own)?;
        let mut described = Self { value: value.into(), front: front as u32, programs, ..Self::default() };
        let is_unused = |entry: &PathBuf| {
            result.iter().filter(|it| *it == entry).count() == 1
                && !path_list::is_systems(entry)
                && !described.holds_a_program(entry)
        };
        described.unused = own.into_iter().filter(is_unused).collect();
        Some(described)
    }

    pub fn holds_a_program(&self, entry: &Path) -> bool {
        // A look into a guarded folder could show a dialog.
        crate::sys::privacy::guards(entry)
            || !Dependency { filter: self.programs.clone(), ..Dependency::listing(entry) }.names().is_empty()
    }

    /// Whether a start with the PATH `other` would give the same, but for PATH. `result` is the PATH that this one gave.
    pub fn serves(&self, other: &OsStr, result: &OsStr) -> bool {
        let [own, other, result] = [&*self.value, other, result].map(path_list::split);
        if !own.iter().all(|entry| other.contains(entry) || self.unused.contains(entry)) {
            return false;
        }
        let is_in_the_order_of =
            |list: &[PathBuf]| other.iter().filter_map(|entry| list.iter().position(|it| it == entry)).is_sorted();
        let is_new = |entry: &&PathBuf| !own.contains(entry);
        let is_in_order = match other.iter().filter(is_new).any(|entry| result.contains(entry)) {
            true => is_in_the_order_of(&result),
            false => is_in_the_order_of(&own),
        };
        let mut unknown = other.iter().filter(is_new).filter(|entry| !self.at_the_prompt.contains(entry));
        is_in_order && unknown.all(|entry| entry.is_absolute() && !self.holds_a_program(entry))
    }

    /// The PATH that a start with `other` would give.
    pub fn result_for(&self, other: &OsStr, result: &OsStr) -> OsString {
        let (other, mut entries) = (path_list::split(other), path_list::split(result));
        let mut next = entries.len().min(self.front as usize);
        for entry in &other {
            match entries.iter().position(|it| it == entry) {
                Some(at) => next = next.max(at + 1),
                None => {
                    entries.insert(next, entry.clone());
                    next += 1;
                }
            }
        }
        entries.retain(|entry| other.contains(entry) || !self.unused.contains(entry));
        path_list::join(&entries)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_unused_entries_may_come_and_go() {
        let (value, result) = ("/old:/needed:/usr/bin", OsStr::new("/tools:/old:/needed:/usr/bin:/known"));
        let at_the_prompt = path_list::split("/tools:/old:/needed:/usr/bin".as_ref());
        let programs = Filter::hashed([&b"sh"[..]].into_iter());
        let launch = LaunchPath { value: value.into(), unused: vec!["/old".into()], at_the_prompt, front: 1, programs };
        for (other, wanted) in [
            ("/new:/needed:/usr/bin:/last", Some("/tools:/new:/needed:/usr/bin:/last:/known")),
            ("/tools:/needed:/usr/bin:/known", Some("/tools:/needed:/usr/bin:/known")),
            ("/new:/usr/bin", None),
            ("/usr/bin:/needed", None),
            ("/known:/needed:/usr/bin", None),
            ("/needed:/usr/bin:/bin", None),
        ] {
            let given = launch.serves(other.as_ref(), result).then(|| launch.result_for(other.as_ref(), result));
            assert_eq!(given, wanted.map(OsString::from), "{other}");
        }
    }
}
