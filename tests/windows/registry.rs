//! The shell layer, which is the registry.

use std::path::PathBuf;
use std::sync::mpsc;

use envrig::{Options, PathSource};

use crate::support::{Home, PATIENCE, binary, run_line};

#[test]
#[ignore = "needs a throwaway account"]
fn path_is_the_launchs_own_then_the_machines_then_the_users() {
    let mut home = Home::throwaway();
    home.register("Path", r"%userprofile%\tools;%SystemRoot%\SYSTEM32\");
    let path: Vec<PathBuf> = std::env::split_paths(&home.var("PATH").unwrap()).collect();
    assert_eq!([&path[0], &path[path.len() - 1]], [&home.join("bin"), &home.join("tools")]);
    let is_system = |folder: &&PathBuf| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("system32"));
    assert_eq!(path.iter().filter(is_system).count(), 1, "{path:?}");
    assert!(home.envrig(&["env", "--json"]).ok().out.contains(r#""registry""#));
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_tool_that_is_installed_after_the_launch_is_found() {
    let mut home = Home::throwaway();
    let rig = home.rig();
    home.write(r"new\fresh.cmd", "@exit /b 7\n");
    assert!(rig.resolve(&home.path).unwrap().command("fresh").is_err());
    home.register("Path", r"%USERPROFILE%\new");
    let environment = rig.resolve(&home.path).unwrap();
    assert_eq!(environment.path_source(), PathSource::Registry);
    assert_eq!(environment.command("fresh").unwrap().status().unwrap().code(), Some(7));
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_watch_sees_the_registry_change() {
    let mut home = Home::throwaway();
    let (sender, updates) = mpsc::channel();
    let _watch = home.rig().watch(&home.path, &Options::new(), move |update| drop(sender.send(update))).unwrap();
    updates.recv_timeout(PATIENCE).unwrap().unwrap();
    home.register("RIG_NEW", "1");
    assert_eq!(updates.recv_timeout(PATIENCE).unwrap().unwrap().changed, ["RIG_NEW"]);
}

#[test]
#[ignore = "needs a throwaway account"]
fn names_are_case_blind_in_every_layer() {
    let mut home = Home::throwaway();
    home.env.insert("rig_one", "launch".into());
    ["Rig_One", "Rig_Two", "Rig_Token", "Prompt"].into_iter().for_each(|name| home.register(name, "registry"));
    home.write(r"Roaming\envrig\config.toml", "shell.deny = ['*_TOKEN']\n");
    let env = &home.run(&["--unset", "RIG_TWO"], "report").report()["env"];
    let values = ["RIG_ONE", "RIG_TWO", "RIG_TOKEN", "PROMPT"].map(|name| env[name].as_str());
    assert_eq!(values, [Some("registry"), None, None, None]);
    let env = &home.run(&["--only", "path"], "report").report()["env"];
    assert_eq!(env["RIG_ONE"], "launch");
    assert!(env["PATH"].as_str().unwrap().to_lowercase().contains("system32"));
}

#[test]
#[ignore = "needs a throwaway account"]
fn why_and_which_name_the_key_and_hide_the_value() {
    let mut home = Home::throwaway();
    home.register("RIG_SECRET", "canary-value");
    home.register("Path", r"%USERPROFILE%\new");
    home.write(r"new\fresh.cmd", "");
    for arguments in [&["why", "rig_secret"][..], &["why", "path"], &["which", "fresh", "--all"]] {
        let out = home.envrig(arguments).ok().out;
        assert!(out.contains(r"HKEY_CURRENT_USER\Environment") && !out.contains("canary"), "{out}");
    }
    home.env.insert("Path", home.var("PATH").unwrap().into());
    assert!(home.envrig(&["why", "PATH"]).ok().out.contains(r"HKEY_CURRENT_USER\Environment"));
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_nested_call_keeps_an_outer_set_until_the_registry_changes() {
    let mut home = Home::throwaway();
    home.register("RIG_MODE", "registry");
    let outer = ["run", "--set", "RIG_MODE=outer", "--", &binary()].map(str::to_owned);
    let env = home.envrig(&[&outer[..], &run_line(&[], "report")].concat()).report()["env"].take();
    assert_eq!(env["RIG_MODE"], "outer");
    home.env.insert("ENVRIG_ACTIVE", env["ENVRIG_ACTIVE"].as_str().unwrap().into());
    home.register("RIG_LATER", "1");
    assert_eq!(home.var("RIG_LATER").as_deref(), Some("1"));
}

#[test]
#[ignore = "needs a throwaway account"]
fn the_registry_may_move_the_settings() {
    let mut home = Home::throwaway();
    home.env.insert("RIG_TOKEN", "1".into());
    home.register("ENVRIG_CONFIG", r"%USERPROFILE%\moved.toml");
    home.write("moved.toml", "shell.deny = ['RIG_TOKEN']\n");
    assert_eq!(home.var("RIG_TOKEN"), None);
}

#[test]
fn a_bare_launch_gets_what_every_logon_has() {
    let home = Home::new();
    let rig = envrig::Rig::builder().launch([("USERPROFILE", &home.path)]).build().unwrap();
    let environment = rig.resolve(&home.path).unwrap();
    for name in ["SystemRoot", "SystemDrive", "ProgramFiles", "ProgramData", "ComSpec", "USERNAME"] {
        let (found, own) = (environment.get(name).unwrap_or_default(), std::env::var_os(name).unwrap());
        assert!(found.eq_ignore_ascii_case(&own), "{name}: {found:?}, not {own:?}");
    }
    assert!(environment.command("cmd").is_ok());
}

#[test]
fn tools_that_only_a_profile_would_add_are_found_last() {
    let mut home = Home::new();
    home.env.insert("SCOOP", home.join("moved").into());
    let folders = [r"Roaming\fnm\aliases\default", r"Local\mise\shims", r"moved\shims", r"Local\Volta\bin"];
    for folder in folders {
        home.write(&format!(r"{folder}\rig-tool.cmd"), "");
    }
    let programs = home.rig().resolve(&home.path).unwrap().which("rig-tool").programs;
    let entries: Vec<_> = programs.into_iter().map(|program| program.entry.unwrap()).collect();
    assert_eq!(Vec::from_iter(entries.iter().map(|entry| entry.folder.clone())), folders.map(|it| home.join(it)));
    assert!(entries.iter().all(|entry| entry.well_known));
    assert!(home.var("PATH").unwrap().ends_with(folders[3]));
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_plain_value_is_expanded_and_the_volatile_key_comes_last() {
    let mut home = Home::throwaway();
    home.register("RIG_SITE", "user");
    let volatile = windows_registry::CURRENT_USER.create("Volatile Environment").unwrap();
    volatile.set_string("RIG_SITE", r"%USERPROFILE%\logon").unwrap();
    let found = home.var("RIG_SITE");
    volatile.remove_value("RIG_SITE").unwrap();
    assert_eq!(found.map(PathBuf::from), Some(home.join("logon")));
}

#[test]
#[ignore = "needs a throwaway account"]
fn an_mcp_client_finds_only_what_is_on_the_registrys_path() {
    let mut home = Home::throwaway();
    home.register("Path", r"%USERPROFILE%\new");
    home.write(r"new\fresh.cmd", "").write(r"Local\mise\shims\guessed.cmd", "");
    home.write("mcp.json", r#"{ "mcpServers": { "a": { "command": "fresh" }, "b": { "command": "guessed" } } }"#);
    let out = home.envrig(&["mcp", "list", "--json", home.join("mcp.json").to_str().unwrap()]).ok().out;
    let listed: serde_json::Value = serde_json::from_str(&out).unwrap();
    let servers = &listed["files"][0]["servers"];
    assert_eq!([&servers[0]["found_by_bare_launch"], &servers[1]["found_by_bare_launch"]], [true, false], "{out}");
}
