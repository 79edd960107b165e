//! Where the saved state may be, and what happens when it is not.

use std::fs;
use std::path::{Path, PathBuf};

use super::{SHELLS, home_with, run};
use crate::support::Home;

/// No file spells these values, so one that holds them is envrig's.
const POSIX: &str = r#"c=canary; export API_TOKEN=${c}-exported; OTHER_TOKEN=${c}-plain; kept=${c}-kept
eval "login() { echo ${c}-body, with enough words after it to be longer than a stub would be; }"
eval "leak() { echo $API_TOKEN; }; leak_too() { echo $OTHER_TOKEN; }""#;
const FISH: &str = r#"set c canary; set -x API_TOKEN $c-exported; set OTHER_TOKEN $c-plain; set kept $c-kept
eval "function login; echo $c-body, and more; end"
eval "function leak; echo $API_TOKEN; end; function leak_too; echo $OTHER_TOKEN; end""#;

fn stored(home: &Home, text: &str) -> Vec<PathBuf> {
    Home::files_holding(home.root.path(), text)
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn secrets_are_only_in_the_runtime_folder_and_follow_the_settings() {
    for shell in SHELLS {
        let Some(home) = home_with(shell, POSIX, FISH) else { continue };
        assert!(run(&home, "login").starts_with("canary-body"));
        let starts = home.starts();
        let holders = stored(&home, "canary-");
        assert!(!holders.is_empty() && holders.iter().all(|file| file.starts_with(&home.env["XDG_RUNTIME_DIR"])));

        // A plain call is enough to remove what the new settings rule out.
        home.settings("[shell]\ndeny = ['*_TOKEN']\n").vars(&[]);
        assert!(stored(&home, "canary-plain").is_empty() && home.starts() == starts, "{shell}");
        let output = home.envrig(&["-c", r#"echo "[$API_TOKEN$OTHER_TOKEN] $kept""#]).ok();
        assert_eq!(output.out, "[] canary-kept\n", "{shell}");
        assert!(home.envrig(&["-c", "leak"]).err.contains("leak is left out"), "{shell}");
        assert!(stored(&home, "canary-plain").is_empty() && stored(&home, "canary-exported").is_empty(), "{shell}");

        home.settings("[cache]\nstore_values = false\n");
        assert_eq!(run(&home, "echo $kept; leak_too"), "canary-kept\ncanary-plain\n", "{shell}");
        assert_eq!(stored(&home, "canary-"), [] as [PathBuf; 0], "{shell}");

        home.settings("");
        assert_eq!(run(&home, "echo $OTHER_TOKEN"), "canary-plain\n", "{shell}");
        home.envrig(&["cache", "clear"]).ok();
        assert_eq!(stored(&home, "canary-"), [] as [PathBuf; 0], "{shell}");
    }
}

#[test]
fn no_secret_is_in_the_shells_arguments() {
    for shell in SHELLS {
        let Some(home) = home_with(shell, POSIX, FISH) else { continue };
        for settings in ["", "[cache]\nstore_values = false\n"] {
            let rig = home.settings(settings).builder().build().unwrap();
            let prepared = rig.command_line(&rig.resolve(&home.path).unwrap(), &envrig::CommandLine::new("login"));
            let prepared = prepared.unwrap();
            assert!(!format!("{:?} {prepared:?}", prepared.command.get_args()).contains("canary"), "{shell}");
        }
    }
}

#[test]
fn any_damaged_file_is_a_miss() {
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| {
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
        },
    ];
    for shell in SHELLS {
        let Some(home) = home_with(shell, POSIX, FISH) else { continue };
        let expected = run(&home, "login; echo $kept");
        let starts = home.starts();
        let state_files = || {
            let all = files_below(home.env["XDG_RUNTIME_DIR"].as_ref()).into_iter();
            all.filter(|file| file.to_str().unwrap().contains("/state-")).collect::<Vec<_>>()
        };
        let damage = |file: &Path, how: fn(&mut Vec<u8>)| {
            let mut bytes = fs::read(file).unwrap();
            how(&mut bytes);
            fs::write(file, bytes).unwrap();
        };
        assert!(state_files().len() >= 4);
        for how in damages {
            for file in state_files().iter().filter(|file| !file.ends_with("state")) {
                damage(file, how);
                assert_eq!(run(&home, "login; echo $kept"), expected, "{file:?}");
            }
        }
        assert_eq!(home.starts(), starts, "scripts are made again from the state");
        for file in state_files() {
            damage(&file, damages[0]);
        }
        assert_eq!((run(&home, "login; echo $kept"), home.starts()), (expected, starts + 1), "{shell}");
    }
}

#[test]
fn thousands_of_functions_are_all_restored() {
    let Some(home) = home_with("zsh", "for n in {1..1700}; do eval \"f$n() { echo $n }\"; done; alias go=f9", "")
    else {
        return;
    };
    for _ in 0..2 {
        assert_eq!(run(&home, "go; for n in {1..1700}; do f$n; done | wc -l | tr -d ' '"), "9\n1700\n");
    }
}

#[test]
fn a_state_past_the_limit_leaves_the_variables_and_a_warning() {
    let Some(home) = home_with("zsh", "export A=1; { large=${(l:17000000::x:)} } 2>~/untraced", "") else { return };
    let output = home.envrig(&["-c", "echo $A"]).ok();
    assert!(output.out == "1\n" && output.err.contains("past the limit of 16384 KiB"), "{}", output.err);
    assert_eq!((home.envrig(&["run", "--strict", "-c", "true"]).status, home.starts()), (Some(125), 2));
}

#[test]
fn a_large_state_that_may_not_be_stored_keeps_what_the_line_reaches() {
    let filler = "é".repeat(20_000);
    let rc: String = (0..30).map(|n| format!("f{n}() {{ : {filler}; echo {n}; }}\n")).collect();
    for shell in ["bash", "zsh"] {
        let Some(home) = home_with(shell, &format!("{rc}all() {{ f1; f2; f3; f4; }}"), "") else { continue };
        home.settings("[cache]\nstore_values = false\n");
        assert_eq!(run(&home, "all"), "1\n2\n3\n4\n", "{shell}");
    }
}
