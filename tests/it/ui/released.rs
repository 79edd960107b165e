//! The routes of version 0.1.0, with the arguments that they took and the fields that they gave.

use serde_json::{Value, json};
use tungstenite::Message;

use super::Server;
use crate::released::eventful_home;
use crate::released::shapes::Shapes;
use crate::support::need;

#[test]
fn every_route_keeps_its_arguments_and_fields() {
    let (home, mut shapes) = (eventful_home(&need!("zsh")), Shapes::default());
    let server = Server::start(&home);
    let page = server.send("GET /", &[("Host", &server.address)], "");
    assert!(page.status == 200 && page.body.contains("<title>envrig"));
    shapes.add("refusal", &serde_json::from_str(&server.get("nowhere").body).unwrap());

    let mut changes = server.socket("changes").unwrap();
    let app = || json!({ "folder": "~/app" });
    changes.send(Message::text(app().to_string())).unwrap();
    for (route, arguments) in [
        ("folder/deny", app()),
        ("folder/allow", app()),
        ("folder/evaluate", app()),
        ("folder/complete", json!({ "folder": "~/a" })),
        ("folder", json!({ "folder": "~/app", "values": true })),
        ("env", json!({ "values": true })),
        ("env/reload", json!({})),
        ("doctor", app()),
        ("profile", json!({})),
        ("summary", app()),
        ("settings/deny/preview", json!({ "folder": "~/app", "patterns": ["A", "["] })),
        ("settings/deny", json!({ "patterns": ["HIDDEN", "OTHER"], "before": ["HIDDEN"] })),
        ("settings/default-shell", json!({ "shell": "sh" })),
        ("settings/shell-layer", json!({ "enabled": true })),
    ] {
        shapes.add(&format!("POST {route}"), &server.post(route, arguments).json());
    }
    assert_eq!(changes.read().unwrap(), Message::text("environment"));

    let arguments =
        json!({ "folder": "~/app", "shell": "zsh", "columns": 90, "rows": 30, "agent": "Aria", "color": "#c00000" });
    let pane = server.post("panes/open", arguments).json();
    shapes.add("POST panes/open", &pane);
    while changes.read().unwrap() != Message::text("panes") {}
    for route in ["about", "env", "shells", "panes"] {
        shapes.add(&format!("GET {route}"), &server.get(route).json());
    }

    let mut socket = server.socket(&format!("panes/socket/{}", pane["id"].as_str().unwrap())).unwrap();
    socket.send(Message::text(json!({ "columns": 91, "rows": 31, "drawn": 0 }).to_string())).unwrap();
    socket.send(Message::binary("stty size >~/size; exit\r")).unwrap();
    let (mut has_typed, mut has_ended) = (false, false);
    while !(has_typed && has_ended) {
        let Message::Text(text) = socket.read().unwrap() else { continue };
        let news: Value = serde_json::from_str(&text).unwrap();
        has_typed |= news["typed"] == true;
        has_ended |= news["pane"]["ended"].is_string();
        shapes.add("pane's socket", &news);
    }
    assert_eq!(home.sh("cat size"), "31 91\n");
    shapes.add("POST panes/close", &server.post("panes/close", json!({ "id": pane["id"] })).json());
    shapes.assert_includes(include_str!("../released/fixtures/routes.txt"));
}
