//! A start-up that goes to another folder and stays there. It may work there, or it may have gone to the last project.
//!
//! That project's variables would reach every folder through the shell layer. So the shell is started again. Its `cd`
//! happens, its hooks stay silent on the way, and it comes home before its prompt.

use std::path::Path;

use bstr::ByteSlice;

use crate::cache::Run;
use crate::login::unix::{Login, Started};
use crate::model::bytes;
use crate::model::codec::Blob;
use crate::model::folder_use::Detour;
use crate::shell::hooks::Hooks;
use crate::shell::probe::Visit;
use crate::shell::state::support_of;
use crate::sys::paths;
use crate::sys::scratch::Scratch;

/// `None` if the start can hold nothing of a project.
pub(in crate::login) fn for_a_start_up_that_leaves(first: &Started, home: &Path) -> Option<Detour> {
    let state = first.outcome.as_ref()?.state.as_ref()?;
    let folder = first.env.folder("PWD").filter(|folder| *folder != home && first.run.failure.is_none())?;
    if paths::canonical(folder).ok()? == paths::canonical(home).ok()? {
        return None;
    }
    // A folder that no file spells is one that the start-up has remembered.
    let name = bytes::file_name(bytes::of(folder));
    let spells_it = |text: &[u8]| text.split(|byte| b"/ \t\n;\"'".contains(byte)).any(|word| word == name);
    let own_files = first.found.code.iter().filter(|(file, _)| !file.starts_with("/etc"));
    let is_chosen = own_files.clone().any(|(_, text)| spells_it(text));
    let (shell, hooks) = (support_of(&state.program)?, &first.hooks);
    (!is_chosen || hooks.any_acts() || hooks.has_a_providers()).then(|| Detour {
        program: state.program.clone(),
        before: Blob(shell.silence_elsewhere(hooks)),
        after: Blob(shell.enter(state, &Hooks::default(), home)),
        begins_elsewhere: !is_chosen,
    })
}

/// The shell layer, by that way.
pub(in crate::login) fn take(login: Login, detour: &Detour) -> Run {
    let empty = detour.begins_elsewhere.then(|| Scratch::create(&login.places.runtime).ok()).flatten();
    let mut run = login
        .start(&Visit {
            start: empty.as_ref().map(|empty| empty.path().to_owned()),
            program: detour.program.clone(),
            before: detour.before.0.clone(),
            after: detour.after.0.clone(),
            ..Visit::default()
        })
        .run;
    if let Some(empty) = &empty {
        run.inputs.paths.retain(|dependency| !dependency.path.starts_with(empty.path()));
        for value in run.diff.changes.iter_mut().filter_map(|(_, value)| value.as_mut()) {
            *value = bytes::os(bytes::of(value).replace(bytes::of(empty.path()), bytes::of(&login.places.home)));
        }
    }
    if let Some(usage) = &mut run.diff.folder_use {
        usage.detour = Some(detour.clone());
    }
    run
}
