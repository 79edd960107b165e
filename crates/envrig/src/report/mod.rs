//! Reports as data. The command and the page only format them.
//!
//! [`explain`] is for people who wonder about their environment, and [`summary`] for a model's prompt.

pub(crate) mod explain;
pub(crate) mod summary;
