//! Problems with the user's set-up, each with its fix.

use std::io;
use std::path::{Path, PathBuf};

use super::why::{LAUNCH, PathEntry};
use crate::cache::layer::{Effect, Layer};
use crate::cache::misses;
use crate::model::bytes::shown;
use crate::model::error::{Diagnostic, ErrorKind, Result};
use crate::model::pattern::{first_match, is_listed};
use crate::resolve::environment::Environment;
use crate::resolve::options::Options;
use crate::rig::Rig;
use crate::rig::builder::Builder;
use crate::settings::Settings;
use crate::sys::private_folder::PrivateFolder;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

/// What a dock or a service hands on.
const BARE_NAMES: &str = "HOME USER LOGNAME SHELL LANG TMPDIR XDG_RUNTIME_DIR ENVRIG_CONFIG";
/// A terminal has these, though the built-in deny list keeps them from `run`.
pub(super) const LIBRARY_PATHS: [&str; 3] = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"];
const BARE_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

/// What [`Rig::doctor`] found. It holds no variable's value but PATH's entries.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Checkup {
    /// The shell that was started, then each one that it handed over to.
    pub shells: Vec<PathBuf>,
    /// Whether the shell gave no answer, for this launch or for a bare one.
    pub probe_failed: bool,
    /// The problems, failures first.
    pub findings: Vec<Finding>,
}

/// One problem.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong, and its fix.
    pub diagnostic: Diagnostic,
    /// Whether it shows with this rig's launch environment.
    pub in_this_launch: bool,
    /// Whether it shows with a bare launch, such as a dock's.
    pub in_bare_launch: bool,
}

impl Rig {
    /// Looks for problems in the start-up files, PATH, the project and envrig's own files.
    ///
    /// # Errors
    /// The folder is not there. Broken settings are a finding.
    pub fn doctor(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Checkup> {
        let places = self.0.places();
        let mut everywhere: Vec<Diagnostic> =
            [&places.runtime, &places.cache].into_iter().filter_map(|it| unsafe_folder(it)).collect();
        everywhere.extend(misses::frequent(&places.runtime).into_iter().map(|(cause, count)| {
            let message = format!("{count} calls in the last hour have waited for the shell, because {cause}");
            let fix = "Keep that the same from call to call, or have the start-up files leave it alone when \
                ENVRIG_RESOLVING_ENVIRONMENT is set";
            Diagnostic::warning("cache-keeps-missing", message).with_fix(fix)
        }));
        let mut fixed = self.0.fixed_settings().map(|settings| Settings::clone(&settings));
        let this = match self.refresh(&folder, options) {
            Err(error) if error.kind() == ErrorKind::Settings => {
                let fix = "Until it is mended, every other command stops";
                everywhere.push(Diagnostic::failure("settings-broken", error.to_string()).with_fix(fix));
                // The file may hold a deny list, so nothing is stored without it.
                let settings = fixed.insert(Settings::default());
                settings.cache.store_values = false;
                Builder::like(self)
                    .launch(self.0.launch().iter())
                    .settings(settings.clone())
                    .build()?
                    .refresh(&folder, options)?
            }
            answer => answer?,
        };
        if !options.no_project {
            // A call that has asked for `.env` itself has exported it.
            let is_exported = this.layers.iter().any(|layer| layer.name == Layer::DOTENV);
            let notes = self.project(&folder).map(|project| project.notes).unwrap_or_default();
            everywhere.extend(notes.into_iter().filter(|note| !is_exported || note.code() != "dotenv-not-exported"));
        }
        everywhere.extend(denied_path(&this));
        // A start-up that hangs is not waited for a second time.
        let hangs = this.diagnostics.iter().any(|diagnostic| diagnostic.code() == "shell-timeout");
        let bare = if cfg!(unix) && !hangs { self.bare(fixed)?.refresh(&folder, options).ok() } else { None };
        let of_bare = bare.as_ref().map(Environment::explain_path).unwrap_or_default();
        let mut in_this = problems(&this, &of_bare);
        let mut in_bare = bare.as_ref().map_or_else(|| in_this.clone(), |bare| problems(bare, &of_bare));
        in_bare.extend(bare.iter().filter(|bare| !has_failed(bare)).filter_map(|bare| only_inherited(&this, bare)));
        in_this.extend(everywhere.iter().cloned());
        in_bare.extend(everywhere);

        let mut findings: Vec<Finding> = Vec::new();
        for diagnostic in in_this.iter().chain(&in_bare) {
            let (in_this_launch, in_bare_launch) = (in_this.contains(diagnostic), in_bare.contains(diagnostic));
            let finding = Finding { diagnostic: diagnostic.clone(), in_this_launch, in_bare_launch };
            findings.extend((!findings.contains(&finding)).then_some(finding));
        }
        findings.sort_by_key(|finding| !finding.diagnostic.is_failure());
        let shells = shell_layer(&this).map(|layer| layer.known_details().shells).unwrap_or_default();
        Ok(Checkup { shells, probe_failed: has_failed(&this) || bare.as_ref().is_some_and(has_failed), findings })
    }

    pub(super) fn bare(&self, settings: Option<Settings>) -> Result<Rig> {
        let kept = self.0.launch().iter().filter(|(name, _)| is_listed(BARE_NAMES, name));
        let bare = Builder::like(self).launch(kept.chain([("PATH".as_ref(), BARE_PATH.as_ref())])).build()?;
        bare.replace_settings(settings);
        Ok(bare)
    }
}

fn shell_layer(environment: &Environment) -> Option<&Layer> {
    environment.layers.iter().find(|layer| layer.name == Layer::SHELL)
}

fn has_failed(environment: &Environment) -> bool {
    shell_layer(environment).is_some_and(Layer::has_failed)
}

fn denied_path(environment: &Environment) -> Option<Diagnostic> {
    let pattern = first_match(&environment.settings.shell.deny, "PATH".as_ref())?.as_str();
    let message = format!("the deny pattern `{pattern}` removes PATH, so programs will not find other programs");
    Some(Diagnostic::warning("path-denied", message).with_fix("Narrow that pattern in the setting `shell.deny`"))
}

/// `of_bare` is a bare launch's PATH.
fn problems(environment: &Environment, of_bare: &[PathEntry]) -> Vec<Diagnostic> {
    let mut found = environment.diagnostics.clone();
    let dotenv = environment.layers.iter().filter(|layer| layer.name == Layer::DOTENV);
    found.extend(dotenv.flat_map(|layer| crate::project::dotenv::siblings::findings(layer, &environment.vars)));
    if !has_failed(environment) {
        found.extend(environment.layers.iter().flat_map(|layer| layer.details().findings));
        found.extend(unwatched_values(environment));
        for entry in environment.explain_path() {
            // A launch from a terminal has inherited the entry, and the bare one knows which line adds it.
            let added = of_bare.iter().find(|it| it.folder == entry.folder && entry.origin.layer == LAUNCH);
            found.extend(entry_problem(added.unwrap_or(&entry)));
        }
        found.extend(ignored_library_paths(environment));
    }
    found
}

/// Toolkits such as CUDA, ROS and Oracle's client find their libraries by these.
fn ignored_library_paths(environment: &Environment) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for name in LIBRARY_PATHS {
        let mut causes = environment.explain(name).into_iter();
        let Some(cause) = causes.find(|it| it.effect == Effect::Denied && it.origin.layer == Layer::SHELL) else {
            continue;
        };
        if first_match(&environment.settings.shell.deny, name.as_ref()).is_some() {
            continue;
        }
        let place = cause.origin.location.map_or_else(|| "a start-up file".to_owned(), |place| place.to_string());
        let message =
            format!("{place} sets {name}, which is not handed on, since it changes how every program is loaded");
        let fix = format!(
            "If your tools need it, run `envrig config set shell.pass {name}`, or add `--pass {name}` to one call"
        );
        found.push(Diagnostic::warning("library-path-ignored", message).with_fix(fix));
    }
    found
}

/// A finding for each program whose inputs are unknown, with the names that depend on it.
fn unwatched_values(environment: &Environment) -> Vec<Diagnostic> {
    let mut by_program: BTreeMap<OsString, BTreeSet<String>> = BTreeMap::new();
    // A layer that is checked every minute needs no advice.
    let is_seldom_checked =
        |layer: &&Layer| layer.record().is_some_and(|it| it.checks.may_pester || it.checks.has_left_a_process());
    for (name, program) in
        environment.layers.iter().filter(is_seldom_checked).flat_map(|layer| layer.details().unwatched)
    {
        if environment.unwatched_programs(&name).contains(&program) {
            by_program.entry(program).or_default().insert(shown(name));
        }
    }
    let finding = |(program, names): (OsString, BTreeSet<String>)| {
        let message = format!(
            "envrig cannot see what {} reads, and seldom checks it, so a change there may be slow to show in {}",
            shown(program),
            Vec::from_iter(names).join(", ")
        );
        let fix = "Add its files to the setting `cache.watch`, or run `envrig reload` after a change";
        Diagnostic::warning("value-unwatched", message).with_fix(fix)
    };
    by_program.into_iter().map(finding).collect()
}

fn entry_problem(entry: &PathEntry) -> Option<Diagnostic> {
    let (folder, origin) = (&entry.folder, &entry.origin);
    let place = origin.caller.as_ref().or(origin.location.as_ref());
    let from = place.map_or_else(|| format!("the {}", origin.layer), ToString::to_string);
    let or_inherited = |fix| match origin.layer == LAUNCH {
        true => "No start-up file adds it now. Open a new terminal, or mend the program that started envrig",
        false => fix,
    };
    if folder.is_relative() {
        let entry = if folder.as_os_str().is_empty() {
            "an empty entry".to_owned()
        } else {
            format!("the relative entry {}", shown(folder))
        };
        let message = format!("PATH has {entry}, from {from}, so any folder that you work in can supply programs");
        let fix = "Remove it, or make it absolute. A stray `:`, an unset variable and a quoted `~` all cause this";
        return Some(Diagnostic::warning("path-entry-relative", message).with_fix(or_inherited(fix)));
    }
    // The system's own files list folders that few machines have, and the user cannot mend that.
    let is_systems = place.is_some_and(|place| place.file.starts_with("/etc"));
    let message = format!("PATH has {}, from {from}, but there is no such folder", shown(folder));
    let missing = Diagnostic::warning("path-entry-missing", message)
        .with_fix(or_inherited("Correct the path, install the tool, or remove the entry"));
    (!is_systems && !folder.is_dir()).then_some(missing)
}

/// Folders that this launch has only by inheritance: the usual cause of "it works in my terminal".
fn only_inherited(this: &Environment, bare: &Environment) -> Option<Diagnostic> {
    let real = |entry: &PathEntry| entry.folder.canonicalize().ok();
    let of_bare: Vec<PathBuf> = bare.explain_path().iter().filter_map(real).collect();
    let is_lost = |entry: &PathEntry| {
        entry.origin.layer == LAUNCH
            && entry.folder.is_absolute()
            && real(entry).is_some_and(|folder| !of_bare.contains(&folder))
    };
    let lost: Vec<String> = this.explain_path().into_iter().filter(is_lost).map(|entry| shown(entry.folder)).collect();
    let message =
        format!("no start-up file of a login shell adds {} to PATH; this launch only inherited that", lost.join(", "));
    let fix = "If apps need the programs there, add the folder in your shell's start-up file";
    (!lost.is_empty()).then(|| Diagnostic::warning("path-entry-only-inherited", message).with_fix(fix))
}

fn unsafe_folder(folder: &Path) -> Option<Diagnostic> {
    if crate::sys::sandbox::refuses_to_write(folder) {
        let message =
            format!("a sandbox keeps envrig from writing to {}, so it can only read the cache", shown(folder));
        return Some(
            Diagnostic::warning("sandboxed", message).with_fix("Run `envrig env` outside the sandbox to fill it"),
        );
    }
    let was_open = PrivateFolder::open(folder).err().filter(|error| error.kind() != io::ErrorKind::NotFound);
    let usable = PrivateFolder::create(folder).and_then(|own| tempfile::tempfile_in(own.path()));
    let (problem, fix) = match (usable, was_open) {
        (Err(why), _) => (
            format!("is not used: {why}"),
            "Remove it, or point XDG_RUNTIME_DIR or XDG_CACHE_HOME at a folder of your own",
        ),
        (Ok(_), Some(why)) => (format!("was unsafe: {why}"), "It is closed now. Check what opened it"),
        (Ok(_), None) => return None,
    };
    Some(
        Diagnostic::warning("cache-folder-unsafe", format!("the cache folder {} {problem}", shown(folder)))
            .with_fix(fix),
    )
}
