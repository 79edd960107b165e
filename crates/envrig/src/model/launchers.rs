//! Programs that start other programs, and leave variables of their own in the environment.
//!
//! Some of those harm any other program, and are removed from the launch. The others are meant for the command, and are
//! only kept from start-up files and providers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};

const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

struct Launcher {
    name: &'static str,
    /// Any of these shows that it is there.
    signs: &'static [&'static str],
    effect: Effect,
}

enum Effect {
    /// Takes its doing out of the launch.
    Undo(fn(&mut Vars)),
    /// The names that only the command gets.
    ForTheCommand(&'static str),
}

const LAUNCHERS: &[Launcher] = &[
    Launcher { name: "AppImage", signs: &["APPDIR"], effect: Effect::Undo(scrub_appimage) },
    Launcher { name: "Snap", signs: &["SNAP_NAME"], effect: Effect::Undo(scrub_snap) },
    Launcher {
        name: "PyInstaller",
        signs: &["_PYI_APPLICATION_HOME_DIR", "_PYI_ARCHIVE_FILE", "_MEIPASS2", "LD_LIBRARY_PATH"],
        effect: Effect::Undo(scrub_pyinstaller),
    },
    Launcher { name: "uvx and pipx", signs: &["PATH"], effect: Effect::Undo(put_a_tools_python_last) },
    Launcher {
        name: "git",
        signs: &["GIT_EXEC_PATH", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"],
        effect: Effect::ForTheCommand(
            "GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_COMMON_DIR GIT_OBJECT_DIRECTORY \
             GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_NAMESPACE GIT_SHALLOW_FILE GIT_GRAFT_FILE \
             GIT_CONFIG_PARAMETERS GIT_EXEC_PATH GIT_EDITOR GIT_AUTHOR_* GIT_REFLOG_ACTION GIT_PUSH_*",
        ),
    },
    Launcher {
        name: "the package manager",
        signs: &["npm_execpath", "npm_config_user_agent", "npm_lifecycle_event"],
        effect: Effect::ForTheCommand(
            "npm_* NODE INIT_CWD PROJECT_CWD BERRY_BIN_FOLDER PNPM_SCRIPT_SRC_DIR PNPM_PACKAGE_NAME COREPACK_ROOT",
        ),
    },
    Launcher {
        name: "Bundler",
        signs: &["BUNDLER_VERSION"],
        effect: Effect::ForTheCommand("BUNDLER_* BUNDLE_BIN_PATH BUNDLE_GEMFILE RUBYOPT RUBYLIB"),
    },
    Launcher {
        name: "Cargo",
        signs: &["CARGO_MANIFEST_DIR"],
        effect: Effect::ForTheCommand(
            "CARGO CARGO_MANIFEST_* CARGO_PKG_* CARGO_MAKEFLAGS OUT_DIR RUSTUP_TOOLCHAIN* RUST_RECURSION_COUNT",
        ),
    },
    Launcher {
        name: "make",
        signs: &["MAKELEVEL"],
        effect: Effect::ForTheCommand("MAKELEVEL MAKEFLAGS MFLAGS MAKEOVERRIDES MAKE_TERMOUT MAKE_TERMERR"),
    },
    Launcher {
        name: "Electron",
        signs: &["ELECTRON_RUN_AS_NODE"],
        effect: Effect::ForTheCommand("ELECTRON_RUN_AS_NODE"),
    },
];

fn present(env: &Vars) -> impl Iterator<Item = &'static Launcher> {
    LAUNCHERS.iter().filter(|launcher| launcher.signs.iter().any(|sign| env.get(sign).is_some()))
}

/// Removes what launchers have added that harms other programs.
pub(crate) fn undo(env: &mut Vars) {
    for launcher in present(&env.clone()) {
        if let Effect::Undo(undo) = launcher.effect {
            undo(env);
        }
    }
}

/// The launcher that has set `name` in `env` for the command alone.
pub(crate) fn owner_of(name: &OsStr, env: &Vars) -> Option<&'static str> {
    env.get(name)?;
    let owns = |it: &&Launcher| matches!(it.effect, Effect::ForTheCommand(names) if is_listed(names, name));
    present(env).find(owns).map(|launcher| launcher.name)
}

/// What start-up files and providers get of `env`.
pub(crate) fn without_their_variables(env: &Vars) -> Vars {
    let mut rest = env.clone();
    for launcher in present(env) {
        if let Effect::ForTheCommand(names) = launcher.effect {
            rest.retain(|name, _| !is_listed(names, name));
        }
    }
    rest
}

/// PyInstaller puts the bundle's libraries ahead of the user's, and points toolkits at its own copies.
fn scrub_pyinstaller(env: &mut Vars) {
    let libraries = env.get("LD_LIBRARY_PATH").and_then(|list| path_list::split(list).into_iter().next());
    let beside_it = env.folder("_PYI_ARCHIVE_FILE").and_then(Path::parent);
    let is_the_bundle = |folder: &PathBuf| {
        bytes::file_name(bytes::of(folder)).starts_with(b"_MEI")
            || beside_it.is_some_and(|app| folder == app || *folder == app.join("_internal"))
    };
    let unpacked = ["_PYI_APPLICATION_HOME_DIR", "_MEIPASS2"].iter().filter_map(|name| env.folder(name));
    let mut roots: Vec<PathBuf> = unpacked.map(PathBuf::from).chain(libraries.filter(is_the_bundle)).collect();
    roots.retain(|root| root.parent().is_some() && env.folder("HOME").is_none_or(|home| !home.starts_with(root)));
    if roots.is_empty() {
        return;
    }
    env.retain(|name, _| !is_listed("_PYI_* _MEIPASS2 LD_LIBRARY_PATH_ORIG", name));
    remove_entries(env, |entry| roots.iter().any(|root| entry.starts_with(root)));
}

/// These run a tool in a virtualenv of its own, whose Python is not the user's. The tool's programs stay on PATH.
fn put_a_tools_python_last(env: &mut Vars) {
    const HOLDERS: [&str; 5] = ["archive-v0", "uv/tools", "pipx", "pipx/venvs", "pipx/.cache"];
    let may_have_one = |path: &[u8]| ["archive-v0", "uv", "pipx"].iter().any(|name| path.contains_str(name));
    // `uv run` activates what the user has asked for.
    if !env.get("PATH").map(bytes::of).is_some_and(may_have_one) || env.get("UV_RUN_RECURSION_DEPTH").is_some() {
        return;
    }
    let is_private = |entry: &PathBuf| {
        let root = entry.parent().filter(|root| env.folder("VIRTUAL_ENV") != Some(root));
        root.and_then(Path::parent).is_some_and(|holder| HOLDERS.iter().any(|name| holder.ends_with(name)))
    };
    let (private, others): (Vec<_>, Vec<_>) = path_list::entries(env).into_iter().partition(is_private);
    if !private.is_empty() {
        env.set("PATH", path_list::join(others.iter().chain(&private)));
    }
}

/// Removes what an AppImage's runtime added: it points other programs at the image's own libraries.
fn scrub_appimage(env: &mut Vars) {
    // `APPDIR` alone is a name that anyone might use.
    let Some(mount) = env.folder("APPDIR").filter(|mount| mount.parent().is_some()).map(Path::to_owned) else { return };
    if env.get("APPIMAGE").is_none() && !bytes::of(&mount).contains_str("/.mount_") {
        return;
    }
    for own in ["APPIMAGE", "APPDIR", "ARGV0", "OWD"] {
        env.remove(own);
    }
    env.retain(|name, _| !bytes::of(name).starts_with(b"APPIMAGE_"));
    remove_entries(env, |entry| entry.starts_with(&mount));
}

/// Removes what a classic Snap's launcher added. A confined one has a home of its own, and needs all of it.
fn scrub_snap(env: &mut Vars) {
    let Some(name) = env.non_empty("SNAP_NAME").map(ToOwned::to_owned) else { return };
    let own = ["SNAP", "SNAP_USER_DATA", "SNAP_USER_COMMON", "SNAP_DATA", "SNAP_COMMON"];
    let roots: Vec<PathBuf> = own
        .iter()
        .filter_map(|name| env.folder(name))
        .filter(|root| root.parent().is_some())
        .map(Path::to_owned)
        .collect();
    if env.folder("SNAP").is_none()
        || env.folder("HOME").is_some_and(|home| roots.iter().any(|root| home.starts_with(root)))
    {
        return;
    }
    // The user's own JAVA_HOME may lie in another snap.
    let is_its_base = |snap: &[u8]| {
        ["core", "gnome-", "gtk-common-themes", "kf5-", "kf6-"].iter().any(|base| snap.starts_with_str(base))
    };
    remove_entries(env, |entry| {
        let snap = entry.strip_prefix("/snap").ok().and_then(|rest| rest.iter().next());
        roots.iter().any(|root| entry.starts_with(root))
            || entry.starts_with("/var/lib/snapd/lib")
            || snap.is_some_and(|snap| snap == name || is_its_base(bytes::of(snap)))
    });
    // VS Code's launcher keeps the values that it replaces.
    for (saved, value) in env.clone().iter() {
        if let Some(name) = bytes::of(saved).strip_suffix(b"_VSCODE_SNAP_ORIG") {
            env.put(bytes::os(name), (!value.is_empty()).then_some(value));
            env.remove(saved);
        }
    }
    env.retain(|name, _| name != "SNAP" && !bytes::of(name).starts_with(b"SNAP_"));
}

/// Takes entries out of every list, and removes each variable that is left with none.
fn remove_entries(env: &mut Vars, is_hosts: impl Fn(&Path) -> bool) {
    env.retain(|_, value| {
        let is_hosts = |entry: &&[u8]| is_hosts(&bytes::path(*entry));
        let entries: Vec<&[u8]> = bytes::of(value).split_str(SEPARATOR).collect();
        if !entries.iter().any(is_hosts) {
            return true;
        }
        // A launcher writes `$APPDIR/lib:$OLD`, which leaves an empty entry where there was no old value.
        let kept: Vec<&[u8]> = entries.into_iter().filter(|entry| !is_hosts(entry) && !entry.is_empty()).collect();
        *value = bytes::os(kept.join(SEPARATOR.as_bytes()));
        !value.is_empty()
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_appimages_own_entries_go_and_the_users_stay() {
        let mut env = Vars::from_iter([
            ("APPIMAGE", "/x/App.AppImage"),
            ("APPDIR", "/tmp/.mount_App"),
            ("PATH", "/tmp/.mount_App/usr/bin:/usr/bin:/tmp/.mount_Apple"),
            ("PYTHONPATH", "/tmp/.mount_App/py:"),
            ("URL", "http://host::1"),
        ]);
        scrub_appimage(&mut env);
        assert_eq!(env, Vars::from_iter([("PATH", "/usr/bin:/tmp/.mount_Apple"), ("URL", "http://host::1")]));
    }

    #[test]
    fn pyinstaller_gives_the_users_libraries_back() {
        for (bundle, sign) in
            [("/tmp/_MEIa1", "_PYI_APPLICATION_HOME_DIR"), ("/opt/app/_internal", "_PYI_ARCHIVE_FILE")]
        {
            let libraries = format!("{bundle}:/own");
            let value = if sign == "_PYI_ARCHIVE_FILE" { "/opt/app/app" } else { bundle };
            let mut env =
                Vars::from_iter([(sign, value), ("LD_LIBRARY_PATH", &libraries), ("LD_LIBRARY_PATH_ORIG", "/own")]);
            undo(&mut env);
            assert_eq!(env, Vars::from_iter([("LD_LIBRARY_PATH", "/own")]));
            undo(&mut env);
            assert_eq!(env.get("LD_LIBRARY_PATH").unwrap(), "/own");
        }
    }

    #[test]
    fn appdir_without_an_appimage_is_left_alone() {
        let wanted = Vars::from_iter([("APPDIR", "/srv/app"), ("PATH", "/srv/app/bin")]);
        let mut env = wanted.clone();
        scrub_appimage(&mut env);
        assert_eq!(env, wanted);
    }
}
