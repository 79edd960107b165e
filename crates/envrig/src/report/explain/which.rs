//! What a command's name means on the resolved PATH.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use super::why::PathEntry;
use crate::cache::layer::Layer;
use crate::resolve::environment::Environment;
use crate::sys::lookup;

/// What a command's name means. See [`Environment::which`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Meaning {
    /// The file that runs, then those that it shadows.
    pub programs: Vec<Program>,
    /// Whether the user's shell has an alias of that name. Only that shell can run it.
    pub is_alias: bool,
    /// Whether the user's shell has a function of that name. Only that shell can run it.
    pub is_function: bool,
}

/// A file that can be run.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Program {
    /// Its absolute path.
    pub file: PathBuf,
    /// The PATH entry that leads to it. `None` if the name was a path itself.
    pub entry: Option<PathEntry>,
}

impl Environment {
    /// The files that `name` could run, and whether the shell knows it as an alias or a function.
    pub fn which(&self, name: impl AsRef<OsStr>) -> Meaning {
        let name = name.as_ref();
        let entries = self.explain_path();
        let program = |file: PathBuf| {
            let leads_here = |entry: &&PathEntry| Some(self.folder.join(&entry.folder).as_path()) == file.parent();
            Program { entry: entries.iter().find(leads_here).cloned(), file }
        };
        // `/bin` and `/usr/bin` are often one folder, and a file does not shadow itself.
        let mut seen = HashSet::new();
        let is_new = |file: &PathBuf| {
            seen.insert((file.parent().and_then(|it| it.canonicalize().ok()), file.file_name().map(OsStr::to_owned)))
        };
        let files = lookup::candidates(name, &self.vars, &self.folder).filter(|file| lookup::is_executable(file));
        let shell = self.layers.iter().find(|layer| layer.name == Layer::SHELL).map(Layer::details).unwrap_or_default();
        Meaning {
            programs: files.filter(is_new).map(program).collect(),
            is_alias: shell.aliases.iter().any(|alias| alias == name),
            is_function: shell.functions.iter().any(|function| function == name),
        }
    }
}
