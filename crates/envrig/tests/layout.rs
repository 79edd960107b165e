//! The library's folders import only downward, so that there is no cycle among them.

use std::fs;
use std::path::{Path, PathBuf};

/// Lowest first. A module imports only from the rows before its own. ARCHITECTURE.md has the same table.
const ROWS: &[&[&str]] = &[
    &["model"],
    &["sys"],
    &["inputs", "settings"],
    &["cache", "shell"],
    &["login", "project"],
    &["resolve"],
    &["rig"],
    &["host", "report"],
    &["fuzzing", "json"],
];

fn row_of(module: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&module))
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.to_owned())),
    }
}

/// What is wrong with the code of a file that is `depth` modules below the crate's root, inside `module`.
fn faults(module: &str, depth: usize, code: &str) -> Vec<String> {
    let own_row = row_of(module).unwrap_or_else(|| panic!("{module} has no row"));
    let mut faults = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        // An indented line may be in a module of its own file, and so one level deeper.
        if line.contains(&"super::".repeat(depth + usize::from(line.starts_with(' ')))) {
            faults.push(format!("leaves its folder by `super`: {line}"));
        }
        for path in line.split("crate::").skip(1) {
            let name = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            let is_allowed = match row_of(name) {
                Some(row) => row < own_row || name == module,
                // A public name would hide which folder it is from.
                None => own_row == ROWS.len() - 1 || name == "seeded",
            };
            if !is_allowed {
                faults.push(format!("does not import downward: {line}"));
            }
        }
    }
    faults
}

#[test]
fn each_module_imports_only_from_the_rows_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = rust_files(&source);
    assert!(files.len() > ROWS.len() && ROWS.concat().len() <= 14);
    for file in files.iter().filter(|file| !file.ends_with("lib.rs")) {
        let name = file.strip_prefix(&source).unwrap().with_extension("");
        let modules: Vec<&str> = name.iter().map(|part| part.to_str().unwrap()).filter(|it| *it != "mod").collect();
        assert_eq!(faults(modules[0], modules.len(), &fs::read_to_string(file).unwrap()), [""; 0], "{file:?}");
    }
}

#[test]
fn every_way_of_importing_upward_or_sideways_is_noticed() {
    for line in
        ["use crate::rig::Rig;", "use crate::shell;", "use crate::Rig;", "use crate::{rig};", "use super::super::rig;"]
    {
        assert_eq!(faults("cache", 2, line).len(), 1, "{line}");
    }
    assert_eq!(faults("cache", 2, "use crate::sys::clock;\nuse super::store;"), [""; 0]);
}
