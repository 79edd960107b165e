//! The command's own manners: `run`, `env`, `path`, `config` and `completions`.

use std::os::unix::ffi::OsStrExt;

use crate::support::terminal::Terminal;
use crate::support::{Home, binary, finish, need, need_or_continue};

#[test]
fn run_becomes_the_command() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "read -r line\npath=(~/bin $path)\n")
        .write("bin/tool", "#!/bin/sh\necho \"$PWD [$1] [$2]\"; exit 7\n");
    assert_eq!(home.sh("printf 'one\\ntwo\\n' | @ENVRIG@ run -- cat"), "one\ntwo\n");
    home.sh("@ENVRIG@ run -- sh -c 'echo $$ >pid' & wait $!; test \"$(cat pid)\" = $!");
    let output = home.envrig(&["run", "-C", "bin", "tool", "$HOME *", "--set"]);
    assert_eq!((output.status, output.out), (Some(7), home.fill("@HOME@/bin [$HOME *] [--set]\n")));
    assert_eq!(home.envrig(&["run", "--", "sh", "-c", "kill -TERM $$"]).status, None);
}

#[cfg(target_os = "linux")]
#[test]
fn run_hands_on_signals_and_descriptors_as_they_came() {
    let home = Home::new(need!("bash"));
    let show = "sh -c 'grep -E \"^Sig(Ign|Blk)\" /proc/self/status; ls /proc/self/fd'";
    for setup in ["true", "trap '' PIPE HUP; exec 7</dev/null <&-; @ENVRIG@ cache clear >/dev/null"] {
        assert_eq!(home.sh(&format!("{setup}; @ENVRIG@ run -- {show}")), home.sh(&format!("{setup}; {show}")));
    }
}

#[test]
fn statuses_follow_env() {
    let home = Home::new(need!("dash"));
    home.write("plain", "text").write("lost", "#!/no/such/interpreter\n");
    let cases: [(&[&str], i32, &str); 7] = [
        (&["run", "--", "no-such-tool"], 127, "no-such-tool"),
        (&["run", "--", "./lost"], 127, "interpreter"),
        (&["run", "--", "./plain"], 126, "not an executable"),
        (&["run", "-C", "nowhere", "--", "true"], 125, "nowhere"),
        (&["run", "--set", "canary", "--", "true"], 125, "NAME=VALUE"),
        (&["run", "A=canary", "true"], 127, "--set"),
        (&["env", "A=canary"], 125, "A=…"),
    ];
    for (arguments, status, cause) in cases {
        let output = home.envrig(arguments);
        assert!(
            output.status == Some(status) && output.err.contains(cause) && !output.err.contains("canary"),
            "{output:?}"
        );
    }
}

#[test]
fn options_shape_the_result() {
    let mut home = Home::new(need!("dash"));
    home.set("TOKEN", "launch").write(".profile", "export TOKEN=shell A=shell B=shell PATH=~/bin:$PATH");
    let vars = home.vars(&["--set", "A=x=y", "--unset", "B", "--keep", "TOK*"]);
    assert!(vars["A"] == "x=y" && !vars.contains_key("B") && vars["TOKEN"] == "launch");
    let mut vars = home.vars(&["--only", "PATH"]);
    assert!(vars.remove("PATH").unwrap().as_bytes().starts_with(home.join("bin").as_os_str().as_bytes()));
    vars.remove("ENVRIG_ACTIVE");
    home.env.remove("PATH");
    assert_eq!(vars, home.env);
}

#[test]
fn env_masks_its_table_and_delivers_json() {
    let mut home = Home::new(need!("bash"));
    home.set("GONE", "1").write(".bash_profile", r"unset GONE; export A=canary RAW=$'\xe9' ESC=$'\e[2J'");
    let table = home.envrig(&["env", "--all"]).ok().out;
    assert!(table.contains("RAW") && table.contains("USER") && !table.contains("canary") && !table.contains("tester"));
    let table = home.envrig(&["env", "--show-values"]).ok().out;
    assert!(table.contains("canary") && table.contains(r"\xe9") && !table.contains('\x1b'));
    let report = home.envrig(&["env", "--json"]).json();
    assert!(report["version"] == 1 && report["env"]["A"] == "canary" && report["env"]["USER"] == "tester");
    assert!(report["env_hex"] == serde_json::json!({ "RAW": "e9" }) && report["unset"] == serde_json::json!(["GONE"]));
}

#[test]
fn a_terminal_gets_colour_and_a_spinner_and_a_pipe_gets_neither() {
    let home = Home::new(need!("dash"));
    home.write(".profile", "until [ -e ~/go ]; do sleep 0.02; done; export A=1");
    let mut terminal = Terminal::open(home.command(binary()).arg("env"));
    terminal.wait_until(|shown| shown.contains("start-up files"));
    home.write("go", "");
    terminal.wait_until(|shown| shown.contains("inherited:"));
    assert!(terminal.shown.contains("\x1b[32m"));
    let mut plain = Terminal::open(home.command(binary()).arg("env").env("NO_COLOR", "1"));
    plain.wait_until(|shown| shown.contains("inherited:"));
    assert!(!plain.shown.contains("\x1b[32m"));
    let piped = home.write(".profile", "sleep 0.6").envrig(&["env"]).ok();
    assert!(piped.err.is_empty() && !piped.out.contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new(need!("dash"));
    for arguments in [&["env"][..], &["env", "--json"], &["path"], &["completions", "zsh"], &["--help"], &["watch"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(finish(home.command(binary()).args(arguments).stdout(writer)).ok().err, "");
    }
}

#[test]
fn config_edits_the_file_and_starts_no_shell() {
    let home = Home::new(need!("dash"));
    home.write(".profile", "echo >>@STARTS@").settings("# mine\n[shell]\ntimeout = 3 # slow\n");
    home.sh("@ENVRIG@ config set shell.timeout 4; @ENVRIG@ config set shell.deny 'A*' B; @ENVRIG@ config set terminal.env '{ T = \"canary\" }'");
    assert_eq!(home.envrig(&["config", "get", "shell.timeout"]).ok().out, "4\n");
    assert_eq!(
        home.envrig(&["config", "get", "--json"]).json()["settings"]["shell.deny"],
        serde_json::json!(["A*", "B"])
    );
    assert!(!home.envrig(&["config", "get"]).ok().out.contains("canary"));
    assert!(home.envrig(&["config", "set", "shell.timout", "1"]).err.contains("shell.timeout"));
    assert!(home.sh("cat \"$(@ENVRIG@ config path)\"").starts_with("# mine\n[shell]\ntimeout = 4 # slow\ndeny"));
    assert_eq!(home.envrig(&["config", "set", "shell.timeout", "0"]).status, Some(125));
    assert_eq!(home.starts(), 0);
}

#[test]
fn completions_load_in_their_shells() {
    let home = Home::new(need!("dash"));
    let loaders = [
        ("bash", ". ./script; complete -p envrig"),
        ("zsh", "autoload -U compinit; compinit -u; . ./script; echo $_comps[envrig]"),
        ("fish", "source script; complete -c envrig"),
        ("nu", "use script *; scope commands | get name | to text"),
    ];
    for (shell, load) in loaders {
        home.sh(&format!("@ENVRIG@ completions {shell} >script"));
        let output = finish(home.command(need_or_continue!(shell)).args(["-c", load])).ok();
        assert!(output.out.contains("envrig") && output.err.is_empty(), "{shell}: {output:?}");
    }
}
