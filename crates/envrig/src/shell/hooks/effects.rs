//! Whether a piece of shell code, by itself, may change the environment. In doubt it may.

use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::model::pattern::is_listed;
use crate::model::vars::Vars;
use crate::model::{bytes, deny};
use crate::shell::Bytes;
use crate::shell::text::{self, Command, Dialect, assignment};

/// Any function sets these for its own next step.
const SCRATCH: &str = "IFS OPTARG OPTIND REPLY reply MATCH match argv";

pub(super) struct Judge<'a> {
    dialect: Dialect,
    env: &'a Vars,
    link_owners: Vec<Bytes>,
    links: &'a [OsString],
    /// The variables that hooks which act may read. What sets one acts through them.
    read: FxHashSet<Bytes>,
}

impl<'a> Judge<'a> {
    pub fn new(dialect: Dialect, env: &'a Vars, links: &'a [OsString]) -> Self {
        let link_owners = links.iter().map(|link| owner_of(link)).collect();
        Self { dialect, env, link_owners, links, read: FxHashSet::default() }
    }

    /// Notes the variables that code which acts reads, after a `$` or in arithmetic.
    pub fn add_acting(&mut self, code: &[u8]) {
        let commands = text::commands(code, self.dialect);
        let locals = self.locals(&commands);
        let expanded = code.split_str("$").skip(1).filter_map(|rest| identifiers(rest).next());
        let sums = code.split_str("((").skip(1).filter_map(|rest| rest.split_str("))").next());
        let read = expanded.chain(sums.flat_map(identifiers));
        self.read.extend(
            read.filter(|name| !locals.contains(name) && !is_listed(SCRATCH, &bytes::os(*name))).map(Vec::from),
        );
    }

    pub fn changes_the_environment(&self, code: &[u8]) -> bool {
        let commands = text::commands(code, self.dialect);
        let locals = self.locals(&commands);
        let matters = |name: &[u8]| {
            // zsh ties lists such as `path` to their upper-case names.
            let is_tied = name.ends_with(b"path") && self.is_exported(&name.to_ascii_uppercase());
            let acts_through_another = is_tied || name == b"fish_user_paths" || self.read.contains(name);
            (self.is_exported(name) || acts_through_another && !locals.contains(name)) && is_handed_on(name)
        };
        self.links.iter().any(|link| code.contains_str(bytes::of(link)))
            || assigned_in_expansions(code).any(matters)
            || commands.iter().any(|command| self.acts(command, &matters))
    }

    fn locals<'c>(&self, commands: &'c [Command]) -> FxHashSet<&'c [u8]> {
        let assigned = commands.iter().flat_map(|it| assignment::of(it.plain_words(), self.dialect.set_assigns()));
        assigned.filter(|it| it.is_local).map(|it| it.name).collect()
    }

    fn is_exported(&self, name: &[u8]) -> bool {
        self.env.get(bytes::os(name)).is_some()
    }

    fn acts(&self, command: &Command, matters: &dyn Fn(&[u8]) -> bool) -> bool {
        let (words, lent) = (command.plain_words(), command.lent_names());
        if words.iter().any(|word| self.link_owners.iter().any(|owner| bytes::file_name(word) == owner)) {
            return true;
        }
        let Some((first, arguments)) = words[lent.len()..].split_first().filter(|_| !command.is_nested) else {
            return false;
        };
        let has_flag = |letter: u8| arguments.iter().any(|it| it.starts_with(b"-") && it.contains(&letter));
        let operands = || arguments.iter().filter(|word| !word.starts_with(b"-"));
        let may_matter = |name: &Bytes| is_computed(name) || matters(name);
        let acts_by_its_kind = match &first[..] {
            b"source" | b"." | b"eval" | b"fish_add_path" | [text::UNKNOWN] => true,
            b"set" if self.dialect == Dialect::Fish => {
                !has_flag(b'q') && !has_flag(b'l') && operands().take(1).any(is_computed)
            }
            b"set" if has_flag(b'a') => true,
            b"set" | b"setopt" => operands().any(|it| it.to_ascii_lowercase().replace("_", "") == b"allexport"),
            // A name that refers to another.
            b"local" | b"declare" | b"typeset" if has_flag(b'n') => true,
            b"declare" | b"typeset" if !has_flag(b'g') && !has_flag(b'x') || has_flag(b'f') => false,
            b"export" | b"declare" | b"typeset" | b"unset" => !has_flag(b'f') && operands().any(is_computed),
            // These are given a variable's name.
            b"printf" | b"print" => has_flag(b'v') && operands().take(1).any(may_matter),
            b"read" => has_flag(b'x') || operands().any(|name| matters(name)),
            b"zstyle" | b"getopts" => operands().any(|name| matters(name)),
            _ => false,
        };
        let assigned = assignment::of(words, self.dialect.set_assigns());
        let mut lasting = assigned.iter().filter(|it| !it.is_local && !lent.contains(&it.name));
        acts_by_its_kind || lasting.any(|it| matters(it.name) || it.exports && is_handed_on(it.name))
    }
}

fn is_handed_on(name: &[u8]) -> bool {
    deny::reason(&bytes::os(name)).is_none()
}

/// A single letter is a flag, or a loop's counter.
fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !bytes::is_name_byte(*byte)).filter(|word| word.len() > 1)
}

/// Whether only running it would tell which variable `name` or `name=value` means.
fn is_computed(word: &Bytes) -> bool {
    let end = word.iter().find(|byte| !bytes::is_name_byte(**byte));
    matches!(end, Some(&(b'$' | b'*' | text::UNKNOWN)))
}

/// The names in `${name:=value}` and `(( name = value ))`, which are no command's own.
fn assigned_in_expansions(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    ["${", "(("].into_iter().flat_map(|opening| code.split_str(opening).skip(1)).filter_map(|inside| {
        let inside = inside.trim_ascii_start();
        let (name, rest) = inside.split_at(inside.iter().position(|byte| !bytes::is_name_byte(*byte))?);
        let operator = rest.trim_start_with(|c| " :+".contains(c));
        (rest.starts_with(b"++") || operator.starts_with(b"=") && !operator.starts_with(b"==")).then_some(name)
    })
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
            "IFS= read -r NODE <x",
            "printf -v NODE %s 18",
            ": ${NODE:=18}",
            "(( NODE += 2 ))",
            "export IN_$name=1",
            "unset -m 'AWS_*'",
            "printf -v \"$1\" %s 18",
            "local -n other=$1",
            "declare -g \"$1=$2\"",
            "set -o allexport",
            "$(cat .env)",
        ] {
            assert!(acts(Dialect::Posix, code), "{code}");
        }
        for code in ["export PS1=x", "LC_ALL=C sort", "local NODE=1", "last=$PWD", "x=$(. ./y)", "echo export A=1"] {
            assert!(!acts(Dialect::Posix, code), "{code}");
        }
        for code in
            ["local path; read -r path last", "unset \"seen[$at]\"", "printf %s $NODE ${NODE:-18}", "(( NODE == 18 ))"]
        {
            assert!(!acts(Dialect::Posix, code), "{code}");
        }
        assert!(acts(Dialect::Fish, "test -f x; and set -gx A 1") && acts(Dialect::Fish, "set -e NODE"));
        assert!(acts(Dialect::Fish, "read -gx A <x") && acts(Dialect::Fish, "set -e $names"));
        assert!(!acts(Dialect::Fish, "set -lx A 1; set -g last $PWD"));
    }
}
