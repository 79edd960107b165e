//! Typing, size, folder, identity and the end of a pane.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use envrig::host::{Color, Event, PaneOptions};
use rustix::process::{Pid, test_kill_process};

use super::{Shell, Window, contract, host, in_every_shell};
use crate::support::{Home, eventually, need, need_or_continue};

in_every_shell!(
    what_is_typed_runs_at_the_panes_size_and_the_status_comes_back,
    the_folder_is_reported,
    an_identity_is_set_changed_and_cleared,
    a_pane_gets_its_variables_and_nothing_else_of_the_apps,
    muxlog_reads_the_current_log,
);

fn what_is_typed_runs_at_the_panes_size_and_the_status_comes_back(shell: &Shell) {
    let home = shell.home(&[]);
    let mut window = Window::open(&home, PaneOptions::new());
    assert!(window.run("/usr/bin/printf '%s-%s\\n' typed é").contains("typed-é"));
    assert_eq!(window.output_of("stty size").trim(), "50 200");
    window.pane.resize(133, 41).unwrap();
    assert_eq!(window.output_of("stty size").trim(), "41 133");
    assert_eq!((window.pane.exit_status(), window.pane.has_integration()), (None, true));
    assert_eq!(window.leave("exit 7"), Some(7));
    assert!(window.pane.write(b"late").is_err());
    assert_eq!(fs::read_dir(home.root.path().join("run/envrig/panes")).unwrap().count(), 0);
}

fn the_folder_is_reported(shell: &Shell) {
    let home = shell.home(&[]);
    let odd = "50%41 é;#?\x07\"$x";
    home.write(&format!("work/{odd}/file"), "");
    let mut window = Window::open(&home, PaneOptions::new().folder(home.join("work")));
    window.run("cd 50*");
    window.run("cd /");
    assert_eq!(window.folders, [home.join("work"), home.join("work").join(odd), "/".into()]);
}

fn an_identity_is_set_changed_and_cleared(shell: &Shell) {
    let home = shell.home(&[]);
    let mut window = Window::open(&home, PaneOptions::new().env("APP_AGENT_ID", "Aria"));
    window.run("cd .");
    window.run(&shell.export("APP_AGENT_COLOR", "#000000"));
    window.run(&shell.export("APP_AGENT_ID", "Bo"));
    window.run(&shell.export("APP_AGENT_ID", ""));
    window.run(&shell.export("APP_AGENT_ID", "Cy"));
    window.run(&shell.unset("APP_AGENT_ID"));
    assert_eq!(window.identities, ["Aria", "Aria#000000", "Bo#000000", "cleared", "Cy#000000", "cleared"]);

    let hostile = "a\"}\x07\x1b]7;file:///forged\x07\\ $(touch ran)\u{9c}\n'";
    home.write("id", &format!("{hostile}."));
    let shown = window.run(match shell.name {
        "fish" => "set -gx APP_AGENT_ID (string collect <id)",
        "pwsh" => "$env:APP_AGENT_ID = Get-Content -Raw id",
        _ => "export APP_AGENT_ID=\"$(cat id)\"",
    });
    let report = shown.split("\x1b]16162;E;").nth(1).unwrap().split('\x07').next().unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(report).unwrap()["APP_AGENT_ID"], format!("{hostile}."));
    assert_eq!(window.identities[6..], ["BadIdentity(APP_AGENT_ID must be 1 to 64 of `A-Za-z0-9_-`)"]);
    assert!(window.folders.iter().all(|folder| *folder == home.path) && !home.join("ran").exists());
}

fn a_pane_gets_its_variables_and_nothing_else_of_the_apps(shell: &Shell) {
    let mut home = shell.home(&["/usr/bin/env >> @HOME@/seen".into()]);
    for variable in contract().variables().filter(|it| !["ZDOTDIR", "APP_HOME_OVERRIDE"].contains(&it.name())) {
        home.set(variable.name(), if variable.in_pane() { "outer" } else { "must-not-leak" });
    }
    home.settings("[terminal]\nenv = { BOTH = 'global', GLOBAL = 'global', APP_AUTH_KEY = 'must-not-leak' }");
    let host = host(&home).with_local_url("http://127.0.0.1:9").unwrap();
    host.rig().resolve(&home.path).unwrap();
    let mut window = Window::start(&host, &home, PaneOptions::new().env("BOTH", "own").id("block").tab_id("tab"));
    window.wait_for_prompt(1);
    let vars = window.vars();
    let is_wanted =
        |name: &str| ["APP", "OLD_", "TERM", "COLORTERM", "BOTH", "GLOBAL", "__"].iter().any(|it| name.starts_with(it));
    let found = vars.iter().filter(|(name, _)| is_wanted(name) && *name != "APP_ZDOTDIR");
    let found: Vec<String> = found.map(|(name, value)| format!("{name}={}", value.display())).collect();
    let wanted = "APP=1 APP_BLOCKID=block APP_LOCAL_URL=http://127.0.0.1:9 APP_LOG_DIR=@HOME@/.app/logs APP_TABID=tab \
        APP_VERSION=1.2.3 BOTH=own COLORTERM=truecolor GLOBAL=global TERM=xterm-256color TERM_PROGRAM=app";
    assert_eq!(found.join(" "), home.fill(wanted));
    assert_eq!(contract().check(vars), []);
    let seen = fs::read_to_string(home.join("seen")).unwrap();
    assert!(seen.contains("ENVRIG_RESOLVING_ENVIRONMENT=1") && !seen.contains("must-not-leak"));
    assert_eq!((window.pane.identity(), window.pane.registration_id(), window.identities.len()), (None, None, 0));
    assert_eq!(window.pane.diagnostics()[0].code(), "pane-variable-skipped");
}

fn muxlog_reads_the_current_log(shell: &Shell) {
    let home = shell.home(&[]);
    home.write(".app/logs/current-host-v1.2.3.path", "the host.log\r\n").write(".app/logs/the host.log", "one\ntwo\n");
    home.write(".app/logs/current-srv-v1.2.3.path", "@HOME@/srv.log").write("srv.log", "up\nerror 1\n");
    home.write(".app/logs/current-bad-v1.2.3.path", "../../srv.log");
    let mut window = Window::open(&home, PaneOptions::new());
    assert_eq!(window.output_of("muxlog cat"), "one\ntwo\n");
    assert_eq!(window.output_of("muxlog srv 'err.r|none'"), "error 1\n");
    assert!(window.run("muxlog bad cat").contains("must hold a file name or a whole path"));
    window.type_line("muxlog srv tail");
    window.wait_until(|window| window.shown.contains("error 1"));
    // PowerShell shows a line that comes just as it begins to wait only with the next one.
    home.sh("for n in $(seq 60); do echo followed >> srv.log; sleep 1; done >/dev/null 2>&1 &");
    window.wait_until(|window| window.shown.contains("followed"));
}

#[test]
fn closing_takes_the_whole_tree_along_but_no_daemon_and_exit_takes_nothing() {
    let home = Home::new(need!("bash"));
    need!("setsid");
    home.write("job", "#!/bin/sh\ntrap '' HUP TERM\necho $$ >$1.new; mv $1.new $1\nexec sleep 600\n");
    for ending in ["close", "drop", "exit"] {
        let mut window = Window::open(&home, PaneOptions::new());
        window.run(
            "rm -f stubborn apart daemon; ./job stubborn & setsid -w ./job apart & disown -a; setsid -f ./job daemon",
        );
        let [stubborn, apart, daemon] = ["stubborn", "apart", "daemon"].map(|name| {
            eventually(name, || home.join(name).exists());
            Pid::from_raw(fs::read_to_string(home.join(name)).unwrap().trim().parse().unwrap()).unwrap()
        });
        match ending {
            "close" => assert_eq!(window.pane.close().signal(), Some(libc::SIGHUP)),
            "exit" => assert_eq!(window.leave("exit"), Some(0)),
            _ => {
                drop(window);
                assert!(home.processes().contains(&stubborn), "dropping waited for the kill");
                eventually("the end", || !home.processes().iter().any(|pid| [stubborn, apart].contains(pid)));
            }
        }
        let left = home.processes();
        assert_eq!([stubborn, apart].map(|pid| left.contains(&pid)), [ending == "exit"; 2], "{ending}");
        assert!(test_kill_process(daemon).is_ok() && left.contains(&daemon), "{ending}");
    }
}

#[test]
fn a_pane_outlives_the_thread_that_opened_it_and_loses_no_output_to_a_slow_reader() {
    let home = Home::new(need!("bash"));
    let options =
        PaneOptions::new().shell("/bin/sh").shell_options(["-c", "printf '\\033]7;'; seq 100000; touch done"]);
    let host = host(&home);
    let (pane, events) = std::thread::spawn(move || host.open(&options).unwrap()).join().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!home.join("done").exists(), "something read ahead");
    let output = events.flat_map(|event| if let Event::Output(bytes) = event { bytes } else { panic!("{event:?}") });
    let wanted: String = (1..=100_000).map(|number| format!("{number}\r\n")).collect();
    assert!(output.eq(format!("\x1b]7;{wanted}").bytes()));
    assert!(pane.wait().success());
}

#[test]
fn closing_frees_a_writer_that_the_pane_does_not_read() {
    let home = Home::new(need!("bash"));
    let options = PaneOptions::new().shell("/bin/sh").shell_options(["-c", "stty raw; touch raw; sleep 600"]);
    let (pane, _events) = host(&home).open(&options).unwrap();
    eventually("raw mode", || home.join("raw").exists());
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| pane.write(&vec![b'x'; 64 << 20]));
        pane.close();
        assert!(writer.join().unwrap().is_err());
    });
}

#[test]
fn the_identity_comes_from_the_panes_map_then_the_settings() {
    let mut home = Home::new(need!("bash"));
    home.set("OLD_AGENT_ID", "Launched").set("APP_AGENT_TEXT_COLOR", "#123456");
    let identity_of = |options: PaneOptions| {
        let mut window = Window::open(&home, options);
        let vars = window.vars().into_iter().filter(|(name, _)| name.contains("_AGENT_"));
        let vars: Vec<String> = vars.map(|(name, value)| format!("{name}={}", value.display())).collect();
        (vars.join(" "), window.pane.registration_id().unwrap().to_owned(), window.pane.identity().cloned())
    };
    assert_eq!(identity_of(PaneOptions::new().env("APP_AGENT_COLOR", "#111111")), ("".into(), "Launched".into(), None));
    home.settings("[terminal.env]\nAPP_AGENT_ID = 'Global'\nAPP_AGENT_COLOR = '#000000'");
    assert_eq!(identity_of(PaneOptions::new()).1, "Global");
    assert_eq!(identity_of(PaneOptions::new().env("APP_AGENT_ID", "")).0, "");
    let (vars, _, identity) = identity_of(PaneOptions::new().env("OLD_AGENT_ID", "Own"));
    assert_eq!(vars, "APP_AGENT_COLOR=#000000 APP_AGENT_ID=Own OLD_AGENT_ID=Own");
    let dark = Color::rgb(20, 20, 20);
    assert!(identity.unwrap().border(dark).unwrap().contrast(dark) >= 3.0);
}

#[test]
fn bad_options_are_errors_that_name_the_variable_and_not_its_value() {
    let home = Home::new(need!("bash"));
    let with_id = || PaneOptions::new().env("APP_AGENT_ID", "A");
    for (options, complaint) in [
        (PaneOptions::new().env("APP_AGENT_ID", "secret'"), "APP_AGENT_ID must be 1 to 64"),
        (with_id().env("APP_AGENT_COLOR", "secret"), "APP_AGENT_COLOR must be a colour"),
        (with_id().env("APP_AUTH_KEY", "secret"), "APP_AUTH_KEY must not be in a pane"),
        (with_id().env("APP_VERSION", "secret"), "APP_VERSION is set by the server"),
        (with_id().env("A", "secret\0"), "holds a NUL"),
        (with_id().id("../secret"), "APP_BLOCKID must be"),
        (with_id().folder("/no/such"), "cannot use the folder /no/such"),
    ] {
        let error = host(&home).open(&options).unwrap_err().to_string();
        assert!(error.contains(complaint) && !error.contains("secret"), "{error}");
    }
}

#[test]
fn a_stale_choice_still_opens_a_shell_and_an_empty_list_of_options_wins() {
    let home = Home::new(need!("bash"));
    home.settings("[terminal]\nshell = '/gone/zsh'\noptions = ['--noediting', '-o', 'noclobber']");
    let mut window = Window::open(&home, PaneOptions::new().shell("gone"));
    assert_eq!(window.pane.diagnostics().iter().filter(|it| it.code() == "shell-choice-missing").count(), 2);
    assert!(window.output_of("echo $-").contains('C'));
    assert!(!Window::open(&home, PaneOptions::new().shell_options([""; 0])).output_of("echo $-").contains('C'));
}

#[test]
fn other_shells_open_without_integration() {
    for name in ["dash", "tcsh"] {
        let home = Home::new(need_or_continue!(name));
        home.write(".profile", "export LOGIN=yes").write(".login", "setenv LOGIN yes\n");
        let mut window = Window::start(&host(&home), &home, PaneOptions::new());
        window.wait_until(|window| !window.shown.is_empty());
        let vars = window.vars_without_integration();
        assert_eq!([&vars["LOGIN"], &vars["APP"]], ["yes", "1"]);
        assert!(!window.pane.has_integration());
    }
}
