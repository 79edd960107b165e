//! The layer of a `.env` file and its `.env.local`, and that of the files which the caller names.
//!
//! [`parse`] splits a file into assignments, and [`expand`] gives each its value. A bad line is a [`fault`].

mod expand;
mod fault;
mod key;
mod parse;
#[cfg(unix)]
mod pipe;
pub(crate) mod siblings;

use std::io;
use std::path::Path;

use expand::TooLarge;
use fault::warning;

use super::call::Call;
use super::discover::Look;
use super::{Consent, Outcome, Reach, Tool};
use crate::cache::layer::Layer;
use crate::inputs::Dependency;
use crate::model::bytes;
use crate::model::bytes::shown;
use crate::model::error::Diagnostic;
use crate::model::origin::Location;
use crate::model::vars::Vars;
use crate::sys::text;

/// Apps load it over `.env`, but never over a variable that is already set. So it must be exported too.
const LOCAL: &str = ".env.local";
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

    fn consent(&self) -> Consent {
        Consent::OnRequest
    }

    fn look(&self, folder: &mut Look) {
        // A folder of this name is a virtualenv. A pipe is meant to be read.
        folder.take_if(".env", |found| !found.is_dir());
        if folder.has_files() {
            folder.own_file(LOCAL);
        }
    }

    fn runs_in_process(&self) -> bool {
        true
    }

    fn load(&self, call: &mut Call) -> Outcome<()> {
        let mut env = call.input.env.clone();
        env.set("PWD", call.input.folder);
        let is_the_projects = call.input.layer == Layer::DOTENV;
        for file in call.input.files {
            if is_the_projects && file.ends_with(LOCAL) {
                load_local(call, file, &mut env);
                continue;
            }
            for fault in load_file(call, file, &mut env)? {
                call.warn(fault);
            }
        }
        let local = call.input.folder.join(LOCAL);
        if is_the_projects && !call.input.files.contains(&local) {
            call.inputs.paths.add(Dependency::kind(&local));
            if local.exists() && !local.is_dir() {
                let message = format!("{} is skipped: it is no regular file of your own", shown(local));
                call.warn(Diagnostic::warning("dotenv-unreadable", message));
            }
        }
        call.settle()
    }
}

/// The app may be its only reader, and know another dialect. So nothing in it costs `.env`, or stops `--strict`.
fn load_local(call: &mut Call, file: &Path, env: &mut Vars) {
    for fault in load_file(call, file, env).unwrap_or_else(|failure| vec![failure]) {
        call.warn(fault.into_warning());
    }
}

/// Reports the file's assignments, and returns its faults.
fn load_file(call: &mut Call, file: &Path, env: &mut Vars) -> Outcome<Vec<Diagnostic>> {
    let text = read(call, file)
        .map_err(|error| Diagnostic::failure("dotenv-unreadable", format!("cannot read {}: {error}", shown(file))))?;
    let parsed = parse::parse(text, env, &mut call.inputs.variables).map_err(|why| match why {
        TooLarge::Expansion => call.too_large(),
        TooLarge::Environment => call.past_the_total(file),
    })?;
    for (number, name) in parsed.lines {
        let name = bytes::os(name.into_vec());
        call.change(&name, env.get(&name).map(Into::into), Some(Location::new(file, Some(number))));
    }
    let shown_faults = parsed.faults.iter().take(MOST_WARNINGS);
    let mut faults: Vec<Diagnostic> = shown_faults.map(|&(line, fault)| warning(file, line, fault)).collect();
    if let Some(more) = parsed.faults.get(MOST_WARNINGS..).filter(|more| !more.is_empty()) {
        let message = format!("{} has faults on {} more lines", shown(file), more.len());
        let summary = Diagnostic::failure("dotenv-more-faults", message);
        faults.push(if more.iter().any(|(_, fault)| fault.is_failure()) { summary } else { summary.into_warning() });
    }
    Ok(faults)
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
