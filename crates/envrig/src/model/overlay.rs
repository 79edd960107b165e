//! What command lines have done to the variables, kept apart from the layers so that those can be replaced.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::codec::{codec_enum, codec_struct};
use super::own::MARKER;
use super::pattern::is_listed;
use super::vars::Vars;
use super::{bytes, path_list};

/// The shell keeps these itself.
const OF_THE_SHELL: &str = "_ BASHOPTS BASH_FUNC_* OLDPWD PWD SHELLOPTS SHLVL __ENVRIG_* __envrig_*";
const MOST_EARLIER_PATHS: usize = 16;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Overlay {
    entries: Vec<Entry>,
    /// What the layers gave as PATH before. `deactivate` brings back a PATH that was built on one of these.
    earlier_paths: Vec<OsString>,
}

#[derive(Clone, PartialEq)]
struct Entry {
    name: OsString,
    /// `None` for a name that was unset.
    value: Option<OsString>,
    /// For a list of folders: the layers' value that it was made from.
    below: Option<OsString>,
}

/// What a line can change besides the environment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Variable,
    Function,
    Alias,
    /// Code that the shell has written itself, such as for its umask.
    Setting,
}

codec_enum!(Kind { Variable, Function, Alias, Setting });
codec_struct!(Overlay { entries, earlier_paths });
codec_struct!(Entry { name, value, below });

impl Overlay {
    pub fn laid_over(&self, layers: &Vars) -> Vars {
        let mut vars = layers.clone();
        for entry in &self.entries {
            match (&entry.value, &entry.below) {
                (Some(value), Some(below)) => {
                    vars.set(&entry.name, rebased(value, below, layers.get(&entry.name).unwrap_or_default()));
                }
                (value, _) => vars.put(&entry.name, value.as_ref()),
            }
        }
        vars
    }

    /// Takes in what a line has changed. It was given this overlay on `layers`, and has `actual` now.
    pub fn absorb(&mut self, layers: &Vars, actual: &Vars) {
        // Only what ends an activation is taken to bring an old PATH back. `nvm use` may choose the same one.
        let has_deactivated = self.names().any(|name| actual.get(name).is_none());
        let earlier = if has_deactivated { self.earlier_paths.clone() } else { Vec::new() };
        for (name, value) in self.laid_over(layers).changes_to(actual) {
            if is_the_shells(&name) || name == MARKER {
                continue;
            }
            self.entries.retain(|entry| entry.name != name);
            let earlier = earlier.iter().filter(|_| layers.same_name(&name, "PATH")).map(OsString::as_os_str);
            let lists = layers.get(&name).into_iter().chain(earlier);
            let below = value.as_ref().filter(|_| is_a_list(&name)).and_then(|value| origin_of(value, lists));
            if value.as_deref() != below.as_deref().or(layers.get(&name)) {
                self.entries.push(Entry { name, value, below });
            }
        }
        // To unset one project's variable says nothing about the next project's.
        self.entries.retain(|entry| entry.value.is_some() || layers.get(&entry.name).is_some());
        if let Some(path) = layers.get("PATH") {
            self.earlier_paths.retain(|earlier| earlier != path);
            self.earlier_paths.insert(0, path.to_owned());
            self.earlier_paths.truncate(MOST_EARLIER_PATHS);
        }
    }

    /// Makes the changes that led from `start` to `end`. What a parallel line has changed meanwhile stays.
    pub fn take_over(&mut self, start: &Self, end: &Self) {
        let ended: Vec<&Entry> = start.entries.iter().filter(|it| !end.entries.contains(it)).collect();
        let new: Vec<&Entry> = end.entries.iter().filter(|it| !start.entries.contains(it)).collect();
        self.entries.retain(|entry| ended.iter().chain(&new).all(|it| it.name != entry.name));
        self.entries.extend(new.into_iter().cloned());
        self.earlier_paths.clone_from(&end.earlier_paths);
    }

    pub fn retain(&mut self, keep: impl Fn(&OsStr) -> bool) {
        self.entries.retain(|entry| keep(&entry.name));
    }

    /// The names that it gives a value.
    pub fn names(&self) -> impl Iterator<Item = &OsStr> {
        self.entries.iter().filter(|entry| entry.value.is_some()).map(|entry| entry.name.as_os_str())
    }
}

pub(crate) fn is_the_shells(name: &OsStr) -> bool {
    is_listed(OF_THE_SHELL, name)
}

fn is_a_list(name: &OsStr) -> bool {
    let name = bytes::of(name).to_ascii_uppercase();
    name.ends_with(b"PATH") || name.ends_with(b"_DIRS")
}

/// The first of `lists` that is most like `value`. `None` if the line has replaced them whole.
fn origin_of<'a>(value: &OsStr, lists: impl Iterator<Item = &'a OsStr>) -> Option<OsString> {
    let own = path_list::split(value);
    let missing = |one: &[PathBuf], other: &[PathBuf]| one.iter().filter(|it| !other.contains(it)).count();
    let related = lists.map(|list| (list, path_list::split(list))).filter(|(_, list)| missing(list, &own) < list.len());
    related.min_by_key(|(_, list)| missing(list, &own) + missing(&own, list)).map(|(list, _)| list.to_owned())
}

/// `new`, with the folders added, moved and removed that make `value` of `old`.
fn rebased(value: &OsStr, old: &OsStr, new: &OsStr) -> OsString {
    if old == new {
        return value.to_owned();
    }
    let [own, old, mut list] = [value, old, new].map(path_list::split);
    let stayed = in_the_same_order(&own, &old);
    let placed: Vec<usize> = (0..own.len()).filter(|&at| !stayed[at] && !own[..at].contains(&own[at])).collect();
    let is_removed = |folder: &PathBuf| old.contains(folder) && !own.contains(folder);
    list.retain(|folder| !is_removed(folder) && placed.iter().all(|&at| own[at] != *folder));
    for at in placed {
        let after_its_neighbour = own[..at].iter().rev().find_map(|before| list.iter().position(|it| it == before));
        let place = if stayed[at..].contains(&true) { after_its_neighbour.map_or(0, |it| it + 1) } else { list.len() };
        list.insert(place, own[at].clone());
    }
    std::env::join_paths(list).unwrap_or_else(|_| value.to_owned())
}

/// For each folder of `own`, whether it is in the longest sequence that `old` has too.
fn in_the_same_order(own: &[PathBuf], old: &[PathBuf]) -> Vec<bool> {
    let mut longest = vec![vec![0_u32; old.len() + 1]; own.len() + 1];
    for i in 0..own.len() {
        for j in 0..old.len() {
            let matched = if own[i] == old[j] { longest[i][j] + 1 } else { 0 };
            longest[i + 1][j + 1] = matched.max(longest[i][j + 1]).max(longest[i + 1][j]);
        }
    }
    let (mut stayed, mut i, mut j) = (vec![false; own.len()], own.len(), old.len());
    while i > 0 && j > 0 {
        if own[i - 1] == old[j - 1] {
            stayed[i - 1] = true;
            (i, j) = (i - 1, j - 1);
        } else if longest[i][j - 1] >= longest[i - 1][j] {
            j -= 1;
        } else {
            i -= 1;
        }
    }
    stayed
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn path(value: &str) -> Vars {
        Vars::from_iter([("PATH", value)])
    }

    #[test]
    fn a_list_keeps_the_lines_changes_on_other_layers() {
        for (old, own, new, expected) in [
            ("a:u:b", "m:a:u:b", "x:u:b", "m:x:u:b"),
            ("a:u:b", "a:u:b:m:n", "u:b:x", "u:b:x:m:n"),
            ("a:u:b", "a:m:b", "x:a:u:b", "x:a:m:b"),
            ("a:u:b", "b:a:u:b", "x:u:b", "b:x:u"),
            ("u:b:u", "u:b", "x:u:b", "x:u:b"),
            ("a:u:b", "m", "x:u:b", "m"),
        ] {
            let mut overlay = Overlay::default();
            overlay.absorb(&path(old), &path(own));
            assert_eq!(overlay.laid_over(&path(new)).get("PATH").unwrap(), expected, "{own}");
        }
    }

    #[test]
    fn a_path_that_is_brought_back_does_not_bring_its_project_back() {
        let mut overlay = Overlay::default();
        overlay.absorb(&path("a:u"), &Vars::from_iter([("PATH", "venv:a:u"), ("VIRTUAL_ENV", "venv")]));
        overlay.absorb(&path("b:u"), &path("a:u"));
        assert_eq!(overlay.laid_over(&path("b:u")).get("PATH").unwrap(), "b:u");
        // With nothing to end, the same PATH is the line's own choice.
        overlay.absorb(&path("b:u"), &path("a:u"));
        assert_eq!(overlay.laid_over(&path("b:u")).get("PATH").unwrap(), "a:u");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn on_the_same_layers_it_gives_what_the_last_line_had(
            layers in prop::collection::vec(("[A-C]|PATH|X_DIRS", "[a-d]?(:[a-d]?){0,4}"), 0..5),
            lines in prop::collection::vec(prop::collection::vec(("[A-C]|PATH|X_DIRS", "[a-f]?(:[a-f]?){0,4}"), 0..5), 1..4),
        ) {
            let (layers, mut overlay) = (Vars::from_iter(layers), Overlay::default());
            for actual in lines.into_iter().map(Vars::from_iter) {
                overlay.absorb(&layers, &actual);
                let given = overlay.laid_over(&layers);
                prop_assert_eq!(given.iter().collect::<Vec<_>>(), actual.iter().collect::<Vec<_>>());
            }
        }
    }
}
