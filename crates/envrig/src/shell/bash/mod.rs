//! bash.

#[cfg(unix)]
mod folder;
#[cfg(unix)]
mod line;
#[cfg(feature = "host")]
mod pane;
#[cfg(unix)]
mod probe;
#[cfg(unix)]
mod restore;
#[cfg(unix)]
mod state;
#[cfg(unix)]
mod trace;

use super::Shell;

pub(super) struct Bash;

impl Shell for Bash {
    fn programs(&self) -> &'static [&'static str] {
        &["bash"]
    }

    fn line_flags(&self) -> &'static [&'static str] {
        &["--norc", "-c", "--"]
    }

    fn takes_a_name(&self) -> bool {
        true
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }

    #[cfg(unix)]
    fn state(&self) -> Option<&dyn super::state::StateSupport> {
        Some(self)
    }

    #[cfg(feature = "host")]
    fn login_flag(&self) -> Option<&'static str> {
        Some("--login")
    }

    #[cfg(feature = "host")]
    fn pane(&self) -> Option<&dyn super::pane::PaneSupport> {
        Some(self)
    }
}
