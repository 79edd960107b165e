use clap::Args;

use crate::context::Context;
use crate::output::{self, Outcome, json};

/// Print the PATH, on one line
#[derive(Args)]
#[command(after_help = "Example:\n  export PATH=\"$(envrig path)\"")]
pub struct Path {
    /// Print JSON, with the entries and their source
    #[arg(long)]
    json: bool,
}

impl Path {
    pub fn execute(self, context: &Context) -> Outcome {
        let environment = context.resolve(&context.options().only("PATH".parse()?))?;
        if self.json {
            return json::print(&envrig::json::path(&environment));
        }
        output::print_line(environment.path())
    }
}
