//! The environment that the host was started with, and what in it deserves special care.

use std::path::Path;

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::vars::Vars;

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
    env.retain(|name, value| {
        let inside = |entry: &&[u8]| bytes::path(*entry).starts_with(&mount);
        let entries: Vec<&[u8]> = bytes::of(value).split_str(":").collect();
        if !entries.iter().any(inside) {
            return !bytes::of(name).starts_with(b"APPIMAGE_");
        }
        // Its launcher writes `$APPDIR/lib:$OLD`, which leaves an empty entry where there was no old value.
        let kept: Vec<&[u8]> = entries.into_iter().filter(|entry| !inside(entry) && !entry.is_empty()).collect();
        *value = bytes::os(kept.join(&b':'));
        !value.is_empty()
    });
}

/// The names that belong to an environment that the caller activated.
pub(crate) fn activated_names(launch: &Vars) -> impl Iterator<Item = &'static str> {
    let active = ACTIVATIONS.iter().filter(|(name, _)| launch.non_empty(name).is_some());
    active.flat_map(|(name, companions)| std::iter::once(name).chain(*companions)).copied()
}

/// The launch's PATH entries that belong to an environment that the caller activated.
#[cfg(unix)]
pub(crate) fn activated_entries(launch: &Vars) -> Vec<std::path::PathBuf> {
    let roots: Vec<&Path> = ACTIVATIONS.iter().filter_map(|(name, _)| launch.folder(name)).collect();
    crate::model::path_list::entries(launch)
        .into_iter()
        .filter(|entry| roots.iter().any(|root| entry.starts_with(root)))
        .collect()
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
