//! Splitting shell text into commands, with their lines, functions and redirections.

use bstr::ByteSlice;

use super::words::ends_a_word;
use super::{Command, Dialect, Part, Script, Word};
use crate::shell::trace::Bytes;

/// Deeper nesting is read as plain text, which bounds the stack.
const DEEPEST: usize = 24;
/// A test with more words has lost its end.
const LONGEST_TEST: usize = 256;

pub(super) fn read(text: &[u8], dialect: Dialect) -> Script {
    let mut reader = Reader { rest: text, length: text.len(), line: 1, dialect, ..Reader::default() };
    reader.commands(None);
    reader.script
}

/// An `if`, a `case`, a loop, a function or a pair of braces that is still open.
struct Block {
    line: u32,
    /// How many commands came before it.
    start: usize,
    function: Option<Bytes>,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    pub rest: &'a [u8],
    length: usize,
    line: u32,
    depth: usize,
    pub dialect: Dialect,
    pub script: Script,
    blocks: Vec<Block>,
    /// A function whose opening brace is still to come.
    header: Option<Bytes>,
    /// The digit before the next redirection.
    descriptor: Option<u8>,
    /// The delimiters of here-documents that start on the next line.
    documents: Vec<Bytes>,
}

impl<'a> Reader<'a> {
    pub fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    pub fn take(&mut self, count: usize) -> &'a [u8] {
        let taken = self.rest.split_off(..count.min(self.rest.len())).unwrap_or_default();
        self.line += taken.iter().filter(|&&byte| byte == b'\n').count() as u32;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest.starts_with(prefix.as_bytes());
        self.take(if found { prefix.len() } else { 0 });
        found
    }

    pub fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEEPEST {
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads commands up to `end`, which closes a substitution.
    pub fn commands(&mut self, end: Option<u8>) {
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
                b'(' | b')' | b'&' | b'|' | b'\n' if self.is_inside_a_test(&command) => {
                    command.words.extend(self.test_operator());
                }
                b'\\' if self.eat("\\\n") => {}
                b'#' => drop(self.take_while(|byte| byte != b'\n')),
                b'<' | b'>' => self.redirection(&mut command, end),
                b'&' if self.rest.starts_with(b"&>") => drop(self.take(1)),
                b'(' if self.dialect == Dialect::Fish => command.words.push(self.word(end)),
                b'(' if self.rest.starts_with(b"((") && !self.rest.starts_with(b"(((") => self.balanced(b'(', b')'),
                b'(' if self.eat("()") => {
                    // `name=()` is an empty list.
                    if !command.words.last().is_some_and(|word| word.ends_with("=")) {
                        self.define(command.words.last());
                        command.words.clear();
                    }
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
                _ => self.next_word(&mut command, end),
            }
        }
        self.finish(&mut command);
    }

    /// Between `[[` and `]]`, parentheses and `||` do not end a command, and a pattern is no glob.
    fn is_inside_a_test(&self, command: &Command) -> bool {
        self.dialect == Dialect::Posix
            && command.starts_with("[[")
            && command.words.len() < LONGEST_TEST
            && !command.words.iter().any(|word| word.is("]]"))
            && self.rest[..self.rest.len().min(1024)].contains_str("]]")
    }

    /// As a trace shows it. A line's end is none.
    fn test_operator(&mut self) -> Option<Word> {
        let start = self.offset();
        // `(#i)` starts no comment.
        let is_pair = ["&&", "||", "(#"].iter().any(|pair| self.rest.starts_with(pair.as_bytes()));
        let text = self.take(if is_pair { 2 } else { 1 });
        (text != b"\n").then(|| Word { parts: vec![Part::Text(text.to_vec())], span: start..self.offset() })
    }

    fn next_word(&mut self, command: &mut Command, end: Option<u8>) {
        let word = self.word(end);
        let is_bare = word.span.len() == 1;
        if is_bare && word.is("{") {
            self.finish(command);
            let function = self.header.take();
            self.open(self.line, function);
        } else if is_bare && word.is("}") {
            self.finish(command);
            self.close(self.line);
        } else if is_bare
            && word.literal_start().iter().all(u8::is_ascii_digit)
            && matches!(self.peek(), Some(b'<' | b'>'))
        {
            self.descriptor = word.literal_start().first().copied();
        } else {
            command.words.push(word);
        }
    }

    fn finish(&mut self, command: &mut Command) {
        let mut command = std::mem::take(command);
        if command.words.is_empty() && command.reads.is_empty() && command.writes.is_empty() {
            return;
        }
        if let [keyword, name, options @ ..] = command.words.as_slice()
            && ["function", "def", "fn"].iter().any(|it| keyword.is(it))
        {
            self.define(Some(name));
            if self.dialect == Dialect::Fish {
                let is_event =
                    |word: &Word| word.literal_start().starts_with(b"--on-") || word.is("-e") || word.is("-v");
                let function = self.header.take();
                if options.iter().any(is_event) {
                    self.script.handlers.extend(function.clone());
                }
                let names = options.iter().skip_while(|word| !word.is("-a") && !word.is("--argument-names")).skip(1);
                let names: Vec<Bytes> =
                    names.map_while(Word::literal).take_while(|it| !it.starts_with(b"-")).map(Vec::from).collect();
                self.script.parameters.extend(function.clone().zip((!names.is_empty()).then_some(names)));
                self.open(command.line, function);
            }
            return;
        }
        self.header = None;
        let (opens, closes) = self.block_keywords(&command);
        for _ in 0..opens {
            self.open(command.line, None);
        }
        if closes {
            self.close(command.line);
        }
        command.function = self.blocks.last().and_then(|block| block.function.clone());
        (command.decides_until, command.is_nested) = (command.line, self.depth > 0);
        self.script.commands.push(command);
    }

    /// How many blocks a command opens, and whether it closes one.
    fn block_keywords(&self, command: &Command) -> (usize, bool) {
        let keywords = command.words.len() - command.plain_words().len();
        let mut leading = command.words.iter().take(keywords + 1).filter_map(Word::literal);
        if self.dialect == Dialect::Fish {
            let continues = command.words.first().is_some_and(|first| first.is("else"));
            let opens = leading.filter(|word| matches!(*word, b"if" | b"while" | b"for" | b"switch" | b"begin"));
            return (if continues { 0 } else { opens.count() }, command.starts_with("end"));
        }
        // zsh's short forms have no `fi` or `done`, so blocks open at `then` and `do`.
        let is_else_if = || self.script.commands.iter().rev().find_map(condition_keyword) == Some(b"elif");
        let opens =
            leading.clone().filter(|word| matches!(*word, b"do" | b"case") || *word == b"then" && !is_else_if());
        (opens.count(), leading.any(|word| matches!(word, b"fi" | b"done" | b"esac")))
    }

    fn define(&mut self, name: Option<&Word>) {
        self.header = name.and_then(Word::literal).map(<[u8]>::to_vec);
        self.script.functions.extend(self.header.clone());
    }

    fn open(&mut self, line: u32, function: Option<Bytes>) {
        let function = function.or_else(|| self.blocks.last()?.function.clone());
        self.blocks.push(Block { line, start: self.script.commands.len(), function });
    }

    fn close(&mut self, line: u32) {
        let Some(block) = self.blocks.pop() else { return };
        let (before, inside) = self.script.commands.split_at_mut(block.start);
        // `then` and `do` may have a line of their own, below the condition.
        let stands_alone =
            inside.first().is_some_and(|first| first.words.first().is_some_and(|it| it.is("then") || it.is("do")));
        let first_line = if stands_alone { before.last().map_or(block.line, |it| it.line) } else { block.line };
        let conditions = before.iter_mut().rev().take_while(|command| command.line >= first_line);
        for command in conditions.chain(inside.iter_mut().take_while(|command| command.line == block.line)) {
            command.decides_until = line;
        }
    }

    fn redirection(&mut self, command: &mut Command, end: Option<u8>) {
        let operator = self.take_while(|byte| b"<>".contains(&byte));
        let is_of_output = operator == b">" && matches!(self.descriptor, None | Some(b'1'));
        self.descriptor = None;
        let copies_a_descriptor = self.eat("&");
        self.take_while(|byte| b"|!-?".contains(&byte));
        if self.dialect != Dialect::Fish && self.eat("(") {
            return self.nested(|reader| reader.commands(Some(b')')));
        }
        self.take_while(|byte| byte == b' ' || byte == b'\t');
        if self.peek().is_none_or(|byte| ends_a_word(byte) && (byte, self.dialect) != (b'(', Dialect::Fish)) {
            return;
        }
        let target = self.word(end);
        command.discards_output |= is_of_output && target.is("/dev/null");
        // `<` and `>` compare there.
        let is_test = command.words.iter().any(|word| word.is("[[")) && !command.words.iter().any(|word| word.is("]]"));
        match operator {
            _ if copies_a_descriptor || is_test => {}
            b"<<" => self
                .documents
                .extend(target.literal().filter(|it| crate::model::bytes::is_identifier(it)).map(Vec::from)),
            b"<" | b"<>" => command.reads.push(target),
            b">" => command.writes.push(target),
            b">>" => command.appends.push(target),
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
}

fn condition_keyword(command: &Command) -> Option<&[u8]> {
    let keywords = command
        .words
        .iter()
        .map_while(Word::literal)
        .take_while(|word| crate::shell::trace::commands::is_keyword(word));
    keywords.filter(|word| matches!(*word, b"if" | b"elif")).last()
}

fn opens_a_list(command: &Command) -> bool {
    match command.plain_words() {
        [keyword, _] if keyword.is("for") || keyword.is("foreach") => true,
        // With a space, as in `$env.A = (open file)`, the parentheses hold a command.
        [.., last] => last.ends_with("=") && !last.is("="),
        [] => false,
    }
}
