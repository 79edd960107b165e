//! Giving the steps of restored functions their places in the files that first defined them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::script::{Command, Dialect, Part, Script};
use super::{Bytes, Step, assignment};

/// What is known of a shell that ran hooks from a saved state.
pub(crate) struct Restored {
    /// The start-up's, with their text.
    pub files: Vec<(PathBuf, Bytes)>,
    /// Where the hooks ran.
    pub folder: PathBuf,
}

/// The file that defines a function.
type Definer = (Rc<Path>, Rc<Script>);

/// `own` is the probe's folder.
pub(crate) fn relocate(steps: &mut [Step], Restored { files, folder }: &Restored, dialect: Dialect, own: &Path) {
    // fish does not tell its folder.
    if let Some(first) = steps.first_mut() {
        first.folder.get_or_insert_with(|| folder.as_path().into());
    }
    let mut scripts: HashMap<&Path, Rc<Script>> = HashMap::new();
    let mut homes: HashMap<Bytes, Option<Definer>> = HashMap::new();
    for step in steps {
        if let Some(file) = step.file.as_ref().filter(|file| file.is_relative()) {
            let whole = step.folder.as_deref().unwrap_or(folder).join(file);
            step.file = whole.is_file().then(|| whole.into());
        }
        let is_placed = step.file.as_ref().is_some_and(|file| file.is_absolute() && !file.starts_with(own));
        let Some(function) = step.function.as_ref().filter(|_| !is_placed) else { continue };
        let home = homes.entry(function.clone()).or_insert_with(|| {
            let mut definers = Vec::new();
            for (file, text) in files.iter().filter(|(_, text)| text.contains_str(function)) {
                let script = scripts.entry(file).or_insert_with(|| Rc::new(Script::parse(text, dialect)));
                definers
                    .extend(script.functions.contains(function).then(|| (file.as_path().into(), Rc::clone(script))));
            }
            // With several, the place would be a guess.
            definers.pop().filter(|_| definers.is_empty())
        });
        step.line = home.as_ref().and_then(|(_, script)| line_of(step, script, dialect));
        step.file = home.as_ref().map(|(file, _)| Rc::clone(file));
    }
}

/// For an assignment: the one line of its function that could have run as it.
fn line_of(step: &Step, script: &Script, dialect: Dialect) -> Option<u32> {
    let assigned = assignment::of(step.command(), dialect.set_assigns());
    let name = assigned.first()?.name;
    let ran = step.words.join(&b' ');
    let fits = |command: &&Command| {
        let words = command.plain_words();
        let names_it = words.iter().any(|word| {
            word.literal() == Some(name) || assignment::split(word.literal_start()).is_some_and(|it| it.0 == name)
        });
        let is_shown = |part: &Part| match part {
            Part::Text(text) => ran.contains_str(text.strip_prefix(b"~").unwrap_or(text)),
            _ => true,
        };
        // Both are a command such as `export`, or both are a bare assignment.
        let starts_alike = words.first().is_some_and(|first| step.command()[0].starts_with(first.literal_start()));
        names_it && starts_alike && words.iter().flat_map(|word| &word.parts).all(is_shown)
    };
    let commands = script.commands.iter().filter(|command| command.function == step.function);
    let mut lines = commands.filter(fits).map(|command| command.line);
    let line = lines.next()?;
    lines.all(|other| other == line).then_some(line)
}
