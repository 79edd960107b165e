//! A command line, as it would be typed in a terminal.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use super::Rig;
use crate::model::error::{Diagnostic, Result};
use crate::resolve::command_line::{self, CommandLine};
use crate::resolve::environment::Environment;

/// What [`Rig::command_line`] gives.
#[non_exhaustive]
pub struct PreparedCommand {
    /// The shell, with its arguments, whole environment and folder. Start it soon, and prepare the next one anew.
    pub command: Command,
    /// What is missing from the shell, such as a function that cannot be restored.
    pub diagnostics: Vec<Diagnostic>,
    #[cfg(unix)]
    pending: Option<(Rig, crate::resolve::session_end::Pending)>,
    in_powershell: Option<(Rig, crate::resolve::powershell::Pending)>,
    pub(super) handed_down: Vec<i32>,
}

impl PreparedCommand {
    /// For the environment of a [`Session`](crate::Session), once the shell has ended: adds to the session what the
    /// line has changed, unless it `was_killed`. Returns the folder that the line ended in, if it has told.
    ///
    /// # Errors
    /// The warning to show, if the changes cannot be stored.
    pub fn save_session(self, was_killed: bool) -> Result<Option<PathBuf>, Diagnostic> {
        #[cfg(unix)]
        if let Some((rig, pending)) = self.pending {
            return pending.save(&rig.0, was_killed);
        }
        self.in_powershell.map_or(Ok(None), |(rig, pending)| pending.save(&rig.0, was_killed))
    }
}

impl fmt::Debug for PreparedCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("PreparedCommand");
        fields.field("program", &self.command.get_program()).field("diagnostics", &self.diagnostics);
        fields.finish_non_exhaustive()
    }
}

impl Rig {
    /// A command that runs `line` in the user's shell and in `environment`, with no start-up file.
    ///
    /// bash, zsh, fish and PowerShell have the functions, aliases and unexported variables of a terminal. Any other
    /// shell has the environment alone. If what was saved is gone, this waits for the shell to start.
    /// After a `cd` in the first three, the line has this rig's answer for the new folder, for which a thread stands by.
    ///
    /// ```no_run
    /// let rig = envrig::Rig::from_process()?;
    /// let line = envrig::CommandLine::new("nvm use 20 && node -v");
    /// let output = rig.command_line(&rig.resolve(".")?, &line)?.command.output()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The shell is not found, the line holds a NUL, or the settings are broken.
    pub fn command_line(&self, environment: &Environment, line: &CommandLine) -> Result<PreparedCommand> {
        let rig = self.clone();
        let resolver = Arc::new(move |folder: &std::path::Path, options: &_| rig.resolve_with(folder, options));
        let prepared = command_line::prepare(&self.0, environment, line, resolver)?;
        Ok(PreparedCommand {
            command: prepared.command,
            diagnostics: prepared.diagnostics,
            #[cfg(unix)]
            pending: prepared.pending.map(|pending| (self.clone(), pending)),
            handed_down: prepared.handed_down,
            in_powershell: prepared.in_powershell.map(|pending| (self.clone(), pending)),
        })
    }
}

/// For the `envrig` command: a line's request after a `cd`.
#[cfg(unix)]
#[doc(hidden)]
pub struct Followed(Rig, crate::resolve::follow::Move);

#[cfg(unix)]
impl Followed {
    pub fn read(request: &[u8]) -> Result<Self> {
        let asked = crate::resolve::follow::Move::read(request)?;
        Ok(Self(Rig::builder().refresh_in_background(false).launch(asked.launch().iter()).build()?, asked))
    }

    /// The code for the line, and whether a [`refresh`](Self::refresh) is due.
    pub fn answer(self) -> (Vec<u8>, bool) {
        let answer = self.0.resolve_with(&self.1.folder, self.1.options());
        (self.1.code(&answer), answer.is_ok_and(|environment| environment.wants_refresh()))
    }

    pub fn refresh(self) -> Result<()> {
        self.0.refresh(&self.1.folder, self.1.options()).map(drop)
    }
}
