//! Symlinks that each shell makes for itself and puts on PATH, as fnm does.
//!
//! A hook changes what PATH finds by pointing such a link elsewhere. Hooks and command lines therefore get a
//! copy of it, or one project's version would become every folder's.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::Run;
use crate::inputs::{Aspect, Dependency, Inputs};
use crate::model::codec::codec_struct;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::sys::clock;

const COPY: &str = "_envrig-copy-";

/// The variables that name a link on PATH that was made since `start`. The result depends on where each points.
pub(super) fn find(env: &Vars, start: SystemTime, inputs: &mut Inputs) -> Vec<OsString> {
    let (entries, mut names) = (path_list::entries(env), Vec::new());
    for (name, value) in env.iter().filter(|(name, _)| *name != "PATH") {
        let link = Path::new(value);
        let is_new =
            |made: fs::Metadata| made.is_symlink() && made.modified().is_ok_and(|it| clock::not_before(it, start));
        if link.is_absolute()
            && entries.iter().any(|it| it.starts_with(link))
            && link.symlink_metadata().is_ok_and(is_new)
        {
            watch(link, inputs);
            names.push(name.to_owned());
        }
    }
    names
}

/// A command that points it elsewhere must not decide for the next one.
fn watch(link: &Path, inputs: &mut Inputs) {
    inputs.paths.add(Dependency::new(link, Aspect::Link));
    inputs.paths.add_written(link.to_owned());
}

/// Each link, and its copy.
#[derive(Clone, Default)]
pub(crate) struct OwnLinks {
    pairs: Vec<(PathBuf, PathBuf)>,
}

codec_struct!(OwnLinks { pairs });

impl OwnLinks {
    /// Copies the links, beside themselves, and has `env` name the copies.
    pub fn make(names: &[OsString], env: &mut Vars) -> Self {
        let mut pairs = Vec::new();
        for name in names {
            let Some(link) = env.get(name).map(PathBuf::from) else { continue };
            // In a session the link may be a copy itself, and names must not grow with each line.
            let stem = bytes::of(&link).rsplit_once_str(COPY).map_or(bytes::of(&link), |(stem, _)| stem);
            let copy = bytes::path([stem, format!("{COPY}{:08x}", bytes::random_u64() >> 32).as_bytes()].concat());
            if pairs.iter().all(|(_, made)| *made != link) {
                // If it cannot be made the hook fails on it, which is better than changing the shared one.
                let _ = fs::read_link(&link).and_then(|target| std::os::unix::fs::symlink(target, &copy));
                for (name, value) in env.clone().iter() {
                    env.set(name, replaced(value, &link, &copy));
                }
                pairs.push((link, copy));
            }
        }
        Self { pairs }
    }

    /// Has `env` name the link again for each copy that still points where its link does.
    pub fn undo_unchanged(&self, env: &mut Vars) {
        for (link, copy) in
            self.pairs.iter().filter(|(link, copy)| fs::read_link(link).ok() == fs::read_link(copy).ok())
        {
            for (name, value) in env.clone().iter() {
                env.set(name, replaced(value, copy, link));
            }
        }
    }

    /// Takes each copy that still points where its link does out of the result again. Any other is named after its
    /// target, so that every run which chooses that one gives the same values.
    pub fn keep_if_changed(self, run: &mut Run, below: &Vars) {
        for (link, copy) in self.pairs {
            let target = fs::read_link(&copy).ok().filter(|target| fs::read_link(&link).ok().as_ref() != Some(target));
            let mut kept = link.clone();
            if let Some(target) = target.filter(|_| run.failure.is_none()) {
                kept.as_mut_os_string().push(format!("_{:x}", xxh3_64(bytes::of(&target)) >> 32));
                let _ = fs::rename(&copy, &kept);
                watch(&kept, &mut run.inputs);
            }
            let _ = fs::remove_file(&copy);
            for value in run.diff.changes.iter_mut().filter_map(|(_, value)| value.as_mut()) {
                *value = replaced(value, &copy, &kept);
            }
            run.diff.changes.retain(|(name, value)| below.get(name) != value.as_deref());
        }
    }
}

fn replaced(value: &std::ffi::OsStr, one: &Path, other: &Path) -> OsString {
    bytes::os(bytes::of(value).replace(bytes::of(one), bytes::of(other)))
}
