use std::ffi::OsString;

use clap::{Args, Subcommand};
use envrig::json::Report;

use crate::context::Context;
use crate::output::{self, Outcome, json, text};

/// List the sessions of `run --session`, or end one
#[derive(Args)]
#[command(after_help = "Examples:\n  envrig session list\n  envrig session end task-7")]
pub struct Session {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List each session with its folder
    List,
    /// Forget a session. Jobs that its lines have started go on
    End {
        /// Its name
        #[arg(allow_hyphen_values = true)]
        name: OsString,
    },
}

impl Session {
    pub fn execute(self, context: &Context) -> Outcome {
        if let Action::End { name } = self.action {
            let had_begun = context.rig.session(&name).end();
            if self.json {
                return json::print(&Report::new(json::Empty {}, &[]));
            }
            let start = if had_begun { "Ended the session" } else { "There is no session" };
            return output::print(&format!("{start} {}.\n", text::plain(name)));
        }
        let sessions = context.rig.sessions();
        if self.json {
            return json::print(&envrig::json::sessions(&sessions));
        }
        let row = |session: &envrig::SessionInfo| {
            let minutes = session.last_used.elapsed().unwrap_or_default().as_secs() / 60;
            [text::plain(&session.name), text::short(&session.folder), format!("used {minutes} min ago")]
        };
        let rows: Vec<_> = sessions.iter().map(row).collect();
        output::print(&if rows.is_empty() { "There is no session.\n".to_owned() } else { text::table(&rows) })
    }
}
