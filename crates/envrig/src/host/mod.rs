//! For apps that run terminals: a launcher, a server, a window, and a shell in each pane. Needs the feature `host`.
//!
//! ```no_run
//! use envrig::host::{Contract, Event, Host, PaneOptions};
//!
//! let host = Host::new(Contract::new("myapp")?, "1.2.0", envrig::Rig::builder())?;
//! let (pane, events) = host.open(&PaneOptions::new().folder("/home/me/app").env("MYAPP_AGENT_ID", "Aria"))?;
//! pane.write(b"ls; exit\r")?;
//! for event in events {
//!     match event {
//!         Event::Output(bytes) => print!("{}", String::from_utf8_lossy(&bytes)),
//!         Event::Folder(folder) => println!("now in {}", folder.display()),
//!         _ => {}
//!     }
//! }
//! println!("{}", pane.wait());
//! # Ok::<(), envrig::Error>(())
//! ```
//!
//! | process | starts from |
//! |---|---|
//! | launcher | [`Instance::detect`], [`AuthKey::generate`], [`Instance::command`], [`HandOff::new`] |
//! | server | [`AuthKey::take_from_process`], [`Instance::from_env`], [`Host`], [`Logs`] |
//! | window | [`HandOff::receive`], [`Identity::border`] |

// `contract` declares the variables, with `color` and `folder_names` for its rules. `mode`, `instance`, `key`,
// `hand_off` and `identity` each read and write some of them. A `Host` joins a contract, a rig and the `logs`: it lists
// `shells`, and opens each `pane`.
mod color;
mod contract;
mod folder_names;
mod hand_off;
mod identity;
mod instance;
mod key;
mod logs;
mod mode;
mod pane;
mod shells;

use std::fmt;
use std::process::ExitStatus;
use std::sync::Arc;

pub use color::Color;
use contract::Rule;
pub use contract::{Contract, Role, Variable};
pub use hand_off::{HandOff, Received};
pub use identity::Identity;
pub use instance::{DataFolder, Instance};
pub use key::AuthKey;
pub use logs::Logs;
pub use mode::RuntimeMode;
pub use pane::{Event, Events, Pane, PaneOptions, Scanner};
pub use shells::{InstalledShell, Shells};

use crate::model::error::Result;
use crate::resolve::options::Options;
use crate::rig::Rig;
use crate::rig::builder::Builder;

/// Opens panes and lists shells for one app. Clones share their work, and any thread may use one.
#[derive(Clone)]
pub struct Host {
    rig: Rig,
    contract: Contract,
    version: String,
    logs: Logs,
    local_url: Option<String>,
    versions: Arc<shells::Versions>,
}

impl Host {
    /// A host for this version of the app. It builds the rig itself, so as to withhold every name that is "not in
    /// pane" from start-up files and providers too. It starts nothing.
    ///
    /// # Errors
    /// The version is malformed, or no home folder is known.
    pub fn new(contract: Contract, version: &str, rig: Builder) -> Result<Self> {
        contract.require("VERSION", version)?;
        let rig = contract.withheld_from(Role::Pane).fold(rig, Builder::withhold).build()?;
        let logs = Logs::new(&contract.root(&rig.0.received)?.join("logs"), Some(version));
        Ok(Self { rig, contract, version: version.to_owned(), logs, local_url: None, versions: Arc::default() })
    }

    /// Uses the folders that the launcher chose, in place of those under the contract's root.
    #[must_use]
    pub fn with_instance(self, instance: &Instance) -> Self {
        Self { logs: Logs::new(instance.folder(DataFolder::Logs), Some(&self.version)), ..self }
    }

    /// Gives panes the server's address, as `<APP>_LOCAL_URL`.
    ///
    /// # Errors
    /// It is no `http://` or `https://` address.
    pub fn with_local_url(self, url: &str) -> Result<Self> {
        Rule::Http.require(&self.contract.name("LOCAL_URL"), url.as_ref())?;
        Ok(Self { local_url: Some(url.to_owned()), ..self })
    }

    /// The rig. Its environments hold no name that is "not in pane" from the launch, so they suit helper processes.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The app's contract.
    pub fn contract(&self) -> &Contract {
        &self.contract
    }

    /// The logs that `muxlog` reads in this host's panes.
    pub fn logs(&self) -> &Logs {
        &self.logs
    }

    /// The installed shells, and the one that a new pane gets. It blocks: for the login shell's PATH if that is not
    /// cached, and for versions, 3 s at most. The listing is reused for 30 s; the choice follows the settings at once.
    ///
    /// # Errors
    /// The settings are broken.
    pub fn shells(&self) -> Result<Shells> {
        let environment = self.rig.resolve_with(self.rig.0.any_folder(), &Options::new().project(false))?;
        Ok(shells::list(&self.rig, &environment, &self.versions))
    }

    /// Starts a shell on a new pseudo-terminal, without waiting for the project's layers. Only for a shell that
    /// envrig has no integration for, and so cannot take them later, does it wait up to a second.
    ///
    /// # Errors
    /// The folder is not there, the settings are broken, a variable breaks the contract, or no shell can start.
    pub fn open(&self, options: &PaneOptions) -> Result<(Pane, Events)> {
        pane::open(self, options)
    }

    /// Runs a shell that is set up as a pane's, on this process's own terminal, and waits for its end. In a
    /// project it first waits up to a second for layers that are not cached.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn run_here(&self, options: &PaneOptions) -> Result<ExitStatus> {
        pane::run_here(self, options)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Host");
        fields.field("app", &self.contract.app()).field("version", &self.version).finish_non_exhaustive()
    }
}
