//! The flags and diagnostic codes of version 0.1.0. Scripts rely on each, so add lines and never change one.

use std::fs;
use std::path::Path;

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

const CODES: &str = "
    bad-value bashrc-not-read cache-folder-unsafe deadline-passed deprecated direnv-syntax-error dotenv-bad-line
    dotenv-more-faults dotenv-required dotenv-unreadable dotenv-unset-reference environment-too-large
    hand-off-incomplete identity-without-id layers-failed layers-not-ready low-contrast nix-stale no-integration
    no-shell not-exportable not-in-pane outer-values-lost pane-variable-skipped path-entry-missing
    path-entry-only-inherited path-entry-relative path-entry-repeated project-blocked project-foreign-owner
    provider-failed provider-not-installed provider-timeout registry-unreadable settings-broken shell-asks
    shell-choice-missing shell-exited shell-handover-hidden shell-handover-loop shell-hands-over shell-not-found
    shell-not-started shell-not-traced shell-starts-multiplexer shell-timeout start-up-file-shadowed
    trust-record-unreadable unknown-setting";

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

/// Some codes need Windows, root or a broken machine, so this reads the source. `tests/it/released` provokes others.
#[test]
fn every_code_is_still_in_the_library() {
    let source = code_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/envrig/src"));
    for code in CODES.split_whitespace() {
        assert!(source.contains(&format!("\"{code}\"")), "{code} is gone");
    }
}

/// The Rust in a folder, without its tests and comments.
fn code_below(folder: &Path) -> String {
    let mut code = String::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            code += &code_below(&path);
        } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs") {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            code.extend(lines.filter(|line| !line.trim_start().starts_with("//")));
        }
    }
    code
}
