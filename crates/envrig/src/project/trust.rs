//! envrig's record of allowed and denied folders.
//!
//! Each folder has a file of its own, which is replaced whole. So two writers cannot lose each other's folders, and a
//! crash leaves the old decision or the new one.
//!
//! Beside an allowed folder's file is one that names its [`Subject`], and one with its [`Grant`]. A decision without a
//! subject gets it when it is first used.
//!
//! The start-up files may move the state folder. Both places are then read, and the later decision counts.

use std::cell::RefCell;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io, str};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use super::grant::Grant;
use super::subject::{Likeness, Subject};
use super::worktree;
use crate::model::bytes;
use crate::model::bytes::shown;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::sys::places::Places;
use crate::sys::private_folder::{self, PrivateFolder, is_ours};
use crate::sys::{clock, text};

const FORMAT: &str = "envrig-trust";
const VERSION: u32 = 1;
const FOLDER: &str = "trust";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Allowed,
    Denied,
    /// It was allowed, and something else has its path now. This is found, and never written.
    Replaced,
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

#[derive(Clone)]
struct Decision {
    verdict: Verdict,
    file: PathBuf,
}

/// It reads each decision once, so it serves one call.
pub(crate) struct TrustRecord {
    /// The state folder of a terminal, which is written, then the launch's if that is another.
    states: Vec<PathBuf>,
    home: PathBuf,
    known: RefCell<Vec<(PathBuf, Option<Decision>)>>,
}

impl TrustRecord {
    pub fn new(places: &Places, moved: Option<&Path>) -> Self {
        let moved = moved.filter(|moved| *moved != places.state);
        let states = moved.into_iter().chain([places.state.as_path()]).map(Path::to_owned).collect();
        Self { states, home: places.home.clone(), known: RefCell::default() }
    }

    fn files(&self, identity: &Path) -> Vec<PathBuf> {
        let name = format!("{:032x}", xxh3_128(bytes::of(identity)));
        self.states.iter().map(|state| state.join(FOLDER).join(&name)).collect()
    }

    /// The latest decision on a canonical folder.
    pub fn verdict(&self, folder: &Path) -> Result<Option<Verdict>, Diagnostic> {
        Ok(self.decision(folder)?.map(|decision| decision.verdict))
    }

    /// What the last `allow` of a folder covered. It is empty if there was none, or a denial came since.
    pub fn grant(&self, folder: &Path) -> Result<Grant, Diagnostic> {
        let file = match self.decision(folder)? {
            Some(decision) if decision.verdict != Verdict::Denied => grant_file(&decision.file),
            _ => return Ok(Grant::default()),
        };
        let grant = content_of(&file).and_then(|content| match content {
            Some(content) => Grant::decode(&content).ok_or_else(damaged),
            None => Ok(Grant::unrecorded()),
        });
        grant.map_err(|why| unusable(&file, folder, &why))
    }

    fn decision(&self, folder: &Path) -> Result<Option<Decision>, Diagnostic> {
        if let Some((_, decision)) = self.known.borrow().iter().find(|(known, _)| known == folder) {
            return Ok(decision.clone());
        }
        let identity = worktree::identity(folder);
        let mut decision = self.decision_under(&identity, folder)?;
        if decision.is_none() && identity != folder {
            // direnv and mise may still trust this path, for what was here before the worktree.
            decision = self.decision_under(folder, folder)?.filter(|it| it.verdict == Verdict::Replaced);
        }
        self.known.borrow_mut().push((folder.to_owned(), decision.clone()));
        Ok(decision)
    }

    fn decision_under(&self, identity: &Path, folder: &Path) -> Result<Option<Decision>, Diagnostic> {
        let mut entries = Vec::new();
        for file in self.files(identity) {
            let entry = read(&file, identity).map_err(|why| unusable(&file, folder, &why))?;
            entries.extend(entry.map(|entry| (entry, file)));
        }
        let Some((entry, file)) = entries.into_iter().max_by_key(|(entry, _)| entry.decided) else { return Ok(None) };
        if entry.verdict == Verdict::Denied {
            return Ok(Some(Decision { verdict: Verdict::Denied, file }));
        }
        let subject = subject_file(&file);
        let is_same = self.is_same_subject(&subject, &entry, folder).map_err(|why| unusable(&subject, folder, &why))?;
        Ok(Some(Decision { verdict: if is_same { Verdict::Allowed } else { Verdict::Replaced }, file }))
    }

    fn is_same_subject(&self, file: &Path, entry: &Entry, folder: &Path) -> Result<bool, Unusable> {
        let now = Subject::of(folder, &self.home).map_err(|error| Unusable::Damaged(error.to_string()))?;
        let noted = content_of(file)?.map(|content| Subject::decode(&content).ok_or_else(damaged)).transpose()?;
        let likeness = match noted {
            Some((allowed, decided)) if decided == entry.decided => allowed.compare(&now, folder),
            _ => Likeness::Changed,
        };
        if likeness == Likeness::Changed {
            // Where the state folder is read-only, the decision holds as it did.
            let _ = write_durably(file, now.encode(entry.decided).as_bytes());
        }
        Ok(likeness != Likeness::Other)
    }

    pub fn allow(&self, folder: &Path, grant: &Grant) -> Result<()> {
        self.write(&worktree::identity(folder), folder, Some(grant))
    }

    pub fn deny(&self, folder: &Path) -> Result<()> {
        self.write(&worktree::identity(folder), folder, None)
    }

    /// Notes that direnv or mise is about to trust a linked worktree by its own path, so that it shows when something
    /// else takes that path.
    pub fn note_worktree(&self, folder: &Path) -> Result<()> {
        if worktree::identity(folder) == folder { Ok(()) } else { self.write(folder, folder, Some(&Grant::default())) }
    }

    /// Without a grant it is a denial.
    fn write(&self, identity: &Path, folder: &Path, grant: Option<&Grant>) -> Result<()> {
        self.known.borrow_mut().clear();
        let files = self.files(identity);
        if let Some(file) = files.iter().find(|file| read(file, identity) == Err(Unusable::Later)) {
            return Err(Error::new(ErrorKind::Io, unusable(file, folder, &Unusable::Later).to_string()));
        }
        let verdict = if grant.is_some() { Verdict::Allowed } else { Verdict::Denied };
        let entry = Entry { verdict, decided: clock::nanoseconds(SystemTime::now()) };
        let write = || {
            if let Some(grant) = grant {
                write_durably(&grant_file(&files[0]), grant.encode().as_bytes())?;
                let subject = Subject::of(folder, &self.home)?;
                write_durably(&subject_file(&files[0]), subject.encode(entry.decided).as_bytes())?;
            }
            write_durably(&files[0], &encode(&entry, identity))
        };
        write().map_err(|error| {
            let message = format!("cannot record the decision in {}: {error}", shown(self.states[0].join(FOLDER)));
            Error::new(ErrorKind::Io, message)
        })?;
        // A launch that cannot ask the shell must not find an older decision.
        for file in &files[1..] {
            let _ = fs::remove_file(file);
        }
        Ok(())
    }
}

fn subject_file(decision: &Path) -> PathBuf {
    decision.with_extension("subject")
}

fn grant_file(decision: &Path) -> PathBuf {
    decision.with_extension("grant")
}

fn damaged() -> Unusable {
    Unusable::Damaged("it is damaged".into())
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
    content_of(file)?.map(|content| decode(&content, identity)).transpose()
}

fn content_of(file: &Path) -> Result<Option<Vec<u8>>, Unusable> {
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
        Ok(content) => Ok(Some(content)),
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
    private_folder::fill(partial.as_file_mut(), content)?;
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
