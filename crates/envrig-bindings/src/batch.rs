//! Starting a `.cmd` or `.bat` file, as Rust's standard library does by itself and Node and Python do not.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::{Failure, Result};

pub(crate) fn is_a_batch_file(program: &Path) -> bool {
    program.extension().is_some_and(|it| it.eq_ignore_ascii_case("cmd") || it.eq_ignore_ascii_case("bat"))
}

/// The arguments for `cmd`, to be passed as they are. With them, the file's own arguments stay text.
pub(crate) fn arguments_for_cmd(file: &OsStr, arguments: &[OsString]) -> Result<Vec<OsString>> {
    let mut line = quoted(&file.to_string_lossy());
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        if argument.contains(['\r', '\n']) {
            return Err(Failure::invalid("no argument with a line break can reach a .cmd or .bat file as text"));
        }
        // A batch file compares `%1` with its quotes, so a plain word gets none.
        let is_plain =
            !argument.is_empty() && argument.chars().all(|it| it.is_alphanumeric() || "-_./:@+\\".contains(it));
        line = format!("{line} {}", if is_plain { argument.into_owned() } else { quoted(&argument) });
    }
    Ok(["/e:ON", "/v:OFF", "/d", "/s", "/c", &format!("\"{line}\"")].map(OsString::from).into())
}

fn quoted(text: &str) -> String {
    // The program that the file starts takes backslashes before a quote for escapes.
    let parts = text.split('"').map(|part| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]));
    // cmd has no escape for `%` here. An empty slice of a variable after each keeps two from enclosing a name.
    format!("\"{}\"", parts.collect::<Vec<_>>().join("\"\"").replace('%', "%%cd:~,%"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_go_unquoted() {
        let line = |arguments: &[&str]| {
            let arguments: Vec<OsString> = arguments.iter().map(Into::into).collect();
            arguments_for_cmd(r"C:\a b\x.cmd".as_ref(), &arguments).ok()?.pop()?.into_string().ok()
        };
        let wanted = r#"""C:\a b\x.cmd" --v "" "a&b" "\\""" "x y\\" "%%cd:~,%OS%%cd:~,%"""#;
        assert_eq!(line(&["--v", "", "a&b", "\\\"", "x y\\", "%OS%"]).as_deref(), Some(wanted));
        assert_eq!(line(&["a\nb"]), None);
    }
}
