use clap::Args;
use envrig::Trust;

use crate::context::Context;
use crate::output::Outcome;

/// Stop loading this project's files, and stop asking about them
#[derive(Args)]
#[command(after_help = "\
direnv and mise lose their own trust in the files too. `envrig allow` undoes it, and needs --dotenv again.

Examples:
  envrig deny
  envrig deny -C ~/Downloads/sample")]
pub struct Deny {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Deny {
    pub fn execute(self, context: &Context) -> Outcome {
        super::allow::report(&context.rig.deny(context.folder())?, Trust::Denied, self.json, context)
    }
}
