//! Where records are kept: the private runtime folder, the PATH records that outlive a reboot, and memory.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use super::checks::Restriction;
use super::diff::EnvDiff;
use super::record::{HEADER, Record};
use super::{seal, states};
use crate::inputs::{Dependency, Variables};
use crate::model::bytes;
use crate::model::own::LOG;
use crate::model::vars::Vars;
use crate::sys::places::{Places, SESSION_NOTE};
use crate::sys::private_folder::PrivateFolder;
use crate::sys::{clock, sandbox};

/// How many launch environments are remembered for one layer.
const VARIANTS: usize = 16;
/// A file in each folder that every record watches. Rewriting it invalidates them all, whoever wrote them.
const EPOCH: &str = "epoch";
const GRACE: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_secs(24 * 3600);
/// How many files a folder may hold before the oldest go.
const MOST_FILES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tier {
    /// For values that may not or could not be written.
    Memory,
    Runtime,
    /// Under the home folder, so only what `--tools` hands on, less any login.
    Persistent,
}

#[derive(Clone)]
pub(crate) struct Stored {
    pub record: Arc<Record>,
    pub tier: Tier,
    pub file: String,
}

pub(crate) struct Store {
    pub places: Places,
    /// In the names of its files, so that other versions of envrig and callers for another processor have their own.
    edition: String,
    memory: Mutex<HashMap<String, Arc<Record>>>,
    is_confined: OnceLock<bool>,
    in_the_sandbox: OnceLock<Option<Box<Store>>>,
}

impl Store {
    pub fn new(places: Places) -> Self {
        Self {
            places,
            edition: edition(),
            memory: Mutex::default(),
            is_confined: OnceLock::new(),
            in_the_sandbox: OnceLock::new(),
        }
    }

    pub fn file_of(&self, key: &str, slot: usize) -> String {
        format!("{key}.{}.{slot}", self.edition)
    }

    /// Whether this process is in a sandbox. Finding out takes time, so a call that finds a fresh record never asks.
    pub fn is_confined(&self) -> bool {
        *self.is_confined.get_or_init(|| sandbox::confines(&self.places))
    }

    /// Where sessions are written. A sandbox that closes the runtime folder still opens a temporary one, which no
    /// caller outside reads. One under the home folder will not do, since a session holds values.
    pub fn for_sessions(&self) -> &Self {
        let elsewhere = || {
            let name = format!("envrig-sandbox-{:016x}", xxhash_rust::xxh3::xxh3_64(bytes::of(&self.places.runtime)));
            Box::new(Self::new(Places { runtime: std::env::temp_dir().join(name), ..self.places.clone() }))
        };
        let moves =
            || sandbox::refuses_to_write(&self.places.runtime) && !is_in(&self.places.home, &std::env::temp_dir());
        let other = self.in_the_sandbox.get_or_init(|| moves().then(elsewhere));
        other.as_deref().unwrap_or(self)
    }

    fn is_for_this_process(&self, record: &Record) -> bool {
        match &record.checks.restriction {
            None => true,
            Some(Restriction { unreadable: Some(path) }) => sandbox::refuses_to_read(path),
            Some(_) => self.is_confined(),
        }
    }

    fn memory(&self) -> std::sync::MutexGuard<'_, HashMap<String, Arc<Record>>> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn folder_of(&self, tier: Tier) -> &Path {
        if tier == Tier::Persistent { &self.places.cache } else { &self.places.runtime }
    }

    fn reader(&self, tier: Tier) -> Option<impl Fn(String) -> Option<Stored>> {
        let folder = match tier {
            Tier::Memory if self.memory().is_empty() => return None,
            Tier::Memory => None,
            _ => Some(PrivateFolder::open(self.folder_of(tier)).ok()?),
        };
        Some(move |file: String| {
            let record = match &folder {
                None => Arc::clone(self.memory().get(&file)?),
                Some(folder) => Arc::new(Record::from_file(&seal::open(folder.read(&file)?)?)?),
            };
            let is_void = tier == Tier::Runtime && record.created() < clock::boot_time();
            (!is_void).then_some(Stored { record, tier, file })
        })
    }

    pub fn read(&self, tier: Tier, file: &str) -> Option<Stored> {
        self.reader(tier)?(file.to_owned())
    }

    /// The records of `key` that this process may use, fresh or not.
    pub fn variants(&self, tier: Tier, key: &str) -> impl Iterator<Item = Stored> {
        let read = self.reader(tier);
        let slots = 0..if read.is_some() { VARIANTS } else { 0 };
        let all = slots.filter_map(move |slot| read.as_ref()?(self.file_of(key, slot)));
        all.filter(|stored| self.is_for_this_process(&stored.record))
    }

    /// The first of those for this environment.
    pub fn variant(&self, tier: Tier, key: &str, env: &Vars) -> Option<Stored> {
        self.variants(tier, key).find(|stored| stored.record.holds_for(env))
    }

    /// Keeps the record as this environment's variant of `key`, and returns its file's name.
    pub fn add(&self, tier: Tier, key: &str, env: &Vars, record: &Arc<Record>) -> io::Result<String> {
        let read = self.reader(tier);
        let is_shared = |record: &Record| record.checks.restriction.is_none();
        let rank = |file: &String| match read.as_ref().and_then(|read| read(file.clone())) {
            Some(Stored { record: old, .. }) if is_shared(&old) == is_shared(record) && old.holds_for(env) => (0, 0),
            None => (1, 0),
            Some(Stored { record: old, .. }) => (2 + u8::from(is_shared(&old)), old.created),
        };
        let file = (0..VARIANTS).map(|slot| self.file_of(key, slot)).min_by_key(rank).unwrap_or_default();
        self.replace(tier, &file, record).map(|()| file)
    }

    /// Tells callers that have lost `XDG_RUNTIME_DIR` where the runtime folder is.
    pub fn note_the_session_folder(&self) {
        let Some(session) = self.places.session_folder().filter(|it| !it.starts_with("/run/user")) else { return };
        if let Ok(cache) = PrivateFolder::create(&self.places.cache)
            && cache.read(SESSION_NOTE).as_deref() != Some(bytes::of(session))
        {
            let _ = cache.write(SESSION_NOTE, bytes::of(session));
        }
    }

    pub fn replace(&self, tier: Tier, file: &str, record: &Arc<Record>) -> io::Result<()> {
        if tier == Tier::Memory {
            let mut memory = self.memory();
            memory.retain(|_, kept| kept.age() < DAY);
            memory.insert(file.to_owned(), Arc::clone(record));
            return Ok(());
        }
        let path = self.folder_of(tier);
        let written =
            PrivateFolder::create(path).and_then(|folder| folder.write(file, &seal::close(record.to_file())?));
        written.inspect_err(|error| tracing::debug!(target: LOG, folder = ?path, %error, "cannot write a cache record"))
    }

    pub fn epochs(&self) -> [Dependency; 2] {
        [&self.places.runtime, &self.places.cache].map(|folder| Dependency::content(folder.join(EPOCH)))
    }

    /// Makes every record stale, in this launch's folders and in those of launchers that share the home folder.
    pub fn invalidate_all(&self) {
        self.memory().clear();
        let others = PrivateFolder::open(&self.places.default_cache());
        let own = [&self.places.runtime, &self.places.cache].map(|path| PrivateFolder::create(path));
        for folder in own.into_iter().chain([others]).flatten() {
            // On a full disk, removing still works.
            if folder.write(EPOCH, format!("1 {:016x}\n", bytes::random_u64()).as_bytes()).is_err() {
                for name in folder.names().iter().filter(|name| is_record(name)) {
                    let _ = folder.remove(name);
                }
            }
        }
    }

    /// Removes everything that can be made again. What other calls write meanwhile is new, and stays.
    pub fn clear(&self) -> io::Result<()> {
        let mut listed = Vec::new();
        for folder in [&self.places.runtime, &self.places.cache].into_iter().flat_map(|path| PrivateFolder::open(path))
        {
            let is_foreign = |name: &str| !states::is_state(name) && folder.path().join(name).is_dir();
            let is_being_written = |name: &str| {
                name.starts_with("partial-") && folder.modified(name).is_some_and(|it| it > SystemTime::now() - GRACE)
            };
            let in_use = |name: &str| {
                [EPOCH, SESSION_NOTE].contains(&name)
                    || name.ends_with(".lock")
                    || is_foreign(name)
                    || is_being_written(name)
            };
            listed.extend(folder.names().into_iter().filter(|name| !in_use(name)).map(|name| (folder.clone(), name)));
        }
        self.invalidate_all();
        let (states, others): (Vec<_>, Vec<_>) = listed.into_iter().partition(|(_, name)| states::is_state(name));
        others.iter().try_for_each(|(folder, name)| folder.remove(name))?;
        if states.iter().any(|(folder, name)| states::has_scripts(&folder.path().join(name))) {
            // A command line that has just been prepared is about to read them.
            std::thread::sleep(GRACE);
        }
        // A call that began earlier may still add a file.
        states.iter().try_for_each(|(folder, name)| folder.remove(name).or_else(|_| folder.remove(name)))
    }

    /// Changes whenever every record is made stale.
    #[cfg(unix)]
    pub fn generation(&self) -> Vec<u8> {
        let epoch = PrivateFolder::open(&self.places.runtime).ok().and_then(|folder| folder.read(EPOCH));
        [self.edition.as_bytes(), &epoch.unwrap_or_default()].concat()
    }

    /// Removes each record in the runtime folder whose diff is not `allowed`.
    pub fn retain(&self, allowed: impl Fn(&EnvDiff) -> bool) {
        for stored in self.all().into_iter().filter(|stored| !allowed(&stored.record.diff)) {
            self.remove(&stored.file);
        }
    }

    /// The same, for the records that outlive a reboot.
    pub fn retain_persistent(&self, allowed: impl Fn(&EnvDiff) -> bool) {
        let Ok(folder) = PrivateFolder::open(&self.places.cache) else { return };
        for name in folder.names().into_iter().filter(|name| is_record(name)) {
            if self.read(Tier::Persistent, &name).is_some_and(|stored| !allowed(&stored.record.diff)) {
                let _ = folder.remove(&name);
            }
        }
    }

    /// Removes the records from before `time` that cannot be read: damaged ones, and those of another version.
    pub fn remove_unreadable(&self, time: SystemTime) {
        let Ok(folder) = PrivateFolder::open(&self.places.runtime) else { return };
        for name in folder.names().into_iter().filter(|name| is_record(name)) {
            if folder.modified(&name).is_some_and(|it| it <= time) && self.read(Tier::Runtime, &name).is_none() {
                let _ = folder.remove(&name);
            }
        }
    }

    /// Every record in the runtime folder.
    pub fn all(&self) -> Vec<Stored> {
        let names = PrivateFolder::open(&self.places.runtime).map(|folder| folder.names()).unwrap_or_default();
        names.into_iter().filter(|name| is_record(name)).filter_map(|name| self.read(Tier::Runtime, &name)).collect()
    }

    pub fn remove(&self, file: &str) {
        self.memory().remove(file);
        let _ = PrivateFolder::open(&self.places.runtime).and_then(|folder| folder.remove(file));
    }

    /// Removes each record with values, in memory too, whose diff `is_lost`.
    #[cfg(unix)]
    pub fn forget(&self, is_lost: impl Fn(&EnvDiff) -> bool) {
        self.memory().retain(|_, record| !is_lost(&record.diff));
        self.retain(|diff| !is_lost(diff));
    }

    /// Keeps values that depend on nothing, under a name that follows from them. Most calls find them there already.
    pub fn keep_values(&self, file: &str, diff: EnvDiff) {
        let written = std::fs::symlink_metadata(self.places.runtime.join(file)).and_then(|file| file.modified());
        let now = SystemTime::now();
        // What is in use is written again each day, so that it is not pruned.
        if written.is_ok_and(|time| time > clock::boot_time().max(now - DAY)) {
            return;
        }
        // The call that needs them says so if they are missing.
        let _ = self.keep(Tier::Runtime, file, diff);
    }

    /// Writes a record that depends on nothing.
    pub fn keep(&self, tier: Tier, file: &str, diff: EnvDiff) -> io::Result<()> {
        let env = Variables::default().fingerprint(&Vars::default());
        let record = Record {
            id: 0,
            created: clock::nanoseconds(SystemTime::now()),
            env,
            paths: Vec::new(),
            checks: Default::default(),
            failure: None,
            diff,
        };
        self.replace(tier, file, &Arc::new(record))
    }

    /// Removes what is old, and what a crash left.
    pub fn prune(&self) {
        let now = SystemTime::now();
        for (tier, oldest) in
            [(Tier::Runtime, clock::boot_time().max(now - 7 * DAY)), (Tier::Persistent, now - 60 * DAY)]
        {
            let Ok(folder) = PrivateFolder::open(self.folder_of(tier)) else { continue };
            states::prune(&folder);
            let dated = folder.names().into_iter().filter(|name| name != EPOCH && name != SESSION_NOTE);
            let mut dated: Vec<_> = dated.filter_map(|name| Some((folder.modified(&name)?, name))).collect();
            dated.sort_unstable_by(|one, other| other.cmp(one));
            for (rank, (modified, name)) in dated.iter().enumerate() {
                let is_debris = name.starts_with("partial-") || name.starts_with("probe-");
                let is_old = *modified < if is_debris { now - Duration::from_secs(3600) } else { oldest };
                // Other folders belong to whoever made them, such as Nix's roots.
                let is_foreign = !is_debris && folder.path().join(name).is_dir();
                if !is_foreign && (is_old || rank >= MOST_FILES) {
                    let _ = folder.remove(name);
                }
            }
        }
    }
}

fn edition() -> String {
    #[cfg(unix)]
    let processor = rustix::system::uname().machine().to_bytes().to_vec();
    #[cfg(windows)]
    let processor = std::env::consts::ARCH.as_bytes().to_vec();
    format!(
        "{:08x}",
        xxhash_rust::xxh3::xxh3_64(&[HEADER, env!("CARGO_PKG_VERSION").as_bytes(), &processor].concat()) as u32
    )
}

fn is_in(home: &Path, folder: &Path) -> bool {
    home.canonicalize().is_ok_and(|home| folder.canonicalize().is_ok_and(|folder| folder.starts_with(home)))
}

fn is_record(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, slot)| slot.parse::<usize>().is_ok())
}
