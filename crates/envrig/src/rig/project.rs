//! A folder's project files: whether they may load, and allowing or denying them.

use std::path::{Path, PathBuf};

use super::hook_files;
use crate::model::error::{Diagnostic, Result};
use crate::project::call::{Call, ProviderInput};
use crate::project::discover::{Discovery, Group, discover};
use crate::project::permission::{self, Permission};
use crate::project::plan::is_disabled;
use crate::project::trust::{TrustRecord, Verdict};
use crate::project::{Outcome, OwnTrust, TOOLS, foreign, not_installed, worktree};
use crate::resolve::{Base, Context};
use crate::rig::Rig;
use crate::sys::paths::{absolute_folder, expand_tilde};
use crate::sys::text;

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
}

/// A file that a provider reads, or that the shell's folder hooks look for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProjectFile {
    /// The file. For a hook that goes by the path alone, the folder.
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
}

impl Trust {
    /// The stable name: `allowed`, `blocked`, `denied`, `refused`, `not-installed` or `disabled`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Blocked => "blocked",
            Self::Denied => "denied",
            Self::Refused => "refused",
            Self::NotInstalled => "not-installed",
            Self::Disabled => "disabled",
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
        let survey = Survey::new(&self.0, folder.as_ref())?;
        Ok(survey.report(survey.found.groups.iter(), Vec::new()))
    }

    /// Lets the project's files load, for all four providers and the shell's folder hooks, and returns them.
    ///
    /// The project is the nearest folder that holds such a file, and any others above it in the same repository;
    /// outside a repository, any below the home folder. With no file at all it is `folder` itself. The same folders
    /// in the repository's linked worktrees are covered too.
    ///
    /// # Errors
    /// As for [`resolve`](Self::resolve), or the decision cannot be stored.
    pub fn allow(&self, folder: impl AsRef<Path>) -> Result<Project> {
        Survey::new(&self.0, folder.as_ref())?.decide(Verdict::Allowed)
    }

    /// Stops the project's files from loading, and the warnings about them, and returns them. direnv and mise lose
    /// their own trust in them too.
    ///
    /// # Errors
    /// As for [`allow`](Self::allow).
    pub fn deny(&self, folder: impl AsRef<Path>) -> Result<Project> {
        Survey::new(&self.0, folder.as_ref())?.decide(Verdict::Denied)
    }
}

struct Survey<'a> {
    context: &'a Context,
    base: Base,
    folder: PathBuf,
    found: Discovery,
    /// What the shell's folder hooks would find, each with the folder that holds it.
    of_hooks: Vec<(PathBuf, ProjectFile)>,
    folders: Vec<PathBuf>,
    record: TrustRecord,
}

impl<'a> Survey<'a> {
    fn new(context: &'a Context, folder: &Path) -> Result<Self> {
        let folder = absolute_folder(&expand_tilde(folder, &context.places().home))?;
        let base = Base::of(context)?;
        let home = &context.places().home;
        let found = discover(&folder, home, &base.env, TOOLS);
        // A folder that many projects share is decided on only where it is the nearest.
        let is_inside = |holder: &Path| match &found.repository {
            Some(root) if !home.starts_with(root) => holder.starts_with(root),
            _ => !home.starts_with(holder),
        };
        let (of_hooks, decided) = hook_files::find(context, &base, &folder)?;
        let mut holders: Vec<&PathBuf> = found.groups.iter().map(|group| &group.folder).collect();
        holders.extend(of_hooks.iter().map(|(holder, _)| holder).chain(&decided));
        holders.sort_by_key(|holder| std::cmp::Reverse(holder.as_os_str().len()));
        let holders = holders.into_iter().enumerate();
        let mut folders: Vec<PathBuf> =
            holders.filter(|(at, holder)| *at == 0 || is_inside(holder)).map(|(_, holder)| holder.clone()).collect();
        folders.dedup();
        if folders.is_empty() {
            folders.push(folder.clone());
        }
        Ok(Self { record: base.trust_record(context), context, base, folder, found, of_hooks, folders })
    }

    fn decide(mut self, verdict: Verdict) -> Result<Project> {
        self.folders.iter().try_for_each(|folder| self.record.decide(folder, verdict))?;
        self.of_hooks = hook_files::find(self.context, &self.base, &self.folder)?.0;
        let groups = self.found.groups.iter().filter(|group| self.folders.contains(&group.folder));
        let (allows, mut failures) = (verdict == Verdict::Allowed, Vec::new());
        for group in groups.clone().filter(|group| group.foreign.is_empty() && group.is_installed(&self.base.env)) {
            let Some(tool) = group.tool.own_trust() else { continue };
            let twins = worktree::twins(&group.folder).into_iter().map(|folder| in_twin(group, folder));
            // These tools trust what a file says, and a worktree may hold someone else's branch.
            let twins = twins.filter(|twin| !allows || has_the_same_content(twin, group));
            for group in [group.clone()].into_iter().chain(twins) {
                if allows {
                    self.record.note_grant(&group.folder)?;
                }
                let set = |file: &PathBuf| self.ask(&group, |call| OwnTrust::set_trust(tool, call, file, allows));
                failures.extend(group.files.iter().filter(|file| file.is_file()).try_for_each(set).err());
            }
        }
        Ok(self.report(groups, failures))
    }

    fn report<'g>(&self, groups: impl Iterator<Item = &'g Group>, mut diagnostics: Vec<Diagnostic>) -> Project {
        let mut files = self.of_hooks.clone();
        for group in groups {
            let trust = self.trust(group, &mut diagnostics).unwrap_or_else(|failure| {
                diagnostics.extend(Some(failure).filter(|failure| !diagnostics.contains(failure)));
                Trust::Blocked
            });
            let file = |path: &PathBuf| ProjectFile { path: path.clone(), layer: group.tool.name(), trust };
            files.extend(group.files.iter().map(|path| (group.folder.clone(), file(path))));
        }
        files.sort_by_key(|(holder, _)| std::cmp::Reverse(holder.as_os_str().len()));
        let files = files.into_iter().map(|(_, file)| file).collect();
        Project { folders: self.folders.clone(), files, diagnostics }
    }

    fn trust(&self, group: &Group, diagnostics: &mut Vec<Diagnostic>) -> Outcome<Trust> {
        let name = group.tool.name();
        Ok(match permission::of(group, self.record.verdict(&group.folder)?) {
            Permission::Denied => Trust::Denied,
            _ if is_disabled(&self.base.settings, name) => Trust::Disabled,
            Permission::ForeignOwner => {
                diagnostics.extend(group.foreign.iter().map(|file| foreign(file)));
                Trust::Refused
            }
            _ if !group.is_installed(&self.base.env) => {
                diagnostics.push(not_installed(name, name, &group.files[0]));
                Trust::NotInstalled
            }
            Permission::Allowed => Trust::Allowed,
            Permission::UpToTheTool(tool) if self.ask(group, |call| tool.trusts(call, &group.files[0]))? => {
                Trust::Allowed
            }
            Permission::UpToTheTool(_) | Permission::Waiting => Trust::Blocked,
        })
    }

    fn ask<T>(&self, group: &Group, question: impl FnOnce(&mut Call) -> Outcome<T>) -> Outcome<T> {
        question(&mut Call::new(ProviderInput {
            layer: group.tool.name(),
            folder: &group.folder,
            files: &group.files,
            left_out: &[],
            env: &self.base.env,
            shell: &self.base.env,
            places: self.context.places(),
            timeout: self.base.settings.providers.timeout,
        }))
    }
}

fn in_twin(group: &Group, folder: PathBuf) -> Group {
    let files =
        group.files.iter().filter_map(|file| Some(folder.join(file.strip_prefix(&group.folder).ok()?))).collect();
    Group { files, folder, ..group.clone() }
}

fn has_the_same_content(one: &Group, other: &Group) -> bool {
    let content = |file: &PathBuf| text::read_limited(file, 4 << 20).ok();
    one.files.iter().zip(&other.files).all(|(one, other)| content(one).is_some_and(|text| Some(text) == content(other)))
}
