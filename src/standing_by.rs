//! Waiting for a session's line on Unix, so that the caller sees envrig end as the shell does.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

const PASSED_ON: [libc::c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];

static SHELL: AtomicI32 = AtomicI32::new(0);
static WAS_TOLD_TO_END: AtomicBool = AtomicBool::new(false);

/// Runs the shell to its end. Returns its status, and whether the line was killed.
pub fn run(command: &mut Command) -> io::Result<(ExitStatus, bool)> {
    // SAFETY: the closure makes one system call.
    #[cfg(target_os = "linux")]
    unsafe {
        // No handler can pass on a SIGKILL.
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    // SAFETY: a caller that ignores this signal would leave no status to wait for.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    let mut shell = command.spawn()?;
    SHELL.store(shell.id().cast_signed(), Ordering::Relaxed);
    for signal in PASSED_ON {
        // SAFETY: the action is this process's own, but for a handler that is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action);
            // As under `nohup`. The shell ignores it too, so it ends no line.
            if action.sa_sigaction == libc::SIG_IGN {
                continue;
            }
            action.sa_sigaction = pass_on as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
    let status = shell.wait();
    SHELL.store(0, Ordering::Relaxed);
    let status = status?;
    Ok((status, status.signal().is_some() || !status.success() && WAS_TOLD_TO_END.load(Ordering::Relaxed)))
}

extern "C" fn pass_on(signal: libc::c_int, about: *mut libc::siginfo_t, _: *mut libc::c_void) {
    WAS_TOLD_TO_END.store(true, Ordering::Relaxed);
    let shell = SHELL.load(Ordering::Relaxed);
    // SAFETY: the system gives a valid description, and `kill` is async-signal-safe.
    unsafe {
        // What comes from the terminal has no sender, and has reached the shell too.
        if shell > 0 && (*about).si_pid() != 0 {
            libc::kill(shell, signal);
        }
    }
}

/// The status to end with. For a signal, this process ends by the same one.
pub fn end_like(status: ExitStatus) -> i32 {
    let Some(signal) = status.signal() else { return status.code().unwrap_or_default() };
    // SAFETY: the default action needs no handler, and a limit of zero only spares a core file of our own.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    128 + signal
}

/// Keeps the command from the caller's terminal, where `sudo` and `ssh` would ask for a password. A terminal that the
/// caller has made for this very process stays.
pub fn leave_the_terminal(command: &mut Command) {
    use std::io::IsTerminal;
    use std::os::fd::AsRawFd;

    // SAFETY: both calls only tell an id.
    if unsafe { libc::getsid(0) == libc::getpid() } {
        return;
    }
    if io::stdin().is_terminal() {
        command.stdin(std::process::Stdio::null());
    }
    if let Ok(terminal) = std::fs::File::open("/dev/tty") {
        // SAFETY: the closure makes one system call, which takes no argument.
        unsafe {
            command.pre_exec(move || {
                libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _);
                Ok(())
            });
        }
    }
}
