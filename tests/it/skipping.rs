//! The test runner itself: a test that lacks its tool never passes.

use std::process::Command;

use crate::support::{Output, finish};

/// Runs a test that needs direnv, with nothing on PATH.
fn without_tools(variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(crate::runner::this_program());
    command
        .args(["--exact", "providers::direnvs_layer_is_what_direnv_exec_gives"])
        .env_clear()
        .envs(variables.iter().copied());
    finish(command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()))
}

#[test]
fn a_test_without_its_tool_is_ignored_and_in_ci_fails() {
    let skipped = without_tools(&[]).ok().out;
    assert!(skipped.contains("needs direnv") && skipped.contains("0 passed; 0 failed; 1 ignored"), "{skipped}");
    let in_ci = without_tools(&[("CI", "true")]);
    assert!(in_ci.status == Some(101) && in_ci.out.contains("1 failed"), "{in_ci:?}");
}
