//! From options to a shell that is ready to start: which one, with what, and how its layers reach it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::delivery::PaneFolder;
use super::layers::{self, LayerSender, LayerStatus};
use super::records::{self, Records};
use super::variables::{self, Given};
use super::{PaneOptions, TerminalKind};
use crate::cache::layer;
use crate::host::shells::Real;
use crate::host::{Host, Identity, shells};
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::model::vars::Vars;
use crate::project;
use crate::project::scope;
use crate::project::trust::{TrustRecord, Verdict};
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::resolve::{Mode, State, resolve};
use crate::rig::Rig;
use crate::shell::pane::PaneContext;
use crate::shell::{ShellCommand, pane};

/// The longest wait for a layer that is not cached. After that the layer comes late.
const BRIEFLY: Duration = Duration::from_secs(1);

/// A pane's shell, ready to be started.
pub(super) struct PreparedShell {
    pub program: PathBuf,
    pub start: ShellCommand,
    pub env: Vars,
    pub folder: PathBuf,
    pub id: String,
    pub identity: Option<Identity>,
    /// `None` without integration.
    pub private: Option<PaneFolder>,
    pub status: LayerStatus,
    /// Warnings for the terminal, from a shell that has no script to print them.
    pub banner: String,
}

impl PreparedShell {
    pub fn new(host: &Host, options: &PaneOptions, terminal: TerminalKind) -> Result<Self> {
        let (shell, mut warnings) = ChosenShell::choose(&host.rig, options)?;
        require_access(&shell.base.folder)?;
        let given = variables::given(host, options, &shell.base.settings, &mut warnings)?;
        let steps = Steps { host, options, terminal, shell, given };

        let mut env = steps.starting_env();
        let (start, private) = steps.arguments(&env, &mut warnings);
        let cached = steps.cached_layers(&env, private.is_some())?;
        let is_loading = cached.is_none() && steps.expects_layers(&env);
        match &private {
            Some(private) => steps.send_first_records(private, &warnings, is_loading)?,
            None => steps.apply_before_start(cached.as_ref(), is_loading, &mut env, &mut warnings),
        }
        let banner = steps.banner(&warnings, private.is_some());
        let needs_signal = private.is_some() && steps.support().is_some_and(|support| support.needs_signal());
        let status = LayerStatus::new(warnings, cached.is_none(), needs_signal);
        steps.send_layers(cached, &env, private.as_ref(), &status)?;
        for (name, value) in &start.injected {
            env.set(name, value);
        }

        let Steps { shell: ChosenShell { program, base, .. }, given: Given { id, identity, .. }, .. } = steps;
        Ok(Self { program, start, env, folder: base.folder, id, identity, private, status, banner })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.start.arguments).env_clear().envs(self.env.iter()).current_dir(&self.folder);
        #[cfg(unix)]
        if let Some(argv0) = &self.start.argv0 {
            std::os::unix::process::CommandExt::arg0(&mut command, argv0);
        }
        command
    }

    pub fn cannot_start(&self, error: io::Error) -> Error {
        Error::new(ErrorKind::Io, format!("cannot start the shell {}: {error}", bytes::shown(&self.program)))
    }
}

struct ChosenShell {
    program: PathBuf,
    is_login: bool,
    /// The environment in which it was found, without the project.
    base: Environment,
}

impl ChosenShell {
    /// The login shell is known without its layer. Any other may be on a PATH that is not cached yet.
    fn choose(rig: &Rig, options: &PaneOptions) -> Result<(Self, Vec<Diagnostic>)> {
        let folder = options.folder.as_ref().unwrap_or(&rig.0.places().home);
        let no_project = Options::new().project(false);
        let (shell, warnings) = Self::within(rig, resolve(&rig.0, folder, &no_project, Mode::Cached)?, options);
        if shell.base.state != State::Stale || shell.is_login && warnings.is_empty() {
            return Ok((shell, warnings));
        }
        Ok(Self::within(rig, rig.resolve_with(folder, &no_project.deadline(BRIEFLY))?, options))
    }

    fn within(rig: &Rig, base: Environment, options: &PaneOptions) -> (Self, Vec<Diagnostic>) {
        let (machine, mut warnings) = (Real::new(rig, &base), Vec::new());
        let setting = base.settings.terminal.shell.as_deref();
        let program = shells::choose(&machine, options.shell.as_deref(), setting, &mut warnings);
        (Self { is_login: shells::is_login_shell(&machine, &program), program, base }, warnings)
    }
}

/// The steps of [`PreparedShell::new`], in their order, and what they share.
struct Steps<'a> {
    host: &'a Host,
    options: &'a PaneOptions,
    terminal: TerminalKind,
    shell: ChosenShell,
    given: Given,
}

impl Steps<'_> {
    fn starting_env(&self) -> Vars {
        let (rig, ChosenShell { program, is_login, base }) = (&self.host.rig, &self.shell);
        // A login shell makes the shell layer itself. On top of that layer it would double PATH, and skip guarded work.
        let launch = layers::launch_of(rig);
        let mut env = if *is_login { launch.clone() } else { layer::fold(&launch, &base.layers) };
        // So does the PowerShell whose profile is in that layer, on top of the registry.
        #[cfg(windows)]
        if base
            .layers
            .iter()
            .flat_map(|it| it.known_details().shells)
            .any(|it| it.as_os_str().eq_ignore_ascii_case(program))
        {
            env = crate::login::windows::Reading::of_the_registry(&launch, &rig.0.places().home).env;
        }
        variables::scrub(&self.host.contract, &mut env, self.terminal);
        env.retain(|name, _| !layers::deny_patterns(rig, base).any(|pattern| pattern.matches(name)));
        if cfg!(unix) {
            env.set("HOME", &rig.0.places().home);
            env.set("PWD", &base.folder);
            if *is_login || env.non_empty("SHELL").is_none() {
                env.set("SHELL", program);
            }
        }
        #[cfg(unix)]
        crate::sys::account::supply_name_and_locale(&mut env);
        for (name, value) in self.given.vars.iter() {
            env.set(name, value);
        }
        env
    }

    /// How to start the shell, and the folder with its script if it gets the integration.
    fn arguments(&self, env: &Vars, warnings: &mut Vec<Diagnostic>) -> (ShellCommand, Option<PaneFolder>) {
        let ChosenShell { program, is_login, base } = &self.shell;
        let shell_options = self.options.shell_options.as_ref().unwrap_or(&base.settings.terminal.options);
        match self.integrate(env, shell_options) {
            Ok(Some((start, private))) => return (start, Some(private)),
            Ok(None) => {}
            Err(error) => {
                let message = format!("{} opens without shell integration: {error}", bytes::shown(program));
                warnings.push(Diagnostic::warning("no-integration", message));
            }
        }
        (pane::plain(program, *is_login, shell_options), None)
    }

    fn integrate(&self, env: &Vars, shell_options: &[String]) -> io::Result<Option<(ShellCommand, PaneFolder)>> {
        let Some(support) = self.support() else { return Ok(None) };
        let private = PaneFolder::create(&self.host.rig.0.places().runtime)?;
        let start = support.start(&PaneContext {
            program: &self.shell.program,
            login: self.shell.is_login,
            options: shell_options,
            env,
            folder: private.path(),
            prefix: self.host.contract.prefix(),
            machine_name: &super::osc::machine_name(),
            has_identity: self.given.identity.is_some(),
        })?;
        Ok(start.map(|start| (start, private)))
    }

    fn cached_layers(&self, env: &Vars, is_integrated: bool) -> Result<Option<Environment>> {
        let (rig, folder) = (&self.host.rig, &self.shell.base.folder);
        // Whoever asks for a shell in their own terminal types a command for the project next. A shell without
        // integration cannot take the layers later.
        let waits = self.terminal == TerminalKind::Callers || !is_integrated && !self.options.no_integration;
        if waits && self.has_project(env) {
            rig.resolve_with(folder, &self.wanted().deadline(BRIEFLY))?;
        }
        rig.cached(folder, &self.wanted())
    }

    /// What the shell does at its first prompt, whether or not the layers are ready by then.
    fn send_first_records(&self, private: &PaneFolder, warnings: &[Diagnostic], is_loading: bool) -> Result<()> {
        let mut first = self.records();
        first.deny(layers::deny_patterns(&self.host.rig, &self.shell.base));
        if self.options.shows_warnings && self.terminal == TerminalKind::New {
            first.warn(warnings);
        }
        if self.options.shows_warnings && !self.options.hides_loading && is_loading {
            first.say_loading();
        }
        if is_loading {
            first.await_layers();
        }
        private.send_first(&first.bytes).map_err(cannot_prepare)
    }

    /// A shell without integration can take the layers only before its start-up files.
    fn apply_before_start(
        &self,
        cached: Option<&Environment>,
        is_loading: bool,
        env: &mut Vars,
        warnings: &mut Vec<Diagnostic>,
    ) {
        if let Some(cached) = cached {
            layers::apply_project(cached, env, &self.records().filter());
            warnings.extend_from_slice(cached.diagnostics());
        } else if is_loading && !self.options.no_integration {
            let message = "this shell has no integration, so it lacks the layers that were not ready when it opened";
            warnings.push(Diagnostic::warning("layers-not-ready", message).with_fix("The next pane will have them"));
        }
    }

    fn banner(&self, warnings: &[Diagnostic], is_integrated: bool) -> String {
        if !self.options.shows_warnings || is_integrated && self.terminal == TerminalKind::New {
            return String::new();
        }
        warnings.iter().map(|warning| records::warning(&self.host.contract, warning) + "\n").collect()
    }

    /// Hands the layers to the shell: now if they are cached, else from a thread once they are ready.
    fn send_layers(
        &self,
        cached: Option<Environment>,
        env: &Vars,
        private: Option<&PaneFolder>,
        status: &LayerStatus,
    ) -> Result<()> {
        let sender = LayerSender {
            rig: self.host.rig.clone(),
            records: self.records(),
            started_with: self.lacks_shell_layer().then(|| env.clone()),
            shows_warnings: self.options.shows_warnings,
            private: private.map(|private| private.path().to_owned()),
            status: status.clone(),
        };
        match cached {
            Some(_) if private.is_none() => {}
            Some(cached) => sender.send(Ok(cached)),
            None => {
                let (rig, folder, wanted) = (self.host.rig.clone(), self.shell.base.folder.clone(), self.wanted());
                super::spawn(move || sender.send(rig.resolve_with(folder, &wanted))).map_err(cannot_prepare)?;
            }
        }
        Ok(())
    }

    fn has_project(&self, env: &Vars) -> bool {
        if self.options.no_project {
            return false;
        }
        if !self.host.rig.0.providers.is_empty() || self.has_files(env, project::TOOLS) {
            return true;
        }
        // Only mise can tell whether it has files of other names here.
        let has_mise = || project::call::find_program("mise", &self.shell.base.vars).is_some();
        (self.needs_hooks() || has_mise()) && self.is_allowed()
    }

    fn has_files(&self, env: &Vars, tools: &[&'static dyn project::Tool]) -> bool {
        project::has_files(&self.shell.base.folder, &self.host.rig.0.places().home, env, tools)
    }

    fn is_allowed(&self) -> bool {
        let places = self.host.rig.0.places();
        let moved = self.shell.base.layers.first().and_then(|layer| layer.diff()?.state_folder.as_deref());
        let folders = scope::folders(&self.shell.base.folder, &places.home);
        matches!(scope::decision(&folders, &TrustRecord::new(places, moved)), Some((_, Verdict::Allowed)))
    }

    /// Whether the user has folder hooks that the pane's shell would not run as it starts.
    fn needs_hooks(&self) -> bool {
        let Some(shell) = self.shell.base.layers.first().and_then(|layer| layer.diff()) else { return false };
        shell.folder_use.is_some() && !self.runs_the_hooks_itself()
    }

    fn runs_the_hooks_itself(&self) -> bool {
        let Some(shell) = self.shell.base.layers.first().and_then(|layer| layer.diff()) else { return false };
        let is_this_one = |probed: &std::path::PathBuf| probed.file_name() == self.shell.program.file_name();
        shell.folder_use.as_ref().is_some_and(|it| it.all_run_at_start)
            && shell.details().shells.iter().any(is_this_one)
    }

    fn lacks_shell_layer(&self) -> bool {
        !self.shell.is_login && self.shell.base.state == State::Stale
    }

    /// Whether a command could miss anything while the layers are not cached.
    fn expects_layers(&self, env: &Vars) -> bool {
        self.lacks_shell_layer() || self.has_project(env)
    }

    fn support(&self) -> Option<&'static dyn pane::PaneSupport> {
        if self.options.no_integration { None } else { pane::of(&self.shell.program) }
    }

    fn records(&self) -> Records {
        let by_regex = self.support().is_some_and(|support| support.matches_by_regex());
        Records::new(&self.host.contract, &self.given.vars, by_regex)
    }

    fn wanted(&self) -> Options {
        let mut options = Options::new().project(!self.options.no_project);
        // The project's virtualenv gives way to one that a hook activates, so then the hooks' result must be known.
        options.no_hooks = self.runs_the_hooks_itself() && !self.has_files(&Vars::default(), &[&project::venv::Venv]);
        options
    }
}

/// Else the shell would be blamed for a folder that cannot be entered.
fn require_access(folder: &Path) -> Result<()> {
    match folder.join(".").metadata() {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::invalid(format!("cannot use the folder {}: {error}", bytes::shown(folder)))),
    }
}

fn cannot_prepare(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot prepare the pane: {error}"))
}
