//! zsh. A private `ZDOTDIR` holds only a `.zshenv`, which puts the real value back, so zsh reads the rest itself.

use std::io;

use super::Zsh;
use crate::shell::pane::{PaneContext, PaneSupport};
use crate::shell::{ShellCommand, posix};

impl PaneSupport for Zsh {
    fn start(&self, context: &PaneContext) -> io::Result<Option<ShellCommand>> {
        // Such a shell would never read the script that gives `ZDOTDIR` back.
        let is_short_f = |option: &str| option.starts_with('-') && !option.starts_with("--") && option.contains('f');
        let is_no_rcs = |option: &str| option.to_lowercase().replace(['-', '_'], "") == "norcs";
        if context.options.iter().any(|option| is_short_f(option) || is_no_rcs(option)) {
            return Ok(None);
        }
        #[cfg(unix)]
        if super::system_file_reads_zdotdir() {
            return Err(io::Error::other("the system's zshenv uses ZDOTDIR"));
        }
        context.write(".zshenv", include_str!("pane.zsh"), posix::quote, &[])?;
        let mut injected = context.inject("ZDOTDIR", context.folder);
        injected.push((format!("{}_ZDOTDIR", context.prefix), context.folder.into()));
        let flags = context.login.then_some("-l").into_iter().chain(["-i"]).map(Into::into);
        Ok(Some(ShellCommand { argv0: None, arguments: flags.chain(context.options()).collect(), injected }))
    }
}
