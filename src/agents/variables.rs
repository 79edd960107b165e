//! The variables that make an agent's shell read envrig's script: in Codex's `config.toml`, and in a `.env` file.

use crate::configs::edit::{self, Edit, line_break, quoted};
use crate::configs::members;
use crate::configs::syntax::{self, Node, Syntax};

const POLICY: &str = "shell_environment_policy";
const HEADER: &str = "[shell_environment_policy.set] # envrig";
const SCRIPT: &str = "/envrig/bash-env";
/// Codex's Linux sandbox refuses `getpeername`. A bash at level 1 then takes its input for a network connection, and
/// reads `.bashrc` in place of `BASH_ENV`.
const NAMES: [&str; 3] = ["BASH_ENV", "ZDOTDIR", "SHLVL"];

fn parse(text: &str) -> Result<Node, &'static str> {
    syntax::parse(text, Syntax::Toml).map_err(|_| "envrig cannot edit its layout")
}

/// `folder` has the scripts. `None`, here and below, stands for no file.
pub fn add_to_codex(text: Option<&str>, folder: &str) -> Result<String, &'static str> {
    let values = [&format!("{folder}/bash-env"), folder, "1"];
    let lines: Vec<String> = NAMES.iter().zip(values).map(|(name, it)| format!("{name} = {}", quoted(it))).collect();
    let Some(text) = text else { return Ok(format!("{HEADER}\n{}\n", lines.join("\n"))) };
    let root = parse(text)?;
    let value_of = |name: &str| root.get(POLICY)?.get("set")?.get(name)?.text();
    if NAMES.map(value_of) == values.map(Some) {
        return Ok(text.to_owned());
    }
    if value_of("BASH_ENV").is_some_and(|it| it.ends_with(SCRIPT)) {
        return add_to_codex(remove_from_codex(text)?.as_deref(), folder);
    }
    if NAMES.iter().any(|name| value_of(name).is_some()) {
        return Err("it sets BASH_ENV, ZDOTDIR or SHLVL itself, which envrig needs");
    }
    let policy = root.get(POLICY);
    let edit = match (policy.filter(|policy| policy.is_inline), policy.and_then(|policy| policy.get("set"))) {
        (None, None) => return Ok(members::append_lines(text, &[vec![String::new(), HEADER.into()], lines].concat())),
        (Some(policy), None) => members::append(text, policy, |_| format!("set = {{{}}}", lines.join(", "))),
        (_, Some(set)) if set.is_inline => members::append(text, set, |_| lines.join(", ")),
        (_, Some(set)) => {
            // What stands before a key is the indentation, and the first parts of a dotted key.
            let last = set.members().last();
            let key = last.map_or(0, |last| last.key_span.start);
            let lead = &text[text[..key].rfind('\n').map_or(0, |at| at + 1)..key];
            let after = last.map_or(set.span.start, |last| last.node.span.end);
            let at = after + text[after..].find(['\r', '\n']).unwrap_or(text.len() - after);
            Edit::insert(at, lines.iter().map(|line| format!("{}{lead}{line}", line_break(text))).collect())
        }
    };
    Ok(edit::apply(text, vec![edit]))
}

pub fn remove_from_codex(text: &str) -> Result<Option<String>, &'static str> {
    let script = |root: &Node| Some(root.get(POLICY)?.get("set")?.get("BASH_ENV")?.text()?.ends_with(SCRIPT));
    if script(&parse(text)?) != Some(true) {
        return Ok(Some(text.to_owned()));
    }
    let mut text = text.to_owned();
    for name in NAMES.iter().rev() {
        let root = parse(&text)?;
        let Some((policy, set)) = root.get(POLICY).and_then(|policy| Some((policy, policy.get("set")?))) else { break };
        let Some(member) = set.table().and_then(|table| table.member(name)) else { continue };
        let edits = match set.is_inline {
            true if policy.is_inline => members::remove(&text, &[policy, set, &member.node]),
            true => members::remove(&text, &[set, &member.node]),
            false => Some(vec![members::remove_line(&text, member.key_span.start)]),
        };
        text = edit::apply(&text, edits.unwrap_or_else(|| vec![Edit { span: set.span.clone(), text: "{}".into() }]));
    }
    let root = parse(&text)?;
    let is_empty = root.get(POLICY).and_then(|policy| policy.get("set")).is_some_and(|set| set.members().is_empty());
    let Some(at) = text.find(HEADER).filter(|_| is_empty) else { return Ok(Some(text)) };
    let mut header = members::remove_line(&text, at);
    let before = &text[..header.span.start];
    header.span.start = before.strip_suffix("\r\n").or(before.strip_suffix('\n')).unwrap_or(before).len();
    Ok(Some(edit::apply(&text, vec![header])).filter(|left| at > 0 || !left.is_empty()))
}

/// Where each line that sets `BASH_ENV` starts, and whether it is ours.
fn assignments(text: &str) -> impl Iterator<Item = (usize, bool)> {
    text.match_indices("BASH_ENV").filter_map(|(at, _)| {
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = text[start..].lines().next()?;
        let is_one = ["", "export"].contains(&text[start..at].trim()) && line[at - start + 8..].trim().starts_with('=');
        is_one.then(|| (start, line.contains(SCRIPT)))
    })
}

pub fn add_to_dotenv(text: Option<&str>, folder: &str) -> Result<String, &'static str> {
    let line = format!("BASH_ENV=\"{folder}/bash-env\"");
    let Some(text) = text else { return Ok(line + "\n") };
    match assignments(text).next() {
        None => Ok(members::append_lines(text, &[line])),
        Some((at, true)) if text[at..].starts_with(&line) => Ok(text.to_owned()),
        Some((_, true)) => add_to_dotenv(remove_from_dotenv(text).as_deref(), folder),
        Some((_, false)) => Err("it sets BASH_ENV itself, which envrig needs"),
    }
}

pub fn remove_from_dotenv(text: &str) -> Option<String> {
    let Some((at, _)) = assignments(text).find(|(_, is_ours)| *is_ours) else { return Some(text.to_owned()) };
    Some(edit::apply(text, vec![members::remove_line(text, at)])).filter(|left| at > 0 || !left.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_codexs_config_comes_back() {
        let forms = [
            "",
            "\n",
            "a = 1",
            "a = 1\r\n\r\n[b]\r\n",
            "shell_environment_policy.inherit = 'core'\n[b]\n",
            "shell_environment_policy.set.A = '1' # why\n[b]\n",
            "shell_environment_policy = {}",
            "shell_environment_policy = { inherit = 'core' }\n",
            "shell_environment_policy = { set = {} }\n",
            "[shell_environment_policy]\nset = { A = '1' }\n",
            "[shell_environment_policy]\n  set.A = '''\n1'''\ninherit = 'all'",
            "[shell_environment_policy.set] # none\n\n[b]\n",
            "[shell_environment_policy.set]\r\nA = '1'\r\n",
        ];
        for text in forms.map(Some).into_iter().chain([None]) {
            let once = add_to_codex(text, "/é/envrig").unwrap();
            let document: toml_edit::DocumentMut = once.parse().unwrap_or_else(|_| panic!("{once}"));
            assert_eq!(document[POLICY]["set"]["ZDOTDIR"].as_str(), Some("/é/envrig"), "{once}");
            assert_eq!(add_to_codex(Some(&once), "/é/envrig").unwrap(), once);
            assert_eq!(add_to_codex(Some(&once), "/new/envrig"), add_to_codex(text, "/new/envrig"));
            assert_eq!(remove_from_codex(&once).unwrap().as_deref(), text, "{once}");
        }
        assert!(add_to_codex(Some("shell_environment_policy.set.ZDOTDIR = '/own'"), "/envrig").is_err());
    }

    #[test]
    fn a_dotenv_file_comes_back() {
        for text in [None, Some(""), Some("A=1"), Some("# BASH_ENV=old\r\nA=1\r\n")] {
            let once = add_to_dotenv(text, "/envrig").unwrap();
            assert_eq!(add_to_dotenv(Some(&once), "/envrig").unwrap(), once);
            assert_eq!(remove_from_dotenv(&once).as_deref(), text);
        }
        assert!(add_to_dotenv(Some("export BASH_ENV=/own"), "/envrig").is_err());
    }
}
