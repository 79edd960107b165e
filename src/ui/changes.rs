//! The socket that tells a tab when to ask again. It carries no names and no values.
//!
//! The tab sends `{"folder": …}` whenever it chooses one, and gets `environment` or `panes`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::extract::WebSocketUpgrade;
use axum::extract::ws::{Message, WebSocket};
use axum::http::StatusCode;
use axum::response::Response;
use envrig::{Environment, Options, Settings, Subscription};
use tokio::sync::Notify;

use super::Server;
use super::reply::{Arguments, Refusal};

pub const TAB_LIMIT: usize = 16;
const INTERVAL: Duration = Duration::from_millis(700);

/// What the page shows beyond values, so that a watch does not report it: the settings, and the lines of a layer
/// that ran again.
type Stamp = Option<(Settings, Vec<Option<SystemTime>>)>;

pub fn accept(server: Arc<Server>, upgrade: WebSocketUpgrade) -> Result<Response, Refusal> {
    let too_many = |_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, format!("{TAB_LIMIT} tabs may be open at most"));
    let permit = Arc::clone(&server.tabs).try_acquire_owned().map_err(too_many)?;
    Ok(upgrade.on_upgrade(async move |socket| {
        tell(server, socket).await;
        drop(permit);
    }))
}

async fn tell(server: Arc<Server>, mut socket: WebSocket) -> Option<()> {
    let changed = Arc::new(Notify::new());
    let watch = |folder: &Path, options: &Options| -> Option<Subscription> {
        let changed = Arc::clone(&changed);
        server.rig().watch(folder, options, move |_| changed.notify_one()).ok()
    };
    let _shell_watch = watch(server.any_folder(), &Options::new().project(false));
    let (mut chosen, mut stamps) = (None::<(PathBuf, Option<Subscription>)>, [None, None]);
    let (mut panes, mut ticks) = (server.panes.changes(), tokio::time::interval(INTERVAL));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let topic = tokio::select! {
            () = changed.notified() => "environment",
            Ok(()) = panes.changed() => "panes",
            _ = ticks.tick() => {
                let (server, folder) = (Arc::clone(&server), chosen.as_ref().map(|(folder, _)| folder.clone()));
                let now = tokio::task::spawn_blocking(move || stamps_of(&server, folder.as_deref())).await.ok()?;
                // A layer that goes out of date is news too: the page then says that it is loading.
                if now == stamps {
                    continue;
                }
                stamps = now;
                "environment"
            }
            message = socket.recv() => {
                if let Message::Text(text) = message?.ok()? {
                    let folder = server.folder_from(Arguments::parse(text.as_bytes()).ok()?.text("folder").ok()?);
                    chosen = Some((folder.clone(), watch(&folder, &server.options())));
                }
                continue;
            }
        };
        socket.send(Message::text(topic)).await.ok()?;
    }
}

/// From the cache alone. There is none while a layer is out of date.
fn stamps_of(server: &Server, folder: Option<&Path>) -> [Stamp; 2] {
    let stamp =
        |found: Environment| (found.settings().clone(), found.layers().iter().map(|it| it.computed_at()).collect());
    let cached = |folder: &Path, options: Options| server.rig().cached(folder, &options).ok().flatten().map(stamp);
    [cached(server.any_folder(), Options::new().project(false)), folder.and_then(|it| cached(it, server.options()))]
}
