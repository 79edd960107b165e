//! The Windows build: on Windows, or under Wine through `scripts/test-windows`.
//!
//! That script leaves out the tests with `beyond_wine` in their names, which need what Wine lacks.

#![cfg(windows)]

mod commands;
mod panes;
mod profile;
mod projects;
mod registry;
mod support;
