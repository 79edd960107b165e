//! From a saved state to a shell that has it.
//!
//! A state's folder gets an [`Index`], and a script for each choice of what to leave out. Both are made when they are
//! first needed or found damaged, so a later call reads only those two, and the functions that its line names.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::reach::{Reach, is_a_cd};
use crate::cache::diff::SavedState;
use crate::cache::states::StateFolder;
use crate::model::bytes;
use crate::model::codec::{Codec, codec_struct};
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;
use crate::shell::hooks::Hooks;
use crate::shell::state::calls::CallGraph;
use crate::shell::state::restore::{COMPILED, LOADER, LOADER_CODE, RestoreSupport, Script, complaint, push_line};
use crate::shell::state::{self, Definition, ShellState, StateSupport};
use crate::shell::{posix, text};
use crate::sys::private_folder::write_new;
use crate::sys::process::output;
use crate::sys::scratch::Scratch;

const INDEX: &str = "index";
/// For a script that travels in the environment. macOS lets a program start with 1 MiB in all.
pub(in crate::login) const INLINE_LIMIT: usize = 768 << 10;
/// The time that zsh takes to compile a script grows with the square of its functions.
const FUNCTIONS_IN_A_PART: usize = 500;
const TIMEOUT: Duration = Duration::from_secs(60);

/// One command line, and what it must not get.
pub(crate) struct Request<'a> {
    pub env: &'a Vars,
    /// The line, with any other code that it may call.
    pub code: &'a [u8],
    pub aliases: bool,
    /// Whether it gets unexported variables that may hold a secret.
    pub secrets: bool,
    /// Whether the environment, or the caller, decides this variable.
    pub is_decided: &'a dyn Fn(&OsStr) -> bool,
    /// The variables that name a per-shell symlink.
    pub links: &'a [OsString],
    /// What the shell layer changes, whatever the caller takes of it.
    pub exported: &'a [(OsString, Option<OsString>)],
}

pub(crate) struct Restored {
    pub program: PathBuf,
    /// `None` if the state could not be saved. A diagnostic says so.
    pub script: Option<Script>,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` for a line that can do no more than run programs.
    pub reach: Option<Reach>,
    /// Whether the line names a function or an alias, or may.
    pub names_any: bool,
    /// The aliases that the line may meet.
    pub aliases: Vec<OsString>,
}

/// What a call must know of a state.
struct Index {
    program: PathBuf,
    /// Each with whether it may hold a secret.
    variables: Vec<(OsString, bool)>,
    aliases: Vec<OsString>,
    calls: CallGraph,
    /// For each place in `calls`.
    reaches: Vec<Reach>,
    /// For each function, the file that it is loaded from, if it has one.
    files: Vec<Option<String>>,
    /// The scripts that define the functions which are too many for the main one.
    parts: Vec<String>,
    /// Functions and aliases that are missing, and the warning for each.
    missing: Vec<(OsString, Diagnostic)>,
}

codec_struct!(Index { program, variables, aliases, calls, reaches, files, parts, missing });

/// How to start the shell. `None` if the state is gone or damaged.
pub(crate) fn restore(saved: &SavedState, runtime: &Path, request: &Request) -> Option<Restored> {
    let folder = (!saved.folder.is_empty()).then(|| StateFolder::open(runtime, &saved.folder).ok()).flatten();
    if let Some(restored) = folder.as_ref().and_then(|folder| from_folder(folder, request)) {
        return Some(restored);
    }
    let mut state = super::load(saved, runtime)?;
    let shell = state::support_of(&state.program)?;
    if state.is_too_large {
        return Some(too_large(state.program, state::LIMIT >> 10));
    }
    if state.is_cut_short {
        let message = "the shell ended while its functions and aliases were saved";
        return Some(without_any(state.program, Diagnostic::failure("shell-state-missing", message)));
    }
    let mut env = request.env.clone();
    for (name, value) in request.exported {
        env.put(name, value.as_ref());
    }
    let hooks = Hooks::of(&state, &env, request.links);
    shell.disarm(&mut state, &hooks);
    if let Some(folder) = &folder
        && let Ok(missing) = build(folder, state.clone(), shell, request)
        && let Some(restored) = from_folder(folder, request)
    {
        // Later calls warn only of what their line names.
        return Some(Restored { diagnostics: missing, ..restored });
    }
    Some(inline(state, shell, request))
}

/// How to start a shell that is not the user's. It still follows a `cd`, and keeps a session.
pub(crate) fn without_a_state(program: &Path, request: &Request) -> Option<Restored> {
    Some(inline(
        ShellState { program: program.to_owned(), ..ShellState::default() },
        state::support_of(program)?,
        request,
    ))
}

fn from_folder(folder: &StateFolder, request: &Request) -> Option<Restored> {
    let index = Index::decode(&mut &folder.read(INDEX)?[..])?;
    let shell = state::support_of(&index.program)?;
    let name = script_name(&index, shell, request);
    let is_plain = names_nothing(&index, shell, request);
    for script in index.parts.iter().filter(|_| !is_plain).chain([&name]) {
        folder.read(&format!("{script}{COMPILED}")).or_else(|| folder.read(script))?;
    }
    folder.read(LOADER)?;

    let (line, reached) = (request.code, index.calls.reached_from(request.code));
    // These may show or copy any function, and must not meet a stub.
    let inspects = text::names(line).any(|word| matches!(word, b"declare" | b"typeset" | b"type"));
    let loaded = if inspects { (0..index.files.len()).collect() } else { reached.clone() };
    let wanted: Vec<String> = loaded.into_iter().filter_map(|place| index.files.get(place)?.clone()).collect();
    for file in &wanted {
        folder.read(file)?;
    }
    let reach = reached
        .iter()
        .filter_map(|&at| index.reaches.get(at).copied())
        .fold(Reach::of(line, request.links), Reach::and);
    let mut aliases = index.aliases;
    aliases.retain(|alias| reach.is_open || reached.iter().any(|&at| index.calls.name_at(at) == alias));
    Some(Restored {
        program: index.program,
        script: Some(Script::Stored { file: folder.path().join(name), wanted }),
        diagnostics: named_in(line, index.missing),
        reach: (!is_plain || reach.relinks || text::names(line).any(is_a_cd)).then_some(reach),
        names_any: !reached.is_empty(),
        aliases,
    })
}

fn script_name(index: &Index, shell: &dyn RestoreSupport, request: &Request) -> String {
    let left_out = index.variables.iter().filter(|(name, may_be_secret)| request.leaves_out(name, *may_be_secret));
    let left_out: Vec<&[u8]> = left_out.map(|(name, _)| bytes::of(name)).collect();
    let kind = u8::from(request.aliases) + 2 * u8::from(names_nothing(index, shell, request));
    format!("script-{kind}-{:016x}", xxh3_64(&left_out.join(&0)))
}

/// Whether the line is sure to use no function and no alias.
fn names_nothing(index: &Index, shell: &dyn RestoreSupport, request: &Request) -> bool {
    shell.is_literal(request.code) && index.calls.reached_from(request.code).is_empty()
}

impl Request<'_> {
    fn leaves_out(&self, variable: &OsStr, may_be_secret: bool) -> bool {
        (self.is_decided)(variable) || may_be_secret && !self.secrets
    }
}

/// Each variable's name, and whether it holds more than paths and names of functions, which functions need to work.
fn variables_of(state: &ShellState, shell: &dyn StateSupport) -> Vec<(OsString, bool)> {
    let functions: HashSet<&[u8]> = state.functions.iter().map(Definition::name).collect();
    let is_harmless = |item: &Vec<u8>| item.is_empty() || item.starts_with(b"/") || functions.contains(&item[..]);
    let judge = |it: &Definition| (it.name.clone(), !it.values(shell.text_dialect()).iter().all(is_harmless));
    state.variables.iter().map(judge).collect()
}

fn leave_out(state: &mut ShellState, shell: &dyn StateSupport, request: &Request) {
    let mut judged = variables_of(state, shell).into_iter();
    state.variables.retain(|_| judged.next().is_some_and(|(name, secret)| !request.leaves_out(&name, secret)));
    if !request.aliases {
        shell.remove_aliases(state);
    }
}

/// Writes all that this request needs, and returns a warning for each function that is missing.
fn build(
    folder: &StateFolder,
    mut state: ShellState,
    shell: &dyn StateSupport,
    request: &Request,
) -> io::Result<Vec<Diagnostic>> {
    let mut missing = withheld(&state);
    for function in remove_unparsable(folder, &mut state, shell, request.env)? {
        let message = format!("the function {} cannot be restored", bytes::shown(&function.name));
        let warning = Diagnostic::warning("function-not-restored", message)
            .and("the shell cannot read the text that it prints for it");
        missing.push((function.name, warning));
    }
    let mut index = Index {
        program: state.program.clone(),
        variables: variables_of(&state, shell),
        aliases: shell.alias_names(&state),
        calls: CallGraph::of(&state),
        reaches: state.functions.iter().chain(&state.aliases).map(|it| Reach::of_saved(it, request.links)).collect(),
        files: state.functions.iter().map(|function| shell.file_of(function)).collect(),
        parts: Vec::new(),
        missing,
    };
    for (function, file) in state.functions.iter().zip(&index.files) {
        if let Some(file) = file.as_ref().filter(|file| folder.read(file).is_none()) {
            folder.write(file, function.text())?;
        }
    }
    leave_out(&mut state, shell, request);
    let is_plain = names_nothing(&index, shell, request);
    if is_plain {
        shell.remove_what_must_be_named(&mut state);
    }
    let mut script = Vec::new();
    if is_plain {
        // Another line may have made them, and they must still be checked.
        index.parts =
            folder.read(INDEX).and_then(|it| Index::decode(&mut &it[..])).map(|it| it.parts).unwrap_or_default();
    } else if shell.compiler(&state.program, folder.path()).is_some() {
        let loaded: Vec<_> = state.functions.extract_if(.., |function| function.is_loaded()).collect();
        let mut parts = loaded.chunks(FUNCTIONS_IN_A_PART);
        state.functions.extend_from_slice(parts.next().unwrap_or_default());
        for (number, functions) in parts.enumerate() {
            let (name, functions) = (format!("part-{number}"), functions.to_vec());
            let part = shell.script(&ShellState { functions, ..ShellState::default() }, Some(folder.path()));
            write_script(folder, &name, &part, &state.program, shell)?;
            push_line(&mut script, &[b"builtin source ", &posix::quote(bytes::of(&folder.path().join(&name)))]);
            index.parts.push(name);
        }
    }
    script.extend(shell.script(&state, Some(folder.path())));
    write_script(folder, &script_name(&index, shell, request), &script, &state.program, shell)?;
    folder.write(LOADER, LOADER_CODE)?;
    folder.write(INDEX, &index.to_bytes())?;
    Ok(index.missing.into_iter().map(|(_, warning)| warning).collect())
}

/// Only one of its two forms may be there: the shell chooses by itself, and only one is checked.
fn write_script(
    folder: &StateFolder,
    name: &str,
    script: &[u8],
    program: &Path,
    shell: &dyn RestoreSupport,
) -> io::Result<()> {
    match compile(folder, name, script, program, shell) {
        Some(compiled) => folder.remove(name).and_then(|()| folder.write(&format!("{name}{COMPILED}"), &compiled)),
        None => folder.remove(&format!("{name}{COMPILED}")).and_then(|()| folder.write(name, script)),
    }
}

/// Has the shell parse each function by itself, and returns those that it refuses.
fn remove_unparsable(
    folder: &StateFolder,
    state: &mut ShellState,
    shell: &dyn RestoreSupport,
    env: &Vars,
) -> io::Result<Vec<Definition>> {
    let functions = ShellState { functions: state.functions.clone(), ..ShellState::default() };
    let scratch = scratch_in(folder)?;
    let script = scratch.path().join("check");
    write_new(&script, &shell.script(&functions, None))?;
    let mut command = Command::new(&state.program);
    // fish needs a home for its own files, and the locale decides what a character is.
    let needed = env.iter().filter(|(name, _)| crate::model::pattern::is_listed("HOME XDG_* LANG LC_*", name));
    command.args(shell.script_flags()).arg(script).env_clear().envs(needed).current_dir(scratch.path());
    let output = output::run(command, Instant::now() + TIMEOUT, state::LIMIT).map_err(|_| io::ErrorKind::Other)?;
    let complaints: Vec<&[u8]> = output.stderr.lines().collect();
    Ok(state.functions.extract_if(.., |it| complaints.contains(&complaint(&it.name).as_bytes())).collect())
}

fn compile(
    folder: &StateFolder,
    name: &str,
    script: &[u8],
    program: &Path,
    shell: &dyn RestoreSupport,
) -> Option<Vec<u8>> {
    let scratch = scratch_in(folder).ok()?;
    let source = scratch.path().join(name);
    let mut command = shell.compiler(program, &source)?;
    write_new(&source, script).ok()?;
    command.env_clear().current_dir(scratch.path());
    let has_compiled = output::run(command, Instant::now() + TIMEOUT, 0).is_ok_and(|output| output.succeeded);
    has_compiled.then(|| std::fs::read(scratch.path().join(format!("{name}{COMPILED}"))).ok())?
}

/// Never the system's temporary folder, which [`Scratch`] falls back on: these files hold secrets.
fn scratch_in(folder: &StateFolder) -> io::Result<Scratch> {
    let scratch = Scratch::create(folder.path())?;
    if scratch.path().starts_with(folder.path()) { Ok(scratch) } else { Err(io::ErrorKind::StorageFull.into()) }
}

/// For a state that may not or cannot be stored.
fn inline(mut state: ShellState, shell: &dyn StateSupport, request: &Request) -> Restored {
    let (line, aliases) = (request.code, shell.alias_names(&state));
    let diagnostics = named_in(line, withheld(&state));
    let all: Vec<&Definition> = state.functions.iter().chain(&state.aliases).collect();
    let reached =
        CallGraph::of(&state).reached_from(line).into_iter().map(|at| Reach::of_saved(all[at], request.links));
    let reach = reached.fold(Reach::of(line, request.links), Reach::and);
    leave_out(&mut state, shell, request);
    state.remove_what_holds_a_nul();
    let mut script = shell.script(&state, None);
    if script.len() > INLINE_LIMIT {
        // Variables name hooks, which name functions in turn.
        let texts: Vec<&[u8]> = state.variables.iter().map(Definition::text).chain([line, b"chpwd"]).collect();
        let reached = CallGraph::of(&state).reached_from(&texts.join(&b' '));
        state.functions = reached.into_iter().filter_map(|place| state.functions.get(place).cloned()).collect();
        script = shell.script(&state, None);
    }
    if script.len() > INLINE_LIMIT {
        return too_large(state.program, INLINE_LIMIT >> 10);
    }
    Restored {
        program: state.program,
        script: Some(Script::Inline(script)),
        diagnostics,
        reach: Some(reach),
        names_any: true,
        aliases,
    }
}

fn withheld(state: &ShellState) -> Vec<(OsString, Diagnostic)> {
    let warning = |name: &OsString| {
        let message = format!("{} is left out, because it holds a value that `shell.deny` matches", bytes::shown(name));
        let fix = "Have it read the variable when it runs";
        (name.clone(), Diagnostic::warning("function-not-restored", message).with_fix(fix))
    };
    state.withheld.iter().map(warning).collect()
}

fn named_in(line: &[u8], missing: Vec<(OsString, Diagnostic)>) -> Vec<Diagnostic> {
    let named = missing.into_iter().filter(|(name, _)| text::names(line).any(|word| word == bytes::of(name)));
    named.map(|(_, warning)| warning).collect()
}

fn too_large(program: PathBuf, limit: usize) -> Restored {
    let message = format!("the shell's functions, aliases and variables are past the limit of {limit} KiB");
    without_any(program, Diagnostic::failure("shell-state-too-large", message))
}

fn without_any(program: PathBuf, cause: Diagnostic) -> Restored {
    let diagnostics = vec![cause.and("the line runs without them")];
    Restored { program, script: None, diagnostics, reach: None, names_any: true, aliases: Vec::new() }
}
