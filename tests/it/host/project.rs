//! The project's layers in a pane.

use std::path::PathBuf;

use envrig::host::PaneOptions;

use super::{Shell, Window, host, in_every_shell};
use crate::providers::allow;
use crate::support::terminal::Terminal;
use crate::support::{Home, binary, eventually, need};

in_every_shell!(
    cached_layers_win_at_the_first_prompt_and_stay_text,
    a_slow_provider_holds_no_pane_up,
    a_project_that_is_not_allowed_or_not_wanted_does_not_load,
    a_tools_own_hook_keeps_its_layer,
    a_virtualenv_and_a_pixi_environment_reach_the_first_prompt,
);

fn in_app(home: &Home) -> PaneOptions {
    PaneOptions::new().folder(home.join("app"))
}

/// A home whose shell finds the tools that are linked into it.
fn with_tools(shell: &Shell, lines: &[String], tools: &[PathBuf]) -> Home {
    let home = shell.home(&[&[shell.export("PATH", "@TOOLS@:/usr/bin:/bin")], lines].concat());
    tools.iter().for_each(|tool| _ = home.link(tool));
    home
}

fn cached_layers_win_at_the_first_prompt_and_stay_text(shell: &Shell) {
    let text = "a \"b\" $(touch ran) `touch ran` \\ é\n*";
    let lines = ["BOTH", "GONE", "OWN"].map(|name| shell.export(name, "shell"));
    let home = with_tools(shell, &lines, &[need!("direnv")]);
    home.write("app/.envrc", "PATH_add bin; PATH=$PATH:/last; unset GONE; export UPPER=direnv OWN=direnv");
    home.write("app/.env", &format!("BOTH=dotenv\nUPPER=dotenv\nTEXT='{text}'\n"));
    allow(&home);
    let host = host(&home);
    host.rig().resolve(home.join("app")).unwrap();
    let mut window = Window::start(&host, &home, in_app(&home).env("OWN", "pane"));
    window.wait_for_prompt(1);
    let vars = window.vars();
    assert_eq!(["BOTH", "UPPER", "TEXT"].map(|name| &vars[name]), ["dotenv", "direnv", text]);
    assert_eq!(vars["PATH"].to_str().unwrap(), home.fill("@HOME@/app/bin:@TOOLS@:/usr/bin:/bin:/last"));
    assert!(!vars.contains_key("GONE") && vars["OWN"] != "direnv" && !home.join("app/ran").exists());
    window.run(&shell.export("BOTH", "typed"));
    assert_eq!(window.var("BOTH").unwrap(), "typed", "the layers are applied once");
}

fn a_virtualenv_and_a_pixi_environment_reach_the_first_prompt(shell: &Shell) {
    let home = with_tools(shell, &[], &[need!("uv"), need!("pixi")]);
    home.write("robot/pixi.toml", &crate::projects::pixi::manifest("")).sh("@TOOLS@/uv venv -q --offline app/.venv");
    let host = host(&home);
    for (folder, name, inner) in [("app", "VIRTUAL_ENV", ".venv"), ("robot", "CONDA_PREFIX", ".pixi/envs/default")] {
        let folder = home.join(folder);
        host.rig().allow(&folder).unwrap();
        host.rig().resolve(&folder).unwrap();
        let mut window = Window::start(&host, &home, PaneOptions::new().folder(&folder));
        window.wait_for_prompt(1);
        let vars = window.vars();
        assert_eq!(vars[name], folder.join(inner));
        assert_eq!(std::env::split_paths(&vars["PATH"]).next(), Some(folder.join(inner).join("bin")));
    }
}

#[test]
fn a_pane_waits_for_a_version_file_that_only_mise_can_name() {
    let home = with_tools(&Shell { name: "bash", path: need!("bash") }, &[], &[need!("mise")]);
    home.write(".config/mise/config.toml", "[settings]\nidiomatic_version_file_enable_tools = ['node']");
    allow(home.write(".local/share/mise/installs/node/18.2.0/bin/node", "#!/bin/sh\n").write("app/.nvmrc", "18.2.0"));
    let mut window = Window::open(&home, in_app(&home));
    eventually("the layers", || !window.pane.is_loading());
    assert!(window.var("PATH").unwrap().contains("node/18.2.0"));
}

#[test]
fn a_virtualenv_that_the_panes_own_hook_activates_wins() {
    let hook = "pick() { [[ ! -f .pick ]] || . ~/other/bin/activate; }; PROMPT_COMMAND=pick";
    let home = with_tools(&Shell { name: "bash", path: need!("bash") }, &[hook.into()], &[need!("uv")]);
    home.write("app/.pick", "").sh("for folder in app/.venv other; do @TOOLS@/uv venv -q --offline $folder; done");
    allow(&home);
    let mut window = Window::open(&home, in_app(&home));
    eventually("the layers", || !window.pane.is_loading());
    let vars = window.vars();
    assert!(vars["VIRTUAL_ENV"] == home.join("other") && !vars["PATH"].to_str().unwrap().contains(".venv"));
}

fn a_slow_provider_holds_no_pane_up(shell: &Shell) {
    let home = with_tools(shell, &[], &[need!("direnv")]);
    home.write("app/.envrc", "until [ -e ~/go ]; do sleep 0.05; done; export SLOW=ready");
    home.write("app/.env", "not a line\n");
    allow(&home);
    let mut window = Window::open(&home, in_app(&home).show_warnings(true));
    assert_eq!(window.var("SLOW"), None);
    assert!(window.pane.is_loading() && window.shown.contains("was not ready"), "{}", window.shown);
    home.write("go", "");
    eventually("the layers", || !window.pane.is_loading());
    assert_eq!(window.pane.diagnostics().len(), 1);
    assert_eq!(window.var("SLOW").unwrap(), "ready");
    assert!(window.shown.contains("has loaded") && window.shown.contains(".env:1"), "{}", window.shown);
}

/// A pane at its first prompt, whose layers have become ready since.
fn with_late_layers(home: &Home, open: impl FnOnce() -> Window) -> Window {
    home.write("app/.envrc", "until [ -e ~/go ]; do sleep 0.05; done; export SLOW=ready");
    allow(home);
    let window = open();
    home.write("go", "");
    eventually("the layers", || !window.pane.is_loading());
    window
}

#[test]
fn late_layers_reach_a_bash_subshell_and_disturb_nothing() {
    let shell = Shell { name: "bash", path: need!("bash") };
    let home = with_tools(&shell, &["trap ': debug \"$_\"' DEBUG".into()], &[need!("direnv")]);
    let mut window = with_late_layers(&home, || {
        let mut window = Window::open(&home, in_app(&home));
        window.run("false word");
        window.pane.write(b"(echo $? $_ ").unwrap();
        window
    });
    assert_eq!(window.output_of("$SLOW)"), "1 word ready\n");
    let traps = window.output_of("trap");
    assert!(traps.contains("debug") && !traps.contains("URG"), "{traps}");
}

#[test]
fn the_shell_command_gives_bash_its_late_layers_before_the_next_command() {
    let home = with_tools(&Shell { name: "bash", path: need!("bash") }, &["PS1=prompt:".into()], &[need!("direnv")]);
    home.write("app/.envrc", "until [ -e ~/go ]; do sleep 0.05; done; export SLOW=ready");
    allow(&home);
    let mut terminal = Terminal::open(home.command(binary()).args(["shell", "-C", "app"]));
    terminal.wait_until(|shown| shown.contains("prompt:"));
    // No prompt comes while this loops, so only the host's signal can end it.
    terminal.send("touch ~/go; until [ $SLOW ]; do sleep 0.05; done; echo $SLOW$((1 + 1))\r");
    terminal.wait_until(|shown| shown.contains("ready2"));
}

fn a_project_that_is_not_allowed_or_not_wanted_does_not_load(shell: &Shell) {
    let home = shell.home(&[]);
    home.write("app/.env", "IN_APP=1\n").settings("providers.export_dotenv = true");
    let mut window = Window::open(&home, in_app(&home).show_warnings(true));
    eventually("the warning", || !window.pane.diagnostics().is_empty());
    window.run("");
    assert_eq!(window.var("IN_APP"), None);
    assert!(window.shown.contains("envrig allow"), "{}", window.shown);
    allow(&home);
    assert_eq!(home.vars(&["-C", "app"])["IN_APP"], "1");
    assert_eq!(Window::open(&home, in_app(&home).project(false)).var("IN_APP"), None);
}

/// If the pane had set them, the hook would not take the values back on leaving.
fn a_tools_own_hook_keeps_its_layer(shell: &Shell) {
    let hook = match shell.name {
        "fish" => "mise activate fish | source".to_owned(),
        "pwsh" => "mise activate pwsh | Out-String | Invoke-Expression".to_owned(),
        name => format!("eval \"$(mise activate {name})\"\neval \"$(direnv hook {name})\""),
    };
    let direnv_hook = if shell.name == "fish" { "direnv hook fish | source" } else { "" };
    let home = with_tools(shell, &[hook, direnv_hook.to_owned()], &[need!("direnv"), need!("mise")]);
    home.write("app/.envrc", "export IN_ENVRC=1");
    home.write("app/mise.toml", "[env]\nIN_MISE = '1'\n").write("app/.env", "IN_DOTENV=1\n");
    allow(&home);
    host(&home).rig().resolve(home.join("app")).unwrap();
    let mut window = Window::open(&home, in_app(&home));
    let present = |window: &mut Window| {
        let vars = window.vars();
        ["IN_DOTENV", "IN_MISE", "IN_ENVRC"].map(|name| vars.contains_key(name))
    };
    assert_eq!(present(&mut window), [true; 3]);
    window.run("cd ..");
    // This direnv has no hook for PowerShell.
    assert_eq!(present(&mut window), [true, false, shell.name == "pwsh"]);
}

#[test]
fn a_shell_without_integration_gets_a_quick_project_and_is_told_of_a_slow_or_blocked_one() {
    let home = Home::new(need!("dash"));
    home.link(&need!("direnv")).write(".profile", "PATH=@TOOLS@:$PATH").write("app/.env", "IN_APP=1\n");
    let open = || Window::start(&host(&home), &home, in_app(&home).show_warnings(true));
    home.settings("providers.export_dotenv = true").envrig(&["path"]).ok();
    open().wait_until(|window| window.shown.contains("app: warning: not allowed"));
    allow(&home);
    assert_eq!(open().vars_without_integration()["IN_APP"], "1");

    let mut early = with_late_layers(&home, open);
    assert!(!early.vars_without_integration().contains_key("SLOW"));
    assert_eq!(early.pane.diagnostics()[0].code(), "layers-not-ready");
    early.wait_until(|window| window.shown.contains("integration"));
    assert!(early.shown.starts_with("app: warning: this shell has no integration"), "{}", early.shown);
    assert_eq!(open().vars_without_integration()["SLOW"], "ready");
}

#[test]
fn the_shell_command_has_a_quick_project_at_once_and_does_not_wait_out_a_slow_one() {
    let home = Home::new(need!("dash"));
    home.link(&need!("direnv")).write(".profile", "PATH=@TOOLS@:$PATH").write("app/.env", "IN_APP=quick\n");
    allow(&home);
    let first_answer = || {
        let mut terminal = Terminal::open(home.command(binary()).args(["shell", "-C", "app"]));
        terminal.send("echo \"<$((1 + 1))$IN_APP>\"\r");
        terminal.wait_until(|shown| shown.split_once("<2").is_some_and(|(_, rest)| rest.contains('>')));
        terminal.shown.clone()
    };
    home.envrig(&["cache", "clear"]).ok();
    assert!(first_answer().contains("<2quick>"));
    home.write("app/.envrc", "until [ -e ~/go ]; do sleep 0.05; done");
    allow(&home);
    assert!(first_answer().contains("lacks the layers"));
    home.write("go", "");
}

#[test]
fn the_hooks_layer_reaches_only_a_pane_whose_shell_would_not_run_them() {
    let shell = Shell { name: "zsh", path: need!("zsh") };
    let hook = "pick() { [[ ! -f .nvmrc ]] || export NODE=$(<.nvmrc) SHELL_ID=$$ }; chpwd_functions+=(pick)";
    for (at_start, is_its_own) in [("pick", true), ("", false)] {
        let home = shell.home(&[hook.to_owned(), at_start.to_owned()]);
        allow(home.write("app/.nvmrc", "18"));
        let host = host(&home);
        let cached = host.rig().refresh(home.join("app"), &envrig::Options::new()).unwrap();
        let mut window = Window::start(&host, &home, in_app(&home));
        window.wait_for_prompt(1);
        let vars = window.vars();
        assert_eq!(vars["NODE"], "18");
        assert_eq!(cached.get("SHELL_ID") != Some(&vars["SHELL_ID"]), is_its_own);
    }
}
