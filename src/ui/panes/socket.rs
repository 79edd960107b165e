//! A pane's socket. Binary messages are the terminal's bytes, and each side waits for the other to take them.
//!
//! | from the tab | |
//! |---|---|
//! | `{"drawn": N}` | it has drawn N bytes of this socket in all |
//! | `{"columns": C, "rows": R}` | its size |
//!
//! | from the server | |
//! |---|---|
//! | `{"replayed": N, "backlog": B, "columns": C, "rows": R, "resizes": […]}` | first: N bytes restore the screen, starting at this size. Each resize has `at`, `columns` and `rows`. The tab takes its own size after B bytes |
//! | `{"pane": …}` | the folder, the identity, the state of the layers, or the end |
//! | `{"typed": true}` | the last input is in the terminal |

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::WebSocketUpgrade;
use axum::extract::ws::{Message, WebSocket};
use axum::response::Response;
use serde::Serialize;
use tokio::task::JoinSet;

use super::session::{Description, Session, Viewer};
use crate::ui::reply::{Arguments, Json};

/// How often to look whether the layers are ready, which no output need show.
const WHILE_LOADING: Duration = Duration::from_millis(100);

/// A text message from the server.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum News<'a> {
    Pane(&'a Description),
    Typed(bool),
}

pub fn accept(session: Arc<Session>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(async move |mut socket| {
        relay(session, &mut socket).await;
        let _ = socket.send(Message::Close(None)).await;
    })
}

async fn relay(session: Arc<Session>, socket: &mut WebSocket) -> Option<()> {
    let mut changes = session.changes();
    let (mut viewer, replay) = session.view();
    let (mut described, mut typing) = (None::<Description>, JoinSet::new());
    let mut ticks = tokio::time::interval(WHILE_LOADING);
    tell(socket, replay).await?;
    loop {
        tokio::select! {
            _ = changes.changed() => {
                let piece = viewer.next_piece()?;
                if !piece.is_empty() {
                    socket.send(Message::binary(piece)).await.ok()?;
                    changes.mark_changed();
                }
                let description = viewer.session.describe();
                if described.as_ref() != Some(&description) {
                    tell(socket, News::Pane(&description)).await?;
                    described = Some(description);
                }
            }
            _ = ticks.tick(), if described.as_ref().is_none_or(Description::is_loading) => changes.mark_changed(),
            Some(_) = typing.join_next() => tell(socket, News::Typed(true)).await?,
            message = socket.recv() => match message?.ok()? {
                Message::Binary(input) => {
                    // A tab that does not wait for `typed` is made to.
                    if typing.join_next().await.is_some() {
                        tell(socket, News::Typed(true)).await?;
                    }
                    typing.spawn(type_into(Arc::clone(&viewer.session), input));
                }
                Message::Text(text) => obey(&viewer, &Arguments::parse(text.as_bytes()).ok()?),
                Message::Close(_) => return None,
                _ => {}
            },
        }
    }
}

async fn tell(socket: &mut WebSocket, news: impl Serialize) -> Option<()> {
    socket.send(Message::text(Json::of(&news).0)).await.ok()
}

async fn type_into(session: Arc<Session>, input: Bytes) {
    let keyboard = Arc::clone(&session.keyboard).lock_owned().await;
    // A write fails only once the pane has ended, which the tab is told anyway.
    let _ = tokio::task::spawn_blocking(move || drop((session.pane.write(&input), keyboard))).await;
}

fn obey(viewer: &Viewer, message: &Arguments) {
    if let Some(count) = message.number("drawn") {
        viewer.has_drawn(count);
    }
    if let Some((columns, rows)) = message.size() {
        viewer.resize(columns, rows);
    }
}
