//! What a project added to an environment, noted so that a nested call can revert it.
//!
//! The marker holds a short hash of each addition, which tells it from a value that the caller has changed since.
//! The values that the project replaced go to the private runtime folder, as a cache record.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::cache::diff::EnvDiff;
use crate::cache::store::{Store, Tier};
use crate::model::codec::Codec;
use crate::model::error::Diagnostic;
use crate::model::own::MARKER;
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::settings::Settings;

/// More hashes than this go to the record: Windows allows 32,767 characters in one variable.
const MOST_IN_THE_MARKER: usize = 2048;
/// In a record, the name under which those hashes are kept. No variable can have it.
const OVERFLOW: &str = "=added";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Additions {
    /// Of each name with the value that it got, and of each new PATH entry.
    hashes: BTreeSet<u32>,
    /// Where `hashes` went to the record: those of the names that were not added, for when that record is gone.
    others: Option<BTreeSet<u32>>,
    /// Names the record of the replaced values, if there are any.
    replaced: Option<u64>,
}

impl Additions {
    /// `changes` led from `below` to `result`, but for those that the caller overrode.
    pub fn note(
        changes: Vec<(OsString, Option<OsString>)>,
        below: &Vars,
        result: &Vars,
        store: &Store,
        settings: &Settings,
        deny: &[Pattern],
    ) -> Self {
        let (mut noted, mut replaced) = (Self::default(), Vec::new());
        for (name, value) in changes.iter().filter(|(name, _)| name != MARKER && first_match(deny, name).is_none()) {
            let before = below.get(name);
            if below.same_name(name, "PATH") {
                let added = path_list::added(
                    &path_list::entries(below),
                    path_list::split(value.as_deref().unwrap_or_default()),
                );
                noted.hashes.extend(added.iter().map(|entry| entry_hash(entry.as_ref())));
                if noted.without_entries(value.as_deref().unwrap_or_default()).as_deref() == before {
                    continue;
                }
            } else if result.get(name) != value.as_deref() {
                continue;
            }
            noted.hashes.insert(hash(name, value.as_deref()));
            replaced.extend(before.map(|before| (name.clone(), Some(before.to_owned()))));
        }
        if noted.hashes.len() > MOST_IN_THE_MARKER {
            let is_other = |&(name, value): &(&OsStr, &OsStr)| !noted.hashes.contains(&hash(name, Some(value)));
            let others: BTreeSet<u32> = result.iter().filter(is_other).map(|(name, _)| hash(name, None)).collect();
            noted.others = (others.len() <= MOST_IN_THE_MARKER).then_some(others);
            replaced.push((OVERFLOW.into(), Some(hex(&noted.hashes).into())));
            let entries = path_list::entries(result).into_iter().map(|entry| entry_hash(entry.as_ref()));
            noted.hashes = entries.filter(|entry| noted.hashes.contains(entry)).take(256).collect();
        }
        if !replaced.is_empty() {
            noted.replaced = Some(keep(replaced, below, store, settings));
        }
        noted
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty() && self.replaced.is_none()
    }

    /// The additions go in any case. The warning says that what they replaced cannot come back.
    pub fn revert(&self, env: &mut Vars, store: &Store) -> Result<(), Diagnostic> {
        let stored = self.replaced.map(|id| store.read(Tier::Runtime, &file_name(id)));
        let diff = stored.as_ref().and_then(Option::as_ref).map(|stored| &stored.record.diff);
        let changes = diff.into_iter().flat_map(|diff| &diff.changes);
        let mut replaced: Vars = changes.filter_map(|(name, value)| Some((name, value.as_ref()?))).collect();
        let overflow = replaced.remove(OVERFLOW).and_then(|hashes| from_hex(hashes.to_str()?));
        if let (None, Some(others)) = (&overflow, &self.others) {
            env.retain(|name, _| {
                others.contains(&hash(name, None)) || name == MARKER || name.eq_ignore_ascii_case("PATH")
            });
        }
        let all = Self { hashes: overflow.unwrap_or_else(|| self.hashes.clone()), ..Self::default() };

        let names = env.iter().chain(replaced.iter()).map(|(name, _)| name);
        // Without its earlier value, PATH does better with the entries that are left than with none.
        let names = names.filter(|name| !env.same_name(name, "PATH") || diff.is_some() || stored.is_none());
        let added: BTreeSet<OsString> =
            names.filter(|name| all.hashes.contains(&hash(name, env.get(name)))).map(OsStr::to_owned).collect();
        if let Some(now) = env.get("PATH") {
            let mut rest = all.without_entries(now);
            // The project dropped entries, and the caller has changed PATH since.
            if let Some(before) = replaced.get("PATH") {
                rest = Some(path_list::join(
                    &[path_list::split(&rest.unwrap_or_default()), path_list::split(before)].concat(),
                ));
            }
            env.put("PATH", rest);
        }
        for name in added.iter() {
            env.put(name, replaced.get(name));
        }
        if stored.is_none() || diff.is_some_and(|diff| diff.withheld.is_empty()) {
            return Ok(());
        }
        let message =
            "the outer `envrig run` replaced variables for its project, and their earlier values are not stored";
        Err(Diagnostic::warning("outer-values-lost", message)
            .with_fix("Those that your shell does not set are unset. They are stored while `cache.store_values` is on, until the cache is cleared"))
    }

    /// A PATH without the first of each added entry.
    fn without_entries(&self, value: &OsStr) -> Option<OsString> {
        let (mut entries, mut gone) = (path_list::split(value), BTreeSet::new());
        entries.retain(|entry| {
            let hash = entry_hash(entry.as_ref());
            !(self.hashes.contains(&hash) && gone.insert(hash))
        });
        std::env::join_paths(entries).ok().filter(|rest| !rest.is_empty())
    }

    pub fn to_fields(&self) -> String {
        let added = if self.hashes.is_empty() { String::new() } else { format!(";added={}", hex(&self.hashes)) };
        let others = self.others.as_ref().map(|others| format!(";others={}", hex(others))).unwrap_or_default();
        added + &others + &self.replaced.map(|id| format!(";replaced={id:x}")).unwrap_or_default()
    }

    /// `None` if the field is one of ours, and damaged.
    pub fn read_field(&mut self, key: &str, value: &str) -> Option<()> {
        match key {
            "added" => self.hashes = from_hex(value)?,
            "others" => self.others = Some(from_hex(value)?),
            "replaced" => self.replaced = Some(u64::from_str_radix(value, 16).ok()?),
            _ => {}
        }
        Some(())
    }
}

/// Stores as much as the settings allow, under a name that follows from it: most calls find it there already.
fn keep(mut changes: Vec<(OsString, Option<OsString>)>, below: &Vars, store: &Store, settings: &Settings) -> u64 {
    // The hashes are no values.
    let path_only = !settings.cache.store_values;
    let lost = changes.extract_if(.., |(name, _)| path_only && name != OVERFLOW && !below.same_name(&*name, "PATH"));
    let withheld: Vec<OsString> = lost.map(|(name, _)| name).collect();
    let id = xxh3_64_with_seed(&[changes.to_bytes(), withheld.to_bytes()].concat(), u64::from(path_only));
    store.keep_values(&file_name(id), EnvDiff { changes, withheld, path_only, ..EnvDiff::default() });
    id
}

fn file_name(id: u64) -> String {
    format!("replaced-{id:016x}.0")
}

fn hash(name: &OsStr, value: Option<&OsStr>) -> u32 {
    let name = if cfg!(windows) { xxh3_64(&bytes::of(name).to_ascii_uppercase()) } else { xxh3_64(bytes::of(name)) };
    value.map_or(name, |value| xxh3_64_with_seed(bytes::of(value), name)) as u32
}

fn entry_hash(entry: &OsStr) -> u32 {
    hash("".as_ref(), Some(entry))
}

fn hex(hashes: &BTreeSet<u32>) -> String {
    hashes.iter().map(|hash| format!("{hash:08x}")).collect()
}

fn from_hex(text: &str) -> Option<BTreeSet<u32>> {
    text.as_bytes().chunks(8).map(|digits| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::resolve::nesting::Marker;
    use crate::sys::places::Places;

    fn round_trip(below: &Vars, result: &Vars) -> Vars {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(Places::new(&Vars::from_iter([("XDG_RUNTIME_DIR", folder.path())]), folder.path()));
        let additions = Additions::note(below.changes_to(result), below, result, &store, &Settings::default(), &[]);
        let marker = Marker { additions, ..Marker::default() }.to_value();
        assert!(marker.len() < 32_000);
        let mut env = result.clone();
        Marker::of(&Vars::from_iter([(MARKER, marker)])).unwrap().additions.revert(&mut env, &store).unwrap();
        env
    }

    #[test]
    fn more_additions_than_a_marker_holds_are_taken_back() {
        let result: Vars = (0..9000).map(|number| (format!("V{number}"), "x")).collect();
        assert_eq!(round_trip(&Vars::default(), &result), Vars::default());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn taking_back_gives_what_was_below(
            below in prop::collection::vec(("[A-C]|PATH", "/[a-c](:/[a-c]){0,3}"), 0..5),
            result in prop::collection::vec(("[A-C]|PATH", "/[a-c](:/[a-c]){0,3}"), 0..5),
        ) {
            let below = Vars::from_iter(below);
            let back = round_trip(&below, &Vars::from_iter(result));
            prop_assert_eq!(back.iter().collect::<Vec<_>>(), below.iter().collect::<Vec<_>>());
        }
    }
}
