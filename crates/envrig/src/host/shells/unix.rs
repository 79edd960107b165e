//! Where shells are on Linux and macOS.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{InstalledShell, Machine, stem};
use crate::model::bytes;

const HOMEBREW: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin"];
const KNOWN: [&str; 11] = ["bash", "zsh", "fish", "nu", "pwsh", "elvish", "xonsh", "ksh", "mksh", "tcsh", "dash"];
/// What `/etc/shells` may list, though it is no shell for a pane.
const UNFIT: &[&str] = &[
    "nologin",
    "false",
    "true",
    "git-shell",
    "tmux",
    "screen",
    "rbash",
    "rzsh",
    "rksh",
    "rksh93",
    "rmksh",
    "rlksh",
    "rsh",
    "rssh",
    "scponly",
];

pub(super) fn candidates(machine: &dyn Machine) -> Vec<InstalledShell> {
    let file = machine.read("/etc/shells".as_ref());
    let listed = file.lines().filter_map(|line| line.split_str("#").next()).map(|line| bytes::path(line.trim_ascii()));
    let brewed = HOMEBREW.iter().flat_map(|folder| KNOWN.map(|name| Path::new(folder).join(name)));
    let on_path = KNOWN.iter().flat_map(|name| on_path(machine, name));
    let all = machine.login_shell().map(Path::to_owned).into_iter().chain(listed).chain(brewed).chain(on_path);
    all.filter(|path| is_fit(path)).map(InstalledShell::at).collect()
}

pub(super) fn automatic(machine: &dyn Machine) -> PathBuf {
    let wanted = [machine.login_shell(), machine.env().get("SHELL").map(Path::new), Some("/bin/bash".as_ref())];
    let found = wanted.into_iter().flatten().find(|shell| is_fit(shell) && machine.is_program(shell));
    found.unwrap_or("/bin/sh".as_ref()).to_owned()
}

pub(super) fn on_path(machine: &dyn Machine, name: &str) -> impl Iterator<Item = PathBuf> {
    let folders = bytes::of(machine.env().get("PATH").unwrap_or_default()).split_str(":");
    let files = folders.filter(|folder| folder.starts_with(b"/")).map(move |folder| bytes::path(folder).join(name));
    files.filter(|file| machine.is_program(file))
}

fn is_fit(path: &Path) -> bool {
    path.has_root() && !UNFIT.contains(&&*stem(path))
}
