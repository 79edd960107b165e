//! The files of a PowerShell start-up on Windows, by their text: what they load, and which line sets a variable.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::inputs::{Dependency, Inputs};
use crate::model::bytes;
use crate::model::origin::{Location, Statement};
use crate::model::vars::Vars;
use crate::sys::text;

const MOST_FILES: usize = 200;

/// Each file that exists, with its text.
pub(crate) struct Scripts(Vec<(PathBuf, Vec<u8>)>);

impl Scripts {
    /// Reads `files` and the scripts that they name. Those, and the variables that they name, go into `inputs`.
    pub fn read(mut files: Vec<PathBuf>, env: &Vars, home: &Path, inputs: &mut Inputs) -> Self {
        let (mut scripts, mut next) = (Self(Vec::new()), 0);
        while let Some(file) = files.get(next).filter(|_| next < MOST_FILES).cloned() {
            next += 1;
            inputs.paths.add_edited(Dependency::content(&file));
            let Ok(code) = text::read_limited(&file, 1 << 20).map(text::decode) else { continue };
            if scripts.holds(&file) {
                continue;
            }
            inputs.variables.add_text(&code);
            // Any word may be a program, as in `fnm env`.
            code.split(|&byte| !bytes::is_name_byte(byte)).for_each(|word| inputs.variables.add_program(word));
            for named in named_scripts(&code.to_str_lossy(), file.parent().unwrap_or(home), env, home) {
                files.extend(matches(&named, inputs).into_iter().filter(|it| !files.contains(it)).collect::<Vec<_>>());
            }
            scripts.0.push((file, code));
        }
        scripts
    }

    pub fn holds(&self, file: &Path) -> bool {
        self.0.iter().any(|(known, _)| known.as_os_str().eq_ignore_ascii_case(file))
    }

    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|(_, code)| &code[..])
    }

    /// The line that assigns the variable, if only one does. Else the profile that ran last.
    pub fn origin(&self, name: &OsStr, unsets: bool) -> Option<Statement> {
        let start = [b"$env:", &bytes::of(name).to_ascii_lowercase()[..]].concat();
        let assigns = |line: &[u8]| {
            let line = line.trim_ascii_start().to_ascii_lowercase();
            let rest = line.strip_prefix(&start[..]).unwrap_or_default().trim_ascii_start();
            rest.starts_with(b"=") || rest.starts_with(b"+=")
        };
        let mut places = Vec::new();
        for (file, code) in &self.0 {
            let lines = code.lines().zip(1..).filter(|(line, _)| assigns(line));
            places.extend(lines.map(|(_, number)| Location::new(file, Some(number))));
        }
        match places.pop() {
            Some(only) if places.is_empty() => Some(Statement::at(only, unsets)),
            _ => Some(Statement { unsets, ..self.origin_of_an_entry()? }),
        }
    }

    /// Any line may have put a folder on PATH, so this is the profile that ran last.
    pub fn origin_of_an_entry(&self) -> Option<Statement> {
        let is_a_profile = |file: &&PathBuf| bytes::of(file).to_ascii_lowercase().ends_with(b"profile.ps1");
        let file = self.0.iter().map(|(file, _)| file).rfind(is_a_profile)?;
        Some(Statement::at(Location::new(file, None), false))
    }
}

/// The files that `pattern` stands for. They go into `inputs`, with the folders in which more may appear.
pub(crate) fn matches(pattern: &Path, inputs: &mut Inputs) -> Vec<PathBuf> {
    let mut found = vec![pattern.to_owned()];
    if let Some(folder) = pattern.ancestors().find(|it| !bytes::of(it).contains(&b'*')).filter(|it| *it != pattern) {
        inputs.paths.add(Dependency::listing(folder));
        let rest = pattern.strip_prefix(folder).unwrap_or(pattern).to_string_lossy();
        let whole = format!("{}/{rest}", glob::Pattern::escape(&folder.to_string_lossy()));
        found = glob::glob(&whole).into_iter().flatten().flatten().take(MOST_FILES).collect();
    }
    for path in &found {
        inputs.paths.add_edited(if path.is_dir() { Dependency::listing(path) } else { Dependency::content(path) });
    }
    found
}

/// Each string or word that ends as a script's name does. A relative one is taken to start at `folder`.
fn named_scripts(code: &str, folder: &Path, env: &Vars, home: &Path) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with('#')) {
        for (at, part) in line.split(['"', '\'']).enumerate() {
            let is_quoted = at % 2 == 1;
            let words = part.split(|it: char| !is_quoted && (it.is_whitespace() || "();|".contains(it)));
            let scripts = words.filter(|word| [".ps1", ".psm1"].iter().any(|end| word.to_lowercase().ends_with(end)));
            named.extend(scripts.filter_map(|word| expanded(word, folder, env, home)));
        }
    }
    named
}

/// `None` for a word with a variable that only PowerShell knows.
fn expanded(word: &str, folder: &Path, env: &Vars, home: &Path) -> Option<PathBuf> {
    let (first, rest) = word.split_once(['\\', '/']).unwrap_or_default();
    let root = match first.to_lowercase().replace(['{', '}'], "").as_str() {
        _ if rest.contains('$') => return None,
        "~" | "$home" => home,
        "$psscriptroot" => folder,
        other if other.starts_with("$env:") => env.folder(&other["$env:".len()..])?,
        _ if word.contains('$') => return None,
        _ => return Some(folder.join(word).components().collect()),
    };
    Some(root.join(rest).components().collect())
}
