//! One caller's trouble stays its own: its limits, its signals, its folder and its end.

mod launchers;
#[cfg(target_os = "linux")]
pub mod sandboxes;
mod sharing;

use std::fs;
use std::process::Child;
use std::time::Duration;

use envrig::{Layer, Options, Provided, Provider, ProviderError, ProviderRequest};
use rustix::process::{Pid, Signal, kill_process};

use crate::providers::{allow, home_with};
use crate::support::{Home, PATIENCE, binary, eventually, finish, installed, need, rc_of};

const COUNTED: &str = "echo >>@STARTS@\nexport A=1\n";

fn start(home: &Home, arguments: &[&str]) -> Child {
    home.command(binary()).args(arguments).spawn().unwrap()
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn scratch_folders(home: &Home) -> usize {
    let entries = fs::read_dir(home.root.path().join("run/envrig")).unwrap().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("probe-")).count()
}

#[test]
fn a_descriptor_limit_fails_no_other_caller() {
    for limit in [5, 8, 10, 13, 16, 20, 24, 64] {
        let mut home = home_with(&[]);
        home.set("LIMIT", limit.to_string()).write(".bash_profile", "export A=$(echo 1 | cat)\n");
        allow(home.write("app/.env", "B=2"));
        home.envrig(&["cache", "clear"]).ok();
        home.sh("ulimit -n $LIMIT; '@ENVRIG@' run -C app -- true || true");
        let vars = home.vars(&["--strict", "-C", "app"]);
        assert_eq!([&vars["A"], &vars["B"]], ["1", "2"], "{limit}");
        assert!(home.envrig(&["why", "A"]).ok().out.contains(".bash_profile:1"), "{limit}");
    }
}

#[test]
fn a_failure_under_a_file_size_limit_fails_no_other_caller() {
    let home = Home::new(need!("bash"));
    home.write(".bash_profile", "printf '%099999d' 1 >~/large || exit\nexport A=1\n");
    assert!(home.sh("ulimit -f 16; '@ENVRIG@' run -- true 2>&1").contains("before its first prompt"));
    assert_eq!(home.vars(&["--strict"])["A"], "1");
}

#[test]
fn a_file_size_limit_does_not_stop_run() {
    for shell in installed(&["bash", "zsh"]) {
        let home = Home::new(&shell);
        home.write(rc_of(shell.file_name().unwrap().to_str().unwrap()), "export A=1\n");
        assert_eq!(home.sh("ulimit -f 0; '@ENVRIG@' run -q -- echo ran"), "ran\n");
        assert_eq!(home.sh("ulimit -f 8; '@ENVRIG@' run -- printenv A"), "1\n");
        assert_eq!(home.vars(&["--strict"])["A"], "1");
    }
}

#[test]
fn no_umask_stops_run_or_the_cache() {
    for shell in installed(&["bash", "zsh"]) {
        for mask in ["177", "777", "277", "000"] {
            let home = Home::new(&shell);
            home.write(rc_of(shell.file_name().unwrap().to_str().unwrap()), COUNTED);
            let told = home.sh(&format!("umask {mask}; '@ENVRIG@' run --strict -- sh -c 'echo $A; umask'"));
            assert_eq!(told, format!("1\n0{mask}\n"));
            assert_eq!((home.var("A").as_deref(), home.starts()), (Some("1"), 2), "{mask}");
        }
    }
}

#[test]
fn a_deleted_current_folder_has_no_project_and_still_runs() {
    let home = Home::new(need!("bash"));
    home.write(".bash_profile", COUNTED);
    let told = home.sh("mkdir d; cd d; rmdir ../d; '@ENVRIG@' run --strict -- printenv A 2>&1; '@ENVRIG@' path -q");
    assert!(told.contains("no longer exists") && told.contains("\n1\n") && told.contains("/usr/bin"), "{told}");
    assert_eq!(home.starts(), 2);
    assert_eq!(home.envrig(&["run", "-C", "d", "--", "true"]).status, Some(125));
}

#[test]
fn time_that_a_caller_is_stopped_for_is_no_timeout() {
    let home = Home::new(need!("bash"));
    // The trace fills its pipe, so the shell waits for the stopped caller.
    let rc = "echo >>@STARTS@\nuntil [ -e \"$(echo ~/go)\" ]; do sleep 0.02; done\nfor i in {1..2000}; do :; done\n";
    home.write(".bash_profile", &format!("{rc}export A=1\n")).settings("shell.timeout = 5");
    let held = start(&home, &["run", "--strict", "--", "printenv", "A"]);
    eventually("the shell starts", || home.starts() == 1);
    signal(&held, Signal::STOP);
    home.write("go", "");
    std::thread::sleep(Duration::from_secs(6));
    signal(&held, Signal::CONT);
    assert_eq!(held.wait_with_output().unwrap().stdout, b"1\n");
    assert_eq!(home.vars(&["--strict"])["A"], "1");
}

#[test]
fn a_late_failure_does_not_replace_a_newer_result() {
    let home = Home::new(need!("bash"));
    let rc = "echo >>@STARTS@\nif mkdir \"$(echo ~/first)\"; then exec sleep 600; fi\nexport A=1\n";
    home.write(".bash_profile", rc).settings("shell.timeout = 3");
    let held = start(&home, &["run", "--", "true"]);
    eventually("the shell hangs", || home.join("first").exists());
    signal(&held, Signal::STOP);
    assert_eq!(home.var("A").unwrap(), "1");
    signal(&held, Signal::CONT);
    held.wait_with_output().unwrap();
    assert_eq!(home.vars(&["--strict"])["A"], "1");
}

#[test]
fn exit_statuses_are_known_with_sigchld_ignored() {
    let home = home_with(&[need!("direnv")]);
    home.write("app/.envrc", "export A=1\n").write("broken-shell", "#!/no/such/program\n");
    let ignoring = |home: &Home, arguments: &[&str]| {
        let mut command = home.command(binary());
        // SAFETY: `signal` is async-signal-safe.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::signal(libc::SIGCHLD, libc::SIG_IGN);
                Ok(())
            })
        };
        finish(command.args(arguments))
    };
    let run = ["run", "--strict", "-C", "app", "--", "printenv", "A"];
    for told in [ignoring(&home, &run), home.envrig(&run)] {
        assert!(told.status == Some(125) && told.err.contains("not allowed"), "{told:?}");
    }
    ignoring(&home, &["allow", "-C", "app"]).ok();
    assert_eq!(ignoring(&home, &run).ok().out, "1\n");
    home.settings("shell.program = '@HOME@/broken-shell'");
    let told = ignoring(&home, &["run", "--", "true"]).ok();
    assert!(told.err.contains("cannot start the shell") && !told.err.contains("panic"), "{}", told.err);
}

#[test]
fn a_killed_caller_leaves_no_process_and_no_folder() {
    let hang = "trap '' HUP TERM\nset -m\nsleep 600 &\necho >>@STARTS@\nsleep 600\n";
    for (file, how) in [(".bash_profile", Signal::KILL), ("app/.envrc", Signal::KILL), ("app/.envrc", Signal::TERM)] {
        let home = home_with(&[need!("direnv")]);
        allow(home.settings("shell.timeout = 80\nproviders.timeout = 80").write("app/.envrc", hang));
        if file == ".bash_profile" {
            home.write(file, hang);
        }
        let (before, mut caller) = (home.starts(), start(&home, &["run", "-C", "app", "--", "true"]));
        eventually("it hangs", || home.starts() > before);
        assert_eq!(scratch_folders(&home), 1);
        signal(&caller, how);
        caller.wait().unwrap();
        eventually("all is gone", || home.processes().is_empty() && scratch_folders(&home) == 0);
    }
}

#[test]
fn nested_calls_heed_max_age() {
    let home = Home::new(need!("bash"));
    home.write(".bash_profile", "echo >>@STARTS@\nexport A=$(sh -c 'wc -l <@STARTS@' | tr -d ' ')\n");
    home.settings("cache.max_age = 1");
    let inner = r#"until [ "$("$0" run -- printenv A)" != "$A" ]; do sleep 0.2; done"#;
    home.envrig(&["run", "--", "sh", "-c", inner, "@ENVRIG@"]).ok();
}

#[test]
fn nested_calls_retry_a_failed_provider() {
    let home = home_with(&[need!("direnv")]);
    let envrc = "[ -e \"$(echo ~/go)\" ] || sleep 600\nexport A=1\n";
    allow(home.write("app/.envrc", envrc));
    home.settings("providers.timeout = 1").write("more.toml", "providers.timeout = 80");
    // More time is due a retry at once, as any failure is after a minute.
    let inner = r#"touch ~/go; cp ~/more.toml ~/.config/envrig/config.toml; exec "$0" run -- printenv A"#;
    assert_eq!(home.envrig(&["run", "-C", "app", "--", "sh", "-c", inner, "@ENVRIG@"]).ok().out, "1\n");
}

#[test]
fn a_slow_report_has_the_whole_timeout() {
    let mut home = Home::new(need!("bash"));
    let env = "#!/bin/sh\ncase $2 in __ENVRIG_END*) /bin/sleep 4;; esac\nexec /usr/bin/env \"$@\"\n";
    let path = home.write("bin/env", env).fill("@HOME@/bin:/usr/bin:/bin");
    home.set("PATH", path).set("ENVRIG_TEST_AS_MACOS", "1").write(".bash_profile", COUNTED);
    let told = home.settings("shell.timeout = 3.5").envrig(&["run", "--", "true"]).ok();
    assert!(told.err.contains("in 3.5s") && !told.err.contains("too large"), "{}", told.err);
    assert_eq!(home.settings("shell.timeout = 80").vars(&["--strict"])["A"], "1");
}

#[test]
fn missed_deadlines_share_one_thread() {
    let home = Home::new(need!("dash"));
    home.write(".profile", "until [ -e \"$(echo ~/go)\" ]; do sleep 0.02; done; export A=1");
    let (sender, waits) = std::sync::mpsc::channel();
    let listener = move |progress: envrig::Progress| {
        if matches!(progress, envrig::Progress::Started(_)) {
            sender.send(()).unwrap();
        }
    };
    let rig = home.settings("shell.timeout = 80").builder().on_progress(listener).build().unwrap();
    for number in 0..20 {
        let options = Options::new().set("N", number.to_string()).deadline(Duration::from_millis(5));
        assert_eq!(rig.resolve_with(&home.path, &options).unwrap().diagnostics()[0].code(), "deadline-passed");
    }
    home.write("go", "");
    let late = rig.resolve_with(&home.path, &Options::new().set("N", "last").deadline(PATIENCE)).unwrap();
    assert_eq!([late.get("A").unwrap(), late.get("N").unwrap()], ["1", "last"]);
    assert_eq!(waits.try_iter().count(), 1);
}

#[test]
fn doctors_bare_launch_has_the_apps_providers() {
    struct Failing;
    impl Provider for Failing {
        fn provide(&self, _: &ProviderRequest<'_>) -> Result<Provided, ProviderError> {
            Err("no vault".into())
        }
    }
    let home = Home::new(need!("dash"));
    let rig = home.builder().provider("vault", Layer::SHELL, Failing).build().unwrap();
    let findings = rig.doctor(&home.path, &Options::new()).unwrap().findings;
    let finding = findings.iter().find(|finding| finding.diagnostic.code() == "provider-failed").unwrap();
    assert!(finding.in_this_launch && finding.in_bare_launch);
}

#[test]
fn moved_settings_choose_the_shell_and_stay_in_force() {
    let home = Home::new(need!("bash"));
    home.link(&need!("zsh")).write(".bash_profile", "echo >>@STARTS@; export XDG_CONFIG_HOME=~/conf WHO=bash\n");
    home.write(".zshrc", "echo >>@STARTS@; export WHO=zsh TOKEN=1\n");
    home.write("conf/envrig/config.toml", "[shell]\nprogram = '@TOOLS@/zsh'\ndeny = ['TOKEN']\n");
    for _ in 0..2 {
        let vars = home.vars(&["--strict"]);
        assert_eq!((vars["WHO"].to_str(), vars.get("TOKEN"), home.starts()), (Some("zsh"), None, 4));
    }
    assert_eq!(home.write("conf/envrig/config.toml", "").var("WHO").unwrap(), "bash");
}

#[test]
fn moved_settings_choose_the_timeout() {
    let home = Home::new(need!("bash"));
    home.settings("shell.timeout = 2").write("conf/envrig/config.toml", "shell.timeout = 80");
    home.write(".bash_profile", "export XDG_CONFIG_HOME=~/conf\nsleep 3\nexport A=1\n");
    assert_eq!(home.vars(&["--strict"])["A"], "1");
    home.write("conf/envrig/config.toml", "shell.timeout = 0.5");
    home.write(".bash_profile", "export XDG_CONFIG_HOME=~/conf\nsleep 600\n");
    let told = home.envrig(&["run", "--", "true"]).ok();
    assert!(told.err.contains("in 500ms"), "{}", told.err);
}

#[test]
fn a_command_that_cannot_answer_says_so_in_json() {
    let home = home_with(&[]);
    let code = |arguments: &[&str]| {
        let (told, plain) = (home.envrig(&[arguments, &["--json"]].concat()), home.envrig(arguments));
        let report: serde_json::Value = serde_json::from_str(&told.out).unwrap();
        assert_eq!(
            (told.status, told.err.lines().next(), &report["version"]),
            (Some(125), plain.err.lines().next(), &1.into())
        );
        assert!(report["error"]["message"].is_string() && report["error"].get("fix").is_some() && plain.out.is_empty());
        assert!(!told.out.contains("canary"));
        report["error"]["code"].as_str().unwrap().to_owned()
    };
    home.write("app/.env", "A=1").settings("providers.export_dotenv = true");
    assert_eq!(code(&["env", "--strict", "-C", "app"]), "project-blocked");
    assert_eq!(code(&["path", "-C", "run"]), "invalid-input");
    assert_eq!(code(&["env", "A=canary"]), "usage");
    home.settings("[shell");
    for command in [&["env"][..], &["which", "run"], &["cache", "show"], &["allow"], &["watch"]] {
        assert_eq!(code(command), "settings-broken");
    }
    assert_eq!(home.envrig(&["run", "node", "--json"]).out, "");
}

/// As without `/dev/pts`, which a test cannot take away.
#[test]
fn a_shell_that_could_not_be_started_is_tried_again_by_the_next_caller() {
    let mut home = Home::new("/bin/sh");
    let shell = home.write("shell", "#!@HOME@/interpreter\nexec /bin/sh \"$@\"\n").join("shell");
    home.set("SHELL", shell).write(".profile", COUNTED);
    assert!(home.envrig(&["run", "--", "true"]).ok().err.contains("cannot start the shell"));
    home.sh("ln -s /bin/sh interpreter");
    assert_eq!(home.vars(&["--strict"])["A"], "1");
}
