use clap::Args;
use envrig::{Comparison, ToolDifference, VariableDifference};

use crate::context::Context;
use crate::output::text::{self, BAD, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Outcome, explained, json};

/// Show what a running process lacks of a terminal's environment
#[derive(Args)]
#[command(after_help = "\
The terminal is in the process's current folder, unless -C names another.

Examples:
  envrig diff 4242       A running app
  envrig diff            The caller itself: put it in a git hook or a cron job

Exit status: 1 if they differ.")]
pub struct Diff {
    /// The process [default: the caller]
    pid: Option<u32>,
    /// Show values
    #[arg(long)]
    show_values: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn execute(self, context: &Context) -> Outcome {
        let folder = context.common.folder.is_some().then(|| context.folder());
        let comparison = context.rig.diff(self.pid, folder, &context.options())?;
        context.warn(&comparison.diagnostics);
        if self.json {
            json::print(&envrig::json::diff(&comparison, json::values(self.show_values)))?;
        } else {
            output::print(&self.report(&comparison))?;
        }
        Ok(comparison.differs().into())
    }

    fn report(&self, comparison: &Comparison) -> String {
        let who = self.pid.map_or("This launch".to_owned(), |pid| format!("Process {pid}"));
        let folder = text::short(&comparison.folder);
        if !comparison.differs() {
            return paint(GOOD, format!("{who} has all that a terminal in {folder} gets from your files.")) + "\n";
        }
        let variables: Vec<_> = comparison.variables.iter().map(|variable| self.variable_row(variable)).collect();
        let mut entries = Vec::new();
        for entry in &comparison.missing_entries {
            entries.push([paint(BAD, "missing"), text::short(&entry.folder), explained::place_text(&entry.origin)]);
        }
        let tools: Vec<_> = comparison.tools.iter().map(tool_row).collect();

        let mut report = format!("{who} differs from a terminal in {folder}.\n");
        for (heading, table) in
            [("Variables", text::table(&variables)), ("PATH", text::table(&entries)), ("Tools", text::table(&tools))]
        {
            if !table.is_empty() {
                report += &format!("\n{}\n{table}", paint(HEADING, heading));
            }
        }
        let masked = if self.show_values || variables.is_empty() { "" } else { " --show-values shows values." };
        format!(
            "{report}\n{}\n",
            paint(DIM, format!("Start it with `envrig run -- COMMAND` to give it these.{masked}"))
        )
    }

    fn variable_row(&self, variable: &VariableDifference) -> [String; 4] {
        let (state, has) = match &variable.in_process {
            Some(value) => (paint(WARN, "differs"), format!(", but the process has {}", text::plain(value))),
            None => (paint(BAD, "missing"), String::new()),
        };
        let values = if self.show_values { text::plain(&variable.in_terminal) + &has } else { String::new() };
        [state, text::plain(&variable.name), explained::place_text(&variable.origin), values]
    }
}

fn tool_row(tool: &ToolDifference) -> [String; 3] {
    let wanted = text::short(&tool.in_terminal);
    match &tool.in_process {
        Some(file) => {
            [paint(WARN, "differs"), tool.name.clone(), format!("{wanted}, but the process runs {}", text::short(file))]
        }
        None => [paint(BAD, "missing"), tool.name.clone(), wanted],
    }
}
