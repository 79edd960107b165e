//! Programs' versions: asked side by side, and kept in `probes-<hash>.json` until their files change.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{one_line, redact};
use crate::inputs::file::stamp_of;
use crate::model::bytes;
use crate::model::vars::Vars;
use crate::shell::version;
use crate::sys::clock;
use crate::sys::places::Places;
use crate::sys::private_folder::PrivateFolder;

const FORMAT: u64 = 2;
const TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_LINE: usize = 60;
/// A version outlives this many failed queries in a row.
const FORGIVEN: u64 = 2;
const RETRY_AFTER: u64 = 600;
const RENEW_AFTER: u64 = 7 * 24 * 3600;
/// A version manager's shim stays the same file when these choose another version.
const SELECTORS: &[&str] = &[
    ".pyenv/version",
    ".rbenv/version",
    ".nodenv/version",
    ".rustup/settings.toml",
    ".rustup/update-hashes",
    ".tool-versions",
    ".config/mise/config.toml",
    ".volta/tools/user/platform.json",
];

pub(super) struct Query {
    pub file: PathBuf,
    pub is_shell: bool,
}

/// Where and with what programs are asked.
pub(super) trait Asker: Sync {
    fn folder(&self) -> &Path;

    /// It is made only if a program must run.
    fn env(&self) -> Vars;

    /// A hash of what chooses among a tool's versions here. An answer for one choice says nothing of another.
    fn choice(&self) -> u64;

    /// Programs are asked again when this changes.
    fn stamp(&self) -> u64;
}

/// A version for each query.
pub(super) fn of(queries: &[Query], os: &str, places: &Places, asker: &dyn Asker) -> Vec<Option<String>> {
    let name = format!("probes-{:016x}.json", xxh3_64(&[os.as_bytes(), bytes::of(&places.home)].join(&0)));
    let stored = PrivateFolder::open(&places.cache).ok().and_then(|folder| folder.read(&name));
    let stored =
        stored.and_then(|file| serde_json::from_slice::<Value>(&file).ok()).filter(|file| file["version"] == FORMAT);
    let mut known =
        stored.and_then(|mut file| file["programs"].take().as_object_mut().map(std::mem::take)).unwrap_or_default();

    let now = clock::nanoseconds(SystemTime::now()) / 1_000_000_000;
    let stamp = |path: &Path| std::fs::metadata(path).map_or(0, |metadata| stamp_of(&metadata));
    let shared = SELECTORS.iter().map(|file| places.home.join(file)).chain([places.cache.join("epoch")]);
    let shared = shared.fold(asker.stamp(), |all, file| all.rotate_left(7) ^ stamp(&file));
    let choice = asker.choice();
    let keys: Vec<(String, String)> =
        queries.iter().map(|query| (key(query, choice), format!("{:016x}", stamp(&query.file) ^ shared))).collect();
    let is_current = |(key, stamp): &(String, String)| {
        known.get(key).is_some_and(|entry| {
            let lifetime = if (1..=FORGIVEN).contains(&number(entry, "failures")) { RETRY_AFTER } else { RENEW_AFTER };
            entry["stamp"] == **stamp && now.abs_diff(number(entry, "asked")) < lifetime
        })
    };
    let due: Vec<usize> = (0..queries.len()).filter(|&at| !is_current(&keys[at])).collect();
    if !due.is_empty() {
        let env = &asker.env();
        let answers: Vec<Option<String>> = std::thread::scope(|scope| {
            let threads: Vec<_> =
                due.iter().map(|&at| scope.spawn(move || ask(&queries[at], env, asker.folder()))).collect();
            threads.into_iter().map(|thread| thread.join().ok().flatten()).collect()
        });
        for (&at, answer) in due.iter().zip(answers) {
            let (key, stamp) = &keys[at];
            let old = known.remove(key).unwrap_or_default();
            let failures = if answer.is_some() { 0 } else { number(&old, "failures").saturating_add(1) };
            let version = answer.or(old["version"].as_str().filter(|_| failures <= FORGIVEN).map(str::to_owned));
            known
                .insert(key.clone(), json!({ "stamp": stamp, "asked": now, "failures": failures, "version": version }));
        }
        known.retain(|_, entry| now.abs_diff(number(entry, "asked")) < 8 * RENEW_AFTER);
        let file = json!({ "version": FORMAT, "os": os, "programs": known });
        // A cache that cannot be written is a miss next time.
        let _ =
            PrivateFolder::create(&places.cache).and_then(|folder| folder.write(&name, file.to_string().as_bytes()));
    }
    keys.iter().map(|(key, _)| known.get(key)?["version"].as_str().map(|text| one_line(text, LONGEST_LINE))).collect()
}

fn number(entry: &Value, field: &str) -> u64 {
    entry[field].as_u64().unwrap_or(0)
}

fn key(query: &Query, choice: u64) -> String {
    format!("{} {choice:x} {}", if query.is_shell { "shell" } else { "tool" }, query.file.display())
}

fn ask(query: &Query, env: &Vars, folder: &Path) -> Option<String> {
    let arguments: &[&str] = match query.file.file_stem().and_then(|name| name.to_str()) {
        Some("go" | "zig" | "openssl" | "terraform") => &["version"],
        Some("helm") => &["version", "--short"],
        Some("kubectl") => &["version", "--client"],
        Some("java" | "javac" | "ffmpeg") => &["-version"],
        Some("ssh" | "tmux") => &["-V"],
        Some("lua") => &["-v"],
        _ => &["--version"],
    };
    let start = Instant::now();
    let once = || {
        let left = TIMEOUT.checked_sub(start.elapsed())?;
        if query.is_shell {
            version::of_shell(&query.file, env, folder, left)
        } else {
            version::ask(&query.file, arguments, env, folder, left)
        }
    };
    let output = once().or_else(once)?;
    let line = output
        .lines()
        .find(|line| has_a_version_number(line))
        .or_else(|| output.lines().find(|line| !line.trim().is_empty()))?;
    Some(one_line(&without_values(line, env), LONGEST_LINE))
}

fn has_a_version_number(text: &str) -> bool {
    text.as_bytes().windows(3).any(|it| matches!(it, [b'0'..=b'9', b'.', b'0'..=b'9']))
}

/// Such as `go1.22.0` or `Python 3.11.2`, and no path, address or login.
fn names_a_version(value: &str) -> bool {
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || " .,-_+()/\"".contains(c));
    is_plain && !value.starts_with('/') && has_a_version_number(value)
}

/// Such as `v20.1.0` or `go1.22.0`. `NODE_PIN` has the name of a secret, and holds none.
fn is_a_bare_version(value: &str) -> bool {
    let number = value.strip_prefix("go").or(value.strip_prefix('v')).unwrap_or(value);
    has_a_version_number(number) && number.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// A program may print anything, and this line is stored under the home folder.
fn without_values(line: &str, env: &Vars) -> String {
    let is_private = |name: &str, value: &str| match redact::is_secret_name(name) {
        true => value.len() >= 4 && !is_a_bare_version(value),
        false => value.len() >= 8 && !names_a_version(value) && !name.ends_with("TYPE"),
    };
    let values = env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    // What follows tells where the program is installed, which differs from one shell to the next.
    let line = line.split(" from /").next().unwrap_or(line).to_owned();
    let line = values
        .filter(|(name, value)| is_private(name, value))
        .fold(line, |line, (_, value)| line.replace(value, redact::REDACTED));
    if redact::is_secret_value(&line) { redact::REDACTED.to_owned() } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_stays_when_a_variable_holds_it_too_and_other_values_go() {
        let shown = |line: &str, name: &str, value: &str| without_values(line, &Vars::from_iter([(name, value)]));
        for (line, name, value) in [
            ("go version go1.22.0 linux/amd64", "picked_go", "go1.22.0"),
            ("go version go1.22.0 linux/amd64", "GO", "go version go1.22.0 linux/amd64"),
            ("Python 3.11.2", "PYTHON", "Python 3.11.2"),
            ("v20.1.0", "NODE_PIN", "v20.1.0"),
        ] {
            assert_eq!(shown(line, name, value), line);
        }
        for (name, value) in [("DB", "pg://10.0.0.1/shop"), ("MY_TOKEN", "hunter2.0"), ("OWNER", "somebody")] {
            assert_eq!(shown(&format!("tool 1.2 {value}"), name, value), "tool 1.2 [redacted]");
        }
    }
}
