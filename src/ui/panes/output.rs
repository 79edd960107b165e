//! A pane's output: what a tab has drawn, and the bytes that no tab has drawn yet.
//!
//! A tab that reloads is given the latest output again, with each change of size at the byte where it happened. So the
//! same emulator does the same work, and shows the same. Only older output goes to the server's own [`Screen`], which
//! bounds the memory but wraps lines a little differently.
//!
//! Bytes count as drawn only once the tab confirms them, so a program's question to the terminal is answered once.

use std::collections::VecDeque;

use serde::Serialize;

use super::screen::Screen;

/// How far the pane may run ahead of the browser.
const WINDOW: u64 = 256 << 10;
const PIECE: usize = 64 << 10;
/// How much of what was drawn is kept as it came.
const KEPT_BYTES: u64 = 256 << 10;
const KEPT_RESIZES: usize = 200;

/// Positions count the bytes since the pane opened.
pub struct Output {
    /// All output before `start`.
    screen: Screen,
    start: u64,
    /// All output from `start` on.
    bytes: VecDeque<u8>,
    resizes: VecDeque<Resize>,
    drawn: u64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Resize {
    at: u64,
    columns: u16,
    rows: u16,
}

/// What brings a new terminal to the state of the one that has drawn the output.
pub struct Recording {
    /// Columns and rows to start with.
    pub size: (usize, usize),
    pub bytes: Vec<u8>,
    /// Their positions are in `bytes`.
    pub resizes: Vec<Resize>,
}

impl Output {
    pub fn new(columns: u16, rows: u16) -> Self {
        Self {
            screen: Screen::new(columns, rows),
            start: 0,
            bytes: VecDeque::new(),
            resizes: VecDeque::new(),
            drawn: 0,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    pub fn drawn(&self) -> u64 {
        self.drawn
    }

    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn mark_drawn(&mut self, position: u64) {
        self.drawn = self.drawn.max(position);
        let oldest_kept = self.drawn.saturating_sub(KEPT_BYTES);
        while self.resizes.front().is_some_and(|resize| resize.at < oldest_kept) {
            self.retire_a_resize();
        }
        self.retire_bytes(oldest_kept);
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.resizes.push_back(Resize { at: self.drawn, columns, rows });
        if self.resizes.len() > KEPT_RESIZES {
            self.retire_a_resize();
        }
    }

    /// For a pane that no tab shows.
    pub fn make_room(&mut self) {
        self.mark_drawn(self.end().saturating_sub(WINDOW));
    }

    pub fn is_full(&self) -> bool {
        self.end() - self.drawn >= WINDOW
    }

    /// The next bytes from `position`, which must not be drawn yet.
    pub fn piece(&self, position: u64) -> Vec<u8> {
        self.bytes.range((position - self.start) as usize..).take(PIECE).copied().collect()
    }

    pub fn recording(&self) -> Recording {
        let mut bytes = if self.start == 0 { Vec::new() } else { self.screen.snapshot() };
        let in_recording = |resize: &Resize| Resize { at: bytes.len() as u64 + resize.at - self.start, ..*resize };
        let resizes = self.resizes.iter().map(in_recording).collect();
        bytes.extend(self.bytes.range(..(self.drawn - self.start) as usize));
        Recording { size: self.screen.size(), bytes, resizes }
    }

    fn retire_a_resize(&mut self) {
        let Some(Resize { at, columns, rows }) = self.resizes.pop_front() else { return };
        self.retire_bytes(at);
        self.screen.resize(columns, rows);
    }

    fn retire_bytes(&mut self, until: u64) {
        let old: Vec<u8> = self.bytes.drain(..until.saturating_sub(self.start) as usize).collect();
        self.screen.feed(&old);
        self.start += old.len() as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_resizes_go_to_the_screen_and_later_ones_keep_their_place() {
        let mut output = Output::new(10, 3);
        for (columns, letter) in (20..).zip(b"ab".iter().cycle().take(KEPT_RESIZES + 1)) {
            output.push(&[*letter]);
            output.mark_drawn(output.end());
            output.resize(columns, 3);
        }
        output.push(b"undrawn");
        let Recording { size, bytes, resizes } = output.recording();
        assert_eq!((size, resizes.len(), resizes[0].columns), ((20, 3), KEPT_RESIZES, 21));
        assert_eq!(bytes[resizes[0].at as usize - 1], b'b');
        assert_eq!(resizes[KEPT_RESIZES - 1].at, bytes.len() as u64);

        output.push(&vec![0; KEPT_BYTES as usize]);
        output.mark_drawn(output.end());
        let Recording { size, resizes, .. } = output.recording();
        assert_eq!((size.0, resizes.len(), output.bytes.len() as u64), (20 + KEPT_RESIZES, 0, KEPT_BYTES));
    }
}
