//! A folder's project files: whether they may load, and allowing or denying them.

mod survey;

use std::path::{Path, PathBuf};

use crate::model::error::{Diagnostic, Result};
use crate::rig::Rig;
use survey::Survey;

/// The project files that apply in a folder. See [`Rig::project`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Project {
    /// The folders that [`Rig::allow`] and [`Rig::deny`] decide on, nearest first. Never empty.
    pub folders: Vec<PathBuf>,
    /// Nearest folder first, and in one folder the lowest layer first.
    pub files: Vec<ProjectFile>,
    /// What keeps a file from loading that allowing it cannot mend, and what a tool failed to do.
    pub diagnostics: Vec<Diagnostic>,
    /// Why a `.env` is not exported, or a virtualenv not activated. Resolving gives no diagnostic for these.
    pub notes: Vec<Diagnostic>,
}

/// Options for [`Rig::allow_with`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct AllowOptions {
    dotenv: Option<bool>,
}

impl AllowOptions {
    /// The project keeps the choices that the user made before.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the project's `.env` is exported, whatever the setting `providers.export_dotenv` says.
    ///
    /// An app's own loader never overrides a variable that is set. So an exported `.env` hides `.env.test`, and tests
    /// may run against the database that it names.
    pub fn dotenv(mut self, exported: bool) -> Self {
        self.dotenv = Some(exported);
        self
    }
}

/// A file that a provider reads, or that the shell's folder hooks look for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProjectFile {
    /// The file. For a hook that goes by the path alone, and for config files that mise does not name, the folder.
    pub path: PathBuf,
    /// The provider's layer, such as [`Layer::DOTENV`](crate::Layer::DOTENV).
    pub layer: &'static str,
    /// Whether it loads.
    pub trust: Trust,
}

/// Whether a [`ProjectFile`] loads, or why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// It loads.
    Allowed,
    /// It waits for [`Rig::allow`].
    Blocked,
    /// Its folder is denied.
    Denied,
    /// Another user owns it.
    Refused,
    /// Its provider's program is not on the shell's PATH.
    NotInstalled,
    /// The setting `providers.disabled` names its provider.
    Disabled,
    /// A `.env` that the user has not asked for. See [`AllowOptions::dotenv`].
    NotExported,
    /// A virtualenv that git tracks.
    Tracked,
}

impl Trust {
    /// The stable name: `allowed`, `blocked`, `denied`, `refused`, `not-installed`, `disabled`, `not-exported` or
    /// `tracked`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Blocked => "blocked",
            Self::Denied => "denied",
            Self::Refused => "refused",
            Self::NotInstalled => "not-installed",
            Self::Disabled => "disabled",
            Self::NotExported => "not-exported",
            Self::Tracked => "tracked",
        }
    }
}

impl Rig {
    /// The project files that apply in `folder`, and whether each may load. It asks direnv and mise what they trust,
    /// but runs nothing of the project's.
    ///
    /// # Errors
    /// As for [`resolve`](Self::resolve).
    pub fn project(&self, folder: impl AsRef<Path>) -> Result<Project> {
        Ok(Survey::new(&self.0, folder.as_ref())?.project())
    }

    /// Lets the project's files load and the shell's folder hooks run, and returns the files. `.env` is exported only
    /// on request: see [`allow_with`](Self::allow_with). A Nix file or a pixi manifest that comes later needs this again.
    ///
    /// The project is the nearest folder that holds such a file, and any others above it in the same repository;
    /// outside a repository, any below the home folder. With no file at all it is `folder` itself. The same folders
    /// in the repository's linked worktrees are covered too.
    ///
    /// # Errors
    /// As for [`resolve`](Self::resolve), or the decision cannot be stored.
    pub fn allow(&self, folder: impl AsRef<Path>) -> Result<Project> {
        self.allow_with(folder, &AllowOptions::new())
    }

    /// [`allow`](Self::allow), with a choice that lasts until the next one, or until [`deny`](Self::deny).
    ///
    /// # Errors
    /// As for [`allow`](Self::allow).
    pub fn allow_with(&self, folder: impl AsRef<Path>, options: &AllowOptions) -> Result<Project> {
        Survey::new(&self.0, folder.as_ref())?.allow(options.dotenv)
    }

    /// Stops the project's files from loading, and the warnings about them, and returns them. direnv and mise lose
    /// their own trust in them too.
    ///
    /// # Errors
    /// As for [`allow`](Self::allow).
    pub fn deny(&self, folder: impl AsRef<Path>) -> Result<Project> {
        let project = Survey::new(&self.0, folder.as_ref())?.deny()?;
        for folder in &project.folders {
            crate::resolve::storage::remove_project(&self.0.cache.store, folder);
        }
        Ok(project)
    }
}
