use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Command;

use clap::{Args, ValueHint};
use envrig::CommandLine;

use super::shaping::Shaping;
use crate::context::Context;
use crate::output::{Failure, Outcome, text};

/// Run a command with the environment of a new terminal
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig run -- node --version
  envrig run -C ~/app --set NODE_ENV=test -- npm test
  envrig run --tools -- npx -y some-mcp-server          Your tools and proxies, and none of your tokens
  envrig run --tools --pass KEY=GITHUB_TOKEN -- server  With one of them, renamed
  envrig run -c 'nvm use 20 && node -v'                 With your functions and aliases
  envrig -c 'll | head'                                 The same, for a program that wants a shell

Exit status: the command's own; 125 if envrig fails, 126 if the command cannot run, 127 if it is not found.")]
pub struct Run {
    #[command(flatten)]
    shaping: Shaping,
    /// Run LINE in your shell, with your functions and aliases. CMD is then its $0, $1 and so on
    #[arg(short = 'c', value_name = "LINE", allow_hyphen_values = true)]
    line: Option<OsString>,
    /// With -c: leave your aliases out
    #[arg(long, requires = "line")]
    no_aliases: bool,
    /// The command and its arguments
    #[arg(
        value_name = "CMD",
        required_unless_present = "line",
        trailing_var_arg = true,
        value_hint = ValueHint::CommandWithArguments
    )]
    command: Vec<OsString>,
}

impl Run {
    pub fn plain(command: Vec<OsString>) -> Self {
        Self { shaping: Shaping::default(), line: None, no_aliases: false, command }
    }

    pub fn plain_line(line: OsString, arguments: Vec<OsString>) -> Self {
        Self { line: Some(line), ..Self::plain(arguments) }
    }

    pub fn execute(self, context: &Context) -> Outcome {
        if let Some(line) = &self.line {
            let line = CommandLine::new(line).args(&self.command).aliases(!self.no_aliases);
            let mut prepared = context.rig.command_line(&self.shaping.resolve(context)?, &line)?;
            context.warn(&prepared.diagnostics);
            self.shaping.stop_if_strict(context, &prepared.diagnostics)?;
            let shell = prepared.command.get_program().to_owned();
            return hand_over(&mut prepared.command).map_err(|error| cannot_run(&shell, &error));
        }
        let Some((program, arguments)) = self.command.split_first() else {
            return Err(Failure::new("no command given"));
        };
        let environment = self.shaping.resolve(context)?;
        let mut command = environment.command(program).map_err(|error| match text::plain(program).split_once('=') {
            Some((name, _)) => {
                Failure { message: format!("{name}=… is no command. Write --set before it"), ..error.into() }
            }
            None => error.into(),
        })?;
        // Starting the command copies every variable twice more.
        drop(environment);
        hand_over(command.args(arguments)).map_err(|error| cannot_run(program, &error))
    }
}

fn cannot_run(program: &OsStr, error: &io::Error) -> Failure {
    let (status, why) = match error.kind() {
        io::ErrorKind::NotFound => (127, "its interpreter or loader is not found".to_owned()),
        io::ErrorKind::ArgumentListTooLong => {
            (126, "its environment and arguments are past the system's limit".to_owned())
        }
        io::ErrorKind::InvalidInput if cfg!(windows) => {
            (126, "no argument with a line break can reach a .cmd or .bat file as text".to_owned())
        }
        _ => (126, error.to_string()),
    };
    Failure::with_status(status, format!("cannot run {}: {why}", text::plain(program)))
}

/// Becomes the command: the same process, streams and signals.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<i32> {
    use std::os::unix::process::CommandExt;
    // SAFETY: only the two built-in dispositions are involved, and no fork lies between here and the exec.
    unsafe {
        // `exec` resets SIGPIPE, which the caller may have chosen to ignore.
        if libc::signal(libc::SIGPIPE, libc::SIG_DFL) == libc::SIG_IGN {
            command.pre_exec(|| {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                Ok(())
            });
        }
    }
    Err(command.exec())
}

#[cfg(windows)]
fn hand_over(command: &mut Command) -> io::Result<i32> {
    crate::waiting::run(command)
}
