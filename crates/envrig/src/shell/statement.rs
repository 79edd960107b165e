//! What the shells' `export` functions share.

use bstr::ByteSlice;

/// The code that sets or unsets one variable, or why there is none.
pub(super) type Statement = Result<Vec<u8>, &'static str>;

pub(super) const NO_SUCH_NAME: &str = "that format has no such names";
pub(super) const NOT_TEXT: &str = "that shell takes only UTF-8";

pub(super) fn line(parts: &[&[u8]]) -> Statement {
    Ok([&parts.concat()[..], b"\n"].concat())
}

pub(super) fn is_text(name: &[u8], value: Option<&[u8]>) -> bool {
    name.is_utf8() && value.is_none_or(ByteSlice::is_utf8)
}
