//! A pane's output: the screen that a tab has drawn, and the bytes that no tab has drawn yet.
//!
//! Bytes go to the screen only once the tab confirms them. So both terminals change their size at the same byte, and a
//! program's question to the terminal is answered exactly once.

use std::collections::VecDeque;

use super::screen::Screen;

/// How far the pane may run ahead of the browser.
const WINDOW: u64 = 256 << 10;
const PIECE: usize = 64 << 10;

/// Positions count the bytes since the pane opened.
pub struct Output {
    pub screen: Screen,
    /// Where the screen is, and `undrawn` starts.
    start: u64,
    undrawn: VecDeque<u8>,
}

impl Output {
    pub fn new(columns: u16, rows: u16) -> Self {
        Self { screen: Screen::new(columns, rows), start: 0, undrawn: VecDeque::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.undrawn.extend(bytes);
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn end(&self) -> u64 {
        self.start + self.undrawn.len() as u64
    }

    pub fn mark_drawn(&mut self, position: u64) {
        let drawn: Vec<u8> = self.undrawn.drain(..position.saturating_sub(self.start) as usize).collect();
        self.screen.feed(&drawn);
        self.start += drawn.len() as u64;
    }

    /// For a pane that no tab shows.
    pub fn make_room(&mut self) {
        self.mark_drawn(self.end().saturating_sub(WINDOW));
    }

    pub fn is_full(&self) -> bool {
        self.undrawn.len() as u64 >= WINDOW
    }

    /// The next bytes from `position`, which must not be drawn yet.
    pub fn piece(&self, position: u64) -> Vec<u8> {
        self.undrawn.range((position - self.start) as usize..).take(PIECE).copied().collect()
    }
}
