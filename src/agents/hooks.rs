//! envrig's hooks in a JSON file of settings. Claude Code, Codex and Gemini CLI share the format.

use super::known::{Agent, Hooks};
use crate::configs::edit::{self, line_break};
use crate::configs::members::{self, Json};
use crate::configs::syntax::{self, Node, Syntax, Value};

/// Starts the table that is added to a file that was there and had none.
const ADDED_TO_A_BLANK_FILE: &str = "{  ";

/// It prints no decision, and succeeds where envrig is gone.
pub fn command(agent: Agent, envrig: &str) -> String {
    let envrig = super::quote(envrig);
    format!("test -x {envrig} && exec {envrig}{} || true", mark(agent))
}

fn mark(agent: Agent) -> String {
    format!(" agent hook {}", agent.name())
}

fn parse(text: &str) -> Result<Node, &'static str> {
    syntax::parse(text, Syntax::Json).map_err(|_| "envrig cannot edit its layout")
}

/// For each of our hooks: its event, and the nodes from the root down to it.
fn ours(root: &Node, agent: Agent) -> Vec<(&str, [&Node; 6])> {
    let mut found = Vec::new();
    let Some(table) = root.get("hooks") else { return found };
    for event in table.members() {
        for group in event.node.items() {
            let Some(list) = group.get("hooks") else { continue };
            let is_ours = |hook: &&Node| command_of(hook).ends_with(&format!("{} || true", mark(agent)));
            let chain = |hook| (event.key.as_str(), [root, table, &event.node, group, list, hook]);
            found.extend(list.items().iter().filter(is_ours).map(chain));
        }
    }
    found
}

fn command_of(hook: &Node) -> &str {
    hook.get("command").and_then(Node::text).unwrap_or_default()
}

/// The text with our hooks. `None`, here and below, stands for no file.
pub fn add(text: Option<&str>, agent: Agent, hooks: &Hooks, envrig: &str) -> Result<String, &'static str> {
    let (command, events) = (command(agent, envrig), [("SessionStart", None), (hooks.before_a_tool, Some(hooks.tool))]);
    let mut text = text.map(str::to_owned);
    for (event, tool) in events {
        let root = parse(text.as_deref().unwrap_or_default())?;
        let found = ours(&root, agent).into_iter().find(|(name, _)| *name == event);
        text = Some(match (&text, found.and_then(|(_, chain)| chain[5].get("command"))) {
            (Some(text), Some(old)) if old.text() == Some(&command) => text.clone(),
            (Some(text), Some(old)) => {
                edit::apply(text, vec![edit::Edit { span: old.span.clone(), text: edit::quoted(&command) }])
            }
            _ => add_group(text.as_deref(), &root, event, group(&command, tool))?,
        });
    }
    Ok(text.unwrap_or_default())
}

fn group(command: &str, tool: Option<&str>) -> Json {
    let hook = Json::Table(vec![("type", Json::Text("command".into())), ("command", Json::Text(command.into()))]);
    let matcher = tool.map(|tool| ("matcher", Json::Text(tool.into())));
    Json::Table(matcher.into_iter().chain([("hooks", Json::List(vec![hook]))]).collect())
}

/// It goes last, since Codex remembers by their places which hooks the user trusts.
fn add_group(text: Option<&str>, root: &Node, event: &'static str, group: Json) -> Result<String, &'static str> {
    let table = |group| Json::Table(vec![(event, Json::List(vec![group]))]);
    let Some(text) = text else {
        return Ok(Json::Table(vec![("hooks", table(group))]).write(Some(("\n", "  "))) + "\n");
    };
    if root.span.is_empty() {
        let start = if text.is_empty() || text.ends_with('\n') { "" } else { line_break(text) };
        return Ok(format!("{text}{start}{ADDED_TO_A_BLANK_FILE}\"hooks\": {}}}", table(group).write(None)));
    }
    let (container, key, value) = match root.get("hooks").map(|hooks| (hooks, hooks.get(event))) {
        None => (root, Some("hooks"), table(group)),
        Some((hooks, None)) => (hooks, Some(event), Json::List(vec![group])),
        Some((_, Some(list))) => (list, None, group),
    };
    match (&container.value, key) {
        (Value::Table(_), Some(_)) | (Value::List(_), None) => {
            Ok(edit::apply(text, vec![members::append_json(text, root, container, key, &value)]))
        }
        _ => Err("its `hooks` are in a form that envrig does not know"),
    }
}

pub fn remove(text: &str, agent: Agent) -> Result<Option<String>, &'static str> {
    let mut text = text.to_owned();
    loop {
        let root = parse(&text)?;
        let Some((_, chain)) = ours(&root, agent).pop() else { return Ok(Some(text)) };
        // A group goes whole, with its matcher, unless the user has put hooks of their own in it.
        let chain = if chain[4].items().len() == 1 { &chain[..4] } else { &chain[..] };
        let (before, after) = (&text[..root.span.start], &text[root.span.end..]);
        text = match members::remove(&text, chain) {
            Some(edits) => edit::apply(&text, edits),
            None if text[root.span.start..].starts_with(ADDED_TO_A_BLANK_FILE) => [before, after].concat(),
            None if [before, after].concat().trim().is_empty() => return Ok(None),
            None => [before, "{}", after].concat(),
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn added(text: Option<&str>, envrig: &str) -> String {
        add(text, Agent::Claude, &Agent::Claude.hooks().unwrap(), envrig).unwrap()
    }

    fn check(text: Option<&str>) {
        let once = added(text, "/old");
        assert_eq!(ours(&parse(&once).unwrap(), Agent::Claude).len(), 2, "{once}");
        assert_eq!(added(Some(&once), "/old"), once);
        assert_eq!(added(Some(&once), "/it's new"), added(text, "/it's new"));
        assert_eq!(remove(&once, Agent::Claude).unwrap().as_deref(), text, "{once}");
    }

    #[test]
    fn a_file_that_was_missing_or_blank_is_so_again() {
        for text in [None, Some(""), Some("\n"), Some("// none\n")] {
            check(text);
        }
    }

    #[test]
    fn what_the_user_has_added_since_stays() {
        let mut settings: serde_json::Value = serde_json::from_str(&added(None, "/envrig")).unwrap();
        settings["model"] = "mine".into();
        settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(serde_json::json!({"command": "own"}));
        let left = remove(&format!("{settings:#}"), Agent::Claude).unwrap().unwrap();
        let wanted = r#"{"hooks":{"PreToolUse":[{"hooks":[{"command":"own"}],"matcher":"Bash"}]},"model":"mine"}"#;
        assert_eq!(serde_json::from_str::<serde_json::Value>(&left).unwrap().to_string(), wanted);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_layout_comes_back(
            shape in prop::sample::select(vec![
                "~{~}~",
                r#"{~"a"~:~1~,~}"#,
                r#"{~"hooks"~:~{~}~}"#,
                r#"{~"hooks"~:~{~"PreToolUse"~:~[~]~}~,~"a"~:~[]~}"#,
                r#"{~"hooks"~:~{~"SessionStart"~:~[~{"hooks":[]}~,~]~}~}"#,
            ]),
            gaps in prop::collection::vec(prop::sample::select(vec!["", " ", "\n  ", "\r\n\t", " /* a, ] */", "// b,\n"]), 16),
        ) {
            check(Some(&shape.split('~').zip(gaps).flat_map(|(token, gap)| [token, gap]).collect::<String>()));
        }
    }
}
