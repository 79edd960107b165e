//! The layer of a `.env` file, and that of the files which the caller names.
//!
//! [`parse`] splits a file into assignments, and [`expand`] gives each its value. A bad line is a [`fault`].

mod expand;
mod fault;
mod key;
mod parse;
#[cfg(unix)]
mod pipe;

use std::io;
use std::path::Path;

use expand::TooLarge;
use fault::warning;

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
        // A folder of this name is a virtualenv. A pipe is meant to be read.
        folder.take_if(".env", |found| !found.is_dir());
    }

    fn runs_in_process(&self) -> bool {
        true
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        let mut env = call.input.env.clone();
        env.set("PWD", call.input.folder);
        for file in call.input.files {
            let text = read(call, file).map_err(|error| {
                Diagnostic::failure("dotenv-unreadable", format!("cannot read {}: {error}", shown(file)))
            })?;
            let parsed = parse::parse(text, &mut env, &mut call.inputs.variables).map_err(|why| match why {
                TooLarge::Expansion => call.too_large(),
                TooLarge::Environment => call.past_the_total(file),
            })?;
            for (number, name) in parsed.lines {
                let name = bytes::os(name.into_vec());
                call.change(&name, env.get(&name).map(Into::into), Some(Location::new(file, Some(number))));
            }
            let shown_faults = parsed.faults.iter().take(MOST_WARNINGS);
            for &(line, fault) in shown_faults {
                call.warn(warning(file, line, fault));
            }
            if let Some(more) = parsed.faults.get(MOST_WARNINGS..).filter(|more| !more.is_empty()) {
                let message = format!("{} has faults on {} more lines", shown(file), more.len());
                let is_failure = more.iter().any(|(_, fault)| fault.is_failure());
                call.warn(if is_failure { Diagnostic::failure } else { Diagnostic::warning }(
                    "dotenv-more-faults",
                    message,
                ));
            }
        }
        call.settle()
    }
}

fn read(call: &mut Call, file: &Path) -> io::Result<Vec<u8>> {
    #[cfg(unix)]
    if pipe::is_pipe(file) {
        // No file shows when its values change, and they are served this way to keep them off the disk.
        call.is_fleeting = true;
        return pipe::read(file, FILE_LIMIT, call.input.timeout);
    }
    call.inputs.paths.add_edited(Dependency::content(file));
    text::read_limited(file, FILE_LIMIT)
}

#[cfg(all(unix, any(fuzzing, test)))]
pub(crate) fn fuzz(input: &[u8]) {
    let mut env = [("A", "1"), ("E", "")].into_iter().collect();
    let Ok(parsed) = parse::parse(input.to_vec(), &mut env, &mut Default::default()) else { return };
    for (_, name) in parsed.lines {
        let value = bytes::of(env.get(bytes::os(&*name)).expect("each line has set its name"));
        assert!(!name.is_empty() && !name.contains(&b'=') && !name.contains(&0) && !value.contains(&0));
    }
}
