//! The project's layers: finding their files, deciding whether they may load, and running their tools.
//!
//! Each built-in provider is a [`Tool`]. [`discover`] finds their files, [`permission`] says which of those may load
//! by the [`trust`] record, and a [`plan`] lists the providers to run. A provider reports to a [`Call`].

pub(crate) mod app;
pub(crate) mod call;
mod direnv;
pub(crate) mod discover;
pub(crate) mod dotenv;
pub(crate) mod grant;
#[cfg(unix)]
pub(crate) mod hooks;
pub(crate) mod mise;
#[cfg(unix)]
mod nix;
pub(crate) mod notes;
pub(crate) mod permission;
mod pixi;
pub(crate) mod plan;
pub(crate) mod scope;
mod scripts;
mod subject;
pub(crate) mod trust;
pub(crate) mod venv;
pub(crate) mod worktree;

use std::path::{Path, PathBuf};

use call::Call;
use discover::Look;

use crate::cache::layer::Layer;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::{posix, pwsh};

/// The built-in providers, lowest layer first.
pub(crate) const TOOLS: &[&dyn Tool] = &[
    #[cfg(unix)]
    &nix::Nix,
    &pixi::Pixi,
    &dotenv::Dotenv,
    &mise::Mise,
    &venv::Venv,
    &direnv::Direnv,
];

/// Whether one of `tools` has a file for this folder, allowed or not. It runs nothing.
#[cfg(feature = "host")]
pub(crate) fn has_files(folder: &Path, home: &Path, env: &Vars, tools: &[&'static dyn Tool]) -> bool {
    !discover::discover(folder, home, env, tools).groups.is_empty()
}

/// The failure is what the user is told. It never quotes a tool's output, which may hold a value.
pub(crate) type Outcome<T> = Result<T, Diagnostic>;

/// A built-in provider.
pub(crate) trait Tool: Sync {
    /// The layer's name, and that of its program if it has one.
    fn name(&self) -> &'static str;

    fn reach(&self) -> Reach;

    fn consent(&self) -> Consent {
        Consent::Folder
    }

    /// Looks for its files in one folder.
    fn look(&self, folder: &mut Look);

    /// Whether another program of the user's reads these files, so that they do not call for this one.
    fn has_stand_in(&self, _files: &[PathBuf], _shell: &Vars) -> bool {
        false
    }

    /// Whether its layer is left out, because an environment that outranks it is active already.
    fn is_superseded(&self, _folder: &Path, _below: &Below) -> bool {
        false
    }

    /// Whether its files are read here, with no program of its own.
    fn runs_in_process(&self) -> bool {
        false
    }

    /// Whether its files may read any variable without naming it.
    fn reads_any_variable(&self) -> bool {
        false
    }

    /// Its own record of what may load. Without one, envrig's decides.
    fn own_trust(&self) -> Option<&dyn OwnTrust> {
        None
    }

    /// Reports the layer's changes and inputs to `call`.
    fn load(&self, call: &mut Call) -> Outcome<()>;
}

/// What the user must have done for a provider's files to load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consent {
    /// Allowed their folder.
    Folder,
    /// Allowed their folder while they were there. No terminal would run such a file by itself.
    Listed,
    /// Allowed their folder, and asked for them. Until then no call warns of them.
    OnRequest,
    /// Allowed their folder, or the project around it. Until then no call warns of them.
    Project,
}

/// What a provider's layer would lie on.
pub(crate) struct Below<'a> {
    pub env: &'a Vars,
    /// The same without the project's layers.
    pub shell_env: &'a Vars,
    pub shell: &'a Layer,
}

/// None of these runs anything of the project's.
pub(crate) trait OwnTrust {
    /// Whether the tool's record has a say on this file. If not, envrig's decision on the project counts.
    fn covers(&self, _file: &Path) -> bool {
        true
    }

    fn trusts(&self, call: &mut Call, file: &Path) -> Outcome<bool>;

    fn set_trust(&self, call: &mut Call, file: &Path, trusted: bool) -> Outcome<()>;
}

/// Which of the folders from the asked one upwards count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The nearest with a file, up to the repository's root or the home folder.
    Repository,
    /// The nearest with a file.
    Nearest,
    /// All with a file.
    All,
}

/// A folder as one word of a command that the user may paste.
pub(crate) fn as_argument(folder: &Path) -> String {
    let text = shown(folder);
    let is_plain = |c: char| c.is_alphanumeric() || "/._-+@".contains(c) || cfg!(windows) && "\\:".contains(c);
    let quote = if cfg!(windows) { pwsh::quote } else { posix::quote };
    if text.chars().all(is_plain) { text } else { String::from_utf8_lossy(&quote(text.as_bytes())).into_owned() }
}

/// `what` is the files in `folder` that wait.
fn blocked(what: &str, folder: &Path) -> Diagnostic {
    let fix =
        format!("If you trust it, run `envrig allow -C {}`; `envrig deny` stops this warning", as_argument(folder));
    Diagnostic::failure("project-blocked", format!("not allowed, so not loaded: {what}")).with_fix(fix)
}

pub(crate) fn not_installed(program: &str, layer: &str, file: &Path) -> Diagnostic {
    let message = format!("{} is skipped: {program} is not installed, or not on your shell's PATH", shown(file));
    Diagnostic::failure("provider-not-installed", message)
        .with_fix(format!("Install it, or add \"{layer}\" to the setting `providers.disabled`"))
}

pub(crate) fn foreign(file: &Path) -> Diagnostic {
    Diagnostic::failure("project-foreign-owner", format!("{} is refused: another user owns it", shown(file)))
        .with_fix("Replace it with a copy of your own, or run `envrig deny` there")
}
