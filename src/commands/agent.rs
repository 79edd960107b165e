use std::path::PathBuf;

use clap::{Args, Subcommand};
use envrig::json::Report;
use serde::Serialize;

use crate::agents::files::{self, Change};
use crate::agents::known::Agent;
use crate::configs::program::Program;
use crate::configs::{User, sharing};
use crate::context::{Common, Context};
use crate::output::text::{self, DIM, GOOD, HEADING, WARN, paint};
use crate::output::{self, Failure, Outcome, json};

/// Have Claude Code, Codex, Gemini CLI and opencode run their commands as your terminal would
#[derive(Args)]
#[command(after_help = "\
Examples:
  envrig agent setup --dry-run
  envrig agent setup claude codex
  envrig agent list
  envrig agent remove")]
pub struct Agents {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Add envrig to each agent's settings
    Setup(Request),
    /// Show which agents are installed, and which are set up
    List(Selection),
    /// Take it out again
    Remove(Request),
    #[cfg(unix)]
    #[command(flatten)]
    Inside(super::agent_calls::Call),
}

#[derive(Args)]
struct Selection {
    /// [default: those that are installed]
    #[arg(value_enum, value_name = "AGENT")]
    agents: Vec<Agent>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct Request {
    #[command(flatten)]
    selection: Selection,
    /// Print what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Show,
    SetUp,
    Remove,
}

#[derive(Serialize)]
struct Answer {
    agents: Vec<AgentReport>,
    dry_run: bool,
}

#[derive(Serialize)]
struct AgentReport {
    #[serde(skip)]
    agent: Agent,
    name: &'static str,
    is_installed: bool,
    /// After the change.
    is_set_up: bool,
    /// The files that are changed.
    files: Vec<String>,
    note: Option<String>,
    error: Option<String>,
}

impl Agents {
    pub fn execute(self, common: &Common) -> Outcome {
        let (goal, selection, dry_run) = match self.action {
            Action::Setup(request) => (Goal::SetUp, request.selection, request.dry_run),
            Action::List(selection) => (Goal::Show, selection, false),
            Action::Remove(request) => (Goal::Remove, request.selection, request.dry_run),
            #[cfg(unix)]
            Action::Inside(call) => return call.execute(),
        };
        output::survive_closed_pipes();
        if cfg!(windows) && goal == Goal::SetUp {
            return Err(Failure::new("agents cannot be set up on Windows. `envrig mcp wrap` works there"));
        }
        let context = Context::new(common)?;
        let user = if goal == Goal::Remove { User::even_without_settings(&context)? } else { User::new(&context)? };
        let is_named = !selection.agents.is_empty();
        let task = Task { program: Program::choose(&user)?, user, goal, is_named, dry_run };
        if goal == Goal::SetUp && !dry_run {
            task.program.update_copy().map_err(Failure::new)?;
        }
        let chosen = Agent::ALL.into_iter().filter(|agent| !is_named || selection.agents.contains(agent));
        let agents: Vec<AgentReport> = chosen.map(|agent| task.report(agent)).collect();

        let errors: Vec<String> = agents.iter().filter_map(|agent| agent.error.clone()).collect();
        if selection.json {
            json::print(&Report::new(Answer { agents, dry_run }, task.user.diagnostics()))?;
        } else {
            output::print(&task.text(&agents))?;
        }
        if errors.is_empty() { Ok(0) } else { Err(Failure::new(errors.join("\n"))) }
    }
}

struct Task {
    user: User,
    program: Program,
    goal: Goal,
    /// The user has named the agents.
    is_named: bool,
    dry_run: bool,
}

impl Task {
    fn report(&self, agent: Agent) -> AgentReport {
        // An agent that starts from a dock does not see what the start-up files set, so the usual folder counts too.
        let all = agent.folders(&self.user.home, |name| self.user.folder(name));
        let mut folders: Vec<PathBuf> = all.iter().filter(|folder| folder.is_dir()).cloned().collect();
        let is_installed = !folders.is_empty() || self.user.has(agent.name());
        if !all[0].is_dir() && (is_installed || self.is_named) {
            folders.insert(0, all[0].clone());
        }
        let (name, files) = (agent.name(), Vec::new());
        let mut report = AgentReport { agent, name, is_installed, is_set_up: false, files, note: None, error: None };
        report.error = self.carry_out(&folders, &mut report).err();
        report
    }

    fn carry_out(&self, folders: &[PathBuf], report: &mut AgentReport) -> Result<(), String> {
        let (agent, mut present, mut missing) = (report.agent, Vec::new(), Vec::new());
        for folder in folders {
            present.extend(files::to_remove(agent, folder)?);
        }
        report.is_set_up = !present.is_empty();
        for folder in folders.iter().filter(|_| self.goal == Goal::SetUp || self.goal == Goal::Show && report.is_set_up)
        {
            missing.extend(files::to_set_up(agent, folder, &self.program.path)?);
        }
        let changes = match self.goal {
            Goal::Show
                if report.is_set_up && (!missing.is_empty() || !std::path::Path::new(&self.program.path).exists()) =>
            {
                report.note =
                    Some("A part is missing, or names another envrig. `envrig agent setup` mends that.".into());
                return Ok(());
            }
            Goal::Show => return Ok(()),
            Goal::SetUp => missing,
            Goal::Remove => present,
        };
        if let Some(note) = self.reason_to_leave(agent, &changes)? {
            report.note = Some(note);
            return Ok(());
        }
        let is_wanted = self.goal == Goal::SetUp && !folders.is_empty();
        if is_wanted && !self.dry_run {
            self.program.install()?;
        }
        for change in &changes {
            if !self.dry_run {
                change.carry_out()?;
            }
            report.files.push(json::string(&change.file.path));
        }
        report.is_set_up = is_wanted;
        report.note = agent.next_step().filter(|_| is_wanted && !changes.is_empty()).map(str::to_owned);
        Ok(())
    }

    /// An agent's files change together or not at all.
    fn reason_to_leave(&self, agent: Agent, changes: &[Change]) -> Result<Option<String>, String> {
        for file in changes.iter().map(|change| &change.file) {
            let path = text::short(&file.path);
            if file.is_read_only() {
                let why = format!("{path} is read-only, so it is left alone");
                return if self.is_named { Err(why) } else { Ok(Some(why + ".")) };
            }
            if self.goal == Goal::SetUp
                && !self.is_named
                && let Some(why) = sharing::reason(&file.path, &self.user)
            {
                return Ok(Some(format!(
                    "{path} is left out, since {why}. To include it: envrig agent setup {}",
                    agent.name()
                )));
            }
        }
        Ok(None)
    }

    fn text(&self, agents: &[AgentReport]) -> String {
        let mut report = String::new();
        for agent in agents {
            let state = match (self.goal, agent.files.is_empty(), agent.is_set_up) {
                _ if agent.error.is_some() => paint(WARN, "failed"),
                (_, false, true) => paint(GOOD, if self.dry_run { "would set up" } else { "set up" }),
                (_, false, false) => paint(GOOD, if self.dry_run { "would remove" } else { "removed" }),
                (Goal::Show, _, true) => paint(GOOD, "set up"),
                (Goal::SetUp | Goal::Remove, ..) if agent.note.is_some() => paint(WARN, "skipped"),
                (_, _, true) => paint(DIM, "already set up"),
                _ if agent.is_installed => "not set up".to_owned(),
                _ => paint(DIM, "not installed"),
            };
            report += &format!("{}  {state}\n", paint(HEADING, format!("{:<11}", agent.agent.title())));
            for line in agent.files.iter().map(|file| text::short(file.as_ref())).chain(agent.note.clone()) {
                report += &format!("  {line}\n");
            }
        }
        match (self.goal, agents.iter().any(|agent| !agent.files.is_empty())) {
            (Goal::Show, _) => report,
            (_, false) => report + "\nNothing to change.\n",
            (_, true) if self.dry_run => report + "\nNothing was written.\n",
            (_, true) => report + "\nRestart the agents.\n",
        }
    }
}
