//! `run --agent`: nothing that is meant for a person trips a model's line.

use super::{SHELLS, home_with};
use crate::support::terminal::Terminal;
use crate::support::{binary, need};

#[test]
fn aliases_that_hide_a_program_and_strict_options_are_off() {
    for shell in SHELLS {
        let aliases = "alias rm='rm -i'; alias cat='echo pager'; alias hi='echo hello'";
        let Some(home) = home_with(shell, &format!("set -o noclobber; {aliases}"), aliases) else { continue };
        home.write("a", "old\n").write("b", "").write("sourced", "cat a\n");
        let run = |line| home.envrig(&["run", "--agent", "-c", line]).ok().out;
        assert_eq!(run("echo new >a; cat a; rm b; hi"), "new\nhello\n", "{shell}");
        assert_eq!(run("source ./sourced"), "new\n", "{shell}");
        assert!(!home.join("b").exists(), "{shell}");
        if shell != "fish" {
            assert_eq!(run("echo page?x=1 ===="), "page?x=1 ====\n", "{shell}");
        }
    }
}

#[test]
fn no_editor_or_pager_opens_unless_set_names_one() {
    need!("git");
    let Some(home) = home_with("bash", "export EDITOR=~/stuck GIT_EDITOR=~/stuck OWN_PAGER=~/stuck", "") else {
        return;
    };
    home.write("stuck", "#!/bin/sh\nexit 1\n");
    home.write(
        ".gitconfig",
        "[user]\nname = T\nemail = t@example.invalid\n[core]\neditor = ~/stuck\naskpass = ~/stuck\n",
    );
    home.sh("git init -q; git commit -q --allow-empty -m one");
    let with =
        |options: &[&str], line| home.envrig(&[&["run", "--agent", "--session", "s"], options, &["-c", line]].concat());
    let amend = "git commit -q --allow-empty --amend && echo amended | $OWN_PAGER";
    with(&[], "export GIT_EDITOR=~/stuck").ok();
    assert_eq!(with(&[], amend).ok().out, "amended\n");
    assert_eq!(with(&["--set", "GIT_EDITOR=false"], amend).status, Some(1));
    let asked = with(&[], r"printf 'protocol=https\nhost=example.invalid\n\n' | git credential fill");
    assert!(asked.err.contains("terminal prompts disabled") && !asked.err.contains("stuck"), "{asked:?}");
}

#[test]
fn no_password_prompt_reaches_the_callers_terminal() {
    let Some(home) = home_with("bash", "", "") else { return };
    let line = r#"if (: </dev/tty) 2>/dev/null || [ -t 0 ]; then echo "has $1"; else echo "lacks $1"; fi"#;
    let script = r#""$0" run -c "$1" sh plain; "$0" run --agent -c "$1" sh agent; echo "the end""#;
    let mut command = home.command("/bin/sh");
    command.args(["-c", script]).arg(binary()).arg(line);
    Terminal::open(&mut command).wait_until(|screen| screen.contains("has plain") && screen.contains("lacks agent"));
}

#[test]
fn a_warning_is_printed_once_for_a_session() {
    let Some(home) = home_with("zsh", "", "") else { return };
    home.write("a/mise.toml", "").write("b/.envrc", "");
    let warnings =
        |session, line| home.envrig(&["run", "--agent", "--session", session, "-c", line]).ok().err.lines().count();
    let lines = ["cd a", "true", "cd ../b", "cd ../a", "cd ../b"];
    assert_eq!(lines.map(|line| warnings("one", line)), [1, 0, 1, 0, 0]);
    assert_eq!(warnings("two", "cd a"), 1);
}
