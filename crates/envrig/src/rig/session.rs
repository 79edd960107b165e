//! Command lines that go on where the last one ended.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use super::Rig;
use crate::model::bytes;
use crate::model::ends::Ends;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::resolve::command_line::CommandLine;
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::resolve::session::{self, Saved};
use crate::sys::paths;
use crate::sys::process::line;

/// A shell's folder, variables, functions and aliases from line to line, with no process that stays.
///
/// It is the session of `envrig run --session` with the same name. Clones and threads may run lines at once.
///
/// ```no_run
/// let session = envrig::Rig::from_process()?.session("task-7").options(envrig::Options::new().agent(true));
/// session.run("cd ~/app && source .venv/bin/activate")?;
/// let done = session.run("pytest -q")?;
/// println!("{} in {}", String::from_utf8_lossy(&done.output), done.folder.display());
/// # Ok::<(), envrig::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Session {
    rig: Rig,
    name: OsString,
    options: Options,
}

/// One of [`Rig::sessions`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SessionInfo {
    /// As it was given.
    pub name: OsString,
    /// Where its next line starts.
    pub folder: PathBuf,
    /// When a line last ended in it.
    pub last_used: SystemTime,
}

impl Rig {
    /// The session of this name, which may be any text. A new one starts in the current folder.
    pub fn session(&self, name: impl Into<OsString>) -> Session {
        Session { rig: self.clone(), name: name.into(), options: Options::new() }
    }

    /// The sessions that are stored, by name.
    pub fn sessions(&self) -> Vec<SessionInfo> {
        let all = session::all(&self.0.cache.store).into_iter();
        let mut all: Vec<_> =
            all.map(|(it, last_used)| SessionInfo { name: it.name, folder: it.folder, last_used }).collect();
        all.sort_by(|one, other| one.name.cmp(&other.name));
        all
    }
}

impl Session {
    /// The options for each line's layers.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// Where its next line starts. `None` if it has not begun.
    pub fn folder(&self) -> Option<PathBuf> {
        session::load(&self.rig.0.cache.store, &self.name).map(|saved| saved.folder)
    }

    /// Has its next line start in `folder`.
    ///
    /// # Errors
    /// The folder is not there.
    pub fn move_to(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = paths::absolute_folder(&paths::expand_tilde(folder.as_ref(), &self.rig.0.places().home))?;
        self.update(|saved| saved.folder.clone_from(&folder));
        Ok(())
    }

    /// A failure to write is reported when a line ends. This process has the change anyway.
    fn update(&self, change: impl FnOnce(&mut Saved)) {
        let _ = session::update(&self.rig.0.cache.store, &self.name, |saved| {
            let mut saved = saved.unwrap_or_else(|| Saved::new(&self.name, Path::new("")));
            change(&mut saved);
            Some(saved)
        });
    }

    /// The current layers for its folder, with what its lines have changed. See also [`Rig::command_line`].
    ///
    /// # Errors
    /// As for [`Rig::resolve_with`].
    pub fn resolve(&self) -> Result<Environment> {
        let load = || session::load(&self.rig.0.cache.store, &self.name);
        let mut saved = load();
        if saved.is_none() {
            let here = paths::absolute_folder(Path::new("."))?;
            self.update(|saved| saved.folder = if saved.folder.is_absolute() { saved.folder.clone() } else { here });
            saved = load();
        }
        let mut saved = saved.ok_or_else(|| Error::new(ErrorKind::Io, "the session was ended as it began"))?;
        let folder = saved.folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(&saved.folder).to_owned();
        let mut environment = self.rig.resolve_with(&folder, &self.options)?;
        let has_moved = folder != saved.folder;
        let gone = has_moved.then(|| {
            let (gone, left) = (bytes::shown(&saved.folder), bytes::shown(&folder));
            Diagnostic::failure("folder-gone", format!("the session's folder {gone} is gone, so it goes on in {left}"))
        });
        saved.folder = folder;
        if load().is_none() {
            let message = "the session held a value that the settings no longer let envrig store, so it starts anew";
            environment.diagnostics.push(Diagnostic::warning("session-not-saved", message));
            saved = Saved::new(&self.name, &saved.folder);
            self.update(|stored| *stored = saved.clone());
        }
        environment = session::enter(&self.rig.0, saved, environment);
        environment.diagnostics.extend(gone);
        if let Some(it) = &environment.session {
            if has_moved {
                self.update(|saved| saved.folder.clone_from(&it.saved.folder));
            }
            if self.options.agent && it.warned != it.saved.warned {
                self.update(|saved| saved.warned.extend(&it.warned));
            }
        }
        Ok(environment)
    }

    /// Runs a line to its end, with no input and no terminal. A job that it leaves in the background lives on.
    ///
    /// # Errors
    /// As for [`Rig::resolve_with`] and [`Rig::command_line`], or the shell cannot start. A line that fails is no error.
    pub fn run(&self, line: impl Into<CommandLine>) -> Result<Finished> {
        self.run_with(line, RunOptions::new())
    }

    /// [`run`](Self::run), with a time limit, a way to cancel, or a listener for the output.
    ///
    /// # Errors
    /// As for `run`.
    pub fn run_with(&self, line: impl Into<CommandLine>, mut options: RunOptions<'_>) -> Result<Finished> {
        let deadline = options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let must_end = || options.cancel.is_cancelled() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let environment = self.resolve()?;
        let mut prepared = self.rig.command_line(&environment, &line.into())?;
        let mut output = Ends::new(options.output_limit);
        let mut take = |chunk: &[u8]| {
            output.push(chunk);
            options.on_output.iter_mut().for_each(|listener| listener(chunk));
        };
        let ended = line::run(&mut prepared.command, &prepared.handed_down, &must_end, &mut take)
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot run the line: {error}")))?;
        let mut diagnostics = [environment.diagnostics(), &prepared.diagnostics].concat();
        let was_killed = ended.is_none_or(|status| status.code().is_none());
        let folder = prepared.save_session(was_killed).unwrap_or_else(|warning| {
            diagnostics.push(warning);
            None
        });
        let cancelled = ended.is_none() && options.cancel.is_cancelled();
        let (output, omitted) = output.finish();
        let start = environment.session.as_ref().map_or(environment.folder(), |session| &session.saved.folder);
        Ok(Finished {
            output,
            omitted,
            status: ended.map(line::number_of),
            timed_out: ended.is_none() && !cancelled,
            cancelled,
            folder: folder.unwrap_or_else(|| start.to_owned()),
            diagnostics,
        })
    }

    /// Forgets it. The next line of this name starts a new one. Returns whether it had begun.
    pub fn end(&self) -> bool {
        session::end(&self.rig.0.cache.store, &self.name)
    }
}

/// Ends a running line from another thread. Clones are the same switch.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// One that is not yet used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends each line that has this switch, and all that it has started.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

type OnOutput<'a> = Box<dyn FnMut(&[u8]) + 'a>;

/// Options for [`Session::run_with`].
#[must_use]
pub struct RunOptions<'a> {
    timeout: Option<Duration>,
    cancel: Cancel,
    output_limit: usize,
    on_output: Option<OnOutput<'a>>,
}

impl Default for RunOptions<'_> {
    fn default() -> Self {
        Self { timeout: None, cancel: Cancel::new(), output_limit: 1 << 20, on_output: None }
    }
}

impl<'a> RunOptions<'a> {
    /// No time limit, and 1 MiB of output.
    pub fn new() -> Self {
        Self::default()
    }

    /// After this long, the line and all that it has started are ended. The session stays as it was.
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(limit), ..self }
    }

    /// Lets `switch` end the line, as the time limit would.
    pub fn cancel_by(self, switch: &Cancel) -> Self {
        Self { cancel: switch.clone(), ..self }
    }

    /// How many bytes of the output are kept: half from its start, and half from its end.
    pub fn output_limit(self, bytes: usize) -> Self {
        Self { output_limit: bytes, ..self }
    }

    /// Gives `listener` all of the output as it comes, on the calling thread.
    pub fn on_output(self, listener: impl FnMut(&[u8]) + 'a) -> Self {
        Self { on_output: Some(Box::new(listener)), ..self }
    }
}

impl fmt::Debug for RunOptions<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("RunOptions");
        fields.field("timeout", &self.timeout).field("output_limit", &self.output_limit).finish_non_exhaustive()
    }
}

/// How a line has ended.
#[derive(Clone)]
#[non_exhaustive]
pub struct Finished {
    /// stdout and stderr, in the order of writing. Past the limit, a line in the middle says how much is left out.
    pub output: Vec<u8>,
    /// How many bytes are left out.
    pub omitted: u64,
    /// As a shell gives it, so 128 and the number for a signal. `None` after the time limit, or if it was cancelled.
    pub status: Option<i32>,
    /// The time limit ended it.
    pub timed_out: bool,
    /// A [`Cancel`] ended it.
    pub cancelled: bool,
    /// Where it left the session.
    pub folder: PathBuf,
    /// What the user should know about its environment.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Debug for Finished {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Finished");
        fields.field("status", &self.status).field("folder", &self.folder).field("diagnostics", &self.diagnostics);
        fields.finish_non_exhaustive()
    }
}
