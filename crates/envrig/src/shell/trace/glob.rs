//! The folders that a glob lists, and the paths that it matches.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Bytes;
use crate::inputs::{Aspect, Dependencies, Dependency};
use crate::model::bytes;

/// A glob or a walk that reaches more folders than this is followed only so far.
const MOST_FOLDERS: usize = 512;

/// The shell's options that make a glob match more.
#[derive(Clone, Copy, Default)]
pub(crate) struct GlobOptions {
    pub matches_hidden: bool,
    pub ignores_case: bool,
}

#[derive(Default)]
pub(crate) struct Matches {
    pub paths: Vec<PathBuf>,
    /// It passed the limit, so not every folder is watched.
    pub is_partial: bool,
}

/// What an absolute `pattern` may match. Each folder that is listed for that goes into `dependencies`.
///
/// What only one shell understands is widened: a group or a negation counts as `*`.
pub(crate) fn matches(pattern: &[u8], mut options: GlobOptions, dependencies: &mut Dependencies) -> Matches {
    let (pattern, qualifiers) = split_qualifiers(pattern);
    options.matches_hidden |= qualifiers.contains(&b'D');
    options.ignores_case |= pattern.contains_str("(#i)") || pattern.contains_str("(#l)");
    let mut found = Matches { paths: vec![PathBuf::from("/")], is_partial: false };
    let components = components(pattern);
    for (at, component) in components.iter().enumerate() {
        if !is_pattern(component) {
            let after_a_glob = components[..at].iter().any(|earlier| is_pattern(earlier));
            for path in &mut found.paths {
                path.push(bytes::os(&component[..]));
            }
            if at + 1 == components.len() || after_a_glob && is_pattern(&components[at + 1]) {
                found.paths.retain(|path| watch_kind(path, dependencies));
            }
            continue;
        }
        found.is_partial |= found.paths.len() > MOST_FOLDERS;
        let folders = std::mem::take(&mut found.paths).into_iter().take(MOST_FOLDERS);
        for folder in folders.filter(|folder| !is_volatile(folder) && !folder.is_file()) {
            if component == b"**" && at + 1 < components.len() {
                walk(&folder, usize::MAX, options, dependencies, &mut found);
            } else {
                found.paths.extend(list(&folder, component, options, dependencies));
            }
        }
    }
    let aspect = match qualifiers {
        _ if qualifiers.find_byteset("mac").is_some() => Some(Aspect::Time),
        _ if qualifiers.contains(&b'L') => Some(Aspect::Filled),
        _ if qualifiers.contains(&b'F') => Some(Aspect::Listing),
        _ if qualifiers.find_byteset("*xrw").is_some() => Some(Aspect::Kind),
        _ => None,
    };
    if let Some(aspect) = aspect {
        for path in found.paths.iter().take(MOST_FOLDERS) {
            dependencies.add(Dependency::new(path, aspect));
        }
    }
    found
}

fn watch_kind(path: &Path, dependencies: &mut Dependencies) -> bool {
    dependencies.add(Dependency::kind(path));
    path.exists()
}

/// Takes off zsh's `(N.)`, and gives its letters up to any modifier.
fn split_qualifiers(pattern: &[u8]) -> (&[u8], &[u8]) {
    let Some((before, inside)) = pattern.strip_suffix(b")").and_then(|open| open.rsplit_once_str("(")) else {
        return (pattern, b"");
    };
    if inside.contains(&b'|') || before.last().is_some_and(|byte| b"@!+".contains(byte)) {
        return (pattern, b"");
    }
    (before, inside.split_once_str(":").map_or(inside, |(letters, _)| letters))
}

fn is_pattern(component: &[u8]) -> bool {
    component.find_byteset("*?[").is_some()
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

fn list(folder: &Path, component: &[u8], options: GlobOptions, dependencies: &mut Dependencies) -> Vec<PathBuf> {
    let mut filter = component.to_str_lossy().into_owned();
    while filter.contains("**") {
        filter = filter.replace("**", "*");
    }
    if options.ignores_case && !filter.contains('[') {
        let either = |c: char| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase());
        filter = filter.chars().map(|c| if c.is_ascii_alphabetic() { either(c) } else { c.into() }).collect();
    }
    let hidden = (options.matches_hidden && filter.starts_with('*')).then(|| format!(".{filter}"));
    let mut paths = Vec::new();
    for filter in [filter].into_iter().chain(hidden) {
        let listing = Dependency::matching(folder, &filter);
        paths.extend(listing.names().into_iter().map(|name| folder.join(name)));
        dependencies.add(listing);
    }
    paths
}

/// Adds `root` and the folders below it to `found`. Those above `depth` are watched as listings.
pub(super) fn walk(
    root: &Path,
    depth: usize,
    options: GlobOptions,
    dependencies: &mut Dependencies,
    found: &mut Matches,
) {
    let mut folders = vec![(root.to_owned(), 0)];
    let mut at = 0;
    while let Some((folder, level)) = folders.get(at).cloned() {
        at += 1;
        if level >= depth {
            continue;
        }
        if at > MOST_FOLDERS {
            found.is_partial = true;
            break;
        }
        for path in list(&folder, b"*", options, dependencies) {
            // A repository's own files change at every commit, and hold no start-up code.
            if path.is_dir() && !path.is_symlink() && !path.ends_with(".git") {
                folders.push((path, level + 1));
            }
        }
    }
    found.paths.extend(folders.into_iter().map(|(folder, _)| folder));
}

/// Devices and the kernel's views differ at every look.
pub(super) fn is_volatile(path: &Path) -> bool {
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
            assert_eq!(components(split_qualifiers(pattern.as_bytes()).0).join(&b' ').as_bstr(), wanted, "{pattern}");
        }
    }
}
