//! `envrig agent`, on the agents' files. `scripts/test-agents` drives the agents themselves.

mod commands;

use serde_json::{Value, json};

use crate::providers::home_with;
use crate::support::{Home, need};

const SETTINGS: &str =
    "\u{feff}{\r\n\t// mine\r\n\t\"hooks\": {\"SessionStart\": [{\"hooks\": [{\"command\": \"own\"}]}]}\r\n}";

/// Each file of the agents, with its checksum.
fn files(home: &Home) -> String {
    home.sh("find . -type f ! -path './.cache/*' ! -path './.local/*' -exec cksum {} + | sort -k 3")
}

fn field(home: &Home, arguments: &[&str], name: &str) -> Value {
    let report = home.envrig(&[&["agent"], arguments, &["--json"]].concat()).json();
    report["agents"].as_array().unwrap().iter().map(|agent| agent[name].clone()).collect()
}

#[test]
fn installed_agents_are_set_up_once_and_get_their_bytes_back() {
    let home = home_with(&[]);
    home.write(".bash_profile", "PATH=~/bin:$PATH; export CODEX_HOME=~/codex TOKEN=canary$((6*7))");
    home.write(".claude/settings.json", SETTINGS)
        .write("codex/config.toml", "model = 'mine'")
        .write("bin/gemini", "#!/bin/sh\n");
    let original = files(&home);
    assert_eq!(field(&home, &["list"], "is_installed"), json!([true, true, true, false]));
    home.envrig(&["agent", "setup", "--dry-run"]).ok();
    assert_eq!((files(&home), home.join(".local/share/envrig").exists()), (original.clone(), false));

    assert_eq!(field(&home, &["setup"], "is_set_up"), json!([true, true, true, false]));
    home.envrig(&["agent", "setup", "opencode"]).ok();
    let once = files(&home);
    assert_eq!((field(&home, &["setup"], "files"), files(&home)), (json!([[], [], [], []]), once));
    assert_eq!(field(&home, &["list"], "is_set_up"), json!([true, true, true, true]));
    assert!(home.sh("grep -rl canary42 .claude codex .gemini .config || true").is_empty());

    home.sh("rm codex/envrig/bash-env");
    assert!(home.envrig(&["agent", "list", "codex"]).ok().out.contains("mends that"));
    home.envrig(&["agent", "remove"]).ok();
    assert_eq!(files(&home), original);
}

#[test]
fn remove_needs_no_settings_of_envrigs() {
    let home = home_with(&[]);
    home.envrig(&["agent", "setup", "claude"]).ok();
    home.settings("[").envrig(&["agent", "remove"]).ok();
    assert!(!home.join(".claude/settings.json").exists());
}

#[test]
fn geminis_variable_goes_in_the_file_that_it_reads() {
    let home = home_with(&[]);
    home.write(".env", "GEMINI_API_KEY=mine\n").envrig(&["agent", "setup", "gemini"]).ok();
    assert!(home.sh("cat .env").starts_with("GEMINI_API_KEY=mine\nBASH_ENV=") && !home.join(".gemini/.env").exists());
    home.envrig(&["agent", "remove"]).ok();
    assert_eq!(home.sh("cat .env"), "GEMINI_API_KEY=mine\n");
}

#[test]
fn an_agent_with_a_file_that_must_not_change_is_left_whole() {
    need!("git");
    let home = home_with(&[]);
    home.write(".claude/settings.json", SETTINGS).sh("git init -q .claude; git -C .claude add .");
    home.write(".codex/config.toml", "shell_environment_policy.set.BASH_ENV = 'canary'");
    home.write(".gemini/settings.json", "{}").sh("chmod 444 .gemini/settings.json");
    let original = files(&home);
    let told = home.envrig(&["agent", "setup"]);
    assert!(told.status == Some(125) && told.err.contains("sets BASH_ENV") && !told.err.contains("canary"), "{told:?}");
    assert!(told.out.contains("git tracks it") && told.out.contains("read-only"), "{told:?}");
    assert_eq!(files(&home), original);
    assert_eq!(field(&home, &["setup", "claude"], "is_set_up"), json!([true]));
}
