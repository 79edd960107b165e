//! The user's folder hooks, as a saved state shows them: what runs after a `cd`, before a prompt or before a command.
//!
//! Only those that may change the environment, by their [`effects`], are ever run in a project. The others draw a
//! prompt, or keep a database of visited folders that a probe must stay out of. [`sought`] finds what makes
//! one folder differ from another for them.

mod effects;
mod library;
pub(crate) mod sought;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
pub(crate) use effects::owner_of;
use library::Library;

use super::Bytes;
use super::state::{Definition, ShellState, support_of};
use super::text::{Dialect, names};
use crate::model::bytes;
use crate::model::pattern::is_listed;
use crate::model::vars::Vars;

/// These draw the prompt, serve the terminal, or only call other hooks. Many use `eval`, so their text cannot tell.
const NOT_FOR_THE_ENVIRONMENT: &str = "_p9k_* starship_* _omp_* _omz_async* omz_termsupport* _omb_util_prompt_* \
    _omb_theme_* _zsh_autosuggest* _zsh_highlight* _zsh-defer* @zinit* .zinit* vcs_info prompt_pure_* prompt_spaceship_* \
    prompt_starship_* __bp_* __vsc_* iterm2_* __iterm2_* _ghostty* __ghostty* _ksi_* __wezterm* _atuin* __atuin* \
    ble/* _z _z_precmd _zshz_* __zoxide_* _fasd_* __fish_* _tide_* __git_ps1";
/// These tools have layers of their own, with their own trust.
const PROVIDERS: [&[u8]; 3] = [b"direnv", b"mise", b"rtx"];

/// What one shell's hooks are, and how to fire them.
pub(crate) trait HookSupport: Sync {
    fn text_dialect(&self) -> Dialect {
        Dialect::Posix
    }

    /// Pieces of code that the shell runs by itself. Each function that they name is a hook.
    fn entries(&self, state: &ShellState) -> Vec<Bytes>;

    /// Where it finds the functions that it has not loaded yet, and what their files' names end with.
    fn function_folders(&self, _state: &ShellState) -> (Vec<PathBuf>, &'static str) {
        (Vec::new(), "")
    }

    /// Code that gives a shell without start-up files what the hooks need.
    fn restore_for_hooks(&self, state: ShellState) -> Bytes;

    /// Code that switches the idle hooks off and goes to `folder`. The probe then runs the prompt's hooks.
    fn enter(&self, state: &ShellState, hooks: &Hooks, folder: &Path) -> Bytes;

    /// Code for before the start-up files, after which the hooks do nothing outside the folder that the shell began
    /// in, until it is told to [`enter`](Self::enter) one.
    fn silence_elsewhere(&self, hooks: &Hooks) -> Bytes;
}

#[derive(Clone, Default)]
pub(crate) struct Hooks {
    /// The hooks that may change the environment. A wrapper is `cd`, whether it is a function or an alias.
    pub acting: BTreeSet<Bytes>,
    /// The other hooks, and direnv's and mise's.
    pub idle: BTreeSet<Bytes>,
    /// Code that may change the environment, and is in no function.
    pub inline: Vec<Bytes>,
    /// The text of each function that the acting hooks may call, and of themselves.
    pub reached: BTreeMap<Bytes, Bytes>,
    /// The files from which some of that text was read.
    pub files: Vec<PathBuf>,
}

impl Hooks {
    /// `links` are variables through which a program can change what PATH finds, with no assignment.
    pub fn of(state: &ShellState, env: &Vars, links: &[OsString]) -> Self {
        let Some(shell) = support_of(&state.program) else { return Self::default() };
        let mut judge = effects::Judge::new(shell.text_dialect(), env, links);
        let mut library = Library::new(state, shell.text_dialect(), shell.function_folders(state));
        let mut hooks = Self::default();
        let mut entries = shell.entries(state);
        hooks.inline = entries.iter().filter(|code| judge.changes_the_environment([*code])).cloned().collect();
        entries.push(b"cd".to_vec());
        let named: BTreeSet<&[u8]> = entries.iter().flat_map(|code| names(code)).collect();
        let with_its_calls = |&name| (name, library.reached_from(name, &named));
        let mut waiting: Vec<_> = named.iter().map(with_its_calls).collect();
        hooks.inline.iter().for_each(|code| judge.add_acting(code));
        // One hook may only note what another then exports, so those that act can make more do so.
        loop {
            let acting: Vec<_> =
                waiting.extract_if(.., |(_, reached)| judge.changes_the_environment(reached.values())).collect();
            if acting.is_empty() {
                break;
            }
            let is_any_left = waiting.iter().any(|(_, reached)| !reached.is_empty());
            for (name, reached) in acting {
                let new = reached.iter().filter(|(name, _)| is_any_left && !hooks.reached.contains_key(*name));
                new.for_each(|(_, text)| judge.add_acting(text));
                hooks.acting.insert(name.to_vec());
                hooks.reached.extend(reached);
            }
        }
        let others = waiting.into_iter().map(|(name, _)| name);
        hooks.idle = others.filter(|name| *name != b"cd" && library.has(name)).map(Vec::from).collect();
        // What an acting hook or inline code calls must stay, whatever else it is.
        let is_called_inline = |name: &[u8]| {
            let is_plain = !is_passed_over(name);
            is_plain && hooks.inline.iter().any(|code| code.contains_str([b"(", name].concat()))
        };
        hooks.idle.retain(|name| !hooks.reached.contains_key(name) && !is_called_inline(name));
        let of_providers = state.functions.iter().map(Definition::name).filter(|name| is_a_providers(name));
        hooks.idle.extend(of_providers.filter(|name| name.starts_with(b"_")).map(Vec::from));
        Self { files: library.read, ..hooks }
    }

    pub fn any_acts(&self) -> bool {
        !self.acting.is_empty() || !self.inline.is_empty()
    }

    pub fn wraps_cd(&self) -> bool {
        self.acting.contains(&b"cd"[..])
    }

    /// Whether a layer does this hook's work: the `hooks` layer, or that of its own tool.
    pub fn is_a_layers(&self, name: &[u8]) -> bool {
        self.acting.contains(name) || is_a_providers(name)
    }

    pub fn all(&self) -> impl Iterator<Item = &[u8]> {
        self.acting.iter().chain(&self.idle).map(Vec::as_slice)
    }

    /// Whether the function is a hook, or one that an acting hook may call.
    pub fn has(&self, name: &[u8]) -> bool {
        self.reached.contains_key(name) || self.idle.contains(name)
    }

    pub fn has_a_providers(&self) -> bool {
        self.idle.iter().any(|name| is_a_providers(name))
    }

    /// Whether their code asks which file it is from, which a restored function cannot tell.
    pub fn need_their_files(&self) -> bool {
        self.mention(&[
            "funcsourcetrace",
            "functions_source",
            "BASH_SOURCE",
            "(%):-%x",
            "status filename",
            "status dirname",
        ])
    }

    /// A restored shell is no login shell.
    pub fn test_for_a_login(&self) -> bool {
        self.mention(&["-o login", "login_shell", "is-login"])
    }

    fn mention(&self, phrases: &[&str]) -> bool {
        self.texts().any(|text| phrases.iter().any(|phrase| text.contains_str(phrase)))
    }

    /// All code that may run.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.reached.values().chain(&self.inline).map(Vec::as_slice)
    }
}

fn is_a_providers(name: &[u8]) -> bool {
    name.split_str("_").any(|part| PROVIDERS.contains(&part)) && (name.starts_with(b"_") || !name.contains(&b'_'))
}

fn is_passed_over(name: &[u8]) -> bool {
    is_a_providers(name) || is_listed(NOT_FOR_THE_ENVIRONMENT, &bytes::os(name))
}

/// The user's own among `folders`. The shell's own functions are no hooks, and there are thousands.
pub(super) fn users_folders(folders: Vec<Bytes>) -> Vec<PathBuf> {
    let is_shells = |it: &Bytes| ["/share/zsh/", "/share/fish/functions"].iter().any(|part| it.contains_str(part));
    folders.into_iter().filter(|it| it.starts_with(b"/") && !is_shells(it)).map(bytes::path).collect()
}
