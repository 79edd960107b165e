//! From layers to variables. This reads no file, and starts nothing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use super::options::Options;
use crate::cache::layer::{Change, Effect, Layer, reason_to_deny};
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::pattern::{Pattern, first_match};
use crate::model::vars::Vars;
use crate::model::{path_list, tools};

/// What the caller has a say in.
pub(super) struct Rules<'a> {
    pub launch: &'a Vars,
    pub options: &'a Options,
    pub deny: &'a [Pattern],
    pub folder: &'a Path,
    /// The launch's `PWD`, if it is another spelling of the folder.
    pub folder_alias: Option<&'a OsStr>,
    pub warnings: &'a RefCell<Vec<Diagnostic>>,
}

impl Rules<'_> {
    /// Reverting another project is a change too, which the caller may have ruled out for some names.
    pub fn keep_launch_values(&self, vars: &mut Vars) {
        if !self.options.keeps_any() {
            return;
        }
        for (name, value) in vars.changes_to(self.launch) {
            if self.options.reason_to_keep(&name, self.launch).is_some() {
                vars.put(name, value);
            }
        }
    }

    /// Keeps a layer from changing the names that `--keep`, `--only` and `--tools` protect.
    pub fn hold_back(&self, layer: &mut Layer) {
        if !self.options.keeps_any() {
            return;
        }
        layer.hold_back(Effect::Kept, |name| self.options.reason_to_keep(name, self.launch));
        if !self.options.tools {
            return;
        }
        let is_asked_for = |name: &OsStr| {
            first_match(&self.options.only, name).is_some() || self.options.passed.iter().any(|(it, _)| it == name)
        };
        let has_login = |change: &&Change| change.value().is_some_and(|value| tools::is_held_back(&change.name, value));
        let names: Vec<_> = layer.changes.iter().filter(has_login).map(|change| change.name.clone()).collect();
        for name in names.iter().filter(|name| !is_asked_for(name)) {
            layer.hold_back(Effect::Kept, |other| {
                (other == name).then(|| "its URL holds a login or a token".to_owned())
            });
            let name = shown(name);
            let warning = Diagnostic::warning(
                "tools-login-withheld",
                format!("{name} is left out: its URL holds a login or a token"),
            );
            self.warn(warning.with_fix(format!("Add `--pass {name}` if the command may have it")));
        }
    }

    /// The layer of `--pass`. `whole` is what the layers give when none is held back.
    pub fn passed(&self, whole: &Vars, named_files: Option<&Layer>) -> Layer {
        let mut changes = Vec::new();
        for (name, from) in &self.options.passed {
            let mut of_files = named_files.iter().flat_map(|layer| &layer.changes);
            let value = of_files.rfind(|it| whole.same_name(&it.name, from)).map_or(whole.get(from), Change::value);
            let is_denied = [name, from].iter().any(|it| first_match(self.deny, it).is_some());
            match value {
                Some(value) if !is_denied => changes.push(Change::new(name, Some(value))),
                _ => self.warn(not_passed(name, from, is_denied)),
            }
        }
        Layer::new(Layer::PASS_OPTION, changes)
    }

    /// Applies what comes after the project, and adds it to `layers`: `--dotenv`, `--pass`, deny patterns, `--set` and
    /// its kin.
    pub fn finish(&self, mut vars: Vars, named_files: Option<Layer>, passed: Layer, layers: &mut Vec<Layer>) -> Vars {
        if let Some(mut layer) = named_files {
            if self.options.tools {
                layer.hold_back(Effect::Kept, |name| self.options.kept_by(name));
            } else {
                self.warn_of_dropped_files(&layer);
                self.hold_back(&mut layer);
            }
            layer.apply_to(&mut vars);
            layers.push(layer);
        }
        if !passed.changes.is_empty() {
            passed.apply_to(&mut vars);
            layers.push(passed);
        }
        let is_elsewhere = |pwd: &OsStr| pwd != self.folder && Some(pwd) != self.folder_alias;
        if self.folder.is_absolute() && vars.get("PWD").is_some_and(is_elsewhere) {
            vars.set("PWD", self.folder);
        }
        for layer in [self.denials(&vars), self.overrides(&vars)] {
            if !layer.changes.is_empty() {
                layer.apply_to(&mut vars);
                layers.push(layer);
            }
        }
        vars
    }

    fn warn_of_dropped_files(&self, named_files: &Layer) {
        if self.options.only.is_empty() {
            return;
        }
        let mut is_used = BTreeMap::new();
        for (name, statement) in named_files.details().statements {
            let is_passed = self.options.passed.iter().any(|(_, from)| *from == name);
            *is_used.entry(statement.location.file).or_insert(false) |=
                is_passed || first_match(&self.options.only, &name).is_some();
        }
        for (file, _) in is_used.iter().filter(|(_, is_used)| !**is_used) {
            let warning =
                Diagnostic::warning("dotenv-dropped", format!("--only drops every variable of {}", shown(file)));
            self.warn(warning.with_fix("Name them with --only too, or use --tools, which lets the file pass whole"));
        }
    }

    fn warn(&self, warning: Diagnostic) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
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
    fn overrides(&self, vars: &Vars) -> Layer {
        let mut changes = Vec::new();
        if !self.options.first_on_path.is_empty() {
            let path = path_list::join(self.options.first_on_path.iter().chain(&path_list::entries(vars)));
            changes.push(Change::new("PATH".as_ref(), Some(&path)));
        }
        for (name, value) in self.launch.iter() {
            if first_match(&self.options.keep, name).is_some() && first_match(self.deny, name).is_some() {
                changes.push(Change::new(name, Some(value)));
            }
        }
        changes.extend(self.options.own_changes(vars).iter().map(|(name, value)| Change::new(name, value.as_deref())));
        Layer::new(Layer::OPTIONS, changes)
    }
}

fn not_passed(name: &OsStr, from: &OsStr, is_denied: bool) -> Diagnostic {
    // `--pass KEY=s3cret` may be meant as `--set`, so the second word is quoted only if it looks like a name.
    let is_a_name =
        from.as_encoded_bytes().iter().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || *it == b'_');
    let looks_random = from.len() >= 16 && !from.as_encoded_bytes().contains(&b'_');
    let source = if name == from {
        "it".to_owned()
    } else if is_a_name && !looks_random {
        shown(from)
    } else {
        "the name after `=`".to_owned()
    };
    let (why, fix) = match is_denied {
        true => ("a deny pattern matches it, or its source".to_owned(), "See the setting `shell.deny`"),
        false => (format!("no layer sets {source}"), "Export it in your start-up files, or give a value with --set"),
    };
    Diagnostic::failure("pass-missing", format!("{} is not passed: {why}", shown(name))).with_fix(fix)
}
