//! The shell for a command line: with its saved state where there is one, else with the environment alone.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Context;
use super::environment::Environment;
use crate::model::error::{Diagnostic, Result};
use crate::shell;

pub(crate) fn prepare(
    context: &Context,
    environment: &Environment,
    line: &OsStr,
    arguments: &[OsString],
    aliases: bool,
) -> Result<(Command, Vec<Diagnostic>)> {
    let bare = |program: &Path| -> Result<Command> {
        let mut command = environment.command(program)?;
        shell::line::add(&mut command, program, line, arguments);
        Ok(command)
    };
    #[cfg(unix)]
    if let Some(restored) = unix::restore(context, environment, line, arguments, aliases)? {
        let Some(start) = restored.start else { return Ok((bare(&restored.program)?, restored.diagnostics)) };
        let mut command = environment.command(&restored.program)?;
        command.args(start.arguments).envs(start.injected);
        return Ok((command, restored.diagnostics));
    }
    #[cfg(windows)]
    let _ = aliases;
    Ok((bare(&shell_for_lines(context, environment))?, Vec::new()))
}

/// The shell whose prompt the user sees.
#[cfg(unix)]
pub(crate) fn shell_for_lines(context: &Context, environment: &Environment) -> PathBuf {
    let chosen = || crate::login::unix::chosen_shell(context.launch(), &environment.settings, &context.places().home);
    environment.layers.first().and_then(|layer| layer.known_details().shells.pop()).unwrap_or_else(chosen)
}

/// What Node's `exec` and Python's `subprocess` use, unless the settings name another.
#[cfg(windows)]
pub(crate) fn shell_for_lines(_context: &Context, environment: &Environment) -> PathBuf {
    let usual = || environment.vars.non_empty("COMSPEC").unwrap_or("cmd".as_ref()).into();
    environment.settings.shell.program.clone().unwrap_or_else(usual)
}

#[cfg(unix)]
mod unix {
    use super::*;
    use crate::cache::layer::{Effect, Layer};
    use crate::login::saved::scripts::{self, Request, Restored};
    use crate::model::pattern::first_match;
    use crate::resolve::saved;

    /// `None` for a shell that has no saved state.
    pub fn restore(
        context: &Context,
        environment: &Environment,
        line: &OsStr,
        arguments: &[OsString],
        aliases: bool,
    ) -> Result<Option<Restored>> {
        let Some((shell, above)) = environment.layers.split_first() else { return Ok(None) };
        let is_decided = |name: &OsStr| {
            let unsets = |layer: &Layer| layer.changes.iter().any(|it| it.effect == Effect::Unset && it.name == name);
            environment.vars.get(name).is_some()
                || first_match(&context.deny, name).is_some()
                || above.iter().any(unsets)
        };
        let request = Request { env: &environment.vars, line, arguments, aliases, is_decided: &is_decided };
        let Some(diff) = shell.diff().filter(|diff| diff.state.is_some() || diff.path_only) else { return Ok(None) };
        let restore = |saved: &_| scripts::restore(saved, &context.places().runtime, &request);
        if let Some(restored) = saved::use_or_renew(context, diff, &environment.settings, &restore)? {
            return Ok(Some(restored));
        }
        let message = "the shell's functions and aliases could not be saved, so the line runs without them";
        let mut diagnostics = Vec::new();
        let program = shell_for_lines(context, environment);
        if shell::state::support_of(&program).is_some() {
            diagnostics.push(Diagnostic::failure("shell-state-missing", message));
        }
        Ok(Some(Restored { program, start: None, diagnostics }))
    }
}
