//! PowerShell. `-File` runs after the profiles, and takes every later argument for the script.

use std::io;

use super::Pwsh;
use crate::shell::pane::{PaneContext, PaneSupport};
use crate::shell::{ShellCommand, family};

impl PaneSupport for Pwsh {
    fn matches_by_regex(&self) -> bool {
        true
    }

    fn start(&self, context: &PaneContext) -> io::Result<Option<ShellCommand>> {
        let has = |parameter| context.options.iter().any(|option| stands_for(option, parameter));
        if ["-file", "-commandwithargs", "-cwa", "-encodedcommand", "-ec"].into_iter().any(has) {
            return Ok(None);
        }
        let script = context.write("pane.ps1", include_str!("pane.ps1"), super::quote, &[])?;
        // `-Login` counts only as the first argument.
        let mut flags = Vec::from_iter((context.login || has("-login")).then_some("-Login"));
        flags.extend(["-NoLogo", "-NoExit"]);
        // By default Windows PowerShell runs no script at all. This is PowerShell 7's default.
        if family(context.program) == "powershell" && !has("-executionpolicy") && !has("-ep") {
            flags.extend(["-ExecutionPolicy", "RemoteSigned"]);
        }
        flags.extend(context.options.iter().map(String::as_str).filter(|option| !stands_for(option, "-login")));
        let arguments = flags.into_iter().chain(["-File"]).map(Into::into).chain([script.into()]).collect();
        Ok(Some(ShellCommand { arguments, ..ShellCommand::default() }))
    }
}

/// PowerShell takes any start of a parameter's name, in any letter case.
fn stands_for(option: &str, parameter: &str) -> bool {
    option.len() > 1 && parameter.starts_with(&option.to_lowercase())
}
