//! What shell code compares the current folder with, as in `case $PWD in ~/work/*)`.

use bstr::ByteSlice;

use crate::model::bytes;

/// The value of a variable, if it is known.
pub(crate) type Values<'a> = &'a dyn Fn(&str) -> Option<String>;

const OPERATORS: [&str; 4] = ["=", "==", "!=", "=~"];

/// For each comparison, globs for the names in the path that it asks for. One that names no more than the home folder
/// has none, and is left out.
pub(crate) fn compared_in(code: &[u8], home: &str, values: Values) -> Vec<Vec<String>> {
    if !code.contains_str("PWD") && !code.contains_str("pwd") {
        return Vec::new();
    }
    let mut code = code.to_str_lossy().replace('"', "");
    for spelling in ["$(pwd -P)", "$(pwd)", "`pwd`", "(pwd)", "$(basename $PWD)", "(basename $PWD)"] {
        code = code.replace(spelling, "$PWD");
    }
    let mut found = Vec::new();
    for (pattern, is_regex) in patterns(&code) {
        let globs = globs_of(&expand(pattern, home, values), home, is_regex);
        if !globs.is_empty() && !found.contains(&globs) {
            found.push(globs);
        }
    }
    found
}

/// Each pattern, and whether it is a regular expression.
fn patterns(code: &str) -> Vec<(&str, bool)> {
    let words: Vec<&str> = code.split([' ', '\t', '\n', ';']).filter(|word| !word.is_empty()).collect();
    let copies: Vec<&str> = words.iter().filter_map(|word| word.strip_suffix("=$PWD")).chain(["PWD"]).collect();
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let Some(rest) = word.strip_prefix('$').map(|rest| rest.trim_start_matches('{')) else { continue };
        let (name, rest) = split_name(rest);
        if !copies.contains(&name) || rest.trim_start_matches('}').strip_prefix('/').is_some_and(|it| !it.is_empty()) {
            continue;
        }
        if let Some(prefix) = rest.strip_prefix('#') {
            found.push((prefix.trim_start_matches('#').strip_suffix('}').unwrap_or(prefix), false));
        }
        let near = |offset: isize| at.checked_add_signed(offset).and_then(|at| words.get(at)).map_or("", |word| *word);
        let following = &code[word.as_ptr() as usize - code.as_ptr() as usize + word.len()..];
        if near(-1) == "case" {
            let block = following.split("esac").next().unwrap_or_default().trim_start().trim_start_matches("in");
            let clauses = block.split(";;").filter_map(|clause| Some(clause.split_once(')')?.0));
            found.extend(clauses.flat_map(|it| it.split('|')).map(|it| (it.trim().trim_start_matches('('), false)));
        } else if near(-1) == "switch" {
            let clauses = following.split(['\n', ';']).filter_map(|line| line.trim().strip_prefix("case "));
            found.extend(clauses.flat_map(str::split_whitespace).map(|it| (it, false)));
        } else if OPERATORS.contains(&near(1)) {
            found.push((near(2), near(1) == "=~"));
        } else if OPERATORS.contains(&near(-1)) {
            found.push((near(-2), false));
        } else if let Some(command) = (2..7).find(|&back| near(-back) == "match") {
            let is_regex = (1..command).any(|back| near(-back).starts_with('-') && near(-back).contains('r'));
            found.push((if near(-1) == "--" { near(-2) } else { near(-1) }, is_regex));
        }
    }
    found
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !bytes::is_name_byte(byte)).unwrap_or(text.len()))
}

/// With each variable that holds a folder replaced by it, and any other by `*`.
fn expand(pattern: &str, home: &str, values: Values) -> String {
    let pattern = pattern.replace(['\'', '\\'], "");
    let pattern = pattern.trim_start_matches('^');
    let mut pieces = pattern.split('$');
    let first = pieces.next().unwrap_or_default();
    let mut expanded = first.strip_prefix('~').map_or(first.to_owned(), |rest| format!("{home}{rest}"));
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let (name, rest) = match piece.strip_prefix('{') {
            Some(inner) => inner.split_once('}').unwrap_or((inner, "")),
            None => split_name(piece),
        };
        let value = if name == "HOME" { Some(home.to_owned()) } else { values(name) };
        expanded += value.as_deref().filter(|value| value.starts_with('/')).unwrap_or("*");
        expanded += rest;
    }
    expanded
}

fn globs_of(pattern: &str, home: &str, is_regex: bool) -> Vec<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-@ ".contains(c) || c == '.' && !is_regex;
    let mut globs = Vec::new();
    for name in pattern.strip_prefix(home).unwrap_or(pattern).split('/') {
        let plain: Vec<&str> = name.split(|c| !is_plain(c)).collect();
        if plain.iter().any(|part| part.contains(char::is_alphanumeric)) {
            let glob = if is_regex { format!("*{}*", plain.join("*")) } else { plain.join("*") };
            let mut letters: Vec<char> = glob.chars().collect();
            letters.dedup_by(|one, other| *one == '*' && *other == '*');
            globs.push(letters.into_iter().collect());
        }
    }
    globs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_comparing_gives_its_names() {
        let values = |name: &str| (name == "WORK").then(|| "/home/me/jobs".to_owned());
        for (code, expected) in [
            ("case $PWD in\n (~/work/* | */oss) a=1 ;;\n (*) b=(2) ;;\nesac", "work, oss"),
            ("case \"${PWD}/\" in \"$HOME\"/src/api*) : ;; esac", "src/api*"),
            ("[[ $(pwd) == $WORK/* ]]", "jobs"),
            ("local dir=$PWD; [[ $dir =~ client-.+ ]]", "*client-*"),
            ("[ \"${PWD#/srv/www}\" != \"$PWD\" ]", "srv/www"),
            ("switch $PWD\ncase '*/work' \"*/play/*\"\nend", "work, play"),
            ("string match -q -- '*/work/*' $PWD", "work"),
            ("[[ $PWD == $HOME || $PWD != $last || $PWD != ${VIRTUAL_ENV:h}* || $PWD/.nvmrc == lts ]]", ""),
        ] {
            let found: Vec<String> =
                compared_in(code.as_bytes(), "/home/me", &values).iter().map(|it| it.join("/")).collect();
            assert_eq!(found.join(", "), expected, "{code}");
        }
    }
}
