//! Where a variable came from, as text.

use envrig::{Location, Origin, PathEntry};

use super::text::{self, DIM, paint};

pub fn location_text(location: &Location) -> String {
    text::short(&location.file) + &location.line.map(|line| format!(":{line}")).unwrap_or_default()
}

/// The file and line, or as much of that as is known.
pub fn place_text(origin: &Origin) -> String {
    let called = origin.caller.iter().map(|line| format!(", called from {}", location_text(line)));
    let loaded = origin.loaded_by.iter().map(|line| format!(", loaded by {}", location_text(line)));
    let caller: String = called.chain(loaded).collect();
    match &origin.location {
        Some(location) if location.line.is_some() => location_text(location) + &caller,
        Some(location) => location_text(location) + &paint(DIM, " (line not known)") + &caller,
        None if ["launch", "envrig", envrig::Layer::DENY, envrig::Layer::OPTIONS].contains(&origin.layer.as_str()) => {
            String::new()
        }
        None => paint(DIM, "file and line not known"),
    }
}

/// The layer and the place that put a folder on PATH.
pub fn entry_text(entry: &PathEntry) -> [String; 2] {
    match entry.well_known {
        true => ["envrig".to_owned(), paint(DIM, "a well-known tool folder")],
        false => [text::plain(&entry.origin.layer), place_text(&entry.origin)],
    }
}
