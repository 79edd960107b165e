//! The user's start-up behaves as in any terminal. Most of these are faults that other terminals have shipped.

use std::fs;

use envrig::host::PaneOptions;

use super::{Shell, Window, in_every_shell};
use crate::support::terminal::{Terminal, environment_at_the_prompt};
use crate::support::{Home, need, need_or_continue};

in_every_shell!(the_environment_is_that_of_any_terminal, the_users_prompt_sees_the_last_status, strict_modes_are_borne);

fn the_environment_is_that_of_any_terminal(shell: &Shell) {
    let mut home = shell.home(&[shell.export("PATH", "/once:$PATH"), shell.export("DIRS_SEEN", "$XDG_DATA_DIRS")]);
    for borrowable in [None, Some("/mine")] {
        borrowable.inspect(|value| _ = home.set("XDG_DATA_DIRS", value).set("ENV", value));
        let [mut real, mut pane] = [environment_at_the_prompt(&home), Window::open(&home, PaneOptions::new()).vars()];
        let is_the_panes =
            |name: &str| name.starts_with("APP") || ["COLORTERM", "TERM_PROGRAM", "OLDPWD", "\n"].contains(&name);
        [&mut real, &mut pane].into_iter().for_each(|vars| vars.retain(|name, _| !is_the_panes(name) && name != "PWD"));
        assert_eq!(pane, real);
    }
}

fn the_users_prompt_sees_the_last_status(shell: &Shell) {
    let (prompt, wanted) = match shell.name {
        "bash" => ("PROMPT_COMMAND='seen=$?:${PIPESTATUS[*]}'; PS1='<$seen $?>'", "<3:0 3 3>"),
        "zsh" => ("precmd() { seen=$?:$pipestatus }; setopt prompt_subst; PS1='<$seen %?>'", "<3:0 3 3>"),
        "fish" => ("function fish_prompt; echo \"<$status:$pipestatus>\"; end", "<3:0 3>"),
        _ => ("function prompt { \"<$? $LASTEXITCODE>\" }", "<False 3>"),
    };
    let home = shell.home(&[prompt.into()]);
    let mut window = Window::open(&home, PaneOptions::new());
    window.run("/bin/echo | /bin/sh -c 'read x; exit 3'");
    window.wait_until(|window| window.shown.contains(wanted));
}

fn strict_modes_are_borne(shell: &Shell) {
    let home = shell.home(&[match shell.name {
        "bash" => {
            "set -uC; trap 'echo TRAPPED' ERR; alias printf=false local=false builtin=false; read() { :; }; IFS=x"
        }
        "zsh" => "setopt no_unset no_clobber ksh_arrays sh_word_split warn_create_global; alias printf=false",
        "fish" => "function printf; end",
        _ => "Set-StrictMode -Version Latest; $ErrorActionPreference = 'Stop'",
    }
    .into()]);
    home.settings("shell.deny = ['NONE_*']");
    let mut window = Window::open(&home, PaneOptions::new());
    window.run(&shell.export("APP_AGENT_ID", "A"));
    window.run(&shell.unset("APP_AGENT_ID"));
    assert_eq!(window.identities, ["A", "cleared"]);
    assert!(
        !["envrig", "TRAPPED", "rror"].iter().any(|word| window.shown.replace("envrig-test", "").contains(word)),
        "{}",
        window.shown
    );
}

fn bash(rc: &str) -> Option<Home> {
    Some(Shell { name: "bash", path: crate::support::find("bash")? }.home(&[rc.into()]))
}

#[test]
fn a_bare_launch_gets_a_name_and_a_utf8_locale() {
    let mut home = bash("").unwrap();
    home.env.retain(|name, _| !["USER", "LOGNAME", "LANG"].contains(&name.as_str()));
    let vars = Window::open(&home, PaneOptions::new()).vars();
    let name = std::process::Command::new("id").arg("-un").output().unwrap().stdout;
    assert_eq!([&vars["USER"], &vars["LOGNAME"]], [str::from_utf8(&name).unwrap().trim(); 2]);
    assert!(vars["LANG"].to_string_lossy().ends_with(".UTF-8"));
}

#[test]
fn zsh_reads_every_file_with_the_users_own_zdotdir() {
    for zdotdir in [None, Some("config")] {
        let mut home = Home::new(need!("zsh"));
        let folder = zdotdir.map_or(home.path.clone(), |name| home.join(name));
        zdotdir.inspect(|_| _ = home.set("ZDOTDIR", &folder));
        for file in ["zshenv", "zprofile", "zshrc", "zlogin", "zlogout"] {
            let line = format!("[[ -n $ENVRIG_RESOLVING_ENVIRONMENT ]] || echo {file} ${{ZDOTDIR-unset}} >>~/read\n");
            home.write(folder.join(format!(".{file}")).to_str().unwrap(), &line);
        }
        Window::open(&home, PaneOptions::new()).leave("exit");
        let value = zdotdir.map_or("unset", |_| folder.to_str().unwrap());
        let wanted = ["zshenv", "zprofile", "zshrc", "zlogin", "zlogout"].map(|file| format!("{file} {value}\n"));
        assert_eq!(fs::read_to_string(home.join("read")).unwrap(), wanted.concat());
    }
}

#[test]
fn zsh_follows_a_zdotdir_that_zshenv_sets_and_bears_a_replaced_list_of_hooks() {
    let home = Home::new(need!("zsh"));
    home.write(".zshenv", "ZDOTDIR=~/z").write("z/.zshrc", "mine() { export HOOK=ran }; precmd_functions=(mine)");
    assert_eq!(Window::open(&home, PaneOptions::new()).var("HOOK").as_deref(), Some("ran"));
}

#[test]
fn history_is_kept_whole_and_where_it_belongs() {
    for (name, rc, file) in [
        ("bash", "HISTSIZE=5000 HISTFILESIZE=5000", ".bash_history"),
        ("zsh", "HISTFILE=${ZDOTDIR:-$HOME}/.zsh_history HISTSIZE=5000 SAVEHIST=5000", ".zsh_history"),
    ] {
        let home = Shell { name, path: need_or_continue!(name) }.home(&[rc.into()]);
        let old: String = (0..2000).map(|number| format!("echo {number}\n")).collect();
        home.write(file, &old);
        let mut window = Window::open(&home, PaneOptions::new());
        window.run("echo new");
        window.pane.close();
        assert_eq!(fs::read_to_string(home.join(file)).unwrap(), old + "echo new\n", "{name}");
        assert!(!home.join(".sh_history").exists());
    }
}

#[test]
fn apples_bash_reads_the_login_files_under_any_name() {
    let Some(mut home) = bash("declare GLOBAL=kept") else { return };
    home.sh("mkdir linked; ln -s /bin/bash linked/bash");
    home.set("SHELL", home.join("linked/bash")).set("ENVRIG_TEST_AS_MACOS", "1");
    let mut window = Window::open(&home, PaneOptions::new());
    // Apple's build would read nothing if it were started as a login shell in POSIX mode.
    assert_eq!(window.output_of("{ shopt -q login_shell || echo $GLOBAL $(type -t muxlog); }"), "kept function\n");
}

#[test]
fn bash_is_a_login_shell_with_the_usual_options() {
    let Some(home) = bash("declare GLOBAL=kept") else { return };
    home.write(".bash_logout", "touch ~/left");
    let report = "{ shopt; set -o; echo $GLOBAL $HISTFILE $MAILCHECK $- ${POSIXLY_CORRECT-}; trap; }";
    let mut real = Terminal::open(home.command(&home.env["SHELL"]).arg("-l"));
    real.send(&format!("{report} >real; echo $((6 * 7))done\r"));
    real.wait_until(|shown| shown.contains("42done"));
    let mut window = Window::open(&home, PaneOptions::new());
    assert_eq!(window.output_of(report), fs::read_to_string(home.join("real")).unwrap());
    assert_eq!(window.leave("logout"), Some(0));
    assert!(home.join("left").exists());
}

#[test]
fn bash_heeds_options_about_its_files() {
    let Some(home) = bash("FROM=bashrc") else { return };
    home.write("other", "FROM=other");
    for (options, wanted) in [(&["--norc"][..], "\n"), (&["--noprofile"], "\n"), (&["--rcfile", "other"], "other\n")] {
        let options = PaneOptions::new().shell_options(options.to_vec());
        assert_eq!(Window::open(&home, options).output_of("echo $FROM"), wanted);
    }
}

#[test]
fn every_form_of_prompt_command_goes_on_working() {
    for (rc, each_prompt) in [
        ("PROMPT_COMMAND='ran+=a; '", "a"),
        ("export PROMPT_COMMAND='ran+=a; '", "a"),
        ("export PROMPT_COMMAND='ran+=a # why'", "a"),
        ("PROMPT_COMMAND=('ran+=a' 'ran+=b')", "ab"),
    ] {
        let Some(home) = bash(rc) else { return };
        let mut window = Window::open(&home, PaneOptions::new());
        window.run("PROMPT_COMMAND=\"ran+=0; $PROMPT_COMMAND\"");
        assert_eq!(window.output_of("echo $ran").trim(), format!("{each_prompt}0{each_prompt}"), "{rc}");
        assert!(!window.shown.contains("syntax error"), "{rc}");
    }
}

#[test]
fn an_exported_prompt_command_works_in_a_child_shell() {
    let Some(home) = bash("set -a; PROMPT_COMMAND='echo hook$SHLVL'") else { return };
    let mut window = Window::open(&home, PaneOptions::new());
    let shown = window.run("echo exit | bash --norc -u -i");
    assert!(shown.contains("hook2") && !shown.contains("not found") && !shown.contains("unbound"), "{shown}");
}

#[test]
fn a_debug_trap_stays() {
    for (name, rc) in [("bash", "trap 'last=$BASH_COMMAND' DEBUG"), ("zsh", "trap 'last=$ZSH_DEBUG_CMD' DEBUG")] {
        let home = Shell { name, path: need_or_continue!(name) }.home(&[rc.into()]);
        assert!(
            Window::open(&home, PaneOptions::new()).output_of("echo \"$last\" marked").contains("\"$last\" marked"),
            "{name}"
        );
    }
}

#[test]
fn an_inherited_direnv_does_not_silence_the_panes_own_hook() {
    let direnv = need!("direnv");
    let Some(mut home) = bash("PATH=@TOOLS@:/usr/bin:/bin; eval \"$(direnv hook bash)\"") else { return };
    home.link(&direnv).write("app/.envrc", "PATH_add bin");
    let loaded = home.sh("cd app; @TOOLS@/direnv allow; eval \"$(@TOOLS@/direnv export bash)\"; env -0");
    home.env = crate::support::parse_env(loaded.as_bytes());
    assert!(home.env.contains_key("DIRENV_DIFF"));
    let mut window = Window::open(&home, PaneOptions::new().folder(home.join("app")).project(false));
    assert_eq!(window.var("PATH").unwrap(), home.fill("@HOME@/app/bin:@TOOLS@:/usr/bin:/bin"));
}

#[test]
fn a_runtime_folder_with_an_odd_name_stays_text() {
    for name in ["bash", "zsh", "fish", "pwsh"] {
        let mut home = Shell { name, path: need_or_continue!(name) }.home(&[]);
        let runtime = home.root.path().join("a 'b' \"$(touch ran)\" `c` @FOLDER@ THEAPP");
        fs::create_dir(&runtime).unwrap();
        home.set("XDG_RUNTIME_DIR", runtime).settings("shell.deny = ['X']");
        assert!(Window::open(&home, PaneOptions::new()).pane.has_integration() && !home.join("ran").exists());
    }
}
