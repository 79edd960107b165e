//! One start of one shell, served until it reports or cannot.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal};

use super::channels::{Channels, ENVIRONMENT_LIMIT, now_in_microseconds};
use super::takeover::{self, BareShell};
use super::{Request, closing};
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::trace::RawTrace;
use crate::shell::{Bytes, ShellCommand};
use crate::sys::clock::Stopwatch;
use crate::sys::opened::OpenWatch;
use crate::sys::process::idle::{self, IdleMeter};
use crate::sys::process::session::Session;

/// Silence this long may be a question.
const QUIET: Duration = Duration::from_millis(30);
/// The most time between two tries to decline one.
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// After this much silence, what is still at work may be a job beside a question.
const LONG_SILENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(4);
/// How long a shell that took over may start up, and when one may be found at its own prompt in place of a report.
const GRACE: Duration = Duration::from_secs(3);
/// How long a shell that has run out of time gets to tell where it is.
const LAST_WORD: Duration = Duration::from_millis(500);

pub(super) enum Ending {
    Reported(Vars),
    /// It reached its prompt, and went past the report without giving one.
    TooLarge,
    HandedOver(BareShell),
    /// These two have what the shell had exported by then, if that is known.
    Multiplexer(Option<Vars>),
    Died(Option<Vars>),
    TimedOut(Hang),
}

#[derive(Default)]
pub(super) struct Hang {
    /// The program that had the terminal.
    pub program: Option<String>,
    /// What the shell had exported by then, if that is known.
    pub env: Option<Vars>,
    pub is_saving_its_state: bool,
}

impl Ending {
    /// What the shell had exported at its end.
    pub fn env(&self) -> Option<&Vars> {
        match self {
            Self::Reported(env) | Self::HandedOver(BareShell { env, .. }) => Some(env),
            Self::Multiplexer(env) | Self::Died(env) | Self::TimedOut(Hang { env, .. }) => env.as_ref(),
            Self::TooLarge => None,
        }
    }

    pub fn env_mut(&mut self) -> Option<&mut Vars> {
        match self {
            Self::Reported(env) | Self::HandedOver(BareShell { env, .. }) => Some(env),
            Self::Multiplexer(env) | Self::Died(env) | Self::TimedOut(Hang { env, .. }) => env.as_mut(),
            Self::TooLarge => None,
        }
    }
}

pub(super) struct Attempt {
    pub ending: Ending,
    pub trace: RawTrace,
    /// What it wrote of its state and its names.
    pub names: Bytes,
    /// When questions were declined, in microseconds since 1970.
    pub questions: Vec<u64>,
    pub output_tail: Bytes,
    /// The lines of its output that may tell of an error. They may hold secrets.
    pub complaints: Vec<Bytes>,
    /// Until its ending, and the part of that in which it did nothing.
    pub took: Duration,
    pub idle: Duration,
    pub left_running: Vec<u32>,
}

pub(super) fn run(
    program: &Path,
    shell: &dyn ProbeSupport,
    context: &ScriptContext,
    start: &ShellCommand,
    request: Request,
) -> io::Result<Attempt> {
    let timeout = request.timeout;
    let channels = Channels::open(context.folder, context.traced, shell.traces_to_the_terminal())?;
    let watch = shell.file_to_watch(context).filter(|file| file.exists()).map(|file| OpenWatch::start(&file));
    let mut command = Command::new(program);
    command.args(&start.arguments).current_dir(context.visit.start.as_deref().unwrap_or(context.home)).env_clear();
    command.envs(context.env.iter()).envs(start.injected.iter().cloned());
    let argv0 = start.argv0.as_deref().unwrap_or(program.as_os_str());
    let started = Instant::now();
    let reprieve = request.in_background.then(|| channels.reprieve(context.folder, timeout));
    let session = Session::start_probe(command, argv0, &channels.terminal.slave, reprieve)?;
    let mut server = Server {
        shell,
        context,
        session,
        channels,
        timeout,
        clock: Stopwatch::start(),
        last_heard: started,
        next_try: QUIET,
        report_began: None,
        successor: None,
        questions: Vec::new(),
        watch,
        meter: IdleMeter::default(),
    };
    let ending = server.serve();
    Ok(server.finish(ending, started.elapsed()))
}

/// A shell that the start-up gave the terminal to.
struct Successor {
    pid: Pid,
    /// On the server's clock.
    since: Duration,
    shell: BareShell,
}

struct Server<'a> {
    shell: &'a dyn ProbeSupport,
    context: &'a ScriptContext<'a>,
    session: Session,
    channels: Channels,
    timeout: Duration,
    clock: Stopwatch,
    last_heard: Instant,
    /// After how much silence it next tries to decline a question.
    next_try: Duration,
    report_began: Option<Duration>,
    successor: Option<Successor>,
    questions: Vec<u64>,
    watch: Option<OpenWatch>,
    meter: IdleMeter,
}

impl Server<'_> {
    fn serve(&mut self) -> Ending {
        let mut last_look = Instant::now();
        loop {
            // A shell stops after its report. None can come once its pipes are removed, as by a logout.
            let has_ended = self.session.has_ended()
                || self.report_began.is_some() && self.session.has_stopped()
                || self.last_heard.elapsed() > LONG_SILENCE && !self.context.folder.exists();
            let heard = self.listen(if has_ended { Duration::ZERO } else { TICK });
            let now = Instant::now();
            // zsh says so when it is at its prompt, and only waits for work that is put off.
            if self.channels.names.is_empty() {
                self.meter.look(&self.session, self.clock.elapsed());
            }
            // What an ended shell wrote is still read.
            let is_late = self.clock.elapsed() > self.timeout;
            let is_over = has_ended && (!heard || is_late);
            if let Some(ending) = self.check_report(is_over) {
                return ending;
            }
            if is_over || self.is_quiet() || now >= last_look + TICK {
                last_look = now;
                if let Some(ending) = self.check_terminal(is_over) {
                    return ending;
                }
            }
        }
    }

    fn listen(&mut self, patience: Duration) -> bool {
        let heard = self.channels.listen(patience);
        if heard {
            (self.last_heard, self.next_try) = (Instant::now(), QUIET);
            self.answer_its_question();
        }
        heard
    }

    fn is_quiet(&self) -> bool {
        self.last_heard.elapsed() > QUIET
    }

    fn reported(&self) -> Option<Vars> {
        let end = ScriptContext::end_marker(self.context.nonce);
        let block = self.channels.values.strip_suffix(b"\0")?.strip_suffix(end.as_bytes())?;
        Some(Vars::from_nul_separated(self.reports(block)[0]))
    }

    fn check_report(&mut self, is_over: bool) -> Option<Ending> {
        if let Some(env) = self.reported() {
            return Some(Ending::Reported(env));
        }
        let now = self.clock.elapsed();
        let names = &self.channels.names;
        if self.report_began.is_none() && (names.starts_with(b"ready\n") || names.ends_with(b"ready\n")) {
            self.report_began = Some(now);
        }
        // Some shells drop the rest of the script when the printer cannot start. A slow report is still at work.
        let leader = self.session.leader();
        let is_idle = || self.is_quiet() && takeover::is_at_rest(leader, leader, self.channels.terminal.foreground());
        let never_came = self.report_began.is_some_and(|since| is_over || now > since + GRACE && is_idle());
        (self.channels.values.len() > ENVIRONMENT_LIMIT || never_came).then_some(Ending::TooLarge)
    }

    /// What the shell had exported before its last `exec` or its `exit`, if it has told.
    fn noted(&self) -> Option<Vars> {
        self.reports(&self.channels.values).get(1).map(|note| Vars::from_nul_separated(note))
    }

    /// What follows the last such note, then each note, latest first.
    fn reports<'v>(&self, values: &'v [u8]) -> Vec<&'v [u8]> {
        values.rsplit_str(&(ScriptContext::note_marker(self.context.nonce) + "\0")).collect()
    }

    /// Looks at what has the terminal, and declines what may be a question.
    fn check_terminal(&mut self, is_over: bool) -> Option<Ending> {
        let (leader, foreground) = (self.session.leader(), self.channels.terminal.foreground());
        let now = self.clock.elapsed();
        if self.successor.is_none() {
            self.successor =
                [Some(leader), foreground.filter(|&pid| pid != leader)].into_iter().flatten().find_map(|pid| {
                    Some(Successor { pid, since: now, shell: takeover::bare_shell(pid, self.context.home)? })
                });
        }
        let busy_program = || foreground.and_then(takeover::name_of);
        let is_full_screen = self.channels.terminal.is_full_screen();
        let is_multiplexed = is_full_screen && busy_program().is_some_and(|name| takeover::is_multiplexer(&name));
        if let Some(successor) = &self.successor {
            // Nothing is ever typed into that shell: it would run it.
            let is_done = is_over
                || is_multiplexed
                || now > self.timeout.min(successor.since + GRACE)
                || self.is_quiet() && takeover::is_at_rest(successor.pid, leader, foreground);
            return is_done.then(|| self.handed_over(successor));
        }
        if is_over {
            return Some(Ending::Died(self.noted()));
        }
        if is_multiplexed {
            return Some(Ending::Multiplexer(foreground.and_then(takeover::env_of)));
        }
        if now > self.timeout {
            return Some(Ending::TimedOut(self.give_up(foreground)));
        }
        if self.last_heard.elapsed() > self.next_try && self.report_began.is_none() && !is_full_screen {
            self.decline_if_it_waits();
        }
        None
    }

    /// Keys that wait for a reader could answer a question that is put meanwhile, and end-of-file often means yes.
    /// So none are typed at a shell that is at work, and ever fewer at one that shows no question.
    fn decline_if_it_waits(&mut self) {
        let silence = self.last_heard.elapsed();
        self.next_try = silence + QUIET;
        if silence < LONG_SILENCE && !self.session.is_idle() {
            return;
        }
        if !self.channels.terminal.ends_in_a_prompt() {
            self.next_try = silence + silence.min(BETWEEN_TRIES);
        }
        self.channels.terminal.hold_output(true);
        if !self.listen(Duration::ZERO) {
            self.decline();
        }
        self.channels.terminal.hold_output(false);
    }

    fn decline(&mut self) {
        let time = now_in_microseconds();
        let shows_a_question = self.channels.names.is_empty() && self.channels.terminal.ends_in_a_prompt();
        if self.channels.terminal.decline() {
            (self.last_heard, self.next_try) = (Instant::now(), QUIET);
            // zsh may just have reached its prompt, where its line editor reads whatever is typed.
            self.listen(Duration::ZERO);
            if shows_a_question || !self.channels.names.starts_with(b"idle") {
                self.questions.push(time);
            }
        }
    }

    fn handed_over(&self, successor: &Successor) -> Ending {
        let mut shell = successor.shell.clone();
        // A shell that was started as a child came by no `exec`.
        if successor.pid == self.session.leader()
            && let Some(noted) = self.noted()
        {
            (shell.env, shell.is_hidden) = (noted, false);
        }
        Ending::HandedOver(shell)
    }

    /// Asks a shell whose time has run out for its place and its values. Only bash and zsh can tell.
    fn give_up(&mut self, foreground: Option<Pid>) -> Hang {
        let program = takeover::job(self.session.leader(), foreground);
        let mut hang = Hang::default();
        if let Some(job) = program {
            (hang.program, hang.env) = (Some(job.name), job.env);
        }
        if self.shell.can_note_exec() && self.report_began.is_none() {
            let asked = self.clock.elapsed();
            self.session.wake(Signal::URG, foreground);
            while self.reported().is_none() && self.clock.elapsed() < asked + LAST_WORD {
                self.channels.listen(TICK);
            }
            hang.env = self.reported().or(hang.env);
        }
        // The statement that was cut short may have left its name empty.
        hang.env
            .iter_mut()
            .for_each(|env| env.retain(|name, value| !value.is_empty() || self.context.env.get(name).is_some()));
        hang
    }

    /// Says whether the watched file has been opened, if the shell has asked.
    fn answer_its_question(&mut self) {
        if self.channels.names == b"opened?\n" {
            self.channels.names.clear();
            let is_opened = self.watch.as_ref().is_none_or(OpenWatch::may_have_been_opened);
            self.channels.answer(if is_opened { "yes\n" } else { "no\n" });
        }
    }

    /// Takes the rest of the shell's report, and ends it.
    fn finish(self, mut ending: Ending, took: Duration) -> Attempt {
        let Self { shell, session, mut channels, mut clock, timeout, successor, questions, meter, .. } = self;
        channels.catch_up();
        let trace = channels.take_trace();
        let (output_tail, complaints) = (channels.terminal.tail.clone(), channels.terminal.complaints.clone());
        if let Ending::Reported(env) = &mut ending
            && shell.reports_its_state()
            && !closing::await_state(&session, &mut channels, &mut clock, timeout)
        {
            ending =
                Ending::TimedOut(Hang { program: None, env: Some(std::mem::take(env)), is_saving_its_state: true });
        }
        let mut left_running = session.descendants();
        if !left_running.is_empty() {
            // A daemon may be about to fork once more.
            session.let_jobs_settle();
            left_running = session.descendants();
        }
        // An agent may hide its environment, and tell its id.
        let ids = ending.env().into_iter().flat_map(Vars::iter).filter(|(name, _)| bytes::of(name).ends_with(b"_PID"));
        let leader = session.leader().as_raw_pid().unsigned_abs();
        left_running.extend(ids.filter_map(|(_, id)| id.to_str()?.parse::<u32>().ok()).filter(|id| *id > leader));
        let names = closing::end(session, channels, &ending, successor.map(|it| it.pid));
        // The id of one that ended with the shell will soon be another's.
        left_running.retain(|&id| idle::is_running(id));
        Attempt { ending, trace, names, questions, output_tail, complaints, took, idle: meter.total, left_running }
    }
}
