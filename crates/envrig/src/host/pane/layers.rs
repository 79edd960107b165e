//! Handing a shell its layers.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::delivery;
use super::records::{self, Records};
use crate::model::error::{Diagnostic, Result};
use crate::model::launchers;
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::resolve::environment::Environment;
use crate::resolve::nesting::Inherited;
use crate::rig::Rig;

/// How far a pane's layers are. The pane shares it with the thread that resolves them.
#[derive(Clone)]
pub(super) struct LayerStatus(Arc<Mutex<Status>>);

struct Status {
    diagnostics: Vec<Diagnostic>,
    is_loading: bool,
    needs_signal: bool,
    /// Set only while the shell is not reaped, so that the id names no other process.
    shell: Option<u32>,
}

impl LayerStatus {
    /// `needs_signal` is for a shell that has no hook before a command.
    pub fn new(diagnostics: Vec<Diagnostic>, is_loading: bool, needs_signal: bool) -> Self {
        let needs_signal = needs_signal && is_loading;
        Self(Arc::new(Mutex::new(Status { diagnostics, is_loading, needs_signal, shell: None })))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.lock().diagnostics.clone()
    }

    pub fn is_loading(&self) -> bool {
        self.lock().is_loading
    }

    /// Call it with the shell's id once it has started, and with `None` before it is reaped.
    #[cfg(unix)]
    pub fn set_shell(&self, shell: Option<u32>) {
        let mut status = self.lock();
        status.shell = shell;
        status.signal_if_ready();
    }

    fn lock(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Status {
    fn signal_if_ready(&self) {
        if let Some(shell) = self.shell
            && self.needs_signal
            && !self.is_loading
        {
            delivery::signal(shell);
        }
    }
}

/// What is needed to hand a running shell its layers.
pub(super) struct LayerSender {
    pub rig: Rig,
    pub records: Records,
    /// For a pane that lacks the shell layer too.
    pub started_with: Option<Vars>,
    pub shows_warnings: bool,
    pub private: Option<PathBuf>,
    pub status: LayerStatus,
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
        self.records.say_loading_ended(found.iter().any(Diagnostic::is_failure));
        if self.shows_warnings {
            self.records.warn(&found);
        }
        // Held while sending, so that whoever sees the shell take the layers also sees their diagnostics.
        let mut status = self.status.lock();
        if let Some(folder) = &self.private
            && let Err(error) = delivery::send_layers(folder, self.records.bytes)
        {
            found.push(Diagnostic::failure("layers-failed", format!("cannot hand the shell its layers: {error}")));
        }
        status.diagnostics.extend(found);
        status.is_loading = false;
        status.signal_if_ready();
    }

    fn record(&mut self, environment: &Environment) {
        if let Some(started_with) = &self.started_with {
            self.records.late_shell_layer(environment, started_with);
        }
        self.records.project(environment, &launch_of(&self.rig));
        self.records.deny(deny_patterns(&self.rig, environment));
    }
}

/// What a pane's shell starts from: the launch, without another project's values or a launcher's own.
pub(super) fn launch_of(rig: &Rig) -> Vars {
    launchers::without_their_variables(&Inherited::of(&rig.0).clean)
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
