//! The native half of the Python package, which is in `python/envrig`. Answers cross as dicts and lists.

mod convert;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use envrig_bindings::{Cancel, Event, Failure, Language, Request, Result, Subscription, Value};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use convert::{from_python, to_python};

/// Python runs a signal's handler only when asked to.
const SIGNAL_CHECK: Duration = Duration::from_millis(25);

pyo3::create_exception!(envrig._native, Failed, PyException, "Its argument is `{code, message, diagnostics}`.");

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen)]
struct Client(envrig_bindings::Client);

#[pymethods]
impl Client {
    #[new]
    fn new(command: Option<PathBuf>) -> Self {
        Self(envrig_bindings::Client::new(command))
    }

    fn call<'py>(
        &self,
        call: &str,
        subject: &Object<'py>,
        launch: &Object<'py>,
        options: &Object<'py>,
    ) -> PyResult<Object<'py>> {
        let py = launch.py();
        let request = request(call, subject, launch, options)?;
        if let Some(value) = raising(py, py.detach(|| self.0.cached(&request)))? {
            return to_python(py, value);
        }
        // The work goes on after Ctrl-C, and its result is cached for the next call.
        let (sender, receiver) = mpsc::channel();
        raising(py, self.0.start(request, move |answer| drop(sender.send(answer))))?;
        let answer = receive(py, &Mutex::new(receiver), || true)?;
        to_python(py, raising(py, answer.unwrap_or_else(|| Err(Failure::io("the call's thread has ended"))))?)
    }

    fn run(&self, line: &Object<'_>, launch: &Object<'_>, options: &Object<'_>) -> PyResult<Running> {
        let request = request("run", line, launch, options)?;
        // The line waits while its output is not taken.
        let (sender, receiver) = mpsc::sync_channel(16);
        let cancel = raising(line.py(), self.0.run(request, move |event| drop(sender.send(event))))?;
        Ok(Running { cancel, events: Mutex::new(receiver) })
    }

    fn watch(&self, launch: &Object<'_>, options: &Object<'_>) -> PyResult<Watch> {
        let py = launch.py();
        let request = request("watch", &py.None().into_bound(py), launch, options)?;
        let (sender, receiver) = mpsc::channel();
        let subscription = raising(py, py.detach(|| self.0.watch(&request, move |update| drop(sender.send(update)))))?;
        Ok(Watch { subscription: Mutex::new(Some(subscription)), updates: Mutex::new(receiver) })
    }
}

#[pyclass(frozen)]
struct Watch {
    subscription: Mutex<Option<Subscription>>,
    updates: Mutex<Receiver<Result<Value>>>,
}

#[pymethods]
impl Watch {
    /// Waits for the next update. `None` once the watch is closed.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        let is_open = || self.subscription.lock().unwrap_or_else(PoisonError::into_inner).is_some();
        receive(py, &self.updates, is_open)?.map(|update| to_python(py, raising(py, update)?)).transpose()
    }

    fn close(&self) {
        self.subscription.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

#[pyclass(frozen)]
struct Running {
    cancel: Cancel,
    events: Mutex<Receiver<Event>>,
}

#[pymethods]
impl Running {
    /// Waits a moment for output, which is empty if none comes. The last has the other fields beside it.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>, Option<Object<'py>>)> {
        match py.detach(|| self.events.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(SIGNAL_CHECK)) {
            Ok(Event::Output(chunk)) => Ok((PyBytes::new(py, &chunk), None)),
            Ok(Event::End(output, fields)) => {
                Ok((PyBytes::new(py, &output), Some(to_python(py, raising(py, fields)?)?)))
            }
            Err(RecvTimeoutError::Timeout) => Ok((PyBytes::new(py, b""), None)),
            Err(RecvTimeoutError::Disconnected) => raising(py, Err(Failure::io("the line's thread has ended"))),
        }
    }

    fn cancel(&self) {
        self.cancel.cancel();
    }
}

fn request(call: &str, subject: &Object<'_>, launch: &Object<'_>, options: &Object<'_>) -> PyResult<Request> {
    let (py, subject) = (launch.py(), from_python(subject)?);
    raising(py, Request::new(Language::Python, call, subject, from_python(launch)?, from_python(options)?))
}

/// Waits without the GIL, until there is a message, a signal's handler raises, or the message is no longer wanted.
fn receive<T: Send>(py: Python<'_>, from: &Mutex<Receiver<T>>, is_wanted: impl Fn() -> bool) -> PyResult<Option<T>> {
    while is_wanted() {
        match py.detach(|| from.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(SIGNAL_CHECK)) {
            Ok(message) => return Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(None)
}

fn raising<T>(py: Python<'_>, result: Result<T>) -> PyResult<T> {
    match result {
        Ok(value) => Ok(value),
        Err(failure) => Err(Failed::new_err((to_python(py, failure.into_value())?.unbind(),))),
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Client, Failed, Running, Watch};

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
