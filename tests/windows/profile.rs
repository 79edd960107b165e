//! PowerShell's profile in the shell layer, and command lines, with a real PowerShell 7.

use std::path::PathBuf;

use crate::support::{Home, binary, run_line};

const PROFILE: &str = r"OneDrive\Documents\PowerShell\Microsoft.PowerShell_profile.ps1";

/// A home whose Documents folder has moved, and whose profile counts its runs.
fn with_profile(text: &str) -> Home {
    let mut home = Home::throwaway();
    home.move_documents(r"OneDrive\Documents");
    let folder = std::env::var("ENVRIG_TEST_POWERSHELL").unwrap_or(r"C:\Program Files\PowerShell\7".into());
    home.register("Path", &folder);
    home.env
        .extend(["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"].iter().filter_map(|it| Some((*it, std::env::var_os(it)?))));
    home.env.extend([("POWERSHELL_TELEMETRY_OPTOUT", "1".into()), ("POWERSHELL_UPDATECHECK", "Off".into())]);
    home.write(r"Roaming\envrig\config.toml", "shell.timeout = 80\ncache.recheck = 3600\n");
    edit(&home, text);
    home
}

fn edit(home: &Home, text: &str) {
    home.write(PROFILE, &format!("\u{feff}[IO.File]::AppendAllText(\"$env:USERPROFILE\\starts\", 'x')\n{text}\n"));
}

fn starts(home: &Home) -> usize {
    std::fs::read(home.join("starts")).map_or(0, |it| it.len())
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_profile_gives_its_variables_is_cached_and_follows_edits() {
    let mut home = with_profile(
        "$env:RIG_A = \"é☃`nb\"\n$env:Path = \"$env:USERPROFILE\\first;$env:Path\"\nWrite-Host noise\nno-such-command\n\
        . \"$PSScriptRoot\\more.ps1\"\nfunction prompt { $env:RIG_PROMPT = $env:RIG_REGISTRY }",
    );
    home.write(r"OneDrive\Documents\PowerShell\more.ps1", "$env:RIG_B = 'one'").write(r"Local\mise\shims\x.cmd", "");
    home.register("RIG_REGISTRY", "old");
    let run = home.run(&[], "report");
    assert_eq!(run.err, "");
    let env = run.report()["env"].take();
    assert_eq!([&env["RIG_A"], &env["RIG_B"], &env["RIG_PROMPT"]], ["é☃\nb", "one", "old"]);
    let path: Vec<PathBuf> = std::env::split_paths(env["PATH"].as_str().unwrap()).collect();
    assert!(path[0] == home.join("first") && !path.contains(&home.join(r"Local\mise\shims")), "{path:?}");
    assert!(env["PSMODULEPATH"].as_str().is_none_or(|it| !it.contains("OneDrive")));
    assert!(home.envrig(&["why", "RIG_A"]).ok().out.contains("profile.ps1:2"));
    assert!(home.envrig(&["why", "RIG_REGISTRY"]).ok().out.contains("HKEY_CURRENT_USER"));
    let outer = ["run", "--set", "RIG_B=outer", "--", &binary()].map(str::to_owned);
    assert_eq!(home.envrig(&[&outer[..], &run_line(&[], "report")].concat()).report()["env"]["RIG_B"], "outer");
    assert_eq!(starts(&home), 1);

    home.write(r"OneDrive\Documents\PowerShell\more.ps1", "$env:RIG_B = 'two'");
    assert_eq!(home.var("RIG_B").as_deref(), Some("two"));
    home.register("RIG_REGISTRY", "new");
    assert_eq!(home.var("RIG_PROMPT").as_deref(), Some("new"));
    edit(&home, "$env:RIG_A = 'edited'");
    assert_eq!([home.var("RIG_A"), home.var("RIG_B")], [Some("edited".into()), None]);
    assert_eq!(starts(&home), 4);
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_profile_that_hangs_or_ends_leaves_the_registry_and_a_warning() {
    for (text, timeout, code) in
        [("Start-Sleep 600", "2", "shell-timeout"), ("[Environment]::Exit(0)", "80", "shell-exited")]
    {
        let mut home = with_profile(text);
        home.register("RIG_REGISTRY", "1");
        home.write(r"Local\mise\shims\x.cmd", "");
        let out = home.envrig(&["env", "--json", "--timeout", timeout]).ok().out;
        let answer: serde_json::Value = serde_json::from_str(&out).unwrap();
        assert_eq!([&answer["diagnostics"][0]["code"], &answer["path_source"]], [code, "registry"]);
        assert!(answer["env"]["RIG_REGISTRY"] == "1" && out.contains("shims"), "{out}");
    }
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_policy_that_runs_no_profile_is_obeyed() {
    let home = with_profile("$env:RIG_A = '1'");
    let policy = r#"{ "Microsoft.PowerShell:ExecutionPolicy": "Restricted" }"#;
    home.write(r"OneDrive\Documents\PowerShell\powershell.config.json", policy).write(r"Local\mise\shims\x.cmd", "");
    let run = home.run(&[], "report");
    assert!(run.err.is_empty() && run.out.contains("shims") && starts(&home) == 0, "{run:?}");
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_line_runs_in_the_summarys_shell_with_the_profiles_functions_and_aliases() {
    let home =
        with_profile("$env:RIG_A = 'profile'\nfunction greet($who) { \"hi $who $env:RIG_A\" }\nSet-Alias hi greet");
    let line = home.envrig(&["run", "--set", "RIG_A=set", "-c", "hi $args[0]; cmd /c exit 7", "name", "\"a\" $b"]);
    assert_eq!((line.out.trim(), &*line.err, line.status), ("hi \"a\" $b set", "", 7));
    assert_eq!(starts(&home), 1);
    let host = home.rig().summary(home.join("app"), &envrig::Options::new()).unwrap().host.unwrap();
    assert_eq!((&*host.shell.unwrap().name, host.command_shell), ("pwsh", None));
}

#[test]
fn the_setting_names_another_shell_and_bash_is_never_wsl() {
    let mut home = Home::new();
    home.write(r"Roaming\envrig\config.toml", "shell.program = 'cmd'\n");
    assert_eq!(home.envrig(&["run", "--set", "A=b", "-c", "echo \"%A%\""]).ok().out.trim(), "\"b\"");
    let host = home.rig().summary(home.join("app"), &envrig::Options::new()).unwrap().host.unwrap();
    assert_eq!((&*host.shell.unwrap().name, host.command_shell), ("cmd", None));

    home.write(r"Roaming\envrig\config.toml", "shell.program = 'bash'\n");
    home.write(r"System32\bash.exe", "").write(r"Git\cmd\git.exe", "").write(r"Git\bin\bash.exe", "");
    home.env.insert("Path", std::env::join_paths([home.join("System32"), home.join(r"Git\cmd")]).unwrap());
    let rig = home.rig();
    let line = rig.command_line(&rig.resolve(&home.path).unwrap(), &envrig::CommandLine::new("true")).unwrap();
    assert_eq!(line.command.get_program(), home.join(r"Git\bin\bash.exe"));
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_session_keeps_the_folder_and_the_variables() {
    let home = with_profile("function greet { \"hi $who $env:RIG_A\" }");
    let first = home.envrig(&["run", "--session", "s", "-c", "cd ..; $env:RIG_A = 'é'; $who = 'you'; exit 3"]);
    assert_eq!((first.status, &*first.err), (3, ""));
    let report = home.run(&["--session", "s"], "report").report();
    assert_eq!([&report["folder"], &report["env"]["RIG_A"]], [home.path.to_str().unwrap(), "é"]);
    let done = home.rig().session("s").run("$env:RIG_A = 'b'; greet; cd app").unwrap();
    assert_eq!((String::from_utf8_lossy(&done.output).trim(), done.folder), ("hi you b", home.join("app")));
}

#[test]
#[ignore = "needs a throwaway account"]
fn a_pane_runs_the_profile_on_the_registry_and_not_on_its_own_result() {
    let home = with_profile("$env:RIG_A += 'x'");
    home.write(r"app\tell.ps1", "exit 40 + $env:RIG_A.Length");
    assert_eq!(home.var("RIG_A").as_deref(), Some("x"));
    home.write(r"Roaming\envrig\config.toml", "shell.timeout = 80\nterminal.options = ['-File', 'tell.ps1']\n");
    assert_eq!(home.envrig(&["shell"]).status, 41);
}
