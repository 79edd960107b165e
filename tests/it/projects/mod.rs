//! What an allowed project gets by default, and what it gets only when asked.

mod dotenv;
mod listed;
mod mise;
pub mod pixi;
mod venv;

use crate::support::Home;

const GIT: &str = "git -c user.name=t -c user.email=t@example.org";

/// Runs `envrig allow` in `app`, and returns what it prints.
#[track_caller]
fn allow(home: &Home, flags: &[&str]) -> String {
    let output = home.envrig(&[&["allow", "-C", "app"], flags].concat()).ok();
    assert_eq!(output.err, "");
    output.out
}

/// A variable in a folder, where `--strict` passes and nothing warns.
#[track_caller]
fn quietly(home: &Home, folder: &str, name: &str) -> Option<String> {
    let output = home.envrig(&["run", "--strict", "-C", folder, "--", "/usr/bin/env", "-0"]).ok();
    assert_eq!(output.err, "");
    crate::support::parse_env(&output.bytes).get(name).map(|value| value.to_string_lossy().into_owned())
}

fn findings(home: &Home, folder: &str) -> Vec<String> {
    let report = home.envrig(&["doctor", "--json", "-C", folder]).json();
    report["findings"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
}
