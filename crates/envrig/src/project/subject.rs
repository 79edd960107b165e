//! The thing that was allowed, as opposed to its path.
//!
//! In a repository that is git's own folder: checkouts, `git clean` and editors replace everything else, and linked
//! worktrees share it. Outside one it is the project's folder itself. Either is known by its inode and birth time, so
//! a reboot keeps a decision, and another clone or a restored backup does not.

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io, str};

use super::worktree;
use crate::sys::clock;
use crate::sys::file_id::{self, FileId};

const HEADER: &str = "envrig-subject 1";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Subject {
    id: FileId,
    is_repository: bool,
    /// When it was looked at, in nanoseconds since 1970.
    seen: u64,
}

/// How what is at a path now relates to what was allowed there.
#[derive(Debug, PartialEq)]
pub(super) enum Likeness {
    Same,
    /// The same project, to be known by its new marks from now on.
    Changed,
    Other,
}

impl Subject {
    pub fn of(folder: &Path, home: &Path) -> io::Result<Self> {
        let repository = worktree::git_folder(folder, home);
        let id = file_id::of(repository.as_deref().unwrap_or(folder))?;
        Ok(Self { id, is_repository: repository.is_some(), seen: clock::nanoseconds(SystemTime::now()) })
    }

    /// `self` was allowed, and `now` is what `folder` is today.
    pub fn compare(&self, now: &Self, folder: &Path) -> Likeness {
        if self.is_repository != now.is_repository {
            return if now.is_repository && self.became_a_repository(folder) {
                Likeness::Changed
            } else {
                Likeness::Other
            };
        }
        let knows_births = self.id.born != 0 && now.id.born != 0;
        if knows_births && self.id.born != now.id.born {
            return Likeness::Other;
        }
        if self.id.number == now.id.number {
            return Likeness::Same;
        }
        // FAT and some network file systems number their files anew at each mount.
        let has_rebooted = clock::from_nanoseconds(self.seen) < clock::boot_time();
        if knows_births && has_rebooted { Likeness::Changed } else { Likeness::Other }
    }

    /// After `git init`, the folder is the same and still holds something from before. A clone needs an empty one.
    fn became_a_repository(&self, folder: &Path) -> bool {
        let is_older = |path: &Path| {
            let made = fs::symlink_metadata(path).and_then(|entry| entry.created().or_else(|_| entry.modified()));
            made.is_ok_and(|time| clock::nanoseconds(time) <= self.seen)
        };
        let mut entries = crate::sys::privacy::read_dir(folder).into_iter().flatten().flatten();
        file_id::of(folder).is_ok_and(|id| id == self.id)
            && !is_older(&folder.join(".git"))
            && entries.any(|entry| is_older(&entry.path()))
    }

    /// `decided` names the decision that it belongs to.
    pub fn encode(&self, decided: u64) -> String {
        let kind = if self.is_repository { "repository" } else { "folder" };
        format!("{HEADER}\n{decided} {kind} {} {} {}\n", self.id.number, self.id.born, self.seen)
    }

    pub fn decode(content: &[u8]) -> Option<(Self, u64)> {
        let line = str::from_utf8(content).ok()?.strip_prefix(HEADER)?.strip_prefix('\n')?.strip_suffix('\n')?;
        let [decided, kind @ ("repository" | "folder"), number, born, seen] = line.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let id = FileId { number: number.parse().ok()?, born: born.parse().ok()? };
        Some((Self { id, is_repository: kind == "repository", seen: seen.parse().ok()? }, decided.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_inode_is_the_same_folder_only_with_the_same_birth_and_after_a_reboot() {
        let today = clock::nanoseconds(SystemTime::now());
        let subject = |number, born, seen| Subject { id: FileId { number, born }, is_repository: true, seen };
        for (allowed, now, wanted) in [
            (subject(1, 5, 0), (1, 5), Likeness::Same),
            (subject(1, 0, 0), (1, 5), Likeness::Same),
            (subject(1, 5, 0), (1, 6), Likeness::Other),
            (subject(1, 5, 0), (2, 5), Likeness::Changed),
            (subject(1, 5, today), (2, 5), Likeness::Other),
            (subject(1, 0, 0), (2, 0), Likeness::Other),
        ] {
            assert_eq!(allowed.compare(&subject(now.0, now.1, today), Path::new("/")), wanted, "{allowed:?} {now:?}");
            let content = allowed.encode(7);
            assert_eq!(Subject::decode(content.as_bytes()), Some((allowed, 7)));
            assert!((0..content.len()).all(|cut| Subject::decode(&content.as_bytes()[..cut]).is_none()));
        }
    }
}
