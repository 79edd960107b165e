//! Which functions and aliases a piece of code may reach, as far as its text tells.

use std::collections::HashMap;
use std::ffi::OsString;

use super::{Definition, ShellState};
use crate::model::bytes;
use crate::model::codec::codec_struct;
use crate::shell::text::names;

/// For each function and then each alias of a state: its name, and the places in this list of those that it names.
#[derive(Default)]
pub(crate) struct CallGraph {
    nodes: Vec<(OsString, Vec<u32>)>,
}

codec_struct!(CallGraph { nodes });

impl CallGraph {
    pub fn of(state: &ShellState) -> Self {
        let all: Vec<&Definition> = state.functions.iter().chain(&state.aliases).collect();
        let mut places: HashMap<&[u8], Vec<u32>> = HashMap::new();
        for (place, definition) in (0..).zip(&all) {
            places.entry(definition.name()).or_default().push(place);
        }
        let mut nodes = Vec::new();
        for definition in all {
            let mut named: Vec<u32> =
                names(definition.text()).filter_map(|word| places.get(word)).flatten().copied().collect();
            named.sort_unstable();
            named.dedup();
            nodes.push((definition.name.clone(), named));
        }
        Self { nodes }
    }

    pub fn name_at(&self, place: usize) -> &OsString {
        &self.nodes[place].0
    }

    /// The places of those that `code` names, and of those that they name in turn.
    pub fn reached_from(&self, code: &[u8]) -> Vec<usize> {
        let mut words: Vec<&[u8]> = names(code).collect();
        words.sort_unstable();
        let mut is_reached: Vec<bool> =
            self.nodes.iter().map(|(name, _)| words.binary_search(&bytes::of(name)).is_ok()).collect();
        let mut reached: Vec<usize> = (0..self.nodes.len()).filter(|&place| is_reached[place]).collect();
        let mut next = 0;
        while let Some(&place) = reached.get(next) {
            for named in self.nodes[place].1.iter().map(|&named| named as usize) {
                if !std::mem::replace(&mut is_reached[named], true) {
                    reached.push(named);
                }
            }
            next += 1;
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_followed_through_aliases_and_cycles() {
        let define = |(name, text): (&str, &str)| Definition::new(name.as_bytes(), text);
        let functions = [("a", "x=$(b-2)"), ("b-2", "a; a"), ("b", "a")].map(define).into();
        let state = ShellState { functions, aliases: vec![define(("go", "a 1"))], ..ShellState::default() };
        assert_eq!(CallGraph::of(&state).reached_from(b"true&&go"), [3, 0, 1]);
    }
}
