//! Giving the steps of functions their places in the files that defined them, where the shell has lost that.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::script::{Command, Dialect, Part, Script};
use super::{Bytes, Step, assignment};
use crate::model::bytes;
use crate::sys::text;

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

/// A function that `autoload +X` has loaded may define others. zsh places those in whichever file was running then,
/// though with their right lines.
pub(crate) fn misplaced_functions(steps: &mut [Step]) {
    let mut files = Files::default();
    for file in steps.iter().filter_map(|step| step.file.as_ref()).filter(|file| file.is_absolute()) {
        files.0.entry(Rc::as_ptr(file)).or_insert_with(|| (Rc::clone(file), OnceCell::new()));
    }
    let mut known: FxHashMap<(*const Path, &[u8]), Option<Rc<Path>>> = FxHashMap::default();
    for Step { file, function, line, .. } in steps {
        let (Some(told), Some(name)) = (file, &*function) else { continue };
        let key = (Rc::as_ptr(told), &name[..]);
        if let Some(line) = *line {
            known.entry(key).or_insert_with(|| files.other_definer(told, name, line));
        }
        if let Some(Some(definer)) = known.get(&key) {
            *told = Rc::clone(definer);
        }
    }
}

/// Those of a trace, which has one allocation for each, with their texts once those are needed.
#[derive(Default)]
struct Files(FxHashMap<*const Path, (Rc<Path>, OnceCell<Bytes>)>);

impl Files {
    /// The one file that has `line` inside a function `name`, unless the file that the shell `told` defines that.
    fn other_definer(&self, told: &Rc<Path>, name: &[u8], line: u32) -> Option<Rc<Path>> {
        fn text_of((file, text): &(Rc<Path>, OnceCell<Bytes>)) -> &[u8] {
            text.get_or_init(|| text::read_limited(file, 1 << 20).unwrap_or_default())
        }
        let heads = [[name, b"()"].concat(), [name, b" ()"].concat(), [b"function ", name].concat()];
        let is_autoloaded = bytes::file_name(bytes::of(&**told)) == name;
        let own = self.0.get(&Rc::as_ptr(told)).filter(|_| name != b"(anon)" && !is_autoloaded)?;
        if heads.iter().any(|head| text_of(own).contains_str(head)) {
            return None;
        }
        let is_head = |line: &[u8]| heads.iter().any(|head| line.starts_with(head));
        let has_it = |text: &[u8]| {
            let borders = text.lines().take(line as usize).filter(|line| is_head(line) || *line == b"}");
            heads.iter().any(|head| text.contains_str(head)) && borders.last().is_some_and(is_head)
        };
        let mut found = self.0.values().filter(|it| has_it(text_of(it)));
        // With several, the place would be a guess.
        found.next().filter(|_| found.next().is_none()).map(|(file, _)| Rc::clone(file))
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
