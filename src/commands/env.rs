use clap::{Args, ValueEnum};
use envrig::{Change, Effect, Environment, Layer};

use super::shaping::Shaping;
use crate::context::Context;
use crate::output::text::{self, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Outcome, json};

/// Show what each layer changes, or print the environment for another program
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig env                          A table, with values masked
  envrig env --json                   The whole environment, for an app
  eval \"$(envrig env --format sh)\"    Apply the changes in a script")]
pub struct Env {
    /// Include the variables that are the same as at launch
    #[arg(long)]
    all: bool,
    /// Print code or data, values included
    #[arg(long, value_enum, conflicts_with = "json")]
    format: Option<Format>,
    /// Print the whole environment as JSON, values included
    #[arg(long)]
    json: bool,
    /// Show values in the table
    #[arg(long)]
    show_values: bool,
    #[command(flatten)]
    shaping: Shaping,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "bash", alias = "zsh")]
    Sh,
    Fish,
    Nu,
    Pwsh,
    Tcsh,
    Dotenv,
    Nul,
}

impl Env {
    pub fn execute(self, context: &Context) -> Outcome {
        let environment = self.shaping.resolve(context)?;
        let format = match self.format {
            None if self.json => return json::print(&envrig::json::env(&environment)),
            None => return output::print(&self.table(&environment)),
            Some(Format::Sh) => envrig::Format::Sh,
            Some(Format::Fish) => envrig::Format::Fish,
            Some(Format::Nu) => envrig::Format::Nu,
            Some(Format::Pwsh) => envrig::Format::Pwsh,
            Some(Format::Tcsh) => envrig::Format::Tcsh,
            Some(Format::Dotenv) => envrig::Format::Dotenv,
            Some(Format::Nul) => envrig::Format::Nul,
        };
        let export = if self.all { environment.export_all(format) } else { environment.export_changes(format) };
        context.warn(&export.diagnostics);
        output::print_bytes(&export.bytes)
    }

    fn table(&self, environment: &Environment) -> String {
        let mut report = String::new();
        for layer in environment.layers() {
            let source = format!("  PATH from {}", environment.path_source().as_str());
            let source = if layer.name() == Layer::SHELL { paint(DIM, source) } else { String::new() };
            let mut changes: Vec<&Change> = layer.changes().iter().collect();
            changes.sort_by_key(|change| (change.effect() as u8, change.name()));
            let rows: Vec<[String; 3]> = changes.into_iter().map(|change| self.row(change)).collect();
            let rows = if rows.is_empty() { paint(DIM, "  no changes") + "\n" } else { text::table(&rows) };
            report += &format!("{}{source}\n{rows}\n", paint(HEADING, text::plain(layer.name())));
        }
        let inherited = environment.inherited();
        if self.all {
            let rows: Vec<_> = inherited
                .map(|(name, value)| [text::plain(name), text::value(name, value, self.show_values)])
                .collect();
            return format!("{report}{}\n{}", paint(HEADING, "inherited"), text::table(&rows));
        }
        let masked = if self.show_values { "" } else { " --show-values shows values." };
        report + &paint(DIM, format!("{} inherited: --all lists them.{masked}", inherited.count())) + "\n"
    }

    fn row(&self, change: &Change) -> [String; 3] {
        let style = if change.effect() == Effect::Set { GOOD } else { WARN };
        let detail = match (change.value(), change.reason()) {
            (Some(value), _) => text::value(change.name(), value, self.show_values),
            (None, reason) => reason.map(|reason| paint(DIM, reason)).unwrap_or_default(),
        };
        [paint(style, change.effect().as_str()), text::plain(change.name()), detail]
    }
}
