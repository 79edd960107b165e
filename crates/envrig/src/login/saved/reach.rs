//! What a command line may do, as far as its text and the functions that it names tell.

use std::ffi::OsString;

use bstr::ByteSlice;

use crate::model::bytes;
use crate::model::codec::codec_struct;
use crate::shell::text;

#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    /// It may change the folder and not call a function `cd`.
    pub bypasses_cd: bool,
    /// It names a per-shell symlink, or the tool that points it elsewhere.
    pub relinks: bool,
    /// It runs code that is not in its text.
    pub is_open: bool,
}

codec_struct!(Reach { bypasses_cd, relinks, is_open });

impl Reach {
    /// Of this code alone. `links` are the variables that name such symlinks.
    pub fn of(code: &[u8], links: &[OsString]) -> Self {
        let owners: Vec<Vec<u8>> = links.iter().map(|link| crate::shell::hooks::owner_of(link)).collect();
        let (mut reach, mut before) = (Self::default(), &b""[..]);
        for word in text::names(code) {
            reach.bypasses_cd |= matches!(before, b"builtin" | b"command" | b"function") && is_a_cd(word);
            reach.relinks |= owners.iter().any(|owner| bytes::file_name(word) == owner);
            reach.is_open |= matches!(word, b"." | b"source" | b"eval");
            before = word;
        }
        reach.bypasses_cd |= ["builtin \"$", "builtin $", "cd()", "cd ()"].iter().any(|text| code.contains_str(text));
        reach.relinks |= links.iter().any(|link| code.contains_str(bytes::of(link)));
        reach
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            bypasses_cd: self.bypasses_cd || other.bypasses_cd,
            relinks: self.relinks || other.relinks,
            is_open: self.is_open || other.is_open,
        }
    }
}

pub(super) fn is_a_cd(word: &[u8]) -> bool {
    matches!(word, b"cd" | b"pushd" | b"popd")
}
