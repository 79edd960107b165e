//! What the routes give away, write and run.

use serde_json::json;
use tungstenite::Message;

use super::Server;
use crate::providers::{allow, home_with, shell_nix};
use crate::support::{Home, need};

#[test]
fn no_value_is_sent_until_it_is_asked_for() {
    let mut home = home_with(&[]);
    home.set("AT_LAUNCH", "canary").set("OVERRIDDEN", "canary").set("DENIED_AT_LAUNCH", "canary");
    home.write(".bash_profile", "export FROM_SHELL=canary OVERRIDDEN=canary2 DENIED=canary; echo canary");
    home.write("app/.env", "FROM_SHELL=canary3").settings("shell.deny = ['DENIED*']\nterminal.env.T = 'canary'");
    allow(&home);
    let server = Server::start(&home);
    let arguments = json!({ "folder": "app", "patterns": ["*"] });
    let posted =
        ["env", "folder", "folder/files", "doctor", "profile", "summary", "settings/deny/preview", "panes/open"];
    let posted = posted.map(|route| (route, server.post(route, arguments.clone())));
    for (route, answer) in ["about", "env", "shells", "panes"].map(|it| (it, server.get(it))).into_iter().chain(posted)
    {
        assert!(!answer.json().to_string().contains("canary"), "{route}");
    }
    for (route, value) in [("env", "canary2"), ("folder", "canary3")] {
        assert!(server.post(route, json!({ "folder": "app", "values": true })).body.contains(value), "{route}");
    }
}

#[test]
fn a_settings_file_that_does_not_parse_is_never_written() {
    let home = Home::new("/bin/sh");
    let server = Server::start(&home);
    for broken in ["[shell\ndeny = ['A']", "[shell]\ndeny = ['A[']"] {
        home.settings(broken);
        let arguments = json!({ "enabled": false, "shell": "sh", "patterns": ["B"], "before": [] });
        for route in ["settings/shell-layer", "settings/default-shell", "settings/deny", "env"] {
            let answer = server.post(route, arguments.clone());
            assert_eq!((answer.status, answer.body.contains("config.toml:")), (409, true), "{route}");
        }
        assert_eq!(home.sh("cat .config/envrig/config.toml"), broken);
    }
}

#[test]
fn patterns_go_to_the_file_that_a_terminal_uses_and_none_is_lost() {
    let home = Home::new(need!("bash"));
    home.write(".bash_profile", "export ENVRIG_CONFIG=$HOME/moved.toml").settings("shell.deny = ['OUTER']");
    home.write("moved.toml", "[shell]\ndeny = ['A']\n");
    let server = Server::start(&home);
    let report = server.get("env").json();
    assert_eq!([&report["deny"], &report["deny_elsewhere"]], [&json!(["A"]), &json!(["OUTER"])]);
    let save =
        |patterns, before| server.post("settings/deny", json!({ "patterns": patterns, "before": before })).status;
    assert_eq!([save(json!(["B"]), json!([])), save(json!(["B["]), json!(["A"]))], [409, 400]);
    assert_eq!(save(json!(["[12]"]), json!(["A"])), 200);
    assert_eq!(home.sh("cat moved.toml"), "[shell]\ndeny = [\"[12]\"]\n");
}

#[test]
fn nix_is_evaluated_only_when_the_user_asks() {
    let home = home_with(&[need!("nix")]);
    home.write("app/shell.nix", &shell_nix("A = \"one\"; shellHook = \"echo >>@STARTS@\";"));
    let (server, app) = (Server::start(&home), json!({ "folder": "app", "patterns": [], "values": true }));
    let mut changes = server.socket("changes").unwrap();
    changes.send(Message::text(app.to_string())).unwrap();
    for route in ["folder/allow", "env/reload", "doctor", "summary", "settings/deny/preview", "profile"] {
        server.post(route, app.clone()).json();
    }
    assert_eq!(changes.read().unwrap(), Message::text("environment"));
    assert_eq!(server.post("folder", app.clone()).json()["diagnostics"][0]["code"], "nix-stale");
    assert_eq!(home.starts(), 0);
    server.post("folder/evaluate", app.clone()).json();
    let report = server.post("folder", app).json();
    assert_eq!(
        (&report["variables"][0]["value"], &report["diagnostics"], home.starts()),
        (&json!("one"), &json!([]), 1)
    );
}

#[test]
fn a_stale_approval_allows_nothing() {
    let home = Home::new("/bin/sh");
    home.write("app/.env", "A=1");
    let server = Server::start(&home);
    let revision = || server.post("folder/files", json!({ "folder": "app" })).json()["revision"].clone();
    let allow =
        |revision| server.post("folder/allow", json!({ "folder": "app", "revision": revision, "dotenv": true })).status;
    for (file, text) in [("app/.env", "A=2"), ("app/shell.nix", "{}")] {
        let shown = revision();
        home.write(file, text);
        assert_eq!(allow(shown), 409, "{file}");
        assert!(!home.vars(&["-C", "app"]).contains_key("A"));
    }
    home.sh("rm app/shell.nix");
    assert_eq!(allow(revision()), 200);
    assert_eq!(home.vars(&["-C", "app"])["A"], "2");
}

#[test]
fn a_folder_that_is_not_there_stops_the_start() {
    let output = Home::new("/bin/sh").envrig(&["ui", "--no-open", "-C", "nowhere"]);
    assert_eq!((output.status, &*output.out, output.err.contains("nowhere")), (Some(125), "", true));
}
