//! What one start-up tells of how the shell depends on its folder. Nothing is started here.

use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::{Dependency, Inputs};
use crate::login::unix::Started;
use crate::model::bytes;
use crate::model::folder_use::{FolderUse, Sought};
use crate::model::vars::Vars;
use crate::shell::hooks::Hooks;
use crate::shell::hooks::sought::Seeker;
use crate::shell::inputs::{Finder, Found, Subject};
use crate::shell::state::{ShellState, support_of};
use crate::shell::text::{self, Command, Dialect};
use crate::shell::trace::timeline::Timeline;

/// Finds the hooks of a start-up that `began` then, in `folder`, and adds its [`FolderUse`] to its diff.
pub(in crate::login) fn add_to(started: &mut Started, began: SystemTime, folder: &Path, home: &Path) {
    let Started { run, outcome: Some(outcome), env, found, .. } = started else { return };
    let (Some(state), Some(start)) = (&outcome.state, outcome.starts.last()) else { return };
    let links = super::links::find(env, began, &mut run.inputs);
    let hooks = Hooks::of(state, env, &links);
    for file in &hooks.files {
        run.inputs.paths.add_edited(Dependency::content(file));
    }
    let dialect = dialect_of(state);
    let saved = state.short_values(dialect);
    let value_of = |name: &[u8]| match env.get(bytes::os(name)) {
        Some(value) => Some(bytes::of(value).to_vec()),
        None => saved.get(name)?.last().cloned(),
    };
    let (mut at_start, timeline) = (Seeker::new(home, &value_of), start.timeline(home));
    let at_start = if timeline.steps.is_empty() {
        add_all(&mut at_start, &found.commands, |command| !command.function.as_ref().is_some_and(|it| hooks.has(it)));
        at_start.finish()
    } else {
        add_traced(&mut at_start, &timeline, &hooks, folder, found, dialect);
        tested(at_start.finish(), run.coarse_inputs.as_ref(), folder, home)
    };
    let mut by_hooks = Seeker::new(home, &value_of);
    if hooks.any_acts() {
        let found = scan(&hooks, state, env, home, home);
        add_all(&mut by_hooks, &[found.commands, found.script_commands].concat(), |_| true);
        hooks.texts().for_each(|code| by_hooks.add_programs_in(code));
    }
    let called: FxHashSet<&[u8]> = timeline.steps.iter().filter_map(|step| step.function.as_deref()).collect();
    // A wrapped `cd` counts if the start-up calls what it calls.
    let runs_at_start = |hook: &Vec<u8>| {
        called.contains(&hook[..]) || hook == b"cd" && hooks.reached.keys().any(|it| called.contains(&it[..]))
    };
    let restoring_may_differ =
        hooks.test_for_a_login() || hooks.any_acts() && found.code.values().any(|code| emulates(code));
    // That rarely changes a value, so it is not worth a dialog or a daemon for each folder.
    let is_harmless = !run.cost.may_pester() && run.cost.left_running.is_empty();
    run.diff.folder_use = Some(FolderUse {
        id: bytes::random_u64(),
        has_hooks: hooks.any_acts(),
        all_run_at_start: hooks.acting.iter().all(runs_at_start),
        repeats_for_hooks: restoring_may_differ && is_harmless,
        by_hooks: by_hooks.finish(),
        at_start,
        links,
        detour: None,
    });
    started.hooks = hooks;
}

/// Whether it defines functions in another shell's mode, as zsh's `emulate sh -c 'source ~/.profile'` does.
fn emulates(code: &[u8]) -> bool {
    let is_it = |command: &Command| match command.plain_words() {
        [name, arguments @ ..] if name == b"emulate" => {
            arguments.iter().any(|word| word == b"-c") && arguments.iter().all(|word| word != b"zsh")
        }
        _ => false,
    };
    let lines = code.lines().filter(|line| line.contains_str("emulate ") && line.contains_str(" -c "));
    lines.flat_map(|line| text::commands(line, Dialect::Posix)).any(|command| is_it(&command))
}

fn dialect_of(state: &ShellState) -> Dialect {
    support_of(&state.program).map_or(Dialect::Posix, |shell| shell.text_dialect())
}

/// What the text of the hooks says that they read in `folder`.
pub(super) fn scan(hooks: &Hooks, state: &ShellState, env: &Vars, folder: &Path, home: &Path) -> Found {
    let subject = Subject { home, folder, dialect: dialect_of(state), before: env, after: env, state: Some(state) };
    let mut finder = Finder::new(subject);
    hooks.texts().for_each(|code| finder.scan_hook(code));
    finder.finish()
}

fn add_all(seeker: &mut Seeker, lists: &[std::rc::Rc<[Command]>], counts: impl Fn(&Command) -> bool) {
    for commands in lists {
        (0..commands.len()).filter(|&at| counts(&commands[at])).for_each(|at| seeker.add(&commands[at..]));
    }
}

/// Adds the lines that ran in `folder`, outside any hook.
fn add_traced(seeker: &mut Seeker, timeline: &Timeline, hooks: &Hooks, folder: &Path, found: &Found, dialect: Dialect) {
    let (mut files, mut seen) = (FxHashMap::<&Path, Vec<Command>>::default(), FxHashSet::default());
    for (index, step) in timeline.steps.iter().enumerate() {
        let (Some(file), Some(line)) = (step.file.as_deref(), step.line) else { continue };
        let is_in_a_hook =
            || timeline.chain(index).any(|at| timeline.steps[at].function.as_ref().is_some_and(|it| hooks.has(it)));
        if step.folder.as_deref().is_some_and(|it| it != folder) || seen.contains(&(file, line)) || is_in_a_hook() {
            continue;
        }
        seen.insert((file, line));
        let parse = || found.code.get(file).map(|code| text::commands(code, dialect)).unwrap_or_default();
        let commands = files.entry(file).or_insert_with(parse);
        let first = commands.partition_point(|command| command.line < line);
        for at in (first..commands.len()).take_while(|&at| commands[at].line == line) {
            // The line may also define a hook.
            if !commands[at].function.as_ref().is_some_and(|it| hooks.has(it)) {
                seeker.add(&commands[at..]);
            }
        }
    }
}

/// Keeps the names that the start-up did look for in its folder.
fn tested(mut sought: Sought, inputs: Option<&Inputs>, folder: &Path, home: &Path) -> Sought {
    // The empty folder of a detour is not watched.
    if let Some(inputs) = inputs.filter(|_| folder == home) {
        sought.names.retain(|name| inputs.paths.has(&home.join(name)));
    }
    sought
}
