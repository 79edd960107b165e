//! A call inside another one, or inside a loaded direnv.

use crate::providers::{allow, home_with};
use crate::support::{Home, Vars, need, parse_env};

/// The environment that `line`, which ends in the options of an `envrig run`, gives its command.
fn through(home: &Home, line: &str) -> Vars {
    let line = format!("{} -- /usr/bin/env -0", line.replace("RUN", "'@ENVRIG@' run"));
    let mut vars = parse_env(home.sh(&line).as_bytes());
    vars.retain(|name, _| !["ENVRIG_ACTIVE", "OLDPWD", "SHLVL", "_"].contains(&name.as_str()));
    vars
}

fn two_projects() -> Home {
    let mut home = home_with(&[]);
    home.set("TOKEN", "canary-launch")
        .write(".bash_profile", "echo >>@STARTS@; export PATH=@TOOLS@:$PATH FROM_SHELL=s");
    let app = "DATABASE=canary-real\nTOKEN=app\nFROM_SHELL=app\nPATH=/app/bin:$PATH\nLIST=$FROM_SHELL:${LIST-}";
    home.write("app/.env", app).write("app/sub/.keep", "").write("other/.env", "OTHER=$TOKEN");
    allow(&home);
    home.envrig(&["allow", "--dotenv", "-C", "other"]).ok();
    home
}

#[test]
fn the_same_project_passes_through_until_an_input_or_its_trust_changes() {
    let home = two_projects();
    let outer = "RUN -C app --set DATABASE=test --unset TOKEN --";
    let inner = through(&home, &format!("{outer} RUN -C sub"));
    assert_eq!(
        (inner["DATABASE"].to_str(), inner.get("TOKEN"), inner["LIST"].to_str()),
        (Some("test"), None, Some("app:"))
    );
    let edited = through(&home, r#"RUN -C app -- sh -c 'sed /^DATA/d .env >new; mv new .env; exec "$@"' - RUN"#);
    assert_eq!((edited.get("DATABASE"), edited["LIST"].to_str()), (None, Some("app:")));
    let denied = through(&home, r#"RUN -C app -- sh -c '"$1" deny >&2; exec "$@"' - RUN"#);
    assert_eq!(denied, through(&home, "RUN -C app --no-project"));
}

#[test]
fn another_project_gets_what_it_would_without_the_outer_one() {
    let home = two_projects();
    let (direct, starts) = (through(&home, "RUN -C other"), home.starts());
    assert_eq!(direct["OTHER"], "canary-launch");
    assert_eq!(through(&home, "RUN -C app -- RUN -C ../other"), direct);
    assert_eq!(through(&home, "RUN -C other -- RUN -C ../app -- RUN -- RUN -C ../other"), direct);
    assert_eq!(home.starts(), starts, "the outer shell layer serves");
    assert!(!home.vars(&["-C", "app"])["ENVRIG_ACTIVE"].to_str().unwrap().contains("canary"));
    assert!(Home::files_holding(&home.path, "canary-launch").is_empty());
}

#[test]
fn what_the_caller_changed_or_keeps_is_not_taken_back() {
    let home = two_projects();
    let vars = through(
        &home,
        r#"RUN -C app -- sh -c 'TOKEN=mine PATH=/mine:$PATH exec "$@"' - RUN -C ../other --keep DATABASE"#,
    );
    assert_eq!([&vars["TOKEN"], &vars["DATABASE"], &vars["FROM_SHELL"]], ["mine", "canary-real", "s"]);
    assert_eq!(vars["PATH"], *format!("/mine:{}", through(&home, "RUN -C other")["PATH"].display()));
}

#[test]
fn without_stored_values_the_additions_still_go_and_the_loss_is_named() {
    let home = two_projects();
    home.settings("cache.store_values = false");
    assert_eq!(through(&home, "RUN -C app --set DATABASE=test -- RUN")["DATABASE"], "test");
    let vars = through(&home, "2>warnings RUN -C app -- RUN -C ..");
    assert_eq!((vars.get("DATABASE"), vars.get("TOKEN"), vars["FROM_SHELL"].to_str()), (None, None, Some("s")));
    assert!(home.sh("cat warnings").contains("not stored"));
    assert!(Home::files_holding(&home.root.path().join("run"), "canary").is_empty());
}

#[test]
fn a_project_that_moves_the_xdg_folders_does_not_move_envrigs() {
    let home = two_projects();
    home.write("app/.env", "XDG_CONFIG_HOME=$PWD/config\nXDG_STATE_HOME=$PWD/state").settings("shell.deny = ['KEY']");
    home.write("other/.env", "KEY=1\nOTHER=1");
    let vars = through(&home, "RUN -C app -- RUN -C ../other");
    assert_eq!((vars.get("KEY"), vars["OTHER"].to_str()), (None, Some("1")));
}

#[test]
fn a_loaded_direnv_is_taken_back_from_the_launch_and_from_the_shell() {
    let mut home = home_with(&[need!("direnv")]);
    home.set("TOKEN", "launch")
        .write("app/.envrc", "export A=1 TOKEN=app; PATH_add bin")
        .write("other/.envrc", "export B=1");
    home.write(".envrc", "export IN_HOME=1; PATH_add home-bin");
    home.write(".bash_profile", "export PATH=@TOOLS@:$PATH\neval \"$(direnv export bash)\"");
    ["app", "other", "."].iter().for_each(|folder| _ = home.envrig(&["allow", "--dotenv", "-C", folder]).ok());
    for folder in ["app", "other"] {
        let direct = through(&home, &format!("RUN -C {folder}"));
        assert!(!direct.contains_key("IN_HOME") && !direct["PATH"].to_str().unwrap().contains("home-bin"));
        assert_eq!(through(&home, &format!("@TOOLS@/direnv exec app RUN -C {folder}")), direct);
    }
    assert_eq!(through(&home, "RUN")["IN_HOME"], "1");
}

#[test]
fn thousands_of_additions_are_taken_back_whatever_is_stored() {
    for (settings, between) in [("cache.store_values = false", "true"), ("", r#""$1" cache clear >&2"#)] {
        let home = two_projects();
        let many: String = (0..3000).map(|number| format!("V{number}=canary\n")).collect();
        home.settings(settings).write("app/.env", &format!("PATH=/app/bin:$PATH\n{many}"));
        let nested = through(&home, &format!(r#"RUN -C app -- sh -c '{between}; exec "$@"' - RUN -C ../other"#));
        assert!(nested.contains_key("OTHER") && !nested.contains_key("V7"), "{settings}");
        assert_eq!(nested.keys().collect::<Vec<_>>(), through(&home, "RUN -C other").keys().collect::<Vec<_>>());
        assert!(!nested["PATH"].to_str().unwrap().contains("/app/bin"));
    }
}

#[test]
fn a_caller_from_a_terminal_gets_no_part_of_a_value_twice() {
    let mut home = Home::with_rc(&need!("bash"), r#"export CFLAGS="$CFLAGS -O2" MANPATH="$HOME/man:$MANPATH""#);
    let of_a_terminal = home.vars(&[]);
    for name in ["CFLAGS", "MANPATH"] {
        home.set(name, &of_a_terminal[name]);
        assert_eq!(home.vars(&[])[name], of_a_terminal[name]);
    }
    assert_eq!(home.set("CFLAGS", "-g").var("CFLAGS").unwrap(), "-g -O2");
}
