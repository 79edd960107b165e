//! The paths that one run gathers, and what it knows of when it used them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::file::{Aspect, Dependency};

/// How sure a run is of a dependency. That decides what a change during the run means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    /// A program may read it, or may keep notes of its own there.
    Guessed,
    Used,
    /// A file that people edit, and when the run last read it, if that is known.
    Read(Option<SystemTime>),
}

#[derive(Debug, Default, Clone)]
pub(crate) struct Dependencies {
    all: BTreeMap<Dependency, Use>,
    /// What the run itself changes, and when it was done with that, if that is known.
    written: BTreeMap<PathBuf, Option<SystemTime>>,
}

impl Dependencies {
    pub fn add(&mut self, dependency: Dependency) {
        self.add_as(dependency, Use::Used);
    }

    pub fn add_edited(&mut self, dependency: Dependency) {
        self.add_as(dependency, Use::Read(None));
    }

    pub fn add_as(&mut self, dependency: Dependency, usage: Use) {
        let known = self.all.entry(dependency).or_insert(usage);
        *known = usage.max(*known);
    }

    #[cfg(unix)]
    pub fn add_written(&mut self, path: PathBuf, until: Option<SystemTime>) {
        let known = self.written.entry(path).or_insert(until);
        *known = known.zip(until).map(|(one, other)| one.max(other));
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

    pub fn usage(&self, dependency: &Dependency) -> Use {
        self.all.get(dependency).copied().unwrap_or(Use::Used)
    }

    /// `None` if the run does not write the path. Else when it was done, if that is known.
    pub fn written_until(&self, path: &Path) -> Option<Option<SystemTime>> {
        self.written.get(path).copied()
    }

    pub fn retain(&mut self, keep: impl Fn(&Dependency) -> bool) {
        self.all.retain(|dependency, _| keep(dependency));
    }

    /// Replaces each dependency for which `other` gives one.
    #[cfg(unix)]
    pub fn replace(&mut self, other: impl Fn(&Dependency) -> Option<Dependency>) {
        for (dependency, usage) in std::mem::take(&mut self.all) {
            self.add_as(other(&dependency).unwrap_or(dependency), usage);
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
