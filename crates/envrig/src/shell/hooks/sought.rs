//! What makes one folder differ from another for a piece of shell code: the files that it looks for there, and the
//! names that it compares the folder's path with. No value rests on this for a hook, which runs in any allowed folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::folder_use::Sought;
use crate::shell::Bytes;
use crate::shell::text::{self, Command, UNKNOWN, expand};

/// No text shows what these programs read in the current folder.
const READ_BY: &[(&str, &str)] = &[
    ("asdf", ".tool-versions"),
    ("fnm", ".nvmrc .node-version"),
    ("goenv", ".go-version"),
    ("jenv", ".java-version"),
    ("nodenv", ".node-version"),
    ("pyenv", ".python-version"),
    ("rbenv", ".ruby-version"),
    ("shadowenv", ".shadowenv.d"),
];
/// How far the patterns of a `case` are followed.
const MOST_CLAUSES: usize = 40;

/// Gathers a [`Sought`].
pub(crate) struct Seeker<'a> {
    home: &'a Path,
    /// The value that a variable has at the prompt.
    value_of: &'a dyn Fn(&[u8]) -> Option<Bytes>,
    names: BTreeSet<PathBuf>,
    places: BTreeSet<String>,
}

impl<'a> Seeker<'a> {
    pub fn new(home: &'a Path, value_of: &'a dyn Fn(&[u8]) -> Option<Bytes>) -> Self {
        Self { home, value_of, names: BTreeSet::new(), places: BTreeSet::new() }
    }

    /// Takes in the first of `commands`. The others are those that follow it in its file.
    pub fn add(&mut self, commands: &[Command]) {
        let Some(command) = commands.first() else { return };
        let words = command.plain_words();
        for word in &command.reads {
            self.names.extend(self.in_the_folder(word, true));
        }
        for pair in words.windows(2) {
            let is_a_file =
                matches!(&pair[0][..], b"source" | b"." | b"cat" | b"in" | [b'-', b'd'..=b'f' | b'r' | b's' | b'x'])
                    && matches!(&words[0][..], b"source" | b"." | b"cat" | b"for" | b"[" | b"[[" | b"test")
                    && (pair[0] != b"in" || pair[1].contains(&b'*'));
            self.names.extend(self.in_the_folder(&pair[1], is_a_file));
        }
        let is_the_folder =
            |word: &Bytes| ["$PWD", "${PWD"].iter().any(|it| word.starts_with_str(it)) && !word.contains_str("/.");
        if !words.iter().any(is_the_folder) {
            return;
        }
        let patterns: Vec<&Bytes> = match &words[0][..] {
            b"case" | b"switch" => {
                let clauses = commands.iter().take(MOST_CLAUSES).take_while(|it| !it.ends_a_block());
                clauses.flat_map(|it| &it.words).filter(|word| word.contains(&b'/') && !word.contains(&b'=')).collect()
            }
            b"[" | b"[[" | b"test" | b"string" => words.iter().filter(|word| word.contains(&b'/')).collect(),
            _ => return,
        };
        for pattern in patterns {
            self.places.extend(self.last_name_in(pattern));
        }
    }

    /// Adds what the programs that `code` names are known to read.
    pub fn add_programs_in(&mut self, code: &[u8]) {
        for word in text::names(code) {
            let known = READ_BY.iter().filter(|(program, _)| program.as_bytes() == word);
            self.names.extend(known.flat_map(|(_, files)| files.split(' ')).map(PathBuf::from));
        }
    }

    pub fn finish(self) -> Sought {
        Sought { names: self.names.into_iter().collect(), places: self.places.into_iter().collect() }
    }

    fn expand(&self, word: &[u8]) -> Bytes {
        let values = |name: &[u8]| match name {
            b"HOME" => vec![bytes::of(self.home).to_vec()],
            b"PWD" => vec![b".".to_vec()],
            // One that a search upwards has left behind says nothing.
            _ => Vec::from_iter((self.value_of)(name).filter(|value| !self.home.starts_with(bytes::path(&value[..])))),
        };
        expand::word(word, &values).pop().unwrap_or_default()
    }

    /// The relative path that a word may stand for. Only one that starts with a dot counts where it is no known file.
    fn in_the_folder(&self, word: &[u8], is_a_file: bool) -> Option<PathBuf> {
        if !is_a_file && !word.contains(&b'.') && !word.contains(&b'$') {
            return None;
        }
        let word = self.expand(word.split(|byte| *byte == b'(').next()?);
        let (name, is_a_file) = match word.strip_prefix(&[UNKNOWN, b'/']) {
            Some(name) => (name, false),
            None => (word.strip_prefix(b"./").unwrap_or(&word), is_a_file),
        };
        let is_dotted =
            matches!(name, [b'.', second, _, ..] if second.is_ascii_lowercase()) && !name.starts_with(b".git");
        let is_plain = name.iter().all(|byte| bytes::is_name_byte(*byte) || b"/.-*".contains(byte));
        let has_a_name = name.iter().any(u8::is_ascii_alphabetic) && !name.starts_with(b"/") && !name.starts_with(b"-");
        (is_plain && has_a_name && (is_a_file || is_dotted)).then(|| bytes::path(name))
    }

    /// A glob for the last folder that a pattern spells, if that is not the home folder.
    fn last_name_in(&self, pattern: &[u8]) -> Option<String> {
        let pattern = self.expand(pattern.rsplit_str("#").next()?.trim_end_with(|c| c == '}'));
        let below = pattern.strip_prefix(bytes::of(self.home)).unwrap_or(&pattern);
        let is_spelt = |name: &&[u8]| name.iter().any(u8::is_ascii_alphanumeric) && !name.contains(&UNKNOWN);
        Some(below.rsplit_str("/").find(is_spelt)?.to_str_lossy().replace(".*", "*").replace(['$', '^'], ""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::text::Dialect;

    #[test]
    fn files_and_comparisons_are_found() {
        let value_of = |name: &[u8]| (name == b"WORK").then(|| b"/home/me/jobs".to_vec());
        for (code, wanted) in [
            ("[ -f vars ] && . ./vars; x=$(<.nvmrc)", ".nvmrc vars | "),
            (
                "[[ -r $up/.node-version || -d $PWD/.venv/bin || -f ~/.own || -f $WORK/.env ]]",
                ".node-version .venv/bin | ",
            ),
            ("case $PWD in\n (~/work/* | */oss) a=/b ;;\n (*) b=2 ;;\nesac", " | oss work"),
            ("[[ $PWD == $WORK/* ]]; [ \"${PWD#/srv/www}\" != \"$PWD\" ]", " | jobs www"),
            ("[[ $PWD == $HOME || $PWD != $last ]]; echo .", " | "),
        ] {
            let mut seeker = Seeker::new("/home/me".as_ref(), &value_of);
            let commands = text::commands(code.as_bytes(), Dialect::Posix);
            (0..commands.len()).for_each(|at| seeker.add(&commands[at..]));
            let Sought { names, places } = seeker.finish();
            let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
            assert_eq!(format!("{} | {}", names.join(" "), places.join(" ")), wanted, "{code}");
        }
    }
}
