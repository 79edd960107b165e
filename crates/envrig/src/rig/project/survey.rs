//! One look at a folder's project files, to report on them or to record a decision.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::{Project, ProjectFile, Trust};
use crate::cache::layer::Layer;
use crate::model::error::{Diagnostic, Result};
use crate::project::call::{Call, ProviderInput, find_program};
use crate::project::discover::{Group, discover};
use crate::project::grant::Grant;
use crate::project::mise::{self, Mise};
use crate::project::permission::{self, Permission};
use crate::project::plan::is_disabled;
use crate::project::trust::{TrustRecord, Verdict};
use crate::project::{Consent, Outcome, TOOLS, foreign, not_installed, notes, scope, venv, worktree};
use crate::resolve::{Base, Context};
use crate::rig::hook_files;
use crate::sys::paths::{absolute_folder, expand_tilde};
use crate::sys::text;

pub(super) struct Survey<'a> {
    context: &'a Context,
    base: Base,
    folder: PathBuf,
    /// Nearest folder first.
    groups: Vec<Group>,
    /// What the shell's folder hooks would find, each with the folder that holds it.
    of_hooks: Vec<(PathBuf, ProjectFile)>,
    folders: Vec<PathBuf>,
    record: TrustRecord,
}

impl<'a> Survey<'a> {
    pub fn new(context: &'a Context, folder: &Path) -> Result<Self> {
        let folder = absolute_folder(&expand_tilde(folder, &context.places().home))?;
        let base = Base::of(context)?;
        let home = &context.places().home;
        let mut found = discover(&folder, home, &base.env, TOOLS);
        add_other_mise_files(&mut found.groups, context, &base, &folder);
        // A folder that many projects share is decided on only where it is the nearest.
        let is_inside = |holder: &Path| match &found.repository {
            Some(root) if !home.starts_with(root) => holder.starts_with(root),
            _ => !home.starts_with(holder),
        };
        let (of_hooks, decided) = hook_files::find(context, &base, &folder)?;
        let mut holders: Vec<&PathBuf> = found.groups.iter().map(|group| &group.folder).collect();
        holders.extend(of_hooks.iter().map(|(holder, _)| holder).chain(&decided));
        holders.sort_by_key(|holder| Reverse(holder.as_os_str().len()));
        let holders = holders.into_iter().enumerate();
        let mut folders: Vec<PathBuf> =
            holders.filter(|(at, holder)| *at == 0 || is_inside(holder)).map(|(_, holder)| holder.clone()).collect();
        folders.dedup();
        if folders.is_empty() {
            folders.push(folder.clone());
        }
        Ok(Self { record: base.trust_record(context), context, base, folder, groups: found.groups, of_hooks, folders })
    }

    pub fn project(&self) -> Project {
        self.report(self.groups.iter(), Vec::new())
    }

    pub fn allow(self, dotenv: Option<bool>) -> Result<Project> {
        for folder in &self.folders {
            let mut grant = self.lasting_grant(folder);
            grant.dotenv = dotenv.or(grant.dotenv);
            for group in self.groups.iter().filter(|it| it.folder == *folder && it.tool.consent() == Consent::Listed) {
                group.files.iter().for_each(|file| grant.list(file));
            }
            self.record.allow(folder, &grant)?;
        }
        self.tell_the_tools(true)
    }

    pub fn deny(self) -> Result<Project> {
        for folder in &self.folders {
            self.record.deny(folder)?;
        }
        self.tell_the_tools(false)
    }

    /// What a new `allow` keeps of the last one. A file stays listed while any worktree has it.
    fn lasting_grant(&self, folder: &Path) -> Grant {
        if self.record.verdict(folder) != Ok(Some(Verdict::Allowed)) {
            return Grant::default();
        }
        let mut grant = self.record.grant(folder).unwrap_or_default();
        let mut places = worktree::twins(folder);
        places.push(folder.to_owned());
        grant.files.retain(|name| places.iter().any(|place| place.join(name).exists()));
        grant
    }

    /// Gives direnv and mise the decision for their own records, and reports on its files.
    fn tell_the_tools(mut self, allows: bool) -> Result<Project> {
        self.of_hooks = hook_files::find(self.context, &self.base, &self.folder)?.0;
        let groups = self.groups.iter().filter(|group| self.folders.contains(&group.folder));
        let mut failures = Vec::new();
        for group in groups.clone().filter(|group| group.foreign.is_empty() && group.is_installed(&self.base.env)) {
            let Some(tool) = group.tool.own_trust() else { continue };
            let mut group = group.clone();
            group.files.retain(|file| tool.covers(file));
            let twins = worktree::twins(&group.folder).into_iter().map(|folder| in_twin(&group, folder));
            // These tools trust what a file says, and a worktree may hold someone else's branch.
            let twins = twins.filter(|twin| !allows || has_the_same_content(twin, &group));
            for group in [group.clone()].into_iter().chain(twins).filter(|group| !group.files.is_empty()) {
                if allows {
                    self.record.note_worktree(&group.folder)?;
                }
                let set = |file: &PathBuf| tool.set_trust(&mut self.call(&group), file, allows);
                failures.extend(group.files.iter().filter(|file| file.exists()).try_for_each(set).err());
            }
        }
        Ok(self.report(groups, failures))
    }

    fn report<'g>(&self, groups: impl Iterator<Item = &'g Group>, diagnostics: Vec<Diagnostic>) -> Project {
        let mut project = Project { folders: self.folders.clone(), files: Vec::new(), diagnostics, notes: Vec::new() };
        let mut files = self.of_hooks.clone();
        for group in groups.filter(|group| !group.is_for_another_program(&self.base.env)) {
            let layer = group.tool.name();
            let states = self.states(group, &mut project).unwrap_or_else(|failure| {
                if !project.diagnostics.contains(&failure) {
                    project.diagnostics.push(failure);
                }
                group.files.iter().map(|file| (file.clone(), Trust::Blocked)).collect()
            });
            for (path, trust) in states {
                files.push((group.folder.clone(), ProjectFile { path, layer, trust }));
            }
        }
        files.sort_by_key(|(holder, _)| Reverse(holder.as_os_str().len()));
        Project { files: files.into_iter().map(|(_, file)| file).collect(), ..project }
    }

    /// Whether each file of a group loads. What the user should know of that goes into `project`.
    fn states(&self, group: &Group, project: &mut Project) -> Outcome<Vec<(PathBuf, Trust)>> {
        let (home, is_venv) = (&self.context.places().home, group.tool.name() == Layer::VENV);
        let mut states = Vec::new();
        for (part, permission) in permission::of(group, &self.record, &self.base.settings, home)? {
            let trust = self.trust(&part, permission)?;
            let (name, first) = (part.tool.name(), &part.files[0]);
            match trust {
                Trust::Refused if is_venv => {
                    project.notes.extend(part.foreign.iter().map(|it| foreign(it).into_warning()))
                }
                Trust::Refused => project.diagnostics.extend(part.foreign.iter().map(|file| foreign(file))),
                Trust::NotInstalled => project.diagnostics.push(not_installed(name, name, first)),
                Trust::NotExported => project.notes.push(notes::dotenv_not_exported(first, &part.folder)),
                Trust::Blocked if is_venv => project.notes.push(notes::venv_not_allowed(first, &part.folder)),
                _ => {}
            }
            for file in &part.files {
                if is_venv && trust == Trust::Allowed && venv::is_tracked(&mut self.call(&part), file)? {
                    project.notes.push(notes::venv_tracked(file));
                    states.push((file.clone(), Trust::Tracked));
                } else {
                    states.push((file.clone(), trust));
                }
            }
        }
        Ok(states)
    }

    fn trust(&self, group: &Group, permission: Permission) -> Outcome<Trust> {
        Ok(match permission {
            Permission::Denied => Trust::Denied,
            _ if is_disabled(&self.base.settings, group.tool.name()) => Trust::Disabled,
            Permission::NotExported => Trust::NotExported,
            Permission::ForeignOwner => Trust::Refused,
            _ if !group.is_installed(&self.base.env) => Trust::NotInstalled,
            Permission::Allowed => Trust::Allowed,
            Permission::UpToTheTool(tool) if tool.trusts(&mut self.call(group), &group.files[0])? => Trust::Allowed,
            Permission::UpToTheTool(_) | Permission::Waiting(_) => Trust::Blocked,
        })
    }

    fn call<'g>(&'g self, group: &'g Group) -> Call<'g> {
        call(self.context, &self.base, group.tool.name(), &group.folder, &group.files)
    }
}

/// For a question to a tool, on the shell layer alone.
fn call<'a>(context: &'a Context, base: &'a Base, layer: &'a str, folder: &'a Path, files: &'a [PathBuf]) -> Call<'a> {
    Call::new(ProviderInput {
        layer,
        folder,
        files,
        left_out: &[],
        env: &base.env,
        shell: &base.env,
        places: context.places(),
        timeout: base.settings.providers.timeout,
    })
}

/// If mise cannot answer, the files of the usual names remain.
fn add_other_mise_files(groups: &mut Vec<Group>, context: &Context, base: &Base, folder: &Path) {
    let folders = scope::folders(folder, &context.places().home);
    if folders.is_empty() || is_disabled(&base.settings, Layer::MISE) || find_program("mise", &base.env).is_none() {
        return;
    }
    let is_mises = |group: &Group| group.tool.name() == Layer::MISE;
    let known: Vec<PathBuf> = groups.iter().filter(|it| is_mises(it)).flat_map(|it| it.files.clone()).collect();
    let others = mise::survey::other_files(&mut call(context, base, Layer::MISE, folder, &known), &folders);
    for (holder, file) in others.unwrap_or_default() {
        let Some(named) = Group::of_named(&Mise, holder, &file) else { continue };
        match groups.iter_mut().find(|group| is_mises(group) && group.folder == named.folder) {
            Some(group) if named.foreign.is_empty() => group.files.push(file),
            _ => groups.push(named),
        }
    }
    let layer = |group: &Group| TOOLS.iter().position(|tool| tool.name() == group.tool.name());
    groups.sort_by_key(|group| (Reverse(group.folder.as_os_str().len()), layer(group)));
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
