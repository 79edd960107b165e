//! The answers: the shapes of `envrig::json`, with the exact bytes of what goes on to a child process.

use std::ffi::OsStr;

use envrig::json::{self, Values};
use envrig::{Environment, Summary, Update};

use crate::request::Call;
use crate::{Failure, Language, Request, Result, Value};

/// For the calls that [only resolve](Request::only_resolves).
pub(crate) fn resolved(request: &Request, environment: &Environment) -> Result<Value> {
    if request.strict {
        Failure::check_strictly(environment.diagnostics())?;
    }
    Ok(match request.call {
        Call::Why => Value::of(&json::why(environment, &request.subject, request.values)),
        Call::Which => Value::of(&json::which(environment, &request.subject)),
        _ => Value::of(&json::env(environment))
            .without("env_hex")
            .with("env", variables(request.language, environment.vars()))
            .with("folder", Value::text(environment.folder())),
    })
}

pub(crate) fn summary(request: &Request, summary: &Summary) -> Value {
    Value::of(&json::summary(summary)).with("text", Value::text(summary.render(request.format)))
}

pub(crate) fn update(language: Language, update: &Update, is_first: bool) -> Value {
    let report =
        if is_first { json::watch_start(update, Values::Masked) } else { json::watch_change(update, Values::Masked) };
    Value::of(&report).with("env", variables(language, update.environment.vars()))
}

fn variables<'a>(language: Language, vars: impl Iterator<Item = (&'a OsStr, &'a OsStr)>) -> Value {
    let mut fields = Vec::new();
    for (name, value) in vars {
        // Windows spells it `Path`, and an object or a dict is not case-blind. `os.environ` has every name in capitals.
        let in_capitals = cfg!(windows) && (language == Language::Python || name.eq_ignore_ascii_case("PATH"));
        fields.push((if in_capitals { name.to_ascii_uppercase() } else { name.to_owned() }, Value::text(value)));
    }
    Value::Map(fields)
}
