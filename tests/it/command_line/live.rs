//! Generated lines give the same in a session as in one shell that lives through them all.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::home_with;
use crate::support::{finish, rc_of, seeded};

const POSIX_RC: &str = r#"export e1=rc; v1=rc; l1=(a b); alias a1='echo rc'
f1() { echo "a function of the start-up, which is long enough to get a file of its own in bash: $v1"; }"#;
const FISH_RC: &str = "set -gx e1 rc; set -g v1 rc; set -g l1 a b; alias a1 'echo rc'; function f1; echo rc $v1; end";

/// For bash and zsh, and for fish. `N` becomes a digit, and `T` a quoted text.
const STEPS: &[(&str, &str)] = &[
    ("export eN=T", "set -gx eN T"),
    ("unset eN", "set -e eN"),
    ("vN=T", "set vN T"),
    ("vN=$vN$eN", "set vN \"$vN$eN\""),
    ("export vN", "set -gx vN \"$vN\""),
    ("typeset +x eN", "set -gu eN \"$eN\""),
    ("unset vN", "set -e vN"),
    ("lN+=(T)", "set -a lN T"),
    ("unset lN", "set -e lN"),
    ("fN() { echo T \"$vN\"; }", "function fN; echo T \"$vN\"; end"),
    ("unset -f fN", "functions -e fN"),
    ("alias aN='echo N'", "alias aN 'echo N'"),
    ("unalias aN", "functions -e aN"),
    ("cd ~/dN", "cd ~/dN"),
    ("cd ~/link", "cd ~/link"),
    ("cd -", "cd -"),
    ("pushd ~/dN", "pushd ~/dN"),
    ("popd", "popd"),
    ("PATH=/pN:$PATH", "set -p PATH /pN"),
    ("PATH=$PATH:/pN", "set -a PATH /pN"),
    ("umask 0N7", "umask 0N7"),
    ("fN", "fN"),
    ("aN", "aN"),
];
const TEXTS: &[&str] = &["''", "'a b'", "\"it's\"", "'$(x) `y` \"z\"'", "'two\nlines'", "'é*'"];
const SHOW: &str = r#"echo "$PWD"; printf '<%s>' "$v1" "$v2" "$e1" "$e2" LISTS; umask; dirs
f1; f2; a1; a2; printenv e1 e2 v1 v2 PATH; echo"#;

fn lines(is_fish: bool) -> impl Strategy<Value = Vec<String>> {
    let step = (0..STEPS.len(), 1..3_u8, 0..TEXTS.len()).prop_map(move |(step, number, text)| {
        let step = if is_fish { STEPS[step].1 } else { STEPS[step].0 };
        step.replace('N', &number.to_string()).replace("PATH", "@").replace('T', TEXTS[text]).replace('@', "PATH")
    });
    prop::collection::vec(prop::collection::vec(step, 1..4).prop_map(|steps| steps.join("; ")), 4..9)
}

fn compare(shell: &str) {
    let Some(home) = home_with(shell, POSIX_RC, FISH_RC) else { return };
    home.sh("mkdir d1 d2; ln -s d2 link");
    let is_fish = shell == "fish";
    let show = SHOW.replace("LISTS", if is_fish { "$l1 $l2" } else { r#""${l1[@]}" "${l2[@]}""# });
    let flags: &[&str] = match shell {
        "bash" => &["--norc", "-O", "expand_aliases"],
        "zsh" => &["-f"],
        _ => &["--no-config"],
    };
    let vars = home.vars(&[]);
    let check = |mut lines: Vec<String>| {
        lines.insert(0, "cd ~/d1".into());
        lines.insert(lines.len() / 2, show.clone());
        lines.push(show.clone());
        home.envrig(&["session", "end", "s"]).ok();
        let mut in_a_session = String::new();
        for line in &lines {
            in_a_session += &home.envrig_alone(&["run", "--session", "s", "-c", line]).out;
        }
        // Like a typed line, each is read whole before it runs.
        let each =
            if is_fish { "for __line in $argv; eval $__line; end" } else { r#"for __line; do eval "$__line"; done"# };
        let script = format!("source ~/{}; {each}", rc_of(shell));
        let mut live = home.command(&home.env["SHELL"]);
        live.envs(&vars).args(flags).args(["-c", &script]).args((!is_fish).then_some(shell)).args(&lines);
        prop_assert_eq!(in_a_session, finish(&mut live).out);
        Ok(())
    };
    TestRunner::new(ProptestConfig { max_shrink_iters: 40, ..seeded(16) }).run(&lines(is_fish), check).unwrap();
}

#[test]
fn in_bash() {
    compare("bash");
}

#[test]
fn in_zsh() {
    compare("zsh");
}

#[test]
fn in_fish() {
    compare("fish");
}
