//! Finding the project's files, from a folder upwards. This is on the cached path: one `stat` for each candidate.

use std::fs;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::call::find_program;
use super::{Reach, Tool};
use crate::model::vars::Vars;
use crate::sys::private_folder::is_ours;

/// One provider's files in one folder.
#[derive(Clone)]
pub(crate) struct Group {
    pub tool: &'static dyn Tool,
    pub folder: PathBuf,
    /// Never empty.
    pub files: Vec<PathBuf>,
    /// Those of them that another user owns.
    pub foreign: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Discovery {
    /// Nearest folder first.
    pub groups: Vec<Group>,
    /// The root of the repository that the folder is in.
    pub repository: Option<PathBuf>,
}

/// One provider's look into one folder.
pub(crate) struct Look<'a> {
    pub is_home: bool,
    /// What the shell layer gives.
    pub env: &'a Vars,
    group: Group,
}

impl Look<'_> {
    /// Takes `name` as a project file if it is a regular one.
    pub fn file(&mut self, name: impl AsRef<Path>) {
        self.take_if(name, Metadata::is_file);
    }

    /// The same, if `is_wanted` also says so of its path.
    pub fn file_if(&mut self, name: &str, is_wanted: impl Fn(&Path) -> bool) {
        let before = (self.group.files.len(), self.group.foreign.len());
        self.file(name);
        if self.group.files.get(before.0).is_some_and(|file| !is_wanted(file)) {
            self.group.files.truncate(before.0);
            self.group.foreign.truncate(before.1);
        }
    }

    /// The same, but one that another user owns is passed over, and so does not keep the others from loading.
    pub fn own_file(&mut self, name: impl AsRef<Path>) {
        let foreign = self.group.foreign.len();
        self.file(name);
        if self.group.foreign.len() > foreign {
            self.group.foreign.pop();
            self.group.files.pop();
        }
    }

    pub fn has_files(&self) -> bool {
        !self.group.files.is_empty()
    }

    pub fn take_if(&mut self, name: impl AsRef<Path>, wanted: fn(&Metadata) -> bool) {
        let path = self.group.folder.join(name);
        if let Ok(entry) = fs::symlink_metadata(&path)
            && let Ok(target) = if entry.is_symlink() { fs::metadata(&path) } else { Ok(entry.clone()) }
            && wanted(&target)
        {
            let is_foreign = !is_ours(&entry) || !is_ours(&target);
            #[cfg(windows)]
            let is_foreign = is_foreign || crate::sys::owner::is_foreign(&path);
            self.group.foreign.extend(is_foreign.then(|| path.clone()));
            self.group.files.push(path);
        }
    }

    /// The folder `name`, if there is one.
    pub fn subfolder(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.group.folder.join(name)).filter(|path| path.is_dir())
    }
}

pub(crate) fn discover(start: &Path, home: &Path, env: &Vars, tools: &[&'static dyn Tool]) -> Discovery {
    let (mut found, mut searching) = (Discovery::default(), tools.to_vec());
    for folder in start.ancestors() {
        let is_home = folder == home || cfg!(windows) && folder.as_os_str().eq_ignore_ascii_case(home);
        searching.retain(|&tool| {
            let mut look = Look { is_home, env, group: Group::empty(tool, folder.to_owned()) };
            tool.look(&mut look);
            let has_files = !look.group.files.is_empty();
            found.groups.extend(has_files.then_some(look.group));
            !has_files || tool.reach() == Reach::All
        });
        if found.repository.is_none() {
            found.repository = fs::symlink_metadata(folder.join(".git")).is_ok().then(|| folder.to_owned());
        }
        if is_home || found.repository.is_some() {
            searching.retain(|tool| tool.reach() != Reach::Repository);
        }
    }
    found
}

impl Group {
    fn empty(tool: &'static dyn Tool, folder: PathBuf) -> Self {
        Self { tool, folder, files: Vec::new(), foreign: Vec::new() }
    }

    /// Of one path that the tool itself has named, if it is still there.
    pub fn of_named(tool: &'static dyn Tool, folder: PathBuf, path: &Path) -> Option<Self> {
        let mut look = Look { is_home: false, env: &Vars::default(), group: Self::empty(tool, folder) };
        look.take_if(path, |found| found.is_file() || found.is_dir());
        look.has_files().then_some(look.group)
    }

    /// Whether its tool is missing, and another program of the user's reads its files.
    pub fn is_for_another_program(&self, shell: &Vars) -> bool {
        self.tool.has_stand_in(&self.files, shell) && !self.is_installed(shell)
    }

    /// Whether its tool is on the PATH that the shell layer gives.
    pub fn is_installed(&self, shell: &Vars) -> bool {
        self.tool.runs_in_process() || find_program(self.tool.name(), shell).is_some()
    }
}
