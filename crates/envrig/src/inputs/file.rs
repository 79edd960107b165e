//! What a result depends on in the file system, and whether that has changed.

use std::cmp::Ordering;
use std::ffi::OsString;
use std::fs;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::filter::Filter;
use crate::model::bytes;
use crate::model::codec::{codec_enum, codec_struct};
use crate::sys::{clock, privacy, text};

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

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Dependency {
    pub path: PathBuf,
    pub aspect: Aspect,
    /// For a listing: the names that count.
    pub filter: Filter,
}

codec_struct!(Dependency { path, aspect, filter });

/// By the path's bytes, which is many times as quick as by its components.
impl Ord for Dependency {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.path.as_os_str(), self.aspect, &self.filter).cmp(&(other.path.as_os_str(), other.aspect, &other.filter))
    }
}

impl PartialOrd for Dependency {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Dependency {
    pub fn new(path: impl Into<PathBuf>, aspect: Aspect) -> Self {
        // One spelling for each path, which the order relies on.
        Self { path: path.into().components().collect(), aspect, filter: Filter::All }
    }

    pub fn content(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Aspect::Content)
    }

    pub fn kind(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Aspect::Kind)
    }

    pub fn listing(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Aspect::Listing)
    }

    pub fn matching(path: impl Into<PathBuf>, glob: &str) -> Self {
        Self::matching_any(path, vec![glob.to_owned()])
    }

    pub fn matching_any(path: impl Into<PathBuf>, globs: Vec<String>) -> Self {
        Self { filter: Filter::Globs(globs), ..Self::listing(path) }
    }

    /// A listing in which only these names count. They are kept as short hashes.
    pub fn hashed<'a>(folder: &Path, names: impl Iterator<Item = &'a [u8]>) -> Self {
        Self { filter: Filter::hashed(names), ..Self::listing(folder) }
    }

    /// The names that a listing covers, sorted.
    pub fn names(&self) -> Vec<OsString> {
        let mut names = self.unsorted_names();
        names.sort_unstable();
        names
    }

    fn unsorted_names(&self) -> Vec<OsString> {
        let entries = privacy::read_dir(&self.path).into_iter().flatten().flatten();
        let mut names = entries.map(|entry| entry.file_name()).collect();
        self.filter.apply(&mut names);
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
        // For a few names, a folder that is gone is as good as one without them.
        let lacks_them = matches!(self.filter, Filter::Hashes(_)).then_some(1);
        let Some(metadata) = metadata else { return lacks_them.unwrap_or(0) };
        let kind = kind_of(metadata);
        let detail = match self.aspect {
            Aspect::Filled => u64::from(metadata.len() > 0),
            Aspect::Time => metadata.modified().map_or(0, clock::nanoseconds),
            _ if !self.is_read(metadata) => 0,
            Aspect::Link => xxh3_64(bytes::of(&fs::read_link(&self.path).unwrap_or_default())),
            _ if privacy::guards(&self.path) => stamp_of(metadata),
            Aspect::Listing => {
                self.unsorted_names().iter().map(|name| xxh3_64(bytes::of(name))).fold(0, u64::wrapping_add)
            }
            _ => match text::read_limited(&self.path, HASH_LIMIT) {
                Ok(all) if self.path.ends_with("fish/fish_variables") => xxh3_64(&lasting_variables(&all)),
                Ok(all) => xxh3_64(&all),
                Err(_) => stamp_of(metadata),
            },
        };
        lacks_them.filter(|_| detail == 0).unwrap_or(xxh3_64_with_seed(&detail.to_le_bytes(), kind) | 1)
    }

    /// Whether the watched aspect may have changed since `start`.
    pub fn touched_since(&self, start: SystemTime) -> bool {
        let since = |time: SystemTime| clock::not_before(time, start);
        let born = |metadata: &Metadata| metadata.created().is_ok_and(since);
        let Ok(entry) = fs::symlink_metadata(&self.path) else { return false };
        let Some(metadata) = (if entry.is_symlink() { self.metadata() } else { Some(entry.clone()) }) else {
            return false;
        };
        match self.aspect {
            Aspect::Kind | Aspect::Filled => born(&metadata),
            // A lock file that came and went moves the folder's time, but leaves no new name.
            Aspect::Listing => {
                let is_new = |name: &OsString| {
                    let entry = fs::symlink_metadata(self.path.join(name));
                    entry.is_ok_and(|entry| born(&entry) || !entry.is_dir() && since(changed_at(&entry)))
                };
                since(changed_at(&metadata)) && (privacy::guards(&self.path) || self.names().iter().any(is_new))
            }
            _ if metadata.is_dir() => born(&metadata),
            // A symlink that was pointed at an old file shows only in the link's own time.
            _ => since(changed_at(&metadata)) || since(changed_at(&entry)),
        }
    }
}

/// fish's universal variables, less those whose name ends in a process id. Themes rewrite those at every prompt.
fn lasting_variables(file: &[u8]) -> Vec<u8> {
    let is_one_shells = |line: &[u8]| {
        let name = line.strip_prefix(b"SETUVAR _").and_then(|rest| rest.split_str(":").next());
        name.and_then(|name| name.rsplit_once_str("_"))
            .is_some_and(|(_, id)| !id.is_empty() && id.iter().all(u8::is_ascii_digit))
    };
    bstr::concat(file.lines_with_terminator().filter(|line| !is_one_shells(line)))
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
    pub notes: Notes,
}

codec_struct!(PathFingerprint { dependency, stamp, digest, folder_length, notes });

/// After this many changes that changed no result, an input is noise.
pub(crate) const NOISY: u32 = 2;

/// What has been learnt about an input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Notes {
    pub basis: Basis,
    /// It runs, or people edit it. Such an input is no noise, however often it changes for nothing.
    pub is_code: bool,
    /// It changed while the last run went on.
    pub was_touched: bool,
    /// That change may have come after the run had read it, so the record no longer answers.
    pub is_in_doubt: bool,
    /// How often in a row it has changed without changing the result.
    pub idle_changes: u32,
}

codec_struct!(Notes { basis, is_code, was_touched, is_in_doubt, idle_changes });

/// How an input is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The run itself has told.
    #[default]
    Run,
    /// From the text of the start-up files, until a trace tells better.
    Text,
    Trace,
}

codec_enum!(Basis { Run, Text, Trace });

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
        Self {
            stamp,
            digest: dependency.digest(metadata.as_ref()),
            folder_length: 0,
            notes: Notes::default(),
            dependency,
        }
    }

    #[cfg(unix)]
    pub fn with(&self, notes: Notes) -> Self {
        Self { notes, ..self.clone() }
    }

    /// Whether a change to it is left to the next check.
    pub fn is_noise(&self) -> bool {
        self.notes.idle_changes >= NOISY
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

/// Not its owner: in a user namespace, root's files seem to have another.
#[cfg(unix)]
fn kind_of(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::mode(metadata).into()
}

#[cfg(not(unix))]
fn kind_of(metadata: &Metadata) -> u64 {
    u64::from(metadata.is_dir())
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
