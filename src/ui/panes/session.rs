//! One pane, the thread that reads it, and the tab that shows it.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use axum::http::StatusCode;
use envrig::host::{Color, Event, Events, Host, Identity, Pane, PaneOptions};
use serde::Serialize;
use tokio::sync::watch;

use super::output::Output;
use crate::output::{json, text};
use crate::ui::lock;
use crate::ui::log::Log;
use crate::ui::reply::Refusal;

/// Of the colours on either side of a pane's border in `base.css`, the one that is hardest to stand out on.
const LIGHT_BACKGROUND: Color = Color::rgb(0xf3, 0xf4, 0xf6);
const DARK_BACKGROUND: Color = Color::rgb(0x1a, 0x1d, 0x24);
/// What WCAG asks of text.
const READABLE: f64 = 4.5;

pub struct Session {
    pub pane: Pane,
    /// Held during a write, which blocks while the pane's programs read nothing.
    pub keyboard: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
    /// Wakes the reader when the viewer has caught up, or is gone.
    has_room: Condvar,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    output: Output,
    /// The number of the one viewer, and the position that it has drawn.
    viewer: Option<(u64, u64)>,
    viewers_so_far: u64,
    folder: PathBuf,
    machine: Option<String>,
    identity: Option<Identity>,
    /// Why the last report of the identity was refused.
    complaint: Option<String>,
    ended: Option<String>,
}

/// A tab's hold on a pane. While it lasts, the pane runs no faster than that tab draws.
pub struct Viewer {
    pub session: Arc<Session>,
    number: u64,
    start: u64,
    sent: u64,
}

/// What the page shows around a pane.
#[derive(PartialEq, Serialize)]
pub struct Description {
    id: String,
    shell: String,
    folder: String,
    machine: Option<String>,
    identity: Option<Label>,
    complaint: Option<String>,
    ended: Option<String>,
}

/// An identity, with its colours in each theme.
#[derive(PartialEq, Serialize)]
struct Label {
    id: String,
    light: Option<Colors>,
    dark: Option<Colors>,
}

#[derive(PartialEq, Serialize)]
struct Colors {
    border: String,
    text: String,
}

impl Session {
    pub fn start(host: &Host, options: &PaneOptions, log: Arc<Log>) -> Result<Arc<Self>, Refusal> {
        let (pane, events) = host.open(options)?;
        log.write(&format!("pane {} opened: {}, process {}", pane.id(), text::plain(pane.shell()), pane.pid()));
        let state = State { folder: pane.folder().to_owned(), identity: pane.identity().cloned(), ..State::default() };
        let (keyboard, has_room, changed) = (Arc::default(), Condvar::new(), watch::Sender::new(()));
        let session = Arc::new(Self { pane, keyboard, state: Mutex::new(state), has_room, changed });
        let reader = Arc::clone(&session);
        let thread = std::thread::Builder::new().spawn(move || reader.read(events, &log));
        thread.map_err(|error| {
            Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, format!("cannot start a thread: {error}"))
        })?;
        Ok(session)
    }

    fn read(&self, events: Events, log: &Log) {
        for event in events {
            let is_ahead = |state: &mut State| state.viewer.is_some_and(|(_, at)| state.output.is_too_far_ahead_of(at));
            let waited = self.has_room.wait_while(lock(&self.state), is_ahead);
            waited.unwrap_or_else(PoisonError::into_inner).take_in(event);
            self.changed.send_replace(());
        }
        let status = self.pane.wait();
        log.write(&format!("pane {} ended: {status}", self.pane.id()));
        lock(&self.state).ended =
            Some(status.code().map_or_else(|| status.to_string(), |code| format!("status {code}")));
        self.changed.send_replace(());
    }

    pub fn close(&self) {
        self.dismiss(|_| true);
        self.pane.close();
    }

    /// Takes the pane from whichever tab showed it. Also returns how many of the bytes to come were drawn before.
    pub fn view(self: Arc<Self>) -> (Viewer, u64) {
        let mut state = lock(&self.state);
        state.viewers_so_far += 1;
        let (number, start, drawn_before) = (state.viewers_so_far, state.output.start(), state.output.drawn_before());
        state.viewer = Some((number, start));
        drop(state);
        self.changed.send_replace(());
        (Viewer { session: self, number, start, sent: start }, drawn_before)
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn describe(&self) -> Description {
        let state = lock(&self.state);
        let label = |identity: &Identity| Label {
            id: identity.id().to_owned(),
            light: colors(identity, LIGHT_BACKGROUND),
            dark: colors(identity, DARK_BACKGROUND),
        };
        Description {
            id: self.pane.id().to_owned(),
            shell: json::string(self.pane.shell()),
            folder: json::string(&state.folder),
            machine: state.machine.clone(),
            identity: state.identity.as_ref().map(label),
            complaint: state.complaint.clone(),
            ended: state.ended.clone(),
        }
    }

    fn dismiss(&self, is_meant: impl FnOnce(u64) -> bool) {
        lock(&self.state).viewer.take_if(|(number, _)| is_meant(*number));
        self.has_room.notify_one();
        self.changed.send_replace(());
    }
}

impl State {
    fn take_in(&mut self, event: Event) {
        match event {
            Event::Output(bytes) => self.output.push(&bytes),
            Event::Folder(folder) => (self.folder, self.machine) = (folder, None),
            Event::RemoteFolder { machine, folder, .. } => (self.folder, self.machine) = (folder, Some(machine)),
            Event::Identity(identity) => (self.identity, self.complaint) = (identity, None),
            Event::BadIdentity(error) => self.complaint = Some(error.to_string()),
            _ => {}
        }
    }
}

impl Viewer {
    /// The next output, which is empty if there is none yet. `None` once the pane is closed or another tab has it.
    pub fn next_piece(&mut self) -> Option<Vec<u8>> {
        let state = lock(&self.session.state);
        state.viewer.filter(|(number, _)| *number == self.number)?;
        let piece = state.output.piece(self.sent);
        self.sent += piece.len() as u64;
        Some(piece)
    }

    /// The tab has drawn `count` bytes in all.
    pub fn has_drawn(&self, count: u64) {
        let (position, mut state) = (self.start.saturating_add(count).min(self.sent), lock(&self.session.state));
        if state.viewer.is_some_and(|(number, at)| number == self.number && at < position) {
            state.viewer = Some((self.number, position));
            state.output.mark_drawn(position);
            self.session.has_room.notify_one();
        }
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.session.dismiss(|number| number == self.number);
    }
}

/// The border, and the colour of the name on a label of that colour.
fn colors(identity: &Identity, background: Color) -> Option<Colors> {
    let border = identity.border(background)?;
    let (white, black) = (Color::rgb(255, 255, 255), Color::rgb(0, 0, 0));
    let text = identity.text_color().into_iter().chain([white]).find(|text| text.contrast(border) >= READABLE);
    Some(Colors { border: border.to_string(), text: text.unwrap_or(black).to_string() })
}
