//! What macOS needs, on any Unix: `ENVRIG_TEST_AS_MACOS` has a debug build take those ways.

use std::path::{Path, PathBuf};

use crate::capture::assert_equals_the_terminal;
use crate::support::{Home, need, need_or_continue, rc_of};

const LAUNCHDS_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

/// Prints what the real one does, from the files under `$PATH_HELPER_ROOT`.
const PATH_HELPER: &str = "#!/bin/sh
folders=$(cat \"$PATH_HELPER_ROOT\"/etc/paths \"$PATH_HELPER_ROOT\"/etc/paths.d/* 2>/dev/null | tr '\\n' :)
echo \"PATH='$folders$PATH'; export PATH;\"
";

fn mac(shell: &Path) -> Home {
    let mut home = Home::new(shell);
    home.set("ENVRIG_TEST_AS_MACOS", "1").set("PATH", LAUNCHDS_PATH);
    home
}

fn inputs(home: &Home) -> Vec<PathBuf> {
    let environment = home.builder().build().unwrap().resolve(&home.path).unwrap();
    environment.layers()[0].inputs().map(|(path, _)| path).collect()
}

fn findings(home: &Home) -> String {
    home.envrig(&["doctor", "--json"]).ok().out
}

#[test]
fn an_env_without_the_nul_flag_gives_way_to_awk() {
    // macOS's awk is this one.
    let awk = if cfg!(target_vendor = "apple") { need!("awk") } else { need!("original-awk") };
    let lines = [
        ("bash", "export A=1"),
        ("zsh", "export A=1"),
        ("dash", "export A=1"),
        ("ksh", "export A=1"),
        ("fish", "set -gx A 1"),
        ("tcsh", "setenv A 1"),
        ("nu", "$env.A = '1'"),
        ("elvish", "set-env A 1"),
    ];
    let long = "x".repeat(100_000);
    let hard = [
        ("LINES_", &b"a\nB=b\n"[..]),
        ("BYTES", b"\xff%s\\n"),
        ("NUMBER", b"007.50"),
        ("EMPTY", b""),
        ("LONG", long.as_bytes()),
    ];
    for (shell, line) in lines {
        let mut home = mac(&need_or_continue!(shell));
        home.write(rc_of(shell), &format!("{line}\n"));
        home.write("old/env", "#!/bin/sh\n[ \"$1\" != -0 ] || exit 1\nexec /usr/bin/env \"$@\"\n");
        std::os::unix::fs::symlink(&awk, home.join("old/awk")).unwrap();
        let path = home.fill(&format!("@HOME@/old:{LAUNCHDS_PATH}"));
        home.set("PATH", path);
        // nu cannot hold a value that is not UTF-8.
        for (name, value) in hard.into_iter().filter(|(name, _)| shell != "nu" || *name != "BYTES") {
            home.set(name, <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(value));
        }
        let vars = home.vars(&["--strict"]);
        assert_eq!((vars["A"].to_str(), vars.get("B")), (Some("1"), None), "{shell}");
        assert!(hard.iter().all(|(name, _)| vars.get(*name) == home.env.get(*name)), "{shell}");
        if ["bash", "zsh", "fish"].contains(&shell) {
            home.envrig(&["run", "--session", "s", "-c", "export A=2"]).ok();
            let in_the_session = home.vars(&["--session", "s"]);
            assert!(
                in_the_session["A"] == "2" && hard.iter().all(|(name, _)| in_the_session[*name] == vars[*name]),
                "{shell}"
            );
        }
    }
}

#[test]
fn bash_3_follows_what_its_files_source() {
    let mut home = mac(&need!("bash"));
    home.set("BASH_COMPAT", "32");
    home.write(".bash_profile", "[ -r ~/.bashrc ] && . ~/.bashrc\nPROMPT_COMMAND='export HOOK=1'\n");
    home.write(".bashrc", "for file in ~/.rc.d/*.sh; do . \"$file\"; done\n").write(".rc.d/a.sh", "export A=1\n");
    assert_eq!(assert_equals_the_terminal(&home, &[])["HOOK"], "1");
    let why = home.envrig(&["why", "A"]).ok().out;
    assert!(why.contains(".rc.d/a.sh:1"), "{why}");
    home.write(".rc.d/a.sh", "export A=2\n");
    assert_eq!(home.var("A").as_deref(), Some("2"));
    home.write(".rc.d/b.sh", "export B=1\n");
    assert_eq!(home.var("B").as_deref(), Some("1"));
}

#[test]
fn a_new_file_in_paths_d_is_noticed_whoever_reads_it() {
    let readers = [
        ("bash", "eval `~/libexec/path_helper -s`"),
        ("zsh", "eval `~/libexec/path_helper -s`"),
        // As with `pwsh -Login`, nothing shows that it ran.
        ("dash", "eval \"$(sh -c '$HOME/libexec/path_\"\"helper')\""),
    ];
    for (shell, line) in readers {
        let mut home = mac(&need_or_continue!(shell));
        let root = home.join("root");
        home.set("PATH_HELPER_ROOT", root).write(rc_of(shell), &format!("{line}\n"));
        home.write("libexec/path_helper", PATH_HELPER).write("root/etc/paths", "/one\n");
        assert!(home.var("PATH").unwrap().starts_with("/one:"), "{shell}");
        home.write("root/etc/paths.d/go", "/two\n");
        assert!(home.var("PATH").unwrap().starts_with("/one:/two:"), "{shell}");
        home.write("root/etc/paths.d/go", "/three\n");
        assert!(home.var("PATH").unwrap().starts_with("/one:/three:"), "{shell}");
        home.write("root/etc/paths", "/four\n");
        assert!(home.var("PATH").unwrap().starts_with("/four:/three:"), "{shell}");
    }
}

#[test]
fn the_systems_path_files_and_both_homebrew_prefixes_are_inputs() {
    let inputs = inputs(&mac(&need!("dash")));
    for wanted in ["/etc/paths", "/etc/paths.d", "/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"] {
        assert!(inputs.iter().any(|input| input.starts_with(wanted)), "{wanted} is not among {inputs:?}");
    }
}

#[test]
fn what_is_exported_before_an_exec_survives_a_hidden_environment() {
    for (first, second) in [("bash", "zsh"), ("zsh", "bash")] {
        let (mut home, next) = (mac(&need_or_continue!(first)), need_or_continue!(second));
        let rc =
            format!("exec 3>~/log\necho kept >&3\nexport A=1\n[ -n \"$IN\" ] || IN=1 exec {} -l\n", next.display());
        home.set("OWN", "launch").write(rc_of(first), &rc).write(rc_of(second), "export B=\"$A$IN\"\n");
        let vars = home.vars(&["--strict"]);
        assert_eq!(["A", "B", "OWN"].map(|name| vars[name].to_str().unwrap()), ["1", "11", "launch"], "{first}");
        assert!(!vars.keys().any(|name| name.to_lowercase().starts_with("__envrig")), "{vars:?}");
        assert_eq!(std::fs::read_to_string(home.join("log")).unwrap(), "kept\n");
        assert!(!findings(&home).contains("shell-handover-hidden"));
    }
}

#[test]
fn a_hand_over_that_cannot_be_noted_keeps_the_launch_and_says_what_is_lost() {
    let zsh = need!("zsh");
    for (shell, line) in [("dash", "exec @ZSH@"), ("bash", "exec 3>/dev/null; @ZSH@; exit")] {
        let mut home = mac(&need_or_continue!(shell));
        home.set("OWN", "launch").write(".zshrc", "export B=1\n");
        home.write(rc_of(shell), &format!("export A=1\n{}\n", line.replace("@ZSH@", zsh.to_str().unwrap())));
        let vars = home.vars(&["--strict"]);
        assert_eq!(["A", "B", "OWN"].map(|name| vars.contains_key(name)), [false, true, true], "{shell}");
        assert!(findings(&home).contains("shell-handover-hidden"), "{shell}");
    }
}

#[test]
fn loader_variables_that_the_system_drops_keep_their_launch_values() {
    let mut home = mac(&need!("bash"));
    let drop = "unset DYLD_FRAMEWORK_PATH LD_LIBRARY_PATH\n";
    home.set("DYLD_FRAMEWORK_PATH", "/a").set("LD_LIBRARY_PATH", "/b").link(&need!("direnv"));
    home.write(".bash_profile", &format!("PATH=@TOOLS@:$PATH\n{drop}"))
        .write("app/.envrc", &format!("export A=1\n{drop}"));
    home.envrig(&["allow", "-C", "app"]).ok();
    let env = &home.envrig(&["env", "--json", "-C", "app"]).json()["env"];
    assert_eq!([&env["A"], &env["DYLD_FRAMEWORK_PATH"], &env["LD_LIBRARY_PATH"]], ["1", "/a", "/b"]);
}

#[test]
fn terminals_saved_session_is_left_alone_and_its_tabs_share_one_probe() {
    let rc = "echo >>@STARTS@\nif [ -n \"$TERM_SESSION_ID\" ]; then rm ~/sessions/\"$TERM_SESSION_ID\"; fi\n";
    for shell in ["bash", "zsh"] {
        let mut home = mac(&need_or_continue!(shell));
        home.write(rc_of(shell), rc).write("sessions/one", "").write("sessions/two", "");
        let mut starts = Vec::new();
        for id in ["one", "two"] {
            home.set("TERM_PROGRAM", "Apple_Terminal").set("TERM_SESSION_ID", id);
            assert_eq!(home.var("TERM_SESSION_ID").as_deref(), Some(id));
            assert!(home.join("sessions").join(id).exists(), "{shell}");
            starts.push(home.starts());
        }
        assert_eq!(starts[0], starts[1], "{shell}");
    }
}

/// Tells whether anything in a folder gets opened.
#[cfg(target_os = "linux")]
fn opens_in(folders: &[PathBuf]) -> impl Fn() -> bool + use<> {
    use rustix::fs::inotify::{CreateFlags, WatchFlags, add_watch, init};
    let events = init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).unwrap();
    for folder in folders {
        add_watch(&events, folder, WatchFlags::OPEN).unwrap();
    }
    move || rustix::io::read(&events, &mut [0; 4096]).is_ok()
}

#[cfg(target_os = "linux")]
#[test]
fn no_guarded_folder_is_opened_that_the_shell_has_left_alone() {
    for shell in ["bash", "zsh"] {
        let mut home = mac(&need_or_continue!(shell));
        let rc = "export PATH=$PATH:~/Documents/bin\ncommand -v extra >/dev/null && export HAS=yes\n\
            if false; then . ~/Documents/never.sh; cat ~/Documents/*; fi\n. ~/Desktop/linked.sh\n";
        home.write(rc_of(shell), rc).write("Documents/never.sh", "").write("Documents/bin/tool", "#!/bin/sh\n");
        home.write("Desktop/linked.sh", ". ~/deeper.sh\n").write("deeper.sh", "export A=1\n");
        home.write("Downloads/bin/other", "#!/bin/sh\n");
        let was_opened = opens_in(&["Documents", "Documents/bin", "Downloads/bin"].map(|name| home.join(name)));
        assert_eq!((home.var("A").as_deref(), home.var("HAS")), (Some("1"), None), "{shell}");
        home.write("deeper.sh", "export A=2\n");
        assert_eq!(home.var("A").as_deref(), Some("2"), "{shell}");
        home.write("Desktop/linked.sh", "export A=3\n");
        assert_eq!(home.var("A").as_deref(), Some("3"), "{shell}");
        let launch = format!("{}:{LAUNCHDS_PATH}", home.join("Downloads/bin").display());
        assert_eq!(home.set("PATH", launch).var("A").as_deref(), Some("3"), "{shell}");
        assert!(!was_opened(), "{shell}");
        home.write("Documents/bin/extra", "#!/bin/sh\n");
        assert_eq!(home.var("HAS").as_deref(), Some("yes"), "{shell}");
    }
}

#[test]
fn a_state_that_is_larger_than_a_pipe_arrives_whole() {
    for shell in ["bash", "zsh"] {
        let home = mac(&need_or_continue!(shell));
        home.write(rc_of(shell), &(0..3000).map(|at| format!("f{at}() {{ echo {at}; }}\n")).collect::<String>());
        assert_eq!(home.envrig(&["-c", "f0; f2999"]).ok().out, "0\n2999\n", "{shell}");
    }
}

#[test]
fn an_apps_container_is_not_taken_for_the_home_in_silence() {
    let mut home = mac(&need!("bash"));
    home.write("Library/Containers/com.example.app/Data/.keep", "");
    let container = home.join("Library/Containers/com.example.app/Data");
    let answer = home.set("HOME", container).envrig(&["env", "--json"]).json();
    assert_eq!(answer["diagnostics"][0]["code"], "sandboxed");
}

#[test]
fn under_wsl_no_cached_call_looks_at_a_windows_folder() {
    let mut home = Home::with_rc(&need!("bash"), "command -v extra\n");
    let windows = Path::new("/mnt/c/Windows/System32");
    home.set("PATH", format!("{LAUNCHDS_PATH}:{}", windows.display())).set("WSL_DISTRO_NAME", "Debian");
    assert!(home.var("PATH").unwrap().contains("/mnt/c/Windows"));
    let inputs = inputs(&home);
    assert!(!inputs.iter().any(|input| input.starts_with("/mnt")) && inputs.iter().any(|it| it.starts_with("/usr")));
}
