//! The variables that a pane's shell starts with.

use std::ffi::OsStr;

use super::{PaneOptions, TerminalKind};
use crate::host::{Contract, Host, Identity};
use crate::model::bytes;
use crate::model::error::{Diagnostic, Error, Result};
use crate::model::vars::Vars;
use crate::resolve::options::Options;
use crate::settings::Settings;

/// What a hook in another shell has done. The pane's own hook would take its work for done.
const HOOK_STATE: &[&str] = &["DIRENV_DIR", "DIRENV_FILE", "DIRENV_DIFF", "DIRENV_WATCHES", "MISE_SHELL", "__MISE_*"];
/// What describes the shell or the terminal program that started the app.
const OUTER_SHELL: &[&str] =
    &[crate::model::own::MARKER, "__ENVRIG_*", "OLDPWD", "_", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"];
/// What describes the terminal that started the app, which a new one does not share.
const OUTER_TERMINAL: &[&str] = &[
    "SHLVL",
    "COLUMNS",
    "LINES",
    "TERMCAP",
    "GPG_TTY",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "ZELLIJ_SESSION_NAME",
    "ZELLIJ_PANE_ID",
    "VTE_VERSION",
    "WT_SESSION",
    "WT_PROFILE_ID",
    "ITERM_SESSION_ID",
    "ITERM_PROFILE",
    "LC_TERMINAL",
    "LC_TERMINAL_VERSION",
    "KITTY_WINDOW_ID",
    "KITTY_PID",
    "WEZTERM_PANE",
    "WINDOWID",
];

/// What the app and the user give a pane, over whatever it inherits.
pub(super) struct Given {
    pub vars: Vars,
    pub id: String,
    pub identity: Option<Identity>,
}

pub(super) fn given(
    host: &Host,
    options: &PaneOptions,
    settings: &Settings,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Given> {
    let contract = &host.contract;
    let own = &options.env;
    own.iter().try_for_each(|(name, value)| admit(contract, name, value))?;
    let mut global: Vars = settings.terminal.env.clone().into_iter().collect();
    global.retain(|name, value| {
        let skipped = |error| Diagnostic::warning("pane-variable-skipped", format!("in `terminal.env`: {error}"));
        admit(contract, name, value).map_err(|error| warnings.push(skipped(error))).is_ok()
    });
    let identity = Identity::from_chain(contract, &[own, &global])?;

    let mut vars =
        Vars::from_iter([("TERM", "xterm-256color"), ("COLORTERM", "truecolor"), ("TERM_PROGRAM", contract.app())]);
    for (name, value) in global.iter().chain(own.iter()) {
        vars.set(name, value);
    }
    for variable in contract.variables().filter(|variable| variable.is_identity()) {
        let name = variable.replaced_by().unwrap_or(variable.name());
        let value = [own, &global].into_iter().find_map(|map| {
            let mut names = contract.variables().filter(|it| it.name() == name || it.replaced_by() == Some(name));
            names.find_map(|it| map.get(it.name()))
        });
        // A legacy name is passed on where the user wrote it, and never added.
        let is_wanted = identity.is_some() && (variable.replaced_by().is_none() || vars.get(variable.name()).is_some());
        vars.put(variable.name(), value.filter(|value| is_wanted && !value.is_empty()));
    }
    let [id, tab_id] = [&options.id, &options.tab_id].map(|id| id.clone().unwrap_or_else(uuid));
    let facts = [("", "1"), ("BLOCKID", &id), ("TABID", &tab_id), ("VERSION", &host.version)];
    let facts = facts.into_iter().chain(host.local_url.as_deref().map(|url| ("LOCAL_URL", url)));
    for (suffix, value) in
        facts.map(|(suffix, value)| (suffix, value.as_ref())).chain([("LOG_DIR", host.logs.folder().as_os_str())])
    {
        contract.require(suffix, value)?;
        vars.set(contract.name(suffix), value);
    }
    Ok(Given { vars, id, identity })
}

/// Whether a pane's map or the settings may hold this.
fn admit(contract: &Contract, name: &OsStr, value: &OsStr) -> Result<()> {
    Options::new().set(name, value).check()?;
    match contract.variables().find(|variable| Vars::default().same_name(variable.name(), name)) {
        Some(variable) if !variable.in_pane() => {
            Err(Error::invalid(format!("{} must not be in a pane", variable.name())))
        }
        Some(variable) if !variable.is_identity() && !variable.is_standard() => {
            Err(Error::invalid(format!("{} is set by the server alone", variable.name())))
        }
        _ => Ok(()),
    }
}

/// Removes what belongs to whichever shell, terminal or pane started the app.
pub(super) fn scrub(contract: &Contract, env: &mut Vars, terminal: TerminalKind) {
    let outer = [HOOK_STATE, OUTER_SHELL, if terminal == TerminalKind::New { OUTER_TERMINAL } else { &[] }].concat();
    env.retain(|name, _| {
        let name = bytes::of(name);
        !outer
            .iter()
            .any(|it| it.strip_suffix('*').map_or(name == it.as_bytes(), |start| name.starts_with(start.as_bytes())))
    });
    // A shell that never ran its script has left the outer pane's folder in it.
    if env.get("ZDOTDIR").is_some_and(|folder| Some(folder) == env.get(contract.name("ZDOTDIR"))) {
        env.remove("ZDOTDIR");
    }
    for it in contract.variables().filter(|it| !it.is_standard()) {
        env.remove(it.name());
    }
}

fn uuid() -> String {
    let (high, low) = (bytes::random_u64() & !0xf000 | 0x4000, bytes::random_u64() >> 2 | 1 << 63);
    let hex = format!("{high:016x}{low:016x}");
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &hex[range]).join("-")
}
