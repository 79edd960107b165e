//! The shell for a command line: with its saved state where there is one, else with the environment alone.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use bstr::ByteSlice;

use super::environment::Environment;
use super::options::Options;
use super::{Context, powershell, session};
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::shell;
use crate::sys::text;

/// Code for the user's shell. See [`Rig::command_line`](crate::Rig::command_line).
#[derive(Clone)]
#[must_use]
pub struct CommandLine {
    pub(super) text: OsString,
    pub(super) arguments: Vec<OsString>,
    pub(super) aliases: bool,
    pub(super) options: Vec<String>,
    pub(super) helper: Option<Vec<OsString>>,
    pub(super) is_quiet: bool,
    pub(super) shell: Option<PathBuf>,
}

impl CommandLine {
    /// `text` is code. Pass anything that must stay text through [`args`](Self::args).
    pub fn new(text: impl Into<OsString>) -> Self {
        Self {
            text: text.into(),
            arguments: Vec::new(),
            aliases: true,
            options: Vec::new(),
            helper: None,
            is_quiet: false,
            shell: None,
        }
    }

    /// The text of a script file, which may have a byte-order mark and Windows's line ends.
    ///
    /// # Errors
    /// The file cannot be read.
    pub fn from_file(file: impl AsRef<Path>) -> Result<Self> {
        let unreadable = |error| Error::new(ErrorKind::Io, format!("cannot read {}: {error}", bytes::shown(&file)));
        let text = text::decode(std::fs::read(&file).map_err(unreadable)?);
        let is_from_windows = text.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n"));
        Ok(Self::new(bytes::os(if is_from_windows { text.replace("\r\n", "\n") } else { text })))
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

    /// For code that is written for this shell. If the user's is of another kind, the line runs in this one, without
    /// the user's functions and aliases.
    pub fn in_shell(self, program: impl Into<PathBuf>) -> Self {
        Self { shell: Some(program.into()), ..self }
    }

    /// Turns on an option of `set -o`, such as `errexit`. fish has only `xtrace`.
    pub fn shell_option(mut self, name: impl Into<String>) -> Self {
        self.options.push(name.into());
        self
    }

    /// Whether a `cd` keeps the new folder's warnings to itself. By default they go to the line's stderr.
    pub fn quiet(self, is_quiet: bool) -> Self {
        Self { is_quiet, ..self }
    }

    /// For the `envrig` command, which is gone once the line runs: a program that calls `Followed::read`.
    #[doc(hidden)]
    pub fn followed_by(self, helper: Vec<OsString>) -> Self {
        Self { helper: Some(helper), ..self }
    }
}

impl From<&str> for CommandLine {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for CommandLine {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl fmt::Debug for CommandLine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CommandLine").field("aliases", &self.aliases).finish_non_exhaustive()
    }
}

/// Gives the answer for a folder that a line goes to.
pub(crate) type Resolver = Arc<dyn Fn(&Path, &Options) -> Result<Environment> + Send + Sync>;

pub(crate) struct Prepared {
    pub command: Command,
    pub diagnostics: Vec<Diagnostic>,
    #[cfg(unix)]
    pub pending: Option<super::session_end::Pending>,
    pub in_powershell: Option<powershell::Pending>,
    /// The numbers of the pipes that the command inherits.
    pub handed_down: Vec<i32>,
}

pub(crate) fn prepare(
    context: &Context,
    environment: &Environment,
    line: &CommandLine,
    resolver: Resolver,
) -> Result<Prepared> {
    if line.arguments.iter().chain([&line.text]).any(|text| bytes::of(text).contains(&0)) {
        return Err(Error::invalid("a command line and its arguments cannot hold a NUL"));
    }
    #[cfg(unix)]
    if let Some(mut prepared) = super::restored::prepare(context, environment, line, resolver)? {
        prepared.diagnostics.extend(unknown_options(prepared.command.get_program().as_ref(), line));
        return Ok(prepared);
    }
    #[cfg(windows)]
    let _ = (resolver, &line.helper, line.is_quiet);
    let program = line.shell.clone().unwrap_or_else(|| shell_for_lines(context, environment));
    bare(context, environment, &program, line, Vec::from_iter(unknown_options(&program, line)))
}

/// A shell without a saved state. It has the environment alone, unless it is PowerShell.
pub(super) fn bare(
    context: &Context,
    environment: &Environment,
    program: &Path,
    line: &CommandLine,
    mut diagnostics: Vec<Diagnostic>,
) -> Result<Prepared> {
    if shell::pwsh::line::runs_lines(program) {
        let (command, in_powershell) = powershell::prepare(context, environment, program, line)?;
        return Ok(Prepared {
            command,
            diagnostics,
            #[cfg(unix)]
            pending: None,
            handed_down: Vec::from_iter(in_powershell.as_ref().map(|pending| pending.descriptor)),
            in_powershell,
        });
    }
    shell::line::check_folder(program, &environment.folder)?;
    let mut command = environment.command(program)?;
    shell::line::add(&mut command, program, &line.options, &line.text, &line.arguments);
    if environment.session.is_some() {
        diagnostics.push(session::not_saved("that needs PowerShell, or the saved state of bash, zsh or fish"));
    }
    Ok(Prepared {
        command,
        diagnostics,
        #[cfg(unix)]
        pending: None,
        in_powershell: None,
        handed_down: Vec::new(),
    })
}

fn unknown_options(program: &Path, line: &CommandLine) -> Option<Diagnostic> {
    let family = shell::family(program);
    let is_known = |option: &&String| shell::line::takes_options(program) || family == "fish" && *option == "xtrace";
    let option = line.options.iter().find(|option| !is_known(option))?;
    Some(Diagnostic::failure(
        "shell-option-unknown",
        format!("{family} has no option {option}, so the line runs without it"),
    ))
}

/// The shell whose prompt the user sees.
pub(crate) fn shell_for_lines(context: &Context, environment: &Environment) -> PathBuf {
    #[cfg(windows)]
    let chosen =
        || crate::login::windows::chosen_shell(&environment.vars, &environment.settings, &context.places().home);
    #[cfg(unix)]
    let chosen = || crate::login::unix::chosen_shell(context.launch(), &environment.settings, &context.places().home);
    environment.layers.first().and_then(|layer| layer.known_details().shells.pop()).unwrap_or_else(chosen)
}
