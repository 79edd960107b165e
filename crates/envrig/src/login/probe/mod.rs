//! The probe: start the user's shell as a terminal would, and learn its environment at the first prompt.
//!
//! [`run`] follows the start-up from shell to shell. Each start is an [`attempt`], which listens on the [`channels`],
//! plays the [`terminal`] and notices a [`takeover`]. Its [`closing`] takes the shell's state and ends it. [`reading`]
//! then finds the inputs and origins, and [`problems`] puts what went wrong into words.

mod attempt;
mod channels;
mod closing;
#[cfg(any(fuzzing, test))]
pub(crate) mod fuzzing;
mod problems;
pub(crate) mod reading;
mod takeover;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use attempt::{Attempt, Ending};
use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::cost::{self, Cost};
use crate::model::own::{LOG, PROBE_FOLDER, RESOLVING};
use crate::model::vars::Vars;
use crate::shell;
use crate::shell::printer::Printer;
use crate::shell::probe::{ProbeSupport, ScriptContext, Visit};
use crate::shell::state::ShellState;
use crate::shell::trace::Step;
use crate::shell::trace::timeline::Timeline;
use crate::sys::places::Places;
use crate::sys::scratch::Scratch;

const MOST_HANDOVERS: usize = 4;
/// With these, tmux, screen and zellij fail at once, before they can attach to one of the user's sessions.
const NO_MULTIPLEXER: &[(&str, &str)] =
    &[("TMUX_TMPDIR", "/dev/null"), ("SCREENDIR", "/dev/null"), ("ZELLIJ_SOCKET_DIR", "/dev/null")];
/// With these, start-up files believe that they are inside one already.
const IN_MULTIPLEXER: &[(&str, &str)] = &[("TMUX", PRETENDED_TMUX), ("STY", PRETENDED_SCREEN), ("ZELLIJ", "0")];
const PRETENDED_TMUX: &str = "/dev/null,0,0";
const PRETENDED_SCREEN: &str = "0.envrig";

/// How to start a shell.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub places: &'a Places,
    pub timeout: Duration,
    pub traced: bool,
    /// No caller waits for it, so its host may end first.
    pub in_background: bool,
    pub visit: &'a Visit,
}

/// One shell of a start-up.
#[derive(Clone)]
struct ShellSpec {
    program: PathBuf,
    shell: &'static dyn ProbeSupport,
    env: Vars,
    login: bool,
    in_multiplexer: bool,
}

/// One start of one shell, after its end.
pub(crate) struct Start {
    spec: ShellSpec,
    attempt: Attempt,
    nonce: String,
    /// The probe's own folder, which is gone by now.
    folder: PathBuf,
    /// Its trace, up to the report.
    steps: Vec<Step>,
    /// The trace lacks nothing, as far as can be told.
    is_traced_whole: bool,
}

impl Start {
    pub fn timeline<'a>(&'a self, home: &'a Path) -> Timeline<'a> {
        Timeline::new(&self.steps, home, &self.folder)
    }

    pub fn took(&self) -> Duration {
        self.attempt.took
    }

    /// The end of what it printed. It may hold secrets.
    pub fn output(&self) -> &[u8] {
        &self.attempt.output_tail
    }
}

/// What came of a start-up.
pub(crate) struct Outcome {
    /// In order. The last one's ending is that of the whole.
    pub starts: Vec<Start>,
    /// The shell that could not be started, and why.
    not_started: Option<(PathBuf, io::Error)>,
    /// The last shell's functions, aliases and unexported variables.
    pub state: Option<ShellState>,
}

impl Outcome {
    /// At the first prompt, or as far as a start-up that hung had come.
    pub fn env(&self) -> Option<&Vars> {
        match &self.starts.last().filter(|_| self.not_started.is_none())?.attempt.ending {
            Ending::Reported(env) => Some(env),
            Ending::TimedOut(hang) => hang.env.as_ref(),
            _ => None,
        }
    }

    pub fn has_met_a_refusal(&self) -> bool {
        let printed = |start: &Start| [&start.attempt.complaints.concat()[..], start.output()].concat();
        self.starts.iter().any(|start| cost::tells_of_a_refusal(&printed(start)))
    }

    pub fn cost(&self) -> Cost {
        let attempts = || self.starts.iter().map(|start| &start.attempt);
        Cost {
            idle: attempts().map(|attempt| attempt.idle).sum(),
            asked: attempts().any(|attempt| !attempt.questions.is_empty()),
            left_running: attempts().flat_map(|attempt| attempt.left_running.clone()).take(64).collect(),
            ..Cost::default()
        }
    }
}

/// Starts `program` as a login shell from `launch`, and follows it to its first prompt.
pub(crate) fn run(request: Request, program: &Path, launch: &Vars) -> Outcome {
    let mut env = launch.clone();
    for name in ["OLDPWD", "SHLVL", "_", "COLUMNS", "LINES", crate::model::own::MARKER] {
        env.remove(name);
    }
    env.set("PWD", request.visit.start.as_ref().unwrap_or(&request.places.home));
    env.set("TERM", "xterm-256color");
    let printer = Printer::find(launch, &request.places.home);
    let login = !request.visit.is_restored;
    let mut spec =
        ShellSpec { program: program.into(), shell: shell::of_file(program), env, login, in_multiplexer: false };
    let (mut outcome, mut handovers) = (Outcome { starts: Vec::new(), not_started: None, state: None }, 0);
    loop {
        let start = match start_and_note(request, &spec, &printer) {
            Ok(start) => start,
            Err(error) => return Outcome { not_started: Some((spec.program, error)), ..outcome },
        };
        let next = match &start.attempt.ending {
            Ending::HandedOver(next) if handovers < MOST_HANDOVERS => {
                handovers += 1;
                let (program, env) = (next.program.clone(), next.env.clone());
                Some(ShellSpec { shell: shell::of_file(&program), program, env, login: next.login, ..spec })
            }
            // The shell in a multiplexer inherits from the one that started it.
            Ending::Multiplexer(env) | Ending::Died(env) if !spec.in_multiplexer => {
                Some(ShellSpec { in_multiplexer: true, env: env.clone().unwrap_or(spec.env), ..spec })
            }
            _ => None,
        };
        outcome.state = ShellState::read(&start.spec.program, &start.attempt.names, &start.nonce);
        outcome.starts.push(start);
        match next {
            Some(next) => spec = next,
            None => return outcome,
        }
    }
}

/// What a shell gave its `exec` is lost if that program ends at once, as tmux does here, or if the system hides it.
/// A second start then notes it. Failing that, the next shell gets what this one got.
fn start_and_note(request: Request, spec: &ShellSpec, printer: &Printer) -> io::Result<Start> {
    let mut first = start(request, spec, printer, false)?;
    let is_worth_a_start = match &first.attempt.ending {
        Ending::HandedOver(next) => next.is_hidden,
        // The next shell will run most of this start-up too. One that has waited may show a dialog each time.
        Ending::Died(None) => !spec.in_multiplexer && first.attempt.idle <= cost::LONGEST_PAUSE,
        _ => false,
    };
    if is_worth_a_start && spec.shell.can_note_exec() {
        let again = start(Request { traced: false, ..request }, spec, printer, true)?.attempt;
        first.attempt.left_running.extend(again.left_running);
        match (&mut first.attempt.ending, again.ending) {
            (Ending::HandedOver(next), Ending::HandedOver(noted)) => *next = noted,
            (Ending::Died(env), Ending::Died(noted)) => *env = noted,
            _ => {}
        }
    }
    if let Ending::HandedOver(next) = &mut first.attempt.ending
        && next.is_hidden
    {
        next.env = spec.env.clone();
    }
    Ok(first)
}

fn start(request: Request, spec: &ShellSpec, printer: &Printer, notes_exec: bool) -> io::Result<Start> {
    let Request { places, traced, .. } = request;
    let mut folder = Scratch::create(&places.runtime)?;
    if request.in_background {
        folder.dismiss_watchdog();
    }
    let plain = Visit { start: request.visit.start.clone(), ..Visit::default() };
    let visit = if request.visit.program == spec.program { request.visit } else { &plain };
    let (carriers, before) = visit.carried(spec.shell.dialect());
    let context = ScriptContext {
        folder: folder.path(),
        nonce: &folder.nonce,
        home: if places.home.is_dir() { &places.home } else { Path::new("/") },
        env: &spec.env,
        login: spec.login,
        traced,
        notes_exec,
        printer,
        visit,
        before: &before,
    };
    if !visit.after.is_empty() {
        context.write(ScriptContext::AFTER, &bytes::os(&visit.after[..]))?;
    }
    let mut command = spec.shell.start(&context)?;
    command.injected.extend(carriers.into_iter().chain(request.visit.injected.iter().cloned()));
    command.injected.extend(own_variables(spec, folder.path()));
    let mut attempt = attempt::run(&spec.program, spec.shell, &context, &command, request)?;
    tracing::debug!(target: LOG, shell = ?spec.program, traced, took = ?attempt.took, "started a shell");
    if let Some(env) = attempt.ending.env_mut() {
        give_back(env, &command.injected, &spec.env);
        spec.shell.give_back(env, &context);
    }
    let (steps, is_traced_whole) = steps_of(&mut attempt, spec.shell, &folder.nonce, folder.path());
    Ok(Start {
        spec: spec.clone(),
        attempt,
        nonce: folder.nonce.clone(),
        folder: folder.path().into(),
        steps,
        is_traced_whole,
    })
}

pub(super) fn without_multiplexers() -> Vec<(String, OsString)> {
    NO_MULTIPLEXER.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

fn own_variables(spec: &ShellSpec, folder: &Path) -> Vec<(String, OsString)> {
    let mut variables = without_multiplexers();
    if spec.in_multiplexer {
        variables.extend(IN_MULTIPLEXER.iter().map(|&(name, value)| (name.into(), value.into())));
    }
    variables.extend([(RESOLVING.into(), "1".into()), (PROBE_FOLDER.into(), folder.into())]);
    // Without it, the start-up block of Amazon Q and Kiro replaces the shell by a wrapper with its own terminal.
    variables.push(("PROCESS_LAUNCHED_BY_Q".into(), "1".into()));
    // With Terminal's id, macOS's own start-up files would restore that window's session, and delete it.
    variables.extend(spec.env.get("TERM_SESSION_ID").map(|_| ("TERM_SESSION_ID".into(), OsString::new())));
    variables
}

/// The steps of the start-up itself, and whether they are all there.
fn steps_of(attempt: &mut Attempt, shell: &dyn ProbeSupport, nonce: &str, own: &Path) -> (Vec<Step>, bool) {
    let trace = std::mem::take(&mut attempt.trace);
    let mut steps = if trace.overflowed { Vec::new() } else { shell.steps(&trace, nonce) };
    let marker = ScriptContext::end_marker(nonce);
    let is_the_end = |step: &Step| {
        step.words.last().map(Vec::as_slice).or(step.source.as_deref()).is_some_and(|it| it.contains_str(&marker))
    };
    let end = steps.iter().position(is_the_end);
    steps.truncate(end.map_or(steps.len(), |end| end + 1));
    let is_users = |step: &&Step| step.file.as_deref().is_some_and(|file| !file.starts_with(own));
    let has_its_end = end.is_some() || !matches!(attempt.ending, Ending::Reported(_)) && !steps.is_empty();
    let is_whole = has_its_end && !steps.iter().filter(is_users).any(|step| shell.ends_the_trace(step));
    (steps, is_whole)
}

/// Undoes the probe's own variables, unless a start-up file chose another value for one.
pub(super) fn give_back(env: &mut Vars, injected: &[(String, OsString)], before: &Vars) {
    for (name, lent) in injected {
        if env.get(name) == Some(lent) {
            env.put(name, before.get(name));
        }
    }
    env.retain(|name, value| {
        // `set -a` exports the probe's own shell variables too.
        let is_own = bytes::of(name).to_ascii_lowercase().starts_with_str("__envrig_");
        !is_own && ![PRETENDED_TMUX, PRETENDED_SCREEN].iter().any(|address| bytes::has(bytes::of(value), address))
    });
}
