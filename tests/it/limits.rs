//! Each limit at its edge and just past it, with memory and processor time capped. The scanner's own tests have
//! the limit of an OSC sequence.

use crate::providers::{allow, home_with};
use crate::support::{Home, Output, binary, finish, need};

/// `envrig ARGUMENTS` with 1 GiB of address space and a minute of processor time.
fn capped(home: &Home, arguments: &[&str]) -> Output {
    // macOS has no cap on address space.
    let script = r#"ulimit -v 1048576 2>/dev/null; ulimit -t 60; exec "$@""#;
    finish(home.command("/bin/sh").args(["-c", script, "sh"]).arg(binary()).args(arguments))
}

#[track_caller]
fn assert_refused(output: &Output, limit: &str) {
    assert!(output.status == Some(125) && output.err.contains(limit) && output.err.len() < 1000, "{}", output.err);
}

/// `start`, and a comment that brings it to `length` bytes.
fn padded(start: &str, length: usize) -> String {
    start.to_owned() + &"#".repeat(length - start.len())
}

#[cfg(target_os = "linux")]
fn page_size() -> usize {
    // SAFETY: it takes a plain number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

#[test]
fn settings() {
    let home = Home::new("/bin/bash");
    home.settings(&padded("shell.timeout = 7\n", 1 << 20));
    assert_eq!(capped(&home, &["config", "get", "shell.timeout"]).ok().out, "7\n");
    home.settings(&padded("shell.timeout = 7\n", (1 << 20) + 1));
    assert_refused(&capped(&home, &["run", "--", "true"]), "1 MiB");
}

#[test]
fn a_dotenv_file() {
    let (home, run) = (Home::new("/bin/bash"), ["run", "--dotenv", "file", "--", "printenv", "A"]);
    assert_eq!(capped(home.write("file", &padded("A=1\n", 4 << 20)), &run).ok().out, "1\n");
    assert_refused(&capped(home.write("file", &padded("A=1\n", (4 << 20) + 1)), &run), "4 MiB");
}

#[test]
fn what_references_expand_to() {
    let (home, run) = (Home::new("/bin/bash"), ["run", "--dotenv", "file", "--", "true"]);
    let whole = format!("A={}\n{}", "x".repeat(1 << 16), "B=$A\n".repeat(255));
    capped(home.write("file", &whole), &run).ok();
    assert_refused(&capped(home.write("file", &(whole + "B=x\n")), &run), "16 MiB");
}

/// The layer is refused, and the command runs with the other layers.
#[track_caller]
fn assert_left_out(home: &Home, place: &str) {
    let told = capped(home, &["run", "-C", "app", "--", "sh", "-c", "echo $FROM_SHELL ${A-none}"]).ok();
    assert_eq!(told.out, "s none\n");
    assert!(told.err.contains(place) && told.err.contains("can start a program with"), "{}", told.err);
}

#[cfg(target_os = "linux")]
#[test]
fn one_value() {
    let (home, longest) = (home_with(&[]), 32 * page_size() - "B=\0".len());
    allow(home.write("app/.env", &format!("A=1\nB={}\n", "x".repeat(longest))));
    assert_eq!(home.vars(&["--strict", "-C", "app"])["B"].len(), longest);
    assert_left_out(home.write("app/.env", &format!("A=1\nB={}\n", "x".repeat(longest + 1))), "app/.env:2");
}

#[test]
fn all_values_together() {
    let home = home_with(&[]);
    let names = |count: usize| (0..count).map(|number| format!("V{number:x}=\n")).collect::<String>() + "A=1";
    allow(home.write("app/.env", &names(20_000)));
    assert_eq!(home.vars(&["--strict", "-C", "app"])["A"], "1");
    assert_left_out(home.write("app/.env", &names(500_000)), "app/.env");
    let copies: String = (0..70).map(|number| format!("V{number}=$A\n")).collect();
    assert_left_out(home.write("app/.env", &format!("A={}\n{copies}", "x".repeat(100_000))), "app/.env");
}

#[cfg(target_os = "linux")]
#[test]
fn a_value_from_another_provider() {
    let home = home_with(&[need!("mise")]);
    allow(home.write("app/mise.toml", &format!("[env]\nA = '{}'", "x".repeat(32 * page_size()))));
    assert_left_out(&home, "app/mise.toml");
}

#[test]
fn hand_overs() {
    let (mut home, run) = (Home::new(need!("bash")), ["run", "--strict", "--", "printenv", "N"]);
    // Each shell reads the count from the one before, and the next has another name so that it shows as new.
    let rc = |other: &str| format!("sleep 0.05; export N=$((N + 1)); (( N > WANTED )) || exec {other} -l\n");
    home.link(&need!("zsh")).write(".bash_profile", &rc("@TOOLS@/zsh")).write(".zshrc", &rc("bash"));
    assert_eq!(capped(home.set("WANTED", "4"), &run).ok().out, "5\n");
    assert_refused(&capped(home.set("WANTED", "40"), &run), "limit of 4 hand-overs");
}

#[test]
fn a_trace() {
    let home = Home::new(need!("bash"));
    home.settings("shell.timeout = 80");
    for (mebibytes, origin) in [(62, ".bash_profile:1"), (65, ".bash_profile (line not known)")] {
        let rc =
            format!("export A=$((1))\nprintf -v x '%01048576d' 1\nfor i in {{1..{mebibytes}}}; do : \"$x\"; done\n");
        let told = capped(home.write(".bash_profile", &rc), &["why", "A", "--show-values"]).ok();
        assert!(told.out.contains(origin), "{}{}", told.out, told.err);
    }
}
