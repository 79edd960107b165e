//! The emulator's state, as escape sequences that xterm.js understands.

use avt::{Cell, Color, Pen, Row, Terminal};
use regex_lite::{Captures, Regex};

/// The emulator's own dump has no scrollback. So all lines are written here, and the dump adds the rest of the state.
pub fn of(terminal: &Terminal) -> String {
    let mut text = String::new();
    let mut rows = terminal.primary_screen().all_rows().peekable();
    while let Some(row) = rows.next() {
        let is_used = |cell: &Cell| row.wraps_to_next() || *cell != Cell::default();
        let used = row.cells().iter().rposition(is_used).map_or(0, |last| last + 1);
        text += &styled(&row.cells()[..used]);
        if rows.peek().is_some() && !row.wraps_to_next() {
            text += "\r\n";
        }
    }
    text + "\x1b[H" + &translated_dump(terminal)
}

/// xterm.js lacks DECRSPS, which the dump places the cursor with, and wants a colour space in a true colour.
fn translated_dump(terminal: &Terminal) -> String {
    let cursor = Regex::new("\u{90}1\\$t(\\d+);(\\d+);1;@;@;(.);[^\u{9c}]*\u{9c}").expect("it is well formed");
    let style = Regex::new("\x1b\\[([0-9;:]*)m").expect("it is well formed");
    // An unfinished sequence starts with the one-character form.
    let dump = terminal.dump().replace('\u{9b}', "\x1b[");
    // It starts with the rows, padded with spaces that xterm.js would copy and wrap as text. Only their styles stay.
    let rows = Regex::new("^(?:[^\x1b\u{90}]|\x1b\\[[0-9;:]*[mb])*").expect("it is well formed");
    let dump =
        rows.replace(&dump, |found: &Captures| style.find_iter(&found[0]).map(|it| it.as_str()).collect::<String>());
    let last = cursor.find_iter(&dump).last().map(|found| found.start());
    let dump = cursor.replace_all(&dump, |found: &Captures| {
        let place = format!("\x1b[{};{}H", &found[1], &found[2]);
        let is_live = found.get(0).map(|whole| whole.start()) == last;
        if is_live { place + &pending_wrap(terminal) } else { place }
    });
    let with_color_space = |parameter: &str| match parameter.split_at_checked(5) {
        Some((start @ ("38:2:" | "48:2:"), channels)) => format!("{start}:{channels}"),
        _ => parameter.to_owned(),
    };
    let mended = style.replace_all(&dump, |found: &Captures| {
        format!("\x1b[{}m", found[1].split(';').map(with_color_space).collect::<Vec<_>>().join(";"))
    });
    mended.into_owned()
}

/// Only printing the last cell again leaves the cursor past it, where the next character starts a new row.
fn pending_wrap(terminal: &Terminal) -> String {
    let cursor = terminal.cursor();
    let Some(row) = terminal.screen().row(cursor.row).filter(|row| cursor.col >= row.len()) else {
        return String::new();
    };
    let (column, text) = last_cell(row);
    format!("\x1b[{column}G{text}")
}

/// Its column, counted from 1, and what prints it.
pub fn last_cell(row: &Row) -> (usize, String) {
    let last = row.cells().iter().rposition(|cell| cell.width() > 0).unwrap_or(0);
    (last + 1, styled(&row.cells()[last..]))
}

fn styled(cells: &[Cell]) -> String {
    let mut text = String::new();
    for run in cells.chunk_by(|one, next| one.pen() == next.pen()) {
        let characters: String = run.iter().filter(|cell| cell.width() > 0).map(Cell::char).collect();
        if run[0].pen().is_default() {
            text += &characters;
        } else {
            text += &format!("\x1b[{}m{characters}\x1b[m", parameters(run[0].pen()));
        }
    }
    text
}

pub fn parameters(pen: &Pen) -> String {
    let mut parameters = String::from("0");
    for (is_on, parameter) in [
        (pen.is_bold(), ";1"),
        (pen.is_faint(), ";2"),
        (pen.is_italic(), ";3"),
        (pen.is_underline(), ";4"),
        (pen.is_blink(), ";5"),
        (pen.is_inverse(), ";7"),
        (pen.is_strikethrough(), ";9"),
    ] {
        if is_on {
            parameters += parameter;
        }
    }
    for (color, base) in [(pen.foreground(), 30), (pen.background(), 40)] {
        match color {
            Some(Color::Indexed(index)) => parameters += &format!(";{};5;{index}", base + 8),
            Some(Color::RGB(rgb)) => parameters += &format!(";{};2;{};{};{}", base + 8, rgb.r, rgb.g, rgb.b),
            None => {}
        }
    }
    parameters
}
