//! How the user's shell depends on the folder that it is in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::model::bytes;
use crate::model::codec::{Blob, codec_struct};

/// Only a shell whose state is saved has one.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct FolderUse {
    /// Changes with the start-up's inputs and values. What its hooks gave in a folder is void then.
    pub id: u64,
    /// Some hook may change the environment.
    pub has_hooks: bool,
    /// Each of those is known to run at the start too, and not only after a `cd`.
    pub all_run_at_start: bool,
    /// The hooks get a whole start-up, since they may depend on something that no saved state keeps.
    pub repeats_for_hooks: bool,
    pub by_hooks: Sought,
    /// What the start-up files look for by themselves, outside any hook. Until they are traced, what they may.
    pub at_start: Sought,
    /// Variables that name a symlink which each shell makes for itself, as fnm's does.
    pub links: Vec<OsString>,
    pub detour: Option<Detour>,
}

codec_struct!(FolderUse { id, has_hooks, all_run_at_start, repeats_for_hooks, by_hooks, at_start, links, detour });

impl FolderUse {
    /// Enough to tell that a folder is of no concern, with nothing that may be a value.
    pub fn without_values(&self) -> Self {
        let at_start = Sought { names: self.at_start.names.clone(), places: Vec::new() };
        Self { id: self.id, has_hooks: self.has_hooks || !self.at_start.places.is_empty(), at_start, ..Self::default() }
    }
}

/// How a start-up that goes to another folder is started, so that it takes nothing of the project there.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Detour {
    /// The shell that the code is for.
    pub program: PathBuf,
    /// Code that keeps its hooks silent on the way, and code that brings it home.
    pub before: Blob,
    pub after: Blob,
    /// It begins in an empty folder: most that go to the last project do so only from the home folder.
    pub begins_elsewhere: bool,
}

codec_struct!(Detour { program, before, after, begins_elsewhere });

/// What makes a folder differ from others.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Sought {
    /// Relative paths, such as `.nvmrc`. The last name may be a glob.
    pub names: Vec<PathBuf>,
    /// Globs for the names of folders that its path is compared with.
    pub places: Vec<String>,
}

codec_struct!(Sought { names, places });

impl Sought {
    #[cfg(unix)]
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.places.is_empty()
    }

    #[cfg(unix)]
    pub fn has_a_place_at(&self, folder: &Path) -> bool {
        let name = Path::new(folder.file_name().unwrap_or_default());
        self.places.iter().any(|glob| glob::Pattern::new(glob).is_ok_and(|glob| glob.matches_path(name)))
    }
}

/// Where the hooks are to run.
#[derive(Clone)]
#[cfg_attr(windows, allow(dead_code, reason = "no hooks run there"))]
pub(crate) struct Destination {
    /// The folder that was asked for, then those above it in its project.
    pub folders: Vec<PathBuf>,
    /// The start-up files themselves would find something there.
    pub repeats_start_up: bool,
    /// That of the shell's [`FolderUse`].
    pub id: u64,
}

#[cfg_attr(windows, allow(dead_code, reason = "no hooks run there"))]
impl Destination {
    pub fn folder(&self) -> &Path {
        self.folders.first().map_or(Path::new("/"), PathBuf::as_path)
    }

    pub fn identity(&self) -> Vec<u8> {
        [bytes::of(self.folder()), &self.id.to_le_bytes(), &[u8::from(self.repeats_start_up)]].concat()
    }
}
