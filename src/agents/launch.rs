//! What an agent and its sandbox have added to the environment.
//!
//! A hook runs outside the sandbox and a command inside it, and they share a cached result only if they start from the
//! same variables. So both take the agent's additions out of their own environment, and the command gets them back
//! after all layers.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::Args;
use envrig::{Options, Pattern, Rig};

use super::known::Agent;

/// `run --agent` sets these anew.
const UNATTENDED: &str = "PAGER *_PAGER EDITOR VISUAL *_EDITOR *_ASKPASS GIT_TERMINAL_PROMPT GH_PROMPT_DISABLED \
    GCM_INTERACTIVE";
/// Only the command gets these.
const OWN: &str = "CLAUDE_* CODEX_* GEMINI_CLI_* OPENCODE_* ENVRIG_OPENCODE_SESSION AI_AGENT SANDBOX_* SRT_* COLORTERM \
    NO_COLOR TMPPREFIX GIT_CONFIG_* COREPACK_ENABLE_AUTO_PIN NODE_DISABLE_COMPILE_CACHE DISABLE_V8_COMPILE_CACHE";
/// A sandbox sets these to lead to its own proxy. Elsewhere they are the user's.
const NETWORK: &str = "*_PROXY *_proxy *_PROXY_* GIT_SSH_COMMAND SSL_CERT_FILE NODE_EXTRA_CA_CERTS *_CA_BUNDLE *_CAINFO \
    *_CA_CERT npm_config_cafile";
/// Start-up files see these, and may well ask for them. They cannot change them.
const KEPT: &str = "CLAUDECODE GEMINI_CLI OPENCODE AGENT CI TERM TMPDIR DISPLAY DBUS_SESSION_BUS_ADDRESS";

fn own_of(agent: Agent) -> &'static str {
    match agent {
        Agent::Codex => "LANG LC_ALL LC_CTYPE",
        Agent::Gemini => "PAGER GIT_PAGER",
        Agent::Claude | Agent::Opencode => "",
    }
}

fn matcher(lists: &[&str]) -> impl Fn(&OsStr) -> bool + use<> {
    let words = lists.iter().flat_map(|list| list.split_ascii_whitespace());
    let patterns: Vec<Pattern> = words.filter_map(|word| word.parse().ok()).collect();
    move |name| patterns.iter().any(|pattern| pattern.matches(name))
}

/// Takes the additions out of this process, and returns the options of `run` that give them to a command.
/// `configured` are the names that the agent's settings set.
pub fn take_additions(agent: Agent, configured: &[String], is_sandboxed: bool) -> Vec<OsString> {
    let has_a_proxy = is_sandboxed || env::var_os("CODEX_NETWORK_PROXY_ACTIVE").is_some();
    let is_own = matcher(&[OWN, own_of(agent), if has_a_proxy { NETWORK } else { "" }]);
    let (is_unattended, is_kept) = (matcher(&[UNATTENDED]), matcher(&[KEPT]));
    let option = |flag: &str, parts: &[&OsStr]| OsString::from_iter([flag.as_ref()].iter().chain(parts).copied());
    let mut options = Vec::new();
    for (name, value) in env::vars_os() {
        // These say which shell to ask, and where its files are.
        let steers = ["PATH", "HOME", "SHELL", "ZDOTDIR", "BASH_ENV", "SHLVL"].iter().any(|it| name == *it);
        let is_given_back = is_own(&name) || !steers && !is_kept(&name) && configured.iter().any(|it| name == **it);
        if is_given_back {
            options.push(option("--set=", &[&name, "=".as_ref(), &value]));
        } else if is_kept(&name) {
            options.push(option("--keep=", &[&name]));
        }
        if is_given_back || is_unattended(&name) {
            put(&name, None);
        }
    }
    // Codex adds folders for its own tools, in another order for a hook.
    let is_codexs = |entry: &PathBuf| entry.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"codex-"));
    let path = env::var_os("PATH").unwrap_or_default();
    let (own, others): (Vec<_>, Vec<_>) =
        env::split_paths(&path).partition(|it| agent == Agent::Codex && is_codexs(it));
    if let (false, Ok(own), Ok(others)) = (own.is_empty(), env::join_paths(&own), env::join_paths(others)) {
        options.push(option("--path-first=", &[&own]));
        put("PATH", Some(&others));
    }
    options
}

/// What the environment of Claude Code's hook was like. It holds no value but PATH's.
#[derive(Args)]
pub struct OfTheHook {
    #[arg(long)]
    path: Option<OsString>,
    #[arg(long, value_delimiter = ',')]
    names: Vec<OsString>,
}

impl OfTheHook {
    /// This process's, as arguments for a shell.
    pub fn arguments() -> String {
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let names: Vec<String> = names.filter(|name| crate::mcp::fill::is_a_name(name)).collect();
        let path = super::quote(&env::var_os("PATH").unwrap_or_default().to_string_lossy());
        format!("--path={path} --names={}", names.join(","))
    }

    /// The command's shell has read some of the start-up files, and the hook's has not. This takes out of this process
    /// what they have added. It returns the folders on PATH that no terminal has, such as a plugin's, which stay.
    pub fn go_back(&self) -> Option<OsString> {
        let (path, now) = (self.path.as_ref()?, env::var_os("PATH")?);
        let added: Vec<_> = env::vars_os().filter(|(name, _)| !self.names.contains(name)).collect();
        put("PATH", Some(path));
        added.iter().for_each(|(name, _)| put(name, None));
        let rig = Rig::builder().refresh_in_background(false).build().ok();
        let terminal = rig.and_then(|rig| rig.cached(".", &Options::new().project(false)).ok()?);
        for (name, value) in added.iter().filter(|(name, _)| terminal.as_ref().is_none_or(|it| it.get(name).is_none()))
        {
            put(name, Some(value));
        }
        let known: Vec<PathBuf> = env::split_paths(terminal.as_ref().map_or(&**path, |it| it.path())).collect();
        let others: Vec<PathBuf> = env::split_paths(&now).filter(|entry| !known.contains(entry)).collect();
        put("PATH", Some(&env::join_paths(env::split_paths(path).chain(others.clone())).unwrap_or(now)));
        env::join_paths(others).ok().filter(|others| !others.is_empty())
    }
}

fn put(name: impl AsRef<OsStr>, value: Option<&OsStr>) {
    // SAFETY: this process has one thread until a layer runs, and that comes later.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}

/// Takes out the variable that is meant for Gemini CLI's commands, and tells whether it was there.
pub fn take_bash_env() -> bool {
    let is_ours = env::var("BASH_ENV").is_ok_and(|file| file.ends_with("/envrig/bash-env"));
    if is_ours {
        put("BASH_ENV", None);
    }
    is_ours
}
