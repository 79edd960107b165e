//! Which providers may run for a folder, and what to say of those that may not.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::call::find_program;
use super::discover::{Group, discover};
use super::mise::Mise;
use super::permission::{self, Permission, Reason};
use super::trust::{TrustRecord, Verdict};
use super::{Consent, TOOLS, Tool, blocked, foreign, not_installed, scope};
use crate::cache::layer::Layer;
use crate::model::bytes;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::settings::Settings;

/// A provider that envrig's record lets run. One with a record of its own may still refuse.
pub(crate) struct PlannedProvider {
    pub tool: &'static dyn Tool,
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub left_out: Vec<PathBuf>,
}

impl PlannedProvider {
    /// The same for every folder that gets the same files.
    pub fn identity(&self) -> Vec<u8> {
        let paths = self.files.iter().map(bytes::of).chain([&b""[..]]).chain(self.left_out.iter().map(bytes::of));
        paths.chain([self.tool.name().as_bytes()]).collect::<Vec<_>>().join(&0)
    }
}

#[derive(Default)]
pub(crate) struct ProjectPlan {
    pub(crate) providers: Vec<PlannedProvider>,
    /// The user's own folder hooks, which `resolve` adds.
    #[cfg(unix)]
    pub hooks: Option<crate::model::folder_use::Destination>,
    /// The folders in which mise may read more than the files of the usual names, nearest first. `resolve` asks it.
    pub open_to_mise: Vec<PathBuf>,
    /// mise has not been asked yet, so files may be missing.
    pub is_provisional: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl ProjectPlan {
    /// `shell` is what the shell layer gives, and `is_read` tells whether the start-up files read a file themselves.
    pub fn new(
        folder: &Path,
        home: &Path,
        shell: &Vars,
        settings: &Settings,
        trust: &TrustRecord,
        is_read: &dyn Fn(&Path) -> bool,
    ) -> Self {
        let tools: Vec<&dyn Tool> = TOOLS.iter().copied().filter(|tool| !is_disabled(settings, tool.name())).collect();
        let found = discover(folder, home, shell, &tools);
        let mut plan = Self::default();
        for groups in found.groups.chunk_by(|one, next| one.folder == next.folder) {
            let mut parts = Vec::new();
            for group in groups {
                match permission::of(group, trust, settings, home) {
                    Ok(permitted) => parts.extend(permitted),
                    Err(failure) => {
                        if !plan.diagnostics.contains(&failure) {
                            plan.diagnostics.push(failure);
                        }
                        // What cannot be read may be a denial.
                        parts.push((group.clone(), Permission::Denied));
                    }
                }
            }
            plan.add_folder(&parts, shell, is_read);
        }
        if !is_disabled(settings, Layer::MISE) {
            plan.open_to_mise = plan.folders_open_to_mise(&scope::folders(folder, home), shell, trust);
        }
        plan
    }

    fn add_folder(&mut self, parts: &[(Group, Permission)], shell: &Vars, is_read: &dyn Fn(&Path) -> bool) {
        let (mut waiting, mut why) = (Vec::new(), Reason::Undecided);
        for (group, permission) in parts {
            let name = group.tool.name();
            match permission {
                Permission::Allowed | Permission::UpToTheTool(_) => {
                    self.include(group);
                    continue;
                }
                Permission::Denied | Permission::NotExported => {}
                _ if group.tool.consent() == Consent::Project || group.is_for_another_program(shell) => {}
                // Its values have come with the shell layer.
                Permission::Waiting(_)
                    if group.tool.runs_in_process() && group.files.iter().all(|file| is_read(file)) => {}
                Permission::Waiting(reason) if group.is_installed(shell) => {
                    waiting.push(shown(&group.files[0]));
                    why = *reason;
                }
                Permission::Waiting(_) => self.diagnostics.push(not_installed(name, name, &group.files[0])),
                Permission::ForeignOwner => self.diagnostics.extend(group.foreign.iter().map(|file| foreign(file))),
            }
            // A provider starts above what is left out before its first file, and never sees that.
            if let Some(planned) = self.planned(name) {
                planned.left_out.extend_from_slice(&group.files);
            }
        }
        if !waiting.is_empty() {
            let warning = blocked(&waiting.join(", "), &parts[0].0.folder);
            self.diagnostics.push(match why {
                Reason::Undecided => warning,
                Reason::Replaced => warning.and("the folder is not the one that you allowed at this path"),
                Reason::NotListed => warning.and("it was not there when you allowed the folder"),
            });
        }
    }

    /// Those of a project's `folders` that lie in an allowed one, or in one whose files are up to mise's own trust.
    fn folders_open_to_mise(&self, folders: &[&Path], shell: &Vars, trust: &TrustRecord) -> Vec<PathBuf> {
        let mut count = 0;
        let planned = self.providers.iter().find(|planned| planned.tool.name() == Layer::MISE);
        for (at, folder) in folders.iter().enumerate() {
            match trust.verdict(folder) {
                Ok(Some(Verdict::Allowed)) => count = at + 1,
                Ok(None) if planned.is_some_and(|planned| planned.folder == *folder) => count = at + 1,
                Ok(None) => {}
                _ => break,
            }
        }
        if count == 0 || find_program(Layer::MISE, shell).is_none() {
            return Vec::new();
        }
        folders[..count].iter().map(PathBuf::from).collect()
    }

    pub fn files_of(&self, layer: &str) -> &[PathBuf] {
        self.providers.iter().find(|planned| planned.tool.name() == layer).map_or(&[], |planned| &planned.files)
    }

    /// Adds a file that mise has named in one of the folders that are open to it.
    pub fn add_mise_file(&mut self, folder: PathBuf, file: PathBuf) {
        let Some(group) = Group::of_named(&Mise, folder, &file) else { return };
        if group.foreign.is_empty() {
            self.include(&group);
        } else {
            self.diagnostics.push(foreign(&file));
        }
        let Some(planned) = self.planned(Layer::MISE) else { return };
        if !group.foreign.is_empty() {
            planned.left_out.push(file);
        } else if group.folder.starts_with(&planned.folder) {
            planned.folder = group.folder;
        }
    }

    fn include(&mut self, group: &Group) {
        let Group { tool, folder, files, .. } = group.clone();
        match self.planned(tool.name()) {
            Some(planned) => planned.files.extend(files),
            None => self.providers.push(PlannedProvider { tool, folder, files, left_out: Vec::new() }),
        }
    }

    fn planned(&mut self, layer: &str) -> Option<&mut PlannedProvider> {
        self.providers.iter_mut().find(|planned| planned.tool.name() == layer)
    }

    /// The same for two calls if the same files may load in both.
    pub fn identity(&self) -> u64 {
        #[cfg(unix)]
        let hooks = self.hooks.as_ref().map_or(0, |hooks| xxh3_64(&hooks.identity()));
        #[cfg(not(unix))]
        let hooks = 0;
        self.providers.iter().fold(hooks, |all, planned| all ^ xxh3_64(&planned.identity()))
    }
}

pub(crate) fn is_disabled(settings: &Settings, layer: &str) -> bool {
    settings.providers.disabled.iter().any(|name| name == layer)
}
