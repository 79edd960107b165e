//! Which variables of the environment below a result matter to it. Names and values are kept only as hashes.

use std::ffi::OsStr;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::bytes;
use crate::model::codec::{Blob, codec_struct};
use crate::model::vars::Vars;

/// These steer shells and tools without being named in any start-up file. A name that ends in `_` is a prefix.
const ALWAYS: &str = "HOME PATH USER LOGNAME SHELL LANG LANGUAGE LC_ TZ ENV BASH_ENV ZDOTDIR SHELLOPTS \
    POSIXLY_CORRECT FPATH XDG_CONFIG_HOME XDG_CONFIG_DIRS XDG_DATA_HOME XDG_DATA_DIRS XDG_STATE_HOME XDG_CACHE_HOME \
    ENVRIG_CONFIG";

/// These differ from one caller to the next, and are set afresh for every run.
const NEVER: &[&str] = &["_", "PWD", "OLDPWD", "SHLVL", "TERM", "COLUMNS", "LINES", "TERM_SESSION_ID", "ENVRIG_ACTIVE"];

/// The names that one run could have read.
#[derive(Debug, Clone)]
pub(crate) struct Variables(FxHashSet<u32>);

impl Default for Variables {
    fn default() -> Self {
        let mut names = Self(FxHashSet::default());
        names.add_text(ALWAYS.as_bytes());
        names
    }
}

impl Variables {
    /// Adds a name. One that ends in `_` and has no other stands for every name that starts so.
    pub fn add(&mut self, name: &[u8]) {
        self.0.insert(hash(name));
    }

    /// Adds every word of `text` that could be a variable's name.
    pub fn add_text(&mut self, text: &[u8]) {
        let words = text.split(|&byte| !bytes::is_name_byte(byte));
        for word in words.filter(|word| word.len() > 1 || word.first().is_some_and(u8::is_ascii_alphabetic)) {
            self.add(word);
        }
    }

    /// Adds the family of a program's own variables: `MISE_*` for mise.
    pub fn add_program(&mut self, program: &[u8]) {
        self.add(&[&bytes::file_name(program).to_ascii_uppercase()[..], b"_"].concat());
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Adds the names that mattered to an earlier run.
    pub fn add_those_of(&mut self, earlier: &EnvFingerprint) {
        self.0.extend(earlier.names.0.as_chunks::<4>().0.iter().map(|hash| u32::from_be_bytes(*hash)));
    }

    /// Adds each variable of `env` whose value shows in one of `values`, however it got there.
    pub fn add_those_shown(&mut self, env: &Vars, values: &[&[u8]]) {
        let all = values.join(&0);
        let whole: FxHashSet<&[u8]> = values.iter().copied().collect();
        for (name, value) in env.iter().map(|(name, value)| (bytes::of(name), bytes::of(value))) {
            // A short value shows inside another too often by chance.
            if value.len() > 2 && whole.contains(value) || value.len() >= 5 && all.contains_str(value) {
                self.add(name);
            }
        }
    }

    pub fn fingerprint(&self, env: &Vars) -> EnvFingerprint {
        let mut sorted: Vec<[u8; 4]> = self.0.iter().map(|hash| hash.to_be_bytes()).collect();
        sorted.sort_unstable();
        let mut fingerprint = EnvFingerprint {
            names: Blob(sorted.into_flattened()),
            salt: bytes::random_u64(),
            digest: 0,
            hints: Blob::default(),
        };
        fingerprint.digest = fingerprint.digest_of(env);
        fingerprint.hints = Blob(fingerprint.hints_of(env).flat_map(|(_, hint)| hint).collect());
        fingerprint
    }
}

/// The names that matter, and one hash over the values that they had.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct EnvFingerprint {
    names: Blob,
    salt: u64,
    digest: u64,
    /// Two bytes for each variable and its value, which only tell the user what differs.
    hints: Blob,
}

codec_struct!(EnvFingerprint { names, salt, digest, hints });

impl EnvFingerprint {
    pub fn holds_for(&self, env: &Vars) -> bool {
        self.digest_of(env) == self.digest
    }

    /// The same for two environments that agree in the names that matter, whichever record is asked.
    pub fn class_of(&self, env: &Vars) -> u64 {
        self.digest_with(0, env)
    }

    /// The names that matter and have another value in `env`.
    pub fn differing<'a>(&self, env: &'a Vars) -> Vec<&'a OsStr> {
        let known = self.hints.0.as_chunks().0;
        self.hints_of(env).filter(|(_, hint)| !known.contains(hint)).map(|(name, _)| name).collect()
    }

    fn hints_of<'a>(&self, env: &'a Vars) -> impl Iterator<Item = (&'a OsStr, [u8; 2])> {
        env.iter().filter(|(name, _)| self.matters(bytes::of(name))).map(|(name, value)| {
            let hash = xxh3_64_with_seed(bytes::of(value), xxh3_64_with_seed(bytes::of(name), self.salt));
            (name, (hash as u16).to_le_bytes())
        })
    }

    fn matters(&self, name: &[u8]) -> bool {
        let known = |name: &[u8]| self.names.0.as_chunks::<4>().0.binary_search(&hash(name).to_be_bytes()).is_ok();
        let family = name.iter().position(|&byte| byte == b'_').filter(|&at| at > 0).map(|at| &name[..=at]);
        (known(name) || family.is_some_and(known)) && !NEVER.iter().any(|never| never.as_bytes() == name)
    }

    fn digest_of(&self, env: &Vars) -> u64 {
        self.digest_with(self.salt, env)
    }

    fn digest_with(&self, salt: u64, env: &Vars) -> u64 {
        let pairs = env.iter().map(|(name, value)| (bytes::of(name), bytes::of(value)));
        let pairs = pairs.filter(|(name, _)| self.matters(name));
        pairs.fold(salt, |digest, (name, value)| xxh3_64_with_seed(value, xxh3_64_with_seed(name, digest)))
    }
}

/// A hash of every variable that could matter to a run.
pub(crate) fn hash_of_all(env: &Vars) -> u64 {
    let pairs = env.iter().filter(|(name, _)| !NEVER.iter().any(|never| name == never));
    pairs.fold(0, |all, (name, value)| xxh3_64_with_seed(bytes::of(value), xxh3_64_with_seed(bytes::of(name), all)))
}

fn hash(name: &[u8]) -> u32 {
    if cfg!(windows) { xxh3_64(&name.to_ascii_uppercase()) as u32 } else { xxh3_64(name) as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_variables_matter() {
        let mut names = Variables::default();
        names.add_text(b"export A=${work_profile:-none} $PWD");
        names.add_program(b"/usr/bin/mise");
        let fingerprint = names.fingerprint(&Vars::from_iter([("A", "1")]));
        let holds = |name: &str| fingerprint.holds_for(&Vars::from_iter([("A", "1"), (name, "x")]));
        assert!(holds("REQUEST_ID") && holds("PWD"));
        assert!(!holds("A") && !holds("work_profile") && !holds("MISE_ENV") && !holds("LC_ALL"));
        assert!(!fingerprint.holds_for(&Vars::default()));
    }
}
