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
use envrig::{Environment, Options, Rig, Settings, Subscription};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::Server;
use super::api::folder::checked_at;
use super::reply::{Arguments, Refusal};

pub const TAB_LIMIT: usize = 16;
const INTERVAL: Duration = Duration::from_millis(700);

/// What the page shows beyond values, so that a watch does not report it: the settings, and the lines of a layer
/// that ran again.
type Stamp = Option<(Settings, Vec<Option<u64>>)>;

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
    let (mut chosen, mut follower) = (None::<PathBuf>, Follower::default());
    let (mut panes, mut ticks) = (server.panes.changes(), tokio::time::interval(INTERVAL));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut looking = JoinSet::new();
    loop {
        let topic = tokio::select! {
            () = changed.notified() => "environment",
            Ok(()) = panes.changed() => "panes",
            _ = ticks.tick(), if looking.is_empty() => {
                let (server, folder, changed) = (Arc::clone(&server), chosen.clone(), Arc::clone(&changed));
                let mut follower = std::mem::take(&mut follower);
                looking.spawn_blocking(move || {
                    follower.look(&server, folder.as_deref(), &changed);
                    follower
                });
                continue;
            }
            Some(looked) = looking.join_next() => {
                follower = looked.ok()?;
                continue;
            }
            message = socket.recv() => {
                if let Message::Text(text) = message?.ok()? {
                    chosen = Some(server.folder_from(Arguments::parse(text.as_bytes()).ok()?.text("folder").ok()?));
                    ticks.reset_immediately();
                }
                continue;
            }
        };
        socket.send(Message::text(topic)).await.ok()?;
    }
}

/// What one tab was last told of.
#[derive(Default)]
struct Follower {
    /// The folder that is watched, and whether that is with a new terminal's launch.
    watched: Option<(Option<PathBuf>, bool)>,
    watches: Vec<Subscription>,
    stamps: [Stamp; 2],
    files: ProjectFiles,
}

impl Follower {
    /// This may wait for the shell.
    fn look(&mut self, server: &Server, folder: Option<&Path>, changed: &Arc<Notify>) {
        let rig = if self.watched.is_none() { server.rig() } else { server.known_host().rig() };
        let wanted = Some((folder.map(Path::to_owned), server.renewed.get().is_some()));
        if self.watched != wanted {
            let watch = |folder: &Path, options: Options| {
                let changed = Arc::clone(changed);
                rig.watch(folder, &options, move |_| changed.notify_one()).ok()
            };
            let of_shell = watch(server.any_folder(), Options::new().project(false));
            self.watches = of_shell.into_iter().chain(folder.and_then(|it| watch(it, server.options()))).collect();
            (self.watched, self.files) = (wanted, ProjectFiles::default());
        }
        // A layer that goes out of date is news too: the page then says that it is loading.
        let stamps = stamps_of(server, rig, folder);
        let has_shell = stamps[0].is_some();
        if stamps != self.stamps {
            // New hooks or a new tool may make other files count.
            self.files.of_folders.clear();
            self.stamps = stamps;
            changed.notify_one();
        }
        if has_shell && folder.is_some_and(|folder| self.files.have_changed(rig, folder, &server.home)) {
            changed.notify_one();
        }
    }
}

/// A project's files, which the page shows also where no layer reads them: while they wait, or are denied.
#[derive(Default)]
struct ProjectFiles {
    files: Vec<PathBuf>,
    of_files: Vec<Option<(SystemTime, u64)>>,
    of_folders: Vec<Option<(SystemTime, u64)>>,
}

impl ProjectFiles {
    fn have_changed(&mut self, rig: &Rig, folder: &Path, home: &Path) -> bool {
        let stamp = |path: &Path| path.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok();
        // Listing them starts direnv and mise, so that is done only when a folder has gained or lost a name.
        let above = folder.ancestors().skip(1).take_while(|above| !home.starts_with(above));
        let of_folders: Vec<_> = [folder].into_iter().chain(above).map(stamp).collect();
        let mut files = self.files.clone();
        if of_folders != self.of_folders {
            files = rig.project(folder).into_iter().flat_map(|project| project.files).map(|file| file.path).collect();
        }
        let of_files: Vec<_> = files.iter().map(|file| stamp(file)).collect();
        let has_changed = files != self.files || of_files != self.of_files;
        *self = Self { files, of_files, of_folders };
        has_changed
    }
}

/// From the cache alone. There is none while a layer is out of date.
fn stamps_of(server: &Server, rig: &Rig, folder: Option<&Path>) -> [Stamp; 2] {
    let stamp = |found: Environment| (found.settings().clone(), found.layers().iter().map(checked_at).collect());
    let cached = |folder: &Path, options: Options| rig.cached(folder, &options).ok().flatten().map(stamp);
    [cached(server.any_folder(), Options::new().project(false)), folder.and_then(|it| cached(it, server.options()))]
}
