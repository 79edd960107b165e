//! The state that the emulator does not keep: how the mouse, the focus and the keypad report, and the cursor's shape.

use vte::Params;

pub enum Erased {
    /// The row from the cursor on, at the least.
    Row,
    Scrollback,
}

#[derive(Default)]
pub struct Modes {
    mouse_tracking: Option<u16>,
    mouse_encoding: Option<u16>,
    reports_focus: bool,
    application_keypad: bool,
    cursor_shape: u16,
    /// Set by a sequence that xterm.js does more for than the emulator.
    pub erased: Option<Erased>,
    /// Set by a character that is text, and no part of a sequence.
    pub has_just_printed: bool,
}

impl Modes {
    pub fn to_sequences(&self) -> String {
        let mut sequences = String::new();
        let private = [self.mouse_tracking, self.mouse_encoding, self.reports_focus.then_some(1004)];
        for mode in private.into_iter().flatten() {
            sequences += &format!("\x1b[?{mode}h");
        }
        if self.application_keypad {
            sequences += "\x1b=";
        }
        if self.cursor_shape != 0 {
            sequences += &format!("\x1b[{} q", self.cursor_shape);
        }
        sequences
    }

    fn switch(&mut self, mode: u16, is_on: bool) {
        match mode {
            9 | 1000 | 1002 | 1003 => self.mouse_tracking = is_on.then_some(mode),
            1006 | 1016 => self.mouse_encoding = is_on.then_some(mode),
            1004 => self.reports_focus = is_on,
            66 => self.application_keypad = is_on,
            _ => {}
        }
    }
}

impl vte::Perform for Modes {
    fn print(&mut self, _: char) {
        self.has_just_printed = true;
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: char) {
        for number in params.iter().map(|parts| parts[0]) {
            match (intermediates, action) {
                (b"?", 'h' | 'l') => self.switch(number, action == 'h'),
                (b" ", 'q') => self.cursor_shape = number,
                (b"", 'J') if number == 3 => self.erased = Some(Erased::Scrollback),
                (b"", 'J' | 'K') if number == 0 => self.erased = Some(Erased::Row),
                (b"", 'K') if number == 2 => self.erased = Some(Erased::Row),
                _ => {}
            }
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        match (intermediates, byte) {
            (b"", b'=' | b'>') => self.application_keypad = byte == b'=',
            (b"", b'c') => *self = Self::default(),
            _ => {}
        }
    }
}
