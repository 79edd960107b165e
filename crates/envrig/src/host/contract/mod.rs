//! The variables that pass between an app's processes.
//!
//! [`table`] declares each variable once, with the [`rule`] for its value. A [`Contract`] puts an app's prefix before
//! those names. [`page`] writes the reference from it, and [`check`] holds an environment against it.

mod check;
mod page;
mod rule;
mod table;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

pub(super) use rule::Rule;
pub(super) use table::HAND_OFF;
use table::{GROUPS, Name, Row};

use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, Result};
use crate::model::vars::Vars;
use crate::sys::places;

/// One app's variables: their names, who gets each, and what each must hold.
///
/// ```
/// let contract = envrig::host::Contract::new("agentmux")?.with_legacy_prefix("WAVEMUX")?;
/// assert_eq!(contract.name("LOG_DIR"), "AGENTMUX_LOG_DIR");
/// assert_eq!(contract.variables().count(), 43);
/// # Ok::<(), envrig::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contract {
    app: String,
    prefix: String,
    legacy_prefix: Option<String>,
    root: Option<PathBuf>,
    pub(super) default_channel: String,
}

/// A process of the app.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Chooses the folders and the key, and starts the server and the window.
    Launcher,
    /// Owns the panes.
    Server,
    /// The window host, which shows them.
    Window,
    /// A pane's shell, or any other helper process.
    Pane,
}

impl Role {
    /// The stable name, in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Launcher => "launcher",
            Self::Server => "server",
            Self::Window => "window",
            Self::Pane => "pane",
        }
    }
}

/// One row of a [`Contract`].
#[derive(Debug, Clone)]
pub struct Variable {
    name: String,
    group: &'static str,
    replaced_by: Option<String>,
    row: &'static Row,
}

impl Variable {
    /// Its whole name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its heading in the reference.
    pub fn group(&self) -> &str {
        self.group
    }

    /// What it is for, in Markdown.
    pub fn about(&self) -> &str {
        self.row.about
    }

    /// Who sets it, in words.
    pub fn set_by(&self) -> &str {
        self.row.set_by
    }

    /// The roles that get it. It is removed for every other.
    pub fn read_by(&self) -> &[Role] {
        self.row.read_by
    }

    /// Whether a pane gets it.
    pub fn in_pane(&self) -> bool {
        self.read_by().contains(&Role::Pane)
    }

    /// Whether its value must never be shown.
    pub fn is_secret(&self) -> bool {
        self.row.rule == Rule::Key
    }

    /// The name to use instead, if this one is deprecated.
    pub fn replaced_by(&self) -> Option<&str> {
        self.replaced_by.as_deref()
    }

    /// What its value must be, in Markdown.
    pub fn rule(&self) -> Option<&str> {
        self.row.rule.text()
    }

    /// Whether other programs use the name too, as they do `TERM`.
    pub(super) fn is_standard(&self) -> bool {
        matches!(self.row.name, Name::Standard(_))
    }

    pub(super) fn is_identity(&self) -> bool {
        matches!(self.row.name, Name::Own(name) | Name::Legacy(name) if name.starts_with("AGENT_"))
    }

    pub(super) fn require(&self, value: &OsStr) -> Result<()> {
        self.row.rule.require(&self.name, value)
    }
}

impl Contract {
    /// The contract of an app. Its variables start with the name in capitals, with `_` for `-`.
    ///
    /// # Errors
    /// The name is not a letter followed by up to 31 of `A-Za-z0-9_-`, or is that of a standard variable.
    pub fn new(app: &str) -> Result<Self> {
        let prefix = prefix_of("an app's name", app)?;
        Ok(Self { app: app.to_owned(), prefix, legacy_prefix: None, root: None, default_channel: "stable".into() })
    }

    /// Also reads the id and the colour under the prefix of the app's former name.
    ///
    /// # Errors
    /// It breaks the rule for an app's name, or is the app's own prefix.
    pub fn with_legacy_prefix(self, prefix: &str) -> Result<Self> {
        match prefix_of("a legacy prefix", prefix.strip_suffix('_').unwrap_or(prefix))? {
            same if same == self.prefix => Err(Error::invalid("a legacy prefix must differ from the app's own")),
            prefix => Ok(Self { legacy_prefix: Some(prefix), ..self }),
        }
    }

    /// Keeps the app's data here, in place of `~/.<app>`.
    ///
    /// # Errors
    /// The path is relative, or holds `..`.
    pub fn with_root(self, root: impl Into<PathBuf>) -> Result<Self> {
        let root = root.into();
        Rule::Folder.require("an app's root", root.as_os_str())?;
        Ok(Self { root: Some(root), ..self })
    }

    /// The channel when none is named, in place of `stable`. Pass `option_env!("<APP>_BUILD_CHANNEL_DEFAULT")`'s value.
    ///
    /// # Errors
    /// It is no channel's name.
    pub fn with_default_channel(self, channel: &str) -> Result<Self> {
        self.require("BUILD_CHANNEL_DEFAULT", channel)?;
        Ok(Self { default_channel: channel.to_owned(), ..self })
    }

    /// The app's name.
    pub fn app(&self) -> &str {
        &self.app
    }

    /// What its variables start with. Alone, it is the variable that marks a pane.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The prefix of its former name.
    pub fn legacy_prefix(&self) -> Option<&str> {
        self.legacy_prefix.as_deref()
    }

    /// A variable's whole name: `MYAPP_LOG_DIR` for `LOG_DIR`.
    pub fn name(&self, suffix: &str) -> String {
        if suffix.is_empty() { self.prefix.clone() } else { format!("{}_{suffix}", self.prefix) }
    }

    /// Every variable, in the order of the reference.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        let rows = GROUPS.iter().flat_map(|&(group, rows)| rows.iter().map(move |row| (group, row)));
        rows.filter_map(|(group, row)| {
            let name = match row.name {
                Name::Own(suffix) => self.name(suffix),
                Name::Legacy(suffix) => self.legacy_name(suffix)?,
                Name::Standard(name) => name.to_owned(),
            };
            Some(Variable { name, group, replaced_by: row.replaced_by.map(|suffix| self.name(suffix)), row })
        })
    }

    /// Removes from `command` every variable that `role` does not get, inherited or not. For a helper process, pass
    /// [`Role::Pane`]; if it needs the key, call [`AuthKey::give_to`](super::AuthKey::give_to) afterwards.
    pub fn enforce<'a>(&self, role: Role, command: &'a mut Command) -> &'a mut Command {
        self.withheld_from(role).fold(command, Command::env_remove)
    }

    /// The reference page, in Markdown.
    pub fn page(&self) -> String {
        page::render(self)
    }

    /// What is wrong in an environment. A broken rule [is a failure](Diagnostic::is_failure); the rest are warnings.
    pub fn check<N: Into<OsString>, V: Into<OsString>>(
        &self,
        env: impl IntoIterator<Item = (N, V)>,
    ) -> Vec<Diagnostic> {
        check::findings(self, &env.into_iter().collect())
    }

    pub(super) fn legacy_name(&self, suffix: &str) -> Option<String> {
        self.legacy_prefix.as_ref().map(|prefix| format!("{prefix}_{suffix}"))
    }

    pub(super) fn withheld_from(&self, role: Role) -> impl Iterator<Item = String> {
        self.variables().filter(move |it| !it.is_standard() && !it.read_by().contains(&role)).map(|it| it.name)
    }

    /// Checks a value against the table.
    pub(super) fn require(&self, suffix: &str, value: impl AsRef<OsStr>) -> Result<()> {
        let name = self.name(suffix);
        self.variables().filter(|it| it.name == name).try_for_each(|it| it.require(value.as_ref()))
    }

    /// A checked value. An empty one counts as none.
    pub(super) fn read<'a>(&self, env: &'a Vars, suffix: &str) -> Result<Option<&'a OsStr>> {
        env.non_empty(&self.name(suffix)).map(|value| self.require(suffix, value).map(|()| value)).transpose()
    }

    /// [`read`](Self::read), for a variable whose rule admits only text.
    pub(super) fn read_text<'a>(&self, env: &'a Vars, suffix: &str) -> Result<Option<&'a str>> {
        Ok(self.read(env, suffix)?.and_then(OsStr::to_str))
    }

    pub(super) fn root(&self, env: &Vars) -> Result<PathBuf> {
        if let Some(root) = self.read(env, "HOME_OVERRIDE")?.map(PathBuf::from).or_else(|| self.root.clone()) {
            return Ok(root);
        }
        let home = places::home(env)?;
        // envrig keeps nothing directly in the home folder.
        Ok(if self.app == "envrig" { places::state_folder(env, &home) } else { home.join(format!(".{}", self.app)) })
    }
}

fn prefix_of(what: &str, name: &str) -> Result<String> {
    let prefix = name.to_ascii_uppercase().replace('-', "_");
    if name.len() > 32
        || !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || !bytes::is_identifier(prefix.as_bytes())
    {
        return Err(Error::invalid(format!("{what} must be a letter followed by up to 31 of `A-Za-z0-9_-`")));
    }
    // The prefix alone is a variable, which every pane sets to 1.
    if ["TERM", "COLORTERM", "TERM_PROGRAM", "ZDOTDIR", "PATH", "HOME", "SHELL", "USER", "ENV"].contains(&&*prefix) {
        return Err(Error::invalid(format!("{what} must not be that of the standard variable {prefix}")));
    }
    Ok(prefix)
}
