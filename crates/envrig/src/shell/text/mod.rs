//! A forgiving reader of shell text: which commands it holds, on which line, and in which function.
//!
//! It follows POSIX syntax or fish's, and reads other shells' files well enough to find the paths in them. Nothing is
//! run or worked out here. [`assignment`] tells what a command sets, and [`expand`] fills variables into a word.

pub(crate) mod assignment;
pub(crate) mod expand;

use std::ops::Range;

use bstr::ByteSlice;

use super::Bytes;
use crate::model::bytes;

/// Stands in a word for what only running it would tell, such as the output of a command.
pub(crate) const UNKNOWN: u8 = 0;
/// Deeper substitutions are read as plain text, which bounds the stack.
const DEEPEST: usize = 24;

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

#[derive(Debug, Clone, Default)]
pub(crate) struct Command {
    /// Without their quotes. A list is the words `name=(`, its items and `)`, as in zsh's trace.
    pub words: Vec<Bytes>,
    /// The files after `<`, and those after `>` or `>>`.
    pub reads: Vec<Bytes>,
    pub writes: Vec<Bytes>,
    pub line: u32,
    /// Where it stands in the text.
    pub span: Range<usize>,
    /// The innermost function that holds it.
    pub function: Option<Bytes>,
    /// It is inside a substitution.
    pub is_nested: bool,
}

impl Command {
    /// The program's name and its arguments.
    pub fn plain_words(&self) -> &[Bytes] {
        without_prefixes(&self.words)
    }

    /// Whether it only ends a block, as `done <file` does.
    pub fn ends_a_block(&self) -> bool {
        self.words.first().is_none_or(|word| matches!(&word[..], b"done" | b"fi" | b"esac" | b"end"))
    }

    /// The names that it assigns for its own run alone, as in `LC_ALL=C sort`.
    pub fn lent_names(&self) -> Vec<&[u8]> {
        let words = self.plain_words();
        let assigned: Vec<_> = words.iter().map_while(|word| assignment::split(word)).collect();
        let runs_a_program = assigned.len() < words.len() && assigned.iter().all(|(.., value)| *value != b"(");
        if runs_a_program { assigned.into_iter().map(|(name, ..)| name).collect() } else { Vec::new() }
    }
}

/// The commands of `text`. Those of a substitution come before the command that holds it.
pub(crate) fn commands(text: &[u8], dialect: Dialect) -> Vec<Command> {
    let mut reader = Reader { rest: text, length: text.len(), line: 1, dialect, ..Reader::default() };
    reader.read_commands(None);
    reader.commands
}

/// Drops keywords and words like `builtin` from the front of a command.
pub(crate) fn without_prefixes(mut words: &[Bytes]) -> &[Bytes] {
    while let [first, rest @ ..] = words {
        let is_prefix = match &first[..] {
            // With an option, it only looks a program up.
            b"command" => rest.first().is_none_or(|next| !next.starts_with(b"-") || next == b"--" || next == b"-p"),
            b"if" | b"then" | b"else" | b"elif" | b"while" | b"until" | b"do" | b"begin" | b"time" | b"!" => true,
            b"not" | b"and" | b"or" | b"exec" | b"builtin" | b"noglob" | b"nocorrect" | b"-" | b"--" => true,
            _ => false,
        };
        if !is_prefix {
            break;
        }
        words = rest;
    }
    words
}

/// Whatever could be the name of a command or a function.
pub(crate) fn names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_a_border = |byte: &u8| byte.is_ascii_whitespace() || b";|&()<>\"'`$={}\\".contains(byte);
    text.split(move |byte| !bytes::is_name_byte(*byte) && is_a_border(byte)).filter(|word| !word.is_empty())
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
    line: u32,
    depth: usize,
    dialect: Dialect,
    commands: Vec<Command>,
    /// For each open pair of braces, or block of fish, the function that it is in.
    blocks: Vec<Option<Bytes>>,
    /// A function whose opening brace is still to come.
    header: Option<Bytes>,
    /// The delimiters of here-documents that start on the next line.
    documents: Vec<Bytes>,
}

impl<'a> Reader<'a> {
    fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken = self.rest.split_off(..count.min(self.rest.len())).unwrap_or_default();
        self.line += taken.iter().filter(|&&byte| byte == b'\n').count() as u32;
        taken
    }

    fn take_until(&mut self, stops: &[u8]) -> &'a [u8] {
        let stops_here = |byte: &u8| !bytes::is_name_byte(*byte) && stops.iter().any(|stop| stop == byte);
        self.take(self.rest.iter().position(stops_here).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes()) && !self.take(prefix.len()).is_empty()
    }

    /// Takes an opening bracket, and all up to its partner.
    fn take_balanced(&mut self, open: u8, close: u8) -> &'a [u8] {
        let mut depth = 0;
        let end = self.rest.iter().position(|&byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        });
        self.take(end.map_or(self.rest.len(), |end| end + 1))
    }

    /// Reads commands up to `end`, which closes a substitution.
    fn read_commands(&mut self, end: Option<u8>) {
        let (mut command, mut parentheses, mut in_list) = (Command::default(), 0usize, false);
        while let Some(&byte) = self.rest.first() {
            if command.words.is_empty() && command.reads.is_empty() {
                (command.line, command.span.start) = (self.line, self.offset());
            }
            match byte {
                b')' if in_list => {
                    command.words.push(self.take(1).to_vec());
                    in_list = false;
                }
                _ if Some(byte) == end && (parentheses == 0 || byte == b'`') => break,
                b' ' | b'\t' | b'\r' => self.rest = &self.rest[1..],
                b'\n' if in_list => _ = self.take(1),
                b'\\' if self.eat("\\\n") => {}
                b'#' => self.rest = &self.rest[self.rest.find_byte(b'\n').unwrap_or(self.rest.len())..],
                b'<' | b'>' if !is_inside_a_test(&command) => self.read_redirection(&mut command, end),
                b'&' if self.rest.starts_with(b"&>") => _ = self.take(1),
                b'(' if self.dialect == Dialect::Fish => command.words.push(self.read_word(end)),
                b'(' if self.rest.starts_with(b"((") => _ = self.take_balanced(b'(', b')'),
                b'(' if command.words.last().is_some_and(|word| word.len() > 1 && word.ends_with(b"="))
                    && !is_inside_a_test(&command) =>
                {
                    command.words.last_mut().into_iter().for_each(|word| word.extend(self.take(1)));
                    in_list = true;
                }
                b'(' if self.eat("()") => self.header = std::mem::take(&mut command.words).pop(),
                // zsh's `for name (items) command`.
                b'(' if matches!(command.plain_words(), [keyword, _] if keyword.starts_with(b"for")) => {
                    _ = self.take(1)
                }
                b'(' | b')' | b'&' | b'|' | b'<' | b'>' if is_inside_a_test(&command) => _ = self.take(1),
                b'(' | b')' | b';' | b'&' | b'|' | b'\n' => {
                    self.finish(&mut command);
                    self.take(1);
                    parentheses = (parentheses + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
                    in_list = false;
                    if byte == b'\n' {
                        self.read_documents();
                    }
                }
                _ => self.read_next_word(&mut command, end),
            }
        }
        self.finish(&mut command);
        self.take(1);
    }

    fn read_next_word(&mut self, command: &mut Command, end: Option<u8>) {
        let start = self.offset();
        let word = self.read_word(end);
        match word[..] {
            _ if self.offset() > start + 1 => command.words.push(word),
            [b'{'] => {
                self.finish(command);
                let function = self.header.take();
                self.open_block(function);
            }
            [b'}'] => {
                self.finish(command);
                self.blocks.pop();
            }
            // The number of a descriptor.
            [b'0'..=b'9'] if matches!(self.rest.first(), Some(b'<' | b'>')) => {}
            _ => command.words.push(word),
        }
    }

    fn read_word(&mut self, end: Option<u8>) -> Bytes {
        let (mut word, mut in_quotes, mut braces) = (Vec::new(), false, 0);
        let is_fish = self.dialect == Dialect::Fish;
        loop {
            word.extend(self.take_until(b" \t\r\n;&|<>()'\"\\$`{}"));
            let Some(&byte) = self.rest.first() else { return word };
            match byte {
                b'"' => {
                    self.take(1);
                    in_quotes ^= braces == 0;
                }
                b'\\' => word.extend(self.take(2).iter().skip(1).filter(|byte| **byte != b'\n')),
                b'{' | b'}' => {
                    if braces > 0 || byte == b'{' && word.ends_with(b"$") {
                        braces += if byte == b'{' { 1 } else { -1 };
                    }
                    word.extend(self.take(1));
                }
                b'$' if self.rest.starts_with(b"$((") => {
                    self.take(1);
                    self.take_balanced(b'(', b')');
                    word.push(UNKNOWN);
                }
                b'$' if self.eat("$(") => word.push(self.read_substitution(b')')),
                b'$' if !in_quotes && self.eat("$'") => self.read_single_quotes(true, &mut word),
                b'`' if end != Some(b'`') && !is_fish && self.eat("`") => word.push(self.read_substitution(b'`')),
                b'`' if end == Some(b'`') => return word,
                b'$' | b'`' => word.extend(self.take(1)),
                _ if in_quotes || braces > 0 => word.extend(self.take(1)),
                b'\'' if self.eat("'") => self.read_single_quotes(is_fish, &mut word),
                b'(' if is_fish && self.eat("(") => word.push(self.read_substitution(b')')),
                // A group in a glob, or zsh's qualifiers.
                b'(' if word.find_byteset("/*").is_some() && !word.ends_with(b"=") && !self.rest.starts_with(b"()") => {
                    word.extend(self.take_balanced(b'(', b')'));
                }
                // zsh's range of numbers.
                b'<' if word.ends_with(b"/")
                    && self.rest.get(1).is_some_and(|it| *it == b'-' || it.is_ascii_digit()) =>
                {
                    self.take_balanced(b'<', b'>');
                    word.push(b'*');
                }
                _ => return word,
            }
        }
    }

    fn read_single_quotes(&mut self, has_escapes: bool, word: &mut Bytes) {
        loop {
            word.extend(self.take_until(if has_escapes { b"'\\" } else { b"'" }));
            if self.take(1) != b"\\" {
                return;
            }
            word.extend(self.take(1));
        }
    }

    fn read_substitution(&mut self, end: u8) -> u8 {
        if self.depth < DEEPEST {
            self.depth += 1;
            self.read_commands(Some(end));
            self.depth -= 1;
        }
        UNKNOWN
    }

    fn read_redirection(&mut self, command: &mut Command, end: Option<u8>) {
        let operator = self.take(self.rest.iter().take_while(|byte| b"<>&|!-?".contains(byte)).count());
        if self.dialect != Dialect::Fish && self.eat("(") {
            return command.words.push(vec![self.read_substitution(b')')]);
        }
        self.take(self.rest.iter().take_while(|byte| b" \t".contains(byte)).count());
        let target = self.read_word(end);
        match operator {
            _ if target.is_empty() || operator.contains(&b'&') => {}
            b"<<" | b"<<-" => self.documents.extend(bytes::is_identifier(&target).then_some(target)),
            b"<" | b"<>" => command.reads.push(target),
            [b'>', ..] => command.writes.push(target),
            _ => {}
        }
    }

    /// Skips the here-documents. One in a substitution is read too, since it may be code for an `eval`.
    fn read_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.documents) {
            let lines = self.rest.lines_with_terminator();
            let length = lines.take_while(|line| line.trim_ascii() != delimiter).map(<[u8]>::len).sum();
            let (line, depth, dialect) = (self.line, self.depth, self.dialect);
            let rest = self.take(length);
            if (1..DEEPEST).contains(&depth) {
                let mut inner =
                    Reader { rest, length: self.offset(), line, depth: depth + 1, dialect, ..Reader::default() };
                inner.blocks.clone_from(&self.blocks);
                inner.read_commands(None);
                self.commands.append(&mut inner.commands);
            }
            self.take_until(b"\n");
            self.take(1);
        }
    }

    fn open_block(&mut self, function: Option<Bytes>) {
        self.blocks.push(function.or_else(|| self.blocks.last()?.clone()));
    }

    fn finish(&mut self, command: &mut Command) {
        let mut command = std::mem::take(command);
        if command.words.is_empty() && command.reads.is_empty() && command.writes.is_empty() {
            return;
        }
        command.span.end = self.offset();
        (command.function, command.is_nested) = (self.blocks.last().cloned().flatten(), self.depth > 0);
        self.header = match &command.words[..] {
            [keyword, name, ..] if matches!(&keyword[..], b"function" | b"def" | b"fn") => Some(name.clone()),
            _ => None,
        };
        if self.dialect == Dialect::Fish {
            let keywords = command.words.len() - command.plain_words().len();
            let leading = || command.words.iter().take(keywords + 1).map(Vec::as_slice);
            let opens = |word: &[u8]| matches!(word, b"if" | b"while" | b"for" | b"switch" | b"begin" | b"function");
            if leading().any(opens) && leading().next() != Some(b"else") {
                let function = self.header.take();
                self.open_block(function);
            } else if leading().next() == Some(b"end") {
                self.blocks.pop();
            }
        }
        self.commands.push(command);
    }
}

/// Between `[[` and `]]`, parentheses and `||` do not end a command, and `<` compares.
fn is_inside_a_test(command: &Command) -> bool {
    command.plain_words().first().is_some_and(|first| first == b"[[")
        && command.words.iter().rev().take(8).all(|word| word != b"]]")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outline(text: &str, dialect: Dialect) -> Vec<String> {
        let show = |command: Command| {
            let reads = command.reads.iter().map(|file| [b"<", &file[..]].concat());
            let words: Vec<Bytes> = command.words.iter().cloned().chain(reads).collect();
            let function = command.function.map(|name| format!(" in {}", name.as_bstr())).unwrap_or_default();
            format!("{}{function}: {}", command.line, words.join(&b' ').replace([UNKNOWN], "…").as_bstr())
        };
        commands(text.as_bytes(), dialect).into_iter().map(show).collect()
    }

    #[test]
    fn commands_keep_their_lines_functions_and_redirections() {
        let text =
            "# it's a comment\npick() {\n  while read x; do :; done <'a b'\n}\ncat <<EOF\nit's\nEOF\nA=$(<token) b\n";
        let wanted =
            ["3 in pick: while read x", "3 in pick: do :", "3 in pick: done <a b", "5: cat", "8: <token", "8: A=… b"];
        assert_eq!(outline(text, Dialect::Posix), wanted);
    }

    #[test]
    fn a_list_and_a_test_are_one_command_each() {
        let text = "files=(\n a \"$b\"/*(N)\n)\n[[ a == (b|c) || -f d ]] && e";
        assert_eq!(outline(text, Dialect::Posix), ["1: files=( a $b/*(N) )", "4: [[ a == b c -f d ]]", "4: e"]);
    }

    #[test]
    fn a_fish_function_ends_at_its_own_end() {
        let found = outline("function f -v A\n if a\n end\n b <(c)/d\nend\ne", Dialect::Fish);
        assert_eq!(found[3..], ["4 in f: c", "4 in f: b <…/d", "5 in f: end", "6: e"]);
    }

    #[test]
    fn endless_nesting_costs_bounded_stack() {
        for opener in ["$(", "${a:-", "\"$(", "<("] {
            commands(format!("{}}}", opener.repeat(20_000)).as_bytes(), Dialect::Posix);
        }
        assert_eq!(outline("$($($(a)))", Dialect::Posix)[0], "1: a");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_ends_with_places_inside_it(text in r#"[ab$(){}<>'"`\\*\[\],=~#;&|:/ \n-]{0,60}"#, fish: bool) {
            let lines = text.matches('\n').count() as u32 + 1;
            for command in commands(text.as_bytes(), if fish { Dialect::Fish } else { Dialect::Posix }) {
                prop_assert!(command.line <= lines && text.as_bytes().get(command.span).is_some());
            }
        }
    }
}
