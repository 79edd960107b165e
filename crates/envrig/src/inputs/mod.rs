//! What a result depends on, and whether that has changed. Nothing here writes a file.
//!
//! A run gathers [`Inputs`]: paths, and the names of variables. Afterwards each path gets a [`PathFingerprint`] of what
//! it was like, and the variables one [`EnvFingerprint`]. A later call checks those against what it finds.

pub(crate) mod absence;
pub(crate) mod file;
mod filter;
pub(crate) mod redact;
mod set;
pub(crate) mod variables;

pub(crate) use file::{Aspect, Dependency, PathFingerprint};
pub(crate) use filter::Filter;
pub(crate) use set::Dependencies;
pub(crate) use variables::{EnvFingerprint, Variables};

/// What one run could have read.
#[derive(Debug, Default, Clone)]
pub(crate) struct Inputs {
    pub paths: Dependencies,
    pub variables: Variables,
}
