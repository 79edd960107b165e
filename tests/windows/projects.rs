//! Project layers, and what they leave on disk.

use std::fs;
use std::path::Path;

use crate::support::{Home, binary, eventually, run_line};

/// Stands in for mise, and counts its runs.
const MISE: &str = r#"@echo off
if "%1"=="trust" (type "%~dp0trust") else (echo x>>"%~dp0runs" & type "%~dp0answer")
"#;

fn with_mise() -> Home {
    let home = Home::new();
    let file = home.join(r"app\mise.toml");
    let answer = serde_json::json!({
        "RIG_TOKEN": { "value": "canary-value", "source": file },
        "Path": { "value": format!(r"C:\mise\node;{}", home.var("PATH").unwrap()) },
    });
    home.write(r"app\mise.toml", "[env]\n").write(r"bin\mise.cmd", MISE).write(r"bin\answer", &answer.to_string());
    home.write(r"bin\trust", "~\\app: trusted\n");
    home
}

fn runs(home: &Home) -> usize {
    fs::read_to_string(home.join(r"bin\runs")).unwrap().lines().count()
}

/// The bytes of every file below a folder.
fn contents(folder: &Path) -> Vec<u8> {
    let read = |entry: fs::DirEntry| fs::read(entry.path()).unwrap_or_else(|_| contents(&entry.path()));
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(read).collect()
}

#[test]
fn an_allowed_projects_virtualenv_is_active() {
    let home = Home::new();
    home.write(r"app\.venv\pyvenv.cfg", "").write(r"app\.venv\Scripts\own.cmd", "@exit /b 7\n");
    assert_eq!(home.var("VIRTUAL_ENV"), None);
    home.envrig(&["allow"]).ok();
    assert!(home.var("VIRTUAL_ENV").unwrap().ends_with(r"app\.venv"));
    assert_eq!(home.envrig(&["run", "--", "own"]).status, 7);
}

#[test]
fn a_dotenv_loads_once_allowed_and_follows_edits() {
    let home = Home::new();
    home.write(r"app\.env", "RIG_A=one\nRIG_B=${userprofile}\\x\n");
    home.envrig(&["config", "set", "providers.export_dotenv", "true"]).ok();
    let blocked = home.run(&[], "report");
    assert!(blocked.err.contains("envrig allow") && !blocked.out.contains("RIG_B"), "{blocked:?}");
    home.envrig(&["allow", "-C", r"..\APP"]).ok();
    assert_eq!(home.var("RIG_A").as_deref(), Some("one"));
    assert_eq!(home.var("RIG_B").as_deref(), home.join("x").to_str());
    home.write(r"app\.env", "RIG_A=two\n");
    assert_eq!(home.var("RIG_A").as_deref(), Some("two"));
    assert!(home.join(r"Local\envrig\state\trust").is_dir());
    home.envrig(&["deny"]).ok();
    assert_eq!(home.var("RIG_A"), None);
}

#[test]
fn allowing_a_folder_covers_its_linked_worktree() {
    let home = Home::new();
    home.write(r"app\.git\HEAD", "").write(r"app\.git\worktrees\w\gitdir", "../../../../linked/.git\n");
    home.write(r"linked\.git", "gitdir: ../app/.git/worktrees/w\n");
    home.write(r"app\.env", "RIG_A=main\n").write(r"linked\.env", "RIG_A=linked\n");
    home.envrig(&["allow", "--dotenv"]).ok();
    assert_eq!(home.run(&["-C", r"..\linked"], "report").report()["env"]["RIG_A"], "linked");
}

#[test]
fn another_project_takes_the_outer_ones_additions_back() {
    let mut home = Home::new();
    home.env.insert("Rig_A", "launch".into());
    home.write(r"app\.env", "RIG_A=app\nRIG_B=app\n").write(r"other\readme", "");
    home.envrig(&["allow", "--dotenv"]).ok();
    let outer = ["run", "--", &binary()].map(str::to_owned);
    let report = home.envrig(&[&outer[..], &run_line(&["-C", r"..\other"], "report")].concat()).report();
    assert_eq!(["RIG_A", "RIG_B"].map(|name| report["env"][name].as_str()), [Some("launch"), None]);
}

#[test]
fn mises_answer_is_cached_and_sealed() {
    let home = with_mise();
    assert_eq!(home.var("RIG_TOKEN").as_deref(), Some("canary-value"));
    let first = runs(&home);
    assert!(home.var("PATH").unwrap().starts_with(r"C:\mise\node;"));
    assert_eq!(runs(&home), first);
    let stored = contents(&home.join(r"Local\envrig\run"));
    assert!(!stored.is_empty() && !String::from_utf8_lossy(&contents(&home.join("Local"))).contains("canary"));
    home.write(r"app\mise.toml", "[tools]\n").var("PATH");
    assert!(runs(&home) > first);
}

#[test]
fn what_mise_does_not_trust_is_not_loaded() {
    let home = with_mise();
    home.write(r"bin\trust", "~\\app: untrusted\n");
    let output = home.run(&[], "report");
    assert!(output.err.contains("mise.toml") && !output.out.contains("canary"), "{output:?}");
}

#[test]
fn a_provider_that_hangs_is_ended_with_what_it_started() {
    let mut home = Home::new();
    home.shim("mise.cmd", "linger");
    // Only these names reach a question about trust.
    let child = home.env.remove("CHILD").unwrap();
    home.env.insert("MISE_CHILD", child);
    let shim = fs::read_to_string(home.join(r"bin\mise.cmd")).unwrap();
    let line = shim.trim().replace("%CHILD%", "%MISE_CHILD%").replace("%*", "\n");
    // mise is first asked outside any project.
    home.write(r"bin\mise.cmd", &format!("@cd /d \"%USERPROFILE%\\app\"\n{line}"));
    home.write(r"app\mise.toml", "").write(r"Roaming\envrig\config.toml", "providers.timeout = 10\n");
    assert!(home.run(&[], "0").ok().err.contains("did not finish"));
    eventually("its child ends", || !home.has_a_lingerer());
}

#[test]
fn direnv_unsets_no_name_that_bash_has_only_respelt() {
    let home = Home::new();
    let answer = serde_json::json!({
        "PATH": r"C:\project\bin", "Path": null, "SYSTEMROOT": r"C:\root", "SystemRoot": null, "TEMP": null,
    });
    let direnv = "@echo off\nif \"%1\"==\"status\" (type \"%~dp0status\") else (type \"%~dp0answer\")\n";
    home.write(r"app\.envrc", "").write(r"bin\direnv.cmd", direnv).write(r"bin\answer", &answer.to_string());
    home.write(r"bin\status", "bash_path C:\\bash.exe\nFound RC allowed 0\n");
    let environment = home.rig().resolve(home.join("app")).unwrap();
    let values = ["Path", "SystemRoot", "TEMP"].map(|name| environment.get(name).and_then(|it| it.to_str()));
    assert_eq!(values, [Some(r"C:\project\bin"), Some(r"C:\root"), None], "{environment:?}");
}
