//! What a caller may ask for beyond the folder.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::policy::Needs;
use crate::model::error::Result;
use crate::model::pattern::{Pattern, first_match};

/// Options for [`Rig::resolve_with`](crate::Rig::resolve_with).
///
/// ```
/// // A server that must keep its own tokens, and only needs to find its tools.
/// let options = envrig::Options::new().only("PATH".parse()?).set("NODE_ENV", "production");
/// # Ok::<(), envrig::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) no_project: bool,
    pub(crate) only: Vec<Pattern>,
    pub(crate) keep: Vec<Pattern>,
    pub(crate) overrides: Vec<(OsString, Option<OsString>)>,
    pub(crate) deadline: Option<Duration>,
    pub(crate) dotenv: Vec<PathBuf>,
    /// Nix gives its last result, and a `nix-stale` warning if that is out of date.
    pub(crate) never_evaluates_nix: bool,
}

/// The same for two calls that wait for the same layers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Work {
    pub folder: PathBuf,
    no_project: bool,
    never_evaluates_nix: bool,
    needs: Needs,
}

impl Options {
    /// Every layer, and no deadline.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the project's layers are applied. They are by default.
    pub fn project(self, applied: bool) -> Self {
        Self { no_project: !applied, ..self }
    }

    /// Whether Nix may be evaluated, which can download and build for minutes. It may by default. If not, its layer
    /// is the last result, with a `nix-stale` diagnostic when that is out of date.
    pub fn evaluate_nix(self, allowed: bool) -> Self {
        Self { never_evaluates_nix: !allowed, ..self }
    }

    /// Loads a `.env` file above the project's layers, and above those named before it. It needs no permission.
    ///
    /// A relative path starts at the folder that is resolved. A file that cannot be read fails the call.
    pub fn dotenv(mut self, file: impl Into<PathBuf>) -> Self {
        self.dotenv.push(file.into());
        self
    }

    /// Lets layers change only the names that match one of these patterns.
    pub fn only(mut self, pattern: Pattern) -> Self {
        self.only.push(pattern);
        self
    }

    /// Keeps the launch value, or its absence, for the names that match.
    pub fn keep(mut self, pattern: Pattern) -> Self {
        self.keep.push(pattern);
        self
    }

    /// Sets a variable after all layers.
    pub fn set(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.overrides.push((name.into(), Some(value.into())));
        self
    }

    /// Removes a variable after all layers.
    pub fn unset(mut self, name: impl Into<OsString>) -> Self {
        self.overrides.push((name.into(), None));
        self
    }

    /// Waits this long at most. Past it, the answer is the last good one or a fallback, with a `deadline-passed`
    /// diagnostic, and the work goes on in a thread for the next call.
    pub fn deadline(self, within: Duration) -> Self {
        Self { deadline: Some(within), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        crate::model::vars::check_changes(&self.overrides)
    }

    pub(crate) fn work_in(&self, folder: &Path) -> Work {
        let Self { no_project, never_evaluates_nix, .. } = *self;
        Work { folder: folder.to_owned(), no_project, never_evaluates_nix, needs: self.needs() }
    }

    pub(super) fn needs(&self) -> Needs {
        let is_path_only = !self.only.is_empty() && self.only.iter().all(|pattern| pattern.as_str() == "PATH");
        if is_path_only && self.dotenv.is_empty() { Needs::PathOnly } else { Needs::All }
    }

    pub(crate) fn keeps_any(&self) -> bool {
        !self.keep.is_empty() || !self.only.is_empty()
    }

    /// Why layers may not change this name, if they may not.
    pub(crate) fn reason_to_keep(&self, name: &OsStr) -> Option<String> {
        match first_match(&self.keep, name) {
            Some(pattern) => Some(format!("kept by the pattern {}", pattern.as_str())),
            None if self.only.is_empty() || first_match(&self.only, name).is_some() => None,
            None => Some("not among the names that may change".to_owned()),
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let overridden: Vec<&OsString> = self.overrides.iter().map(|(name, _)| name).collect();
        let mut fields = formatter.debug_struct("Options");
        fields.field("project", &!self.no_project).field("only", &self.only).field("keep", &self.keep);
        fields.field("dotenv", &self.dotenv).field("overridden", &overridden).field("deadline", &self.deadline).finish()
    }
}
