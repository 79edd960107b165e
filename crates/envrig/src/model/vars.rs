//! A set of environment variables.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bytes;
use super::error::{Error, Result};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Vars {
    /// Shared until one side changes it: a cached call makes many copies, and changes few.
    map: Arc<BTreeMap<OsString, OsString>>,
    /// As on Windows: `Path` and `PATH` are one name, which keeps its first spelling.
    case_blind: bool,
}

impl Vars {
    pub fn new(case_blind: bool) -> Self {
        Self { map: Arc::default(), case_blind }
    }

    /// Reads the output of `env -0`.
    pub fn from_nul_separated(block: &[u8]) -> Self {
        use bstr::ByteSlice;

        let pairs = block.split(|&byte| byte == 0).filter_map(|entry| entry.split_once_str("="));
        pairs.filter(|(name, _)| !name.is_empty()).map(|(name, value)| (bytes::os(name), bytes::os(value))).collect()
    }

    fn spelling<'a>(&'a self, name: &'a OsStr) -> &'a OsStr {
        let known = self.case_blind.then(|| self.map.keys().find(|key| key.eq_ignore_ascii_case(name)));
        known.flatten().map_or(name, OsString::as_os_str)
    }

    pub fn same_name(&self, one: impl AsRef<OsStr>, other: impl AsRef<OsStr>) -> bool {
        if self.case_blind { one.as_ref().eq_ignore_ascii_case(other) } else { one.as_ref() == other.as_ref() }
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.map.get(self.spelling(name.as_ref())).map(OsString::as_os_str)
    }

    pub fn non_empty(&self, name: &str) -> Option<&OsStr> {
        self.get(name).filter(|value| !value.is_empty())
    }

    /// The variable as a folder. A relative one does not count, as the XDG rules say.
    pub fn folder(&self, name: &str) -> Option<&Path> {
        self.get(name).map(Path::new).filter(|path| path.is_absolute())
    }

    pub fn folder_or(&self, name: &str, home: &Path, default: &str) -> PathBuf {
        self.folder(name).map_or_else(|| home.join(default), Path::to_owned)
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl Into<OsString>) {
        let name = self.spelling(name.as_ref()).to_owned();
        Arc::make_mut(&mut self.map).insert(name, value.into());
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) -> Option<OsString> {
        self.get(&name)?;
        let name = self.spelling(name.as_ref()).to_owned();
        Arc::make_mut(&mut self.map).remove(&name)
    }

    /// Sets the name, or removes it for `None`.
    pub fn put(&mut self, name: impl AsRef<OsStr>, value: Option<impl Into<OsString>>) {
        match value {
            Some(value) => self.set(name, value),
            None => drop(self.remove(name)),
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&OsStr, &mut OsString) -> bool) {
        Arc::make_mut(&mut self.map).retain(|name, value| keep(name, value));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.map.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// What turns `self` into `after`: each name with its new value, or `None` where it is gone.
    pub fn changes_to(&self, after: &Self) -> Vec<(OsString, Option<OsString>)> {
        if Arc::ptr_eq(&self.map, &after.map) {
            return Vec::new();
        }
        let set = after.iter().filter(|&(name, value)| self.get(name) != Some(value));
        let gone = self.iter().filter(|(name, _)| after.get(name).is_none());
        let set = set.map(|(name, value)| (name.to_owned(), Some(value.to_owned())));
        set.chain(gone.map(|(name, _)| (name.to_owned(), None))).collect()
    }
}

impl Default for Vars {
    fn default() -> Self {
        Self::new(cfg!(windows))
    }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Vars {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut vars = Self::default();
        let pairs = pairs.into_iter().map(|(name, value)| (name.into(), value.into()));
        if vars.case_blind {
            for (name, value) in pairs {
                vars.set(name, value);
            }
        } else {
            vars.map = Arc::new(pairs.collect());
        }
        vars
    }
}

impl fmt::Debug for Vars {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.map.keys()).finish()
    }
}

/// Refuses a name or a value that no environment can hold.
pub(crate) fn check_changes(changes: &[(OsString, Option<OsString>)]) -> Result<()> {
    for (name, value) in changes {
        let before_equals = bytes::of(name).split(|&byte| byte == b'=').next().unwrap_or_default();
        if before_equals.is_empty() || before_equals != bytes::of(name) || before_equals.contains(&0) {
            let shown = bytes::os(before_equals);
            return Err(Error::invalid(format!("bad variable name {shown:?}: it is empty, or holds `=` or NUL")));
        }
        if value.as_ref().is_some_and(|value| bytes::of(value).contains(&0)) {
            return Err(Error::invalid(format!("the value for {name:?} holds a NUL, which no variable can")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn case_blind_names_keep_their_first_spelling() {
        let mut vars = Vars::new(true);
        vars.set("Path", "one");
        vars.set("PATH", "two");
        assert_eq!(vars.iter().collect::<Vec<_>>(), [(OsStr::new("Path"), OsStr::new("two"))]);
        assert_eq!(vars.remove("path"), Some("two".into()));
    }

    #[test]
    fn debug_shows_no_value() {
        assert_eq!(format!("{:?}", Vars::from_iter([("A", "secret")])), r#"{"A"}"#);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[cfg(unix)]
        #[test]
        fn env_output_parses_back(pairs in prop::collection::btree_map("[^=\0]{1,8}", prop::collection::vec(1u8.., 0..40), 0..8)) {
            let block: Vec<u8> = pairs.iter().flat_map(|(name, value)| [name.as_bytes(), b"=", value, b"\0"].concat()).collect();
            let wanted: Vars = pairs.into_iter().map(|(name, value)| (name, crate::model::bytes::os(value))).collect();
            prop_assert_eq!(Vars::from_nul_separated(&block), wanted);
        }

        #[test]
        fn changes_lead_from_one_set_to_the_other(
            before in prop::collection::vec(("[A-D]", "[xy]?"), 0..6),
            after in prop::collection::vec(("[A-D]", "[xy]?"), 0..6),
        ) {
            let (mut vars, after) = (Vars::from_iter(before), Vars::from_iter(after));
            for (name, value) in vars.changes_to(&after) {
                vars.put(name, value);
            }
            prop_assert_eq!(vars, after);
        }
    }
}
