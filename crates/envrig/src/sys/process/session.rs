//! A program in a Unix session of its own: starting it apart from the host, and ending all that it started.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, WaitOptions, kill_process, kill_process_group, waitid, waitpid,
};

use super::exec::{Exec, Strings};
use super::table::{self, Activity};
use super::watchdog::{self, Reprieve, Watchdog};
use super::{End, forked, helper};
use crate::model::own::PROBE_FOLDER;
use crate::sys::limits;

/// How long a job that was just started gets to leave the session, as `setsid` and `nohup` do.
const SETTLING: Duration = Duration::from_millis(250);
/// How long the helper gets to say that a program cannot start.
const STARTING: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };
/// The helper's descriptors, after the three streams.
const LIFELINE: RawFd = 3;
const REPORT: RawFd = 4;
const STATUS: RawFd = 5;
/// What the helper is to start.
const PROGRAM: &str = "program";
const PROBE: &str = "probe";
const PROBE_IN_BACKGROUND: &str = "probe-in-background";
const LINE: &str = "line";

pub(crate) struct Session {
    /// Not reaped before the end, so that its id can name no other session meanwhile.
    leader: Pid,
    /// The value of [`PROBE_FOLDER`] that only this program's descendants have.
    mark: Option<OsString>,
    /// Gives the program's wait status, where the leader is not the program but its parent.
    status: Option<PipeReader>,
    /// It stands down when the session is dropped, so what outlives a normal end is left alone.
    _watchdog: Option<Watchdog>,
}

impl Session {
    /// Starts a program that has no terminal and no input. Its exit status is known in any host.
    pub fn start(command: Command, stdout: &PipeWriter, stderr: &PipeWriter) -> io::Result<Self> {
        let ((status, report), nothing) = (io::pipe()?, File::open("/dev/null")?);
        rustix::io::ioctl_fionbio(&status, true)?;
        let (argv0, streams) = (command.get_program().to_owned(), [nothing.as_fd(), stdout.as_fd(), stderr.as_fd()]);
        let session = Self::start_watched(command, &argv0, streams, None, Some(report.as_fd()))?;
        Ok(Self { status: Some(status), ..session })
    }

    /// Starts a shell to probe, whose three streams are `terminal`. It leads the session itself.
    pub fn start_probe(
        command: Command,
        argv0: &OsStr,
        terminal: &OwnedFd,
        reprieve: Option<Reprieve>,
    ) -> io::Result<Self> {
        Self::start_watched(command, argv0, [terminal.as_fd(); 3], reprieve, None)
    }

    /// Starts a pane's program. If the host ends first, the terminal hangs up, which lets a shell save its history.
    #[cfg(feature = "host")]
    pub fn start_pane(mut command: Command, terminal: &OwnedFd) -> io::Result<Self> {
        command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal.try_clone()?);
        Self::spawn(command, take_terminal)
    }

    /// Starts a command line, which has no terminal. It is the host's own child in all else.
    pub fn start_line(command: &mut Command, output: &PipeWriter, handed_down: &[RawFd]) -> io::Result<Self> {
        if helper::is_named() {
            let nothing = File::open("/dev/null")?;
            let mut descriptors = vec![(nothing.as_fd(), 0), (output.as_fd(), 1), (output.as_fd(), 2)];
            // SAFETY: the command holds them open.
            descriptors.extend(handed_down.iter().map(|&number| (unsafe { BorrowedFd::borrow_raw(number) }, number)));
            return Self::spawn_by_helper(command, command.get_program(), LINE, descriptors);
        }
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let prepare = || {
            rustix::process::setsid()?;
            forked::reset_signals();
            Ok(())
        };
        // SAFETY: between fork and exec this makes only system calls, and allocates nothing.
        let leader = unsafe { command.pre_exec(prepare) }.spawn()?;
        Ok(Self { leader: Pid::from_child(&leader), mark: None, status: None, _watchdog: None })
    }

    /// For a program whose result is for all callers: it sheds this one's limits, and is killed with its whole session
    /// if the host ends first. The command is as [`Exec::prepare`] needs it.
    fn start_watched(
        mut command: Command,
        argv0: &OsStr,
        streams: [BorrowedFd; 3],
        reprieve: Option<Reprieve>,
        status: Option<BorrowedFd>,
    ) -> io::Result<Self> {
        let watchdog = reprieve.as_ref().map_or_else(Watchdog::for_session, Watchdog::with_reprieve)?;
        let ends_with_the_host = reprieve.is_none();
        if helper::is_named() {
            let mut descriptors: Vec<_> = streams.into_iter().zip(0..).collect();
            descriptors.extend([(watchdog.lifeline(), LIFELINE)].into_iter().chain(status.map(|it| (it, STATUS))));
            let kind = match (status, ends_with_the_host) {
                (Some(_), _) => PROGRAM,
                (None, true) => PROBE,
                (None, false) => PROBE_IN_BACKGROUND,
            };
            let session = Self::spawn_by_helper(&command, argv0, kind, descriptors)?;
            return Ok(Self { _watchdog: Some(watchdog), ..session });
        }
        let [stdin, stdout, stderr] = streams.map(|stream| stream.try_clone_to_owned());
        command.stdin(stdin?).stdout(stdout?).stderr(stderr?);
        let (lifeline, status) = (watchdog.lifeline().as_raw_fd(), status.map(|status| status.as_raw_fd()));
        let (exec, outcome) = Exec::prepare(&command, argv0)?;
        let session = Self::spawn(command, move || {
            come_under_watch(lifeline, status, ends_with_the_host)?;
            exec.run();
            Ok(())
        })?;
        if let Some(error) = outcome.error() {
            session.reap();
            return Err(error);
        }
        Ok(Self { _watchdog: Some(watchdog), ..session })
    }

    /// The program gets a new session, default signals, and none of the host's descriptors.
    fn spawn(mut command: Command, then: impl Step) -> io::Result<Self> {
        // SAFETY: between fork and exec this makes only system calls, and allocates nothing.
        unsafe { command.pre_exec(move || leave_the_host().and_then(|()| then())) };
        Ok(Self::led_by(Pid::from_child(&command.spawn()?), &command))
    }

    /// The other half is [`become_the_program`]. Each descriptor comes with its number there.
    fn spawn_by_helper(
        command: &Command,
        argv0: &OsStr,
        kind: &str,
        descriptors: Vec<(BorrowedFd, RawFd)>,
    ) -> io::Result<Self> {
        let (outcome, report) = io::pipe()?;
        let descriptors = [descriptors, vec![(report.as_fd(), REPORT)]].concat();
        let folder = command.get_current_dir().map_or(OsStr::new("."), Path::as_os_str);
        let arguments = [kind.as_ref(), folder, command.get_program(), argv0].into_iter().chain(command.get_args());
        let leader =
            helper::spawn(helper::SESSION, &Vec::from_iter(arguments), &Strings::env_of(command)?, &descriptors)?;
        drop(report);
        let session = Self::led_by(leader, command);
        // The pipe ends when the program starts, unless a child that the host has started meanwhile holds it too.
        let mut wanted = [PollFd::new(&outcome, PollFlags::IN)];
        let has_news = rustix::io::retry_on_intr(|| poll(&mut wanted, Some(&STARTING))) == Ok(1);
        if has_news && let Some(error) = forked::read_number(&outcome) {
            session.reap();
            return Err(io::Error::from_raw_os_error(error));
        }
        Ok(session)
    }

    fn led_by(leader: Pid, command: &Command) -> Self {
        let mark = command.get_envs().find(|(name, _)| *name == PROBE_FOLDER).and_then(|(_, value)| value);
        Self { leader, mark: mark.map(OsStr::to_owned), status: None, _watchdog: None }
    }

    pub fn leader(&self) -> Pid {
        self.leader
    }

    pub fn has_ended(&mut self) -> bool {
        // macOS also reports a child that has only stopped.
        self.has(WaitIdOptions::EXITED, |status| !status.stopped())
    }

    pub fn has_stopped(&self) -> bool {
        self.has(WaitIdOptions::STOPPED | WaitIdOptions::EXITED, |_| true)
    }

    fn has(&self, state: WaitIdOptions, counts: fn(WaitIdStatus) -> bool) -> bool {
        let status = waitid(WaitId::Pid(self.leader()), state | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        // An error means that the host reaps its children by itself.
        status.map_or(true, |status| status.is_some_and(counts))
    }

    pub fn let_jobs_settle(&self) {
        let start = Instant::now();
        let is_busy = || table::session_members(self.leader()).iter().any(|(_, it)| *it == Activity::Running);
        while is_busy() && start.elapsed() < SETTLING {
            sleep(Duration::from_millis(1));
        }
    }

    /// Whether none of its processes is at work. One that a busy machine holds up is.
    pub fn is_idle(&self) -> bool {
        let mut all = table::all();
        all.retain(|&pid| table::session_of(pid) == self.leader().as_raw_pid());
        !all.is_empty() && !all.into_iter().any(table::is_at_work)
    }

    /// The ids of the processes that it has started and that are still there, in its session or out of it.
    pub fn descendants(&self) -> Vec<u32> {
        let leader = self.leader().as_raw_pid();
        let is_marked = |pid| table::invocation(pid).is_some_and(|it| it.env.get(PROBE_FOLDER) == self.mark.as_deref());
        // Looking at every process would take long, and ids mostly grow.
        let later = table::all().into_iter().filter(|pid| pid.as_raw_pid() > leader);
        let own = later.filter(|&pid| table::session_of(pid) == leader || self.mark.is_some() && is_marked(pid));
        own.map(|pid| pid.as_raw_pid().unsigned_abs()).collect()
    }

    /// Signals the shell, and kills what it is waiting for, so that its trap runs.
    pub fn wake(&self, signal: Signal, foreground: Option<Pid>) {
        let _ = kill_process(self.leader(), signal);
        for (pid, _) in table::session_members(self.leader()) {
            if rustix::process::getpgid(Some(pid)).ok() == foreground {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    }

    /// Ends a shell with SIGKILL, which skips its logout files and history. A nested one goes first: the leader's
    /// end would hang it up. The leader is stopped meanwhile, or it would go on with its file.
    pub fn kill_shell(&self, shell: Pid) {
        for (pid, signal) in [(self.leader(), Signal::STOP), (shell, Signal::KILL), (self.leader(), Signal::KILL)] {
            if rustix::process::getsid(Some(pid)) == Ok(self.leader()) {
                let _ = kill_process(pid, signal);
            }
        }
    }

    /// Kills the shell and the job that holds the terminal, which may both ignore a hang-up.
    pub fn interrupt(&self, foreground: Option<Pid>) {
        for group in [Some(self.leader()), foreground].into_iter().flatten() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }

    /// Kills those of its daemons that `is_it` picks, with the sessions that they have started. Those go first, so
    /// that no shell among them is hung up and writes its history.
    pub fn kill_daemons(&self, is_it: impl Fn(Pid) -> bool) {
        for daemon in marked(self.mark.as_deref()).into_iter().filter(|pid| is_it(*pid)) {
            let _ = kill_process(daemon, Signal::STOP);
            let started = table::living_in_tree(daemon, &mut HashSet::new()).into_iter().filter(|pid| *pid != daemon);
            for pid in started.chain([daemon]) {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    }

    /// Hangs up the jobs that the shell has listed, each by a process or a group, as a closing terminal does. The system
    /// has hung up the foreground group. A job that the shell has disowned goes on.
    pub fn hang_up_jobs(self, jobs: &[Pid]) {
        let members = table::living_in_session(self.leader());
        let group_of = |pid: Pid| rustix::process::getpgid(Some(pid)).ok().filter(|group| *group != self.leader());
        let listed = members.iter().filter(|pid| jobs.contains(pid)).filter_map(|pid| group_of(*pid));
        let groups: HashSet<Pid> = listed.chain(jobs.iter().copied()).collect();
        for pid in members {
            if jobs.contains(&pid) || group_of(pid).is_some_and(|group| groups.contains(&group)) {
                let _ = kill_process(pid, Signal::HUP);
                let _ = kill_process(pid, Signal::CONT);
            }
        }
        self.reap();
    }

    /// Ends what is left of the session, and only then reaps the leader.
    pub fn end(self, how: End) -> Option<ExitStatus> {
        end_members(self.leader(), how, self.mark.as_deref());
        self.reap()
    }

    /// For after [`end_members`]. `None` if the status is lost: for a program on a terminal, in a host that reaps its
    /// children by itself.
    pub fn reap(self) -> Option<ExitStatus> {
        let ended = rustix::io::retry_on_intr(|| waitpid(Some(self.leader), WaitOptions::empty()));
        let of_leader = ended.ok().flatten().map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
        match &self.status {
            Some(status) => forked::read_number(status).map(ExitStatus::from_raw),
            None => of_leader,
        }
    }
}

/// Signals the processes of a session until they are gone, or `how` gives up. The leader must not be reaped yet.
pub(crate) fn end_members(leader: Pid, how: End, mark: Option<&OsStr>) {
    // One that is stuck in the kernel, or is another user's, may never go.
    let (kill_after, give_up_after) = match how {
        End::HangUp => (Duration::MAX, Duration::from_millis(30)),
        End::HangUpThenKill => (Duration::from_secs(2), Duration::from_secs(4)),
        End::Kill => (Duration::ZERO, Duration::from_millis(250)),
    };
    if how == End::Kill {
        let _ = kill_process_group(leader, Signal::KILL);
    }
    let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
    let mut sessions = HashSet::new();
    let mut hung_up = HashSet::new();
    // More than once: a job may fork just as it is told.
    while start.elapsed() <= give_up_after {
        let members = match how {
            End::HangUp => table::living_in_session(leader),
            End::HangUpThenKill => table::living_in_tree(leader, &mut sessions),
            End::Kill => [table::living_in_session(leader), marked(mark)].concat(),
        };
        if members.is_empty() {
            return;
        }
        for pid in members {
            if start.elapsed() >= kill_after {
                let _ = kill_process(pid, Signal::KILL);
            } else if hung_up.insert(pid) {
                let _ = kill_process(pid, Signal::HUP);
                let _ = kill_process(pid, Signal::CONT);
            }
        }
        sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}

/// What has left the session is known by its environment.
fn marked(mark: Option<&OsStr>) -> Vec<Pid> {
    let Some(mark) = mark else { return Vec::new() };
    let has_it = |pid: &Pid| table::invocation(*pid).is_some_and(|it| it.env.get(PROBE_FOLDER) == Some(mark));
    table::all().into_iter().filter(has_it).collect()
}

/// What a child does between fork and exec.
trait Step: Fn() -> io::Result<()> + Send + Sync + 'static {}
impl<T: Fn() -> io::Result<()> + Send + Sync + 'static> Step for T {}

fn leave_the_host() -> io::Result<()> {
    rustix::process::setsid()?;
    forked::reset_signals();
    forked::close_others_on_exec();
    Ok(())
}

/// A program that has no terminal has its wait status written to `status`.
fn come_under_watch(lifeline: RawFd, status: Option<RawFd>, ends_with_the_host: bool) -> io::Result<()> {
    watchdog::announce(lifeline);
    limits::relax_for_child();
    if ends_with_the_host {
        die_with_parent()?;
    }
    let Some(status) = status else { return take_terminal() };
    forked::report_status_to(status)?;
    die_with_parent()
}

/// What the helper does in place of a fork. It returns if the program cannot start.
pub(super) fn become_the_program(arguments: &[OsString]) {
    let [kind, folder, program, argv0, arguments @ ..] = arguments else { return };
    let prepare = || -> io::Result<()> {
        if kind == LINE {
            rustix::process::setsid()?;
            forked::reset_signals();
            // SAFETY: the host has passed it.
            rustix::io::fcntl_setfd(unsafe { BorrowedFd::borrow_raw(REPORT) }, rustix::io::FdFlags::CLOEXEC)?;
        } else {
            leave_the_host()?;
            come_under_watch(LIFELINE, (kind == PROGRAM).then_some(STATUS), kind != PROBE_IN_BACKGROUND)?;
        }
        std::env::set_current_dir(folder)
    };
    let error = prepare().err().unwrap_or_else(|| Command::new(program).arg0(argv0).args(arguments).exec());
    forked::write_number(REPORT, error.raw_os_error().unwrap_or(libc::EIO));
}

fn take_terminal() -> io::Result<()> {
    Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
}

/// Linux does this sooner than a watchdog can: before the terminal's hang-up lets a shell save its history.
fn die_with_parent() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    Ok(())
}
