//! The built-in deny list: names whose change by the shell is ignored, so that the launch value stays.

use std::ffi::OsStr;

use crate::model::bytes;

const LOADER: &str = "changes how every program is loaded";
const FUNCTION: &str = "shell code that every bash would import";
const PRESENTATION: &str = "only draws the prompt";
const TERMINAL: &str = "describes the probe's own terminal or shell process";

/// A pattern here is a name, or a prefix and `*`.
const RULES: &[(&str, &str)] = &[
    ("LD_PRELOAD", LOADER),
    ("LD_LIBRARY_PATH", LOADER),
    ("LD_AUDIT", LOADER),
    ("DYLD_*", LOADER),
    ("BASH_FUNC_*", FUNCTION),
    ("PS0", PRESENTATION),
    ("PS1", PRESENTATION),
    ("PS2", PRESENTATION),
    ("PS3", PRESENTATION),
    ("PS4", PRESENTATION),
    ("PROMPT", PRESENTATION),
    ("PROMPT_*", PRESENTATION),
    ("RPROMPT", PRESENTATION),
    ("RPS1", PRESENTATION),
    ("TRANSIENT_PROMPT_*", PRESENTATION),
    ("STARSHIP_*", PRESENTATION),
    ("SHLVL", TERMINAL),
    ("PWD", TERMINAL),
    ("OLDPWD", TERMINAL),
    ("_", TERMINAL),
    ("TERM", TERMINAL),
    ("COLUMNS", TERMINAL),
    ("LINES", TERMINAL),
    ("TTY", TERMINAL),
    ("GPG_TTY", TERMINAL),
    ("BASH_XTRACEFD", TERMINAL),
    ("A__z", TERMINAL),
    ("_AST_FEATURES", TERMINAL),
    ("CMD_DURATION_MS", TERMINAL),
    ("LAST_EXIT_CODE", TERMINAL),
    ("SHELL_TYPE", TERMINAL),
    ("XONSH_HISTORY_FILE", TERMINAL),
    ("XONSH_MODE", TERMINAL),
];

/// The built-in deny list: each pattern, with the reason why the shell may not change such a name.
pub fn built_in_deny_list() -> impl Iterator<Item = (&'static str, &'static str)> {
    RULES.iter().copied()
}

pub(crate) fn reason(name: &OsStr) -> Option<&'static str> {
    let upper = cfg!(windows).then(|| name.to_ascii_uppercase());
    let name = bytes::of(upper.as_deref().unwrap_or(name));
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix.as_bytes()),
        None => name == pattern.as_bytes(),
    };
    RULES.iter().find(|(pattern, _)| matches(pattern)).map(|&(_, reason)| reason)
}
