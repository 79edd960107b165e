//! A start-up that goes to another folder and stays there, as oh-my-zsh's `last-working-dir` does.
//!
//! Its hooks then load that project, whose secrets would reach every folder through the shell layer. So the shell is
//! started again, and kept from going there.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::outlook::outside_hooks;
use crate::cache::diff::SavedState;
use crate::inputs::Aspect;
use crate::login::unix::Started;
use crate::model::bytes;
use crate::model::codec::Codec;
use crate::shell::hooks::Hooks;
use crate::shell::probe::Visit;
use crate::shell::state::{Definition, support_of};
use crate::sys::places::Places;
use crate::sys::scratch::Scratch;
use crate::sys::{paths, text};

/// `first` if it holds nothing of a project. Else a start that was kept out of it, and that project's folder.
pub(in crate::login) fn undo(
    first: Started,
    places: &Places,
    start: &dyn Fn(&Visit) -> Started,
) -> (Started, Option<PathBuf>) {
    let home = &places.home;
    let Some(folder) = ended_elsewhere(&first, home).filter(|folder| may_have_loaded(&first, folder)) else {
        return (first, None);
    };
    let Some((state, shell)) = first.state.as_ref().and_then(|it| Some((it, support_of(&it.program)?))) else {
        return (first, None);
    };
    let mut visit = Visit { program: state.program.clone(), before: shell.keep_out_of(&folder), ..Visit::default() };
    let mut again = start(&visit);
    // It has a way of its own to go there. Most go only from the home folder.
    if ended_elsewhere(&again, home).is_some()
        && let Ok(empty) = Scratch::create(&places.runtime)
    {
        visit.start = Some(empty.path().into());
        visit.after = shell.enter(state, &Hooks::of(state, &first.env, &[]), home);
        again = start(&visit);
        again.run.inputs.paths.retain(|dependency| !dependency.path.starts_with(empty.path()));
    }
    // The user's own wrappers and hooks were replaced for that start only.
    if let Some(saved) = &mut again.state {
        let hooks = Hooks::of(state, &first.env, &[]);
        let was_replaced =
            |it: &Definition| matches!(it.name(), b"cd" | b"pushd" | b"chdir") || hooks.idle.contains(it.name());
        saved.functions.retain(|function| !was_replaced(function));
        saved.functions.extend(state.functions.iter().filter(|function| was_replaced(function)).cloned());
        again.run.diff.state = Some(SavedState::new(saved.to_bytes()));
    }
    // The file that remembers the folder changes with every `cd` in any terminal, and now changes nothing.
    let remembers_it =
        |file: &Path| text::read_limited(file, 4096).is_ok_and(|it| it.trim_ascii() == bytes::of(&folder));
    again.run.inputs.paths.retain(|it| it.aspect == Aspect::Listing || !it.path.is_file() || !remembers_it(&it.path));
    (again, Some(folder))
}

fn ended_elsewhere(started: &Started, home: &Path) -> Option<PathBuf> {
    let folder = started.env.folder("PWD").filter(|folder| *folder != home && started.run.failure.is_none())?;
    (paths::canonical(folder).ok()? != paths::canonical(home).ok()?).then(|| folder.to_owned())
}

fn may_have_loaded(started: &Started, folder: &Path) -> bool {
    let Some(state) = &started.state else { return false };
    let hooks = Hooks::of(state, &started.env, &[]);
    // `cd ~/dotfiles; source ./exports` is the user's own set-up.
    let name = bytes::file_name(bytes::of(folder));
    let is_spelt = |text: &Vec<u8>| [name, b"dirname", b":h", b"%/*"].iter().any(|sign| text.contains_str(sign));
    if started.steps.moves.iter().any(is_spelt)
        && outside_hooks(&started.steps.sourced_elsewhere, &hooks).next().is_some()
    {
        return false;
    }
    let has_providers = hooks.idle.iter().any(|hook| hook.contains_str("mise") || hook.contains_str("direnv"));
    hooks.any_acts()
        || has_providers
        || started
            .run
            .inputs
            .paths
            .iter()
            .any(|it| it.path.starts_with(folder) && (it.path != folder || it.aspect == Aspect::Listing))
}
