//! The user's settings.

mod file;
mod keys;
mod list;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub use file::SettingsFile;

use crate::model::pattern::Pattern;

/// The settings, with a field for each table of `config.toml`. Start from [`Settings::default`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// `[shell]`
    pub shell: ShellSettings,
    /// `[cache]`
    pub cache: CacheSettings,
    /// `[providers]`
    pub providers: ProviderSettings,
    /// `[terminal]`
    pub terminal: TerminalSettings,
    /// `[environment]`
    pub environment: SummarySettings,
}

/// `[shell]`: the layer that the login shell gives.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ShellSettings {
    /// Whether the shell is asked at all.
    pub enabled: bool,
    /// The shell to ask, in place of `$SHELL`.
    pub program: Option<PathBuf>,
    /// How long the start-up files may take.
    pub timeout: Duration,
    /// Names to remove, whichever layer or launch set them.
    pub deny: Vec<Pattern>,
    /// Names that the shell may change although the built-in deny list has them.
    pub pass: Vec<Pattern>,
}

impl Default for ShellSettings {
    fn default() -> Self {
        Self { enabled: true, program: None, timeout: Duration::from_secs(10), deny: Vec::new(), pass: Vec::new() }
    }
}

/// `[cache]`
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CacheSettings {
    /// Whether values other than PATH may be written to the private runtime folder.
    pub store_values: bool,
    /// No result goes unchecked for longer.
    pub max_age: Duration,
    /// How long a result answers before it is checked. `None` for a minute, or more for a costly layer.
    pub recheck: Option<Duration>,
    /// Globs of further files that the shell layer depends on. Each starts with `/` or `~/`.
    pub watch: Vec<String>,
}

impl Default for CacheSettings {
    fn default() -> Self {
        Self { store_values: true, max_age: Duration::from_secs(3600), recheck: None, watch: Vec::new() }
    }
}

/// `[providers]`: the project's layers.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ProviderSettings {
    /// Names of providers to leave out.
    pub disabled: Vec<String>,
    /// Whether an allowed project's `.env` is exported, unless the user has chosen for that project.
    pub export_dotenv: bool,
    /// How long one provider may take.
    pub timeout: Duration,
}

impl Default for ProviderSettings {
    fn default() -> Self {
        Self { disabled: Vec::new(), export_dotenv: false, timeout: Duration::from_secs(120) }
    }
}

/// `[terminal]`: panes and `envrig shell`.
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct TerminalSettings {
    /// The shell of a new terminal: a path, or a name on PATH.
    pub shell: Option<String>,
    /// More arguments for that shell.
    pub options: Vec<String>,
    /// Variables for every pane.
    pub env: BTreeMap<String, String>,
}

impl fmt::Debug for TerminalSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("TerminalSettings");
        fields.field("shell", &self.shell).field("options", &self.options).field("env", &self.env.keys()).finish()
    }
}

/// `[environment]`: the summary of the host for a model's prompt.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SummarySettings {
    /// Whether there is a summary at all.
    pub enabled: bool,
    /// The key `override`: text to use in place of the facts.
    pub override_text: Option<String>,
    /// The tools to report, in place of the built-in list.
    pub tools: Option<Vec<String>>,
    /// The variables to report, in place of the built-in list.
    pub variables: Option<Vec<Pattern>>,
}

impl Default for SummarySettings {
    fn default() -> Self {
        Self { enabled: true, override_text: None, tools: None, variables: None }
    }
}
