use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use envrig::json::Report;
use serde::Serialize;

use crate::configs::User;
use crate::configs::program::Program;
use crate::context::Context;
use crate::mcp::clients::{self, Located};
use crate::mcp::server;
use crate::mcp::task::{FileReport, Goal, ServerReport, Task};
use crate::output::text::{self, BAD, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Failure, Outcome, json};

/// Have the servers of MCP clients start with your tools
#[derive(Args)]
#[command(after_help = "\
Without FILE, it finds your configs of Claude Desktop, Claude Code, Cursor, VS Code, Codex and other clients.

Examples:
  envrig mcp list
  envrig mcp wrap --dry-run
  envrig mcp wrap .mcp.json --server memory
  envrig mcp unwrap")]
pub struct Mcp {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Show each local server, whether a bare launch finds its command, and whether it is wrapped
    List(Selection),
    /// Make each local server start through `envrig run --tools`
    Wrap(Change),
    /// Undo that
    Unwrap(Change),
}

#[derive(Args)]
struct Selection {
    /// A client's config, in JSON, TOML or YAML [default: all that are found]
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// Only the servers of this name
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct Change {
    #[command(flatten)]
    selection: Selection,
    /// Print what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Files {
    files: Vec<FileReport>,
    dry_run: bool,
}

impl Mcp {
    pub fn execute(self, context: &Context) -> Outcome {
        let user = match self.action {
            Action::Unwrap(_) => User::even_without_settings(context)?,
            _ => User::new(context)?,
        };
        let (selection, goal, dry_run) = match self.action {
            Action::List(selection) => (selection, Goal::Show, false),
            Action::Wrap(change) => (change.selection, Goal::Wrap(Program::choose(&user)?), change.dry_run),
            Action::Unwrap(change) => (change.selection, Goal::Unwrap, change.dry_run),
        };
        let configs = match &selection.file {
            Some(file) => vec![Located::named(context.path_of(file))],
            None => clients::find(&user, (!context.common.no_project).then(|| context.folder())),
        };
        if let (Goal::Wrap(program), false) = (&goal, dry_run) {
            program.update_copy().map_err(Failure::new)?;
        }
        let task = Task { user, names: &selection.server, is_named: selection.file.is_some(), goal, dry_run };
        let files: Vec<FileReport> = configs.iter().map(|config| task.report(config)).collect();

        let mut errors: Vec<String> = files.iter().filter_map(|file| file.error.clone()).collect();
        for name in &selection.server {
            if errors.is_empty() && !files.iter().flat_map(|file| &file.servers).any(|server| server.name == *name) {
                errors.push(format!("no local server is named {}. `envrig mcp list` shows them", text::plain(name)));
            }
        }
        let has_answer = errors.is_empty() || files.iter().any(FileReport::has_content);
        if has_answer && selection.json {
            json::print(&Report::new(Files { files, dry_run }, task.user.diagnostics()))?;
        } else if has_answer {
            output::print(&report(&task, &files))?;
        }
        if errors.is_empty() { Ok(0) } else { Err(Failure::new(errors.join("\n"))) }
    }
}

fn report(task: &Task, files: &[FileReport]) -> String {
    let mut report = String::new();
    for file in files.iter().filter(|file| file.has_content()) {
        let client = file.client.map(|name| paint(DIM, format!("  {name}"))).unwrap_or_default();
        let rows: Vec<_> = file.servers.iter().map(|server| row(task, file, server)).collect();
        let notes: String = file.notes.iter().map(|note| format!("  {}\n", paint(WARN, note))).collect();
        let path = paint(HEADING, text::short(file.path.as_ref()));
        report += &format!("{path}{client}\n{}{notes}\n", text::table(&rows));
    }
    if report.is_empty() {
        return format!("No local MCP server is in {}.\n", text::count(files.len(), "config file"));
    }
    (report + &conclusion(task, files)).trim_end().to_owned() + "\n"
}

fn conclusion(task: &Task, files: &[FileReport]) -> String {
    let open = || files.iter().filter(|file| !file.is_left_out).flat_map(|file| &file.servers);
    let changed = open().filter(|server| server.is_changed).count();
    let count = text::count(changed, "server");
    let end = if task.dry_run { "Nothing was written." } else { "Restart the clients." };
    let needs_it = |it: &ServerReport| !it.is_wrapped && it.note.is_none() && it.found_by_bare_launch == Some(false);
    match &task.goal {
        Goal::Show if open().any(needs_it) => "`envrig mcp wrap` has the servers start with your tools.".to_owned(),
        Goal::Show => String::new(),
        _ if changed == 0 => "Nothing to change.".to_owned(),
        Goal::Wrap(program) => {
            let copy =
                if program.is_a_copy { "That is a copy, since this envrig may be moved or removed. " } else { "" };
            let line = format!("{} {} -- …", text::plain(&program.path), server::PREFIX.join(" "));
            format!("{count}: `{line}`\n{copy}{end}")
        }
        Goal::Unwrap => format!("{count}: as before. {end}"),
    }
}

fn row(task: &Task, file: &FileReport, server: &ServerReport) -> [String; 4] {
    let project = server.project.as_ref().map(|project| paint(DIM, format!(" in {}", text::short(project.as_ref()))));
    let state = match (&task.goal, server.is_changed, server.is_wrapped) {
        (_, true, true) => paint(GOOD, if task.dry_run { "would wrap" } else { "wrapped" }),
        (_, true, false) => paint(GOOD, if task.dry_run { "would unwrap" } else { "unwrapped" }),
        (Goal::Show, _, true) => paint(GOOD, "wrapped"),
        (Goal::Show, _, false) => "not wrapped".to_owned(),
        _ if server.note.is_some() || file.is_left_out => paint(WARN, "skipped"),
        (_, _, true) => paint(DIM, "already wrapped"),
        (_, _, false) => paint(DIM, "not wrapped"),
    };
    let found = match (&task.goal, server.found_by_bare_launch, server.found_by_terminal) {
        (Goal::Unwrap, ..) => None,
        (_, _, Some(false)) => Some(paint(BAD, "not found, in a terminal either")),
        _ if server.is_wrapped => None,
        (Goal::Show, Some(true), _) => Some("a bare launch finds it".to_owned()),
        (Goal::Show, Some(false), _) => Some(paint(WARN, "not found by a bare launch")),
        (Goal::Show, None, _) if server.note.is_none() => Some(paint(DIM, "the client decides where it is")),
        _ => None,
    };
    let filled: BTreeSet<&str> = server.filled.iter().map(String::as_str).collect();
    let filled =
        (server.is_wrapped && !filled.is_empty()).then(|| format!("gets {}", Vec::from_iter(filled).join(", ")));
    let remarks: Vec<String> =
        [found, filled, server.note.map(|note| paint(DIM, note))].into_iter().flatten().collect();
    let command = server.command.as_ref().map_or_else(|| paint(DIM, "********"), |it| text::short(it.as_ref()));
    [text::plain(&server.name) + &project.unwrap_or_default(), command, state, remarks.join("; ")]
}
