//! Windows's `cmd`. It can only be listed and started.

use super::Shell;

pub(super) struct Cmd;

impl Shell for Cmd {
    fn programs(&self) -> &'static [&'static str] {
        &["cmd"]
    }

    fn version_arguments(&self, _name: &str) -> Option<&'static [&'static str]> {
        Some(&["/d", "/c", "ver"])
    }
}
