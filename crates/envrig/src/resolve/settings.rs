//! The settings for one call.
//!
//! The launch names one settings file. The start-up files may name another, by setting `XDG_CONFIG_HOME` or
//! `ENVRIG_CONFIG`, and that one is read on top. So the settings are only known in full once the shell layer is.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::Context;
use super::options::Overrides;
use crate::cache::diff::EnvDiff;
use crate::model::error::{Diagnostic, Result};
use crate::settings::{Settings, SettingsFile};

/// Each file is read once.
pub(crate) struct LiveSettings {
    pub at_launch: Arc<Settings>,
    /// The app gave them, so no file is read.
    are_fixed: bool,
    /// The call's own, which win over both files.
    pub(super) overrides: Overrides,
    moved: RefCell<Option<(PathBuf, Arc<Settings>)>>,
    pub warnings: RefCell<Vec<Diagnostic>>,
}

impl LiveSettings {
    pub fn load(context: &Context) -> Result<Self> {
        Self::load_with(context, Overrides::default())
    }

    pub(super) fn load_with(context: &Context, overrides: Overrides) -> Result<Self> {
        let (fixed, mut warnings) = (context.fixed_settings(), Vec::new());
        let are_fixed = fixed.is_some();
        let mut at_launch = fixed.unwrap_or_default();
        if !are_fixed {
            warnings = SettingsFile::open(&context.places().settings)?.apply_to(Arc::make_mut(&mut at_launch))?;
        }
        if overrides != Overrides::default() {
            overrides.apply_to(Arc::make_mut(&mut at_launch));
        }
        Ok(Self { at_launch, are_fixed, overrides, moved: None.into(), warnings: warnings.into() })
    }

    /// The settings that are in force with this shell layer.
    pub fn under(&self, shell: &EnvDiff) -> Result<Arc<Settings>> {
        let file = match &shell.settings_file {
            Some(file) if !self.are_fixed => file,
            _ => return Ok(Arc::clone(&self.at_launch)),
        };
        if let Some((known, settings)) = &*self.moved.borrow()
            && known == file
        {
            return Ok(Arc::clone(settings));
        }
        let mut settings = Settings::clone(&self.at_launch);
        self.warnings.borrow_mut().extend(SettingsFile::open(file)?.apply_to(&mut settings)?);
        self.overrides.apply_to(&mut settings);
        let settings = Arc::new(settings);
        self.moved.replace(Some((file.clone(), Arc::clone(&settings))));
        Ok(settings)
    }
}
