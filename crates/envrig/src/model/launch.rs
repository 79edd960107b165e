//! The environment that the host was started with, and what in it deserves special care.

use std::path::Path;

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::vars::Vars;
use std::path::PathBuf;

/// Each variable that marks an activated environment, with the names that belong to it.
const ACTIVATIONS: &[(&str, &[&str])] = &[
    ("VIRTUAL_ENV", &["VIRTUAL_ENV_PROMPT"]),
    ("CONDA_PREFIX", &["CONDA_DEFAULT_ENV", "CONDA_SHLVL", "CONDA_PROMPT_MODIFIER", "CONDA_PREFIX_1"]),
    ("NVM_BIN", &["NVM_INC"]),
];

/// Removes what an AppImage's runtime added: it points other programs at the image's own libraries.
pub(crate) fn scrub_appimage(env: &mut Vars) {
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
pub(crate) fn scrub_snap(env: &mut Vars) {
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
        let entries: Vec<&[u8]> = bytes::of(value).split_str(":").collect();
        if !entries.iter().any(is_hosts) {
            return true;
        }
        // A launcher writes `$APPDIR/lib:$OLD`, which leaves an empty entry where there was no old value.
        let kept: Vec<&[u8]> = entries.into_iter().filter(|entry| !is_hosts(entry) && !entry.is_empty()).collect();
        *value = bytes::os(kept.join(&b':'));
        !value.is_empty()
    });
}

/// The names that belong to an environment that the caller activated.
pub(crate) fn activated_names(launch: &Vars) -> impl Iterator<Item = &'static str> {
    let active = ACTIVATIONS.iter().filter(|(name, _)| launch.non_empty(name).is_some());
    active.flat_map(|(name, companions)| std::iter::once(name).chain(*companions)).copied()
}

/// Every name that [`activated_names`] looks at.
pub(crate) fn activation_markers() -> impl Iterator<Item = &'static str> {
    ACTIVATIONS.iter().map(|(name, _)| *name)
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
    fn appdir_without_an_appimage_is_left_alone() {
        let wanted = Vars::from_iter([("APPDIR", "/srv/app"), ("PATH", "/srv/app/bin")]);
        let mut env = wanted.clone();
        scrub_appimage(&mut env);
        assert_eq!(env, wanted);
    }
}
