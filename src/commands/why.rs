use std::ffi::{OsStr, OsString};

use clap::Args;
use envrig::{Cause, Effect, Environment, PathEntry};

use crate::context::Context;
use crate::output::text::{self, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Failure, Outcome, explained, json};

/// Show each layer, file and line that set a variable, and which won
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig why GOPATH
  envrig why PATH       The origin of each entry")]
pub struct Why {
    /// The variable
    name: OsString,
    /// Show values
    #[arg(long)]
    show_values: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Why {
    pub fn execute(self, context: &Context) -> Outcome {
        if self.name.is_empty() || self.name.as_encoded_bytes().contains(&b'=') {
            return Err(Failure::new("`why` takes a variable's name alone, as in `envrig why PATH`"));
        }
        let environment = context.resolve(&context.options())?;
        if self.json {
            return json::print(&envrig::json::why(&environment, &self.name, json::values(self.show_values)));
        }
        // PATH is the one variable that is shown without asking.
        let table = match text::is_shown(&self.name, false) {
            true => path(&environment.explain_path()),
            false => self.variable(&environment, &environment.explain(&self.name)),
        };
        output::print(&(table + &unwatched(&environment.unwatched_programs(&self.name))))
    }

    fn variable(&self, environment: &Environment, causes: &[Cause]) -> String {
        let name = paint(HEADING, text::plain(&self.name));
        let value = |value: &OsStr| text::value(&self.name, value, self.show_values);
        let row = |cause: &Cause| {
            let effect = paint(if cause.effect == Effect::Set { GOOD } else { WARN }, cause.effect.as_str());
            let shown = cause.value.as_deref().filter(|_| self.show_values).map(value);
            let note = cause.reason.as_ref().map(|reason| paint(DIM, reason));
            let rest: Vec<String> =
                [shown, note, cause.wins.then(|| paint(HEADING, "← wins"))].into_iter().flatten().collect();
            [text::plain(&cause.origin.layer), effect, explained::place_text(&cause.origin), rest.join("  ")]
        };
        let heading = match environment.get(&self.name) {
            Some(found) => format!("{name} = {}", value(found)),
            None if causes.is_empty() => format!("{name} is not set: neither the launch nor any layer exports it."),
            None => format!("{name} is not set"),
        };
        format!("{heading}\n{}", text::table(&causes.iter().map(row).collect::<Vec<_>>()))
    }
}

fn path(entries: &[PathEntry]) -> String {
    let row = |entry: &PathEntry| {
        let missing = if entry.folder.is_absolute() && !entry.folder.is_dir() {
            paint(WARN, " (missing)")
        } else {
            String::new()
        };
        let folder = if entry.folder.as_os_str().is_empty() {
            paint(WARN, "(empty: the current folder)")
        } else {
            text::short(&entry.folder)
        };
        let [layer, place] = explained::entry_text(entry);
        [folder + &missing, layer, place]
    };
    format!(
        "{}, in the order that it is searched\n{}",
        paint(HEADING, "PATH"),
        text::table(&entries.iter().map(row).collect::<Vec<_>>())
    )
}

fn unwatched(programs: &[OsString]) -> String {
    if programs.is_empty() {
        return String::new();
    }
    let programs: Vec<String> = programs.iter().map(text::plain).collect();
    format!(
        "\n{} envrig cannot see what {} reads, so a change there may not show at once.\n  \
         Add its files to the setting `cache.watch`, or run `envrig reload` after a change.\n",
        paint(WARN, "!"),
        programs.join(" or ")
    )
}
