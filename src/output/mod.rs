//! Results on stdout, warnings and errors on stderr.

pub mod explained;
pub mod json;
pub mod text;

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};

use envrig::json::Report;
use envrig::{Diagnostic, ErrorKind};
use text::{BAD, WARN, paint};

/// The status when envrig itself fails. As with `env`, 126 and 127 are for the command.
pub const FAILED: i32 = 125;

/// The status to end with.
pub type Outcome = Result<i32, Failure>;

pub struct Failure {
    pub status: i32,
    /// Empty when there is nothing to say.
    pub message: String,
    /// For `--json`, where there is more to say than the message.
    pub json: Option<Box<Report<envrig::json::Failure>>>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self::with_status(FAILED, message)
    }

    pub fn with_status(status: i32, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), json: None }
    }

    /// A diagnostic stopped the command.
    pub fn caused_by(self, cause: &Diagnostic) -> Self {
        Self { json: Some(Box::new(envrig::json::failure(cause.code(), cause.message(), cause.fix()))), ..self }
    }

    /// Prints it to stdout, unless the command has printed its report.
    pub fn print_json(&self) {
        if self.status != 0 && !json::has_printed() {
            let plain = envrig::json::failure("failed", &self.message, None);
            let _ = json::print(self.json.as_deref().unwrap_or(&plain));
        }
    }

    pub fn report(self) -> i32 {
        if !self.message.is_empty() {
            let _ = writeln!(anstream::stderr(), "envrig: {} {}", paint(BAD, "error:"), self.message);
        }
        self.status
    }
}

impl From<envrig::Error> for Failure {
    fn from(error: envrig::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::NotFound => 127,
            ErrorKind::NotExecutable => 126,
            _ => FAILED,
        };
        Self { status, message: error.to_string(), json: Some(Box::new(envrig::json::error(&error))) }
    }
}

pub fn warn(diagnostic: &impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "envrig: {} {diagnostic}", paint(WARN, "warning:"));
}

/// Prints text for people. Its colours are dropped where they are not wanted.
pub fn print(text: &str) -> Outcome {
    finish(&mut anstream::stdout().lock(), text.as_bytes())
}

/// Prints data as it is.
pub fn print_bytes(bytes: &[u8]) -> Outcome {
    finish(&mut io::stdout().lock(), bytes)
}

/// Prints a path or a PATH on one line: the exact bytes for a program, and nothing that can act on a terminal.
pub fn print_line(line: &OsStr) -> Outcome {
    if io::stdout().is_terminal() {
        return print_bytes(format!("{}\n", text::plain(line)).as_bytes());
    }
    print_bytes(&[line.as_encoded_bytes(), b"\n"].concat())
}

fn finish(stdout: &mut dyn Write, bytes: &[u8]) -> Outcome {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(0),
        // The reader has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failure::with_status(0, "")),
        Err(error) => Err(Failure::new(format!("cannot write to stdout: {error}"))),
    }
}

/// Turns SIGPIPE into an error that [`finish`] can see.
pub fn survive_closed_pipes() {
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
}

/// With `ENVRIG_LOG` set to a level, such as `debug`, the library's events go to stderr.
pub fn start_logging() {
    if let Some(level) = std::env::var("ENVRIG_LOG").ok().filter(|level| !level.is_empty()) {
        let level = level.parse().unwrap_or(tracing::Level::DEBUG);
        tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr).init();
    }
}
