//! The answer: an environment, and the layers that made it.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crate::cache::layer::Layer;
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::model::own::MARKER;
use crate::model::path_list::PathSource;
use crate::model::vars::Vars;
use crate::resolve::State;
use crate::resolve::options::Options;
use crate::resolve::session::InSession;
use crate::settings::Settings;
use crate::shell::export;
use crate::shell::export::{Export, Format};

/// The environment that a new terminal would show in a folder.
#[derive(Clone)]
pub struct Environment {
    pub(crate) folder: PathBuf,
    /// As the host received it.
    pub(crate) received: Arc<Vars>,
    pub(crate) vars: Vars,
    pub(crate) layers: Vec<Layer>,
    pub(crate) path_source: PathSource,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) state: State,
    pub(crate) settings: Arc<Settings>,
    pub(crate) settings_file: PathBuf,
    /// What it was asked for with. A command line asks again when it changes its folder.
    pub(crate) options: Options,
    /// The session whose changes `vars` has.
    pub(crate) session: Option<Arc<InSession>>,
}

impl Environment {
    /// The folder that it is for.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// One variable's value.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.vars.get(name)
    }

    /// Every variable, sorted by name.
    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter()
    }

    /// How it differs from the launch: each name with its new value, or with `None` if it is gone.
    pub fn changes(&self) -> impl Iterator<Item = (&OsStr, Option<&OsStr>)> {
        let set = self.vars.iter().filter(|&(name, value)| name != MARKER && self.received.get(name) != Some(value));
        let gone = self.received.iter().filter(|&(name, _)| name != MARKER && self.vars.get(name).is_none());
        set.map(|(name, value)| (name, Some(value))).chain(gone.map(|(name, _)| (name, None)))
    }

    /// The variables that are the same as at launch.
    pub fn inherited(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter().filter(|&(name, value)| self.received.get(name) == Some(value))
    }

    /// The PATH.
    pub fn path(&self) -> &OsStr {
        self.get("PATH").unwrap_or_default()
    }

    /// Where the shell layer's PATH came from.
    pub fn path_source(&self) -> PathSource {
        self.path_source
    }

    /// The layers, lowest first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// What the user should know: a layer that failed, a project that is not allowed, an unknown setting.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// What the layers noticed that is no reason for a warning at every call, such as a syntax error in a start-up
    /// file. [`Rig::doctor`](crate::Rig::doctor) reports these too, but starts a shell of its own.
    pub fn findings(&self) -> Vec<Diagnostic> {
        self.layers.iter().flat_map(|layer| layer.details().findings).collect()
    }

    /// The settings that were in force, those in a folder that the start-up files name included.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The settings file that a terminal uses, which is the one to edit.
    pub fn settings_file(&self) -> &Path {
        &self.settings_file
    }

    /// Whether a layer has a check or a trace due. [`Rig::refresh`](crate::Rig::refresh) runs it; so does the rig
    /// by itself, unless it was built with [`refresh_in_background(false)`](crate::Builder::refresh_in_background).
    pub fn wants_refresh(&self) -> bool {
        self.state != State::Fresh
    }

    /// A command for `program` as this PATH finds it, with this environment and folder.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) or [`NotExecutable`](crate::ErrorKind::NotExecutable).
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let found = crate::sys::lookup::find(&program, &self.vars, &self.folder);
        let mut command = Command::new(found.map_err(|error| self.with_a_hint(error, program.as_ref()))?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, &program);
        #[cfg(windows)]
        crate::sys::process::job::open_no_console_window(&mut command);
        command.env_clear().envs(self.vars.iter()).current_dir(&self.folder);
        Ok(command)
    }

    /// The variables that name a symlink which each shell makes for itself.
    #[cfg(unix)]
    pub(crate) fn links(&self) -> &[std::ffi::OsString] {
        let usage = self.layers.first().and_then(Layer::diff).and_then(|shell| shell.folder_use.as_ref());
        usage.map_or(&[], |usage| &usage.links)
    }

    /// Says so if what is not found is a function or an alias.
    fn with_a_hint(&self, error: Error, name: &OsStr) -> Error {
        let Some(shell) = self.layers.first().and_then(Layer::diff) else { return error };
        let details = shell.details();
        let kind = match error.kind() {
            ErrorKind::NotFound if details.aliases.iter().any(|alias| alias == name) => "an alias",
            ErrorKind::NotFound if details.functions.iter().any(|function| function == name) => "a function",
            _ => return error,
        };
        let name = bytes::shown(name);
        let way = match shell.state {
            Some(_) => format!("Run it with `envrig run -c '{name} …'`"),
            None if !shell.definitions.is_empty() => format!("Run it with `envrig run -c '{name} …'`"),
            None => "Only bash, zsh, fish and PowerShell have theirs in `envrig run -c`".to_owned(),
        };
        Error::new(ErrorKind::NotFound, format!("{error}. It is {kind} of your shell. {way}"))
    }

    /// Code or data that turns the launch environment into this one.
    pub fn export_changes(&self, format: Format) -> Export {
        export::write(format, self.changes())
    }

    /// Code or data for every variable. Code also unsets the launch's names that are gone.
    pub fn export_all(&self, format: Format) -> Export {
        let is_code = !matches!(format, Format::Nul | Format::Dotenv);
        let gone = self.changes().filter(|(_, value)| is_code && value.is_none());
        export::write(format, self.vars().map(|(name, value)| (name, Some(value))).chain(gone))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Environment");
        fields.field("folder", &self.folder).field("names", &self.vars).field("layers", &self.layers);
        fields.field("diagnostics", &self.diagnostics).finish_non_exhaustive()
    }
}
