//! The Health view.

use std::hash::BuildHasher;

use envrig::{Layer, SummaryFormat, json};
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
struct ProfileInputs {
    revision: String,
}

/// Changes when a file that the start-up reads does, so that the page can tell that a profile is out of date.
pub fn profile_inputs(server: &Server, _: &Arguments) -> Reply {
    let environment = server.base()?;
    let mut files = Vec::new();
    for (path, _) in environment.layers().iter().filter(|layer| layer.name() == Layer::SHELL).flat_map(Layer::inputs) {
        if let Some(file) = path.metadata().ok().filter(|found| found.is_file()) {
            files.push((path, file.len(), file.modified().ok()));
        }
    }
    files.sort();
    Ok(Json::of(&ProfileInputs { revision: format!("{:016x}", server.hash_key.hash_one(files)) }))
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
