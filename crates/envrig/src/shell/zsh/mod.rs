//! zsh.

#[cfg(unix)]
mod folder;
#[cfg(unix)]
mod line;
#[cfg(feature = "host")]
mod pane;
#[cfg(unix)]
mod probe;
#[cfg(unix)]
mod quotes;
#[cfg(unix)]
mod restore;
#[cfg(unix)]
mod state;
#[cfg(unix)]
mod trace;

use super::Shell;

pub(super) struct Zsh;

impl Shell for Zsh {
    fn programs(&self) -> &'static [&'static str] {
        &["zsh"]
    }

    fn line_flags(&self) -> &'static [&'static str] {
        &["-f", "-c", "--"]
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
    fn pane(&self) -> Option<&dyn super::pane::PaneSupport> {
        Some(self)
    }
}

/// The system's `zshenv` runs before the probe's, and would take the private folder for the user's choice.
#[cfg(unix)]
fn system_file_reads_zdotdir() -> bool {
    use bstr::ByteSlice;

    let code = ["/etc/zshenv", "/etc/zsh/zshenv"]
        .map(|file| crate::sys::text::read_limited(file.as_ref(), 1 << 20).unwrap_or_default());
    code.iter()
        .flat_map(|code| code.lines())
        .any(|line| line.contains_str("ZDOTDIR") && !line.trim_ascii().starts_with(b"#"))
}
