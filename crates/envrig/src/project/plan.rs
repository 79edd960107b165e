//! Which providers may run for a folder, and what to say of those that may not.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::discover::{Group, discover};
use super::permission::{self, Permission};
use super::trust::{TrustRecord, Verdict};
use super::{TOOLS, Tool, blocked, foreign, not_installed, replaced};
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
    pub hooks: Option<super::hooks::PlannedHooks>,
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
            let verdict = trust.verdict(&groups[0].folder).unwrap_or_else(|failure| {
                plan.diagnostics.push(failure);
                // What cannot be read may be a denial.
                Some(Verdict::Denied)
            });
            plan.add_folder(groups, verdict, shell, is_read);
        }
        plan
    }

    fn add_folder(
        &mut self,
        groups: &[Group],
        verdict: Option<Verdict>,
        shell: &Vars,
        is_read: &dyn Fn(&Path) -> bool,
    ) {
        let mut waiting = Vec::new();
        for group in groups {
            let name = group.tool.name();
            match permission::of(group, verdict) {
                Permission::Allowed | Permission::UpToTheTool(_) => {
                    self.include(group);
                    continue;
                }
                // Its values have come with the shell layer.
                Permission::Waiting if group.tool.runs_in_process() && group.files.iter().all(|file| is_read(file)) => {
                }
                Permission::Waiting if group.is_installed(shell) => waiting.push(shown(&group.files[0])),
                Permission::Waiting => self.diagnostics.push(not_installed(name, name, &group.files[0])),
                Permission::ForeignOwner => self.diagnostics.extend(group.foreign.iter().map(|file| foreign(file))),
                Permission::Denied => {}
            }
            // A provider starts above what is left out before its first file, and never sees that.
            if let Some(planned) = self.planned(name) {
                planned.left_out.extend_from_slice(&group.files);
            }
        }
        if !waiting.is_empty() {
            let warning = if verdict == Some(Verdict::Replaced) { replaced } else { blocked };
            self.diagnostics.push(warning(&waiting.join(", "), &groups[0].folder));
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
