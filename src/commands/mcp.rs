use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueHint};
use envrig::json::Report;
use envrig::{Environment, Options};
use serde::Serialize;

use crate::context::Context;
use crate::mcp::clients::{self, CLIENTS, Client};
use crate::mcp::edit::{self, Edit};
use crate::mcp::program::{self, Program};
use crate::mcp::server::{self, Server};
use crate::mcp::{ConfigFile, bare};
use crate::output::text::{self, BAD, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Failure, Outcome, json};

/// Have the servers of MCP clients start with your tools
#[derive(Args)]
#[command(after_help = "\
Without FILE, it finds your configs of Claude Desktop, Claude Code, Cursor, VS Code, Zed, Windsurf, Gemini CLI and Codex.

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
    /// A client's config, in JSON or TOML [default: all that are found]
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

#[derive(Serialize)]
struct FileReport {
    path: String,
    client: Option<&'static str>,
    servers: Vec<ServerReport>,
    /// Why the file was left alone.
    error: Option<String>,
}

#[derive(Serialize)]
struct ServerReport {
    name: String,
    project: Option<String>,
    line: usize,
    /// Its own command, unless that is a whole line. Arguments may be tokens, and are never shown.
    command: Option<String>,
    found_by_bare_launch: Option<bool>,
    found_by_terminal: Option<bool>,
    /// After the change.
    is_wrapped: bool,
    is_changed: bool,
    note: Option<&'static str>,
}

/// What is to become of the servers.
enum Goal {
    Show,
    Wrap(Program),
    Unwrap,
}

impl Mcp {
    pub fn execute(self, context: &Context) -> Outcome {
        let home = std::env::home_dir().ok_or_else(|| Failure::new("no home folder is known"))?;
        let terminal = context.resolve(&Options::new().project(false))?;
        let (selection, goal, dry_run) = match self.action {
            Action::List(selection) => (selection, Goal::Show, false),
            Action::Wrap(change) => {
                let program = Program::choose(&terminal, &home);
                let program = program.map_err(|error| Failure::new(format!("cannot name envrig itself: {error}")))?;
                (change.selection, Goal::Wrap(program), change.dry_run)
            }
            Action::Unwrap(change) => (change.selection, Goal::Unwrap, change.dry_run),
        };
        let configs: Vec<(Option<&Client>, PathBuf)> = match &selection.file {
            Some(file) => vec![(None, context.path_of(file))],
            None => clients::find(&terminal, &home).into_iter().map(|(client, file)| (Some(client), file)).collect(),
        };
        let task = Task { terminal, names: &selection.server, goal, dry_run };
        let files: Vec<FileReport> = configs.iter().map(|(client, path)| task.report(*client, path)).collect();

        let mut errors: Vec<String> = files.iter().filter_map(|file| file.error.clone()).collect();
        for name in &selection.server {
            if errors.is_empty() && !files.iter().flat_map(|file| &file.servers).any(|server| server.name == *name) {
                errors.push(format!("no local server is named {}. `envrig mcp list` shows them", text::plain(name)));
            }
        }
        let has_answer = errors.is_empty() || files.iter().any(|file| !file.servers.is_empty());
        if has_answer && selection.json {
            json::print(&Report::new(Files { files, dry_run }, task.terminal.diagnostics()))?;
        } else if has_answer {
            output::print(&task.text(&files))?;
        }
        if errors.is_empty() { Ok(0) } else { Err(Failure::new(errors.join("\n"))) }
    }
}

struct Task<'a> {
    terminal: Environment,
    names: &'a [String],
    goal: Goal,
    dry_run: bool,
}

impl Task<'_> {
    fn report(&self, client: Option<&'static Client>, path: &Path) -> FileReport {
        let (servers, error) = match self.carry_out(client, path) {
            Ok(servers) => (servers, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        FileReport { path: json::string(path), client: client.map(|client| client.name), servers, error }
    }

    fn carry_out(&self, client: Option<&Client>, path: &Path) -> Result<Vec<ServerReport>, String> {
        let file = ConfigFile::open(path)?;
        let clients = client.map_or(CLIENTS, std::slice::from_ref);
        let tables: Vec<&[&str]> = clients.iter().flat_map(|client| client.tables).copied().collect();
        let (mut reports, mut edits) = (Vec::new(), Vec::new());
        for server in server::find(&file.root, &tables) {
            if !self.names.is_empty() && !self.names.iter().any(|name| name == server.name) {
                continue;
            }
            let mut report = self.describe(&file, &server);
            match self.edits_for(&file, &server) {
                Ok(more) if more.is_empty() => {}
                Ok(more) => {
                    (report.is_changed, report.is_wrapped) = (true, matches!(self.goal, Goal::Wrap(_)));
                    edits.extend(more);
                }
                Err(why) => report.note = Some(why),
            }
            reports.push(report);
        }
        if !edits.is_empty() && !self.dry_run {
            if let Goal::Wrap(program) = &self.goal {
                program
                    .install()
                    .map_err(|error| format!("cannot copy envrig to {}: {error}", text::plain(&program.path)))?;
            }
            file.save(&edit::apply(&file.text, edits))?;
        }
        Ok(reports)
    }

    fn describe(&self, file: &ConfigFile, server: &Server) -> ServerReport {
        let (command, found_by_bare_launch) = (server.own_command(), bare::finds(server, &self.terminal));
        ServerReport {
            name: server.name.to_owned(),
            project: server.project.map(str::to_owned),
            line: file.line_at(server.command.key_span.start),
            command: (!server.is_a_command_line()).then(|| command.to_owned()),
            found_by_bare_launch,
            found_by_terminal: found_by_bare_launch.map(|found| found || self.terminal.command(command).is_ok()),
            is_wrapped: server.is_wrapped(),
            is_changed: false,
            note: None,
        }
    }

    /// The error is why the server stays as it is.
    fn edits_for(&self, file: &ConfigFile, server: &Server) -> Result<Vec<Edit>, &'static str> {
        let wrapper = Path::new(server.program());
        let is_lost = || wrapper.is_absolute() && (!wrapper.exists() || program::may_vanish(wrapper, &self.terminal));
        match (&self.goal, server.is_wrapped()) {
            (Goal::Show, true) if is_lost() => Err("its envrig is gone, or may go. `envrig mcp wrap` mends that"),
            (Goal::Wrap(program), true) if is_lost() && program.path != server.program() => {
                Ok(vec![edit::set_program(server, &program.path)])
            }
            (Goal::Wrap(program), false) => match server.obstacle() {
                Some(why) => Err(why),
                None => Ok(edit::wrap(&file.text, file.syntax, server, &program.path).into()),
            },
            (Goal::Unwrap, true) if !server.has_our_prefix() && self.names.is_empty() => {
                Err("it has options of your own. Name it with --server to drop them")
            }
            (Goal::Unwrap, true) => {
                edit::unwrap(&file.text, file.syntax, server).map(Vec::from).ok_or("no `--` marks its own command")
            }
            _ => Ok(Vec::new()),
        }
    }

    fn text(&self, files: &[FileReport]) -> String {
        let mut report = String::new();
        for file in files.iter().filter(|file| !file.servers.is_empty()) {
            let client = file.client.map(|name| paint(DIM, format!("  {name}"))).unwrap_or_default();
            let rows: Vec<_> = file.servers.iter().map(|server| self.row(server)).collect();
            report += &format!("{}{client}\n{}\n", paint(HEADING, text::short(file.path.as_ref())), text::table(&rows));
        }
        if report.is_empty() {
            return format!("No local MCP server is in {}.\n", text::count(files.len(), "config file"));
        }
        let servers = || files.iter().flat_map(|file| &file.servers);
        let changed = servers().filter(|server| server.is_changed).count();
        let (count, restart) = (text::count(changed, "server"), "Restart the clients.");
        let end = if self.dry_run { "Nothing was written." } else { restart };
        report += &match &self.goal {
            Goal::Show if servers().any(|it| !it.is_wrapped && it.found_by_bare_launch == Some(false)) => {
                "`envrig mcp wrap` has the servers start with your tools.\n".to_owned()
            }
            Goal::Show => return report.trim_end().to_owned() + "\n",
            _ if changed == 0 => "Nothing to change.\n".to_owned(),
            Goal::Wrap(program) => {
                let copy = program.copy_of.as_ref().map(|_| "That is a copy, since this envrig is in a cache. ");
                let line = format!("{} {} …", text::plain(&program.path), server::PREFIX.join(" "));
                format!("{count}: `{line}`\n{}{end}\n", copy.unwrap_or_default())
            }
            Goal::Unwrap => format!("{count}: as before. {end}\n"),
        };
        report
    }

    fn row(&self, server: &ServerReport) -> [String; 5] {
        let project =
            server.project.as_ref().map(|project| paint(DIM, format!(" in {}", text::short(project.as_ref()))));
        let state = match (&self.goal, server.is_changed, server.is_wrapped) {
            (_, true, true) => paint(GOOD, if self.dry_run { "would wrap" } else { "wrapped" }),
            (_, true, false) => paint(GOOD, if self.dry_run { "would unwrap" } else { "unwrapped" }),
            (Goal::Show, _, true) => paint(GOOD, "wrapped"),
            (Goal::Show, _, false) => "not wrapped".to_owned(),
            _ if server.note.is_some() => paint(WARN, "skipped"),
            (_, _, true) => paint(DIM, "already wrapped"),
            (_, _, false) => paint(DIM, "not wrapped"),
        };
        let found = match (&self.goal, server.found_by_bare_launch, server.found_by_terminal) {
            (_, _, Some(false)) => paint(BAD, "not found, in a terminal either"),
            (Goal::Show, Some(true), _) => "a bare launch finds it".to_owned(),
            (Goal::Show, Some(false), _) => {
                paint(if server.is_wrapped { DIM } else { WARN }, "not found by a bare launch")
            }
            (Goal::Show, None, _) => paint(DIM, "the client decides where it is"),
            _ => String::new(),
        };
        let command = server.command.as_ref().map_or_else(|| paint(DIM, "********"), |it| text::short(it.as_ref()));
        let name = text::plain(&server.name) + &project.unwrap_or_default();
        [name, command, state, found, server.note.map(|note| paint(DIM, note)).unwrap_or_default()]
    }
}
