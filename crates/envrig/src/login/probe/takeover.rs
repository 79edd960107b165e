//! Noticing that a start-up file gave the terminal to another shell, or to a multiplexer.

use std::path::{Path, PathBuf};

use rustix::process::Pid;

use crate::model::bytes;
use crate::model::vars::Vars;
use crate::shell;
use crate::shell::Bytes;
use crate::sys::process::table;
use crate::sys::process::table::Activity;

/// A shell that waits for a person to type.
#[derive(Clone)]
pub(super) struct BareShell {
    pub program: PathBuf,
    pub login: bool,
    pub env: Vars,
    /// The system does not tell its environment, as macOS does not for its own shells.
    pub is_hidden: bool,
}

pub(super) fn bare_shell(pid: Pid, home: &Path) -> Option<BareShell> {
    bare_arguments(&table::arguments(pid)?)?;
    let mut invocation = table::invocation(pid).filter(|_| table::reads_a_terminal(pid))?;
    if crate::sys::macos::is_pretended(&invocation.env) {
        invocation.env = Vars::default();
    }
    let (name, login) = bare_arguments(&invocation.arguments)?;
    let name = bytes::os(name.strip_prefix(b"-").unwrap_or(name));
    // By name first: bash behaves otherwise as `sh`, and xonsh's file is Python.
    let program = crate::sys::lookup::find(&name, &invocation.env, home).unwrap_or(invocation.program);
    let is_hidden = invocation.env.iter().next().is_none();
    Some(BareShell { program, login, is_hidden, env: invocation.env })
}

/// The shell's name and whether it is a login shell, if it was given no script and no command.
fn bare_arguments(arguments: &[Bytes]) -> Option<(&[u8], bool)> {
    const LOGIN: &[&str] = &["-", "-l", "-il", "-li", "--login", "-login"];
    const OTHER: &[&str] = &["-i", "--interactive", "-nologo"];
    let interpreted = bytes::file_name(arguments.first()?).to_ascii_lowercase().starts_with(b"python");
    let (name, flags) = arguments[usize::from(interpreted)..].split_first()?;
    shell::by_name(&bytes::os(&name[..]))?;
    let is_in = |list: &[&str], flag: &Bytes| list.iter().any(|known| flag.eq_ignore_ascii_case(known.as_bytes()));
    let login = name.starts_with(b"-") || flags.iter().any(|flag| is_in(LOGIN, flag));
    flags.iter().all(|flag| is_in(LOGIN, flag) || is_in(OTHER, flag)).then_some((name, login))
}

/// Whether the shell has done its start-up. Ending it sooner could leave a tool's lock file behind.
pub(super) fn is_at_rest(shell: Pid, leader: Pid, foreground: Option<Pid>) -> bool {
    let is_at_work = |&(pid, activity): &(Pid, Activity)| {
        pid != shell && (activity == Activity::Running || rustix::process::getpgid(Some(pid)).ok() == foreground)
    };
    let members = || table::session_members(leader);
    foreground == Some(shell) && table::activity(shell) != Activity::Running && !members().iter().any(is_at_work)
}

/// The name of a process's program.
pub(super) fn name_of(pid: Pid) -> Option<String> {
    let arguments = table::arguments(pid)?;
    let first_word = arguments.first()?.split(|&byte| byte == b' ' || byte == b':').next()?;
    Some(bytes::shown(bytes::path(bytes::file_name(first_word))))
}

/// What a process was started with, if the system tells.
pub(super) fn env_of(pid: Pid) -> Option<Vars> {
    table::invocation(pid).map(|it| it.env).filter(|env| env.iter().next().is_some())
}

pub(super) fn is_multiplexer(name: &str) -> bool {
    ["tmux", "screen", "zellij", "byobu"].iter().any(|known| name.starts_with(known))
}

/// A program that the shell waits for.
pub(super) struct Job {
    pub name: String,
    /// What the shell had exported when it started that, if the system tells.
    pub env: Option<Vars>,
}

pub(super) fn job(leader: Pid, foreground: Option<Pid>) -> Option<Job> {
    let own = table::arguments(leader)?;
    let mut members = table::session_members(leader).into_iter().map(|(pid, _)| pid);
    // A subshell that has started no program shows the environment that the shell began with.
    let is_it = |&pid: &Pid| {
        rustix::process::getpgid(Some(pid)).ok() == foreground && table::arguments(pid).as_ref() != Some(&own)
    };
    let pid = members.find(is_it)?;
    Some(Job { name: name_of(pid)?, env: env_of(pid) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_with_work_to_do_is_not_bare() {
        let login =
            |line: &str| bare_arguments(&line.split(' ').map(Bytes::from).collect::<Vec<_>>()).map(|found| found.1);
        assert_eq!([login("/bin/zsh"), login("-zsh"), login("fish --login")], [Some(false), Some(true), Some(true)]);
        assert_eq!(login("/usr/bin/python3 /usr/bin/xonsh"), Some(false));
        assert_eq!([login("sh -c true"), login("bash script"), login("zsh --version"), login("python3")], [None; 4]);
    }
}
