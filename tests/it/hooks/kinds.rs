//! Each kind of hook that people write.

use super::{allow, home_with, value};
use crate::support::{Home, need};

/// The hook sets `NODE` to 18 in `app`, but only once that is allowed, and says so until then.
#[track_caller]
fn check(home: &Home, what: &str) {
    let before = home.envrig(&["run", "-C", "app/src", "--", "printenv", "NODE"]);
    assert!(
        before.out.is_empty() && before.err.contains(&home.fill("envrig allow -C @HOME@/app`")),
        "{what}: {before:?}"
    );
    let starts = home.starts();
    allow(home, "app/src");
    home.sh("mkdir -p other");
    assert_eq!([value(home, "app", "NODE"), value(home, "other", "NODE")], ["18", ""], "{what}");
    assert_eq!(home.starts(), starts, "{what}");
}

const PICK: &str = "pick() { if [ -f .nvmrc ]; then export NODE=$(cat .nvmrc); fi; }";

#[test]
fn zsh() {
    for rc in [
        "chpwd() { pick }",
        "chpwd() { pick } # emulate sh -c 'source ~/.profile'",
        "autoload -U add-zsh-hook; add-zsh-hook precmd pick",
        "preexec_functions+=(pick)",
        "cd() { builtin cd \"$@\" && pick }",
        "go() { builtin cd \"$@\" && pick }; alias cd=go",
        "fpath=(~/functions $fpath); autoload -Uz later; chpwd_functions+=(later)",
        "setopt ksh_arrays; files=(.nvmrc); chpwd() { [[ ! -r ${files[0]} ]] || pick }",
        "chpwd() { has_moved=1 }; precmd() { (( ! has_moved )) || pick }",
        "own_hooks=(pick); chpwd() { local each; for each in $own_hooks; do $each; done }",
        "profile_app() { pick }; chpwd() { (( $+functions[profile_${PWD:t}] )) && profile_${PWD:t} }",
        "alias choose=pick; alias -g true=false; chpwd() { [[ ! -f .nvmrc ]] || eval choose }",
        "chpwd() { local file; for file in *.node(N); do export NODE=$(<$file); done }",
    ] {
        let Some(home) = home_with("zsh", &format!("{PICK}\n{rc}")) else { return };
        check(home.write("functions/later", "pick\n").write("app/wanted.node", "18\n"), rc);
    }
}

#[test]
fn bash() {
    for rc in [
        "cd() { builtin cd \"$@\" && pick; }",
        "go() { \\cd \"$@\" && pick; }; alias cd=go",
        "export PROMPT_COMMAND=$'history -a\\npick'",
        "PROMPT_COMMAND='if [ -f .nvmrc ]; then export NODE=18; fi'",
        "trap '[[ $BASH_COMMAND != \"$PROMPT_COMMAND\" ]] && pick' DEBUG",
        "precmd_functions=(true pick); __bp_run() { for f in ${precmd_functions[@]}; do $f; done; }; PROMPT_COMMAND=__bp_run",
        "up() {\n if { read -r v <\"$PWD/.nvmrc\"; } 2>/dev/null; then export NODE=$v; fi\n}; PROMPT_COMMAND=up",
        "cd() { builtin cd \"$@\" && moved=1; }; ask() { [ -z \"$moved\" ] || pick; }; PROMPT_COMMAND=ask",
        "on_cd_node() { pick; }; all() { for f in $(compgen -A function on_cd_); do \"$f\"; done; }; PROMPT_COMMAND=all",
        "alias choose=pick .=false; ask() { [ ! -f .nvmrc ] || eval choose; }; PROMPT_COMMAND=ask",
        "ask() { eval \"$(~/tool)\"; }; PROMPT_COMMAND=ask",
    ] {
        for as_macos in [false, true] {
            let Some(mut home) = home_with("bash", &format!("{PICK}\n{rc}")) else { return };
            if as_macos {
                home.set("ENVRIG_TEST_AS_MACOS", "1");
            }
            home.write("tool", "#!/bin/sh\nif [ -f .nvmrc ]; then echo export NODE=$(cat .nvmrc); fi\n");
            check(&home, &format!("{rc}, as macOS: {as_macos}"));
        }
    }
}

#[test]
fn fish() {
    for rc in [
        "function hook --on-variable PWD; pick; end",
        "function hook --on-event fish_prompt; pick; end",
        "function hook --on-event fish_preexec; pick; end",
        "function hook --on-event fish_postexec; pick; end",
        "function hook -v PWD; emit moved; end; function then -e moved; pick; end",
        "set -g own_hooks pick; function hook -v PWD; for each in $own_hooks; $each; end; end",
        "function cd; builtin cd $argv; and pick; end",
    ] {
        let Some(home) = home_with("fish", rc) else { return };
        let pick = "function pick\n  if test -f .nvmrc\n    set -gx NODE (cat .nvmrc)\n  end\nend\n";
        check(home.write(".config/fish/functions/pick.fish", pick), rc);
    }
}

#[test]
fn a_hook_that_only_compares_the_folder() {
    let posix = "pick() {\n case $PWD/ in\n ~/app/src/deep/*) export NODE=20 ;;\n ~/app/*) export NODE=18 ;;\n esac\n}";
    let fish = "function pick -v PWD\n switch $PWD\n case ~/app/src/deep'*'\n set -gx NODE 20\n case ~/app'*'\n set -gx NODE 18\n end\nend";
    for (shell, rc) in [
        ("zsh", format!("{posix}; chpwd_functions+=(pick)")),
        ("bash", format!("{posix}; PROMPT_COMMAND=pick")),
        ("fish", fish.to_owned()),
    ] {
        let Some(home) = home_with(shell, &rc) else { continue };
        let warning = home.envrig(&["run", "-C", "app", "--", "true"]).ok().err;
        assert!(warning.contains("envrig allow"), "{shell}");
        allow(home.write("app/src/deep/file", "").write("other/file", ""), "app");
        let values = ["app/src", "app/src/deep", "other"].map(|folder| value(&home, folder, "NODE"));
        assert_eq!(values, ["18", "20", ""], "{shell}");
    }
}

#[test]
fn a_subfolder_gets_what_a_terminal_gives_it() {
    // As with asdf, only a program knows the file's name.
    let tool = "#!/usr/bin/perl\nuse Cwd; $d = getcwd; $n = reverse 'snoisrev-loot.';\n\
        $d =~ s{/[^/]*$}{} until !$d or -f \"$d/$n\"; open F, \"$d/$n\"; print <F>;\n";
    let rc = format!("{PICK}\njdk() {{ export JDK=$(~/tool) }}; chpwd_functions+=(pick); precmd_functions+=(jdk)");
    let Some(home) = home_with("zsh", &rc) else { return };
    home.settings("providers.disabled = ['mise']");
    allow(home.write("tool", tool).write("app/.tool-versions", "17").write("app/src/.tool-versions", "21"), "app");
    assert_eq!(["app", "app/src"].map(|folder| value(&home, folder, "JDK")), ["17", "21"]);
    assert_eq!(["app", "app/src"].map(|folder| value(&home, folder, "NODE")), ["18", ""]);
    assert_eq!(value(home.write("app/.tool-versions", "11"), "app", "JDK"), "11");
}

#[test]
fn a_hook_that_finds_a_library_beside_its_own_file() {
    let hook = "enter() { [[ -f .nvmrc ]] || return 0; source ${${funcsourcetrace[1]%:*}:h}/library }\n";
    let Some(home) = home_with("zsh", "source ~/plugin/hook; chpwd_functions+=(enter)") else { return };
    allow(home.write("plugin/hook", hook).write("plugin/library", "export NODE=$(<.nvmrc)"), "app");
    assert_eq!(value(&home, "app", "NODE"), "18");
}

#[test]
fn a_hook_keeps_the_mode_that_it_was_defined_in() {
    let hook = "last() { all='16 18'; for each in $all; do [ ! -f .nvmrc ] || export NODE=$each; done; }";
    let Some(home) = home_with("zsh", "emulate sh -c '. ~/hook'; chpwd_functions+=(last)") else { return };
    allow(home.write("hook", hook), "app");
    assert_eq!(value(&home, "app", "NODE"), "18");

    let rc = "export TOKEN=$(~/op read); emulate sh -c '. ~/hook'; chpwd_functions+=(last)";
    home.write("op", "#!/bin/sh\necho >>@STARTS@; echo token\n").write(".zshrc", rc).vars(&[]);
    let starts = home.starts();
    assert!(value(&home, "app", "NODE").ends_with("18") && home.starts() == starts);
}

#[test]
fn a_hook_is_in_a_login_shell() {
    let hook = "chpwd() { [[ -o login && -f .nvmrc ]] && export NODE=18 }";
    let Some(home) = home_with("zsh", hook) else { return };
    allow(&home, "app");
    assert_eq!(value(&home, "app", "NODE"), "18");

    home.write("op", "#!/bin/sh\necho >>@STARTS@; echo token\n");
    home.write(".zshrc", &format!("export TOKEN=$(~/op read); {hook}")).vars(&[]);
    let starts = home.starts();
    home.vars(&["-C", "app"]);
    assert_eq!(home.starts(), starts, "the password manager ran again");
}

#[test]
fn a_function_that_runs_the_shells_hooks_wakes_no_idle_one() {
    let rc = "note() { echo $PWD >>~/visited; }; precmd_functions=(pick note)
        run_all() { for f in ${precmd_functions[@]}; do $f; done; }; PROMPT_COMMAND=run_all";
    let Some(home) = home_with("bash", &format!("{PICK}\n{rc}")) else { return };
    allow(&home, "app");
    assert_eq!(value(&home, "app", "NODE"), "18");
    assert_eq!(home.sh("sort -u visited"), home.fill("@HOME@\n"));
}

#[test]
fn a_value_that_is_made_from_the_folders_name() {
    let Some(home) = home_with("zsh", "chpwd() { export PROJECT=${PWD:t} }") else { return };
    allow(&home, "app");
    assert_eq!([value(&home, "app", "PROJECT"), value(&home, "app/src", "PROJECT")], ["app", "src"]);
}

#[test]
fn a_hook_that_exports_all_gives_nothing_of_the_probes() {
    let rc = "chpwd() { [[ -f .nvmrc ]] || return; setopt localoptions allexport; NODE=$(<.nvmrc); : one; : two }";
    let Some(home) = home_with("zsh", rc) else { return };
    allow(&home, "app");
    let environment = home.builder().build().unwrap().resolve(home.join("app")).unwrap();
    assert_eq!(environment.layers()[1].changes().iter().map(|change| change.name()).collect::<Vec<_>>(), ["NODE"]);
}

#[test]
fn a_question_never_gets_a_yes() {
    let rc = "chpwd() { [[ -f .nvmrc ]] || return; print -n 'Source it? [Y/n] '; read -k 1 answer; [[ $answer == n ]] || export NODE=18 }";
    let Some(home) = home_with("zsh", rc) else { return };
    allow(&home, "app");
    assert_eq!(value(&home, "app", "NODE"), "");
    assert!(home.envrig(&["doctor", "-C", "app"]).out.contains("asks a question"));
}

#[test]
fn real_fnm_gives_each_project_its_own_version() {
    let fnm = need!("fnm");
    let posix = |shell| format!("PATH=@TOOLS@:$PATH; eval \"$(fnm env --use-on-cd --shell {shell})\"");
    let fish = "set PATH @TOOLS@ $PATH; fnm env --use-on-cd --shell fish | source".to_owned();
    for (shell, rc) in [("zsh", posix("zsh")), ("bash", posix("bash")), ("fish", fish)] {
        let Some(mut home) = home_with(shell, &rc) else { continue };
        home.set("FNM_DIR", home.join("fnm")).link(&fnm).write("other/.node-version", "16\n");
        for version in [16, 18, 20] {
            home.write(
                &format!("fnm/node-versions/v{version}.0.0/installation/bin/node"),
                &format!("#!/bin/sh\necho {version}\n"),
            );
        }
        home.sh("mkdir fnm/aliases; ln -s ../node-versions/v20.0.0/installation fnm/aliases/default");
        let node = |folder| home.envrig(&["run", "-C", folder, "--", "node"]).ok().out;
        assert_eq!(node("app"), "20\n", "{shell}");
        allow(&home, "app");
        allow(&home, "other");
        let starts = home.starts();
        assert_eq!(["app", "other", "."].map(node), ["18\n", "16\n", "20\n"], "{shell}");
        home.write("app/.nvmrc", "16\n");
        assert_eq!((node("app").as_str(), home.starts()), ("16\n", starts), "{shell}");
        // A command's own choice lasts no longer than the command.
        assert_eq!(home.envrig(&["-c", "fnm use 18 >/dev/null; node"]).ok().out, "18\n", "{shell}");
        assert_eq!(node("."), "20\n", "{shell}");
    }
}

#[test]
fn a_hook_that_names_many_files_has_few_inputs_and_still_follows_its_project() {
    let tests: String = (0..600).map(|number| format!("[[ -f ~/kit/{number}/on ]] && export KIT={number}\n")).collect();
    let rc = format!("chpwd() {{\n{tests}[[ -f .nvmrc ]] && export NODE=$(<.nvmrc)\n}}");
    let Some(home) = home_with("zsh", &rc) else { return };
    allow(&home, "app");
    assert_eq!(value(&home, "app", "NODE"), "18");
    let shown = home.envrig(&["cache", "show", "--json", "-C", "app"]).json();
    let count = shown["layers"][1]["inputs"].as_array().unwrap().len();
    assert!(shown["layers"][1]["name"] == "hooks" && (100..=400).contains(&count), "{count}");
    assert_eq!(value(home.write("app/.nvmrc", "20\n"), "app", "NODE"), "20");
}
