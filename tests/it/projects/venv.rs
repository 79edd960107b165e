//! The `venv` layer, with virtualenvs that uv makes.

use std::sync::mpsc;

use envrig::{Layer, Options};

use super::{GIT, allow, findings, pixi, quietly};
use crate::providers::{home_with, resolve, value};
use crate::support::{Home, PATIENCE, find, need, parse_env};

/// `app` is a repository with the folder `src`.
fn home() -> Option<Home> {
    find("python3")?;
    let home = home_with(&[find("uv")?, find("git")?]);
    home.write("app/src/main.py", "").sh("git init -q app");
    Some(home)
}

fn make(home: &Home, folder: &str) -> Option<String> {
    home.sh(&format!("@TOOLS@/uv venv -q --offline {folder}"));
    Some(home.join(folder).to_str().unwrap().to_owned())
}

fn active(home: &Home, folder: &str) -> Option<String> {
    quietly(home, folder, "VIRTUAL_ENV")
}

#[test]
fn it_gives_what_activate_gives_once_the_project_is_allowed() {
    let Some(mut home) = home() else { return };
    let venv = make(&home, "app/.venv");
    assert_eq!((active(&home, "app/src"), findings(&home, "app/src")), (None, vec!["venv-not-allowed".into()]));
    assert!(home.envrig(&["summary", "-C", "app"]).ok().out.contains(".venv"));
    home.envrig(&["allow", "-C", "app/src"]).ok();
    let python = ["run", "-C", "app/src", "--", "python", "-c", "import sys; print(sys.prefix, end='')"];
    assert_eq!(Some(home.envrig(&python).ok().out), venv);

    home.set("PYTHONHOME", "/elsewhere");
    let script = ["run", "--no-project", "--", "/bin/bash", "-c", ". app/.venv/bin/activate; /usr/bin/env -0"];
    let (theirs, ours) = (parse_env(&home.envrig(&script).ok().bytes), home.vars(&["-C", "app/src"]));
    for name in ["VIRTUAL_ENV", "PATH", "PYTHONHOME"] {
        assert_eq!(ours.get(name), theirs.get(name), "{name}");
    }
    let why = home.envrig(&["why", "VIRTUAL_ENV", "-C", "app"]).ok().out;
    assert!(why.contains("venv") && why.contains("pyvenv.cfg") && why.contains("wins"), "{why}");
    assert!(home.envrig(&["cache", "show", "-C", "app"]).ok().out.contains("pyvenv.cfg"));
    assert_eq!(active(home.settings("providers.disabled = ['venv']"), "app"), None);
}

#[test]
fn one_that_is_made_later_is_found_anywhere_in_the_project() {
    let Some(home) = home() else { return };
    make(&home, ".venv");
    allow(&home, &[]);
    let (sender, updates) = mpsc::channel();
    let rig = home.builder().build().unwrap();
    let _watch = rig.watch(home.join("app"), &Options::new(), move |update| drop(sender.send(update))).unwrap();
    let next = || value(&updates.recv_timeout(PATIENCE).unwrap().unwrap().environment, "VIRTUAL_ENV").map(String::from);
    assert_eq!(next(), None, "the one in the home folder is no project's");
    let plain = make(&home, "app/venv");
    assert_eq!(next(), plain);
    let (hidden, inner) = (make(&home, "app/.venv"), make(&home, "app/api/.venv"));
    assert_eq!([active(&home, "app/src"), active(&home, "app/api")], [hidden, inner]);
    home.sh("git init -q app/api; rm -r app/.venv app/venv");
    assert_eq!([active(&home, "app"), active(&home, "app/api")], [None, None]);
}

#[test]
fn one_that_git_tracks_is_skipped() {
    let Some(mut home) = home() else { return };
    let (hidden, plain) = (make(&home, "app/.venv"), make(&home, "app/venv"));
    allow(&home, &[]);
    assert_eq!(active(&home, "app"), hidden);
    home.sh(&format!("cd app; git add -f .venv/bin/activate; {GIT} commit -qm one"));
    home.set("GIT_INDEX_FILE", "/no/such/index");
    assert_eq!((active(&home, "app/src"), findings(&home, "app")), (plain, vec!["venv-tracked".into()]));
    home.sh("rm -r app/venv");
    assert!(active(&home, "app").is_none() && allow(&home, &[]).contains("git tracks it"));
    home.write("app/.git/index", "damaged");
    let environment = resolve(&home, "app");
    assert!(environment.get("VIRTUAL_ENV").is_none() && environment.diagnostics()[0].message().contains("git cannot"));
}

#[test]
fn what_the_caller_activated_wins_and_what_every_terminal_has_does_not() {
    let Some(mut home) = home() else { return };
    let (own, other) = (make(&home, "app/.venv"), make(&home, "other"));
    allow(&home, &[]);
    home.set("CONDA_PREFIX", "/conda").set("CONDA_DEFAULT_ENV", "base");
    assert_eq!(active(&home, "app"), own);
    home.set("CONDA_PREFIX", "/conda/envs/ml").set("CONDA_DEFAULT_ENV", "ml");
    assert_eq!(active(&home, "app"), None);
    home.env.retain(|name, _| !name.starts_with("CONDA_"));

    home.write(".bash_profile", ". ~/other/bin/activate");
    assert_eq!(active(&home, "app"), own);
    assert!(!quietly(&home, "app", "PATH").unwrap().contains("other/bin"));
    let nested = ["run", "--", "@ENVRIG@", "run", "-C", "app", "--", "/bin/sh", "-c", "printf %s $VIRTUAL_ENV"];
    assert_eq!(Some(home.envrig(&nested).ok().out), own);

    let path = home.fill("@HOME@/other/bin:/usr/bin:/bin");
    home.set("VIRTUAL_ENV", other.as_ref().unwrap()).set("PATH", path).write(".bash_profile", "");
    assert_eq!(active(&home, "app"), other);
    assert!(!quietly(&home, "app", "PATH").unwrap().contains(".venv"));
}

#[test]
fn what_a_hook_or_pixi_activated_wins() {
    let Some(mut home) = home() else { return };
    let (_, other) = (make(&home, "app/.venv"), make(&home, "other"));
    home.write("app/.pick", "").write(".zshrc", "chpwd() { [[ ! -f .pick ]] || . ~/other/bin/activate }");
    allow(home.set("SHELL", need!("zsh")), &[]);
    assert_eq!(active(&home, "app"), other);

    home.set("SHELL", "/bin/bash").link(&need!("pixi")).write("app/pixi.toml", &pixi::manifest(""));
    home.write("app/setup.sh", "").sh("cd app; @TOOLS@/pixi install -q");
    allow(&home, &[]);
    assert_eq!((active(&home, "app"), quietly(&home, "app", "PIXI_PROJECT_NAME")), (None, Some("robot".into())));
}

#[test]
fn it_lies_between_mise_and_direnv_and_a_nested_call_takes_it_back() {
    let Some(home) = home() else { return };
    home.link(&need!("mise")).link(&need!("direnv")).write("app/.envrc", "PATH_add top");
    make(home.write("app/mise.toml", "[env]\n_.path = ['low']"), "app/.venv");
    allow(&home, &[]);
    let environment = resolve(&home, "app");
    assert_eq!(Vec::from_iter(environment.layers().iter().map(Layer::name)), ["shell", "mise", "venv", "direnv"]);
    let path = value(&environment, "PATH").unwrap();
    assert!(path.starts_with(&home.fill("@HOME@/app/top:@HOME@/app/.venv/bin:@HOME@/app/low:")), "{path}");

    let second = make(&home, "second/.venv");
    home.envrig(&["allow", "-C", "second"]).ok();
    let nested = |folder| {
        parse_env(
            &home.envrig(&["run", "-C", "app", "--", "@ENVRIG@", "run", "-C", folder, "--", "env", "-0"]).ok().bytes,
        )
    };
    assert_eq!(nested("@HOME@/app/src")["PATH"], path);
    let elsewhere = nested("@HOME@/second");
    assert_eq!(elsewhere["VIRTUAL_ENV"].to_str(), second.as_deref());
    assert_eq!(elsewhere["PATH"], home.vars(&["-C", "second"])["PATH"]);
}
