//! `envrig mcp`, on configs as each client documents them. `tests/mcp` starts real servers from a wrapped one.

mod files;
mod servers;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::providers::home_with;
use crate::support::{Home, finish};

const SERVER: &str = r#"{ "command": "npx", "args": ["-y", "--key=canary"], "env": { "KEY": "canary" } }"#;
const COPY: &str = ".local/share/envrig/bin/envrig";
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
        (".copilot/mcp-config.json".into(), usual.clone()),
        (".cline/data/settings/cline_mcp_settings.json".into(), usual.clone()),
        (".kiro/settings/mcp.json".into(), usual.clone()),
        (".gemini/antigravity/mcp_config.json".into(), usual.clone()),
        (".lmstudio/mcp.json".into(), usual.clone()),
        (".config/amp/settings.json".into(), format!(r#"{{"amp.mcpServers": {{"a": {SERVER}}}}}"#)),
        (".config/opencode/opencode.jsonc".into(), r#"{"mcp": {"a": {"command": ["npx", "canary"]}, "b": {"enabled": false}}}"#.into()),
        (
            ".config/goose/config.yaml".into(),
            "extensions:\n  own:\n    type: builtin\n    name: own\n    timeout: 300\n  a:\n    cmd: npx\n    args:\n    - canary\n".into(),
        ),
        (".continue/config.yaml".into(), "mcpServers:\n  - name: a\n    command: npx\n  - uses: a/b\n".into()),
    ];
    let home = home();
    files.iter().for_each(|(file, text)| _ = home.write(file, text));
    let now = || files.iter().map(|(file, _)| read(&home, file)).collect::<Vec<_>>();
    let original = now();

    let told = home.envrig(&["mcp", "wrap", "--dry-run"]).ok().out;
    for client in ["Claude Desktop", "Claude Code", "Cursor", "VS Code", "Zed", "Windsurf", "Gemini CLI", "Codex"] {
        assert!(told.contains(client) && !told.contains("canary"), "{told}");
    }
    assert!(!told.contains("does not know"), "{told}");
    assert_eq!((now(), servers(&home, &["list"], "is_wrapped")), (original.clone(), vec![json!(false); 20]));
    assert_eq!(servers(&home, &["wrap"], "is_changed"), vec![json!(true); 20]);
    let wrapped = now();
    assert!(wrapped[2].starts_with('\u{feff}') && !wrapped[8].replace("\r\n", "").contains('\n'));
    let server = &serde_json::from_str::<Value>(&wrapped[0]).unwrap()["mcpServers"]["a"];
    let arguments = json!(["run", "--tools", "--", "npx", "-y", "--key=canary"]);
    assert_eq!((&server["command"], &server["args"]), (&json!(home.join(COPY)), &arguments));
    assert!(!home.envrig(&["mcp", "list"]).ok().out.contains("not "));
    assert_eq!((servers(&home, &["wrap"], "is_changed"), now()), (vec![json!(false); 20], wrapped));
    assert_eq!(servers(&home, &["list"], "is_wrapped"), vec![json!(true); 20]);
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
    let text = r#"{"mcpServers": {"a": {"command": "envrig", "args": ["run", "--only", "PATH", "--", "npx", "x"]}}}"#;
    home.write("c.json", text);
    for verb in ["wrap", "unwrap"] {
        home.envrig(&["mcp", verb, "c.json"]).ok();
        assert_eq!(read(&home, "c.json"), home.fill(text));
    }
    home.envrig(&["mcp", "unwrap", "c.json", "--server", "a"]).ok();
    assert_eq!(read(&home, "c.json"), r#"{"mcpServers": {"a": {"command": "npx", "args": ["x"]}}}"#);
}

#[test]
fn unwrap_reads_the_arguments_as_run_does() {
    let home = home();
    home.write(
        "c.json",
        r#"{"mcpServers": {"a": {"command": "envrig", "args": ["run", "-C", "x", "npm", "exec", "--", "y"]}}}"#,
    );
    home.settings("[").envrig(&["mcp", "unwrap", "c.json", "--server", "a"]).ok();
    assert_eq!(read(&home, "c.json"), r#"{"mcpServers": {"a": {"command": "npm", "args": ["exec", "--", "y"]}}}"#);
}

#[test]
fn only_a_lasting_path_is_written_and_a_lost_one_is_mended() {
    let home = home();
    let (copy, text) = (home.join(COPY), r#"{"mcpServers": {"a": {"command": "npx"}}}"#);
    let program =
        || serde_json::from_str::<Value>(&read(&home, "c.json")).unwrap()["mcpServers"]["a"]["command"].clone();
    let places =
        [".npm/_npx/1f", "app/node_modules/.bin", "venv/bin", ".nvm/versions/node/v22.1.0/bin", "target/debug"];
    home.write("venv/pyvenv.cfg", "").write("target/CACHEDIR.TAG", "");
    home.write(".bash_profile", &format!("PATH=~/node:~/{}:$PATH", places.join(":~/")));
    home.sh("mkdir Downloads; cp '@ENVRIG@' Downloads/envrig");
    for place in places.into_iter().chain(["elsewhere"]) {
        home.write("c.json", text).sh(&format!("mkdir -p {place}; ln Downloads/envrig {place}"));
        home.sh(&format!("{place}/envrig mcp wrap c.json --dry-run; test ! -e .local/share/envrig"));
        home.sh(&format!("{place}/envrig mcp wrap c.json; rm {place}/envrig"));
        assert_eq!(program(), json!(copy));
        finish(home.command(&copy).args(["run", "--tools", "--", "npx"])).ok();
        home.settle();
        home.sh("rm -r .local/share/envrig");
    }
    // As pipx and Homebrew install it.
    home.sh("ln Downloads/envrig venv/bin; ln -s ../venv/bin/envrig node/envrig; node/envrig mcp wrap c.json");
    assert_eq!(program(), json!(home.join("node/envrig")));
    home.envrig(&["mcp", "unwrap", "c.json"]).ok();
    assert_eq!(read(&home, "c.json"), text);
}

#[test]
fn the_copy_gives_way_to_a_newer_envrig_and_not_to_an_older() {
    let home = home();
    for (version, is_replaced) in [("0.0.9", true), ("100.0.0", false)] {
        home.write(COPY, &format!("#!/bin/sh\necho envrig {version}\n")).sh(&format!("ln -f {COPY} running"));
        home.envrig(&["mcp", "wrap"]).ok();
        assert_eq!(!home.sh(&format!("{COPY} --version")).contains(version), is_replaced);
        assert!(read(&home, "running").contains(version));
    }
}
