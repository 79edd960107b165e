//! What a restored shell runs between its saved state and the command line.

use std::ffi::{OsStr, OsString};

use super::{Definition, ShellState};
pub(crate) use crate::model::overlay::Kind;
use crate::shell::Bytes;
use crate::shell::export::Format;
use crate::shell::hooks::Hooks;
use crate::shell::printer::Printer;
use crate::shell::template::{self, Quote};

/// How one shell's command lines are set up.
pub(crate) trait LineSupport: Sync {
    fn quote(&self) -> Quote {
        crate::shell::posix::quote
    }

    fn format(&self) -> Format {
        Format::Sh
    }

    /// Keeps a `cd` from firing the hooks that envrig's layers stand for. They can still be called by name.
    fn disarm(&self, state: &mut ShellState, hooks: &Hooks);

    /// The code for `setup`. It is run with the user's options and aliases in force.
    fn set_up(&self, setup: &Setup) -> Bytes;

    /// A statement that gives the shell this definition, in place of any that it has.
    fn define(&self, kind: Kind, definition: &Definition) -> Bytes;

    fn undefine(&self, kind: Kind, definition: &Definition) -> Bytes;

    /// Whether `after` is only what `before` has become by being used.
    fn was_only_loaded(&self, _before: &Definition, _after: &Definition) -> bool {
        false
    }

    /// A statement that sets the unexported variable in which a line keeps its place.
    fn keep_place(&self, place: &str) -> Bytes {
        format!("__envrig_place={place}\n").into_bytes()
    }

    /// A short line that runs the text in `file`, and empties the file first.
    fn line_from(&self, file: &[u8]) -> Bytes {
        let line = r#"__envrig_line=$(<@FILE@); builtin : >|@FILE@; builtin eval "builtin unset __envrig_line; $__envrig_line""#;
        template::fill(line, self.quote(), &[("FILE", file)])
    }
}

#[derive(Default)]
pub(crate) struct Setup<'a> {
    /// For a model: the aliases that hide a program. Options that would trip it go too.
    pub hiding_aliases: Option<Vec<&'a OsStr>>,
    /// What earlier lines of its session have defined.
    pub session: Vec<&'a [u8]>,
    /// Without one, a `cd` changes no variable.
    pub follower: Option<Follower<'a>>,
    pub report: Option<Report<'a>>,
    /// Names for `set -o`.
    pub options: &'a [String],
}

/// How a line gets the layers of a new folder. A program reads the place and the folder, and prints code.
pub(crate) struct Follower<'a> {
    pub place: &'a str,
    pub program: &'a [OsString],
    /// For a program that cannot read the line's variables from its own environment.
    pub printer: Option<&'a [Printer; 2]>,
    /// Some code may go around a function `cd`.
    pub may_bypass_cd: bool,
}

/// Where a session's line prints its state, before it runs and when it ends. See [`report`](super::report).
pub(crate) struct Report<'a> {
    pub descriptor: i32,
    /// Printing the functions and aliases takes longer than the rest of a line.
    pub has_code: bool,
    pub printer: &'a [Printer; 2],
    /// A name that the shell may use for a file of its own.
    pub scratch: &'a OsStr,
}

impl Setup<'_> {
    /// `follow` and `report`, if they are wanted, with their `@WORDS@` filled in.
    pub(in crate::shell) fn scripts(&self, shell: &dyn LineSupport, follow: &str, report: &str) -> Bytes {
        let quote = |word: &OsStr| shell.quote()(word.as_encoded_bytes());
        let words =
            |it: &Printer| [b"command".into(), quote(it.program.as_ref()), quote(it.argument.as_ref())].join(&b' ');
        let command =
            |[first, second]: &[Printer; 2]| [words(first), b" 2>/dev/null || ".into(), words(second)].concat();
        let mut code = Vec::new();
        if let Some(follower) = &self.follower {
            let program = follower.program.iter().map(|word| quote(word)).collect::<Vec<_>>().join(&b' ');
            let print = follower.printer.map_or_else(|| b"builtin true".to_vec(), command);
            code.extend(shell.keep_place(follower.place));
            let words = [("PROGRAM", &program[..]), ("PRINT", &print)];
            code.extend(template::fill(follow, <[u8]>::to_vec, &words));
        }
        if let Some(it) = &self.report {
            let descriptor = it.descriptor.to_string();
            let words = [
                ("OUT", descriptor.as_bytes()),
                ("CODE", if it.has_code { b"1" } else { b"0" }),
                ("PRINT", &command(it.printer)),
                ("SCRATCH", &quote(it.scratch)),
            ];
            code.extend(template::fill(report, <[u8]>::to_vec, &words));
        }
        code
    }
}

/// For bash and zsh: takes the armed hooks out of `chpwd_functions`, and removes a `cd` that is one.
pub(in crate::shell) fn disarm_posix(state: &mut ShellState, hooks: &Hooks) {
    if let Some(list) = state.variables.iter_mut().find(|it| it.name == "chpwd_functions") {
        let kept = list.values(crate::shell::text::Dialect::Posix).into_iter().filter(|it| !hooks.is_a_layers(it));
        let kept: Vec<Bytes> = kept.map(|name| crate::shell::posix::quote(&name)).collect();
        list.text.0 = [b"chpwd_functions=(", &kept.join(&b' ')[..], b")"].concat();
    }
    let is_armed = |it: &Definition| match it.name() {
        b"cd" | b"pushd" | b"popd" => hooks.wraps_cd(),
        name => name == b"chpwd" && hooks.is_a_layers(name),
    };
    state.functions.retain(|function| !is_armed(function));
    state.aliases.retain(|alias| !is_armed(alias));
}
