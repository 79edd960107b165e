//! Changing other programs' config files, so that they start envrig.
//!
//! A [`ConfigFile`] is read whole, and [`syntax`] gives the place of each value in its text. An [`Edit`] changes only
//! such places, [`members`] adds values in a way that can be undone, and `replace` puts the result on disk. [`sharing`] tells which files reach other machines. [`program`]
//! is the envrig that a file is to name, and the [`User`] says where files are.

pub mod edit;
mod file;
pub mod members;
pub mod program;
mod replace;
pub mod sharing;
pub mod syntax;
mod user;
mod yaml;

pub use edit::Edit;
pub use file::ConfigFile;
pub use user::User;
