//! The home folder, and the variables by which start-up files move what is in it.

use std::ffi::OsString;
use std::path::PathBuf;

use envrig::{Diagnostic, Environment, Options};

use crate::context::Context;
use crate::output::Failure;

pub struct User {
    pub home: PathBuf,
    /// Without any project. `None` if envrig's own settings are broken.
    pub terminal: Option<Environment>,
}

impl User {
    pub fn new(context: &Context) -> Result<Self, Failure> {
        Ok(Self { terminal: Some(context.resolve(&Options::new().project(false))?), home: home()? })
    }

    /// For taking envrig out of a file, which must work while envrig does not.
    pub fn even_without_settings(context: &Context) -> Result<Self, Failure> {
        Ok(Self { terminal: context.resolve(&Options::new().project(false)).ok(), home: home()? })
    }

    pub fn variable(&self, name: &str) -> Option<OsString> {
        match &self.terminal {
            Some(terminal) => terminal.get(name).map(OsString::from),
            None => std::env::var_os(name),
        }
    }

    /// The folder that a variable names.
    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|folder| folder.is_absolute())
    }

    /// Whether a terminal finds this program.
    pub fn has(&self, program: &str) -> bool {
        self.terminal.as_ref().is_some_and(|terminal| terminal.command(program).is_ok())
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.terminal.as_ref().map_or(&[], Environment::diagnostics)
    }
}

fn home() -> Result<PathBuf, Failure> {
    std::env::home_dir().ok_or_else(|| Failure::new("no home folder is known"))
}
