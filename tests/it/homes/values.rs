//! The values of a terminal in which one is about to type.

use crate::capture::assert_equals_the_terminal;
use crate::support::{Home, installed, need, need_or_continue, with_enough_time};

#[test]
fn what_zsh_loads_after_its_first_prompt_arrives_and_is_followed() {
    for deferral in [
        "wake() { zle -F $1; later }; exec {fd}</dev/null; zle -F $fd wake",
        "wake() { zle -F $1; later }; exec {fd}< <(sleep 0.2); zle -F $fd wake",
        "zle-line-init() { later }; zle -N zle-line-init",
        "autoload add-zle-hook-widget; add-zle-hook-widget line-init later",
        "sched +1 later",
        "precmd() { sched +0 later }",
        "preexec_functions+=(later)",
    ] {
        let home = Home::with_rc(&need!("zsh"), &format!("later() {{ export A=$(<~/value) }}\n{deferral}\n"));
        assert_eq!(home.write("value", "one").var("A").as_deref(), Some("one"), "{deferral}");
        assert_eq!(home.write("value", "two").var("A").as_deref(), Some("two"), "{deferral}");
    }
}

#[test]
fn a_long_function_that_zsh_runs_without_its_trap_runs_once_and_the_trace_goes_on() {
    for body in ["B+=$*; return 3", "emulate -L zsh; B+=$*; return 3", "if true; then B+=$*; fi; (exit 3)"] {
        for load in ["load", "sched +0 load"] {
            let rc = format!(
                "_zsh_autosuggest_bind_widgets() {{ {body} }}\n\
                 load() {{ emulate -L zsh; _zsh_autosuggest_bind_widgets x 'y z'; export A=$?$B$(<~/value) }}\n{load}\n"
            );
            let home = Home::with_rc(&need!("zsh"), &rc);
            assert_eq!(home.write("value", "one").var("A").as_deref(), Some("3x y zone"), "{rc}");
            assert_eq!(home.write("value", "two").var("A").as_deref(), Some("3x y ztwo"), "{rc}");
            assert!(home.envrig(&["why", "A"]).ok().out.contains("~/.zshrc:2"), "{rc}");
        }
    }
}

#[test]
fn work_that_is_due_later_or_never_ends_costs_no_warning() {
    for rc in [
        "sched +600 'export A=late'",
        "tick() { sched +1 tick }; tick",
        "listen() { : }; mkfifo ~/pipe; exec {fd}<>~/pipe; rm ~/pipe; zle -F $fd listen",
    ] {
        let home = Home::with_rc(&need!("zsh"), &format!("export A=1\n{rc}\n"));
        assert_eq!(home.vars(&["--strict"])["A"], "1", "{rc}");
    }
}

#[test]
fn a_listener_that_only_lists_completions_is_not_waited_for() {
    for (callback, wanted) in [(".autocomplete:wait", None), ("load_tools", Some("late"))] {
        let rc = format!(
            ".zasync.fd-callback() {{ zle -F $1; export A=late }}\nexec {{fd}}< <(sleep 1)\n\
             typeset -A _zasync_fd_cb=($fd {callback}); zle -F $fd .zasync.fd-callback\n"
        );
        assert_eq!(Home::with_rc(&need!("zsh"), &rc).var("A").as_deref(), wanted, "{callback}");
    }
}

#[test]
fn a_shell_that_hangs_while_its_state_is_saved_keeps_its_values_with_the_warning() {
    let rc = "export A=1\nbuiltin() { if [ \"$1\" = jobs ]; then sleep 600; fi; command builtin \"$@\"; }\n";
    let home = Home::with_rc(&need!("bash"), rc);
    let told = home.settings("shell.timeout = 2").envrig(&["run", "--", "printenv", "A"]).ok();
    assert!(told.out == "1\n" && told.err.contains("to be saved"), "{told:?}");
}

#[test]
fn fish_runs_its_hooks_before_a_command() {
    let home = Home::with_rc(&need!("fish"), "function pick --on-event fish_preexec\n  set -gx A (cat ~/value)\nend\n");
    assert_eq!(assert_equals_the_terminal(home.write("value", "one"), &[])["A"], "one");
    assert_eq!(home.write("value", "two").var("A").unwrap(), "two");
}

#[test]
fn real_zsh_plugins_give_what_they_give_a_terminal() {
    let plugins =
        ["autosuggestions", "syntax-highlighting"].map(|name| format!("/usr/share/zsh-{name}/zsh-{name}.zsh"));
    if !plugins.iter().all(|file| std::path::Path::new(file).exists()) {
        return crate::support::skip("zsh-autosuggestions and zsh-syntax-highlighting");
    }
    let rc =
        format!("echo >>@STARTS@\nsource {}\nsource {}\nexport A=$ZSH_HIGHLIGHT_VERSION\n", plugins[0], plugins[1]);
    let home = Home::with_rc(&need!("zsh"), &rc);
    assert!(!assert_equals_the_terminal(&home, &[])["A"].is_empty());
    let starts = home.starts();
    assert_eq!((home.var("A").is_some(), home.starts()), (true, starts));
}

#[test]
fn a_version_manager_that_loads_lazily_goes_before_the_systems_tool() {
    for (shell, rc, tool, wanted) in [
        ("zsh", "node() { unfunction node; . ~/.nvm/nvm.sh; node $@ }", "node", "managed"),
        ("bash", "load() { . \"$NVM_DIR/nvm.sh\"; }; alias npx='load; npx'", "node", "managed"),
        ("fish", "function node; bass source ~/.nvm/nvm.sh; end", "node", "managed"),
        ("zsh", "python() { eval \"$(pyenv init -)\"; python $@ }", "python", "managed"),
        ("bash", "ruby() { eval \"$(rbenv init -)\"; ruby \"$@\"; }", "ruby", "managed"),
        ("zsh", "alias npm=pnpm", "node", "system"),
    ] {
        let mut home =
            Home::with_rc(&need_or_continue!(shell), &format!("export PATH=@HOME@/system:/usr/bin:/bin\n{rc}\n"));
        for file in [".nvm/versions/node/v20.9.0/bin/node", ".pyenv/shims/python", ".rbenv/shims/ruby"] {
            home.write(file, "#!/bin/sh\necho managed\n");
        }
        home.write(".nvm/alias/default", "20\n").write(&format!("system/{tool}"), "#!/bin/sh\necho system\n");
        home.set("PATH", "/usr/bin:/bin");
        assert_eq!(home.envrig(&["run", "--", tool]).ok().out.trim(), wanted, "{rc}");
    }
}

#[test]
fn real_rbenv_gives_what_it_gives_a_terminal() {
    let home =
        Home::with_rc(&need!("bash"), "PATH=@TOOLS@:$PATH\neval \"$(rbenv init -)\"\nexport A=$(rbenv version-name)\n");
    home.link(&need!("rbenv")).write(".rbenv/versions/3.3.0/bin/ruby", "#!/bin/sh\n");
    assert_eq!(assert_equals_the_terminal(&home, &[])["A"], "system");
    assert_eq!(home.write(".rbenv/version", "3.3.0\n").var("A").unwrap(), "3.3.0");
}

#[cfg(target_os = "linux")]
#[test]
fn on_linux_bashrc_is_read_once_whatever_the_login_files_do() {
    for profile in [
        "export B=1",
        ". ~/.bashrc",
        "load() { . \"$1\"; }; load ~/dotfiles/rc",
        "[ -z \"$PS1\" ] && . ~/.bashrc",
        "cd dotfiles; . ./rc; cd",
    ] {
        let home = Home::with_rc(&need!("bash"), profile);
        home.write("dotfiles/rc", "export A=x$A\n").sh("ln -s dotfiles/rc .bashrc");
        assert_eq!(home.var("A").unwrap(), "x", "{profile}");
    }
    let home = Home::with_rc(&need!("bash"), "export A=x$A\n");
    assert_eq!(home.write(".bashrc", "[ -n \"$PS1\" ] && . ~/.bash_profile\n").var("A").unwrap(), "x");
}

#[test]
fn an_autocomplete_wrapper_does_not_replace_the_shell() {
    for shell in installed(&["bash", "zsh"]) {
        let rc = "if [[ -t 1 && -z $PROCESS_LAUNCHED_BY_Q && -z $Q_TERM ]]; then exec sleep 600; fi\nexport A=1\n";
        let vars = Home::with_rc(&shell, rc).vars(&["--strict"]);
        assert!(vars["A"] == "1" && !vars.contains_key("PROCESS_LAUNCHED_BY_Q"));
    }
}

#[test]
fn a_start_up_that_hangs_keeps_what_it_had_set() {
    let posix = "A=1; export A\nplain=1\nPATH=$HOME/kit:$PATH\nONCE=1 true\nexport B=$(echo >>@STARTS@; sleep 600)\n";
    let fish = "set -gx A 1\nset plain 1\nset -p PATH ~/kit\necho >>@STARTS@\nset -gx B (sleep 600)\n";
    let shells = [("bash", posix), ("zsh", posix), ("fish", fish), ("dash", posix)];
    // Only Linux tells the environment of a system's program, which is all there is without a trace.
    for (shell, rc) in shells.into_iter().filter(|(shell, _)| *shell != "dash" || cfg!(target_os = "linux")) {
        let shell = need_or_continue!(shell);
        let (home, output) = with_enough_time(|seconds| {
            let home = Home::with_rc(&shell, rc);
            let output = home.settings(&format!("shell.timeout = {seconds}")).envrig(&["run", "--", "env", "-0"]).ok();
            (home.starts() > 0).then_some((home, output))
        });
        let vars = crate::support::parse_env(&output.bytes);
        assert_eq!(
            ["A", "plain", "ONCE", "B"].map(|name| vars.contains_key(name)),
            [true, false, false, false],
            "{shell:?}"
        );
        assert!(vars["PATH"].to_string_lossy().starts_with(&home.fill("@HOME@/kit:")), "{shell:?}");
        assert!(output.err.contains("did not reach its prompt"), "{output:?}");
    }
}

#[test]
fn a_bare_launch_gets_a_name_and_a_locale() {
    let mut home = Home::with_rc(&need!("dash"), "export SEEN=$USER\n");
    home.env.retain(|name, _| !["USER", "LOGNAME", "LANG"].contains(&name.as_str()));
    let (vars, name) = (home.vars(&[]), home.sh("id -un"));
    assert_eq!(["USER", "LOGNAME", "SEEN"].map(|it| vars[it].to_str().unwrap()), [name.trim(); 3]);
    assert_eq!(home.envrig(&["run", "--", "locale", "charmap"]).ok().out, "UTF-8\n");
    assert_eq!(home.set("LC_ALL", "C").var("LANG"), None);
}

#[test]
fn an_own_ps4_costs_no_input_and_adds_none_of_what_never_runs() {
    let rc = "echo >>@STARTS@\nexport PS4='+ '\nhook() { export A=$(cat ~/a); }\nPROMPT_COMMAND=hook\n\
              by_hand() { ls ~; }\n_completer() { ls ~; }\ncomplete -F _completer tool\n";
    let home = Home::with_rc(&need!("bash"), rc);
    assert_eq!(home.write("a", "one").var("A").as_deref(), Some("one"));
    let starts = home.starts();
    assert_eq!((home.write("new", "").var("A").as_deref(), home.starts()), (Some("one"), starts));
    assert_eq!(home.write("a", "two").var("A").as_deref(), Some("two"));
}
