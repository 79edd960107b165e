//! The generated parts of the manual, and the test that they are current.

use std::fs;
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use envrig::{Settings, SettingsFile};

use crate::cli::Cli;

/// What follows this line in a page is generated.
const DIVIDER: &str = "<!-- The rest is generated: ENVRIG_UPDATE_DOCS=1 cargo test --bin envrig -->\n";

fn command_line() -> Command {
    let mut command = Cli::command().term_width(110).disable_help_subcommand(true);
    command.build();
    command
}

/// Every command below `parent`, without the options that all share.
fn subcommands(parent: &Command) -> Vec<Command> {
    let shared: Vec<_> = Cli::command().get_arguments().map(|argument| argument.get_id().clone()).collect();
    let own = |command: &Command| {
        let hide_shared = |argument: clap::Arg| match shared.contains(argument.get_id()) || argument.get_id() == "help"
        {
            true => argument.hide(true),
            false => argument,
        };
        [command.clone().mut_args(hide_shared)].into_iter().chain(subcommands(command))
    };
    parent.get_subcommands().filter(|command| !command.is_hide_set()).flat_map(own).collect()
}

fn commands() -> String {
    let section = |mut command: Command| {
        let name = command.get_bin_name().unwrap_or("envrig").to_owned();
        let level = "#".repeat(name.split(' ').count().max(2));
        let help = command.render_help().to_string();
        let lines: Vec<&str> = help.trim_end().lines().map(str::trim_end).collect();
        format!("\n{level} {name}\n\n```text\n{}\n```\n", lines.join("\n"))
    };
    [command_line()].into_iter().chain(subcommands(&command_line())).map(section).collect()
}

fn settings() -> String {
    let key = |(key, about): (&str, &str)| {
        let default = Settings::default().get(key).unwrap().map(|value| format!("`{value}`")).unwrap_or_default();
        format!("| `{key}` | {default} | {about} |\n")
    };
    let rules: Vec<_> = envrig::built_in_deny_list().collect();
    let rule = |same: &[(&str, &str)]| {
        let names: Vec<String> = same.iter().map(|(pattern, _)| format!("`{pattern}`")).collect();
        format!("| {} | {} |\n", names.join(", "), same[0].1)
    };
    format!(
        "\n## Keys\n\n| key | default | meaning |\n|---|---|---|\n{}\n## The built-in deny list\n\n\
         The shell's change to these is ignored, and the launch value stays. A project's layers may set them.\n\
         `shell.pass` and `--pass` lift the list for a name. macOS removes `DYLD_*` on the way out of its own shells.\n\n\
         | names | reason |\n|---|---|\n{}",
        SettingsFile::keys().map(key).collect::<String>(),
        rules.chunk_by(|one, next| one.1 == next.1).map(rule).collect::<String>(),
    )
}

fn mcp() -> String {
    let names: Vec<_> = envrig::tool_variables().collect();
    let group = |same: &[(&str, &str)]| {
        let names: Vec<String> = same.iter().map(|(name, _)| format!("`{name}`")).collect();
        format!("| {} | {} |\n", same[0].1, names.join(", "))
    };
    format!(
        "\n## Where the configs are\n\n`APP_DATA` is `~/Library/Application Support` on macOS, `%APPDATA%` on Windows, \
         and elsewhere the same as `CONFIG`.\n`CONFIG` is `%APPDATA%` on Windows, and elsewhere both `$XDG_CONFIG_HOME` \
         and `~/.config`. Variables come from your\nshell. `./` is the project.\n\n{}\n\
         ## What `--tools` hands on\n\n| reason | names |\n|---|---|\n{}",
        crate::mcp::clients::reference(),
        names.chunk_by(|one, next| one.1 == next.1).map(group).collect::<String>(),
    )
}

/// One page, with a subsection for each command.
fn man_page() -> String {
    let render = |command: Command| {
        let mut roff = Vec::new();
        Man::new(command.version(None::<&str>)).source("envrig").render(&mut roff).unwrap();
        String::from_utf8(roff).unwrap()
    };
    // Examples are laid out by hand, so they must not be filled.
    let unfilled = |roff: &str| roff.replace(".SH EXTRA\n", ".PP\n.nf\n") + ".fi\n";
    let subsection = |command: Command| {
        let name = command.get_bin_name().unwrap().to_owned();
        let roff = render(command);
        let body = unfilled(roff.split_once(".SH SYNOPSIS\n").unwrap().1);
        let lines = body.lines().map(|line| if line.starts_with(".SH") { ".PP" } else { line });
        format!(".SS \"{name}\"\n{}\n", lines.collect::<Vec<_>>().join("\n"))
    };
    let top = render(command_line().mut_subcommands(|command| command.hide(true)));
    let each: String = subcommands(&command_line()).into_iter().map(subsection).collect();
    format!("{}.SH COMMANDS\n{each}", unfilled(&top))
}

#[test]
fn the_generated_pages_are_current() {
    for (name, generated) in
        [("commands.md", commands()), ("settings.md", settings()), ("mcp.md", mcp()), ("envrig.1", man_page())]
    {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
        let old = fs::read_to_string(&file).unwrap_or_default().replace("\r\n", "\n");
        let new = old.split_once(DIVIDER).map_or(String::new(), |(kept, _)| format!("{kept}{DIVIDER}")) + &generated;
        if std::env::var_os("ENVRIG_UPDATE_DOCS").is_some() {
            fs::write(file, new).unwrap();
        } else {
            assert!(old == new, "docs/{name} is stale. Run: ENVRIG_UPDATE_DOCS=1 cargo test --bin envrig");
        }
    }
}
