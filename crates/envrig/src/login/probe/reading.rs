//! What a start-up tells beyond its values: from its trace if it has one, and else from the text of its files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::attempt::Ending;
use super::{Outcome, Request, Start, problems};
use crate::inputs::{Aspect, Dependency, Inputs};
use crate::model::bytes;
use crate::model::definition::Definition;
use crate::model::error::Diagnostic;
use crate::model::origin::{Details, Location, Statement};
use crate::model::vars::Vars;
use crate::shell::inputs::{Finder, Found, Subject};
use crate::shell::state::{self, ShellState};
use crate::shell::text::{self, Command, Dialect};
use crate::shell::trace::timeline::Timeline;
use crate::shell::trace::{self, origins};
use crate::sys::privacy;

/// Where macOS finds the folders of a login's PATH.
const PATH_HELPERS_FILES: &str = "/etc/{paths,paths.d/*,manpaths,manpaths.d/*}";

#[derive(Default)]
pub(crate) struct Reading {
    pub failure: Option<Diagnostic>,
    pub details: Details,
    pub definitions: Vec<Definition>,
    /// Of all its shells.
    pub inputs: Inputs,
    pub programs: Vec<OsString>,
    pub looked_for: BTreeSet<Vec<u8>>,
    /// The text of every file of its code.
    pub code: Vec<Rc<[u8]>>,
    /// When each file first ran, by the trace.
    pub first_runs: HashMap<PathBuf, u64>,
    /// A file of the system's starts PATH afresh, and none of the user's does.
    pub is_path_reset_by_the_system: bool,
    pub is_path_reset_by_the_user: bool,
    /// What was found of the last shell.
    pub last: Found,
}

pub(crate) fn read(outcome: &Outcome, request: Request) -> Reading {
    let (home, mut reading, mut place) = (&request.places.home, Reading::default(), None);
    for (at, start) in outcome.starts.iter().enumerate() {
        let is_last = at + 1 == outcome.starts.len();
        let timeline = start.timeline(home);
        let state = outcome.state.as_ref().filter(|_| is_last);
        let mut found =
            if request.visit.is_restored { Found::default() } else { find_inputs(start, &timeline, state, request) };
        place = last_place(start, &timeline, &found);
        reading.explain(start, &timeline, &found, home);
        reading.add_findings(start, &timeline, &found, home);
        if is_last {
            reading.take_names(start, &found);
            if state.is_none() {
                reading.definitions = crate::shell::pwsh::report::definitions(&start.attempt.names);
            }
        } else if matches!(start.attempt.ending, Ending::HandedOver(_)) || outcome.env().is_some() {
            reading.details.findings.extend(problems::detours(start, place.as_ref()));
        }
        if reading.details.shells.last() != Some(&start.spec.program) || !start.spec.in_multiplexer {
            reading.details.shells.push(start.spec.program.clone());
        }
        reading.add_inputs(start, &mut found);
        reading.last = found;
    }
    reading.failure = problems::failure(outcome, place.as_ref(), request.timeout);
    reading
}

fn find_inputs(start: &Start, timeline: &Timeline, state: Option<&ShellState>, request: Request) -> Found {
    let (spec, home) = (&start.spec, &*request.places.home);
    let mut finder = Finder::new(Subject {
        home,
        folder: request.visit.start.as_deref().unwrap_or(home),
        dialect: spec.shell.dialect(),
        before: &spec.env,
        after: start.attempt.ending.env().unwrap_or(&spec.env),
        state,
    });
    let files = spec.shell.files_that_run(finder.startup_files(spec.shell.startup_files(spec.login)));
    if spec.login && crate::sys::macos::applies(&spec.env) {
        finder.startup_files(PATH_HELPERS_FILES);
    }
    files.iter().for_each(|file| privacy::note_opened(file));
    finder.follow(timeline, &start.folder);
    for file in &files {
        finder.watch_as_code(file);
        if !start.is_traced_whole {
            finder.scan_file(file);
        }
    }
    finder.finish()
}

/// Where the shell was at its end: as it has told, as its trace shows, or the one line that runs what it waited for.
fn last_place(start: &Start, timeline: &Timeline, found: &Found) -> Option<Location> {
    if matches!(start.attempt.ending, Ending::Reported(_)) {
        return None;
    }
    let traced = timeline.location_at(u64::MAX);
    told_place(&start.attempt.names, found).or(traced).or_else(|| {
        let Ending::TimedOut(hang) = &start.attempt.ending else { return None };
        let program = hang.program.as_ref()?.as_bytes();
        let runs_it = |command: &Command| command.words.iter().any(|word| text::names(word).any(|it| it == program));
        the_one_place(found.code.iter(), start.spec.shell.dialect(), runs_it)
    })
}

/// From `at FILE:LINE`, or from `at FILE:` and the command's text on the next line.
fn told_place(report: &[u8], found: &Found) -> Option<Location> {
    let (place, command) = report.split_once_str("at /")?.1.split_once_str("\n")?;
    let (file, line) = place.rsplit_once_str(":")?;
    let file = Path::new("/").join(bytes::os(file));
    if let Some(line) = trace::number(line) {
        return Some(Location::new(file, Some(line)));
    }
    let running = text::commands(command, Dialect::Posix).pop().unwrap_or_default();
    let is_it = |command: &Command| command.plain_words() == running.words;
    the_one_place(found.code.get_key_value(&file).into_iter(), Dialect::Posix, is_it)
        .or(Some(Location::new(file, None)))
}

fn the_one_place<'a>(
    files: impl Iterator<Item = (&'a PathBuf, &'a Rc<[u8]>)>,
    dialect: Dialect,
    fits: impl Fn(&Command) -> bool,
) -> Option<Location> {
    let mut places = BTreeSet::new();
    for (file, code) in files {
        let commands = text::commands(code, dialect);
        places.extend(commands.iter().filter(|it| fits(it)).map(|command| Location::new(file, Some(command.line))));
    }
    places.pop_first().filter(|_| places.is_empty())
}

impl Reading {
    fn explain(&mut self, start: &Start, timeline: &Timeline, found: &Found, home: &Path) {
        let (spec, Some(after)) = (&start.spec, start.attempt.ending.env()) else { return };
        let of_earlier_shells = self.details.statements.len();
        origins::explain(timeline, &spec.env, after, spec.shell.dialect().set_assigns(), &mut self.details);
        origins::mark_programs(timeline, &found.opaque_steps, &mut self.details);
        let traced: HashSet<OsString> =
            self.details.statements[of_earlier_shells..].iter().map(|(name, _)| name.clone()).collect();
        let untraced = after.iter().filter(|(name, _)| !traced.contains(*name));
        self.details.statements.extend(untraced.filter_map(|(name, value)| {
            Some((
                name.to_owned(),
                Statement::at(place_in_text(found, bytes::of(name), bytes::of(value), &spec.env)?, false),
            ))
        }));
        spec.shell.explain_stored(home, after, &mut self.details);
    }

    fn add_findings(&mut self, start: &Start, timeline: &Timeline, found: &Found, home: &Path) {
        let mut findings = problems::errors(&start.attempt.complaints, found.code.keys(), home);
        findings.extend(
            start.attempt.questions.iter().map(|&time| problems::question(timeline.location_at(time).as_ref())),
        );
        if let (Ending::Reported(env), true) = (&start.attempt.ending, start.spec.login) {
            let has_run = |file: &Path| {
                let real = file.canonicalize().ok();
                let is_it = |other: &PathBuf| other.file_name() == file.file_name() || Some(other) == real.as_ref();
                found
                    .code
                    .keys()
                    .filter(|other| is_it(other) || file.is_symlink())
                    .any(|other| other.canonicalize().ok() == real)
            };
            findings.extend(start.spec.shell.skipped_files(home, env, &has_run));
        }
        for finding in findings {
            if !self.details.findings.contains(&finding) {
                self.details.findings.push(finding);
            }
        }
    }

    fn add_inputs(&mut self, start: &Start, found: &mut Found) {
        let inputs = std::mem::take(&mut found.inputs);
        self.inputs.paths.append(inputs.paths);
        self.inputs.variables.append(inputs.variables);
        self.inputs.paths.add_edited(Dependency::new(&start.spec.program, Aspect::Time));
        self.inputs.paths.retain(|dependency| !dependency.path.starts_with(&start.folder));
        self.programs.extend(found.programs.iter().map(|name| bytes::os(&name[..])));
        for step in start.steps.chunk_by(|one, next| one.file == next.file).map(|steps| &steps[0]) {
            if let Some(file) = step.file.as_deref().filter(|file| !self.first_runs.contains_key(*file)) {
                self.first_runs.insert(file.to_owned(), step.at);
            }
        }
        self.looked_for.append(&mut found.looked_for);
        self.code.extend(found.code.values().cloned());
        let resets = &found.path_resets;
        self.is_path_reset_by_the_user |= resets.iter().any(|file| !file.starts_with("/etc"));
        self.is_path_reset_by_the_system = !resets.is_empty() && resets.iter().all(|file| file.starts_with("/etc"));
    }

    /// The last shell's aliases and functions: as it lists them, else as its files define them.
    fn take_names(&mut self, start: &Start, found: &Found) {
        let listing = state::after_the_state(&start.attempt.names);
        let is_listed = listing.lines().any(|line| line.starts_with(b"alias ") || line.starts_with(b"function "));
        let names = |kind: &str, from_text: &[Vec<u8>]| {
            let listed = listing.lines().filter_map(|line| line.strip_prefix(kind.as_bytes()));
            let names = listed.chain(from_text.iter().filter(|_| !is_listed).map(Vec::as_slice));
            // Nobody asks for a completion function by name, and there are thousands.
            names.filter(|name| !name.starts_with(b"_") && !name.is_empty()).map(bytes::os).collect()
        };
        self.details.aliases = names("alias ", &found.aliases);
        self.details.functions = names("function ", &found.functions);
    }
}

/// Text tells the file if only one assigns the name, and the line if only one statement spells this very value.
fn place_in_text(found: &Found, name: &[u8], value: &[u8], launch: &Vars) -> Option<Location> {
    let all = found.assigners.get(name)?;
    let mut spelt = all.iter().filter(|(_, spelt)| spelt.as_deref() == Some(value));
    if let (Some((place, _)), None) = (spelt.next(), spelt.next()) {
        return Some(place.clone());
    }
    let file = &all.first()?.0.file;
    let has_changed = launch.get(bytes::os(name)).map(bytes::of) != Some(value);
    (has_changed && all.iter().all(|(place, _)| place.file == *file)).then(|| Location::new(file, None))
}
