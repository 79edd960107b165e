//! What an app may ask of one pane.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use crate::model::vars::Vars;

/// Options for [`Host::open`](crate::host::Host::open).
#[derive(Clone, Default)]
#[must_use]
pub struct PaneOptions {
    pub(super) folder: Option<PathBuf>,
    pub(super) shell: Option<PathBuf>,
    pub(super) shell_options: Option<Vec<String>>,
    pub(super) env: Vars,
    pub(super) size: Option<(u16, u16)>,
    pub(super) id: Option<String>,
    pub(super) tab_id: Option<String>,
    pub(super) no_project: bool,
    pub(super) no_integration: bool,
    pub(super) shows_warnings: bool,
    pub(super) hides_loading: bool,
}

impl PaneOptions {
    /// The chosen shell in the home folder, at 80 columns and 24 rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where the shell starts, and whose project it gets.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// This pane's shell: a path, or a name. If it is missing, the next choice is used and a diagnostic says so.
    pub fn shell(self, shell: impl Into<PathBuf>) -> Self {
        Self { shell: Some(shell.into()), ..self }
    }

    /// The shell's arguments, in place of the setting `terminal.options`. An empty list wins too.
    pub fn shell_options<S: Into<String>>(self, options: impl IntoIterator<Item = S>) -> Self {
        Self { shell_options: Some(options.into_iter().map(Into::into).collect()), ..self }
    }

    /// A variable of the pane's own map, such as `<APP>_AGENT_ID`. It wins over `terminal.env`, the project's layers
    /// and deny patterns.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.set(name.into(), value);
        self
    }

    /// The size to start with. A zero counts as one.
    pub fn size(self, columns: u16, rows: u16) -> Self {
        Self { size: Some((columns, rows)), ..self }
    }

    /// `<APP>_BLOCKID`, in place of a new UUID.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// `<APP>_TABID`, in place of a new UUID.
    pub fn tab_id(self, id: impl Into<String>) -> Self {
        Self { tab_id: Some(id.into()), ..self }
    }

    /// Whether the project's layers are applied. They are by default.
    pub fn project(self, applied: bool) -> Self {
        Self { no_project: !applied, ..self }
    }

    /// Whether the shell gets the integration, if there is one for it. It does by default.
    pub fn integration(self, wanted: bool) -> Self {
        Self { no_integration: !wanted, ..self }
    }

    /// Whether [diagnostics](super::Pane::diagnostics) are also printed in the pane, and a notice while the layers
    /// load. They are not by default.
    pub fn show_warnings(self, shown: bool) -> Self {
        Self { shows_warnings: shown, ..self }
    }

    /// Whether [`show_warnings`](Self::show_warnings) includes that notice, which it does by default. An app that shows
    /// [`is_loading`](super::Pane::is_loading) itself turns it off.
    pub fn show_loading(self, shown: bool) -> Self {
        Self { hides_loading: !shown, ..self }
    }
}

impl fmt::Debug for PaneOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("PaneOptions");
        fields
            .field("folder", &self.folder)
            .field("shell", &self.shell)
            .field("names", &self.env)
            .finish_non_exhaustive()
    }
}
