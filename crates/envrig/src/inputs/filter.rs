//! Which of a folder's names count for a listing.

use std::ffi::OsString;

use xxhash_rust::xxh3::xxh3_64;

use crate::model::bytes;
use crate::model::codec::{Blob, Codec};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Filter {
    #[default]
    All,
    /// As in a shell, only a dot matches a dot at the start.
    Globs(Vec<String>),
    /// Sorted hashes of four bytes: there may be many names, and they may be secret.
    Hashes(Vec<u8>),
}

impl Filter {
    pub fn hashed<'a>(names: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut hashes: Vec<[u8; 4]> = names.map(hash).collect();
        hashes.sort_unstable();
        Self::Hashes(hashes.into_flattened())
    }

    pub fn globs(&self) -> &[String] {
        if let Self::Globs(globs) = self { globs } else { &[] }
    }

    pub fn apply(&self, names: &mut Vec<OsString>) {
        match self {
            Self::All => {}
            Self::Globs(globs) => {
                // One that is malformed lets every name count.
                let Ok(globs) = globs.iter().map(|glob| glob::Pattern::new(glob)).collect::<Result<Vec<_>, _>>() else {
                    return;
                };
                let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
                names.retain(|name| globs.iter().any(|glob| glob.matches_with(&name.to_string_lossy(), options)));
            }
            Self::Hashes(hashes) => {
                names.retain(|name| hashes.as_chunks().0.binary_search(&hash(bytes::of(name))).is_ok());
            }
        }
    }
}

fn hash(name: &[u8]) -> [u8; 4] {
    (xxh3_64(name) as u32).to_le_bytes()
}

impl Codec for Filter {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::All => out.push(0),
            Self::Globs(globs) => {
                out.push(1);
                globs.encode(out);
            }
            Self::Hashes(hashes) => {
                out.push(2);
                Blob(hashes.clone()).encode(out);
            }
        }
    }

    fn decode(input: &mut &[u8]) -> Option<Self> {
        match input.split_off_first()? {
            0 => Some(Self::All),
            1 => Vec::decode(input).map(Self::Globs),
            2 => Blob::decode(input).map(|hashes| Self::Hashes(hashes.0)),
            _ => None,
        }
    }
}
