//! The answers: the shapes of `envrig::json`, with the exact bytes of what goes on to a child process.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use envrig::json::{self, Values};
use envrig::{Diagnostic, Environment, PreparedCommand, Summary, Update};

use crate::request::Call;
use crate::{Failure, Language, Request, Result, Value, batch};

/// For the calls that need nothing but the environment.
pub(crate) fn resolved(request: &Request, environment: &Environment) -> Result<Value> {
    if request.strict {
        Failure::check_strictly(environment.diagnostics())?;
    }
    Ok(match request.call {
        Call::Program => program(request, environment)?,
        Call::Why => Value::of(&json::why(environment, &request.subject, request.values)),
        Call::Which => Value::of(&json::which(environment, &request.subject)),
        _ => Value::of(&json::env(environment))
            .without("env_hex")
            .with("env", variables(request.language, environment.vars()))
            .with("folder", Value::text(environment.folder())),
    })
}

fn program(request: &Request, environment: &Environment) -> Result<Value> {
    let mut command = environment.command(&request.subject)?;
    if cfg!(windows) && batch::is_a_batch_file(command.get_program().as_ref()) {
        let arguments = batch::arguments_for_cmd(command.get_program(), &request.arguments)?;
        let root = environment.get("SystemRoot").unwrap_or(r"C:\Windows".as_ref());
        command = environment.command(Path::new(root).join(r"System32\cmd.exe"))?;
        return Ok(startable(request, environment, command.args(arguments), environment.diagnostics(), true));
    }
    Ok(startable(request, environment, command.args(&request.arguments), environment.diagnostics(), false))
}

pub(crate) fn command(request: &Request, environment: &Environment, prepared: &PreparedCommand) -> Result<Value> {
    let diagnostics = [environment.diagnostics(), &prepared.diagnostics].concat();
    if request.strict {
        Failure::check_strictly(&diagnostics)?;
    }
    // cmd reads its command line by rules of its own, so its arguments are quoted already.
    let is_cmd = Path::new(prepared.command.get_program()).file_stem().is_some_and(|it| it.eq_ignore_ascii_case("cmd"));
    Ok(startable(request, environment, &prepared.command, &diagnostics, cfg!(windows) && is_cmd))
}

/// In the form that `spawn` or `subprocess` takes.
fn startable(
    request: &Request,
    environment: &Environment,
    command: &Command,
    diagnostics: &[Diagnostic],
    is_verbatim: bool,
) -> Value {
    let program = command.get_program();
    let env = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let report = Value::of(&json::Report::new(BTreeMap::<String, ()>::new(), diagnostics))
        .with("cwd", Value::text(environment.folder()))
        .with("env", variables(request.language, env));
    let arguments = command.get_args().map(Value::text);
    match request.language {
        Language::Node => report
            .with("program", Value::text(program))
            .with("args", Value::List(arguments.collect()))
            .with("windowsVerbatimArguments", Value::Bool(is_verbatim)),
        Language::Python if is_verbatim => {
            let mut line = OsString::from_iter(["\"".as_ref(), program, "\"".as_ref()]);
            line.extend(command.get_args().flat_map(|argument| [" ".as_ref(), argument]));
            report.with("args", Value::Text(line))
        }
        Language::Python => {
            report.with("args", Value::List([Value::text(program)].into_iter().chain(arguments).collect()))
        }
    }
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
