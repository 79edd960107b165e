//! Which of the launch's variables a start-up depends on: those that its text reads, and those whose value shows.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::Variables;
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::shell::Bytes;

/// A shorter value shows inside another too often by chance.
const SHORTEST_VALUE: usize = 8;
/// Only so much of one word is searched.
const LONGEST_WORD: usize = 32 << 10;

pub(super) struct Mentions {
    launch: Vars,
    /// The launch's longer values with their names, by their last bytes.
    by_ending: FxHashMap<[u8; SHORTEST_VALUE], Vec<(Bytes, Bytes)>>,
    read: FxHashSet<Bytes>,
    assigned: FxHashSet<Bytes>,
}

impl Mentions {
    pub fn new(launch: &Vars) -> Self {
        let mut by_ending: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (name, value) in launch.iter().map(|(name, value)| (bytes::of(name), bytes::of(value))) {
            // Many values start alike, as paths do, but few end alike.
            if let Some(end) = value.last_chunk() {
                by_ending.entry(*end).or_default().push((name.to_vec(), value.to_vec()));
            }
        }
        Self { launch: launch.clone(), by_ending, read: FxHashSet::default(), assigned: FxHashSet::default() }
    }

    /// Notes each word that may be a variable's name: one after `$` or `{`, and any in upper case.
    pub fn add_text(&mut self, text: &[u8]) {
        for line in text.lines().filter(|line| !line.trim_ascii_start().starts_with(b"#")) {
            let mut end = 0;
            for word in line.split(|byte| !bytes::is_name_byte(*byte)) {
                let (before, after) = (&line[..end], &line[end + word.len()..]);
                end += word.len() + 1;
                let is_expanded = matches!(before.last(), Some(b'$' | b'{'));
                if !is_expanded && !word.first().is_some_and(|it| it.is_ascii_uppercase() || *it == b'_') {
                    continue;
                }
                let is_assigned = !is_expanded && after.starts_with(b"=") && !after.starts_with(b"==")
                    || ["set -gx ", "set -x ", "setenv "].iter().any(|command| before.ends_with_str(command));
                let names = if is_assigned { &mut self.assigned } else { &mut self.read };
                if !names.contains(word) {
                    names.insert(word.to_vec());
                }
            }
        }
    }

    /// Notes each variable whose value shows in one of the words, however it got there.
    pub fn add_values_in(&mut self, words: &[impl AsRef<[u8]>]) {
        for word in words.iter().map(AsRef::as_ref) {
            for (at, window) in word.windows(SHORTEST_VALUE).take(LONGEST_WORD).enumerate() {
                let alike = self.by_ending.get(window).into_iter().flatten().take(64);
                let shown = alike.filter(|(_, value)| word[..at + SHORTEST_VALUE].ends_with(value));
                self.read.extend(shown.map(|(name, _)| name.clone()));
            }
        }
    }

    pub fn add_to(&mut self, variables: &mut Variables, result: &Vars) {
        // Agents move these or drop them. Where scratch files go matters only if a value tells of it.
        self.read.remove(&b"TMPDIR"[..]);
        if self.launch.get("XDG_RUNTIME_DIR").is_some() {
            self.read.remove(&b"XDG_RUNTIME_DIR"[..]);
        }
        let changes = self.launch.changes_to(result);
        let values: Vec<&[u8]> = changes.iter().filter_map(|(_, value)| value.as_deref()).map(bytes::of).collect();
        self.add_values_in(&values);
        let values: FxHashSet<&[u8]> = values.into_iter().filter(|value| value.len() > 2).collect();
        let copied = self.launch.iter().filter(|(_, value)| values.contains(bytes::of(value)));
        self.read.extend(copied.map(|(name, _)| bytes::of(name).to_vec()));
        // What is only overwritten comes out the same for any launch, unless this one had that very value.
        for (name, _) in &changes {
            if !self.assigned.remove(bytes::of(name)) {
                variables.add(bytes::of(name));
            }
        }
        let is_exported = |name: &&Bytes| result.get(bytes::os(&name[..])).is_some();
        for name in self.read.iter().chain(self.assigned.iter().filter(is_exported)) {
            variables.add(name);
        }
    }
}
