//! What the probe of the shell layer tells of how the shell depends on its folder. It starts nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::inputs::Dependency;
use crate::login::unix::Started;
use crate::model::folder_use::{FolderUse, Sought};
use crate::shell::hooks::{Hooks, places};
use crate::shell::state::calls::words;
use crate::shell::trace::folder::Sighting;

/// No trace shows what these programs read in the current folder.
const READ_BY: &[(&str, &str)] = &[
    ("fnm", ".nvmrc .node-version"),
    ("goenv", ".go-version"),
    ("jenv", ".java-version"),
    ("nodenv", ".node-version"),
    ("pyenv", ".python-version"),
    ("rbenv", ".ruby-version"),
    ("shadowenv", ".shadowenv.d"),
];
/// A hook that names one of these may look for it only in a repository, which a survey is not.
const USUAL: &str = ".env .go-version .java-version .node-version .nvmrc .python-version .ruby-version .sdkmanrc .venv";

/// `None` for a shell that never looks at its folder.
pub(in crate::login) fn of(started: &mut Started, home: &Path) -> Option<FolderUse> {
    let Started { run, env, state, steps, began } = started;
    let state = state.as_ref()?;
    let links = super::links::find(env, *began, &mut run.inputs);
    let hooks = Hooks::of(state, env, &links);
    for file in &hooks.files {
        run.inputs.paths.add(Dependency::content(file));
    }
    let value_of = |name: &str| match env.get(name) {
        Some(value) => Some(value.to_string_lossy().into_owned()),
        None => {
            state.variables.iter().find(|it| it.name == name).map(|it| it.plain_value().to_str_lossy().into_owned())
        }
    };
    let compared_in = |code: &[u8]| places::compared_in(code, &home.to_string_lossy(), &value_of);

    let is_input = |name: &&PathBuf| run.inputs.paths.has(&home.join(name));
    let looked_for: FxHashSet<&PathBuf> = outside_hooks(&steps.names, &hooks).collect();
    let at_start = Sought {
        names: sorted(looked_for.into_iter().filter(is_input).cloned()),
        places: sorted(outside_hooks(&steps.mentions, &hooks).flat_map(|code| compared_in(code))),
        is_every_folder: false,
    };
    if !hooks.any_acts() && at_start.is_empty() {
        return None;
    }
    let places = sorted(hooks.texts().flat_map(compared_in));
    let saved = run.diff.state.as_ref().map_or(0, |saved| xxh3_64(&saved.inline.0));
    Some(FolderUse {
        id: hooks.texts().fold(saved, |all, text| xxh3_64_with_seed(text, all)),
        has_hooks: hooks.any_acts(),
        all_run_at_start: hooks.acting.iter().all(|hook| runs_at_start(hook, &hooks, &steps.called)),
        by_hooks: Sought { names: named_in(&hooks), places, is_every_folder: false },
        at_start,
        links,
        avoided: None,
    })
}

/// A wrapped `cd` counts if the start-up calls what it calls.
fn runs_at_start(hook: &[u8], hooks: &Hooks, called: &FxHashSet<Vec<u8>>) -> bool {
    called.contains(hook) || hook == b"cd" && hooks.reached.keys().any(|name| called.contains(name))
}

pub(super) fn outside_hooks<'a, T>(all: &'a [Sighting<T>], hooks: &'a Hooks) -> impl Iterator<Item = &'a T> {
    // A hook's helper that the start-up calls by itself looks for what the hook does.
    let is_hooks = |name: &Vec<u8>| hooks.is_hook(name) || hooks.reached.contains_key(name);
    all.iter().filter(move |(_, within)| !within.iter().any(is_hooks)).map(|(seen, _)| seen)
}

/// The files that the hooks' own text tells of.
fn named_in(hooks: &Hooks) -> Vec<PathBuf> {
    let own = hooks.acting.iter().filter_map(|name| hooks.reached.get(name)).chain(&hooks.inline);
    let mut names = Vec::new();
    for word in own.flat_map(|text| words(text)) {
        let is_at_home = word.starts_with(b"~") || word.starts_with(b"HOME");
        names
            .extend(USUAL.split(' ').filter(|name| !is_at_home && word.split_str("/").any(|it| it == name.as_bytes())));
    }
    for word in hooks.texts().flat_map(words) {
        names.extend(READ_BY.iter().filter(|(program, _)| program.as_bytes() == word).flat_map(|it| it.1.split(' ')));
    }
    sorted(names.into_iter().map(PathBuf::from))
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<T>>().into_iter().collect()
}
