//! The paths that one run gathers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file::{Aspect, Dependency};

#[derive(Debug, Default, Clone)]
pub(crate) struct Dependencies {
    /// Each with whether it is code.
    all: BTreeMap<Dependency, bool>,
    written: BTreeSet<PathBuf>,
}

impl Dependencies {
    pub fn add(&mut self, dependency: Dependency) {
        self.all.entry(dependency).or_default();
    }

    /// For code, and for any other file that people edit.
    pub fn add_edited(&mut self, dependency: Dependency) {
        self.all.insert(dependency, true);
    }

    /// Says that a change to the path during the run is the run's own work.
    pub fn add_written(&mut self, path: PathBuf) {
        self.written.insert(path);
    }

    #[cfg(unix)]
    pub fn append(&mut self, mut other: Self) {
        for (dependency, is_code) in other.all {
            *self.all.entry(dependency).or_default() |= is_code;
        }
        self.written.append(&mut other.written);
    }

    /// Whether any aspect of the path is among them.
    #[cfg(unix)]
    pub fn has(&self, path: &Path) -> bool {
        self.all.range(Dependency::content(path)..).next().is_some_and(|(next, _)| next.path == path)
    }

    #[cfg(unix)]
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn is_code(&self, dependency: &Dependency) -> bool {
        self.all.get(dependency) == Some(&true)
    }

    pub fn is_written(&self, path: &Path) -> bool {
        self.written.contains(path)
    }

    pub fn retain(&mut self, keep: impl Fn(&Dependency) -> bool) {
        self.all.retain(|dependency, _| keep(dependency));
    }

    /// Leaves to the checks what is past `count`, unless it is code.
    #[cfg(unix)]
    pub fn keep_the_likeliest(&mut self, count: usize) {
        let excess = self.iter().count().saturating_sub(count);
        if excess == 0 {
            return;
        }
        // A file that is there seldom goes away, and people mostly edit near the home.
        let mut others: Vec<Dependency> = self.iter().filter(|it| !self.is_code(it)).cloned().collect();
        others.sort_by_cached_key(|it| (it.aspect == Aspect::Kind && it.path.exists(), it.path.components().count()));
        for dependency in others.iter().rev().take(excess) {
            self.all.remove(dependency);
        }
    }

    /// Replaces each dependency for which `other` gives one.
    #[cfg(unix)]
    pub fn replace(&mut self, other: impl Fn(&Dependency) -> Option<Dependency>) {
        let replaced: Vec<_> = self.all.keys().filter_map(|old| Some((other(old)?, old.clone()))).collect();
        for (new, old) in replaced {
            let is_code = self.all.remove(&old).unwrap_or_default();
            *self.all.entry(new).or_default() |= is_code;
        }
    }

    /// The dependencies, less those that another on the same path implies.
    pub fn iter(&self) -> impl Iterator<Item = &Dependency> {
        let mut last: Option<&Dependency> = None;
        let mut all = self.all.keys().peekable();
        std::iter::from_fn(move || {
            loop {
                let dependency = all.next()?;
                let covers = |other: &Dependency| other.path == dependency.path && other.aspect != Aspect::Link;
                let implied = match dependency.aspect {
                    Aspect::Kind => last.is_some_and(covers) || all.peek().is_some_and(|next| covers(next)),
                    Aspect::Filled => last.is_some_and(|last| covers(last) && last.aspect == Aspect::Content),
                    _ => false,
                };
                if !implied {
                    last = Some(dependency);
                    return last;
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stronger_dependency_replaces_a_test_of_the_same_path() {
        let mut dependencies = Dependencies::default();
        for dependency in [
            Dependency::kind("/a"),
            Dependency::content("/a"),
            Dependency::kind("/b"),
            Dependency::listing("/b"),
            Dependency::kind("/c"),
        ] {
            dependencies.add(dependency);
        }
        assert_eq!(
            dependencies.iter().cloned().collect::<Vec<_>>(),
            [Dependency::content("/a"), Dependency::listing("/b"), Dependency::kind("/c")]
        );
    }
}
