use super::*;

fn fed(pieces: &[&[u8]]) -> Screen {
    let mut screen = Screen::new(10, 3);
    for piece in pieces {
        screen.feed(piece);
    }
    screen
}

fn lines(screen: &Screen) -> Vec<String> {
    screen.terminal.primary_screen().text().iter().map(|line| screen.clusters.expand(line.trim_end())).collect()
}

#[test]
fn a_snapshot_at_any_byte_leads_to_the_same_screen() {
    let output = "one\r\n\x1b[1;38;2;1;2;3mtwo and a long line\x1b[m\r\n界界界界界界\r\n\x1b[44m0123456789ab\x1b[m\r\n\
        \x1b[?1049h\x1b[?1002;1006h\x1b[Hin vim\x1b[?1002l\x1b[?1049lend";
    let whole = fed(&[output.as_bytes()]);
    assert_eq!(lines(&whole), ["one", "two and a long line", "界界界界界界", "0123456789ab", "end"]);
    for at in 0..output.len() {
        let (before, after) = output.as_bytes().split_at(at);
        assert_eq!(fed(&[&fed(&[before]).snapshot(), after]).snapshot(), whole.snapshot(), "at {at}");
    }
}

#[test]
fn a_mark_stays_with_its_character_and_takes_no_cell() {
    let screen = fed(&["e\u{301}\u{302}界\u{301}\x1b[m\u{301}x".as_bytes()]);
    assert_eq!(screen.terminal.cursor().col, 4);
    assert_eq!(lines(&fed(&[&screen.snapshot()]))[0], "e\u{301}\u{302}界\u{301}x");
}

#[test]
fn the_scrollback_is_bounded_and_clear_empties_it() {
    let mut screen = fed(&[&b"line\r\n".repeat(SCROLLBACK_LINES * 2)]);
    assert_eq!(lines(&screen).len(), SCROLLBACK_LINES + 3);
    screen.feed(b"\x1b[H\x1b[2J\x1b[3Jnew");
    assert_eq!(lines(&screen), ["new", "", ""]);
}

#[test]
fn the_mouse_and_the_keypad_keep_their_modes_until_a_reset() {
    let modes = |output: &[u8]| fed(&[&fed(&[output]).snapshot()]).modes.to_sequences();
    assert_eq!(modes(b"\x1b[?1000h\x1b[?1002;1006h\x1b=\x1b[5 q"), "\x1b[?1002h\x1b[?1006h\x1b=\x1b[5 q");
    assert_eq!(modes(b"\x1b[?1000h\x1b=\x1bc"), "");
}

#[test]
fn a_row_that_is_erased_from_its_start_begins_a_new_line() {
    let erased = fed(&[b"\x1b[1m0123456789\x1b[4m \r\x1b[Kab"]);
    assert_eq!(erased.snapshot(), fed(&[b"\x1b[1m0123456789\r\n\x1b[4m\x1b[Kab"]).snapshot());
    assert_eq!(lines(&erased), ["0123456789", "ab", ""]);
}
