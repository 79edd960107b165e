//! The private folder that lasts as long as one probe or one provider's run, and knowing that one is inside such a run.

use std::io;
use std::path::{Path, PathBuf};

use super::limits;
use super::private_folder::{self, PrivateFolder};
#[cfg(unix)]
use super::process::watchdog::Watchdog;
use crate::model::bytes;
use crate::model::own::{PROBE_FOLDER, RESOLVING};
use crate::model::vars::Vars;

/// A run writes a dozen small files, each of which takes a whole page, and other runs may do so meanwhile.
const ROOM: u64 = 256 << 10;

/// It is removed when dropped, and on Unix also if the host is killed.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    /// Random, and a part of the folder's name, so that a value made from that name is noticed.
    pub nonce: String,
    #[cfg(unix)]
    watchdog: Option<Watchdog>,
}

impl Scratch {
    /// In the runtime folder, or in the system's temporary one if that is unusable.
    pub fn create(runtime: &Path) -> io::Result<Self> {
        let own = PrivateFolder::create(runtime).and_then(|parent| Self::create_in(parent.path(), "probe-"));
        // Scripts go in it, so a full disk must not count as usable.
        let room = vec![0; limits::largest_file().unwrap_or(u64::MAX).min(ROOM) as usize];
        if let Ok(scratch) = own
            && private_folder::write_new(&scratch.path().join("room"), &room).is_ok()
            && std::fs::remove_file(scratch.path().join("room")).is_ok()
        {
            return Ok(scratch);
        }
        let shared = if cfg!(unix) { PathBuf::from("/tmp") } else { std::env::temp_dir() };
        // A sandbox may allow only the temporary folder that it names.
        Self::create_in(&shared, "envrig-probe-").or_else(|_| Self::create_in(&std::env::temp_dir(), "envrig-probe-"))
    }

    fn create_in(parent: &Path, prefix: &str) -> io::Result<Self> {
        let nonce = format!("{:012x}", bytes::random_u64() >> 16);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(&format!("{prefix}{nonce}")).rand_bytes(0).tempdir_in(parent)?;
        private_folder::close_folder(folder.path())?;
        Ok(Self {
            #[cfg(unix)]
            watchdog: Some(Watchdog::for_folder(folder.path())?),
            folder,
            nonce,
        })
    }

    /// For a folder that another watchdog is to remove.
    #[cfg(unix)]
    pub fn dismiss_watchdog(&mut self) {
        self.watchdog = None;
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Whether a start-up file or a provider that envrig is running made this call. Running them again would never end.
pub(crate) fn is_inside_a_probe(env: &Vars) -> bool {
    // A daemon that a start-up file began keeps the variables long after the probe.
    env.non_empty(RESOLVING).is_some() && env.folder(PROBE_FOLDER).is_none_or(Path::exists)
}

/// Removes the variables that a daemon inherited from a probe that has ended.
pub(crate) fn scrub_ended_probe(env: &mut Vars) {
    if env.get(PROBE_FOLDER).is_some() && !is_inside_a_probe(env) {
        env.retain(|name, value| {
            let is_lent = ["TMUX_TMPDIR", "SCREENDIR", "ZELLIJ_SOCKET_DIR"].iter().any(|lent| name == *lent);
            name != RESOLVING && name != PROBE_FOLDER && !(is_lent && value == "/dev/null")
        });
    }
}
