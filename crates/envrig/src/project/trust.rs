//! envrig's record of allowed and denied folders.
//!
//! Each folder has a file of its own, which is replaced whole. So two writers cannot lose each other's folders, and a
//! crash leaves the old decision or the new one.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io, str};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use super::worktree;
use crate::model::bytes;
use crate::model::bytes::shown;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::sys::private_folder::{PrivateFolder, is_ours};
use crate::sys::{clock, text};

const FORMAT: &str = "envrig-trust";
const VERSION: u32 = 1;
const FOLDER: &str = "trust";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Allowed,
    Denied,
}

#[derive(Debug, PartialEq)]
struct Entry {
    verdict: Verdict,
    /// Nanoseconds since 1970.
    decided: u64,
}

#[derive(Debug, PartialEq)]
enum Unusable {
    Later,
    Damaged(String),
}

pub(crate) struct TrustRecord {
    /// The state folder of a terminal, which is written, then the launch's if that is another.
    states: Vec<PathBuf>,
}

impl TrustRecord {
    pub fn new(at_launch: &Path, moved: Option<&Path>) -> Self {
        let moved = moved.filter(|moved| *moved != at_launch);
        Self { states: moved.into_iter().chain([at_launch]).map(Path::to_owned).collect() }
    }

    fn files(&self, identity: &Path) -> Vec<PathBuf> {
        let name = format!("{:032x}", xxh3_128(bytes::of(identity)));
        self.states.iter().map(|state| state.join(FOLDER).join(&name)).collect()
    }

    /// The latest decision on a canonical folder.
    pub fn verdict(&self, folder: &Path) -> Result<Option<Verdict>, Diagnostic> {
        let identity = worktree::identity(folder);
        let files = self.files(&identity);
        let mut entries = Vec::new();
        for file in &files {
            entries.extend(read(file, &identity).map_err(|why| unusable(file, folder, &why))?);
        }
        Ok(entries.into_iter().max_by_key(|entry| entry.decided).map(|entry| entry.verdict))
    }

    pub fn decide(&self, folder: &Path, verdict: Verdict) -> Result<()> {
        let identity = worktree::identity(folder);
        let files = self.files(&identity);
        if let Some(file) = files.iter().find(|file| read(file, &identity) == Err(Unusable::Later)) {
            return Err(Error::new(ErrorKind::Io, unusable(file, folder, &Unusable::Later).to_string()));
        }
        let entry = Entry { verdict, decided: clock::nanoseconds(SystemTime::now()) };
        write_durably(&files[0], &encode(&entry, &identity)).map_err(|error| {
            let message = format!("cannot record the decision in {}: {error}", shown(self.states[0].join(FOLDER)));
            Error::new(ErrorKind::Io, message)
        })?;
        // A launch that cannot ask the shell must not find an older decision.
        for file in files[1..].iter() {
            let _ = fs::remove_file(file);
        }
        Ok(())
    }
}

fn unusable(file: &Path, folder: &Path, why: &Unusable) -> Diagnostic {
    let (why, fix) = match why {
        Unusable::Later => ("a later version of envrig wrote it", "Use that version, or remove the file"),
        Unusable::Damaged(why) => (why.as_str(), "Run `envrig allow` or `envrig deny` there again"),
    };
    let message = format!("cannot use {}, the decision on {}: {why}", shown(file), shown(folder));
    Diagnostic::failure("trust-record-unreadable", message).with_fix(fix)
}

fn read(file: &Path, identity: &Path) -> Result<Option<Entry>, Unusable> {
    let content = || {
        let opened = text::open_without_waiting(file)?;
        let metadata = opened.metadata()?;
        if !is_ours(&metadata) {
            return Err(io::Error::other("another user owns it"));
        }
        let mut content = vec![0; metadata.len().min(1 << 20) as usize];
        (&opened).read_exact(&mut content).map(|()| content)
    };
    match content() {
        Ok(content) => decode(&content, identity).map(Some),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Unusable::Damaged(error.to_string())),
    }
}

/// Three lines: the format and its version, the verdict and its time, the folder.
fn encode(entry: &Entry, identity: &Path) -> Vec<u8> {
    let verdict = if entry.verdict == Verdict::Allowed { "allowed" } else { "denied" };
    [format!("{FORMAT} {VERSION}\n{verdict} {}\n", entry.decided).as_bytes(), bytes::of(identity), b"\n"].concat()
}

fn decode(content: &[u8], identity: &Path) -> Result<Entry, Unusable> {
    let damaged = || Unusable::Damaged("it is damaged".into());
    let mut lines = content.splitn_str(3, "\n");
    let mut pair = || {
        let (word, number) = str::from_utf8(lines.next()?).ok()?.split_once(' ')?;
        Some((word, number.parse::<u64>().ok()?))
    };
    match pair().ok_or_else(damaged)? {
        (FORMAT, version) if version == u64::from(VERSION) => {}
        (FORMAT, version) if version > u64::from(VERSION) => return Err(Unusable::Later),
        _ => return Err(damaged()),
    }
    let entry = match pair().ok_or_else(damaged)? {
        ("allowed", decided) => Entry { verdict: Verdict::Allowed, decided },
        ("denied", decided) => Entry { verdict: Verdict::Denied, decided },
        _ => return Err(damaged()),
    };
    let is_about_it = lines.next().and_then(|line| line.strip_suffix(b"\n")) == Some(bytes::of(identity));
    is_about_it.then_some(entry).ok_or_else(damaged)
}

fn write_durably(file: &Path, content: &[u8]) -> io::Result<()> {
    let folder = PrivateFolder::create(file.parent().unwrap_or(file))?;
    let mut partial = tempfile::Builder::new().prefix("partial-").tempfile_in(folder.path())?;
    partial.write_all(content)?;
    partial.as_file().sync_all()?;
    partial.persist(file)?;
    // Not every system can flush a folder.
    let _ = fs::File::open(folder.path()).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_entry_for_the_same_folder_counts() {
        let (entry, folder) = (Entry { verdict: Verdict::Allowed, decided: 7 }, Path::new("/a\nb"));
        let content = encode(&entry, folder);
        assert_eq!(content, b"envrig-trust 1\nallowed 7\n/a\nb\n");
        assert_eq!(decode(&content, folder), Ok(entry));
        assert!(decode(&content, Path::new("/a")).is_err());
        assert!((0..content.len()).all(|cut| decode(&content[..cut], folder).is_err()));
        assert_eq!(decode(b"envrig-trust 2\nanything", folder), Err(Unusable::Later));
    }
}
