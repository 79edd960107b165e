//! After a `cd`, a line has what `run -C` gives in that folder.

use super::{SHELLS, home_with, run};
use crate::support::{Home, Vars, need, parse_env};

fn allow(home: &Home, folders: &[&str]) {
    for folder in folders {
        home.envrig(&["allow", "-C", folder]).ok();
    }
}

/// Two projects, and a shell with the hooks of real direnv and mise.
fn two_projects(shell: &str) -> Option<Home> {
    let posix = format!(
        r#"PATH=@TOOLS@:$PATH; export BOTH=rc; eval "$(direnv hook {shell})"; eval "$(mise activate {shell})""#
    );
    let fish = "set PATH @TOOLS@ $PATH; set -x BOTH rc; direnv hook fish | source; mise activate fish | source";
    let home = home_with(shell, &posix, fish)?;
    home.link(&crate::support::find("direnv")?).link(&crate::support::find("mise")?);
    home.write("a/.envrc", "export PROFILE=prod BOTH=a A_TOKEN=hunter2hunter2; PATH_add bin\n").write("a/sub/x", "");
    home.write("b/mise.toml", "[env]\nDB = \"it's b\"\n_.path = ['./tools']\n");
    // A check would give mise's variables for one shell other values.
    home.settings("cache.recheck = 3600");
    allow(&home, &["a", "b"]);
    Some(home)
}

fn without_the_shells(mut vars: Vars) -> Vars {
    vars.retain(|name, _| !["_", "OLDPWD", "PWD", "SHLVL"].contains(&name.as_str()));
    vars
}

#[test]
fn the_variables_are_those_of_a_line_that_starts_there() {
    for shell in SHELLS {
        let Some(home) = two_projects(shell) else { continue };
        let after = |from, line: &str| {
            let output = home.envrig(&["run", "-C", from, "-c", &format!("{line} >/dev/null; /usr/bin/env -0")]).ok();
            assert_eq!(output.err, "", "{shell}: {line}");
            without_the_shells(parse_env(&output.bytes))
        };
        // mise's first run makes a folder that its hook looks at, so the shell is asked once more.
        after("b", "true");
        let [a, b, outside] = ["a", "b", "."].map(|folder| after(folder, "true"));
        assert!(a["PROFILE"] == "prod" && b["DB"] == "it's b" && outside["BOTH"] == "rc", "{shell}");
        assert_eq!(after("a", "cd ../b"), b, "{shell}");
        assert_eq!(after("b", "builtin cd ~/a"), a, "{shell}");
        assert_eq!(after("a", "cd"), outside, "{shell}");
        assert_eq!(after(".", "pushd a >/dev/null; pushd ../b >/dev/null; popd"), a, "{shell}");
        assert_eq!(after("b", "cd ../a; cd -"), b, "{shell}");
    }
}

#[test]
fn what_the_line_has_set_and_what_the_caller_has_decided_stay() {
    for shell in SHELLS {
        let Some(home) = two_projects(shell) else { continue };
        let own = if shell == "fish" { "set -x BOTH own; set -p PATH /own" } else { "BOTH=own PATH=/own:$PATH" };
        let line = format!(r#"{own}; cd ../b; echo "$BOTH [$PROFILE]"; printenv PATH"#);
        let path = home.vars(&["-C", "b"])["PATH"].clone();
        let output = home.envrig(&["run", "-C", "a", "-c", &line]).ok();
        assert_eq!(output.out, format!("own []\n/own:{}\n", path.display()), "{shell}");

        let line = r#"cd ~/a/sub; echo "$PROFILE [$BOTH$A_TOKEN]"; set | grep -c "hunter[2]"; true"#;
        home.settings("shell.deny = ['*_TOKEN']");
        let output = home.envrig(&["run", "--set", "PROFILE=test", "--unset", "BOTH", "-c", line]).ok();
        assert_eq!(output.out, "test []\n0\n", "{shell}");
    }
}

#[test]
fn a_trace_of_the_line_shows_nothing_of_the_layers() {
    for shell in SHELLS {
        let Some(home) = two_projects(shell) else { continue };
        let all = if shell == "fish" { "set -g fish_trace on" } else { "set -ax" };
        for cd in ["cd", "builtin cd"] {
            let output = home.envrig(&["run", "--session", cd, "-c", &format!("{all}; {cd} a; env")]).ok();
            assert!(output.out.contains("A_TOKEN=hunter2") && !output.out.contains("__envrig"), "{shell}");
            let longest = output.err.lines().map(str::len).max().unwrap();
            assert!(!output.err.contains("hunter2") && longest < 200, "{shell} {}", output.err);
        }
    }
}

#[test]
fn a_subshell_and_a_function_follow_too() {
    for shell in ["bash", "zsh"] {
        let Some(home) = two_projects(shell) else { continue };
        let line = r#"go() { cd "$1"; }; (cd a; echo $BOTH); echo $BOTH; cd absent 2>/dev/null || go a && echo $BOTH"#;
        assert_eq!(run(&home, line), "a\nrc\na\n", "{shell}");
        assert_eq!(run(&home, "set -eu; mkdir new && cd $_ && cd ../a; echo $BOTH"), "a\n", "{shell}");
    }
}

#[test]
fn following_leaves_a_pipelines_statuses_as_they_are() {
    let Some(home) = two_projects("bash") else { return };
    let line = r#"builtin cd a; false | true | (exit 3); echo "${PIPESTATUS[*]} $BOTH""#;
    assert_eq!(run(&home, line), "1 0 3 a\n");
}

#[test]
fn a_cd_that_chooses_works_and_one_that_loads_waits_for_allow() {
    for shell in SHELLS {
        let chooses = (r#"cd() { builtin cd ~/projects/"$1"; }"#, "function cd; builtin cd ~/projects/$argv; end");
        let Some(home) = home_with(shell, chooses.0, chooses.1) else { continue };
        home.write("projects/app/.env", "A=app\n").envrig(&["allow", "--dotenv", "-C", "projects/app"]).ok();
        assert_eq!(run(&home, "cd app; echo $A"), "app\n", "{shell}");

        let posix = r#"cd() { builtin cd "$@" && if [ -f .local.sh ]; then . ./.local.sh; fi; }"#;
        let fish = "function cd; builtin cd $argv; and if test -f .local.sh; source .local.sh; end; end";
        let Some(home) = home_with(shell, posix, fish) else { continue };
        home.write("clone/.local.sh", "echo >>~/ran; export A=clone\n");
        let output = home.envrig(&["-c", r#"cd clone; echo "[$A]"; cd - >/dev/null; cd clone"#]).ok();
        assert!(output.out == "[]\n" && output.err.matches("envrig allow").count() == 1, "{shell} {output:?}");
        assert_eq!(home.envrig(&["-q", "-c", "cd clone"]).ok().err, "");
        assert!(!home.join("ran").exists(), "{shell}");
        allow(&home, &["clone"]);
        assert_eq!(run(&home, r#"cd clone; echo $A; cd ..; echo "[$A]""#), "clone\n[]\n", "{shell}");
    }
}

#[test]
fn a_hook_runs_nothing_of_a_denied_project() {
    let zsh = "load() { [[ ! -f activate ]] || source ./activate }; chpwd_functions+=(load); chpwd() { load }";
    let fish = "function load --on-variable PWD; if test -f activate; source activate; end; end";
    for shell in ["zsh", "fish"] {
        let Some(home) = home_with(shell, zsh, fish) else { continue };
        home.write("clone/activate", "echo ran\n").envrig(&["deny", "-C", "clone"]).ok();
        assert_eq!([run(&home, "cd clone"), run(&home, "cd clone; load")], ["", "ran\n"], "{shell}");
    }
}

#[test]
fn strict_stops_the_line_at_a_folder_whose_layer_fails() {
    for shell in SHELLS {
        let Some(home) = two_projects(shell) else { continue };
        home.write("c/.envrc", "exit 1\n");
        allow(&home, &["c"]);
        let output = home.envrig(&["run", "--strict", "-c", "cd c; echo on"]);
        assert_eq!((output.status, output.out.as_str()), (Some(125), ""), "{shell} {output:?}");
    }
}

#[test]
fn no_line_changes_the_node_of_another_command() {
    let fnm = need!("fnm");
    for shell in SHELLS {
        let posix = format!(r#"PATH=@TOOLS@:$PATH; eval "$(fnm env --use-on-cd --shell {shell})""#);
        let fish = "set PATH @TOOLS@ $PATH; fnm env --use-on-cd --shell fish | source";
        let Some(mut home) = home_with(shell, &posix, fish) else { continue };
        home.set("FNM_DIR", home.join("fnm")).link(&fnm).write("app/.nvmrc", "18\n");
        for it in [16, 18, 20] {
            home.write(
                &format!("fnm/node-versions/v{it}.0.0/installation/bin/node"),
                &format!("#!/bin/sh\necho {it}\n"),
            );
        }
        home.sh("mkdir fnm/aliases; ln -s ../node-versions/v20.0.0/installation fnm/aliases/default");
        allow(&home, &["app"]);
        // What a server that was started before would find.
        let paths = [".", "app"].map(|folder| home.vars(&["-C", folder])["PATH"].clone());
        let of_servers = || paths.each_ref().map(|path| home.sh(&format!("PATH={} node", path.display())));
        assert_eq!(run(&home, "cd app && node && fnm use 16 >/dev/null && node"), "18\n16\n", "{shell}");
        let in_a_session = |line| home.envrig(&["run", "--session", "s", "-c", line]).ok().out;
        assert_eq!([in_a_session("fnm use 16 >/dev/null"), in_a_session("node")], ["", "16\n"], "{shell}");
        assert_eq!(in_a_session("fnm use 18 >/dev/null; node"), "18\n", "{shell}");
        assert_eq!(of_servers(), ["20\n", "18\n"], "{shell}");
    }
}
