//! Text for people: colours, masked values and tables.

use std::ffi::OsStr;
use std::path::Path;

use anstyle::{AnsiColor, Style};

pub const HEADING: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

/// One line that cannot act on the terminal, whatever bytes it came from.
pub fn plain(text: impl AsRef<OsStr>) -> String {
    let mut line = String::new();
    for chunk in text.as_ref().as_encoded_bytes().utf8_chunks() {
        chunk.valid().chars().for_each(|c| if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) });
        line.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    line
}

/// A path, with `~` for the home folder.
pub fn short(path: &Path) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Some(rest) => plain(Path::new("~").join(rest)),
        None => plain(path),
    }
}

/// A message, with `~` for the home folder.
pub fn with_tilde(message: &str) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    home.map_or_else(
        || message.to_owned(),
        |home| message.replace(&plain(home.join("")), &plain(Path::new("~").join(""))),
    )
}

/// Whether a variable's value may be shown. PATH's always may.
pub fn is_shown(name: &OsStr, show_values: bool) -> bool {
    super::json::values(show_values).shows(name)
}

/// A value, or a mask that does not tell its length.
pub fn value(name: &OsStr, value: &OsStr, show_values: bool) -> String {
    if is_shown(name, show_values) { plain(value) } else { paint(DIM, "********") }
}

/// Indented rows, with every column but the last padded to one width.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |cell: &str| anstream::adapter::strip_str(cell).map(|piece| piece.chars().count()).sum::<usize>();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).filter(|(_, widest)| *widest > 0);
        let padded: String =
            cells.map(|(cell, widest)| format!("  {cell}{}", " ".repeat(widest - width(cell)))).collect();
        format!("{}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
