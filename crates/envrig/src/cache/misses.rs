//! Why calls have lately had to wait for the shell, so that `doctor` can tell when one cause keeps coming back.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::sys::clock;
use crate::sys::private_folder::PrivateFolder;

const FILE: &str = "misses";
const KEPT: usize = 64;
const LATELY: Duration = Duration::from_secs(3600);
/// Fewer misses for one cause are ordinary.
const MANY: usize = 4;

/// Each line is a time and a cause.
fn lines(folder: &PrivateFolder) -> Vec<String> {
    String::from_utf8_lossy(&folder.read(FILE).unwrap_or_default()).lines().map(String::from).collect()
}

/// `cause` is one line, and holds no value.
pub(crate) fn note(runtime: &Path, cause: &str) {
    let Ok(folder) = PrivateFolder::open(runtime) else { return };
    let mut lines = lines(&folder);
    lines.push(format!("{} {cause}", clock::nanoseconds(SystemTime::now())));
    let _ = folder.write(FILE, lines[lines.len().saturating_sub(KEPT)..].join("\n").as_bytes());
}

/// The causes of many misses in the last hour, each with its count.
pub(crate) fn frequent(runtime: &Path) -> BTreeMap<String, usize> {
    let (mut counts, start) = (BTreeMap::new(), clock::nanoseconds(SystemTime::now() - LATELY));
    for line in PrivateFolder::open(runtime).iter().flat_map(lines) {
        if let Some((time, cause)) = line.split_once(' ')
            && time.parse::<u64>().is_ok_and(|time| time > start)
        {
            *counts.entry(cause.to_owned()).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count >= MANY);
    counts
}
