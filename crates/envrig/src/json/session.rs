//! `envrig session list`.

use std::time::UNIX_EPOCH;

use serde::Serialize;

use super::{Report, text};

/// The fields of `envrig session list`.
#[derive(Debug, Clone, Serialize)]
pub struct Sessions {
    sessions: Vec<Session>,
}

#[derive(Debug, Clone, Serialize)]
struct Session {
    name: String,
    folder: String,
    last_used: u64,
}

/// `envrig session list`.
pub fn sessions(all: &[crate::SessionInfo]) -> Report<Sessions> {
    let shape = |session: &crate::SessionInfo| Session {
        name: text(&session.name),
        folder: text(&session.folder),
        last_used: session.last_used.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
    };
    Report::new(Sessions { sessions: all.iter().map(shape).collect() }, &[])
}
