//! The folders that a glob lists, and the paths that it matches.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::inputs::Dependency;
use crate::model::bytes;
use crate::shell::Bytes;

/// A glob or a walk that reaches more folders than this is followed only so far.
const MOST_FOLDERS: usize = 64;

pub(super) fn is_glob(word: &[u8]) -> bool {
    is_pattern(word) || word.ends_with(b")") || bytes::has(word, "/^")
}

/// What an absolute `pattern` may match. Each folder that is listed for that goes into `listings`.
///
/// What only one shell understands is widened: a group or a negation counts as `*`.
pub(crate) fn matches(pattern: &[u8], listings: &mut Vec<Dependency>) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::from("/")];
    let components = components(without_qualifiers(pattern));
    for (at, component) in components.iter().enumerate() {
        if !is_pattern(component) {
            paths.iter_mut().for_each(|path| path.push(bytes::os(&component[..])));
            continue;
        }
        let folders = std::mem::take(&mut paths).into_iter();
        for folder in folders.filter(|folder| !is_volatile(folder) && !folder.is_file()).take(MOST_FOLDERS) {
            if component == b"**" && at + 1 < components.len() {
                paths.extend(walk(&folder, usize::MAX, listings));
            } else {
                let listing = Dependency::matching(&folder, &component.replace("**", "*").to_str_lossy());
                paths.extend(listing.names().into_iter().map(|name| folder.join(name)));
                listings.push(listing);
            }
        }
    }
    paths
}

/// `root` and the folders below it, nearest first, down to `depth` levels in all. Each goes into `listings`.
pub(super) fn walk(root: &Path, depth: usize, listings: &mut Vec<Dependency>) -> Vec<PathBuf> {
    let (mut folders, mut next) = (vec![(root.to_owned(), 1)], 0);
    while let Some((folder, level)) = folders.get(next).cloned() {
        next += 1;
        let entries = crate::sys::privacy::read_dir(&folder).into_iter().flatten().flatten().filter(|_| level < depth);
        let is_visible = |entry: &DirEntry| !bytes::of(&entry.file_name()).starts_with(b".");
        let below = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()) && is_visible(entry));
        let mut below: Vec<_> = below.map(|entry| (entry.path(), level + 1)).collect();
        below.sort();
        below.truncate(MOST_FOLDERS - folders.len());
        folders.append(&mut below);
        listings.push(Dependency::matching(folder, "*"));
    }
    folders.into_iter().map(|(folder, _)| folder).collect()
}

/// Takes off zsh's `(N.)`.
fn without_qualifiers(pattern: &[u8]) -> &[u8] {
    match pattern.strip_suffix(b")").and_then(|open| open.rsplit_once_str("(")) {
        Some((before, inside)) if !inside.contains(&b'|') && !before.last().is_some_and(|it| b"@!+".contains(it)) => {
            before
        }
        _ => pattern,
    }
}

fn is_pattern(component: &[u8]) -> bool {
    component.iter().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

/// The parts between slashes, in the syntax that a listing's filter has.
fn components(pattern: &[u8]) -> Vec<Bytes> {
    // zsh's `pattern~exception` matches no more than its pattern.
    let exception = pattern.find_byteset("*?[").and_then(|first| Some(first + pattern[first..].find_byte(b'~')?));
    let (mut plain, mut rest) = (Vec::new(), &pattern[..exception.unwrap_or(pattern.len())]);
    while let Some(&byte) = rest.split_off_first() {
        let closer = if byte == b'(' { b')' } else { b'>' };
        match rest.rfind_byte(closer).filter(|_| b"(<".contains(&byte)) {
            Some(last) => {
                let end = rest.find_byte(closer).filter(|&end| !rest[..end].contains(&b'(')).unwrap_or(last);
                plain.pop_if(|sign| b"@!+".contains(sign));
                // zsh's flags, such as `(#i)`, change what the rest of the name matches.
                plain.extend(rest.starts_with(b"#").then_some(b'#'));
                plain.extend(if rest[..end].contains(&b'/') { &b"**/*"[..] } else { b"*" });
                rest = &rest[end + 1..];
            }
            None => plain.push(byte),
        }
    }
    // In fish, `**.sh` and a last `**` reach into folders too.
    if let Some(at) = plain.rfind("**").filter(|&at| !plain[at..].starts_with(b"**/")) {
        let start = plain[..at].rfind_byte(b'/').map_or(0, |slash| slash + 1);
        plain.splice(start..at + 2, *b"**/*");
    }
    let simplify = |component: &[u8]| match component {
        b"**" | b"***" => b"**".to_vec(),
        _ if component.contains(&b'^') && !component.contains_str("[^") => b"*".to_vec(),
        _ if is_pattern(component) && component.find_byteset("#:").is_some() => b"*".to_vec(),
        _ => component.replace("[^", "[!"),
    };
    plain.split_str("/").filter(|component| !component.is_empty()).map(simplify).collect()
}

/// Devices and the kernel's views differ at every look.
pub(crate) fn is_volatile(path: &Path) -> bool {
    let mut names = bytes::of(path).split(|&byte| byte == b'/');
    match (names.next(), names.next()) {
        (Some(b""), Some(b"dev")) => names.next() != Some(b"shm"),
        (Some(b""), Some(b"proc" | b"sys")) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_one_shell_alone_understands_is_widened() {
        for (pattern, wanted) in [
            ("/a/*.(zsh|sh)(N.)", "a *.*"),
            ("/a/@(b|c).sh", "a *.sh"),
            ("/a/^b/<1-9>-x", "a * *-x"),
            ("/a/*.zsh~*/old.zsh", "a *.zsh"),
            ("/a/(*/)#x", "a ** *"),
            ("/a/b**.fish", "a ** *.fish"),
            ("/a/bin(N-/)", "a bin"),
            ("/a/[^_]*", "a [!_]*"),
        ] {
            assert_eq!(components(without_qualifiers(pattern.as_bytes())).join(&b' ').as_bstr(), wanted, "{pattern}");
        }
    }
}
