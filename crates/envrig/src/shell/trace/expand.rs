//! Everything that a word of shell text may stand for, given what is known of the variables.

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use super::Bytes;
use super::scope::{MOST, Scope, Value};
use super::script::{Operator, Part, Reference, Word};
use crate::model::bytes;

/// These differ in every shell, so a path that holds one is that shell's own.
const PER_PROCESS: [&[u8]; 7] = [b"$", b"!", b"BASHPID", b"PPID", b"RANDOM", b"SRANDOM", b"fish_pid"];
/// Stands for the part of a word that could not be worked out. No path holds it.
pub(super) const GAP: u8 = 0;
/// Stands for one of [`PER_PROCESS`].
pub(super) const OWN: u8 = 1;

/// What expanding needs from whoever follows the shell.
pub(super) trait Surroundings {
    fn scope(&mut self) -> &mut Scope;

    /// The file whose code is running.
    fn file(&self) -> Option<&Path>;

    /// What these commands of the current script may print.
    fn output(&mut self, commands: Range<usize>) -> Value;

    /// What zsh's `$mapfile[file]` may be. `file` is shell text.
    fn content(&mut self, file: &[u8]) -> Value;

    /// The path without symlinks. The result depends on each of those.
    fn resolve(&mut self, path: &[u8]) -> Bytes;
}

/// A part that is not known is a [`GAP`] in the result. Globs stay as they are written.
pub(super) fn word(word: &Word, around: &mut dyn Surroundings) -> Value {
    let mut result = Value::of(b"");
    for part in &word.parts {
        let mut ends = match part {
            Part::Text(text) | Part::Glob(text) => Value::of(text),
            Part::Variable(reference) => variable(reference, around),
            Part::Choice(words) => choice(words, around),
            Part::Output(commands) => around.output(commands.clone()),
            Part::Unknown => Value::unknown(),
        };
        if ends.is_open {
            ends.options.truncate(MOST - 1);
            ends.options.push(vec![GAP]);
        }
        let mut joined = Value { opaque: result.opaque | ends.opaque, is_open: result.is_open, ..Value::default() };
        let pairs =
            result.options.iter().flat_map(|start| ends.options.iter().map(move |end| [&start[..], end].concat()));
        for option in pairs.take(MOST + 1) {
            joined.add(&option);
        }
        result = joined;
    }
    result
}

fn choice(words: &[Word], around: &mut dyn Surroundings) -> Value {
    if let [range] = words
        && let Some((first, last)) = range.literal().and_then(|text| text.split_once_str(".."))
    {
        let Some((first, last)) = super::number(first).zip(super::number(last)) else { return Value::unknown() };
        return Value::any_of((first..=last).take(MOST + 1).map(|number| number.to_string()));
    }
    let mut all = Value::default();
    for one in words {
        all.merge(&word(one, around));
    }
    all
}

fn variable(reference: &Reference, around: &mut dyn Surroundings) -> Value {
    let name = reference.name.as_slice();
    let known = match &reference.inner {
        Some(inner) => Some(word(inner, around)),
        None if name == b"mapfile" => Some(around.content(&reference.subscript)),
        None if PER_PROCESS.contains(&name) => return Value::of(&[OWN]),
        None if matches!(name, b"0" | b"BASH_SOURCE") => around.file().map(|file| Value::of(bytes::of(file))),
        None => around.scope().get(name),
    };
    match &reference.operator {
        Operator::Default { word: default, assigns } => {
            let mut value = known.unwrap_or_default();
            if value.is_open || value.options.len() != 1 || value.options[0].is_empty() {
                value.options.retain(|option| !option.is_empty());
                value.merge(&word(default, around));
            }
            if *assigns {
                *around.scope().slot(name, false) = value.clone();
            }
            value
        }
        Operator::Alternative(alternative) if known.is_some() => {
            let mut value = word(alternative, around);
            value.add(b"");
            value
        }
        Operator::Alternative(_) => Value::of(b""),
        // It may be one that the shell sets by itself, such as HOSTNAME.
        operator => known.map_or_else(Value::unknown, |value| operate(value, operator, around)),
    }
}

fn operate(value: Value, operator: &Operator, around: &mut dyn Surroundings) -> Value {
    let mut result = Value { options: Vec::new(), ..value };
    for option in &value.options {
        match operator {
            Operator::Trim { from_the_end, longest, pattern } => match pattern_of(pattern, around) {
                Some(pattern) => result.add(trim(option, &pattern, *from_the_end, *longest)),
                None => result.is_open = true,
            },
            Operator::Replace { all, pattern, with } if !pattern.has_glob() => {
                match (&word(pattern, around).options[..], &word(with, around).options[..]) {
                    ([from], [to]) => result.add(&replace(option, from, to, *all)),
                    _ => result.is_open = true,
                }
            }
            Operator::Modifiers(letters) => {
                result.add(&letters.iter().fold(option.clone(), |path, &letter| modify(&path, letter, around)));
            }
            Operator::Indirect => result.merge(&around.scope().get(option).unwrap_or_default()),
            Operator::Replace { .. } | Operator::Other => result.is_open = true,
            _ => result.add(option),
        }
    }
    result
}

fn pattern_of(pattern: &Word, around: &mut dyn Surroundings) -> Option<glob::Pattern> {
    match &word(pattern, around).options[..] {
        [text] if !text.contains(&GAP) => glob::Pattern::new(text.to_str().ok()?).ok(),
        _ => None,
    }
}

fn trim<'a>(text: &'a [u8], pattern: &glob::Pattern, from_the_end: bool, longest: bool) -> &'a [u8] {
    for step in 0..=text.len() {
        let length = if longest { text.len() - step } else { step };
        let (start, end) = text.split_at(if from_the_end { text.len() - length } else { length });
        let (removed, kept) = if from_the_end { (end, start) } else { (start, end) };
        if pattern.matches(&removed.to_str_lossy()) {
            return kept;
        }
    }
    text
}

fn replace(text: &[u8], from: &[u8], to: &[u8], all: bool) -> Bytes {
    match from {
        [] => text.to_vec(),
        [b'#', start @ ..] => text.strip_prefix(start).map_or(text.to_vec(), |rest| [to, rest].concat()),
        [b'%', end @ ..] => text.strip_suffix(end).map_or(text.to_vec(), |rest| [rest, to].concat()),
        _ => text.replacen(from, to, if all { usize::MAX } else { 1 }),
    }
}

/// Applies `:h`, `:t`, `:r`, or one that resolves the path.
pub(super) fn modify(path: &[u8], letter: u8, around: &mut dyn Surroundings) -> Bytes {
    match (letter, path.trim_end_with(|c| c == '/').rsplit_once_str("/")) {
        (b'h', Some((b"", _))) => b"/".to_vec(),
        (b'h', Some((folder, _))) => folder.to_vec(),
        (b'h', None) => b".".to_vec(),
        (b't', split) => split.map_or(path, |(_, name)| name).to_vec(),
        (b'r', _) => path.rsplit_once_str(".").map_or(path, |(stem, _)| stem).to_vec(),
        _ => around.resolve(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::trace::script::{Dialect, Script};

    impl Surroundings for Scope {
        fn scope(&mut self) -> &mut Scope {
            self
        }

        fn file(&self) -> Option<&Path> {
            Some("/dot/rc.sh".as_ref())
        }

        fn output(&mut self, _: Range<usize>) -> Value {
            Value::unknown()
        }

        fn content(&mut self, _: &[u8]) -> Value {
            Value::unknown()
        }

        fn resolve(&mut self, path: &[u8]) -> Bytes {
            [b"/real", path].concat()
        }
    }

    #[test]
    fn words_expand_as_in_a_shell_and_what_is_unknown_is_a_gap() {
        let mut scope = Scope::default();
        *scope.slot(b"f", false) = Value::of(b"/a/b.tar.gz");
        *scope.slot(b"name", false) = Value::of(b"f");
        scope.arguments().push(Value::of(b"/first"));
        for (text, wanted) in [
            ("${f%/*}/x", "/a/x"),
            ("${f%%.*}-${f##*.}-${f#/?}", "/a/b-gz-/b.tar.gz"),
            ("${f/b/c}", "/a/c.tar.gz"),
            ("${${f:A}:h}/$f:t", "/real/a/b.tar.gz"),
            ("${!name}", "/a/b.tar.gz"),
            ("${BASH_SOURCE[0]%/*}\"$1\"", "/dot/first"),
            ("${none:-$1}/{x,y}{1..2}", "/first/x1 /first/x2 /first/y1 /first/y2"),
            ("${new:=/n}$new", "/n/n"),
            ("/a/$HOSTNAME.$(tool).$$", "/a/\0.\0.\x01"),
        ] {
            let script = Script::parse(text.as_bytes(), Dialect::Posix);
            let found = word(&script.commands.last().unwrap().words[0], &mut scope);
            assert_eq!(found.options.join(&b' ').as_bstr(), wanted, "{text}");
        }
    }
}
