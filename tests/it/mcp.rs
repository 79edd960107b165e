//! `envrig mcp`, on configs as each client documents them. `tests/mcp` starts real servers from a wrapped one.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::providers::home_with;
use crate::support::{Home, binary, finish};

const SERVER: &str = r#"{ "command": "npx", "args": ["-y", "--key=canary"], "env": { "KEY": "canary" } }"#;
const APP_DATA: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

fn home() -> Home {
    let home = home_with(&[]);
    home.write(".bash_profile", "export PATH=~/node:$PATH CODEX_HOME=~/codex");
    home.write("node/fetcher", "#!/usr/bin/env runtime\n").write("node/runtime", "#!/bin/sh\n");
    home.write("node/npx", "#!/bin/sh\n");
    home
}

fn read(home: &Home, file: &str) -> String {
    fs::read_to_string(home.join(file)).unwrap()
}

fn servers(home: &Home, arguments: &[&str], field: &str) -> Vec<Value> {
    let report = home.envrig(&[&["mcp"], arguments, &["--json"]].concat()).json();
    assert!(!report.to_string().contains("canary"));
    let files = report["files"].as_array().unwrap().iter();
    files.flat_map(|file| file["servers"].as_array().unwrap()).map(|server| server[field].clone()).collect()
}

#[test]
fn every_clients_config_is_found_wrapped_once_and_given_back() {
    let usual = format!(r#"{{"mcpServers": {{"a": {SERVER}, "remote": {{"url": "https://mcp.invalid/canary"}}}}}}"#);
    let files = [
        (format!("{APP_DATA}/Claude/claude_desktop_config.json"), usual.clone()),
        (".claude.json".into(), format!(r#"{{"projects": {{"/app": {usual}}}, "mcpServers": {{"b": {SERVER}}}}}"#)),
        (".cursor/mcp.json".into(), format!("\u{feff}{usual}\r\n")),
        (
            format!("{APP_DATA}/Code/User/mcp.json"),
            format!("// mine\n{{\"servers\": {{\"a\": {SERVER},}}, \"inputs\": []}}"),
        ),
        (format!("{APP_DATA}/Code/User/profiles/1f/mcp.json"), format!(r#"{{"servers": {{"a": {SERVER}}}}}"#)),
        (
            ".config/zed/settings.json".into(),
            format!(
                r#"{{"context_servers": {{"a": {SERVER}, "old": {{"command": {{"path": "npx"}}}}, "x": {{"settings": {{}}}}}}}}"#
            ),
        ),
        (".codeium/windsurf/mcp_config.json".into(), usual.clone()),
        (".gemini/settings.json".into(), usual.clone()),
        (
            "codex/config.toml".into(),
            "# mine\r\n[mcp_servers.a]\r\ncommand = 'npx'\r\nenv = { KEY = 'canary' }\r\n".into(),
        ),
    ];
    let home = home();
    files.iter().for_each(|(file, text)| _ = home.write(file, text));
    let now = || files.iter().map(|(file, _)| read(&home, file)).collect::<Vec<_>>();
    let original = now();

    let told = home.envrig(&["mcp", "wrap", "--dry-run"]).ok().out;
    for client in ["Claude Desktop", "Claude Code", "Cursor", "VS Code", "Zed", "Windsurf", "Gemini CLI", "Codex"] {
        assert!(told.contains(client) && !told.contains("canary"), "{told}");
    }
    assert_eq!((now(), servers(&home, &["list"], "is_wrapped")), (original.clone(), vec![json!(false); 11]));
    assert_eq!(servers(&home, &["wrap"], "is_changed"), vec![json!(true); 11]);
    let wrapped = now();
    assert!(wrapped[2].starts_with('\u{feff}') && !wrapped[8].replace("\r\n", "").contains('\n'));
    let server = &serde_json::from_str::<Value>(&wrapped[0]).unwrap()["mcpServers"]["a"];
    let arguments = json!(["run", "--tools", "--", "npx", "-y", "--key=canary"]);
    assert_eq!(
        (fs::canonicalize(server["command"].as_str().unwrap()).ok(), &server["args"]),
        (fs::canonicalize(binary()).ok(), &arguments)
    );
    assert_eq!((servers(&home, &["wrap"], "is_changed"), now()), (vec![json!(false); 11], wrapped));
    assert_eq!(servers(&home, &["list"], "is_wrapped"), vec![json!(true); 11]);
    home.envrig(&["mcp", "unwrap"]).ok();
    assert_eq!(now(), original);
}

#[test]
fn list_tells_what_a_bare_launch_and_a_terminal_find() {
    let home = home();
    let config = json!({"mcpServers": {
        "a": {"command": "sh"},
        "b": {"command": "fetcher"},
        "c": {"command": "@HOME@/node/fetcher"},
        "d": {"command": "fetcher", "env": {"PATH": "@HOME@/node"}},
        "e": {"command": "nowhere"},
        "f": {"command": "${workspaceFolder}/server"},
        "g": {"command": "TOKEN=canary npx server"},
    }});
    home.write("c.json", &config.to_string());
    let found = |field: &str| Value::from(servers(&home, &["list", "c.json"], field));
    assert_eq!(found("found_by_bare_launch"), json!([true, false, false, true, false, null, null]));
    assert_eq!(found("found_by_terminal"), json!([true, true, true, true, false, null, null]));
    let told = home.envrig(&["mcp", "wrap", "c.json"]).ok().out;
    assert!(told.contains("skipped") && !told.contains("canary"), "{told}");
}

#[test]
fn a_symlink_and_the_mode_are_kept_and_server_picks() {
    let home = home();
    let text = format!(r#"{{"mcpServers": {{"a": {SERVER}, "b": {SERVER}}}}}"#);
    home.write("dotfiles/c.json", &text).sh("chmod 640 dotfiles/c.json; ln -s dotfiles/c.json c.json");
    home.sh("umask 777; '@ENVRIG@' mcp wrap '~/c.json' --server b");
    assert_eq!(servers(&home, &["list", "dotfiles/c.json"], "is_wrapped"), [false, true]);
    assert!(home.join("c.json").is_symlink());
    assert_eq!(fs::metadata(home.join("c.json")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(home.sh("ls -A dotfiles"), "c.json\n");
    let told = home.envrig(&["mcp", "wrap", "c.json", "--server", "c"]);
    assert!(told.status == Some(125) && told.err.contains("no local server is named c"), "{told:?}");
}

#[test]
fn a_broken_file_is_named_with_its_line_and_the_others_go_on() {
    let home = home();
    let good = format!(r#"{{"mcpServers": {{"a": {SERVER}}}}}"#);
    let wide: Vec<u8> = format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (file, content, place) in [
        (".cursor/mcp.json", b"{\n\"a\": canary\n}".to_vec(), "mcp.json:2"),
        (".cursor/mcp.json", b"{\n\n\"a\": \"canary\xff\"}".to_vec(), "mcp.json:3"),
        (".cursor/mcp.json", b"[".repeat(100_000), "mcp.json:1"),
        (".cursor/mcp.json", wide, "UTF-16"),
        (".codex/config.toml", b"a = 1\nb = canary\n".to_vec(), "config.toml:2"),
    ] {
        home.write(".gemini/settings.json", &good).write(file, "");
        fs::write(home.join(file), &content).unwrap();
        let told = home.envrig(&["mcp", "wrap"]);
        assert!(told.status == Some(125) && told.err.contains(place) && !told.err.contains("canary"), "{told:?}");
        assert_eq!(fs::read(home.join(file)).unwrap(), content);
        assert!(read(&home, ".gemini/settings.json").contains("--tools"));
        fs::remove_file(home.join(file)).unwrap();
    }
}

#[test]
fn a_server_with_the_users_own_options_is_left_alone() {
    let home = home();
    let text = r#"{"mcpServers": {"a": {"command": "@ENVRIG@", "args": ["run", "--only", "PATH", "--", "npx", "x"]}}}"#;
    home.write("c.json", text);
    for verb in ["wrap", "unwrap"] {
        home.envrig(&["mcp", verb, "c.json"]).ok();
        assert_eq!(read(&home, "c.json"), home.fill(text));
    }
    home.envrig(&["mcp", "unwrap", "c.json", "--server", "a"]).ok();
    assert_eq!(read(&home, "c.json"), r#"{"mcpServers": {"a": {"command": "npx", "args": ["x"]}}}"#);
}

#[test]
fn no_path_in_a_package_runners_cache_is_written_and_a_lost_one_is_mended() {
    let home = home();
    let (copy, text) = (home.join(".local/share/envrig/bin/envrig"), r#"{"mcpServers": {"a": {"command": "npx"}}}"#);
    let program =
        || serde_json::from_str::<Value>(&read(&home, "c.json")).unwrap()["mcpServers"]["a"]["command"].clone();
    for cache in [".npm/_npx/1f/node_modules/envrig", ".cache/uv/archive-v0/1f/bin", "bunx-501-envrig"] {
        home.write("c.json", text).sh(&format!("mkdir -p {cache}; cp '@ENVRIG@' {cache}/envrig"));
        home.sh(&format!("{cache}/envrig mcp wrap c.json --dry-run; test ! -e .local/share/envrig"));
        home.sh(&format!("{cache}/envrig mcp wrap c.json; rm -r {cache}"));
        assert_eq!(program(), json!(copy));
        finish(home.command(&copy).args(["run", "--tools", "--", "npx"])).ok();
        home.sh("rm -r .local/share/envrig");
    }
    assert_eq!(servers(&home, &["wrap", "c.json"], "is_changed"), [true]);
    assert_ne!(program(), json!(copy));
    home.envrig(&["mcp", "unwrap", "c.json"]).ok();
    assert_eq!(read(&home, "c.json"), text);
}
