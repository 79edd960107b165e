//! Reading and editing `config.toml`.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use toml_edit::{Document, DocumentMut, Item, Value};

use super::Settings;
use super::keys::{KEYS, Key, Shape};
use crate::model::bytes::shown;
use crate::model::error::{Diagnostic, Error, ErrorKind, Result};
use crate::sys::text;

const LIMIT: u64 = 1 << 20;

/// A settings file, to read or to edit. Edits keep the user's comments and layout.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("config.toml");
/// let mut file = envrig::SettingsFile::open(path)?;
/// file.set("shell.deny", &["AWS_*", "*_TOKEN"])?;
/// file.save()?;
/// assert_eq!(file.settings()?.shell.deny.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SettingsFile {
    path: PathBuf,
    text: String,
    crlf: bool,
}

impl SettingsFile {
    /// Reads the file. One that is not there counts as empty.
    ///
    /// # Errors
    /// It cannot be read, is not text, or is over 1 MiB.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let bytes = match text::read_limited(&path, LIMIT) {
            Ok(bytes) => text::decode(bytes),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            // /dev/null is a common way to say "no settings".
            Err(_) if path == Path::new("/dev/null") => Vec::new(),
            Err(error) => return Err(problem(format!("cannot read {}: {error}. Mend or remove it", shown(&path)))),
        };
        if bytes.contains(&0) {
            return Err(problem(format!("cannot read {}: {}", shown(&path), text::NUL_CAUSE)));
        }
        let Ok(text) = String::from_utf8(bytes) else {
            return Err(problem(format!("{} is not UTF-8 text. Save it as UTF-8", shown(&path))));
        };
        let crlf = text.contains("\r\n");
        Ok(Self { path, text: if crlf { text.replace("\r\n", "\n") } else { text }, crlf })
    }

    /// Every key, with what it is for.
    pub fn keys() -> impl Iterator<Item = (&'static str, &'static str)> {
        KEYS.iter().map(|key| (key.name, key.about))
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The settings that this file gives.
    ///
    /// # Errors
    /// It does not parse, or a key has a bad value.
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        self.apply_to(&mut settings)?;
        Ok(settings)
    }

    /// Sets a key, such as `shell.timeout`, from text as a person types it: one word for a plain value, a word for
    /// each item of a list, or a TOML value.
    ///
    /// # Errors
    /// The file does not parse, the key is unknown, or the value does not suit it. Nothing changes then.
    pub fn set(&mut self, key: &str, words: &[impl AsRef<str>]) -> Result<()> {
        let key = known(key)?;
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let value = match (key.shape, words.as_slice()) {
            (Shape::List, [one]) => {
                one.parse().ok().filter(Value::is_array).unwrap_or_else(|| Value::from_iter([*one]))
            }
            (Shape::List, items) => items.iter().copied().collect(),
            (Shape::Toml, [one]) => one.parse().unwrap_or_else(|_| (*one).into()),
            (Shape::Text, [one]) => (*one).into(),
            _ => return Err(Error::invalid(format!("{} takes one value", key.name))),
        };
        let mut item = Item::Value(value);
        (key.read)(&mut Settings::default(), &item).map_err(|why| Error::invalid(format!("{} {why}", key.name)))?;
        self.edit(key, |table, leaf| match table.get_mut(leaf) {
            Some(old) => {
                if let (Some(old), Some(new)) = (old.as_value(), item.as_value_mut()) {
                    if let Some(laid_out) = super::list::laid_out_as(old, new) {
                        *new = laid_out;
                    }
                    *new.decor_mut() = old.decor().clone();
                }
                *old = item;
            }
            None => drop(table.insert(leaf, item)),
        })
    }

    /// Takes a key out, so that its default holds.
    ///
    /// # Errors
    /// The file does not parse, or the key is unknown.
    pub fn unset(&mut self, key: &str) -> Result<()> {
        self.edit(known(key)?, |table, leaf| drop(table.remove(leaf)))
    }

    /// Writes the file in one step. A symlink stays one: its target is written.
    ///
    /// # Errors
    /// The system refused; the old file is whole then.
    pub fn save(&self) -> Result<()> {
        let write = || -> io::Result<()> {
            let target = link_target(&self.path);
            let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            if let Ok(old) = fs::metadata(&target) {
                if !old.is_file() || old.permissions().readonly() {
                    return Err(io::Error::other("it is read-only, or no regular file"));
                }
                file.as_file().set_permissions(old.permissions())?;
            }
            file.write_all(if self.crlf { self.text.replace('\n', "\r\n") } else { self.text.clone() }.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(target).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|error| problem(format!("cannot write {}: {error}", shown(&self.path))))
    }

    /// Lays this file's keys over `settings`, and returns a warning for each unknown key.
    pub(crate) fn apply_to(&self, settings: &mut Settings) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        if self.text.is_empty() {
            return Ok(warnings);
        }
        let document = self.parse()?;
        for (section, item) in document.iter() {
            let Some(table) = item.as_table_like() else {
                warnings.push(self.unknown(section, item));
                continue;
            };
            for (leaf, item) in table.iter() {
                match KEYS.iter().find(|key| key.name.split_once('.') == Some((section, leaf))) {
                    Some(key) => (key.read)(settings, item)
                        .map_err(|why| problem(format!("{}: {} {why}", self.place(item.span()), key.name)))?,
                    None => warnings.push(self.unknown(&format!("{section}.{leaf}"), item)),
                }
            }
        }
        Ok(warnings)
    }

    fn parse(&self) -> Result<Document<&str>> {
        // The parser's own report quotes the line, which may hold a value.
        Document::parse(self.text.as_str()).map_err(|error| {
            let why = error.message().lines().collect::<Vec<_>>().join(", ");
            problem(format!("{}: {why}. Mend that line: the file may hold a deny list", self.place(error.span())))
        })
    }

    fn edit(&mut self, key: &Key, change: impl FnOnce(&mut dyn toml_edit::TableLike, &str)) -> Result<()> {
        let mut document: DocumentMut = self.parse()?.into_mut();
        let (section, leaf) = key.name.split_once('.').unwrap_or_default();
        // Comments at the end would otherwise move below a new table.
        let fresh = !document.contains_key(section);
        if fresh {
            document = DocumentMut::new();
        }
        let table = document.entry(section).or_insert_with(toml_edit::table).as_table_like_mut();
        let table = table.ok_or_else(|| problem(format!("{}: {section} must be a table", shown(&self.path))))?;
        change(table, leaf);
        match (fresh, table.is_empty(), self.text.trim_end()) {
            (true, true, _) => {}
            (true, false, kept) if !kept.is_empty() => self.text = format!("{kept}\n\n{document}"),
            _ => self.text = document.to_string(),
        }
        Ok(())
    }

    fn place(&self, span: Option<Range<usize>>) -> String {
        let before = span.and_then(|span| self.text.get(..span.start));
        let line = before.map(|before| format!(":{}", before.matches('\n').count() + 1));
        format!("{}{}", shown(&self.path), line.unwrap_or_default())
    }

    fn unknown(&self, name: &str, item: &Item) -> Diagnostic {
        let message = format!("{}: unknown setting {name:?} is ignored", self.place(item.span()));
        Diagnostic::warning("unknown-setting", message).with_fix(format!("Did you mean {}?", nearest(name)))
    }
}

impl fmt::Debug for SettingsFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SettingsFile").field(&self.path).finish()
    }
}

impl Settings {
    /// The value of a key, such as `shell.timeout`, written as TOML. `None` if it has none.
    ///
    /// # Errors
    /// The key is unknown.
    pub fn get(&self, key: &str) -> Result<Option<String>> {
        Ok((known(key)?.show)(self).map(|value| value.to_string()))
    }
}

fn problem(message: String) -> Error {
    Error::new(ErrorKind::Settings, message)
}

fn known(name: &str) -> Result<&'static Key> {
    let key = KEYS.iter().find(|key| key.name == name);
    key.ok_or_else(|| Error::invalid(format!("unknown setting {name:?}. Did you mean {}?", nearest(name))))
}

fn nearest(name: &str) -> &'static str {
    let distance = |key: &&'static str| {
        let leaf = key.split_once('.').map_or(*key, |(_, leaf)| leaf);
        strsim::levenshtein(name, key).min(strsim::levenshtein(name.rsplit('.').next().unwrap_or(name), leaf) + 1)
    };
    KEYS.iter().map(|key| key.name).min_by_key(distance).unwrap_or_default()
}

/// Follows symlinks to the end, even where the last target is not there yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let start = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    std::iter::successors(Some(start), follow).take(40).last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(bytes: &[u8]) -> (tempfile::TempDir, Result<SettingsFile>) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("config.toml"), bytes).unwrap();
        let file = SettingsFile::open(folder.path().join("config.toml"));
        (folder, file)
    }

    fn read(bytes: &[u8]) -> Result<Settings> {
        file(bytes).1?.settings()
    }

    #[test]
    fn a_bom_crlf_or_utf16_reads_as_a_clean_file() {
        let clean = "[shell]\ndeny = ['AWS_*']\n[environment]\noverride = '''\na\nb'''\n";
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let wanted = read(clean.as_bytes()).unwrap();
        assert_eq!(wanted.shell.deny[0].as_str(), "AWS_*");
        assert_eq!(read(windows.as_bytes()).unwrap(), wanted);
        assert_eq!(read(&wide).unwrap(), wanted);
        assert!(read(&wide[2..]).unwrap_err().to_string().contains("UTF-16 without a byte-order mark"));
    }

    #[test]
    fn errors_name_the_line_and_never_quote_it() {
        for bad in [
            "[terminal.env]\nTOKEN = canary\n",
            "[terminal]\nenv = { TOKEN = ['canary'] }\n",
            "[shell]\ndeny = 'canary'",
        ] {
            let message = read(bad.as_bytes()).unwrap_err().to_string();
            assert!(message.contains("config.toml:2") && !message.contains("canary"), "{message}");
        }
    }

    #[test]
    fn a_file_past_the_limit_names_it() {
        assert!(read(&vec![b'#'; (1 << 20) + 1]).unwrap_err().to_string().contains("1 MiB"));
    }

    #[test]
    fn an_unknown_key_is_named_with_the_nearest_known_one() {
        for text in ["[shell]\ndenny = []", "deny = []", "[shel]\ndeny = []"] {
            let warnings = file(text.as_bytes()).1.unwrap().apply_to(&mut Settings::default()).unwrap();
            assert_eq!(warnings[0].fix(), Some("Did you mean shell.deny?"), "{text}");
        }
    }

    #[test]
    fn edits_keep_comments_and_line_ends() {
        let (_folder, file) = file(b"# mine\r\n[shell]\r\n# why\r\ntimeout = 3 # slow disk\r\n# end\r\n");
        let mut file = file.unwrap();
        file.set("shell.timeout", &["5"]).unwrap();
        file.set("providers.disabled", &["nix"]).unwrap();
        assert!(file.set("shell.deny", &["A["]).is_err());
        file.save().unwrap();
        let wanted = "# mine\n[shell]\n# why\ntimeout = 5 # slow disk\n# end\n\n[providers]\ndisabled = [\"nix\"]\n";
        assert_eq!(fs::read_to_string(file.path()).unwrap(), wanted.replace('\n', "\r\n"));
    }

    #[cfg(unix)]
    #[test]
    fn saving_writes_through_a_symlink() {
        let (folder, _) = file(b"");
        let link = folder.path().join("link.toml");
        std::os::unix::fs::symlink("config.toml", &link).unwrap();
        let mut file = SettingsFile::open(&link).unwrap();
        file.set("shell.enabled", &["false"]).unwrap();
        file.save().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(folder.path().join("config.toml")).unwrap(), "[shell]\nenabled = false\n");
    }
}
