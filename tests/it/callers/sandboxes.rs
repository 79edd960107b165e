//! A sandboxed caller reads the cache, and its limits reach no other.

use std::time::Duration;

use crate::providers::{allow, home_with};
use crate::support::{Home, find, installed, need, skip};

/// It may write nothing, and has no pseudo-terminal.
const CLOSED: &str = "--ro-bind / / --proc /proc --tmpfs /dev --dev-bind /dev/null /dev/null --remount-ro /dev";
/// It may write to envrig's runtime folder, and not to the home.
const READ_ONLY_HOME: &str = "--dev-bind / / --ro-bind $HOME $HOME";

/// Lets its command read everywhere but in `~/Documents`, whose modes stay as they are: Linux's Landlock.
const FENCE: &str = r#"#!/usr/bin/perl
use Fcntl;
my $handled = pack 'Q', 12;
my $rules = syscall 444, $handled, 8, 0;
die "no Landlock" if $rules < 0;
my @beside = grep { !m{/Documents$|/\.\.?$} } glob "$ENV{HOME}/* $ENV{HOME}/.*";
for my $path (@beside, grep({ -d && $_ ne '/tmp' } glob '/*'), $ENV{XDG_RUNTIME_DIR}, $ENV{TMPDIR}) {
    sysopen my $file, $path, O_RDONLY or next;
    my $rule = pack 'Qi', -d $path ? 12 : 4, fileno $file;
    syscall 445, $rules, 1, $rule, 0;
}
require 'syscall.ph';
syscall &SYS_prctl, 38, 1, 0, 0, 0;
syscall(446, $rules, 0) == 0 or die "no fence";
exec @ARGV;
"#;

/// The command that starts one in a user namespace of its own.
pub fn bubblewrap(home: &Home, layout: &str) -> Option<String> {
    let command = format!("{} --unshare-user {layout}", find("bwrap")?.display());
    let works = home.sh(&format!("{command} true && echo yes || true")) == "yes\n";
    if !works {
        skip("user namespaces");
    }
    works.then_some(command)
}

#[test]
fn a_warm_cache_answers_in_full_and_no_check_starts() {
    for shell in installed(&["bash", "zsh"]) {
        let rc = "echo >>@STARTS@\nPATH=@TOOLS@:$PATH\ngreet() { echo hello $B; }\n";
        let home = Home::with_rc(&shell, rc);
        let Some(closed) = bubblewrap(&home, CLOSED) else { return };
        allow(home.link(&need!("direnv")).write("app/.envrc", "export B=you\n"));
        home.vars(&["-C", "app"]);
        let starts = home.starts();
        home.settings("cache.recheck = 1");
        std::thread::sleep(Duration::from_millis(1100));
        for sandbox in [closed, bubblewrap(&home, READ_ONLY_HOME).unwrap()] {
            let launch = "env -u XDG_RUNTIME_DIR PATH=$TMPDIR/arg0:$PATH TMPDIR=$TMPDIR/agent";
            let told = home.sh(&format!("{sandbox} @ENVRIG@ run --strict -C app -c greet 2>&1"));
            assert_eq!((told.as_str(), home.starts()), ("hello you\n", starts), "{shell:?}");
            let told = home.sh(&format!("{sandbox} {launch} @ENVRIG@ run --strict -C app -c greet 2>&1"));
            assert_eq!((told.as_str(), home.starts()), ("hello you\n", starts), "{shell:?}");
        }
    }
}

#[test]
fn with_a_cold_cache_the_variables_come_and_the_sandbox_is_named() {
    for (shell, rc) in [("bash", "echo noise; export A=1"), ("zsh", "export A=1"), ("fish", "set -gx A 1")] {
        let Some(program) = find(shell) else { continue };
        let home = Home::with_rc(&program, rc);
        let Some(closed) = bubblewrap(&home, CLOSED) else { return };
        let told = home.sh(&format!("{closed} @ENVRIG@ run -- sh -c 'echo [$A$DISABLE_AUTO_UPDATE]' 2>&1"));
        assert!(told.ends_with("[1]\n") && told.contains("sandbox") && !told.contains("shell.program"), "{told}");
    }
}

#[test]
fn a_refused_write_gets_a_warning_and_is_shared_with_no_one() {
    let home =
        Home::with_rc(&need!("bash"), "echo >>@STARTS@\nif echo >~/note; then export A=1; else export A=0; fi\n");
    let Some(sandbox) = bubblewrap(&home, READ_ONLY_HOME) else { return };
    let inside = || home.sh(&format!("{sandbox} @ENVRIG@ run -- printenv A 2>&1"));
    let told = inside();
    assert!(told.contains("a sandbox has refused") && told.ends_with("\n0\n"), "{told}");
    let starts = home.starts();
    assert_eq!((inside(), home.starts()), (told, starts));
    assert_eq!([home.var("A").unwrap(), inside()], ["1", "1\n"]);
}

#[test]
fn a_refused_read_gets_a_warning_and_replaces_nothing() {
    let home = Home::with_rc(&need!("zsh"), "export A=0; source ~/Documents/exports 2>/dev/null\n");
    home.write("Documents/exports", "A=1").write("fence", FENCE).sh("mkdir .cache; cp @ENVRIG@ $TMPDIR");
    home.settings("");
    if home.sh("./fence true && echo yes || true") != "yes\n" {
        return skip("Landlock");
    }
    let inside = || home.sh("./fence $TMPDIR/envrig run -- printenv A 2>&1 # @ENVRIG@");
    let told = inside();
    assert!(told.contains(&home.fill("may not read @HOME@/Documents/exports")) && told.ends_with("\n0\n"), "{told}");
    assert_eq!([home.var("A").unwrap(), inside()], ["1", "1\n"]);

    // Nor does its check.
    home.sh("rm $XDG_RUNTIME_DIR/envrig/shell-*");
    home.vars(&[]);
    home.settings("cache.recheck = 0");
    assert_eq!([inside(), inside()], ["1\n", "1\n"]);
    assert_eq!(home.settings("").var("A").unwrap(), "1");
}

#[test]
fn a_nearly_full_runtime_folder_loses_no_layer() {
    let home = home_with(&[need!("direnv")]);
    allow(home.write("app/.envrc", "export B=2\n").write(".bash_profile", "PATH=@TOOLS@:$PATH; export A=1\n"));
    for kilobytes in [8, 12, 16, 24, 32] {
        let layout = format!("--dev-bind / / --size {} --tmpfs $XDG_RUNTIME_DIR", kilobytes << 10);
        let Some(sandbox) = bubblewrap(&home, &layout) else { return };
        let call = "@ENVRIG@ run --strict -C app -- printenv A B";
        assert_eq!(home.sh(&format!("{sandbox} sh -c '{call}; {call}' 2>&1")), "1\n2\n1\n2\n", "{kilobytes}");
    }
}
