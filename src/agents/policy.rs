//! What an agent has decided about its commands' variables. envrig must not undo that.

use std::path::{Path, PathBuf};

use super::known::Agent;
use crate::configs::ConfigFile;
use crate::configs::syntax::{Node, Value};

#[derive(Default)]
pub struct Policy {
    /// The variables that its settings set.
    pub configured: Vec<String>,
    /// The user has the agent hide variables from commands, so envrig adds only what finds tools.
    pub hides_variables: bool,
}

/// It is read for each command, so that an edit of the agent's settings holds at once.
pub fn of(agent: Agent) -> Policy {
    let mut policy = Policy::default();
    for path in settings_files(agent).iter().filter(|path| path.is_file()) {
        match ConfigFile::open(path) {
            Ok(file) => {
                policy.hides_variables |= hides_variables(agent, &file.root);
                let tables = [at(&file.root, &["env"]), at(&file.root, &["shell_environment_policy", "set"])];
                policy.configured.extend(tables.into_iter().flatten().flat_map(Node::members).map(|it| it.key.clone()));
            }
            Err(_) => policy.hides_variables = true,
        }
    }
    let is_on = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
    policy.hides_variables |=
        ["CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "CODEX_NETWORK_PROXY_BROKERED_CREDENTIALS"].into_iter().any(is_on);
    policy
}

/// The user's, the system's, and those of the folders above the command.
fn settings_files(agent: Agent) -> Vec<PathBuf> {
    let (project, names, system): (_, &[&str], &[&str]) = match agent {
        Agent::Claude => (
            ".claude",
            &["settings.json", "settings.local.json"],
            &[
                "/etc/claude-code/managed-settings.json",
                "/Library/Application Support/ClaudeCode/managed-settings.json",
            ],
        ),
        Agent::Codex => (".codex", &["config.toml"], &["/etc/codex/config.toml", "/etc/codex/managed_config.toml"]),
        Agent::Gemini => (
            ".gemini",
            &["settings.json"],
            &["/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"],
        ),
        Agent::Opencode => return Vec::new(),
    };
    let home = std::env::home_dir().unwrap_or_default();
    let mut folders = agent.folders(&home, |name| std::env::var_os(name).map(PathBuf::from));
    folders.truncate(1);
    let here = std::env::current_dir().unwrap_or_default();
    folders.extend(here.ancestors().filter(|folder| *folder != home).map(|folder| folder.join(project)));
    let files = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    files.chain(system.iter().map(|file| Path::new(file).to_owned())).collect()
}

fn at<'a>(root: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(root, |node, key| node.get(key))
}

fn hides_variables(agent: Agent, root: &Node) -> bool {
    let is_true = |node: &Node| matches!(node.value, Value::True);
    let has_entries = |node: &Node| !node.items().is_empty() || !node.members().is_empty();
    match agent {
        Agent::Claude => at(root, &["sandbox", "credentials"]).is_some_and(has_entries),
        Agent::Gemini => at(root, &["security", "environmentVariableRedaction", "enabled"]).is_some_and(is_true),
        Agent::Codex => {
            let mut settings = root.get("shell_environment_policy").map_or(&[][..], Node::members).iter();
            settings.any(|setting| match setting.key.as_str() {
                "inherit" => setting.node.text() != Some("all"),
                "ignore_default_excludes" => !is_true(&setting.node),
                "set" => false,
                _ => has_entries(&setting.node),
            })
        }
        Agent::Opencode => false,
    }
}
