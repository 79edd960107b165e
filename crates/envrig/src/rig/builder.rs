//! Setting up a [`Rig`].

use std::ffi::OsString;
use std::fmt;
use std::sync::{Arc, RwLock};

use crate::cache::Cache;
use crate::model::error::Result;
use crate::model::launchers;
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::project::app;
use crate::project::app::Provider;
use crate::resolve::{Context, OnProgress, Progress, nesting};
use crate::rig::Rig;
use crate::settings::Settings;
use crate::sys::places::Places;
use crate::sys::{places, scratch};

/// Sets up a [`Rig`]. See [`Rig::builder`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    launch: Option<Vars>,
    settings: Option<Settings>,
    deny: Vec<Pattern>,
    withheld: Vec<OsString>,
    /// Each with its name, and that of the layer below.
    providers: Vec<(String, String, Arc<dyn Provider>)>,
    no_background_refresh: bool,
    on_progress: Option<OnProgress>,
}

impl Builder {
    /// A builder with the app's providers and deny patterns, for a look at another launch.
    pub(crate) fn like(rig: &Rig) -> Self {
        let providers = rig.0.providers.iter().map(|it| (it.name.clone(), it.anchor.to_owned(), it.provider.clone()));
        Self { providers: providers.collect(), deny: rig.0.deny.clone(), ..Self::default() }
    }

    /// Starts from these variables, in place of the process's own.
    pub fn launch<N: Into<OsString>, V: Into<OsString>>(self, vars: impl IntoIterator<Item = (N, V)>) -> Self {
        Self { launch: Some(vars.into_iter().collect()), ..self }
    }

    /// Uses these settings, and reads no settings file.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings: Some(settings), ..self }
    }

    /// Removes the names that match from every answer. The user's own patterns add to these.
    pub fn deny(mut self, pattern: Pattern) -> Self {
        self.deny.push(pattern);
        self
    }

    /// Takes a name out of the launch environment, so that no start-up file, provider or command sees its value.
    pub fn withhold(mut self, name: impl Into<OsString>) -> Self {
        self.withheld.push(name.into());
        self
    }

    /// Adds the app's own provider as the layer `name`, on top of the layer `above`.
    ///
    /// That is [`Layer::SHELL`](crate::Layer::SHELL), `NIX`, `PIXI`, `DOTENV`, `MISE`, `VENV`, `DIRENV`, or a
    /// provider that was added
    /// before; it need not be present in a folder. Of two providers above the same layer, the later is the higher.
    pub fn provider(mut self, name: impl Into<String>, above: &str, provider: impl Provider) -> Self {
        self.providers.push((name.into(), above.to_owned(), Arc::new(provider)));
        self
    }

    /// Whether checks and traces that are due run on a thread. They do by default. A process that is about to
    /// end or to `exec` turns this off, and looks at [`Environment::wants_refresh`](crate::Environment::wants_refresh).
    pub fn refresh_in_background(self, enabled: bool) -> Self {
        Self { no_background_refresh: !enabled, ..self }
    }

    /// Tells `listener` when a call starts and stops waiting for a shell or a provider.
    pub fn on_progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Box::new(listener)), ..self }
    }

    /// Makes the rig. It starts nothing.
    ///
    /// # Errors
    /// Neither the launch nor the account names a home folder, or a provider's name or place is unusable.
    pub fn build(self) -> Result<Rig> {
        let received = Arc::new(self.launch.unwrap_or_else(|| std::env::vars_os().collect()));
        let mut launch = Vars::clone(&received);
        for name in self.withheld.iter() {
            launch.remove(name);
        }
        launchers::undo(&mut launch);
        scratch::scrub_ended_probe(&mut launch);
        let launch = Arc::new(launch);
        let mut places = Places::new(&launch, &places::home(&launch)?);
        if let Some(own) = nesting::without_projects(&launch, &places) {
            // What a project has loaded cannot move the settings, or the record of what is allowed.
            places = Places::new(&own, &places::home(&own).unwrap_or(places.home));
        }
        let providers = app::place(self.providers)?;
        Ok(Rig(Arc::new_cyclic(|shared| Context {
            shared: shared.clone(),
            received,
            launch,
            cache: Cache::new(places),
            settings: RwLock::new(self.settings.map(Arc::new)),
            deny: self.deny,
            providers,
            refreshes_in_background: !self.no_background_refresh,
            refreshing: Default::default(),
            running: Default::default(),
            work_ended: Default::default(),
            on_progress: self.on_progress,
        })))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Builder")
            .field("deny", &self.deny)
            .field("withheld", &self.withheld)
            .finish_non_exhaustive()
    }
}
