//! Reading shell text as if all of it ran. A function's body counts where its name is used.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finder, glob};
use crate::model::bytes;
use crate::model::origin::Location;
use crate::shell::Bytes;
use crate::shell::text::assignment::{self, Action};
use crate::shell::text::{self, Command, Dialect, UNKNOWN};

const MOST_COMMANDS: usize = 20_000;
/// A hook may lead into all of a version manager, of which it runs little.
const MOST_FOR_HOOKS: usize = 6_000;
const DEEPEST: usize = 24;
/// How often one function is read with other arguments.
const MOST_CALLS: usize = 8;

#[derive(Default)]
pub(super) struct Scan {
    functions: FxHashMap<Bytes, Function>,
    /// The functions that the shell had at the end.
    saved_functions: Option<FxHashSet<Bytes>>,
    files: FxHashSet<PathBuf>,
    /// The file of the shell's own code that is being read. A script has none.
    file: Option<Rc<Path>>,
    pub is_in_a_script: bool,
    depth: usize,
    commands: usize,
}

struct Function {
    file: Option<Rc<Path>>,
    body: Rc<[Command]>,
    calls: Vec<Vec<Bytes>>,
}

impl Scan {
    pub fn is_too_deep(&self) -> bool {
        self.depth > DEEPEST
    }
}

impl Finder<'_> {
    pub(super) fn is_a_function(&mut self, name: &[u8]) -> bool {
        let state = self.subject.state;
        let all = || state.iter().flat_map(|state| &state.functions).map(|it| it.name().to_vec()).collect();
        // One that no file defines comes from a tool's output, and mostly wraps that tool.
        let may_be_a_program = self.is_scanning && !self.scan.functions.contains_key(name);
        !self.programs.runs_directly
            && !self.scan.is_in_a_script
            && !may_be_a_program
            && self.scan.saved_functions.get_or_insert_with(all).contains(name)
    }

    /// Reads a file of the shell's own code, once.
    pub fn scan_file(&mut self, file: &Path) {
        self.add_code(file);
        let Some(text) = self.found.code.get(file).cloned().filter(|_| self.scan.files.insert(file.into())) else {
            return;
        };
        let outer = self.scan.file.replace(file.into());
        let own_name = vec![bytes::of(file).to_vec()];
        self.variables.extend([(b"0".to_vec(), own_name.clone()), (b"BASH_SOURCE".to_vec(), own_name)]);
        self.scan_text(&text, self.subject.dialect);
        self.scan.file = outer;
    }

    /// Reads a script that runs as a program, with variables of its own.
    pub(super) fn scan_script(&mut self, text: &[u8], dialect: Dialect, file: &Path, arguments: &[Bytes]) {
        let own = [(b"0".to_vec(), vec![bytes::of(file).to_vec()]), (b"@".to_vec(), arguments.to_vec())];
        let variables = std::mem::replace(&mut self.variables, own.into_iter().collect());
        let (outer_file, folder) = (self.scan.file.take(), self.folder.clone());
        let was_in_a_script = std::mem::replace(&mut self.scan.is_in_a_script, true);
        self.mentions.add_text(text);
        self.scan_text(text, dialect);
        (self.variables, self.scan.file, self.folder) = (variables, outer_file, folder);
        self.scan.is_in_a_script = was_in_a_script;
    }

    /// Reads a hook's code as if the functions that it defines ran too.
    pub fn scan_hook(&mut self, text: &[u8]) {
        self.scan.commands = self.scan.commands.max(MOST_COMMANDS - MOST_FOR_HOOKS);
        self.mentions.add_text(text);
        self.scan_commands(text::commands(text, self.subject.dialect).into());
    }

    pub fn scan_text(&mut self, text: &[u8], dialect: Dialect) {
        let (handlers, outside) = self.define_functions(text::commands(text, dialect));
        self.scan_commands(outside.into());
        for handler in handlers {
            self.call(&handler, &[]);
        }
    }

    /// Reads the functions of a file that fish calls on an event, which its trace leaves out.
    pub(super) fn scan_handlers(&mut self, text: &[u8]) {
        for handler in self.define_functions(text::commands(text, Dialect::Fish)).0 {
            self.call(&handler, &[]);
        }
    }

    /// Returns the names of the functions that handle an event, and the commands that are in no function.
    fn define_functions(&mut self, commands: Vec<Command>) -> (Vec<Bytes>, Vec<Command>) {
        let (mut bodies, mut outside) = (FxHashMap::<Bytes, Vec<Command>>::default(), Vec::new());
        let mut handlers = Vec::new();
        for command in commands {
            if let [keyword, name, options @ ..] = &command.words[..]
                && keyword == b"function"
                && options.iter().any(|word| word.starts_with(b"--on-") || word == b"-e" || word == b"-v")
            {
                handlers.push(name.clone());
            }
            match &command.function {
                Some(name) => bodies.entry(name.clone()).or_default().push(command),
                None => outside.push(command),
            }
        }
        for (name, body) in bodies {
            self.found.functions.extend(self.scan.file.is_some().then(|| name.clone()));
            self.scan
                .functions
                .insert(name, Function { file: self.scan.file.clone(), body: body.into(), calls: Vec::new() });
        }
        // The shell calls these by their names.
        handlers.extend(["precmd", "preexec"].map(Bytes::from));
        (handlers, outside)
    }

    /// Reads a function's body, unless that was done for the same paths.
    fn call(&mut self, name: &[u8], arguments: &[Bytes]) {
        let Some(function) = self.scan.functions.get_mut(name) else { return };
        let paths: Vec<Bytes> = arguments.iter().filter(|word| word.contains(&b'/')).cloned().collect();
        if function.calls.len() >= MOST_CALLS || function.calls.contains(&paths) {
            return;
        }
        function.calls.push(paths);
        let (body, file) = (Rc::clone(&function.body), function.file.clone());
        let outer_file = std::mem::replace(&mut self.scan.file, file);
        let outer_arguments = self.variables.insert(b"@".to_vec(), arguments.to_vec());
        self.scan_commands(body);
        self.variables.insert(b"@".to_vec(), outer_arguments.unwrap_or_default());
        self.scan.file = outer_file;
    }

    fn scan_commands(&mut self, commands: Rc<[Command]>) {
        if self.scan.is_too_deep() {
            return;
        }
        let was_scanning = std::mem::replace(&mut self.is_scanning, true);
        self.scan.depth += 1;
        let mut outer_folder = None;
        for command in commands.iter().take(MOST_COMMANDS.saturating_sub(self.scan.commands)) {
            self.scan.commands += 1;
            // A `cd` in a substitution lasts no longer than that.
            if command.is_nested {
                outer_folder.get_or_insert_with(|| self.folder.clone());
            } else if let Some(folder) = outer_folder.take() {
                self.folder = folder;
            }
            self.scan_command(command);
        }
        if self.scan.is_in_a_script { &mut self.found.script_commands } else { &mut self.found.commands }
            .push(commands);
        self.scan.depth -= 1;
        self.is_scanning = was_scanning;
    }

    pub(super) fn scan_command(&mut self, command: &Command) {
        self.redirections(command);
        self.note_subscripts(&command.words);
        let Some(first) = command.plain_words().first() else { return };
        match &first[..] {
            b"alias" => {
                let names = command.plain_words()[1..].iter().filter(|word| !word.starts_with(b"-")).take(1);
                return self.found.aliases.extend(names.filter_map(|word| word.split_str("=").next()).map(Vec::from));
            }
            // These name functions and paths for later, when a person asks.
            b"abbr" | b"complete" | b"compdef" | b"compctl" | b"bind" | b"bindkey" | b"zle" | b"function" => return,
            b"unset" | b"unfunction" if command.words.iter().any(|word| word.starts_with(b"-f")) => return,
            // What follows one of zsh's nameless functions.
            _ if first.ends_with(b")") && !first.contains(&b'=') => {
                return self.expand(first).iter().for_each(|word| self.mention(word));
            }
            // A pattern of a `case`.
            _ if glob::is_glob(first) && !first.contains(&b'=') && first != b"[" && first != b"[[" => return,
            _ => {}
        }
        self.note_assignments(command);
        let mut words = Vec::new();
        for word in command.plain_words() {
            let readings = self.expand(word);
            // `${name:=default}` assigns too.
            if let Some((name, _)) = word.strip_prefix(b"${").and_then(|rest| rest.split_once_str(":=")) {
                self.variables.insert(name.to_vec(), readings.clone());
            }
            words.extend(readings);
        }
        self.programs.runs_directly = command.words.iter().any(|word| word == b"command");
        self.command(&words);
        self.programs.runs_directly = false;
        let Some((name, arguments)) = words.split_first() else { return };
        self.call(name, arguments);
        if name == b"eval" && !self.scan.is_too_deep() {
            self.scan_text(&arguments.join(&b' '), self.subject.dialect);
        }
        // A function that is named, as in `PROMPT_COMMAND=hook`, may be called.
        let named = command.words.iter().flat_map(|word| text::names(word));
        for name in named
            .filter(|name| self.scan.functions.get(*name).is_some_and(|it| it.calls.is_empty()))
            .collect::<Vec<_>>()
        {
            self.call(name, &[]);
        }
    }

    fn note_assignments(&mut self, command: &Command) {
        let Some(file) = self.scan.file.clone().filter(|_| !command.is_nested && !self.scan.is_in_a_script) else {
            return;
        };
        let mut words = command.plain_words().to_vec();
        if let Some(first) = words.first_mut().filter(|first| first.starts_with(b"$")) {
            // `$env.NAME = value` and its like, in nu, PowerShell and xonsh.
            *first = first.rsplit(|byte| b"$.:".contains(byte)).next().unwrap_or_default().to_vec();
        }
        for assigned in assignment::of(&words, self.subject.dialect.set_assigns()) {
            let name = assignment::exported_name(assigned.name);
            if command.lent_names().contains(&assigned.name) || assigned.action == Action::Exports {
                continue;
            }
            let value = assigned.values.join(&b' ');
            if name == b"PATH" && assigned.action == Action::Sets && !value.to_ascii_lowercase().contains_str("path") {
                self.found.path_resets.extend((!value.contains(&UNKNOWN)).then(|| file.to_path_buf()));
            }
            let location = Location::new(&file, Some(command.line));
            let known = self.found.assigners.entry(name.to_vec()).or_default();
            if known.iter().rev().take(8).all(|(other, _)| *other != location) {
                known.push((location, Some(value).filter(|value| value.find_byteset("$~\0").is_none())));
            }
        }
    }
}
