//! The cache's files under bad conditions: none gives a wrong answer or a leak.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::{Home, binary, eventually, need};

const SECRET: &str = "canary42";

fn home() -> Home {
    let mut home = Home::new("/bin/bash");
    home.set("LAUNCH_TOKEN", SECRET);
    home.write(
        ".bash_profile",
        "echo >>@STARTS@\nexport A=canary$((6*7)) PATH=~/bin:$PATH\n[ -f ~/seen-$A ]\n: $LAUNCH_TOKEN\n",
    );
    home
}

fn runtime(home: &Home) -> PathBuf {
    PathBuf::from(&home.env["XDG_RUNTIME_DIR"]).join("envrig")
}

/// The answer is right, and the secret is in no file outside the runtime folder.
#[track_caller]
fn assert_sound(home: &Home) {
    let output = home.envrig(&["run", "--", "printenv", "A"]).ok();
    assert_eq!((output.out.trim(), output.err.as_str()), (SECRET, ""));
    let leaks =
        Home::files_holding(home.root.path(), SECRET).into_iter().filter(|file| !file.starts_with(runtime(home)));
    assert_eq!(leaks.collect::<Vec<_>>(), Vec::<PathBuf>::new());
}

fn record(home: &Home) -> PathBuf {
    Home::files_holding(&runtime(home), SECRET).pop().unwrap()
}

#[test]
fn values_are_private_and_path_outlives_a_reboot() {
    let home = home();
    assert_sound(&home);
    assert_eq!(home.sh("find \"$XDG_RUNTIME_DIR\"/envrig .cache/envrig \\( -perm -040 -o -perm -004 \\)"), "");
    fs::remove_dir_all(runtime(&home)).unwrap();
    assert!(home.envrig(&["path"]).ok().out.starts_with(&home.fill("@HOME@/bin:")));
    assert!(!home.vars(&["--only", "PATH"]).contains_key("A"));
    assert_eq!(home.starts(), 2);
    assert!(
        home.write(".bash_profile", "PATH=~/new:$PATH")
            .envrig(&["path"])
            .ok()
            .out
            .starts_with(&home.fill("@HOME@/new:"))
    );
}

#[test]
fn stored_values_go_when_the_settings_forbid_them_or_the_cache_is_cleared() {
    for settings in ["cache.store_values = false", "shell.deny = ['B']"] {
        let home = home();
        home.sh("echo 'export B=other$((6*7))' >>.bash_profile");
        assert_eq!(home.var("B").unwrap(), "other42");
        home.settings(settings).vars(&[]);
        assert_eq!(Home::files_holding(&runtime(&home), "other42"), Vec::<PathBuf>::new(), "{settings}");
    }
    let home = home();
    assert_sound(&home);
    home.envrig(&["cache", "clear"]).ok();
    assert!(Home::files_holding(home.root.path(), SECRET).is_empty());
}

#[test]
fn without_stored_values_a_rig_still_probes_once() {
    let home = home();
    let rig = home.settings("cache.store_values = false").builder().refresh_in_background(false).build().unwrap();
    let value = || rig.resolve(&home.path).unwrap().get("A").unwrap().to_owned();
    assert_eq!((value(), value(), home.starts()), (SECRET.into(), SECRET.into(), 1));
    rig.refresh(&home.path, &envrig::Options::new()).unwrap();
    assert!(Home::files_holding(home.root.path(), SECRET).is_empty());
    home.envrig(&["path"]).ok();
    assert_eq!(home.starts(), 2, "the trace is the only other start");
}

#[test]
fn a_damaged_or_future_record_is_a_miss() {
    let home = home();
    assert_sound(&home);
    let whole = fs::read(record(&home)).unwrap();
    let at = whole.windows(SECRET.len()).position(|window| window == SECRET.as_bytes()).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] + 1], &whole[at + 1..]].concat();
    for damaged in [Vec::new(), whole[..whole.len() / 2].to_vec(), changed(at), changed(7)] {
        let starts = home.starts();
        fs::write(record(&home), damaged).unwrap();
        assert_sound(&home);
        assert_sound(&home);
        assert_eq!(home.starts(), starts + 1);
    }
}

#[test]
fn a_symlink_in_the_place_of_the_folder_or_of_a_record_is_not_followed() {
    let home = home();
    assert_sound(&home);
    let file = record(&home);
    home.sh(&format!("mv {0} \"$XDG_RUNTIME_DIR/envrig/moved\"; ln -s moved {0}", file.display()));
    assert_sound(&home);
    assert_eq!(home.starts(), 3);
    home.sh("rm -r \"$XDG_RUNTIME_DIR/envrig\"; mkdir -m 700 bait; ln -s ~/bait \"$XDG_RUNTIME_DIR/envrig\"");
    assert_sound(&home);
    assert_eq!(home.sh("ls bait"), "");
    assert!(home.envrig(&["doctor"]).ok().out.contains("it is a symlink"));
}

#[test]
fn a_read_only_or_full_folder_only_costs_the_cache() {
    let home = home();
    // No file may grow past 16 KiB, and with this value the record would: that is how a full disk ends a write.
    home.sh("echo 'export LONG=$(printf %040000d 1)' >>.bash_profile");
    assert_eq!(home.sh("trap '' XFSZ; ulimit -f 32; @ENVRIG@ run -- printenv A 2>&1"), format!("{SECRET}\n"));
    assert!(Home::files_holding(home.root.path(), SECRET).is_empty());
    for folder in [runtime(&home), home.join(".cache/envrig")] {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o500)).unwrap();
    }
    assert_sound(&home);
    home.sh("chmod -R u+w .cache \"$XDG_RUNTIME_DIR\"");
}

#[test]
fn a_record_that_is_too_large_to_write_or_was_half_written_does_no_harm() {
    let home = home();
    home.sh("echo 'export LONG=$(printf %040000d 1)' >>.bash_profile");
    // Writing past the size limit would be fatal.
    assert_eq!(home.sh("ulimit -c 0; ulimit -f 32; @ENVRIG@ run -- printenv A 2>&1"), "canary42\n");
    assert!(!home.sh("ls \"$XDG_RUNTIME_DIR/envrig\"").contains("partial-"));
    assert_sound(&home);
    // What a kill in the middle of a write leaves.
    home.sh("cd \"$XDG_RUNTIME_DIR/envrig\"; head -c 16384 shell-*.0 >partial-a1b2c3; rm shell-*.0");
    assert_sound(&home);
}

#[test]
fn a_caller_that_dies_holding_the_lock_blocks_no_one() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "echo >>@STARTS@\n[[ -e ~/mended ]] || sleep 600\nexport A=1\n")
        .write(".zlogout", "touch ~/bye");
    let mut first = home.settings("shell.timeout = 600").command(binary()).args(["run", "--", "true"]).spawn().unwrap();
    eventually("the first caller probes", || home.starts() == 1);
    first.kill().and_then(|()| first.wait()).unwrap();
    eventually("its shell ends too", || home.processes().is_empty());
    assert_eq!(home.write("mended", "").var("A").unwrap(), "1");
    assert!(!home.join("bye").exists());
}

#[test]
fn many_processes_share_one_probe() {
    let home = home();
    let seen = home.sh("for i in $(seq 20); do @ENVRIG@ run -- printenv A & done; wait");
    assert_eq!((seen, home.starts()), (format!("{SECRET}\n").repeat(20), 2));
}

#[test]
fn what_is_old_or_from_before_the_boot_is_pruned() {
    let home = home();
    assert_sound(&home);
    home.sh("cd \"$XDG_RUNTIME_DIR/envrig\"; touch -t 200101010000 shell-0.0 partial-x ~/.cache/envrig/shell-0.0; @ENVRIG@ reload");
    assert_eq!(home.sh("find \"$XDG_RUNTIME_DIR\" .cache -name shell-0.0 -o -name partial-x"), "");
}
