//! What a layer found.

use std::ffi::OsString;
use std::path::PathBuf;

use super::launch_path::LaunchPath;
use crate::model::codec::{Blob, Codec, codec_struct};
use crate::model::definition::Definition;
use crate::model::error::Diagnostic;
use crate::model::folder_use::FolderUse;
use crate::model::origin::Details;
use crate::model::tools;
use crate::model::vars::Vars;

/// What one layer does to the environment below it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct EnvDiff {
    /// Each name with its new value, or `None` to unset it.
    pub changes: Vec<(OsString, Option<OsString>)>,
    /// Names whose change the built-in deny list ignores.
    pub ignored: Vec<OsString>,
    /// Names that the layer sets, but whose values the user's patterns keep out of the record.
    pub withheld: Vec<OsString>,
    /// Values were left out: all but PATH's, and those of `has_tools`.
    pub path_only: bool,
    /// It still has all that `--tools` hands on.
    pub has_tools: bool,
    /// It stands in for a run that failed with no good one before it.
    pub fallback: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// Where the start-up files move the settings file and the state folder to, if they do.
    pub settings_file: Option<PathBuf>,
    pub state_folder: Option<PathBuf>,
    /// For the shell layer: the globs of the setting `cache.watch` that are among its inputs.
    pub watched: Option<Vec<String>>,
    /// Encoded [`Details`], which only explanations need.
    pub details: Blob,
    /// Only the shell layer has one, and only for some shells.
    pub state: Option<SavedState>,
    /// What PowerShell has in place of that.
    pub definitions: Vec<Definition>,
    /// Likewise, and only for a shell that looks at its folder.
    pub folder_use: Option<FolderUse>,
    /// Without it, the layer is only for the very PATH that it ran on.
    pub launch_path: Option<LaunchPath>,
}

/// Where a shell's functions, aliases and unexported variables are. They are large, and few calls need them.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct SavedState {
    /// Their folder in the runtime folder, if they are there.
    pub folder: String,
    /// The encoded state itself, until it is stored or if it may not be.
    pub inline: Blob,
    /// A hash of the settings that decided what it may hold. `None` until they are applied.
    pub policy: Option<u64>,
}

codec_struct!(SavedState { folder, inline, policy });

impl SavedState {
    #[cfg(unix)]
    pub fn new(encoded: Vec<u8>) -> Self {
        Self { inline: Blob(encoded), ..Self::default() }
    }
}

codec_struct!(EnvDiff {
    changes,
    ignored,
    withheld,
    path_only,
    has_tools,
    fallback,
    diagnostics,
    settings_file,
    state_folder,
    watched,
    details,
    folder_use,
    launch_path,
    definitions,
    state
});

impl EnvDiff {
    pub fn details(&self) -> Details {
        Details::decode(&mut self.details.0.as_slice()).unwrap_or_default()
    }

    /// The PATH after this layer, where the one below is known.
    pub fn path(&self) -> Option<&std::ffi::OsStr> {
        let changed = self.changes.iter().find(|(name, _)| name == "PATH").and_then(|(_, value)| value.as_deref());
        changed.or(self.launch_path.as_ref().map(|launch| &*launch.value))
    }

    /// Gives a diff with PATH alone the rest of what `--tools` takes from `whole`. If a login is among that, it gets
    /// none of it: its callers have to wait for the shell anyway.
    pub fn add_tools_of(&mut self, whole: &Self) {
        let listed = || whole.changes.iter().filter(|(name, _)| tools::is_listed(name));
        if listed().any(|(name, value)| value.as_ref().is_some_and(|value| tools::holds_a_login(name, value))) {
            return;
        }
        self.changes = listed().cloned().collect();
        self.withheld = whole.withheld.iter().filter(|name| tools::is_listed(name)).cloned().collect();
        self.has_tools = !whole.path_only;
    }

    /// This diff with no value but PATH's. `below` is the environment that the layer ran on.
    pub fn path_only(&self, below: &Vars) -> Self {
        Self {
            changes: self.changes.iter().filter(|(name, _)| below.same_name(name, "PATH")).cloned().collect(),
            withheld: self.withheld.iter().filter(|name| below.same_name(name, "PATH")).cloned().collect(),
            ignored: Vec::new(),
            path_only: true,
            has_tools: false,
            details: Blob::default(),
            state: None,
            definitions: Vec::new(),
            folder_use: self.folder_use.as_ref().map(FolderUse::without_values),
            ..self.clone()
        }
    }
}
