//! What every command starts from: a rig, a folder, and the way to warn.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use envrig::{Diagnostic, Environment, Options, Rig};

use crate::output::{self, Failure};
use crate::{detached, spinner};

#[derive(Args, Default)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// The folder to resolve for, and to run in [default: the current one]
    #[arg(short = 'C', value_name = "DIR", global = true, value_hint = ValueHint::DirPath)]
    pub folder: Option<PathBuf>,
    /// Leave out the project: folder hooks, Nix, pixi, .env, mise, the virtualenv and direnv
    #[arg(long, global = true)]
    pub no_project: bool,
    /// Print no warnings and no progress
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

pub struct Context<'a> {
    pub rig: Rig,
    pub common: &'a Common,
    folder: PathBuf,
}

impl<'a> Context<'a> {
    pub fn new(common: &'a Common) -> Result<Self, Failure> {
        // A thread would end with this process, so a detached process refreshes instead.
        let builder = Rig::builder().refresh_in_background(false);
        let builder = if common.quiet { builder } else { builder.on_progress(spinner::listener()) };
        let folder = common.folder.as_deref().map_or_else(|| ".".into(), expand_tilde);
        Ok(Self { rig: builder.build()?, common, folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A file that an argument names. A relative one starts at the folder.
    pub fn path_of(&self, file: &Path) -> PathBuf {
        if self.common.folder.is_some() { self.folder.join(expand_tilde(file)) } else { expand_tilde(file) }
    }

    pub fn options(&self) -> Options {
        Options::new().project(!self.common.no_project)
    }

    /// Resolves, prints the warnings, and has an aged result refreshed.
    pub fn resolve(&self, options: &Options) -> Result<Environment, Failure> {
        let environment = self.rig.resolve_with(self.folder(), options)?;
        self.warn(environment.diagnostics());
        self.start_due_work(&environment, Vec::new);
        Ok(environment)
    }

    /// `source` gives the arguments that the refresh needs to renew the same layers.
    pub fn start_due_work(&self, environment: &Environment, source: impl FnOnce() -> Vec<OsString>) {
        if environment.wants_refresh() {
            detached::start_refresh(environment.folder(), self.common.no_project, source());
        }
    }

    pub fn warn(&self, diagnostics: &[Diagnostic]) {
        if self.common.quiet {
            return;
        }
        for diagnostic in diagnostics {
            output::warn(diagnostic);
        }
    }
}

/// No shell has done this for an argument from a JSON config.
fn expand_tilde(path: &Path) -> PathBuf {
    let whole = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    whole.unwrap_or_else(|| path.to_owned())
}
