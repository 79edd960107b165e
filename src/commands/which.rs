use std::ffi::OsString;

use clap::{Args, ValueHint};
use envrig::{Meaning, Program};

use crate::context::Context;
use crate::output::text::{self, DIM, GOOD, paint};
use crate::output::{self, Failure, Outcome, explained, json};

/// Print the file that a command's name runs
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig which node
  envrig which python3 --all

Exit status: 1 if no file has that name.")]
pub struct Which {
    /// The command
    #[arg(value_hint = ValueHint::CommandName)]
    tool: OsString,
    /// Also list the files that it shadows, and the line that put each folder on PATH
    #[arg(short, long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Which {
    pub fn execute(self, context: &Context) -> Outcome {
        let environment = context.resolve(&context.options())?;
        let meaning = environment.which(&self.tool);
        let tool = text::plain(&self.tool);
        if self.json {
            json::print(&envrig::json::which(&environment, &self.tool))?;
            return Ok(meaning.programs.is_empty().into());
        }
        let message = match (meaning.programs.first(), in_the_shell(&meaning)) {
            (Some(_), kind) if self.all => return output::print(&listing(&meaning, &tool, kind)),
            (Some(first), _) => return output::print_line(first.file.as_os_str()),
            (None, Some(kind)) => {
                format!(
                    "{tool} is only {kind} of your shell, so no other program can start it. Run the program behind it instead"
                )
            }
            (None, None) => {
                let why = environment.command(&self.tool).err().map(|error| error.to_string()).unwrap_or_default();
                format!("{why}. `envrig why PATH` lists the folders that were searched")
            }
        };
        Err(Failure::with_status(1, message))
    }
}

fn in_the_shell(meaning: &Meaning) -> Option<&'static str> {
    meaning.is_alias.then_some("an alias").or(meaning.is_function.then_some("a function"))
}

fn listing(meaning: &Meaning, tool: &str, kind: Option<&str>) -> String {
    let row = |(rank, program): (usize, &Program)| {
        let [layer, place] = program.entry.as_ref().map(explained::entry_text).unwrap_or_default();
        [if rank == 0 { paint(GOOD, "runs") } else { paint(DIM, "shadowed") }, text::plain(&program.file), layer, place]
    };
    let note = kind.map(|kind| format!("In your shell, {tool} is also {kind}, which comes first there.\n"));
    text::table(&meaning.programs.iter().enumerate().map(row).collect::<Vec<_>>()) + &note.unwrap_or_default()
}
