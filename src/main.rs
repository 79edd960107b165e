//! The `envrig` command.

// Rust's own start-up ignores SIGPIPE, reopens closed descriptors and reads /proc. `run` must hand the process on
// as it came, and quickly.
#![cfg_attr(all(unix, not(test)), no_main)]

mod agents;
mod cli;
mod commands;
mod configs;
mod context;
mod detached;
mod mcp;
mod output;
#[cfg(all(test, unix))]
mod reference;
#[cfg(test)]
mod released;
mod shell_flags;
mod spinner;
#[cfg(unix)]
mod standing_by;
mod ui;
#[cfg(windows)]
mod waiting;

use std::ffi::OsString;

/// The static C library's allocator maps memory piece by piece, which would add a fifth to a cached run.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[cfg(all(unix, not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main(count: libc::c_int, arguments: *const *const libc::c_char) -> libc::c_int {
    use std::os::unix::ffi::OsStringExt;
    // SAFETY: the C runtime passes `count` strings, which live as long as the process.
    let argument = |index: isize| unsafe { std::ffi::CStr::from_ptr(*arguments.offset(index)) };
    let arguments = (0..count as isize).map(|index| OsString::from_vec(argument(index).to_bytes().to_vec())).collect();
    std::panic::catch_unwind(|| status_of(arguments)).unwrap_or(output::FAILED)
}

#[cfg(not(all(unix, not(test))))]
fn main() {
    std::process::exit(status_of(std::env::args_os().collect()));
}

fn status_of(arguments: Vec<OsString>) -> i32 {
    envrig::run_if_helper(&arguments);
    let wants_json = cli::wants_json(&arguments);
    let cli = match cli::parse(arguments) {
        Ok(cli) => cli,
        Err(status) => return status,
    };
    output::start_logging();
    cli.execute().unwrap_or_else(|failure| {
        if wants_json {
            failure.print_json();
        }
        failure.report()
    })
}
