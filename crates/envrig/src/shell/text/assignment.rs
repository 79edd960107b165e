//! The variables that one command sets or unsets.

use crate::model::bytes::{is_identifier, is_name_byte};
use crate::shell::Bytes;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Sets,
    /// Adds to the value, or replaces a part of it.
    Extends,
    /// Exports what the name already holds.
    Exports,
    Unsets,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Assignment<'a> {
    pub name: &'a [u8],
    pub action: Action,
    pub values: Vec<&'a [u8]>,
    /// Inside a function, it makes the name that function's own.
    pub is_local: bool,
    /// It also puts the name in the environment.
    pub exports: bool,
}

/// Splits `name=value`, `name+=value` and `name[index]=value`.
pub(crate) fn split(word: &[u8]) -> Option<(&[u8], Action, &[u8])> {
    let (name, rest) = word.split_at(word.iter().position(|&byte| !is_name_byte(byte))?);
    if !matches!(rest[0], b'=' | b'+' | b'[') {
        return None;
    }
    // zsh lets a function assign its arguments.
    let is_name = !name.first()?.is_ascii_digit() || name.iter().all(u8::is_ascii_digit);
    let equals = rest.iter().position(|&byte| byte == b'=').filter(|_| is_name)?;
    let action = match &rest[..equals] {
        b"" => Action::Sets,
        b"+" | [b'[', .., b']'] | [b'[', .., b']', b'+'] => Action::Extends,
        _ => return None,
    };
    Some((name, action, &rest[equals + 1..]))
}

/// Reads a command of any shell: their forms do not collide, but for `set`, which POSIX shells use for arguments.
pub(crate) fn of(words: &[Bytes], set_assigns: bool) -> Vec<Assignment<'_>> {
    let mut found = read(words, set_assigns);
    if !found.is_empty() {
        let mut flags = words[1..].iter().take_while(|word| word.starts_with(b"-"));
        let exports = match &words[0][..] {
            b"export" => !flags.any(|flag| flag == b"-n"),
            b"setenv" | b"set-env" => true,
            _ => flags.any(|flag| flag == b"--export" || !flag.starts_with(b"--") && flag.contains(&b'x')),
        };
        for assignment in &mut found {
            assignment.exports = exports;
        }
    }
    found
}

/// zsh and tcsh tie lists such as `path` to their upper-case names.
pub(crate) fn exported_name(name: &[u8]) -> &[u8] {
    match name {
        b"path" => b"PATH",
        b"manpath" => b"MANPATH",
        b"fpath" => b"FPATH",
        b"cdpath" => b"CDPATH",
        _ => name,
    }
}

fn read(words: &[Bytes], set_assigns: bool) -> Vec<Assignment<'_>> {
    let Some((first, rest)) = words.split_first() else { return Vec::new() };
    let flags = rest.iter().take_while(|word| word.starts_with(b"-")).count();
    let (flags, operands) = rest.split_at(flags);
    let has = |short: u8, long: &str| {
        flags.iter().any(|flag| flag.strip_prefix(b"--").map_or(flag.contains(&short), |name| name == long.as_bytes()))
    };
    match first.as_slice() {
        b"export" | b"readonly" if !has(b'f', "") => pairs(operands, false, Some(Action::Exports)),
        b"local" | b"private" => pairs(operands, true, Some(Action::Sets)),
        b"declare" | b"typeset" if !(has(b'f', "") || has(b'F', "") || has(b'p', "")) => {
            let bare = if has(b'x', "") { Some(Action::Exports) } else { (!has(b'g', "")).then_some(Action::Sets) };
            pairs(operands, !has(b'g', "") && !has(b'x', ""), bare)
        }
        b"unset" | b"unsetenv" if !has(b'f', "") => pairs(operands, false, Some(Action::Unsets)),
        b"set" if set_assigns && !has(b'q', "query") => {
            let extends = has(b'a', "append") || has(b'p', "prepend");
            let action = if extends { Action::Extends } else { Action::Sets };
            listed(operands, if has(b'e', "erase") { Action::Unsets } else { action }, has(b'l', "local"))
        }
        b"setenv" | b"set-env" | b"let" | b"const" | b"var" | b"for" | b"foreach" => {
            listed(operands, Action::Sets, false)
        }
        _ if rest.first().is_some_and(|second| second == b"=") => listed(words, Action::Sets, false),
        _ => pairs(words, false, None),
    }
}

/// Reads `name=value` words, and zsh's `name=( one two )`. A word without `=` is `bare`, or starts a command.
fn pairs(words: &[Bytes], is_local: bool, bare: Option<Action>) -> Vec<Assignment<'_>> {
    let mut found = Vec::new();
    let mut words = words.iter().map(Vec::as_slice);
    while let Some(word) = words.next() {
        let (name, action, values) = match (split(word), bare) {
            (Some((name, action, b"(")), _) => {
                (name, action, words.by_ref().take_while(|item| *item != b")").collect())
            }
            (Some((name, action, value)), _) => (name, action, vec![value]),
            (None, Some(action)) if is_identifier(word) => (word, action, Vec::new()),
            (None, Some(_)) => continue,
            (None, None) => break,
        };
        found.push(Assignment { name, action, values, is_local, exports: false });
    }
    found
}

/// Reads `name value…`, with an `=` or an `in` between them or not.
fn listed(words: &[Bytes], action: Action, is_local: bool) -> Vec<Assignment<'_>> {
    match words {
        [name, values @ ..] if is_identifier(name) => {
            let values = values.iter().map(Vec::as_slice).skip_while(|word| *word == b"=" || *word == b"in").collect();
            vec![Assignment { name, action, values, is_local, exports: false }]
        }
        _ => pairs(words, is_local, None),
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    fn read(command: &str, set_assigns: bool) -> Vec<String> {
        let words: Vec<Bytes> = command.split(' ').map(Into::into).collect();
        let show = |it: &Assignment| {
            let local = if it.is_local { "local " } else { "" };
            format!("{local}{} {:?} {}", it.name.as_bstr(), it.action, it.values.join(&b',').as_bstr())
        };
        of(&words, set_assigns).iter().map(show).collect()
    }

    #[test]
    fn each_shells_forms_are_read() {
        assert_eq!(read("export A=1=2 B", false), ["A Sets 1=2", "B Exports "]);
        assert_eq!(read("path+=( /a /b ) C=3", false), ["path Extends /a,/b", "C Sets 3"]);
        assert_eq!(read("map[$1]+=a 0=b", false), ["map Extends a", "0 Sets b"]);
        assert_eq!(read("typeset -x A=1", false), ["A Sets 1"]);
        assert_eq!(read("typeset A=1", false), ["local A Sets 1"]);
        assert_eq!(read("set -gx --prepend PATH /a", true), ["PATH Extends /a"]);
        assert_eq!(read("set -e A", true), ["A Unsets "]);
        assert_eq!(read("setenv A 1", false), ["A Sets 1"]);
        for none in ["set -e A", "unset -f A", "echo A=1", "[ A = 1 ]"] {
            assert_eq!(read(none, false), [""; 0], "{none}");
        }
    }
}
