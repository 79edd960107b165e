//! The command and the library, against real shells and tools in throwaway homes.

#[cfg(unix)]
#[macro_use]
extern crate envrig_test_macro;

cfg_if::cfg_if! {
    if #[cfg(unix)] {
        mod agents;
        mod callers;
        mod capture;
        mod command;
        mod command_line;
        mod diff;
        mod dotenv;
        mod explain;
        mod formats;
        mod freshness;
        mod homes;
        mod hooks;
        mod host;
        mod json;
        mod library;
        mod limits;
        mod macos;
        mod mcp;
        mod nesting;
        mod oracle;
        mod policy;
        mod powershell;
        mod projects;
        mod providers;
        mod recheck;
        mod released;
        #[path = "../runner/mod.rs"]
        mod runner;
        mod secrets;
        mod shaping;
        mod skipping;
        mod staleness;
        mod startup;
        mod storage;
        mod summary;
        mod support;
        mod trust;
        mod ui;

        use runner::main;
    } else {
        fn main() {}
    }
}
