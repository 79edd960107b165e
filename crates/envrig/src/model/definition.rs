//! What a PowerShell profile defines beside the environment, as the code that defines it again.

use std::ffi::{OsStr, OsString};

use super::bytes;
use super::codec::{codec_enum, codec_struct};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defines {
    /// A function or a module.
    Code,
    Alias,
    Variable,
}

codec_enum!(Defines { Code, Alias, Variable });

/// It has no `Debug`, since its code may hold a value.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Definition {
    pub defines: Defines,
    pub name: OsString,
    pub code: OsString,
}

codec_struct!(Definition { defines, name, code });

impl Definition {
    /// Whether its code has this value in it. A short one is there too often by chance.
    pub fn holds(&self, value: &OsStr) -> bool {
        value.len() >= 8 && bytes::has(bytes::of(&self.code), bytes::of(value))
    }
}
