//! What a wrapped server gets.

use std::fs;

use serde_json::{Value, json};

use super::{home, read};
use crate::support::{Home, finish};

/// Starts the server of `c.json` as a client does that leaves references alone. `given` is what another makes of them.
fn start(home: &Home, given: &[(&str, &str)]) -> String {
    let server = &serde_json::from_str::<Value>(&read(home, "c.json")).unwrap()["mcpServers"]["a"];
    let mut command = home.command(server["command"].as_str().unwrap());
    command.args(server["args"].as_array().into_iter().flatten().map(|word| word.as_str().unwrap()));
    command.envs(server["env"].as_object().into_iter().flatten().map(|(name, it)| (name, it.as_str().unwrap())));
    let told = finish(command.envs(given.iter().copied())).ok();
    home.settle();
    told.out
}

fn wrap(home: &Home, server: Value) -> String {
    home.write("c.json", &json!({"mcpServers": {"a": server}}).to_string());
    home.envrig(&["mcp", "wrap", "c.json"]).ok().out
}

#[test]
fn the_toolchain_that_a_config_names_stays_first() {
    let home = home();
    home.write("node/runtime", "#!/bin/sh\necho old\n").write("node/extra", "#!/bin/sh\necho extra\n");
    home.write("new/runtime", "#!/bin/sh\necho new; extra\n").write("new/fetcher", "#!/usr/bin/env runtime\n");
    home.write("venv/pyvenv.cfg", "").write("venv/bin/server", "#!/bin/sh\nruntime\n").sh("cp new/runtime venv/bin");
    let pinned = json!({"PATH": "@HOME@/new:/usr/bin:/bin"});
    for server in [
        json!({"command": "fetcher", "env": pinned}),
        json!({"command": "@HOME@/node/fetcher", "env": pinned}),
        json!({"command": "@HOME@/new/fetcher"}),
        json!({"command": "@HOME@/venv/bin/server"}),
        // As the last release wrapped it.
        json!({"command": "@ENVRIG@", "args": ["run", "--tools", "--", "fetcher"], "env": pinned}),
    ] {
        wrap(&home, server.clone());
        assert_eq!(start(&home, &[]), "new\nextra\n", "{server}");
    }
    wrap(&home, json!({"command": "fetcher"}));
    assert_eq!(start(&home, &[]), "old\n");
}

#[test]
fn references_are_filled_at_the_start_and_nothing_else_passes() {
    let home = home();
    home.write(".bash_profile", "export MINE=made-up SAME=same OTHER=canary");
    home.write("server", "#!/bin/sh\necho \"$KEY|$AUTH|$SAME|$USUAL|$WORD|$MINE$OTHER\"\n");
    let env = json!({"KEY": "${env:MINE}", "AUTH": "hunter2:${MINE}", "SAME": "${SAME}", "USUAL": "${NONE:-usual}", "WORD": "a$OTHER"});
    let told = wrap(&home, json!({"command": "@HOME@/server", "env": env}));
    assert!(told.contains("MINE") && !told.contains("made-up"), "{told}");
    assert!(!read(&home, "c.json").contains("made-up") && read(&home, "c.json").matches("hunter2").count() == 1);
    let wanted = "made-up|hunter2:made-up|same|usual|a$OTHER|\n";
    assert_eq!(start(&home, &[]), wanted);
    assert_eq!(start(&home, &[("KEY", ""), ("AUTH", "hunter2:"), ("SAME", ""), ("USUAL", "usual")]), wanted);
    assert!(start(&home, &[("KEY", "client"), ("AUTH", "hunter2:client")]).starts_with("client|hunter2:client|"));
    assert!(start(home.settings("shell.deny = ['MINE']"), &[("KEY", "")]).starts_with("|hunter2:${MINE}|"));
}

#[test]
fn each_clients_own_spelling_is_understood() {
    let home = home();
    home.write(".gemini/settings.json", r#"{"mcpServers": {"a": {"command": "npx", "env": {"A": "$B"}}}}"#);
    home.write("codex/config.toml", "[mcp_servers.a]\ncommand = 'npx'\nenv_vars = ['CODEX_HOME']\n");
    home.write(
        ".config/opencode/opencode.json",
        r#"{"mcp": {"a": {"command": ["npx"], "environment": {"A": "{env:B}"}}}}"#,
    );
    home.envrig(&["mcp", "wrap"]).ok();
    for file in [".gemini/settings.json", ".config/opencode/opencode.json"] {
        assert!(read(&home, file).contains("--fill=A=B"));
    }
    assert!(read(&home, "codex/config.toml").contains("\"--fill=CODEX_HOME\""));
    assert_eq!(home.vars(&["--tools", "--fill=CODEX_HOME"])["CODEX_HOME"], home.join("codex"));
}

/// Whether `--tools` had to wait for the shell after a reboot, and the `JAVA_HOME` that it gave.
fn after_a_reboot(home: &Home) -> (bool, bool) {
    home.vars(&[]);
    fs::remove_dir_all(home.root.path().join("run/envrig")).unwrap();
    let before = home.starts();
    let has_java = home.vars(&["--tools"]).contains_key("JAVA_HOME");
    (home.starts() > before, has_java)
}

#[test]
fn tools_outlive_a_reboot_unless_one_holds_a_login() {
    let rc = "echo >>@STARTS@\nexport JAVA_HOME=/jdk$((6*7)) TOKEN=canary$((6*7))\n";
    let home = home();
    let holding = |text: &str| Home::files_holding(&home.path, text).len();
    assert_eq!(after_a_reboot(home.write(".bash_profile", rc)), (false, true));
    assert_eq!((holding("canary42"), holding("jdk42")), (0, 1));
    assert!(home.vars(&[]).contains_key("TOKEN"));
    for login in ["HTTPS_PROXY=me:$TOKEN@proxy.invalid", "UV_INDEX=https://mirror.invalid/?key=$TOKEN"] {
        assert_eq!(after_a_reboot(home.write(".bash_profile", &format!("{rc}export {login}"))), (true, true));
        assert_eq!(holding("canary42"), 0);
    }
    for (settings, has_java) in [("shell.deny = ['JAVA_HOME']", false), ("cache.store_values = false", true)] {
        after_a_reboot(home.settings("").write(".bash_profile", rc));
        assert_eq!(home.settings(settings).vars(&["--tools"]).contains_key("JAVA_HOME"), has_java);
        assert_eq!(holding("jdk42"), 0, "{settings}");
    }
}
