//! Which start-up file sets a variable, also where the server inherited that very value from a terminal.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use envrig::json::{Values, Variable};
use envrig::{Environment, Layer, Options, PathEntry, Rig};

use crate::ui::Server;

/// What a dock hands on, and what tells where the start-up files and envrig's own files are.
const BARE_NAMES: &[&str] = &["HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR", "ZDOTDIR", "ENVRIG_CONFIG"];
const BARE_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

/// A rig without what the starting shell exported, if a shell started this process. Start-up files skip work that
/// they find done, so only there do all their lines run.
pub fn bare_rig() -> Option<Rig> {
    if cfg!(windows) || std::env::var_os("SHLVL").is_none() {
        return None;
    }
    let is_kept = |name: &str| BARE_NAMES.contains(&name) || name.starts_with("XDG_");
    let kept = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept));
    Rig::builder().launch(kept.chain([("PATH".into(), BARE_PATH.into())])).build().ok()
}

pub struct Origins<'a> {
    environment: &'a Environment,
    bare: Option<Environment>,
}

impl<'a> Origins<'a> {
    pub fn of(server: &Server, environment: &'a Environment) -> Self {
        // A start-up that fails, and may hang, is not waited for a second time.
        let works = environment.layers().iter().any(|layer| layer.name() == Layer::SHELL && !layer.has_failed());
        let rig = server.bare_rig.as_ref().filter(|_| works && environment.settings().shell.enabled);
        let bare = rig.and_then(|rig| rig.resolve_with(server.any_folder(), &Options::new().project(false)).ok());
        Self { environment, bare }
    }

    /// The names that a layer sets to the value that they had at launch.
    pub fn repeated_names(&self) -> BTreeSet<&'a OsStr> {
        let inherited = self.environment.inherited().map(|(name, _)| name);
        inherited.filter(|name| is_set_by_a_layer(self.explaining(name), name)).collect()
    }

    pub fn variable(&self, name: &OsStr, values: Values) -> Variable {
        Variable::new(self.explaining(name), name, values)
    }

    pub fn path(&self) -> Vec<PathEntry> {
        let of_bare = self.bare.iter().flat_map(Environment::explain_path);
        let of_bare: Vec<PathEntry> = of_bare.filter(|entry| entry.origin.location.is_some()).collect();
        let mut entries = self.environment.explain_path();
        for entry in entries.iter_mut().filter(|entry| entry.origin.layer == "launch") {
            if let Some(known) = of_bare.iter().find(|known| known.folder == entry.folder) {
                entry.origin = known.origin.clone();
            }
        }
        entries
    }

    /// The environment that knows where the value of `name` is from.
    fn explaining(&self, name: &OsStr) -> &Environment {
        match &self.bare {
            Some(bare)
                if bare.get(name) == self.environment.get(name)
                    && !is_set_by_a_layer(self.environment, name)
                    && is_set_by_a_layer(bare, name) =>
            {
                bare
            }
            _ => self.environment,
        }
    }
}

fn is_set_by_a_layer(environment: &Environment, name: &OsStr) -> bool {
    let is_layer = |origin: &str| environment.layers().iter().any(|layer| layer.name() == origin);
    environment.explain(name).iter().any(|cause| cause.wins && is_layer(&cause.origin.layer))
}
