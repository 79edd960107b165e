//! What is wrong in an environment, by the table.

use super::{Contract, HAND_OFF, Variable};
use crate::host::color::{Color, VISIBLE};
use crate::model::error::Diagnostic;
use crate::model::vars::Vars;

/// Usual backgrounds, each with the contrast below which a border on it deserves a warning. Most bright colours are
/// under 3:1 on white, and still plain to see.
const THEMES: [(&str, Color, f64); 2] =
    [("dark", Color::rgb(30, 30, 30), VISIBLE), ("light", Color::rgb(255, 255, 255), 1.5)];

pub(super) fn findings(contract: &Contract, env: &Vars) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = contract.variables().flat_map(|it| of_variable(contract, &it, env)).collect();
    let parts = HAND_OFF.map(|part| contract.name(part));
    if parts.iter().any(|part| env.get(part).is_some()) {
        let needed = parts.into_iter().chain([contract.name("LAUNCHER_PID")]);
        found.extend(needed.filter(|name| env.get(name).is_none()).map(|name| {
            Diagnostic::failure("hand-off-incomplete", format!("{name} is missing, though a hand-off is set"))
                .with_fix("Set all of the hand-off's variables, or none")
        }));
    }
    found
}

fn of_variable(contract: &Contract, variable: &Variable, env: &Vars) -> Vec<Diagnostic> {
    let (name, mut found) = (variable.name(), Vec::new());
    // An empty identity variable clears the identity.
    let Some(value) = env.get(name).filter(|value| !(variable.is_identity() && value.is_empty())) else { return found };
    if let Err(error) = variable.require(value) {
        found.push(Diagnostic::failure("bad-value", error.to_string()));
    }
    if env.non_empty(contract.prefix()).is_some() && !variable.in_pane() {
        let leak = Diagnostic::failure("not-in-pane", format!("{name} is set, and a pane must not get it"));
        found.push(leak.with_fix("Remove it from your start-up files, or from the code that started this shell"));
    }
    if let Some(successor) = variable.replaced_by() {
        found.push(
            Diagnostic::warning("deprecated", format!("{name} is deprecated")).with_fix(format!("Use {successor}")),
        );
    }
    let id = contract.name("AGENT_ID");
    let has_id =
        [Some(id.clone()), contract.legacy_name("AGENT_ID")].iter().flatten().any(|id| env.non_empty(id).is_some());
    if variable.is_identity() && !has_id {
        let idle = Diagnostic::warning("identity-without-id", format!("{name} has no effect without an id"));
        found.push(idle.with_fix(format!("Set {id} too")));
    }
    let border = value.to_str().filter(|_| name.ends_with("_AGENT_COLOR")).and_then(|text| text.parse::<Color>().ok());
    for (theme, background, least) in THEMES {
        if border.is_some_and(|border| border.contrast(background) < least) {
            let message = format!("{name} has under 3:1 contrast on a {theme} theme, so the border gets another shade");
            found.push(Diagnostic::warning("low-contrast", message).with_fix("Choose a colour of middling brightness"));
        }
    }
    found
}
