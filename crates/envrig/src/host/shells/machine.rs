//! What finding shells needs to know, so that tests can stand in for either system.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::vars::Vars;
use crate::resolve::environment::Environment;
use crate::rig::Rig;
use crate::sys::text;

pub(in crate::host) trait Machine {
    fn is_windows(&self) -> bool;
    /// With the resolved PATH.
    fn env(&self) -> &Vars;
    fn home(&self) -> &Path;
    /// It may not exist.
    fn login_shell(&self) -> Option<&Path>;
    fn is_program(&self, path: &Path) -> bool;
    fn canonical(&self, path: &Path) -> PathBuf;
    /// Empty if it cannot be read.
    fn read(&self, path: &Path) -> Vec<u8>;
}

pub(in crate::host) struct Real<'a> {
    env: &'a Vars,
    home: &'a Path,
    login_shell: Option<PathBuf>,
}

impl<'a> Real<'a> {
    pub fn new(rig: &'a Rig, environment: &'a Environment) -> Self {
        let home = &rig.0.places().home;
        #[cfg(unix)]
        let login_shell = Some(crate::login::unix::chosen_shell(rig.0.launch(), environment.settings(), home));
        #[cfg(not(unix))]
        let login_shell = None;
        Self { env: &environment.vars, home, login_shell }
    }
}

impl Machine for Real<'_> {
    fn is_windows(&self) -> bool {
        cfg!(windows)
    }

    fn env(&self) -> &Vars {
        self.env
    }

    fn home(&self) -> &Path {
        self.home
    }

    fn login_shell(&self) -> Option<&Path> {
        self.login_shell.as_deref()
    }

    fn is_program(&self, path: &Path) -> bool {
        // An alias in WindowsApps can be run, but not opened.
        let is_alias = || fs::symlink_metadata(path).is_ok_and(|found| !found.is_dir() && !found.is_symlink());
        crate::sys::lookup::is_executable(path) || cfg!(windows) && is_alias()
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }

    fn read(&self, path: &Path) -> Vec<u8> {
        text::read_limited(path, 1 << 20).unwrap_or_default()
    }
}
