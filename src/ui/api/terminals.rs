//! The Terminals view.

use envrig::host::PaneOptions;
use serde::Serialize;

use super::folder::chosen;
use crate::ui::Server;
use crate::ui::panes::Description;
use crate::ui::reply::{Arguments, Json, Reply};

pub fn shells(server: &Server, _: &Arguments) -> Reply {
    Ok(Json::of(&envrig::json::shells(&server.host().shells()?)))
}

#[derive(Serialize)]
struct Panes {
    panes: Vec<Description>,
}

pub fn list(server: &Server, _: &Arguments) -> Reply {
    Ok(Json::of(&Panes { panes: server.panes.all().iter().map(|pane| pane.describe()).collect() }))
}

pub fn open(server: &Server, arguments: &Arguments) -> Reply {
    let options = PaneOptions::new().folder(chosen(server, arguments)?).project(server.has_project);
    let options = options.show_warnings(true).show_loading(false);
    let mut options = arguments.optional_text("shell").into_iter().fold(options, PaneOptions::shell);
    for (field, suffix) in [("agent", "AGENT_ID"), ("color", "AGENT_COLOR")] {
        if let Some(value) = arguments.optional_text(field) {
            options = options.env(server.host().contract().name(suffix), value);
        }
    }
    Ok(Json::of(&server.panes.open(server.host(), options, arguments.size().unwrap_or((80, 24)))?.describe()))
}

pub fn close(server: &Server, arguments: &Arguments) -> Reply {
    server.panes.close(arguments.text("id")?)?;
    Ok(Json::empty())
}
