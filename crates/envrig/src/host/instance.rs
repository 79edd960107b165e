//! One run of the app: its mode, channel and folders, which the launcher chooses once and hands down.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::contract::{Contract, Role};
use super::mode::RuntimeMode;
use crate::model::bytes;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::vars::Vars;
use crate::sys::private_folder::PrivateFolder;

/// A folder of an [`Instance`]. `INSTANCE` is `channels/<channel>` or `dev/<branch>/<clone>` under the root, and
/// `VERSION` is `INSTANCE/versions/<version>`, or `INSTANCE` itself in development.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataFolder {
    /// `INSTANCE`
    Instance,
    /// `VERSION/data`
    Data,
    /// `INSTANCE/config`
    Config,
    /// `logs` under the root
    Logs,
    /// `VERSION/cef-cache`
    Cache,
    /// `INSTANCE/agents`
    Agents,
    /// `VERSION/runtime`
    Runtime,
    /// `shared` under the root
    Shared,
}

/// The variable of each [`DataFolder`], in that order.
const FOLDERS: [&str; 8] = [
    "INSTANCE_DIR",
    "DATA_DIR",
    "CONFIG_DIR",
    "LOG_DIR",
    "CEF_CACHE_DIR",
    "AGENTS_DIR",
    "INSTANCE_RUNTIME_DIR",
    "SHARED_DIR",
];

/// One run of the app: its mode, channel and folders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Instance {
    contract: Contract,
    version: String,
    mode: RuntimeMode,
    channel: String,
    folders: Vec<PathBuf>,
    root_override: Option<OsString>,
    app_folder: Option<PathBuf>,
}

impl Instance {
    /// For the launcher, whose file is `program`. The mode is the first of: `<APP>_RUNTIME_MODE`; portable, by the
    /// marker file; development, by a program under `target/debug`, `target/release` or `dist/cef-dev`;
    /// `<APP>_DEV_BRANCH`; installed. A development build ignores the variables for mode and channel.
    ///
    /// # Errors
    /// The version, mode, channel or branch breaks its rule, or no home folder is known.
    pub fn detect<N: Into<OsString>, V: Into<OsString>>(
        contract: &Contract,
        version: &str,
        program: &Path,
        env: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Self> {
        let env: Vars = env.into_iter().collect();
        contract.require("VERSION", version)?;
        let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
        let (root, mode) = (contract.root(&env)?, RuntimeMode::detect(contract, &program, &env)?);
        let (channel, instance, versioned) = if let RuntimeMode::Development { branch, clone_id } = &mode {
            let mut instance = root.join("dev").join(branch);
            instance.extend(clone_id);
            let short: String = branch.char_indices().take_while(|(at, _)| *at <= 56).map(|(_, it)| it).collect();
            (format!("dev-{}", short.trim_end()), instance.clone(), instance)
        } else {
            let named = contract.read_text(&env, "CHANNEL")?.unwrap_or(&contract.default_channel);
            let channel = if named.eq_ignore_ascii_case("default") { "stable" } else { named };
            let instance = root.join("channels").join(channel);
            (channel.to_owned(), instance.clone(), instance.join("versions").join(version))
        };
        let folders = vec![
            instance.clone(),
            versioned.join("data"),
            instance.join("config"),
            root.join("logs"),
            versioned.join("cef-cache"),
            instance.join("agents"),
            versioned.join("runtime"),
            root.join("shared"),
        ];
        Ok(Self {
            contract: contract.clone(),
            version: version.to_owned(),
            mode,
            channel,
            folders,
            root_override: contract.read(&env, "HOME_OVERRIDE")?.map(OsStr::to_owned),
            app_folder: program.parent().filter(|folder| folder.is_absolute()).map(Path::to_owned),
        })
    }

    /// For the server and the window: what the launcher chose. Nothing is worked out again.
    ///
    /// # Errors
    /// A variable is missing or breaks its rule.
    pub fn from_env<N: Into<OsString>, V: Into<OsString>>(
        contract: &Contract,
        env: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Self> {
        let env: Vars = env.into_iter().collect();
        let missing = |suffix| Error::invalid(format!("{} is not set. The launcher sets it", contract.name(suffix)));
        let text = |suffix| contract.read_text(&env, suffix)?.ok_or_else(|| missing(suffix));
        let folder = |suffix| {
            let name = contract.name(suffix);
            let alias = contract.variables().find(|it| it.replaced_by() == Some(&name));
            let old = alias.and_then(|alias| env.non_empty(alias.name()).map(|it| alias.require(it).map(|()| it)));
            let found = contract.read(&env, suffix).transpose().or(old);
            found.unwrap_or_else(|| Err(missing(suffix))).map(PathBuf::from)
        };
        Ok(Self {
            contract: contract.clone(),
            mode: RuntimeMode::named(contract, &env)?.ok_or_else(|| missing("RUNTIME_MODE"))?,
            channel: text("CHANNEL")?.to_owned(),
            version: text("INSTANCE_ID")?[1..].to_owned(),
            folders: FOLDERS.into_iter().map(folder).collect::<Result<_>>()?,
            root_override: contract.read(&env, "HOME_OVERRIDE")?.map(OsStr::to_owned),
            app_folder: contract.read(&env, "APP_PATH")?.map(PathBuf::from),
        })
    }

    /// The app's version.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// How the app was installed.
    pub fn mode(&self) -> &RuntimeMode {
        &self.mode
    }

    /// The channel. In development it is `dev-` and the branch.
    pub fn channel(&self) -> &str {
        &self.channel
    }

    /// One of its folders. See [`create_folders`](Self::create_folders).
    pub fn folder(&self, which: DataFolder) -> &Path {
        &self.folders[which as usize]
    }

    /// Makes the folders that are missing, closed to other users.
    ///
    /// # Errors
    /// One cannot be made.
    pub fn create_folders(&self) -> Result<()> {
        self.folders.iter().try_for_each(|folder| create_folder(folder))
    }

    /// A command with what the contract gives `role` of this instance, and with no inherited variable of the app's.
    /// Add the key and the hand-off with [`AuthKey::give_to`](super::AuthKey::give_to) and
    /// [`HandOff::give_to`](super::HandOff::give_to).
    pub fn command(&self, role: Role, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(&program);
        let values = self.values(program.as_ref().as_ref());
        for variable in self.contract.variables().filter(|variable| !variable.is_standard()) {
            let is_alias = variable.replaced_by().is_some_and(|successor| successor.ends_with("_DIR"));
            let value = values.get(variable.replaced_by().filter(|_| is_alias).unwrap_or(variable.name()));
            match value.filter(|_| variable.read_by().contains(&role)) {
                Some(value) => command.env(variable.name(), value),
                None => command.env_remove(variable.name()),
            };
        }
        command
    }

    fn values(&self, program: &Path) -> Vars {
        let clone_id =
            if let RuntimeMode::Development { clone_id, .. } = &self.mode { clone_id.as_ref() } else { None };
        let others: [(&str, Option<OsString>); 9] = [
            ("RUNTIME_MODE", Some(self.mode.to_string().into())),
            ("CHANNEL", Some((&self.channel).into())),
            ("CLONE_ID", clone_id.map(Into::into)),
            ("VERSION", Some((&self.version).into())),
            ("INSTANCE_ID", Some(format!("v{}", self.version).into())),
            ("LAUNCHER_PID", Some(std::process::id().to_string().into())),
            ("HOME_OVERRIDE", self.root_override.clone()),
            ("APP_PATH", self.app_folder.as_ref().map(Into::into)),
            ("HOME", program.parent().filter(|folder| cfg!(windows) && folder.is_absolute()).map(Into::into)),
        ];
        let folders = FOLDERS.into_iter().zip(self.folders.iter().map(|folder| Some(folder.into())));
        folders.chain(others).filter_map(|(suffix, value)| Some((self.contract.name(suffix), value?))).collect()
    }
}

pub(super) fn create_folder(folder: &Path) -> Result<()> {
    let made = if folder.is_dir() { Ok(()) } else { PrivateFolder::create(folder).map(drop) };
    made.map_err(|error| Error::new(ErrorKind::Io, format!("cannot make {}: {error}", bytes::shown(folder))))
}
