//! What commands do with the paths among their arguments.

use super::Bytes;
use crate::model::bytes;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Its arguments are only text.
    Text,
    Source,
    Test,
    /// Reads its arguments, so that even an absent one counts.
    Read,
    Write,
    List,
    /// Lists whole trees.
    Walk,
    /// Follows symlinks.
    Resolve,
    /// Searches PATH.
    Lookup,
    /// Anything else: it may read any file that it is given.
    Other,
}

const TEXT: &str = ": true false echo printf print return exit break continue shift case switch for foreach end \
    export local declare typeset readonly integer unset set setenv unsetenv alias unalias abbr eval trap read let \
    function emulate setopt unsetopt shopt zstyle zmodload zle bindkey bind autoload add-zsh-hook compdef complete \
    compctl compgen fc history contains count string status math argparse functions emit basename dirname expr tr \
    sleep umask ulimit kill wait disown id uname (( ]] fi done esac";

/// Utilities whose own upgrades change no value.
const PLAIN: &str = "cat head tail grep egrep sed awk cut sort wc ls find readlink realpath touch mkdir rm mv cp ln \
    chmod tee mktemp which date env xargs stat uniq";

fn listed(list: &str, name: &[u8]) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|word| word == name)
}

pub(super) fn role(words: &[Bytes]) -> Role {
    let Some(first) = words.first() else { return Role::Text };
    let name = if first.starts_with(b"/") { bytes::file_name(first) } else { first };
    match name {
        b"." | b"source" | b"source-env" | b"use" => Role::Source,
        // In text, a test that was split at `&&` or `(` starts with its operator.
        b"[" | b"[[" | b"test" | b"Test-Path" | [b'-', _] => Role::Test,
        b"path" if words.get(1).is_some_and(|verb| verb == b"is" || verb == b"filter") => Role::Test,
        b"cat" | b"slurp" | b"open" | b"Get-Content" => Role::Read,
        b"touch" | b"mkdir" | b"rm" | b"mv" | b"ln" | b"chmod" | b"tee" | b"mktemp" | b"zcompile" | b"save" => {
            Role::Write
        }
        b"ls" | b"run-parts" | b"Get-ChildItem" => Role::List,
        b"find" => Role::Walk,
        b"readlink" | b"realpath" | b"cd" | b"pushd" => Role::Resolve,
        b"command" | b"type" | b"which" | b"whence" | b"hash" => Role::Lookup,
        _ if super::assignment::split(first).is_some() || listed(TEXT, name) => Role::Text,
        _ => Role::Other,
    }
}

pub(super) fn is_plain_utility(program: &[u8]) -> bool {
    listed(PLAIN, bytes::file_name(program))
}

pub(crate) fn is_prefix(word: &[u8]) -> bool {
    matches!(word, b"if" | b"then" | b"else" | b"elif" | b"while" | b"until" | b"do" | b"begin" | b"time")
        || matches!(word, b"!" | b"not" | b"and" | b"or")
        || matches!(word, b"exec" | b"builtin" | b"command" | b"noglob" | b"nocorrect" | b"-")
}

/// Drops keywords and words like `builtin` from the front of a command.
pub(super) fn without_prefixes(mut words: &[Bytes]) -> &[Bytes] {
    while let [first, rest @ ..] = words {
        let asks_where =
            first == b"command" && rest.first().is_some_and(|flag| flag.starts_with(b"-") && flag != b"--");
        if !is_prefix(first) && first != b"--" || asks_where {
            break;
        }
        words = rest;
    }
    words
}

/// What well-known programs read without being told to, as shell text.
pub(super) fn own_files(program: &[u8]) -> Option<&'static str> {
    Some(match bytes::file_name(program) {
        b"mise" => {
            "cat ${MISE_CONFIG_DIR:-${XDG_CONFIG_HOME:-~/.config}/mise}/{*.toml,conf.d/*.toml} /etc/mise/*.toml \
                ~/{.,}mise{,.local}.toml ~/.config/mise.toml ~/.tool-versions $MISE_GLOBAL_CONFIG_FILE
             ls ${MISE_DATA_DIR:-${XDG_DATA_HOME:-~/.local/share}/mise}/installs/*"
        }
        b"direnv" => {
            "source ~/.envrc
             for file in ${XDG_DATA_HOME:-~/.local/share}/direnv/allow/*; do :; done"
        }
        b"path_helper" => {
            "cat {/etc,$PATH_HELPER_ROOT/etc,$HOMEBREW_PREFIX/etc}/{paths,paths.d/*,manpaths,manpaths.d/*}"
        }
        b"java_home" => "ls /Library/Java/JavaVirtualMachines ~/Library/Java/JavaVirtualMachines",
        b"pyenv" => "cat ${PYENV_ROOT:-~/.pyenv}/version ~/.python-version",
        b"rbenv" => "cat ${RBENV_ROOT:-~/.rbenv}/version ~/.ruby-version",
        b"asdf" => "cat ~/.tool-versions",
        b"conda" | b"mamba" | b"micromamba" => "cat ~/.condarc",
        b"npm" => "cat ~/.npmrc",
        b"git" => "cat ~/.gitconfig ${XDG_CONFIG_HOME:-~/.config}/git/config",
        b"gh" => "cat ${XDG_CONFIG_HOME:-~/.config}/gh/hosts.yml",
        b"go" => "cat ${XDG_CONFIG_HOME:-~/.config}/go/env",
        b"rustc" | b"rustup" => "cat ${RUSTUP_HOME:-~/.rustup}/settings.toml",
        b"aws" => "cat ~/.aws/config ~/.aws/credentials",
        b"opam" => "cat ${OPAMROOT:-~/.opam}/config",
        _ => return None,
    })
}
