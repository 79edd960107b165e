//! The path by which a client is to start envrig. It must still be there next month.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use super::User;
use crate::output::{Failure, text};

/// Folders by these names hold one project's packages, or what a package runner has fetched for one run.
const PASSING: &[&str] = &[
    "node_modules",
    "site-packages",
    "_npx",
    "dlx",
    "dlx-*",
    "xfs-*",
    "bunx-*",
    "archive-v*",
    "environments-v*",
    "fnm_multishells",
    ".cache",
    "Caches",
    "cache",
    "Cache",
    "npm-cache",
    "pnpm-cache",
];
/// A folder that holds one of these is a virtualenv, a conda environment or a build folder.
const MARKS: &[&str] = &["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
const CACHE_VARIABLES: &[&str] =
    &["XDG_CACHE_HOME", "UV_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE", "BUN_INSTALL_CACHE_DIR", "DENO_DIR"];

pub struct Program {
    pub path: String,
    /// `path` is envrig's own copy of the running file.
    pub is_a_copy: bool,
    running: PathBuf,
    copy: PathBuf,
}

impl Program {
    pub fn choose(user: &User) -> Result<Self, Failure> {
        let failed = |why: &dyn std::fmt::Display| Failure::new(format!("cannot name envrig itself: {why}"));
        let running = std::env::current_exe().and_then(fs::canonicalize).map_err(|error| failed(&error))?;
        let (installed, copy) = (installed(&running, user), own_copy(user));
        let is_a_copy = installed.is_none();
        let path = installed.unwrap_or_else(|| copy.clone()).into_os_string();
        Ok(Self { path: path.into_string().map_err(|_| failed(&"its path is not UTF-8"))?, is_a_copy, running, copy })
    }

    /// Makes the copy if one is needed.
    pub fn install(&self) -> Result<(), String> {
        if self.is_a_copy && !self.copy.exists() { self.write_copy() } else { Ok(()) }
    }

    /// Replaces an earlier copy, unless that is a newer envrig. Servers that run it go on with the old file.
    pub fn update_copy(&self) -> Result<(), String> {
        let Ok(old) = fs::read(&self.copy) else { return Ok(()) };
        let is_current = fs::read(&self.running).is_ok_and(|running| running == old);
        if is_current || version_of(&self.copy) > numbers(env!("CARGO_PKG_VERSION")) {
            return Ok(());
        }
        self.write_copy()
    }

    fn write_copy(&self) -> Result<(), String> {
        copy(&self.running, &self.copy)
            .map_err(|error| format!("cannot copy envrig to {}: {error}", text::plain(&self.copy)))
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    super::replace::create_folders(folder)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &partial)?;
    // Windows lets a running program be renamed, but neither replaced nor removed. A later call removes it.
    if cfg!(windows) && to.exists() {
        let earlier = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        earlier
            .filter(|file| file.extension().is_some_and(|it| it == "old"))
            .for_each(|file| _ = fs::remove_file(file));
        fs::rename(to, to.with_extension(format!("{}.old", std::process::id())))?;
    }
    partial.persist(to).map_err(|failure| failure.error)
}

fn version_of(program: &Path) -> Vec<u64> {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output();
    output.map(|output| numbers(&String::from_utf8_lossy(&output.stdout))).unwrap_or_default()
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(|it: char| !it.is_ascii_digit()).filter_map(|part| part.parse().ok()).take(3).collect()
}

/// Whether removing a project, a cache or one version of a tool would take this file along.
pub fn may_vanish(file: &Path, user: &User) -> bool {
    if file == own_copy(user) {
        return false;
    }
    let is_passing = |name: &str| {
        let is_a_version = name.strip_prefix('v').unwrap_or(name).starts_with(|it: char| it.is_ascii_digit());
        is_a_version && name.contains('.')
            || PASSING.iter().any(|it| it.strip_suffix('*').map_or(name == *it, |start| name.starts_with(start)))
    };
    let caches: Vec<PathBuf> = CACHE_VARIABLES.iter().filter_map(|name| user.folder(name)).collect();
    let is_temporary = |folder: &Path| folder == std::env::temp_dir() || folder == Path::new("/nix/store");
    let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != user.home);
    folders.any(|folder| {
        is_passing(&folder.file_name().unwrap_or_default().to_string_lossy())
            || is_temporary(folder)
            || caches.iter().any(|cache| cache == folder)
            || MARKS.iter().any(|mark| folder.join(mark).exists())
    })
}

/// Its name on the terminal's PATH, if that lasts. Homebrew, Nix and pipx keep a link there across upgrades.
fn installed(running: &Path, user: &User) -> Option<PathBuf> {
    let is_a_build = running.ancestors().any(|it| it.join("CACHEDIR.TAG").exists() && !it.join("pyvenv.cfg").exists());
    let is_a_projects = running.iter().any(|name| name == "node_modules");
    let mut files = user.terminal.as_ref()?.which("envrig").programs.into_iter().map(|program| program.file);
    let found = files.find(|file| fs::canonicalize(file).is_ok_and(|it| it == running) && !may_vanish(file, user));
    found.filter(|file| file.is_absolute() && !is_a_build && !is_a_projects)
}

/// Where envrig keeps the files that other programs' configs name.
pub fn own_folder(user: &User) -> PathBuf {
    let (variable, usual) =
        if cfg!(windows) { ("LOCALAPPDATA", r"AppData\Local") } else { ("XDG_DATA_HOME", ".local/share") };
    user.folder(variable).unwrap_or_else(|| user.home.join(usual)).join("envrig")
}

fn own_copy(user: &User) -> PathBuf {
    own_folder(user).join("bin").join(format!("envrig{}", std::env::consts::EXE_SUFFIX))
}
