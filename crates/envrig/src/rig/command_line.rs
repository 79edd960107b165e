//! A command line, as it would be typed in a terminal.

use std::ffi::OsString;
use std::fmt;
use std::process::Command;

use super::Rig;
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, Result};
use crate::resolve::command_line;
use crate::resolve::environment::Environment;

/// Code for the user's shell. See [`Rig::command_line`].
#[derive(Clone)]
#[must_use]
pub struct CommandLine {
    text: OsString,
    arguments: Vec<OsString>,
    aliases: bool,
}

impl CommandLine {
    /// `text` is code. Pass anything that must stay text through [`args`](Self::args).
    pub fn new(text: impl Into<OsString>) -> Self {
        Self { text: text.into(), arguments: Vec::new(), aliases: true }
    }

    /// Adds arguments. As with `sh -c`, the first is `$0` and the second `$1`. fish's `$argv` starts at the second.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Whether the user's aliases are defined. They are by default.
    pub fn aliases(self, defined: bool) -> Self {
        Self { aliases: defined, ..self }
    }
}

impl fmt::Debug for CommandLine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CommandLine").field("aliases", &self.aliases).finish_non_exhaustive()
    }
}

/// What [`Rig::command_line`] gives.
#[non_exhaustive]
pub struct PreparedCommand {
    /// The shell, with its arguments, whole environment and folder. Start it soon, and prepare the next one anew.
    pub command: Command,
    /// What is missing from the shell, such as a function that cannot be restored.
    pub diagnostics: Vec<Diagnostic>,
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
    /// bash, zsh and fish have the functions, aliases and unexported variables of a terminal. Any other shell, and
    /// `cmd` on Windows, has the environment alone. If what was saved is gone, this waits for the shell to start.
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
        if line.arguments.iter().chain([&line.text]).any(|text| bytes::of(text).contains(&0)) {
            return Err(Error::invalid("a command line and its arguments cannot hold a NUL"));
        }
        let (command, diagnostics) =
            command_line::prepare(&self.0, environment, &line.text, &line.arguments, line.aliases)?;
        Ok(PreparedCommand { command, diagnostics })
    }
}
