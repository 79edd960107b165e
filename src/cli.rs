//! The command line.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::*;
use crate::context::{Common, Context};
use crate::output::{self, Outcome};
use crate::shell_flags::{self, ShellCall};

/// The environment of your terminal, for programs that were not started from one
#[derive(Parser)]
#[command(
    name = "envrig",
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  envrig run -- node --version      Run a command as a new terminal in this folder would
  envrig -c 'nvm use && npm test'   Run a command line, with your functions and aliases
  envrig env                        See what the shell and the project change
  envrig why PATH                   See the file and line behind each entry
  envrig mcp wrap                   Have your MCP servers start with your tools
  envrig agent setup                Have your coding agents run commands as your terminal would
  envrig doctor                     Find out what is wrong"
)]
pub struct Cli {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Session(session::Session),
    Env(env::Env),
    Path(path::Path),
    Why(why::Why),
    Which(which::Which),
    Profile(profile::Profile),
    Doctor(doctor::Doctor),
    Diff(diff::Diff),
    Mcp(mcp::Mcp),
    Agent(agent::Agents),
    Summary(summary::Summary),
    Watch(watch::Watch),
    Allow(allow::Allow),
    Deny(deny::Deny),
    Reload(reload::Reload),
    Cache(cache::Cache),
    Shells(shells::Shells),
    Shell(shell::Shell),
    Contract(contract::Contract),
    Logs(logs::Logs),
    Ui(ui::Ui),
    Config(config::Config),
    Completions(completions::Completions),
    #[command(name = crate::detached::REFRESH, hide = true)]
    Refresh(shaping::Source),
    #[cfg(unix)]
    #[command(name = follow::NAME, hide = true)]
    Follow(follow::Follow),
}

impl Cli {
    pub fn execute(self) -> Outcome {
        if !matches!(self.command, Command::Run(_) | Command::Agent(_)) {
            output::survive_closed_pipes();
        }
        let context = || Context::new(&self.common);
        match self.command {
            Command::Run(command) => command.execute(&context()?),
            Command::Session(command) => command.execute(&context()?),
            Command::Env(command) => command.execute(&context()?),
            Command::Path(command) => command.execute(&context()?),
            Command::Why(command) => command.execute(&context()?),
            Command::Which(command) => command.execute(&context()?),
            Command::Profile(command) => command.execute(&context()?),
            Command::Doctor(command) => command.execute(&context()?),
            Command::Diff(command) => command.execute(&context()?),
            Command::Mcp(command) => command.execute(&context()?),
            Command::Agent(command) => command.execute(&self.common),
            Command::Summary(command) => command.execute(&context()?),
            Command::Watch(command) => command.execute(&context()?),
            Command::Allow(command) => command.execute(&context()?),
            Command::Deny(command) => command.execute(&context()?),
            Command::Reload(command) => command.execute(&context()?),
            Command::Cache(command) => command.execute(&context()?),
            Command::Shells(command) => command.execute(&context()?),
            Command::Shell(command) => command.execute(&context()?),
            Command::Contract(command) => command.execute(),
            Command::Logs(command) => command.execute(),
            Command::Ui(command) => command.execute(&context()?),
            Command::Config(command) => command.execute(&context()?),
            Command::Completions(command) => command.execute(Self::command()),
            Command::Refresh(source) => refresh::execute(&source, &context()?),
            #[cfg(unix)]
            Command::Follow(command) => command.execute(),
        }
    }
}

/// The parsed line, or the status to end with after help or a complaint was printed.
pub fn parse(mut arguments: Vec<OsString>) -> Result<Cli, i32> {
    // Building the whole parser takes longer than the rest of a cached run.
    if matches!(arguments.as_slice(), [_, run, dashes, _, ..] if run == "run" && dashes == "--") {
        return Ok(Cli { common: Common::default(), command: Command::Run(run::Run::plain(arguments.split_off(3))) });
    }
    if let Some(call) = plain_line(&arguments) {
        return Ok(Cli { common: Common::default(), command: Command::Run(run::Run::plain_line(call)) });
    }
    #[cfg(unix)]
    if matches!(arguments.as_slice(), [_, name] if name == follow::NAME) {
        return Ok(Cli { common: Common::default(), command: Command::Follow(follow::Follow::default()) });
    }
    let is_runs = |word: &OsString| ["-c", "--no-aliases", "--agent", "--session"].iter().any(|flag| word == flag);
    if let Some(at) = first_own_word(&arguments).filter(|&at| is_runs(&arguments[at])) {
        arguments.insert(at, "run".into());
    }
    let wants_json = wants_json(&arguments);
    Cli::try_parse_from(arguments).map_err(|mut error| {
        hide_values(&mut error);
        output::survive_closed_pipes();
        let _ = error.print();
        if !error.use_stderr() {
            return 0;
        }
        if wants_json {
            let text = error.to_string();
            let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let _ = output::json::print(&envrig::json::failure("usage", message, Some("`--help` lists the arguments")));
        }
        output::FAILED
    })
}

/// The line, if none of envrig's own options come with it. Without `run`, envrig stands in for a shell.
fn plain_line(arguments: &[OsString]) -> Option<ShellCall<'_>> {
    match arguments {
        [_, run, flag, line] if run == "run" && flag == "-c" => {
            Some(ShellCall { options: Vec::new(), line, arguments: &[] })
        }
        _ => shell_flags::read(arguments.get(1..)?),
    }
}

/// The place of the first argument that is not one of the options of every command.
fn first_own_word(arguments: &[OsString]) -> Option<usize> {
    let mut at = 1;
    loop {
        match arguments.get(at)?.to_str() {
            Some("-C") => at += 2,
            Some("-q" | "--quiet" | "--no-project") => at += 1,
            _ => return Some(at),
        }
    }
}

/// Where the command is among the arguments of an `envrig run`.
pub fn place_of_the_command(arguments: &[&str]) -> Option<usize> {
    let matches = Cli::command().no_binary_name(true).try_get_matches_from(arguments).ok()?;
    let run = matches.subcommand_matches("run").filter(|run| !run.contains_id("code"))?;
    Some(arguments.len() - run.get_raw("command")?.len())
}

/// Whether `--json` is among envrig's own arguments. It is known even for a line that does not parse.
pub fn wants_json(arguments: &[OsString]) -> bool {
    let mut own = arguments.iter().skip(1).take_while(|argument| *argument != "--");
    if plain_line(arguments).is_some() {
        return false;
    }
    let mut has_command = false;
    while let Some(argument) = own.next() {
        if argument == "--json" {
            return true;
        } else if argument == "-C" {
            own.next();
        } else if !has_command && (argument == "run" || argument == "-c") {
            // The rest may be the program's, and so is stdout.
            return false;
        } else {
            has_command |= !argument.as_encoded_bytes().starts_with(b"-");
        }
    }
    false
}

/// A complaint quotes the argument, which may be a misplaced `NAME=value`.
fn hide_values(error: &mut clap::Error) {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some((name, _)) = error.get(kind).map(ToString::to_string).unwrap_or_default().split_once('=')
            && !name.contains('<')
        {
            error.insert(kind, ContextValue::String(format!("{name}=…")));
            error.remove(ContextKind::Suggested);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent_and_every_command_has_an_example() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("Example"), "{}", command.get_name());
        }
    }
}
