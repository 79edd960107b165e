//! Reading what a session's line has printed: its definitions before it ran, and all its state at its end.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::line::Kind;
use super::{Definition, OWN, Section, ShellState, StateSupport, sections};
use crate::model::bytes;
use crate::model::vars::Vars;

pub(crate) struct Ending {
    /// As the line spells it, symlinks included.
    pub folder: PathBuf,
    pub vars: Vars,
    /// Empty for a line that had no way to follow a `cd`.
    pub place: Vec<u8>,
    pub changes: Vec<Changed>,
}

/// A definition that the line has made, changed or removed.
pub(crate) struct Changed {
    pub kind: Kind,
    pub name: OsString,
    /// Makes the same change in another shell.
    pub code: Vec<u8>,
    pub was_there: bool,
    pub is_there: bool,
}

#[derive(Default)]
struct Snapshot {
    state: ShellState,
    settings: Vec<Definition>,
    /// Functions that the shell knows to be the saved state's, and so does not print.
    unchanged: Vec<Definition>,
}

impl Snapshot {
    fn into_map(self) -> BTreeMap<(Kind, OsString), Definition> {
        let lists = [
            (Kind::Variable, self.state.variables),
            (Kind::Function, self.unchanged),
            (Kind::Function, self.state.functions),
            (Kind::Alias, self.state.aliases),
            (Kind::Setting, self.settings),
        ];
        let all = lists.into_iter().flat_map(|(kind, list)| list.into_iter().map(move |it| (kind, it)));
        all.filter(|(_, it)| !it.name().contains_str(OWN)).map(|(kind, it)| ((kind, it.name.clone()), it)).collect()
    }
}

/// `None` if the line did not get to print its end: it was killed, or replaced the shell by `exec`.
pub(crate) fn read(shell: &dyn StateSupport, printed: &[u8]) -> Option<Ending> {
    let (mut whole, mut current) = (Vec::new(), Snapshot::default());
    let (mut folder, mut place, mut vars) = (None, Vec::new(), None);
    for section in sections(printed) {
        let Section { kind, name, text } = section;
        match kind {
            b"version" => current.state.version = name.to_str_lossy().into_owned(),
            b"code" => current.settings.push(Definition::new(name, text)),
            b"unchanged" => current.unchanged.extend(text.split_str("\0").map(|name| Definition::new(name, ""))),
            b"folder" => (folder, place) = (Some(bytes::path(name)), text.to_vec()),
            b"environment" => vars = Some(Vars::from_nul_separated(text)),
            b"end" => whole.push(std::mem::take(&mut current)),
            _ => shell.read(&section, &mut current.state),
        }
    }
    let after = whole.pop()?.into_map();
    let before = whole.into_iter().next()?.into_map();
    let mut changes = Vec::new();
    for (key @ (kind, name), now) in &after {
        let earlier = before.get(key);
        let is_the_states = *kind == Kind::Function && now.text().is_empty();
        if !is_the_states && earlier.is_none_or(|it| it != now && !shell.was_only_loaded(it, now)) {
            let code = shell.define(*kind, now);
            changes.push(Changed {
                kind: *kind,
                name: name.clone(),
                code,
                was_there: earlier.is_some(),
                is_there: true,
            });
        }
    }
    for ((kind, name), gone) in before.iter().filter(|(key, _)| !after.contains_key(key)) {
        let code = shell.undefine(*kind, gone);
        changes.push(Changed { kind: *kind, name: name.clone(), code, was_there: true, is_there: false });
    }
    // An environment is never empty, so the program that prints it could not run.
    let vars = vars.filter(|vars| vars.iter().next().is_some())?;
    Some(Ending { folder: folder?, vars, place, changes })
}
