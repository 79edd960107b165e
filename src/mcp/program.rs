//! The path by which a client is to start envrig. It must still be there next month.

use std::path::{Path, PathBuf};
use std::{fs, io};

use envrig::Environment;

/// Folders by these names hold what npx, pnpm dlx, bunx, uvx, pipx run and their kin have fetched for one run.
const PASSING: &[&str] = &[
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
const CACHE_VARIABLES: &[&str] =
    &["XDG_CACHE_HOME", "UV_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE", "BUN_INSTALL_CACHE_DIR", "DENO_DIR"];

pub struct Program {
    pub path: String,
    /// The running file, if it may vanish and is to be copied to `path`.
    pub copy_of: Option<PathBuf>,
}

impl Program {
    pub fn choose(terminal: &Environment, home: &Path) -> io::Result<Self> {
        let running = std::env::current_exe()?;
        let (path, copy_of) = if may_vanish(&running, terminal) {
            (own_folder(terminal, home).join(format!("envrig{}", std::env::consts::EXE_SUFFIX)), Some(running))
        } else {
            (link_on_path(&running, terminal).unwrap_or(running), None)
        };
        let path = path.into_os_string().into_string().map_err(|_| io::Error::other("its path is not UTF-8"))?;
        Ok(Self { path, copy_of })
    }

    /// Makes the copy, if one is needed. A server that runs the earlier copy goes on with that.
    pub fn install(&self) -> io::Result<()> {
        let (Some(running), Some(folder)) = (&self.copy_of, Path::new(&self.path).parent()) else { return Ok(()) };
        if fs::read(&self.path).ok() == Some(fs::read(running)?) {
            return Ok(());
        }
        fs::create_dir_all(folder)?;
        let partial = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(running, &partial)?;
        partial.persist(&self.path).map_err(|failure| failure.error)
    }
}

pub fn may_vanish(file: &Path, terminal: &Environment) -> bool {
    let is_passing =
        |name: &str| PASSING.iter().any(|it| it.strip_suffix('*').map_or(name == *it, |start| name.starts_with(start)));
    let mut caches = CACHE_VARIABLES.iter().filter_map(|name| fs::canonicalize(terminal.get(name)?).ok());
    let real = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    file.iter().any(|name| is_passing(&name.to_string_lossy())) || caches.any(|cache| real.starts_with(cache))
}

/// Homebrew and Nix keep each version in a folder of its own. The link on PATH outlives an upgrade.
fn link_on_path(running: &Path, terminal: &Environment) -> Option<PathBuf> {
    let real = fs::canonicalize(running).ok()?;
    let mut files = terminal.which("envrig").programs.into_iter().map(|program| program.file);
    files.find(|file| {
        file.is_symlink() && fs::canonicalize(file).is_ok_and(|it| it == real) && !may_vanish(file, terminal)
    })
}

fn own_folder(terminal: &Environment, home: &Path) -> PathBuf {
    let (variable, usual) =
        if cfg!(windows) { ("LOCALAPPDATA", r"AppData\Local") } else { ("XDG_DATA_HOME", ".local/share") };
    let data = terminal.get(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    data.unwrap_or_else(|| home.join(usual)).join("envrig").join("bin")
}
