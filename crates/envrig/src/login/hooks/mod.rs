//! The `hooks` layer: what the user's own shell changes in a folder, beyond the shell layer.
//!
//! The start-up's [`usage`] tells whether any hook may act, and what the start-up looks for in its folder. A
//! [`detour`] keeps the shell layer clear of a project that the start-up goes to.
//!
//! A [`Visitor`] runs the hooks in the very folder that was asked for, in a shell that has the saved state and reads no
//! start-up file. The whole start-up is repeated only where that state cannot serve, and to learn the hooks' lines.

pub(super) mod detour;
pub(crate) mod links;
pub(super) mod usage;

use std::collections::HashSet;
use std::ffi::OsString;

use links::OwnLinks;

use super::probe::{self, Request, reading};
use super::unix::Login;
use crate::cache::Run;
use crate::cache::diff::EnvDiff;
use crate::cache::launch_path::LaunchPath;
use crate::inputs::{Dependency, Filter, Inputs};
use crate::model::codec::{Blob, Codec};
use crate::model::error::Diagnostic;
use crate::model::folder_use::{Destination, FolderUse};
use crate::model::origin::Details;
use crate::model::own::MARKER;
use crate::model::pattern::{first_match, is_listed};
use crate::model::vars::Vars;
use crate::model::{bytes, cost, deny, direnv_diff, path_list};
use crate::shell::hooks::Hooks;
use crate::shell::probe::Visit;
use crate::shell::state::calls::CallGraph;
use crate::shell::state::{ShellState, support_of};

/// direnv's and mise's notes on their own sessions.
const OF_PROVIDERS: &str = "DIRENV_* __MISE_* __RTX_*";
/// Leaves room for the project's own files.
const MOST_INPUTS: usize = 300;

pub(crate) struct Visitor<'a> {
    /// With the environment below the shell layer.
    pub login: Login<'a>,
    pub state: &'a ShellState,
    pub usage: &'a FolderUse,
    /// With the shell layer.
    pub env: &'a Vars,
    pub to: &'a Destination,
}

impl Visitor<'_> {
    pub fn layer(&self) -> Run {
        let hooks = Hooks::of(self.state, self.env, &self.usage.links);
        let needs_the_start_up = self.to.repeats_start_up || self.usage.repeats_for_hooks || hooks.need_their_files();
        let mut run = if needs_the_start_up { self.start_up(&hooks) } else { self.run_restored(&hooks) };
        let found = usage::scan(&hooks, self.state, self.env, self.to.folder(), &self.login.places.home);
        run.cost.ran_a_password_manager |=
            found.programs.iter().any(|name| cost::is_a_password_manager(&bytes::os(&name[..])));
        let programs = Filter::hashed(found.looked_for.iter().map(Vec::as_slice));
        run.diff.launch_path = LaunchPath::of_a_project(self.env, &run.diff.changes, programs);
        let coarse = run.coarse_inputs.get_or_insert_default();
        coarse.paths.append(found.inputs.paths);
        coarse.variables.append(found.inputs.variables);
        coarse.paths.keep_the_likeliest(MOST_INPUTS);
        self.watch_the_project(coarse);
        for (name, _) in &run.diff.changes {
            run.inputs.variables.add(bytes::of(name));
        }
        run.can_be_traced = true;
        if let Some(failure) = run.failure.take() {
            let message =
                format!("your shell's hooks failed in {}: {}", bytes::shown(self.to.folder()), failure.message());
            let fix = failure.fix().unwrap_or("Add \"hooks\" to the setting `providers.disabled` to go without them");
            (run.failure, run.diff) =
                (Some(Diagnostic::warning("hooks-failed", message).with_fix(fix)), EnvDiff::default());
        }
        run
    }

    /// The lines behind its values. A restored function has none, so this is a whole start-up.
    pub fn origins(&self) -> Run {
        Run { coarse_inputs: None, ..self.start_up(&Hooks::of(self.state, self.env, &self.usage.links)) }
    }

    /// What is known to be looked for, and every dotfile: tools keep a project's settings in those.
    fn watch_the_project(&self, inputs: &mut Inputs) {
        for folder in &self.to.folders {
            for name in self.usage.by_hooks.names.iter().chain(&self.usage.at_start.names) {
                let path = folder.join(name);
                match name.to_str().filter(|name| name.contains('*')) {
                    Some(glob) => {
                        let listing = Dependency::matching(folder, glob);
                        listing
                            .names()
                            .iter()
                            .for_each(|name| inputs.paths.add_edited(Dependency::content(folder.join(name))));
                        inputs.paths.add_edited(listing);
                    }
                    None => inputs.paths.add_edited(Dependency::content(path)),
                }
            }
            let dotfiles = Dependency::matching(folder, ".*");
            for file in dotfiles.names().iter().map(|name| folder.join(name)).filter(|path| path.is_file()).take(32) {
                inputs.paths.add(Dependency::content(file));
            }
            inputs.paths.add(dotfiles);
        }
    }

    /// The code that goes to the folder, and what keeps mise from reading the project.
    fn visit(&self, hooks: &Hooks) -> Visit {
        let after = support_of(&self.state.program).map(|shell| shell.enter(self.state, hooks, self.to.folder()));
        let ignored = "MISE_IGNORED_CONFIG_PATHS";
        let mut paths = self.env.non_empty(ignored).map(path_list::split).unwrap_or_default();
        paths.extend(self.to.folders.last().cloned());
        Visit {
            program: self.state.program.clone(),
            after: after.unwrap_or_default(),
            injected: vec![(ignored.into(), path_list::join(&paths))],
            ..Visit::default()
        }
    }

    /// Runs the hooks in a shell that has the saved state.
    fn run_restored(&self, hooks: &Hooks) -> Run {
        let mut env = self.env.clone();
        let links = OwnLinks::make(&self.usage.links, &mut env);
        let visit = Visit { before: self.restoring_code(hooks), is_restored: true, ..self.visit(hooks) };
        let Login { places, settings, in_background, .. } = self.login;
        let request = Request { places, timeout: settings.shell.timeout, traced: false, in_background, visit: &visit };
        let outcome = probe::run(request, &self.state.program, &env);
        let reading = reading::read(&outcome, request);
        let never_started = reading.failure.as_ref().is_some_and(|failure| failure.code() == "shell-not-started");
        let mut run = Run { failure: reading.failure, never_started, cost: outcome.cost(), ..Run::default() };
        if let Some(mut after) = outcome.env().cloned() {
            direnv_diff::unload(&mut after);
            let entries = after.get("PATH").map(|path| path_list::join(&path_list::split(path)));
            after.put("PATH", entries);
            run.diff = self.diff_to(&after, reading.details);
        }
        links.keep_if_changed(&mut run, self.env);
        run
    }

    fn restoring_code(&self, hooks: &Hooks) -> Vec<u8> {
        let Some(shell) = support_of(&self.state.program) else { return Vec::new() };
        let mut state = self.state.clone();
        state.variables.retain(|variable| self.env.get(&variable.name).is_none() || variable.name == "PROMPT_COMMAND");
        state.remove_what_holds_a_nul();
        let code = shell.restore_for_hooks(state.clone());
        if code.len() <= super::saved::scripts::INLINE_LIMIT {
            return code;
        }
        // It travels in the environment, so only what the hooks name can come along.
        let text = hooks.texts().chain(hooks.reached.keys().map(Vec::as_slice)).collect::<Vec<_>>().join(&b' ');
        let reached = CallGraph::of(&state).reached_from(&text);
        state.functions = reached.into_iter().filter_map(|place| state.functions.get(place).cloned()).collect();
        state.variables.retain(|it| it.text().len() < 4096 || bstr::ByteSlice::contains_str(&text[..], it.name()));
        shell.restore_for_hooks(state)
    }

    /// Repeats the whole start-up, and then goes to the folder. One that looks at its folder begins there too.
    fn start_up(&self, hooks: &Hooks) -> Run {
        let start = self.to.repeats_start_up.then(|| self.to.folder().to_owned());
        let before = self.usage.detour.as_ref().map(|detour| detour.before.0.clone()).unwrap_or_default();
        let mut run = self.login.start(&Visit { start, before, ..self.visit(hooks) }).run;
        let mut there = self.login.launch.clone();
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
                deny::reason(name).is_some() && first_match(&self.login.settings.shell.pass, name).is_none()
            })
            .map(|(name, _)| name);
        let ignored = denied.filter(|name| is_listed("LD_* DYLD_*", name)).collect();
        let mut changed: HashSet<&OsString> = changes.iter().map(|(name, _)| name).collect();
        details.unwatched.retain(|(name, _)| changed.contains(name));
        // The statements before a name's last are mostly the shell layer's.
        details.statements.reverse();
        details.statements.retain(|(name, _)| changed.remove(name));
        details.findings.retain(|finding| finding.code() == "shell-asks");
        let details = Details { aliases: Vec::new(), functions: Vec::new(), shells: Vec::new(), ..details };
        EnvDiff { changes, ignored, details: Blob(details.to_bytes()), ..EnvDiff::default() }
    }
}
