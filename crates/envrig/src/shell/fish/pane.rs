//! fish. `--init-command` runs after the start-up files, so no variable has to be injected.

use std::io;

use super::Fish;
use crate::model::bytes;
use crate::shell::ShellCommand;
use crate::shell::pane::{PaneContext, PaneSupport};

impl PaneSupport for Fish {
    fn matches_by_regex(&self) -> bool {
        true
    }

    fn start(&self, context: &PaneContext) -> io::Result<Option<ShellCommand>> {
        let script = context.write("pane.fish", include_str!("pane.fish"), super::quote, &[])?;
        let command = bytes::os([b"source ", &super::quote(bytes::of(&script))[..]].concat());
        let flags = context.login.then_some("-l").into_iter().chain(["-i", "--init-command"]).map(Into::into);
        Ok(Some(ShellCommand {
            arguments: flags.chain([command]).chain(context.options()).collect(),
            ..ShellCommand::default()
        }))
    }
}
