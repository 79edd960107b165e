//! What one `allow` covers beyond the folder itself.

use std::collections::BTreeSet;
use std::path::Path;

const HEADER: &str = "envrig-grant 1";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Grant {
    /// Whether `.env` is exported. Without a choice, the setting `providers.export_dotenv` decides.
    pub dotenv: Option<bool>,
    /// The names of the files that need [`Consent::Listed`](super::Consent::Listed).
    pub files: BTreeSet<String>,
}

impl Grant {
    /// Version 0.1.0 stored no grant, and its decisions cover Nix.
    pub fn unrecorded() -> Self {
        Self { dotenv: None, files: ["flake.nix", "shell.nix"].map(String::from).into() }
    }

    pub fn lists(&self, file: &Path) -> bool {
        self.files.iter().any(|name| file.ends_with(name))
    }

    pub fn list(&mut self, file: &Path) {
        self.files.extend(file.file_name().map(|name| name.to_string_lossy().into_owned()));
    }

    pub(super) fn encode(&self) -> String {
        let mut text = format!("{HEADER}\n");
        if let Some(exported) = self.dotenv {
            text += &format!("dotenv {exported}\n");
        }
        for name in &self.files {
            text += &format!("file {name}\n");
        }
        text + "end\n"
    }

    pub(super) fn decode(content: &[u8]) -> Option<Self> {
        let body = std::str::from_utf8(content).ok()?.strip_prefix(HEADER)?.strip_suffix("\nend\n")?;
        let mut lines = body.split('\n');
        if lines.next() != Some("") {
            return None;
        }
        let mut grant = Self::default();
        for line in lines {
            match line.split_once(' ')? {
                ("dotenv", exported) => grant.dotenv = Some(exported.parse().ok()?),
                ("file", name) => _ = grant.files.insert(name.to_owned()),
                _ => return None,
            }
        }
        Some(grant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_grant_counts() {
        let grant = Grant { dotenv: Some(false), ..Grant::unrecorded() };
        assert_eq!(grant.encode(), "envrig-grant 1\ndotenv false\nfile flake.nix\nfile shell.nix\nend\n");
        for grant in [grant, Grant::default()] {
            let content = grant.encode().into_bytes();
            assert_eq!(Grant::decode(&content), Some(grant));
            assert!((0..content.len()).all(|cut| Grant::decode(&content[..cut]).is_none()));
        }
        assert_eq!(Grant::decode(b"envrig-grant 12\nend\n"), None);
    }
}
