//! Having the coding agents that people already use run their commands through envrig.
//!
//! No command is rewritten, so an agent's permission rules see what they saw. The agent starts its own shell, and that
//! shell reads a small script first, which hands the line over to `envrig run`. [`known`] says how each agent is made to
//! do that. [`files`] adds it to the agent's files or takes it out, with `hooks` and `variables` for their formats.
//! Later, [`line`] takes a line over, and [`event`] answers the agent's hooks. Both go by its [`launch`] and its
//! [`policy`].

#[cfg(unix)]
pub mod event;
pub mod files;
mod hooks;
pub mod known;
#[cfg(unix)]
pub mod launch;
#[cfg(unix)]
pub mod line;
#[cfg(unix)]
pub mod policy;
mod variables;

/// A word for a POSIX shell.
fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
