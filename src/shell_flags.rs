//! envrig in the place of a shell: `envrig -lc LINE`, `envrig -eu -o pipefail -c LINE NAME ARG`.

use std::ffi::OsString;

/// Every line has the state of an interactive login shell, and reads no start-up file.
const WITHOUT_EFFECT: [&str; 6] = ["--login", "--interactive", "--noprofile", "--norc", "--no-rcs", "--no-config"];

pub struct ShellCall<'a> {
    /// Names for `set -o`.
    pub options: Vec<String>,
    pub line: &'a OsString,
    pub arguments: &'a [OsString],
}

/// `None` unless `words` are flags that a shell takes, `-c` among them, and then a line.
pub fn read(mut words: &[OsString]) -> Option<ShellCall<'_>> {
    let (mut options, mut has_c) = (Vec::new(), false);
    while let [word, rest @ ..] = words {
        let letters = word.to_str().and_then(|word| word.strip_prefix('-')).filter(|_| !rest.is_empty());
        match letters {
            Some("-") => {
                words = rest;
                break;
            }
            Some(_) if WITHOUT_EFFECT.iter().any(|flag| word == flag) => words = rest,
            Some(letters) if !letters.is_empty() && letters.chars().all(|letter| "aceilouvx".contains(letter)) => {
                words = rest;
                for letter in letters.chars() {
                    has_c |= letter == 'c';
                    options.push(match letter {
                        'a' => "allexport".into(),
                        'e' => "errexit".into(),
                        'u' => "nounset".into(),
                        'v' => "verbose".into(),
                        'x' => "xtrace".into(),
                        'o' => words.split_off_first()?.to_str()?.into(),
                        _ => continue,
                    });
                }
            }
            _ => break,
        }
    }
    let (line, arguments) = words.split_first().filter(|_| has_c)?;
    Some(ShellCall { options, line, arguments })
}
