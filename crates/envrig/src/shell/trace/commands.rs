//! What builtins and plain utilities do with the paths among their arguments.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Bytes;
use crate::model::bytes;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Its arguments are only text.
    Text,
    Source,
    Test,
    /// Reads its arguments.
    Read,
    /// The same, but its first argument is a pattern or a program.
    Filter,
    /// Changes its arguments.
    Write,
    /// Reads its arguments, and writes the last.
    Copy,
    /// Looks at its arguments' sizes and times.
    Inspect,
    List,
    /// Lists whole trees.
    Walk,
    /// Follows symlinks.
    Resolve,
    /// Searches PATH.
    Lookup,
    /// Runs the command that follows its own options.
    Wrapper,
    /// A function, or any other program.
    Other,
}

const TEXT: &str = ": true false echo printf print return exit break continue shift case switch for foreach end \
    export local declare typeset readonly integer unset set setenv unsetenv alias unalias abbr eval trap read let \
    function emulate setopt unsetopt shopt zstyle zmodload zle bindkey bind autoload add-zsh-hook compdef complete \
    compctl compgen fc history contains count string status math argparse functions emit basename dirname expr tr \
    sleep umask ulimit kill wait disown id uname (( ]] fi done esac pwd mapfile readarray getopts seq tty stty tput \
    hostname whoami logname groups arch nproc getconf locale printenv clear rev sw_vers infocmp ps pgrep \
    private echoti unfunction vared zparseopts";

static ONLY_TEXT: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| TEXT.split(' ').map(str::as_bytes).collect());

pub(super) fn is_listed(list: &str, name: &[u8]) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|word| word == name)
}

pub(super) fn role(words: &[Bytes]) -> Role {
    let Some(first) = words.first() else { return Role::Text };
    let is_systems = [&b"/bin/"[..], b"/usr/bin/"].iter().any(|folder| first.starts_with(folder));
    let name = if is_systems { bytes::file_name(first) } else { first };
    // zsh has its own `rm`, `mv` and more under such names.
    let name = name.strip_prefix(b"zf_").unwrap_or(name);
    match name {
        b"." | b"source" | b"source-env" | b"use" => Role::Source,
        // In text, a test that was split at `(` starts with its operator.
        b"[" | b"[[" | b"test" | b"Test-Path" | [b'-', _] => Role::Test,
        b"path" => match words.get(1).map_or(&b""[..], Vec::as_slice) {
            b"is" | b"filter" => Role::Test,
            b"resolve" => Role::Resolve,
            b"mtime" => Role::Inspect,
            // nu builds a file's name with it.
            b"join" => Role::Filter,
            _ => Role::Text,
        },
        b"cat" | b"head" | b"tail" | b"tac" | b"cut" | b"sort" | b"uniq" | b"wc" | b"paste" | b"cmp" | b"diff" => {
            Role::Read
        }
        b"base64" | b"cksum" | b"md5" | b"md5sum" | b"shasum" | b"sha1sum" | b"sha256sum" | b"dircolors" => Role::Read,
        b"sysopen" | b"slurp" | b"open" | b"Get-Content" => Role::Read,
        b"grep" | b"egrep" | b"fgrep" | b"sed" | b"awk" | b"gawk" | b"mawk" | b"nawk" | b"jq" => Role::Filter,
        b"touch" | b"mkdir" | b"rm" | b"rmdir" | b"ln" | b"chmod" | b"tee" | b"mktemp" | b"mkfifo" => Role::Write,
        b"chown" | b"chgrp" | b"zcompile" | b"save" => Role::Write,
        b"cp" | b"mv" => Role::Copy,
        b"stat" | b"zstat" | b"date" => Role::Inspect,
        b"ls" | b"run-parts" | b"Get-ChildItem" => Role::List,
        b"find" => Role::Walk,
        b"readlink" | b"greadlink" | b"realpath" | b"cd" | b"pushd" => Role::Resolve,
        b"command" | b"type" | b"which" | b"whence" | b"hash" => Role::Lookup,
        b"env" | b"timeout" | b"gtimeout" | b"nice" | b"nohup" | b"setsid" | b"stdbuf" | b"sudo" | b"xargs" => {
            Role::Wrapper
        }
        _ if super::assignment::split(first).is_some() || ONLY_TEXT.contains(name) => Role::Text,
        _ => Role::Other,
    }
}

pub(super) fn is_keyword(word: &[u8]) -> bool {
    matches!(word, b"if" | b"then" | b"else" | b"elif" | b"while" | b"until" | b"do" | b"begin" | b"time")
        || matches!(word, b"!" | b"not" | b"and" | b"or")
}

pub(crate) fn is_prefix(word: &[u8]) -> bool {
    is_keyword(word) || matches!(word, b"exec" | b"builtin" | b"command" | b"noglob" | b"nocorrect" | b"-")
}

/// Drops keywords and words like `builtin` from the front of a command.
pub(crate) fn without_prefixes(mut words: &[Bytes]) -> &[Bytes] {
    while let [first, rest @ ..] = words {
        let asks_where =
            first == b"command" && rest.first().is_some_and(|it| it.starts_with(b"-") && it != b"--" && it != b"-p");
        if !is_prefix(first) && first != b"--" && (first != b"-p" || rest.first().is_some_and(|it| it.contains(&b'/')))
            || asks_where
        {
            break;
        }
        words = rest;
    }
    words
}

/// The command that a wrapper runs: what follows its options, their values, and `env`'s assignments.
pub(super) fn wrapped(words: &[Bytes]) -> &[Bytes] {
    let mut rest = &words[1..];
    while let [first, more @ ..] = rest {
        let takes_a_value = matches!(&first[..], b"-u" | b"-s" | b"-k" | b"-C" | b"-I" | b"--signal" | b"--unset");
        if takes_a_value {
            rest = more.get(1..).unwrap_or_default();
        } else if first.contains(&b'=')
            || first.first().is_none_or(|it| *it == b'-' || *it == b'.' && first.len() < 4 || it.is_ascii_digit())
        {
            rest = more;
        } else {
            break;
        }
    }
    rest
}
