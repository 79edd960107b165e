//! The command and the library, against real shells and tools in throwaway homes.

#![cfg(unix)]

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
#[cfg(target_os = "linux")]
mod oracle;
mod policy;
mod providers;
mod released;
mod secrets;
mod shaping;
mod staleness;
mod startup;
mod storage;
mod summary;
mod support;
mod trust;
mod ui;
