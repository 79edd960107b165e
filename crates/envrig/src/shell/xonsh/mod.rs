//! Xonsh.

#[cfg(unix)]
mod probe;

use super::Shell;

pub(super) struct Xonsh;

impl Shell for Xonsh {
    fn programs(&self) -> &'static [&'static str] {
        &["xonsh"]
    }

    fn line_flags(&self) -> &'static [&'static str] {
        &["--no-rc", "-c"]
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }

    #[cfg(feature = "host")]
    fn login_flag(&self) -> Option<&'static str> {
        Some("-l")
    }
}

/// An expression, in ASCII and without the `$` or `~` that xonsh would expand.
#[cfg(unix)]
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    let hex: String = text.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("os.fsdecode(bytes.fromhex('{hex}'))").into_bytes()
}
