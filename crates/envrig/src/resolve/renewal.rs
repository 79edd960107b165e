//! Making a layer's next record from a run and from the record before it.
//!
//! A run that no changed input has caused is a check. What it finds changed, no input showed. If it fails, the last
//! good values stay.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::policy::{self, LONGEST_AGE};
use super::storage;
use crate::cache::Run;
use crate::cache::checks::{self, Checks, Part, PartKind, Restriction, Trace};
use crate::cache::diff::EnvDiff;
use crate::cache::fingerprints::{self, Wanted};
use crate::cache::record::{Failure, Record};
use crate::cache::store::Store;
use crate::inputs::absence::{self, Checker};
use crate::inputs::file::{Basis, Check};
use crate::inputs::{Aspect, PathFingerprint, redact, variables};
use crate::model::error::Diagnostic;
use crate::model::own::LOG;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::sys::{clock, privacy, sandbox};

/// The weightiest thing that has changed since the last run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Nothing,
    /// What is in a file that is no code.
    Data,
    /// Which files there are.
    Paths,
    Code,
}

pub(super) struct Renewal<'a> {
    store: &'a Store,
    layer: &'a str,
    env: &'a Vars,
    previous: Option<&'a Record>,
    is_the_shells: bool,
    changed: Vec<&'a PathFingerprint>,
    cause: Cause,
}

/// How a new result compares with the last.
#[derive(Default)]
struct Comparison {
    /// The values that differ, and those of them that are not new in each shell.
    all: Vec<Part>,
    unexpected: Vec<Part>,
    /// No such value differs, and no function or alias.
    is_the_same: bool,
}

impl<'a> Renewal<'a> {
    pub fn new(
        store: &'a Store,
        layer: &'a str,
        env: &'a Vars,
        previous: Option<&'a Record>,
        is_the_shells: bool,
    ) -> Self {
        let mut checker = Checker::default();
        let inputs = previous.into_iter().flat_map(|previous| &previous.paths);
        let changed: Vec<_> = inputs.filter(|input| checker.check(input) == Check::Changed).collect();
        let cause_of = |input: &&PathFingerprint| match input.dependency.aspect {
            _ if input.notes.is_code => Cause::Code,
            Aspect::Content if !input.was_absent() => Cause::Data,
            _ => Cause::Paths,
        };
        let cause = previous.map_or(Cause::Code, |_| changed.iter().map(cause_of).max().unwrap_or(Cause::Nothing));
        Self { store, layer, env, previous, is_the_shells, changed, cause }
    }

    /// Returns the record, and whether it holds for this call alone.
    pub fn run(&self, timeout: Duration, layer: &mut dyn FnMut(Duration) -> Run) -> (Record, bool) {
        let earlier = self.previous.map_or(&[][..], |previous| &previous.paths);
        let first = self.run_once(earlier, timeout, layer);
        let record = &first.0;
        let is_in_doubt = record.paths.iter().any(|input| input.notes.is_in_doubt);
        // A provider mostly makes files at its first run, which it then reads. A shell's caller waits for one start.
        if !is_in_doubt || self.is_the_shells || record.failure.is_some() || record.checks.may_pester {
            return first;
        }
        tracing::debug!(target: LOG, "an input changed during the run, so it is repeated");
        self.run_once(&record.paths, timeout, layer)
    }

    pub fn remove_what_is_replaced(&self, new: &Record) {
        let is_replaced = |old: &&Record| self.cause != Cause::Nothing || old.diff.changes != new.diff.changes;
        if let Some(old) = self.previous.filter(is_replaced) {
            storage::remove_replaced(self.store, old, &self.changed, new);
        }
    }

    fn run_once(
        &self,
        earlier: &[PathFingerprint],
        timeout: Duration,
        layer: &mut dyn FnMut(Duration) -> Run,
    ) -> (Record, bool) {
        let (began, clock) = (clock::dividing_moment(), Instant::now());
        let mut run = layer(timeout);
        run.cost.took = clock.elapsed();
        tracing::debug!(target: LOG, layer = self.layer, cost = ?run.cost, "ran a layer");
        if run.failure.is_none() {
            self.keep_emptied_values(&mut run);
        } else {
            self.keep_last_good_values(&mut run);
        }
        let comparison = self.compare(&mut run);
        let mut checks = self.checks_after(&run, &comparison, began);
        let paths = self.fingerprint(&mut run, &checks, &comparison, earlier);
        checks.restriction = self.restriction(&mut run, &paths);
        let mut record = Record {
            id: bytes::random_u64(),
            created: clock::nanoseconds(SystemTime::now()),
            env: run.inputs.variables.fingerprint(self.env),
            paths,
            checks,
            failure: run.failure.map(|diagnostic| Failure { diagnostic, timeout: timeout.as_millis() as u64 }),
            diff: run.diff,
        };
        if let Some(previous) = self.previous.filter(|_| self.cause <= Cause::Data && comparison.is_the_same) {
            self.carry_over(previous, &comparison, &mut record);
        }
        (record, run.never_started || run.is_fleeting)
    }

    /// What has changed since the last run, unless a person has edited it.
    pub fn cause_of_the_miss(&self) -> Option<String> {
        let input = self.changed.first().filter(|_| self.cause != Cause::Code)?;
        Some(format!("{} had changed", bytes::shown(input.path())))
    }

    /// Finds out whether this caller's limits may have shaped the run, and warns if they have.
    fn restriction(&self, run: &mut Run, paths: &[PathFingerprint]) -> Option<Restriction> {
        let unreadable = unreadable_input(paths, run.has_met_a_refusal).map(Path::to_owned);
        let is_confined = self.store.is_confined();
        if unreadable.is_some() || is_confined && run.has_met_a_refusal {
            let message = match &unreadable {
                Some(path) => format!(
                    "this program may not read {}, so the {} layer may lack values",
                    bytes::shown(path),
                    self.layer
                ),
                None => format!("a sandbox has refused the {} layer something, so it may lack values", self.layer),
            };
            let fix = "Give the program access, on macOS under Privacy & Security. Or run `envrig env` in a terminal, \
                whose result it then uses";
            run.diff.diagnostics.push(Diagnostic::warning("access-refused", message).with_fix(fix));
        }
        (unreadable.is_some() || is_confined).then_some(Restriction { unreadable })
    }

    /// The last record, if its values may stand in for those of a run that has failed.
    fn last_good(&self) -> Option<&'a Record> {
        let is_recent = |last: &&Record| policy::since(last.checks.confirmed) <= LONGEST_AGE;
        self.previous.filter(|last| !last.diff.fallback && !last.diff.path_only).filter(is_recent)
    }

    /// A provider whose files have changed has none: they may be broken for good, or no longer allowed.
    fn keep_last_good_values(&self, run: &mut Run) {
        match self.last_good().filter(|_| self.is_the_shells || self.cause == Cause::Nothing) {
            Some(last) => run.diff = EnvDiff { watched: run.diff.watched.take(), ..last.diff.clone() },
            None => run.diff.fallback = true,
        }
    }

    /// A value that turns empty though no input has changed comes from a vault that is locked, or out of reach.
    fn keep_emptied_values(&self, run: &mut Run) {
        let Some(last) = self.last_good().filter(|_| self.cause == Cause::Nothing) else { return };
        let mut names = Vec::new();
        for (name, value) in
            run.diff.changes.iter_mut().filter(|(_, value)| value.as_ref().is_some_and(|it| it.is_empty()))
        {
            let before =
                last.diff.changes.iter().find(|(other, _)| other == name).and_then(|(_, value)| value.as_ref());
            if let Some(before) = before.filter(|before| !before.is_empty()) {
                *value = Some(before.clone());
                names.push(bytes::shown(name));
            }
        }
        if !names.is_empty() {
            let message = format!("{} turned empty when the {} layer was checked", names.join(", "), self.layer);
            let fix = "Unlock or reconnect what it comes from. If it is meant to be empty, run `envrig reload`";
            run.failure = Some(Diagnostic::failure("value-turned-empty", message).with_fix(fix));
        }
    }

    fn compare(&self, run: &mut Run) -> Comparison {
        let Some(previous) = self.previous.filter(|it| !it.diff.fallback && !run.diff.fallback) else {
            return Comparison::default();
        };
        let all = checks::differences(&previous.diff, &run.diff);
        let mut unexpected = all.clone();
        unexpected.retain(|part| previous.checks.per_shell.binary_search(part).is_err());
        #[cfg(unix)]
        let is_code_the_same = crate::login::saved::reuse(
            previous,
            &mut run.diff,
            self.cause == Cause::Nothing,
            &self.store.places.runtime,
        );
        #[cfg(windows)]
        let is_code_the_same = true;
        Comparison { is_the_same: unexpected.is_empty() && is_code_the_same, all, unexpected }
    }

    fn checks_after(&self, run: &Run, comparison: &Comparison, began: SystemTime) -> Checks {
        let last = self.previous.map(|previous| previous.checks.clone()).unwrap_or_default();
        let mut checks = Checks {
            began: clock::nanoseconds(began),
            cost: run.cost.clone(),
            confirmed: if run.failure.is_some() { last.confirmed } else { clock::nanoseconds(began) },
            failures: if run.failure.is_none() {
                0
            } else if self.cause == Cause::Nothing {
                last.failures + 1
            } else {
                1
            },
            launch: variables::hash_of_all(self.env),
            ..last.clone()
        };
        if self.cause == Cause::Code {
            (checks.may_pester, checks.caught) = (false, Vec::new());
        }
        // A hang is no dialog, and is tried again as any failure is.
        checks.may_pester |= run.cost.may_pester() && (run.failure.is_none() || run.cost.ran_a_password_manager);
        if run.failure.is_none() && self.previous.is_some_and(|previous| !previous.diff.path_only) {
            checks.per_shell.retain(|part| part.kind != PartKind::Exported || comparison.all.contains(part));
        }
        // After a reboot many values are new for no other reason.
        if self.cause == Cause::Nothing && self.previous.is_some_and(|previous| !previous.diff.path_only) {
            checks.caught.extend(comparison.unexpected.iter().filter(|part| !last.caught.contains(part)).cloned());
        }
        checks.trace = self.next_trace(run, &checks, &last, comparison);
        checks
    }

    fn next_trace(&self, run: &Run, checks: &Checks, last: &Checks, comparison: &Comparison) -> Trace {
        let has_origins = self.previous.is_some_and(|previous| !previous.diff.path_only);
        let has_caught_more = self.is_the_shells && checks.caught.len() > last.caught.len();
        match last.trace {
            _ if run.failure.as_ref().is_some_and(|it| it.code() != "value-turned-empty") => Trace::Needless,
            Trace::Done if self.cause <= Cause::Data && comparison.is_the_same && has_origins => Trace::Done,
            // For any shell, a second start tells which values are new in each.
            _ if !run.can_be_traced && !has_caught_more => Trace::Needless,
            Trace::Done | Trace::OnRequest if self.cause <= Cause::Data && comparison.is_the_same => Trace::OnRequest,
            _ if !self.is_the_shells || checks.may_pester => Trace::OnRequest,
            _ if self.cause != Cause::Code && last.has_left_a_process() => Trace::OnRequest,
            _ => Trace::Due,
        }
    }

    fn fingerprint(
        &self,
        run: &mut Run,
        checks: &Checks,
        comparison: &Comparison,
        earlier: &[PathFingerprint],
    ) -> Vec<PathFingerprint> {
        for epoch in self.store.epochs() {
            run.inputs.paths.add_edited(epoch);
        }
        let mut wanted: Vec<Wanted> = fingerprints::wanted(&run.inputs.paths, Basis::Run).collect();
        // A trace holds until the next one, and a failed run may not have got as far as the last.
        let is_kept =
            |input: &&PathFingerprint| input.notes.basis == Basis::Trace || run.failure.is_some() && !run.diff.fallback;
        let before = wanted.len();
        wanted.extend(earlier.iter().filter(is_kept).map(|input| Wanted {
            dependency: input.dependency.clone(),
            basis: input.notes.basis,
            is_code: input.notes.is_code,
            is_written: run.coarse_inputs.as_ref().is_some_and(|coarse| coarse.paths.is_written(input.path())),
        }));
        let keeps_any = wanted.len() > before;
        if let Some(previous) = self.previous.filter(|_| keeps_any) {
            run.inputs.variables.add_those_of(&previous.env);
        }
        let is_traced = keeps_any
            && self.cause <= Cause::Data
            && comparison.is_the_same
            && earlier.iter().all(|input| input.notes.basis != Basis::Text);
        if let Some(coarse) = run.coarse_inputs.take().filter(|_| !is_traced) {
            wanted.extend(fingerprints::wanted(&coarse.paths, Basis::Text));
            run.inputs.variables.append(coarse.variables);
        }
        let forgives = checks.trace == Trace::Due || checks.may_pester || run.failure.is_some();
        let mut paths = fingerprints::after_a_run(wanted, clock::from_nanoseconds(checks.began), earlier, forgives);
        if run.failure.is_none() {
            self.learn_noise(&mut paths, comparison, earlier);
        }
        complete(&mut paths, &run.diff, self.env, &self.store.places.home);
        paths
    }

    /// Counts the changes to a guessed input that have changed nothing. One that may have mattered counts again.
    fn learn_noise(&self, paths: &mut [PathFingerprint], comparison: &Comparison, earlier: &[PathFingerprint]) {
        for input in paths.iter_mut().filter(|input| input.notes.basis != Basis::Run && !input.notes.was_touched) {
            let Ok(at) = earlier.binary_search_by(|other| other.dependency.cmp(&input.dependency)) else { continue };
            if earlier[at].saw_the_same_as(input) {
                continue;
            }
            if !comparison.is_the_same && (self.cause == Cause::Nothing || !input.is_noise()) {
                input.notes.idle_changes = 0;
            } else if comparison.is_the_same && !input.notes.is_code {
                input.notes.idle_changes = input.notes.idle_changes.saturating_add(1);
            }
        }
    }

    /// Keeps what a run with the same result has no reason to replace.
    fn carry_over(&self, previous: &Record, comparison: &Comparison, record: &mut Record) {
        if let (Some(new), Some(old)) = (&mut record.diff.folder_use, &previous.diff.folder_use) {
            new.id = old.id;
            if record.checks.trace == Trace::Done {
                (new.at_start, new.all_run_at_start) = (old.at_start.clone(), old.all_run_at_start);
            }
        }
        if record.checks.trace == Trace::Done {
            record.diff.details = previous.diff.details.clone();
        }
        // Each shell may have a folder of its own on PATH. A new one would have every provider run again.
        let old_value = |name: &OsStr| previous.diff.changes.iter().find(|(other, _)| other == name)?.1.clone();
        let old_path = path_list::split(&old_value("PATH".as_ref()).unwrap_or_default());
        let own_entries = comparison.all.iter().filter(|part| part.name == "PATH");
        let own_entries: Vec<_> = own_entries.filter_map(|part| old_path.get(part.entry as usize)).collect();
        if self.cause != Cause::Nothing || own_entries.is_empty() || previous.diff.path_only {
            return;
        }
        let leads_there =
            |value: &OsString| Path::new(value).is_absolute() && own_entries.iter().any(|it| it.starts_with(value));
        for (name, value) in &mut record.diff.changes {
            *value = old_value(name).filter(|old| name == "PATH" || leads_there(old)).or(value.take());
        }
        record.paths.clone_from(&previous.paths);
    }
}

/// An input that the user may read, and this process may not.
pub(super) fn unreadable_input(paths: &[PathFingerprint], has_met_a_refusal: bool) -> Option<&Path> {
    let is_refused = |input: &&PathFingerprint| {
        // A guess, or a folder on PATH, is not worth a dialog.
        let was_read =
            has_met_a_refusal || input.notes.basis != Basis::Text && input.dependency.aspect == Aspect::Content;
        let look = || sandbox::refuses_to_read(input.path());
        if was_read { look() } else { privacy::without_asking(look) }
    };
    let first = |aspect: Aspect| paths.iter().filter(|input| input.dependency.aspect == aspect).find(is_refused);
    first(Aspect::Content).or_else(|| first(Aspect::Listing)).map(PathFingerprint::path)
}

/// Keeps values out of the paths, and makes the missing ones quick to check.
pub(super) fn complete(paths: &mut [PathFingerprint], diff: &EnvDiff, env: &Vars, home: &Path) {
    let found = diff.changes.iter().filter_map(|(_, value)| value.as_deref());
    let values: Vec<&OsStr> = found.chain(env.iter().map(|(_, value)| value)).collect();
    redact::hide_values(paths, &values);
    paths.sort_by(|one, other| one.dependency.cmp(&other.dependency));
    absence::tie_to_folders(paths, home);
}
