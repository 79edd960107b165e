//! A shell on a pseudo-terminal.
//!
//! [`prepare`] turns the app's [`options`] into a shell that is ready to start, with the [`variables`] of a pane.
//! `terminal` starts it, and [`osc`] finds the reports in its output. The project's [`layers`] reach the shell's script
//! as [`records`], through the pane's private folder in [`delivery`]. The scripts are in each shell's own folder.

mod delivery;
mod layers;
mod options;
mod osc;
mod prepare;
mod records;
#[cfg_attr(unix, path = "terminal_unix.rs")]
#[cfg_attr(windows, path = "terminal_windows.rs")]
mod terminal;
mod variables;

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

pub use options::PaneOptions;
pub use osc::{Event, Scanner};
use prepare::PreparedShell;
use terminal::Terminal;

use super::{Host, Identity};
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};

const READ_SIZE: usize = 64 << 10;

/// Which terminal a shell runs on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TerminalKind {
    /// A pseudo-terminal of its own.
    New,
    /// The one that this process runs on.
    Callers,
}

/// A running shell. Any thread may use it, so share it in an `Arc`. Dropping it [closes](Self::close) it on another
/// thread, without waiting. A host that is about to exit calls `close` itself.
pub struct Pane {
    terminal: Terminal,
    status: Arc<OnceLock<ExitStatus>>,
    id: String,
    shell: PathBuf,
    folder: PathBuf,
    identity: Option<Identity>,
    registration_id: Option<String>,
    has_integration: bool,
    layers: layers::LayerStatus,
}

/// A pane's output and reports, in order. `next` blocks, and gives `None` once the pane has ended and all is read.
///
/// Nothing is read ahead: while no one calls `next`, the programs in the pane wait, and no memory grows.
pub struct Events {
    output: terminal::Output,
    scanner: Scanner,
    buffer: Vec<u8>,
    reports: std::vec::IntoIter<Event>,
}

pub(super) fn open(host: &Host, options: &PaneOptions) -> Result<(Pane, Events)> {
    let mut prepared = PreparedShell::new(host, options, TerminalKind::New)?;
    let (status, private) = (Arc::new(OnceLock::new()), prepared.private.take());
    let (ended, has_integration) = (Arc::clone(&status), private.is_some());
    let on_end = move |status| {
        drop(private);
        let _ = ended.set(status);
    };
    let (columns, rows) = options.size.unwrap_or((80, 24));
    let (terminal, output) = Terminal::start(&prepared, columns.max(1), rows.max(1), on_end)
        .map_err(|error| prepared.cannot_start(error))?;
    let PreparedShell { program: shell, folder, id, identity, status: layers, banner, .. } = prepared;
    let registration_id = identity.as_ref().map(|identity| identity.id().to_owned()).or_else(|| legacy_id(host));
    let pane = Pane { terminal, status, id, shell, folder, identity, registration_id, has_integration, layers };
    let banner = (!banner.is_empty()).then(|| Event::Output(banner.replace('\n', "\r\n").into()));
    let (scanner, reports) = (Scanner::new(&host.contract), Vec::from_iter(banner).into_iter());
    Ok((pane, Events { output, scanner, buffer: vec![0; READ_SIZE], reports }))
}

pub(super) fn run_here(host: &Host, options: &PaneOptions) -> Result<ExitStatus> {
    let prepared = PreparedShell::new(host, options, TerminalKind::Callers)?;
    eprint!("{}", prepared.banner);
    let mut command = prepared.command();
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Signal, set_parent_process_death_signal};
        // Left alone, it would fight the outer shell for the terminal.
        let hang_up_with_the_host = || Ok(set_parent_process_death_signal(Some(Signal::HUP))?);
        // SAFETY: one system call.
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, hang_up_with_the_host) };
    }
    let mut shell = command.spawn().map_err(|error| prepared.cannot_start(error))?;
    #[cfg(unix)]
    {
        prepared.status.set_shell(Some(shell.id()));
        terminal::wait_for_exit(rustix::process::Pid::from_child(&shell));
        prepared.status.set_shell(None);
    }
    shell.wait().map_err(|error| prepared.cannot_start(error))
}

/// The id that the app was launched with under its former name, unless that is an outer pane's.
fn legacy_id(host: &Host) -> Option<String> {
    let launch = Some(host.rig.0.launch()).filter(|launch| launch.get(host.contract.prefix()).is_none())?;
    let id = launch.get(host.contract.legacy_name("AGENT_ID")?)?.to_str()?;
    host.contract.require("AGENT_ID", id).ok().map(|()| id.to_owned())
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name("envrig".into()).spawn(work).map(drop)
}

impl Pane {
    /// Types into the pane. It blocks while the terminal's input is full, so keep reading [`Events`] meanwhile.
    ///
    /// # Errors
    /// The pane has ended.
    pub fn write(&self, input: &[u8]) -> Result<()> {
        self.terminal
            .write(input)
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot write to the pane: {error}")))
    }

    /// Changes the size, and tells the program in the foreground. A zero counts as one.
    ///
    /// # Errors
    /// The system refuses.
    pub fn resize(&self, columns: u16, rows: u16) -> Result<()> {
        let resized = self.terminal.resize(columns.max(1), rows.max(1));
        resized.map_err(|error| Error::new(ErrorKind::Io, format!("cannot resize the pane: {error}")))
    }

    /// Waits until the shell has ended. If it ends by itself, a `nohup` job of its goes on, as in any terminal.
    pub fn wait(&self) -> ExitStatus {
        *self.status.wait()
    }

    /// How the shell ended, if it has.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.status.get().copied()
    }

    /// Hangs up the shell and all that it started, kills what is left two seconds later, and waits for that.
    /// A daemon that has left both the pane's session and its tree, such as a tmux server, stays.
    pub fn close(&self) -> ExitStatus {
        self.terminal.end();
        self.wait()
    }

    /// `<APP>_BLOCKID`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The shell's process.
    pub fn pid(&self) -> u32 {
        self.terminal.pid()
    }

    /// The shell that was started.
    pub fn shell(&self) -> &Path {
        &self.shell
    }

    /// The folder that it opened in. [`Event::Folder`] tells of later ones.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The identity that it opened with. [`Event::Identity`] tells of later ones.
    pub fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    /// The id to route messages by: the identity's, else the legacy `AGENT_ID` that the app was launched with, which
    /// the shell never sees.
    pub fn registration_id(&self) -> Option<&str> {
        self.registration_id.as_deref()
    }

    /// Whether the shell was started with the integration.
    pub fn has_integration(&self) -> bool {
        self.has_integration
    }

    /// What the user should know so far: a missing shell, and once the layers are ready, their diagnostics.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.layers.diagnostics()
    }

    /// Whether the layers are still being resolved. Once this is false, [`diagnostics`](Self::diagnostics) is complete,
    /// and the next command of a shell with integration has the layers.
    pub fn is_loading(&self) -> bool {
        self.layers.is_loading()
    }
}

impl Drop for Pane {
    fn drop(&mut self) {
        self.terminal.end_in_background();
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.reports.next().or_else(|| {
            let length = self.output.read(&mut self.buffer)?;
            self.reports = self.scanner.feed(&self.buffer[..length]).into_iter();
            Some(Event::Output(self.buffer[..length].to_vec()))
        })
    }
}

impl fmt::Debug for Pane {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pane").field("id", &self.id).field("shell", &self.shell).finish_non_exhaustive()
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Events").finish_non_exhaustive()
    }
}
