//! The handle that an app keeps.
//!
//! A [`Builder`] makes a [`Rig`], whose calls each come down to `resolve()`. What needs a thread is here: a [`deadline`],
//! refreshing in the background, and [`watch`]. [`project`] allows and denies folders.

pub(crate) mod builder;
pub(crate) mod command_line;
mod deadline;
pub(crate) mod fix_path;
pub(crate) mod helper;
mod hook_files;
pub(crate) mod project;
pub(crate) mod session;
pub(crate) mod watch;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError};

use crate::model::bytes;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::own::LOG;
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::resolve::{Context, Mode, State, resolve};
use crate::rig::builder::Builder;
use crate::settings::Settings;

/// Resolves environments. Clones share their work, and any thread may use one.
///
/// It never changes the process's own environment, folder or signal handlers.
#[derive(Clone)]
pub struct Rig(pub(crate) Arc<Context>);

impl Rig {
    /// A rig for this process's environment and the user's settings.
    ///
    /// # Errors
    /// No home folder is known.
    pub fn from_process() -> Result<Self> {
        Self::builder().build()
    }

    /// For another launch environment, other settings, or names to hold back.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Probes the shell on a thread, if it is not cached, so that a later [`resolve`](Self::resolve) need not wait.
    pub fn warm(&self) {
        self.refresh_on_a_thread(self.0.any_folder(), Options::new().project(false));
    }

    /// The environment that a new terminal would show in `folder`: from the cache if no input has changed.
    ///
    /// A layer that fails does not fail the call. See [`Environment::diagnostics`].
    ///
    /// # Errors
    /// The folder is not there, or the settings are broken: they may hold a deny list, so they are never skipped.
    pub fn resolve(&self, folder: impl AsRef<Path>) -> Result<Environment> {
        self.resolve_with(folder, &Options::new())
    }

    /// [`resolve`](Self::resolve), with options.
    ///
    /// # Errors
    /// As for `resolve`, or an option holds a bad name.
    pub fn resolve_with(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Environment> {
        let mode = if options.deadline.is_some() { Mode::Cached } else { options.mode() };
        let mut environment = resolve(&self.0, folder.as_ref(), options, mode)?;
        if let Some(deadline) = options.deadline.filter(|_| environment.state == State::Stale) {
            environment = self.wait_within(deadline, environment, options)?;
        }
        self.refresh_if_aged(&environment, options);
        Ok(environment)
    }

    /// The environment for `folder` if all of it is cached and fresh. It never waits, and starts nothing for a miss.
    ///
    /// # Errors
    /// As for [`resolve_with`](Self::resolve_with).
    pub fn cached(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Option<Environment>> {
        let environment = resolve(&self.0, folder.as_ref(), options, Mode::Cached)?;
        self.refresh_if_aged(&environment, options);
        Ok((environment.state != State::Stale).then_some(environment))
    }

    /// Like [`resolve_with`](Self::resolve_with), but also waits for the checks and the trace that are due.
    ///
    /// # Errors
    /// As for `resolve_with`.
    pub fn refresh(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Environment> {
        resolve(&self.0, folder.as_ref(), options, Mode::Refresh)
    }

    /// Runs every layer again now, and invalidates what other launchers cached. For changes that no file shows.
    ///
    /// # Errors
    /// As for [`resolve_with`](Self::resolve_with).
    pub fn reload(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Environment> {
        self.0.cache.store.invalidate_all();
        let environment = resolve(&self.0, folder.as_ref(), options, Mode::Strict)?;
        self.refresh_if_aged(&environment, options);
        Ok(environment)
    }

    /// Removes every cached result, and the values in them. Settings and allowed folders stay.
    ///
    /// # Errors
    /// A file cannot be removed.
    pub fn clear_cache(&self) -> Result<()> {
        let runtime = bytes::shown(&self.0.places().runtime);
        self.0
            .cache
            .store
            .clear()
            .map_err(|error| Error::new(ErrorKind::Io, format!("cannot clear {runtime}: {error}")))
    }

    /// Uses these settings from now on, in every clone. `None` goes back to the settings file.
    pub fn replace_settings(&self, settings: Option<Settings>) {
        *self.0.settings.write().unwrap_or_else(PoisonError::into_inner) = settings.map(Arc::new);
    }

    /// Whether this process may not write to the home folder or the runtime folder, or has no pseudo-terminal.
    pub fn is_sandboxed(&self) -> bool {
        self.0.cache.store.is_confined()
    }

    /// The settings file that the launch environment names. Start-up files may name a second one:
    /// see [`Environment::settings_file`].
    pub fn settings_file(&self) -> &Path {
        &self.0.places().settings
    }

    /// envrig's own folder under the launch environment's `XDG_STATE_HOME`. It may not exist yet.
    pub fn state_folder(&self) -> &Path {
        &self.0.places().state
    }

    fn refresh_if_aged(&self, environment: &Environment, options: &Options) {
        if environment.state == State::Aged && self.0.refreshes_in_background {
            self.refresh_on_a_thread(&environment.folder, options.clone());
        }
    }

    fn refresh_on_a_thread(&self, folder: &Path, options: Options) {
        let (rig, folder) = (self.clone(), folder.to_owned());
        if self.0.refreshing.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.clone()) {
            spawn(move || {
                if let Err(error) = rig.refresh(&folder, &options) {
                    tracing::warn!(target: LOG, %error, "cannot resolve in the background");
                }
                rig.0.refreshing.lock().unwrap_or_else(PoisonError::into_inner).remove(&folder);
            });
        }
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Rig").field("home", &self.0.places().home).finish_non_exhaustive()
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    if let Err(error) = std::thread::Builder::new().name("envrig".into()).spawn(work) {
        tracing::warn!(target: LOG, %error, "cannot start a thread");
    }
}
