use clap::Args;
use envrig::host::InstalledShell;

use super::app::own_host;
use crate::context::Context;
use crate::output::text::{self, DIM, GOOD, HEADING, paint};
use crate::output::{self, Outcome, json};

/// List the installed shells, and the one that a new terminal gets
#[derive(Args)]
#[command(after_help = "Examples:\n  envrig shells\n  envrig config set terminal.shell fish      Choose one")]
pub struct Shells {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Shells {
    pub fn execute(self, context: &Context) -> Outcome {
        let shells = own_host()?.shells()?;
        context.warn(shells.diagnostics());
        if self.json {
            return json::print(&envrig::json::shells(&shells));
        }
        let row = |shell: &InstalledShell| {
            let notes = [
                (shell == shells.chosen()).then(|| paint(GOOD, "new terminals")),
                (shell == shells.automatic()).then(|| "automatic".to_owned()),
                (!shell.has_integration()).then(|| paint(DIM, "no integration")),
            ];
            let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
            let version = shell.version().map_or_else(|| paint(DIM, "-"), str::to_owned);
            [text::plain(shell.name()), version, text::short(shell.path()), notes]
        };
        let rows: Vec<_> = shells.installed().iter().map(row).collect();
        output::print(&format!("{}\n{}", paint(HEADING, text::count(rows.len(), "shell")), text::table(&rows)))
    }
}
