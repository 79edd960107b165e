//! Everything that a word of shell text could have stood for, given the values that its variables ever had.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Bytes;
use super::script::{Part, Word};
use crate::inputs::{Dependencies, Dependency};
use crate::model::bytes;

/// Bounds the values of one variable, and the readings of one word.
const MOST: usize = 256;
/// No path is longer.
const LONGEST: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Expansion {
    pub text: Bytes,
    /// Where the first glob character is.
    glob: Option<usize>,
}

#[derive(Default)]
pub(super) struct Values(HashMap<Bytes, Vec<Bytes>>);

impl Values {
    pub fn add(&mut self, name: &[u8], value: &[u8]) {
        if value.is_empty() || value.len() > LONGEST {
            return;
        }
        let values = self.0.entry(name.to_vec()).or_default();
        if values.len() < MOST && !values.iter().any(|known| known == value) {
            values.push(value.to_vec());
        }
    }

    pub fn of(&self, name: &[u8]) -> &[Bytes] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Empty if some part cannot be known.
    pub fn expand(&self, word: &Word) -> Vec<Expansion> {
        let plain = |text: &Bytes| Expansion { text: text.clone(), glob: None };
        word.0.iter().fold(vec![Expansion::default()], |starts, part| {
            let ends = match part {
                _ if starts.is_empty() => Vec::new(),
                Part::Text(text) => vec![plain(text)],
                Part::Glob(text) => vec![Expansion { text: text.clone(), glob: Some(0) }],
                Part::Variable(name, default) => {
                    self.of(name).iter().map(plain).chain(default.iter().flat_map(|word| self.expand(word))).collect()
                }
                Part::Choice(words) => words.iter().flat_map(|word| self.expand(word)).collect(),
                Part::Unknown => Vec::new(),
            };
            let join = |(start, end): (&Expansion, &Expansion)| Expansion {
                glob: start.glob.or(end.glob.map(|at| at + start.text.len())),
                text: [&start.text[..], &end.text].concat(),
            };
            let pairs = starts.iter().flat_map(|start| ends.iter().map(move |end| (start, end))).take(MOST);
            pairs.map(join).filter(|reading| reading.text.len() <= LONGEST).collect()
        })
    }
}

impl Expansion {
    /// The text itself, or the paths that it matches. Each folder that is listed for that goes into `dependencies`.
    pub fn matches(self, dependencies: &mut Dependencies) -> Vec<Bytes> {
        let Some(glob) = self.glob else { return vec![self.text] };
        // A relative glob is a pattern for text as a rule, and the current folder is not known anyway.
        let Some(slash) = self.text[..glob].rfind_byte(b'/').filter(|&at| at > 0 && self.text[0] == b'/') else {
            return Vec::new();
        };
        let mut found = vec![bytes::path(&self.text[..slash])];
        for component in self.text[slash + 1..].split_str("/").filter(|component| !component.is_empty()) {
            found = found.iter().flat_map(|folder| descend(folder, component, dependencies)).take(MOST * 4).collect();
        }
        found.iter().map(|path| bytes::of(path).to_vec()).collect()
    }
}

fn descend(folder: &Path, component: &[u8], dependencies: &mut Dependencies) -> Vec<PathBuf> {
    if is_volatile(folder) || folder.is_file() {
        return Vec::new();
    }
    if component == b"**" {
        return tree(folder, 4, dependencies);
    }
    if component.find_byteset("*?[").is_none() {
        let path = folder.join(bytes::os(component));
        dependencies.add(Dependency::kind(&path));
        return path.exists().then_some(path).into_iter().collect();
    }
    let watch = Dependency::matching(folder, &component.to_str_lossy().replace("**", "*"));
    let paths = watch.names().into_iter().map(|name| folder.join(name)).collect();
    dependencies.add(watch);
    paths
}

/// The folder and those below it, down to `depth`. Each is watched as a listing.
pub(super) fn tree(root: &Path, depth: usize, dependencies: &mut Dependencies) -> Vec<PathBuf> {
    let mut folders = vec![root.to_owned()];
    let mut level = 0..1;
    for _ in 0..depth {
        for at in level.clone() {
            let watch = Dependency::matching(&folders[at], "*");
            let below = watch.names().into_iter().map(|name| watch.path.join(name));
            folders.extend(
                below.filter(|path| path.is_dir() && !path.is_symlink()).take(MOST.saturating_sub(folders.len())),
            );
            dependencies.add(watch);
        }
        level = level.end..folders.len();
    }
    folders
}

/// Devices and the kernel's views differ at every look.
pub(super) fn is_volatile(path: &Path) -> bool {
    ["/dev", "/proc", "/sys"].iter().any(|root| path.starts_with(root)) && !path.starts_with("/dev/shm")
}
