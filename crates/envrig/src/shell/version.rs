//! Asking a program its version, briefly.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::{family, named};
use crate::model::vars::Vars;
use crate::sys::process::output;

/// How much of each stream is kept.
const OUTPUT_LIMIT: usize = 64 << 10;

/// Runs a program apart from the host's terminal, and returns its stdout and then its stderr if it ends with success.
pub(crate) fn ask(program: &Path, arguments: &[&str], env: &Vars, folder: &Path, timeout: Duration) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(env.iter()).current_dir(folder);
    let mut output = output::run(command, Instant::now() + timeout, OUTPUT_LIMIT).ok()?;
    output.stdout.truncate(OUTPUT_LIMIT);
    output.stderr.truncate(OUTPUT_LIMIT);
    output.succeeded.then(|| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// A shell's short version number, such as `5.2.15`. No start-up file is read. `None` for a shell that cannot tell.
pub(crate) fn of_shell(program: &Path, env: &Vars, folder: &Path, timeout: Duration) -> Option<String> {
    let real = std::fs::canonicalize(program).ok();
    let arguments = shell_question(program).or_else(|| shell_question(&real?))?;
    let mut env = env.clone();
    env.remove("ENV");
    number_in(&ask(program, arguments, &env, folder, timeout)?)
}

fn shell_question(program: &Path) -> Option<&'static [&'static str]> {
    let name = family(program);
    named(&name)?.version_arguments(&name)
}

/// The first dotted number in a text.
fn number_in(text: &str) -> Option<String> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|run| run.trim_matches('.'));
    runs.into_iter().find(|run| run.contains('.') && run.len() <= 32).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_is_found_in_each_shells_words() {
        for (text, number) in [
            ("GNU bash, version 5.2.15(1)-release (x86_64-pc-linux-gnu)", Some("5.2.15")),
            ("zsh 5.9 (x86_64-apple-darwin23.0)", Some("5.9")),
            ("Version AJM 93u+m/1.0.4 2022-10-22", Some("1.0.4")),
            ("\r\nMicrosoft Windows [Version 10.0.22631.4460]\r\n", Some("10.0.22631.4460")),
            ("Unknown option 1. Try again.", None),
        ] {
            assert_eq!(number_in(text).as_deref(), number);
        }
    }

    #[cfg(unix)]
    #[test]
    fn output_is_bounded_and_only_success_counts() {
        let env = Vars::from_iter([("PATH", "/usr/bin:/bin")]);
        let run = |script, timeout| ask("/bin/sh".as_ref(), &["-c", script], &env, "/".as_ref(), timeout);
        let patience = Duration::from_secs(60);
        assert_eq!(run("echo err >&2; echo out", patience).as_deref(), Some("out\nerr\n"));
        assert_eq!(run("echo out; exit 1", patience), None);
        assert_eq!(run("head -c 300000 /dev/zero", patience).map(|text| text.len()), Some(OUTPUT_LIMIT));
        assert_eq!(run("sleep 600 & echo out", patience).as_deref(), Some("out\n"));
        assert_eq!(run("echo out; sleep 600", Duration::from_millis(50)), None);
    }
}
