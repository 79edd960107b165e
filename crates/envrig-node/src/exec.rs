//! Lets the package's `envrig` script become the native command, so that no Node stays between it and its caller.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub fn exec(program: &str, arguments: &[String]) -> io::Error {
    // SAFETY: these calls take no pointers, and only undo what Node did at its start.
    unsafe {
        for stream in 0..=2 {
            libc::fcntl(stream, libc::F_SETFD, 0);
        }
        libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
    }
    Command::new(program).args(arguments).exec()
}
