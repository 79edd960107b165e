//! `why` names the right line.

use crate::support::{Home, installed, need, need_or_continue};

#[track_caller]
fn assert_why(home: &Home, wanted: &str) {
    let told = home.envrig(&["why", "A"]).ok().out;
    assert!(told.lines().any(|line| line.contains(wanted) && line.contains("wins")), "{told}");
}

#[test]
fn zsh_is_traced_after_compinit_as_before_it() {
    let rc = "autoload -Uz compinit; compinit -u; compdef _files x\nuse() { export A=1 }\nuse &>/dev/null\n";
    assert_why(&Home::with_rc(&need!("zsh"), rc), "~/.zshrc:2, called from ~/.zshrc:3");
}

#[test]
fn a_call_that_zsh_has_stopped_reporting_is_still_the_caller() {
    let rc =
        "pick() { (( $1 == 40 )) && export A=1 }\nother() { : }\nfor i in {1..50}; do\n  pick $i\n  other $i\ndone\n";
    assert_why(&Home::with_rc(&need!("zsh"), rc), "~/.zshrc:1, called from ~/.zshrc:4");
}

#[test]
fn a_line_in_a_function_counts_from_the_start_of_its_file_however_it_is_traced() {
    let library = "# 1\n# 2\nfirst() { :; }\nuse() {\n  first\n  export A=@VALUE\n}\n";
    for (shell, as_old_bash) in [("zsh", false), ("bash", false), ("bash", true)] {
        for (value, call) in [("literal", "use"), ("$HOME", "use"), ("$HOME", "use 2>~/log")] {
            let mut home = Home::with_rc(&need_or_continue!(shell), &format!(". ~/library\n{call}\n"));
            if as_old_bash {
                home.set("ENVRIG_TEST_AS_MACOS", "1");
            }
            assert_why(home.write("library", &library.replace("@VALUE", value)), "~/library:6, called from");
        }
    }
}

#[test]
fn what_zsh_loads_after_its_first_prompt_has_its_own_lines() {
    for statement in ["export A=literal", "export A=$HOME"] {
        let rc = "wake() { zle -F $1; source ~/library }\nexec {fd}</dev/null; zle -F $fd wake\n";
        let home = Home::with_rc(&need!("zsh"), rc);
        assert_why(home.write("library", &format!("# 1\n[[ -z $B ]]\n{statement}\n")), "~/library:3");
    }
}

#[test]
fn a_function_that_a_preloaded_one_defines_is_in_its_own_file() {
    let home =
        Home::with_rc(&need!("zsh"), "fpath+=(~/functions)\nautoload +X theme\ntheme\nprecmd_functions+=(draw)\n");
    assert_why(home.write("functions/theme", "B=1\ndraw() {\n  export A=1\n}\n"), "~/functions/theme:3");
}

#[test]
fn a_line_in_a_bash_prompt_hook_counts_from_the_start_of_its_file() {
    let mut home = Home::with_rc(&need!("bash"), "# 1\n# 2\nhook() {\n  export A=1\n}\nPROMPT_COMMAND=hook\n");
    assert_why(&home, "~/.bash_profile:4");
    assert_why(home.set("ENVRIG_TEST_AS_MACOS", "1").write(".bashrc", "# changed"), "~/.bash_profile:4");
}

#[test]
fn the_users_own_line_that_loaded_a_tool_is_named() {
    for shell in installed(&["bash", "zsh"]) {
        let home = Home::with_rc(&shell, ". ~/mine\n");
        home.write("mine", "# 1\n. ~/tool/init\n").write("tool/init", "use() { export A=1; }\nuse\n");
        assert_why(&home, "~/tool/init:1, called from ~/tool/init:2, loaded by ~/mine:2, loaded by ~/.");
        let why = home.envrig(&["why", "A", "--json"]).json();
        assert_eq!(why["causes"][0]["origin"]["loaded_by"][0]["line"], 2);
    }
}

#[test]
fn a_dotenv_that_the_start_up_sources_is_not_called_unloaded() {
    let home = Home::with_rc(&need!("zsh"), "set -a; source ~/.env; set +a\n");
    assert_eq!(home.write(".env", "A=1\n").vars(&["--strict"])["A"], "1");
}
