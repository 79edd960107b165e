//! The Health view.

use envrig::{SummaryFormat, json};
use serde::Serialize;

use super::folder::chosen;
use crate::ui::Server;
use crate::ui::reply::{Arguments, Json, Reply};

pub fn doctor(server: &Server, arguments: &Arguments) -> Reply {
    let checkup = server.rig().doctor(chosen(server, arguments)?, &server.options())?;
    Ok(Json::of(&json::Checkup::from(&checkup)))
}

pub fn profile(server: &Server, _: &Arguments) -> Reply {
    Ok(Json::of(&json::profile(&server.rig().profile()?)))
}

#[derive(Serialize)]
struct Summary {
    toml: String,
    markdown: String,
}

pub fn summary(server: &Server, arguments: &Arguments) -> Reply {
    let summary = server.rig().summary(chosen(server, arguments)?, &server.options())?;
    Ok(Json::of(&Summary {
        toml: summary.render(SummaryFormat::Toml),
        markdown: summary.render(SummaryFormat::Markdown),
    }))
}
