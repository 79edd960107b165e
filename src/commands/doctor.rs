use clap::Args;
use envrig::{Checkup, Finding};

use crate::context::Context;
use crate::output::text::{self, BAD, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Outcome, json};

/// Find problems in the start-up files, PATH and the project, each with its fix
#[derive(Args)]
#[command(after_help = "\
It checks this launch and a bare one, such as a dock's. The report is safe to paste: it holds no value but PATH's.

Example:
  envrig doctor

Exit status: 1 if the shell gives no answer.")]
pub struct Doctor {
    /// Also show the end of what the start-up files print, which may hold secrets
    #[arg(long)]
    show_values: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn execute(self, context: &Context) -> Outcome {
        let checkup = context.rig.doctor(context.folder(), &context.options())?;
        let profile = self.show_values.then(|| context.rig.profile().ok()).flatten();
        let tail = profile.map(|profile| profile.output);
        if self.json {
            json::print(&envrig::json::doctor(&checkup, tail.as_deref()))?;
        } else {
            output::print(&(report(&checkup) + &tail.as_deref().map(printed).unwrap_or_default()))?;
        }
        Ok(checkup.probe_failed.into())
    }
}

fn report(checkup: &Checkup) -> String {
    let shells: Vec<String> = checkup.shells.iter().map(|shell| format!(", {}", text::short(shell))).collect();
    let heading = format!("envrig {} on {}{}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, shells.concat());
    let verdict = match checkup.findings.len() {
        0 => paint(GOOD, "No problems, for this launch or for a bare one."),
        count => format!("{}.", text::count(count, "problem")),
    };
    format!("{}\n\n{}{verdict}\n", paint(HEADING, heading), checkup.findings.iter().map(finding).collect::<String>())
}

fn finding(finding: &Finding) -> String {
    let diagnostic = &finding.diagnostic;
    let mark = if diagnostic.is_failure() { paint(BAD, "✗") } else { paint(WARN, "!") };
    let scope = match (finding.in_this_launch, finding.in_bare_launch) {
        (true, false) => ", only in this launch",
        (false, true) => ", only in a bare launch",
        _ => "",
    };
    let fix = diagnostic.fix().map(|fix| format!("  Fix: {}\n", text::with_tilde(fix))).unwrap_or_default();
    format!(
        "{mark} {} {}\n{fix}\n",
        text::with_tilde(diagnostic.message()),
        paint(DIM, format!("[{}{scope}]", diagnostic.code()))
    )
}

fn printed(tail: &[u8]) -> String {
    let lines: String = anstream::adapter::strip_str(&String::from_utf8_lossy(tail))
        .to_string()
        .lines()
        .map(|line| format!("  {}\n", text::plain(line)))
        .collect();
    if lines.is_empty() {
        "\nThe start-up printed nothing.\n".to_owned()
    } else {
        format!("\n{}\n{lines}", paint(HEADING, "The start-up printed"))
    }
}
