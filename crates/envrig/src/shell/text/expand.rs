//! What a word of shell text may stand for, roughly. It errs towards too many readings.

use bstr::ByteSlice;

use super::UNKNOWN;
use crate::model::bytes;
use crate::shell::Bytes;

/// How many readings of one word are followed, and how long one may be.
const MOST_READINGS: usize = 32;
const LONGEST: usize = 4096;
const DEEPEST: usize = 8;

/// What a variable may hold. An empty list stands for one that is not set.
pub(crate) type Values<'a> = &'a dyn Fn(&[u8]) -> Vec<Bytes>;

/// Fills in `~`, variables and `{one,two}`. What is not known becomes [`UNKNOWN`].
pub(crate) fn word(word: &[u8], values: Values) -> Vec<Bytes> {
    let is_plain = word.len() <= LONGEST && !word.iter().any(|byte| matches!(byte, b'~' | b'$' | b'{'));
    if is_plain { vec![word.to_vec()] } else { expand(word, values, 0) }
}

fn expand(mut rest: &[u8], values: Values, depth: usize) -> Vec<Bytes> {
    if depth > DEEPEST || rest.len() > LONGEST {
        return vec![vec![UNKNOWN]];
    }
    let mut readings = vec![Vec::new()];
    let mut may_be_home = true;
    while let Some(&byte) = rest.first() {
        let (length, options) = match byte {
            b'~' if may_be_home => {
                let name = name_at(&rest[1..]);
                (1 + name.len(), or_unknown(values(if name.is_empty() { b"HOME" } else { name })))
            }
            b'$' if rest.starts_with(b"${") => {
                let inside = inside_braces(&rest[1..]);
                (inside.len() + 3, with_operator(inside, values, depth))
            }
            b'$' => variable(rest, values),
            b'{' if inside_braces(rest).contains(&b',') => {
                let inside = inside_braces(rest);
                let choices = split_choices(inside).into_iter();
                (inside.len() + 2, choices.flat_map(|choice| expand(choice, values, depth + 1)).collect())
            }
            _ => {
                let length = 1 + rest[1..].find_byteset("~${").unwrap_or(rest.len() - 1);
                (length, vec![rest[..length].to_vec()])
            }
        };
        if let [option] = &options[..] {
            readings.iter_mut().for_each(|reading: &mut Bytes| reading.extend(option));
        } else {
            let joined = readings.iter().flat_map(|start| options.iter().map(move |it| [&start[..], it].concat()));
            readings = joined.take(MOST_READINGS).collect();
        }
        readings.retain(|reading| reading.len() <= LONGEST);
        may_be_home = matches!(rest.get(length - 1), Some(b'=' | b':'));
        rest = rest.get(length..).unwrap_or_default();
    }
    readings
}

fn name_at(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|byte| bytes::is_name_byte(**byte)).count()]
}

fn or_unknown(options: Vec<Bytes>) -> Vec<Bytes> {
    if options.is_empty() { vec![vec![UNKNOWN]] } else { options }
}

/// `$name`, with a subscript or not. Returns its length too.
fn variable(text: &[u8], values: Values) -> (usize, Vec<Bytes>) {
    // How nu, PowerShell and Elvish spell an exported variable.
    let start = ["$env.", "$env:", "$E:", "$$"].iter().find(|it| text.starts_with_str(it)).map_or(1, |it| it.len());
    let name = if text[start..].starts_with(b"@") { &b"@"[..] } else { name_at(&text[start..]) };
    let end = start + name.len();
    let subscript = text[end..].find_byte(b']').filter(|_| text[end..].starts_with(b"[")).map_or(0, |at| at + 1);
    (end + subscript, or_unknown(if text.starts_with(b"$$") { Vec::new() } else { values(name) }))
}

/// What stands between `${` and `}`.
fn with_operator(inside: &[u8], values: Values, depth: usize) -> Vec<Bytes> {
    // zsh's flags.
    let (flags, inside) = inside.split_once_str(")").filter(|_| inside.starts_with(b"(")).unwrap_or((b"", inside));
    let inside = inside.trim_start_with(|c| "^=~".contains(c));
    let (mut known, mut operator) = if inside.starts_with(b"${") {
        let inner = inside_braces(&inside[1..]);
        (expand(&[b"${", inner, b"}"].concat(), values, depth + 1), inside.get(inner.len() + 3..).unwrap_or_default())
    } else {
        let name = if inside.starts_with(b"@") { &b"@"[..] } else { name_at(inside) };
        (values(name), &inside[name.len()..])
    };
    if flags.contains(&b's') {
        known = known.iter().flat_map(|value| value.split_str(":")).take(MOST_READINGS).map(Vec::from).collect();
    }
    if operator.starts_with(b"[") {
        operator = operator.split_once_str("]").unwrap_or_default().1;
    }
    match operator.strip_prefix(b":").unwrap_or(operator) {
        [b'-' | b'=', default @ ..] => {
            known.retain(|value| !value.is_empty() && *value != [UNKNOWN]);
            known.extend(expand(default, values, depth + 1));
            known
        }
        [b'+', alternative @ ..] => expand(alternative, values, depth + 1),
        rest if rest == b"%/*" || rest.split_str(":").any(|modifier| modifier == b"h") => {
            let folder = |value: Bytes| value.rsplit_once_str("/").map_or(vec![UNKNOWN], |(folder, _)| folder.to_vec());
            or_unknown(known.into_iter().map(folder).collect())
        }
        _ => or_unknown(known),
    }
}

/// For text that starts with `{`.
fn inside_braces(text: &[u8]) -> &[u8] {
    let mut depth = 0;
    let end = text.iter().position(|&byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    &text[1..end.unwrap_or(text.len())]
}

fn split_choices(inside: &[u8]) -> Vec<&[u8]> {
    let mut depth = 0;
    let is_a_border = |&byte: &u8| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0 && byte == b','
    };
    inside.split(is_a_border).take(MOST_READINGS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_readings() {
        let values = |name: &[u8]| match name {
            b"HOME" => vec![b"/h".to_vec()],
            b"file" => vec![b"/a/b".to_vec(), b"/c/d".to_vec()],
            _ => Vec::new(),
        };
        for (text, wanted) in [
            ("~/.{a,b{1,2}}rc", "/h/.arc /h/.b1rc /h/.b2rc"),
            ("${none:-$HOME/x}/*.sh", "/h/x/*.sh"),
            ("${file%/*}/v", "/a/v /c/v"),
            ("${${file:A}:h}", "/a /c"),
            ("A=~/bin:$none/bin", "A=/h/bin:?/bin"),
            ("$file[1]", "/a/b /c/d"),
            ("$env.HOME/a~b", "/h/a~b"),
            ("${", "?"),
        ] {
            assert_eq!(word(text.as_bytes(), &values).join(&b' ').replace([UNKNOWN], "?").as_bstr(), wanted, "{text}");
        }
    }
}
