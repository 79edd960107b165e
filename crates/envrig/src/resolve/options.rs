//! What a caller may ask for beyond the folder.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lookup::Mode;
use super::policy::Needs;
use crate::model::codec::codec_struct;
use crate::model::error::{Error, Result};
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::{Vars, check_changes};
use crate::model::{deny, tools, unattended};
use crate::settings::Settings;

/// Options for [`Rig::resolve_with`](crate::Rig::resolve_with).
///
/// ```
/// // A server that needs to find its tools, and gets one of the user's tokens.
/// let options = envrig::Options::new().tools(true).pass("GITHUB_TOKEN").set("NODE_ENV", "production");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) no_project: bool,
    /// For a pane whose own shell runs them.
    #[cfg_attr(windows, allow(dead_code, reason = "no hooks run there"))]
    pub(crate) no_hooks: bool,
    pub(crate) only: Vec<Pattern>,
    pub(crate) keep: Vec<Pattern>,
    pub(crate) overrides: Vec<(OsString, Option<OsString>)>,
    pub(crate) deadline: Option<Duration>,
    pub(crate) dotenv: Vec<PathBuf>,
    /// Nix gives its last result, and a `nix-stale` warning if that is out of date.
    pub(crate) never_evaluates_nix: bool,
    pub(crate) strict: bool,
    pub(crate) tools: bool,
    pub(crate) first_on_path: Vec<PathBuf>,
    /// Each name that is handed on, with its name in the layers.
    pub(crate) passed: Vec<(OsString, OsString)>,
    /// Names for which the built-in deny list is lifted.
    pub(crate) lifted: Vec<OsString>,
    shell: Option<PathBuf>,
    timeout: Option<Duration>,
    export_dotenv: Option<bool>,
    pub(crate) agent: bool,
}

codec_struct!(Options {
    no_project,
    no_hooks,
    only,
    keep,
    overrides,
    deadline,
    dotenv,
    never_evaluates_nix,
    strict,
    tools,
    first_on_path,
    passed,
    lifted,
    shell,
    timeout,
    export_dotenv,
    agent
});

/// The options that stand in for settings.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Overrides {
    pub shell: Option<PathBuf>,
    timeout: Option<Duration>,
    lifted: Vec<OsString>,
    export_dotenv: Option<bool>,
}

impl Overrides {
    pub fn apply_to(&self, settings: &mut Settings) {
        if let Some(shell) = &self.shell {
            (settings.shell.enabled, settings.shell.program) = (true, Some(shell.clone()));
        }
        if let Some(timeout) = self.timeout {
            (settings.shell.timeout, settings.providers.timeout) = (timeout, timeout);
        }
        if let Some(exported) = self.export_dotenv {
            settings.providers.export_dotenv = exported;
        }
        for name in &self.lifted {
            if first_match(&settings.shell.pass, name).is_none() {
                settings.shell.pass.extend(Pattern::new(&glob::Pattern::escape(&name.to_string_lossy())));
            }
        }
    }
}

/// The same for two calls that wait for the same layers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Work {
    pub folder: PathBuf,
    no_project: bool,
    never_evaluates_nix: bool,
    needs: Needs,
    overrides: Overrides,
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

    /// Whether the call waits for every check that is due. By default it leaves a slow one to the background.
    pub fn wait_for_checks(self, waits: bool) -> Self {
        Self { strict: waits, ..self }
    }

    /// Whether Nix may be evaluated, which can download and build for minutes. It may by default. If not, its layer
    /// is the last result, with a `nix-stale` diagnostic when that is out of date.
    pub fn evaluate_nix(self, allowed: bool) -> Self {
        Self { never_evaluates_nix: !allowed, ..self }
    }

    /// Whether an allowed project's `.env` is exported, in place of the setting `providers.export_dotenv`. What the
    /// user has chosen for one project still wins.
    pub fn export_dotenv(self, exported: bool) -> Self {
        Self { export_dotenv: Some(exported), ..self }
    }

    /// Loads a `.env` file above the project's layers, and above those named before it. It needs no permission.
    ///
    /// A relative path starts at the folder that is resolved, and `~` is the home folder.
    /// A file that cannot be read fails the call.
    pub fn dotenv(mut self, file: impl Into<PathBuf>) -> Self {
        self.dotenv.push(file.into());
        self
    }

    /// Lets layers change only the names that match one of these patterns.
    pub fn only(mut self, pattern: Pattern) -> Self {
        self.only.push(pattern);
        self
    }

    /// Lets layers change only what finds and fetches tools: [`tool_variables`](crate::tool_variables), and no tokens.
    ///
    /// A variable that the launch has is kept, except PATH, which is merged. [`only`](Self::only) and [`pass`](Self::pass) add names, and a
    /// file of [`dotenv`](Self::dotenv) passes whole.
    pub fn tools(self, only_those: bool) -> Self {
        Self { tools: only_those, ..self }
    }

    /// Puts a folder ahead of all that the layers put on PATH, and behind those named before it.
    pub fn first_on_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.first_on_path.push(folder.into());
        self
    }

    /// Hands on one variable from the layers, whatever [`tools`](Self::tools), [`only`](Self::only) and the built-in
    /// deny list say. The user's deny patterns still win. One that is missing is a `pass-missing` failure.
    pub fn pass(self, name: impl Into<OsString>) -> Self {
        let name = name.into();
        self.pass_as(name.clone(), name)
    }

    /// [`pass`](Self::pass), under another name: the command gets as `name` what the layers call `from`.
    pub fn pass_as(mut self, name: impl Into<OsString>, from: impl Into<OsString>) -> Self {
        let (name, from) = (name.into(), from.into());
        // Only these make another probe necessary.
        if deny::reason(&from).is_some() {
            self.lifted.push(from.clone());
            self.lifted.sort();
        }
        self.passed.push((name, from));
        self
    }

    /// Asks this shell, in place of `shell.program` and `$SHELL`: a path, or a name on PATH. Windows asks no shell.
    pub fn shell(self, program: impl Into<PathBuf>) -> Self {
        Self { shell: Some(program.into()), ..self }
    }

    /// How long the shell and each provider may take, in place of `shell.timeout` and `providers.timeout`. Unlike a
    /// [`deadline`](Self::deadline), it ends them.
    pub fn timeout(self, each: Duration) -> Self {
        // A year is for ever here, and no deadline overflows with it.
        Self { timeout: Some(each.min(Duration::from_secs(365 * 24 * 3600))), ..self }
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

    /// Removes a variable after all layers, or all that match a [`Pattern`]. A command line lacks unexported ones too.
    pub fn unset(mut self, name: impl Into<OsString>) -> Self {
        self.overrides.push((name.into(), None));
        self
    }

    /// For commands that a model writes: no editor, pager or password prompt waits for a person. Only
    /// [`set`](Self::set) overrides those variables.
    ///
    /// In a command line, aliases that hide a program are off, as are `noclobber` and zsh's `nomatch` and `equals`.
    /// A [`Session`](crate::Session) gives each warning once.
    pub fn agent(self, writes_the_commands: bool) -> Self {
        Self { agent: writes_the_commands, ..self }
    }

    /// Waits this long at most. Past it, the answer is the last good one or a fallback, with a `deadline-passed`
    /// diagnostic, and the work goes on in a thread for the next call.
    pub fn deadline(self, within: Duration) -> Self {
        Self { deadline: Some(within), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.timeout.is_some_and(|timeout| timeout.is_zero()) {
            return Err(Error::invalid("the timeout must be above zero"));
        }
        if self.shell.as_ref().is_some_and(|shell| shell.as_os_str().is_empty()) {
            return Err(Error::invalid("the shell's name is empty"));
        }
        for (name, from) in &self.passed {
            check_changes(&[(name.clone(), None)])?;
            // It is not quoted: it may be a value, given by mistake.
            if check_changes(&[(from.clone(), None)]).is_err() {
                return Err(Error::invalid(format!("what {name:?} is to be passed from is no variable's name")));
            }
        }
        check_changes(&self.overrides)?;
        let unset = self.overrides.iter().filter(|(_, value)| value.is_none());
        unset.filter_map(|(name, _)| as_pattern(name)).try_for_each(|pattern| pattern.map(drop))
    }

    /// What [`agent`](Self::agent), [`set`](Self::set) and [`unset`](Self::unset) do to `vars`, in order.
    pub(super) fn own_changes(&self, vars: &Vars) -> Vec<(OsString, Option<OsString>)> {
        let mut changes = if self.agent { unattended::changes(vars) } else { Vec::new() };
        for (name, value) in &self.overrides {
            let Some(Ok(pattern)) = as_pattern(name).filter(|_| value.is_none()) else {
                changes.push((name.clone(), value.clone()));
                continue;
            };
            changes.retain(|(name, _)| !pattern.matches(name));
            changes.extend(vars.iter().filter(|(name, _)| pattern.matches(name)).map(|(name, _)| (name.into(), None)));
        }
        changes
    }

    /// The names and patterns of [`unset`](Self::unset).
    pub(super) fn unset_patterns(&self) -> Vec<Pattern> {
        let unset = self.overrides.iter().filter(|(_, value)| value.is_none());
        unset.filter_map(|(name, _)| Pattern::new(name.to_str()?).ok()).collect()
    }

    /// The same options for a call from another folder.
    #[cfg(unix)]
    pub(super) fn anchored_in(&self, folder: &Path) -> Self {
        let anchored = |file: &PathBuf| if file.starts_with("~") { file.clone() } else { folder.join(file) };
        let dotenv = self.dotenv.iter().map(anchored).collect();
        Self { dotenv, shell: self.settings().shell, deadline: None, ..self.clone() }
    }

    pub(super) fn settings(&self) -> Overrides {
        let is_relative_path = |shell: &Path| shell.components().count() > 1 && !shell.starts_with("~");
        let shell = self.shell.as_ref().map(|shell| match std::path::absolute(shell) {
            Ok(whole) if is_relative_path(shell) => whole,
            _ => shell.clone(),
        });
        Overrides { shell, timeout: self.timeout, lifted: self.lifted.clone(), export_dotenv: self.export_dotenv }
    }

    pub(crate) fn mode(&self) -> Mode {
        if self.strict { Mode::Strict } else { Mode::Wait }
    }

    pub(crate) fn work_in(&self, folder: &Path) -> Work {
        let Self { no_project, never_evaluates_nix, .. } = *self;
        Work {
            folder: folder.to_owned(),
            no_project,
            never_evaluates_nix,
            needs: self.needs(),
            overrides: self.settings(),
        }
    }

    pub(super) fn needs(&self) -> Needs {
        if !self.dotenv.is_empty() || !self.passed.is_empty() || self.only.iter().any(|it| it.as_str() != "PATH") {
            Needs::All
        } else if self.tools {
            Needs::Tools
        } else if self.only.is_empty() {
            Needs::All
        } else {
            Needs::PathOnly
        }
    }

    /// Whether the layers may change only some names.
    pub(super) fn narrows(&self) -> bool {
        self.tools || !self.only.is_empty()
    }

    pub(crate) fn keeps_any(&self) -> bool {
        !self.keep.is_empty() || self.narrows()
    }

    /// Why a pattern of [`keep`](Self::keep) protects this name, if one does.
    pub(super) fn kept_by(&self, name: &OsStr) -> Option<String> {
        first_match(&self.keep, name).map(|pattern| format!("kept by the pattern {}", pattern.as_str()))
    }

    /// Why layers may not change this name, if they may not.
    pub(super) fn reason_to_keep(&self, name: &OsStr, launch: &Vars) -> Option<String> {
        if let Some(reason) = self.kept_by(name) {
            return Some(reason);
        }
        if !self.narrows() || first_match(&self.only, name).is_some() {
            return None;
        }
        if !self.tools || !tools::is_listed(name) {
            return Some("not among the names that may change".to_owned());
        }
        // Programs differ on whether `https_proxy` or `HTTPS_PROXY` counts, so either one holds for both.
        let is_at_launch =
            !launch.same_name(name, "PATH") && launch.iter().any(|(it, _)| it.eq_ignore_ascii_case(name));
        is_at_launch.then(|| "the launch has its own value".to_owned())
    }
}

/// `None` for a plain name.
fn as_pattern(name: &OsStr) -> Option<Result<Pattern>> {
    name.to_str().filter(|name| name.contains(['*', '?', '['])).map(Pattern::new)
}

impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let overridden: Vec<&OsString> = self.overrides.iter().map(|(name, _)| name).collect();
        let mut fields = formatter.debug_struct("Options");
        fields.field("project", &!self.no_project).field("only", &self.only).field("keep", &self.keep);
        fields.field("dotenv", &self.dotenv).field("overridden", &overridden).field("deadline", &self.deadline);
        let passed: Vec<&OsString> = self.passed.iter().map(|(name, _)| name).collect();
        fields.field("tools", &self.tools).field("passed", &passed).field("export_dotenv", &self.export_dotenv);
        fields.field("shell", &self.shell).field("timeout", &self.timeout).field("agent", &self.agent).finish()
    }
}
