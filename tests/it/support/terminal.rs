//! A real terminal, written apart from the probe's so that it can judge it.

use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use super::{Home, PATIENCE, Vars, parse_env};

pub struct Terminal {
    pub master: OwnedFd,
    _slave: OwnedFd,
    child: Child,
    /// All output so far.
    pub shown: String,
}

impl Terminal {
    /// `command` comes from [`Home::command`], so it starts a session.
    pub fn open(command: &mut Command) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(pty::ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        let size = rustix::termios::Winsize { ws_row: 24, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        rustix::termios::tcsetwinsize(&slave, size).unwrap();
        let side = || slave.try_clone().unwrap();
        command.env("TERM", "xterm-256color").stdin(side()).stdout(side()).stderr(side());
        // SAFETY: only system calls.
        unsafe {
            command.pre_exec(|| {
                // A test run that was started in the background ignores these, and a terminal's shell does not.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGQUIT, libc::SIG_DFL);
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            })
        };
        Self { child: command.spawn().unwrap(), master, _slave: slave, shown: String::new() }
    }

    pub fn send(&self, keys: &str) {
        rustix::io::write(&self.master, keys.as_bytes()).unwrap();
    }

    /// Takes what comes within `wait`. Returns whether anything did.
    fn read(&mut self, wait: Duration) -> bool {
        let mut wanted = [PollFd::new(&self.master, PollFlags::IN)];
        if poll(&mut wanted, Some(&Timespec::try_from(wait).unwrap())) != Ok(1) {
            return false;
        }
        let mut buffer = [0; 16384];
        let length = rustix::io::read(&self.master, &mut buffer).unwrap_or(0);
        let text = String::from_utf8_lossy(&buffer[..length]);
        for (query, reply) in [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62c"), ("\x1b[0c", "\x1b[?62c")] {
            self.send(&reply.repeat(text.matches(query).count()));
        }
        self.shown += &text;
        length > 0
    }

    #[track_caller]
    pub fn wait_until(&mut self, mut holds: impl FnMut(&str) -> bool) {
        let start = Instant::now();
        while !holds(&self.shown) {
            assert!(start.elapsed() < PATIENCE, "the terminal shows: {}", self.shown.escape_debug());
            self.read(Duration::from_millis(20));
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The oracle: opens the login shell on a terminal, and at its prompt types a command that saves the environment.
pub fn environment_at_the_prompt(home: &Home) -> Vars {
    let (shell, saved) = (&home.env["SHELL"], home.root.path().join("saved"));
    let _ = std::fs::remove_file(&saved);
    let login = (!shell.to_string_lossy().ends_with("elvish")).then_some("-l");
    let mut terminal = Terminal::open(home.command(shell).args(login));
    // The command is `env` itself, so that no other shell stands between.
    let redirect = if shell.to_string_lossy().ends_with("nu") { "out>" } else { ">" };
    let line = format!("/usr/bin/env -0 SAVED=1 {redirect} {}\r", saved.display());
    let read = || std::fs::read(&saved).ok().filter(|block| block.trim_ascii_end().ends_with(b"SAVED=1\0"));
    let start = Instant::now();
    loop {
        while terminal.read(Duration::from_millis(700)) && read().is_none() && start.elapsed() < PATIENCE {}
        if let Some(block) = read() {
            let mut vars = parse_env(&block);
            vars.remove("SAVED");
            return vars;
        }
        assert!(start.elapsed() < PATIENCE, "the terminal shows: {}", terminal.shown.escape_debug());
        // Some shells discard what is typed before their prompt, so it is typed at each silence.
        if !terminal.shown.is_empty() {
            terminal.send(&line);
        }
    }
}
