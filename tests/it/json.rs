//! `envrig::json`, as another program uses it.

use envrig::json::{self, Values};

use crate::support::{Home, need};

fn home_with_secrets(bash: &std::path::Path) -> Home {
    let home = Home::new(bash);
    home.write(".bash_profile", "export A=canary RAW=$'canary\\xff' PATH=/canary:$PATH");
    home.settings("terminal.env.T = 'canary'\nenvironment.variables = ['A']\nenvironment.tools = []");
    home
}

#[test]
fn a_report_is_the_line_that_the_command_prints() {
    let home = home_with_secrets(&need!("bash"));
    let environment = home.builder().build().unwrap().resolve(&home.path).unwrap();
    for (line, report) in [
        ("env", json::env(&environment).to_json()),
        ("path", json::path(&environment).to_json()),
        ("why A", json::why(&environment, "A", Values::Masked).to_json()),
        ("which ls", json::which(&environment, "ls").to_json()),
        ("config get", json::config(environment.settings(), None, Values::Masked).unwrap().to_json()),
    ] {
        let arguments: Vec<&str> = line.split(' ').chain(["--json"]).collect();
        assert_eq!(home.envrig(&arguments).ok().out, report + "\n", "{line}");
    }
    assert_eq!(
        json::which(&environment, "a\nb").to_json(),
        r#"{"diagnostics":[],"is_alias":false,"is_function":false,"name":"a\\nb","programs":[],"version":1}"#
    );
}

#[test]
fn debug_output_holds_no_value() {
    #[track_caller]
    fn check(report: json::Report<impl serde::Serialize + std::fmt::Debug>) {
        let debug = format!("{report:?}");
        assert!(report.to_json().contains("canary"));
        assert!(!debug.contains("canary") && !debug.contains("63616e617279"), "{debug}");
    }
    let home = home_with_secrets(&need!("bash"));
    let (rig, options) = (home.builder().build().unwrap(), envrig::Options::new());
    let environment = rig.resolve(&home.path).unwrap();
    check(json::env(&environment));
    check(json::path(&environment));
    check(json::why(&environment, "A", Values::Shown));
    check(json::config(environment.settings(), None, Values::Shown).unwrap());
    check(json::summary(&rig.summary(&home.path, &options).unwrap()));

    let (sender, updates) = std::sync::mpsc::channel();
    let _watch = rig.watch(&home.path, &options, move |update| drop(sender.send(update))).unwrap();
    check(json::watch_start(&updates.recv_timeout(crate::support::PATIENCE).unwrap().unwrap(), Values::Shown));

    home.write(".bash_profile", "true");
    check(json::doctor(&rig.doctor(&home.path, &options).unwrap(), Some(b"canary")));
}
