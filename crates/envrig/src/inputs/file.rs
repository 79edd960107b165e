//! What a result depends on in the file system, and whether that has changed.

use std::ffi::OsString;
use std::fs;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::bytes;
use crate::model::codec::{codec_enum, codec_struct};
use crate::sys::{clock, text};
use std::ffi::OsStr;

/// Larger files, which are programs as a rule, count as changed whenever their size, time or inode does.
const HASH_LIMIT: u64 = 1 << 20;
/// A stamp that matches no file, so that the digest decides.
pub(super) const NO_STAMP: u64 = 0;

/// Which aspect of a path a result depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// The file's bytes.
    Content,
    /// Whether it is there, its type and its permissions.
    Kind,
    /// Its kind, and whether it is empty.
    Filled,
    /// Where the symlink points.
    Link,
    /// When it was last modified.
    Time,
    /// The names in the folder.
    Listing,
}

codec_enum!(Aspect { Content, Kind, Filled, Link, Time, Listing });

impl Aspect {
    /// The stable name, in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Content => "content",
            Self::Kind => "kind",
            Self::Filled => "filled",
            Self::Link => "link",
            Self::Time => "time",
            Self::Listing => "listing",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Dependency {
    pub path: PathBuf,
    pub aspect: Aspect,
    /// For a listing, the glob that names must match to count. Empty for all names.
    pub filter: String,
}

codec_struct!(Dependency { path, aspect, filter });

impl Dependency {
    pub fn new(path: impl Into<PathBuf>, aspect: Aspect) -> Self {
        Self { path: path.into(), aspect, filter: String::new() }
    }

    pub fn content(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Aspect::Content)
    }

    pub fn kind(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Aspect::Kind)
    }

    /// The filter of a [`socket`](Self::socket).
    pub const SOCKET: &str = "/";

    /// Whether a socket that a value names is still there.
    #[cfg(unix)]
    pub fn socket(path: impl Into<PathBuf>) -> Self {
        Self { filter: Self::SOCKET.to_owned(), ..Self::kind(path) }
    }

    pub fn listing(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Aspect::Listing)
    }

    pub fn matching(path: impl Into<PathBuf>, filter: &str) -> Self {
        Self { filter: filter.to_owned(), ..Self::listing(path) }
    }

    /// A listing in which only `name` counts. That name is kept as a short hash.
    pub fn hashed(folder: &Path, name: &OsStr) -> Self {
        Self::matching(folder, &hashed(name))
    }

    pub fn is_hashed(&self) -> bool {
        self.filter.starts_with('/')
    }

    /// The names that a listing covers, sorted.
    pub fn names(&self) -> Vec<OsString> {
        let mut names = self.unsorted_names();
        names.sort_unstable();
        names
    }

    fn unsorted_names(&self) -> Vec<OsString> {
        if self.is_hashed() {
            let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
            return entries.map(|entry| entry.file_name()).filter(|name| hashed(name) == self.filter).collect();
        }
        let filter = glob::Pattern::new(&self.filter).ok().filter(|_| !self.filter.is_empty());
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let mut names: Vec<OsString> = entries.map(|entry| entry.file_name()).collect();
        match filter {
            // The filter of each PATH folder, which may hold thousands of names.
            _ if self.filter == "*" => names.retain(|name| !bytes::of(name).starts_with(b".")),
            Some(glob) => names.retain(|name| glob.matches_with(&name.to_string_lossy(), options)),
            None => {}
        }
        names
    }

    fn metadata(&self) -> Option<Metadata> {
        if self.aspect == Aspect::Link { fs::symlink_metadata(&self.path) } else { fs::metadata(&self.path) }.ok()
    }

    /// Whether the digest needs more than the metadata, so that a stamp is worth keeping.
    fn is_read(&self, metadata: &Metadata) -> bool {
        match self.aspect {
            Aspect::Content => metadata.is_file(),
            Aspect::Listing => metadata.is_dir(),
            Aspect::Link => metadata.is_symlink(),
            Aspect::Kind | Aspect::Filled | Aspect::Time => false,
        }
    }

    fn digest(&self, metadata: Option<&Metadata>) -> u64 {
        let Some(metadata) = metadata else { return 0 };
        let kind = kind_of(metadata);
        let detail = match self.aspect {
            Aspect::Filled => u64::from(metadata.len() > 0),
            Aspect::Time => metadata.modified().map_or(0, clock::nanoseconds),
            _ if !self.is_read(metadata) => 0,
            Aspect::Link => xxh3_64(bytes::of(&fs::read_link(&self.path).unwrap_or_default())),
            Aspect::Listing => {
                self.unsorted_names().iter().map(|name| xxh3_64(bytes::of(name))).fold(0, u64::wrapping_add)
            }
            _ => text::read_limited(&self.path, HASH_LIMIT).map_or_else(|_| stamp_of(metadata), |all| xxh3_64(&all)),
        };
        xxh3_64_with_seed(&detail.to_le_bytes(), kind) | 1
    }

    /// Whether the watched aspect may have changed since `start`.
    pub fn touched_since(&self, start: SystemTime) -> bool {
        let since = |time: SystemTime| clock::not_before(time, start);
        let born = |metadata: &Metadata| metadata.created().is_ok_and(since);
        let Some(metadata) = self.metadata() else { return false };
        match self.aspect {
            Aspect::Kind | Aspect::Filled => born(&metadata),
            // A lock file that came and went moves the folder's time, but leaves no new name.
            Aspect::Listing => {
                let is_new = |name: &OsString| {
                    let entry = fs::symlink_metadata(self.path.join(name));
                    entry.is_ok_and(|entry| born(&entry) || !entry.is_dir() && since(changed_at(&entry)))
                };
                since(changed_at(&metadata)) && self.names().iter().any(is_new)
            }
            _ if metadata.is_dir() => born(&metadata),
            // A symlink that was pointed at an old file shows only in the link's own time.
            _ => {
                since(changed_at(&metadata)) || fs::symlink_metadata(&self.path).is_ok_and(|it| since(changed_at(&it)))
            }
        }
    }
}

/// A dependency, with what it saw.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PathFingerprint {
    pub dependency: Dependency,
    /// A hash of size, times and inode. While it holds, the digest need not be taken again.
    pub(crate) stamp: u64,
    digest: u64,
    /// For a missing path, how many of its bytes name the folder that the stamp is of. Else 0.
    pub(super) folder_length: u32,
}

codec_struct!(PathFingerprint { dependency, stamp, digest, folder_length });

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Check {
    Same,
    /// The same after a closer look. Keeping this stamp saves that look next time.
    Restamped(u64),
    Changed,
}

impl PathFingerprint {
    pub fn take(dependency: Dependency) -> Self {
        let metadata = dependency.metadata();
        let stamp = metadata.as_ref().map_or(NO_STAMP, settled_stamp);
        Self { stamp, digest: dependency.digest(metadata.as_ref()), folder_length: 0, dependency }
    }

    /// As [`take`](Self::take), but a folder that one of the `earlier` has listed under another name is not read again.
    pub fn take_after(dependency: Dependency, earlier: &[Self]) -> Self {
        let is_listing = dependency.aspect == Aspect::Listing;
        let stamp = is_listing.then(|| dependency.metadata()).flatten().as_ref().map_or(NO_STAMP, settled_stamp);
        let is_the_same = |other: &&Self| {
            other.stamp == stamp
                && other.dependency.aspect == Aspect::Listing
                && other.dependency.filter == dependency.filter
                && fs::canonicalize(other.path()).ok() == fs::canonicalize(&dependency.path).ok()
        };
        match earlier.iter().take_while(|_| stamp != NO_STAMP).find(is_the_same) {
            Some(same) => Self { dependency, ..same.clone() },
            None => Self::take(dependency),
        }
    }

    /// Makes every later check fail.
    pub fn invalidate(&mut self) {
        (self.stamp, self.digest) = (NO_STAMP, 2);
    }

    pub fn was_absent(&self) -> bool {
        self.digest == 0
    }

    pub fn saw_the_same_as(&self, other: &Self) -> bool {
        self.digest == other.digest
    }

    pub fn path(&self) -> &Path {
        &self.dependency.path
    }

    pub fn check(&self) -> Check {
        self.check_against(self.dependency.metadata().as_ref())
    }

    pub(super) fn check_against(&self, metadata: Option<&Metadata>) -> Check {
        let read = metadata.filter(|metadata| self.dependency.is_read(metadata));
        if read.is_some_and(|metadata| stamp_of(metadata) == self.stamp) {
            return Check::Same;
        }
        let stamp = read.map_or(NO_STAMP, settled_stamp);
        match self.dependency.digest(metadata) == self.digest {
            false => Check::Changed,
            true if stamp == NO_STAMP => Check::Same,
            true => Check::Restamped(stamp),
        }
    }
}

/// No stamp for a file changed so lately that another write could land on the same tick of the file system's clock.
pub(super) fn settled_stamp(metadata: &Metadata) -> u64 {
    let tick = Duration::from_millis(20);
    if clock::not_before(changed_at(metadata), SystemTime::now() - tick) { NO_STAMP } else { stamp_of(metadata) }
}

pub(crate) fn stamp_of(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let identity = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let identity = metadata.created().map_or(0, clock::nanoseconds);
    let modified = metadata.modified().map_or(0, clock::nanoseconds);
    let fields = [metadata.len(), modified, clock::nanoseconds(changed_at(metadata)), identity];
    xxh3_64(fields.map(u64::to_le_bytes).as_flattened()) | 1
}

#[cfg(unix)]
fn changed_at(metadata: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

#[cfg(not(unix))]
fn changed_at(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

#[cfg(unix)]
fn kind_of(metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    u64::from(metadata.uid()) << 32 | u64::from(metadata.mode())
}

#[cfg(not(unix))]
fn kind_of(metadata: &Metadata) -> u64 {
    u64::from(metadata.is_dir())
}

/// No glob for a name holds a `/`.
fn hashed(name: &OsStr) -> String {
    format!("/{:08x}", xxh3_64(bytes::of(name)) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(input: &PathFingerprint) -> bool {
        input.check() == Check::Changed
    }

    #[test]
    fn content_follows_bytes_and_not_times() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("rc");
        let absent = PathFingerprint::take(Dependency::content(&file));
        fs::write(&file, "A=1").unwrap();
        assert!(changed(&absent));
        let input = PathFingerprint::take(Dependency::content(&file));
        fs::write(&file, "A=1").unwrap();
        assert!(!changed(&input));
        fs::write(&file, "A=2").unwrap();
        assert!(changed(&input));
    }

    #[test]
    fn a_listing_counts_only_names_that_match() {
        let folder = tempfile::tempdir().unwrap();
        let input = PathFingerprint::take(Dependency::matching(folder.path(), "*.zsh"));
        fs::write(folder.path().join("notes.txt"), "").unwrap();
        fs::write(folder.path().join(".swap.zsh"), "").unwrap();
        assert!(!changed(&input));
        fs::write(folder.path().join("new.zsh"), "").unwrap();
        assert!(changed(&input));
    }
}
