use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::Command;

use clap::{Args, ValueHint};
use envrig::CommandLine;

use super::shaping::Shaping;
use crate::context::Context;
use crate::output::{Failure, Outcome, text};
use crate::shell_flags::ShellCall;
#[cfg(unix)]
use crate::standing_by;

/// Run a command with the environment of a new terminal
#[derive(Args, Default)]
#[command(after_help = "\
Examples:
  envrig run -- node --version
  envrig run -C ~/app --set NODE_ENV=test -- npm test
  envrig run --tools -- npx -y some-mcp-server          Adds your tools and proxies, and no tokens
  envrig run --tools --pass KEY=GITHUB_TOKEN -- server  With one of them, renamed
  envrig run -c 'nvm use 20 && node -v'                 With your functions and aliases
  envrig -c 'll | head'                                 The same, for a program that wants a shell
  envrig run --agent --session task-7 -c 'cd app'       An agent's shell: the next line starts in app

Exit status: the command's own; 125 if envrig fails, 126 if the command cannot run, 127 if it is not found.")]
pub struct Run {
    #[command(flatten)]
    shaping: Shaping,
    /// Run LINE in your shell, with your functions and aliases. CMD is then its $0, $1 and so on
    #[arg(short = 'c', value_name = "LINE", allow_hyphen_values = true, group = "code")]
    line: Option<OsString>,
    /// Like -c, for the text in FILE, or on stdin for `-`. CMD is then its $1 and so on
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, group = "code")]
    script: Option<PathBuf>,
    /// With -c: leave your aliases out
    #[arg(long, requires = "code")]
    no_aliases: bool,
    /// With -c: the line is written for SHELL. If yours is another kind, it runs there, without your functions
    #[arg(long, value_name = "SHELL", requires = "code", value_hint = ValueHint::CommandName)]
    in_shell: Option<PathBuf>,
    /// Go on where this session's last line ended: its folder, variables, functions and aliases. -C moves it
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    session: Option<OsString>,
    /// With --agent: the agent has made the terminal for this line, and may type in it
    #[cfg(unix)]
    #[arg(long, hide = true)]
    keep_terminal: bool,
    #[arg(skip)]
    shell_options: Vec<String>,
    /// The command and its arguments
    #[arg(
        value_name = "CMD",
        required_unless_present = "code",
        trailing_var_arg = true,
        value_hint = ValueHint::CommandWithArguments
    )]
    command: Vec<OsString>,
}

impl Run {
    pub fn plain(command: Vec<OsString>) -> Self {
        Self { command, ..Self::default() }
    }

    pub fn plain_line(call: ShellCall) -> Self {
        Self { line: Some(call.line.clone()), shell_options: call.options, ..Self::plain(call.arguments.to_vec()) }
    }

    pub fn execute(self, context: &Context) -> Outcome {
        if let Some(line) = self.command_line(context)? {
            return self.run_line(context, &line);
        }
        let Some((program, arguments)) = self.command.split_first() else {
            return Err(Failure::new("no command given"));
        };
        let environment = self.shaping.resolve_in(context, self.session.as_deref())?;
        let mut command = environment.command(program).map_err(|error| match text::plain(program).split_once('=') {
            Some((name, _)) => {
                Failure { message: format!("{name}=… is no command. Write --set before it"), ..error.into() }
            }
            None => error.into(),
        })?;
        // Starting the command copies every variable twice more.
        drop(environment);
        #[cfg(unix)]
        if self.shaping.agent {
            standing_by::leave_the_terminal(&mut command);
        }
        hand_over(command.args(arguments)).map_err(|error| cannot_run(program, &error))
    }

    fn command_line(&self, context: &Context) -> Result<Option<CommandLine>, Failure> {
        let line = match (&self.line, &self.script) {
            (Some(line), _) => CommandLine::new(line),
            (_, Some(file)) if file.as_os_str() == "-" => CommandLine::new(standard_input()?).args([file]),
            (_, Some(file)) => CommandLine::from_file(context.path_of(file))?.args([file]),
            (None, None) => return Ok(None),
        };
        let line = self.in_shell.iter().fold(line, CommandLine::in_shell);
        let line = line.args(&self.command).aliases(!self.no_aliases).quiet(context.common.quiet);
        #[cfg(unix)]
        let line = {
            let envrig = std::env::current_exe().map_or_else(|_| "envrig".into(), OsString::from);
            line.followed_by(vec![envrig, super::follow::NAME.into()])
        };
        Ok(Some(self.shell_options.iter().fold(line, |line, option| line.shell_option(option))))
    }

    fn run_line(&self, context: &Context, line: &CommandLine) -> Outcome {
        let mut prepared =
            context.rig.command_line(&self.shaping.resolve_in(context, self.session.as_deref())?, line)?;
        context.warn(&prepared.diagnostics);
        self.shaping.stop_if_strict(context, &prepared.diagnostics)?;
        let shell = prepared.command.get_program().to_owned();
        #[cfg(unix)]
        if self.shaping.agent && !self.keep_terminal {
            standing_by::leave_the_terminal(&mut prepared.command);
        }
        #[cfg(unix)]
        if self.session.is_some() {
            let (status, was_killed) =
                standing_by::run(&mut prepared.command).map_err(|error| cannot_run(&shell, &error))?;
            context.warn(prepared.save_session(was_killed).err().as_slice());
            return Ok(standing_by::end_like(status));
        }
        let status = hand_over(&mut prepared.command).map_err(|error| cannot_run(&shell, &error))?;
        // Only Windows comes back from that. A line that is killed there tells no state.
        context.warn(prepared.save_session(false).err().as_slice());
        Ok(status)
    }
}

fn standard_input() -> Result<OsString, Failure> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text).map_err(|error| Failure::new(format!("cannot read stdin: {error}")))?;
    #[cfg(unix)]
    return Ok(std::os::unix::ffi::OsStringExt::from_vec(text));
    #[cfg(windows)]
    Ok(String::from_utf8_lossy(&text).as_ref().into())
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
