//! The options of `run` that one server needs, beyond `--tools`.

use std::path::Path;

use super::fill::{self, Fill};
use super::server::Server;
use crate::configs::syntax::Node;

pub fn is_ours(word: &str) -> bool {
    word == "--path-first" || word.starts_with("--path-first=") || word.starts_with("--fill=")
}

pub fn of(server: &Server, fills: &[Fill]) -> Vec<String> {
    let first = match server.pinned_path() {
        Some(_) => Some("--path-first".to_owned()),
        None => own_toolchain(Path::new(server.own_command())).map(|folder| format!("--path-first={folder}")),
    };
    first.into_iter().chain(fills.iter().map(|fill| format!("--fill={fill}"))).collect()
}

/// The variables that it wants from the user's environment. `reads_bare_names` is for a client that fills in `$NAME`.
pub fn fills(server: &Server, reads_bare_names: bool) -> Vec<Fill> {
    let block = server.variables().map_or(&[][..], |table| &table.members);
    let references = block.iter().filter_map(|member| Fill::of(&member.key, member.node.text()?, reads_bare_names));
    // Codex lists the names that it hands on from its own environment.
    let listed = server.table.get("env_vars").map_or(&[][..], Node::items).iter().filter_map(Node::text);
    let all = references.chain(listed.filter(|name| fill::is_a_name(name)).map(Fill::if_missing));
    all.filter(|fill| !fill.name.eq_ignore_ascii_case("PATH")).collect()
}

/// The folder of a command that is a whole path, if its interpreter is beside it or that is a virtualenv. The shell's
/// PATH would give `…/v22/bin/npx` another Node.
fn own_toolchain(command: &Path) -> Option<&str> {
    let folder = command.parent().filter(|folder| folder.is_absolute())?;
    let has_its_interpreter = super::bare::interpreter_on_path(command).is_some_and(|name| folder.join(name).exists());
    let is_a_virtualenv = folder.parent().is_some_and(|root| root.join("pyvenv.cfg").exists());
    folder.to_str().filter(|_| has_its_interpreter || is_a_virtualenv)
}
