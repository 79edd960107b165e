//! Each `--format`, through the shell that it is for: any value arrives as it was, and nothing in it runs.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{Home, binary, find, finish, parse_env, seeded};

fn value(takes_any_bytes: bool) -> impl Strategy<Value = OsString> {
    let trap =
        prop::sample::select(&["$(touch ran)", "`touch ran`", "(touch ran)", "\\\n", "!!", "\\'", "’", "~/"][..]);
    let piece = prop_oneof![
        4 => r#"['"\\$`!{}()\[\]*?~#;&|<>%@:= \n\r\t\x01\x1baé🦀-]"#.prop_map(String::into_bytes),
        1 => trap.prop_map(Vec::from),
        1 => (0x80u8..).prop_map(move |byte| if takes_any_bytes { vec![byte] } else { vec![b'x'] }),
    ];
    prop::collection::vec(piece, 1..8).prop_map(|pieces| OsString::from_vec(pieces.concat()))
}

/// `load` evaluates the file `code.ps1`, whose ending PowerShell insists on, and then prints the environment.
fn check(format: &str, shell: &str, load: &[&str], takes_any_bytes: bool) {
    let Some(shell) = find(shell) else { return };
    let mut home = Home::new("/bin/sh");
    home.set("GONE", "1").settings("shell.enabled = false");
    let property = |values: Vec<OsString>| {
        let mut export = home.command(binary());
        export.args(["env", "--format", format, "--unset", "GONE", "--set", "PATH=/usr/bin:/a b:/bin"]);
        for (index, value) in values.iter().enumerate() {
            export.arg("--set").arg([format!("V{index}=").as_ref(), value.as_os_str()].join("".as_ref()));
        }
        std::fs::write(home.join("code.ps1"), finish(&mut export).ok().bytes).unwrap();
        let output = finish(home.command(&shell).args(load)).ok();
        let vars = parse_env(&output.bytes);
        for (index, value) in values.iter().enumerate() {
            prop_assert_eq!(vars.get(&format!("V{index}")), Some(value));
        }
        prop_assert!(output.err.is_empty() && !vars.contains_key("GONE") && !home.join("ran").exists());
        prop_assert_eq!(&vars["PATH"], "/usr/bin:/a b:/bin");
        Ok(())
    };
    TestRunner::new(seeded(4)).run(&prop::collection::vec(value(takes_any_bytes), 1..120), property).unwrap();
}

#[test]
fn sh() {
    for shell in ["dash", "bash", "zsh", "ksh"] {
        check("sh", shell, &["-c", r#"eval "$(cat code.ps1)"; /usr/bin/env -0"#], shell != "ksh");
    }
}

#[test]
fn fish() {
    check("fish", "fish", &["--no-config", "-c", "source code.ps1; /usr/bin/env -0"], true);
    check("fish", "fish", &["--no-config", "-c", "eval (cat code.ps1); /usr/bin/env -0"], true);
}

#[test]
fn tcsh() {
    check("tcsh", "tcsh", &["-f", "-c", "source code.ps1; /usr/bin/env -0"], true);
}

#[test]
fn nu() {
    check("nu", "nu", &["-n", "-c", "source code.ps1; /usr/bin/env -0"], false);
}

#[test]
fn pwsh() {
    check(
        "pwsh",
        "pwsh",
        &["-NoProfile", "-Command", ". ./code.ps1; /usr/bin/env -0 > out; /bin/cp out /dev/stdout"],
        false,
    );
}

#[test]
fn nul() {
    check(
        "nul",
        "bash",
        &[
            "-c",
            r#"while IFS= read -rd '' e; do if [[ $e = *=* ]]; then export "$e"; else unset "$e"; fi; done <code.ps1; /usr/bin/env -0"#,
        ],
        false,
    );
}

#[test]
fn a_name_that_a_shell_cannot_spell_is_left_out_with_a_warning() {
    let home = Home::new("/bin/sh");
    let output =
        home.settings("shell.enabled = false").envrig(&["env", "--format", "sh", "--set", "a;touch ran=1"]).ok();
    assert!(output.out.is_empty() && output.err.contains("left out"), "{output:?}");
}
