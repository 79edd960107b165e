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

    /// For the texts of a function and of all that it may call.
    pub fn changes_the_environment<'c>(&self, texts: impl IntoIterator<Item = &'c Bytes>) -> bool {
        let (mut sets_by_a_computed_name, mut passes_a_name) = (false, false);
        for code in texts {
            let commands = text::commands(code, self.dialect);
            if self.acts_by_itself(code, &commands) {
                return true;
            }
            sets_by_a_computed_name |= commands.iter().any(|command| self.sets_by_a_computed_name(command));
            passes_a_name |= commands.iter().flat_map(|it| it.words.iter().skip(1)).any(|it| self.names_an_export(it));
        }
        // Prompts return results that way, so it counts only if such a name may be an exported one.
        sets_by_a_computed_name && passes_a_name
    }

    fn acts_by_itself(&self, code: &[u8], commands: &[Command]) -> bool {
        let locals = self.locals(commands);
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
        let operands = || arguments.iter().filter(|word| !word.starts_with(b"-"));
        let acts_by_its_kind = match &first[..] {
            b"source" | b"." | b"eval" | b"fish_add_path" | [text::UNKNOWN] => true,
            b"set" if self.dialect == Dialect::Fish => has_flag(arguments, b'x') && operands().take(1).any(is_computed),
            b"set" if has_flag(arguments, b'a') => true,
            b"set" | b"setopt" => operands().any(|it| it.to_ascii_lowercase().replace("_", "") == b"allexport"),
            b"export" => operands().any(is_computed),
            b"declare" | b"typeset" => has_flag(arguments, b'x') && operands().any(is_computed),
            b"read" if has_flag(arguments, b'x') => true,
            // These are given a variable's name.
            b"printf" | b"print" => has_flag(arguments, b'v') && operands().take(1).any(|name| matters(name)),
            b"read" | b"zstyle" | b"getopts" => operands().any(|name| matters(name)),
            _ => false,
        };
        let assigned = assignment::of(words, self.dialect.set_assigns());
        let mut lasting = assigned.iter().filter(|it| !it.is_local && !lent.contains(&it.name));
        acts_by_its_kind || lasting.any(|it| matters(it.name) || it.exports && is_handed_on(it.name))
    }

    fn sets_by_a_computed_name(&self, command: &Command) -> bool {
        let Some((first, arguments)) = command.plain_words().split_first() else { return false };
        let mut operands = arguments.iter().filter(|word| !word.starts_with(b"-"));
        match &first[..] {
            // A name that refers to another.
            b"local" | b"declare" | b"typeset" if has_flag(arguments, b'n') => true,
            b"declare" | b"typeset" => has_flag(arguments, b'g') && operands.any(is_computed),
            b"unset" | b"read" => operands.any(is_computed),
            b"printf" | b"print" => has_flag(arguments, b'v') && operands.next().is_some_and(is_computed),
            b"set" => self.dialect == Dialect::Fish && operands.next().is_some_and(is_computed),
            _ => false,
        }
    }

    /// As `AWS_PROFILE`, `AWS_*` and `${!AWS_@}` do.
    fn names_an_export(&self, word: &[u8]) -> bool {
        let word = word.strip_prefix(b"${!").unwrap_or(word);
        let Some(prefix) = ["*", "@}", "*}"].iter().find_map(|any| word.strip_suffix(any.as_bytes())) else {
            return bytes::is_identifier(word) && self.is_exported(word) && is_handed_on(word);
        };
        prefix.len() > 1 && self.env.iter().any(|(name, _)| bytes::of(name).starts_with(prefix))
    }
}

fn has_flag(arguments: &[Bytes], letter: u8) -> bool {
    arguments.iter().any(|it| it.starts_with(b"-") && it.contains(&letter))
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
        let acts = |dialect, code: &str| Judge::new(dialect, &env, &links).changes_the_environment([&code.into()]);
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
            "unset -m 'NO*'",
            "unset ${!NO@}",
            "put() { printf -v \"$1\" %s 18; }; put NODE",
            "put() { local -n other=$1; other=18; }; put NODE",
            "put() { declare -g \"$1=18\"; }; put NODE",
            "set -o allexport",
            "$(cat .env)",
        ] {
            assert!(acts(Dialect::Posix, code), "{code}");
        }
        for code in ["export PS1=x", "LC_ALL=C sort", "local NODE=1", "last=$PWD", "x=$(. ./y)", "echo export A=1"] {
            assert!(!acts(Dialect::Posix, code), "{code}");
        }
        for code in [
            "local path; read -r path last",
            "printf -v $1 x; put color",
            "printf %s $NODE ${NODE:-18}",
            "(( NODE == 18 ))",
        ] {
            assert!(!acts(Dialect::Posix, code), "{code}");
        }
        assert!(acts(Dialect::Fish, "test -f x; and set -gx A 1") && acts(Dialect::Fish, "set -e NODE"));
        assert!(acts(Dialect::Fish, "read -gx A <x") && acts(Dialect::Fish, "for name in NODE; set -e $name; end"));
        assert!(!acts(Dialect::Fish, "set -lx A 1; set -g last $PWD"));
    }
}
