//! PowerShell. As a login shell it first has `/bin/sh` read the POSIX profiles.

use std::io;

use super::Pwsh;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};

impl ProbeSupport for Pwsh {
    fn startup_files(&self, _login: bool) -> &'static str {
        "/etc/profile ~/.profile ${XDG_CONFIG_HOME:-~/.config}/powershell/{profile,Microsoft.PowerShell_profile}.ps1"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let script = context.fill(&super::report::before(include_str!("probe.ps1")), super::quote, &[]);
        Ok(context.arguments("-Login", &["-NoLogo", "-Command"], script))
    }
}
