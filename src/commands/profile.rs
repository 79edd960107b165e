use std::time::Duration;

use clap::Args;
use envrig::Cost;

use crate::context::Context;
use crate::output::text::{self, DIM, HEADING, WARN, paint};
use crate::output::{self, Outcome, explained, json};

const BAR_WIDTH: usize = 24;

/// Show where the shell's start-up spends its time
#[derive(Args)]
#[command(after_help = "\
It starts the shell twice, traced and not. Lines are known for bash, zsh and fish.

Example:
  envrig profile")]
pub struct Profile {
    /// Print JSON, with every line
    #[arg(long)]
    json: bool,
}

impl Profile {
    pub fn execute(self, context: &Context) -> Outcome {
        let profile = context.rig.profile()?;
        context.warn(&profile.diagnostics);
        if self.json {
            return json::print(&envrig::json::profile(&profile));
        }
        let Some(shell) = &profile.shell else { return Ok(0) };
        let failed = profile.diagnostics.iter().any(|diagnostic| diagnostic.is_failure());
        let verb = if failed { "gave no prompt after" } else { "reaches its prompt in" };
        let mut report = format!("{} {verb} {}\n", text::short(shell), paint(HEADING, milliseconds(profile.total)));
        if !profile.lines.is_empty() {
            let in_lines = profile.files.iter().map(|file| file.time).sum::<Duration>();
            let whole = profile.total.max(in_lines);
            report += &section("Slowest lines, with the functions that they call", &profile.lines, 10, whole);
            report += &section("By file", &profile.files, 6, whole);
            let (rest, tracing) = (milliseconds(whole - in_lines), milliseconds(profile.tracing));
            report += &format!(
                "\n{}\n",
                paint(DIM, format!("Outside any file: {rest}. Tracing added {tracing}, which is left out above."))
            );
        }
        output::print(&report)
    }
}

fn milliseconds(time: Duration) -> String {
    format!("{:.0} ms", time.as_secs_f64() * 1000.0)
}

/// The costs that take a hundredth of the whole or more, up to `most` of them.
fn section(title: &str, costs: &[Cost], most: usize, whole: Duration) -> String {
    let row = |cost: &Cost| {
        let share = cost.time.div_duration_f64(whole);
        let via = cost
            .via
            .iter()
            .map(|via| paint(DIM, format!("  via {}", explained::location_text(via))))
            .collect::<String>();
        [
            format!("{:>8} {:>3.0}%", milliseconds(cost.time), share * 100.0),
            paint(WARN, bar(share)),
            explained::location_text(&cost.location) + &via,
        ]
    };
    let count = costs.iter().take(most).take_while(|cost| cost.time >= whole / 100).count().max(1);
    format!("\n{}\n{}", paint(HEADING, title), text::table(&costs.iter().take(count).map(row).collect::<Vec<_>>()))
}

fn bar(share: f64) -> String {
    let eighths = ((share * (BAR_WIDTH * 8) as f64).round() as usize).clamp(1, BAR_WIDTH * 8);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bar_is_as_long_as_its_share() {
        assert_eq!([0.0, 0.0625, 0.5].map(super::bar), ["▏", "█▌", &"█".repeat(12)]);
    }
}
