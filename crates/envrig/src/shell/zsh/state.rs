//! Reading what `state.zsh` prints.

use bstr::ByteSlice;

use super::Zsh;
use crate::shell::posix::quote;
use crate::shell::state::{AUTOLOAD, Definition, Section, ShellState, StateSupport};

pub(super) const SCRIPT: &str = include_str!("state.zsh");

/// Options that describe one process, are for a person at a terminal or for debugging, or would end the shell.
const OWN_OPTIONS: &str = "aliases errexit errreturn exec globalrcs hashdirs interactive localloops localoptions \
    localpatterns localtraps login monitor printexitvalue privileged rcs restricted shinstdin singlecommand \
    sourcetrace verbose xtrace zle";
/// zsh sets these itself, or they would print or run something at the end of a command.
const OWN_VARIABLES: &str = "CPUTYPE HOST LOGNAME MACHTYPE OLDPWD OSTYPE PWD REPORTMEMORY REPORTTIME TMOUT TTY VENDOR \
    ZSH_ARGZERO ZSH_DEBUG_CMD ZSH_EXECUTION_STRING ZSH_NAME ZSH_PATCHLEVEL ZSH_SCRIPT ZSH_VERSION signals \
    zshexit_functions";
/// These load by themselves when they are used, or serve only the line editor.
const OWN_MODULES: &str =
    "compctl complete complist computil main parameter rlimits sched termcap terminfo watch zle zleparameter zutil";

fn is_among(names: &str, name: &[u8]) -> bool {
    crate::model::pattern::is_listed(names, std::os::unix::ffi::OsStrExt::from_bytes(name))
}

impl StateSupport for Zsh {
    fn read(&self, section: &Section, state: &mut ShellState) {
        let Section { kind, name, text } = *section;
        let statement = |start: &str| Definition::new(name, [start.as_bytes(), &quote(name)].concat());
        match kind {
            b"options" => state.options = vec![options(text)],
            b"modules" => state.settings.extend(text.lines().filter_map(module)),
            b"setting" if !text.is_empty() => state.settings.push(Definition::new(name, text.trim_ascii_end())),
            // `printf` runs once even with nothing to print.
            _ if name.is_empty() && !matches!(kind, b"autoload" | b"compiled") => {}
            b"disabled" if name != b"fc" => state.settings.push(statement("builtin disable -- ")),
            b"unique" => state.settings.push(statement("builtin typeset -gU ")),
            b"alias" | b"alias-g" | b"alias-s" => {
                state.aliases.push(Definition::new(name, text).with_flags(&kind[b"alias".len()..]));
            }
            // Traps and exit hooks are the terminal's.
            b"function" if is_trap(name) || name == b"zshexit" => {}
            // The `autoload` section says more of these.
            b"function" if text.starts_with(b"builtin autoload -X") => {}
            b"function" => state.functions.push(Definition::new(name, text)),
            b"compiled" => super::quotes::mend(&mut state.functions, text),
            b"autoload" => state.functions.extend(text.split_str("\n}\n").filter_map(autoloaded)),
            b"variable" => state.variables.extend(variable(name, text.trim_ascii_end())),
            _ => {}
        }
    }
}

fn is_trap(name: &[u8]) -> bool {
    let is_signal = |rest: &[u8]| rest.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    name.strip_prefix(b"TRAP").is_some_and(is_signal)
}

/// `set +o` names each option so that it is off by default.
fn options(listing: &[u8]) -> String {
    let mut statement = "builtin setopt no_rcs".to_owned();
    for name in listing.lines().filter_map(|line| line.strip_prefix(b"set -o ")) {
        if !is_among(OWN_OPTIONS, name.strip_prefix(b"no").unwrap_or(name)) {
            statement = statement + " " + &name.to_str_lossy();
        }
    }
    statement
}

fn module(line: &[u8]) -> Option<Definition> {
    let name = line.strip_prefix(b"zmodload -F ")?.split_str(" ").next()?;
    let is_own = name.strip_prefix(b"zsh/").is_some_and(|name| is_among(OWN_MODULES, name));
    (!is_own).then(|| Definition::new(name, [b"builtin ", line, b" 2>/dev/null"].concat()))
}

/// From `NAME () {`, a comment, and `builtin autoload -XFLAGS [FOLDER]`.
fn autoloaded(stub: &[u8]) -> Option<Definition> {
    let (quoted, rest) = stub.split_once_str(" () {\n")?;
    let (_, rest) = rest.split_once_str("builtin autoload -X")?;
    let (flags, folder) = rest.split_once_str(" ").unwrap_or((rest, b""));
    let name = match quoted {
        [b'\'', inner @ .., b'\''] => inner,
        _ => quoted,
    };
    let path = if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() };
    let dash: &[u8] = if flags.is_empty() { b"" } else { b"-" };
    let arguments = [dash, flags, b" -- ", &quote(&path)].concat();
    (!is_trap(name)).then(|| Definition::new(name, arguments).with_flags(AUTOLOAD.as_bytes()))
}

/// From `TYPE NAME`, and what `typeset -p` prints.
fn variable(header: &[u8], statement: &[u8]) -> Option<Definition> {
    let (kind, name) = header.split_once_str(" ")?;
    let is = |attribute: &str| kind.split_str("-").any(|it| it == attribute.as_bytes());
    // The statement of a tied scalar restores its array too.
    if is_among(OWN_VARIABLES, name) || statement.is_empty() || is("array") && is("tied") {
        return None;
    }
    if is("export") && is("tied") {
        // The value is the environment's. Only the tie is restored, under the array's name.
        let (names, rest) = statement.split_once_str("=(")?;
        let (array, separator) = (names.rsplit_str(" ").next()?, rest.rsplit_once_str(" )")?.1);
        let flags: &[u8] = if is("unique") { b"-gUT " } else { b"-gT " };
        return Some(Definition::new(array, [b"typeset ", flags, name, b" ", array, separator].concat()));
    }
    if is("export") && !is("array") && !is("association") {
        return None;
    }
    // zsh leaves out a float's precision, which its digits tell.
    if is("float")
        && let Some((start, value)) = statement.rsplit_once_str(&[b" ", name, b"="].concat())
    {
        let rest = value.split_once_str(".").unwrap_or_default().1;
        let decimals = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let precision = if rest.contains(&b'e') { format!(" -E{} ", decimals + 1) } else { format!(" -F{decimals} ") };
        return Some(Definition::new(name, [start, precision.as_bytes(), name, b"=", value].concat()));
    }
    let hide = if is("hideval") { [b"\ntypeset -gH ", name].concat() } else { Vec::new() };
    Some(Definition::new(name, [statement, &hide].concat()))
}
