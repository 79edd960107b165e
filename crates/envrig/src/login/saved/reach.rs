//! What a command line may do, as far as its text and the functions that it names tell.

use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::codec::codec_struct;
use crate::model::pattern::is_listed;
use crate::shell::state::Definition;
use crate::shell::text::{self, Dialect, assignment};

/// Words by which bash or zsh changes its functions or aliases, or runs text later.
const DEFINING: &str = "BASH_ALIASES* alias aliases* autoload emulate enable disable function functions* galiases* \
    mapfile readarray saliases* trap unalias unfunction unhash unset";
/// Builtins that change the shell, though some systems have a program of that name.
const ALSO_PROGRAMS: &str =
    "alias cd command coproc fc getopts hash local login newgrp print printf read time type ulimit umask unalias wait";

#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    /// It may change the folder and not call a function `cd`.
    pub bypasses_cd: bool,
    /// It names a per-shell symlink, or the tool that points it elsewhere.
    pub relinks: bool,
    /// It runs code that is not in its text.
    pub is_open: bool,
    /// It may define or remove a function or an alias.
    pub defines: bool,
}

codec_struct!(Reach { bypasses_cd, relinks, is_open, defines });

impl Reach {
    /// Of this code alone. `links` are the variables that name such symlinks.
    pub fn of(code: &[u8], links: &[OsString]) -> Self {
        let owners: Vec<Vec<u8>> = links.iter().map(|link| crate::shell::hooks::owner_of(link)).collect();
        let (mut reach, mut before) = (Self::default(), &b""[..]);
        for word in text::names(code) {
            reach.bypasses_cd |= matches!(before, b"builtin" | b"command" | b"function") && is_a_cd(word);
            reach.relinks |= owners.iter().any(|owner| bytes::file_name(word) == owner);
            reach.is_open |= matches!(word, b"." | b"source" | b"eval");
            before = word;
        }
        reach.bypasses_cd |= ["builtin \"$", "builtin $", "cd()", "cd ()"].iter().any(|text| code.contains_str(text));
        reach.relinks |= links.iter().any(|link| code.contains_str(bytes::of(link)));
        reach.defines = reach.is_open || may_define(code);
        reach
    }

    /// Of a function or an alias alone.
    pub fn of_saved(definition: &Definition, links: &[OsString]) -> Self {
        let (code, reach) = (definition.text(), Self::of(definition.text(), links));
        if !definition.is_loaded() {
            return Self { is_open: true, defines: true, ..reach };
        }
        // bash's text starts with the function's own header.
        let body = code.strip_prefix(b"function ").and_then(|rest| rest.split_once_str("\n")).map(|(_, body)| body);
        Self { defines: reach.is_open || may_define(body.unwrap_or(code)), ..reach }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            bypasses_cd: self.bypasses_cd || other.bypasses_cd,
            relinks: self.relinks || other.relinks,
            is_open: self.is_open || other.is_open,
            defines: self.defines || other.defines,
        }
    }
}

pub(super) fn is_a_cd(word: &[u8]) -> bool {
    matches!(word, b"cd" | b"pushd" | b"popd")
}

fn may_define(code: &[u8]) -> bool {
    let is_unknown = |command: &text::Command| {
        let mut words = command.plain_words().iter().skip_while(|word| assignment::split(word).is_some());
        let name = words.next().map_or(&b""[..], Vec::as_slice);
        let exports_one = matches!(name, b"declare" | b"export" | b"typeset")
            && words.any(|it| it.starts_with(b"-") && it.contains(&b'f'));
        exports_one || name.find_byteset([b'$', text::UNKNOWN]).is_some()
    };
    code.split_str("(").skip(1).any(|rest| rest.trim_ascii_start().starts_with(b")"))
        || text::names(code).any(|word| is_listed(DEFINING, &bytes::os(word)))
        || text::commands(code, Dialect::Posix).iter().any(is_unknown)
}

/// Whether a line of bash or zsh that names no function and no alias is sure to leave its shell as it was.
pub(crate) fn only_runs_programs(line: &[u8], is_a_program: impl Fn(&OsStr) -> bool) -> bool {
    let is_harmless = |command: &text::Command| {
        command.words.first().is_some_and(|name| {
            !name.contains(&b'=')
                && !is_listed(ALSO_PROGRAMS, &bytes::os(&name[..]))
                && is_a_program(&bytes::os(&name[..]))
        })
    };
    line.find_byteset("$`({").is_none() && text::commands(line, Dialect::Posix).iter().all(is_harmless)
}
