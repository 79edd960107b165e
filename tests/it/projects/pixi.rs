//! The `pixi` layer, with the real pixi and no channel.

use envrig::Layer;

use super::{allow, quietly};
use crate::providers::{codes, home_with, resolve, shell_nix, value};
use crate::support::{Home, need, parse_env};

/// A workspace whose activation runs `setup.sh`.
pub fn manifest(more: &str) -> String {
    let platform = match (std::env::consts::OS, std::env::consts::ARCH) {
        ("macos", "aarch64") => "osx-arm64",
        ("macos", _) => "osx-64",
        (_, "aarch64") => "linux-aarch64",
        _ => "linux-64",
    };
    format!(
        "[workspace]\nname = 'robot'\nchannels = []\nplatforms = ['{platform}']\n[activation]\nscripts = ['setup.sh']\n{more}"
    )
}

fn install(home: &Home) {
    home.sh("cd app; @TOOLS@/pixi install -q --all");
}

#[test]
fn it_gives_what_pixis_own_hook_gives() {
    let home = home_with(&[need!("pixi")]);
    home.write("app/pixi.toml", &manifest("env = { B = 'b $FROM_SHELL' }")).write("app/src/.keep", "");
    install(home.write("app/setup.sh", "echo noise; export A=$FROM_SHELL PATH=/built:$PATH"));
    assert_eq!(codes(&resolve(&home, "app")), ["project-blocked"]);
    allow(&home, &[]);
    let script = "cd app; eval \"$(pixi shell-hook -s bash)\" >/dev/null; /usr/bin/env -0";
    let mut theirs = parse_env(&home.envrig(&["run", "--", "/bin/bash", "-c", script]).ok().bytes);
    let mut ours = home.vars(&["--strict", "-C", "app/src"]);
    for vars in [&mut theirs, &mut ours] {
        vars.retain(|name, _| !["ENVRIG_ACTIVE", "PWD", "OLDPWD", "SHLVL", "_", "PS1"].contains(&name.as_str()));
    }
    assert_eq!(ours, theirs);
    assert_eq!([&ours["A"], &ours["B"]], ["s", "b s"]);
    assert!(home.envrig(&["why", "A", "-C", "app"]).ok().out.contains("pixi.toml"));
    assert_eq!(quietly(home.settings("providers.disabled = ['pixi']"), "app", "A"), None);
}

#[test]
fn it_installs_nothing_and_follows_its_inputs() {
    let home = home_with(&[need!("pixi")]);
    allow(home.write("app/pixi.toml", &manifest("[dependencies]\nunsolvable = '*'")), &[]);
    let environment = resolve(&home, "app");
    assert_eq!(value(&environment, "PIXI_PROJECT_NAME"), Some("robot"));
    let [warning] = environment.diagnostics() else { panic!("{:?}", environment.diagnostics()) };
    assert!(!warning.is_failure() && warning.fix().unwrap().contains("`pixi install`"), "{warning}");
    assert!(!home.join("app/pixi.lock").exists() && !home.join("app/.pixi/envs").exists());

    assert_eq!(codes(&resolve(home.write("app/pixi.toml", &manifest("")), "app")), ["pixi-environment-missing"]);
    install(&home);
    assert_eq!(quietly(&home, "app", "A"), None);
    for (file, wanted) in [("setup.sh", "1"), ("setup.sh", "2"), (".pixi/envs/default/etc/conda/activate.d/a.sh", "3")]
    {
        home.write("app/setup.sh", "").write(&format!("app/{file}"), &format!("echo >>@STARTS@; export A={wanted}"));
        assert_eq!(quietly(&home, "app", "A").as_deref(), Some(wanted));
    }
    let starts = home.starts();
    assert_eq!((quietly(&home, "app", "A").as_deref(), home.starts()), (Some("3"), starts));
}

#[test]
fn a_failure_quotes_nothing() {
    let mut home = home_with(&[need!("pixi")]);
    home.set("KEY", "canary").write("app/pixi.toml", &manifest("")).write("app/setup.sh", "exit 3");
    allow(&home, &[]);
    let strict = home.envrig(&["run", "--strict", "-C", "app", "--", "true"]);
    assert!(strict.status == Some(125) && strict.err.contains("pixi failed") && !strict.err.contains("canary"));
}

#[test]
fn only_a_workspace_counts_and_it_lies_above_nix() {
    let home = home_with(&[need!("pixi"), need!("nix")]);
    home.write("plain/pyproject.toml", "[project]\nname = 'plain' # not for [tool.pixi.workspace]\n");
    assert_eq!(quietly(&home, "plain", "CONDA_PREFIX"), None);
    home.write("app/shell.nix", &shell_nix(r#"A = "nix";"#)).write("app/setup.sh", "export A=$A,pixi");
    home.write("app/pixi.toml", &manifest("")).write("app/member/pixi.toml", "[package]\nname = 'member'\n");
    install(&home);
    allow(&home, &[]);
    let environment = resolve(&home, "app/member");
    assert_eq!(Vec::from_iter(environment.layers().iter().map(Layer::name)), ["shell", "nix", "pixi"]);
    assert_eq!(value(&environment, "A"), Some("nix,pixi"));
}

#[test]
fn the_callers_own_pixi_environment_stays_and_a_nested_call_takes_the_layer_back() {
    let home = home_with(&[need!("pixi")]);
    install(home.write("app/pixi.toml", &manifest("[environments]\ntest = []")).write("app/setup.sh", "export A=$A+"));
    allow(&home, &[]);
    let show = "'@ENVRIG@' run -- /bin/sh -c 'echo $PIXI_ENVIRONMENT_NAME$A'";
    assert_eq!(home.sh(&format!("cd app; eval \"$(@TOOLS@/pixi shell-hook -s bash -e test)\"; {show}")), "test+\n");
    assert_eq!(home.sh(&format!("cd app; '@ENVRIG@' run -- {show}")), "default+\n");
    assert_eq!(home.sh(&format!("'@ENVRIG@' run -C app -- env -C @HOME@ {show}")), "\n");
}
