//! The whole environment equals a real terminal's, in every shell.

use std::path::PathBuf;

use crate::support::terminal::environment_at_the_prompt;
use crate::support::{Home, Vars, find};

/// Compares every variable, but for those that the deny list holds back and those that differ at each start.
#[track_caller]
pub fn assert_equals_the_terminal(home: &Home, per_session: &[&str]) -> Vars {
    let (mut real, mut ours) = (environment_at_the_prompt(home), home.vars(&["--strict"]));
    let whole = ours.clone();
    let entries = |vars: &mut Vars| std::env::split_paths(&vars.remove("PATH").unwrap()).collect::<Vec<PathBuf>>();
    let (mut real_path, our_path) = (entries(&mut real), entries(&mut ours));
    let mut seen = std::collections::HashSet::new();
    real_path.retain(|entry| seen.insert(entry.clone()));
    assert!(our_path.starts_with(&real_path), "{our_path:?} does not start with {real_path:?}");
    let denied: Vec<envrig::Pattern> =
        envrig::built_in_deny_list().map(|(pattern, _)| pattern.parse().unwrap()).collect();
    let is_denied = |name: &str| denied.iter().any(|pattern| pattern.matches(name));
    for (name, value) in ours.iter().filter(|(name, _)| is_denied(name)) {
        assert_eq!(home.env.get(name), Some(value), "{name} must keep its launch value");
    }
    for vars in [&mut real, &mut ours] {
        vars.retain(|name, _| !is_denied(name) && name != "ENVRIG_ACTIVE" && !per_session.contains(&name.as_str()));
    }
    let names: std::collections::BTreeSet<&String> = real.keys().chain(ours.keys()).collect();
    let different = names.into_iter().filter(|name| real.get(*name) != ours.get(*name));
    let different: Vec<_> = different.map(|name| (name, real.get(name), ours.get(name))).collect();
    assert!(different.is_empty(), "(name, terminal, envrig): {different:#?}");
    whole
}

/// Each start-up sets `A`, sets `HOOK` at the prompt if the shell has hooks, unsets `GONE` and extends PATH.
fn check(shell: &str, files: &[(&str, &str)], has_hooks: bool, per_session: &[&str]) {
    let Some(program) = find(shell) else { return };
    let mut home = Home::named(program, "Zoë O'Neil");
    home.set("GONE", "launch").set("STAYS", "it's $5 \"so\"");
    for (name, text) in files {
        home.write(name, text);
    }
    let vars = assert_equals_the_terminal(&home, per_session);
    assert_eq!((vars["A"].to_str(), vars.get("GONE")), (Some("one\ntwo é"), None));
    assert_eq!(vars.contains_key("HOOK"), has_hooks);
    assert!(vars["PATH"].to_string_lossy().contains("O'Neil/one:"));
}

const POSIX: &str = "export A='one\ntwo é' EMPTY= RAW=\"$(printf 'caf\\351')\" PATH=\"$HOME/one:$PATH\"\nunset GONE\n";

#[test]
fn bash() {
    let hook = "hook() { export HOOK=1; }\nPROMPT_COMMAND='true; hook'\nexport HISTFILE LONG=$(printf '%0100000d' 1)\n";
    check(
        "bash",
        &[(".bash_profile", "set -a; ALL=1; set +a; . ~/.bashrc"), (".bashrc", &[POSIX, hook].concat())],
        true,
        &[],
    );
}

#[test]
fn zsh() {
    let rest = "setopt allexport ksharrays nounset\nALL=1\nhook() { HOOK=1 }\nprecmd_functions=(missing hook)\n";
    check("zsh", &[(".zprofile", POSIX), (".zshrc", rest)], true, &[]);
}

#[test]
fn fish() {
    let rc = "set -gx A one\\ntwo\\ é\nset -gx RAW caf\\Xe9\nset -e GONE\nset -gx PATH ~/one $PATH\n\
              function hook --on-event fish_prompt; set -gx HOOK 1; end\n";
    check("fish", &[(".config/fish/config.fish", rc)], true, &[]);
}

#[test]
fn dash() {
    check("dash", &[(".profile", "export ENV=~/.shrc"), (".shrc", POSIX)], false, &[]);
}

#[test]
fn ksh() {
    check("ksh", &[(".profile", POSIX)], false, &[]);
}

#[test]
fn tcsh() {
    let rc = "if (! $?prompt) exit\nsetenv A 'one\\\ntwo é'\nunsetenv GONE\nalias precmd 'setenv HOOK 1'\n";
    check("tcsh", &[(".tcshrc", rc), (".login", "setenv PATH \"$HOME/one:$PATH\"\n")], true, &[]);
}

#[test]
fn nu() {
    let rc = "$env.A = \"one\\ntwo é\"\nhide-env GONE\n$env.PATH = ($env.PATH | prepend $'($env.HOME)/one')\n\
              $env.config.hooks.pre_prompt = [{|| $env.HOOK = '1' }]\n\
              $env.config.hooks.env_change.PWD = [{|| $env.ENTERED = '1' }]\n";
    check("nu", &[(".config/nushell/config.nu", rc)], true, &[]);
}

#[test]
fn pwsh() {
    let rc = "$env:A = \"one`ntwo é\"\nRemove-Item env:GONE\n$env:PATH = \"$HOME/one:$env:PATH\"\n\
              function prompt { $env:HOOK = '1'; '> ' }\n";
    check("pwsh", &[(".config/powershell/Microsoft.PowerShell_profile.ps1", rc)], true, &[]);
}

#[test]
fn elvish() {
    let rc = "set-env A \"one\\ntwo é\"\nunset-env GONE\nset paths = [~/one $@paths]\n\
              set edit:before-readline = [$@edit:before-readline { set-env HOOK 1 }]\n";
    check("elvish", &[(".config/elvish/rc.elv", rc)], true, &[]);
}

#[test]
fn xonsh() {
    let rc = "$A = 'one\\ntwo é'\ndel $GONE\n$PATH.insert(0, $HOME + '/one')\n\
              @events.on_pre_prompt\ndef hook(**_):\n    $HOOK = '1'\n";
    // Since 0.22 the oracle's own line makes these two: its redirection, and the highlighter while it is typed.
    check("xonsh", &[(".xonshrc", rc)], true, &["XONSH_CAPTURE_ALWAYS", "LS_COLORS"]);
}
