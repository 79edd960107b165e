//! The variables that keep a command from waiting for a person: no editor, pager or password prompt.

use std::ffi::OsString;

use super::bytes;
use super::vars::Vars;

/// `true` accepts a text as it is. These are set in any case, since each wins over a setting in its tool's own files.
const ALWAYS: &[(&str, &str)] = &[
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GH_EDITOR", "true"),
    ("HGEDITOR", "true"),
    ("JJ_EDITOR", "true"),
    ("SVN_EDITOR", "true"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("AWS_PAGER", ""),
    ("GIT_ASKPASS", ""),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    ("PIP_NO_INPUT", "1"),
    ("SSH_ASKPASS_REQUIRE", "never"),
];

/// What to set and to remove in `vars`.
pub(crate) fn changes(vars: &Vars) -> Vec<(OsString, Option<OsString>)> {
    let mut changes = Vec::new();
    for (name, _) in vars.iter().filter(|(name, _)| ALWAYS.iter().all(|(always, _)| !vars.same_name(name, always))) {
        let value = match bytes::of(name) {
            name if name.ends_with(b"_EDITOR") => Some("true"),
            name if name.ends_with(b"_PAGER") => Some("cat"),
            name if name.ends_with(b"_ASKPASS") || name == b"GPG_TTY" => None,
            _ => continue,
        };
        changes.push((name.to_owned(), value.map(OsString::from)));
    }
    changes.extend(ALWAYS.iter().map(|(name, value)| (name.into(), Some(value.into()))));
    changes
}
