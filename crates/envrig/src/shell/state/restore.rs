//! Starting a shell with a saved state in place of its start-up files.
//!
//! The code that does it travels in variables, never in arguments, which other users can read. Usually it only sources
//! a script. Where nothing may be stored, it is that script.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Definition, ShellState};
use crate::model::bytes;
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::shell::template::Quote;
use crate::shell::{ShellCommand, text};

/// The file that makes bash and zsh run the code before they read the line. zsh decides its name.
pub(crate) const LOADER: &str = ".zshenv";
pub(crate) const LOADER_CODE: &[u8] = b"builtin eval \"$__ENVRIG_0\"";
/// Linux takes 128 KiB for one variable.
const PIECE: usize = 100 << 10;

/// How one shell's state is restored.
pub(crate) trait RestoreSupport: Sync {
    /// Code that defines all of `state`.
    ///
    /// With a folder, every function is known to parse, and each one with a [`file_of`](Self::file_of) is there.
    /// Without one, a function that does not parse costs only itself, and a [`complaint`] on stderr.
    fn script(&self, state: &ShellState, folder: Option<&Path>) -> Vec<u8>;

    /// The name of a file of its own, for a function that is loaded only when it is needed.
    fn file_of(&self, _function: &Definition) -> Option<String> {
        None
    }

    /// Whether `line` can neither work out a name nor look at definitions, so that it reaches only what it spells.
    /// Only a shell that is slow to define things need tell.
    fn is_literal(&self, _line: &[u8]) -> bool {
        false
    }

    /// Leaves only what runs without being named.
    fn remove_what_must_be_named(&self, _state: &mut ShellState) {}

    /// The arguments that run a script file, and no start-up file.
    fn script_flags(&self) -> &'static [&'static str];

    /// A command that compiles `script` into the file of that name with [`COMPILED`] added.
    fn compiler(&self, _program: &Path, _script: &Path) -> Option<Command> {
        None
    }

    fn alias_names(&self, state: &ShellState) -> Vec<OsString> {
        state.aliases.iter().map(|alias| alias.name.clone()).collect()
    }

    fn remove_aliases(&self, state: &mut ShellState) {
        state.aliases.clear();
    }

    fn start(&self, start: &Start) -> ShellCommand;
}

/// What a compiled script's name ends with. The shell finds it under the script's own name.
pub(crate) const COMPILED: &str = ".zwc";

pub(crate) enum Script {
    /// In the folder that has the [`LOADER`] too. `wanted` are the function files to load at once.
    Stored {
        file: PathBuf,
        wanted: Vec<String>,
    },
    Inline(Vec<u8>),
}

/// One command line to run.
pub(crate) struct Start<'a> {
    pub script: Script,
    /// Code for after the script.
    pub setup: &'a [u8],
    pub env: &'a Vars,
    pub line: &'a OsStr,
    /// `$0`, then the arguments.
    pub arguments: &'a [OsString],
}

impl Start<'_> {
    /// The folder with the [`LOADER`].
    pub(in crate::shell) fn folder(&self) -> Option<&Path> {
        match &self.script {
            Script::Stored { file, .. } => file.parent(),
            Script::Inline(_) => None,
        }
    }

    /// The variables that carry `before` and then the script, and a word that expands to all of it. The code first
    /// removes them with `unset`.
    pub(in crate::shell) fn carry(
        &self,
        before: &[u8],
        unset: &str,
        quote: Quote,
    ) -> (Vec<(String, OsString)>, String) {
        let code = match &self.script {
            Script::Stored { file, .. } => [before, b"\nbuiltin source ", &quote(bytes::of(file))].concat(),
            Script::Inline(script) => [before, b"\n", script].concat(),
        };
        in_variables(&[&code, &b"\n"[..], self.setup].concat(), unset)
    }

    /// For bash and zsh: a statement that gives `name` its value in the environment again.
    pub(in crate::shell) fn give_back(&self, name: &str) -> Vec<u8> {
        match self.env.get(name) {
            Some(value) => [name.as_bytes(), b"=", &crate::shell::posix::quote(bytes::of(value)), b"\n"].concat(),
            None => format!("builtin unset {name}\n").into_bytes(),
        }
    }
}

/// Variables that carry `code`, which is not empty, and a word that expands to all of it.
pub(in crate::shell) fn in_variables(code: &[u8], unset: &str) -> (Vec<(String, OsString)>, String) {
    let (mut pieces, mut rest) = (Vec::new(), code);
    while !rest.is_empty() {
        // Not inside a character, so that each piece is text if the whole is.
        let is_boundary = |at: &usize| rest.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
        let end = (PIECE..PIECE + 4).find(is_boundary).unwrap_or(PIECE).min(rest.len());
        pieces.push(rest[..end].to_vec());
        rest = &rest[end..];
    }
    let names: Vec<String> = (0..pieces.len()).map(|number| format!("__ENVRIG_{number}")).collect();
    pieces[0].splice(..0, format!("{unset} {}\n", names.join(" ")).into_bytes());
    let word = format!("\"${}\"", names.join("$"));
    (names.into_iter().zip(pieces.into_iter().map(bytes::os)).collect(), word)
}

/// For bash and zsh: whether `line` has nothing to expand, and none of the words of `except`.
pub(in crate::shell) fn is_plain_words(line: &[u8], except: &str) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" \n_-./:=,+@%~|&;<>".contains(byte);
    line.iter().all(is_plain) && !text::names(line).any(|word| is_listed(except, &bytes::os(word)))
}

/// The line that a script prints for a function that does not parse.
pub(crate) fn complaint(name: &OsStr) -> String {
    format!("envrig: the function {} cannot be restored", bytes::shown(name))
}

/// Appends the parts, and a line break.
pub(crate) fn push_line(script: &mut Vec<u8>, parts: &[&[u8]]) {
    script.extend(parts.concat());
    script.push(b'\n');
}
