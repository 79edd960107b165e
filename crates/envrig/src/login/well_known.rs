//! Folders where installers put tools, for when the start-up files miss them or fail.

use std::fs;
use std::path::{Path, PathBuf};

use crate::inputs::{Dependencies, Dependency};
use crate::model::vars::Vars;
use crate::sys::text;

/// The variable that moves a tool's root, the root's default under the home folder, and the folder within it.
const IN_HOME: &[(&str, &str, &str)] = &[
    ("", ".local", "bin"),
    ("CARGO_HOME", ".cargo", "bin"),
    ("VOLTA_HOME", ".volta", "bin"),
    ("ASDF_DATA_DIR", ".asdf", "shims"),
    ("MISE_DATA_DIR", ".local/share/mise", "shims"),
    ("PYENV_ROOT", ".pyenv", "shims"),
    ("PYENV_ROOT", ".pyenv", "bin"),
    ("BUN_INSTALL", ".bun", "bin"),
    ("GOPATH", "go", "bin"),
    ("", ".nix-profile", "bin"),
    ("", ".local/share/flatpak", "exports/bin"),
];

/// Homebrew on Apple silicon, MacPorts, and Homebrew on Intel.
const ON_MACOS: &[&str] =
    &["/opt/homebrew/bin", "/opt/homebrew/sbin", "/opt/local/bin", "/usr/local/bin", "/usr/local/sbin"];
const ELSEWHERE: &[&str] = &["/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin"];

const SYSTEM_WIDE: &[&str] = &[
    "/usr/local/go/bin",
    "/nix/var/nix/profiles/default/bin",
    "/run/current-system/sw/bin",
    "/snap/bin",
    "/var/lib/flatpak/exports/bin",
];

/// The well-known folders that exist. What the answer depends on goes into `dependencies`.
pub(crate) fn folders(env: &Vars, home: &Path, dependencies: &mut Dependencies) -> Vec<PathBuf> {
    let nvm = nvm_default(&env.folder_or("NVM_DIR", home, ".nvm"), dependencies);
    let in_home = IN_HOME.iter().map(|(variable, default, within)| env.folder_or(variable, home, default).join(within));
    let package_managers = if crate::sys::macos::applies(env) { ON_MACOS } else { ELSEWHERE };
    let all = nvm.into_iter().chain(package_managers.iter().map(PathBuf::from));
    let all = all.chain(in_home).chain(SYSTEM_WIDE.iter().map(PathBuf::from));
    all.inspect(|folder| dependencies.add(Dependency::kind(folder))).filter(|folder| folder.is_dir()).collect()
}

/// The newest installed Node that nvm's `default` alias allows.
pub(super) fn nvm_default(root: &Path, dependencies: &mut Dependencies) -> Option<PathBuf> {
    let mut read_alias = |name: &String| {
        let file = root.join("alias").join(name);
        dependencies.add(Dependency::content(&file));
        let text = String::from_utf8(text::read_limited(&file, 1 << 20).ok()?).ok()?;
        Some(text.lines().next()?.trim().to_owned())
    };
    let default = read_alias(&"default".to_owned())?;
    // An alias may name another, as `lts/*` does, and may loop.
    let wanted = std::iter::successors(Some(default), read_alias).take(8).last()?;
    let wanted = if ["node", "stable"].contains(&wanted.as_str()) { Vec::new() } else { version(&wanted)? };
    let installed = root.join("versions/node");
    dependencies.add(Dependency::listing(&installed));
    let names = fs::read_dir(&installed).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let allowed = names.filter_map(|name| Some((version(&name).filter(|found| found.starts_with(&wanted))?, name)));
    allowed.max().map(|(_, name)| installed.join(name).join("bin"))
}

fn version(text: &str) -> Option<Vec<u64>> {
    text.trim_start_matches('v').split('.').map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvms_default_follows_aliases_to_the_newest_match() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["alias/lts", "versions/node/v20.9.0", "versions/node/v20.11.1", "versions/node/v200.0.0"] {
            fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        fs::write(root.path().join("alias/lts/*"), "lts/iron\n").unwrap();
        fs::write(root.path().join("alias/lts/iron"), "v20.9.0\n").unwrap();
        for (alias, wanted) in [
            ("20", Some("v20.11.1")),
            ("lts/*", Some("v20.9.0")),
            ("node", Some("v200.0.0")),
            ("system", None),
            ("default", None),
            ("18", None),
        ] {
            fs::write(root.path().join("alias/default"), alias).unwrap();
            let wanted = wanted.map(|name| root.path().join("versions/node").join(name).join("bin"));
            assert_eq!(nvm_default(root.path(), &mut Dependencies::default()), wanted, "{alias}");
        }
    }
}
