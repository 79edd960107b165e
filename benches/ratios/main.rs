//! Speed and memory, as ratios within one run. `scripts/bench [SECTION…]` prepares and starts it.

#[cfg(unix)]
mod command_line;
#[cfg(unix)]
mod heavy;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod packages;
#[cfg(unix)]
mod panes;
#[cfg(unix)]
mod project;
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod shell;
#[cfg(unix)]
#[allow(unused, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;

/// Where a test would be skipped, the benchmark stops.
#[cfg(unix)]
mod runner {
    pub fn skip(needed: &str) {
        panic!("the benchmark needs {needed}");
    }
}

#[cfg(unix)]
const SECTIONS: &[(&str, fn())] = &[
    ("cached", shell::cached),
    ("project", project::cached),
    ("line", command_line::cached),
    ("agent", command_line::agents),
    ("hooks", hooks::cached_and_first),
    ("sandbox", sandbox::cached),
    ("first", shell::first_run),
    ("growth", shell::growth),
    ("summary", shell::summary),
    ("prompt", panes::first_prompt),
    ("output", panes::bulk_output),
    ("packages", packages::cached),
    ("release", packages::release),
];
#[cfg(not(unix))]
const SECTIONS: &[(&str, fn())] = &[];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, section) in SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name))
    {
        println!("\n{name}");
        section();
    }
}
