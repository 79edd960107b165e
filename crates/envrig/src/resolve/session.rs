//! Sessions: what a series of command lines has changed, laid over the current layers for the next one.
//!
//! A session is a record in the runtime folder, so it is kept, pruned and cleared as values are. A line that ends adds
//! only its own changes, under a lock.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::Context;
use super::environment::Environment;
use crate::cache::diff::EnvDiff;
use crate::cache::layer::{Change, Layer};
use crate::cache::store::{Store, Stored, Tier};
use crate::model::bytes;
use crate::model::codec::{Blob, Codec, codec_struct};
use crate::model::error::Diagnostic;
use crate::model::overlay::{Kind, Overlay};
use crate::model::pattern::first_match;
use crate::model::vars::Vars;
use crate::sys::private_folder::PrivateFolder;

const PREFIX: &str = "session-";
const MOST_WARNINGS: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Saved {
    pub name: OsString,
    /// Tells it from a later session of the same name.
    pub id: u64,
    pub folder: PathBuf,
    pub overlay: Overlay,
    /// The shell that `definitions` are code for.
    pub shell: String,
    pub definitions: Vec<Kept>,
    pub warned: Warned,
    /// Only the folder may be written.
    pub stays_in_memory: bool,
}

/// The code that repeats one change to a shell.
#[derive(Clone)]
pub(crate) struct Kept {
    pub kind: Kind,
    pub name: OsString,
    pub code: Blob,
    /// The start-up had none of this name, so there is nothing to remove once the session has none.
    pub is_new: bool,
}

/// The warnings that were given.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Warned {
    hashes: Vec<u64>,
}

codec_struct!(Saved { name, id, folder, overlay, shell, definitions, warned, stays_in_memory });
codec_struct!(Kept { kind, name, code, is_new });
codec_struct!(Warned { hashes });

impl Warned {
    /// Removes from `diagnostics` those that were given, and notes the others.
    pub fn keep_new(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| self.add(xxh3_64(&diagnostic.to_bytes())));
    }

    pub fn extend(&mut self, other: &Self) {
        for hash in &other.hashes {
            self.add(*hash);
        }
    }

    fn add(&mut self, hash: u64) -> bool {
        let is_new = !self.hashes.contains(&hash);
        self.hashes.extend(is_new.then_some(hash));
        self.hashes.drain(..self.hashes.len().saturating_sub(MOST_WARNINGS));
        is_new
    }
}

/// How an [`Environment`] came from a session.
pub(crate) struct InSession {
    pub saved: Saved,
    /// The variables without the session's changes.
    pub layers: Vars,
    /// Those changes, less what the caller's options and the deny patterns decide.
    pub overlay: Overlay,
    /// What is not to be said again.
    pub warned: Warned,
}

fn file_of(name: &OsStr) -> String {
    format!("{PREFIX}{:016x}.0", xxh3_64(bytes::of(name)))
}

fn decode(stored: &Stored) -> Option<Saved> {
    Saved::decode(&mut &stored.record.diff.details.0[..])
}

pub(crate) fn load(store: &Store, name: &OsStr) -> Option<Saved> {
    let read = |store: &Store, tier| decode(&store.read(tier, &file_of(name))?).filter(|saved| saved.name == name);
    let own = store.for_sessions();
    read(own, Tier::Memory).or_else(|| read(own, Tier::Runtime)).or_else(|| read(store, Tier::Runtime))
}

/// Each session in the runtime folder, and when it was last written.
pub(crate) fn all(store: &Store) -> Vec<(Saved, SystemTime)> {
    let records = store.all().into_iter().filter(|stored| stored.file.starts_with(PREFIX));
    records.filter_map(|stored| Some((decode(&stored)?, stored.record.created()))).collect()
}

/// Whether there was such a session.
pub(crate) fn end(store: &Store, name: &OsStr) -> bool {
    let store = store.for_sessions();
    locked(store, || {
        let was_there = load(store, name).is_some();
        store.remove(&file_of(name));
        was_there
    })
}

fn locked<T>(store: &Store, work: impl FnOnce() -> T) -> T {
    // For sessions that are in memory only.
    static THREADS: Mutex<()> = Mutex::new(());
    let _threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = PrivateFolder::create(&store.places.runtime).ok();
    let _processes = folder.and_then(|folder| folder.lock("sessions.lock", Duration::from_secs(10)));
    work()
}

/// Stores what `change` makes of the session, unless that is `None`. If it fails, this process alone has the result.
pub(crate) fn update(
    store: &Store,
    name: &OsStr,
    change: impl FnOnce(Option<Saved>) -> Option<Saved>,
) -> io::Result<()> {
    let (shared, store) = (store, store.for_sessions());
    locked(store, || {
        let Some(saved) = change(load(shared, name)) else { return Ok(()) };
        let file = file_of(name);
        let written = match saved.stays_in_memory {
            true => {
                let rest = Saved { overlay: Overlay::default(), definitions: Vec::new(), ..saved.clone() };
                store.keep(Tier::Runtime, &file, rest.to_diff())
            }
            false => store.keep(Tier::Runtime, &file, saved.to_diff()),
        };
        if saved.stays_in_memory || written.is_err() || store.read(Tier::Memory, &file).is_some() {
            store.keep(Tier::Memory, &file, saved.to_diff())?;
        }
        written
    })
}

impl Saved {
    pub fn new(name: &OsStr, folder: &Path) -> Self {
        Self { name: name.into(), id: bytes::random_u64(), folder: folder.into(), ..Self::default() }
    }

    /// The names are listed, so that the record is removed as any other once the settings deny one of them.
    fn to_diff(&self) -> EnvDiff {
        let variables = self.definitions.iter().filter(|it| it.kind == Kind::Variable).map(|it| it.name.as_os_str());
        let changes = self.overlay.names().chain(variables).map(|name| (name.into(), Some(OsString::new())));
        let changes: Vec<_> = changes.collect();
        let path_only = changes.is_empty() && self.definitions.is_empty();
        EnvDiff { changes, path_only, details: Blob(self.to_bytes()), ..EnvDiff::default() }
    }
}

/// Lays the session over `environment`, which is for its folder.
pub(crate) fn enter(context: &Context, saved: Saved, mut environment: Environment) -> Environment {
    let (options, layers) = (&environment.options, environment.vars.clone());
    let removed = [&environment.settings.shell.deny[..], &context.deny, &options.unset_patterns()].concat();
    let (mut overlay, decided) = (saved.overlay.clone(), options.own_changes(&saved.overlay.laid_over(&layers)));
    overlay.retain(|name| first_match(&removed, name).is_none() && decided.iter().all(|(it, _)| it != name));

    let mut vars = overlay.laid_over(&layers);
    let changes: Vec<Change> =
        layers.changes_to(&vars).iter().map(|(name, it)| Change::new(name, it.as_deref())).collect();
    if !changes.is_empty() {
        environment.layers.push(Layer::new(Layer::SESSION, changes));
    }
    if cfg!(unix) {
        // The shell then keeps the name by which the folder was entered.
        vars.set("PWD", &saved.folder);
    }
    environment.vars = vars;

    let mut warned = if options.agent { saved.warned.clone() } else { Warned::default() };
    let stops = |it: &Diagnostic| options.strict && it.is_failure();
    let stopping: Vec<Diagnostic> = environment.diagnostics.extract_if(.., |it| stops(it)).collect();
    warned.keep_new(&mut environment.diagnostics);
    environment.diagnostics.extend(stopping);
    environment.session = Some(Arc::new(InSession { saved, layers, overlay, warned }));
    environment
}

pub(crate) fn not_saved(why: &str) -> Diagnostic {
    Diagnostic::warning("session-not-saved", format!("the session does not keep what this line changes: {why}"))
}
