//! One start of one shell, served until it reports or cannot.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::process::Pid;

use super::channels::{Channels, ENVIRONMENT_LIMIT, now_in_microseconds};
use super::closing::{self, Closing};
use super::takeover::{self, BareShell};
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::trace::{Bytes, RawTrace};
use crate::sys::clock::Stopwatch;
use crate::sys::process::session::Session;

/// Silence this long may be a question.
const QUIET: Duration = Duration::from_millis(30);
const TICK: Duration = Duration::from_millis(4);
/// How long a shell that took over may start up, and when one may be found at its own prompt in place of a report.
const GRACE: Duration = Duration::from_secs(3);

pub(super) enum Ending {
    Reported(Vars),
    /// It reached its prompt, and went past the report without giving one.
    TooLarge,
    HandedOver(BareShell),
    Multiplexer,
    Died,
    /// With the program that had the terminal, and the environment that it was given if the system tells that.
    TimedOut(Option<String>, Option<Vars>),
}

pub(super) struct Attempt {
    pub ending: Ending,
    pub trace: RawTrace,
    /// When questions were declined, in microseconds since 1970.
    pub questions: Vec<u64>,
    pub output_tail: Bytes,
    /// The lines of its output that tell of a syntax error. They may hold secrets.
    pub complaints: Vec<Bytes>,
    pub pid: u32,
    pub took: Duration,
}

pub(super) fn run(
    program: &Path,
    shell: &dyn ProbeSupport,
    context: &ScriptContext,
    start: &ShellCommand,
    timeout: Duration,
) -> io::Result<(Attempt, Closing)> {
    let channels = Channels::open(context.folder, context.traced && shell.traces_to_the_terminal())?;
    let mut command = Command::new(program);
    command.args(&start.arguments).current_dir(context.visit.start.as_deref().unwrap_or(context.home)).env_clear();
    command.envs(context.env.iter()).envs(start.injected.iter().cloned());
    let argv0 = start.argv0.as_deref().unwrap_or(program.as_os_str());
    let started = Instant::now();
    let session = Session::start_probe(command, argv0, &channels.terminal.slave)?;
    let mut server = Server {
        shell,
        context,
        session,
        channels,
        timeout,
        clock: Stopwatch::start(),
        last_heard: started,
        report_began: None,
        successor: None,
        questions: Vec::new(),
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
    report_began: Option<Duration>,
    successor: Option<Successor>,
    questions: Vec<u64>,
}

impl Server<'_> {
    fn serve(&mut self) -> Ending {
        let mut last_look = Instant::now();
        loop {
            let has_ended = self.session.has_ended() || self.report_began.is_some() && self.session.has_stopped();
            let heard = self.channels.listen(if has_ended { Duration::ZERO } else { TICK });
            let now = Instant::now();
            if heard {
                self.last_heard = now;
                self.tell_whether_a_file_ran();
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

    fn is_quiet(&self) -> bool {
        self.last_heard.elapsed() > QUIET
    }

    fn check_report(&mut self, is_over: bool) -> Option<Ending> {
        let values = &self.channels.values;
        let end = ScriptContext::end_marker(self.context.nonce);
        if let Some(block) = values.strip_suffix(b"\0").and_then(|all| all.strip_suffix(end.as_bytes())) {
            return Some(Ending::Reported(Vars::from_nul_separated(self.reports(block)[0])));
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
        (values.len() > ENVIRONMENT_LIMIT || never_came).then_some(Ending::TooLarge)
    }

    /// What follows the last report from before an `exec`, then each such report, latest first.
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
            return Some(Ending::Died);
        }
        if is_multiplexed {
            return Some(Ending::Multiplexer);
        }
        if now > self.timeout {
            return Some(Ending::TimedOut(busy_program(), takeover::environment_of_job(leader, foreground)));
        }
        if self.is_quiet() && self.report_began.is_none() && !is_full_screen {
            let time = now_in_microseconds();
            if self.channels.terminal.decline() {
                self.questions.push(time);
            }
            self.last_heard = Instant::now();
        }
        None
    }

    fn handed_over(&self, successor: &Successor) -> Ending {
        let mut shell = successor.shell.clone();
        // A shell that was started as a child came by no `exec`.
        if successor.pid == self.session.leader()
            && let Some(note) = self.reports(&self.channels.values).get(1)
        {
            (shell.env, shell.is_hidden) = (Vars::from_nul_separated(note), false);
        }
        Ending::HandedOver(shell)
    }

    /// Says whether the file that the shell has asked about is in the trace so far.
    fn tell_whether_a_file_ran(&mut self) {
        let asked = self.channels.names.strip_prefix(b"ran ").and_then(|it| it.strip_suffix(b"\0"));
        let Some(file) = asked.map(bytes::path) else { return };
        self.channels.names.clear();
        self.channels.catch_up();
        self.channels.answer(match self.shell.has_run(&file, &self.channels.piped_trace, self.context.nonce) {
            Some(true) => "yes\n",
            Some(false) => "no\n",
            None => "unknown\n",
        });
    }

    /// Takes what is known now. A shell that has more to report goes on with that, and any other is ended.
    fn finish(self, ending: Ending, took: Duration) -> (Attempt, Closing) {
        let Self { shell, session, mut channels, clock, timeout, successor, questions, .. } = self;
        channels.catch_up();
        let (trace, pid) = (channels.take_trace(), session.leader().as_raw_pid().unsigned_abs());
        let (output_tail, complaints) = (channels.terminal.tail.clone(), channels.terminal.complaints.clone());
        let closing = match ending {
            Ending::Reported(_) if shell.reports_its_state() => {
                Closing::Reporting { session, channels: Box::new(channels), clock, timeout }
            }
            _ => Closing::Done(closing::end(session, channels, &ending, successor.map(|it| it.pid))),
        };
        (Attempt { ending, trace, questions, output_tail, complaints, pid, took }, closing)
    }
}
