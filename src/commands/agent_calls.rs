//! The hidden commands that an agent calls once it is set up. Its settings name them, so they must keep working.

use std::ffi::OsString;

use clap::Subcommand;
use envrig::{Options, Rig};

use crate::agents::known::Agent;
use crate::agents::launch::OfTheHook;
use crate::agents::{event, line};
use crate::output::{self, Failure, Outcome};

#[derive(Subcommand)]
pub enum Call {
    #[command(hide = true)]
    Hook {
        agent: Agent,
        #[arg(long)]
        in_zsh: bool,
    },
    #[command(hide = true)]
    Line {
        agent: Agent,
        /// Only tell by the status whether envrig can take the command. If it cannot, the agent's shell goes on
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        hook: OfTheHook,
        shell: OsString,
        string: OsString,
        functions: Option<OsString>,
    },
}

impl Call {
    pub fn execute(self) -> Outcome {
        match self {
            Self::Hook { agent, in_zsh } => {
                if agent == Agent::Claude && !in_zsh {
                    event::restart_in_zsh();
                }
                output::survive_closed_pipes();
                // Any other status would show an error, or stop the agent's command.
                output::print_bytes(event::answer(agent).unwrap_or_default().as_bytes()).or(Ok(0))
            }
            Self::Line { agent, check, hook, shell, string, functions } => {
                let rest = line::rest(agent, &string, &functions.unwrap_or_default()).filter(|rest| !rest.is_empty());
                let rest = rest.ok_or_else(|| Failure::new("the command is in a form that envrig does not know"))?;
                let is_sandboxed = Rig::from_process()?.is_sandboxed();
                let mut arguments = line::arguments(agent, is_sandboxed, &hook, &string);
                if check {
                    // Whatever would stop the run, such as broken settings, stops this too. No layer has to run for it.
                    std::env::current_dir().map_err(|error| Failure::new(error.to_string()))?;
                    Rig::builder().refresh_in_background(false).build()?.cached(".", &Options::new())?;
                    return Ok(0);
                }
                arguments.extend(["--in-shell".into(), shell, "-c".into(), rest]);
                crate::cli::parse(arguments).map_or_else(Ok, crate::cli::Cli::execute)
            }
        }
    }
}
