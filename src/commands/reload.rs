use clap::Args;

use crate::context::Context;
use crate::output::{self, Outcome, json, text};

/// Probe again now, and void what other launchers cached
#[derive(Args)]
#[command(after_help = "\
Edits to files show at once without this, and most other changes within a minute. A password manager is asked only hourly.

Example:
  op signin && envrig reload")]
pub struct Reload {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Reload {
    pub fn execute(self, context: &Context) -> Outcome {
        let environment = context.rig.reload(context.folder(), &context.options())?;
        context.warn(environment.diagnostics());
        context.start_due_work(&environment, Vec::new);
        if self.json {
            return json::print(&envrig::json::reload(&environment));
        }
        let ran: Vec<&str> = environment
            .layers()
            .iter()
            .filter(|layer| layer.computed_at().is_some())
            .map(|layer| layer.name())
            .collect();
        let changes = text::count(environment.changes().count(), "variable");
        match ran.is_empty() {
            true => output::print("No layer is on, so there is nothing to reload.\n"),
            false => output::print(&format!("Reloaded {}: {changes} changed from the launch.\n", ran.join(", "))),
        }
    }
}
