//! Whether a client that was started from a dock would find a server's command.

use std::path::Path;

use super::server::Server;
use crate::configs::User;

/// `None` where the client decides: it fills in `${…}`, splits a line, or starts a relative path somewhere.
pub fn finds(server: &Server, user: &User) -> Option<bool> {
    let command = server.own_command();
    let is_relative = Path::new(command).is_relative() && Path::new(command).components().count() > 1;
    let path = server.pinned_path();
    if command.contains("${") || is_relative || server.is_a_command_line() || path.is_some_and(|it| it.contains('$')) {
        return None;
    }
    Some(starts(command, path, user))
}

/// On Windows every program gets the registry's PATH, and nothing of a profile's.
#[cfg(windows)]
fn starts(command: &str, _: Option<&str>, user: &User) -> bool {
    let is_registered = |entry: &envrig::PathEntry| {
        entry.origin.location.as_ref().is_some_and(|key| key.file.to_string_lossy().starts_with("HKEY_"))
    };
    let mut programs = user.terminal.iter().flat_map(|terminal| terminal.which(command).programs);
    programs.any(|program| program.entry.as_ref().is_none_or(is_registered))
}

#[cfg(unix)]
fn starts(command: &str, path: Option<&str>, _: &User) -> bool {
    use std::os::unix::fs::PermissionsExt;

    let find = |name: &str| {
        let mut files = std::env::split_paths(path.unwrap_or("/usr/bin:/bin:/usr/sbin:/sbin")).map(|it| it.join(name));
        files.find(|file| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0))
    };
    // The whole path of `npx` does not help, if its first line asks for a `node` on PATH.
    find(command).is_some_and(|file| interpreter_on_path(&file).is_none_or(|name| find(&name).is_some()))
}

/// What a `#!/usr/bin/env` line names.
pub fn interpreter_on_path(script: &Path) -> Option<String> {
    if !script.is_file() {
        return None;
    }
    let mut start = [0; 256];
    let length = std::io::Read::read(&mut std::fs::File::open(script).ok()?, &mut start).ok()?;
    let text = String::from_utf8_lossy(start[..length].strip_prefix(b"#!")?);
    let mut words = text.lines().next()?.split_whitespace();
    words.next().filter(|program| program.ends_with("/env"))?;
    words.find(|word| !word.starts_with('-') && !word.contains('=')).map(str::to_owned)
}
