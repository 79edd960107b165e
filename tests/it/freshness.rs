//! A second call starts no shell, and still never gives an old answer.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{Home, eventually, find, finish, installed, need, next_line, seeded, with_enough_time};

/// Checks that `A` is `one` and then cached, and that it is `two` after the script `change`.
#[track_caller]
fn assert_follows(shell: &str, rc: &str, set_up: &str, change: &str) {
    let Some(program) = find(shell) else { return };
    let home = Home::new(program);
    let file = crate::support::rc_of(shell);
    let count = if shell == "nu" { "\"\\n\" | save --append @STARTS@" } else { "echo x >> @STARTS@" };
    home.write(file, &format!("{count}\n{rc}\n")).sh(set_up);
    assert_eq!(home.var("A").as_deref(), Some("one"), "{shell}: {rc}");
    let starts = home.starts();
    home.sh(&format!("touch {file} notes.txt; mkdir -p Downloads; echo ls >>.bash_history"));
    assert_eq!((home.var("A").as_deref(), home.starts()), (Some("one"), starts), "{shell}: {rc}");
    home.sh(change);
    assert_eq!(home.var("A").as_deref(), Some("two"), "{shell}: {rc}");
}

/// Prints `~/data`, by a name that no text shows.
const OPAQUE: &str = "#!/bin/sh\ncat \"$(echo \"atad/$(echo ~ | rev)\" | rev)\"\n";
const TOKEN: (&str, &str) = ("mkdir d; echo one >d/token", "echo two >d/token");
const SOURCED: (&str, &str) = ("mkdir d; echo export A=one >d/a.sh", "echo export A=two >d/a.sh");
const JOINS: (&str, &str) = (SOURCED.0, "echo export A=two >d/b.sh");

#[test]
fn posix_shells_follow_what_is_read_tested_and_listed() {
    let cases = [
        ("export A=$(cat ~/d/token)", TOKEN),
        ("export A=$(cd d && head -n 1 token)", TOKEN),
        ("folder=~/d; read -r A <\"$folder/token\"; export A", TOKEN),
        ("load() { while read -r A; do break; done <\"$1\"; }; load ~/d/token 2>/dev/null; export A", TOKEN),
        ("export A=\"$(tr -d x <~/d/token)\"", TOKEN),
        (". \"${PLACE:-$HOME/d}/a.sh\"", SOURCED),
        ("eval \"$(cat d/a.sh)\"", SOURCED),
        ("for f in \"$HOME\"/d/*.sh; do . \"$f\"; done", JOINS),
        (". ~/.zsh_history", ("echo export A=one >.zsh_history", "echo export A=two >.zsh_history")),
        (
            "wc -l ~/.bash_history; export A=$(cat ~/deploy_history)",
            ("echo one >deploy_history; touch .bash_history", "echo two >deploy_history"),
        ),
        (
            "setopt nullglob; for f in ~/d*/b.sh ~/d*/none; do [ -f \"$f\" ] && . \"$f\"; done; export A=${A:-one}",
            ("mkdir d", JOINS.1),
        ),
        ("for f in ~/d/tok*; do read -r A <\"$f\"; done; export A", TOKEN),
        ("export A=one; [ ! -d ~/x/y ] || A=two", ("true", "mkdir -p x/y")),
        ("export A=one; [ ! -s ~/flag ] || A=two", ("touch flag", "echo >flag")),
        ("export A=$(ls ~/d | tail -n 1)", ("mkdir d; touch d/one", "touch d/two")),
        ("export A=$(readlink ~/current)", ("ln -s one current", "ln -sf two current")),
        (
            "PATH=~/d:$PATH; export A=$(tool)",
            ("mkdir d; printf '#!/bin/sh\\necho one' >d/tool; chmod +x d/tool", "sed -i.old s/one/two/ d/tool"),
        ),
        (
            "PATH=~/d:$PATH; export A=one; [ ! -x \"$(command -v tool)\" ] || A=two",
            ("mkdir d; touch d/tool", "chmod +x d/tool"),
        ),
    ];
    for shell in ["bash", "zsh", "dash"] {
        for (rc, (set_up, change)) in cases {
            // Without a trace, the folder after a `cd` is not known.
            if shell != "dash" || !rc.contains("cd d") {
                assert_follows(shell, rc, set_up, change);
            }
        }
    }
}

#[test]
fn traced_shells_follow_names_that_only_running_tells() {
    for shell in ["bash", "zsh"] {
        assert_follows(shell, ". \"$(echo ~/d)/a.sh\"", SOURCED.0, SOURCED.1);
        assert_follows(shell, "for f in \"$(echo ~/d)\"/*.sh; do . \"$f\"; done", JOINS.0, JOINS.1);
        assert_follows(shell, "files=(~/d/*.sh); for f in \"${files[@]}\"; do . \"$f\"; done", JOINS.0, JOINS.1);
        assert_follows(shell, "set +x; PS4=; . ~/d/a.sh", SOURCED.0, SOURCED.1);
    }
    assert_follows("zsh", "exec 2>$TMPDIR/log; d=~/d; export A=$(<$d/token)", TOKEN.0, TOKEN.1);
    assert_follows(
        "zsh",
        "fpath=(~/d $fpath); autoload pick; pick",
        "mkdir d; echo export A=one >d/pick",
        "echo export A=two >d/pick",
    );
    assert_follows("fish", "set -gx A (cat (echo ~/d)/token)", TOKEN.0, TOKEN.1);
    assert_follows("fish", "set d ~/d; read -gx A <$d/token", TOKEN.0, TOKEN.1);
    assert_follows("fish", "for f in ~/d/*.sh; source $f; end", JOINS.0, JOINS.1);
}

#[test]
fn scanned_shells_follow_sourced_files() {
    let shells = [
        ("ksh", ". ~/more", "export A=one"),
        ("tcsh", "set name = more\nif ( -f ~/$name ) source ~/$name", "setenv A one"),
        ("nu", "source ~/more", "$env.A = \"one\""),
        ("nu", "$env.A = (open --raw ($env.HOME | path join more) | str trim)", "one"),
        ("pwsh", "$env:A = Get-Content \"$HOME/more\"", "one"),
        ("elvish", "eval (slurp < ~/more)", "set-env A one"),
        ("xonsh", "source ~/more.xsh", "$A = \"one\""),
    ];
    for (shell, rc, more) in shells {
        let file = if shell == "xonsh" { "more.xsh" } else { "more" };
        assert_follows(shell, rc, &format!("echo '{more}' >{file}"), &format!("sed -i.old s/one/two/ {file}"));
    }
}

#[test]
fn each_launch_that_matters_has_its_own_answer() {
    let mut home = Home::new(need!("bash"));
    home.write(".bash_profile", "echo >>@STARTS@\nexport A=${profile:-none}\n");
    for (profile, request, starts) in [("one", "1", 2), ("two", "1", 4), ("one", "2", 4), ("two", "3", 4)] {
        let vars = home.set("profile", profile).set("REQUEST", request).vars(&[]);
        assert_eq!(
            (vars["A"].to_str(), vars["REQUEST"].to_str(), home.starts()),
            (Some(profile), Some(request), starts)
        );
    }
}

#[test]
fn an_edit_during_the_probe_is_not_missed() {
    let home = Home::new(need!("bash"));
    home.write("more", "export A=1\n")
        .write("wait", "#!/bin/sh\necho >>@STARTS@; until [ -e ~/go ]; do sleep 0.02; done\n");
    home.write(".bash_profile", ". ~/more\n~/wait\n");
    std::thread::scope(|scope| {
        scope.spawn(|| home.var("A"));
        eventually("the probe has read the file", || home.starts() > 0);
        home.write("more", "export A=2\n").write("go", "");
    });
    assert_eq!(home.var("A").unwrap(), "2");
}

#[test]
fn what_the_start_up_writes_itself_costs_no_second_probe() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "echo >>@STARTS@\necho export A=$$ >~/.agent\nsource ~/.agent\n");
    assert_eq!((home.var("A"), home.starts()), (home.var("A"), 2));
}

#[test]
fn a_hang_is_paid_for_once_and_the_last_good_result_stands() {
    let zsh = need!("zsh");
    let run = |home: &Home| home.envrig(&["run", "--", "printenv", "A"]).ok();
    let (home, first) = with_enough_time(|seconds| {
        let home = Home::new(&zsh);
        assert_eq!(home.write(".zshrc", "export A=good\n").var("A").unwrap(), "good");
        home.write(".zshrc", "echo >>@STARTS@\nsleep 600\n").settings(&format!("shell.timeout = {seconds}"));
        let first = run(&home);
        (home.starts() > 0).then_some((home, first))
    });
    for output in [first, run(&home)] {
        assert!(output.out == "good\n" && output.err.contains("last good result") && home.starts() == 1, "{output:?}");
    }
    assert_eq!(home.settings("").write(".zshrc", "export A=mended\n").var("A").unwrap(), "mended");
}

#[test]
fn reload_sees_what_no_file_shows_for_every_launcher() {
    let mut home = Home::new(need!("dash"));
    home.write(".profile", "export A=$(~/vault)").write("vault", OPAQUE).write("data", "one");
    let reload = &mut home.command(crate::support::binary());
    home.env.remove("XDG_RUNTIME_DIR");
    assert_eq!([home.var("A"), home.write("data", "two").var("A")].map(Option::unwrap), ["one", "one"]);
    finish(reload.arg("reload")).ok();
    assert_eq!(home.var("A").unwrap(), "two");
}

#[test]
fn an_aged_result_is_refreshed_by_a_process_that_is_not_the_commands_child() {
    let home = Home::new(need!("dash"));
    home.write(".profile", "sleep 0.4; export A=$(~/vault)").write("vault", OPAQUE).write("data", "one");
    assert_eq!(home.settings("cache.recheck = 0").var("A").unwrap(), "one");
    let script = format!("{} -A -o ppid= >~/parents; echo $$ $A", need!("ps").display());
    let output = home.write("data", "two").envrig(&["run", "--", "sh", "-c", &script]).ok();
    let (pid, value) = output.out.split_once(' ').unwrap();
    let children = home.sh("cat parents").lines().filter(|parent| parent.trim() == pid).count();
    assert_eq!((value, children), ("one\n", 1), "the only child is ps itself");
    eventually("the refresh arrives", || home.var("A").unwrap() == "two");
}

#[test]
fn the_watch_command_prints_a_line_for_each_change() {
    let home = Home::new(need!("bash"));
    let mut child =
        home.write(".bash_profile", "export A=canary").command(crate::support::binary()).arg("watch").spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    assert!(next_line(&mut stdout).contains(r#""event":"start""#));
    home.write("new", "export A=canary2").sh("mv new .bash_profile");
    let line = next_line(&mut stdout);
    assert!(line.contains(r#""changed":["A"]"#) && !line.contains("canary"), "{line}");
    drop(stdout);
    eventually("the watch ends with its reader", || child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}

#[test]
fn after_any_edits_the_cached_answer_equals_a_fresh_probes() {
    const RC: &str = r#"
for f in ~/d/*.sh; do [ -r "$f" ] && . "$f"; done
[ -f ~/local ] && . ~/local
[ -d ~/sdk ] && export SDK=1
export TOKEN="$(cat ~/token 2>/dev/null)"
name=alias; if [ -s ~/$name ]; then read -r ALIAS <~/$name; export ALIAS; fi
PATH=~/bin:$PATH
command -v tool >/dev/null && export TOOL="$(tool)"
"#;
    let file = prop::sample::select(
        &["d/a.sh", "d/b.sh", "d/c.txt", "local", "sdk/x", "token", "alias", "bin/tool", "other"][..],
    );
    let edit = (file, 0..7usize, 0..3u8).prop_map(|(file, action, n)| {
        let write = format!("printf '%s\\n' '#!/bin/sh' 'export V{}={n}; echo {n}' >new; chmod +x new", file.len());
        let steps = [
            format!("{write}; mv new {file}"),
            format!("{write}; touch {file}; touch -r {file} new; cat new >{file}; touch -r new {file}"),
            format!("{write}; mv new store{n}; ln -sf ~/store{n} {file}"),
            format!("rm -f {file}"),
            format!("touch {file}"),
            format!("[ ! -e {file} ] || chmod {} {file}", ["600", "700", "200"][usize::from(n)]),
            "rm -rf sdk d".to_owned(),
        ];
        format!("mkdir -p d bin \"$(dirname {file})\"; {}", steps[action])
    });
    for shell in installed(&["bash", "zsh", "dash"]) {
        let property = |edits: Vec<String>| {
            let mut home = Home::new(&shell);
            home.write(".profile", RC).write(".zshrc", &format!("setopt nullglob\n{RC}"));
            let cached = home.builder().build().unwrap();
            let elsewhere = home.root.path().join("tools");
            let fresh = home
                .set("XDG_RUNTIME_DIR", &elsewhere)
                .set("XDG_CACHE_HOME", elsewhere.join("cache"))
                .builder()
                .refresh_in_background(false)
                .build()
                .unwrap();
            for edit in edits {
                home.sh(&edit);
                fresh.clear_cache().unwrap();
                let [cached, fresh] = [&cached, &fresh]
                    .map(|rig| rig.resolve(&home.path).unwrap().export_changes(envrig::Format::Sh).bytes);
                prop_assert_eq!(String::from_utf8(cached).unwrap(), String::from_utf8(fresh).unwrap());
            }
            Ok(())
        };
        TestRunner::new(seeded(5)).run(&prop::collection::vec(&edit, 10..24), property).unwrap();
    }
}
