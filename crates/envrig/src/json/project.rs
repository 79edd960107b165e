//! A project's files and their trust: `allow` and `deny`.

use serde::Serialize;

use super::{Report, list, text};

/// The fields of [`project()`].
#[derive(Debug, Clone, Serialize)]
pub struct Project {
    folders: Vec<String>,
    files: Vec<ProjectFile>,
    notes: Vec<super::Diagnostic>,
}

/// `envrig allow --json` and `envrig deny --json`.
pub fn project(project: &crate::Project) -> Report<Project> {
    let fields = Project {
        folders: project.folders.iter().map(text).collect(),
        files: list(&project.files),
        notes: list(&project.notes),
    };
    Report::new(fields, &project.diagnostics)
}

#[derive(Debug, Clone, Serialize)]
struct ProjectFile {
    path: String,
    layer: &'static str,
    trust: &'static str,
}

impl From<&crate::ProjectFile> for ProjectFile {
    fn from(file: &crate::ProjectFile) -> Self {
        Self { path: text(&file.path), layer: file.layer, trust: file.trust.as_str() }
    }
}
