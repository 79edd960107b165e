//! From options to a shell that is ready to start: which one, with what, and how its layers reach it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::delivery::PaneFolder;
use super::records::Records;
use super::{PaneOptions, delivery, records, variables};
use crate::cache::layer;
use crate::host::shells::Real;
use crate::host::{Host, Identity, shells};
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::project;
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::resolve::{Mode, State, resolve};
use crate::rig::Rig;
use crate::shell::pane::PaneContext;
use crate::shell::{ShellCommand, pane};

/// The longest wait for a layer that is not cached. After that the layer comes late.
const BRIEFLY: Duration = Duration::from_secs(1);

pub(super) type Diagnostics = Arc<Mutex<Vec<Diagnostic>>>;

pub(super) struct Plan {
    pub program: PathBuf,
    pub start: ShellCommand,
    pub env: Vars,
    pub folder: PathBuf,
    pub id: String,
    pub identity: Option<Identity>,
    /// `None` without integration.
    pub private: Option<PaneFolder>,
    pub diagnostics: Diagnostics,
}

/// The shell for a pane, and the environment without the project in which it was found.
struct Choice {
    base: Environment,
    program: PathBuf,
    login: bool,
    warnings: Vec<Diagnostic>,
}

impl Choice {
    fn within(rig: &Rig, base: Environment, options: &PaneOptions) -> Self {
        let (machine, mut warnings) = (Real::new(rig, &base), Vec::new());
        let setting = base.settings.terminal.shell.as_deref();
        let program = shells::choose(&machine, options.shell.as_deref(), setting, &mut warnings);
        Self { login: shells::is_login_shell(&machine, &program), program, warnings, base }
    }

    fn make(rig: &Rig, options: &PaneOptions) -> Result<Self> {
        let (folder, no_project) =
            (options.folder.as_ref().unwrap_or(&rig.0.places().home), Options::new().project(false));
        let choice = Self::within(rig, resolve(&rig.0, folder, &no_project, Mode::Cached)?, options);
        if choice.base.state != State::Stale || choice.login && choice.warnings.is_empty() {
            return Ok(choice);
        }
        Ok(Self::within(rig, rig.resolve_with(folder, &no_project.deadline(BRIEFLY))?, options))
    }
}

impl Plan {
    pub fn new(host: &Host, options: &PaneOptions, has_own_terminal: bool) -> Result<Self> {
        let (rig, contract) = (&host.rig, &host.contract);
        let Choice { base, program, login, mut warnings } = Choice::make(rig, options)?;
        let given = variables::given(host, options, &base.settings, &mut warnings)?;
        // A login shell makes the shell layer itself. On top of that layer it would double PATH, and skip guarded work.
        let mut env = if login { rig.0.launch().clone() } else { layer::fold(rig.0.launch(), &base.layers) };
        variables::scrub(contract, &mut env, has_own_terminal);
        env.retain(|name, _| !deny_patterns(rig, &base).any(|pattern| pattern.matches(name)));
        let folder = base.folder.clone();
        if cfg!(unix) {
            env.set("HOME", &rig.0.places().home);
            env.set("PWD", &folder);
            if login || env.non_empty("SHELL").is_none() {
                env.set("SHELL", &program);
            }
        }
        for (name, value) in given.vars.iter() {
            env.set(name, value);
        }

        let shell_options = options.shell_options.as_ref().unwrap_or(&base.settings.terminal.options);
        let shell = pane::of(&program).filter(|_| !options.no_integration);
        let integrated = shell.map(|shell| {
            let private = PaneFolder::create(&rig.0.places().runtime)?;
            let start = shell.start(&PaneContext {
                program: &program,
                login,
                options: shell_options,
                env: &env,
                folder: private.path(),
                prefix: contract.prefix(),
                machine_name: &super::osc::machine_name(),
                has_identity: given.identity.is_some(),
            })?;
            Ok::<_, std::io::Error>(start.zip(Some(private)))
        });
        let integrated = integrated.transpose().unwrap_or_else(|error| {
            let message = format!("{} opens without shell integration: {error}", bytes::shown(&program));
            warnings.push(Diagnostic::warning("no-integration", message));
            None
        });
        let (start, private) = integrated.flatten().unzip();
        let start = start.unwrap_or_else(|| pane::plain(&program, login, shell_options));

        let records = || Records::new(contract, &given.vars, shell.is_some_and(|shell| shell.matches_by_regex()));
        let wanted = Options::new().project(!options.no_project);
        // Whoever asks for a shell in their own terminal types a command for the project next.
        if !has_own_terminal && !options.no_project && project::has_files(&folder, &rig.0.places().home, &env) {
            rig.resolve_with(&folder, &wanted.clone().deadline(BRIEFLY))?;
        }
        let cached = rig.cached(&base.folder, &wanted)?;
        let late = Late {
            rig: rig.clone(),
            records: records(),
            started_with: (!login && base.state == State::Stale).then(|| env.clone()),
            shows_warnings: options.shows_warnings,
            private: private.as_ref().map(|private| private.path().to_owned()),
            diagnostics: Diagnostics::default(),
        };
        if private.is_some() {
            let mut first = records();
            first.deny(deny_patterns(rig, &base));
            first.warn(if options.shows_warnings && has_own_terminal { &warnings } else { &[] });
            private.iter().try_for_each(|private| private.send_first(&first.bytes)).map_err(cannot_prepare)?;
        } else if let Some(cached) = &cached {
            // Such a shell can take the layers only before its start-up files.
            apply_project(cached, &mut env, &records().filter());
            warnings.extend_from_slice(cached.diagnostics());
        } else if !options.no_integration {
            let message = "this shell has no integration, so it lacks the layers that were not cached when it opened";
            warnings.push(Diagnostic::warning("layers-not-ready", message).with_fix("The next pane will have them"));
        }
        if options.shows_warnings && !has_own_terminal {
            for warning in warnings.iter() {
                eprintln!("{}", records::warning(contract, warning));
            }
        }
        let diagnostics = Arc::clone(&late.diagnostics);
        *diagnostics.lock().unwrap_or_else(PoisonError::into_inner) = warnings;
        match cached {
            Some(_) if private.is_none() => {}
            Some(cached) => late.deliver(Ok(cached)),
            None => {
                let (rig, folder) = (rig.clone(), base.folder.clone());
                super::spawn(move || late.deliver(rig.resolve_with(folder, &wanted))).map_err(cannot_prepare)?;
            }
        }
        for (name, value) in start.injected.iter() {
            env.set(name, value);
        }
        Ok(Self { program, start, env, folder, id: given.id, identity: given.identity, private, diagnostics })
    }

    pub fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.start.arguments).env_clear().envs(self.env.iter()).current_dir(&self.folder);
        #[cfg(unix)]
        if let Some(argv0) = &self.start.argv0 {
            std::os::unix::process::CommandExt::arg0(&mut command, argv0);
        }
        command
    }

    pub fn cannot_start(&self, error: std::io::Error) -> Error {
        Error::new(ErrorKind::Io, format!("cannot start the shell {}: {error}", bytes::shown(&self.program)))
    }
}

/// What is needed to hand a running shell its layers.
struct Late {
    rig: Rig,
    records: Records,
    /// For a pane that lacks the shell layer too.
    started_with: Option<Vars>,
    shows_warnings: bool,
    private: Option<PathBuf>,
    diagnostics: Diagnostics,
}

impl Late {
    fn deliver(mut self, resolved: Result<Environment>) {
        let mut found = match &resolved {
            Ok(environment) => environment.diagnostics.clone(),
            Err(error) => vec![Diagnostic::failure("layers-failed", error.to_string())],
        };
        if let Ok(environment) = &resolved {
            for env in self.started_with.iter() {
                self.records.late_shell_layer(environment, env);
            }
            self.records.project(environment, self.rig.0.launch());
            self.records.deny(deny_patterns(&self.rig, environment));
        }
        self.records.warn(if self.shows_warnings { &found } else { &[] });
        // Held while sending, so that whoever sees the shell take the layers also sees their diagnostics.
        let mut diagnostics = self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = self.private.filter(|_| !self.records.bytes.is_empty())
            && let Err(error) = delivery::send_layers(&folder, self.records.bytes)
        {
            found.push(Diagnostic::failure("layers-failed", format!("cannot hand the shell its layers: {error}")));
        }
        diagnostics.extend(found);
    }
}

fn deny_patterns<'a>(rig: &'a Rig, environment: &'a Environment) -> impl Iterator<Item = &'a Pattern> {
    rig.0.deny.iter().chain(&environment.settings.shell.deny)
}

fn apply_project(environment: &Environment, env: &mut Vars, may_change: &dyn Fn(&std::ffi::OsStr) -> bool) {
    let changes = environment.layers.iter().filter(|layer| records::is_project(layer)).flat_map(|layer| &layer.changes);
    for it in changes.filter(|it| it.applies() && may_change(&it.name)) {
        env.put(&it.name, it.value.as_ref());
    }
}

fn cannot_prepare(error: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot prepare the pane: {error}"))
}
