//! Finding the processes that a test has left running.

use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

/// The processes that came from the throwaway folder `root`. It panics if the system cannot list them.
pub fn from(root: &Path) -> Vec<Pid> {
    if cfg!(target_os = "linux") { by_environment(root) } else { by_current_folder(root) }
}

pub fn is_a_refresh(pid: Pid) -> bool {
    let by_ps = || Command::new("ps").args(["-o", "args=", "-p", &pid.to_string()]).output().map(|it| it.stdout);
    let arguments = if cfg!(target_os = "linux") { fs::read(format!("/proc/{pid}/cmdline")) } else { by_ps() };
    let arguments = String::from_utf8_lossy(&arguments.unwrap_or_default()).replace('\0', " ");
    arguments.contains("background-refresh") || arguments.contains("follow-folder --refresh")
}

pub fn parent(pid: Pid) -> Option<Pid> {
    let output = Command::new("ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().ok()?;
    parse_pid(String::from_utf8_lossy(&output.stdout).trim())
}

pub fn kill_all_from(root: &Path) {
    for pid in from(root) {
        let _ = kill_process(pid, Signal::KILL);
    }
}

fn by_environment(root: &Path) -> Vec<Pid> {
    assert!(Path::new("/proc/self/environ").exists(), "/proc is not mounted");
    let (mark, mut found) = (format!("{}/", root.display()), Vec::new());
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(parse_pid) else { continue };
        if fs::read(entry.path().join("environ")).is_ok_and(|env| String::from_utf8_lossy(&env).contains(&mark)) {
            found.push(pid);
        }
    }
    found
}

/// macOS hides the environment of its own programs. This misses a process that has left the folder.
fn by_current_folder(root: &Path) -> Vec<Pid> {
    let output = Command::new("lsof").args(["-w", "-d", "cwd", "-F", "pn"]).output().expect("lsof lists processes");
    let (mut pid, mut found) = (None, Vec::new());
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some(number) = line.strip_prefix('p') {
            pid = parse_pid(number);
        } else if line.strip_prefix('n').is_some_and(|folder| Path::new(folder).starts_with(root)) {
            found.extend(pid);
        }
    }
    assert!(pid.is_some(), "lsof listed nothing: {output:?}");
    found
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

/// Without this, every check that no process is left could pass by seeing none.
#[test]
fn a_process_that_is_left_is_seen() {
    let (home, other) = (super::Home::new("/bin/sh"), super::Home::new("/bin/sh"));
    let pid = parse_pid(home.sh("sleep 600 >/dev/null 2>&1 & echo $!").trim()).unwrap();
    super::eventually("it is seen", || home.processes() == [pid]);
    assert_eq!(other.processes(), []);
    if super::find("lsof").is_some() {
        assert_eq!(by_current_folder(home.root.path()), [pid]);
    }
}
