//! The library inside a threaded host.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use envrig::{ErrorKind, Options, Progress, Rig, Settings};

use crate::support::{Home, PATIENCE, eventually, need};

#[test]
fn warm_and_many_threads_share_one_probe() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "echo >>@STARTS@\nexport A=1\npath=(~/bin $path)\n")
        .write("bin/tool", "#!/bin/sh\necho $A $PWD\n");
    let events = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&events);
    let rig = home
        .builder()
        .on_progress(move |event| log.lock().unwrap().push(event == Progress::Started("shell")))
        .build()
        .unwrap();
    assert!(rig.cached(&home.path, &Options::new()).unwrap().is_none());
    rig.warm();
    std::thread::scope(|scope| {
        (0..12).for_each(|_| drop(scope.spawn(|| assert_eq!(rig.resolve(&home.path).unwrap().get("A").unwrap(), "1"))))
    });
    assert!(home.starts() <= 2, "only the trace may follow the one start");
    assert!(events.lock().unwrap().contains(&true) && events.lock().unwrap().contains(&false));

    let environment = rig.cached(home.join("bin"), &Options::new()).unwrap().unwrap();
    assert_eq!(environment.command("tool").unwrap().output().unwrap().stdout, home.fill("1 @HOME@/bin\n").as_bytes());
    assert_eq!(environment.command("no-such-tool").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_deadline_answers_at_once_and_the_work_goes_on() {
    let home = Home::new(need!("dash"));
    home.write(".profile", "echo >>@STARTS@; until [ -e \"$(echo og/. | rev)\" ]; do sleep 0.02; done; export A=1");
    let rig = home.settings("shell.timeout = 80").builder().build().unwrap();
    let early = rig.resolve_with(&home.path, &Options::new().deadline(Duration::from_millis(20))).unwrap();
    assert_eq!((early.get("A"), early.diagnostics()[0].code()), (None, "deadline-passed"));
    home.write("go", "");
    assert_eq!(rig.resolve_with(&home.path, &Options::new().deadline(PATIENCE)).unwrap().get("A").unwrap(), "1");
    assert_eq!(home.starts(), 1);
}

#[test]
fn an_apps_own_lists_and_settings_hold() {
    let mut home = Home::new(need!("dash"));
    home.set("APP_KEY", "canary")
        .write(".profile", "export SEEN=${APP_KEY-no} A=canary B=1 C=1")
        .settings("shell.deny = ['B']");
    let rig = home.builder().withhold("APP_KEY").deny("A".parse().unwrap()).build().unwrap();
    let names = |rig: &Rig| ["APP_KEY", "A", "B", "C"].map(|name| rig.resolve(&home.path).unwrap().get(name).is_some());
    assert_eq!(names(&rig), [false, false, false, true]);
    assert_eq!(rig.resolve(&home.path).unwrap().get("SEEN").unwrap(), "no");
    let mut settings = Settings::default();
    settings.shell.deny.push("C".parse().unwrap());
    rig.clone().replace_settings(Some(settings));
    assert_eq!(names(&rig), [false, false, true, false]);
}

#[test]
fn no_debug_output_holds_a_value() {
    let mut home = Home::new(need!("bash"));
    home.set("LAUNCH", "canary")
        .write(".bash_profile", "echo canary; export A=canary EDITOR=canary")
        .settings("terminal.env.T = 'canary'");
    let (builder, options) = (home.builder(), Options::new().set("B", "canary"));
    let rig = home.builder().build().unwrap();
    let environment = rig.resolve_with(&home.path, &options).unwrap();
    let explained = (environment.explain("A"), environment.export_all(envrig::Format::Sh), environment.settings());
    let text = format!(
        "{builder:?} {options:?} {rig:?} {environment:?} {explained:?} {:?} {:?}",
        rig.profile(),
        rig.summary(&home.path, &options)
    );
    assert!(text.contains("LAUNCH") && !text.contains("canary"), "{text}");
}

#[test]
fn a_watch_probes_again_when_a_file_is_saved_by_rename() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "source ~/more\n").write("more", "export A=1 B=1\n");
    let (sender, updates) = mpsc::channel();
    let subscription = home
        .builder()
        .build()
        .unwrap()
        .watch(&home.path, &Options::new(), move |update| drop(sender.send(update)))
        .unwrap();
    let next = || updates.recv_timeout(PATIENCE).unwrap();
    assert!(next().unwrap().changed.is_empty());
    home.write("new", "export A=2 C=1\n").sh("mv new more");
    let update = next().unwrap();
    assert_eq!(
        (update.changed, update.environment.get("A").unwrap().to_str()),
        (vec!["A".into(), "B".into(), "C".into()], Some("2"))
    );
    home.write("new", "[shell").sh("mkdir -p .config/envrig; mv new .config/envrig/config.toml");
    assert_eq!(next().unwrap_err().kind(), ErrorKind::Settings);
    home.write("new", "shell.deny = ['C']").sh("mv new .config/envrig/config.toml");
    assert_eq!(next().unwrap().changed, ["C"]);
    drop(subscription);
    assert_eq!(updates.recv_timeout(PATIENCE).unwrap_err(), mpsc::RecvTimeoutError::Disconnected);
}

#[test]
fn an_aged_result_answers_and_is_refreshed_on_a_thread() {
    let home = Home::new(need!("dash"));
    home.write(".profile", "echo >>@STARTS@; sleep 0.4; export A=$(wc -l <\"$(echo @STARTS@)\" | tr -d ' ')")
        .settings("cache.recheck = 0");
    let rig = home.builder().build().unwrap();
    let value = || rig.resolve(&home.path).unwrap().get("A").unwrap().to_owned();
    assert_eq!([value(), value()], ["1", "1"]);
    eventually("the refresh arrives", || value() != "1");
}

/// Runs `test` alone in a new process, where it may look at, or change, all that a process has.
#[cfg(target_os = "linux")]
fn in_its_own_process(name: &str, test: fn()) {
    if std::env::var_os("ALONE").is_some() {
        return test();
    }
    let mut home = Home::new(need!("bash"));
    home.set("ALONE", "1")
        .write(".bash_profile", "ls /proc/self/fd >~/descriptors\nsleep 60 &\nexport A=1 PATH=~/bin:$PATH\n");
    // This path works even where the test's user cannot reach the file.
    let output = crate::support::finish(home.command("/proc/self/exe").args(["--exact", name])).ok();
    assert!(output.out.contains("1 passed"), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_host_process_is_left_as_it_was() {
    in_its_own_process("library::the_host_process_is_left_as_it_was", || {
        // SAFETY: it only makes a descriptor that is not closed on exec, as C libraries do.
        assert_eq!(unsafe { libc::dup2(1, 77) }, 77);
        let state = || {
            let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let signals: Vec<String> = status
                .lines()
                .filter(|line| line.starts_with("SigCgt") || line.starts_with("SigIgn"))
                .map(Into::into)
                .collect();
            let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().count();
            (signals, descriptors, std::env::vars_os().collect::<Vec<_>>(), std::env::current_dir().unwrap())
        };
        let before = state();
        let rig = Rig::builder().refresh_in_background(false).build().unwrap();
        assert_eq!(rig.refresh(".", &Options::new()).unwrap().get("A").unwrap(), "1");
        assert_eq!(state(), before);
        assert_eq!(rustix::process::wait(rustix::process::WaitOptions::NOHANG).unwrap_err(), rustix::io::Errno::CHILD);
        assert!(!std::fs::read_to_string("descriptors").unwrap().lines().any(|line| line == "77"));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_path_fix_changes_path_alone_and_only_when_asked() {
    in_its_own_process("library::the_path_fix_changes_path_alone_and_only_when_asked", || {
        // SAFETY: this process runs no other test.
        let fix = |when| unsafe { envrig::fix_path(when) }.unwrap().as_str();
        assert_eq!(
            [fix(envrig::When::Bare), fix(envrig::When::Bare), fix(envrig::When::Always)],
            ["login-shell", "inherited", "login-shell"]
        );
        assert!(std::env::var("PATH").unwrap().contains("/home/bin:") && std::env::var_os("A").is_none());
    });
}
