//! What the shell layer holds back, adds, and does when the shell fails.

use std::path::PathBuf;

use crate::support::{Home, Vars, need};

fn path_of(vars: &Vars) -> Vec<PathBuf> {
    std::env::split_paths(&vars["PATH"]).collect()
}

#[test]
fn the_built_in_list_keeps_launch_values_and_the_users_patterns_remove_them() {
    let mut home = Home::new(need!("bash"));
    home.set("LD_LIBRARY_PATH", "/launch").set("AWS_PROFILE", "launch");
    home.write(
        ".bash_profile",
        "export LD_LIBRARY_PATH=/rc PS1=x AWS_KEY=canary$((6*7)) A=1\nf() { :; }; export -f f\n",
    );
    let vars = home.settings("shell.deny = ['AWS_*']").vars(&[]);
    assert!(vars["LD_LIBRARY_PATH"] == "/launch" && vars["A"] == "1");
    assert!(!vars.keys().any(|name| name.starts_with("AWS_") || name.starts_with("BASH_FUNC") || name == "PS1"));
    assert_eq!(Home::files_holding(home.root.path(), "canary42"), [""; 0].map(PathBuf::from));
    assert_eq!(home.vars(&["--keep", "AWS_P*"])["AWS_PROFILE"], "launch");
    assert_eq!(home.settings("").var("AWS_KEY").unwrap(), "canary42");
}

#[test]
fn path_only_grows_in_the_stated_order() {
    let mut home = Home::new(need!("zsh"));
    let [venv, shell, app, cargo] = ["venv/bin", "shell", "app", ".cargo/bin"].map(|name| home.join(name));
    let launch = std::env::join_paths([&app, &venv, &"/usr/bin".into()]).unwrap();
    home.set("PATH", launch).set("VIRTUAL_ENV", venv.parent().unwrap());
    home.write(".zshrc", "path=(~/shell /usr/bin ~/shell)\nexport VIRTUAL_ENV=/other\n").write(".cargo/bin/cargo", "");
    let vars = home.vars(&[]);
    let path = path_of(&vars);
    assert_eq!(path[..4], [venv.clone(), shell, "/usr/bin".into(), app]);
    assert!(path[4..].contains(&cargo) && !path.contains(&home.join(".volta/bin")));
    assert_eq!(vars["VIRTUAL_ENV"], venv.parent().unwrap());
    assert_eq!(home.envrig(&["path", "--json"]).json()["path_source"], "login-shell");
}

#[test]
fn a_missing_shell_is_named_and_well_known_folders_stand_in() {
    let home = Home::new("/no/such/shell");
    home.write(".nvm/alias/default", "20\n").write(".nvm/versions/node/v20.1.0/bin/node", "#!/bin/sh\necho v20.1.0\n");
    let output = home.envrig(&["run", "--", "node"]).ok();
    assert!(output.out == "v20.1.0\n" && output.err.contains("/no/such/shell") && output.err.contains("shell.program"));
    let report = home.envrig(&["path", "--json"]).json();
    assert!(report["path_source"] == "fallback-dirs" && report["diagnostics"][0]["code"] == "shell-not-found");
    assert_eq!(home.envrig(&["run", "--quiet", "--", "true"]).ok().err, "");
    assert_eq!(home.envrig(&["run", "--strict", "--", "true"]).status, Some(125));
}

#[test]
fn the_setting_chooses_the_shell_and_switches_it_off() {
    let home = Home::new(need!("bash"));
    home.write(".bash_profile", "export A=bash").write(".zshrc", "export A=zsh");
    assert_eq!(home.settings(&format!("shell.program = {:?}", need!("zsh"))).var("A").unwrap(), "zsh");
    assert_eq!(home.settings("shell.enabled = false").var("A"), None);
    assert_eq!(home.envrig(&["path", "--json"]).json()["path_source"], "inherited");
}

#[test]
fn settings_that_a_start_up_file_moves_are_read_too() {
    let mut home = Home::new(need!("zsh"));
    home.set("C", "launch").write(".zshrc", "export XDG_CONFIG_HOME=~/cfg A=1 B=canary$((6*7))\n");
    home.settings("shell.deny = ['A']").write("cfg/envrig/config.toml", "shell.deny = ['B', 'C']");
    assert!(!["A", "B", "C"].iter().any(|name| home.vars(&[]).contains_key(*name)));
    assert!(Home::files_holding(home.root.path(), "canary42").is_empty());
    home.sh("rm -r \"$XDG_RUNTIME_DIR\"/envrig");
    assert!(!home.vars(&["--only", "PATH"]).contains_key("C"));
    assert_eq!(home.envrig(&["config", "path"]).ok().out, home.fill("@HOME@/cfg/envrig/config.toml\n"));
}

#[test]
fn broken_settings_stop_the_run() {
    let home = Home::new(need!("dash"));
    for (bad, cause) in
        [("[shell", "config.toml:1"), ("shell.deny = ['A[']", "not closed"), ("shell.timeout = 'x'", "seconds")]
    {
        let output = home.settings(bad).envrig(&["run", "--", "echo", "ran"]);
        assert!(output.status == Some(125) && output.out.is_empty() && output.err.contains(cause), "{output:?}");
    }
}

#[test]
fn a_nested_call_passes_through_until_an_input_changes() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "echo >>@STARTS@\nexport A=shell\n");
    let nested =
        |between: &str| home.sh(&format!("@ENVRIG@ run --set A=flag -- sh -c '{between}; @ENVRIG@ run -- printenv A'"));
    assert_eq!((nested("true").as_str(), home.starts()), ("flag\n", 2));
    assert_eq!(nested("echo export A=edited >.zshrc"), "edited\n");
    assert_eq!(home.sh("@ENVRIG@ run --only PATH -- @ENVRIG@ run -- printenv A"), "edited\n");
}

#[test]
fn a_start_up_file_may_call_envrig_and_its_daemon_gets_a_real_answer() {
    let home = Home::new(need!("bash"));
    home.write(
        ".bash_profile",
        "echo >>@STARTS@\nexport A=$(@ENVRIG@ run -- echo inner)\n[ -e saved ] || export -p >saved\nexport B=1\n",
    );
    assert_eq!((home.var("A").unwrap().as_str(), home.starts()), ("inner", 2));
    assert_eq!(home.sh("bash -c '. ./saved; @ENVRIG@ run -- printenv B'"), "1\n");
}
