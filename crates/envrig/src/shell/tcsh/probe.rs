//! tcsh and csh.

use std::io;

use super::Tcsh;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::text::Dialect;

impl ProbeSupport for Tcsh {
    fn startup_files(&self, _login: bool) -> &'static str {
        "/etc/csh.cshrc /etc/csh.login ~/.tcshrc ~/.cshrc ~/.login"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let report = context.write("report", &context.fill(include_str!("probe.tcsh"), super::quote, &[]))?;
        Ok(ShellCommand {
            // `-l` must be the only flag, so the name says that this is a login shell.
            argv0: context.login.then(|| "-tcsh".into()),
            arguments: vec!["-c".into(), context.fill("source @REPORT@", super::quote, &[("REPORT", &report)])],
            // Start-up files test `$?prompt` to learn whether the shell is interactive.
            injected: vec![("prompt".into(), "> ".into())],
        })
    }

    fn dialect(&self) -> Dialect {
        Dialect::SetAssigns
    }
}
