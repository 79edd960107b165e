//! Reading what `state.bash` prints.

use bstr::ByteSlice;

use super::Bash;
use crate::model::bytes;
use crate::model::pattern::is_listed;
use crate::shell::state::{Definition, Section, ShellState, StateSupport};

pub(super) const SCRIPT: &str = include_str!("state.bash");

/// The `set -o` options that change what a command does. The others are for a person at a terminal, or for debugging.
const SET_OPTIONS: &[&str] = &["allexport", "noclobber", "noglob", "physical", "pipefail", "posix"];
/// The `shopt` options that describe one process, or that envrig decides.
const OWN_OPTIONS: &[&str] = &["checkwinsize", "expand_aliases", "extdebug", "login_shell", "restricted_shell"];
/// bash sets these itself, or they act only on a terminal. Setting `HISTFILESIZE` would cut the history file short.
const OWN_VARIABLES: &str = "_ BASH BASHOPTS BASHPID BASH_ALIASES BASH_ARGC BASH_ARGV BASH_ARGV0 BASH_CMDS \
    BASH_COMMAND BASH_ENV BASH_EXECUTION_STRING BASH_LINENO BASH_MONOSECONDS BASH_REMATCH BASH_SOURCE BASH_SUBSHELL \
    BASH_TRAPSIG BASH_VERSINFO BASH_VERSION BASH_XTRACEFD COLUMNS COMP_WORDBREAKS DIRSTACK EPOCHREALTIME EPOCHSECONDS \
    EUID FUNCNAME GROUPS HISTCMD HISTFILESIZE HOSTNAME HOSTTYPE IFS LINENO LINES MACHTYPE MAILCHECK OLDPWD OPTARG \
    OPTERR OPTIND OSTYPE PIPESTATUS PPID PS0 PS1 PS2 PS4 PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM TMOUT UID";

impl StateSupport for Bash {
    fn read(&self, section: &Section, state: &mut ShellState) {
        match section.kind {
            b"set" => {
                let wanted = SET_OPTIONS.iter().filter(|it| section.name.split_str(":").any(|on| on == it.as_bytes()));
                state.options.extend(wanted.map(|option| format!("builtin set -o {option}")));
            }
            // Before `set -o posix`, which changes some of them.
            b"shopt" => drop(state.options.splice(..0, ["-u", "-s"].map(|flag| shopt(section.text, flag)))),
            b"aliases" => state.aliases.extend(statements(section.text).iter().filter_map(|it| alias(it))),
            b"variables" => {
                let is_bash_3 = state.version.starts_with('3');
                state.variables.extend(statements(section.text).iter().filter_map(|it| variable(it, is_bash_3)));
            }
            b"trap" => {
                let quoted = section.text.strip_prefix(b"trap -- ").and_then(|it| it.rsplit_once_str(" DEBUG"));
                state.debug_trap.0 = quoted.map(|(quoted, _)| unquoted(quoted)).unwrap_or_default();
            }
            b"functions" => state.functions = functions(section.name, section.text),
            _ => {}
        }
    }
}

/// One statement for all the options that `shopt -p` lists with `flag`.
fn shopt(listing: &[u8], flag: &str) -> String {
    let mut statement = format!("builtin shopt {flag}");
    for line in listing.to_str_lossy().lines() {
        if let ["shopt", listed, name] = line.split(' ').collect::<Vec<_>>()[..]
            && listed == flag
            && !OWN_OPTIONS.contains(&name)
            && !(flag == "-u" && name.starts_with("compat"))
        {
            statement = statement + " " + name;
        }
    }
    // With no name it would print a list.
    if statement.ends_with(flag) { String::new() } else { statement }
}

/// Splits at the line breaks outside quotes.
fn statements(text: &[u8]) -> Vec<&[u8]> {
    let (mut found, mut start, mut at) = (Vec::new(), 0, 0);
    // The byte that ends the open quote, and whether a backslash escapes in it.
    let mut quote: Option<(u8, bool)> = None;
    while let Some(&byte) = text.get(at) {
        match (byte, quote) {
            (b'\\', None | Some((_, true))) => at += 1,
            (_, Some((end, _))) if byte == end => quote = None,
            (b'"', None) => quote = Some((byte, true)),
            (b'\'', None) => quote = Some((byte, text[..at].ends_with(b"$"))),
            (b'\n', None) => {
                found.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    found
}

fn alias(statement: &[u8]) -> Option<Definition> {
    let pair = statement.strip_prefix(b"alias ")?;
    let (name, quoted) = pair.strip_prefix(b"-- ").unwrap_or(pair).split_once_str("=")?;
    Some(Definition::new(name, unquoted(quoted)))
}

fn unquoted(quoted: &[u8]) -> Vec<u8> {
    match quoted {
        [b'\'', inner @ .., b'\''] => inner.replace(r"'\''", "'"),
        _ => b"'".to_vec(),
    }
}

fn variable(statement: &[u8], is_bash_3: bool) -> Option<Definition> {
    let (flags, pair) = statement.strip_prefix(b"declare -")?.split_once_str(" ")?;
    let (name, has_value) = pair.split_once_str("=").map_or((pair, false), |(name, _)| (name, true));
    if is_listed(OWN_VARIABLES, &bytes::os(name)) {
        return None;
    }
    let mut statement = statement.to_vec();
    // Arrays never reach the environment, whatever their flags say.
    if flags.contains(&b'x') && has_value && flags.find_byteset("aA").is_none() {
        // The built-in deny list keeps this one out of the environment, but the folder hooks are in it.
        if name != b"PROMPT_COMMAND" {
            return None;
        }
        statement = [b"declare -- ", pair].concat();
    }
    if is_bash_3 {
        statement = without_stray_escapes(&statement);
    }
    Some(Definition::new(name, statement))
}

/// bash 3 writes a backslash before each line break, and would then read both as nothing. It also shows the byte
/// with which it marks two control characters for itself.
fn without_stray_escapes(statement: &[u8]) -> Vec<u8> {
    let (mut mended, mut rest) = (Vec::new(), statement);
    loop {
        let (kept, taken) = match rest {
            [] => return mended,
            [b'\\', b'\n', ..] | [1, 1 | 0x7f, ..] => (&rest[1..2], 2),
            [b'\\', b'\\', ..] => (&rest[..2], 2),
            _ => (&rest[..1], 1),
        };
        mended.extend(kept);
        rest = &rest[taken..];
    }
}

/// Cuts the output of `declare -f` at the names that `declare -F` gave in the same order. It goes backwards, so that a
/// here-document that looks like the next function stays in its own.
fn functions(names: &[u8], mut code: &[u8]) -> Vec<Definition> {
    let mut found = Vec::new();
    for line in names.lines().rev() {
        let Some((flags, name)) = line.strip_prefix(b"declare -f").and_then(|it| it.split_once_str(" ")) else {
            continue;
        };
        let header = [name, b" () \n"].concat();
        let starts_a_line = |at: usize| at == 0 || code[at - 1] == b'\n';
        let start = code.rfind_iter(&header).find_map(|at| match code[..at].strip_suffix(b"function ") {
            Some(before) => starts_a_line(before.len()).then_some((before.len(), at)),
            None => starts_a_line(at).then_some((at, at)),
        });
        let Some((start, at)) = start else { continue };
        let text = code[at..].trim_ascii_end();
        let text = text.strip_suffix(line).unwrap_or(text).trim_ascii_end();
        // The keyword lets the name be a reserved word or hold `=`.
        found.push(Definition::new(name, [b"function ", text].concat()).with_flags(flags));
        code = &code[..start];
    }
    found.reverse();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_here_document_that_looks_like_the_next_function_stays_in_its_own() {
        let first = "a () \n{ \n    cat <<E\n}\nb () \n{ \nE\n\n}";
        let code = format!("{first}\ndeclare -fx a\nb () \n{{ \n    :\n}}\n");
        let found = functions(b"declare -fx a\ndeclare -f b\n", code.as_bytes());
        let found: Vec<_> = found.iter().map(|it| (it.text().to_str().unwrap(), it.flags.as_str())).collect();
        assert_eq!(found, [(format!("function {first}").as_str(), "x"), ("function b () \n{ \n    :\n}", "")]);
    }

    #[test]
    fn bash_3_keeps_its_line_breaks() {
        let found = variable(b"declare -- a=\"one\\\\\\\ntwo\"", true).unwrap();
        assert_eq!(found.text(), b"declare -- a=\"one\\\\\ntwo\"");
    }
}
