//! Reading one word of shell text: its quotes, globs and expansions.

use bstr::ByteSlice;

use super::commands::Reader;
use super::{Dialect, Operator, Part, Reference, Word};
use crate::model::bytes::is_name_byte;
use crate::shell::trace::Bytes;

pub(super) fn ends_a_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

fn variable(name: &[u8], subscript: Bytes, operator: Operator) -> Part {
    Part::Variable(Box::new(Reference { name: name.to_vec(), inner: None, operator, subscript, is_quoted: false }))
}

impl Reader<'_> {
    /// Reads a word, and at least one byte.
    pub(super) fn word(&mut self, end: Option<u8>) -> Word {
        let word = self.parts(&|byte| ends_a_word(byte) || Some(byte) == end);
        if word.span.is_empty() {
            self.take(1);
        }
        word
    }

    fn parts(&mut self, stops: &dyn Fn(u8) -> bool) -> Word {
        let (mut word, start) = (Word::default(), self.offset());
        while let Some(byte) = self.peek() {
            if byte == b'(' && self.parenthesis(&mut word) {
                continue;
            }
            if byte == b'<' && self.number_range(&mut word) {
                continue;
            }
            if stops(byte) {
                break;
            }
            if is_name_byte(byte) {
                word.push(self.take_while(|byte| is_name_byte(byte) || matches!(byte, b'-' | b'.' | b'=')));
                continue;
            }
            self.take(1);
            match byte {
                b'\'' => {
                    word.push(self.take_while(|byte| byte != b'\''));
                    self.take(1);
                }
                b'"' => self.double_quoted(&mut word),
                b'\\' => word.push(self.take(1).trim_start_with(|c| c == '\n')),
                b'$' | b'`' => self.expansion(byte, &mut word),
                b'~' if (word.parts.is_empty() || word.ends_with("="))
                    && self.peek().is_none_or(|it| it == b'/' || stops(it)) =>
                {
                    word.parts.push(variable(b"HOME", Vec::new(), Operator::None));
                }
                b'^' if word.ends_with("/") => word.parts.push(Part::Glob(vec![byte])),
                b'*' | b'?' => word.parts.push(Part::Glob(vec![byte])),
                b'[' if !word.parts.is_empty() && !word.is("[") && self.closes_soon(b']') => {
                    word.parts.push(Part::Glob([b"[", self.take_while(|byte| byte != b']'), self.take(1)].concat()));
                }
                b'{' if self.closes_soon(b'}') => word.parts.push(Part::Choice(self.nested(Self::choices))),
                _ => word.push(&[byte]),
            }
        }
        word.span = start..self.offset();
        word
    }

    /// Reads zsh's `<1-9>`. Returns whether there was one.
    fn number_range(&mut self, word: &mut Word) -> bool {
        let length = self.rest[1..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'-').count();
        let is_one = self.rest[1..=length].contains(&b'-') && self.rest.get(length + 1) == Some(&b'>');
        word.parts.extend(is_one.then(|| Part::Glob(self.take(length + 2).to_vec())));
        is_one
    }

    /// A `(` in a word starts a substitution in fish. Elsewhere it may be zsh's qualifiers, as in `~/bin(N)`, or
    /// alternatives. Returns whether it was a part of the word.
    fn parenthesis(&mut self, word: &mut Word) -> bool {
        if self.dialect == Dialect::Fish {
            self.take(1);
            word.parts.push(self.output(b')'));
            return true;
        }
        let is_call = word.parts.is_empty() || word.ends_with("=") || self.rest.starts_with(b"()");
        let length = self.rest.iter().take(256).position(|byte| b") \t\n;".contains(byte));
        match length.filter(|&at| self.rest[at] == b')' && !is_call) {
            Some(at) => word.parts.push(Part::Glob(self.take(at + 1).to_vec())),
            None => return false,
        }
        true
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
                b'$' | b'`' => {
                    self.expansion(byte, word);
                    if let Some(Part::Variable(reference)) = word.parts.last_mut() {
                        reference.is_quoted = true;
                    }
                }
                _ => {
                    word.push(&[byte]);
                    word.push(self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'$' | b'`')));
                }
            }
        }
    }

    fn output(&mut self, end: u8) -> Part {
        let first = self.script.commands.len();
        self.nested(|reader| reader.commands(Some(end)));
        Part::Output(first..self.script.commands.len())
    }

    /// Reads what follows a `$` or a backtick.
    fn expansion(&mut self, opener: u8, word: &mut Word) {
        let part = if opener == b'`' {
            self.output(b'`')
        } else if self.rest.starts_with(b"((") {
            self.balanced(b'(', b')');
            Part::Unknown
        } else if self.eat("(") {
            self.output(b')')
        } else if self.eat("{") {
            // `${~name}` makes a glob of the value, as `$~name` does.
            if self.rest.iter().take_while(|byte| b"^=~".contains(byte)).any(|&byte| byte == b'~') {
                word.parts.push(Part::Glob(Vec::new()));
            }
            self.nested(|reader| Some(reader.braced_variable())).unwrap_or(Part::Unknown)
        } else if self.peek() == Some(b'\'') && self.closes_a_c_string() {
            Part::Unknown
        } else {
            // How nu, PowerShell and elvish name the environment.
            let _ = self.eat("env.") || self.eat("env:") || self.eat("Env:") || self.eat("E:");
            if self.dialect == Dialect::Fish && self.eat("$") {
                return word.parts.push(variable(&self.name(), Vec::new(), Operator::Indirect));
            }
            // zsh's `$^list` and `$=text` only change how the value is split.
            if matches!(self.rest, [b'^' | b'=', next, ..] if is_name_byte(*next) || b"@*~".contains(next)) {
                self.take(1);
            }
            if self.eat("~") {
                word.parts.push(Part::Glob(Vec::new()));
            }
            let name = self.name();
            if name.is_empty() {
                return;
            }
            let may_have_one = self.dialect == Dialect::Fish || !word.parts.is_empty() || self.closes_soon(b']');
            let subscript = if may_have_one { self.subscript() } else { Vec::new() };
            variable(&name, subscript, self.modifiers().unwrap_or(Operator::None))
        };
        word.parts.push(part);
    }

    /// Passes over `$'…'`, in which a quote may be escaped. In `"$'"` there is none.
    fn closes_a_c_string(&mut self) -> bool {
        let mut at = 1;
        while let Some(&byte) = self.rest.get(at).filter(|byte| !b"\"\n".contains(byte)) {
            at += if byte == b'\\' { 2 } else { 1 };
            if byte == b'\'' {
                self.take(at);
                return true;
            }
        }
        false
    }

    /// Passes over an opener and all up to its closer, or to the end of the line.
    pub(super) fn balanced(&mut self, opener: u8, closer: u8) {
        let mut open = 0;
        let end = self.rest.iter().position(|&byte| {
            open += i32::from(byte == opener) - i32::from(byte == closer);
            open == 0 || byte == b'\n'
        });
        self.take(end.map_or(self.rest.len(), |end| end + usize::from(self.rest[end] != b'\n')));
    }

    fn subscript(&mut self) -> Bytes {
        let before = self.rest;
        if self.peek() == Some(b'[') {
            self.balanced(b'[', b']');
        }
        let taken = &before[..before.len() - self.rest.len()];
        taken.get(1..taken.len().saturating_sub(1)).unwrap_or_default().to_vec()
    }

    fn name(&mut self) -> Bytes {
        match self.peek() {
            Some(b'#' | b'?' | b'*' | b'@' | b'$' | b'!' | b'-') => self.take(1).to_vec(),
            _ => self.take_while(is_name_byte).to_vec(),
        }
    }

    fn modifiers(&mut self) -> Option<Operator> {
        let mut letters = Vec::new();
        while let [b':', letter @ (b'h' | b't' | b'r' | b'A' | b'a' | b'P'), rest @ ..] = self.rest
            && !rest.first().copied().is_some_and(is_name_byte)
        {
            letters.push(*letter);
            self.take(2);
        }
        (!letters.is_empty()).then_some(Operator::Modifiers(letters))
    }

    fn braced_variable(&mut self) -> Part {
        let has_flags = self.peek() == Some(b'(');
        if has_flags {
            self.balanced(b'(', b')');
        }
        self.take_while(|byte| b"^=~".contains(&byte));
        let is_indirect = self.rest.get(1) != Some(&b'}') && self.eat("!");
        let mut inner = None;
        if self.rest.starts_with(b"${") || self.rest.starts_with(b"$(") {
            self.take(1);
            self.expansion(b'$', inner.insert(Word::default()));
        }
        let name = if inner.is_some() { Vec::new() } else { self.name() };
        let subscript = self.subscript();
        let mut operator = self.operator();
        if !self.parts(&|byte| byte == b'}' || byte == b'\n').span.is_empty()
            || has_flags && name.is_empty() && inner.is_none()
        {
            operator = Operator::Other;
        }
        self.eat("}");
        Part::Variable(Box::new(Reference {
            name,
            inner,
            subscript,
            is_quoted: false,
            operator: if is_indirect { Operator::Indirect } else { operator },
        }))
    }

    fn operator(&mut self) -> Operator {
        let rest = |reader: &mut Self| reader.parts(&|byte| byte == b'}' || byte == b'\n');
        if let Some(modifiers) = self.modifiers() {
            return modifiers;
        }
        for (sign, assigns) in [(":-", false), ("-", false), (":=", true), ("=", true)] {
            if self.eat(sign) {
                return Operator::Default { word: rest(self), assigns };
            }
        }
        if self.eat(":+") || self.eat("+") {
            return Operator::Alternative(rest(self));
        }
        if self.eat(":?") || self.eat("?") {
            rest(self);
            return Operator::None;
        }
        for (sign, from_the_end) in [("#", false), ("%", true)] {
            if self.eat(sign) {
                return Operator::Trim { from_the_end, longest: self.eat(sign), pattern: rest(self) };
            }
        }
        if self.eat("/") {
            let all = self.eat("/");
            let pattern = self.parts(&|byte| b"/}\n".contains(&byte));
            self.eat("/");
            return Operator::Replace { all, pattern, with: rest(self) };
        }
        Operator::None
    }
}
