//! One pane, the thread that reads it, and the tab that shows it.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use axum::http::StatusCode;
use envrig::Diagnostic;
use envrig::host::{Color, Event, Events, Host, Identity, Pane, PaneOptions};
use serde::Serialize;
use tokio::sync::watch;

use super::output::{Output, Recording, Resize};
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

struct State {
    output: Output,
    /// The number of the one viewer.
    viewer: Option<u64>,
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
    /// What had been drawn when the tab came, until that is sent.
    recording: Vec<u8>,
    replayed: u64,
    /// The position of the output that follows the recording.
    start: u64,
    sent: u64,
}

/// How a tab catches up. It draws at the sizes that the pane had, and only then changes to its own.
#[derive(Serialize)]
pub struct Replay {
    /// The length of the recording.
    replayed: u64,
    /// That, and the output that had come already.
    backlog: u64,
    columns: usize,
    rows: usize,
    resizes: Vec<Resize>,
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
    loading: bool,
    diagnostics: Vec<Problem>,
}

#[derive(PartialEq, Serialize)]
struct Problem {
    code: String,
    message: String,
    fix: Option<String>,
    failure: bool,
}

impl From<Diagnostic> for Problem {
    fn from(it: Diagnostic) -> Self {
        let (code, message, fix) = (it.code().to_owned(), it.message().to_owned(), it.fix().map(str::to_owned));
        Self { code, message, fix, failure: it.is_failure() }
    }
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

impl Description {
    pub fn is_loading(&self) -> bool {
        self.loading
    }
}

impl Session {
    pub fn start(
        host: &Host,
        options: PaneOptions,
        (columns, rows): (u16, u16),
        log: Arc<Log>,
    ) -> Result<Arc<Self>, Refusal> {
        let (pane, events) = host.open(&options.size(columns, rows))?;
        log.write(&format!("pane {} opened: {}, process {}", pane.id(), text::plain(pane.shell()), pane.pid()));
        let state = State {
            output: Output::new(columns, rows),
            viewer: None,
            viewers_so_far: 0,
            folder: pane.folder().to_owned(),
            machine: None,
            identity: pane.identity().cloned(),
            complaint: None,
            ended: None,
        };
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
            let is_ahead = |state: &mut State| state.viewer.is_some() && state.output.is_full();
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

    /// Takes the pane from whichever tab showed it.
    pub fn view(self: Arc<Self>) -> (Viewer, Replay) {
        let mut state = lock(&self.state);
        state.viewers_so_far += 1;
        state.viewer = Some(state.viewers_so_far);
        let (number, output) = (state.viewers_so_far, &state.output);
        let (start, Recording { size: (columns, rows), bytes, resizes }) = (output.drawn(), output.recording());
        let replayed = bytes.len() as u64;
        let replay = Replay { replayed, backlog: replayed + output.end() - start, columns, rows, resizes };
        drop(state);
        self.changed.send_replace(());
        (Viewer { session: self, number, recording: bytes, replayed, start, sent: start }, replay)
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
            // In this order: once the loading is over, the diagnostics are complete.
            loading: self.pane.is_loading(),
            diagnostics: self.pane.diagnostics().into_iter().map(Problem::from).collect(),
        }
    }

    fn dismiss(&self, is_meant: impl FnOnce(u64) -> bool) {
        lock(&self.state).viewer.take_if(|number| is_meant(*number));
        self.has_room.notify_one();
        self.changed.send_replace(());
    }
}

impl State {
    fn take_in(&mut self, event: Event) {
        match event {
            Event::Output(bytes) => {
                self.output.push(&bytes);
                if self.viewer.is_none() {
                    self.output.make_room();
                }
            }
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
        if state.viewer != Some(self.number) {
            return None;
        }
        if !self.recording.is_empty() {
            return Some(std::mem::take(&mut self.recording));
        }
        let piece = state.output.piece(self.sent);
        self.sent += piece.len() as u64;
        Some(piece)
    }

    /// The tab has drawn `count` bytes in all.
    pub fn has_drawn(&self, count: u64) {
        let position = self.start.saturating_add(count.saturating_sub(self.replayed)).min(self.sent);
        let mut state = lock(&self.session.state);
        if state.viewer == Some(self.number) {
            state.output.mark_drawn(position);
            self.session.has_room.notify_one();
        }
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        let mut state = lock(&self.session.state);
        if state.viewer == Some(self.number) {
            state.output.resize(columns, rows);
            let _ = self.session.pane.resize(columns, rows);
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
