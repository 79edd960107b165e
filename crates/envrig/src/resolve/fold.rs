//! From layers to variables. This reads no file, and starts nothing.

use std::ffi::OsStr;
use std::path::Path;

use super::options::Options;
use crate::cache::layer::{Change, Effect, Layer, reason_to_deny};
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;

/// What the caller has a say in.
pub(super) struct Rules<'a> {
    pub launch: &'a Vars,
    pub options: &'a Options,
    pub deny: &'a [Pattern],
    pub folder: &'a Path,
    /// The launch's `PWD`, if it is another spelling of the folder.
    pub folder_alias: Option<&'a OsStr>,
}

impl Rules<'_> {
    /// Reverting another project is a change too, which the caller may have ruled out for some names.
    pub fn keep_launch_values(&self, vars: &mut Vars) {
        if !self.options.keeps_any() {
            return;
        }
        for (name, value) in vars.changes_to(self.launch) {
            if self.options.reason_to_keep(&name).is_some() {
                vars.put(name, value);
            }
        }
    }

    /// Applies what comes after the project, and adds it to `layers`: `--dotenv`, deny patterns, `--set` and its kin.
    pub fn finish(&self, mut vars: Vars, named_files: Option<Layer>, layers: &mut Vec<Layer>) -> Vars {
        if let Some(mut layer) = named_files {
            hold_back(&mut layer, self.options);
            layer.apply_to(&mut vars);
            layers.push(layer);
        }
        let is_elsewhere = |pwd: &OsStr| pwd != self.folder && Some(pwd) != self.folder_alias;
        if self.folder.is_absolute() && vars.get("PWD").is_some_and(is_elsewhere) {
            vars.set("PWD", self.folder);
        }
        for layer in [self.denials(&vars), self.overrides()] {
            if !layer.changes.is_empty() {
                layer.apply_to(&mut vars);
                layers.push(layer);
            }
        }
        vars
    }

    /// Removes the denied names that the launch brought.
    fn denials(&self, vars: &Vars) -> Layer {
        let mut changes = Vec::new();
        for (name, _) in vars.iter() {
            if let Some(reason) = reason_to_deny(self.deny, name) {
                changes.push(Change { reason: Some(reason), ..Change::new(name, None) });
            }
        }
        Layer::new(Layer::DENY, changes)
    }

    /// The caller's own words come last, so they also win over deny patterns.
    fn overrides(&self) -> Layer {
        let mut changes = Vec::new();
        for (name, value) in self.launch.iter() {
            if first_match(&self.options.keep, name).is_some() && first_match(self.deny, name).is_some() {
                changes.push(Change::new(name, Some(value)));
            }
        }
        changes.extend(self.options.overrides.iter().map(|(name, value)| Change::new(name, value.as_deref())));
        Layer::new(Layer::OPTIONS, changes)
    }
}

/// Keeps a layer from changing the names that `--keep` and `--only` protect.
pub(super) fn hold_back(layer: &mut Layer, options: &Options) {
    if options.keeps_any() {
        layer.hold_back(Effect::Kept, |name| options.reason_to_keep(name));
    }
}
