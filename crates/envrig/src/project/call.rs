//! One run of a provider: what it runs with, and what it reports.
//!
//! A lower layer of the project must not choose what a provider runs with. So its program, the loader's variables,
//! `BASH_ENV`, `HOME`, the XDG folders and the tools' own settings come from the shell layer alone.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::{Outcome, as_argument, not_installed, scripts};
use crate::cache::Run;
use crate::cache::diff::EnvDiff;
use crate::cache::launch_path::LaunchPath;
use crate::inputs::{Aspect, Dependency, Filter, Inputs};
use crate::model::bytes::shown;
use crate::model::codec::{Blob, Codec};
use crate::model::cost::{self, Cost};
use crate::model::error::Diagnostic;
use crate::model::origin::{Details, Location, Statement};
use crate::model::own::{LOG, MARKER, PROBE_FOLDER, RESOLVING};
use crate::model::path_list;
use crate::model::vars::Vars;
use crate::sys::places::Places;
use crate::sys::process::output::{self, Failure, Output};
use crate::sys::scratch::Scratch;
use crate::sys::{room, sandbox, text};

/// How much a provider may print, or the lines of a `.env` file expand to.
pub(super) const OUTPUT_LIMIT: usize = 16 << 20;

const MOST_SCRIPTS: usize = 32;

/// What a provider is asked for.
#[derive(Clone, Copy)]
pub(crate) struct ProviderInput<'a> {
    pub layer: &'a str,
    /// The nearest folder with one of its files. Its program runs there.
    pub folder: &'a Path,
    /// Nearest first. Empty only for an app's provider.
    pub files: &'a [PathBuf],
    /// Files above or below them that must not load.
    pub left_out: &'a [PathBuf],
    /// What it runs on.
    pub env: &'a Vars,
    /// What the shell layer gives: the source of programs and of trust settings.
    pub shell: &'a Vars,
    pub places: &'a Places,
    pub timeout: Duration,
}

pub(crate) struct Call<'a> {
    pub input: ProviderInput<'a>,
    pub inputs: Inputs,
    diff: EnvDiff,
    details: Details,
    /// How much of the timeout its programs have used.
    spent: Duration,
    cost: Cost,
    never_started: bool,
    has_met_a_refusal: bool,
    scripts: HashSet<PathBuf>,
    /// The names that it may look for on PATH.
    programs: HashSet<Vec<u8>>,
    /// The result is not to be stored.
    pub is_fleeting: bool,
    scratch: Option<Scratch>,
    /// PATH's entries after the changes so far.
    path: Vec<PathBuf>,
}

impl<'a> Call<'a> {
    pub fn new(input: ProviderInput<'a>) -> Self {
        let (inputs, diff, details) = Default::default();
        let path = path_list::entries(input.env);
        Self {
            input,
            inputs,
            diff,
            details,
            spent: Duration::ZERO,
            cost: Cost::default(),
            never_started: false,
            has_met_a_refusal: false,
            scripts: HashSet::new(),
            programs: HashSet::new(),
            is_fleeting: false,
            scratch: None,
            path,
        }
    }

    /// The nearest file, to name in a message.
    pub fn file(&self) -> &'a Path {
        self.input.files.first().map_or(self.input.folder, PathBuf::as_path)
    }

    pub fn warn(&mut self, diagnostic: Diagnostic) {
        self.diff.diagnostics.push(diagnostic);
    }

    /// The result depends on this file, and on each variable that it names.
    pub fn read(&mut self, file: &Path) -> Vec<u8> {
        self.inputs.paths.add(Dependency::content(file));
        let text = text::read_limited(file, 4 << 20).unwrap_or_default();
        self.inputs.variables.add_text(&text);
        self.cost.ran_a_password_manager |= cost::runs_a_password_manager(&text);
        let commands = scripts::commands_in(&text);
        self.programs.extend(commands.iter().filter(|word| !word.contains(&b'/')).map(|word| word.to_vec()));
        // A script that it runs may read any variable of the launch.
        for script in scripts::among(&commands, self.input.folder, &self.input.places.home, self.input.env) {
            if self.scripts.len() < MOST_SCRIPTS && self.scripts.insert(script.clone()) {
                self.read(&script);
            }
        }
        text
    }

    /// The same for the files in `folder` that match a glob, and for those that come later.
    pub fn read_matching(&mut self, folder: &Path, glob: &str) {
        let listing = Dependency::matching(folder, glob);
        for name in listing.names().iter() {
            self.read(&folder.join(name));
        }
        self.inputs.paths.add(listing);
    }

    /// Sets or unsets a name. A later change to the same name wins.
    pub fn change(&mut self, name: &OsStr, value: Option<OsString>, origin: Option<Location>) {
        let env = self.input.env;
        if [MARKER, RESOLVING, PROBE_FOLDER].iter().any(|own| env.same_name(name, own)) {
            return;
        }
        let statement = origin.map(|location| Statement::at(location, value.is_none()));
        if env.same_name(name, "PATH") {
            let before = std::mem::replace(&mut self.path, value.as_deref().map(path_list::split).unwrap_or_default());
            let before: HashSet<PathBuf> = before.into_iter().collect();
            let added = self.path.iter().filter(|entry| !before.contains(*entry));
            self.details.path_entries.extend(added.filter_map(|entry| Some((entry.clone(), statement.clone()?))));
        }
        self.details.statements.extend(statement.map(|statement| (name.to_owned(), statement)));
        self.diff.changes.push((name.to_owned(), value));
    }

    /// [`change`](Self::change), for a tool that computed the value from the one below and wrote it as JSON.
    pub fn change_from_json(&mut self, name: &str, value: Option<&str>, origin: Option<Location>) {
        let before = self.input.env.get(name).filter(|before| before.to_str().is_none());
        let value = value.map(|value| match before {
            // JSON turned the bytes that are not UTF-8 into U+FFFD. A list keeps those of its entries.
            Some(before) => {
                let known = path_list::split(before);
                let exact = |entry: PathBuf| {
                    let is_it = |known: &&PathBuf| {
                        [as_in_json(known.as_ref()), known.to_string_lossy().into()]
                            .iter()
                            .any(|text| entry.as_os_str() == text.as_str())
                    };
                    known.iter().find(is_it).cloned().unwrap_or(entry)
                };
                std::env::join_paths(path_list::split(value.as_ref()).into_iter().map(exact)).unwrap_or(value.into())
            }
            None => value.into(),
        });
        self.inputs.variables.add(name.as_bytes());
        self.change(name.as_ref(), value, origin);
    }

    /// Says which file put a folder on PATH, where the change to PATH as a whole has no one origin.
    pub fn explain_entry(&mut self, entry: PathBuf, file: &Path) {
        let statement = Statement::at(Location::new(file, None), false);
        self.details.path_entries.push((entry, statement));
    }

    /// A program on the shell layer's PATH.
    pub fn program(&mut self, name: &str) -> Outcome<PathBuf> {
        self.programs.insert(name.into());
        let found = find_program(name, self.input.shell);
        match &found {
            Some(program) => self.inputs.paths.add(Dependency::new(program, Aspect::Time)),
            None => {
                for file in program_candidates(name, self.input.shell) {
                    self.inputs.paths.add(Dependency::kind(file));
                }
            }
        }
        found.ok_or_else(|| not_installed(name, self.input.layer, self.file()))
    }

    /// A private folder that lasts as long as this run.
    pub fn scratch(&mut self) -> Outcome<PathBuf> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => Scratch::create(&self.input.places.runtime).map_err(|error| self.not_started(&error))?,
        };
        Ok(self.scratch.insert(scratch).path().to_owned())
    }

    /// `env` as a program gets it: marked as a probe, so that an `envrig` in the project's files starts no other.
    pub fn marked(&mut self, mut env: Vars) -> Outcome<Vars> {
        env.set(RESOLVING, "1");
        env.set(PROBE_FOLDER, self.scratch()?);
        env.set("PWD", self.input.folder);
        if cfg!(unix) && env.folder("HOME").is_none() {
            env.set("HOME", &self.input.places.home);
        }
        Ok(env)
    }

    /// Runs a program in the input's folder. All programs of one call share its time.
    pub fn execute(&mut self, program: &Path, arguments: &[&dyn AsRef<OsStr>], env: Vars) -> Outcome<Output> {
        self.execute_in(self.input.folder, program, arguments, env)
    }

    pub fn execute_in(
        &mut self,
        folder: &Path,
        program: &Path,
        arguments: &[&dyn AsRef<OsStr>],
        env: Vars,
    ) -> Outcome<Output> {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(self.marked(env)?.iter()).env("PWD", folder).current_dir(folder);
        let (layer, timeout) = (self.input.layer, self.input.timeout);
        let output = output::run(command, Instant::now() + timeout.saturating_sub(self.spent), OUTPUT_LIMIT);
        self.spent += output.as_ref().map_or(timeout, |output| output.took);
        self.cost.idle += output.as_ref().map_or(Duration::ZERO, |output| output.idle);
        self.has_met_a_refusal |= output.as_ref().is_ok_and(|output| cost::tells_of_a_refusal(&output.stderr));
        tracing::debug!(target: LOG, layer, ?program, took = ?self.spent, "ran a provider's program");
        match output {
            Ok(output) if output.stdout.len() > OUTPUT_LIMIT => Err(self.too_large()),
            Ok(output) => Ok(output),
            Err(Failure::NotStarted(error)) => Err(self.not_started(&error)),
            Err(Failure::TimedOut) => {
                let message = format!("{layer} did not finish {} in {timeout:?}, and was ended", shown(self.file()));
                let fix = format!("Skip what is slow when {RESOLVING} is set, or raise `providers.timeout`");
                Err(Diagnostic::failure("provider-timeout", message).with_fix(fix))
            }
        }
    }

    pub fn too_large(&self) -> Diagnostic {
        too_large(self.file(), &format!("more than the limit of {} MiB", OUTPUT_LIMIT >> 20))
    }

    /// Keeps the last change to each name, and refuses a result that no program could be started with.
    pub fn settle(&mut self) -> Outcome<()> {
        let changes = &self.diff.changes;
        let key = |at: usize| -> Cow<OsStr> {
            if cfg!(windows) { changes[at].0.to_ascii_uppercase().into() } else { changes[at].0.as_os_str().into() }
        };
        let mut seen = HashSet::new();
        let mut is_last: Vec<bool> = (0..changes.len()).rev().map(|at| seen.insert(key(at))).collect();
        drop(seen);
        self.diff.changes.retain(|_| is_last.pop() == Some(true));

        let env = self.input.env;
        let before: usize = env.iter().map(|(name, value)| room::size_of(name, value)).sum();
        let (mut after, longest) = (before, room::for_one_variable());
        for (name, value) in &self.diff.changes {
            after -= env.get(name).map_or(0, |old| room::size_of(name, old));
            let Some(value) = value else { continue };
            after += room::size_of(name, value);
            if name.len() + 1 + value.len() > longest {
                let statement = self.details.statements.iter().rev().find(|(known, _)| known == name);
                let place = statement.map_or_else(|| Location::new(self.file(), None), |(_, it)| it.location.clone());
                let what =
                    format!("a value past the {} KiB that the system can start a program with", longest.div_ceil(1024));
                return Err(too_large_at(&place, &what));
            }
        }
        if after > before.max(room::for_environment()) { Err(self.past_the_total(self.file())) } else { Ok(()) }
    }

    pub fn past_the_total(&mut self, file: &Path) -> Diagnostic {
        // The limit follows this caller's stack limit.
        self.is_fleeting |= self.spent.is_zero();
        too_large(
            file,
            &format!("more than the {} KiB that the system can start a program with", room::for_environment() >> 10),
        )
    }

    pub fn not_started(&mut self, error: &io::Error) -> Diagnostic {
        self.never_started = true;
        let message = format!("cannot start {} for {}: {error}", self.input.layer, shown(self.file()));
        let failure = Diagnostic::failure("provider-failed", message);
        match sandbox::confines(self.input.places) {
            true => failure.with_fix("A sandbox forbids it. Run `envrig env` there once, outside the sandbox"),
            false => failure,
        }
    }

    /// A failure whose cause the user can see by running `command`.
    pub fn failed(&self, command: &str) -> Diagnostic {
        let fix = format!("Run `{command}` in {} to see why", as_argument(self.input.folder));
        Diagnostic::failure("provider-failed", format!("{} failed on {}", self.input.layer, shown(self.file())))
            .with_fix(fix)
    }

    /// After a failure the layer changes nothing.
    pub fn finish(mut self, outcome: Outcome<()>) -> Run {
        let outcome = outcome.and_then(|()| self.settle());
        match &outcome {
            Ok(()) => self.diff.details = Blob(self.details.to_bytes()),
            Err(failure) => {
                tracing::warn!(target: LOG, code = failure.code(), "{failure}");
                self.diff.changes.clear();
            }
        }
        if !self.spent.is_zero() {
            let values = self.diff.changes.iter().filter(|(name, _)| name != "PATH").filter_map(|it| it.1.as_deref());
            let values: Vec<&[u8]> = values.map(crate::model::bytes::of).collect();
            self.inputs.variables.add_those_shown(self.input.env, &values);
        }
        // Nothing is known of what an app's provider does with PATH.
        if outcome.is_ok() && !self.programs.is_empty() {
            let programs = Filter::hashed(self.programs.iter().map(Vec::as_slice));
            self.diff.launch_path = LaunchPath::of_a_project(self.input.env, &self.diff.changes, programs);
        }
        if let Some(scratch) = &self.scratch {
            self.inputs.paths.retain(|dependency| !dependency.path.starts_with(scratch.path()));
        }
        Run {
            diff: self.diff,
            failure: outcome.err(),
            never_started: self.never_started,
            is_fleeting: self.is_fleeting,
            inputs: self.inputs,
            cost: self.cost,
            has_met_a_refusal: self.has_met_a_refusal,
            ..Run::default()
        }
    }
}

pub(super) fn too_large(file: &Path, what: &str) -> Diagnostic {
    too_large_at(&Location::new(file, None), what)
}

fn too_large_at(place: &Location, what: &str) -> Diagnostic {
    Diagnostic::failure("environment-too-large", format!("{place} gives {what}"))
        .with_fix("Keep very long values in files, and export their paths")
}

/// Text as Go writes it in JSON: each byte that is not UTF-8 becomes one U+FFFD.
pub(super) fn as_in_json(text: &OsStr) -> String {
    let mut json = String::new();
    for chunk in text.as_encoded_bytes().utf8_chunks() {
        json.push_str(chunk.valid());
        json.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    json
}

/// A relative entry would be looked up in the project, so it does not count.
fn program_candidates(name: &str, shell: &Vars) -> impl Iterator<Item = PathBuf> {
    let entries = path_list::entries(shell).into_iter().filter(|entry| entry.is_absolute());
    let files = entries.flat_map(move |entry| {
        crate::sys::lookup::candidates(entry.join(name).as_os_str(), shell, &entry).collect::<Vec<_>>()
    });
    files.filter(|file| crate::sys::lookup::has_a_programs_name(file))
}

pub(crate) fn find_program(name: &str, shell: &Vars) -> Option<PathBuf> {
    program_candidates(name, shell).find(|file| crate::sys::lookup::is_executable(file))
}
