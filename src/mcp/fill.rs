//! References such as `${TOKEN}` in a server's `env` block, which a client that lacks the variable cannot fill in.
//!
//! Such a client leaves the reference as it is, drops it, or puts its default there. So `wrap` notes where each one is,
//! and `run --fill` mends the value that the client gives. The text around a reference may be a secret, and arguments
//! are public, so the note has only its length: `AUTH=Bearer ${TOKEN}` is noted as `AUTH=7+TOKEN`.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Fill {
    pub name: String,
    /// Without parts, the variable is handed on if the launch lacks it.
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    /// This many bytes of other text.
    Text(usize),
    /// A variable, and the length of its default.
    Reference(String, usize),
}

/// A reference at the start of some text.
struct Reference<'a> {
    name: &'a str,
    default: Option<&'a str>,
    length: usize,
}

pub fn is_a_name(word: &str) -> bool {
    !word.is_empty() && name_at(word) == word
}

fn name_at(text: &str) -> &str {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '_');
    if text.starts_with(|it: char| it.is_ascii_digit()) { "" } else { &text[..text.len() - rest.len()] }
}

fn reference_at(text: &str, reads_bare_names: bool) -> Option<Reference<'_>> {
    let bare = [("$", ""), ("%", "%")].into_iter().take(usize::from(reads_bare_names) * (1 + cfg!(windows) as usize));
    for (open, close) in [("${env:", "}"), ("{env:", "}"), ("${", "}")].into_iter().chain(bare) {
        let Some(rest) = text.strip_prefix(open) else { continue };
        let (name, after) = rest.split_at(name_at(rest).len());
        let default = after.strip_prefix(":-").filter(|_| close == "}").and_then(|it| Some(it.split_once('}')?.0));
        // `${workspaceFolder}` and its kin are an editor's own.
        let is_camel_case = name.starts_with(|it: char| it.is_lowercase()) && name.contains(char::is_uppercase);
        if !name.is_empty() && (default.is_some() || after.starts_with(close)) && !(open == "${" && is_camel_case) {
            let length = open.len() + name.len() + default.map_or(0, |it| it.len() + 2) + close.len();
            return Some(Reference { name, default, length });
        }
    }
    None
}

impl Fill {
    /// For a variable of an `env` block. `None` if it has no reference, or also has one that only the client knows.
    pub fn of(name: &str, mut value: &str, reads_bare_names: bool) -> Option<Self> {
        let mut parts = Vec::new();
        while let Some(next) = value.chars().next() {
            if let Some(reference) = reference_at(value, reads_bare_names) {
                parts.push(Part::Reference(reference.name.to_owned(), reference.default.map_or(0, str::len)));
                value = &value[reference.length..];
                continue;
            }
            if value.starts_with("${") || value.starts_with("{file:") {
                return None;
            }
            match parts.last_mut() {
                Some(Part::Text(length)) => *length += next.len_utf8(),
                _ => parts.push(Part::Text(next.len_utf8())),
            }
            value = &value[next.len_utf8()..];
        }
        let has_a_reference = parts.iter().any(|part| matches!(part, Part::Reference(..)));
        (has_a_reference && is_a_name(name)).then(|| Self { name: name.to_owned(), parts })
    }

    pub fn if_missing(name: &str) -> Self {
        Self { name: name.to_owned(), parts: Vec::new() }
    }

    /// The variables that it takes from the user's environment.
    pub fn sources(&self) -> Vec<&str> {
        if self.parts.is_empty() {
            return vec![&self.name];
        }
        self.parts
            .iter()
            .filter_map(|part| if let Part::Reference(name, _) = part { Some(&**name) } else { None })
            .collect()
    }

    /// The pieces of the mended value. `None` if nothing is to mend: the client has filled it in, or the config has
    /// been edited since.
    pub fn pieces(&self, launch: &dyn Fn(&str) -> Option<String>) -> Option<Vec<Piece>> {
        let given = launch(&self.name);
        if self.parts.is_empty() {
            return given.is_none().then(|| vec![Piece::gap(&self.name, "", false)]);
        }
        let (mut rest, mut pieces) = (given.as_deref()?, Vec::new());
        for part in &self.parts {
            let (piece, length) = match part {
                Part::Text(length) => (Piece::Text(rest.get(..*length)?.to_owned()), *length),
                Part::Reference(name, default) => {
                    let own = launch(name).filter(|own| *name != self.name && !own.is_empty() && rest.starts_with(own));
                    match (reference_at(rest, true).filter(|it| it.name == name), own) {
                        (Some(it), _) => (
                            Piece::gap(name, it.default.unwrap_or(&rest[..it.length]), it.default.is_some()),
                            it.length,
                        ),
                        (None, Some(own)) => (Piece::Text(own.clone()), own.len()),
                        (None, None) => (Piece::gap(name, rest.get(..*default)?, *default > 0), *default),
                    }
                }
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
        (rest.is_empty() && pieces.iter().any(|piece| matches!(piece, Piece::Gap { .. }))).then_some(pieces)
    }
}

pub enum Piece {
    Text(String),
    /// `otherwise` stands there if the user lacks the variable too.
    Gap {
        source: String,
        otherwise: String,
        is_optional: bool,
    },
}

impl Piece {
    fn gap(source: &str, otherwise: &str, is_optional: bool) -> Self {
        Self::Gap { source: source.to_owned(), otherwise: otherwise.to_owned(), is_optional }
    }
}

impl fmt::Display for Fill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        for (at, part) in self.parts.iter().enumerate() {
            formatter.write_str(if at == 0 { "=" } else { "+" })?;
            match part {
                Part::Text(length) => write!(formatter, "{length}")?,
                Part::Reference(name, 0) => formatter.write_str(name)?,
                Part::Reference(name, default) => write!(formatter, "{name}:{default}")?,
            }
        }
        Ok(())
    }
}

impl FromStr for Fill {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let part = |word: &str| match word.split_once(':').unwrap_or((word, "0")) {
            (name, default) if is_a_name(name) => default.parse().ok().map(|it| Part::Reference(name.to_owned(), it)),
            _ => word.parse().ok().map(Part::Text),
        };
        let (name, parts) = match text.split_once('=') {
            Some((name, shape)) => (name, shape.split('+').map(part).collect()),
            None => (text, Some(Vec::new())),
        };
        let parts = parts.filter(|_| is_a_name(name)).ok_or("it must be NAME, NAME=FROM, or like NAME=7+FROM")?;
        Ok(Self { name: name.to_owned(), parts })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a server gets for `written`, if its client gives `given`. The client has `HOME`, and the user all others.
    fn mended(written: &str, given: &str) -> String {
        let fill: Fill = Fill::of("KEY", written, true).unwrap().to_string().parse().unwrap();
        let launch = |name: &str| match name {
            "KEY" => Some(given.to_owned()),
            "HOME" => Some("/me".to_owned()),
            _ => None,
        };
        let text = |piece: Piece| match piece {
            Piece::Text(text) => text,
            Piece::Gap { source, .. } => format!("<{source}>"),
        };
        fill.pieces(&launch).map_or(given.to_owned(), |pieces| pieces.into_iter().map(text).collect())
    }

    #[test]
    fn what_a_client_has_left_open_is_filled_and_the_rest_stays() {
        for (written, given, wanted) in [
            ("${A}", "${A}", "<A>"),
            ("${env:A}", "", "<A>"),
            ("{env:KEY}", "", "<KEY>"),
            ("$A", "", "<A>"),
            ("${A}", "the client's", "the client's"),
            ("Béarer ${A}", "Béarer ", "Béarer <A>"),
            ("Bearer ${A}", "Bearer own", "Bearer own"),
            ("db://$A:${B}@h", "db://:@h", "db://<A>:<B>@h"),
            ("${HOME}/${A}", "/me/${A}", "/me/<A>"),
            ("${A:-usual}!", "usual!", "<A>!"),
            ("${A:-usual}!", "${A:-usual}!", "<A>!"),
            ("ab${A}", "é", "é<A>"),
            ("a${A}", "é", "é"),
        ] {
            assert_eq!(mended(written, given), wanted, "{written}");
        }
    }

    #[test]
    fn no_other_text_is_noted() {
        assert_eq!(Fill::of("KEY", "me:canary@${HOST:-x}/", false).unwrap().to_string(), "KEY=10+HOST:1+1");
        for value in ["pa$word", "${input:token}", "${workspaceFolder}/${A}", "${{ secrets.A }}", "${", ""] {
            assert_eq!(Fill::of("KEY", value, false), None, "{value}");
        }
    }
}
