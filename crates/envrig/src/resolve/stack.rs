//! The project's layers in order, each on top of those below, and each cached by its own inputs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::lookup::{Found, Kind, LAST_GOOD, Lookup, Mode};
use super::nesting::Marker;
use super::options::Options;
use super::policy::{self, Caller, Needs, State};
use super::{Base, Context, other_path};
use crate::cache::layer::Layer;
use crate::cache::store::Stored;
use crate::model::bytes::{self, shown};
use crate::model::error::{Diagnostic, Error, Result};
use crate::model::own::MARKER;
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{launchers, path_list};
use crate::project::app::Placed;
use crate::project::call::{Call, ProviderInput};
use crate::project::dotenv::Dotenv;
use crate::project::plan::{PlannedProvider, ProjectPlan, is_disabled};
use crate::project::{Below, Tool};
use crate::sys::paths;

/// A provider's program takes these from the shell layer alone: they choose its code, or what it trusts.
const FROM_THE_SHELL: &str = "LD_* DYLD_* GCONV_PATH GLIBC_TUNABLES BASH_ENV ENV BASH_FUNC_* SHELLOPTS BASHOPTS PS4 \
    HOME USERPROFILE APPDATA LOCALAPPDATA XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME \
    DIRENV_* MISE_* __MISE_* NIX_CONFIG NIX_CONF_DIR NIX_USER_CONF_FILES";

/// What the project's layers have to work with.
pub(super) struct ProjectContext<'a> {
    pub context: &'a Context,
    pub folder: &'a Path,
    pub base: &'a Base,
    pub options: &'a Options,
    pub mode: Mode,
}

enum Source<'a> {
    #[cfg(unix)]
    Hooks(&'a crate::model::folder_use::Destination),
    BuiltIn(&'a PlannedProvider),
    App(&'a Placed),
}

impl Source<'_> {
    fn name(&self) -> &str {
        match self {
            #[cfg(unix)]
            Self::Hooks(_) => Layer::HOOKS,
            Self::BuiltIn(planned) => planned.tool.name(),
            Self::App(placed) => &placed.name,
        }
    }

    /// What the names of its records start with.
    fn family(&self, folder: &Path) -> String {
        match self {
            Self::App(placed) => format!("app{:016x}", xxh3_64(&[placed.name.as_bytes(), bytes::of(folder)].join(&0))),
            _ => self.name().to_owned(),
        }
    }
}

impl<'a> ProjectContext<'a> {
    pub fn runs_any(&self, plan: Option<&'a ProjectPlan>) -> bool {
        !self.sources(plan).is_empty() || plan.is_some_and(|plan| plan.is_provisional)
    }

    /// Whether `env` already has what a provider would activate, or something that outranks it.
    fn is_superseded(&self, source: &Source, env: &Vars) -> bool {
        let below = Below { env, shell_env: &self.base.env, shell: &self.base.shell.layer };
        matches!(source, Source::BuiltIn(planned) if planned.tool.is_superseded(&planned.folder, &below))
    }

    /// Lowest first. Without a plan, no provider runs, not even the app's.
    fn sources(&self, plan: Option<&'a ProjectPlan>) -> Vec<Source<'a>> {
        let Some(plan) = plan else { return Vec::new() };
        let mut sources = Vec::new();
        #[cfg(unix)]
        sources.extend(plan.hooks.iter().map(Source::Hooks));
        for layer in Layer::ANCHORS {
            sources.extend(plan.providers.iter().filter(|planned| planned.tool.name() == layer).map(Source::BuiltIn));
            for placed in &self.context.providers {
                if placed.anchor == layer && !is_disabled(&self.base.settings, &placed.name) {
                    sources.push(Source::App(placed));
                }
            }
        }
        sources
    }

    fn input(&self, layer: &'a str, env: &'a Vars) -> ProviderInput<'a> {
        ProviderInput {
            layer,
            folder: self.folder,
            files: &[],
            left_out: &[],
            env,
            shell: &self.base.env,
            places: self.context.places(),
            timeout: self.base.settings.providers.timeout,
        }
    }

    /// The record of one provider that runs on `env`.
    fn obtain(&self, source: &'a Source, env: &'a Vars, mode: Mode) -> Result<Option<Found>> {
        #[cfg(unix)]
        if let Source::Hooks(planned) = source {
            return super::hooks::obtain(self.context, self.base, planned, mode);
        }
        let mut input = self.input(source.name(), env);
        let (mut identity, mut set_below) = (Vec::new(), Vec::<OsString>::new());
        if let Source::BuiltIn(planned) = source {
            (input.folder, input.files, input.left_out) = (&planned.folder, &planned.files, &planned.left_out);
            identity = planned.identity();
            if planned.tool.reads_any_variable() {
                let changed = launchers::without_their_variables(self.context.launch())
                    .changes_to(env)
                    .into_iter()
                    .map(|(name, _)| name);
                set_below.extend(changed.filter(|name| name != MARKER && name != "PATH"));
                identity.extend(set_below.iter().map(bytes::of).collect::<Vec<_>>().join(&0));
            }
        }
        let lookup = Lookup {
            context: self.context,
            layer: source.name(),
            kind: Kind::Project(&self.base.settings),
            key: format!("{}-{:016x}", source.family(self.folder), xxh3_64(&identity)),
            env,
            needs: Needs::All,
        };
        other_path::obtain(&lookup, mode, &|env| {
            let mut call = Call::new(ProviderInput { env, ..input });
            for name in &set_below {
                call.inputs.variables.add(bytes::of(name));
            }
            let outcome = match source {
                Source::BuiltIn(planned) => planned.tool.load(&mut call),
                Source::App(placed) => placed.load(&mut call),
                #[cfg(unix)]
                Source::Hooks(_) => Ok(()),
            };
            call.finish(outcome)
        })
    }
}

pub(super) struct Stack {
    pub layers: Vec<Layer>,
    pub diagnostics: Vec<Diagnostic>,
    /// The worst of the layers'.
    pub state: State,
    /// The file and id of each layer's record, unless one has none.
    pub records: Option<Vec<(String, u64)>>,
    /// What the next layer runs on.
    pub env: Vars,
}

impl Stack {
    fn empty(project: &ProjectContext) -> Self {
        let (layers, diagnostics) = (Vec::new(), Vec::new());
        Self { layers, diagnostics, state: State::Fresh, records: Some(Vec::new()), env: project.base.env.clone() }
    }

    /// The layers that an outer call applied, if none of their inputs has changed and none is due to run again.
    pub fn reused(project: &ProjectContext, plan: Option<&ProjectPlan>, outer: &Marker) -> Option<Self> {
        let mut stack = Self::empty(project);
        let settings = &project.base.settings;
        for source in project.sources(plan) {
            if project.is_superseded(&source, &stack.env) {
                continue;
            }
            let stored = outer.unchanged_record(&source.family(project.folder), &project.context.cache)?;
            let caller = Caller {
                needs: Needs::All,
                is_strict: false,
                is_for_a_provider: true,
                timeout: settings.providers.timeout,
            };
            if policy::state_when_nested(&stored.record, caller, settings, &project.context.cache.store) != State::Fresh
            {
                return None;
            }
            stack.push(&source, stored, None, project);
        }
        Some(stack)
    }

    pub fn obtain(project: &ProjectContext, plan: Option<&ProjectPlan>) -> Result<Self> {
        let mut stack = Self::empty(project);
        if plan.is_some_and(|plan| plan.is_provisional) {
            (stack.state, stack.records) = (State::Stale, None);
        }
        for source in project.sources(plan) {
            if !project.is_superseded(&source, &stack.env) {
                stack.add(&source, project)?;
            }
        }
        Ok(stack)
    }

    fn add(&mut self, source: &Source, project: &ProjectContext) -> Result<()> {
        let mut env = self.env.clone();
        env.remove(MARKER);
        if matches!(source, Source::BuiltIn(planned) if !planned.tool.runs_in_process()) {
            take_from_the_shell(&mut env, &project.base.env);
            env = launchers::without_their_variables(&env);
        }
        let is_held = project.options.never_evaluates_nix && source.name() == Layer::NIX;
        let found = project.obtain(source, &env, if is_held { Mode::Cached } else { project.mode })?;
        let state = found.as_ref().map_or(State::Stale, |found| found.state);
        if !is_held {
            self.state = self.state.max(state);
        } else if let (State::Stale, Source::BuiltIn(planned)) = (state, source) {
            self.diagnostics.push(nix_is_stale(&planned.folder, found.is_some()));
        }
        let Some(found) = found else {
            self.records = None;
            return Ok(());
        };
        let below = self.env.clone();
        self.push(source, found.stored, Some(&env), project);
        self.compose_withheld_lists(&below, &env);
        Ok(())
    }

    /// `below` is what the layer was asked for. An outer call's layer has none.
    fn push(
        &mut self,
        source: &Source,
        Stored { record, file, .. }: Stored,
        below: Option<&Vars>,
        project: &ProjectContext,
    ) {
        self.diagnostics.extend_from_slice(&record.diff.diagnostics);
        if let Some(failure) = record.failure.as_ref().map(|failure| failure.diagnostic.clone()) {
            self.diagnostics.push(if record.diff.fallback { failure } else { failure.and(LAST_GOOD) });
        }
        match &mut self.records {
            Some(records) if !file.is_empty() => records.push((file, record.id)),
            _ => self.records = None,
        }
        let traced = match source {
            #[cfg(unix)]
            Source::Hooks(to) => super::hooks::trace_when_asked(project.context, project.base, to, &record),
            _ => None,
        };
        let mut layer = Layer::from_record(source.name(), record).with_trace(traced);
        if let Some(below) = below {
            other_path::adapt(&mut layer, below);
        }
        layer.deny(&project.base.deny);
        layer.apply_to(&mut self.env);
        self.layers.push(layer);
    }

    /// A provider that adds to `LD_LIBRARY_PATH` did not see the entries of the project's lower layers. They stay.
    fn compose_withheld_lists(&mut self, below: &Vars, seen: &Vars) {
        for change in self.layers.last_mut().into_iter().flat_map(|layer| &mut layer.changes) {
            let (Some(value), Some(hidden)) = (&mut change.value, below.get(&change.name)) else { continue };
            if bytes::of(&change.name).ends_with(b"_PATH") && seen.get(&change.name) != Some(hidden) {
                let visible = path_list::split(seen.get(&change.name).unwrap_or_default());
                let mut entries = path_list::split(value);
                entries.retain(|entry| !entry.as_os_str().is_empty());
                let at = entries.iter().position(|entry| visible.contains(entry)).unwrap_or(entries.len());
                entries.splice(at..at, path_list::added(&visible, path_list::split(hidden)));
                *value = path_list::join(&entries);
                self.env.set(&change.name, value.clone());
            }
        }
    }

    /// The layer of the files that the caller names. They need no permission, and are read at every call.
    pub fn named_files(&mut self, project: &ProjectContext) -> Result<Option<Layer>> {
        if project.options.dotenv.is_empty() {
            return Ok(None);
        }
        let whole = |file: &PathBuf| project.folder.join(paths::expand_tilde(file, &project.context.places().home));
        let files: Vec<PathBuf> = project.options.dotenv.iter().map(whole).collect();
        let mut call = Call::new(ProviderInput { files: &files, ..project.input(Layer::DOTENV_OPTION, &self.env) });
        Dotenv.load(&mut call).map_err(|failure| Error::invalid(failure.to_string()))?;
        let run = call.finish(Ok(()));
        self.diagnostics.extend_from_slice(&run.diff.diagnostics);
        let mut layer = Layer::from_run(Layer::DOTENV_OPTION, run);
        layer.deny(&project.base.deny);
        Ok(Some(layer))
    }
}

fn take_from_the_shell(env: &mut Vars, shell: &Vars) {
    for (name, value) in env.changes_to(shell) {
        if is_listed(FROM_THE_SHELL, &name) {
            env.put(name, value);
        }
    }
}

fn nix_is_stale(folder: &Path, has_result: bool) -> Diagnostic {
    let state = if has_result { "is out of date, and its last result is used" } else { "has not been evaluated yet" };
    Diagnostic::warning("nix-stale", format!("the Nix shell of {} {state}", shown(folder)))
        .with_fix("`envrig env` or `envrig run` there evaluates it")
}
