//! A client's config file: read whole, and replaced whole. It holds tokens, so no message quotes it.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::replace::{create_folders, replace};
use super::syntax::{self, Node, Syntax};
use crate::output::text;

/// Claude Code keeps its history in the same file.
const LIMIT: u64 = 64 << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct ConfigFile {
    pub path: PathBuf,
    /// It is yet to be made.
    is_new: bool,
    mark: &'static str,
    /// Without the byte-order mark.
    pub text: String,
    pub syntax: Syntax,
    pub root: Node,
    line_ends: OnceCell<Vec<usize>>,
}

impl ConfigFile {
    pub fn open(path: &Path) -> Result<Self, String> {
        Self::load(path, Syntax::of(path), false)
    }

    /// A file that is not there is made when it is saved.
    pub fn open_or_new(path: &Path, syntax: Syntax) -> Result<Self, String> {
        Self::load(path, syntax, path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound))
    }

    fn load(path: &Path, syntax: Syntax, is_new: bool) -> Result<Self, String> {
        let name = text::plain(path);
        let bytes =
            if is_new { Vec::new() } else { read(path).map_err(|error| format!("cannot read {name}: {error}"))? };
        if let Some(at) = bytes.iter().position(|byte| *byte == 0) {
            let line = line_at(&bytes, at);
            return Err(format!(
                "{name}:{line} holds a NUL, as UTF-16 does, which clients do not read. Save it as UTF-8"
            ));
        }
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            format!("{name}:{line} is not UTF-8, so the file is left alone")
        })?;
        let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        text.drain(..mark.len());
        let language = syntax.name();
        let root = syntax::parse(&text, syntax).map_err(|at| {
            format!("{name}:{} does not parse as {language}, so the file is left alone", line_at(text.as_bytes(), at))
        })?;
        Ok(Self { path: path.to_owned(), is_new, mark, text, syntax, root, line_ends: OnceCell::new() })
    }

    /// Its text, if it is there.
    pub fn content(&self) -> Option<&str> {
        (!self.is_new).then_some(&self.text)
    }

    pub fn line_at(&self, at: usize) -> usize {
        let ends = self.line_ends.get_or_init(|| self.text.match_indices('\n').map(|(end, _)| end).collect());
        1 + ends.partition_point(|end| *end < at)
    }

    /// Its folder may still let it be replaced, but its owner has said no.
    pub fn is_read_only(&self) -> bool {
        let is_marked = fs::metadata(&self.path).is_ok_and(|found| found.permissions().readonly());
        !self.is_new && (is_marked || fs::OpenOptions::new().write(true).open(&self.path).is_err())
    }

    /// Replaces the file that the path leads to, in one step, unless it has changed since it was read.
    pub fn save(&self, new: &str) -> Result<(), String> {
        let name = text::plain(&self.path);
        if self.is_read_only() {
            return Err(format!("{name} is read-only, so it is left alone"));
        }
        if let Err(at) = syntax::parse(new, self.syntax) {
            let line = line_at(new.as_bytes(), at);
            return Err(format!("{name}:{line} has a layout that envrig cannot edit, so the file is left alone"));
        }
        let failed = |error: io::Error| format!("cannot write {name}: {error}");
        if self.is_new {
            let is_absent = || if self.path.exists() { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(()) };
            self.path.parent().map_or(Ok(()), create_folders).map_err(failed)?;
            return replace(&self.path, new.as_bytes(), is_absent).map_err(failed);
        }
        let real = fs::canonicalize(&self.path).map_err(failed)?;
        let mut changed_at = None;
        let is_unchanged = || {
            let (before, now) = ([self.mark, &self.text].concat().into_bytes(), read(&real)?);
            if now == before {
                return Ok(());
            }
            changed_at = Some(line_at(&now, now.iter().zip(&before).take_while(|(one, other)| one == other).count()));
            Err(io::ErrorKind::Interrupted.into())
        };
        replace(&real, [self.mark, new].concat().as_bytes(), is_unchanged).map_err(|error| match changed_at {
            Some(line) => format!("{name}:{line} has changed meanwhile, so the file is left alone. Try again"),
            None => failed(error),
        })
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > LIMIT {
        return Err(io::Error::other(format!("it is over the {} MiB limit", LIMIT >> 20)));
    }
    fs::read(path)
}

fn line_at(text: &[u8], at: usize) -> usize {
    1 + text.iter().take(at).filter(|byte| **byte == b'\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        fs::write(&path, "{\n}").unwrap();
        let file = ConfigFile::open(&path).unwrap();
        fs::write(&path, "{\n\"a\": 1}").unwrap();
        assert!(file.save("{}").unwrap_err().contains("mcp.json:2 has changed meanwhile"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "{\n\"a\": 1}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
