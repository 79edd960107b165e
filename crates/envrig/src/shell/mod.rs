//! All that envrig knows about shells.
//!
//! Each shell has a folder with its names, its quoting and its scripts, and a line in [`SHELLS`]. Its [`Shell`] leads to
//! what a [`probe`] and a pane need, whose scripts one [`template`] filler completes. [`trace`] and [`text`] read what a
//! start-up does, and [`inputs`] finds what that depends on. [`export`] writes variables as code, and [`version`] asks
//! a program for its version. A command [`line`] gets the shell's saved [`state`], in which the user's folder [`hooks`]
//! are found too. No shell is started here with the user's files.

mod bash;
#[cfg(windows)]
mod cmd;
mod elvish;
pub(crate) mod export;
mod fish;
#[cfg(unix)]
pub(crate) mod hooks;
#[cfg(unix)]
pub(crate) mod inputs;
pub(crate) mod line;
mod nu;
#[cfg(feature = "host")]
pub(crate) mod pane;
pub(crate) mod posix;
#[cfg(unix)]
pub(crate) mod printer;
#[cfg(unix)]
pub(crate) mod probe;
pub(crate) mod pwsh;
#[cfg(unix)]
pub(crate) mod state;
mod statement;
mod tcsh;
pub(crate) mod template;
#[cfg(unix)]
pub(crate) mod text;
#[cfg(unix)]
pub(crate) mod trace;
pub(crate) mod version;
mod xonsh;
mod zsh;

use std::path::Path;

use crate::model::bytes;

#[cfg(unix)]
pub(crate) type Bytes = Vec<u8>;

const SHELLS: &[&dyn Shell] = &[
    &bash::Bash,
    &zsh::Zsh,
    &fish::Fish,
    &posix::Posix,
    &tcsh::Tcsh,
    &nu::Nu,
    &pwsh::Pwsh,
    &elvish::Elvish,
    &xonsh::Xonsh,
    #[cfg(windows)]
    &cmd::Cmd,
];

pub(crate) trait Shell: Sync {
    /// The names of its programs, without a version.
    fn programs(&self) -> &'static [&'static str];

    /// How to ask the program of this name for its version, without reading a start-up file.
    fn version_arguments(&self, _name: &str) -> Option<&'static [&'static str]> {
        Some(&["--version"])
    }

    /// What comes before a command line, so that it runs with no start-up file.
    fn line_flags(&self) -> &'static [&'static str] {
        &["-c"]
    }

    /// Whether the first argument after a command line is its `$0`.
    fn takes_a_name(&self) -> bool {
        false
    }

    #[cfg(unix)]
    fn probe(&self) -> &dyn probe::ProbeSupport;

    /// `None` for a shell whose functions and aliases are not saved.
    #[cfg(unix)]
    fn state(&self) -> Option<&dyn state::StateSupport> {
        None
    }

    /// What makes it a login shell. Without a flag, a `-` before its name does.
    #[cfg(feature = "host")]
    fn login_flag(&self) -> Option<&'static str> {
        None
    }

    /// `None` for a shell whose panes have no integration.
    #[cfg(feature = "host")]
    fn pane(&self) -> Option<&dyn pane::PaneSupport> {
        None
    }
}

/// How to start a shell.
#[cfg(any(unix, feature = "host"))]
#[derive(Default)]
pub(crate) struct ShellCommand {
    pub argv0: Option<std::ffi::OsString>,
    pub arguments: Vec<std::ffi::OsString>,
    /// Variables that only the start needs. The user's own values come back afterwards.
    pub injected: Vec<(String, std::ffi::OsString)>,
}

/// The letters that a program's name starts with, in lower case: `bash` for `/bin/bash-5.2` and `Bash.exe`.
pub(crate) fn family(program: &Path) -> String {
    let letters = bytes::file_name(bytes::of(program)).iter().take_while(|byte| byte.is_ascii_alphabetic());
    letters.map(|&byte| char::from(byte.to_ascii_lowercase())).collect()
}

fn named(name: &str) -> Option<&'static dyn Shell> {
    SHELLS.iter().copied().find(|shell| shell.programs().contains(&name))
}

/// The shell that a name stands for, where it may be any program's: `zsh`, `-zsh`, `/bin/zsh-5.9`, `ksh93`.
#[cfg(unix)]
pub(crate) fn by_name(program: &std::ffi::OsStr) -> Option<&'static dyn Shell> {
    let name = str::from_utf8(bytes::file_name(bytes::of(program))).ok()?.trim_start_matches('-');
    let (name, rest) = name.split_at(name.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(name.len()));
    let is_version =
        rest.bytes().all(|byte| b"0123456789.-".contains(&byte)) || ["-static", "-preview"].contains(&rest);
    if is_version { named(name) } else { None }
}

/// How to probe the shell that a file is. One of an unknown name is taken for a POSIX shell.
#[cfg(unix)]
pub(crate) fn of_file(program: &Path) -> &'static dyn probe::ProbeSupport {
    let target = || by_name(std::fs::canonicalize(program).ok()?.as_os_str());
    by_name(program.as_os_str()).or_else(target).unwrap_or(&posix::Posix).probe()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_is_known_under_its_usual_spellings() {
        let first_name = |program: &str| by_name(program.as_ref()).map(|shell| shell.programs()[0]);
        for (program, name) in [("-zsh", "zsh"), ("/opt/bin/zsh-5.9", "zsh"), ("ksh93", "sh"), ("pwsh-preview", "pwsh")]
        {
            assert_eq!(first_name(program), Some(name));
        }
        for other in ["ssh", "bash-language-server", "nu_plugin_query", "fish_indent", ""] {
            assert_eq!(first_name(other), None, "{other}");
        }
    }
}
