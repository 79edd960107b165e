//! Xonsh.

use std::io;

use super::Xonsh;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};

impl ProbeSupport for Xonsh {
    fn startup_files(&self, _login: bool) -> &'static str {
        "/etc/xonshrc /etc/xonsh/{xonshrc,rc.d/*.xsh} ~/.xonshrc ${XDG_CONFIG_HOME:-~/.config}/xonsh/{rc.xsh,rc.d/*}"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let script = context.fill(include_str!("probe.xsh"), super::quote, &[]);
        // Its own backend makes a history file at every start.
        let injected = vec![("XONSH_HISTORY_BACKEND".into(), "dummy".into())];
        Ok(ShellCommand { injected, ..context.arguments("-l", &["-i", "-c"], script) })
    }
}
