//! A test runner that reports a test as ignored when something that it needs is missing.
//!
//! Rust's own runner must know that before the test starts. Here a test calls [`skip`] when it finds out.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::process::ExitCode;
use std::thread;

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
}

pub fn main() -> ExitCode {
    let CommandLine { mut arguments, more_filters: mut filters } = CommandLine::parse();
    // Most tests spend more time waiting for a shell than computing.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(cores * 2);
    filters.extend(arguments.filter.take());
    let mut trials = Vec::new();
    for test in inventory::iter::<Test> {
        let (_crate, name) = test.path.split_once("::").unwrap();
        let matches = |filter: &String| if arguments.exact { name == filter } else { name.contains(filter) };
        if filters.is_empty() || filters.iter().any(matches) {
            trials.push(Trial::ignorable_test(name, move || run(name, test.run)));
        }
    }
    trials.sort_by(|one, other| one.name().cmp(other.name()));
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// Each test gets a thread with its name, which a panic's message shows.
fn run(name: &str, test: fn()) -> Result<Completion, Failed> {
    let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
        test();
        Vec::from_iter(MISSING.take())
    });
    match thread?.join() {
        Ok(missing) if missing.is_empty() => Ok(Completion::Completed),
        Ok(missing) => Ok(Completion::ignored_with(format!("needs {}", missing.join(", ")))),
        Err(panic) => std::panic::resume_unwind(panic),
    }
}
