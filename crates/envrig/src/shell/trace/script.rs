//! A forgiving reader of shell text, for what no trace shows: redirections, globs, and whole untraced shells.
//!
//! It follows POSIX syntax, and reads other shells' files well enough to find the paths in them.

use bstr::ByteSlice;

use super::Bytes;
use crate::model::bytes::is_name_byte;

/// Deeper nesting is read as plain text, which bounds the stack.
const DEEPEST: usize = 24;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    Text(Bytes),
    /// `*`, `?` or `[…]`, unquoted.
    Glob(Bytes),
    /// `$name`, or `${name:-default}`.
    Variable(Bytes, Option<Word>),
    /// `{one,two}`
    Choice(Vec<Word>),
    /// What only running it would tell.
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Word(pub Vec<Part>);

impl Word {
    pub fn literal(&self) -> Option<&[u8]> {
        match self.0.as_slice() {
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.literal() == Some(text.as_bytes())
    }

    pub fn has_glob(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Glob(_)))
    }

    fn push(&mut self, bytes: &[u8]) {
        match self.0.last_mut() {
            Some(Part::Text(text)) => text.extend(bytes),
            _ => self.0.push(Part::Text(bytes.to_vec())),
        }
    }

    fn ends_with(&self, suffix: &str) -> bool {
        matches!(self.0.last(), Some(Part::Text(text)) if text.ends_with_str(suffix))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Command {
    pub line: u32,
    pub words: Vec<Word>,
    pub reads: Vec<Word>,
    pub writes: Vec<Word>,
    /// The innermost function in braces that holds it.
    pub function: Option<Bytes>,
}

#[derive(Debug, Default)]
pub(crate) struct Script {
    pub commands: Vec<Command>,
    /// The functions that it defines.
    pub functions: Vec<Bytes>,
}

impl Script {
    pub fn parse(text: &[u8]) -> Self {
        let mut reader = Reader { rest: text, line: 1, ..Reader::default() };
        reader.commands(None);
        reader.script
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    line: u32,
    depth: usize,
    script: Script,
    /// For each open brace, the function that it is in.
    braces: Vec<Option<Bytes>>,
    /// A function whose opening brace is still to come.
    header: Option<Bytes>,
    /// The delimiters of here-documents that start on the next line.
    documents: Vec<Bytes>,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken = self.rest.split_off(..count.min(self.rest.len())).unwrap_or_default();
        self.line += taken.iter().filter(|&&byte| byte == b'\n').count() as u32;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest.starts_with(prefix.as_bytes());
        self.take(if found { prefix.len() } else { 0 });
        found
    }

    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEEPEST {
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads commands up to `end`, which closes a substitution.
    fn commands(&mut self, end: Option<u8>) {
        let mut command = Command::default();
        let (mut parentheses, mut in_list) = (0usize, false);
        while let Some(byte) = self.peek() {
            if command.words.is_empty() {
                command.line = self.line;
            }
            match byte {
                _ if Some(byte) == end && (parentheses == 0 || byte == b'`') => {
                    self.take(1);
                    break;
                }
                b' ' | b'\t' | b'\r' => drop(self.take(1)),
                b'\n' if in_list => drop(self.take(1)),
                b'\\' if self.eat("\\\n") => {}
                b'#' => drop(self.take_while(|byte| byte != b'\n')),
                b'<' | b'>' => self.redirection(&mut command, end),
                b'(' if self.eat("()") => {
                    let name = command.words.pop().filter(|word| !word.ends_with("="));
                    self.define(name.as_ref());
                    command.words.clear();
                }
                // The items of `name=(…)` and of `for name (…)` belong to the command before them.
                b'(' if opens_a_list(&command) => {
                    self.take(1);
                    (parentheses, in_list) = (parentheses + 1, true);
                }
                b'(' | b')' | b';' | b'&' | b'|' | b'\n' => {
                    self.take(1);
                    parentheses = (parentheses + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
                    in_list = false;
                    self.finish(&mut command);
                    if byte == b'\n' {
                        self.skip_documents();
                    }
                }
                _ => {
                    let word = self.word(end);
                    if word.is("{") || word.is("}") {
                        self.finish(&mut command);
                        self.brace(word.is("{"));
                    } else {
                        command.words.push(word);
                    }
                }
            }
        }
        self.finish(&mut command);
    }

    fn finish(&mut self, command: &mut Command) {
        let mut command = std::mem::take(command);
        match command.words.as_slice() {
            [] if command.reads.is_empty() && command.writes.is_empty() => {}
            [keyword, name, ..] if ["function", "def", "fn"].iter().any(|it| keyword.is(it)) => self.define(Some(name)),
            _ => {
                self.header = None;
                command.function = self.braces.last().cloned().flatten();
                self.script.commands.push(command);
            }
        }
    }

    fn define(&mut self, name: Option<&Word>) {
        self.header = name.and_then(Word::literal).map(<[u8]>::to_vec);
        self.script.functions.extend(self.header.clone());
    }

    fn brace(&mut self, opens: bool) {
        if opens {
            let function = self.header.take().or_else(|| self.braces.last().cloned().flatten());
            self.braces.push(function);
        } else {
            self.braces.pop();
        }
    }

    fn redirection(&mut self, command: &mut Command, end: Option<u8>) {
        let operator = self.take_while(|byte| b"<>".contains(&byte));
        let copies_a_descriptor = self.eat("&");
        self.take_while(|byte| b"|!-".contains(&byte));
        if self.eat("(") {
            return self.nested(|reader| reader.commands(Some(b')')));
        }
        self.take_while(|byte| byte == b' ' || byte == b'\t');
        if self.peek().is_none_or(ends_a_word) {
            return;
        }
        let target = self.word(end);
        match operator {
            b"<<" => self
                .documents
                .extend(target.literal().filter(|it| crate::model::bytes::is_identifier(it)).map(Vec::from)),
            b"<" | b"<>" if !copies_a_descriptor => command.reads.push(target),
            b">" | b">>" if !copies_a_descriptor => command.writes.push(target),
            _ => {}
        }
    }

    fn skip_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.documents) {
            while !self.rest.is_empty() {
                let line = self.take_while(|byte| byte != b'\n');
                self.take(1);
                if line.trim_ascii() == delimiter {
                    break;
                }
            }
        }
    }

    /// Reads a word, and at least one byte.
    fn word(&mut self, end: Option<u8>) -> Word {
        let before = self.rest.len();
        let word = self.parts(&|byte| ends_a_word(byte) || Some(byte) == end);
        if self.rest.len() == before {
            self.take(1);
        }
        word
    }

    fn parts(&mut self, stops: &dyn Fn(u8) -> bool) -> Word {
        let mut word = Word::default();
        while let Some(byte) = self.peek() {
            if byte == b'(' && word.has_glob() {
                // zsh's qualifiers, as in `*.zsh(N)`, and its alternatives.
                self.take_while(|byte| byte != b')' && byte != b'\n');
                self.eat(")");
                if word.ends_with(".") {
                    word.0.push(Part::Glob(b"*".to_vec()));
                }
                continue;
            }
            if stops(byte) {
                break;
            }
            self.take(1);
            match byte {
                b'\'' => {
                    word.push(self.take_while(|byte| byte != b'\''));
                    self.take(1);
                }
                b'"' => self.double_quoted(&mut word),
                b'\\' => word.push(self.take(1).trim_start_with(|c| c == '\n')),
                b'$' | b'`' => self.substitution(byte, &mut word),
                b'~' if (word.0.is_empty() || word.ends_with("="))
                    && self.peek().is_none_or(|it| it == b'/' || stops(it)) =>
                {
                    word.0.push(Part::Variable(b"HOME".to_vec(), None));
                }
                b'*' | b'?' => word.0.push(Part::Glob(vec![byte])),
                b'[' if !word.0.is_empty() && !word.is("[") && self.closes_soon(b']') => {
                    word.0.push(Part::Glob([b"[", self.take_while(|byte| byte != b']'), self.take(1)].concat()));
                }
                b'{' if self.closes_soon(b'}') => word.0.push(Part::Choice(self.nested(Self::choices))),
                _ => word.push(&[byte]),
            }
        }
        word
    }

    fn closes_soon(&self, closer: u8) -> bool {
        self.rest.iter().take(512).take_while(|&&byte| !ends_a_word(byte)).any(|&byte| byte == closer)
    }

    fn choices(&mut self) -> Vec<Word> {
        let mut choices = Vec::new();
        loop {
            choices.push(self.parts(&|byte| ends_a_word(byte) || byte == b',' || byte == b'}'));
            if !self.eat(",") {
                self.eat("}");
                return choices;
            }
        }
    }

    fn double_quoted(&mut self, word: &mut Word) {
        word.push(b"");
        while let [byte] = *self.take(1) {
            match byte {
                b'"' => break,
                b'\\' => word.push(self.take(1)),
                b'$' | b'`' => self.substitution(byte, word),
                _ => word.push(&[byte]),
            }
        }
    }

    fn substitution(&mut self, opener: u8, word: &mut Word) {
        let part = if opener == b'`' || self.eat("(") {
            self.nested(|reader| reader.commands(Some(if opener == b'`' { b'`' } else { b')' })));
            Part::Unknown
        } else if self.eat("{") {
            self.nested(|reader| Some(reader.braced_variable())).unwrap_or(Part::Unknown)
        } else {
            // How nu, PowerShell and elvish name the environment.
            let _ = self.eat("env.") || self.eat("env:") || self.eat("Env:") || self.eat("E:");
            match self.take_while(is_name_byte) {
                b"" if self.peek().is_some_and(|byte| b"#?*@$!-".contains(&byte)) => {
                    self.take(1);
                    Part::Unknown
                }
                b"" => return,
                name => Part::Variable(name.to_vec(), None),
            }
        };
        word.0.push(part);
    }

    fn braced_variable(&mut self) -> Part {
        self.take_while(|byte| b"^=~".contains(&byte));
        let name = self.take_while(is_name_byte).to_vec();
        let _ = self.eat("[@]") || self.eat("[*]");
        if self.eat("}") {
            return Part::Variable(name, None);
        }
        let has_default = [":-", "-", ":=", "="].iter().any(|operator| self.eat(operator));
        let rest = self.parts(&|byte| byte == b'}' || byte == b'\n');
        self.eat("}");
        if has_default { Part::Variable(name, Some(rest)) } else { Part::Unknown }
    }
}

fn ends_a_word(byte: u8) -> bool {
    b" \t\r\n;&|()<>".contains(&byte)
}

fn opens_a_list(command: &Command) -> bool {
    match command.words.as_slice() {
        [keyword, _] if keyword.is("for") || keyword.is("foreach") => true,
        // With a space, as in `$env.A = (open file)`, the parentheses hold a command.
        [.., last] => last.ends_with("=") && !last.is("="),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let show = |word: &Word| word.literal().map_or("…".into(), |text| text.to_str_lossy().into_owned());
        let commands = Script::parse(text.as_bytes()).commands.into_iter();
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
    fn endless_nesting_costs_bounded_stack() {
        for opener in ["$(", "${a:-", "\"$(", "{a,", "<("] {
            Script::parse(format!("{}}}", opener.repeat(20_000)).as_bytes());
        }
        assert_eq!(outline("$($($(a)))")[0], "1: a");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_ends_with_lines_inside_it(text in r#"[ab$(){}<>'"`\\*\[\],=~#;&|: \n-]{0,60}"#) {
            let lines = text.matches('\n').count() as u32 + 1;
            prop_assert!(Script::parse(text.as_bytes()).commands.iter().all(|command| command.line <= lines));
        }
    }
}
