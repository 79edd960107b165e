//! What one start tells beyond its values: inputs, origins, aliases and functions.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use bstr::ByteSlice;

use super::attempt::Ending;
use super::syntax;
use super::{Probe, ShellSpec, Started, Verdict, guard};
use crate::model::error::Diagnostic;
use crate::model::origin::{Location, Statement};
use crate::model::vars::Vars;
use crate::model::{bytes, deny, path_list};
use crate::shell::probe::ScriptContext;
use crate::shell::trace::inputs::{Facts, InputFinder, Subject};
use crate::shell::trace::timeline::Timeline;
use crate::shell::trace::{Step, origins, partial, relocate};

impl Probe<'_> {
    pub(super) fn read(&mut self, spec: &ShellSpec, started: &Started) -> Verdict {
        let Started { attempt, nonce, folder } = started;
        let (shell, home) = (spec.shell, &self.places.home);
        let after = match &attempt.ending {
            Ending::Reported(env) => Some(env),
            Ending::HandedOver(next) => Some(&next.env),
            _ => None,
        };
        let is_last = matches!(attempt.ending, Ending::Reported(_));
        let mut all_steps = shell.steps(&attempt.trace, nonce);
        if let Some(restored) = &self.visit.restored {
            // What comes before that code only restores the state.
            let entering = folder.join(ScriptContext::AFTER);
            all_steps.drain(..all_steps.iter().position(|step| step.file.as_deref() == Some(&entering)).unwrap_or(0));
            relocate::relocate(&mut all_steps, restored, shell.dialect(), folder);
        }
        let marker = ScriptContext::end_marker(nonce);
        let end = all_steps.iter().position(|step| {
            let last = step.untraced_text().or(step.words.last().map(Vec::as_slice));
            last.is_some_and(|it| it.trim_end_with(|c| c == '\'').ends_with(marker.as_bytes()))
        });
        let steps = &all_steps[..end.map_or(all_steps.len(), |end| end + 1)];
        let is_users =
            |step: &&Step| step.file.as_deref().is_some_and(|file| !bytes::of(file).starts_with(bytes::of(folder)));
        let blinded = steps.iter().position(|step| is_users(&step) && shell.blinds_the_trace(step));
        let is_whole =
            (end.is_some() || !is_last && !steps.is_empty()) && !attempt.trace.overflowed && blinded.is_none();
        // Of a trace that is not whole, the part that lacks nothing.
        let sound = (!is_whole).then(|| match blinded {
            _ if attempt.trace.overflowed => &steps[..0],
            Some(at) => &steps[..=at],
            None => steps,
        });

        if let Ending::TimedOut(_, of_its_job) = &attempt.ending {
            let traced = (!steps.is_empty() && !attempt.trace.overflowed)
                .then(|| partial::environment(steps, &spec.env, shell.dialect(), home));
            *self.partial = traced.or_else(|| of_its_job.clone());
        }
        let mut facts = self.find_inputs(spec, started, steps, sound, after);
        self.details.findings.extend(syntax::findings(&attempt.complaints, &facts.sourced, home));
        self.details.unwatched.extend(std::mem::take(&mut facts.unwatched));
        *self.overwritten = if is_whole && self.details.shells.len() == 1 {
            std::mem::take(&mut facts.overwritten)
        } else {
            Default::default()
        };

        let timeline = Timeline::new(steps, home, folder);
        if let Some(after) = after {
            let of_earlier_shells = self.details.statements.len();
            origins::explain(&timeline, &spec.env, after, shell.dialect().set_assigns(), self.details);
            if steps.is_empty() || attempt.trace.overflowed {
                self.explain_from_text(&facts, &spec.env, after, of_earlier_shells);
            }
            if steps.is_empty()
                && facts.assigners.get(&b"PATH"[..]).is_some_and(|files| files.contains(Path::new("/etc/profile")))
            {
                self.details.reset_by_the_system = path_list::entries(&spec.env);
            }
            shell.explain_stored(home, after, self.details);
            let ran =
                |file: &Path| facts.sourced.iter().any(|other| other.canonicalize().ok() == file.canonicalize().ok());
            self.details
                .findings
                .extend(shell.skipped_files(home, after, &ran).into_iter().filter(|_| is_last && spec.login));
        }
        for &time in &attempt.questions {
            let at = timeline.location_at(time).map(|location| format!(" at {location}")).unwrap_or_default();
            let message = format!("the start-up asks a question{at}, which envrig declines");
            let finding = Diagnostic::warning("shell-asks", message).with_fix(guard("the question"));
            if !self.details.findings.contains(&finding) {
                self.details.findings.push(finding);
            }
        }
        if let Some(observer) = &mut self.observer {
            observer(&timeline, &attempt.output_tail, attempt.took);
        }
        // With `warn_nested_var`, zsh warns of the variables that its trap sets.
        let is_ours = |text: &[u8]| text.contains_str(nonce) || text.contains_str("parameter __envrig_");
        let holds_our_text = |(name, value)| is_ours(bytes::of(value)) && deny::reason(name).is_none();
        // A script that looks only to switch the trace off, and back on afterwards, does what it always does.
        let switches_it_off = |at: usize| steps[at + 1..].iter().take(4).any(|step| shell.blinds_the_trace(step));
        let is_exposed = || {
            (0..steps.len())
                .any(|at| is_users(&&steps[at]) && shell.exposes_the_trace(&steps[at]) && !switches_it_off(at))
        };
        let is_disturbed = self.traced && after.is_some_and(|env| env.iter().any(holds_our_text) || is_exposed());
        let defined = [facts.aliases, facts.functions.into_iter().collect()];
        Verdict { last: timeline.location_at(u64::MAX), is_disturbed, defined }
    }

    fn find_inputs(
        &mut self,
        spec: &ShellSpec,
        started: &Started,
        steps: &[Step],
        sound: Option<&[Step]>,
        after: Option<&Vars>,
    ) -> Facts {
        let subject = Subject {
            home: &self.places.home,
            own: &started.folder,
            dialect: spec.shell.dialect(),
            announces_all: spec.shell.announces_all(),
            pid: started.attempt.pid,
            before: &spec.env,
            after: after.or(self.partial.as_ref()).unwrap_or(&spec.env),
        };
        let mut finder = InputFinder::new(self.inputs, subject);
        finder.traced(steps);
        match &self.visit.restored {
            Some(restored) => {
                for (_, text) in &restored.files {
                    finder.add_vocabulary(text);
                }
            }
            None => {
                finder.leave_out_of_scans(sound.unwrap_or_default());
                finder.startup_files(spec.shell.startup_files(spec.login), sound.is_some());
            }
        }
        // fish has its own version of it, and PowerShell has another shell run it, so no trace need show it.
        if spec.login && crate::sys::macos::applies(&spec.env) {
            finder.assume_path_helper();
        }
        finder.finish()
    }

    /// Without a trace, a name's file is known only if one file alone assigns it. The statements from `first` on are
    /// this shell's, from what is left of a trace.
    fn explain_from_text(&mut self, facts: &Facts, before: &Vars, after: &Vars, first: usize) {
        let traced: HashSet<OsString> = self.details.statements[first..].iter().map(|(name, _)| name.clone()).collect();
        for (name, value) in before.changes_to(after).into_iter().filter(|(name, _)| !traced.contains(name)) {
            let files = facts.assigners.get(bytes::of(&name)).filter(|files| files.len() == 1);
            for file in files.into_iter().flatten() {
                let statement = Statement::at(Location::new(file, None), value.is_none());
                self.details.statements.push((name.clone(), statement));
            }
        }
    }

    /// The last shell's aliases and functions: as it lists them, else as its files define them.
    pub(super) fn take_names(&mut self, listing: &[u8], [aliases, functions]: [Vec<Vec<u8>>; 2]) {
        let names = |kind: &str, from_text: Vec<Vec<u8>>| {
            let listed: Vec<Vec<u8>> =
                listing.lines().filter_map(|line| line.strip_prefix(kind.as_bytes())).map(Vec::from).collect();
            // Nobody asks for a completion function by name, and there are thousands.
            let names = if listing.lines().any(|line| line != b"ready") { listed } else { from_text };
            let wanted = names.into_iter().filter(|name| !name.starts_with(b"_") && !name.is_empty());
            wanted.map(bytes::os).collect()
        };
        self.details.aliases = names("alias ", aliases);
        self.details.functions = names("function ", functions);
    }
}
