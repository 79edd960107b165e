//! Running a command line in PowerShell, with what its profiles define and without running them.
//!
//! The script travels in the environment. An argument would be too short for it on Windows, and other users could read
//! it. A file would need the execution policy's consent, and someone to remove it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::{quote, report};
use crate::model::bytes;
use crate::model::definition::Definition;
use crate::model::vars::Vars;
use crate::shell::{family, template};

/// Windows allows 32,767 UTF-16 units in a variable.
const PIECE: usize = 30_000;
/// No variable or path holds one NUL, and one parts two variables.
const BORDER: &str = "\0\0\0";

pub(crate) fn runs_lines(program: &Path) -> bool {
    matches!(family(program).as_str(), "pwsh" | "powershell")
}

/// What a session's line has told.
pub(crate) struct Ending {
    pub before: State,
    pub after: State,
}

pub(crate) struct State {
    pub folder: PathBuf,
    pub env: Vars,
    pub definitions: Vec<Definition>,
}

impl Ending {
    /// `None` for a line that did not get to its end.
    pub fn read(printed: &[u8]) -> Option<Self> {
        let mut parts = printed.split_str(BORDER);
        let mut state = || {
            let (folder, env, report) = (parts.next()?, parts.next()?, parts.next()?);
            Some(State {
                folder: bytes::path(folder),
                env: Vars::from_nul_separated(env),
                definitions: report::definitions(report),
            })
        };
        let ending = Self { before: state()?, after: state()? };
        parts.next().map(|_| ending)
    }
}

/// Adds to `command` what makes it run `line`, after each piece of `code`. Of `arguments`, the second is `$args[0]`.
/// A session's line tells its [`Ending`] to `pipe`.
pub(crate) fn add(command: &mut Command, line: &OsStr, arguments: &[OsString], code: &[&[u8]], pipe: Option<i32>) {
    let mut script = [code, &[b""]].concat().join(&b'\n');
    if let Some(pipe) = pipe {
        script.extend(format!("$__envrigReporter = {}\n", report::block()).bytes());
        script.extend(template::fill(include_str!("session.ps1"), quote, &[("PIPE", pipe.to_string().as_bytes())]));
    }
    let arguments: Vec<_> = arguments.iter().skip(1).map(|argument| quote(bytes::of(argument))).collect();
    script.extend([b"$__envrigArguments = @(", &arguments.join(&b',')[..], b")\n"].concat());
    script.extend(template::fill(include_str!("line.ps1"), quote, &[("LINE", bytes::of(line))]));

    let (script, mut variables) = (script.to_str_lossy(), Vec::new());
    let mut rest = &*script;
    while !rest.is_empty() {
        let end = (0..=PIECE.min(rest.len())).rfind(|&at| rest.is_char_boundary(at)).unwrap_or(rest.len());
        let name = format!("__ENVRIG_SCRIPT_{}", variables.len());
        command.env(&name, &rest[..end]);
        variables.push(format!("$env:{name}"));
        rest = &rest[end..];
    }
    command.args(["-NoLogo", "-NoProfile", "-NonInteractive"]);
    // By default Windows PowerShell runs no script, and `npm` is `npm.ps1` there. This is PowerShell 7's default.
    if family(command.get_program().as_ref()) == "powershell" {
        command.args(["-ExecutionPolicy", "RemoteSigned"]);
    }
    let (whole, each) = (variables.join(" + "), variables.join(" = "));
    command.arg("-Command").arg(format!("${{function:__envrig}} = {whole}; {each} = $null; . __envrig"));
}
