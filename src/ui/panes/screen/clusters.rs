//! Characters with combining marks. The emulator would give each mark a cell, so it gets one stand-in for the whole.

use std::collections::HashMap;

use unicode_width::UnicodeWidthChar;

/// Where the stand-ins start, for narrow and for wide characters. Unicode has assigned nothing there.
const FIRST_STAND_IN: [u32; 2] = [0x4_0000, 0x3_8000];
/// Past these limits a mark is left out.
const MOST_CLUSTERS: usize = 20_000;
const LONGEST_CLUSTER: usize = 32;

#[derive(Default)]
pub struct Clusters {
    stand_ins: HashMap<String, char>,
    texts: HashMap<char, String>,
}

pub fn is_mark(character: char) -> bool {
    character.width() == Some(0)
}

impl Clusters {
    /// One character for `base`, which may be a stand-in itself, and `mark`.
    pub fn join(&mut self, base: char, mark: char) -> char {
        let text = self.expand(&format!("{base}{mark}"));
        if let Some(known) = self.stand_ins.get(&text) {
            return *known;
        }
        if self.texts.len() >= MOST_CLUSTERS || text.len() > LONGEST_CLUSTER {
            return base;
        }
        let first = FIRST_STAND_IN[usize::from(base.width() == Some(2))];
        let stand_in = char::from_u32(first + self.texts.len() as u32).expect("the range has no surrogates");
        self.stand_ins.insert(text.clone(), stand_in);
        self.texts.insert(stand_in, text);
        stand_in
    }

    pub fn expand(&self, text: &str) -> String {
        let mut expanded = String::with_capacity(text.len());
        for character in text.chars() {
            match self.texts.get(&character) {
                Some(cluster) => expanded += cluster,
                None => expanded.push(character),
            }
        }
        expanded
    }
}
