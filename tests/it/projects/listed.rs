//! A decision covers the Nix files and the pixi manifest that it listed.

use super::{GIT, allow, pixi, quietly};
use crate::providers::{codes, home_with, resolve, shell_nix, value};
use crate::support::need;

#[test]
fn a_file_that_arrives_later_waits_and_the_rest_goes_on() {
    let nix = shell_nix(r#"B = "2"; shellHook = "echo >>@STARTS@";"#);
    let in_pyproject = pixi::manifest("").replace('[', "[tool.pixi.").replace("= [tool.pixi.", "= [");
    for (file, text) in [("shell.nix", nix), ("pixi.toml", pixi::manifest("")), ("pyproject.toml", in_pyproject)] {
        let home = home_with(&[need!("direnv"), need!("nix"), need!("pixi")]);
        home.write("app/.envrc", "export A=1").write("app/pyproject.toml", "[project]\nname = 'app'\n");
        home.write("app/setup.sh", "echo >>@STARTS@; export B=2");
        allow(&home, &[]);
        home.write(&format!("app/{file}"), &text);
        let environment = resolve(&home, "app");
        assert_eq!((value(&environment, "A"), value(&environment, "B"), home.starts()), (Some("1"), None, 0));
        let warning = environment.diagnostics()[0].to_string();
        assert!(warning.contains(file) && warning.contains("envrig allow"), "{warning}");
        allow(&home, &[]);
        assert_eq!(value(&resolve(&home, "app"), "B"), Some("2"), "{file}");
    }
}

#[test]
fn a_new_flake_does_not_take_the_place_of_a_listed_shell_nix() {
    let home = home_with(&[need!("nix")]);
    allow(home.write("app/shell.nix", &shell_nix(r#"A = "1";"#)), &[]);
    let environment = resolve(home.write("app/flake.nix", "throw \"evaluated\""), "app");
    assert_eq!((value(&environment, "A"), codes(&environment)), (Some("1"), vec!["project-blocked"]));
}

#[test]
fn a_listed_file_stays_listed_across_branches_and_worktrees() {
    let home = home_with(&[need!("nix"), need!("git")]);
    home.write("app/shell.nix", &shell_nix(r#"A = "1";"#));
    home.sh(&format!("cd app; git init -q; git add .; {GIT} commit -qm one"));
    allow(&home, &[]);
    home.sh(&format!("cd app; git checkout -qb bare; git rm -q shell.nix; {GIT} commit -qm two; git checkout -q -"));
    home.sh("cd app; git worktree add -q ../other bare; '@ENVRIG@' allow -C ../other");
    assert_eq!(quietly(&home, "app", "A").as_deref(), Some("1"));
    home.sh("mv app/shell.nix aside; '@ENVRIG@' allow -C app; mv aside app/shell.nix");
    assert_eq!(codes(&resolve(&home, "app")), ["project-blocked"]);
}

#[test]
fn a_decision_without_a_list_keeps_nix_and_a_damaged_list_allows_nothing() {
    let home = home_with(&[need!("nix"), need!("pixi")]);
    allow(&home, &["--dotenv"]);
    home.write("app/shell.nix", &shell_nix(r#"A = "1";"#)).write("app/pixi.toml", &pixi::manifest(""));
    home.write("app/.env", "B=1").sh("cd .local/state/envrig/trust; ls *.grant >~/name; rm *.grant");
    let environment = resolve(&home, "app");
    assert_eq!(["A", "B", "PIXI_PROJECT_NAME"].map(|name| value(&environment, name)), [Some("1"), None, None]);
    assert!(environment.diagnostics()[0].message().contains("pixi.toml"));
    home.sh("echo envrig-gr >.local/state/envrig/trust/$(cat name)");
    let environment = resolve(&home, "app");
    assert_eq!((value(&environment, "A"), codes(&environment)), (None, vec!["trust-record-unreadable"]));
    allow(&home, &[]);
    assert_eq!(value(&resolve(&home, "app"), "A"), Some("1"));
}
