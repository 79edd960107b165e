//! The native half of the npm package, which is in `js/`. Requests and replies cross as JSON text.
//!
//! A request is `[call, launch, subject, options]`, and a reply `{value}` or `{failure}`. No callback here keeps the
//! event loop alive: the JavaScript half decides that.

#[cfg(unix)]
mod exec;

use envrig_bindings::{Cancel, Client, Event, Failure, Language, Request, Result, Subscription, Value};
use napi::Status;
use napi::bindgen_prelude::{Buffer, FnArgs};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;

/// Takes a reply, and is weak.
type Callback = ThreadsafeFunction<String, (), String, Status, false, true>;

/// A piece of a line's output; or, last, the output that was kept and a reply. The line waits while 16 are queued.
type Listener = ThreadsafeFunction<Piece, (), Piece, Status, false, true, 16>;
type Piece = FnArgs<(Buffer, Option<String>)>;

#[napi]
pub struct Addon(Client);

#[napi]
impl Addon {
    #[napi(constructor, catch_unwind)]
    pub fn new(command: String) -> Self {
        // Our threads may outlive the worker that loaded this code.
        napi::bindgen_prelude::retain_current_module_for_unload_safety();
        Self(Client::new(Some(command.into())))
    }

    #[napi(catch_unwind)]
    pub fn call(&self, request: String) -> String {
        reply(parse(&request).and_then(|request| self.0.call(&request)))
    }

    /// Returns a reply if that needs no wait.
    #[napi(catch_unwind)]
    pub fn cached(&self, request: String) -> Option<String> {
        parse(&request).and_then(|request| self.0.cached(&request)).transpose().map(reply)
    }

    /// Returns a reply only if the call cannot start.
    #[napi(catch_unwind)]
    pub fn start(&self, request: String, done: Callback) -> Option<String> {
        let started = parse(&request).and_then(|request| self.0.start(request, move |answer| send(&done, answer)));
        started.err().map(|failure| reply(Err(failure)))
    }

    /// Returns a reply if the watch cannot start.
    #[napi(catch_unwind)]
    pub fn watch(&self, request: String, listener: Callback) -> napi::Either<Watch, String> {
        match parse(&request).and_then(|request| self.0.watch(&request, move |update| send(&listener, update))) {
            Ok(subscription) => napi::Either::A(Watch(Some(subscription))),
            Err(failure) => napi::Either::B(reply(Err(failure))),
        }
    }

    /// Returns a reply if the line cannot start.
    #[napi(catch_unwind)]
    pub fn run(&self, request: String, listener: Listener) -> napi::Either<Running, String> {
        let tell = move |event| {
            let piece = match event {
                Event::Output(chunk) => (chunk.into(), None),
                Event::End(output, answer) => (output.into(), Some(reply(answer))),
            };
            listener.call(piece.into(), ThreadsafeFunctionCallMode::Blocking);
        };
        match parse(&request).and_then(|request| self.0.run(request, tell)) {
            Ok(cancel) => napi::Either::A(Running(cancel)),
            Err(failure) => napi::Either::B(reply(Err(failure))),
        }
    }

    /// Becomes the program. It returns only if that fails, with the reason.
    #[napi(catch_unwind)]
    pub fn exec(&self, program: String, arguments: Vec<String>) -> String {
        #[cfg(unix)]
        return exec::exec(&program, &arguments).to_string();
        #[cfg(not(unix))]
        format!("this system cannot replace a process by {program} and {} arguments", arguments.len())
    }
}

#[napi]
pub struct Watch(Option<Subscription>);

#[napi]
impl Watch {
    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        drop(self.0.take());
    }
}

#[napi]
pub struct Running(Cancel);

#[napi]
impl Running {
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

fn parse(request: &str) -> Result<Request> {
    use serde_json::Value as Json;
    let (call, launch, subject, options): (String, Json, Json, Json) = serde_json::from_str(request)
        .map_err(|_| Failure::invalid("an argument is nested too deeply, or holds half of a surrogate pair"))?;
    Request::new(Language::Node, &call, subject.into(), launch.into(), options.into())
}

fn reply(answer: Result<Value>) -> String {
    let field = match answer {
        Ok(value) => ("value".into(), value),
        Err(failure) => ("failure".into(), failure.into_value()),
    };
    serde_json::to_string(&Value::Map(vec![field])).expect("a value is JSON")
}

/// Once its worker has ended, a callback only returns an error.
fn send(callback: &Callback, answer: Result<Value>) {
    callback.call(reply(answer), ThreadsafeFunctionCallMode::NonBlocking);
}
