//! A hook may run a folder's own code, so it waits for `allow`.

use super::{allow, home_with, value};
use crate::support::Home;

fn home() -> Option<Home> {
    let home = home_with("zsh", "chpwd() { if [[ -f .venv/bin/activate ]]; then source .venv/bin/activate; fi }")?;
    for folder in ["app", "app/clone", "download"] {
        home.write(&format!("{folder}/.venv/bin/activate"), "echo $PWD >>~/ran; export VIRTUAL_ENV=$PWD/.venv\n");
    }
    home.write("app/clone/.git/HEAD", "");
    Some(home)
}

#[track_caller]
fn assert_waits(home: &Home, folder: &str) {
    let output = home.envrig(&["env", "--strict", "--json", "-C", folder]).json();
    assert_eq!(output["diagnostics"][0]["code"], "hooks-not-allowed", "{folder}");
    assert!(!home.sh("cat ran 2>/dev/null || true").contains(folder), "{folder}");
}

#[test]
fn nothing_runs_until_it_is_allowed_and_a_denial_is_silent() {
    let Some(home) = home() else { return };
    assert_waits(&home, "app");
    let said = home.envrig(&["doctor", "-C", "app"]).out;
    assert!(said.contains("hooks did not run") && said.contains("envrig allow"), "{said}");
    let listed = home.envrig(&["allow", "-C", "app/src"]).ok().out;
    assert!(listed.contains("Allowed ~/app\n") && listed.contains(".venv/bin/activate  hooks"), "{listed}");
    assert!(!home.join("ran").exists());
    assert_eq!(value(&home, "app", "VIRTUAL_ENV"), home.fill("@HOME@/app/.venv"));
    home.envrig(&["deny", "-C", "app"]).ok();
    assert_eq!(value(&home, "app", "VIRTUAL_ENV"), "");
}

#[test]
fn a_decision_covers_neither_another_repository_nor_all_of_the_home_folder() {
    let Some(home) = home() else { return };
    allow(&home, "app");
    allow(&home, ".");
    assert_waits(&home, "app/clone");
    assert_waits(&home, "download");
}

#[test]
fn allowing_a_project_outranks_an_earlier_denial_of_the_subfolder() {
    let Some(home) = home() else { return };
    home.sh("mv app/.venv away; @ENVRIG@ deny -C app/src; mv away app/.venv");
    allow(home.write("app/src/.venv/bin/activate", "export VIRTUAL_ENV=own"), "app/src");
    assert_eq!(value(&home, "app/src", "VIRTUAL_ENV"), "own");
}
