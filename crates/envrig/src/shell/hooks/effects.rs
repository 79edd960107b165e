//! Whether a piece of shell code, by itself, may change the environment. In doubt it may.

use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;

use crate::model::vars::Vars;
use crate::model::{bytes, deny};
use crate::shell::Bytes;
use crate::shell::text::{self, Command, Dialect, assignment};

pub(super) struct Judge<'a> {
    dialect: Dialect,
    env: &'a Vars,
    link_owners: Vec<Bytes>,
    links: &'a [OsString],
}

impl<'a> Judge<'a> {
    pub fn new(dialect: Dialect, env: &'a Vars, links: &'a [OsString]) -> Self {
        Self { dialect, env, link_owners: links.iter().map(|link| owner_of(link)).collect(), links }
    }

    pub fn changes_the_environment(&self, code: &[u8]) -> bool {
        self.links.iter().any(|link| code.contains_str(bytes::of(link)))
            || text::commands(code, self.dialect).iter().any(|command| self.acts(command))
    }

    fn acts(&self, command: &Command) -> bool {
        let words = command.plain_words();
        let Some(first) = words.first() else { return false };
        if words.iter().any(|word| self.link_owners.iter().any(|owner| bytes::file_name(word) == owner)) {
            return true;
        }
        if command.is_nested {
            return false;
        }
        let has_flag = |letter: u8| words.iter().any(|it| it.starts_with(b"-") && it.contains(&letter));
        let assigned = assignment::of(words, self.dialect.set_assigns());
        match &first[..] {
            b"source" | b"." | b"eval" | b"fish_add_path" => return true,
            b"setopt" => return words.iter().any(|it| it.to_ascii_lowercase().replace("_", "") == b"allexport"),
            b"set" if self.dialect != Dialect::Fish => return has_flag(b'a'),
            // Only running it would tell the name.
            b"export" if words[1..].iter().any(|it| it.starts_with(b"$") || it.starts_with(&[text::UNKNOWN])) => {
                return true;
            }
            b"typeset" | b"declare" | b"set" if has_flag(b'x') && assigned.is_empty() => return true,
            _ => {}
        }
        let lent = command.lent_names();
        assigned.iter().filter(|it| !it.is_local && !lent.contains(&it.name)).any(|it| {
            let name = bytes::os(it.name);
            let is_exported = it.exports
                || self.env.get(&name).is_some()
                || matches!(it.name, b"path" | b"manpath" | b"fish_user_paths");
            is_exported && deny::reason(&name).is_none()
        })
    }
}

/// `fnm` for a link in `FNM_MULTISHELL_PATH`.
pub(crate) fn owner_of(link: &OsStr) -> Bytes {
    bytes::of(link).split_str("_").next().unwrap_or_default().to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_can_reach_the_environment_counts() {
        let (env, links) = (Vars::from_iter([("PATH", ""), ("LC_ALL", ""), ("NODE", "")]), ["FNM_LINK".into()]);
        let acts = |dialect, code: &str| Judge::new(dialect, &env, &links).changes_the_environment(code.as_bytes());
        for code in [
            "[[ -f x ]] && export A=1",
            "if true; then NODE=$(<x); fi",
            "path=(~/bin $path)",
            "\\. ./x",
            "export \"$name=$value\"",
            "typeset -gx $name=1",
            "case $PWD in */a) unset NODE ;; esac",
            "setopt localoptions all_export",
            "fnm use --silent",
        ] {
            assert!(acts(Dialect::Posix, code), "{code}");
        }
        for code in ["export PS1=x", "LC_ALL=C sort", "local NODE=1", "last=$PWD", "x=$(. ./y)", "echo export A=1"] {
            assert!(!acts(Dialect::Posix, code), "{code}");
        }
        assert!(acts(Dialect::Fish, "test -f x; and set -gx A 1") && acts(Dialect::Fish, "set -e NODE"));
        assert!(!acts(Dialect::Fish, "set -lx A 1; set -g last $PWD"));
    }
}
