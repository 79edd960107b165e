//! The config files of MCP clients: finding their servers, and having those start through envrig.
//!
//! [`clients`] says where the files are. A [`ConfigFile`] is read whole, and [`syntax`] gives the place of each value in
//! its text. [`server`] finds the local servers there, and [`edit`] wraps or unwraps one by changing only those places.
//! [`program`] is the envrig that they are to start, and [`bare`] tells whether they would start without it.

pub mod bare;
pub mod clients;
pub mod edit;
mod file;
pub mod program;
pub mod server;
mod syntax;

pub use file::ConfigFile;
