use clap::Args;
use envrig::{AllowOptions, Project, Trust};

use crate::context::Context;
use crate::output::text::{self, DIM, WARN, paint};
use crate::output::{self, Outcome, json};

/// Let this project's direnv, mise, Nix and pixi files and its virtualenv load, and your shell's folder hooks run in it
#[derive(Args)]
#[command(after_help = "\
These files run code and set variables, so read them first. An edited .envrc needs this again, and so does a Nix file or \
pixi manifest that arrives later.

Examples:
  envrig allow
  envrig allow --dotenv
  envrig allow -C ~/src/app")]
pub struct Allow {
    /// Also export its .env, until --no-dotenv. That hides .env.test, so tests may use the database that .env names
    #[arg(long, overrides_with = "no_dotenv")]
    dotenv: bool,
    /// Do not export its .env, whatever the setting providers.export_dotenv says
    #[arg(long)]
    no_dotenv: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Allow {
    pub fn execute(self, context: &Context) -> Outcome {
        let mut options = AllowOptions::new();
        if self.dotenv || self.no_dotenv {
            options = options.dotenv(self.dotenv);
        }
        let project = context.rig.allow_with(context.folder(), &options)?;
        report(&project, Trust::Allowed, self.json, context)?;
        Ok(if project.files.iter().any(|file| file.trust == Trust::Blocked) { output::FAILED } else { 0 })
    }
}

/// Names each folder that was decided on, and its files. One that did not become `wanted` says what it is.
pub(super) fn report(project: &Project, wanted: Trust, as_json: bool, context: &Context) -> Outcome {
    context.warn(&project.diagnostics);
    if as_json {
        return json::print(&envrig::json::project(project));
    }
    let (mut report, mut files) = (String::new(), project.files.iter().peekable());
    for folder in &project.folders {
        let mut rows = Vec::new();
        while let Some(file) = files.next_if(|file| file.path.starts_with(folder)) {
            let state = if file.trust == wanted { String::new() } else { paint(WARN, file.trust.as_str()) };
            rows.push([
                text::plain(if file.path == *folder {
                    ".".as_ref()
                } else {
                    file.path.strip_prefix(folder).unwrap_or(&file.path)
                }),
                paint(DIM, file.layer),
                state,
            ]);
        }
        let rows = if rows.is_empty() { paint(DIM, "  no project files yet") + "\n" } else { text::table(&rows) };
        report +=
            &format!("{} {}\n{rows}", if wanted == Trust::Allowed { "Allowed" } else { "Denied" }, text::short(folder));
    }
    for note in &project.notes {
        report += &format!("{}\n", text::with_tilde(&note.to_string()));
    }
    output::print(&report)
}
