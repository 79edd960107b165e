//! What a project's layers stand on: the shell layer, and the settings that are in force under it.

use std::path::PathBuf;
use std::sync::Arc;

use super::lookup::Mode;
use super::nesting::Inherited;
use super::policy::{Needs, State};
use super::shell_layer::{ShellLayer, Use};
use super::{Context, LiveSettings};
use crate::cache::layer::Effect;
use crate::model::error::Result;
use crate::model::launchers;
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::project::trust::TrustRecord;
use crate::settings::Settings;

pub(crate) struct Base {
    pub(super) shell: ShellLayer,
    /// The launch without any project, and with the shell layer.
    pub env: Vars,
    /// The same, as the shell was given it.
    #[cfg(unix)]
    pub launch: Vars,
    pub settings: Arc<Settings>,
    /// The app's patterns and the user's.
    pub deny: Vec<Pattern>,
    /// Where the start-up files move the settings file and the state folder to, if they do.
    pub moved_settings: Option<PathBuf>,
    moved_state: Option<PathBuf>,
}

impl Base {
    /// With every value, waiting for the shell if need be.
    pub fn of(context: &Context) -> Result<Self> {
        Self::obtain(context, &Inherited::of(context), &LiveSettings::load(context)?, Needs::All, Mode::Wait)
    }

    pub(super) fn obtain(
        context: &Context,
        inherited: &Inherited,
        live: &LiveSettings,
        needs: Needs,
        mode: Mode,
    ) -> Result<Self> {
        let mut shell = ShellLayer::obtain(context, inherited, live, needs, mode)?;
        let (settings, moved_settings, moved_state) = match shell.layer.diff() {
            Some(diff) => (live.under(diff)?, diff.settings_file.clone(), diff.state_folder.clone()),
            None => (Arc::clone(&live.at_launch), None, None),
        };
        if !settings.shell.enabled {
            shell = ShellLayer::off();
        }
        let deny = [&context.deny[..], &settings.shell.deny].concat();
        shell.layer.deny(&deny);
        let owner = |name: &_| launchers::owner_of(name, &inherited.clean);
        shell.layer.hold_back(Effect::Kept, |name| Some(format!("{} has set it for the command", owner(name)?)));
        let mut env = Vars::clone(&inherited.clean);
        if shell.usage == Use::Apply {
            shell.layer.apply_to(&mut env);
        }
        Ok(Self {
            shell,
            env,
            #[cfg(unix)]
            launch: crate::login::unix::launch_for_the_shell(&inherited.clean, context.places()),
            settings,
            deny,
            moved_settings,
            moved_state,
        })
    }

    pub fn trust_record(&self, context: &Context) -> TrustRecord {
        TrustRecord::new(context.places(), self.moved_state.as_deref())
    }

    /// Whether it may be good for PATH alone: other values are missing, or may be too old.
    pub(super) fn may_lack_values(&self) -> bool {
        let is_partial = self.shell.layer.diff().is_some_and(|diff| diff.path_only);
        self.shell.usage == Use::Apply && (is_partial || self.shell.state == State::Aged)
    }
}
