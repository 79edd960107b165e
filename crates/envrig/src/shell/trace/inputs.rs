//! Gathering what a start-up depends on: files, folders and launch variables.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::commands::Role;
use super::expand::Values;
use super::script::{Command, Part, Script, Word};
use super::{Bytes, Step, assignment, commands, expand};
use crate::inputs::{Aspect, Dependency, Inputs};
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::sys::text;

const TEXT_LIMIT: u64 = 4 << 20;
const DEEPEST_SOURCE: usize = 16;

pub(crate) struct InputFinder<'a> {
    inputs: &'a mut Inputs,
    home: &'a Path,
    /// `set` assigns variables in this shell.
    set_assigns: bool,
    values: Values,
    scripts: HashMap<PathBuf, Rc<Script>>,
    scanned: HashSet<PathBuf>,
    /// The files that are being scanned, outermost first.
    scanning: Vec<PathBuf>,
    /// Programs that ran, or were searched for, by the name that they were called.
    programs: BTreeMap<Bytes, bool>,
    seen: HashSet<(bool, PathBuf)>,
    pub text: TextFacts,
}

/// What scanning tells beyond inputs.
#[derive(Default)]
pub(crate) struct TextFacts {
    /// The files that hold an assignment to each name.
    pub assigners: HashMap<Bytes, HashSet<PathBuf>>,
    /// Every file of shell code that ran, or that the text leads to.
    pub sourced: Vec<PathBuf>,
    pub aliases: Vec<Bytes>,
    pub functions: HashSet<Bytes>,
}

impl<'a> InputFinder<'a> {
    /// `envs` are the environments before and after the start-up.
    pub fn new(inputs: &'a mut Inputs, home: &'a Path, set_assigns: bool, envs: &[&Vars]) -> Self {
        let mut values = Values::default();
        values.add(b"HOME", bytes::of(home));
        for (name, value) in envs.iter().flat_map(|env| env.iter()) {
            values.add(bytes::of(name), bytes::of(value));
        }
        let (scripts, scanned, scanning, programs, seen, text) = Default::default();
        Self { inputs, home, set_assigns, values, scripts, scanned, scanning, programs, seen, text }
    }

    /// Watches the files that `words`, which is shell text, names: absent ones too. With `scan`, reads them as well.
    pub fn startup_files(&mut self, words: &str, scan: bool) {
        for word in Script::parse(words.as_bytes()).commands.iter().flat_map(|command| &command.words) {
            for file in self.readings(word).into_iter().map(bytes::path).filter(|file| file.is_absolute()) {
                self.inputs.paths.add_edited(Dependency::content(&file));
                if scan {
                    self.scan_file(&file);
                }
            }
        }
    }

    /// Takes in a trace, and from the text of the files in it, the redirections and globs that it does not show.
    pub fn traced(&mut self, steps: &[Step]) {
        let called: HashSet<&Bytes> = steps.iter().filter_map(|step| step.function.as_ref()).collect();
        self.text.functions.extend(called.iter().copied().cloned());
        let mut evaluated = Vec::new();
        let mut last_file = None;
        for step in steps {
            let folder = step.folder.as_deref().unwrap_or(self.home);
            if let Some(file) = step.file.as_ref().filter(|&file| last_file.replace(file) != Some(file)) {
                self.script(&folder.join(file));
            }
            for found in assignment::of(step.command(), self.set_assigns) {
                self.inputs.variables.add(found.name);
                for value in found.values.iter() {
                    self.values.add(found.name, value);
                }
            }
            if step.runs("eval") {
                let code = step.command()[1..].join(&b' ');
                self.inputs.variables.add_text(&code);
                evaluated.push(Rc::new(Script::parse(&code)));
            }
            self.command(step.command(), folder, false);
        }
        let mut texts = HashSet::new();
        for text in steps.iter().filter_map(|step| step.text.as_ref()).filter(|text| texts.insert(*text)) {
            let ran = |command: &&Command| command.function.is_none();
            for command in Script::parse(text).commands.iter().filter(ran) {
                self.scan_command(command);
            }
        }
        let scripts: Vec<Rc<Script>> = self.scripts.values().cloned().chain(evaluated).collect();
        let commands = scripts.iter().flat_map(|script| &script.commands);
        for command in commands.filter(|command| command.function.as_ref().is_none_or(|name| called.contains(name))) {
            self.globs(command);
            self.redirections(command);
        }
    }

    pub fn assume_ran(&mut self, program: &[u8]) {
        self.programs.insert(program.to_vec(), true);
    }

    /// Watches the programs that ran, as `path` finds them. Returns what the files' text told.
    pub fn finish(mut self, path: &[PathBuf]) -> TextFacts {
        let own_files = self.programs.iter().filter(|(_, ran)| **ran).filter_map(|(name, _)| commands::own_files(name));
        for text in own_files.collect::<HashSet<_>>() {
            self.scan_text(text.as_bytes());
        }
        for (name, ran) in std::mem::take(&mut self.programs) {
            let is_path = name.contains(&b'/');
            let folders = if is_path { &[self.home.to_owned()][..] } else { path };
            let files = folders.iter().map(|folder| self.home.join(folder).join(bytes::os(&name[..])));
            for file in files.filter(|file| name.starts_with(b"/") || file.is_file()) {
                let runs = crate::sys::lookup::is_executable(&file);
                if ran && runs {
                    self.inputs.variables.add_program(&name);
                }
                self.watch(file, if ran && runs { Aspect::Content } else { Aspect::Kind });
                if runs {
                    break;
                }
            }
        }
        TextFacts { sourced: self.scripts.into_keys().collect(), ..self.text }
    }

    /// Watches a file of shell code, and parses it once.
    fn script(&mut self, file: &Path) -> Rc<Script> {
        if let Some(known) = self.scripts.get(file) {
            return Rc::clone(known);
        }
        let is_code = !expand::is_volatile(file) && !is_completion_dump(file);
        let code = is_code.then(|| text::read_limited(file, TEXT_LIMIT).ok()).flatten().unwrap_or_default();
        for line in code.lines().filter(|line| !line.trim_ascii_start().starts_with(b"#")) {
            self.inputs.variables.add_text(line);
        }
        if file.exists() {
            self.watch_any(file.to_owned(), Aspect::Content);
        }
        let script = Rc::new(Script::parse(&code));
        self.scripts.insert(file.to_owned(), Rc::clone(&script));
        script
    }

    /// Takes in shell code as if all of it had run.
    pub fn scan_text(&mut self, code: &[u8]) {
        for command in Script::parse(code).commands.iter() {
            self.scan_command(command);
        }
    }

    fn scan_file(&mut self, file: &Path) {
        if self.scanning.len() < DEEPEST_SOURCE && self.scanned.insert(file.to_owned()) {
            let script = self.script(file);
            self.text.functions.extend(script.functions.iter().cloned());
            self.scanning.push(file.to_owned());
            for command in script.commands.iter() {
                self.scan_command(command);
            }
            self.scanning.pop();
        }
    }

    /// Takes in a command as if it had run, with every reading of each word.
    fn scan_command(&mut self, command: &Command) {
        self.redirections(command);
        let start = command.words.iter().take_while(|word| word.literal().is_some_and(commands::is_prefix)).count();
        let asks_where = start > 0 && command.words[start - 1].is("command");
        let mut words: Vec<Bytes> = Vec::new();
        let mut list: Option<Bytes> = None;
        for (index, word) in command.words.iter().enumerate().skip(start - usize::from(asks_where)) {
            // What an assignment is to stays known, even where its value is not.
            let target = match word.0.as_slice() {
                [Part::Variable(name, None)] if command.words.get(index + 1).is_some_and(|next| next.is("=")) => {
                    words.push(name.clone());
                    continue;
                }
                [Part::Text(text), ..] => assignment::split(text).map(|(name, ..)| [name, b"="].concat()),
                _ => None,
            };
            let readings = self.readings(word);
            match (&list, &target) {
                (Some(list), None) => words.extend(readings.iter().map(|item| [list, &item[..]].concat())),
                _ if readings.is_empty() => words.push(target.clone().unwrap_or_default()),
                _ => words.extend(readings),
            }
            list = target.filter(|target| word.literal() == Some(target)).or(list);
        }
        for found in assignment::of(&words, self.set_assigns) {
            for value in found.values.iter() {
                self.values.add(found.name, value);
            }
            self.text.assigners.entry(found.name.to_vec()).or_default().extend(self.scanning.last().cloned());
        }
        if let [first, name, ..] = words.as_slice() {
            self.text
                .aliases
                .extend((first == b"alias").then(|| name.split_str("=").take(1).collect::<Vec<_>>().concat()));
        }
        let assignments = words.iter().take_while(|word| assignment::split(word).is_some()).count();
        let after_equals = if words.get(1).is_some_and(|second| second == b"=") { 2 } else { assignments };
        let words = commands::without_prefixes(&words[after_equals..]);
        let beside = self.scanning.last().and_then(|file| file.parent()).map(Path::to_owned);
        if let Some(folder) = beside.filter(|_| commands::role(words) == Role::Source) {
            self.command(words, &folder, true);
        }
        self.command(words, self.home, true);
    }

    fn readings(&mut self, word: &Word) -> Vec<Bytes> {
        self.values.expand(word).into_iter().flat_map(|reading| reading.matches(&mut self.inputs.paths)).collect()
    }

    fn redirections(&mut self, command: &Command) {
        // `<` and `>` compare there.
        if command.words.iter().any(|word| word.is("[[") || word.is("]]")) {
            return;
        }
        for file in command.reads.iter().flat_map(|word| self.readings(word)).collect::<Vec<_>>() {
            self.argument(&file, self.home, file.starts_with(b"/"));
        }
        for file in command.writes.iter().flat_map(|word| self.readings(word)).collect::<Vec<_>>() {
            self.inputs.paths.add_written(self.home.join(bytes::os(file)));
        }
    }

    /// Watches the folders that a traced command's globs list.
    fn globs(&mut self, command: &Command) {
        if command.words.iter().any(|word| word.is("[[") || word.is("]]") || word.is("case")) {
            return;
        }
        let loops = command.words.iter().position(|word| word.is("for"));
        let variable = loops.and_then(|at| command.words.get(at + 1)?.literal());
        for word in command.words.iter().skip(1).filter(|word| word.has_glob() || variable.is_some()) {
            if self.values.expand(word).is_empty() {
                self.computed_glob(word, variable.is_some());
            }
            // bash does not trace the values that a loop's variable takes.
            for reading in self.readings(word) {
                if let Some(name) = variable {
                    self.values.add(name, &reading);
                }
            }
        }
    }

    /// A glob in a folder whose name only running tells: that folder is known by the files that came from it.
    fn computed_glob(&mut self, word: &Word, in_a_loop: bool) {
        let slash = word.0.iter().rposition(|part| matches!(part, Part::Text(text) if text.contains(&b'/')));
        let tail = slash.and_then(|at| self.values.expand(&Word(word.0[at..].to_vec())).pop());
        let tail = tail.map(|tail| bytes::file_name(&tail.text).to_str_lossy().into_owned());
        let Some(tail) = tail.filter(|tail| word.has_glob() && (in_a_loop || tail != "*")) else { return };
        let Ok(pattern) = glob::Pattern::new(&tail) else { return };
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let fits =
            |file: &&Path| file.file_name().is_some_and(|name| pattern.matches_with(&name.to_string_lossy(), options));
        let read =
            self.inputs.paths.iter().filter(|watch| watch.aspect == Aspect::Content).map(|watch| watch.path.as_path());
        let folders: Vec<PathBuf> = read.filter(fits).filter_map(|file| Some(file.parent()?.to_owned())).collect();
        for folder in folders {
            self.inputs.paths.add(Dependency::matching(folder, &tail));
        }
    }

    fn command(&mut self, words: &[Bytes], folder: &Path, scan: bool) {
        let role = commands::role(words);
        let Some((name, arguments)) = words.split_first().filter(|_| role != Role::Text) else { return };
        let operands = arguments.iter().filter(|word| !word.starts_with(b"-") && !word.is_empty());
        let paths = operands.clone().map(|word| folder.join(bytes::os(self.with_home(word))));
        match role {
            Role::Text => {}
            Role::Source => {
                for file in paths.take(if scan { usize::MAX } else { 1 }).collect::<Vec<_>>() {
                    self.watch_any(file.clone(), Aspect::Content);
                    if scan { self.scan_file(&file) } else { drop(self.script(&file)) }
                }
            }
            Role::Test => self.tests(words, folder),
            Role::Write => paths.collect::<Vec<_>>().into_iter().for_each(|file| self.inputs.paths.add_written(file)),
            Role::List | Role::Walk => {
                for path in paths.filter(|path| !expand::is_volatile(path)).collect::<Vec<_>>() {
                    if path.is_dir() {
                        expand::tree(&path, if role == Role::Walk { 2 } else { 1 }, &mut self.inputs.paths);
                    } else if path.parent().is_some_and(|parent| parent != folder) {
                        self.watch(path, Aspect::Kind);
                    }
                }
            }
            Role::Resolve => {
                for path in paths.collect::<Vec<_>>() {
                    let follow = |link: &PathBuf| Some(link.parent()?.join(std::fs::read_link(link).ok()?));
                    for hop in std::iter::successors(Some(path), follow).take(8) {
                        for link in hop.ancestors().filter(|it| it.is_symlink()) {
                            self.watch(link.into(), Aspect::Link);
                        }
                        self.watch(hop, Aspect::Kind);
                    }
                }
            }
            Role::Lookup => {
                for name in operands {
                    self.programs.entry(name.clone()).or_insert(false);
                }
            }
            Role::Read | Role::Other => {
                // A function of that name may well wrap the program, as mise's and pyenv's do.
                if !commands::is_plain_utility(name)
                    && !name.is_empty()
                    && !self.programs.get(name).is_some_and(|ran| *ran)
                {
                    self.programs.insert(name.clone(), true);
                }
                for word in arguments {
                    let value =
                        word.strip_prefix(b"-").and_then(|flag| flag.split_once_str("=")).map(|(_, value)| value);
                    self.argument(value.unwrap_or(word), folder, role == Role::Read && !word.starts_with(b"-"));
                }
            }
        }
    }

    fn tests(&mut self, words: &[Bytes], folder: &Path) {
        let compares_times = words.iter().any(|word| word == b"-nt" || word == b"-ot");
        let mut aspect = None;
        for word in words {
            match word.as_slice() {
                [b'-', b'L' | b'h'] => aspect = Some(Aspect::Link),
                b"-s" => aspect = Some(Aspect::Filled),
                b"Test-Path"
                | b"path"
                | [b'-', b'e' | b'f' | b'd' | b'r' | b'w' | b'x' | b'S' | b'p' | b'O' | b'G'] => {
                    aspect = Some(Aspect::Kind);
                }
                b"" | b"]" | b"]]" | b"&&" | b"||" | b")" | [b'-', ..] => aspect = None,
                [b'/', ..] if compares_times && aspect.is_none() => self.watch(bytes::path(&word[..]), Aspect::Time),
                _ => aspect
                    .into_iter()
                    .for_each(|aspect| self.watch(folder.join(bytes::os(self.with_home(word))), aspect)),
            }
        }
    }

    /// A word that may name a file to read. Unless that is `certain`, it counts only if it looks the part.
    fn argument(&mut self, word: &[u8], folder: &Path, certain: bool) {
        if word.is_empty() || word.len() > 1024 || word.contains(&b'\n') {
            return;
        }
        let word = self.with_home(word);
        let path = folder.join(bytes::os(&word[..]));
        if !self.seen.insert((certain, path.clone())) {
            return;
        }
        let could_appear =
            || word.starts_with(b"/") && path.parent().is_some_and(|it| it.parent().is_some() && it.is_dir());
        match std::fs::metadata(&path) {
            Ok(found) if found.is_file() => self.watch(path, Aspect::Content),
            Ok(_) if word.starts_with(b"/") => self.watch(path, Aspect::Kind),
            Err(_) if certain || could_appear() => self.watch(path, Aspect::Kind),
            _ => {}
        }
    }

    fn with_home(&self, word: &[u8]) -> Bytes {
        word.strip_prefix(b"~/").map_or_else(|| word.to_vec(), |rest| [bytes::of(self.home), b"/", rest].concat())
    }

    fn watch(&mut self, path: PathBuf, aspect: Aspect) {
        if !is_history(&path) {
            self.watch_any(path, aspect);
        }
    }

    /// What is sourced is code, even under a history file's name.
    fn watch_any(&mut self, path: PathBuf, aspect: Aspect) {
        if !expand::is_volatile(&path) && !is_completion_dump(&path) && bytes::of(&path).len() < 4096 {
            if aspect == Aspect::Kind && path.is_symlink() && path.is_dir() {
                self.inputs.paths.add(Dependency::new(&path, Aspect::Link));
            }
            self.inputs.paths.add(Dependency::new(path.components().collect::<PathBuf>(), aspect));
        }
    }
}

/// It changes with each command that is typed, and holds no setting.
fn is_history(path: &Path) -> bool {
    let name = bytes::file_name(bytes::of(path));
    let is_named_so = [".history", "_history", ".zhistory", ".histfile"].iter().any(|end| name.ends_with_str(end));
    is_named_so && [".", "bash", "zsh", "fish"].iter().any(|start| name.starts_with_str(start))
}

/// zsh sources it, but also writes it, and it holds no setting.
fn is_completion_dump(path: &Path) -> bool {
    let name = bytes::file_name(bytes::of(path));
    name.strip_prefix(b".").unwrap_or(name).starts_with(b"zcompdump")
}
