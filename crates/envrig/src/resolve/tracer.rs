//! The traced start that follows a plain one. It gives inputs and origins, and its values are only compared.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Context, renewal, storage};
use crate::cache::Run;
use crate::cache::checks::{self, Trace};
use crate::cache::fingerprints::{self, Capture};
use crate::cache::layer::{Layer, Traced};
use crate::cache::record::Record;
use crate::cache::store::Tier;
use crate::inputs::variables;
use crate::model::codec::{Blob, Codec};
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::sys::clock;

/// Tracing may be this many times as slow as a plain start.
pub(super) const SLOWNESS: u32 = 6;

/// Starts the shell as it was for a record, but traced.
type TracedStart = Box<dyn Fn(&Context, &Record) -> Run + Send>;

/// All that a traced start needs, whenever it comes.
pub(super) struct Tracer {
    pub context: Arc<Context>,
    pub key: String,
    pub env: Vars,
    pub settings: Arc<Settings>,
    pub start: TracedStart,
}

impl Tracer {
    /// Whether a caller that asks for origins would have this record traced. `asked` is when its call began.
    pub fn is_needed(record: &Record, asked: SystemTime) -> bool {
        // A dialog is never shown twice for one answer.
        let would_ask_again = record.checks.cost.has_waited() && record.created() >= asked;
        !matches!(record.checks.trace, Trace::Needless | Trace::Done) && !would_ask_again && !record.diff.path_only
    }

    pub fn when_asked(self, record: Arc<Record>) -> Arc<Traced> {
        Traced::by(move || self.run(record, true))
    }

    /// The launch of the record in `file` is gone. So this waits for the outer call's own trace, and else takes the
    /// origins from a start on this launch, of which nothing is stored.
    pub fn for_an_outer_call(self, file: String, record: Arc<Record>) -> Arc<Traced> {
        Traced::by(move || {
            let stored =
                self.with_lock(|| self.context.cache.store.read(Tier::Runtime, &file)).map(|stored| stored.record);
            stored.filter(|stored| stored.id == record.id && stored.checks.trace == Trace::Done).unwrap_or_else(|| {
                let mut traced = Record::clone(&record);
                traced.diff.details = (self.start)(&self.context, &record).diff.details;
                Arc::new(traced)
            })
        })
    }

    fn with_lock<T>(&self, work: impl FnOnce() -> T) -> T {
        let patience = self.settings.shell.timeout * SLOWNESS + Duration::from_secs(1);
        self.context.cache.with_lock(&format!("{}-trace", self.key), patience, work)
    }

    /// Traces the record's start-up, unless another caller does or has. Returns the record as it is then.
    pub fn run(&self, record: Arc<Record>, is_asked_for: bool) -> Arc<Record> {
        self.with_lock(|| {
            let record = self.stored(&record).filter(|stored| stored.id == record.id).unwrap_or(record);
            let is_wanted =
                if is_asked_for { record.checks.trace != Trace::Done } else { record.checks.trace == Trace::Due };
            if !is_wanted {
                return record;
            }
            let mut traced = Record::clone(&record);
            if record.checks.trace == Trace::Due {
                traced.checks.trace = Trace::Begun;
                self.store_in_place_of(&record, traced.clone());
            }
            let _waiting = is_asked_for.then(|| self.context.progress(Layer::SHELL));
            let began = clock::dividing_moment();
            let run = (self.start)(&self.context, &record);
            traced.checks.trace = if run.failure.is_some() { Trace::OnRequest } else { Trace::Done };
            if run.failure.is_none() {
                self.take_in(run, began, &mut traced);
            }
            self.store_in_place_of(&record, traced.clone());
            Arc::new(traced)
        })
    }

    /// The record that is now stored in the place of this one.
    fn stored(&self, record: &Record) -> Option<Arc<Record>> {
        let is_alike = |it: &Record| it.checks.restriction == record.checks.restriction && it.holds_for(&self.env);
        let variant = |tier| self.context.cache.store.variants(tier, &self.key).find(|it| is_alike(&it.record));
        let stored = variant(Tier::Memory).or_else(|| variant(Tier::Runtime));
        stored.map(|stored| stored.record).filter(|record| !record.diff.path_only)
    }

    /// A later run may have replaced the record meanwhile.
    fn store_in_place_of(&self, old: &Record, new: Record) {
        let may_store = old.checks.restriction.is_some() || !self.context.cache.store.is_confined();
        if may_store && self.stored(old).is_some_and(|stored| stored.created == old.created) {
            storage::keep(&self.context.cache.store, &self.key, &self.env, new, &self.settings);
        }
    }

    fn take_in(&self, mut run: Run, began: SystemTime, record: &mut Record) {
        let (known, mut details) = (record.diff.details(), run.diff.details());
        // The entries of PATH that are new in each shell stand in the same places.
        let path_of = |changes: &[(_, Option<std::ffi::OsString>)]| {
            let path = changes.iter().find(|(name, _): &&(std::ffi::OsString, _)| name == "PATH");
            crate::model::path_list::split(path.and_then(|(_, value)| value.as_deref()).unwrap_or_default())
        };
        let (own, traced) = (path_of(&record.diff.changes), path_of(&run.diff.changes));
        for (entry, _) in
            details.path_entries.iter_mut().filter(|(entry, _)| own.len() == traced.len() && !own.contains(entry))
        {
            if let Some(at) = traced.iter().position(|other| other == entry) {
                entry.clone_from(&own[at]);
            }
        }
        (details.aliases, details.functions, details.well_known) = (known.aliases, known.functions, known.well_known);
        record.diff.details = Blob(details.to_bytes());
        // The hooks' layer is traced for its origins alone.
        let Some(found) = &mut run.coarse_inputs else { return };
        let mut names = std::mem::take(&mut found.variables);
        names.append(std::mem::take(&mut run.inputs.variables));
        record.env = names.fingerprint(&self.env);

        let differences = checks::differences(&record.diff, &run.diff);
        let is_confirmed = differences.iter().all(|part| record.checks.per_shell.contains(part));
        let capture =
            Capture { paths: &record.paths, began: clock::from_nanoseconds(record.checks.began), is_confirmed };
        record.paths = fingerprints::after_a_trace(&capture, &run, began);
        renewal::complete(&mut record.paths, &run.diff, &self.env, &self.context.places().home);
        // Another launch may differ in a variable of which only this trace has told.
        let is_another_launch = !is_confirmed && record.checks.launch != variables::hash_of_all(&self.env);
        // Likewise, only the trace may show that an input was refused.
        let was_refused = record.checks.restriction.is_none()
            && renewal::unreadable_input(&record.paths, run.has_met_a_refusal).is_some();
        if is_another_launch || was_refused {
            record.paths.iter_mut().take(1).for_each(|input| input.notes.is_in_doubt = true);
        }
        if let (Some(own), Some(traced)) = (&mut record.diff.launch_path, &run.diff.launch_path) {
            own.unused.retain(|entry| traced.unused.contains(entry));
            own.programs = traced.programs.clone();
        }
        let checks = &mut record.checks;
        checks.per_shell = differences;
        checks.per_shell.extend(crate::login::saved::differences(
            &record.diff,
            &run.diff,
            &self.context.places().runtime,
        ));
        checks.per_shell.sort();
        checks.caught.retain(|part| !checks.per_shell.contains(part));
        checks.may_pester |= run.cost.ran_a_password_manager;
        if let (Some(own), Some(traced)) = (&mut record.diff.folder_use, run.diff.folder_use) {
            (own.at_start, own.all_run_at_start) = (traced.at_start, traced.all_run_at_start);
        }
    }
}
