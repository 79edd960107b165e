//! Nushell.

use std::io;

use super::Nu;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};

impl ProbeSupport for Nu {
    fn startup_files(&self, _login: bool) -> &'static str {
        "{${XDG_CONFIG_HOME:-~/.config},~/Library/Application\\ Support}/nushell/{env.nu,config.nu,login.nu,autoload/*.nu} \
         {${XDG_DATA_HOME:-~/.local/share},/usr/share,/usr/local/share}/nushell/vendor/autoload/*.nu"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let script = context.fill(include_str!("probe.nu"), super::quote, &[]);
        Ok(context.arguments("-l", &["--no-history", "-e"], script))
    }
}
