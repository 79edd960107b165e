//! `run -c`: a command line with the user's functions and aliases, and no start-up.

mod agent;
mod folders;
mod library;
mod live;
mod oracle;
mod sessions;
mod storage;

use std::os::unix::process::ExitStatusExt;

use crate::support::{Home, binary, find, finish, need, need_or_continue, next_line, rc_of};

const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];

/// A home whose start-up counts itself, and is `posix` or `fish`.
fn home_with(shell: &str, posix: &str, fish: &str) -> Option<Home> {
    let home = Home::new(find(shell)?);
    home.write(rc_of(shell), &format!("echo >>@STARTS@\n{}\n", if shell == "fish" { fish } else { posix }));
    Some(home)
}

/// What the line prints. It must succeed, with nothing on stderr.
#[track_caller]
fn run(home: &Home, line: &str) -> String {
    let output = home.envrig(&["run", "-c", line]).ok();
    assert_eq!(output.err, "");
    output.out
}

#[test]
fn the_state_comes_from_the_layers_own_start_and_goes_out_of_date_with_it() {
    for shell in SHELLS {
        let (posix, fish) = ("word=one; say() { echo $word; }", "set word one; function say; echo $word; end");
        let Some(home) = home_with(shell, &format!("{posix}; alias s=say"), &format!("{fish}; alias s=say")) else {
            continue;
        };
        home.vars(&[]);
        let starts = home.starts();
        assert_eq!((run(&home, "s | tr o O").as_str(), home.starts()), ("One\n", starts), "{shell}");
        let nested = home.envrig(&["run", "--", "@ENVRIG@", "-c", "say"]).ok().out;
        assert_eq!((nested.as_str(), home.starts()), ("one\n", starts), "{shell}");
        assert_eq!(home.envrig(&["run", "--only", "PATH", "-c", "say"]).ok().out, "one\n", "{shell}");
        home.write(rc_of(shell), "alias s='echo two'\n");
        assert_eq!(run(&home, "s"), "two\n", "{shell}");
    }
}

#[test]
fn no_start_up_file_runs_so_the_project_and_the_options_win() {
    for shell in SHELLS {
        let (posix, fish) = ("A=rc B=rc C=rc; export D=rc", "set A rc; set B rc; set C rc; set -x D rc");
        let Some(mut home) = home_with(shell, posix, fish) else { continue };
        let always = "echo >>@STARTS@; export D=always\n";
        home.write("always", always).write(".zshenv", always).write(".bashrc", always);
        home.set("BASH_ENV", home.join("always")).write("app/.env", "A=project\nD=project\n");
        home.envrig(&["allow", "--dotenv", "-C", "app"]).ok();
        home.vars(&[]);
        let starts = home.starts();
        let line = r#"echo "$A $B [$C] $D $BASH_ENV [$ZDOTDIR]"; env | grep -i ^__envrig; true"#;
        let output = home.envrig(&["run", "-C", "app", "--set", "B=option", "--unset", "C", "-c", line]).ok();
        assert_eq!(output.out, home.fill("project option [] project @HOME@/always []\n"), "{shell}");
        assert_eq!((home.starts(), run(&home, "echo $A $B $C").as_str()), (starts, "rc rc rc\n"), "{shell}");
    }
}

#[test]
fn it_becomes_the_shell_and_no_hook_or_trap_runs() {
    let bash = "echo banner; PROMPT_COMMAND='echo hook'; trap 'echo trap' EXIT TERM ERR; HISTFILE=~/history";
    let zsh = "echo banner; precmd() { echo hook }; zshexit() { echo trap }; TRAPTERM() { echo trap }
        TRAPZERR() { echo trap }; zshexit_functions=(precmd); HISTFILE=~/history SAVEHIST=9";
    let fish = "echo banner; function a --on-event fish_exit; echo trap; end; function b -s TERM; echo trap; end";
    for (shell, rc) in [("bash", bash), ("zsh", zsh), ("fish", fish)] {
        let Some(home) = home_with(shell, rc, rc) else { continue };
        let output = home.envrig(&["-c", "false; echo out; echo err >&2; exit 7"]);
        assert_eq!((output.status, output.out.as_str(), output.err.as_str()), (Some(7), "out\n", "err\n"), "{shell}");
        let pid = if shell == "fish" { "$fish_pid" } else { "$$" };
        let mut child = home.command(binary()).args(["-c", &format!("echo {pid}; sleep 60; :")]).spawn().unwrap();
        assert_eq!(next_line(child.stdout.as_mut().unwrap()), child.id().to_string(), "{shell}");
        rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM), "{shell}");
        assert!(!home.join("history").exists());
    }
}

#[test]
fn arguments_stay_text_and_lines_keep_their_numbers() {
    for shell in ["bash", "zsh"] {
        let Some(home) = home_with(shell, "", "") else { continue };
        let output = home.envrig(&["-c", "--", "echo \"$0|$1|$2\"", "name", "$(a); b", "--json"]).ok();
        assert_eq!(output.out, "name|$(a); b|--json\n", "{shell}");
        let own = finish(home.command(&home.env["SHELL"]).args(["-c", ":\necho $LINENO"])).ok().out;
        assert_eq!(run(&home, ":\necho $LINENO"), own, "{shell}");
        assert_eq!(home.envrig(&["-q", "-C", "/", "-c", "pwd"]).ok().out, "/\n");
    }
    let Some(home) = home_with("fish", "", "") else { return };
    assert_eq!(home.envrig(&["-c", "string join '|' -- $argv", "name", "(a); b", "-l"]).ok().out, "(a); b|-l\n");
}

#[test]
fn cd_fires_the_hooks_that_change_no_variable() {
    let bash = r#"cd() { builtin cd "$@" && echo "in $PWD"; }"#;
    let zsh = "entered() { echo in $PWD }; chpwd_functions+=(entered)";
    let fish = "function entered --on-variable PWD; echo in $PWD; end";
    for (shell, rc) in [("bash", bash), ("zsh", zsh), ("fish", fish)] {
        let Some(home) = home_with(shell, rc, rc) else { continue };
        assert_eq!(run(&home, "cd /usr"), "in /usr\n", "{shell}");
    }
}

#[test]
fn no_aliases_keeps_the_functions() {
    for shell in SHELLS {
        let posix = "alias cat='echo pager' head='echo pager'; hello() { echo hello; }";
        let Some(home) = home_with(shell, posix, "alias cat='echo pager'; function hello; echo hello; end") else {
            continue;
        };
        home.write(".config/fish/functions/head.fish", "function head --description 'alias head=x'\necho pager\nend\n");
        assert_eq!(run(&home, "hello | cat; hello | head"), "pager\npager\n", "{shell}");
        let output = home.envrig(&["run", "--no-aliases", "-c", "hello | cat; hello | head"]).ok();
        assert_eq!(output.out, "hello\nhello\n", "{shell}");
    }
}

#[test]
fn a_bash_function_that_the_line_does_not_name_loads_when_it_is_called() {
    let rc = r#"shopt -s extglob
        late_one() { local before=$?; case $1 in +([a-z])|[0-9]) echo "$before, then a number, in $FUNCNAME";; esac; return 3; }
        shopt -u extglob; alias echo='echo aliased'"#;
    let Some(mut home) = home_with("bash", rc, "") else { return };
    let line = "n=late; (exit 5); ${n}_one 1; echo $?; shopt -q extglob || ${n}_one 2; :";
    let expected = "5, then a number, in late_one\naliased 3\n1, then a number, in late_one\n";
    assert_eq!(run(&home, line), expected);
    let output = home.envrig(&["-c", "@ENVRIG@ cache clear >/dev/null; n=late; ${n}_one 1"]);
    assert!(output.status == Some(125) && output.err.contains("late_one was removed"), "{output:?}");
    // In this mode bash reads no BASH_ENV.
    home.set("POSIXLY_CORRECT", "1");
    assert!(run(&home, "late_one 1; :").contains("a number"));
}

#[test]
fn a_bash_line_that_names_no_function_still_has_those_that_run_unnamed() {
    let rc = "shared() { echo shared; }; export -f shared; helper() { echo \"no $1\"; }; alias a=b
        command_not_found_handle() { helper \"$1\"; }; set -o noclobber";
    let Some(home) = home_with("bash", rc, "") else { return };
    home.write("child", "#!/bin/bash\nshared\n").write("sourced", "helper sourced\n");
    assert_eq!(run(&home, "./child; absent"), "shared\nno absent\n");
    assert_eq!([run(&home, ". ./sourced"), run(&home, "alias")], ["no sourced\n", "alias a='b'\n"]);
    assert_eq!(home.envrig(&["-c", "echo >child"]).status, Some(1));
}

#[test]
fn a_function_that_cannot_be_restored_costs_only_itself() {
    // zsh prints this body with one quote too few, and its compiled form has no text so short.
    let rc = "setopt rc_quotes\nbroken() { echo '''' }\ngood() { echo 'good' }";
    let Some(home) = home_with("zsh", rc, "") else { return };
    let first = home.envrig(&["-c", "good"]).ok();
    assert!(first.out == "good\n" && first.err.contains("function broken cannot be restored"), "{first:?}");
    assert_eq!(run(&home, "good"), "good\n");
    assert!(home.envrig(&["-c", "broken"]).err.contains("cannot be restored"));
    home.settings("[cache]\nstore_values = false\n");
    let inline = home.envrig(&["-c", "good"]).ok();
    assert!(inline.out == "good\n" && inline.err.contains("function broken cannot be restored"), "{inline:?}");
}

#[test]
fn quotes_stay_as_they_were_read_under_rc_quotes() {
    let rc = r#"early() { print -r -- 'a''b' 'c'\''d' }
        setopt rc_quotes
        late() { print -r -- 'a''b' 'é''ł' $'c\'d' "e''f" $(print 'g''h') }"#;
    let Some(home) = home_with("zsh", rc, "") else { return };
    let expected = "ab c'd\na'b é'ł c'd e''f g'h\n";
    assert_eq!(run(&home, "early; late"), expected);
    home.envrig(&["run", "--session", "s", "-c", "own() { print -r -- 'it''s' }"]).ok();
    assert_eq!(home.envrig(&["run", "--session", "s", "-c", "own"]).ok().out, "it's\n");
    home.settings("[cache]\nstore_values = false\n");
    assert_eq!(run(&home, "early; late"), expected);
}

#[test]
fn functions_from_a_compiled_file_are_saved_under_rc_quotes() {
    let rc = "setopt rc_quotes\nsource ~/plugin\nlate() { print -r -- 'it''s' }";
    let Some(home) = home_with("zsh", rc, "") else { return };
    let functions = |name: &str| (0..200).map(|n| format!("{name}{n}() {{ print 'a' 'b{n}' }}\n")).collect::<String>();
    home.write("plugin", &functions("f")).write("more", &functions("g"));
    home.sh("$SHELL -fc 'zcompile -M plugin; zcompile -M more'");
    assert_eq!(run(&home, "f7; late"), "a b7\nit's\n");
    home.envrig(&["run", "--session", "s", "-c", "source ~/more"]).ok();
    assert_eq!(home.envrig(&["run", "--session", "s", "-c", "g7"]).ok().out, "a b7\n");
}

#[test]
fn a_line_says_so_if_the_shell_died_while_its_state_was_saved() {
    let rc = r#"export A=1; builtin() { [[ $1 != declare ]] || kill -KILL $$; command builtin "$@"; }"#;
    let Some(home) = home_with("bash", rc, "") else { return };
    let output = home.envrig(&["-c", "echo $A"]).ok();
    assert!(output.out == "1\n" && output.err.contains("the line runs without them"), "{output:?}");
}

#[test]
fn it_takes_the_usual_flags_of_a_shell() {
    for shell in ["bash", "zsh", "dash"] {
        let Some(home) = home_with(shell, "", "") else { continue };
        for flags in [&["-lc"][..], &["-l", "-c"], &["-c", "-l"], &["-ic"], &["--login", "-c", "--"]] {
            assert_eq!(home.envrig(&[flags, &["false; echo $1", "name", "-l"]].concat()).ok().out, "-l\n", "{shell}");
        }
        for (flags, line) in
            [(&["-ec"][..], "false"), (&["-eu", "-c"], "echo $ABSENT"), (&["-o", "errexit", "-c"], "false")]
        {
            let output = home.envrig(&[flags, &[&format!("echo a; {line}; echo b")]].concat());
            assert!(output.out == "a\n" && output.status != Some(0), "{shell} {flags:?} {output:?}");
        }
    }
    let Some(home) = home_with("bash", "", "") else { return };
    assert_eq!(home.settings("shell.enabled = false").envrig(&["-ec", "false; true"]).status, Some(1));
    let Some(home) = home_with("fish", "", "") else { return };
    assert!(home.envrig(&["-ec", "true"]).ok().err.contains("fish has no option errexit"));
}

#[test]
fn a_script_may_be_longer_than_an_argument_and_saved_on_windows() {
    for shell in SHELLS {
        let Some(home) = home_with(shell, "alias say=echo", "alias say=echo") else { continue };
        let first = if shell == "fish" { "$argv[1]" } else { "$1" };
        home.write(
            "long",
            &format!("{}say {first}; exit 3\n", "# canary, and some more text to fill the line\n".repeat(9000)),
        );
        let output = home.envrig(&["run", "--script", "long", "word"]);
        assert_eq!((output.status, output.out.as_str(), output.err.as_str()), (Some(3), "word\n", ""), "{shell}");
        assert_eq!(home.sh("@ENVRIG@ run --session s --script - word <long || echo $?"), "word\n3\n", "{shell}");
        assert_eq!(Home::files_holding(&home.root.path().join("run"), "canary"), [""; 0].map(std::path::PathBuf::from));
        home.write("windows", "\u{feff}say one\r\nsay two\r\n");
        assert_eq!(home.envrig(&["run", "--script", "windows"]).ok().out, "one\ntwo\n", "{shell}");
        assert!(home.envrig(&["run", "--script", "absent"]).err.contains("cannot read absent"));
    }
}

#[test]
fn unset_takes_a_pattern_and_tools_gives_no_unexported_token() {
    for shell in SHELLS {
        let posix = "export RC_TOKEN=a; PLAIN_TOKEN=b; where=/usr; f() { echo $where; }";
        let fish = "set -x RC_TOKEN a; set PLAIN_TOKEN b; set where /usr; function f; echo $where; end";
        let Some(mut home) = home_with(shell, posix, fish) else { continue };
        home.set("LAUNCH_TOKEN", "c");
        let with = |options: &[&str]| {
            let line = r#"echo "[$RC_TOKEN$PLAIN_TOKEN$LAUNCH_TOKEN]"; f"#;
            home.envrig(&[&["run"], options, &["-c", line]].concat()).ok().out
        };
        assert_eq!(with(&[]), "[abc]\n/usr\n", "{shell}");
        assert_eq!(with(&["--unset", "*_TOKEN"]), "[]\n/usr\n", "{shell}");
        assert_eq!(with(&["--tools"]), "[c]\n/usr\n", "{shell}");
        assert!(home.envrig(&["run", "--unset", "A_[", "--", "true"]).err.contains("is not closed"));
    }
}

#[test]
fn another_shell_runs_the_line_with_the_variables_alone() {
    for (shell, rc, line) in [
        ("dash", "export A=1", "echo $A"),
        ("tcsh", "setenv A 1", "echo $A"),
        ("nu", "$env.A = '1'", "print $env.A"),
        ("elvish", "set E:A = 1", "echo $E:A"),
        ("xonsh", "$A = '1'", "echo $A"),
    ] {
        let home = Home::new(need_or_continue!(shell));
        home.write(rc_of(shell), &format!("{rc}\n"));
        assert_eq!(home.envrig(&["-c", line]).ok().out, "1\n", "{shell}");
        assert_eq!(home.envrig(&["run", "--set", "A=2", "-c", line]).ok().out, "2\n", "{shell}");
    }
}

#[test]
fn it_serves_as_the_shell_of_make_node_and_python() {
    let Some(home) = home_with("bash", "hello() { echo hello; }", "") else { return };
    home.write("Makefile", "SHELL = @ENVRIG@\nall:\n\t@hello\n").write(".bashrc", "echo from bashrc\n");
    let node = "process.stdout.write(require('child_process').execSync('hello', { shell: '@ENVRIG@' }))";
    let python = "import subprocess; subprocess.run('hello', shell=True, executable='@ENVRIG@')";
    for (program, arguments) in [("make", ["-s", "all"]), ("node", ["-e", node]), ("python3", ["-c", python])] {
        let mut command = home.command(need_or_continue!(program));
        assert_eq!(finish(command.args(arguments.map(|it| home.fill(it)))).ok().out, "hello\n", "{program}");
    }
}

#[test]
fn run_and_summary_tell_of_functions() {
    let home = Home::new(need!("zsh"));
    home.write(".zshrc", "nvm() { : }\nconda() { : }\nmine() { : }\nalias gst='git status'\n");
    let function = home.envrig(&["run", "--", "nvm", "use"]);
    assert!(function.status == Some(127) && function.err.contains("a function") && function.err.contains("run -c"));
    assert!(home.envrig(&["run", "--", "gst"]).err.contains("an alias"));
    assert!(!home.envrig(&["run", "--", "neither"]).err.contains("run -c"));
    assert!(home.envrig(&["summary"]).ok().out.contains("shell_functions = \"conda, nvm\"\n"));
}

#[test]
fn the_library_gives_a_command() {
    let Some(home) = home_with("zsh", "greet() { echo hello $1 }", "") else { return };
    let rig = home.builder().refresh_in_background(false).build().unwrap();
    let environment = rig.resolve(&home.path).unwrap();
    let line = envrig::CommandLine::new("greet $1").args(["name", "you"]);
    for starts in [1, 2] {
        let mut prepared = rig.command_line(&environment, &line).unwrap();
        assert_eq!((prepared.command.output().unwrap().stdout, home.starts()), (b"hello you\n".to_vec(), starts));
        rig.clear_cache().unwrap();
    }
    let error = rig.command_line(&environment, &envrig::CommandLine::new("a\0")).unwrap_err();
    assert_eq!(error.kind(), envrig::ErrorKind::InvalidInput);
}
