//! What a pane's older output has left on its terminal, kept for a tab that reloads.
//!
//! The emulator `avt` holds the screens and the scrollback, and reflows them. [`modes`] and [`clusters`] keep what it
//! does not, and [`snapshot`] writes it all as escape sequences for xterm.js.

mod clusters;
mod modes;
mod snapshot;
#[cfg(test)]
mod tests;

use clusters::Clusters;
use modes::{Erased, Modes};

/// As in `page/pane/emulator.js`.
const SCROLLBACK_LINES: usize = 5000;
/// The emulator trims its scrollback only between two calls, and a few bytes can add many lines.
const FEED_SIZE: usize = 256;

pub struct Screen {
    terminal: avt::Terminal,
    parser: vte::Parser,
    modes: Modes,
    clusters: Clusters,
    /// The start of a character whose other bytes are yet to come.
    partial: Vec<u8>,
}

impl Screen {
    pub fn new(columns: u16, rows: u16) -> Self {
        let (terminal, parser) = (emulator(columns.into(), rows.into()), vte::Parser::new());
        Self { terminal, parser, modes: Modes::default(), clusters: Clusters::default(), partial: Vec::new() }
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        self.terminal.size()
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.terminal.resize(columns.into(), rows.into());
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        let bytes = [&std::mem::take(&mut self.partial), bytes].concat();
        let mut text = String::with_capacity(bytes.len());
        let mut chunks = bytes.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            // xterm.js skips bytes that are not UTF-8.
            text += chunk.valid();
            if chunks.peek().is_none() {
                self.partial = chunk.invalid().to_vec();
            }
        }
        let mut pending = String::new();
        for character in text.chars() {
            if clusters::is_mark(character) {
                if self.modes.has_just_printed
                    && let Some(base) = pending.pop()
                {
                    pending.push(self.clusters.join(base, character));
                }
                continue;
            }
            if pending.len() >= FEED_SIZE {
                self.terminal.feed(std::mem::take(&mut pending));
            }
            pending.push(character);
            self.modes.has_just_printed = false;
            self.parser.advance(&mut self.modes, character.encode_utf8(&mut [0; 4]).as_bytes());
            if let Some(erased) = self.modes.erased.take() {
                self.terminal.feed(std::mem::take(&mut pending));
                match erased {
                    Erased::Row => self.unwrap_erased_row(),
                    Erased::Scrollback => self.clear_scrollback(),
                }
            }
        }
        self.terminal.feed(pending);
    }

    /// What makes a new terminal of this size show the same, and go on in the same way.
    pub fn snapshot(&self) -> Vec<u8> {
        let text = self.modes.to_sequences() + &self.clusters.expand(&snapshot::of(&self.terminal));
        [text.as_bytes(), &self.partial].concat()
    }

    /// In xterm.js a row that is erased from its start no longer continues the one above, which zsh does wherever a
    /// command wraps. The emulator ends a wrap only when the end of the upper row is erased, so that is done and undone.
    fn unwrap_erased_row(&mut self) {
        let cursor = self.terminal.cursor();
        let above = cursor.row.checked_sub(1).and_then(|row| self.terminal.screen().row(row));
        let is_primary = self.terminal.active_screen_kind() == avt::ScreenKind::Primary;
        let Some(above) = above.filter(|row| is_primary && cursor.col == 0 && row.wraps_to_next()) else { return };
        let (column, last_cell) = snapshot::last_cell(above);
        // A printed space is the one way to learn the current style.
        self.terminal.feed(" \r");
        let pen = self.terminal.screen().row(cursor.row).map(|row| *row.cells()[0].pen()).unwrap_or_default();
        let (style, row) = (snapshot::parameters(&pen), cursor.row + 1);
        self.terminal.feed(format!("\x1b[{};{column}H\x1b[m\x1b[K{last_cell}\x1b[{row}H\x1b[{style}m\x1b[K", row - 1));
    }

    /// The emulator ignores that sequence, but its dump is all of it except the scrollback.
    fn clear_scrollback(&mut self) {
        let (dump, (columns, rows)) = (self.terminal.dump(), self.size());
        self.terminal = emulator(columns, rows);
        self.terminal.feed(dump);
    }
}

fn emulator(columns: usize, rows: usize) -> avt::Terminal {
    avt::Terminal::with_scrollback(columns.max(1), rows.max(1), Some(SCROLLBACK_LINES)).expect("no side is zero")
}
