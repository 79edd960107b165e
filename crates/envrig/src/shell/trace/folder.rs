//! What a start-up did with the folder that it began in: the names that it looked for there, and its way elsewhere.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::timeline::Timeline;
use super::{Bytes, Step};
use crate::model::bytes;
use crate::sys::text;

/// These take a file's name.
const READERS: &[&[u8]] =
    &[b"[", b"[[", b"test", b"source", b".", b"cat", b"head", b"grep", b"sed", b"awk", b"cut", b"jq", b"ls", b"path"];
/// How far a `case` is followed.
const MOST_LINES: usize = 80;

/// Something that a step did, and the functions that it was in.
pub(crate) type Sighting<T> = (T, Vec<Bytes>);

#[derive(Default)]
pub(crate) struct FolderSteps {
    /// Paths that may be relative to the first folder.
    pub names: Vec<Sighting<PathBuf>>,
    /// Code that names the current folder, and may compare it.
    pub mentions: Vec<Sighting<Bytes>>,
    /// Files that were sourced by a relative path, after a `cd`.
    pub sourced_elsewhere: Vec<Sighting<PathBuf>>,
    /// The text of each `cd`.
    pub moves: Vec<Bytes>,
    pub called: FxHashSet<Bytes>,
}

impl FolderSteps {
    pub fn add(&mut self, timeline: &Timeline) {
        let (home, mut files, mut seen) = (timeline.home, Files::default(), FxHashSet::default());
        let mut has_moved = false;
        for (index, step) in timeline.steps.iter().enumerate() {
            if let Some(function) = step.function.as_ref().filter(|it| !self.called.contains(*it)) {
                self.called.insert(function.clone());
            }
            let first = step.command().first().map_or(&b""[..], Vec::as_slice);
            let is_move = matches!(first, b"cd" | b"pushd") && !step.in_subshell;
            let is_new_text = step.source.as_ref().is_some_and(|source| seen.insert(&source.text[..]));
            let may_read = READERS.contains(&first) && !only_compares(step);
            if !is_move && !is_new_text && !may_read && !matches!(first, b"switch" | b"string") {
                continue;
            }
            let text = without_quoted_code(&files.text_of(step));
            if is_move {
                self.moves.push(text.clone());
                has_moved = true;
                continue;
            }
            let within = || timeline.chain(index).filter_map(|at| timeline.steps[at].function.clone()).collect();
            let is_at_home = step.folder.as_deref().map_or(!has_moved, |folder| folder == home);
            if !is_at_home {
                let sourced = step.command().get(1).filter(|_| matches!(first, b"source" | b"."));
                let sourced = sourced.map(|file| bytes::path(&file[..])).filter(|file| file.is_relative());
                self.sourced_elsewhere.extend(sourced.map(|file| (file, within())));
                continue;
            }
            // The probe's own code, and prompt hooks outside any function, have no place in a file.
            if !timeline.has_a_location(index) {
                continue;
            }
            let names_the_folder = bytes::has(&text, "PWD") || bytes::has(&text, "pwd");
            for name in names_in(step, &text, names_the_folder, home) {
                self.names.push((name, within()));
            }
            if names_the_folder {
                let is_block = bytes::has(&text, "case ") || bytes::has(&text, "switch ");
                let code = if is_block { files.lines_of(step, MOST_LINES) } else { None };
                self.mentions.push((code.unwrap_or(text), within()));
            }
        }
    }
}

/// Whether it is a test of texts, none of them the current folder. Most steps of a loop are.
fn only_compares(step: &Step) -> bool {
    let tests_a_file =
        |word: &Bytes| matches!(&word[..], [b'-', b'a'..=b'm' | b'p'..=b'y' | b'A'..=b'Z'] | b"-nt" | b"-ot" | b"-ef");
    let names_no_folder = |text: &[u8]| !bytes::has(text, "PWD") && !bytes::has(text, "pwd");
    (step.runs("[") || step.runs("[[") || step.runs("test"))
        && !step.words.iter().any(tests_a_file)
        && step.source.as_ref().is_some_and(|source| names_no_folder(&source.text))
}

fn names_in(step: &Step, text: &[u8], names_the_folder: bool, home: &Path) -> Vec<PathBuf> {
    let mut words: Vec<&[u8]> = Vec::new();
    if let [first, rest @ ..] = step.command()
        && READERS.contains(&&first[..])
    {
        words.extend(rest.iter().map(Vec::as_slice));
    }
    // No step shows a redirection, and an untraced one shows no words.
    let written = text.split(|byte| b" \t\n\"'()".contains(byte)).filter(|word| !word.is_empty());
    let mut takes_a_file = false;
    for word in written {
        let redirected = word.strip_prefix(b"<").filter(|file| !file.is_empty());
        words.extend(redirected.or(takes_a_file.then_some(word)));
        takes_a_file = matches!(word, b"<" | b"source" | b"." | [b'-', b'd' | b'e' | b'f' | b'r' | b's']);
    }
    let mut names = Vec::new();
    for word in words {
        let path = bytes::path(word.strip_prefix(b"$PWD/").or(word.strip_prefix(b"./")).unwrap_or(word));
        let name = match path.strip_prefix(home) {
            Ok(name) => names_the_folder.then_some(name),
            Err(_) if path.is_relative() => Some(path.as_path()),
            // Only a search upwards would look there.
            Err(_) => home.parent().and_then(|above| path.strip_prefix(above).ok()),
        };
        names.extend(name.filter(|name| name.file_name().is_some()).map(Path::to_owned));
    }
    names
}

/// What is quoted for later, as in an alias, does not run here.
fn without_quoted_code(text: &[u8]) -> Bytes {
    let pieces =
        text.split(|&byte| byte == b'\'').enumerate().filter(|(at, piece)| at % 2 == 0 || !piece.contains(&b' '));
    pieces.map(|(_, piece)| piece).collect::<Vec<_>>().join(&b'\'')
}

#[derive(Default)]
struct Files(FxHashMap<Rc<Path>, Vec<Bytes>>);

impl Files {
    fn text_of(&mut self, step: &Step) -> Bytes {
        step.source.as_ref().map(|source| source.text.clone()).or_else(|| self.lines_of(step, 1)).unwrap_or_default()
    }

    fn lines_of(&mut self, step: &Step, count: usize) -> Option<Bytes> {
        let (file, line) = (step.file.as_ref()?, step.line?.checked_sub(1)? as usize);
        let read = || text::read_limited(file, 4 << 20).unwrap_or_default().lines().map(Vec::from).collect();
        let lines = self.0.entry(Rc::clone(file)).or_insert_with(read).get(line..)?;
        Some(lines[..count.min(lines.len())].join(&b'\n'))
    }
}
