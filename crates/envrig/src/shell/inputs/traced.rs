//! Following a start-up through its trace. The words show most, and each command's text shows its globs and
//! redirections.

use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finder, glob};
use crate::inputs::{Aspect, Dependency};
use crate::model::bytes;
use crate::shell::text::{self, Command, Dialect};
use crate::shell::trace::Step;
use crate::shell::trace::timeline::Timeline;

/// How often the text of one command is looked at.
const MOST_RUNS: usize = 64;

#[derive(Default)]
struct Texts<'a> {
    /// The commands in each step's text, and how often it has run.
    commands: FxHashMap<&'a [u8], (Rc<[Command]>, usize)>,
    /// The ends of blocks that read a file, as in `done <file`: of each file, and of the last `eval`.
    block_ends: FxHashMap<Rc<Path>, Vec<Command>>,
    evaluated_block_ends: Vec<Command>,
}

impl Finder<'_> {
    pub fn follow(&mut self, timeline: &Timeline, own: &Path) {
        let mut texts = Texts::default();
        let in_functions = timeline.steps.iter().zip(&timeline.parents).filter(|(step, _)| step.function.is_some());
        let callers_of_functions: FxHashSet<usize> = in_functions.filter_map(|(_, parent)| *parent).collect();
        for (index, step) in timeline.steps.iter().enumerate() {
            if let Some(folder) = step.folder.as_deref().filter(|folder| *folder != self.folder) {
                self.folder = folder.to_owned();
            }
            // `own` holds the probe's scripts.
            if step.file.as_deref().is_some_and(|file| file.starts_with(own)) {
                continue;
            }
            if let Some(file) = &step.file {
                self.enter_file(file, &mut texts);
            }
            // The system's own functions look at thousands of the system's files.
            if step.file.as_deref().is_some_and(is_the_shells_own) {
                let at_home = step.words.iter().filter(|word| word.starts_with(bytes::of(self.subject.home)));
                let is_a_test = step.runs("test") || step.runs("source");
                at_home.filter(|_| is_a_test).for_each(|word| drop(self.use_path(word, Aspect::Kind)));
                continue;
            }
            self.mentions.add_values_in(&step.words);
            // An `eval` has no arguments of its own.
            let mut callers = timeline.chain(index).filter(|&at| at != index).map(|at| &timeline.steps[at]);
            let arguments = callers.find(|caller| !caller.runs("eval")).and_then(|caller| caller.command().get(1..));
            let arguments = arguments.unwrap_or_default();
            if let Some(source) = step.source.as_deref() {
                self.look_at_text(step, source, arguments, &mut texts);
            }
            self.programs.opaque = None;
            // A function of the same name may be defined later, or be passed by.
            self.programs.runs_directly = !callers_of_functions.contains(&index);
            if is_as_written(step) {
                let written = text::commands(step.source.as_deref().unwrap_or_default(), self.subject.dialect);
                let words = written.last().into_iter().flat_map(|command| &command.words);
                self.command(&words.flat_map(|word| self.expand(word)).collect::<Vec<_>>());
            } else {
                self.command(&step.words);
            }
            self.note_subscripts(&step.words);
            self.found.opaque_steps.extend(self.programs.opaque.take().map(|program| (index, bytes::os(program))));
            if step.runs("eval") {
                let code = step.command().get(1..).unwrap_or_default().join(&b' ');
                self.mentions.add_text(&code);
                texts.evaluated_block_ends = block_ends(&code, self.subject.dialect);
            } else if step.runs("read") {
                self.set_arguments(arguments);
                self.read_from_a_block(step, &texts);
            }
        }
        // A block whose file is missing never runs, so it has no step.
        for end in texts.block_ends.values().flatten().filter(|end| end.function.is_none()) {
            self.redirections(end);
        }
    }

    fn enter_file(&mut self, told: &Rc<Path>, texts: &mut Texts) {
        if texts.block_ends.contains_key(told) {
            return;
        }
        let file = self.absolute(bytes::of(&**told));
        crate::sys::privacy::note_opened(&file);
        // The shell's own files change only with its program.
        let code = if is_the_shells_own(&file) { None } else { self.add_code(&file) };
        let code = code.or_else(|| self.found.code.get(&file).cloned()).unwrap_or_default();
        texts.block_ends.insert(Rc::clone(told), block_ends(&code, self.subject.dialect));
        if self.subject.dialect == Dialect::Fish {
            self.scan_handlers(&code);
        }
        // A file of the same kind beside it may be next, whatever found this one.
        let folder = file.parent().filter(|folder| !code.is_empty() && folder.starts_with(self.subject.home));
        if let Some((folder, ending)) = folder.filter(|folder| *folder != self.subject.home).zip(file.extension()) {
            self.guess(vec![Dependency::matching(folder, &format!("*.{}", ending.to_string_lossy()))]);
        }
    }

    fn look_at_text<'t>(&mut self, step: &Step, source: &'t [u8], arguments: &[Vec<u8>], texts: &mut Texts<'t>) {
        if !step.is_untraced && source.find_byteset("<>*?[(^").is_none() {
            return;
        }
        let parse = || (text::commands(source, self.subject.dialect).into(), 0);
        let (commands, runs) = texts.commands.entry(source).or_insert_with(parse);
        *runs += 1;
        if *runs > MOST_RUNS {
            return;
        }
        self.set_arguments(arguments);
        // Of a block, the commands inside have steps of their own.
        let is_own = |command: &&Command| command.function.is_none() && (command.line == 1 || command.ends_a_block());
        for command in Rc::clone(commands).iter().filter(is_own) {
            if step.is_untraced {
                self.is_scanning = true;
                self.scan_command(command);
                self.is_scanning = false;
                continue;
            }
            self.redirections(command);
            self.note_subscripts(&command.words);
            let compares = command.plain_words().first().is_some_and(|first| first == b"[[" || first == b"case");
            for word in command.words.iter().filter(|word| !compares || word.contains_str("(#q")) {
                self.list_globs(text::assignment::split(word).map_or(word, |(.., value)| value));
            }
        }
    }

    fn set_arguments(&mut self, arguments: &[Vec<u8>]) {
        self.variables.insert(b"@".to_vec(), arguments.iter().take(8).cloned().collect());
    }

    /// A trace shows only what a glob matched, and not where it looked.
    fn list_globs(&mut self, word: &[u8]) {
        for reading in self.expand(word).iter().filter(|reading| glob::is_glob(reading)) {
            let is_relative = !reading.starts_with(b"/") && !reading.starts_with(&[text::UNKNOWN]);
            if is_relative && (self.folder == self.subject.home || !reading.contains(&b'*')) {
                continue;
            }
            if reading.starts_with(&[text::UNKNOWN]) || reading.ends_with(b")") && !reading.contains(&b'*') {
                self.use_path(reading, Aspect::Kind);
            } else {
                self.paths_of(reading);
            }
        }
    }

    /// No step shows what a block is redirected from, so a `read` is taken to be in the next such block.
    fn read_from_a_block(&mut self, step: &Step, texts: &Texts) {
        let of_file = step.file.as_ref().and_then(|file| texts.block_ends.get(file)).into_iter().flatten();
        let following = of_file.filter(|end| step.line.is_none_or(|line| end.line >= line));
        for end in following.take(if step.line.is_some() { 1 } else { 16 }).chain(&texts.evaluated_block_ends) {
            self.redirections(end);
        }
    }
}

/// bash traces a loop's head, and a list, without expanding them.
fn is_as_written(step: &Step) -> bool {
    step.words.first().is_some_and(|first| first == b"for" || first.contains_str("=("))
        && step.words.iter().any(|word| word.find_byteset("~$").is_some())
}

fn block_ends(code: &[u8], dialect: Dialect) -> Vec<Command> {
    let mut commands = if code.contains_str("read") { text::commands(code, dialect) } else { Vec::new() };
    commands.retain(|command| command.ends_a_block() && !command.reads.is_empty() && !command.is_nested);
    commands
}

pub(crate) fn is_the_shells_own(file: &Path) -> bool {
    let file = bytes::of(file);
    !file.contains_str("/.")
        && !file.contains_str("/site-functions/")
        && !file.contains_str("/vendor")
        && (file.contains_str("/share/zsh/") || file.contains_str("/share/fish/"))
}
