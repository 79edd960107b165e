//! Answers requests.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use envrig::{Cancel, CommandLine, Environment, Rig, Subscription, json};

use crate::failure::guarded;
use crate::request::Call;
use crate::{Event, Failure, Request, Result, Value, answer, session};

/// How long the command's detached process gets to start a refresh, before this process would start it.
const HEAD_START: Duration = Duration::from_millis(500);

/// The variables that a rig was made for.
type Launch = Vec<(OsString, OsString)>;

/// Clones share their work. It holds locks, so the child of a `fork` needs a new one.
#[derive(Clone)]
pub struct Client {
    /// Where the package's `envrig` would be.
    command: Option<PathBuf>,
    /// A rig holds the values that may not be written to a file, so it is kept while the launch stays the same.
    last: Arc<Mutex<Option<(Launch, Rig)>>>,
    is_refreshing: Arc<AtomicBool>,
}

impl Client {
    pub fn new(command: Option<PathBuf>) -> Self {
        command.iter().for_each(envrig::use_helper);
        Self { command, last: Arc::default(), is_refreshing: Arc::default() }
    }

    /// The answer, if it needs no wait for a shell or a provider.
    pub fn cached(&self, request: &Request) -> Result<Option<Value>> {
        if !request.only_resolves() {
            return Ok(None);
        }
        guarded(|| {
            let rig = self.rig(request)?;
            let environment = rig.cached(&request.folder, &request.options)?;
            // With work due, a call may have to wait for a check.
            let environment = environment.filter(|environment| !environment.wants_refresh());
            environment.map(|environment| self.resolved(&rig, request, &environment)).transpose()
        })
    }

    /// The answer, however long it takes.
    pub fn call(&self, request: &Request) -> Result<Value> {
        guarded(|| {
            let (rig, folder, options) = (self.rig(request)?, &request.folder, &request.options);
            Ok(match request.call {
                Call::Doctor => Value::of(&json::doctor(&rig.doctor(folder, options)?, None)).without("output"),
                Call::Project => Value::of(&json::project(&rig.project(folder)?)),
                Call::Allow => Value::of(&json::project(&rig.allow_with(folder, &request.allow)?)),
                Call::Deny => Value::of(&json::project(&rig.deny(folder)?)),
                Call::Reload => self.resolved(&rig, request, &rig.reload(folder, options)?)?,
                Call::Command => {
                    let environment = rig.resolve_with(folder, options)?;
                    if environment.wants_refresh() {
                        self.refresh(&rig, request);
                    }
                    let line = CommandLine::new(&request.subject).args(&request.arguments).aliases(request.aliases);
                    // The host starts the shell from its arguments, so no thread of ours can stand by for a `cd`.
                    let envrig = self.command.clone().unwrap_or_else(|| "envrig".into());
                    let line = line.followed_by(vec![envrig.into(), "follow-folder".into()]);
                    answer::command(request, &environment, &rig.command_line(&environment, &line)?)?
                }
                Call::EndSession => {
                    Value::Map(vec![("ended".into(), Value::Bool(rig.session(&request.subject).end()))])
                }
                Call::Summary => {
                    let summary = rig.summary(folder, options)?;
                    if summary.wants_refresh {
                        self.refresh(&rig, request);
                    }
                    answer::summary(request, &summary)
                }
                _ => self.resolved(&rig, request, &rig.resolve_with(folder, options)?)?,
            })
        })
    }

    /// Gives `done` the answer, on a thread of its own.
    pub fn start(&self, request: Request, done: impl FnOnce(Result<Value>) + Send + 'static) -> Result<()> {
        let client = self.clone();
        match thread::Builder::new().name("envrig".into()).spawn(move || done(client.call(&request))) {
            Ok(_) => Ok(()),
            Err(error) => Err(Failure::io(format!("cannot start a thread: {error}"))),
        }
    }

    /// Runs a session's line on a thread, which waits for `listener` to take each event.
    pub fn run(&self, mut request: Request, mut listener: impl FnMut(Event) + Send + 'static) -> Result<Cancel> {
        let (client, cancel) = (self.clone(), Cancel::new());
        let switch = cancel.clone();
        let work = move || {
            let done = guarded(|| {
                let rig = client.rig(&request)?;
                let done = session::run(&rig, &request, &switch, &mut listener)?;
                request.folder.clone_from(&done.folder);
                if rig.cached(&done.folder, &request.options).is_ok_and(|it| it.is_some_and(|it| it.wants_refresh())) {
                    client.refresh(&rig, &request);
                }
                Ok(done)
            });
            listener(match done {
                Ok(mut done) => Event::End(std::mem::take(&mut done.output), Ok(session::fields(&done))),
                Err(failure) => Event::End(Vec::new(), Err(failure)),
            });
        };
        match thread::Builder::new().name("envrig".into()).spawn(work) {
            Ok(_) => Ok(cancel),
            Err(error) => Err(Failure::io(format!("cannot start a thread: {error}"))),
        }
    }

    /// Gives `listener` each update, on a thread. The watch goes on after a failure, unless that is a panic.
    pub fn watch(
        &self,
        request: &Request,
        listener: impl FnMut(Result<Value>) + Send + 'static,
    ) -> Result<Subscription> {
        let (language, mut listener, mut is_first) = (request.language, Listener(listener), true);
        guarded(|| {
            Ok(self.rig(request)?.watch(&request.folder, &request.options, move |update| {
                let value = update.map(|update| answer::update(language, &update, std::mem::take(&mut is_first)));
                listener.tell(value.map_err(Failure::from));
            })?)
        })
    }

    fn rig(&self, request: &Request) -> Result<Rig> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((launch, rig)) = &*last
            && *launch == request.launch
        {
            return Ok(rig.clone());
        }
        let rig = Rig::builder().launch(request.launch.iter().cloned()).refresh_in_background(false).build()?;
        *last = Some((request.launch.clone(), rig.clone()));
        Ok(rig)
    }

    fn resolved(&self, rig: &Rig, request: &Request, environment: &Environment) -> Result<Value> {
        if environment.wants_refresh() {
            self.refresh(rig, request);
        }
        answer::resolved(request, environment)
    }

    /// Renews a result that is past `cache.max_age`, without keeping this process alive.
    ///
    /// A thread ends with a short script, so the command goes first: it refreshes in a detached process. The thread
    /// then finds nothing to do, except for values that only this process holds.
    fn refresh(&self, rig: &Rig, request: &Request) {
        if self.is_refreshing.swap(true, Ordering::AcqRel) {
            return;
        }
        let child = self.command.as_ref().and_then(|program| {
            let mut command = Command::new(program);
            command.args(["env", "--quiet", "-C"]).arg(&request.folder).args(&request.flags);
            command.env_clear().envs(request.launch.iter().cloned());
            #[cfg(windows)]
            std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000); // CREATE_NO_WINDOW
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        });
        let (rig, folder, options) = (rig.clone(), request.folder.clone(), request.options.clone());
        let is_refreshing = Arc::clone(&self.is_refreshing);
        let started = thread::Builder::new().name("envrig".into()).spawn(move || {
            if let Some(mut child) = child {
                let _ = child.wait();
                thread::sleep(HEAD_START);
            }
            // After a failure the next call tries again.
            let _ = guarded(|| Ok(rig.refresh(folder, &options)?));
            is_refreshing.store(false, Ordering::Release);
        });
        if started.is_err() {
            self.is_refreshing.store(false, Ordering::Release);
        }
    }
}

/// Tells of a panic on the watch's thread, which would otherwise end the watch in silence.
struct Listener<F: FnMut(Result<Value>)>(F);

impl<F: FnMut(Result<Value>)> Listener<F> {
    fn tell(&mut self, update: Result<Value>) {
        (self.0)(update);
    }
}

impl<F: FnMut(Result<Value>)> Drop for Listener<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.tell(Err(Failure::panic()));
        }
    }
}
