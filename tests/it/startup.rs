//! The probe survives real start-up files, and does no harm.

use std::fs;

use crate::capture::assert_equals_the_terminal;
use crate::support::{Home, eventually, installed, need, need_or_continue, with_enough_time};

fn home(shell: &std::path::Path, rc: &str) -> Home {
    let home = Home::new(shell);
    home.write(crate::support::rc_of(shell.file_name().unwrap().to_str().unwrap()), rc);
    home
}

/// `A` arrives, with no warning and no process left.
#[track_caller]
fn assert_survives(home: &Home, what: &str) {
    let output = home.envrig(&["run", "--", "printenv", "A"]);
    assert_eq!((output.out.as_str(), output.err.as_str()), ("1\n", ""), "{what}");
    eventually("every process ends", || home.processes().is_empty());
}

#[test]
fn noise_and_hostile_settings_change_nothing() {
    let tricks = [
        "printf 'A=2\\0\\033[6n\\036'; seq 100000; seq 100000 >&2",
        "[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && [ \"$TERM\" != dumb ] || return",
        "exec >/dev/null 2>&1 </dev/null 3>&- 9>&-",
        "set -eu -o noclobber",
        "env() { :; }; printf() { :; }; kill() { :; }; echo() { :; }; alias eval=false set=false command=false",
        "trap 'exit 3' EXIT; PATH=/nowhere; cd /; IFS=x",
        "PS4='> '; set -x; true; set +x",
        "sleep 60 &",
    ];
    for shell in installed(&["bash", "zsh", "dash"]) {
        for trick in tricks {
            assert_survives(&home(&shell, &format!("{trick}\nexport A=1\n")), &format!("{shell:?}: {trick}"));
        }
    }
}

#[test]
fn a_false_last_test_under_set_e_is_no_failure() {
    assert_survives(&home(&need!("bash"), "set -e\nexport A=1\n[ -f ~/none ] && . ~/none\n"), "set -e");
}

#[test]
fn no_question_gets_a_yes() {
    let questions = [
        ("bash", "read -r -p 'Update? [Y/n] ' answer; [ \"$answer\" = n ] || touch ~/yes"),
        ("bash", "read -r -n 1 -s -p 'Update? (y/n) ' answer; [ \"$answer\" = n ] || touch ~/yes"),
        ("bash", "read -r -e -p 'Update? [Y/n] ' answer; [ \"$answer\" = n ] || touch ~/yes"),
        ("bash", "while :; do echo 'Go on, yes/no?'; read -r a; case $a in n*) break ;; y*) touch ~/yes ;; esac; done"),
        ("bash", "read -r -s -p 'Passphrase: ' a; [ -z \"$a\" ] || touch ~/yes"),
        ("bash", "select a in yes no; do touch ~/yes; break; done"),
        ("zsh", "read -k 1 'key?Update? [Y/n] '; [[ $key == n ]] || touch ~/yes"),
        ("zsh", "read -q '?Update? ' && touch ~/yes"),
        ("dash", "printf 'Press Enter to update '; read -r a && touch ~/yes"),
        ("fish", "if read -P 'Update? [Y/n] ' a; and test \"$a\" != n; touch ~/yes; end"),
        ("fish", "read -P 'Press Enter to update ' a; and touch ~/yes"),
    ];
    for (shell, question) in questions {
        let home = home(&need_or_continue!(shell), &format!("{question}\nexport A=1\n"));
        assert_survives(&home, question);
        assert!(!home.join("yes").exists(), "{question}");
    }
}

/// The probe takes 30 ms of silence for a possible question, so these come at every moment around that.
#[test]
fn no_question_meets_keys_that_were_typed_before_it() {
    let work = "start=$EPOCHREALTIME; while (( EPOCHREALTIME < start + pause )); do :; done";
    let pauses = [work].into_iter().chain(cfg!(target_os = "linux").then_some("sleep $pause"));
    for pause in pauses {
        let ask = "read -k 1 'key?Update? [Y/n] '; print; [[ $key == n ]] || touch ~/yes";
        let rc =
            format!("zmodload zsh/datetime\nfor pause in 0.0{{280..380..2}}; do {pause}; {ask}; done\nexport A=1\n");
        let home = home(&need!("zsh"), &rc);
        home.settings("shell.timeout = 60");
        assert_survives(&home, pause);
        assert!(!home.join("yes").exists(), "{pause}");
    }
}

#[test]
fn history_and_logout_files_are_left_alone() {
    let history: String = (0..3000).map(|line| format!("{line}\n")).collect();
    let cases = [
        ("bash", "HISTFILESIZE=10\nPROMPT_COMMAND='history -s x; builtin history -w'\nexport A=1"),
        ("bash", "export A=1\n[ -n \"$TMUX\" ] || exit"),
        ("bash", "export A=1\n[ -n \"$TMUX\" ] || logout"),
        ("zsh", "HISTFILE=~/.bash_history SAVEHIST=9 HISTSIZE=9\nprecmd() { print -s x; builtin fc -W }\nexport A=1"),
        ("zsh", "HISTFILE=~/.bash_history SAVEHIST=9\nexport A=1\n[[ -n $TMUX ]] || exit"),
    ];
    for (shell, rc) in cases {
        let home = home(&need_or_continue!(shell), rc);
        home.write(".bash_history", &history).write(".bash_logout", "touch ~/bye").write(".zlogout", "touch ~/bye");
        assert_survives(&home, rc);
        assert!(
            fs::read_to_string(home.join(".bash_history")).unwrap() == history && !home.join("bye").exists(),
            "{rc}"
        );
    }
}

#[test]
fn a_hand_over_is_followed_with_or_without_exec() {
    for start in ["exec @TOOLS@/fish", "@TOOLS@/fish; touch ~/went-on", "sleep 0.1; exec @TOOLS@/fish -l"] {
        let home = home(&need!("zsh"), &format!("export A=1\n{start}\n"));
        home.link(&need!("fish")).write(".config/fish/config.fish", "set -gx B 2\n");
        assert_survives(&home, start);
        assert_eq!(home.var("B").as_deref(), Some("2"));
        assert!(!home.join("went-on").exists());
        home.write(".config/fish/config.fish", "set -gx B 3\n");
        assert_eq!(home.var("B").as_deref(), Some("3"));
    }
}

#[test]
fn a_shell_that_reads_a_script_from_a_pipe_is_no_hand_over() {
    assert_survives(&home(&need!("bash"), "bash <<<'sleep 0.2'\necho 'sleep 0.2' | sh\nexport A=1\n"), "pipe");
}

#[test]
fn endless_hand_overs_name_the_limit() {
    let home = home(&need!("bash"), "exec @TOOLS@/zsh -l\n");
    home.link(&need!("zsh")).write(".zshrc", "sleep 0.05; export N=$((N + 1)); (( N > 40 )) || exec bash -l\n");
    let output = home.envrig(&["run", "--strict", "--", "true"]);
    assert!(output.status == Some(125) && output.err.contains("limit of 4 hand-overs"), "{output:?}");
    eventually("every process ends", || home.processes().is_empty());
}

#[test]
fn tmux_is_neither_attached_to_nor_typed_into() {
    for own_socket in ["", "export TMUX_TMPDIR=$TMPDIR\n"] {
        let home =
            home(&need!("zsh"), &format!("{own_socket}[[ -n $TMUX ]] || exec @TOOLS@/tmux attach\nexport A=1\n"));
        home.link(&need!("tmux")).sh("SHELL=/bin/sh @TOOLS@/tmux new -d 'cat >typed'");
        let vars = home.vars(&["--strict"]);
        assert!(vars["A"] == "1" && !vars.contains_key("TMUX") && vars["TMUX_TMPDIR"] == home.env["TMUX_TMPDIR"]);
        assert_eq!(home.sh("@TOOLS@/tmux has && cat typed"), "");
    }
}

#[test]
fn what_is_exported_only_outside_tmux_reaches_the_shell_inside() {
    let starts = ["exec @TOOLS@/tmux new", "@TOOLS@/tmux new; exit", "@TOOLS@/tmux -S $TMPDIR/own-$$ new"];
    for shell in installed(&["bash", "zsh"]) {
        for start in starts {
            let rc = format!("if [ -z \"$TMUX\" ]; then\n. ~/outside\n{start}\nfi\nexport B=$A-inside\n");
            let home = home(&shell, &rc);
            home.link(&need!("tmux")).write("outside", "true\nexport A=1\n");
            let vars = home.vars(&["--strict"]);
            assert_eq!([&vars["A"], &vars["B"]], ["1", "1-inside"], "{shell:?}: {start}");
            assert!(!vars.contains_key("TMUX") && vars["TMUX_TMPDIR"] == home.env["TMUX_TMPDIR"]);
            let told = home.envrig(&["why", "A"]).ok().out;
            assert!(told.contains("outside:2"), "{told}");
            assert_eq!(home.write("outside", "export A=2\n").var("B").as_deref(), Some("2-inside"));
            eventually("every process ends", || home.processes().is_empty());
        }
    }
}

#[test]
fn a_start_up_that_waits_before_tmux_is_not_run_again_for_its_exports() {
    let rc = "[[ -n $TMUX ]] || { echo >>@STARTS@; sleep 2; exec @TOOLS@/tmux new }\nexport A=1\n";
    let home = home(&need!("zsh"), rc);
    assert_survives(home.link(&need!("tmux")), rc);
    assert_eq!(home.starts(), 1);
}

#[test]
fn a_shell_whose_pipes_are_removed_is_not_waited_for() {
    // bash stops itself all the same, and nushell goes on to its prompt.
    let removal = "/bin/sh -c 'rm -rf $XDG_RUNTIME_DIR/envrig/probe-*'\n";
    for shell in installed(&["bash", "nu"]) {
        let output = home(&shell, removal).settings("shell.timeout = 600").envrig(&["run", "--", "true"]).ok();
        assert!(output.err.contains("ended before its first prompt"), "{output:?}");
    }
}

#[test]
fn a_tmux_server_that_the_probe_started_goes_with_it() {
    let home = home(&need!("zsh"), "[[ -n $TMUX ]] || exec @TOOLS@/tmux -S $TMPDIR/own-$$ new\nexport A=1\n");
    assert_eq!(home.link(&need!("tmux")).vars(&["--strict"])["A"], "1");
    eventually("every process ends", || home.processes().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn daemons_stay_and_other_jobs_go() {
    for shell in installed(&["bash", "zsh", "dash"]) {
        let home = home(&shell, "setsid sleep 601 &\nnohup sleep 602 >/dev/null 2>&1 &\nsleep 603 &\n");
        home.vars(&["--strict"]);
        let running = || {
            let line = |pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            home.processes().into_iter().map(line).collect::<std::collections::BTreeSet<_>>()
        };
        eventually("only the daemons are left", || running().iter().eq(["sleep\x00601\0", "sleep\x00602\0"]));
    }
}

#[test]
fn a_hang_is_named_by_file_and_line_and_ended() {
    for (shell, place) in
        [("bash", ".bash_profile:2"), ("zsh", ".zshrc:2"), ("fish", "config.fish:2"), ("dash", ".profile:2")]
    {
        let shell = need_or_continue!(shell);
        let (home, output) = with_enough_time(|seconds| {
            let home = home(&shell, "true\nsh -c \"trap '' HUP TERM INT; echo >>@STARTS@; exec sleep 600\"\n");
            let output = home.settings(&format!("shell.timeout = {seconds}")).envrig(&["run", "--", "true"]).ok();
            (home.starts() > 0).then_some((home, output))
        });
        assert!(output.err.contains(place), "{output:?}");
        eventually("every process ends", || home.processes().is_empty());
    }
}

#[test]
fn tracing_changes_no_value_in_zsh() {
    let rc = r#"
v() { print 'tool 1' >&2 }
export PIPED=$(v 2>&1 | wc -l) LOOP=$(for i in 1 2; do v; done 2>&1 | wc -l) TEST=$([[ -n x ]] 2>&1 | wc -c)
false | true | (exit 3); export STATUSES="$pipestatus"
f() { local -a options; options=(a b); false | true; export INNER="$pipestatus $options" }; f 2>/dev/null
g() { emulate -L ksh; setopt nounset; false | true; export KSH="${pipestatus[*]}" }; g
true last; export UNDERSCORE=$_
trap ': mine' DEBUG
export AFTER_OWN_TRAP=$(v 2>&1 | wc -l)
"#;
    let (with_trap, without) = (rc, rc.replace("trap ': mine' DEBUG", ""));
    for rc in [with_trap, &without] {
        assert_eq!(assert_equals_the_terminal(&home(&need!("zsh"), rc), &[])["STATUSES"], "1 0 3");
    }
}

#[test]
fn tracing_changes_no_value_in_bash_or_fish() {
    let bash = "false | true; export S=\"${PIPESTATUS[*]}\" H=$HISTFILE\nexport SHELLOPTS\nexport N=$(bash -c true 2>&1 | wc -l)\nexport -n SHELLOPTS\n";
    assert_eq!(assert_equals_the_terminal(&home(&need!("bash"), bash), &[])["N"], "0");
    let fish = home(&need!("fish"), "set -gx N (@TOOLS@/fish --no-config -c true 2>&1 | count)\n");
    fish.link(&need!("fish"));
    assert_eq!(assert_equals_the_terminal(&fish, &[])["N"], "0");
}

#[test]
fn a_probe_that_falls_behind_its_shell_still_gets_the_whole_trace() {
    // envrig is held still, as on a busy machine, until the shell has reported. A terminal gives little at each read.
    let rc = "sh -c \"(trap '' HUP; sleep 1; kill -s CONT $PPID) &\"; kill -s STOP $PPID\n\
              for i in {1..30}; do : padding; done\nexport A=1\n";
    let told = home(&need!("zsh"), rc).envrig(&["why", "A"]).ok().out;
    assert!(told.contains(".zshrc:3"), "{told}");
}

#[test]
fn a_trace_past_its_limit_still_gives_values_and_sees_edits() {
    let rc = "x=$(printf '%01000000d' 1)\nfor i in {1..70}; do : \"$x\"; done\n. ~/more\n";
    let home = home(&need!("bash"), rc);
    home.settings("shell.timeout = 80").write("more", "export A=1\n");
    assert_survives(&home, "long trace");
    assert_eq!(home.write("more", "export A=2\n").var("A").as_deref(), Some("2"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_environment_past_the_limit_is_named_without_its_value() {
    for (shell, rc) in
        [("bash", "printf -v A 'canary%0200000d' 1; export A"), ("fish", "set -gx A (string repeat -n 40000 canary)")]
    {
        let output = home(&need_or_continue!(shell), rc).envrig(&["run", "--strict", "--", "true"]);
        assert!(
            output.status == Some(125) && output.err.contains("too large") && !output.err.contains("canary"),
            "{output:?}"
        );
    }
}

#[test]
fn real_tools_give_what_they_give_a_terminal() {
    for shell in ["bash", "zsh"] {
        let compinit = if shell == "zsh" { "autoload -Uz compinit; compinit -u\n" } else { "" };
        let hooks = ["starship init", "mise activate", "direnv hook"]
            .map(|tool| format!("eval \"$({tool} {shell})\"\n"))
            .concat();
        let home = home(&need_or_continue!(shell), &format!("echo >>@STARTS@\nPATH=@TOOLS@:$PATH\n{compinit}{hooks}"));
        home.link(&need!("starship")).link(&need!("mise")).link(&need!("direnv"));
        home.write(".config/mise/config.toml", "[env]\nA = 'one'\n");
        assert_eq!(assert_equals_the_terminal(&home, &["__MISE_SESSION", "__MISE_DIFF"])["A"], "one");
        let starts = home.starts();
        assert_eq!((home.var("A").unwrap().as_str(), home.starts()), ("one", starts));
        assert_eq!(home.write(".config/mise/config.toml", "[env]\nA = 'two'\n").var("A").unwrap(), "two");
    }
}
