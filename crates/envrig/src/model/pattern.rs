//! Glob patterns over variable names.

use std::ffi::OsStr;

use crate::model::bytes;
use crate::model::error::{Error, Result};

/// A glob over variable names: `*`, `?` and `[A-Z]`. Letter case counts, except on Windows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern(glob::Pattern);

impl Pattern {
    /// Checks and compiles a pattern. Quotes around it, as copied from a settings file or left by `cmd`, are dropped.
    ///
    /// # Errors
    /// It is malformed, or could match no name: a pattern that silently matches nothing would let a secret through.
    pub fn new(text: &str) -> Result<Self> {
        let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.is_empty());
        let text = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(text);
        // What follows `=` may be a value that was pasted by mistake.
        let shown = text.find('=').map_or(text, |at| &text[..=at]);
        let refuse = |why: &str| Error::invalid(format!("bad pattern {shown:?}: {why}"));
        match text.chars().find(|&c| c.is_whitespace() || c.is_control() || "={},^$|\\".contains(c)) {
            _ if text.is_empty() => Err(refuse("it is empty")),
            Some('=') => Err(refuse("a pattern matches names, so leave out `=` and the value")),
            Some(c) if c.is_whitespace() || "{},|".contains(c) => {
                Err(refuse(&format!("it holds {c:?}; write one pattern for each name")))
            }
            Some(c) => Err(refuse(&format!("it holds {c:?}; patterns are globs with `*`, `?` and `[!A-Z]`"))),
            None => glob::Pattern::new(text).map(Self).map_err(|error| match error.msg {
                "invalid range pattern" => refuse("a `[` is not closed"),
                _ => refuse("write `*` once"),
            }),
        }
    }

    /// Whether the pattern matches the whole name.
    pub fn matches(&self, name: impl AsRef<OsStr>) -> bool {
        let options = glob::MatchOptions { case_sensitive: !cfg!(windows), ..glob::MatchOptions::new() };
        self.0.matches_with(&name.as_ref().to_string_lossy(), options)
    }

    /// The pattern as it was written, without quotes.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl std::str::FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text)
    }
}

pub(crate) fn first_match<'a>(patterns: &'a [Pattern], name: &OsStr) -> Option<&'a Pattern> {
    patterns.iter().find(|pattern| pattern.matches(name))
}

/// Whether `name` is one of the words of `list`, where a last `*` stands for any ending.
pub(crate) fn is_listed(list: &str, name: &OsStr) -> bool {
    let name = bytes::of(name);
    let same = |one: &[u8], other: &[u8]| if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other };
    list.split_ascii_whitespace().any(|word| match word.as_bytes() {
        [prefix @ .., b'*'] => name.get(..prefix.len()).is_some_and(|start| same(start, prefix)),
        word => same(name, word),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_whole_names() {
        let pattern = Pattern::new("AWS_[A-S]*_?EY").unwrap();
        assert!(pattern.matches("AWS_SECRET_KEY"));
        assert!(!pattern.matches("MY_AWS_SECRET_KEY"));
        assert!(!pattern.matches("AWS_TOKEN_KEY"));
    }

    #[test]
    fn quotes_are_no_part_of_a_pattern() {
        for quoted in ["\"AWS_*\"", "'AWS_*'"] {
            assert!(Pattern::new(quoted).unwrap().matches("AWS_KEY"), "{quoted}");
        }
    }

    #[test]
    fn patterns_that_could_match_nothing_are_refused() {
        for bad in ["", "AWS_[", "A B", "A,B", "{A,B}_*", "^AWS", "$HOME", "A***"] {
            assert!(Pattern::new(bad).is_err(), "{bad}");
        }
        assert!(!Pattern::new("TOKEN=secret").unwrap_err().to_string().contains("secret"));
    }
}
