//! `why`, `which`, `profile` and `doctor`.

use insta::assert_snapshot;

use crate::support::{Home, need, need_or_continue, with_enough_time};

/// A report's text, without what differs between machines: the home folder, and the system's own PATH entries.
fn report(home: &Home, arguments: &[&str]) -> String {
    let output = home.envrig(arguments);
    let text = (output.out + &output.err).replace(home.path.to_str().unwrap(), "~");
    let is_systems = |line: &&str| line.starts_with("  /") || line.contains("/etc/");
    let squeezed =
        |line: &str| line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("  ");
    text.lines().filter(|line| !is_systems(line)).map(squeezed).collect::<Vec<_>>().join("\n")
}

#[test]
fn why_names_each_statement_and_the_winner() {
    for shell in ["bash", "zsh"] {
        let mut home = Home::new(need_or_continue!(shell));
        home.set("A", "launch").write(".bash_profile", ". ~/rc").write(".zshrc", ". ~/rc");
        home.write(
            "rc",
            "export A=first\nset_it() {\n  A=$1\n}\nset_it second\nA=once true\n(A=inner)\nf() { local A; A=own; }; f\n\
             eval \"$(printf 'true\\ntrue\\nexport B=1')\"\nexport C=old; read -r C <<<new\nexport LD_PRELOAD=\n",
        );
        let text =
            ["A", "B", "C", "LD_PRELOAD", "NONE"].map(|name| report(&home, &["why", name, "--show-values"])).join("\n");
        let text = text.replace(crate::support::rc_of(shell), "RC");
        insta::allow_duplicates!(assert_snapshot!(text, @r"
        A = second
        launch  set  launch
        shell  set  ~/rc:1, loaded by ~/RC:1
        shell  set  ~/rc:3, called from ~/rc:5, loaded by ~/RC:1  second  ← wins
        B = 1
        shell  set  ~/rc:9, loaded by ~/RC:1  1  ← wins
        C = new
        shell  set  ~/rc:10, loaded by ~/RC:1
        shell  set  file and line not known  new  ← wins
        LD_PRELOAD is not set
        shell  denied  ~/rc:11, loaded by ~/RC:1  changes how every program is loaded
        NONE is not set: neither the launch nor any layer exports it.
        "));
        assert!(
            !report(&home, &["why", "A"]).contains("second")
                && !report(&home, &["why", "A", "--json"]).contains("second\"")
        );
        assert_eq!(home.envrig(&["why", "A", "--json"]).json()["causes"][2]["origin"]["caller"]["line"], 5);
    }
}

#[test]
fn why_follows_a_prompt_hook_to_the_line_that_installed_it() {
    for (shell, install) in [("bash", "PROMPT_COMMAND=hook"), ("zsh", "precmd_functions=(hook)")] {
        let home = Home::new(need_or_continue!(shell));
        home.write(crate::support::rc_of(shell), "true\neval \"$(cat ~/generated)\"\n");
        home.write("generated", &format!("true\ntrue\nhook() {{\n  eval 'export A=1'\n}}\n{install}\n"));
        assert_eq!(
            home.envrig(&["why", "A", "--json"]).json()["causes"][0]["origin"]["location"]["line"],
            2,
            "{shell}"
        );
    }
}

#[test]
fn why_in_fish_and_in_a_scanned_shell_never_guesses() {
    let home = Home::new(need!("fish"));
    let rc =
        "set -gx A one\nif true\n    set -gx A two\nend\nfish_add_path -g ~/bin\nset x 1\nset -gx B $x\nset -gx B $x\n";
    home.write(".config/fish/config.fish", rc).write("bin/tool", "#!/bin/sh\n");
    assert_snapshot!(["A", "B"].map(|name| report(&home, &["why", name])).join("\n"), @r"
    A = ********
    shell  set  ~/.config/fish/config.fish:1
    shell  set  ~/.config/fish/config.fish:3  ← wins
    B = ********
    shell  set  ~/.config/fish/config.fish (line not known)  ← wins
    ");
    assert!(report(&home, &["which", "tool", "--all"]).contains("config.fish:5"));
    home.link(&need!("fish"))
        .write("my-tools/other", "#!/bin/sh\n")
        .sh("@TOOLS@/fish -c 'fish_add_path -U ~/my-tools; set -Ux C 1'");
    assert!(
        report(&home, &["which", "other", "--all"]).contains("fish_variables:")
            && report(&home, &["why", "C"]).contains("fish_variables:")
    );
    let home = Home::new(need!("dash"));
    assert_snapshot!(report(home.write(".profile", "export A=1"), &["why", "A"]), @r"
    A = ********
    shell  set  ~/.profile:1  ← wins
    ");
}

#[test]
fn which_and_why_path_name_the_line_behind_each_folder() {
    let home = Home::new(need!("zsh"));
    let rc = "add() { path=($1 $path) }\nadd ~/old\nPATH=/usr/bin true\nPATH=$(echo ~/new):~/gone:$PATH\nnvm() { : }\nalias ll=ls tool='tool -v'\n";
    home.write(".zshrc", rc)
        .write("old/tool", "#!/bin/sh\n")
        .write("new/tool", "#!/bin/sh\n")
        .write(".cargo/bin/tool", "#!/bin/sh\n");
    let calls: [&[&str]; 6] = [
        &["why", "PATH"],
        &["which", "tool"],
        &["which", "tool", "--all"],
        &["which", "nvm"],
        &["which", "ll"],
        &["which", "none"],
    ];
    assert_snapshot!(calls.map(|arguments| report(&home, arguments)).join("\n\n"), @r"
    PATH, in the order that it is searched
    ~/new  shell  ~/.zshrc:4
    ~/gone (missing)  shell  ~/.zshrc:4
    ~/old  shell  ~/.zshrc:1, called from ~/.zshrc:2
    ~/.cargo/bin  envrig  a well-known tool folder

    ~/new/tool

    runs  ~/new/tool  shell  ~/.zshrc:4
    shadowed  ~/old/tool  shell  ~/.zshrc:1, called from ~/.zshrc:2
    shadowed  ~/.cargo/bin/tool  envrig  a well-known tool folder
    In your shell, tool is also an alias, which comes first there.

    envrig: error: nvm is only a function of your shell, so no other program can start it. Run the program behind it instead

    envrig: error: ll is only an alias of your shell, so no other program can start it. Run the program behind it instead

    envrig: error: none: not found on PATH. `envrig why PATH` lists the folders that were searched
    ");
    assert_eq!([home.envrig(&["which", "nvm"]).status, home.envrig(&["which", "nvm", "--json"]).status], [Some(1); 2]);
}

#[test]
fn profile_puts_the_slow_line_first() {
    for shell in ["bash", "zsh", "fish"] {
        let home = Home::new(need_or_continue!(shell));
        home.write(crate::support::rc_of(shell), "true\nsource ~/slow\n")
            .write("slow", "true\neval \"$(sleep 2; echo true)\"\ntrue\n");
        let first = &home.envrig(&["profile", "--json"]).json()["lines"][0];
        assert!(
            first["location"]["line"] == 2
                && first["location"]["file"] == home.fill("@HOME@/slow")
                && first["via"]["line"] == 2,
            "{first}"
        );
    }
    let home = Home::new(need!("zsh"));
    let text = report(home.write(".zshrc", "sleep 1\n"), &["profile"]);
    let words = text.lines().filter(|line| !line.contains('%') || line.contains("~/.zshrc"));
    let shape = words
        .map(|line| line.replace(|c: char| c.is_ascii_digit() || ('▉'..='▏').contains(&c) || c == '█', ""))
        .collect::<Vec<_>>()
        .join("\n");
    assert_snapshot!(shape.split_once("zsh ").unwrap().1.replace("   ", " ").replace("  ", " "), @r"
    reaches its prompt in ms

    Slowest lines, with the functions that they call
     ms % ~/.zshrc:

    By file
     ms % ~/.zshrc

    Outside any file: ms. Tracing added ms, which is left out above.
    ");
}

#[test]
fn doctor_gives_each_problem_with_its_fix_and_no_value() {
    let mut home = Home::new(need!("bash"));
    home.set("PATH", home.fill("@HOME@/inherited:/usr/bin:/bin")).write("inherited/tool", "").write("bin/tool", "");
    home.write(
        ".bash_profile",
        "export A=canary; echo $A\nPATH=~/bin:~/gone:bin:$PATH\nPATH=~/bin:$PATH\nread -r -p 'Update? [Y/n] '\n",
    );
    home.write(".profile", "export C=1").settings("shell.denny = []");
    assert_snapshot!(report(&home, &["doctor"]).split_once("\n\n").unwrap().1, @r#"
    ! ~/.config/envrig/config.toml:1: unknown setting "shell.denny" is ignored [unknown-setting]
    Fix: Did you mean shell.deny?

    ! the start-up asks a question at ~/.bash_profile:4, which envrig declines [shell-asks]
    Fix: Skip the question when ENVRIG_RESOLVING_ENVIRONMENT is set

    ! ~/.profile is never read, because bash stops at ~/.bash_profile [start-up-file-shadowed]
    Fix: Add the line `. ~/.profile` to ~/.bash_profile, or move its lines there

    ! a terminal's PATH has ~/bin 2 times, first from ~/.bash_profile:2 [path-entry-repeated]
    Fix: envrig drops the repeats. Add the folder in one place only

    ! PATH has ~/gone, from ~/.bash_profile:2, but there is no such folder [path-entry-missing]
    Fix: Correct the path, install the tool, or remove the entry

    ! PATH has the relative entry bin, from ~/.bash_profile:2, so any folder that you work in can supply programs [path-entry-relative]
    Fix: Remove it, or make it absolute. A stray `:`, an unset variable and a quoted `~` all cause this

    ! no start-up file of a login shell adds ~/inherited to PATH; this launch only inherited that [path-entry-only-inherited, only in a bare launch]
    Fix: If apps need the programs there, add the folder in your shell's start-up file

    7 problems.
    "#);
    assert!(!home.envrig(&["doctor", "--json"]).ok().out.contains("canary"));
    assert!(home.envrig(&["doctor", "--show-values"]).ok().out.contains("canary"));
}

#[test]
fn doctor_names_an_inherited_mistake_once_and_a_pattern_that_removes_path() {
    let mut home = Home::new(need!("zsh"));
    home.set("PATH", home.fill("@HOME@/gone:.:/usr/bin:/bin")).set("DONE", "1");
    home.write(".zshrc", "[[ -n $DONE ]] || export DONE=1 PATH=~/gone:$PATH");
    let found = |home: &Home| -> Vec<String> {
        let report = home.envrig(&["doctor", "--json"]).json();
        let line = |it: &serde_json::Value| format!("{} {} {}", it["code"], it["in_bare_launch"], it["fix"]);
        report["findings"].as_array().unwrap().iter().map(line).collect()
    };
    assert_snapshot!(found(&home).join("\n"), @r#"
    "path-entry-missing" true "Correct the path, install the tool, or remove the entry"
    "path-entry-relative" false "No start-up file adds it now. Open a new terminal, or mend the program that started envrig"
    "#);
    home.settings("shell.deny = ['*ATH']");
    assert!(found(&home).iter().any(|line| line.contains("path-denied")));
}

#[test]
fn doctor_fails_only_with_the_probe() {
    let home = Home::new(need!("zsh"));
    assert!(home.write(".zshrc", "export A=1").envrig(&["doctor"]).ok().out.contains("No problems"));
    assert_eq!(home.settings("[shell").envrig(&["doctor", "--json"]).json()["findings"][0]["code"], "settings-broken");
    home.settings("").link(&need!("fish")).write(".zshrc", "true\nexec @TOOLS@/fish");
    assert!(home.envrig(&["doctor"]).ok().out.contains("/fish at ~/.zshrc:2"));
    let output = with_enough_time(|seconds| {
        let home = Home::new(&home.env["SHELL"]);
        home.settings(&format!("shell.timeout = {seconds}")).write(".zshrc", "echo >>@STARTS@; sleep 600");
        let output = home.envrig(&["doctor"]);
        (home.starts() > 0).then_some(output)
    });
    assert!(output.status == Some(1) && output.out.contains("~/.zshrc:1"), "{output:?}");
}
