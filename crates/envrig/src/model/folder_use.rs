//! How the user's shell depends on the folder that it is in.

use std::ffi::OsString;
#[cfg(unix)]
use std::path::Path;
use std::path::PathBuf;

use crate::model::codec::codec_struct;

/// Only a shell that looks at its folder has one.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct FolderUse {
    /// Changes with the shell's hooks, and with all that they may call or read.
    pub id: u64,
    /// Some hook may change the environment.
    pub has_hooks: bool,
    /// Each of those runs at the start too, and not only after a `cd`.
    pub all_run_at_start: bool,
    pub by_hooks: Sought,
    /// What the start-up files look for by themselves, outside any hook.
    pub at_start: Sought,
    /// Variables that name a symlink which each shell makes for itself, as fnm's does.
    pub links: Vec<OsString>,
    /// The folder that the start-up would go to, and that the probe keeps it out of.
    pub avoided: Option<PathBuf>,
}

codec_struct!(FolderUse { id, has_hooks, all_run_at_start, by_hooks, at_start, links, avoided });

impl FolderUse {
    /// Enough to tell that a folder is of no concern, with nothing that may be a value.
    pub fn without_values(&self) -> Self {
        let at_start = Sought { names: self.at_start.names.clone(), ..Sought::default() };
        Self { has_hooks: self.has_hooks || !self.at_start.places.is_empty(), at_start, ..Self::default() }
    }
}

/// What makes a folder differ from others.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Sought {
    /// Relative paths, such as `.nvmrc`. The last name may be a glob.
    pub names: Vec<PathBuf>,
    /// What the folder's path is compared with: for each comparison, globs for some of the path's names, in order.
    pub places: Vec<Vec<String>>,
    /// A value is made from the folder's name.
    pub is_every_folder: bool,
}

codec_struct!(Sought { names, places, is_every_folder });

impl Sought {
    #[cfg(unix)]
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether some comparison holds for `folder`, and not yet for the one above it.
    #[cfg(unix)]
    pub fn has_a_place_at(&self, folder: &Path, home: &Path) -> bool {
        let fits = |globs: &[String], folder: &Path| {
            let mut names = folder.strip_prefix(home).unwrap_or(folder).iter();
            let fits = |glob: &str, name: &Path| glob::Pattern::new(glob).is_ok_and(|glob| glob.matches_path(name));
            globs.iter().all(|glob| names.any(|name| fits(glob, name.as_ref())))
        };
        self.places.iter().any(|globs| fits(globs, folder) && !folder.parent().is_some_and(|above| fits(globs, above)))
    }
}
