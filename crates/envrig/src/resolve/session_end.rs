//! Adding to a session what one of its lines has changed.

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use bstr::ByteSlice;

use super::Context;
use super::environment::Environment;
use super::follow::Place;
use super::session::{self, InSession, Kept, Saved, Warned};
use crate::login::saved::is_worth_a_search;
use crate::model::bytes;
use crate::model::codec::Blob;
use crate::model::error::Diagnostic;
use crate::model::overlay::Kind;
use crate::model::pattern::{Pattern, first_match};
use crate::shell::state::report::{self, Changed};
use crate::shell::state::{self, support_of};
use crate::sys::process::line;
use crate::sys::process::output::Stream;

/// The state is printed twice.
const LIMIT: usize = 2 * state::LIMIT;

/// Reads what a line prints of its state.
pub(crate) struct Listener {
    stream: Stream,
    pub descriptor: i32,
    /// A name that the shell may use for a file.
    pub scratch: PathBuf,
}

impl Listener {
    pub fn new(context: &Context, command: &mut Command) -> io::Result<Self> {
        let stream = Stream::open(LIMIT)?;
        let descriptor = line::hand_down(command, stream.writer.try_clone()?.into())?;
        let scratch =
            context.cache.store.for_sessions().places.runtime.join(format!("partial-{:016x}.zwc", bytes::random_u64()));
        Ok(Self { stream, descriptor, scratch })
    }
}

/// A session's line that has yet to end.
pub(crate) struct Pending {
    listener: Listener,
    session: Arc<InSession>,
    shell: PathBuf,
    /// Where it began.
    place: Place,
    deny: Vec<Pattern>,
    stores_values: bool,
    warns_once: bool,
}

impl Pending {
    pub fn new(
        context: &Context,
        environment: &Environment,
        listener: Listener,
        shell: PathBuf,
        place: Place,
    ) -> Option<Self> {
        Some(Self {
            listener,
            session: Arc::clone(environment.session.as_ref()?),
            shell,
            place,
            deny: [&environment.settings.shell.deny[..], &context.deny].concat(),
            stores_values: environment.settings.cache.store_values,
            warns_once: environment.options.agent,
        })
    }

    /// For after the shell has ended. Returns the folder that the line ended in, if it has told.
    pub fn save(self, context: &Context, was_killed: bool) -> Result<Option<PathBuf>, Diagnostic> {
        let printed = self.listener.stream.finish().unwrap_or_default();
        let _ = std::fs::remove_file(&self.listener.scratch);
        if printed.len() > LIMIT {
            return Err(session::not_saved(&format!("its state is past {} MiB", state::LIMIT >> 20)));
        }
        let ending = support_of(&self.shell).filter(|_| !was_killed).and_then(|shell| report::read(shell, &printed));
        let Some(ending) = ending else { return Ok(None) };
        let mut place = Place::from_text(&ending.place).unwrap_or(self.place);
        place.absorb(&ending.vars);

        let is_denied = |name: &_| first_match(&self.deny, name).is_some();
        let denied = ending.vars.iter().filter(|(name, _)| is_denied(name)).map(|(_, value)| bytes::of(value));
        let secrets: Vec<&[u8]> = denied.filter(|value| is_worth_a_search(value)).collect();
        let may_be_stored = |it: &Kept| {
            !(it.kind == Kind::Variable && is_denied(&it.name)
                || secrets.iter().any(|secret| it.code.0.contains_str(secret)))
        };
        let (start, family) = (&self.session.saved, crate::shell::family(&self.shell));
        let add_this_line = |current: Option<Saved>| {
            // One that was ended meanwhile stays so.
            let mut saved = current.filter(|current| current.id == start.id)?;
            if ending.folder != start.folder && ending.folder.is_absolute() {
                saved.folder.clone_from(&ending.folder);
            }
            saved.overlay.take_over(&self.session.overlay, &place.overlay);
            saved.overlay.retain(|name| !is_denied(name));
            if saved.shell != family {
                (saved.shell, saved.definitions) = (family, Vec::new());
            }
            for change in ending.changes {
                define(&mut saved.definitions, change);
            }
            saved.definitions.retain(may_be_stored);
            saved.warned.extend(&if self.warns_once { place.warned } else { Warned::default() });
            Some(Saved { stays_in_memory: !self.stores_values, ..saved })
        };
        session::update(&context.cache.store, &start.name, add_this_line)
            .map_err(|error| session::not_saved(&format!("the runtime folder cannot be written: {error}")))?;
        Ok(Some(ending.folder))
    }
}

fn define(definitions: &mut Vec<Kept>, change: Changed) {
    let earlier = definitions.extract_if(.., |it| it.kind == change.kind && it.name == change.name).last();
    let is_new = earlier.map_or(!change.was_there, |earlier| earlier.is_new);
    if change.is_there || !is_new {
        definitions.push(Kept { kind: change.kind, name: change.name, code: Blob(change.code), is_new });
    }
}
