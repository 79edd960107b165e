//! Explaining an environment: where a value came from, which file a name runs, what is slow, and what is wrong.

pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod profile;
pub(crate) mod which;
pub(crate) mod why;
