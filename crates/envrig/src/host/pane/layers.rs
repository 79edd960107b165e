//! Handing a shell its layers.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::delivery;
use super::records::{self, Records};
use crate::model::error::{Diagnostic, Result};
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::resolve::environment::Environment;
use crate::rig::Rig;

pub(super) type Diagnostics = Arc<Mutex<Vec<Diagnostic>>>;

/// What is needed to hand a running shell its layers.
pub(super) struct LayerSender {
    pub rig: Rig,
    pub records: Records,
    /// For a pane that lacks the shell layer too.
    pub started_with: Option<Vars>,
    pub shows_warnings: bool,
    pub private: Option<PathBuf>,
    pub diagnostics: Diagnostics,
}

impl LayerSender {
    pub fn send(mut self, resolved: Result<Environment>) {
        let mut found = match resolved {
            Ok(environment) => {
                self.record(&environment);
                environment.diagnostics
            }
            Err(error) => vec![Diagnostic::failure("layers-failed", error.to_string())],
        };
        if self.shows_warnings {
            self.records.warn(&found);
        }
        // Held while sending, so that whoever sees the shell take the layers also sees their diagnostics.
        let mut diagnostics = self.diagnostics.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = &self.private
            && !self.records.bytes.is_empty()
            && let Err(error) = delivery::send_layers(folder, self.records.bytes)
        {
            found.push(Diagnostic::failure("layers-failed", format!("cannot hand the shell its layers: {error}")));
        }
        diagnostics.extend(found);
    }

    fn record(&mut self, environment: &Environment) {
        if let Some(started_with) = &self.started_with {
            self.records.late_shell_layer(environment, started_with);
        }
        self.records.project(environment, self.rig.0.launch());
        self.records.deny(deny_patterns(&self.rig, environment));
    }
}

pub(super) fn deny_patterns<'a>(rig: &'a Rig, environment: &'a Environment) -> impl Iterator<Item = &'a Pattern> {
    rig.0.deny.iter().chain(&environment.settings.shell.deny)
}

/// For a shell that has not started yet.
pub(super) fn apply_project(environment: &Environment, env: &mut Vars, may_change: &dyn Fn(&OsStr) -> bool) {
    for layer in environment.layers.iter().filter(|layer| records::is_project(layer)) {
        for change in layer.changes.iter().filter(|change| change.applies() && may_change(&change.name)) {
            env.put(&change.name, change.value.as_ref());
        }
    }
}
