//! The start and the end of an output of any length.

use std::collections::VecDeque;

pub(crate) struct Ends {
    limit: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    omitted: u64,
}

impl Ends {
    pub fn new(limit: usize) -> Self {
        Self { limit, start: Vec::new(), end: VecDeque::new(), omitted: 0 }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        let (first, rest) = chunk.split_at(chunk.len().min(self.limit / 2 - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        let excess = (self.start.len() + self.end.len()).saturating_sub(self.limit);
        self.end.drain(..excess);
        self.omitted += excess as u64;
    }

    /// What is kept, with a line where something is missing, and how many bytes those are.
    pub fn finish(mut self) -> (Vec<u8>, u64) {
        if self.omitted > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.omitted).bytes());
        }
        self.start.extend(self.end);
        (self.start, self.omitted)
    }
}
