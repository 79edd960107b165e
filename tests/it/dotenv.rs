//! `.env` files: finding them, and what cannot be read. The dialect's own tests are beside the parser.

use crate::providers::{allow, codes, home_with, resolve, value};

#[test]
fn the_nearest_file_counts_and_the_search_ends_at_the_repositorys_root() {
    let home = home_with(&[]);
    home.write("app/.env", "A=outer\nOUTER=1").write("app/near/.env", "A=near").write("app/venv/.env/bin/python", "");
    home.write("app/repo/.git/HEAD", "")
        .write("app/repo/src/.keep", "")
        .envrig(&["allow", "--dotenv", "-C", "app/near"])
        .ok();
    allow(&home);
    let near = resolve(&home, "app/near");
    assert_eq!((value(&near, "A"), value(&near, "OUTER")), (Some("near"), None));
    assert_eq!(value(&resolve(&home, "app/venv"), "A"), Some("outer"));
    let inside = resolve(&home, "app/repo/src");
    assert_eq!((value(&inside, "A"), codes(&inside)), (None, vec![]));
}

#[test]
fn a_reference_follows_the_launch_and_each_value_keeps_its_line() {
    let mut home = home_with(&[]);
    home.write("app/.env", "A='two\nlines'\nB=${x:-none}\nPATH=$PWD/bin:$PATH");
    allow(&home);
    assert_eq!(value(&resolve(&home, "app"), "B"), Some("none"));
    assert_eq!(value(&resolve(home.set("x", "launch"), "app"), "B"), Some("launch"));
    assert!(home.envrig(&["why", "B", "-C", "app"]).ok().out.contains(".env:3"));
    let why = home.envrig(&["why", "PATH", "-C", "app"]).ok().out;
    assert!(why.lines().any(|line| line.contains("app/bin") && line.contains(".env:4")), "{why}");
}

#[test]
fn limits_are_named_and_faults_are_not_listed_without_end() {
    let home = home_with(&[]);
    allow(&home);
    for (text, said) in [
        (format!("A=1\n{}", "#".repeat(4 << 20)), "4 MiB"),
        (format!("A=1\n{}", "A=$A$A\n".repeat(40)), "KiB that the system can start a program with"),
        ("no good\n".repeat(1000), "980 more lines"),
    ] {
        home.write("app/.env", &text);
        let run = home.envrig(&["run", "--strict", "-C", "app", "--", "true"]);
        assert!(run.status == Some(125) && run.err.contains(said) && run.err.lines().count() < 25, "{run:?}");
    }
}

#[test]
fn named_files_need_no_permission_obey_the_other_options_and_must_be_there() {
    let home = home_with(&[]);
    home.write("one", "A=1\nB=1\nKEPT=1\nKEY=1").write("two", "B=${A}2").settings("shell.deny = ['KEY']");
    let vars = home.vars(&["--no-project", "--dotenv", "one", "--dotenv", "two", "--set", "A=set", "--keep", "KEPT"]);
    assert_eq!(
        ["A", "B", "KEPT", "KEY"].map(|name| vars.get(name).and_then(|value| value.to_str())),
        [Some("set"), Some("12"), None, None]
    );
    home.sh("mkfifo pipe");
    for file in ["missing", "pipe", "app"] {
        let run = home.envrig(&["run", "--dotenv", file, "--", "echo", "ran"]);
        assert!(run.status == Some(125) && run.err.contains(file) && run.out.is_empty(), "{run:?}");
    }
}

#[test]
fn a_named_pipe_is_read_at_each_call_and_never_stored() {
    let home = home_with(&[]);
    home.settings("providers.export_dotenv = true").sh("mkfifo app/.env");
    let told = home.envrig(&["run", "-C", "app", "--", "true"]).ok();
    assert!(told.err.contains("not allowed"), "{}", told.err);
    allow(&home);
    let told = home.envrig(&["run", "--strict", "-C", "app", "--", "true"]);
    assert!(told.status == Some(125) && told.err.contains("nothing writes to it"), "{told:?}");
    for (value, pause) in [("canary-one", "0"), ("canary-two", "1")] {
        let serve = format!("{{ sleep {pause}; echo A={value}; }} >app/.env");
        let mut writer = home.command("/bin/sh").args(["-c", &serve]).spawn().unwrap();
        // A writer that is slow to start is waited for by asking again.
        crate::support::eventually("it is read", || {
            home.vars(&["-C", "app"]).get("A").is_some_and(|found| found == value)
        });
        writer.wait().unwrap();
    }
    assert_eq!(crate::support::Home::files_holding(home.root.path(), "canary-"), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn no_line_of_an_unquoted_key_is_shown() {
    let home = home_with(&[]);
    let key = "KEY=-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq/x+y\ncanary==\n-----END PRIVATE KEY-----\nA=1\n";
    allow(home.write("app/.env", key));
    for command in [&["env"][..], &["env", "--json"], &["doctor"], &["cache", "show"]] {
        let told = home.envrig(&[command, &["-C", "app"]].concat());
        assert!(!told.out.contains("canary") && !told.err.contains("canary"), "{told:?}");
    }
    let told = home.envrig(&["run", "-C", "app", "--", "printenv", "A"]).ok();
    assert!(told.out == "1\n" && told.err.contains(".env:1 is skipped") && told.err.contains("quotes"), "{told:?}");
}

#[test]
fn env_local_loads_over_a_env_beside_it_and_its_faults_stop_nothing() {
    let home = home_with(&[]);
    home.write("app/.env", "HOST=shared\nPORT=1").write("alone/.env.local", "HOST=alone");
    allow(&home);
    assert_eq!(value(&resolve(&home, "app"), "HOST"), Some("shared"));
    home.write("app/.env.local", "HOST=local:$PORT\nno good\n");
    let app = resolve(&home, "app");
    assert_eq!((value(&app, "HOST"), codes(&app)), (Some("local:1"), vec!["dotenv-bad-line"]));
    assert!(home.envrig(&["why", "HOST", "-C", "app"]).ok().out.contains(".env.local:1"));
    assert!(home.envrig(&["allow", "--dotenv", "-C", "app"]).ok().out.contains(".env.local"));
    for change in ["true", "chmod 0 app/.env.local", "rm -f app/.env.local; mkfifo app/.env.local"] {
        home.sh(change);
        let run = home.envrig(&["run", "--strict", "-C", "app", "--", "printenv", "PORT"]).ok();
        assert!(run.out == "1\n" && run.err.contains(".env.local"), "{change}: {run:?}");
    }
    home.envrig(&["allow", "--dotenv", "-C", "alone"]).ok();
    assert_eq!(value(&resolve(&home, "alone"), "HOST"), None);
}

#[test]
fn doctor_names_a_sibling_whose_value_is_hidden() {
    let home = home_with(&[]);
    home.write("app/.env", "URL=canary-dev\nSAME=1").write("app/.env.test", "URL=canary-test\nSAME=1\nOWN=1");
    home.write("app/.env.example", "URL=").write("app/.env.production", "OWN=2");
    allow(&home);
    let said = home.envrig(&["doctor", "-C", "app"]).out;
    assert!(said.contains(".env.test sets URL,") && said.contains("--dotenv") && !said.contains("canary"), "{said}");
    assert!(!said.contains(".env.example") && !said.contains(".env.production"), "{said}");
}
