//! Command lines in PowerShell. tests/windows/profile.rs has those on Windows.

use crate::support::{Home, need, rc_of};

const PROFILE: &str = r#"
Set-StrictMode -Version Latest
[IO.File]::AppendAllText("$HOME/runs", 'x')
$env:MODE = 'profile'
$greeting, $sites, $API_TOKEN = 'it''s', @{ a = 1, 2 }, 'canary-value'
function greet($who) { "$greeting $who $($sites.a[1]) $env:MODE" }
function here { Split-Path -Leaf $PSScriptRoot }
filter twice { $_ * 2 }
Set-Alias hi greet
Remove-Alias gc -Force
function gc { 'commit' }
Set-Alias cd here -Option AllScope -Force
Import-Module ~/lib/tool.psm1
"#;

fn home() -> Option<Home> {
    let home = Home::new(crate::support::installed(&["pwsh"]).pop()?);
    home.write(rc_of("pwsh"), PROFILE).write("lib/tool.psm1", "$own = 'module'\nfunction tool { $own }\n");
    home.settings("[shell]\ntimeout = 120\ndeny = ['*_TOKEN']\n[cache]\nrecheck = 3600\n");
    Some(home)
}

#[test]
fn a_line_has_what_the_profile_defines_and_does_not_run_it() {
    let Some(home) = home() else { return };
    let line = "hi $args[0]; 21 | twice; gc; cd; tool; \"[$API_TOKEN]\"; @(dir env:__ENVRIG*).Count # end";
    let ran = home.envrig(&["run", "--set", "MODE=set", "-c", line, "name", "‘$(you)’"]).ok();
    assert_eq!((&*ran.out, &*ran.err), ("it's ‘$(you)’ 2 set\n42\ncommit\npowershell\nmodule\n[]\n0\n", ""));
    assert_eq!(home.envrig(&["run", "--no-aliases", "-c", "greet a; hi"]).out, "it's a 2 profile\n");
    assert_eq!(std::fs::read_to_string(home.join("runs")).unwrap(), "x");
    assert_eq!(Home::files_holding(home.path.parent().unwrap(), "canary-value"), [home.join(rc_of("pwsh"))]);
}

#[test]
fn a_lines_status_is_that_of_its_last_command() {
    let home = Home::new(need!("pwsh"));
    let lines =
        [("sh -c 'exit 7'", 7), ("sh -c 'exit 7'; 1", 0), ("exit 3", 3), ("throw 'x'", 1), ("absent", 1), ("{", 1)];
    for (line, status) in lines {
        assert_eq!(home.envrig(&["-c", line]).status, Some(status), "{line}");
    }
    assert!(home.envrig(&["-c", "[pscustomobject]@{ a = 'cell' }"]).ok().out.contains("cell"));
}

#[test]
fn a_session_keeps_the_folder_the_variables_and_the_functions() {
    let home = Home::new(need!("pwsh"));
    home.settings("[shell]\ntimeout = 120\ndeny = ['*_TOKEN']\n").write("sub [1]/.keep", "");
    home.write(rc_of("pwsh"), "$env:GONE = $env:EDITED = 'old'\nfunction own { 'old' }\n");
    let line = |line: &str| home.envrig(&["run", "--session", "s", "-c", line]);
    let first = line(
        "cd -LiteralPath 'sub [1]'; $env:A = \"é`nb\"; $env:GONE = $null; $env:PATH = \"/new:$env:PATH\"; $list = 1, 2; \
        function f { 'f' }; $env:API_TOKEN = $copy = 'canary' + '-value'; absent; $env:AFTER = 1; exit 3",
    );
    assert_eq!(first.status, Some(3), "{first:?}");
    assert_eq!(line("$env:THROWN = 1; throw 'x'").status, Some(1));
    line("$env:A = 'killed'; [Diagnostics.Process]::GetCurrentProcess().Kill()");
    home.write(rc_of("pwsh"), "$env:GONE = $env:EDITED = 'new'\nfunction own { 'new' }\n");
    let told = line(
        "(gi .).Name; \"$env:A|$env:GONE|$env:EDITED|$env:AFTER$env:THROWN|$($list[1])|$env:API_TOKEN$copy\"; f; own",
    );
    assert_eq!((&*told.out, &*told.err), ("sub [1]\né\nb||new|11|2|\nf\nnew\n", ""));
    assert!(home.envrig(&["run", "--session", "s", "--", "printenv", "PATH"]).ok().out.starts_with("/new:"));
    assert!(Home::files_holding(home.path.parent().unwrap(), "canary-value").is_empty());
}
