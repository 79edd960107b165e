//! The open panes. They belong to the server, so they outlive a reload of the tab.

mod output;
mod screen;
mod session;
pub mod socket;

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use envrig::host::{Host, PaneOptions};
use tokio::sync::watch;

use super::lock;
use super::log::Log;
use super::reply::Refusal;
pub use session::Description;
use session::Session;

pub const LIMIT: usize = 12;

pub struct Panes {
    /// Oldest first.
    sessions: Mutex<Vec<Arc<Session>>>,
    /// False once the server ends. Held while a pane opens, so that none slips past the limit or the end.
    may_open: Mutex<bool>,
    changed: watch::Sender<()>,
    log: Arc<Log>,
}

impl Panes {
    pub fn new(log: Arc<Log>) -> Self {
        Self { sessions: Mutex::default(), may_open: Mutex::new(true), changed: watch::Sender::new(()), log }
    }

    /// Tells when a pane opens or closes.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        lock(&self.sessions).clone()
    }

    pub fn find(&self, id: &str) -> Result<Arc<Session>, Refusal> {
        let found = lock(&self.sessions).iter().find(|session| session.pane.id() == id).cloned();
        found.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "that pane is closed"))
    }

    pub fn open(&self, host: &Host, options: PaneOptions, size: (u16, u16)) -> Result<Arc<Session>, Refusal> {
        let may_open = lock(&self.may_open);
        if !*may_open {
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping"));
        }
        if lock(&self.sessions).len() >= LIMIT {
            let message = format!("{LIMIT} panes may be open at most. Close one first");
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        let session = Session::start(host, options, size, Arc::clone(&self.log))?;
        lock(&self.sessions).push(Arc::clone(&session));
        self.changed.send_replace(());
        Ok(session)
    }

    /// Returns once its processes have ended. It stays listed until then, so that the server's end waits for it too.
    pub fn close(&self, id: &str) -> Result<(), Refusal> {
        self.find(id)?.close();
        lock(&self.sessions).retain(|session| session.pane.id() != id);
        self.changed.send_replace(());
        Ok(())
    }

    /// Side by side, since each may take seconds.
    pub fn close_all(&self) {
        *lock(&self.may_open) = false;
        let sessions = self.all();
        std::thread::scope(|scope| {
            for session in &sessions {
                if std::thread::Builder::new().spawn_scoped(scope, || session.close()).is_err() {
                    session.close();
                }
            }
        });
    }
}
