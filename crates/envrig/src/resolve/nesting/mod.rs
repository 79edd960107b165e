//! Calls inside `envrig run`.
//!
//! Each call leaves a [`Marker`], which holds no values. From it a nested call learns what it has [`Inherited`]: the
//! layers that it may reuse, and the project's [`Additions`], which it reverts before it applies another project.

mod additions;

use std::borrow::Cow;
use std::ffi::OsString;

pub(crate) use additions::Additions;

use crate::cache::Cache;
use crate::cache::store::{Store, Stored};
use crate::model::direnv_diff;
use crate::model::error::Diagnostic;
use crate::model::own::MARKER;
use crate::model::vars::Vars;
use crate::resolve::Context;
use crate::sys::places::Places;

/// Written as `1`, then `;key=value` fields. A reader skips keys that it does not know.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Marker {
    /// The cache record behind each layer that was applied whole: its file and its id.
    pub records: Vec<(String, u64)>,
    /// Stands for the project files that were allowed to load, if each of their layers is among the records.
    pub project: Option<u64>,
    pub additions: Additions,
}

impl Marker {
    pub fn of(env: &Vars) -> Option<Self> {
        let mut fields = env.get(MARKER)?.to_str()?.split(';');
        fields.next().filter(|version| *version == "1")?;
        let mut marker = Self::default();
        for (key, value) in fields.filter_map(|field| field.split_once('=')) {
            match key {
                "record" => {
                    let (file, id) = value.split_once('@')?;
                    let is_plain = file.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
                    marker.records.push((is_plain.then(|| file.to_owned())?, u64::from_str_radix(id, 16).ok()?));
                }
                "project" => marker.project = Some(u64::from_str_radix(value, 16).ok()?),
                _ => marker.additions.read_field(key, value)?,
            }
        }
        Some(marker)
    }

    pub fn to_value(&self) -> OsString {
        let records = self.records.iter().map(|(file, id)| format!(";record={file}@{id:x}"));
        let project = self.project.map(|project| format!(";project={project:x}"));
        let fields = records.chain(project).chain([self.additions.to_fields()]);
        std::iter::once("1".to_owned()).chain(fields).collect::<String>().into()
    }

    /// The outer call's record for a layer, if none of its inputs has changed.
    pub fn unchanged_record(&self, layer: &str, cache: &Cache) -> Option<Stored> {
        let (file, id) =
            self.records.iter().find(|(file, _)| file.rsplit_once('-').is_some_and(|(name, _)| name == layer))?;
        cache.reused(file, *id)
    }
}

/// The launch, and what earlier calls and a direnv have loaded into it.
pub(crate) struct Inherited<'a> {
    pub outer: Option<Marker>,
    /// Without what the caller's direnv has loaded.
    pub launch: Cow<'a, Vars>,
    /// Also without the outer call's project.
    pub clean: Cow<'a, Vars>,
    /// Set if `clean` lacks a value that this project replaced.
    pub loss: Option<Diagnostic>,
}

impl<'a> Inherited<'a> {
    pub fn of(context: &'a Context) -> Self {
        Self::new(context.launch(), &context.cache.store)
    }

    fn new(launch: &'a Vars, store: &Store) -> Self {
        // A file that is being loaded, and calls envrig, wants what it has so far.
        let reverts = !crate::sys::scratch::is_inside_a_probe(launch);
        let mut launch = Cow::Borrowed(launch);
        if reverts && launch.get(direnv_diff::DIFF).is_some() {
            direnv_diff::unload(launch.to_mut());
        }
        let (outer, mut clean) = (Marker::of(&launch), launch.clone());
        let additions = outer.as_ref().map(|outer| &outer.additions).filter(|it| reverts && !it.is_empty());
        let loss = additions.and_then(|additions| additions.revert(clean.to_mut(), store).err());
        Self { outer, launch, clean, loss }
    }
}

/// The launch without any project's additions, if it has some.
pub(crate) fn without_projects(launch: &Vars, places: &Places) -> Option<Vars> {
    launch.get(MARKER).or(launch.get(direnv_diff::DIFF))?;
    match Inherited::new(launch, &Store::new(places.clone())).clean {
        Cow::Owned(clean) => Some(clean),
        Cow::Borrowed(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_reads_back_and_names_no_file_outside_the_cache() {
        let read = |value: OsString| Marker::of(&Vars::from_iter([(MARKER, value)]));
        let marker = Marker { records: vec![("shell-0a.1".into(), 255)], project: Some(7), ..Marker::default() };
        assert_eq!(read(marker.to_value()), Some(marker));
        assert_eq!(read("1;record=../x@1".into()), None);
        assert_eq!(read("2;record=shell-0a.1@1".into()), None);
    }
}
