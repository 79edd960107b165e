//! Every key of the settings file: how it is read, and how it is shown.

use std::time::Duration;

use toml_edit::{Item, Value};

use super::Settings;
use crate::model::pattern::Pattern;

type Read<T> = Result<T, String>;

pub(super) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
    pub read: fn(&mut Settings, &Item) -> Read<()>,
    pub show: fn(&Settings) -> Option<Value>,
}

/// Tells how text from a command line becomes a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Text,
    List,
    Toml,
}

pub(super) const KEYS: &[Key] = &[
    Key {
        name: "shell.enabled",
        shape: Shape::Toml,
        about: "Whether the login shell is asked at all. Project layers work either way.",
        read: |to, item| flag(item).map(|value| to.shell.enabled = value),
        show: |from| Some(from.shell.enabled.into()),
    },
    Key {
        name: "shell.program",
        shape: Shape::Text,
        about: "The shell to ask, in place of `$SHELL`: a path, or a name on PATH.",
        read: |to, item| text(item).map(|value| to.shell.program = (!value.is_empty()).then(|| value.into())),
        show: |from| from.shell.program.as_ref().map(|program| program.to_string_lossy().as_ref().into()),
    },
    Key {
        name: "shell.timeout",
        shape: Shape::Toml,
        about: "Seconds that the start-up files may take.",
        read: |to, item| timeout(item).map(|value| to.shell.timeout = value),
        show: |from| Some(seconds_value(from.shell.timeout)),
    },
    Key {
        name: "shell.deny",
        shape: Shape::List,
        about: "Globs of names to remove, whichever layer or launch set them.",
        // Patterns unite, so that a second file never takes a protection away.
        read: |to, item| {
            let mut more = patterns(item)?;
            more.retain(|pattern| !to.shell.deny.contains(pattern));
            to.shell.deny.extend(more);
            Ok(())
        },
        show: |from| Some(from.shell.deny.iter().map(Pattern::as_str).collect()),
    },
    Key {
        name: "shell.pass",
        shape: Shape::List,
        about: "Globs of names to take off the built-in deny list, such as `LD_LIBRARY_PATH`. `shell.deny` still wins.",
        read: |to, item| patterns(item).map(|value| to.shell.pass = value),
        show: |from| Some(from.shell.pass.iter().map(Pattern::as_str).collect()),
    },
    Key {
        name: "cache.store_values",
        shape: Shape::Toml,
        about: "With `false`, no value but PATH is ever written, and each process that needs the others probes.",
        read: |to, item| flag(item).map(|value| to.cache.store_values &= value),
        show: |from| Some(from.cache.store_values.into()),
    },
    Key {
        name: "cache.max_age",
        shape: Shape::Toml,
        about: "Seconds after which a call waits for a result to be checked, also where that may show a dialog.",
        read: |to, item| seconds(item).map(|value| to.cache.max_age = value),
        show: |from| Some(seconds_value(from.cache.max_age)),
    },
    Key {
        name: "cache.recheck",
        shape: Shape::Toml,
        about: "Seconds between checks of a result. Unset, it is a minute, or more where a check is costly.",
        read: |to, item| seconds(item).map(|value| to.cache.recheck = Some(value)),
        show: |from| from.cache.recheck.map(seconds_value),
    },
    Key {
        name: "cache.watch",
        shape: Shape::List,
        about: "Globs of further files whose change has the shell asked again, for programs that `why` names.",
        read: |to, item| {
            let globs = list(item)?;
            let is_bad = |glob: &&String| {
                !glob.starts_with("~/") && !std::path::Path::new(glob).has_root() || glob::Pattern::new(glob).is_err()
            };
            if let Some(bad) = globs.iter().find(is_bad) {
                return Err(format!("has {bad:?}, which is no glob that starts with `/` or `~/`"));
            }
            to.cache.watch = globs;
            Ok(())
        },
        show: |from| Some(from.cache.watch.iter().collect()),
    },
    Key {
        name: "providers.disabled",
        shape: Shape::List,
        about: "Layers to leave out, of `direnv`, `venv`, `mise`, `dotenv`, `pixi`, `nix` and `hooks`.",
        read: |to, item| list(item).map(|value| to.providers.disabled = value),
        show: |from| Some(from.providers.disabled.iter().collect()),
    },
    Key {
        name: "providers.export_dotenv",
        shape: Shape::Toml,
        about: "Whether every allowed project's `.env` is exported. `allow --dotenv` and `--no-dotenv` choose for one project, and win.",
        read: |to, item| flag(item).map(|value| to.providers.export_dotenv = value),
        show: |from| Some(from.providers.export_dotenv.into()),
    },
    Key {
        name: "providers.timeout",
        shape: Shape::Toml,
        about: "Seconds that one provider may take.",
        read: |to, item| timeout(item).map(|value| to.providers.timeout = value),
        show: |from| Some(seconds_value(from.providers.timeout)),
    },
    Key {
        name: "terminal.shell",
        shape: Shape::Text,
        about: "The shell of a new pane: a path, or a name on PATH.",
        read: |to, item| text(item).map(|value| to.terminal.shell = (!value.is_empty()).then_some(value)),
        show: |from| from.terminal.shell.as_ref().map(Value::from),
    },
    Key {
        name: "terminal.options",
        shape: Shape::List,
        about: "More arguments for a pane's shell.",
        read: |to, item| list(item).map(|value| to.terminal.options = value),
        show: |from| Some(from.terminal.options.iter().collect()),
    },
    Key {
        name: "terminal.env",
        shape: Shape::Toml,
        about: "Variables for every pane. A pane's own map wins.",
        read: |to, item| {
            let wrong = || r#"must be a table of strings, such as { EDITOR = "vi" }"#.to_owned();
            for (name, value) in item.as_table_like().ok_or_else(wrong)?.iter() {
                to.terminal.env.insert(name.to_owned(), value.as_str().ok_or_else(wrong)?.to_owned());
            }
            Ok(())
        },
        show: |from| Some(from.terminal.env.iter().collect()),
    },
    Key {
        name: "environment.enabled",
        shape: Shape::Toml,
        about: "With `false`, the summary is empty.",
        read: |to, item| flag(item).map(|value| to.environment.enabled = value),
        show: |from| Some(from.environment.enabled.into()),
    },
    Key {
        name: "environment.override",
        shape: Shape::Text,
        about: "Text that replaces the summary's facts. Nothing is probed then.",
        read: |to, item| text(item).map(|value| to.environment.override_text = Some(value)),
        show: |from| from.environment.override_text.as_ref().map(Value::from),
    },
    Key {
        name: "environment.tools",
        shape: Shape::List,
        about: "Tools that the summary reports, in place of the built-in list.",
        read: |to, item| list(item).map(|value| to.environment.tools = Some(value)),
        show: |from| from.environment.tools.as_ref().map(|tools| tools.iter().collect()),
    },
    Key {
        name: "environment.variables",
        shape: Shape::List,
        about: "Globs of variables that the summary reports, in place of the built-in list.",
        read: |to, item| patterns(item).map(|value| to.environment.variables = Some(value)),
        show: |from| from.environment.variables.as_ref().map(|globs| globs.iter().map(Pattern::as_str).collect()),
    },
];

fn flag(item: &Item) -> Read<bool> {
    item.as_bool().ok_or_else(|| "must be true or false, without quotes".to_owned())
}

fn text(item: &Item) -> Read<String> {
    item.as_str().map(str::to_owned).ok_or_else(|| "must be a string in quotes".to_owned())
}

fn list(item: &Item) -> Read<Vec<String>> {
    let strings = item.as_array().and_then(|array| array.iter().map(|one| one.as_str().map(str::to_owned)).collect());
    strings.ok_or_else(|| r#"must be a list of strings, such as ["one", "two"]"#.to_owned())
}

fn patterns(item: &Item) -> Read<Vec<Pattern>> {
    list(item)?.iter().map(|text| Pattern::new(text).map_err(|error| format!("has a {error}"))).collect()
}

fn seconds(item: &Item) -> Read<Duration> {
    // A year is for ever here, and no deadline overflows with it.
    const LONGEST: f64 = 365.0 * 24.0 * 3600.0;
    let number = item.as_float().or_else(|| item.as_integer().map(|whole| whole as f64));
    let duration = number.filter(|number| *number >= 0.0).map(|number| Duration::from_secs_f64(number.min(LONGEST)));
    duration.ok_or_else(|| "must be a number of seconds, not below zero and without quotes".to_owned())
}

fn timeout(item: &Item) -> Read<Duration> {
    Some(seconds(item)?).filter(|duration| !duration.is_zero()).ok_or_else(|| "must be above zero".to_owned())
}

fn seconds_value(duration: Duration) -> Value {
    match duration.subsec_nanos() {
        0 => (duration.as_secs() as i64).into(),
        _ => duration.as_secs_f64().into(),
    }
}
