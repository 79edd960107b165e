//! The config files of MCP clients: finding their servers, and having those start through envrig.
//!
//! [`clients`] says where the files are. [`server`] finds the local servers in one, and [`unknown`] those in a form that
//! it cannot read. [`options`] tells what `run` needs for a server, with [`fill`] for the references in its `env` block.
//! [`edit`] wraps or unwraps it, and [`bare`] tells whether it would start without envrig. A [`task`] does all that for
//! one file.

pub mod bare;
pub mod clients;
pub mod edit;
pub mod fill;
pub mod options;
pub mod server;
pub mod task;
pub mod unknown;
