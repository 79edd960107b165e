//! The `hooks` layer: what the user's own shell changes in a folder, beyond the shell layer.
//!
//! The probe of the shell layer gives an [`outlook`]: whether any hook may act, and what the start-up looks for in its
//! folder. It also keeps that layer clear of a project that the start-up [`wander`]s into.
//!
//! A [`Visitor`] then runs the hooks in a shell that has the saved state and reads no start-up file: in an empty folder
//! to [`survey`](Visitor::survey) what they look for, and in an allowed project for the [`layer`](Visitor::layer). Only
//! where the start-up files themselves would find something is the whole start-up repeated there.

mod links;
pub(super) mod outlook;
pub(super) mod wander;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use links::OwnLinks;

use super::probe::Probe;
use super::unix::{self, Tracing};
use crate::cache::Run;
use crate::cache::diff::EnvDiff;
use crate::inputs::{Aspect, Dependency};
use crate::model::codec::{Blob, Codec};
use crate::model::error::Diagnostic;
use crate::model::folder_use::{FolderUse, Sought};
use crate::model::origin::Details;
use crate::model::own::MARKER;
use crate::model::pattern::{first_match, is_listed};
use crate::model::vars::Vars;
use crate::model::{bytes, deny, direnv_diff, path_list};
use crate::settings::Settings;
use crate::shell::hooks::Hooks;
use crate::shell::probe::Visit;
use crate::shell::state::calls::CallGraph;
use crate::shell::state::{ShellState, support_of};
use crate::shell::trace::relocate::Restored;
use crate::sys::places::Places;
use crate::sys::scratch::Scratch;
use crate::sys::text;

/// direnv's and mise's notes on their own sessions.
const OF_PROVIDERS: &str = "DIRENV_* __MISE_* __RTX_*";

pub(crate) struct Visitor<'a> {
    pub state: ShellState,
    pub usage: &'a FolderUse,
    /// The environment below the shell layer, and with it.
    pub launch: &'a Vars,
    pub env: &'a Vars,
    /// The files that the shell layer read.
    pub start_up_files: Vec<PathBuf>,
    pub places: &'a Places,
    pub settings: &'a Settings,
}

/// Where the hooks are to run.
pub(crate) struct Destination<'a> {
    /// The folder, then those above it in its project.
    pub folders: &'a [PathBuf],
    /// What is known to be looked for in them.
    pub names: &'a [PathBuf],
    pub repeats_start_up: bool,
}

impl Visitor<'_> {
    /// What the hooks look for, in its diff's [`FolderUse`]. Nothing of any project runs.
    pub fn survey(&self) -> Run {
        let Ok(empty) = Scratch::create(&self.places.runtime) else {
            return Run { never_started: true, ..Run::default() };
        };
        let (run, links) = self.fire(empty.path(), empty.path());
        links.remove();
        let mut names = BTreeSet::new();
        for dependency in run.inputs.paths.iter().filter(|it| !it.is_hashed()) {
            let Ok(name) = dependency.path.strip_prefix(empty.path()) else { continue };
            let is_glob = name.as_os_str().is_empty() && !["", "*"].contains(&dependency.filter.as_str());
            names.insert(if is_glob { PathBuf::from(&dependency.filter) } else { name.to_owned() });
        }
        // Any hook that asks git looks at `.git`, which tells nothing of whether it would act.
        names.retain(|name| name.file_name().is_some() && !name.starts_with(".git"));
        // A value that is the folder itself is a note of where the hook last ran.
        let is_made_from_it =
            |value: &OsString| value != empty.path() && value.to_string_lossy().contains(&empty.nonce);
        let is_every_folder = run.diff.changes.iter().filter_map(|(_, value)| value.as_ref()).any(is_made_from_it);
        let by_hooks = Sought { names: names.into_iter().collect(), is_every_folder, ..Sought::default() };
        let diff = EnvDiff { folder_use: Some(FolderUse { by_hooks, ..FolderUse::default() }), ..EnvDiff::default() };
        Run { diff, failure: run.failure, never_started: run.never_started, ..Run::default() }
    }

    pub fn layer(&self, to: &Destination) -> Run {
        let [folder, root] =
            [to.folders.first(), to.folders.last()].map(|it| it.map_or(Path::new("/"), PathBuf::as_path));
        let mut run = if to.repeats_start_up {
            self.start_there(folder, root)
        } else {
            let (mut run, links) = self.fire(folder, root);
            links.keep_if_changed(&mut run, self.env);
            run
        };
        // A hook may test a file, and leave it to a program to read.
        let is_in_the_project = |it: &&Dependency| it.aspect != Aspect::Listing && it.path.starts_with(root);
        let tested = run.inputs.paths.iter().filter(is_in_the_project).map(|it| it.path.clone());
        let sought = to.folders.iter().flat_map(|folder| to.names.iter().map(|name| folder.join(name)));
        for path in tested.chain(sought).collect::<Vec<_>>() {
            run.inputs.paths.add(match path.file_name().map(|name| name.to_string_lossy()) {
                Some(glob) if glob.contains('*') => Dependency::matching(path.with_file_name(""), &glob),
                _ if path.is_dir() => Dependency::kind(path),
                _ => Dependency::content(path),
            });
        }
        for (name, _) in &run.diff.changes {
            run.inputs.variables.add(bytes::of(name));
        }
        if let Some(failure) = run.failure.take() {
            let message = format!("your shell's hooks failed in {}: {}", bytes::shown(folder), failure.message());
            let fix = failure.fix().unwrap_or("Add \"hooks\" to the setting `providers.disabled` to go without them");
            (run.failure, run.diff) =
                (Some(Diagnostic::warning("hooks-failed", message).with_fix(fix)), EnvDiff::default());
        }
        run
    }

    /// The code that goes to `folder`, and what keeps mise from reading the project at `root`.
    fn visit(&self, folder: &Path, root: &Path) -> Visit {
        let hooks = Hooks::of(&self.state, self.env, &self.usage.links);
        let after = support_of(&self.state.program).map(|shell| shell.enter(&self.state, &hooks, folder));
        let ignored = "MISE_IGNORED_CONFIG_PATHS";
        let mut paths = self.env.non_empty(ignored).map(path_list::split).unwrap_or_default();
        paths.push(root.to_owned());
        Visit {
            program: self.state.program.clone(),
            after: after.unwrap_or_default(),
            injected: vec![(ignored.into(), path_list::join(&paths))],
            ..Visit::default()
        }
    }

    /// Runs the hooks in a shell that has the saved state.
    fn fire(&self, folder: &Path, root: &Path) -> (Run, OwnLinks) {
        let (mut run, mut details, mut env) = (Run::default(), Details::default(), self.env.clone());
        let links = OwnLinks::make(&self.usage.links, &mut env);
        let is_code = |(_, text): &(PathBuf, Vec<u8>)| !text.contains(&0);
        let read = |file: &PathBuf| Some((file.clone(), text::read_limited(file, 1 << 20).ok()?)).filter(is_code);
        let files = self.start_up_files.iter().filter_map(read).collect();
        let restored = Some(Restored { files, folder: folder.into() });
        let visit = Visit { before: self.restoring_code(), restored, ..self.visit(folder, root) };
        let mut probe = Probe {
            places: self.places,
            timeout: self.settings.shell.timeout,
            traced: true,
            inputs: &mut run.inputs,
            details: &mut details,
            state: &mut None,
            observer: None,
            partial: &mut None,
            overwritten: &mut Default::default(),
            visit: &visit,
        };
        match probe.environment(&self.state.program, &env) {
            Ok(mut after) => {
                direnv_diff::unload(&mut after);
                let entries = after.get("PATH").map(|path| path_list::join(&path_list::split(path)));
                after.put("PATH", entries);
                run.diff = self.diff_to(&after, details);
            }
            Err(failure) => (run.never_started, run.failure) = (failure.code() == "shell-not-started", Some(failure)),
        }
        (run, links)
    }

    fn restoring_code(&self) -> Vec<u8> {
        let Some(shell) = support_of(&self.state.program) else { return Vec::new() };
        let mut state = self.state.clone();
        state.variables.retain(|variable| self.env.get(&variable.name).is_none() || variable.name == "PROMPT_COMMAND");
        state.remove_what_holds_a_nul();
        let code = shell.restore_for_hooks(state.clone());
        if code.len() <= super::saved::scripts::INLINE_LIMIT {
            return code;
        }
        // It travels in the environment, so only what the hooks name can come along.
        let hooks = Hooks::of(&state, self.env, &self.usage.links);
        let text = hooks.texts().chain(hooks.acting.iter().map(Vec::as_slice)).collect::<Vec<_>>().join(&b' ');
        let reached = CallGraph::of(&state).reached_from(&text);
        state.functions = reached.into_iter().filter_map(|place| state.functions.get(place).cloned()).collect();
        state.variables.retain(|it| it.text().len() < 4096 || bstr::ByteSlice::contains_str(&text[..], it.name()));
        shell.restore_for_hooks(state)
    }

    /// Repeats the whole start-up in `folder`, as a terminal that opens there does.
    fn start_there(&self, folder: &Path, root: &Path) -> Run {
        let avoided = self.usage.avoided.as_ref().filter(|avoided| *avoided != folder);
        let before = avoided.zip(support_of(&self.state.program)).map(|(avoided, shell)| shell.keep_out_of(avoided));
        let visit =
            Visit { start: Some(folder.into()), before: before.unwrap_or_default(), ..self.visit(folder, root) };
        let mut run = unix::start(self.launch, self.places, self.settings, Tracing::On, None, &visit).run;
        let mut there = self.launch.clone();
        for (name, value) in &run.diff.changes {
            there.put(name, value.as_ref());
        }
        run.diff = self.diff_to(&there, run.diff.details());
        run
    }

    fn diff_to(&self, after: &Vars, mut details: Details) -> EnvDiff {
        let mut changes = self.env.changes_to(after);
        // Some shells drop names that they cannot spell.
        changes.retain(|(name, value)| value.is_some() || bytes::is_identifier(bytes::of(name)));
        changes.retain(|(name, _)| name != MARKER && !is_listed(OF_PROVIDERS, name));
        let denied = changes
            .extract_if(.., |(name, _)| {
                deny::reason(name).is_some() && first_match(&self.settings.shell.pass, name).is_none()
            })
            .map(|(name, _)| name);
        let ignored = denied.filter(|name| is_listed("LD_* DYLD_*", name)).collect();
        let is_changed = |name: &OsString| changes.iter().any(|(changed, _)| changed == name);
        details.statements.retain(|(name, _)| is_changed(name));
        details.unwatched.retain(|(name, _)| is_changed(name));
        details.findings.retain(|finding| finding.code() == "shell-asks");
        let details = Details { aliases: Vec::new(), functions: Vec::new(), shells: Vec::new(), ..details };
        EnvDiff { changes, ignored, details: Blob(details.to_bytes()), ..EnvDiff::default() }
    }
}
