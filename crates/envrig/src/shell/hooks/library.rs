//! The text of the user's functions by name, loaded or not, and which of them a hook may call.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::is_passed_over;
use crate::inputs::Dependency;
use crate::model::bytes;
use crate::shell::Bytes;
use crate::shell::state::{Definition, ShellState};
use crate::shell::text::{self, Dialect, names};

/// A shorter start of a name fits too many functions.
const SHORTEST_PREFIX: usize = 4;

pub(super) struct Library<'a> {
    state: &'a ShellState,
    dialect: Dialect,
    defined: HashMap<&'a [u8], &'a Definition>,
    unloaded: HashMap<Bytes, PathBuf>,
    /// Each of fish's events and variables that has a handler, with that function's name.
    handlers: Vec<(&'a [u8], &'a [u8])>,
    /// The files from which some text was read.
    pub read: Vec<PathBuf>,
}

impl<'a> Library<'a> {
    pub fn new(state: &'a ShellState, dialect: Dialect, (folders, ending): (Vec<PathBuf>, &str)) -> Self {
        let defined = state.functions.iter().filter(|it| it.is_loaded()).map(|it| (it.name(), it)).collect();
        let mut unloaded = HashMap::new();
        for folder in folders.iter().rev() {
            for name in Dependency::matching(folder, &format!("*{ending}")).names() {
                let function = bytes::of(&name).strip_suffix(ending.as_bytes()).unwrap_or_default();
                unloaded.insert(function.to_vec(), folder.join(&name));
            }
        }
        let mut handlers = Vec::new();
        for function in state.functions.iter().filter(|_| dialect == Dialect::Fish) {
            let options = function.text().lines().take(1).flat_map(|header| header.split_str(" --on-").skip(1));
            handlers.extend(options.filter_map(|option| Some((names(option).nth(1)?, function.name()))));
        }
        Self { state, dialect, defined, unloaded, handlers, read: Vec::new() }
    }

    fn text(&mut self, name: &[u8]) -> Option<Cow<'a, [u8]>> {
        let defined = self.defined.get(name).map(|function| function.text());
        if name == b"cd"
            && let Some(alias) = self.state.aliases.iter().find(|alias| alias.name == "cd")
        {
            return Some([alias.text(), b"\n", defined.unwrap_or_default()].concat().into());
        }
        if let Some(text) = defined {
            return Some(text.into());
        }
        let file = self.unloaded.get(name)?;
        self.read.push(file.clone());
        crate::sys::text::read_limited(file, 1 << 20).ok().map(Cow::Owned)
    }

    /// The text of a function, and of all that it may call. One that only runs the shell's `hooks` reaches none of them.
    pub fn reached_from(&mut self, name: &[u8], hooks: &BTreeSet<&[u8]>) -> BTreeMap<Bytes, Bytes> {
        // A function that is only mentioned may be passed on, but what it could build would be half the shell.
        let called = self.follow(vec![name.to_vec()], |library, code| library.called_by(code, hooks));
        let mentioned = |library: &Self, code: &[u8]| names(code).filter(|it| library.has(it)).map(Vec::from).collect();
        self.follow(called.into_keys().collect(), mentioned)
    }

    fn follow(&mut self, mut waiting: Vec<Bytes>, next: impl Fn(&Self, &[u8]) -> Vec<Bytes>) -> BTreeMap<Bytes, Bytes> {
        let mut reached = BTreeMap::new();
        while let Some(name) = waiting.pop() {
            if reached.contains_key(&name) || is_passed_over(&name) {
                continue;
            }
            let Some(text) = self.text(&name) else { continue };
            waiting.extend(next(self, &text));
            reached.insert(name, text.into_owned());
        }
        reached
    }

    fn called_by(&self, code: &[u8], hooks: &BTreeSet<&[u8]>) -> Vec<Bytes> {
        let commands = text::commands(code, self.dialect);
        // What runs in a substitution changes nothing.
        let firsts =
            || commands.iter().filter(|command| !command.is_nested).filter_map(|command| command.plain_words().first());
        let mut unnamed = self.handlers_of(code);
        if firsts().any(|word| word.contains(&b'$') && word.find_byteset("/=").is_none()) {
            unnamed.extend(self.by_built_names(code));
        }
        unnamed.retain(|name| !hooks.contains(name));
        firsts().map(Vec::as_slice).filter(|word| self.has(word)).chain(unnamed).map(Vec::from).collect()
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.defined.contains_key(name) || self.unloaded.contains_key(name)
    }

    /// The functions that fish calls for an event or a variable that `code` names.
    fn handlers_of(&self, code: &[u8]) -> Vec<&[u8]> {
        let body = code.split_once_str("\n").unwrap_or_default().1;
        let named = self.handlers.iter().filter(|(cause, _)| names(body).any(|word| word == *cause));
        named.map(|(_, function)| *function).collect()
    }

    /// What `profile_$name` or `$each` may call: the functions that start as a word of the code does, and those in the
    /// variables that it names.
    fn by_built_names(&self, code: &[u8]) -> Vec<&[u8]> {
        let words: BTreeSet<&[u8]> = code.split(|byte| !bytes::is_name_byte(*byte) && *byte != b'-').collect();
        let is_a_prefix = |word: &&[u8]| word.len() >= SHORTEST_PREFIX && matches!(word, [.., b'_' | b'-']);
        let prefixes: Vec<&[u8]> = words.iter().copied().filter(is_a_prefix).collect();
        let all = self.defined.keys().copied().chain(self.unloaded.keys().map(Vec::as_slice));
        let lists = self.state.variables.iter().filter(|variable| words.contains(variable.name()));
        let listed = lists.flat_map(|list| names(list.text())).filter(|name| self.has(name));
        all.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix))).chain(listed).collect()
    }
}
