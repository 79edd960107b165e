//! The `hooks` layer of one call: whether the user's folder hooks run, where, and their record.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::lookup::{Found, Kind, Lookup, Mode};
use super::options::Options;
use super::policy::{Needs, State};
use super::{Base, Context, saved};
use crate::cache::Run;
use crate::cache::layer::Layer;
use crate::inputs::Aspect;
use crate::login::hooks::{Destination, Visitor};
use crate::model::error::{Diagnostic, Result};
use crate::model::folder_use::{FolderUse, Sought};
use crate::model::own::MARKER;
use crate::project::hooks::{self, Find, PlannedHooks};
use crate::project::plan::{ProjectPlan, is_disabled};
use crate::project::scope;
use crate::project::trust::Verdict;

/// What the user's shell would find in one project.
pub(crate) struct Prospect<'a> {
    /// Nearest first.
    pub folders: Vec<&'a Path>,
    pub found: Vec<Find>,
    /// The nearest decision, and its place in `folders`.
    pub decision: Option<(usize, Verdict)>,
    usage: &'a FolderUse,
    by_hooks: Sought,
    starts_differently: bool,
    is_provisional: bool,
}

impl<'a> Prospect<'a> {
    /// `None` where the shell has no interest in the folder. It runs nothing of the project's.
    pub fn of(context: &Context, base: &'a Base, folder: &'a Path, mode: Mode) -> Result<Option<Self>> {
        let Some(shell) = base.shell.layer.diff() else { return Ok(None) };
        let Some(usage) = &shell.folder_use else { return Ok(None) };
        let home = &context.places().home;
        let folders = scope::folders(folder, home);
        let mut found = hooks::find(&folders, &usage.at_start, home);
        if folders.is_empty() || found.is_empty() && !usage.has_hooks {
            return Ok(None);
        }
        let starts_differently = !found.is_empty();
        let (mut by_hooks, mut is_provisional) = (usage.by_hooks.clone(), false);
        // A record with PATH alone has no hooks to run. If they matter, the call asks for the rest.
        if usage.has_hooks && !shell.path_only {
            let key = format!("survey-{:016x}", usage.id);
            let survey = look_up(context, base, key, mode, &|visitor| visitor.survey())?;
            is_provisional = survey.is_none();
            if let Some(learnt) = survey.as_ref().and_then(|it| it.stored.record.diff.folder_use.as_ref()) {
                // `.venv/bin/activate` says more than `.venv` does.
                by_hooks.names.retain(|name| !learnt.by_hooks.names.iter().any(|other| other.starts_with(name)));
                by_hooks.names.extend_from_slice(&learnt.by_hooks.names);
                by_hooks.is_every_folder = learnt.by_hooks.is_every_folder;
            }
        }
        for find in hooks::find(&folders, &by_hooks, home) {
            found.extend(found.iter().all(|known| known.path != find.path).then_some(find));
        }
        found.sort_by_key(|find| find.depth);
        let trust = base.trust_record(context);
        let mut decision = scope::decision(&folders, &trust);
        // An allowed subfolder with nothing of its own shares the result of the allowed project around it.
        while let Some((at, Verdict::Allowed)) = decision
            && found.first().is_some_and(|nearest| nearest.depth > at)
            && let Some((further, Verdict::Allowed)) = scope::decision(&folders[at + 1..], &trust)
        {
            decision = Some((at + 1 + further, Verdict::Allowed));
        }
        Ok(Some(Self { folders, found, decision, usage, by_hooks, starts_differently, is_provisional }))
    }

    fn planned(self, allowed: usize) -> PlannedHooks {
        let nearest = if self.by_hooks.is_every_folder { Some(0) } else { self.found.first().map(|find| find.depth) };
        PlannedHooks {
            folders: self.folders[nearest.unwrap_or(allowed).min(allowed)..=allowed]
                .iter()
                .map(PathBuf::from)
                .collect(),
            names: [&self.by_hooks.names[..], &self.usage.at_start.names].concat(),
            repeats_start_up: self.starts_differently,
            id: self.usage.id,
            is_provisional: self.is_provisional,
        }
    }
}

/// Adds the hooks to `plan` if they may run, or else the warning that they would have acted.
pub(super) fn add_to(
    mut plan: ProjectPlan,
    context: &Context,
    base: &Base,
    folder: &Path,
    options: &Options,
    mode: Mode,
) -> Result<ProjectPlan> {
    if options.no_hooks || is_disabled(&base.settings, Layer::HOOKS) {
        return Ok(plan);
    }
    let Some(prospect) = Prospect::of(context, base, folder, mode)? else { return Ok(plan) };
    let (at, verdict) = prospect.decision.unzip();
    if verdict == Some(Verdict::Denied) {
        return Ok(plan);
    }
    match (hooks::warning(&prospect.found, &prospect.folders, verdict), at) {
        (Some(warning), _) => plan.diagnostics.push(warning),
        (None, Some(at)) if verdict == Some(Verdict::Allowed) => plan.hooks = Some(prospect.planned(at)),
        (None, _) => {}
    }
    Ok(plan)
}

pub(super) fn obtain(context: &Context, base: &Base, planned: &PlannedHooks, mode: Mode) -> Result<Option<Found>> {
    let key = format!("{}-{:016x}", Layer::HOOKS, xxh3_64(&planned.identity()));
    let PlannedHooks { folders, names, repeats_start_up, .. } = planned;
    let destination = Destination { folders, names, repeats_start_up: *repeats_start_up };
    let found = look_up(context, base, key, mode, &|visitor| visitor.layer(&destination))?;
    Ok(found.map(|found| if planned.is_provisional { Found { state: State::Stale, ..found } } else { found }))
}

fn look_up(
    context: &Context,
    base: &Base,
    key: String,
    mode: Mode,
    visit: &dyn Fn(&Visitor) -> Run,
) -> Result<Option<Found>> {
    let Some((shell, usage)) = base.shell.layer.diff().and_then(|it| Some((it, it.folder_use.as_ref()?))) else {
        return Ok(None);
    };
    let kind = Kind::Project(&base.settings);
    let lookup = Lookup { context, layer: Layer::HOOKS, kind, key, env: &base.env, needs: Needs::All };
    lookup.obtain(mode, &mut |_| {
        let (places, settings) = (context.places(), &*base.settings);
        let load = |state: &_| crate::login::saved::load(state, &places.runtime);
        let Ok(Some(state)) = saved::use_or_renew(context, shell, settings, &load) else {
            let message = "your shell's hooks did not run, because its functions could not be saved";
            return Run {
                failure: Some(Diagnostic::warning("hooks-failed", message)),
                never_started: true,
                ..Run::default()
            };
        };
        let read = base.shell.layer.inputs().filter(|(_, aspect)| *aspect == Aspect::Content);
        let start_up_files = read.map(|(file, _)| file).collect();
        let mut env = base.env.clone();
        env.remove(MARKER);
        visit(&Visitor { state, usage, launch: &base.launch, env: &env, start_up_files, places, settings })
    })
}
