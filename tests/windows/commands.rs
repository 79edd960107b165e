//! Finding and running commands, and the reports.

use serde_json::json;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT};

use crate::support::{Home, eventually, run_line};

#[test]
fn pathext_finds_the_cmd_file_beside_a_script_of_the_same_name() {
    let home = Home::new();
    home.write(r"bin\rig-npx", "#!/bin/sh\n").write(r"bin\rig-npx.ps1", "").write(r"bin\rig-npx.cmd", "@exit /b 3\n");
    home.write(r"bin\only-sh", "#!/bin/sh\n").write(r"app\here.cmd", "@exit /b 4\n");
    let status = |program: &str| home.envrig(&["run", "--", program]).status;
    assert_eq!(["rig-npx", "RIG-NPX.CMD", r".\here", "./here.cmd"].map(status), [3, 3, 4, 4]);
    assert_eq!(["only-sh", "rig-npx.ps1", "here", "absent"].map(status), [126, 126, 127, 127]);
    assert_eq!(home.envrig(&["which", "rig-npx"]).ok().out.trim(), home.join(r"bin\rig-npx.cmd").to_str().unwrap());
}

#[test]
fn an_empty_path_entry_is_not_the_current_folder() {
    let home = Home::new();
    home.write(r"app\here.cmd", "@exit /b 4\n");
    assert_eq!(home.envrig(&["run", "--set", r"PATH=;C:\none;", "--", "here"]).status, 127);
}

#[test]
fn arguments_stay_text_for_a_program() {
    let arguments = ["", "a b", "\"q\"", r"end\", "%PATH%", "a&b", "line\nbreak", "é☃"].map(str::to_owned);
    let report = Home::new().envrig(&[&run_line(&[], "report")[..], &arguments].concat()).report();
    assert_eq!(report["arguments"], json!(arguments));
}

#[test]
fn arguments_stay_text_for_a_batch_file() {
    let mut home = Home::new();
    for name in ["tool.cmd", "old.bat"] {
        home.shim(name, "report");
        for argument in ["", "a b", "a&echo x>made", "a|b", "(a)", "a^b", "<a", "!PATH!", "\"&echo x>made&\""] {
            let report = home.envrig(&["run", "--", name, argument, "last"]).report();
            assert_eq!(report["arguments"], json!([argument, "last"]));
        }
        let refused = home.envrig(&["run", "--", name, "a\necho x>made"]);
        assert!(refused.status == 126 && refused.err.contains("line break"), "{refused:?}");
    }
    assert!(!home.join(r"app\made").exists());
}

/// Wine's `cmd` expands what `%*` gives once more.
#[test]
fn beyond_wine_a_batch_file_expands_no_variable_in_an_argument() {
    let mut home = Home::new();
    home.shim("tool.cmd", "report");
    assert_eq!(home.envrig(&["run", "--", "tool", "%OS%", "50%"]).report()["arguments"], json!(["%OS%", "50%"]));
}

#[test]
fn the_exit_code_is_the_commands_whole() {
    let home = Home::new();
    for code in [0, 1, 300, 0xC000_013A_u32 as i32] {
        assert_eq!(home.run(&[], &code.to_string()).status, code);
    }
}

#[test]
fn the_command_starts_in_the_folder_under_its_plain_name() {
    let home = Home::new();
    assert_eq!(home.run(&["-C", ".."], "report").report()["folder"], json!(home.path));
}

#[test]
fn the_command_decides_what_ctrl_c_means() {
    assert_eq!(Home::new().envrig(&[run_line(&[], "interrupt"), vec![CTRL_C_EVENT.to_string()]].concat()).status, 42);
}

#[test]
fn beyond_wine_the_command_decides_what_ctrl_break_means() {
    assert_eq!(
        Home::new().envrig(&[run_line(&[], "interrupt"), vec![CTRL_BREAK_EVENT.to_string()]].concat()).status,
        42
    );
}

#[test]
fn killing_envrig_ends_the_command() {
    let home = Home::new();
    let mut envrig = home.command(&run_line(&[], "linger")).spawn().unwrap();
    assert!(home.has_a_lingerer());
    envrig.kill().unwrap();
    envrig.wait().unwrap();
    eventually("the command ends", || !home.has_a_lingerer());
}

#[test]
fn what_the_command_leaves_running_stays() {
    let home = Home::new();
    assert!(home.command(&run_line(&[], "daemon")).status().unwrap().success());
    assert!(home.has_a_lingerer());
    std::fs::remove_file(home.join(r"app\lingering")).unwrap();
}

#[test]
fn the_summary_names_the_version_and_asks_a_cmd_file() {
    let home = Home::new();
    home.write(r"bin\rig-tool.cmd", "@echo rig-tool 1.2.3\n");
    home.write(r"Roaming\envrig\config.toml", "environment.tools = ['rig-tool']\n");
    let host = home.rig().summary(home.join("app"), &envrig::Options::new()).unwrap().host.unwrap();
    assert!(host.os.contains("Windows ") && host.os.contains("(build "), "{}", host.os);
    assert_eq!(host.tools["rig-tool"].as_deref(), Some("rig-tool 1.2.3"));
    assert!(!host.shell.unwrap().path.starts_with(r"\\?\"));
}

#[test]
fn every_report_works() {
    let home = Home::new();
    for line in
        ["env", "env --format pwsh", "path", "doctor", "shells", "cache show", "cache clear", "reload", "contract"]
    {
        assert_eq!(home.envrig(&line.split(' ').collect::<Vec<_>>()).status, 0, "{line}");
    }
    home.envrig(&["config", "set", "shell.timeout", "7"]).ok();
    assert!(std::fs::read_to_string(home.join(r"Roaming\envrig\config.toml")).unwrap().contains("timeout = 7"));
}

#[test]
fn diff_reads_another_process_and_its_folder() {
    let home = Home::new();
    home.write(r"app\.env", "RIG_SAME=é\nRIG_OTHER=project\nRIG_MISSING=1\n").envrig(&["allow", "--dotenv"]).ok();
    let line = crate::support::child_line("linger");
    let mut app = std::process::Command::new(&line[0]);
    app.args(&line[1..]).envs([("RIG_SAME", "é"), ("RIG_OTHER", "own")]).current_dir(home.join("app"));
    let mut app = app.stdout(std::process::Stdio::null()).spawn().unwrap();
    assert!(home.has_a_lingerer());
    let found = home.rig().diff(Some(app.id()), None, &envrig::Options::new());
    app.kill().unwrap();
    app.wait().unwrap();
    let ours = found.unwrap().variables.into_iter().filter(|it| it.origin.layer == envrig::Layer::DOTENV);
    let ours: Vec<_> = ours.map(|it| (it.name, it.in_process)).collect();
    assert_eq!(ours, [("RIG_MISSING".into(), None), ("RIG_OTHER".into(), Some("own".into()))]);
}

#[test]
fn mcp_finds_configs_under_appdata_and_gives_them_back() {
    let (mut home, file) = (Home::new(), r"Roaming\Claude\claude_desktop_config.json");
    home.write(file, "{\n  \"mcpServers\": {\n    \"a\": { \"command\": \"npx\" }\n  }\n}\n");
    // The registry may name the real account's `%APPDATA%`, whose configs must not change.
    home.write("config.toml", "shell.enabled = false");
    home.env.insert("ENVRIG_CONFIG", home.join("config.toml").into());
    let read = || std::fs::read_to_string(home.join(file)).unwrap();
    let original = read();
    assert!(home.envrig(&["mcp", "list"]).ok().out.contains("Claude Desktop"));
    let path = home.join(file).to_str().unwrap().to_owned();
    home.envrig(&["mcp", "wrap", &path]).ok();
    let server = &serde_json::from_str::<serde_json::Value>(&read()).unwrap()["mcpServers"]["a"];
    assert!(std::path::Path::new(server["command"].as_str().unwrap()).is_file());
    assert_eq!(server["args"], json!(["run", "--tools", "--", "npx"]));
    home.envrig(&["mcp", "unwrap", &path]).ok();
    assert_eq!(read(), original);
}

/// Without a display, Wine has no windows to open.
#[test]
fn beyond_wine_the_child_of_an_app_without_a_console_gets_no_window() {
    Home::new().run(&[], "windowed").ok();
}

#[test]
fn the_path_for_sh_is_as_git_bash_keeps_it() {
    let out = Home::new().envrig(&["env", "--format", "sh", "--set", r"Path=C:\a b;\\host\share;;D:\"]).ok().out;
    assert!(out.contains("export PATH='/c/a b://host/share:/d/'"), "{out}");
}
