//! The folders in which shells' saved states are kept, with the scripts that are made from them.
//!
//! They hold secrets, so they are in the runtime folder. A shell reads these files itself, so each ends with its
//! checksum as a comment, which is checked first.

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use crate::sys::clock;
use crate::sys::private_folder::PrivateFolder;

const PREFIX: &str = "state-";
/// An old one is not removed at once: a running command may still load functions from it.
const MOST_KEPT: usize = 32;
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

#[cfg_attr(windows, allow(dead_code, reason = "no state is saved there"))]
pub(crate) struct StateFolder(PrivateFolder);

#[cfg_attr(windows, expect(dead_code, reason = "no state is saved there"))]
impl StateFolder {
    /// Equal states of one generation share a folder, and so their scripts.
    pub fn name_for(policy: u64, generation: &[u8], state: &[u8]) -> String {
        format!("{PREFIX}{policy:016x}-{:016x}", xxh3_64(state) ^ xxh3_64(generation))
    }

    pub fn open(runtime: &Path, name: &str) -> io::Result<Self> {
        PrivateFolder::open(&PrivateFolder::open(runtime)?.path().join(name)).map(Self)
    }

    pub fn create(runtime: &Path, name: &str) -> io::Result<Self> {
        PrivateFolder::create(&PrivateFolder::create(runtime)?.path().join(name)).map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `None` if it is missing or damaged.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut file = self.0.read(name)?;
        let length = file.len().checked_sub(ending(b"").len())?;
        let is_whole = file[length..] == *ending(&file[..length]).as_bytes();
        file.truncate(length);
        is_whole.then_some(file)
    }

    pub fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        self.0.write(name, &[content, ending(content).as_bytes()].concat())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.names()
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        self.0.remove(name)
    }
}

fn ending(content: &[u8]) -> String {
    format!("\n# {:016x}\n", xxh3_64(content))
}

pub(super) fn is_state(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Whether a command line has used the state in this folder.
pub(super) fn has_scripts(folder: &Path) -> bool {
    std::fs::read_dir(folder).is_ok_and(|entries| entries.count() > 1)
}

/// Removes the old ones.
pub(super) fn prune(runtime: &PrivateFolder) {
    let oldest = clock::boot_time().max(SystemTime::now() - WEEK);
    let names = runtime.names().into_iter().filter(|name| is_state(name));
    let mut dated: Vec<_> = names.filter_map(|name| Some((runtime.modified(&name)?, name))).collect();
    dated.sort_unstable_by(|one, other| other.cmp(one));
    for (rank, (modified, name)) in dated.iter().enumerate() {
        if rank >= MOST_KEPT || *modified < oldest {
            let _ = runtime.remove(name);
        }
    }
}

/// Removes those that were stored under other settings.
pub(crate) fn retain(runtime: &Path, policy: u64) {
    let Ok(runtime) = PrivateFolder::open(runtime) else { return };
    let allowed = format!("{PREFIX}{policy:016x}-");
    for name in runtime.names().iter().filter(|name| is_state(name) && !name.starts_with(&allowed)) {
        let _ = runtime.remove(name);
    }
}
