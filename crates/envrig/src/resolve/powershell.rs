//! The command that runs a line in PowerShell, and what that line adds to its session.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::Context;
use super::command_line::CommandLine;
use super::environment::Environment;
use super::session::{self, InSession, Kept, Saved};
use crate::cache::layer::Layer;
use crate::model::codec::Blob;
use crate::model::definition::{Defines, Definition};
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::model::overlay::Kind;
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::shell::pwsh::line::{self, Ending};
use crate::sys::process::output::Stream;

/// What the session's definitions are code for. Both PowerShells take the same.
const FAMILY: &str = "pwsh";
const LIMIT: usize = 16 << 20;

/// A session's line that has yet to end.
pub(crate) struct Pending {
    stream: Stream,
    /// The number by which the line knows the stream.
    pub descriptor: i32,
    session: Arc<InSession>,
    given: Vars,
    deny: Vec<Pattern>,
    stores_values: bool,
}

pub(super) fn prepare(
    context: &Context,
    environment: &Environment,
    program: &Path,
    line: &CommandLine,
) -> Result<(Command, Option<Pending>)> {
    let mut command = environment.command(program)?;
    let deny = [&environment.settings.shell.deny[..], &context.deny].concat();
    let removed = [&deny[..], &environment.options.unset_patterns()].concat();
    let is_removed = |name: &OsStr| first_match(&removed, name).is_some();
    let is_wanted = |definition: &&Definition| match definition.defines {
        Defines::Code => true,
        Defines::Alias => line.aliases,
        Defines::Variable => !environment.options.tools && !is_removed(&definition.name),
    };
    let of_the_profile = environment.layers.first().and_then(Layer::diff).into_iter().flat_map(|it| &it.definitions);
    let mut code: Vec<&[u8]> = of_the_profile.filter(is_wanted).map(|definition| bytes::of(&definition.code)).collect();
    let mut pending = None;
    if let Some(session) = &environment.session {
        let kept = session.saved.definitions.iter().filter(|_| session.saved.shell == FAMILY);
        let kept = kept.filter(|it| it.kind != Kind::Alias || line.aliases);
        code.extend(kept.filter(|it| it.kind != Kind::Variable || !is_removed(&it.name)).map(|it| &it.code.0[..]));
        let failed = |error| Error::new(ErrorKind::Io, format!("cannot prepare the command line: {error}"));
        let stream = Stream::open(LIMIT).map_err(failed)?;
        let descriptor = stream.hand_down(&mut command).map_err(failed)?;
        let (session, given) = (Arc::clone(session), environment.vars.clone());
        let stores_values = environment.settings.cache.store_values;
        pending = Some(Pending { stream, descriptor, session, given, deny, stores_values });
    }
    line::add(&mut command, &line.text, &line.arguments, &code, pending.as_ref().map(|it| it.descriptor));
    Ok((command, pending))
}

impl Pending {
    /// For after the shell has ended. Returns the folder that the line ended in, if it has told.
    pub fn save(self, context: &Context, was_killed: bool) -> Result<Option<PathBuf>, Diagnostic> {
        let printed = self.stream.finish().unwrap_or_default();
        if printed.len() > LIMIT {
            return Err(session::not_saved(&format!("its state is past {} MiB", LIMIT >> 20)));
        }
        let Some(Ending { before, after }) = Ending::read(&printed).filter(|_| !was_killed) else { return Ok(None) };
        let mut actual = self.given.clone();
        for (name, value) in before.env.changes_to(&after.env) {
            actual.put(name, value);
        }
        // PowerShell puts its own folder on PATH at each start.
        let own = path_list::added(&path_list::entries(&self.given), path_list::entries(&before.env));
        if actual.get("PATH") != self.given.get("PATH") && actual.get("PATH").is_some() {
            actual.set("PATH", path_list::join(path_list::entries(&actual).iter().filter(|it| !own.contains(it))));
        }
        let mut overlay = self.session.overlay.clone();
        overlay.absorb(&self.session.layers, &actual);

        let is_denied = |name: &OsStr| first_match(&self.deny, name).is_some();
        let secrets: Vec<&OsStr> = after.env.iter().filter(|(name, _)| is_denied(name)).map(|it| it.1).collect();
        let may_be_stored = |it: &&Definition| {
            !(it.defines == Defines::Variable && is_denied(&it.name) || secrets.iter().any(|secret| it.holds(secret)))
        };
        let start = &self.session.saved;
        let add_this_line = |current: Option<Saved>| {
            // One that was ended meanwhile stays so.
            let mut saved = current.filter(|current| current.id == start.id)?;
            if after.folder != before.folder && after.folder.is_absolute() {
                saved.folder.clone_from(&after.folder);
            }
            saved.overlay.take_over(&self.session.overlay, &overlay);
            saved.overlay.retain(|name| !is_denied(name));
            if saved.shell != FAMILY {
                (saved.shell, saved.definitions) = (FAMILY.into(), Vec::new());
            }
            let old = before.definitions.iter().filter(|it| !after.definitions.contains(it));
            let new = || after.definitions.iter().filter(|it| !before.definitions.contains(it));
            for changed in old.chain(new()).map(kept) {
                saved.definitions.retain(|it| it.kind != changed.kind || it.name != changed.name);
            }
            saved.definitions.extend(new().filter(may_be_stored).map(kept));
            Some(Saved { stays_in_memory: !self.stores_values, ..saved })
        };
        session::update(&context.cache.store, &start.name, add_this_line)
            .map_err(|error| session::not_saved(&format!("the runtime folder cannot be written: {error}")))?;
        Ok(Some(after.folder))
    }
}

fn kept(definition: &Definition) -> Kept {
    let kind = match definition.defines {
        Defines::Code => Kind::Function,
        Defines::Alias => Kind::Alias,
        Defines::Variable => Kind::Variable,
    };
    Kept { kind, name: definition.name.clone(), code: Blob(bytes::of(&definition.code).to_vec()), is_new: true }
}
