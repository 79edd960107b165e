//! What `setup` and `remove` change for one agent.

use std::fs;
use std::path::{Path, PathBuf};

use super::known::Agent;
use super::{hooks, quote, variables};
use crate::configs::ConfigFile;
use crate::configs::edit::quoted;
use crate::configs::syntax::Syntax;
use crate::output::text;

pub struct Change {
    pub file: ConfigFile,
    /// `None` to remove the file.
    pub new: Option<String>,
}

/// One file's part in an agent's setup.
enum Part {
    /// A file of envrig's own, from this template.
    Own(&'static str),
    Hooks,
    CodexVariables,
    Dotenv,
}

/// The scripts come first, so that nothing ever names one that is missing.
fn parts(agent: Agent, folder: &Path) -> Vec<(PathBuf, Part)> {
    let script = |name: &str| (folder.join("envrig").join(name), Part::Own(include_str!("hand-over.bash")));
    let mut parts = match agent {
        Agent::Claude => Vec::new(),
        Agent::Codex => vec![script("bash-env"), script(".zshenv"), (folder.join("config.toml"), Part::CodexVariables)],
        // Gemini CLI reads only the first of these that is there.
        Agent::Gemini => {
            let dotenv = [folder.join(".env"), folder.with_file_name(".env")].map(|file| (file, Part::Dotenv));
            [script("bash-env")].into_iter().chain(dotenv).collect()
        }
        Agent::Opencode => {
            let plugin = (folder.join("plugins/envrig.js"), Part::Own(include_str!("plugin.js")));
            vec![script("bash-env"), script(".zshenv"), plugin]
        }
    };
    parts.extend(agent.hooks().map(|hooks| (folder.join(hooks.file), Part::Hooks)));
    parts
}

fn open(path: &Path, part: &Part) -> Result<ConfigFile, String> {
    let is_text = matches!(part, Part::Own(_) | Part::Dotenv);
    ConfigFile::open_or_new(path, if is_text { Syntax::Text } else { Syntax::of(path) })
}

fn refusal(path: &Path, why: &str) -> String {
    format!("{} is left alone: {why}", text::plain(path))
}

/// The changes that set `agent` up, whose settings are in `folder`.
pub fn to_set_up(agent: Agent, folder: &Path, envrig: &str) -> Result<Vec<Change>, String> {
    let own = folder.join("envrig");
    // bash expands the value of `BASH_ENV` once more.
    let own = own.to_str().filter(|own| agent == Agent::Claude || !own.contains(['$', '`', '"', '\\', '\n']));
    let own = own.ok_or_else(|| refusal(folder, "a shell cannot be given its name"))?;
    let mut parts = parts(agent, folder);
    let mut dotenv = parts.iter().filter(|(_, part)| matches!(part, Part::Dotenv)).map(|(path, _)| path.clone());
    let dotenv = dotenv.clone().find(|path| path.is_file()).or(dotenv.next());
    parts.retain(|(path, part)| !matches!(part, Part::Dotenv) || Some(path) == dotenv.as_ref());

    let mut changes = Vec::new();
    for (path, part) in parts {
        let file = open(&path, &part)?;
        let new = match (part, agent.hooks()) {
            (Part::Own(template), _) => Ok(fill(template, agent, own, envrig)),
            (Part::Hooks, Some(hooks)) => hooks::add(file.content(), agent, &hooks, envrig),
            (Part::Hooks, None) => continue,
            (Part::CodexVariables, _) => variables::add_to_codex(file.content(), own),
            (Part::Dotenv, _) => variables::add_to_dotenv(file.content(), own),
        };
        changes.push(Change { new: Some(new.map_err(|why| refusal(&path, why))?), file });
    }
    Ok(needed(changes))
}

/// In one pass, so that a word in a path stays text.
fn fill(template: &str, agent: Agent, folder: &str, envrig: &str) -> String {
    let words = [
        ("\"@ENVRIG@\"", quoted(envrig)),
        ("\"@FOLDER@\"", quoted(folder)),
        ("@ENVRIG@", quote(envrig)),
        ("@FOLDER@", quote(folder)),
        ("@AGENT@", agent.name().to_owned()),
        ("@IS_A_COMMAND@", agent.test_for_a_command().to_owned()),
    ];
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((at, word, value)) =
        words.iter().filter_map(|(word, value)| Some((rest.find(word)?, word, value))).min()
    {
        filled += &[&rest[..at], value].concat();
        rest = &rest[at + word.len()..];
    }
    filled + rest
}

pub fn to_remove(agent: Agent, folder: &Path) -> Result<Vec<Change>, String> {
    let mut changes = Vec::new();
    // `~/.env` may be a virtualenv, or a password manager's pipe.
    for (path, part) in parts(agent, folder).into_iter().rev().filter(|(path, _)| path.is_file()) {
        let file = open(&path, &part)?;
        let new = match part {
            Part::Own(_) => Ok(None),
            Part::Hooks => hooks::remove(&file.text, agent),
            Part::CodexVariables => variables::remove_from_codex(&file.text),
            Part::Dotenv => Ok(variables::remove_from_dotenv(&file.text)),
        };
        let blank = if file.syntax == Syntax::Json { "{}\n" } else { "" };
        // The user has since made it a link, so it is theirs.
        let new = new.map_err(|why| refusal(&path, why))?.or(path.is_symlink().then(|| blank.to_owned()));
        changes.push(Change { new, file });
    }
    Ok(needed(changes))
}

fn needed(mut changes: Vec<Change>) -> Vec<Change> {
    changes.retain(|change| change.file.content() != change.new.as_deref());
    changes
}

impl Change {
    pub fn carry_out(&self) -> Result<(), String> {
        let Some(new) = &self.new else {
            let path = &self.file.path;
            fs::remove_file(path).map_err(|error| format!("cannot remove {}: {error}", text::plain(path)))?;
            // Only an empty one goes.
            let _ = path.parent().filter(|it| it.ends_with("envrig") || it.ends_with("plugins")).map(fs::remove_dir);
            return Ok(());
        };
        self.file.save(new)
    }
}
