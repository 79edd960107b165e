//! `run --session`: a line goes on where the last one ended.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use super::{SHELLS, home_with};
use crate::support::{Home, Output, binary, eventually, finish, need, next_line};

fn line(home: &Home, text: &str) -> Output {
    home.envrig(&["run", "--session", "s", "-c", text])
}

/// What the line prints. It must succeed, with nothing on stderr.
#[track_caller]
fn run(home: &Home, text: &str) -> String {
    let output = line(home, text).ok();
    assert_eq!(output.err, "");
    output.out
}

#[test]
fn a_session_is_listed_moved_and_ended_by_any_name() {
    let Some(home) = home_with("bash", "", "") else { return };
    let name = "../$(a) 'b'\n-é";
    let with = |arguments: &[&str]| home.envrig(&[&["run", "--session", name], arguments].concat()).ok().out;
    home.write("app/x", "").write("other/x", "");
    with(&["-c", "cd app; export A=1"]);
    assert_eq!(with(&["--", "sh", "-c", "echo $A $(pwd -P)"]), home.fill("1 @HOME@/app\n"));
    with(&["-C", "other", "--", "true"]);
    assert_eq!(with(&["-c", "echo $A $PWD"]), home.fill("1 @HOME@/other\n"));
    assert_eq!(run(&home, "echo [$A] $PWD"), home.fill("[] @HOME@\n"));
    let listed = home.envrig(&["session", "list", "--json"]).json();
    assert!(listed["sessions"][0]["name"] == name && listed["sessions"][0]["folder"] == home.fill("@HOME@/other"));
    assert!(home.envrig(&["session", "list"]).ok().out.contains("~/other"));
    home.envrig(&["session", "end", name]).ok();
    assert_eq!(with(&["-c", "echo [$A]"]), "[]\n");
    assert_eq!(home.processes(), []);
}

#[test]
fn it_lies_over_an_edit_and_leaves_a_projects_values_behind() {
    for shell in SHELLS {
        let rc = |word| match shell {
            "fish" => format!(
                "set -x A {word}; set b {word}; set -p PATH /{word}; function f; echo {word} (printf %s {LONG}); end"
            ),
            _ => format!("export A={word}; b={word}; PATH=/{word}:$PATH; f() {{ echo {word} $(printf %s {LONG}); }}"),
        };
        const LONG: &str = "a-word-that-makes-the-function-long-enough-for-a-file-of-its-own-in-bash";
        let Some(home) = home_with(shell, &rc("old"), &rc("old")) else { continue };
        home.write("app/.env", "DB=app\n")
            .write("app/.venv/pyvenv.cfg", "")
            .write("app/.venv/bin/python", "#!/bin/sh\n");
        home.envrig(&["allow", "--dotenv", "-C", "app"]).ok();
        let own = if shell == "fish" { "set -p PATH /own" } else { "PATH=/own:$PATH" };
        assert_eq!(run(&home, &format!("cd app; f; {own}; echo $DB")), format!("old {LONG}\napp\n"), "{shell}");
        assert!(run(&home, "printenv PATH").starts_with(&home.fill("/own:@HOME@/app/.venv/bin:/old:")), "{shell}");
        home.write(crate::support::rc_of(shell), &rc("new"));
        let printed = run(&home, r#"cd ..; echo "$A $b [$DB]"; f; printenv PATH"#);
        assert!(printed.starts_with(&format!("new new []\nnew {LONG}\n/own:/new:/usr")), "{shell} {printed}");
    }
}

#[test]
fn a_virtualenv_lasts_until_deactivate() {
    need!("python3");
    for shell in SHELLS {
        let Some(home) = home_with(shell, "", "") else { continue };
        home.sh("python3 -m venv --without-pip env");
        let before = run(&home, "printenv PATH");
        run(&home, if shell == "fish" { "source env/bin/activate.fish" } else { "source env/bin/activate" });
        assert_eq!(run(&home, "command -v python3"), home.fill("@HOME@/env/bin/python3\n"), "{shell}");
        run(&home, "deactivate");
        assert_eq!(run(&home, "printenv PATH VIRTUAL_ENV; true"), before, "{shell}");
        assert_eq!(line(&home, "deactivate").status, Some(127), "{shell}");
    }
}

#[test]
fn a_real_conda_environment_lasts_until_deactivate() {
    let conda = need!("conda");
    for shell in SHELLS {
        let hook = format!("{} shell.{shell} hook", conda.display());
        let Some(home) = home_with(shell, &format!("eval \"$({hook})\""), &format!("{hook} | source")) else {
            continue;
        };
        home.settings("shell.timeout = 80").write(".condarc", "auto_activate_base: false\n");
        home.write("maps/conda-meta/history", "").write("maps/bin/tool", "#!/bin/sh\necho $CONDA_PREFIX\n");
        line(&home, "conda activate ~/maps").ok();
        assert_eq!(line(&home, "tool").ok().out, home.fill("@HOME@/maps\n"), "{shell}");
        line(&home, "conda deactivate").ok();
        assert_eq!(line(&home, "tool").status, Some(127), "{shell}");
    }
}

#[test]
fn every_way_of_ending_saves_and_no_option_or_trap_carries_over() {
    for shell in ["bash", "zsh"] {
        let Some(home) = home_with(shell, "", "") else { continue };
        let endings = [
            ("exit 3", 3, ""),
            ("(exit 4)", 4, ""),
            ("set -eu; false; echo on", 1, ""),
            ("f() { exit 5; }; f", 5, ""),
            ("set -e; f() { false; }; f; echo on", 1, ""),
            ("trap 'echo bye $?' EXIT; exit 6", 6, "bye 6\n"),
            ("set -e; trap 'echo bye $?' EXIT; false", 1, "bye 1\n"),
            ("trap 'echo bye' EXIT; trap - EXIT; /usr/bin/env true", 0, ""),
            ("trap 'echo error' ERR; exec >/dev/null; IFS=x", 0, ""),
            ("(A=subshell; exit 1); sleep 5 >/dev/null 2>&1 &", 0, ""),
        ];
        for (number, (ending, status, printed)) in endings.into_iter().enumerate() {
            let output = line(&home, &format!("export A={number}; {ending}"));
            assert_eq!((output.status, &*output.out, &*output.err), (Some(status), printed, ""), "{shell}: {ending}");
            assert_eq!(run(&home, "false; echo $A$ABSENT"), format!("{number}\n"), "{shell}: {ending}");
        }
    }
}

#[test]
fn a_definition_lasts_however_the_line_comes_to_make_it() {
    let rc = "make() { made() { echo $1; }; }; call() { \"$@\"; }; alias mk=make";
    for shell in ["bash", "zsh"] {
        let Some(home) = home_with(shell, rc, "") else { continue };
        home.write("file", "function made { echo $1; }\n");
        for text in ["make", "mk", "n=ma; ${n}ke", "n=ma; call ${n}ke", ". ./file", "made() { echo $1; }"] {
            run(&home, text);
            assert_eq!(run(&home, "made it; unset -f made"), "it\n", "{shell}: {text}");
        }
        for (text, shows) in [
            ("read a <file", "echo ${a%% *}"),
            ("true ${b:=function}", "echo $b"),
            ("for c in function; do true; done", "echo $c"),
        ] {
            run(&home, text);
            assert_eq!(run(&home, shows), "function\n", "{shell}: {text}");
        }
    }
}

#[test]
fn a_killed_line_leaves_the_session_as_it_was() {
    for shell in SHELLS {
        let Some(home) = home_with(shell, "", "") else { continue };
        run(&home, "export A=kept");
        for signal in [Signal::TERM, Signal::HUP, Signal::KILL] {
            let text = "export A=lost; cd /; echo on; sleep 2 >/dev/null 2>&1; echo on";
            let mut child = home.command(binary()).args(["run", "--session", "s", "-c", text]).spawn().unwrap();
            assert_eq!(next_line(child.stdout.as_mut().unwrap()), "on");
            kill_process(Pid::from_child(&child), signal).unwrap();
            let status = child.wait().unwrap();
            assert!(
                status.signal() == Some(signal.as_raw()) || status.code().is_some_and(|it| it > 0),
                "{shell} {status}"
            );
            assert_eq!(run(&home, "echo $A $PWD"), home.fill("kept @HOME@\n"), "{shell} {signal:?}");
        }
    }
}

#[test]
fn a_hang_up_under_nohup_costs_a_failing_line_nothing() {
    let Some(home) = home_with("bash", "", "") else { return };
    let mut nohup = home.command(need!("nohup"));
    let text = "export A=kept; sleep 0.3; kill -HUP $PPID; sleep 0.3; false";
    let output = finish(nohup.arg(binary()).args(["run", "--session", "s", "-c", text]));
    assert_eq!((output.status, run(&home, "echo $A").as_str()), (Some(1), "kept\n"));
}

#[test]
fn parallel_lines_each_add_their_own_changes() {
    let Some(home) = home_with("bash", "", "") else { return };
    home.write("app/x", "");
    run(&home, "true");
    let start = |text: String| home.command(binary()).args(["run", "--session", "s", "-c", &text]).spawn().unwrap();
    let wait = |it| format!(": >~/began{it}; until [ -e ~/go ]; do sleep 0.01; done");
    let lines = (0..8).map(|it| format!("export A{it}={it}; f{it}() {{ echo {it}; }}; {}", wait(it)));
    let children: Vec<_> = lines.chain([format!("cd app; {}", wait(8))]).map(start).collect();
    eventually("all have begun", || (0..9).all(|it| home.join(&format!("began{it}")).exists()));
    home.write("go", "");
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(run(&home, "echo $A0$A1$A2$A3$A4$A5$A6$A7 $(f0; f7) $PWD"), home.fill("01234567 0 7 @HOME@/app\n"));
}

#[test]
fn a_folder_that_is_gone_gets_one_warning() {
    let Some(home) = home_with("zsh", "", "") else { return };
    run(&home, "mkdir -p app/build; cd app/build; rmdir ../build");
    let output = line(&home, "pwd").ok();
    assert!(output.out == home.fill("@HOME@/app\n") && output.err.contains("app/build is gone"), "{output:?}");
    run(&home, "true");
}

#[test]
fn it_is_stored_as_values_are() {
    for shell in SHELLS {
        let Some(home) = home_with(shell, "", "") else { continue };
        let holders = |text| Home::files_holding(home.root.path(), text).len();
        let plain = if shell == "fish" { "set B_TOKEN canary-plain" } else { "B_TOKEN=canary-plain" };
        let set =
            format!("export A_TOKEN=canary-secret OTHER=canary-other; {plain}; alias a='echo canary-secret'; cd /usr");
        run(&home, &set);
        assert_eq!((holders("canary-secret"), Home::files_holding(&home.path, "canary").len()), (1, 0), "{shell}");
        let options = ["run", "--session", "s", "--unset", "*_TOKEN", "--set", "OTHER=set", "-c"];
        assert_eq!(home.envrig(&[&options[..], &["echo \"$A_TOKEN$B_TOKEN$OTHER\""]].concat()).ok().out, "set\n");
        assert_eq!(run(&home, "echo $B_TOKEN $OTHER"), "canary-plain canary-other\n", "{shell}");

        home.settings("shell.deny = ['*_TOKEN']");
        assert!(line(&home, &set).ok().err.contains("starts anew"), "{shell}");
        assert_eq!([holders("canary-secret"), holders("canary-plain"), holders("canary-other")], [0, 0, 1], "{shell}");
        home.envrig(&["cache", "clear"]).ok();
        assert_eq!(holders("canary"), 0, "{shell}");

        home.settings("cache.store_values = false");
        assert!(line(&home, &set).ok().err.contains("cache.store_values"), "{shell}");
        assert_eq!((holders("canary"), line(&home, "echo \"$PWD$OTHER\"").ok().out.as_str()), (0, "/usr\n"), "{shell}");
    }
}
