//! The envelope that stores what a layer found with what that depends on, and its format on disk.

use std::path::Path;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::checks::Checks;
use super::diff::EnvDiff;
use crate::inputs::{Dependency, EnvFingerprint, PathFingerprint};
use crate::model::codec::{Codec, codec_struct};
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::sys::clock;

/// Raise the last byte with any change to a stored type, or to what a probe finds.
pub(crate) const HEADER: &[u8] = b"envrig\0\x0d";

#[derive(Clone, PartialEq)]
pub(crate) struct Failure {
    pub diagnostic: Diagnostic,
    /// The time that the run was given, in milliseconds. A caller that grants more tries again.
    pub timeout: u64,
}

codec_struct!(Failure { diagnostic, timeout });

#[derive(Clone, PartialEq)]
pub(crate) struct Record {
    /// Stays the same for as long as the values do.
    pub id: u64,
    /// When its last run ended, in nanoseconds since 1970.
    pub created: u64,
    pub env: EnvFingerprint,
    pub paths: Vec<PathFingerprint>,
    pub checks: Checks,
    /// Set if the last run failed. The diff is then the last good one, or a fallback.
    pub failure: Option<Failure>,
    pub diff: EnvDiff,
}

codec_struct!(Record { id, created, env, paths, checks, failure, diff });

impl Record {
    pub fn to_file(&self) -> Vec<u8> {
        let mut file = HEADER.to_vec();
        self.encode(&mut file);
        xxh3_64(&file).encode(&mut file);
        file
    }

    /// `None` for a file that is damaged, or of another format version.
    pub fn from_file(file: &[u8]) -> Option<Self> {
        let (content, checksum) = file.split_last_chunk::<8>()?;
        let mut body = content.strip_prefix(HEADER).filter(|_| xxh3_64(content) == u64::from_le_bytes(*checksum))?;
        Self::decode(&mut body).filter(|_| body.is_empty())
    }

    pub fn created(&self) -> SystemTime {
        clock::from_nanoseconds(self.created)
    }

    /// A record from the future counts as very old: the clock was set back.
    pub fn age(&self) -> Duration {
        self.created().elapsed().unwrap_or(Duration::MAX)
    }

    /// Whether the variables that it depends on are the same in `env`.
    pub fn holds_for(&self, env: &Vars) -> bool {
        self.env.holds_for(env)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.paths.iter().filter(|path| !path.is_noise()).map(|path| &path.dependency)
    }

    /// Forgets the inputs that no reboot spares: those in `runtime`, and sockets.
    pub fn forget_passing_inputs(&mut self, runtime: &Path) {
        self.paths.retain(|input| !input.path().starts_with(runtime) && !is_a_socket(input.path()));
    }

    /// This record with no value but PATH's. `below` is the environment that the layer ran on.
    pub fn path_only(&self, below: &Vars) -> Self {
        let (env, paths, failure) = (self.env.clone(), self.paths.clone(), self.failure.clone());
        let checks = Checks { launch: 0, ..self.checks.clone() };
        Self { diff: self.diff.path_only(below), env, paths, checks, failure, ..*self }
    }
}

pub(crate) fn is_a_socket(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_socket(&found.file_type()));
    #[cfg(windows)]
    return path.starts_with(r"\\.\pipe");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::Dependency;
    use crate::inputs::variables::Variables;

    fn record(inputs: Vec<PathFingerprint>) -> Record {
        let changes = vec![("PATH".into(), Some("/bin".into())), ("TOKEN".into(), Some("canary-value".into()))];
        let diff = EnvDiff { changes, ..EnvDiff::default() };
        Record {
            id: 1,
            created: 2,
            env: Variables::default().fingerprint(&Vars::default()),
            paths: inputs,
            checks: Checks::default(),
            failure: None,
            diff,
        }
    }

    #[test]
    fn any_cut_or_changed_byte_is_a_miss() {
        let record = record(vec![PathFingerprint::take(Dependency::content("/no/such/file"))]);
        let file = record.to_file();
        assert!(Record::from_file(&file) == Some(record));
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 1;
            assert!(Record::from_file(&changed).is_none() && Record::from_file(&file[..at]).is_none(), "{at}");
        }
    }

    #[test]
    fn a_later_format_is_a_miss() {
        let mut file = record(Vec::new()).to_file();
        file.truncate(file.len() - 8);
        file[7] += 1;
        xxh3_64(&file).encode(&mut file);
        assert!(Record::from_file(&file).is_none());
    }
}
