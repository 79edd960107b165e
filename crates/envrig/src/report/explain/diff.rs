//! How a running process's environment differs from a terminal's.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use super::doctor::LIBRARY_PATHS;
use super::why::{LAUNCH, Origin, PathEntry};
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::model::path_list;
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::rig::Rig;
use crate::sys::lookup;
use crate::sys::paths::canonical;
use crate::sys::process::inspect::{Inspected, inspect};

const TOOLS: &str = "brew bun cargo cc cmake deno docker dotnet gh git go java kubectl make node npm npx php pip3 pipx \
    pnpm python python3 rg ruby rustc uv uvx yarn";
/// A tool's notes to itself, which differ between any two terminals.
const BOOKKEEPING: &str = "__* _P9K_* ATUIN_SESSION FNM_MULTISHELL_PATH POSH_SESSION_ID POSH_PID";

/// What [`Rig::diff`] found: what the start-up files and the project give a terminal, and a process lacks.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// The folder of that terminal.
    pub folder: PathBuf,
    /// The variables that the process lacks, or has with another value. PATH is not among them.
    pub variables: Vec<VariableDifference>,
    /// The entries of the terminal's PATH that the process lacks.
    pub missing_entries: Vec<PathEntry>,
    /// The common tools that the process would not find, or would find as another file.
    pub tools: Vec<ToolDifference>,
    /// What went wrong in resolving the terminal's environment.
    pub diagnostics: Vec<Diagnostic>,
}

/// One variable of a [`Comparison`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableDifference {
    /// Its name.
    pub name: OsString,
    /// Its value in a terminal.
    pub in_terminal: OsString,
    /// Its value in the process, if it has one.
    pub in_process: Option<OsString>,
    /// What sets it in a terminal.
    pub origin: Origin,
}

/// One tool of a [`Comparison`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolDifference {
    /// The command's name.
    pub name: String,
    /// The file that a terminal runs.
    pub in_terminal: PathBuf,
    /// The file that the process would run, if any.
    pub in_process: Option<PathBuf>,
}

impl Comparison {
    /// Whether anything differs.
    pub fn differs(&self) -> bool {
        !self.variables.is_empty() || !self.missing_entries.is_empty() || !self.tools.is_empty()
    }
}

impl fmt::Debug for VariableDifference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("VariableDifference");
        fields.field("name", &self.name).field("origin", &self.origin).finish_non_exhaustive()
    }
}

impl Rig {
    /// Compares the environment that the process `pid` started with, or else this rig's launch, with a terminal's.
    ///
    /// The terminal is in `folder`, or else in that process's current folder.
    ///
    /// # Errors
    /// As for [`resolve_with`](Self::resolve_with), or the process cannot be read.
    pub fn diff(&self, pid: Option<u32>, folder: Option<&Path>, options: &Options) -> Result<Comparison> {
        let process = match pid {
            Some(pid) => inspect(pid).map_err(|error| {
                let is_gone = error.kind() == std::io::ErrorKind::NotFound;
                let kind = if is_gone { ErrorKind::InvalidInput } else { ErrorKind::Io };
                Error::new(kind, format!("cannot read the environment of process {pid}: {error}"))
            })?,
            None => Inspected { env: Vars::clone(&self.0.received), folder: Some(".".into()) },
        };
        let mut options = options.clone();
        options.lifted.extend(LIBRARY_PATHS.map(OsString::from));
        let folder = folder.or(process.folder.as_deref().filter(|folder| folder.is_dir()));
        options.no_project |= folder.is_none();
        // From this launch, what the caller's own terminal has set would look as if no start-up file had.
        let rig = if cfg!(unix) { self.bare(self.0.fixed_settings().as_deref().cloned())? } else { self.clone() };
        let terminal = rig.refresh(folder.unwrap_or(self.0.any_folder()), &options)?;

        let mut entries = terminal.explain_path();
        entries.retain(|entry| !entry.well_known);
        let tools = tools(&entries, &terminal, &process.env);
        let present: Vec<PathBuf> = path_list::entries(&process.env).iter().map(|entry| real(entry)).collect();
        entries.retain(|entry| entry.origin.layer != LAUNCH && !present.contains(&real(&entry.folder)));
        let variables = variables(&terminal, &process.env);
        let Environment { folder, diagnostics, .. } = terminal;
        Ok(Comparison { folder, variables, missing_entries: entries, tools, diagnostics })
    }
}

fn variables(terminal: &Environment, process: &Vars) -> Vec<VariableDifference> {
    let mut found = Vec::new();
    for (name, value) in terminal.vars() {
        if process.get(name) == Some(value) || process.same_name(name, "PATH") || is_listed(BOOKKEEPING, name) {
            continue;
        }
        let winner = terminal.explain(name).into_iter().find(|cause| cause.wins).map(|cause| cause.origin);
        if let Some(origin) = winner.filter(|origin| terminal.layers.iter().any(|layer| layer.name == origin.layer)) {
            let in_process = process.get(name).map(OsStr::to_owned);
            found.push(VariableDifference { name: name.to_owned(), in_terminal: value.to_owned(), in_process, origin });
        }
    }
    found
}

fn tools(entries: &[PathEntry], terminal: &Environment, process: &Vars) -> Vec<ToolDifference> {
    let mut env = terminal.vars.clone();
    env.set("PATH", path_list::join(entries.iter().map(|entry| &entry.folder)));
    let mut found = Vec::new();
    for name in TOOLS.split_ascii_whitespace() {
        let Ok(in_terminal) = lookup::find(name, &env, &terminal.folder) else { continue };
        let in_process = lookup::find(name, process, &terminal.folder).ok();
        // A virtualenv's `python` is a link to the system's, and is another tool all the same.
        if in_process.as_deref().and_then(Path::parent).map(real) != in_terminal.parent().map(real) {
            found.push(ToolDifference { name: name.to_owned(), in_terminal, in_process });
        }
    }
    found
}

/// `/bin` and `/usr/bin` are often one folder.
fn real(folder: &Path) -> PathBuf {
    canonical(folder).ok().filter(|_| folder.is_absolute()).unwrap_or_else(|| folder.to_owned())
}
