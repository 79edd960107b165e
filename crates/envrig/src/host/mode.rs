//! How the app was installed, and for a development build its branch and clone.

use std::fmt;
use std::path::{Path, PathBuf};

use super::contract::{Contract, Rule};
use super::folder_names::{branch_folder, pieces};
use crate::model::error::Result;
use crate::model::vars::Vars;
use crate::sys::text;

const BUILD_FOLDERS: [&str; 3] = ["target/debug", "target/release", "dist/cef-dev"];

/// How the app was installed. It is displayed as `<APP>_RUNTIME_MODE` holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuntimeMode {
    /// By an installer or a package manager.
    Installed,
    /// Unpacked, with `<app>-portable.marker` beside the launcher.
    Portable,
    /// Built from a clone.
    #[non_exhaustive]
    Development {
        /// The branch, as one folder's name.
        branch: String,
        /// Tells clones apart, if the workspace is known.
        clone_id: Option<String>,
    },
}

impl RuntimeMode {
    fn parse(text: &str) -> Option<Self> {
        match text {
            "installed" => Some(Self::Installed),
            "portable" => Some(Self::Portable),
            _ => Some(Self::Development { branch: branch_folder(text.strip_prefix("dev:")?)?, clone_id: None }),
        }
    }

    /// The mode that the variables name.
    pub(super) fn named(contract: &Contract, env: &Vars) -> Result<Option<Self>> {
        let mut mode = contract.read_text(env, "RUNTIME_MODE")?.and_then(Self::parse);
        if let Some(Self::Development { clone_id, .. }) = &mut mode {
            *clone_id = contract.read_text(env, "CLONE_ID")?.map(str::to_owned);
        }
        Ok(mode)
    }

    pub(super) fn detect(contract: &Contract, program: &Path, env: &Vars) -> Result<Self> {
        let workspace = workspace_of(program);
        // A development build is often started from inside an installed one, whose data it must leave alone.
        if workspace.is_none()
            && let Some(mode) = Self::named(contract, env)?
        {
            return Ok(mode);
        }
        if program.with_file_name(format!("{}-portable.marker", contract.app())).is_file() {
            return Ok(Self::Portable);
        }
        let name = contract.name("DEV_BRANCH");
        let forced = env.get(&name).map(|branch| branch.to_string_lossy()).filter(|it| pieces(it).next().is_some());
        let forced = forced.map(|it| branch_folder(&it).ok_or_else(|| Rule::Branch.broken_by(&name))).transpose()?;
        Ok(match (workspace, forced) {
            (Some(workspace), forced) => Self::Development {
                branch: forced.or_else(|| checked_out(workspace)).unwrap_or_else(|| "default".into()),
                clone_id: Some(clone_id(&workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned()))),
            },
            (None, Some(branch)) => Self::Development { branch, clone_id: None },
            (None, None) => Self::Installed,
        })
    }
}

impl fmt::Display for RuntimeMode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installed => formatter.write_str("installed"),
            Self::Portable => formatter.write_str("portable"),
            Self::Development { branch, .. } => write!(formatter, "dev:{branch}"),
        }
    }
}

/// FNV-1a, 64 bits.
fn clone_id(workspace: &Path) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", workspace.to_string_lossy().to_lowercase().bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// The folder that holds the build folder that holds the program.
fn workspace_of(program: &Path) -> Option<&Path> {
    program.ancestors().skip(1).find(|folder| BUILD_FOLDERS.iter().any(|it| folder.ends_with(it)))?.ancestors().nth(2)
}

/// Reads git's own files: git may not be on a launcher's PATH.
fn checked_out(workspace: &Path) -> Option<String> {
    let read = |file: PathBuf| String::from_utf8(text::read_limited(&file, 1 << 20).ok()?).ok();
    let clone = workspace.ancestors().find(|folder| folder.join(".git").exists())?;
    let linked = read(clone.join(".git")).and_then(|text| Some(clone.join(text.strip_prefix("gitdir:")?.trim())));
    let head = read(linked.unwrap_or_else(|| clone.join(".git")).join("HEAD"))?;
    branch_folder(head.strip_prefix("ref: refs/heads/").unwrap_or("detached"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_id_is_fnv_1a_of_the_lower_cased_path() {
        assert_eq!(clone_id("FooBar".as_ref()), "85944171f73967e8");
    }
}
