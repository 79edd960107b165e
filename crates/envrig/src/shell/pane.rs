//! Starting a pane's shell so that it reports its folder and identity and takes the project's layers, with no edit to
//! a user's files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::template::{self, Quote};
use super::{ShellCommand, family, named};
use crate::model::bytes;
use crate::model::vars::Vars;

/// What a pane needs to know about one shell.
pub(crate) trait PaneSupport: Sync {
    /// Whether its script matches names by regular expressions, in place of globs.
    fn matches_by_regex(&self) -> bool {
        false
    }

    /// Whether its script waits for SIGURG to take late layers, having no hook that runs before a command.
    fn needs_signal(&self) -> bool {
        false
    }

    /// How to start it with the integration. `None` if the user's options rule that out.
    fn start(&self, context: &PaneContext) -> io::Result<Option<ShellCommand>>;
}

/// What a shell's start depends on.
pub(crate) struct PaneContext<'a> {
    pub program: &'a Path,
    pub login: bool,
    pub options: &'a [String],
    pub env: &'a Vars,
    /// Private, and removed with the pane.
    pub folder: &'a Path,
    pub prefix: &'a str,
    pub machine_name: &'a str,
    pub has_identity: bool,
}

pub(crate) fn of(program: &Path) -> Option<&'static dyn PaneSupport> {
    named(&family(program))?.pane()
}

pub(crate) fn exists_for(program: &Path) -> bool {
    of(program).is_some()
}

/// How to start any shell without integration.
pub(crate) fn plain(program: &Path, login: bool, options: &[String]) -> ShellCommand {
    let mut start = ShellCommand::default();
    if login {
        match named(&family(program)).and_then(|shell| shell.login_flag()) {
            Some(flag) => start.arguments.push(flag.into()),
            // As `login` does it. tcsh takes `-l` only on its own.
            None => start.argv0 = Some(bytes::os([b"-", bytes::file_name(bytes::of(program))].concat())),
        }
    }
    start.arguments.extend(options.iter().map(Into::into));
    start
}

impl PaneContext<'_> {
    /// Writes a script into the pane's folder. `THEAPP` in it becomes the prefix, and each `@WORD@` a quoted value.
    pub(super) fn write(&self, name: &str, script: &str, quote: Quote, more: &[(&str, &[u8])]) -> io::Result<PathBuf> {
        let reported: &[u8] = if self.has_identity { b"" } else { b"|" };
        let words =
            [("FOLDER", bytes::of(self.folder)), ("MACHINE", self.machine_name.as_bytes()), ("REPORTED", reported)];
        let filled = template::fill(&script.replace("THEAPP", self.prefix), quote, &[&words, more].concat());
        let file = self.folder.join(name);
        // Windows PowerShell reads a script without the mark in the system's old encoding.
        let mark = if name.ends_with(".ps1") { "\u{feff}".as_bytes() } else { b"" };
        fs::write(&file, [mark, &filled].concat()).map(|()| file)
    }

    /// Sets `name` for the start, and keeps the user's value where the script finds it.
    pub(super) fn inject(&self, name: &str, value: &Path) -> Vec<(String, OsString)> {
        let real = self.env.get(name).map(|real| (format!("__ENVRIG_{name}"), real.to_owned()));
        real.into_iter().chain([(name.to_owned(), value.into())]).collect()
    }

    pub(super) fn options(&self) -> impl Iterator<Item = OsString> {
        self.options.iter().map(Into::into)
    }
}

/// A path for a variable that the shell expands as if it stood in double quotes.
pub(super) fn unexpanded(path: &Path) -> PathBuf {
    let path = if cfg!(windows) { bytes::of(path).replace("\\", "/") } else { bytes::of(path).to_vec() };
    bytes::path(path.replace("\\", "\\\\").replace("$", "\\$").replace("`", "\\`").replace("\"", "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(program: &str, login: bool, options: &[&str]) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        let options: Vec<String> = options.iter().map(|option| option.to_string()).collect();
        let (program, folder, env) = (Path::new(program), folder.path(), &Vars::default());
        let context = PaneContext {
            program,
            login,
            options: &options,
            env,
            folder,
            prefix: "A",
            machine_name: "m",
            has_identity: false,
        };
        let start = of(program)?.start(&context).unwrap()?;
        let words: Vec<_> = start.arguments.iter().map(|word| word.to_string_lossy()).collect();
        Some(words.join(" ").replace(folder.to_str().unwrap(), "").replace('\\', "/"))
    }

    #[cfg(unix)]
    #[test]
    fn the_users_options_stand_where_each_shell_takes_them() {
        for (program, login, options, wanted) in [
            ("/x/bash", false, &["--noediting", "-o", "vi"][..], "--rcfile /pane.bash --noediting -i -o vi"),
            ("/x/bash", true, &["-x"], "--posix --login -i -x"),
            ("/x/bash-5.2", false, &["-l"], "--posix --login -i -l"),
            ("/x/zsh", true, &["-o", "vi"], "-l -i -o vi"),
            ("/x/fish", true, &["--private"], "-l -i --init-command source '/pane.fish' --private"),
            ("/x/pwsh", true, &["-NoProfile"], "-Login -NoLogo -NoExit -NoProfile -File /pane.ps1"),
            ("/x/pwsh", false, &["-NoProfile", "-l"], "-Login -NoLogo -NoExit -NoProfile -File /pane.ps1"),
            (
                r"C:\PowerShell.EXE",
                false,
                &["-Sta"],
                "-NoLogo -NoExit -ExecutionPolicy RemoteSigned -Sta -File /pane.ps1",
            ),
        ] {
            assert_eq!(arguments(program, login, options).as_deref(), Some(wanted));
        }
    }

    #[test]
    pub(super) fn options_that_rule_the_integration_out_get_a_plain_shell() {
        for (program, option) in [("pwsh", "-c"), ("pwsh", "-File"), ("bash", "--posix"), ("zsh", "-f"), ("nu", "-n")] {
            assert_eq!(arguments(program, false, &[option]), None, "{program} {option}");
        }
    }
}
