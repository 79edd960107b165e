//! A client's config file: read whole, and replaced whole. It holds tokens, so no message quotes it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::syntax::{self, Node, Syntax};
use crate::output::text;

/// Claude Code keeps its history in the same file.
const LIMIT: u64 = 64 << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct ConfigFile {
    path: PathBuf,
    mark: &'static str,
    /// Without the byte-order mark.
    pub text: String,
    pub syntax: Syntax,
    pub root: Node,
}

impl ConfigFile {
    pub fn open(path: &Path) -> Result<Self, String> {
        let name = text::plain(path);
        let bytes = read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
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
        let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let (syntax, language) = if is_toml { (Syntax::Toml, "TOML") } else { (Syntax::Json, "JSON") };
        let root = syntax::parse(&text, syntax).map_err(|at| {
            format!("{name}:{} does not parse as {language}, so the file is left alone", line_at(text.as_bytes(), at))
        })?;
        Ok(Self { path: path.to_owned(), mark, text, syntax, root })
    }

    pub fn line_at(&self, at: usize) -> usize {
        line_at(self.text.as_bytes(), at)
    }

    /// Replaces the file that the path leads to, in one step, unless it has changed since it was read.
    pub fn save(&self, new: &str) -> Result<(), String> {
        let name = text::plain(&self.path);
        if let Err(at) = syntax::parse(new, self.syntax) {
            let line = line_at(new.as_bytes(), at);
            return Err(format!("{name}:{line} has a layout that envrig cannot edit, so the file is left alone"));
        }
        let failed = |error: io::Error| format!("cannot write {name}: {error}");
        let real = fs::canonicalize(&self.path).map_err(failed)?;
        let partial = written_beside(&real, &[self.mark, new].concat()).map_err(failed)?;

        let (before, now) = ([self.mark, &self.text].concat().into_bytes(), read(&real).map_err(failed)?);
        if now != before {
            let line = line_at(&now, now.iter().zip(&before).take_while(|(one, other)| one == other).count());
            return Err(format!("{name}:{line} has changed meanwhile, so the file is left alone. Try again"));
        }
        partial.persist(&real).map(drop).map_err(|failure| failed(failure.error))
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

/// A new file in the same folder, with the same owner and mode. It is private until it is whole.
fn written_beside(file: &Path, content: &str) -> io::Result<tempfile::NamedTempFile> {
    let metadata = fs::metadata(file)?;
    let mut partial = tempfile::Builder::new().prefix(".envrig-").tempfile_in(file.parent().unwrap_or(file))?;
    partial.write_all(content.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let new = partial.as_file().metadata()?;
        if (new.uid(), new.gid()) != (metadata.uid(), metadata.gid()) {
            std::os::unix::fs::fchown(partial.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
        }
    }
    partial.as_file().set_permissions(metadata.permissions())?;
    partial.as_file().sync_all()?;
    Ok(partial)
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
