//! Running a session's line on a thread, whose output and end the package takes as they come.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use envrig::{Cancel, CommandLine, Finished, Rig, RunOptions, json};

use crate::{Request, Result, Value};

/// The options that only a session's calls have.
#[derive(Default)]
pub(crate) struct SessionRequest {
    pub name: OsString,
    /// Where this line starts. The request's own folder is where a new session does.
    pub move_to: Option<PathBuf>,
    pub time_limit: Option<Duration>,
    pub output_limit: Option<usize>,
    pub streams: bool,
}

pub enum Event {
    Output(Vec<u8>),
    /// The last one: the output that was kept, and the other fields.
    End(Vec<u8>, Result<Value>),
}

pub(crate) fn run(rig: &Rig, request: &Request, cancel: &Cancel, listener: &mut dyn FnMut(Event)) -> Result<Finished> {
    let own = &request.session;
    let session = rig.session(&own.name).options(request.options.clone());
    if let Some(folder) = own.move_to.as_ref().or(session.folder().is_none().then_some(&request.folder)) {
        session.move_to(folder)?;
    }
    let mut options = RunOptions::new().cancel_by(cancel);
    if let Some(limit) = own.time_limit {
        options = options.timeout(limit);
    }
    if let Some(limit) = own.output_limit {
        options = options.output_limit(limit);
    }
    if own.streams {
        options = options.on_output(|chunk| listener(Event::Output(chunk.to_vec())));
    }
    let line = CommandLine::new(&request.subject).args(&request.arguments).aliases(request.aliases);
    Ok(session.run_with(line, options)?)
}

pub(crate) fn fields(done: &Finished) -> Value {
    Value::of(&json::Report::new(BTreeMap::<String, ()>::new(), &done.diagnostics))
        .with("status", done.status.map_or(Value::Null, |status| Value::Integer(status.into())))
        .with("folder", Value::text(&done.folder))
        .with("omitted", Value::Integer(done.omitted.cast_signed()))
        .with("timed_out", Value::Bool(done.timed_out))
        .with("cancelled", Value::Bool(done.cancelled))
}
