//! What becomes of each server in one file.

use std::path::Path;

use serde::Serialize;

use super::clients::{CLIENTS, Located};
use super::fill::Fill;
use super::server::{self, Server};
use super::{bare, edit, options, unknown};
use crate::configs::program::{self, Program};
use crate::configs::{self, ConfigFile, Edit, User, sharing};
use crate::output::{json, text};

const UNEDITABLE: &str = "envrig cannot edit its layout";

pub enum Goal {
    Show,
    Wrap(Program),
    Unwrap,
}

pub struct Task<'a> {
    pub user: User,
    /// The servers that it is for. Without any, it is for all.
    pub names: &'a [String],
    /// The user has named the file.
    pub is_named: bool,
    pub goal: Goal,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct FileReport {
    pub path: String,
    pub client: Option<&'static str>,
    pub servers: Vec<ServerReport>,
    /// It changes only for a user who names it. A note says why.
    pub is_left_out: bool,
    pub notes: Vec<String>,
    /// Why the file was left alone.
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct ServerReport {
    pub name: String,
    pub project: Option<String>,
    line: usize,
    /// Its own command, unless that is a whole line. Arguments may be tokens, and are never shown.
    pub command: Option<String>,
    pub found_by_bare_launch: Option<bool>,
    pub found_by_terminal: Option<bool>,
    /// After the change.
    pub is_wrapped: bool,
    pub is_changed: bool,
    /// The user's variables that its `env` block refers to.
    pub filled: Vec<String>,
    pub note: Option<&'static str>,
}

impl FileReport {
    pub fn has_content(&self) -> bool {
        !self.servers.is_empty() || !self.notes.is_empty()
    }
}

impl Task<'_> {
    pub fn report(&self, config: &Located) -> FileReport {
        let (path, client) = (json::string(&config.path), config.client.map(|client| client.name));
        let mut report =
            FileReport { path, client, servers: Vec::new(), is_left_out: false, notes: Vec::new(), error: None };
        match self.carry_out(config, &mut report) {
            Ok(servers) => report.servers = servers,
            // Nobody has asked to change that file.
            Err(error) if config.is_in_project => report.notes.push(error),
            Err(error) => report.error = Some(error),
        }
        report
    }

    fn carry_out(&self, config: &Located, report: &mut FileReport) -> Result<Vec<ServerReport>, String> {
        let file = ConfigFile::open(&config.path)?;
        let clients = config.client.filter(|_| !self.is_named).map_or(CLIENTS, std::slice::from_ref);
        let tables: Vec<&[&str]> = clients.iter().flat_map(|client| client.tables).copied().collect();
        let mut servers = server::find(&file.root, &tables);
        let own_tables = config.client.filter(|_| servers.is_empty()).map_or(&tables[..], |client| client.tables);
        if let Some(at) = unknown::first(&file.root, own_tables) {
            report.notes.push(format!("Line {} has a server in a form that envrig does not know.", file.line_at(at)));
        } else if config.client.is_none() && !tables.iter().any(|path| file.root.get(path[0]).is_some()) {
            report.notes.push("If it has servers, they are in a form that envrig does not know.".to_owned());
        }
        servers.retain(|server| self.names.is_empty() || self.names.iter().any(|name| name == server.name));

        let plans: Vec<_> = servers.iter().map(|server| self.plan(config, &file, server)).collect();
        let has_work = plans.iter().any(|(server, edits)| match self.goal {
            Goal::Show => !server.is_wrapped && server.note.is_none(),
            _ => !edits.is_empty(),
        });
        if let Some(note) = has_work.then(|| self.reason_to_leave(config, &file)).flatten() {
            report.is_left_out = true;
            report.notes.push(note);
            return Ok(plans.into_iter().map(|(server, _)| server).collect());
        }
        let (mut reports, mut all) = (Vec::new(), Vec::new());
        for (mut server, edits) in plans {
            if !edits.is_empty() {
                (server.is_changed, server.is_wrapped) = (true, matches!(self.goal, Goal::Wrap(_)));
            }
            all.extend(edits);
            reports.push(server);
        }
        if !all.is_empty() && !self.dry_run {
            if let Goal::Wrap(program) = &self.goal {
                program.install()?;
            }
            file.save(&configs::edit::apply(&file.text, all))?;
        }
        Ok(reports)
    }

    fn reason_to_leave(&self, config: &Located, file: &ConfigFile) -> Option<String> {
        if self.is_named {
            return None;
        }
        if file.is_read_only() {
            return Some("It is read-only, so it is left alone.".to_owned());
        }
        let is_undone = matches!(self.goal, Goal::Unwrap);
        let shared = if is_undone { None } else { sharing::reason(&config.path, &self.user) };
        let why = shared.or(config.is_in_project.then_some("it is the project's"))?;
        let (verb, path) = (if is_undone { "unwrap" } else { "wrap" }, text::short(&config.path));
        let path = if path.contains(' ') { format!("\"{path}\"") } else { path };
        Some(format!("Left out, since {why}. To include it: envrig mcp {verb} {path}"))
    }

    /// The server as it is, and the edits that the goal asks for.
    fn plan(&self, config: &Located, file: &ConfigFile, server: &Server) -> (ServerReport, Vec<Edit>) {
        let command = server.own_command();
        let found_by_bare_launch = if server.is_on_another_host() { None } else { bare::finds(server, &self.user) };
        let fills = options::fills(server, config.reads_bare_names());
        let edits = self.edits_for(file, server, &options::of(server, &fills));
        let report = ServerReport {
            name: server.name.to_owned(),
            project: server.project.map(str::to_owned),
            line: file.line_at(server.command.key_span.start),
            command: (!server.is_a_command_line()).then(|| command.to_owned()),
            found_by_bare_launch,
            found_by_terminal: found_by_bare_launch.map(|found| found || self.user.has(command)),
            is_wrapped: server.is_wrapped(),
            is_changed: false,
            filled: fills.iter().flat_map(Fill::sources).map(str::to_owned).collect(),
            note: edits.as_ref().err().copied(),
        };
        (report, edits.unwrap_or_default())
    }

    /// The error is why the server stays as it is.
    fn edits_for(&self, file: &ConfigFile, server: &Server, options: &[String]) -> Result<Vec<Edit>, &'static str> {
        let (text, wrapper) = (&file.text, Path::new(server.program()));
        let is_lost = || wrapper.is_absolute() && (!wrapper.exists() || program::may_vanish(wrapper, &self.user));
        let is_outdated = || server.our_options().is_some_and(|written| written != options);
        match (&self.goal, server.is_wrapped(), server.obstacle()) {
            (Goal::Unwrap, false, _) => Ok(Vec::new()),
            (Goal::Unwrap, true, _) if server.our_options().is_none() && self.names.is_empty() => {
                Err("it has options of your own. Name it with --server to drop them")
            }
            (Goal::Unwrap, true, _) => {
                let at = server.inner_at().ok_or("its arguments name no program to go back to")?;
                edit::unwrap(text, file.syntax, server, at).ok_or(UNEDITABLE)
            }
            (_, is_wrapped, Some(why)) if !is_wrapped || server.is_on_another_host() => Err(why),
            (Goal::Show, true, _) if is_lost() => Err("its envrig is gone, or may go. `envrig mcp wrap` mends that"),
            (Goal::Show, true, _) if is_outdated() => {
                Err("its options do not fit its `env`. `envrig mcp wrap` mends that")
            }
            (Goal::Wrap(program), false, _) => {
                edit::wrap(text, file.syntax, server, &program.path, options).ok_or(UNEDITABLE)
            }
            // The envrig that it names may be too old for the options.
            (Goal::Wrap(program), true, _) if is_outdated() => {
                let mut edits = edit::set_options(text, server, options).ok_or(UNEDITABLE)?;
                edits.push(edit::set_program(server, &program.path));
                Ok(edits)
            }
            (Goal::Wrap(program), true, _) if is_lost() && (program.path != server.program() || !wrapper.exists()) => {
                Ok(vec![edit::set_program(server, &program.path)])
            }
            _ => Ok(Vec::new()),
        }
    }
}
