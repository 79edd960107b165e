//! Running a command line in a shell that has nothing but its environment.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::model::bytes;
use crate::model::error::{Error, Result};

/// In a network folder `cmd` would only warn, and run the line in the Windows folder.
pub(crate) fn check_folder(program: &Path, folder: &Path) -> Result<()> {
    if cfg!(windows) && super::family(program) == "cmd" && bytes::of(folder).starts_with(br"\\") {
        let folder = bytes::shown(folder);
        return Err(Error::invalid(format!("cmd cannot run in {folder}. Use PowerShell, or a drive letter for it")));
    }
    Ok(())
}

/// Adds to `command` what makes `program` run `line` with no start-up file. `arguments` are `$0` and the rest.
pub(crate) fn add(command: &mut Command, program: &Path, options: &[String], line: &OsStr, arguments: &[OsString]) {
    let family = super::family(program);
    #[cfg(windows)]
    if family == "cmd" {
        // cmd takes all between the outer quotes as it is, and has no arguments.
        let mut quoted = OsString::from("\"");
        quoted.extend([line, "\"".as_ref()]);
        std::os::windows::process::CommandExt::raw_arg(command.args(["/d", "/s", "/c"]), quoted);
        return;
    }
    let shell = super::named(&family).unwrap_or(&super::posix::Posix);
    // bash wants its long flags first.
    let (long, rest) = shell.line_flags().split_at(shell.line_flags().iter().position(|it| *it == "-c").unwrap_or(0));
    let options = options.iter().filter(|_| takes_options(program)).flat_map(|option| ["-o", option]);
    command.args(long).args(options).args(rest).arg(line);
    if family == "bash" {
        command.env_remove("BASH_ENV");
    }
    if shell.takes_a_name() {
        command.args(arguments);
    } else {
        command.args(arguments.iter().skip(1));
    }
}

/// Whether the shell takes `-o NAME`, as those of the POSIX family do.
pub(crate) fn takes_options(program: &Path) -> bool {
    super::named(&super::family(program)).is_none_or(|shell| shell.takes_a_name())
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn only_cmd_is_refused_a_network_folder() {
        let runs = |program: &str, folder: &str| check_folder(program.as_ref(), folder.as_ref()).is_ok();
        assert!(!runs("CMD.EXE", r"\\host\share") && runs("cmd", r"C:\app") && runs("nu", r"\\host\share"));
    }
}
