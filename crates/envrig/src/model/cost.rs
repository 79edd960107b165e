//! What one run of a shell or a provider asks of the machine, and of its user.

use std::ffi::OsStr;
use std::time::Duration;

use bstr::ByteSlice;

use super::bytes;
use super::codec::codec_struct;
use super::pattern::is_listed;

/// Each use of these keeps a vault from locking itself, or may show a dialog. No value depends on this list.
const PASSWORD_MANAGERS: &str = "op bw rbw pass gopass passage lpass dcli keeper keepassxc-cli aws-vault gpg*";
/// A run that does nothing for longer waits for a person, as far as envrig can tell.
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Cost {
    pub took: Duration,
    /// The part of that in which none of its processes was at work.
    pub idle: Duration,
    /// It asked a question on its terminal.
    pub asked: bool,
    pub ran_a_password_manager: bool,
    /// The ids of its processes that were still there at its end.
    pub left_running: Vec<u32>,
}

codec_struct!(Cost { took, idle, asked, ran_a_password_manager, left_running });

impl Cost {
    pub fn has_waited(&self) -> bool {
        self.idle > LONGEST_PAUSE
    }

    /// Whether another run may trouble the user.
    pub fn may_pester(&self) -> bool {
        self.asked || self.ran_a_password_manager || self.has_waited()
    }
}

pub(crate) fn is_a_password_manager(program: &OsStr) -> bool {
    is_listed(PASSWORD_MANAGERS, program)
}

/// Whether a program's output says that the system has refused it something.
pub(crate) fn tells_of_a_refusal(output: &[u8]) -> bool {
    ["ermission denied", "peration not permitted", "ead-only file system"].iter().any(|it| output.contains_str(it))
}

/// Whether a project's file starts a command with the name of one.
pub(crate) fn runs_a_password_manager(text: &[u8]) -> bool {
    let lines = text.lines().filter(|line| !line.trim_ascii_start().starts_with(b"#"));
    let commands = lines.flat_map(|line| line.split(|byte| b"(`|;&'\"".contains(byte)));
    let mut programs = commands.filter_map(|command| command.trim_ascii_start().split_once_str(" "));
    programs
        .any(|(program, rest)| !rest.starts_with(b"=") && is_a_password_manager(&bytes::os(bytes::file_name(program))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_counts() {
        assert!(runs_a_password_manager(b"export A=$(op read x)") && runs_a_password_manager(b"a = 'pass show x'"));
        assert!(!runs_a_password_manager(b"# (op read x)\npass = 1\nexport A=op B=1\n"));
    }
}
