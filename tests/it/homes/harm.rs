//! A start-up's files and values are as if no one had watched.

use crate::capture::assert_equals_the_terminal;
use crate::support::{Home, eventually, installed, need, need_or_continue};

#[test]
fn a_start_up_that_looks_for_xtrace_finds_none() {
    let posix = [
        "if [[ -o xtrace ]]; then export A=traced; else export A=plain; fi",
        "case $- in\n*x*) export A=traced ;;\n*) export A=plain ;;\nesac",
        "look() { [[ $- == *x* ]] && A=traced || A=plain; }; true && look; export A",
    ];
    for (shell, as_old_bash) in [("zsh", false), ("bash", false), ("bash", true)] {
        for rc in posix {
            let mut home = Home::with_rc(&need_or_continue!(shell), rc);
            if as_old_bash {
                home.set("ENVRIG_TEST_AS_MACOS", "1");
            }
            assert_eq!(home.var("A").unwrap(), "plain", "{shell} {as_old_bash}: {rc}");
        }
    }
}

#[test]
fn what_zsh_warns_of_the_trap_reaches_no_value() {
    let rc = "strict() { setopt localoptions warnnestedvar; print $0 }\nexport A=$(strict 2>&1)\n";
    assert_eq!(Home::with_rc(&need!("zsh"), rc).var("A").unwrap(), "strict");
}

#[test]
fn a_themes_instant_prompt_survives() {
    let rc = "echo >>@STARTS@\nsource ~/quick\nprecmd() { (( ran )) || rm ~/quick }\n";
    let home = Home::with_rc(&need!("zsh"), rc);
    home.write("quick", "() {\n  emulate -L zsh\n  [[ -t 0 && -t 2 && -o zle && -o no_xtrace ]] && ran=1\n}\n")
        .vars(&["--strict"]);
    assert!(home.join("quick").exists() && home.starts() == 2);
}

#[test]
fn asking_zsh_for_a_word_runs_nothing_twice() {
    let rc = r#"
count() { echo >>~/count; echo ~ }
i=0 files=(a b c)
read -r x <"$(count)/a"; : $files[++i]/*(N) ${new:=$((++i))}/*(N); : ~/${files[i++]}*(N)
true || : ${none:?never}/*
export A="$i $new $(wc -l <~/count)"; rm ~/count
for n in {1..9}; do false | true; statuses+=$pipestatus; done; export B=$statuses
"#;
    assert_equals_the_terminal(Home::with_rc(&need!("zsh"), rc).write("a", "x\n"), &[]);
}

#[test]
fn no_framework_updates_or_asks_and_no_switch_shows() {
    let check = "zstyle -s ':omz:update' mode mode || mode=prompt\n[[ $mode == disabled ]] || touch ~/updated\n";
    let older = "[[ $DISABLE_AUTO_UPDATE == true ]] || touch ~/updated\n";
    for (rc, text) in [("zstyle ':omz:update' mode auto", check), ("", older)] {
        let home = Home::with_rc(&need!("zsh"), &format!("{rc}\nsource ~/oh-my-zsh.sh\n"));
        assert_eq!(home.write("oh-my-zsh.sh", text).var("DISABLE_AUTO_UPDATE"), None);
        assert!(!home.join("updated").exists(), "{rc}");
    }
    for (rc, text) in [
        ("DISABLE_AUTO_UPDATE=false", "[[ $_omb_upgrade_reload_bashrc ]] || touch ~/updated"),
        ("", "[[ $DISABLE_AUTO_UPDATE == true ]] || touch ~/updated"),
    ] {
        let home = Home::with_rc(&need!("bash"), &format!("{rc}\n. ~/oh-my-bash.sh\n"));
        assert!(!home.write("oh-my-bash.sh", text).vars(&[]).contains_key("DISABLE_AUTO_UPDATE"));
        assert!(!home.join("updated").exists(), "{text}");
    }
}

#[test]
fn a_disowned_job_finishes_and_any_other_is_hung_up() {
    for (shell, disowned) in [
        ("zsh", "~/slow &|"),
        ("zsh", "( ~/slow & )"),
        ("bash", "~/slow & disown"),
        ("bash", "~/slow & disown -h"),
        ("fish", "~/slow &; disown"),
    ] {
        let home = Home::with_rc(&need_or_continue!(shell), &format!("{disowned}\nsleep 600 &\n"));
        home.write("slow", "#!/bin/sh\nuntil [ -e \"$(echo og/. | rev)\" ]; do sleep 0.05; done; echo >>@STARTS@\n");
        home.vars(&["--strict"]);
        home.write("go", "");
        eventually(disowned, || home.starts() > 0);
        eventually("the other job ends", || home.processes().is_empty());
    }
}

#[test]
fn doctors_advice_never_makes_two_files_read_each_other() {
    let mut home = Home::with_rc(&need!("bash"), "export A=1\n");
    home.set("ENVRIG_TEST_AS_MACOS", "1");
    for (bashrc, advice) in [
        ("export B=1\n", Some("Add the line `. ~/.bashrc`")),
        (". ~/.bash_profile\nexport B=1\n", Some("Move its other lines")),
        ("if [ -n \"$PS1\" ]; then . ~/.bash_profile; fi\n", None),
    ] {
        let told = home.write(".bashrc", bashrc).envrig(&["doctor"]).ok().out;
        assert!(advice.map_or(!told.contains("bashrc-not-read"), |advice| told.contains(advice)), "{told}");
    }
}

#[test]
fn doctor_names_a_syntax_error_without_its_text() {
    for shell in installed(&["bash", "zsh", "dash", "fish"]) {
        let source = if shell.ends_with("fish") { "source" } else { "." };
        let home = Home::with_rc(&shell, &format!("{source} ~/work.fish\n"));
        let told = home.write("work.fish", "true\necho canary)\n").envrig(&["doctor"]).out;
        assert!(told.contains("syntax error at ~/work.fish:2") && !told.contains("canary"), "{shell:?}: {told}");
    }
}

#[test]
fn a_new_fish_home_gets_no_job_that_reads_the_manual() {
    let home = Home::with_rc(&need!("fish"), "set -gx A 1\n");
    home.sh("rm -r .local/share/fish .cache/fish");
    let vars = home.vars(&[]);
    assert!(vars.contains_key("A") && !vars.contains_key("FISH_UNIT_TESTS_RUNNING"));
    eventually("every process ends", || home.processes().is_empty());
    assert_eq!(home.sh("find . -name generated_completions"), "");
}

#[test]
fn a_folders_name_stays_text_while_zsh_emulates_sh() {
    let home = Home::with_rc(&need!("zsh"), "cd ~/*touch*\nemulate sh -c 'export A=$HOME'\ncd\n");
    home.write("$(cd; touch ran)/file", "");
    assert!(home.var("A").is_some() && !home.join("ran").exists());
}

/// Only bash 3 had this fault, so it shows where that is the `bash` on PATH, as on macOS.
#[test]
fn the_probes_functions_leave_bash_source_whole() {
    let mut home = Home::with_rc(&need!("bash"), "f() { :; }\nf; history -a; f\nexport A=${BASH_SOURCE[0]}\n");
    assert_eq!(home.set("ENVRIG_TEST_AS_MACOS", "1").var("A").unwrap(), home.join(".bash_profile").to_str().unwrap());
}

#[test]
fn a_theme_that_finds_itself_in_another_terminal_keeps_its_cache() {
    // As powerlevel10k does.
    let rc = r#"typeset -gr __p9k_dump_file=~/.cache/dump
        draw() { [[ $TERM_PROGRAM == last ]] || rm -f ${__p9k_dump_file:h}/instant-prompt; export DRAWN=1 }
        precmd_functions+=(draw)"#;
    let home = Home::with_rc(&need!("zsh"), rc);
    assert_eq!(home.write(".cache/instant-prompt", "").var("DRAWN").unwrap(), "1");
    assert!(home.join(".cache/instant-prompt").exists());
}
