//! The Environment view: what the shell adds to the launch.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use envrig::json::{Report, Variable};
use envrig::{Effect, Layer, Options, Pattern};
use serde::Serialize;

use super::settings::patterns_in_file;
use crate::output::json;
use crate::ui::reply::{Arguments, Json, Reply};
use crate::ui::{Server, launch};

#[derive(Serialize)]
struct View<'a> {
    enabled: bool,
    path_source: &'static str,
    settings_file: String,
    forwarded: Vec<Variable>,
    held_back: Vec<Variable>,
    inherited: Vec<Inherited>,
    deny: &'a [String],
    deny_elsewhere: Vec<&'a str>,
    built_in_deny: Vec<Rule>,
    pass: Vec<&'a str>,
}

/// The fields of a [`Variable`], for one that no layer changed.
#[derive(Serialize)]
struct Inherited {
    name: String,
    is_set: bool,
    value: Option<String>,
    causes: [(); 0],
    only_here: bool,
}

#[derive(Serialize)]
struct Rule {
    pattern: &'static str,
    reason: &'static str,
}

pub fn report(server: &Server, arguments: &Arguments) -> Reply {
    let (environment, values) = (server.base()?, json::values(arguments.is_set("values")));
    let changes_of = |name: &'static str| {
        environment.layers().iter().filter(move |layer| layer.name() == name).flat_map(Layer::changes)
    };
    let listed =
        |names: &BTreeSet<&OsStr>| names.iter().map(|name| Variable::new(&environment, name, values)).collect();
    let (mut forwarded, mut held_back) = (super::repeated_names(&environment), BTreeSet::new());
    for change in changes_of(Layer::SHELL).chain(changes_of(Layer::DENY)) {
        let list = if change.effect() == Effect::Set { &mut forwarded } else { &mut held_back };
        list.insert(change.name());
    }
    let inherited = |(name, value): (&OsStr, &OsStr)| {
        let value = values.shows(name).then(|| json::string(value));
        Inherited { name: json::string(name), is_set: true, value, causes: [], only_here: launch::is_only_here(name) }
    };
    let (settings, own) = (environment.settings(), patterns_in_file(environment.settings_file())?);
    let elsewhere = settings.shell.deny.iter().map(Pattern::as_str).filter(|text| !own.iter().any(|own| own == text));
    let view = View {
        enabled: settings.shell.enabled,
        path_source: environment.path_source().as_str(),
        settings_file: json::string(environment.settings_file()),
        forwarded: listed(&forwarded),
        held_back: listed(&held_back),
        inherited: environment.inherited().filter(|(name, _)| !forwarded.contains(name)).map(inherited).collect(),
        deny: &own,
        deny_elsewhere: elsewhere.collect(),
        pass: settings.shell.pass.iter().map(Pattern::as_str).collect(),
        built_in_deny: envrig::built_in_deny_list().map(|(pattern, reason)| Rule { pattern, reason }).collect(),
    };
    Ok(Json::of(&Report::new(view, &super::problems(&environment))))
}

pub fn reload(server: &Server, _: &Arguments) -> Reply {
    let environment = server.rig().reload(server.any_folder(), &Options::new().project(false))?;
    Ok(Json::of(&envrig::json::reload(&environment)))
}
