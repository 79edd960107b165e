use clap::{Args, ValueEnum};
use envrig::SummaryFormat;

use crate::context::Context;
use crate::detached;
use crate::output::{self, Outcome, json};

/// Describe this host for a model's system prompt
#[derive(Args)]
#[command(after_help = "\
The text holds no secret, and stays the same while the host does. The settings under [environment] shape it.

Examples:
  envrig summary
  envrig summary --format markdown >> prompt.md")]
pub struct Summary {
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Toml)]
    format: Format,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Toml,
    Markdown,
    Json,
}

impl Summary {
    pub fn execute(self, context: &Context) -> Outcome {
        let summary = context.rig.summary(context.folder(), &context.options())?;
        context.warn(&summary.diagnostics);
        if summary.wants_refresh {
            detached::start_refresh(context.folder(), context.common.no_project, Vec::new());
        }
        match if self.json { Format::Json } else { self.format } {
            Format::Toml => output::print_bytes(summary.render(SummaryFormat::Toml).as_bytes()),
            Format::Markdown => output::print_bytes(summary.render(SummaryFormat::Markdown).as_bytes()),
            Format::Json => json::print(&envrig::json::summary(&summary)),
        }
    }
}
