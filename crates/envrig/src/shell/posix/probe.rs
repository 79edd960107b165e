//! dash, ksh and other POSIX shells. They have no prompt hooks.

use std::io;

use super::Posix;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};

impl ProbeSupport for Posix {
    fn startup_files(&self, _login: bool) -> &'static str {
        "/etc/profile ~/.profile /etc/ksh.kshrc ~/.kshrc ~/.mkshrc ~/.yash_profile ~/.yashrc $ENV"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let script = context.fill(include_str!("probe.sh"), super::quote, &[]);
        Ok(context.arguments("-l", &["-i", "-c"], script))
    }
}
