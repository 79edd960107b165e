//! bash. A login shell ignores `--rcfile`, so it starts in POSIX mode, where it reads only the file that `ENV` names.
//! The script leaves that mode and reads what bash would have.

use std::io;
use std::path::Path;

use super::Bash;
use crate::model::bytes;
use crate::shell::pane::{PaneContext, PaneSupport, unexpanded};
use crate::shell::{ShellCommand, posix};
use crate::sys::{macos, paths};

impl PaneSupport for Bash {
    fn needs_signal(&self) -> bool {
        true
    }

    fn start(&self, context: &PaneContext) -> io::Result<Option<ShellCommand>> {
        let (mut rest, mut long, mut own_file, mut reads_rc) = (context.options, Vec::new(), "", true);
        // bash takes long options only before the short ones.
        loop {
            rest = match rest {
                [option, ..] if option == "--posix" => return Ok(None),
                [option, file, more @ ..] if option == "--rcfile" || option == "--init-file" => {
                    own_file = file;
                    more
                }
                [option, more @ ..] if option == "--norc" => {
                    reads_rc = false;
                    more
                }
                [option, more @ ..] if option.starts_with("--") && option != "--" => {
                    long.push(option.as_str());
                    more
                }
                _ => break,
            };
        }
        let asks_login = long.contains(&"--login") || rest.iter().any(|option| option == "-l");
        // Git Bash, MSYS2 and Cygwin set their PATH in /etc/profile. An option about the rc file means a shell that reads one.
        let login = asks_login || (context.login || cfg!(windows)) && reads_rc && own_file.is_empty();
        let files = match login {
            true if !long.contains(&"--noprofile") => "profile",
            false if reads_rc => "rc",
            _ => "none",
        };
        // Apple's build ignores `ENV`, so there a plain shell reads the login files.
        let is_apples = macos::applies(context.env)
            && paths::canonical(context.program).ok() == paths::canonical(Path::new("/bin/bash")).ok();
        let by_env = !is_apples && (login || !reads_rc);
        let words = [
            ("FILES", files.as_bytes()),
            ("RCFILE", own_file.as_bytes()),
            ("POSIX", if by_env { b"yes" } else { b"no" }),
            ("HISTFILE", bytes::of(context.env.get("HISTFILE").unwrap_or_default())),
        ];
        let script = context.write("pane.bash", include_str!("pane.bash"), posix::quote, &words)?;
        let mut start = ShellCommand::default();
        if by_env {
            start.arguments.extend(["--posix"].into_iter().chain(login.then_some("--login")).map(Into::into));
            start.injected = context.inject("ENV", &unexpanded(&script));
        } else {
            start.arguments = vec!["--rcfile".into(), script.into()];
        }
        let others = long.into_iter().chain(["-i"]).chain(rest.iter().map(String::as_str));
        start.arguments.extend(others.filter(|option| by_env || !["--login", "-l"].contains(option)).map(Into::into));
        // Git Bash and Cygwin would leave the pane's folder for the home folder.
        start.injected.extend(cfg!(windows).then(|| ("CHERE_INVOKING".into(), "1".into())));
        Ok(Some(start))
    }
}
