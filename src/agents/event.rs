//! Answering an agent's hooks. They run outside its sandbox, so they renew the cache that its commands can only read.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use envrig::{CommandLine, SummaryFormat};
use serde::Deserialize;
use serde_json::json;

use super::known::Agent;
use super::{launch, line, policy};
use crate::context::{Common, Context};
use crate::output::Failure;

const HIDDEN: &str = "envrig: a .env file or an untrusted folder keeps Gemini CLI from reading BASH_ENV in your own .env, \
    so commands here lack your terminal's environment. The setting advanced.ignoreLocalEnv has it pass over a project's .env.";

#[derive(Deserialize, Default)]
#[serde(default)]
struct Event {
    hook_event_name: String,
    source: String,
}

/// Claude Code starts a hook with `sh`, and a command with the user's zsh, which reads `.zshenv`. This becomes such a zsh
/// with the same call, so that both have the same variables.
pub fn restart_in_zsh() {
    let Some(shell) = env::var_os("SHELL").filter(|shell| Path::new(shell).ends_with("zsh")) else { return };
    let _ =
        Command::new(shell).args(["-c", r#"exec "$0" agent hook claude --in-zsh"#]).args(env::args_os().next()).exec();
}

/// What to print for the event on stdin. It never holds a decision.
pub fn answer(agent: Agent) -> Result<String, Failure> {
    let event: Event = serde_json::from_reader(io::stdin().lock()).unwrap_or_default();
    let is_a_start = event.hook_event_name == "SessionStart";
    if !launch::take_bash_env() && agent == Agent::Gemini {
        return Ok(if is_a_start { json!({ "systemMessage": HIDDEN }).to_string() } else { String::new() });
    }
    if is_a_start && agent == Agent::Claude {
        add_to_claudes_file().map_err(|error| Failure::new(format!("cannot write CLAUDE_ENV_FILE: {error}")))?;
    }
    let policy = policy::of(agent);
    launch::take_additions(agent, &policy.configured, false);
    // After the start the model may have edited the project's files, and those must not run outside its sandbox.
    let loads_the_project = is_a_start && event.source != "compact";
    let common = Common { folder: None, no_project: !loads_the_project, quiet: true };
    let context = Context::new(&common)?;
    let options = context.options().tools(policy.hides_variables);
    let environment = context.resolve(&options)?;
    if !is_a_start {
        return Ok(String::new());
    }
    if loads_the_project && agent.session_variable().is_none() {
        // An earlier process may have had the same id.
        for is_sandboxed in [false, true] {
            context.rig.session(line::session(agent, is_sandboxed)).end();
        }
    }
    // This makes the shell's script, which a sandbox cannot store.
    context.rig.command_line(&environment, &CommandLine::new("$1"))?;
    let mut summary = context.rig.summary(context.folder(), &options)?;
    if let Some(host) = &mut summary.host {
        // The agent tells the model which shell it has.
        host.shell.take_if(|shell| shell.name != "bash" && (agent == Agent::Gemini || shell.name != "zsh"));
    }
    let text = summary.render(SummaryFormat::Toml);
    if agent == Agent::Opencode || text.is_empty() {
        return Ok(text);
    }
    Ok(json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": text } }).to_string())
}

fn add_to_claudes_file() -> io::Result<()> {
    let Some(file) = env::var_os("CLAUDE_ENV_FILE") else { return Ok(()) };
    // As the hook names it. The real file may be one version's.
    let envrig = env::args().next().unwrap_or_default();
    let code = line::code_for_claude(&envrig);
    if fs::read_to_string(&file).is_ok_and(|text| text.contains(line::END)) {
        return Ok(());
    }
    writeln!(fs::OpenOptions::new().create(true).append(true).open(file)?, "\n{code}")
}
