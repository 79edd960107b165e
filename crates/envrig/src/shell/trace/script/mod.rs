//! A forgiving reader of shell text, for what no trace shows: redirections, globs, and whole untraced shells.
//!
//! It follows POSIX syntax or fish's, and reads other shells' files well enough to find the paths in them.
//! [`commands`] splits the text into commands, and [`words`] reads each word's quotes and expansions.

mod commands;
mod words;

use std::ops::Range;

use bstr::ByteSlice;

use super::Bytes;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Posix,
    /// As POSIX, but `set` assigns variables: tcsh and Elvish.
    SetAssigns,
    Fish,
}

impl Dialect {
    pub fn set_assigns(self) -> bool {
        self != Self::Posix
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    Text(Bytes),
    /// `*`, `?`, `[…]` or zsh's `(…)`, unquoted.
    Glob(Bytes),
    Variable(Box<Reference>),
    /// `{one,two}`
    Choice(Vec<Word>),
    /// The output of these commands of the script.
    Output(Range<usize>),
    /// What only running it would tell.
    Unknown,
}

/// `$name`, or `${name` and an operator.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reference {
    pub name: Bytes,
    /// In zsh, another expansion may stand for the name.
    pub inner: Option<Word>,
    pub operator: Operator,
    /// What stands in `[…]` after the name, as it is written.
    pub subscript: Bytes,
    pub is_quoted: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Operator {
    None,
    /// `:-`, or `:=`, which also assigns.
    Default {
        word: Word,
        assigns: bool,
    },
    /// `:+`
    Alternative(Word),
    /// `#`, `##`, `%` and `%%`.
    Trim {
        from_the_end: bool,
        longest: bool,
        pattern: Word,
    },
    /// `/` and `//`.
    Replace {
        all: bool,
        pattern: Word,
        with: Word,
    },
    /// The letters of zsh's and tcsh's `:h`, `:t`, `:A` and their kin.
    Modifiers(Bytes),
    /// `${!name}`
    Indirect,
    Other,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Word {
    pub parts: Vec<Part>,
    /// Where it stands in the script's text.
    pub span: Range<usize>,
}

impl Word {
    pub fn literal(&self) -> Option<&[u8]> {
        match self.parts.as_slice() {
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Its text up to the first expansion.
    pub fn literal_start(&self) -> &[u8] {
        match self.parts.first() {
            Some(Part::Text(text)) => text,
            _ => b"",
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.literal() == Some(text.as_bytes())
    }

    pub fn has_glob(&self) -> bool {
        self.parts.iter().any(|part| match part {
            Part::Glob(_) => true,
            Part::Choice(words) => words.iter().any(Self::has_glob),
            Part::Variable(reference) => match &reference.operator {
                Operator::Default { word, .. } | Operator::Alternative(word) => word.has_glob(),
                _ => false,
            },
            _ => false,
        })
    }

    /// The variables that stand in it unquoted. bash makes a glob of their values.
    pub fn bare_variables(&self) -> impl Iterator<Item = &Reference> {
        self.parts.iter().filter_map(|part| match part {
            Part::Variable(reference) if !reference.is_quoted => Some(&**reference),
            _ => None,
        })
    }

    /// The first of the script's commands that is inside one of its substitutions.
    pub fn first_nested(&self) -> Option<usize> {
        self.parts.iter().find_map(|part| match part {
            Part::Output(commands) => Some(commands.start),
            _ => None,
        })
    }

    fn push(&mut self, bytes: &[u8]) {
        match self.parts.last_mut() {
            Some(Part::Text(text)) => text.extend(bytes),
            _ => self.parts.push(Part::Text(bytes.to_vec())),
        }
    }

    fn ends_with(&self, suffix: &str) -> bool {
        matches!(self.parts.last(), Some(Part::Text(text)) if text.ends_with_str(suffix))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Command {
    pub line: u32,
    /// The last line whose running may depend on it: the end of the `if`, `case` or loop that starts on its line.
    pub decides_until: u32,
    pub words: Vec<Word>,
    pub reads: Vec<Word>,
    pub writes: Vec<Word>,
    pub appends: Vec<Word>,
    /// Its standard output goes to /dev/null.
    pub discards_output: bool,
    /// The innermost function that holds it.
    pub function: Option<Bytes>,
    /// It is inside a substitution.
    pub is_nested: bool,
}

impl Command {
    /// Its words after the keywords, such as `if` and `!`.
    pub fn plain_words(&self) -> &[Word] {
        let is_keyword = |word: &&Word| word.literal().is_some_and(super::commands::is_keyword);
        &self.words[self.words.iter().take_while(is_keyword).count()..]
    }

    /// Whether it only finds out if `ls` knows a flag, as `ls --color >/dev/null` does. It lists the folder for nobody.
    pub fn tries_ls(&self) -> bool {
        let mut words = self.plain_words().iter().skip_while(|word| word.is("command"));
        let is_ls = words.next().is_some_and(|name| name.is("ls") || name.is("/bin/ls"));
        let is_about_itself = words.clone().any(|word| word.is("--version") || word.is("--help"));
        is_ls && (is_about_itself || self.discards_output && words.all(|word| word.literal_start().starts_with(b"-")))
    }

    pub fn starts_with(&self, name: &str) -> bool {
        self.plain_words().first().is_some_and(|first| first.is(name))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Script {
    pub text: Bytes,
    /// A substitution's commands come before the one that holds it.
    pub commands: Vec<Command>,
    /// The functions that it defines.
    pub functions: Vec<Bytes>,
    /// Those of them that fish calls by itself, on an event.
    pub handlers: Vec<Bytes>,
    /// Each fish function that names its arguments, with those names.
    pub parameters: Vec<(Bytes, Vec<Bytes>)>,
}

impl Script {
    pub fn parse(text: &[u8], dialect: Dialect) -> Self {
        Self { text: text.to_vec(), ..commands::read(text, dialect) }
    }

    /// A word as it is written.
    pub fn source(&self, word: &Word) -> &[u8] {
        &self.text[word.span.clone()]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let show = |word: &Word| word.literal().map_or("…".into(), |text| text.to_str_lossy().into_owned());
        let commands = Script::parse(text.as_bytes(), Dialect::Posix).commands.into_iter();
        commands
            .map(|command| {
                let words =
                    command.words.iter().map(show).chain(command.reads.iter().map(|it| format!("<{}", show(it))));
                let function = command.function.map(|name| format!(" in {}", name.as_bstr())).unwrap_or_default();
                format!("{}{function}: {}", command.line, words.collect::<Vec<_>>().join(" "))
            })
            .collect()
    }

    #[test]
    fn commands_keep_their_lines_functions_and_redirections() {
        let text =
            "# it's a comment\npick() {\n  while read x; do :; done <'a b'\n}\ncat <<EOF\nit's\nEOF\nA=$(<token) b\n";
        let wanted =
            ["3 in pick: while read x", "3 in pick: do :", "3 in pick: done <a b", "5: cat", "8: <token", "8: … b"];
        assert_eq!(outline(text), wanted);
    }

    #[test]
    fn a_list_stays_with_its_command() {
        assert_eq!(outline("files=(\n a b*(N)\n)\nnext"), ["1: files= a …", "4: next"]);
    }

    #[test]
    fn a_test_is_one_command() {
        let wanted = ["1: if [[ a == ( b | … ) || ( -f d ) && e == (# i ) f ]]", "2: g", "3: [[ h", "3: i"];
        assert_eq!(outline("if [[ a == (b|c*) || ( -f d ) &&\n e == (#i)f ]] && g\n[[ h | i"), wanted);
    }

    #[test]
    fn a_condition_knows_the_lines_that_it_decides() {
        let ends = |text: &str, dialect| {
            Script::parse(text.as_bytes(), dialect).commands.iter().map(|it| it.decides_until).collect::<Vec<_>>()
        };
        assert_eq!(ends("if a; then\n b\nfi\nc && {\n d\n}\ne", Dialect::Posix), [3, 3, 2, 3, 6, 5, 7]);
        assert_eq!(ends("if test (a)\n b\nend\nc", Dialect::Fish), [3, 3, 2, 3, 4]);
    }

    #[test]
    fn a_fish_function_ends_at_its_own_end() {
        let script = Script::parse(b"function f -v A\n if a\n end\n b <(c)/d\nend\ne", Dialect::Fish);
        let inside: Vec<bool> = script.commands.iter().map(|command| command.function.is_some()).collect();
        assert_eq!((inside, script.handlers), (vec![true, true, true, true, false, false], vec![b"f".to_vec()]));
    }

    #[test]
    fn endless_nesting_costs_bounded_stack() {
        for opener in ["$(", "${a:-", "\"$(", "{a,", "<("] {
            Script::parse(format!("{}}}", opener.repeat(20_000)).as_bytes(), Dialect::Posix);
        }
        assert_eq!(outline("$($($(a)))")[0], "1: a");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_ends_with_lines_inside_it(text in r#"[ab$(){}<>'"`\\*\[\],=~#;&|: \n-]{0,60}"#) {
            let lines = text.matches('\n').count() as u32 + 1;
            prop_assert!(Script::parse(text.as_bytes(), Dialect::Posix).commands.iter().all(|command| command.line <= lines));
        }
    }
}
