//! The layer of a `.env` file, and that of the files which the caller names.
//!
//! [`parse`] splits a file into assignments, and [`expand`] gives each its value. A bad line is a [`fault`].

mod expand;
mod fault;
mod parse;

use fault::{Fault, warning};
use parse::Line;

use super::call::Call;
use super::discover::Look;
use super::{Outcome, Reach, Tool};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::sys::text;

const FILE_LIMIT: u64 = 4 << 20;
/// A file of another kind would give a warning for every line.
const MOST_WARNINGS: usize = 20;

pub(crate) struct Dotenv;

impl Tool for Dotenv {
    fn name(&self) -> &'static str {
        Layer::DOTENV
    }

    fn reach(&self) -> Reach {
        Reach::Repository
    }

    fn look(&self, folder: &mut Look) {
        // A folder of this name is a virtualenv. A pipe deserves a word, since it is meant to be read.
        folder.take_if(".env", |found| !found.is_dir());
    }

    fn runs_in_process(&self) -> bool {
        true
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        let mut env = call.input.env.clone();
        env.set("PWD", call.input.folder);
        for file in call.input.files {
            call.inputs.paths.add_edited(Dependency::content(file));
            let text = text::read_limited(file, FILE_LIMIT).map_err(|error| {
                Diagnostic::failure("dotenv-unreadable", format!("cannot read {}: {error}", shown(file)))
            })?;
            let parsed = parse::parse(text, &mut env).map_err(|_| call.too_large())?;
            for name in parsed.references.iter() {
                call.inputs.variables.add(name);
            }
            for Line { number, name, value } in parsed.lines {
                call.change(&bytes::os(name), Some(bytes::os(value)), Some(Location::new(file, Some(number))));
            }
            let shown_faults = parsed.faults.iter().take(MOST_WARNINGS);
            for &(line, fault) in shown_faults {
                call.warn(warning(file, line, fault));
            }
            if let Some(more) = parsed.faults.get(MOST_WARNINGS..).filter(|more| !more.is_empty()) {
                let message = format!("{} has faults on {} more lines", shown(file), more.len());
                let is_failure = more.iter().any(|(_, fault)| *fault != Fault::UnsetReference);
                call.warn(if is_failure { Diagnostic::failure } else { Diagnostic::warning }(
                    "dotenv-more-faults",
                    message,
                ));
            }
        }
        Ok(())
    }
}

#[cfg(all(unix, any(fuzzing, test)))]
pub(crate) fn fuzz(input: &[u8]) {
    let Ok(parsed) = parse::parse(input.to_vec(), &mut [("A", "1"), ("E", "")].into_iter().collect()) else { return };
    for Line { name, value, .. } in parsed.lines {
        assert!(!name.is_empty() && !name.contains(&b'=') && !name.contains(&0) && !value.contains(&0));
    }
}
