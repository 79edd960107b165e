//! What no input shows is found by running the layer again, and that troubles nobody.

use std::thread::sleep;
use std::time::Duration;

use crate::support::{Home, eventually, installed, need, need_or_continue};

/// Prints a file that no text names, as a keychain would. It fails without that file.
const VAULT: &str = "#!/usr/bin/perl\nopen F, $ENV{TMPDIR} . '/' . reverse 'erots' or exit 1; print <F>;\n";
const COUNT: &str = "echo >>@STARTS@";

fn home_with(shell: &std::path::Path, rc: &str) -> Home {
    let home = Home::with_rc(shell, rc);
    home.write("vault", VAULT).settings("cache.recheck = 1\nshell.timeout = 60");
    store(&home, "one");
    home
}

fn store(home: &Home, value: &str) {
    home.sh(&format!("printf {value} >$TMPDIR/store"));
}

fn let_the_interval_pass() {
    sleep(Duration::from_millis(1100));
}

#[test]
fn every_shell_is_checked() {
    let posix = "export A=$(~/vault)";
    let rcs = [
        ("bash", posix),
        ("zsh", posix),
        ("dash", posix),
        ("ksh", posix),
        ("fish", "set -gx A (~/vault)"),
        ("tcsh", "setenv A `~/vault`"),
        ("nu", "$env.A = (^@HOME@/vault)"),
        ("pwsh", "$env:A = & @HOME@/vault"),
        ("elvish", "set-env A (@HOME@/vault)"),
        // On a busy machine, xonsh's own `$(…)` sometimes loses the output.
        ("xonsh", "import subprocess\n$A = subprocess.check_output('@HOME@/vault', text=True)"),
    ];
    let mut homes = Vec::new();
    for (shell, rc) in rcs {
        let home = home_with(&need_or_continue!(shell), &format!("{rc}\n"));
        // With no place for its database, elvish waits for no busy disk. A start-up that waits is not checked.
        home.write(".local/state/elvish/db.bolt/.keep", "");
        assert_eq!(home.var("A").unwrap(), "one", "{shell}");
        store(&home, "two");
        homes.push((shell, home));
    }
    let_the_interval_pass();
    for (shell, home) in homes {
        assert_eq!(home.vars(&["--strict"])["A"], "two", "{shell}");
    }
}

#[test]
fn a_slow_start_up_is_checked_after_the_answer_until_a_value_is_caught_changing() {
    let home = home_with(&need!("zsh"), "sleep 0.4\nexport A=$(~/vault) OWN=$$\n");
    assert_eq!(home.var("A").unwrap(), "one");
    // A value that is new in each shell is not caught changing.
    let_the_interval_pass();
    home.vars(&[]);
    store(&home, "two");
    let_the_interval_pass();
    assert_eq!([home.var("A").unwrap(), home.var("A").unwrap()], ["one", "two"]);
    store(&home, "three");
    let_the_interval_pass();
    assert_eq!(home.var("A").unwrap(), "three");
}

#[test]
fn a_start_up_that_may_trouble_its_user_is_not_repeated() {
    // With the starts that the first answer costs in all.
    let rcs = [
        ("sleep 1.6", 1),
        ("read -r -p 'Go on? [y/n] '", 1),
        ("export A=$(~/op read x)", 1),
        ("setsid sleep 600 &", 2),
    ];
    let mut homes = Vec::new();
    for (rc, starts) in rcs {
        let home = home_with(&need!("bash"), &format!("{COUNT}\n{rc}\n"));
        home.write("op", "#!/bin/sh\necho secret\n").vars(&[]);
        homes.push((rc, starts, home));
    }
    let_the_interval_pass();
    for (rc, starts, home) in homes {
        home.vars(&["--strict"]);
        assert_eq!(home.starts(), starts, "{rc}");
        home.settings("cache.max_age = 1").vars(&[]);
        assert_eq!(home.starts(), starts + 1, "{rc}");
    }
}

#[test]
fn a_dialog_is_shown_once_for_one_answer() {
    let home = home_with(&need!("zsh"), &format!("{COUNT}\nsleep 1.6\nexport A=1\nexport B=$(~/vault)\n"));
    assert!(home.envrig(&["why", "A"]).ok().out.contains(".zshrc:3") && home.starts() == 1);
    assert!(home.envrig(&["why", "B"]).ok().out.contains(".zshrc:4") && home.starts() == 2);
    assert!(home.envrig(&["doctor"]).ok().out.contains("what vault reads"));
}

#[test]
fn a_caller_waits_for_one_plain_start() {
    for shell in installed(&["bash", "zsh"]) {
        // Any later start waits for the file.
        let rc = format!("[ ! -s @STARTS@ ] || until [ -e $TMPDIR/go ]; do sleep 0.02; done\n{COUNT}\nexport A=$-\n");
        let home = Home::with_rc(&shell, &rc);
        for _ in 0..2 {
            let flags = home.envrig_alone(&["run", "--strict", "--", "printenv", "A"]).ok().out;
            assert!(!flags.contains('x') && home.starts() == 1, "{shell:?}: {flags}");
        }
        home.sh("touch $TMPDIR/go");
        assert!(home.envrig(&["why", "A"]).ok().out.contains(":3") && home.starts() == 2, "{shell:?}");
    }
}

#[test]
fn a_start_in_the_background_finishes_though_its_host_is_killed() {
    for shell in installed(&["bash", "zsh"]) {
        // The second start holds a lock until the file is there, and prints more than a terminal can hold.
        let work = "touch ~/lock; until [ -e $TMPDIR/go ]; do sleep 0.02; done; seq 30000; rm ~/lock";
        let home = Home::with_rc(&shell, &format!("if [ -s @STARTS@ ]; then {work}; fi\n{COUNT}\n"));
        home.envrig_alone(&["run", "--", "true"]).ok();
        eventually("the traced start has begun", || home.join("lock").exists());
        home.kill_background_work();
        home.sh("touch $TMPDIR/go");
        eventually("every process ends", || home.processes().is_empty());
        assert!(!home.join("lock").exists() && home.starts() == 2, "{shell:?}");
        assert_eq!(home.sh("ls $XDG_RUNTIME_DIR/envrig | grep -c probe- || true"), "0\n");
    }
}

#[test]
fn disowned_shell_code_finishes_in_each_start() {
    for (shell, rc) in [("bash", "{ sleep 0.5; echo >>~/log; } & disown"), ("zsh", "{ sleep 0.5; echo >>~/log } &!")] {
        let home = Home::with_rc(&need_or_continue!(shell), &format!("{COUNT}\n{rc}\n"));
        home.vars(&[]);
        eventually("every process ends", || home.processes().is_empty());
        assert_eq!((home.sh("cat log").len(), home.starts()), (2, 2), "{shell}");
    }
}

#[test]
fn doctor_names_any_error_that_has_a_file_and_a_line() {
    for (shell, line) in [("zsh", "export API = canary"), ("dash", "canary-is-no-command")] {
        let home = Home::with_rc(&need_or_continue!(shell), ". ~/office\n");
        let told = home.write("office", &format!("export A=1\n{line}\n")).envrig(&["doctor"]).out;
        assert!(told.contains("office:2") && !told.contains("canary"), "{shell}: {told}");
    }
}

#[test]
fn a_function_that_pauses_the_trace_still_has_its_files_watched() {
    let rc = "module() { local was=$-; set +x; eval \"$(~/bin/modcmd \"$@\")\"; case $was in *x*) set -x ;; esac; }\n\
        export MODULEPATH=~/site\nmodule load gcc\n";
    let home = Home::with_rc(&need!("bash"), rc);
    home.write("bin/modcmd", "#!/usr/bin/perl\nopen F, \"$ENV{HOME}/site/$ARGV[1]\"; print 'export ', <F>;\n");
    for version in ["12", "13"] {
        assert_eq!(home.write("site/gcc", &format!("CC={version}\n")).var("CC").unwrap(), version);
    }
}

#[test]
fn a_token_that_turns_empty_is_kept_with_a_warning_until_a_reload() {
    let home = home_with(&need!("bash"), "export TOKEN=$(~/vault) OTHER=$(date +%s%N)\n");
    let first = home.vars(&[]);
    home.sh("rm $TMPDIR/store");
    let_the_interval_pass();
    eventually("it is checked", || home.var("OTHER").unwrap() != first["OTHER"].to_str().unwrap());
    let told = home.envrig(&["run", "--", "printenv", "TOKEN"]).ok();
    assert!(told.out == "one\n" && told.err.contains("TOKEN turned empty") && !told.err.contains("one"), "{told:?}");
    home.envrig(&["reload"]).ok();
    assert_eq!(home.var("TOKEN").unwrap(), "");
}

#[test]
fn after_a_check_that_hung_no_caller_waits() {
    let home = home_with(&need!("bash"), &format!("{COUNT}\nexport A=$(~/vault || sleep 600)\n"));
    home.vars(&[]);
    home.settings("cache.recheck = 1\nshell.timeout = 3").sh("rm $TMPDIR/store");
    let_the_interval_pass();
    eventually("a check fails", || home.envrig(&["run", "--", "true"]).ok().err.contains("last good result"));
    store(&home, "two");
    let_the_interval_pass();
    // The retry runs after the answer.
    assert_eq!(home.var("A").unwrap(), "one");
    eventually("the retry succeeds", || home.var("A").unwrap() == "two");
}

#[test]
fn a_provider_is_checked_and_keeps_its_values_while_it_fails() {
    let home = home_with(&need!("bash"), "PATH=@TOOLS@:$PATH\n");
    home.link(&need!("direnv"))
        .write("app/.envrc", "strict_env\nT=$(~/vault)\nexport T\n")
        .envrig(&["allow", "-C", "app"])
        .ok();
    let run = || home.envrig(&["run", "-C", "app", "--", "printenv", "T"]);
    assert_eq!(run().out, "one\n");
    store(&home, "two");
    eventually("it is checked", || run().out == "two\n");
    home.sh("rm $TMPDIR/store");
    eventually("a check fails", || run().err.contains("last good result"));
    assert_eq!(run().out, "two\n");
}

#[test]
fn noise_is_learnt_and_counts_again_once_it_has_mattered() {
    let home = home_with(&need!("bash"), &format!("{COUNT}\nexport A=$(head -n 1 ~/notes)\n"));
    let write = |text: &str| home.write("notes", text).var("A").unwrap();
    home.settings("");
    for second_line in ["1", "2", "3"] {
        write(&format!("one\n{second_line}"));
    }
    let starts = home.starts();
    assert_eq!((write("two").as_str(), home.starts()), ("one", starts));
    assert_eq!(home.settings("cache.recheck = 0").vars(&["--strict"])["A"], "two");
    home.settings("");
    assert_eq!(write("three"), "three");
}

#[test]
fn a_function_that_is_new_in_each_shell_has_no_check_traced() {
    let home = home_with(&need!("bash"), &format!("{COUNT}\neval \"own() {{ echo $$; }}\"\n"));
    home.vars(&[]);
    let starts = home.starts();
    let_the_interval_pass();
    home.vars(&["--strict"]);
    assert_eq!(home.starts(), starts + 1);
}

#[test]
fn a_prompt_that_another_fish_keeps_in_a_universal_variable_is_no_change() {
    let fish = need!("fish");
    let home = Home::with_rc(&fish, &format!("status is-interactive; and {COUNT}\n"));
    let set = |words: &str| home.sh(&format!("{} -c 'set -U {words}'", fish.display()));
    set("-x A one");
    assert_eq!(home.var("A").unwrap(), "one");
    let starts = home.starts();
    set("_theme_prompt_$fish_pid text");
    assert_eq!((home.var("A").unwrap(), home.starts()), ("one".into(), starts));
    set("-x A two");
    assert_eq!(home.var("A").unwrap(), "two");
}

#[test]
fn a_program_that_nothing_looks_for_is_no_change() {
    for shell in installed(&["bash", "zsh", "dash"]) {
        let home = Home::with_rc(&shell, &format!("{COUNT}\nPATH=~/bin:$PATH\ncommand -v wanted && export A=1\n"));
        home.write("bin/first", "#!/bin/sh\n").vars(&[]);
        let starts = home.starts();
        assert_eq!((home.write("bin/other", "#!/bin/sh\n").var("A"), home.starts()), (None, starts), "{shell:?}");
        assert_eq!(home.write("bin/wanted", "#!/bin/sh\n").var("A").as_deref(), Some("1"), "{shell:?}");
    }
}

#[test]
fn a_miss_logs_the_path_that_changed() {
    let mut home = Home::with_rc(&need!("bash"), ". ~/more\n");
    home.write("more", "A=1").vars(&[]);
    let told = home.set("ENVRIG_LOG", "debug").write("more", "A=2").envrig(&["run", "--", "true"]).ok().err;
    assert!(told.contains(&home.fill("@HOME@/more")), "{told}");
}

#[test]
fn a_check_keeps_a_shells_own_folder_on_path() {
    let home = home_with(&need!("bash"), "export OWN=$(mktemp -d) A=$(~/vault) B=$$\nPATH=$OWN/bin:$PATH\n");
    let first = home.vars(&[]);
    let_the_interval_pass();
    let second = home.vars(&["--strict"]);
    assert!(first["PATH"] == second["PATH"] && first["OWN"] == second["OWN"] && first["B"] != second["B"]);
}

#[test]
fn a_secret_that_is_deleted_before_the_trace_is_not_taken_for_one_that_is_new_in_each_shell() {
    // The traced start waits for the edit.
    let wait = "[[ ! -s @STARTS@ ]] || { touch $TMPDIR/waits; until [[ -e $TMPDIR/go ]]; do sleep 0.02; done }";
    let home = Home::with_rc(&need!("zsh"), &format!("{wait}\n{COUNT}\nsource ~/secrets\n"));
    home.write("secrets", "TOKEN=c4nary").envrig_alone(&["run", "--", "true"]).ok();
    eventually("the trace begins", || home.root.path().join("tmp/waits").exists());
    home.write("secrets", ":").sh("touch $TMPDIR/go; @ENVRIG@ reload");
    assert_eq!(home.envrig(&["-c", "echo ${TOKEN-gone}"]).ok().out, "gone\n");
}

#[test]
fn a_deleted_secret_leaves_the_runtime_folder() {
    for shell in installed(&["bash", "zsh"]) {
        let long = "long() { echo c4nary-in-a-function, which is long enough to have a file of its own; }";
        let mut home = Home::with_rc(&shell, &format!("export A=c4nary B=$PLACE; plain=c4nary\n{long}\n"));
        let (runtime, rc) =
            (home.root.path().join("run"), crate::support::rc_of(shell.file_name().unwrap().to_str().unwrap()));
        home.write("app/.env", "C=c4nary-of-the-project").envrig(&["allow", "--dotenv", "-C", "app"]).ok();
        for place in ["one", "two"] {
            home.set("PLACE", place).envrig(&["run", "-C", "app", "-c", "long"]).ok();
        }
        assert!(!Home::files_holding(&runtime, "c4nary-of-the-project").is_empty());
        home.envrig(&["deny", "-C", "app"]).ok();
        assert_eq!(Home::files_holding(&runtime, "c4nary-of-the-project").len(), 0, "{shell:?}");
        home.write(rc, "export B=$PLACE\n").envrig(&["reload"]).ok();
        assert_eq!(Home::files_holding(&runtime, "c4nary"), Vec::<std::path::PathBuf>::new(), "{shell:?}");
    }
}
