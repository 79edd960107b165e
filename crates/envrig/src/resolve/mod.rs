//! The way of the data: launch, shell, project, deny patterns, the caller's options.
//!
//! [`resolve`] takes those steps. [`nesting`] tells what an outer call has applied already. [`base`] and [`stack`]
//! obtain the shell's and the project's layers, each through a [`lookup`] that follows the [`policy`]. A run's
//! [`renewal`] makes the next record, [`storage`] keeps it, and the `tracer` completes it. [`fold`] turns the layers
//! into an [`Environment`]. A [`command_line`] runs in one, may `follow` a `cd` to another, and may leave its changes in
//! a [`session`].

mod base;
pub(crate) mod command_line;
mod context;
pub(crate) mod environment;
mod fold;
#[cfg(unix)]
pub(crate) mod follow;
#[cfg(unix)]
pub(crate) mod hooks;
mod lookup;
mod mise_files;
pub(crate) mod nesting;
pub(crate) mod options;
mod other_path;
mod policy;
pub(crate) mod powershell;
#[cfg(unix)]
mod relay;
mod renewal;
#[cfg(unix)]
mod restored;
#[cfg(unix)]
mod saved;
pub(crate) mod session;
#[cfg(unix)]
pub(crate) mod session_end;
mod settings;
mod shell_layer;
mod stack;
pub(crate) mod storage;
#[cfg(unix)]
mod tracer;
#[cfg(windows)]
mod windows_layer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use base::Base;
pub use context::Progress;
pub(crate) use context::{Context, OnProgress};
use environment::Environment;
use fold::Rules;
pub(crate) use lookup::Mode;
use nesting::{Additions, Inherited, Marker};
use options::Options;
use policy::Needs;
pub(crate) use policy::State;
pub(crate) use settings::LiveSettings;
use shell_layer::Use;
use stack::{ProjectContext, Stack};

use crate::cache::layer::{self, Layer};
use crate::model::error::{Diagnostic, Result};
use crate::model::own::{LOG, MARKER};
use crate::model::pattern::first_match;
use crate::model::vars::Vars;
use crate::project::plan::ProjectPlan;
use crate::sys::{paths, scratch};

pub(crate) fn resolve(context: &Context, folder: &Path, options: &Options, mode: Mode) -> Result<Environment> {
    options.check()?;
    // A current folder that was deleted has no name and no project. A command can still run in it.
    let folder = match paths::absolute_folder(&paths::expand_tilde(folder, &context.places().home)) {
        Err(_) if folder == Path::new(".") => folder.to_owned(),
        found => found?,
    };
    let call = Call { context, folder, options, mode, live: LiveSettings::load_with(context, options.settings())? };
    if call.folder.is_relative() && !options.no_project {
        call.live.warnings.borrow_mut().push(folder_is_gone());
    }

    let mut inherited = Inherited::of(context);
    let (mut base, mut plan) = call.shell_and_plan(&inherited, options.needs())?;
    if let Some(stack) = call.outer_project(&inherited, &base, plan.as_ref()) {
        return call.pass_through(&inherited, base, plan, stack);
    }
    // What the outer project hid and is lost may be the shell's, which can be asked again.
    if inherited.loss.is_some() && inherited.outer.take().is_some() {
        (base, plan) = call.shell_and_plan(&inherited, options.needs())?;
    }
    // Providers run on every value, even if the caller wants only some.
    if options.needs() != Needs::All && base.may_lack_values() && call.project(&base).runs_any(plan.as_ref()) {
        (base, plan) = call.shell_and_plan(&inherited, Needs::All)?;
    }
    let stack = Stack::obtain(&call.project(&base), plan.as_ref())?;
    call.apply(inherited, base, plan, stack)
}

/// One call of [`resolve`].
struct Call<'a> {
    context: &'a Context,
    folder: PathBuf,
    options: &'a Options,
    mode: Mode,
    live: LiveSettings,
}

impl Call<'_> {
    /// The shell layer, and which providers may run on it. There is no plan for a call that leaves the project out.
    fn shell_and_plan(&self, inherited: &Inherited, needs: Needs) -> Result<(Base, Option<ProjectPlan>)> {
        let base = Base::obtain(self.context, inherited, &self.live, needs, self.mode)?;
        if self.options.no_project || self.folder.is_relative() || scratch::is_inside_a_probe(self.context.launch()) {
            return Ok((base, None));
        }
        let (home, trust) = (&self.context.places().home, base.trust_record(self.context));
        let plan = ProjectPlan::new(&self.folder, home, &base.env, &base.settings, &trust, &|file| {
            base.shell.layer.has_read(file)
        });
        #[cfg_attr(windows, expect(unused_mut, reason = "no hooks run there"))]
        let mut plan = mise_files::add_to(plan, self.context, &base, self.mode)?;
        #[cfg(unix)]
        hooks::add_to(&mut plan, self.context, &base, &self.folder, self.options, self.mode);
        Ok((base, Some(plan)))
    }

    fn project<'a>(&'a self, base: &'a Base) -> ProjectContext<'a> {
        ProjectContext { context: self.context, folder: &self.folder, base, options: self.options, mode: self.mode }
    }

    /// The project's layers, if an outer call has applied these very ones and none of their inputs has changed.
    fn outer_project(&self, inherited: &Inherited, base: &Base, plan: Option<&ProjectPlan>) -> Option<Stack> {
        let outer = inherited.outer.as_ref()?;
        if base.shell.usage == Use::Apply || outer.project != Some(identity_of(plan)) {
            return None;
        }
        Stack::reused(&self.project(base), plan, outer)
    }

    fn rules<'a>(&'a self, base: &'a Base) -> Rules<'a> {
        let launch = self.context.launch();
        let is_alias = |pwd: &&_| **pwd != self.folder && paths::canonical(pwd).is_ok_and(|real| real == self.folder);
        let folder_alias = launch.get("PWD").filter(is_alias);
        Rules {
            launch,
            options: self.options,
            deny: &base.deny,
            folder: &self.folder,
            folder_alias,
            warnings: &self.live.warnings,
        }
    }

    /// The launch has every layer already. It stays as it is, with what the outer caller has changed since.
    fn pass_through(
        &self,
        inherited: &Inherited,
        mut base: Base,
        plan: Option<ProjectPlan>,
        mut stack: Stack,
    ) -> Result<Environment> {
        let mut layers = self.take_layers(&mut base, &mut stack);
        let (rules, mut vars) = (self.rules(&base), Vars::clone(&inherited.launch));
        rules.keep_launch_values(&mut vars);
        stack.env = vars.clone();
        let named_files = stack.named_files(&self.project(&base))?;
        let passed = rules.passed(&stack.env, named_files.as_ref());
        let vars = rules.finish(vars, named_files, passed, &mut layers);
        Ok(self.answer(vars, layers, base, plan, stack))
    }

    /// Folds the layers onto the launch, and leaves a marker for nested calls.
    fn apply(
        &self,
        inherited: Inherited,
        mut base: Base,
        plan: Option<ProjectPlan>,
        mut stack: Stack,
    ) -> Result<Environment> {
        let named_files = stack.named_files(&self.project(&base))?;
        let mut layers = self.take_layers(&mut base, &mut stack);
        let rules = self.rules(&base);
        let below = if base.shell.usage == Use::Apply && self.options.keeps_any() {
            layer::fold(&inherited.clean, &layers[..1])
        } else {
            base.env.clone()
        };
        // That copy of the variables goes before the next is made.
        let passed = rules.passed(&std::mem::take(&mut stack.env), named_files.as_ref());
        let mut vars = layer::fold(&below, &layers[1..]);
        rules.keep_launch_values(&mut vars);
        let added = below.changes_to(&vars);
        let mut vars = rules.finish(vars, named_files, passed, &mut layers);

        let store = &self.context.cache.store;
        let additions = Additions::note(added, &below, &vars, store, &base.settings, &base.deny);
        let marker = self.marker(&base, plan.as_ref(), &stack, additions);
        // With no copy of the variables left, the last change is made in place.
        drop((below, std::mem::take(&mut base.env)));
        let is_overridden = self.options.overrides.iter().any(|(name, _)| name == MARKER);
        if !is_overridden && first_match(&base.deny, MARKER.as_ref()).is_none() {
            vars.set(MARKER, marker.to_value());
        }
        self.live.warnings.borrow_mut().extend(inherited.loss);
        Ok(self.answer(vars, layers, base, plan, stack))
    }

    /// The shell's layer and then the project's, less the changes that the caller has ruled out.
    fn take_layers(&self, base: &mut Base, stack: &mut Stack) -> Vec<Layer> {
        let mut layers = vec![std::mem::replace(&mut base.shell.layer, Layer::new(Layer::SHELL, Vec::new()))];
        layers.append(&mut stack.layers);
        let rules = self.rules(base);
        for layer in &mut layers {
            rules.hold_back(layer);
        }
        layers
    }

    fn marker(&self, base: &Base, plan: Option<&ProjectPlan>, stack: &Stack, additions: Additions) -> Marker {
        // A nested call may pass the environment through only if it holds the layers whole.
        if self.options.narrows() {
            return Marker { additions, ..Marker::default() };
        }
        Marker {
            records: base.shell.record.iter().chain(stack.records.iter().flatten()).cloned().collect(),
            project: stack.records.is_some().then(|| identity_of(plan)),
            additions,
        }
    }

    fn answer(
        &self,
        vars: Vars,
        layers: Vec<Layer>,
        base: Base,
        plan: Option<ProjectPlan>,
        stack: Stack,
    ) -> Environment {
        let mut diagnostics = self.live.warnings.take();
        diagnostics.extend(base.shell.diagnostics);
        diagnostics.extend(plan.into_iter().flat_map(|plan| plan.diagnostics));
        diagnostics.extend(stack.diagnostics);
        let state = base.shell.state.max(stack.state);
        tracing::debug!(target: LOG, folder = ?self.folder, layers = layers.len(), ?state, "resolved");
        Environment {
            folder: self.folder.clone(),
            received: Arc::clone(&self.context.received),
            vars,
            layers,
            path_source: base.shell.source,
            diagnostics,
            state,
            settings: base.settings,
            settings_file: base.moved_settings.unwrap_or_else(|| self.context.places().settings.clone()),
            options: self.options.clone(),
            session: None,
        }
    }
}

fn folder_is_gone() -> Diagnostic {
    Diagnostic::warning("folder-gone", "the current folder no longer exists, so no project is loaded")
        .with_fix("Change to another folder, or name one with -C")
}

fn identity_of(plan: Option<&ProjectPlan>) -> u64 {
    plan.map_or(0, ProjectPlan::identity)
}
