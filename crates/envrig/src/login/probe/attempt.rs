//! One start of one shell, served until it reports or cannot.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::process::Pid;

use super::channels::{Channels, ENVIRONMENT_LIMIT, now_in_microseconds};
use super::takeover::{self, BareShell};
use crate::model::vars::Vars;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::trace::{Bytes, RawTrace};
use crate::sys::clock::Stopwatch;
use crate::sys::process::End;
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
    /// A line for each alias and function.
    pub names: Bytes,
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
) -> io::Result<Attempt> {
    let channels = Channels::open(context.folder, context.traced && shell.traces_to_the_terminal())?;
    let mut command = Command::new(program);
    command.args(&start.arguments).current_dir(context.visit.start.as_deref().unwrap_or(context.home)).env_clear();
    command.envs(context.env.iter()).envs(start.injected.iter().cloned());
    let argv0 = start.argv0.as_deref().unwrap_or(program.as_os_str());
    let started = Instant::now();
    let session = Session::start_probe(command, argv0, &channels.terminal.slave)?;
    let mut server = Server {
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
    Ok(server.finish(ending, shell, started.elapsed()))
}

/// A shell that the start-up gave the terminal to.
struct Successor {
    pid: Pid,
    /// On the server's clock.
    since: Duration,
    shell: BareShell,
}

struct Server<'a> {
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
        if self.report_began.is_none() && self.channels.names.ends_with(b"ready\n") {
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
            self.successor = [Some(leader), foreground].into_iter().flatten().find_map(|pid| {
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

    /// Ends the shell, and hangs up its jobs as a closing window does.
    fn finish(mut self, ending: Ending, shell: &dyn ProbeSupport, took: Duration) -> Attempt {
        self.channels.catch_up();
        match (&ending, &self.successor) {
            (Ending::HandedOver(_), Some(successor)) => self.session.kill_shell(successor.pid),
            (Ending::Multiplexer | Ending::TimedOut(..), _) => {
                self.session.interrupt(self.channels.terminal.foreground())
            }
            (Ending::Reported(_), _) if shell.lists_its_jobs() => {
                self.session.let_the_leader_stop();
                self.session.let_jobs_settle();
            }
            _ => self.session.let_jobs_settle(),
        }
        self.session.kill_shell(self.session.leader());
        let trace = self.channels.take_trace();
        let (names, output_tail) = (std::mem::take(&mut self.channels.names), self.channels.terminal.tail.clone());
        let (complaints, pid) =
            (std::mem::take(&mut self.channels.terminal.complaints), self.session.leader().as_raw_pid().unsigned_abs());
        // On macOS a process cannot end while its terminal holds output that nothing reads.
        drop(self.channels);
        match (&ending, names.rsplit_once_str("\njobs")) {
            (Ending::Reported(_), Some((_, listed))) if shell.lists_its_jobs() => {
                let ids = listed
                    .split(|byte| !byte.is_ascii_digit())
                    .filter_map(|id| Pid::from_raw(id.to_str().ok()?.parse().ok()?));
                self.session.hang_up_jobs(&ids.collect::<Vec<_>>());
            }
            _ => drop(self.session.end(End::HangUp)),
        }
        Attempt { ending, trace, names, questions: self.questions, output_tail, complaints, pid, took }
    }
}
