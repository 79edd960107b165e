//! A test runner that reports a test as ignored when something that it needs is missing.
//!
//! Rust's own runner must know that before the test starts. Here a test calls [`skip`] when it finds out.
//! Each test has a process of its own, since a fork of one large process is slow, and tests fork all the time.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::{panic, thread};

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

pub struct Test {
    pub path: &'static str,
    pub run: fn(),
}

inventory::collect!(Test);

/// What `#[test]` expands to.
macro_rules! register {
    ($name:ident) => {
        inventory::submit!(crate::runner::Test { path: concat!(module_path!(), "::", stringify!($name)), run: $name });
    };
}
pub(crate) use register;

thread_local! {
    static MISSING: RefCell<BTreeSet<String>> = RefCell::default();
}

/// Notes, on the test's own thread, that it lacks `needed`. The test may go on and fail, but it cannot pass.
/// With `CI` set it fails at once.
#[track_caller]
pub fn skip(needed: &str) {
    assert!(std::env::var_os("CI").is_none(), "this test needs {needed}");
    MISSING.with_borrow_mut(|missing| missing.insert(needed.to_owned()));
}

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    arguments: Arguments,
    /// More filters. A test runs if its name matches any
    more_filters: Vec<String>,
    #[arg(long, hide = true)]
    alone: Option<String>,
}

/// Comes before what a test has lacked, in its process's output.
const LACKED: &str = "\nthe test lacked: ";

pub fn main() -> ExitCode {
    let CommandLine { mut arguments, more_filters: mut filters, alone } = CommandLine::parse();
    // Most tests spend more time waiting for a shell than computing.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(cores * 3);
    filters.extend(arguments.filter.take());
    let mut trials = Vec::new();
    for test in inventory::iter::<Test> {
        let (_crate, name) = test.path.split_once("::").unwrap();
        if alone.as_deref() == Some(name) {
            return run_here(name, test.run);
        }
        let matches = |filter: &String| if arguments.exact { name == filter } else { name.contains(filter) };
        if filters.is_empty() || filters.iter().any(matches) {
            trials.push(Trial::ignorable_test(name, move || run_apart(name)));
        }
    }
    trials.sort_by(|one, other| one.name().cmp(other.name()));
    libtest_mimic::run(&arguments, trials).exit_code()
}

pub fn this_program() -> PathBuf {
    // This user may not be able to enter the build folder.
    if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe().unwrap() }
}

fn run_apart(name: &str) -> Result<Completion, Failed> {
    let output = Command::new(this_program()).args(["--alone", name]).stderr(Stdio::inherit()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    match printed.rsplit_once(LACKED).filter(|_| output.status.success()) {
        Some((_, "")) => Ok(Completion::Completed),
        Some((_, missing)) => Ok(Completion::ignored_with(format!("needs {missing}"))),
        None => Err(format!("{printed}{}", output.status).into()),
    }
}

/// The test gets a thread with its name, which a panic's message shows.
fn run_here(name: &str, test: fn()) -> ExitCode {
    // The list of failures at the end has only what was printed.
    let with_a_backtrace = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        println!("{panic}");
        with_a_backtrace(panic);
    }));
    // Under `nohup` or `&` these are ignored, which every shell of the test would inherit.
    #[cfg(unix)]
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: the default action needs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
        test();
        print!("{LACKED}{}", Vec::from_iter(MISSING.take()).join(", "));
    });
    if thread.unwrap().join().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
