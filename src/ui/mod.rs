//! The server behind `envrig ui`. Its routes and their fields are promised like the rest: add, and never remove.

mod api;
mod assets;
mod browser;
mod changes;
mod console;
mod guard;
mod launch;
mod link;
mod log;
mod panes;
mod reply;
mod routes;

use std::hash::RandomState;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use axum::handler::Handler;
use axum::serve::ListenerExt;
use envrig::host::{AuthKey, Host};
use envrig::{Environment, Options, Rig};
use tokio::sync::Semaphore;

use crate::output::{Failure, Outcome, text};
use link::Links;
use log::Log;
use panes::Panes;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The most bytes in a request's body, and in a socket's message.
const MESSAGE_LIMIT: usize = 64 << 10;

pub struct Start<'a> {
    pub folder: &'a Path,
    pub has_project: bool,
    pub opens_browser: bool,
    pub is_quiet: bool,
}

struct Server {
    /// With the environment that this process was started with.
    launched: Host,
    /// With a new terminal's, if that differs and is known. See [`launch`].
    renewed: OnceLock<Host>,
    /// For fingerprints that reach the page.
    hash_key: RandomState,
    /// `127.0.0.1:PORT`.
    address: String,
    key: AuthKey,
    links: Links,
    panes: Panes,
    /// One permit for each tab that follows changes.
    tabs: Arc<Semaphore>,
    /// Held from reading the settings file to writing it.
    editing: Mutex<()>,
    home: PathBuf,
    /// The folder that the page starts with.
    folder: PathBuf,
    has_project: bool,
}

impl Server {
    /// This may wait for the shell.
    fn host(&self) -> &Host {
        if self.renewed.get().is_none()
            && launch::is_from_a_shell()
            && let Some(launch) = launch::of_a_new_terminal(self.any_folder())
            && let Ok(host) = Host::new(self.launched.contract().clone(), VERSION, Rig::builder().launch(launch))
            && let Ok(host) = host.with_local_url(&format!("http://{}", self.address))
        {
            let _ = self.renewed.set(host);
        }
        self.known_host()
    }

    fn known_host(&self) -> &Host {
        self.renewed.get().unwrap_or(&self.launched)
    }

    /// This may wait for the shell.
    fn rig(&self) -> &Rig {
        self.host().rig()
    }

    /// For a folder. Evaluating Nix can build for minutes, so the page does that only when it is told to.
    fn options(&self) -> Options {
        Options::new().project(self.has_project).evaluate_nix(false)
    }

    /// A folder that exists, for calls that leave the project out.
    fn any_folder(&self) -> &Path {
        self.home.ancestors().find(|folder| folder.is_dir()).unwrap_or(&self.folder)
    }

    /// The launch and the shell, without any project.
    fn base(&self) -> envrig::Result<Environment> {
        self.rig().resolve_with(self.any_folder(), &Options::new().project(false))
    }

    /// A folder as it was typed: `~` is the home folder, and so is the start of a relative path.
    fn folder_from(&self, typed: &str) -> PathBuf {
        let typed = Path::new(typed);
        self.home.join(typed.strip_prefix("~").unwrap_or(typed))
    }
}

/// Serves until the process is told to end, and then ends every pane.
pub fn serve(host: Host, start: &Start) -> Outcome {
    let cannot_serve = |error: io::Error| Failure::new(format!("cannot serve the page on 127.0.0.1: {error}"));
    let folder = usable_folder(start.folder)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_serve)?;
    listener.set_nonblocking(true).map_err(cannot_serve)?;
    let address = listener.local_addr().map_err(cannot_serve)?.to_string();
    let log = Arc::new(Log::start(host.logs()));
    log.write(&format!("serving on {address}"));
    let server = Arc::new(Server {
        launched: host.with_local_url(&format!("http://{address}"))?,
        renewed: OnceLock::new(),
        hash_key: RandomState::new(),
        address,
        key: AuthKey::generate()?,
        links: Links::default(),
        panes: Panes::new(Arc::clone(&log)),
        tabs: Arc::new(Semaphore::new(changes::TAB_LIMIT)),
        editing: Mutex::default(),
        home: std::env::home_dir().unwrap_or_else(|| folder.clone()),
        folder,
        has_project: start.has_project,
    });

    // The runtime with many threads would make every command load the maths library.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_serve)?;
    let outcome = runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener).map_err(cannot_serve)?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let service = routes::answer.with_state(Arc::clone(&server)).into_make_service();
        tokio::spawn(axum::serve(listener, service).into_future());
        let warming = Arc::clone(&server);
        tokio::task::spawn_blocking(move || warming.rig().warm());
        console::attend(&server, start).await
    });
    // A shell that hangs in its start-up must not hold the end up.
    runtime.shutdown_background();
    server.links.withdraw();
    server.panes.close_all();
    log.write("stopped");
    outcome
}

fn usable_folder(folder: &Path) -> Result<PathBuf, Failure> {
    let check = |whole: PathBuf| match whole.metadata()?.is_dir() {
        true => Ok(whole),
        false => Err(io::Error::other("it is not a folder")),
    };
    let whole = std::path::absolute(folder).and_then(check);
    whole.map_err(|error| Failure::new(format!("cannot use the folder {}: {error}", text::short(folder))))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
