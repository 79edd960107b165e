//! Finding the current log of a running app.

use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::contract::{Contract, Rule};
use super::instance::create_folder;
use crate::model::bytes;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::vars::Vars;
use crate::sys::text;

/// An app's log folder. `current-<target>-v<version>.path` in it names the current log of each target, such as
/// `host` or `srv`, as a file name or a whole path.
#[derive(Debug, Clone)]
pub struct Logs {
    folder: PathBuf,
    /// `None` for whichever version started last.
    version: Option<String>,
}

impl Logs {
    pub(super) fn new(folder: &Path, version: Option<&str>) -> Self {
        Self { folder: folder.to_owned(), version: version.map(str::to_owned) }
    }

    /// The logs of the app that this environment belongs to. Outside it, those of the version that started last.
    ///
    /// # Errors
    /// A variable breaks its rule, or no home folder is known.
    pub fn from_env<N: Into<OsString>, V: Into<OsString>>(
        contract: &Contract,
        env: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Self> {
        let env: Vars = env.into_iter().collect();
        let folder = match contract.read(&env, "LOG_DIR")? {
            Some(folder) => folder.into(),
            None => contract.root(&env)?.join("logs"),
        };
        let of_instance = contract.read_text(&env, "INSTANCE_ID")?.map(|id| &id[1..]);
        Ok(Self::new(&folder, contract.read_text(&env, "VERSION")?.or(of_instance)))
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Opens `<target>-v<version>.log` to append to, closed to other users, and makes it the current log.
    ///
    /// # Errors
    /// The target is not 1 to 64 of `A-Za-z0-9_-`, no version is known, or the folder cannot be written.
    pub fn start(&self, target: &str) -> Result<File> {
        let name = format!("{}.log", self.stem(target)?);
        self.point_at(target, name.as_ref())?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(self.folder.join(name)).map_err(|error| self.unwritable(&error))
    }

    /// Makes `log` the current one, for an app that opens or rotates its logs itself.
    ///
    /// # Errors
    /// As for [`start`](Self::start), or `log` is neither a file name nor a whole path.
    pub fn point_at(&self, target: &str, log: &Path) -> Result<()> {
        let pointer = self.folder.join(format!("current-{}.path", self.stem(target)?));
        self.locate(log, &pointer)?;
        create_folder(&self.folder)?;
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&[bytes::of(log), b"\n"].concat())?;
            file.persist(&pointer).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|error| self.unwritable(&error))
    }

    /// The targets that have a current log, sorted.
    pub fn targets(&self) -> Vec<String> {
        let mut targets: Vec<String> = self.pointers().map(|(target, _)| target).collect();
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    /// The current log of `target`.
    ///
    /// # Errors
    /// It has no pointer, or the pointer is unusable.
    pub fn current(&self, target: &str) -> Result<PathBuf> {
        Rule::Id.require("a log's target", target.as_ref())?;
        let pointers = self.pointers().filter(|(found, _)| found == target).map(|(_, pointer)| pointer);
        let Some(pointer) = pointers.max_by_key(|pointer| fs::metadata(pointer).and_then(|it| it.modified()).ok())
        else {
            let (folder, version) = (bytes::shown(&self.folder), self.version.as_deref().unwrap_or("*"));
            let others = Some(self.targets().join(", ")).filter(|others| !others.is_empty());
            let hint = others.map_or("Has the app run?".into(), |others| format!("There are logs of: {others}"));
            return Err(Error::invalid(format!("{folder} has no current-{target}-v{version}.path. {hint}")));
        };
        let unreadable = |error| Error::new(ErrorKind::Io, format!("cannot read {}: {error}", bytes::shown(&pointer)));
        let content = text::decode(text::read_limited(&pointer, 1 << 20).map_err(unreadable)?);
        if content.contains(&0) {
            return Err(unreadable(std::io::Error::other(text::NUL_CAUSE)));
        }
        self.locate(&bytes::path(content.lines().next().unwrap_or_default()), &pointer)
    }

    fn locate(&self, log: &Path, pointer: &Path) -> Result<PathBuf> {
        if (log.is_absolute() || log.file_name() == Some(log.as_os_str())) && !bytes::of(log).contains(&b'\n') {
            return Ok(self.folder.join(log));
        }
        Err(Error::invalid(format!("{} must hold a file name or a whole path", bytes::shown(pointer))))
    }

    fn stem(&self, target: &str) -> Result<String> {
        Rule::Id.require("a log's target", target.as_ref())?;
        let version = self.version.as_ref().ok_or_else(|| Error::invalid("cannot start a log: no version is known"))?;
        Ok(format!("{target}-v{version}"))
    }

    fn pointers(&self) -> impl Iterator<Item = (String, PathBuf)> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let stem = name.strip_prefix("current-")?.strip_suffix(".path")?;
            let starts_version = |(at, _): &(usize, &str)| stem[at + 2..].starts_with(|c: char| c.is_ascii_digit());
            let target = match &self.version {
                Some(version) => stem.strip_suffix(version)?.strip_suffix("-v")?,
                None => &stem[..stem.match_indices("-v").find(starts_version).map(|(at, _)| at).or(stem.find("-v"))?],
            };
            Rule::Id.admits(target.as_ref()).then(|| (target.to_owned(), entry.path()))
        })
    }

    fn unwritable(&self, error: &io::Error) -> Error {
        Error::new(ErrorKind::Io, format!("cannot write in {}: {error}", bytes::shown(&self.folder)))
    }
}
