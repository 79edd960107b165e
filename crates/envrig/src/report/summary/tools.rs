//! Which file each tool is, and where and with what it is asked for its version.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::system;
use super::versions::Asker;
use crate::cache::layer::{self, Layer};
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::resolve::environment::Environment;
use crate::sys::paths::canonical;
use crate::sys::{clock, lookup};

/// Asking for a version must not install one.
const NO_DOWNLOADS: [(&str, &str); 6] = [
    ("COREPACK_ENABLE_NETWORK", "0"),
    ("GOPROXY", "off"),
    ("MISE_AUTO_INSTALL", "0"),
    ("MISE_NOT_FOUND_AUTO_INSTALL", "0"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("UV_PYTHON_DOWNLOADS", "never"),
];

pub(super) struct Tools<'a> {
    environment: &'a Environment,
    launch: &'a Vars,
    home: &'a Path,
    /// Nothing in this folder may run.
    foreign: Option<&'a Path>,
    /// In an allowed project: what changes with its version files.
    allowed: Option<u64>,
    entries: Vec<PathBuf>,
}

impl<'a> Tools<'a> {
    pub fn new(environment: &'a Environment, launch: &'a Vars, home: &'a Path, allowed: Option<u64>) -> Self {
        let foreign = project_root(&environment.folder, home).filter(|_| allowed.is_none());
        let mut entries = path_list::entries(&environment.vars);
        if allowed.is_none() {
            entries.retain(|entry| entry.is_absolute() && !entry.ends_with("node_modules/.bin"));
        }
        let real = entries.into_iter().filter_map(|entry| canonical(environment.folder.join(entry)).ok());
        let entries = real.filter(|entry| foreign.is_none_or(|root| !entry.starts_with(root))).collect();
        Self { environment, launch, home, foreign, allowed, entries }
    }

    pub fn may_run(&self, file: &Path) -> bool {
        !self.foreign.is_some_and(|root| canonical(file).is_ok_and(|real| real.starts_with(root)))
    }

    /// The file for each name that has one.
    pub fn find<'n>(&self, names: &[&'n str]) -> Vec<(&'n str, PathBuf)> {
        let extensions = self.environment.vars().filter(|(name, _)| name.eq_ignore_ascii_case("PATHEXT"));
        let mut search = Vars::from_iter(extensions);
        search.set("PATH", path_list::join(&self.entries));
        let is_usable = |file: &PathBuf| {
            lookup::is_executable(file) && self.may_run(file) && !system::is_install_stub(Path::new("/"), file)
        };
        let find = |name: &str| lookup::candidates(name.as_ref(), &search, self.home).find(is_usable);
        names.iter().filter_map(|name| Some((*name, find(name)?))).collect()
    }
}

impl Asker for Tools<'_> {
    fn folder(&self) -> &Path {
        if self.allowed.is_some() { &self.environment.folder } else { self.home }
    }

    fn env(&self) -> Vars {
        let mut env = self.environment.vars.clone();
        if self.allowed.is_none() {
            // Not the project's variables: NODE_OPTIONS and the like would run its code.
            let layers = self.environment.layers.iter().filter(|it| [Layer::SHELL, Layer::DENY].contains(&it.name()));
            env = layer::fold(self.launch, &layers.cloned().collect::<Vec<_>>());
            env.set("PATH", path_list::join(&self.entries));
        }
        // The language of the answer must not follow the launcher's.
        for (name, value) in NO_DOWNLOADS.into_iter().chain([("LC_ALL", "C")]) {
            env.set(name, value);
        }
        env
    }

    fn choice(&self) -> u64 {
        let Some(files) = self.allowed else { return 0 };
        let chooses = |name| bytes::of(name).ends_with(b"_VERSION") || is_listed("RUSTUP_TOOLCHAIN GOTOOLCHAIN", name);
        let chosen = self.environment.vars().filter(|&(name, _)| chooses(name)).map(|(_, value)| value);
        chosen.chain([self.folder().as_os_str()]).fold(files, |all, part| xxh3_64_with_seed(bytes::of(part), all))
    }

    fn stamp(&self) -> u64 {
        let of_the_project = self.environment.layers.iter().skip(1).filter(|_| self.allowed.is_some());
        of_the_project.filter_map(Layer::computed_at).fold(0, |all, time| all.rotate_left(7) ^ clock::nanoseconds(time))
    }
}

/// The outermost repository around the folder, else the folder. Never the home folder or one of the system's.
fn project_root<'a>(folder: &'a Path, home: &Path) -> Option<&'a Path> {
    let home = canonical(home).unwrap_or_else(|_| home.to_owned());
    let can_be_one = |candidate: &&Path| {
        !home.starts_with(candidate)
            && !["/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"]
                .iter()
                .any(|it| Path::new(it).starts_with(candidate))
    };
    let candidates = || folder.ancestors().take_while(can_be_one);
    candidates().filter(|candidate| candidate.join(".git").exists()).last().or(candidates().next())
}
