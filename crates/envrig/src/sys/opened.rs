//! Learning whether a file gets opened. Only Linux tells.

use std::os::fd::OwnedFd;
use std::path::Path;

pub(crate) struct OpenWatch(Option<OwnedFd>);

impl OpenWatch {
    #[cfg(target_os = "linux")]
    pub fn start(file: &Path) -> Self {
        use rustix::fs::inotify::{CreateFlags, WatchFlags, add_watch, init};
        // A watch that has ended by itself is quicker to close.
        let watches = |events: &OwnedFd| add_watch(events, file, WatchFlags::OPEN | WatchFlags::ONESHOT).is_ok();
        Self(init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().filter(watches))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn start(_file: &Path) -> Self {
        Self(None)
    }

    /// By any process. Where that is not known, it may have been.
    pub fn may_have_been_opened(&self) -> bool {
        self.0.as_ref().is_none_or(|events| rustix::io::read(events, &mut [0; 512]).is_ok())
    }
}
