//! The scripts that a project's file may run, as far as its text tells.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::vars::Vars;
use crate::model::{bytes, path_list};
use crate::sys::text;

const MOST_WORDS: usize = 512;
const LONGEST_SCRIPT: u64 = 64 << 10;

/// The words that start a command, or look like a path.
pub(super) fn commands_in(text: &[u8]) -> Vec<&[u8]> {
    let mut words = BTreeSet::new();
    let lines = text.lines().filter(|line| !line.trim_ascii_start().starts_with(b"#"));
    for command in lines.flat_map(|line| line.split(|byte| b"()`|;&'\"".contains(byte))) {
        let mut all = command.fields_with(char::is_whitespace).filter(|word| !word.contains(&b'='));
        words.extend(all.next());
        words.extend(all.filter(|word| word.find_byteset("/.").is_some()));
    }
    words.into_iter().take(MOST_WORDS).collect()
}

pub(super) fn among(words: &[&[u8]], folder: &Path, home: &Path, env: &Vars) -> Vec<PathBuf> {
    let mut on_path = path_list::entries(env);
    on_path.retain(|entry| entry.is_absolute() && !path_list::is_systems(entry));
    let mut files = Vec::new();
    for &word in words {
        match word.split_once_str("/") {
            Some((start, rest)) if start == b"~" || start.starts_with(b"$") => {
                files.extend([folder, home].map(|root| root.join(bytes::os(rest))));
            }
            Some(_) => files.push(folder.join(bytes::os(word))),
            None => {
                let places = [folder.to_owned(), folder.join("bin")].into_iter().chain(on_path.iter().cloned());
                files.extend(places.map(|place| place.join(bytes::os(word))));
            }
        }
    }
    files.retain(|file| file.is_file() && is_a_script(file));
    files
}

fn is_a_script(file: &Path) -> bool {
    let has_its_ending =
        file.extension().is_some_and(|it| ["sh", "bash", "py", "js", "rb"].iter().any(|end| it == *end));
    text::read_limited(file, LONGEST_SCRIPT).is_ok_and(|text| has_its_ending || text.starts_with(b"#!"))
}
