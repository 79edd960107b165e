//! Start-up files that look at their folder by themselves, or leave it.

use super::{allow, home_with, value};

#[test]
fn a_start_up_that_looks_at_its_folder_is_repeated_only_where_it_would_find_something() {
    for (shell, rc) in [
        ("bash", "export NODE=20\nif [ -f .nvmrc ]; then NODE=$(cat .nvmrc); fi"),
        (
            "bash",
            "export NODE=20 d=$PWD\nwhile [ -n \"$d\" -a ! -f $d/.nvmrc ]; do d=${d%/*}; done\n[ -z \"$d\" ] || NODE=18",
        ),
        ("zsh", "export NODE=20\n[[ -r $PWD/.nvmrc ]] && NODE=$(<.nvmrc)"),
        ("zsh", "export NODE=20\ncase $PWD in\n*/app) NODE=18 ;;\nesac"),
        ("fish", "set -gx NODE 20\nif test -f .nvmrc\n  set NODE (cat .nvmrc)\nend"),
    ] {
        let Some(home) = home_with(shell, rc) else { continue };
        // Only the trace tells what it looks for.
        home.vars(&[]);
        assert!(home.envrig(&["run", "-C", "app", "--", "true"]).ok().err.contains("envrig allow"), "{rc}");
        allow(home.write("other/file", ""), "other");
        allow(&home, "app");
        let starts = home.starts();
        assert_eq!((value(&home, "other", "NODE").as_str(), home.starts()), ("20", starts), "{rc}");
        assert_eq!([value(&home, "app", "NODE"), value(&home, "app", "NODE")], ["18", "18"], "{rc}");
        assert_eq!(home.starts(), starts + 1, "{rc}");
    }
}

#[test]
fn the_shell_layer_holds_nothing_of_the_last_visited_project() {
    let (load, last) = ("load() { if [ -f vars ]; then . ./vars; fi; }", "\"$(cat ~/.last)\"");
    for (shell, rc) in [
        ("zsh", format!("{load}; chpwd_functions+=(load); [[ $PWD == $HOME ]] && cd {last}; load")),
        ("zsh", format!("{load}; chpwd_functions+=(load); [[ $PWD == $HOME ]] && builtin cd {last}")),
        ("zsh", format!("{load}; precmd_functions+=(load); cd ~/a")),
        ("bash", format!("{load}; cd() {{ builtin cd \"$@\" && load; }}\ncd {last}")),
        ("bash", format!("{load}; PROMPT_COMMAND=load; cd {last}")),
        ("fish", "function load -v PWD; test -f vars; and source ./vars; end; cd (cat ~/.last)".to_owned()),
    ] {
        let Some(home) = home_with(shell, &format!("{rc}\nexport OWN=1")) else { continue };
        home.write("a/vars", "export TOKEN=a\n").write("b/vars", "export TOKEN=b\n").write(".last", "@HOME@/a\n");
        assert_eq!(
            [value(&home, "app", "TOKEN"), value(&home, ".", "TOKEN"), value(&home, ".", "OWN")],
            ["", "", "1"],
            "{rc}"
        );
        allow(home.write(".last", "@HOME@/b\n"), "a");
        let starts = home.starts();
        assert_eq!((value(&home, "a", "TOKEN").as_str(), home.starts()), ("a", starts), "{rc}");
        assert_eq!(home.envrig(&["-c", "cd a; pwd"]).ok().out, home.fill("@HOME@/a\n"), "{rc}");
    }
}

#[test]
fn a_start_ups_own_cd_happens_beside_a_hook() {
    let rc = "load() { [ ! -f vars ] || . ./vars; }; PROMPT_COMMAND=load\ncd ~/ws; export WS=$PWD; [ -d bin ] && export BIN=1";
    let Some(home) = home_with("bash", rc) else { return };
    home.write("ws/bin/tool", "").write("ws/vars", "export TOKEN=1");
    assert_eq!(["WS", "BIN", "TOKEN"].map(|name| value(&home, ".", name)), [&home.fill("@HOME@/ws"), "1", ""]);
}

#[test]
fn silencing_a_hook_changes_nothing_that_the_start_up_can_see() {
    for (shell, hook, statuses) in [
        ("bash", "PROMPT_COMMAND=load", "PIPESTATUS"),
        ("zsh", "chpwd_functions+=(load)", "pipestatus"),
        ("zsh", "chpwd_functions+=(load); setopt sh_word_split ksh_arrays no_unset warn_nested_var", "pipestatus"),
    ] {
        let rc = format!(
            r#"load() {{ [ ! -f vars ] || . ./vars; }}; {hook}
            mkdir -p ~/ws && cd $_; : word; LAST=$_; quiet() {{ :; }}; export LAST WS=$PWD$(quiet 2>&1)
            false | true; export STATUSES="${{{statuses}[*]}}""#
        );
        let Some(home) = home_with(shell, &rc) else { continue };
        home.write("ws/vars", "export TOKEN=1");
        let found = ["WS", "LAST", "STATUSES", "TOKEN"].map(|name| value(&home, ".", name));
        assert_eq!(found, [&home.fill("@HOME@/ws"), "word", "1 0", ""], "{shell}");
    }
}

#[test]
fn a_start_up_may_go_to_its_own_files() {
    for rc in ["cd ~/dotfiles; source ./exports", "cd ~/app; export OWN=1"] {
        let Some(home) = home_with("zsh", rc) else { return };
        home.write("dotfiles/exports", "export OWN=1\n");
        assert_eq!((value(&home, ".", "OWN").as_str(), home.starts()), ("1", 2), "{rc}");
    }
}
