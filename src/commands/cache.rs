use std::time::SystemTime;

use clap::{Args, Subcommand};
use envrig::Layer;
use envrig::json::Report;

use crate::context::Context;
use crate::output::text::{self, DIM, HEADING, paint};
use crate::output::{self, Outcome, json};

/// Show the inputs that are being watched, or clear the cache
#[derive(Args)]
#[command(after_help = "Examples:\n  envrig cache show\n  envrig cache clear")]
pub struct Cache {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List the paths that each layer depends on
    Show,
    /// Remove every cached result. Settings and allowed folders stay
    Clear,
}

impl Cache {
    pub fn execute(self, context: &Context) -> Outcome {
        if let Action::Clear = self.action {
            context.rig.clear_cache()?;
            if self.json {
                return json::print(&Report::new(json::Empty {}, &[]));
            }
            return output::print("Cleared the cache.\n");
        }
        let environment = context.resolve(&context.options())?;
        if self.json {
            return json::print(&envrig::json::cache(&environment));
        }
        let cached = environment.layers().iter().filter_map(|layer| Some((layer, layer.computed_at()?)));
        let cached =
            cached.map(|(layer, time)| (layer, SystemTime::now().duration_since(time).unwrap_or_default().as_secs()));
        let sections: Vec<String> = cached.map(section).collect();
        output::print(&if sections.is_empty() { "No layer is cached.\n".to_owned() } else { sections.join("\n") })
    }
}

fn section((layer, age): (&Layer, u64)) -> String {
    let absent = |path: &std::path::Path| {
        if path.exists() || text::plain(path).contains(['*', '?', '[']) {
            String::new()
        } else {
            paint(DIM, " (absent)")
        }
    };
    let rows: Vec<_> = layer
        .inputs()
        .map(|(path, aspect)| [aspect.as_str().to_owned(), text::short(&path) + &absent(&path)])
        .collect();
    let about = paint(DIM, format!("{}, {age} s old", text::count(rows.len(), "input")));
    format!("{}  {about}\n{}", paint(HEADING, text::plain(layer.name())), text::table(&rows))
}
