//! Elvish. It reads `rc.elv` only on the way to a real prompt, and has no login mode.

use std::io;

use super::Elvish;
use crate::shell::ShellCommand;
use crate::shell::probe::{ProbeSupport, ScriptContext};
use crate::shell::text::Dialect;

impl ProbeSupport for Elvish {
    fn startup_files(&self, _login: bool) -> &'static str {
        "${XDG_CONFIG_HOME:-~/.config}/elvish/{rc.elv,lib/**/*.elv} ~/.elvish/rc.elv"
    }

    fn start(&self, context: &ScriptContext) -> io::Result<ShellCommand> {
        let legacy = Some(context.home.join(".elvish/rc.elv")).filter(|file| file.is_file());
        let own = legacy
            .unwrap_or_else(|| context.env.folder_or("XDG_CONFIG_HOME", context.home, ".config").join("elvish/rc.elv"));
        let rc = context.write("rc.elv", &context.fill(include_str!("probe.elv"), super::quote, &[("RC", &own)]))?;
        Ok(ShellCommand { arguments: vec!["-rc".into(), rc.into()], ..ShellCommand::default() })
    }

    fn dialect(&self) -> Dialect {
        Dialect::SetAssigns
    }
}
