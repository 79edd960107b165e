//! Handing a command the right variables: `--tools`, `--pass`, `--shell` and `--timeout`.

use std::time::Duration;

use envrig::Options;

use crate::providers::{allow, codes, home_with};
use crate::support::{Home, Vars, eventually, need};

fn home() -> Home {
    let home = home_with(&[]);
    let rc = "echo >>@STARTS@\nexport PATH=~/node:$PATH HTTPS_PROXY=http://me:word@proxy.invalid JAVA_HOME=~/jdk\n\
        export SSL_CERT_FILE=~/ca.pem GITHUB_TOKEN=canary NPM_CONFIG__AUTH=canary LD_LIBRARY_PATH=~/lib\n";
    home.write(".bash_profile", rc);
    home
}

/// The names in which `vars` differs from the launch.
fn changed<'a>(home: &Home, vars: &'a Vars) -> Vec<&'a str> {
    let names = vars.iter().filter(|(name, value)| home.env.get(*name) != Some(value)).map(|(name, _)| name.as_str());
    names.filter(|name| *name != "ENVRIG_ACTIVE").collect()
}

#[test]
fn tools_gives_what_finds_tools_and_the_launch_wins() {
    let mut home = home();
    allow(home.write("app/.env", "DATABASE_URL=canary\nGOPATH=/go"));
    let vars = home.vars(&["--strict", "--tools", "-C", "app"]);
    assert_eq!(changed(&home, &vars), ["GOPATH", "HTTPS_PROXY", "JAVA_HOME", "PATH", "SSL_CERT_FILE"]);
    home.set("JAVA_HOME", "/client").set("https_proxy", "").set("GITHUB_TOKEN", "client");
    assert_eq!(changed(&home, &home.vars(&["--tools"])), ["PATH", "SSL_CERT_FILE"]);
    let vars = home.vars(&["--tools", "--only", "NPM_*", "--keep", "SSL_*"]);
    assert_eq!(changed(&home, &vars), ["NPM_CONFIG__AUTH", "PATH"]);
}

#[test]
fn a_call_inside_tools_gets_the_rest() {
    let told = home().envrig(&["run", "--tools", "--", "@ENVRIG@", "run", "--", "printenv", "GITHUB_TOKEN"]);
    assert_eq!(told.ok().out, "canary\n");
}

#[test]
fn a_mirror_with_a_login_waits_for_pass() {
    let home = home_with(&[]);
    home.write(".bash_profile", "export PIP_INDEX_URL=https://me:canary@mirror.invalid GOPROXY=https://mirror.invalid");
    let told = home.envrig(&["run", "--strict", "--tools", "--", "env"]).ok();
    assert!(told.out.contains("GOPROXY") && told.err.contains("--pass PIP_INDEX_URL"), "{told:?}");
    assert!(!told.out.contains("canary") && !told.err.contains("canary"));
    let told = home.envrig(&["run", "--tools", "--pass", "PIP_INDEX_URL", "--", "env"]).ok();
    assert!(told.out.contains("canary") && told.err.is_empty(), "{told:?}");
}

#[test]
fn a_named_file_passes_tools_whole_and_only_warns_when_it_drops_one() {
    let home = home();
    home.write("one.env", "KEY=1").write("two.env", "OTHER=2").write("app/.keep", "");
    assert_eq!(home.vars(&["--tools", "-C", "~/app", "--dotenv", "~/one.env"])["KEY"], "1");
    let files = ["--dotenv", "one.env", "--dotenv", "two.env"];
    let told = home.envrig(&[&["run", "--strict", "--only", "KEY"][..], &files, &["--", "true"]].concat()).ok();
    assert!(told.err.contains("two.env") && !told.err.contains("one.env"), "{}", told.err);
}

#[test]
fn pass_hands_on_renames_and_requires() {
    let home = home();
    let vars = home.vars(&["--strict", "--only", "PATH", "--pass", "KEY=GITHUB_TOKEN", "--pass", "JAVA_HOME"]);
    assert_eq!((changed(&home, &vars), vars["KEY"].to_str()), (vec!["JAVA_HOME", "KEY", "PATH"], Some("canary")));
    assert_eq!(home.starts(), 2);
    for (word, shown) in [("MISSING", "MISSING"), ("KEY=MISSING", "MISSING"), ("KEY=ghp_canary", "KEY")] {
        let told = home.envrig(&["run", "--pass", word, "--", "true"]).ok();
        assert!(told.err.contains(shown) && !told.err.contains("canary"), "{}", told.err);
        assert_eq!(home.envrig(&["run", "--strict", "--pass", word, "--", "true"]).status, Some(125));
    }
    for bad in ["", "=A", "A=", "A=B=canary"] {
        let told = home.envrig(&["run", "--pass", bad, "--", "true"]);
        assert!(told.status == Some(125) && !told.err.contains("canary"), "{told:?}");
    }
}

#[test]
fn the_users_deny_patterns_win_over_pass() {
    let mut home = home();
    home.set("GITHUB_USER", "canary").settings("shell.deny = ['GITHUB_*', 'LD_*']\nshell.pass = ['LD_LIBRARY_PATH']");
    let passed = ["A=GITHUB_TOKEN", "B=GITHUB_USER", "GITHUB_X=JAVA_HOME", "LD_LIBRARY_PATH"];
    let vars = home.vars(&[&["--only", "PATH"][..], &passed.map(|word| ["--pass", word]).concat()].concat());
    assert_eq!(changed(&home, &vars), ["PATH"]);
    assert!(!home.envrig(&["doctor"]).out.contains("shell.pass"));
}

#[test]
fn pass_lifts_the_built_in_deny_list_for_one_call_or_for_good() {
    let (home, name) = (home(), "LD_LIBRARY_PATH");
    let lib = home.join("lib");
    assert_eq!(home.vars(&["--pass", name])[name], lib);
    assert_eq!(home.var(name), None);
    let nested = home.envrig(&["run", "--", "@ENVRIG@", "run", "--pass", name, "--", "printenv", name]);
    assert_eq!(nested.ok().out.trim(), lib.to_str().unwrap());

    let advice = home.envrig(&["doctor"]).ok().out;
    assert!(advice.contains(".bash_profile:3 sets LD_LIBRARY_PATH"), "{advice}");
    home.sh(&advice.split('`').find(|part| part.contains("shell.pass")).unwrap().replace("envrig", "'@ENVRIG@'"));
    assert_eq!(home.vars(&[])[name], lib);
    assert!(!home.envrig(&["doctor"]).ok().out.contains("shell.pass"));
}

#[test]
fn moved_settings_may_pass_a_name() {
    let home = home_with(&[]);
    home.write(".bash_profile", "export XDG_CONFIG_HOME=~/conf LD_LIBRARY_PATH=/lib");
    assert_eq!(home.write("conf/envrig/config.toml", "shell.pass = ['LD_*']").var("LD_LIBRARY_PATH").unwrap(), "/lib");
}

#[test]
fn shell_and_timeout_hold_for_one_call() {
    let (home, zsh) = (home(), need!("zsh"));
    home.link(&zsh).write(".zshrc", "export WHO=zsh").settings("shell.program = '/bin/bash'");
    assert_eq!(home.vars(&["--shell", "../tools/zsh"])["WHO"], "zsh");
    assert_eq!(home.var("WHO"), None);
    let nested = home.envrig(&["run", "--", "@ENVRIG@", "run", "--shell", "@TOOLS@/zsh", "--", "printenv", "WHO"]);
    assert_eq!(nested.ok().out, "zsh\n");

    home.write(".zshrc", "sleep 1; export WHO=slow");
    let (rig, options) = (home.builder().build().unwrap(), Options::new().shell(&zsh));
    let hurried = rig.resolve_with("~", &options.clone().timeout(Duration::from_millis(200))).unwrap();
    assert_eq!(codes(&hurried), ["shell-timeout"]);
    assert_eq!(rig.resolve_with("~", &options.timeout(Duration::MAX)).unwrap().get("WHO").unwrap(), "slow");
    for bad in ["0", "-1", "nan", "1e99", "soon"] {
        assert_eq!(home.envrig(&["run", &format!("--timeout={bad}"), "--", "true"]).status, Some(125), "{bad}");
    }
}

#[test]
fn the_background_refresh_asks_the_same_shell() {
    let home = home_with(&[need!("zsh")]);
    home.write(".zshrc", "echo >>@STARTS@").settings("cache.max_age = 0");
    for _ in 0..2 {
        home.vars(&["--shell", "@TOOLS@/zsh"]);
    }
    eventually("zsh starts again", || home.starts() >= 2);
}

#[test]
fn the_recipes_for_git_hooks_work() {
    let page = include_str!("../../docs/recipes.md").split("## A git hook").nth(1).unwrap();
    for recipe in page.split("```sh\n").skip(1).take(2) {
        let home = home_with(&[need!("git")]);
        home.write(".bash_profile", "PATH=~/node:$PATH").write("app/.env", "STATUS=0");
        home.write("node/npm", "#!/bin/sh\necho \"$GIT_INDEX_FILE\" >>@STARTS@; exit $STATUS\n");
        home.sh("@TOOLS@/git init -q app; mkdir -p .cargo/bin; ln -s '@ENVRIG@' .cargo/bin/envrig");
        allow(
            home.write("app/.git/hooks/pre-commit", &recipe.split("```").next().unwrap().replace("/home/me", "@HOME@")),
        );
        let commit = "cd app; @TOOLS@/git -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m one";
        home.sh(commit);
        assert_eq!(home.write("app/.env", "STATUS=1").sh(&format!("{commit} || echo refused")), "refused\n");
        assert_eq!(home.sh("cat @STARTS@"), ".git/index\n.git/index\n");
    }
}
