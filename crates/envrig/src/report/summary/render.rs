//! The summary as text. Whatever a value holds, it stays one quoted string.

use super::{ProjectFacts, Summary};

/// How a [`Summary`] is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum SummaryFormat {
    /// An `[environment]` block.
    #[default]
    Toml,
    /// A section with a list.
    Markdown,
}

impl Summary {
    /// The text: the override as it is written, if there is one, and nothing if the summary is switched off.
    pub fn render(&self, format: SummaryFormat) -> String {
        match (&self.host, &self.override_text) {
            (_, Some(text)) if text.is_empty() || text.ends_with('\n') => text.clone(),
            (_, Some(text)) => format!("{text}\n"),
            (None, None) => String::new(),
            (Some(host), None) => {
                let functions = host.shell.as_ref().map(|shell| shell.functions.join(", ")).filter(|it| !it.is_empty());
                let shell = host.shell.iter().flat_map(|shell| {
                    [
                        ("shell", Some(&shell.name)),
                        ("shell_path", Some(&shell.path)),
                        ("shell_version", shell.version.as_ref()),
                        ("shell_functions", functions.as_ref()),
                        ("command_shell", host.command_shell.as_ref()),
                    ]
                });
                let facts = [("os", Some(&host.os)), ("arch", Some(&host.arch))].into_iter().chain(shell);
                let facts: Vec<(&str, &str)> =
                    facts.filter_map(|(name, value)| Some((name, value?.as_str()))).collect();
                let tools = host
                    .tools
                    .iter()
                    .map(|(name, version)| (name.as_str(), version.as_deref().unwrap_or("unknown version")));
                let variables = host.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
                let project = host.project.clone().unwrap_or_default();
                let described = describe(&project);
                let sections = [
                    ("", facts),
                    ("tools", tools.collect()),
                    ("variables", variables.collect()),
                    ("project", described.iter().map(|(name, text)| (*name, text.as_str())).collect()),
                ];
                let write = if format == SummaryFormat::Toml { toml } else { markdown };
                sections
                    .iter()
                    .filter(|(_, rows)| !rows.is_empty())
                    .map(|(title, rows)| write(title, rows))
                    .collect::<Vec<_>>()
                    .join("\n")
            }
        }
    }

    /// `prompt`, a blank line and the summary as TOML. Just `prompt` if the summary is empty.
    pub fn appended_to(&self, prompt: &str) -> String {
        match (prompt.trim_end(), self.render(SummaryFormat::Toml)) {
            (_, summary) if summary.is_empty() => prompt.to_owned(),
            ("", summary) => summary,
            (prompt, summary) => format!("{prompt}\n\n{summary}"),
        }
    }
}

fn describe(project: &ProjectFacts) -> Vec<(&'static str, String)> {
    let pins: Vec<String> = project.pins.iter().map(|(tool, version)| format!("{tool} {version}")).collect();
    let mut rows = vec![("pinned", pins.join(", ")), ("package_manager", project.package_managers.join(", "))];
    if let Some(virtualenv) = &project.virtualenv {
        let state = if virtualenv.active { "active" } else { "not active" };
        rows.push(("virtualenv", format!("{} ({state})", virtualenv.path)));
    }
    rows.retain(|(_, text)| !text.is_empty());
    rows
}

fn toml(title: &str, rows: &[(&str, &str)]) -> String {
    let key = |name: &str| if is_plain(name) { name.to_owned() } else { quoted(name) };
    let rows: String = rows.iter().map(|(name, value)| format!("{} = {}\n", key(name), quoted(value))).collect();
    format!("[environment{}{title}]\n{rows}", if title.is_empty() { "" } else { "." })
}

fn markdown(title: &str, rows: &[(&str, &str)]) -> String {
    let code = |text: &str| format!("`{}`", escaped(text, "`"));
    let key = |name: &str| if is_plain(name) && !name.starts_with(['_', '-']) { name.to_owned() } else { code(name) };
    let rows: String = rows
        .iter()
        .map(|(name, value)| format!("- {}: {}\n", key(name), code(if value.is_empty() { " " } else { value })))
        .collect();
    let heading = match title.split_at_checked(1) {
        Some((first, rest)) => format!("### {}{rest}", first.to_uppercase()),
        None => "## Environment".to_owned(),
    };
    format!("{heading}\n\n{rows}")
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// A TOML string on one line. `<` and the backtick are escaped too, since prompts often wrap text in tags or fences.
fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(&text.replace('\\', r"\\").replace('"', "\\\""), "<`"))
}

fn escaped(text: &str, also: &str) -> String {
    let is_unseen = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let escape = |c: char| match c {
        '\n' => r"\n".to_owned(),
        '\u{10000}'.. if is_unseen(c) => format!(r"\U{:08X}", u32::from(c)),
        _ if is_unseen(c) || also.contains(c) => format!(r"\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::HostFacts;
    use super::*;

    fn summary(name: &str, value: &str) -> Summary {
        let (tools, variables) = ([(name.into(), Some(value.into()))].into(), [(name.into(), value.into())].into());
        Summary {
            host: Some(HostFacts {
                os: value.into(),
                arch: "x86_64".into(),
                shell: None,
                command_shell: None,
                project: None,
                tools,
                variables,
            }),
            ..Summary::default()
        }
    }

    #[test]
    fn it_joins_a_prompt_only_when_it_has_something_to_say() {
        assert_eq!(Summary::default().appended_to("Be brief. "), "Be brief. ");
        assert!(summary("a", "b").appended_to("Be brief.\n").starts_with("Be brief.\n\n[environment]\nos = \"b\"\n"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_name_and_value_parse_back_from_toml(name in "(?s).{0,8}", value in r#"(?s)(.|["'\\\n\[\]<`]){0,20}"#) {
            let document: toml_edit::DocumentMut = summary(&name, &value).render(SummaryFormat::Toml).parse().unwrap();
            prop_assert_eq!(document.len(), 1);
            for section in ["tools", "variables"] {
                prop_assert_eq!(document["environment"][section][&name].as_str(), Some(value.as_str()));
            }
        }

        #[test]
        fn no_value_adds_a_line_or_ends_a_code_span_in_markdown(value in r"(?s)(.|[\n`#]){0,20}") {
            let shape = |text: String| (text.lines().count(), text.matches('`').count());
            prop_assert_eq!(shape(summary("a", &value).render(SummaryFormat::Markdown)), shape(summary("a", "b").render(SummaryFormat::Markdown)));
        }
    }
}
