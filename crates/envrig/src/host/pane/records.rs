//! What a pane's shell does to its environment once its start-up files have run.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::cache::layer::Layer;
use crate::host::Contract;
use crate::model::error::Diagnostic;
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::resolve::environment::Environment;

/// In a shell these are not plain variables: assigning one fails, runs code, or changes the user's id.
const SHELLS_OWN: &[&str] = &[
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "IFS",
    "UID",
    "EUID",
    "GID",
    "EGID",
    "USERNAME",
    "PPID",
    "RANDOM",
    "SRANDOM",
    "SECONDS",
    "LINENO",
    "OPTIND",
    "HISTCMD",
    "PS0",
    "PS1",
    "PS2",
    "PS3",
    "PS4",
    "PROMPT",
    "RPROMPT",
    "PROMPT_COMMAND",
    "SHELLOPTS",
    "BASHOPTS",
    "ENVRIG_ACTIVE",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Action {
    Set,
    /// Sets a name that has no value.
    Default,
    Unset,
    /// Moves an entry to the front of PATH.
    Front,
    /// Adds an entry to the end of PATH, unless it is there.
    Back,
    /// Unsets the names that match a pattern, but for those in the value.
    Deny,
    Say,
    /// Listens for the signal that the layers are ready, in a shell that needs one.
    Await,
    /// Says its value if the layers have not come yet.
    Loading,
    /// Says its value if `Loading` was said.
    Loaded,
}

/// Layer, action, name and value, each ended by a NUL. It holds secrets.
pub(super) struct Records {
    pub bytes: Vec<u8>,
    by_regex: bool,
    /// What the app and the user gave the pane, which no layer and no pattern changes.
    given: Vec<String>,
    contract: Contract,
}

impl Records {
    pub fn new(contract: &Contract, given: &Vars, by_regex: bool) -> Self {
        let given = given.iter().map(|(name, _)| name.to_string_lossy().into_owned()).collect();
        Self { bytes: Vec::new(), by_regex, given, contract: contract.clone() }
    }

    fn add(&mut self, layer: &str, action: Action, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        for field in
            [layer.as_bytes(), format!("{action:?}").to_lowercase().as_bytes(), bytes::of(&name), bytes::of(&value)]
        {
            self.bytes.extend(field.iter().chain(&[0]));
        }
    }

    /// Whether a layer may change a name in a pane.
    pub fn filter(&self) -> impl Fn(&OsStr) -> bool + use<> {
        let the_apps = self.contract.variables().filter(|it| !it.is_identity() && it.name() != "ZDOTDIR");
        let fixed = the_apps.map(|it| it.name().to_owned()).chain(self.given.iter().cloned());
        let fixed: Vars = fixed.chain(SHELLS_OWN.iter().map(|name| name.to_string())).map(|name| (name, "")).collect();
        move |name| {
            fixed.get(name).is_none()
                && bytes::is_identifier(bytes::of(name))
                && !bytes::of(name).starts_with(b"__envrig")
        }
    }

    /// The shell layer of a pane that could not wait for it. By now its own start-up files have had their say.
    pub fn late_shell_layer(&mut self, environment: &Environment, started_with: &Vars) {
        let may_change = self.filter();
        let layer =
            environment.layers.iter().filter(|layer| layer.name == Layer::SHELL).flat_map(|layer| &layer.changes);
        for (name, value) in
            layer.filter(|it| may_change(&it.name)).filter_map(|it| Some((&it.name, it.value.as_ref()?)))
        {
            if started_with.same_name(name, "PATH") {
                self.path(Layer::SHELL, &path_list::entries(started_with), &path_list::split(value));
            } else if environment.settings.cache.store_values || super::delivery::STAYS_IN_MEMORY {
                self.add(Layer::SHELL, Action::Default, name, value);
            }
        }
    }

    /// Each name goes to the last layer that changes it, so that a provider's own hook still wins when its layer is
    /// skipped.
    pub fn project(&mut self, environment: &Environment, launch: &Vars) {
        let (may_change, mut below) = (self.filter(), launch.clone());
        let may_store = environment.settings.cache.store_values || super::delivery::STAYS_IN_MEMORY;
        for (index, layer) in environment.layers.iter().enumerate() {
            let later = || environment.layers[index + 1..].iter().flat_map(|layer| &layer.changes);
            for change in layer.changes.iter().filter(|it| is_project(layer) && it.applies() && may_change(&it.name)) {
                match &change.value {
                    value if below.same_name(&change.name, "PATH") => {
                        self.path(
                            &layer.name,
                            &path_list::entries(&below),
                            &path_list::split(value.as_deref().unwrap_or_default()),
                        );
                    }
                    _ if later().any(|other| other.applies() && below.same_name(&other.name, &change.name)) => {}
                    Some(value) if may_store => self.add(&layer.name, Action::Set, &change.name, value),
                    Some(_) => {}
                    None => self.add(&layer.name, Action::Unset, &change.name, ""),
                }
            }
            layer.apply_to(&mut below);
        }
    }

    fn path(&mut self, layer: &str, before: &[PathBuf], after: &[PathBuf]) {
        let (front, back) = additions(before, after);
        for entry in front.iter().rev() {
            self.add(layer, Action::Front, "PATH", entry);
        }
        for entry in back.iter() {
            self.add(layer, Action::Back, "PATH", entry);
        }
    }

    pub fn deny<'a>(&mut self, patterns: impl Iterator<Item = &'a Pattern>) {
        let own = self.contract.variables().filter(|it| it.in_pane()).map(|it| it.name().to_owned());
        let spared = format!(" PWD {} ", own.chain(self.given.iter().cloned()).collect::<Vec<_>>().join(" "));
        for pattern in patterns.filter_map(|pattern| for_shell(pattern, self.by_regex)).collect::<Vec<_>>() {
            self.add(Layer::DENY, Action::Deny, pattern, &spared);
        }
    }

    pub fn await_layers(&mut self) {
        self.add("", Action::Await, "", "");
    }

    pub fn say_loading(&mut self) {
        // It stays on the screen until the next command, so it must be true after the layers have come, too.
        let text = "the environment was not ready when this shell opened. Commands get the project once it is";
        self.add("", Action::Loading, "", format!("{}: {text}", self.contract.app()));
    }

    pub fn say_loading_ended(&mut self, has_failure: bool) {
        let text = if has_failure { "the environment has loaded only in part" } else { "the environment has loaded" };
        self.add("", Action::Loaded, "", format!("{}: {text}", self.contract.app()));
    }

    pub fn warn(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.add("", Action::Say, "", warning(&self.contract, diagnostic));
        }
    }
}

pub(super) fn warning(contract: &Contract, diagnostic: &Diagnostic) -> String {
    format!("{}: warning: {}", contract.app(), bytes::shown(diagnostic.to_string()))
}

pub(super) fn is_project(layer: &Layer) -> bool {
    ![Layer::SHELL, Layer::DENY, Layer::OPTIONS].contains(&&*layer.name)
}

/// The entries that a layer put in front of PATH, moved ones included, and those that it put at the end.
fn additions<'a>(before: &[PathBuf], after: &'a [PathBuf]) -> (&'a [PathBuf], &'a [PathBuf]) {
    let Some(last_old) = after.iter().rposition(|entry| before.contains(entry)) else { return (after, &[]) };
    let mut old = before.iter().rev();
    let in_old_order = after[..=last_old].iter().rev().take_while(|entry| old.any(|known| known == *entry)).count();
    (&after[..=last_old][..last_old + 1 - in_old_order], &after[last_old + 1..])
}

/// A pattern as a glob or a regular expression, with its ranges spelled out: a shell's depend on the locale.
/// `None` if it can match no name that a shell has.
fn for_shell(pattern: &Pattern, by_regex: bool) -> Option<String> {
    let (mut rest, mut written) = (pattern.as_str(), String::new());
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '*' => written += if by_regex { ".*" } else { "*" },
            '?' => written += if by_regex { "." } else { "?" },
            '[' => {
                // A `]` that comes first is a member.
                let first_member = if rest.starts_with("[!") { 2 } else { 1 };
                length = rest.match_indices(']').find(|(at, _)| *at > first_member)?.0 + 1;
                let class = Pattern::new(&rest[..length]).ok()?;
                let members = (0..128).filter(|byte| bytes::is_name_byte(*byte)).map(char::from);
                let members: String = members.filter(|member| class.matches(member.to_string())).collect();
                written += &(!members.is_empty()).then(|| format!("[{members}]"))?;
            }
            _ if first.is_ascii_punctuation() && first != '_' => written.extend(['\\', first]),
            _ => written.push(first),
        }
        rest = &rest[length..];
    }
    Some(if by_regex { format!("^{written}$") } else { written })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_changes_become_additions() {
        let list = |text: &str| text.split_whitespace().map(PathBuf::from).collect::<Vec<_>>();
        for (after, front, back) in
            [("n a b c", "n", ""), ("a b c n", "", "n"), ("c m a b n", "c m", "n"), ("a c", "", ""), ("n", "n", "")]
        {
            assert_eq!(additions(&list("a b c"), &list(after)), (&list(front)[..], &list(back)[..]), "{after}");
        }
    }

    #[test]
    fn patterns_are_spelled_out_for_the_shell() {
        let both = |text: &str| [false, true].map(|by_regex| for_shell(&text.parse().unwrap(), by_regex));
        let letters = if cfg!(windows) { "ABCabc" } else { "ABC" };
        assert_eq!(both("A.*_[A-C]?"), [Some(format!(r"A\.*_[{letters}]?")), Some(format!(r"^A\..*_[{letters}].$"))]);
        assert_eq!(both("[!0-9A-Ya-y]")[0].as_deref(), Some("[Z_z]"));
        assert_eq!(both("A[]]"), [None, None]);
    }
}
