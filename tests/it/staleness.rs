//! Programs that the start-up runs, values that die, races, and launches that can share a result.

use crate::support::{Home, eventually, installed, need, need_or_continue};

/// Prints `~/store`, by a name that no text shows.
const VAULT: &str = "#!/usr/bin/perl\nopen F, $ENV{HOME} . '/' . reverse 'erots'; print <F>;\n";

fn counting(shell: &std::path::Path, rc: &str) -> Home {
    Home::with_rc(shell, &format!("echo >>@STARTS@\n{rc}\n"))
}

fn unwatched(home: &Home, name: &str) -> Vec<String> {
    serde_json::from_value(home.envrig(&["why", name, "--json"]).json()["unwatched_programs"].take()).unwrap()
}

#[test]
fn a_program_that_cannot_be_seen_into_is_named_for_the_value_on_its_line() {
    let posix =
        "export PLAIN=$(cat ~/plain)\nexport A=\"Bearer $(~/vault)\"\neval \"export B=$(~/vault)\"\nexport AFTER=1";
    let fish = "set -gx PLAIN (cat ~/plain)\nset -gx A Bearer(~/vault)\neval set -gx B (~/vault)\nset -gx AFTER 1";
    for (shell, rc) in [("bash", posix), ("zsh", posix), ("fish", fish)] {
        let home = counting(&need_or_continue!(shell), rc);
        home.write("vault", VAULT).write("store", "one").write("plain", "text");
        for name in ["A", "B"] {
            assert_eq!(unwatched(&home, name), ["vault"], "{shell}: {name}");
        }
        assert_eq!([unwatched(&home, "PLAIN"), unwatched(&home, "AFTER")].concat(), [""; 0], "{shell}");
        assert!(home.envrig(&["why", "A"]).ok().out.contains("cache.watch"));
    }
}

#[test]
fn the_setting_cache_watch_names_further_inputs() {
    let home = counting(&need!("bash"), "export A=$(~/vault)");
    assert_eq!(home.write("vault", VAULT).write("store", "one").var("A").unwrap(), "one");
    assert_eq!(home.write("store", "two").var("A").unwrap(), "one");
    assert_eq!(home.settings("cache.watch = ['~/sto*']").var("A").unwrap(), "two");
    let starts = home.starts();
    assert_eq!((home.var("A").unwrap().as_str(), home.starts()), ("two", starts));
    assert_eq!(home.write("store", "three").var("A").unwrap(), "three");
    let refused = home.settings("cache.watch = ['store']").envrig(&["env"]);
    assert!(refused.status == Some(125) && refused.err.contains("`~/`"), "{refused:?}");
}

#[test]
fn the_usual_places_of_any_programs_settings_are_watched_but_not_its_notes() {
    let tool = "#!/usr/bin/perl\nopen L, '>>', \"$ENV{HOME}/.tool/log\"; print L 1;\n\
        for (glob \"~/.toolrc ~/.config/tool/* ~/given/*\") { open F, $_; print <F> }\n";
    let home = counting(&need!("bash"), "export A=$(~/bin/tool ~/given)");
    home.write("bin/tool", tool).write(".tool/log", "").write("given/0", "");
    assert_eq!(home.var("A").unwrap(), "");
    for (file, wanted) in [(".toolrc", "x"), (".config/tool/settings", "xx"), ("given/1", "xxx")] {
        assert_eq!(home.write(file, "x").var("A").unwrap(), wanted, "{file}");
    }
    let starts = home.starts();
    home.sh("bin/tool");
    assert_eq!((home.var("A").is_some(), home.starts()), (true, starts));
}

#[test]
fn a_library_too_long_to_read_has_its_settings_watched() {
    let home = Home::with_rc(&need!("dash"), ". ~/lib/editor.sh");
    let padding = "# a line of the library\n".repeat(50_000);
    home.write("lib/editor.sh", &format!("{padding}[ ! -f ~/.editorrc ] || . ~/.editorrc\n"));
    assert_eq!(home.var("A"), None);
    assert_eq!(home.write(".editorrc", "export A=1").var("A").unwrap(), "1");
}

#[test]
fn a_new_hidden_file_shows_in_a_folder_that_a_program_is_given() {
    let home = counting(&need!("bash"), "export A=$(~/pick ~/choices)");
    home.write("pick", "#!/usr/bin/perl\nopen F, qq($ARGV[0]/gcc/.default) and print <F>;\n");
    assert_eq!(home.write("choices/gcc/12", "").var("A").unwrap(), "");
    assert_eq!(home.write("choices/gcc/.DS_Store", "").write("choices/gcc/.default", "12").var("A").unwrap(), "12");
    let starts = home.starts();
    for litter in ["gcc/.DS_Store", ".DS_Store", "._gcc", "gcc/.#12", "gcc/.12.swp"] {
        home.write(&format!("choices/{litter}"), "new").vars(&[]);
        assert_eq!(home.starts(), starts, "{litter}");
    }
}

#[test]
fn what_git_includes_is_watched_and_its_hooks_share_one_probe() {
    let mut home = counting(&need!("zsh"), "export A=$(@TOOLS@/git config user.email)");
    home.link(&need!("git")).write(".gitconfig", "[include]\n\tpath = work/settings\n");
    assert_eq!(home.write("work/settings", "[user]\nemail = one\n").var("A").unwrap(), "one");
    assert_eq!(home.write("work/settings", "[user]\nemail = two\n").var("A").unwrap(), "two");
    let starts = home.starts();
    for date in ["@1 +0000", "@2 +0000"] {
        home.set("GIT_AUTHOR_DATE", date).set("GIT_INDEX_FILE", date).vars(&[]);
    }
    assert_eq!(home.starts(), starts);
}

#[test]
fn an_agent_that_has_ended_is_a_miss() {
    let home = counting(&need!("bash"), "eval \"$(@TOOLS@/keychain --quiet --eval --noask)\"");
    home.link(&need!("keychain")).link(&need!("ssh-agent"));
    let first = home.vars(&["--strict"]);
    assert_eq!(home.vars(&[])["SSH_AUTH_SOCK"], first["SSH_AUTH_SOCK"]);
    home.sh(&format!("kill {}", first["SSH_AGENT_PID"].to_str().unwrap()));
    eventually("the agent ends", || !std::path::Path::new(&first["SSH_AUTH_SOCK"]).exists());
    let second = home.vars(&[]);
    assert!(std::path::Path::new(&second["SSH_AUTH_SOCK"]).exists());
    // An agent hides its environment, so the home's own clean-up would miss it.
    home.sh(&format!("kill {}", second["SSH_AGENT_PID"].to_str().unwrap()));
    assert_eq!(Home::files_holding(&home.join(".cache"), first["SSH_AUTH_SOCK"].to_str().unwrap()).len(), 0);
}

#[test]
fn a_shells_own_folder_on_path_that_is_swept_away_is_a_miss() {
    let home = counting(&need!("bash"), "own=$TMPDIR/shell-$$; mkdir $own; export A=$own PATH=$own:$PATH");
    let first = home.var("A").unwrap();
    assert_eq!(home.var("A").unwrap(), first);
    std::fs::remove_dir(&first).unwrap();
    assert!(std::path::Path::new(&home.var("A").unwrap()).is_dir());
}

#[test]
fn a_file_that_is_saved_during_every_probe_leaves_no_old_value() {
    for shell in installed(&["bash", "zsh"]) {
        for reads in [". ~/values", "touch ~/values; . ~/values"] {
            // The editor is a program that envrig cannot see into. It saves once the file is read, twice in all.
            let home = counting(&shell, &format!("{reads}\nsleep 0.1\n~/editor"));
            let editor = "#!/usr/bin/perl\nexit if $ENV{A} > 2; open F, '>', $ENV{HOME} . '/' . reverse 'seulav';\n\
                print F 'export A=', $ENV{A} + 1;\n";
            home.write("editor", editor).write("values", "export A=1\n").var("A");
            assert_eq!(home.var("A").unwrap(), "3", "{shell:?}: {reads}");
        }
    }
}

#[test]
fn one_launchs_value_never_reaches_another() {
    for helper in [
        "#!/bin/sh\necho \"$TENANT\"\n",
        "#!/usr/bin/perl\nprint $ENV{reverse 'TNANET'};\n",
        "#!/usr/bin/perl\nprint lc $ENV{TENANT};\n",
    ] {
        let mut home = counting(&need!("bash"), "export A=$(~/helper)");
        home.write("helper", helper);
        for tenant in ["first", "second"] {
            assert_eq!(home.set("TENANT", tenant).var("A").unwrap(), tenant, "{helper}");
        }
    }
}

#[test]
fn a_launch_value_that_is_only_overwritten_is_no_input() {
    for (shell, rc) in [("bash", "export TOKEN=mine"), ("zsh", "export TOKEN=mine"), ("fish", "set -gx TOKEN mine")] {
        let mut home = counting(&need_or_continue!(shell), rc);
        // At its first start fish makes a file that it reads, which is then probed twice.
        home.vars(&[]);
        home.sh("@ENVRIG@ cache clear; : >@STARTS@");
        // The first launch has the very value, so its result holds no change to pass on.
        for (value, starts) in [("mine", 2), ("one", 4), ("two", 4)] {
            assert_eq!(
                (home.set("TOKEN", value).var("TOKEN").unwrap().as_str(), home.starts()),
                ("mine", starts),
                "{shell}"
            );
        }
    }
}

#[test]
fn a_shells_scratch_files_are_no_inputs() {
    for shell in installed(&["bash", "zsh"]) {
        let rc = "own=$XDG_RUNTIME_DIR/editor; mkdir -p $own; uname >$own/$$.out; read -r x <$own/$$.out\n\
            for old in $own/*; do [ -f $old ]; done\necho a >~/.note.$$; read -r y <~/.note.$$";
        let home = counting(&shell, rc);
        home.vars(&[]);
        home.sh("rm $XDG_RUNTIME_DIR/editor/* .note.*; touch $XDG_RUNTIME_DIR/editor/1.out");
        home.vars(&[]);
        assert_eq!(home.starts(), 2, "{shell:?}");
    }
}

#[test]
fn launches_that_need_their_own_probes_run_side_by_side() {
    // Each probe but the first waits until another is running too.
    let rc = "export A=$TENANT\n[ $A = 0 ] || perl -e 'open F, \">$ENV{TMPDIR}/$ENV{A}\"; select $x, $x, $x, 0.02 until @{[glob \"$ENV{TMPDIR}/*\"]} > 1'";
    let mut home = counting(&need!("bash"), rc);
    home.settings("shell.timeout = 60");
    home.set("TENANT", "0").vars(&["--strict"]);
    let rigs: Vec<_> = (1..=12)
        .map(|tenant| home.set("TENANT", tenant.to_string()).builder().refresh_in_background(false).build().unwrap())
        .collect();
    std::thread::scope(|scope| {
        for (tenant, rig) in (1..).zip(&rigs) {
            let folder = &home.path;
            scope.spawn(move || {
                assert_eq!(rig.resolve(folder).unwrap().get("A").unwrap().to_str(), Some(&*format!("{tenant}")))
            });
        }
    });
    assert_eq!(home.starts(), 14);
}

#[test]
fn an_unexported_value_that_is_tested_as_a_path_is_stored_nowhere_and_still_followed() {
    const SECRET: &str = "Zq8sEcReT7x9Kp2w";
    for shell in installed(&["bash", "zsh", "dash", "fish"]) {
        let rcs = if shell.ends_with("fish") {
            [
                format!("set t {SECRET}; set -gx A one; test -f $t; and set A two"),
                "read t <~/secret; set -gx A one; test -f $t; and set A two".into(),
            ]
        } else {
            [
                format!("t={SECRET}; export A=one; [ -f \"$t\" ] && A=two"),
                "read -r t <~/secret; export A=one; [ -f \"$t\" ] && A=two".into(),
            ]
        };
        // Without a trace, what `read` gives is not known.
        for rc in rcs.into_iter().take(if shell.ends_with("dash") { 1 } else { 2 }) {
            let home = counting(&shell, &rc);
            assert_eq!(home.write("secret", &format!("{SECRET}\n")).var("A").unwrap(), "one");
            assert!(!home.envrig(&["cache", "show"]).ok().out.contains(SECRET), "{shell:?}: {rc}");
            assert_eq!(Home::files_holding(&home.join(".cache"), SECRET).len(), 0, "{shell:?}: {rc}");
            assert_eq!(home.write(SECRET, "").var("A").unwrap(), "two", "{shell:?}: {rc}");
        }
    }
}

#[test]
fn what_nvms_untraced_look_ups_read_is_watched() {
    let home = Home::with_rc(&need!("zsh"), "export NVM_DIR=~/nvm\n. $NVM_DIR/nvm.sh\n");
    let nvm = r#"nvm_alias() { cat $NVM_DIR/alias/$1; }
        nvm_ls() { ls $NVM_DIR/versions/node | grep "^v$(nvm_alias default)" | tail -n 1; }
        nvm_process_parameters() { export NODE=$(nvm_ls); }
        nvm_process_parameters"#;
    home.write("nvm/nvm.sh", nvm).write("nvm/alias/default", "20");
    home.write("nvm/versions/node/v20.1/bin/node", "").write("nvm/versions/node/v22.1/bin/node", "");
    assert_eq!(home.var("NODE").as_deref(), Some("v20.1"));
    assert_eq!(home.write("nvm/alias/default", "22").var("NODE").as_deref(), Some("v22.1"));
    assert_eq!(home.write("nvm/versions/node/v22.2/bin/node", "").var("NODE").as_deref(), Some("v22.2"));
}

#[test]
fn a_start_up_whose_errors_go_to_a_file_is_followed_without_its_other_functions() {
    let rc = "echo >>@STARTS@\nexec 2>>~/errors.log\nprompt() { ls ~ }\nexport A=$(<~/a)\n";
    let home = Home::with_rc(&need!("zsh"), rc);
    assert_eq!(home.write("a", "one").var("A").as_deref(), Some("one"));
    let starts = home.starts();
    assert_eq!((home.write("new", "").var("A").as_deref(), home.starts()), (Some("one"), starts));
    assert_eq!(home.write("a", "two").var("A").as_deref(), Some("two"));
}

#[test]
fn a_scan_of_text_does_not_walk_the_disk_for_a_variable_that_it_takes_for_empty() {
    let rc = "versions() { local root=''; find \"$root\"/* -type d; find \"$root\"/ -name x; }\n[ -n \"$NEVER\" ] && versions\n";
    let home = Home::with_rc(&need!("dash"), rc);
    let environment = home.builder().build().unwrap().resolve(&home.path).unwrap();
    let mut listed = environment.layers()[0].inputs().filter(|(_, aspect)| *aspect == envrig::Aspect::Listing);
    assert_eq!(listed.find(|(folder, _)| folder.starts_with("/var") || folder.parent().is_none()), None);
}

#[test]
fn where_a_trace_breaks_off_the_text_is_read() {
    let mut home = counting(&need!("bash"), ". ~/library\ntrap : DEBUG\nread -r B <~/b; export B");
    home.set("ENVRIG_TEST_AS_MACOS", "1").write("a", "one").write("b", "one");
    home.write("library", "hook() { export A=$(cat ~/a); }\nPROMPT_COMMAND=hook\n");
    assert_eq!(home.var("A").as_deref(), Some("one"));
    assert_eq!(home.write("a", "two").var("A").as_deref(), Some("two"));
    assert_eq!(home.write("b", "two").var("B").as_deref(), Some("two"));
}

#[test]
fn a_launchs_value_that_bash_takes_for_a_glob_is_not_listed() {
    let mut home = counting(&need!("bash"), ": $PASSWORD; export A=1");
    assert_eq!(home.set("PASSWORD", "Xy7*k9mQ2z").var("A").as_deref(), Some("1"));
    let listed = home.envrig(&["cache", "show"]).ok().out;
    assert!(listed.contains(".bash_profile") && !listed.contains("k9mQ2z"), "{listed}");
}

#[test]
fn a_launchs_value_in_the_pattern_of_a_case_is_an_input() {
    let block = "case work in\n  home) export A=0 ;;\n  \"$PLACE\") export A=1 ;;\n  *) export A=2\nesac";
    for (shell, as_old_bash) in [("zsh", false), ("bash", false), ("bash", true)] {
        for rc in [block, "pick() {\n  . ~/block\n}\npick", "eval \"$(cat ~/block)\""] {
            let mut home = counting(&need_or_continue!(shell), rc);
            if as_old_bash {
                home.set("ENVRIG_TEST_AS_MACOS", "1");
            }
            home.write("block", block);
            for (place, wanted) in [("away", "2"), ("work", "1")] {
                assert_eq!(home.set("PLACE", place).var("A").unwrap(), wanted, "{shell} {as_old_bash}: {rc}");
            }
        }
    }
}

#[test]
fn a_new_file_in_the_home_is_a_miss_only_if_the_start_up_lists_it() {
    for shell in installed(&["bash", "zsh"]) {
        for (rc, misses) in [
            ("[[ -z $TERM || ( $TERM == * ) ]] && export A=1", false),
            ("if ls --color >/dev/null 2>&1; then export A=1; fi", false),
            ("export A=$(ls --version 2>&1)", false),
            ("ls --version >~/version 2>&1; export A=$(cat ~/version)", false),
            ("export A=$(echo ~/no*)", true),
        ] {
            let home = counting(&shell, rc);
            home.vars(&[]);
            home.write("notes", "").vars(&[]);
            assert_eq!(home.starts() > 2, misses, "{shell:?}: {rc}");
        }
    }
}

#[test]
fn zsh_is_asked_for_a_glob_whose_folder_no_step_shows() {
    for glob in ["files=(${folder}/*(N))", "local -a files=($folder/*(N))", "files=($folder/(#i)A*(N))"] {
        let rc = format!(
            "setopt extendedglob; zstyle :a folder ~/${{:-parts}}\n\
             load() {{\n  zstyle -s :a folder folder\n  {glob}\n  export A=$#files\n}}\nload"
        );
        let home = counting(&need!("zsh"), &rc);
        home.sh("mkdir parts");
        assert_eq!(home.var("A").unwrap(), "0", "{glob}");
        assert_eq!(home.write("parts/a", "").var("A").unwrap(), "1", "{glob}");
    }
}

#[test]
fn what_zshs_own_file_builtins_change_is_no_edit() {
    let home = counting(&need!("zsh"), "zmodload -F zsh/files b:zf_chmod\n[[ ~/a -nt ~/b ]]\nzf_chmod 640 ~/a");
    home.write("a", "").write("b", "").vars(&[]);
    home.vars(&[]);
    assert_eq!(home.starts(), 2);
}
