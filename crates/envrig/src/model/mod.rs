//! Plain values that every other folder shares. Nothing here touches a file or a process.
//!
//! [`vars::Vars`] is an environment, with names and values as [`bytes`]. [`launchers`], [`path_list`] and [`direnv_diff`]
//! read and change one. [`pattern`] and [`deny`] select names. [`error`] and [`origin`] are what an answer tells the
//! user, and [`codec`] is how all of these are stored.

pub(crate) mod bytes;
pub(crate) mod codec;
pub(crate) mod cost;
pub(crate) mod definition;
pub(crate) mod deny;
pub(crate) mod direnv_diff;
pub(crate) mod ends;
pub(crate) mod error;
pub(crate) mod folder_use;
pub(crate) mod launch;
pub(crate) mod launchers;
pub(crate) mod origin;
pub(crate) mod overlay;
pub(crate) mod own;
pub(crate) mod path_list;
pub(crate) mod pattern;
pub(crate) mod tools;
pub(crate) mod unattended;
pub(crate) mod vars;
