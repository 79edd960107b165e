//! What a start-up had exported when it hung, by its trace.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::assignment::{self, Kind};
use super::origins::Prefixes;
use super::script::Dialect;
use super::{Bytes, Step};
use crate::model::bytes;
use crate::model::vars::Vars;

/// `before` with the traced assignments. A list's items are joined as PATH's are.
pub(crate) fn environment(steps: &[Step], before: &Vars, dialect: Dialect, home: &Path) -> Vars {
    let mut env = before.clone();
    let mut unexported: HashMap<&[u8], Bytes> = HashMap::new();
    let mut locals: HashSet<(&Bytes, &[u8])> = HashSet::new();
    let mut prefixes = Prefixes::default();
    for step in steps.iter().filter(|step| !step.in_subshell) {
        for found in assignment::of(step.command(), dialect.set_assigns()) {
            let name = assignment::exported_name(found.name);
            if let Some(function) = step.function.as_ref().filter(|_| found.is_local) {
                locals.insert((function, name));
            }
            let is_local = step.function.as_ref().is_some_and(|function| locals.contains(&(function, name)));
            // bash shows a list unexpanded, and exports none.
            let is_list = found.values.iter().any(|value| value.starts_with(b"("));
            if is_local || is_list || name.starts_with(b"__envrig") || prefixes.holds(step, home, found.name) {
                continue;
            }
            let key = bytes::os(name);
            let old = env.get(&key).map(|value| bytes::of(value).to_vec()).or(unexported.get(name).cloned());
            let separator = if name.ends_with(b"PATH") { &b":"[..] } else { b" " };
            let new = found.values.join(separator);
            let is_in_front = step.words.iter().any(|flag| {
                flag == b"--prepend" || flag.starts_with(b"-") && !flag.starts_with(b"--") && flag.contains(&b'p')
            });
            let value = match (found.kind, old) {
                (Kind::Sets, _) | (Kind::Extends, None) => Some(new),
                (Kind::Extends, Some(old)) if is_in_front => Some([new, old].join(separator)),
                (Kind::Extends, Some(old)) if dialect == Dialect::Posix && name == found.name => {
                    Some([old, new].concat())
                }
                (Kind::Extends, Some(old)) => Some([old, new].join(separator)),
                (Kind::Exports, old) => old,
                (Kind::Unsets, _) => None,
            };
            unexported.remove(name);
            if found.exports || env.get(&key).is_some() {
                env.put(key, value.map(bytes::os));
            } else {
                unexported.extend(value.map(|value| (name, value)));
            }
        }
    }
    env
}
