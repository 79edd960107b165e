//! Elvish.

#[cfg(unix)]
mod probe;

use super::Shell;
#[cfg(unix)]
use super::template::between;

pub(super) struct Elvish;

impl Shell for Elvish {
    fn programs(&self) -> &'static [&'static str] {
        &["elvish"]
    }

    fn version_arguments(&self, _name: &str) -> Option<&'static [&'static str]> {
        Some(&["-version"])
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn super::probe::ProbeSupport {
        self
    }
}

#[cfg(unix)]
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    between("'", text, "'", |byte| (byte == b'\'').then_some("''"))
}
