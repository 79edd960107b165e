//! The probe: start the user's shell as a terminal would, and learn its environment at the first prompt.
//!
//! A [`Probe`] follows the start-up from shell to shell. Each start is an [`attempt`], which listens on the [`channels`],
//! plays the [`terminal`] and notices a [`takeover`]. [`reading`] then turns its trace into inputs and origins,
//! while the [`closing`] takes the shell's state and ends it.

mod attempt;
mod channels;
mod closing;
#[cfg(any(fuzzing, test))]
pub(crate) mod fuzzing;
mod reading;
mod syntax;
mod takeover;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use attempt::{Attempt, Ending};
use bstr::ByteSlice;
use closing::Closing;

use crate::inputs::{Dependency, Inputs};
use crate::model::bytes;
use crate::model::error::Diagnostic;
use crate::model::origin::{Details, Location};
use crate::model::own::{LOG, PROBE_FOLDER, RESOLVING};
use crate::model::vars::Vars;
use crate::shell;
use crate::shell::printer::Printer;
use crate::shell::probe::{ProbeSupport, ScriptContext, Visit};
use crate::shell::state::ShellState;
use crate::shell::trace::timeline::Timeline;
use crate::sys::places::Places;
use crate::sys::scratch::Scratch;
use crate::sys::threads;
use rustc_hash::FxHashSet;

const MOST_HANDOVERS: usize = 4;
/// With these, tmux, screen and zellij fail at once, before they can attach to one of the user's sessions.
const NO_MULTIPLEXER: &[(&str, &str)] =
    &[("TMUX_TMPDIR", "/dev/null"), ("SCREENDIR", "/dev/null"), ("ZELLIJ_SOCKET_DIR", "/dev/null")];
/// With these, start-up files believe that they are inside one already.
const IN_MULTIPLEXER: &[(&str, &str)] = &[("TMUX", "/dev/null,0,0"), ("STY", "0.envrig"), ("ZELLIJ", "0")];

/// Whoever wants more than the values: it sees each start's trace, the end of its output, and how long it took.
pub(crate) type Observer<'a> = &'a mut dyn FnMut(&Timeline, &[u8], Duration);

pub(crate) struct Probe<'a> {
    pub places: &'a Places,
    pub timeout: Duration,
    pub traced: bool,
    /// Receives what the answer depends on.
    pub inputs: &'a mut Inputs,
    pub details: &'a mut Details,
    /// Receives the last shell's functions, aliases and unexported variables.
    pub state: &'a mut Option<ShellState>,
    pub observer: Option<Observer<'a>>,
    /// Receives what a start-up that timed out had exported, as far as that is known.
    pub partial: &'a mut Option<Vars>,
    /// Receives the names that the start-up exported without reading the launch's value.
    pub overwritten: &'a mut FxHashSet<Vec<u8>>,
    pub visit: &'a Visit,
}

/// One shell to start, and how.
struct ShellSpec {
    program: PathBuf,
    shell: &'static dyn ProbeSupport,
    env: Vars,
    login: bool,
    in_multiplexer: bool,
    printer: Printer,
}

/// An [`Attempt`], with the probe's own variables given back.
struct Started {
    attempt: Attempt,
    nonce: String,
    folder: PathBuf,
}

/// What is left of a start once its ending is known.
struct Rest {
    closing: Closing,
    /// The shell needs it to the end.
    _scratch: Scratch,
}

impl Rest {
    /// What the shell wrote of its names, and its state. `None` if it ran out of time.
    fn finish(self, program: &Path, nonce: &str) -> Option<(Vec<u8>, Option<ShellState>)> {
        let names = self.closing.finish()?;
        Some((shell::state::after_the_state(&names).to_vec(), ShellState::read(program, &names, nonce)))
    }
}

impl Probe<'_> {
    /// The environment at the first prompt of `program`, started as a login shell from `launch`.
    pub fn environment(&mut self, program: &Path, launch: &Vars) -> Result<Vars, Diagnostic> {
        let mut env = launch.clone();
        for name in ["OLDPWD", "SHLVL", "_", "COLUMNS", "LINES", crate::model::own::MARKER] {
            env.remove(name);
        }
        env.set("PWD", self.visit.start.as_ref().unwrap_or(&self.places.home));
        env.set("TERM", "xterm-256color");
        let printer = Printer::find(launch, &self.places.home);
        let mut spec = ShellSpec {
            program: program.into(),
            shell: shell::of_file(program),
            env,
            login: self.visit.restored.is_none(),
            in_multiplexer: false,
            printer,
        };
        self.details.shells.push(spec.program.clone());
        loop {
            self.inputs.paths.add(Dependency::new(&spec.program, crate::inputs::Aspect::Time));
            let (mut started, rest) = self.start(&spec, self.traced)?;
            let (program, nonce) = (&spec.program, &started.nonce);
            let (mut report, reading) = threads::beside(|| rest.finish(program, nonce), || self.read(&spec, &started));
            let name = bytes::shown(&spec.program);
            let at = reading.last.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
            // The values must not depend on tracing.
            if reading.is_disturbed {
                let (untraced, rest) = self.start(&spec, false)?;
                report = rest.finish(&spec.program, &untraced.nonce);
                started = untraced;
            }
            match started.attempt.ending {
                Ending::Reported(env) => {
                    let Some((listing, state)) = report else {
                        *self.partial = Some(env);
                        return Err(self.timed_out(&name, " for its functions and variables to be saved"));
                    };
                    self.take_names(&listing, reading.defined);
                    *self.state = state;
                    return Ok(env);
                }
                Ending::HandedOver(_) if self.details.shells.len() > MOST_HANDOVERS => {
                    let message = format!("{name} hands over{at}, past the limit of {MOST_HANDOVERS} hand-overs");
                    return Err(Diagnostic::failure("shell-handover-loop", message).with_fix(guard("the `exec`")));
                }
                Ending::HandedOver(next) => {
                    let message = format!("{name} hands over to {}{at}", bytes::shown(&next.program));
                    let fix = "It is followed, but both shells start each time. Once the second exports all that you need, `chsh` makes it your login shell";
                    self.details.findings.push(Diagnostic::warning("shell-hands-over", message).with_fix(fix));
                    self.details.findings.extend(next.is_hidden.then(|| values_lost(&name, &next.program)));
                    self.details.shells.push(next.program.clone());
                    spec = ShellSpec {
                        shell: shell::of_file(&next.program),
                        program: next.program,
                        env: next.env,
                        login: next.login,
                        ..spec
                    };
                }
                Ending::Multiplexer | Ending::Died if !spec.in_multiplexer => {
                    let message = format!("{name} gives up its terminal{at}, so it is asked as if inside tmux");
                    self.details
                        .findings
                        .push(Diagnostic::warning("shell-starts-multiplexer", message).with_fix(guard("that line")));
                    spec.in_multiplexer = true;
                }
                Ending::Multiplexer | Ending::Died => {
                    self.details.findings.retain(|finding| finding.code() != "shell-starts-multiplexer");
                    let message = format!("{name} ended before its first prompt{at}");
                    return Err(Diagnostic::failure("shell-exited", message).with_fix(guard("what ends it")));
                }
                Ending::TimedOut(busy, _) => {
                    let waits = busy.filter(|_| at.is_empty()).map(|busy| format!(" in {busy}")).unwrap_or(at);
                    return Err(self.timed_out(&name, &waits));
                }
                Ending::TooLarge => {
                    let message = format!(
                        "the environment of {name} is too large: past the system's limit for starting a program, \
                         or envrig's of {} MiB",
                        channels::ENVIRONMENT_LIMIT >> 20
                    );
                    let fix = "Keep very long values in files, and export their paths";
                    return Err(Diagnostic::failure("environment-too-large", message).with_fix(fix));
                }
            }
        }
    }

    fn timed_out(&self, name: &str, waits: &str) -> Diagnostic {
        let message = format!("{name} did not reach its prompt in {:?}: it waits{waits}", self.timeout);
        Diagnostic::failure("shell-timeout", message).with_fix(format!("{}, or raise `shell.timeout`", guard("that")))
    }

    /// Where the system hides the environment of a shell that took over, a second start notes it before the `exec`.
    /// Failing that, the next shell gets what this one got.
    fn start(&self, spec: &ShellSpec, traced: bool) -> Result<(Started, Rest), Diagnostic> {
        let (mut started, rest) = self.start_once(spec, traced, false)?;
        if let Ending::HandedOver(next) = &mut started.attempt.ending
            && next.is_hidden
        {
            let again = spec.shell.can_note_exec().then(|| self.start_once(spec, false, true)).transpose()?;
            let ending = again.map(|(again, rest)| {
                rest.closing.finish();
                again.attempt.ending
            });
            match ending {
                Some(Ending::HandedOver(noted)) if !noted.is_hidden => *next = noted,
                _ => next.env = spec.env.clone(),
            }
        }
        Ok((started, rest))
    }

    fn start_once(&self, spec: &ShellSpec, traced: bool, notes_exec: bool) -> Result<(Started, Rest), Diagnostic> {
        let start = || -> io::Result<(Started, Rest)> {
            let folder = Scratch::create(&self.places.runtime)?;
            let nonce = folder.nonce.clone();
            let home = if self.places.home.is_dir() { &self.places.home } else { Path::new("/") };
            let (env, login, printer) = (&spec.env, spec.login, &spec.printer);
            let plain = Visit { start: self.visit.start.clone(), ..Visit::default() };
            let visit = if self.visit.program == spec.program { self.visit } else { &plain };
            let (carriers, before) = visit.carried(spec.shell.dialect());
            let context = ScriptContext {
                folder: folder.path(),
                nonce: &nonce,
                home,
                env,
                login,
                traced,
                notes_exec,
                printer,
                visit,
                before: &before,
            };
            if !visit.after.is_empty() {
                context.write(ScriptContext::AFTER, &bytes::os(&visit.after[..]))?;
            }
            let mut start = spec.shell.start(&context)?;
            start.injected.extend(carriers.into_iter().chain(self.visit.injected.iter().cloned()));
            let pretence = IN_MULTIPLEXER.iter().filter(|_| spec.in_multiplexer).chain(NO_MULTIPLEXER);
            start.injected.extend(pretence.map(|&(name, value)| (name.into(), value.into())));
            start.injected.extend([(RESOLVING.into(), "1".into()), (PROBE_FOLDER.into(), folder.path().into())]);
            // Without it, the start-up block of Amazon Q and Kiro replaces the shell by a wrapper with its own terminal.
            start.injected.push(("PROCESS_LAUNCHED_BY_Q".into(), "1".into()));
            // With Terminal's id, macOS's own start-up files would restore that window's session, and delete it.
            start.injected.extend(spec.env.get("TERM_SESSION_ID").map(|_| ("TERM_SESSION_ID".into(), OsString::new())));
            let (mut attempt, closing) = attempt::run(&spec.program, spec.shell, &context, &start, self.timeout)?;
            tracing::debug!(target: LOG, shell = ?spec.program, traced, took = ?attempt.took, "started a shell");
            if let Ending::Reported(env)
            | Ending::HandedOver(takeover::BareShell { env, .. })
            | Ending::TimedOut(_, Some(env)) = &mut attempt.ending
            {
                give_back(env, &start.injected, &spec.env);
            }
            Ok((Started { attempt, nonce, folder: folder.path().into() }, Rest { closing, _scratch: folder }))
        };
        start().map_err(|error| {
            let message = format!("cannot start the shell {}: {error}", bytes::shown(&spec.program));
            Diagnostic::failure("shell-not-started", message)
                .with_fix("Check it, or choose another with `shell.program`")
        })
    }
}

fn values_lost(first: &str, next: &Path) -> Diagnostic {
    let message =
        format!("what {first} exports is missing: the system hides the environment of {}", bytes::shown(next));
    Diagnostic::warning("shell-handover-hidden", message).with_fix(
        "Export those variables in the second shell's start-up files, or hand over with `exec` from bash or zsh",
    )
}

fn guard(what: &str) -> String {
    format!("Skip {what} when {RESOLVING} is set")
}

/// Undoes the probe's own variables, unless a start-up file chose another value for one.
fn give_back(env: &mut Vars, injected: &[(String, OsString)], before: &Vars) {
    for (name, lent) in injected {
        if env.get(name) == Some(lent) {
            env.put(name, before.get(name));
        }
    }
    // `set -a` exports the probe's own shell variables too.
    env.retain(|name, _| !bytes::of(name).to_ascii_lowercase().starts_with_str("__envrig_"));
}

/// What the probe needs from a start's trace.
struct Verdict {
    /// The last line that ran.
    last: Option<Location>,
    is_disturbed: bool,
    /// The aliases and the functions that its files define.
    defined: [Vec<Vec<u8>>; 2],
}
