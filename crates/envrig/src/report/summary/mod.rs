//! A short, true and stable description of the host, for a model's prompt.
//!
//! [`tools`] finds the programs, [`versions`] asks them, and [`project`] reads the folder's own files.

mod plain_version;
mod project;
mod redact;
mod render;
mod system;
mod tools;
mod versions;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

pub use project::{ProjectFacts, VirtualenvFacts};
pub use render::SummaryFormat;
use tools::Tools;
use versions::Query;

use crate::cache::layer::Layer;
use crate::model::error::{Diagnostic, Result};
use crate::model::pattern::Pattern;
use crate::project::scope;
use crate::project::trust::{TrustRecord, Verdict};
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::rig::Rig;
use crate::settings::SummarySettings;
use crate::sys::paths::canonical;

const TOOLS: &[&str] = &[
    "bun", "cargo", "cc", "deno", "docker", "dotnet", "git", "go", "java", "make", "node", "npm", "php", "python3",
    "rg", "ruby", "uv",
];
/// Tools that work, or change the shell, only as its functions.
const TOOL_FUNCTIONS: &[&str] =
    &["chruby", "conda", "mamba", "micromamba", "module", "nodenv", "nvm", "pyenv", "rbenv", "rvm", "sdk", "workon"];
/// Reported only where a start-up file or the project sets them: the launch's values differ between launchers.
const VARIABLES: &[&str] = &["EDITOR", "GOPATH", "JAVA_HOME", "LANG", "PAGER", "TZ", "VIRTUAL_ENV", "VISUAL"];
/// These differ from one session to the next, so a wildcard leaves them out. A part may be anywhere in the name.
const PER_SESSION: &[&str] = &[
    "PID",
    "_ID",
    "SOCK",
    "TTY",
    "TERM",
    "TMP",
    "TEMP",
    "RUNTIME_DIR",
    "DISPLAY",
    "DBUS_",
    "SSH_",
    "TMUX",
    "MULTISHELL",
    "ENVRIG_",
    "DIRENV_",
    "SHLVL",
    "PWD",
    "SESSION",
    "STARTUP",
    "JOURNAL_",
    "COLUMNS",
    "LINES",
];
const LONGEST_VALUE: usize = 200;

/// The host as a model should know it. It is the same for as long as the host is, and holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The facts. `None` if the settings switch the summary off or override it.
    pub host: Option<HostFacts>,
    /// The text that the settings give in place of the facts.
    pub override_text: Option<String>,
    /// From resolving the environment. They are no part of the text.
    pub diagnostics: Vec<Diagnostic>,
    /// As [`Environment::wants_refresh`].
    pub wants_refresh: bool,
}

/// The facts of a [`Summary`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostFacts {
    /// The system's name and version.
    pub os: String,
    /// The processor's architecture.
    pub arch: String,
    /// The user's shell.
    pub shell: Option<ShellFacts>,
    /// The name of the shell that runs a [command line](Rig::command_line), if that is another one: `cmd` on Windows.
    pub command_shell: Option<String>,
    /// Each tool that is installed, with the line in which it tells its version.
    pub tools: BTreeMap<String, Option<String>>,
    /// The allowed variables, with `[redacted]` for what looks secret.
    pub variables: BTreeMap<String, String>,
    /// What the project's files say of its tools, if anything.
    pub project: Option<ProjectFacts>,
}

/// The shell of a [`HostFacts`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShellFacts {
    /// Such as `zsh`.
    pub name: String,
    /// Its file, with `~` for the home folder.
    pub path: String,
    /// Such as `5.9`.
    pub version: Option<String>,
    /// The well-known tools that are its functions, such as `nvm`. Only a [command line](Rig::command_line) has them.
    pub functions: Vec<String>,
}

impl fmt::Debug for HostFacts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("HostFacts");
        fields.field("os", &self.os).field("arch", &self.arch).field("shell", &self.shell).field("tools", &self.tools);
        fields.field("variables", &self.variables.keys()).field("project", &self.project).finish()
    }
}

impl Rig {
    /// Describes the host, with the tools that the environment of `folder` finds.
    ///
    /// ```no_run
    /// let summary = envrig::Rig::from_process()?.summary(".", &envrig::Options::new())?;
    /// let system_prompt = summary.appended_to("You are a coding agent.");
    /// # Ok::<(), envrig::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`resolve_with`](Self::resolve_with).
    pub fn summary(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Summary> {
        let at_launch = crate::resolve::LiveSettings::load(&self.0)?;
        if let Some(summary) = without_facts(&at_launch.at_launch.environment) {
            return Ok(Summary { diagnostics: at_launch.warnings.take(), ..summary });
        }
        let environment = self.resolve_with(folder, options)?;
        let facts = || Summary { host: Some(self.host(&environment, options)), ..Summary::default() };
        let summary = without_facts(&environment.settings.environment).unwrap_or_else(facts);
        Ok(Summary { wants_refresh: environment.wants_refresh(), diagnostics: environment.diagnostics, ..summary })
    }

    fn host(&self, environment: &Environment, options: &Options) -> HostFacts {
        let (places, settings) = (self.0.places(), &environment.settings.environment);
        let home = &places.home;
        let folders = if options.no_project { Vec::new() } else { scope::folders(&environment.folder, home) };
        let project = project::read(&folders, &environment.vars);
        let moved = environment.layers.first().and_then(|shell| shell.diff()?.state_folder.as_deref());
        let decision = scope::decision(&folders, &TrustRecord::new(places, moved));
        let allowed = matches!(decision, Some((_, Verdict::Allowed))).then_some(project.stamp);
        let tools = Tools::new(environment, self.0.launch(), home, allowed);

        let names: Vec<&str> =
            settings.tools.as_ref().map_or(TOOLS.to_vec(), |tools| tools.iter().map(String::as_str).collect());
        let (names, mut queries): (Vec<&str>, Vec<Query>) =
            tools.find(&names).into_iter().map(|(name, file)| (name, Query { file, is_shell: false })).unzip();
        let shell = self.shell(environment).filter(|file| tools.may_run(file));
        queries.extend(shell.clone().map(|file| Query { file, is_shell: true }));
        let os = system::name();
        let mut versions = versions::of(&queries, &os, places, &tools).into_iter();
        let name_of = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let command_shell = name_of(&crate::resolve::command_line::shell_for_lines(&self.0, environment));
        HostFacts {
            command_shell: shell.as_deref().filter(|shell| name_of(shell) != command_shell).map(|_| command_shell),
            arch: std::env::consts::ARCH.to_owned(),
            os,
            tools: names.into_iter().map(str::to_owned).zip(&mut versions).collect(),
            shell: shell.map(|file| ShellFacts {
                name: name_of(&file),
                functions: tool_functions(environment),
                path: with_tilde(file.as_os_str(), home),
                version: versions.next().flatten(),
            }),
            variables: variables(environment, settings.variables.as_deref(), home),
            project: project.facts,
        }
    }

    /// The shell whose prompt the user sees, in its real folder: `/bin` and `/usr/bin` must give one text.
    fn shell(&self, environment: &Environment) -> Option<PathBuf> {
        let file = crate::resolve::command_line::shell_for_lines(&self.0, environment);
        Some(canonical(file.parent()?).ok()?.join(file.file_name()?)).filter(|file| file.is_file())
    }
}

fn tool_functions(environment: &Environment) -> Vec<String> {
    let saved = environment.layers.first().and_then(Layer::diff).filter(|diff| diff.state.is_some());
    let defined = saved.map(|diff| diff.details().functions).unwrap_or_default();
    TOOL_FUNCTIONS.iter().filter(|tool| defined.iter().any(|name| name == *tool)).map(|&tool| tool.into()).collect()
}

fn without_facts(settings: &SummarySettings) -> Option<Summary> {
    let override_text = settings.override_text.clone().filter(|_| settings.enabled);
    (!settings.enabled || override_text.is_some()).then(|| Summary { override_text, ..Summary::default() })
}

/// A statement that repeats the launch's value counts too. No trace is waited for.
fn is_set_by_a_layer(environment: &Environment, name: &str) -> bool {
    environment.layers.iter().any(|layer| {
        layer.changes.iter().any(|change| change.name == name && change.applies())
            || layer.known_details().statements.iter().any(|(other, _)| other == name)
    })
}

fn variables(environment: &Environment, allowed: Option<&[Pattern]>, home: &Path) -> BTreeMap<String, String> {
    let is_allowed = |name: &str| match allowed {
        None => VARIABLES.contains(&name) && is_set_by_a_layer(environment, name),
        Some(patterns) if patterns.iter().any(|pattern| pattern.as_str() == name) => true,
        Some(patterns) => {
            let is_steady =
                name != "PATH" && !name.starts_with('_') && !PER_SESSION.iter().any(|part| name.contains(part));
            is_steady && patterns.iter().any(|pattern| pattern.matches(name))
        }
    };
    let all = || environment.vars().filter_map(|(name, value)| Some((name.to_str()?, value)));
    let holds_a_named_secret = |text: &str| {
        let secrets = all()
            .filter(|(name, value)| value.len() >= 6 && redact::is_secret_name(name) && !Path::new(value).exists());
        secrets.filter_map(|(_, value)| value.to_str()).any(|secret| text.contains(secret))
    };
    let shown = |(name, value): (&str, &OsStr)| {
        let text = value.to_string_lossy();
        let is_secret = redact::is_secret_name(name) || redact::is_secret_value(&text) || holds_a_named_secret(&text);
        (
            name.to_owned(),
            if is_secret { redact::REDACTED.to_owned() } else { cut(&with_tilde(value, home), LONGEST_VALUE) },
        )
    };
    all().filter(|(name, _)| is_allowed(name)).map(shown).collect()
}

fn with_tilde(text: &OsStr, home: &Path) -> String {
    let (text, home) = (text.to_string_lossy(), home.to_string_lossy());
    match text == home {
        true => "~".to_owned(),
        false if home.len() > 1 => {
            text.replace(&format!("{home}{}", std::path::MAIN_SEPARATOR), &format!("~{}", std::path::MAIN_SEPARATOR))
        }
        false => text.into_owned(),
    }
}

/// The text without control characters or colour codes, and cut short.
fn one_line(text: &str, longest: usize) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let after_codes =
        pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest));
    let plain: String = first.into_iter().chain(after_codes).collect();
    cut(plain.replace(char::is_control, " ").trim(), longest)
}

fn cut(text: &str, longest: usize) -> String {
    match text.chars().count() > longest {
        true => text.chars().take(longest - 1).chain(['…']).collect(),
        false => text.to_owned(),
    }
}
