//! The `hooks` layer of one call: whether the user's folder hooks run, where, and their record.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64;

use super::lookup::{Found, Kind, Lookup, Mode};
use super::options::Options;
use super::policy::Needs;
use super::tracer::{self, Tracer};
use super::{Base, Context, other_path, saved};
use crate::cache::Run;
use crate::cache::checks::Trace;
use crate::cache::layer::{Layer, Traced};
use crate::cache::record::Record;
use crate::login::hooks::Visitor;
use crate::login::unix::Login;
use crate::model::error::{Diagnostic, Result};
use crate::model::folder_use::Destination;
use crate::model::launchers;
use crate::model::own::MARKER;
use crate::model::vars::Vars;
use crate::project::hooks::{self, Find};
use crate::project::plan::{ProjectPlan, is_disabled};
use crate::project::scope;
use crate::project::trust::Verdict;
use crate::settings::Settings;

/// What the user's shell would find in one project.
pub(crate) struct Finds<'a> {
    /// Nearest first.
    pub folders: Vec<&'a Path>,
    pub found: Vec<Find>,
    /// The nearest decision, and its place in `folders`.
    pub decision: Option<(usize, Verdict)>,
    /// `None` if nothing would run there.
    destination: Option<Destination>,
}

impl<'a> Finds<'a> {
    /// `None` where the shell has no interest in the folder. It runs nothing of the project's.
    pub fn of(context: &Context, base: &Base, folder: &'a Path, mode: Mode) -> Option<Self> {
        let shell = base.shell.layer.record()?;
        let usage = shell.diff.folder_use.as_ref().filter(|usage| usage.has_hooks || !usage.at_start.is_empty())?;
        let folders = scope::folders(folder, &context.places().home);
        let mut found = hooks::find(&folders, &usage.at_start);
        if folders.is_empty() || found.is_empty() && !usage.has_hooks {
            return None;
        }
        let decision = scope::decision(&folders, &base.trust_record(context));
        let is_allowed = matches!(decision, Some((_, Verdict::Allowed)));
        // The text tells only what the start-up may look for. Where that is here, the trace decides.
        if !found.is_empty() && shell.checks.trace != Trace::Done {
            let asks_the_trace = mode == Mode::Refresh || is_allowed && mode != Mode::Cached;
            if asks_the_trace && !shell.checks.may_pester {
                let traced = base.shell.layer.traced_record().and_then(|record| record.diff.folder_use.as_ref());
                found = hooks::find(&folders, &traced.unwrap_or(usage).at_start);
            } else if !is_allowed && !shell.checks.may_pester {
                found.clear();
            }
        }
        let repeats_start_up = !found.is_empty();
        let destination = (usage.has_hooks || repeats_start_up).then(|| Destination {
            folders: folders.iter().map(PathBuf::from).collect(),
            repeats_start_up,
            id: usage.id,
        });
        for find in hooks::find(&folders, &usage.by_hooks) {
            found.extend(found.iter().all(|known| known.path != find.path).then_some(find));
        }
        found.sort_by_key(|find| find.depth);
        Some(Self { folders, found, decision, destination })
    }
}

/// Adds the hooks to `plan` if they may run, or else the warning that they would have acted.
pub(super) fn add_to(
    plan: &mut ProjectPlan,
    context: &Context,
    base: &Base,
    folder: &Path,
    options: &Options,
    mode: Mode,
) {
    if options.no_hooks || is_disabled(&base.settings, Layer::HOOKS) {
        return;
    }
    let Some(finds) = Finds::of(context, base, folder, mode) else { return };
    let verdict = finds.decision.map(|(_, verdict)| verdict);
    match hooks::warning(&finds.found, &finds.folders, verdict) {
        _ if verdict == Some(Verdict::Denied) => {}
        Some(warning) => plan.diagnostics.push(warning),
        None if verdict == Some(Verdict::Allowed) => plan.hooks = finds.destination,
        None => {}
    }
}

/// All that a run of the hooks needs, whenever it comes.
struct Visit {
    shell: Arc<Record>,
    launch: Vars,
    env: Vars,
    settings: Arc<Settings>,
    to: Destination,
    in_background: bool,
}

impl Visit {
    fn new(base: &Base, to: &Destination, in_background: bool) -> Option<Self> {
        let (shell, settings) = (Arc::clone(base.shell.layer.record()?), Arc::clone(&base.settings));
        Some(Self {
            shell,
            launch: base.launch.clone(),
            env: launchers::without_their_variables(&base.env),
            settings,
            to: to.clone(),
            in_background,
        })
    }

    fn run(&self, context: &Context, traced: bool) -> Run {
        let (places, mut settings) = (context.places(), Settings::clone(&self.settings));
        let load = |state: &_| crate::login::saved::load(state, &places.runtime);
        let state = saved::use_or_renew(context, &self.shell.diff, &settings, &load).ok().flatten();
        let Some((state, usage)) = state.zip(self.shell.diff.folder_use.as_ref()) else {
            let message = "your shell's hooks did not run, because its functions could not be saved";
            return Run {
                failure: Some(Diagnostic::warning("hooks-failed", message)),
                never_started: true,
                ..Run::default()
            };
        };
        let mut env = self.env.clone();
        env.remove(MARKER);
        settings.shell.timeout *= if traced { tracer::SLOWNESS } else { 1 };
        let login =
            Login { launch: &self.launch, places, settings: &settings, traced, in_background: self.in_background };
        let visitor = Visitor { login, state: &state, usage, env: &env, to: &self.to };
        if traced { visitor.origins() } else { visitor.layer() }
    }
}

fn key_of(to: &Destination) -> String {
    format!("{}-{:016x}", Layer::HOOKS, xxh3_64(&to.identity()))
}

pub(super) fn obtain(context: &Context, base: &Base, to: &Destination, mode: Mode) -> Result<Option<Found>> {
    let (kind, env) = (Kind::Project(&base.settings), launchers::without_their_variables(&base.env));
    let lookup = Lookup { context, layer: Layer::HOOKS, kind, key: key_of(to), env: &env, needs: Needs::All };
    other_path::obtain(&lookup, mode, &|env| match Visit::new(base, to, mode == Mode::Refresh) {
        Some(visit) => Visit { env: env.clone(), ..visit }.run(context, false),
        None => Run::default(),
    })
}

/// The traced start that gives the layer's lines. A start-up that may show a dialog is not repeated for those.
pub(super) fn trace_when_asked(
    context: &Context,
    base: &Base,
    to: &Destination,
    record: &Arc<Record>,
) -> Option<Arc<Traced>> {
    let shell = base.shell.layer.record()?;
    if record.diff.changes.is_empty()
        || shell.checks.cost.has_waited()
        || !Tracer::is_needed(record, SystemTime::UNIX_EPOCH)
    {
        return None;
    }
    let visit = Visit::new(base, to, false)?;
    let (env, settings) = (visit.env.clone(), Arc::clone(&visit.settings));
    let start = Box::new(move |context: &Context, _: &Record| visit.run(context, true));
    Some(
        Tracer { context: context.shared.upgrade()?, key: key_of(to), env, settings, start }
            .when_asked(Arc::clone(record)),
    )
}
