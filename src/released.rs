//! The flags of version 0.1.0. Scripts rely on each, so add lines and never change one.

use clap::Parser;
use clap::error::ErrorKind;

use crate::cli::Cli;

/// Each command with the least that it needs, and then with every flag of its own.
const LINES: &[&str] = &[
    "run tool",
    "run tool --json -x",
    "run --set A=1 --set B=2 --unset A --unset B --dotenv a --dotenv b --only A --only B --keep A --keep B --strict -- tool -x",
    "env",
    "env --set A=1 --set B=2 --unset A --unset B --dotenv a --dotenv b --only A --only B --keep A --keep B --strict",
    "env --all --show-values --json",
    "env --all --show-values --format sh",
    "path",
    "path --json",
    "why A",
    "why A --show-values --json",
    "which tool",
    "which tool -a",
    "which tool --all --json",
    "profile",
    "profile --json",
    "doctor",
    "doctor --show-values --json",
    "summary",
    "summary --json",
    "watch",
    "watch --show-values --json",
    "allow",
    "allow --json",
    "deny",
    "deny --json",
    "reload",
    "reload --json",
    "cache show",
    "cache show --json",
    "cache --json show",
    "cache clear",
    "cache clear --json",
    "shells",
    "shells --json",
    "shell",
    "shell fish --set A=1 --set B=2 -- --private -l",
    "shell -- --norc",
    "contract",
    "contract --app app --legacy-prefix OLD --check --json",
    "logs",
    "logs srv",
    "logs srv tail --app app --json",
    "ui",
    "ui --no-open",
    "config get",
    "config get shell.timeout --show-values --json",
    "config --json get",
    "config set shell.timeout 1",
    "config --json set terminal.options -l -i",
    "config unset shell.timeout",
    "config unset shell.timeout --json",
    "config path",
    "config path --json",
    "background-refresh",
];

const CHOICES: &[(&str, &str)] = &[
    ("env --format", "sh bash zsh fish nu pwsh tcsh dotenv nul"),
    ("summary --format", "toml markdown json"),
    ("completions", "bash zsh fish elvish pwsh powershell nu nushell"),
];

fn complaint(line: &str) -> Option<ErrorKind> {
    Cli::try_parse_from(format!("envrig {line}").split(' ')).err().map(|error| error.kind())
}

#[test]
fn every_command_and_flag_is_still_accepted() {
    let mut lines: Vec<String> = LINES.iter().map(ToString::to_string).collect();
    for (start, choices) in CHOICES {
        lines.extend(choices.split(' ').map(|choice| format!("{start} {choice}")));
    }
    for line in lines {
        assert_eq!(complaint(&line), None, "{line}");
        let (command, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
        for shared in ["-C folder --no-project -q", "--quiet"] {
            for line in [format!("{shared} {line}"), format!("{command} {shared}{rest}")] {
                assert_eq!(complaint(&line), None, "{line}");
            }
        }
        for line in [format!("{command} -h"), format!("{command} --help"), format!("help {command}")] {
            assert_eq!(complaint(&line), Some(ErrorKind::DisplayHelp), "{line}");
        }
    }
    assert_eq!(["-V", "--version"].map(complaint), [Some(ErrorKind::DisplayVersion); 2]);
}
