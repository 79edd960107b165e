//! One file for each subcommand.

pub mod agent;
#[cfg(unix)]
mod agent_calls;
pub mod allow;
pub mod app;
pub mod cache;
pub mod completions;
pub mod config;
pub mod contract;
pub mod deny;
pub mod diff;
pub mod doctor;
pub mod env;
mod filling;
#[cfg(unix)]
pub mod follow;
pub mod logs;
pub mod mcp;
pub mod path;
pub mod profile;
pub mod refresh;
pub mod reload;
pub mod run;
pub mod session;
pub mod shaping;
pub mod shell;
pub mod shells;
pub mod summary;
pub mod ui;
pub mod watch;
pub mod which;
pub mod why;
