//! Wrapping and unwrapping one server, as changes to the file's text.
//!
//! Nothing is kept beside the file, so the text alone must tell how to undo a wrap. The command moves into the list as
//! it was written. A list that was empty gets a space after its `[`, which tells it from a list that was added.

use std::ops::Range;

use super::server::{PREFIX, Server};
use super::syntax::Syntax;

pub struct Edit {
    span: Range<usize>,
    text: String,
}

impl Edit {
    fn insert(at: usize, text: String) -> Self {
        Self { span: at..at, text }
    }

    fn remove(span: Range<usize>) -> Self {
        Self { span, text: String::new() }
    }
}

/// The edits must not overlap.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| edit.span.start);
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        result += &text[done..edit.span.start];
        result += &edit.text;
        done = edit.span.end;
    }
    result + &text[done..]
}

pub fn set_program(server: &Server, program: &str) -> Edit {
    // A JSON string is a TOML string too.
    Edit { span: server.command.node.span.clone(), text: serde_json::Value::from(program).to_string() }
}

pub fn wrap(text: &str, syntax: Syntax, server: &Server, envrig: &str) -> [Edit; 2] {
    let command = &text[server.command.node.span.clone()];
    let words = |separator: &str| PREFIX.map(|word| format!("\"{word}\"{separator}")).concat() + command;
    let arguments = match (server.table.get("args"), server.arguments().first()) {
        (_, Some(first)) => {
            let separator = format!(",{}", line_start(text, first.span.start).unwrap_or(" "));
            Edit::insert(first.span.start, words(&separator) + &separator)
        }
        (Some(empty), None) => Edit::insert(empty.span.start + 1, format!(" {}", words(", "))),
        (None, None) => {
            let (at, lead) = new_member(text, syntax, server);
            Edit::insert(at, format!("{lead}[{}]", words(", ")))
        }
    };
    [set_program(server, envrig), arguments]
}

/// `None` if the server's own command is not marked by `--`.
pub fn unwrap(text: &str, syntax: Syntax, server: &Server) -> Option<[Edit; 2]> {
    let (arguments, at, list) = (server.arguments(), server.inner_at()?, server.table.get("args")?.span.clone());
    let (start, command) = (arguments[0].span.start, arguments[at].span.clone());
    let removed = if let Some(next) = arguments.get(at + 1) {
        start..next.span.start
    } else {
        let (member_at, lead) = new_member(text, syntax, server);
        let is_bare = list.start + 1 == start && command.end + 1 == list.end;
        if is_bare && text.get(member_at..list.start) == Some(&lead) {
            member_at..list.end
        } else if text[command.end..list.end].contains(',') && !text[command.end..list.end].contains(['/', '#']) {
            // A formatter has been here, and left a trailing comma.
            list.start + 1..list.end - 1
        } else {
            start - usize::from(&text[list.start..start] == "[ ")..command.end
        }
    };
    Some([Edit { span: server.command.node.span.clone(), text: text[command].to_owned() }, Edit::remove(removed)])
}

/// Where `args` goes in a server that has none, and the text up to its `[`. It is laid out like the command.
fn new_member(text: &str, syntax: Syntax, server: &Server) -> (usize, String) {
    let (key, value) = (&server.command.key_span, &server.command.node.span);
    let between = &text[key.end..value.start];
    if syntax == Syntax::Json {
        let colon = if between == ":" { ":" } else { ": " };
        return (value.end, format!(",{}\"args\"{colon}", line_start(text, key.start).unwrap_or(" ")));
    }
    // What stands before the key is the indentation, and the first parts of a dotted key.
    let before = |ends: &[char]| &text[text[..key.start].rfind(ends).map_or(0, |at| at + 1)..key.start];
    if server.table.is_inline {
        return (value.end, format!(", {}args{between}", before(&['{', ',', '\n']).trim_start()));
    }
    let rest_of_line = text[value.end..].find(['\r', '\n']).unwrap_or(text.len() - value.end);
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    (value.end + rest_of_line, format!("{line_break}{}args{between}", before(&['\n'])))
}

/// The line break and the indentation before `at`, if it is the first thing on its line.
fn line_start(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    let previous = before.strip_suffix("\r\n").or(before.strip_suffix(['\n', '\r']))?;
    Some(&text[previous.len()..at])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::mcp::{server, syntax};

    const ENVRIG: &str = "/Zoë's \"bin\"\\/envrig";

    fn each(text: &str, syntax: Syntax, edit: impl Fn(&Server) -> [Edit; 2]) -> String {
        let root = syntax::parse(text, syntax).unwrap_or_else(|at| panic!("fault at {at} of {text}"));
        apply(text, server::find(&root, &[&["s"]]).iter().flat_map(edit).collect())
    }

    /// The command line of each server.
    fn lines(text: &str, syntax: Syntax) -> Vec<Vec<String>> {
        let root = syntax::parse(text, syntax).unwrap_or_else(|at| panic!("fault at {at} of {text}"));
        let line = |server: &Server| {
            let arguments = server.arguments().iter().map(|argument| argument.text().unwrap());
            [server.program()].into_iter().chain(arguments).map(str::to_owned).collect()
        };
        server::find(&root, &[&["s"]]).iter().map(line).collect()
    }

    fn check(text: &str, syntax: Syntax) -> String {
        let wrapped = each(text, syntax, |server| wrap(text, syntax, server, ENVRIG));
        let mut wanted = lines(text, syntax);
        assert!(!wanted.is_empty());
        for line in &mut wanted {
            line.splice(..0, [ENVRIG, "run", "--tools", "--"].map(str::to_owned));
        }
        assert_eq!(lines(&wrapped, syntax), wanted);
        assert_eq!(each(&wrapped, syntax, |server| unwrap(&wrapped, syntax, server).unwrap()), text);
        wrapped
    }

    #[test]
    fn new_text_is_laid_out_like_the_old() {
        let wrapped =
            check("{\"s\": {\"a\": {\r\n\t\"command\": \"x\",\r\n\t\"args\": [\r\n\t\t\"y\"\r\n\t]}}}", Syntax::Json);
        assert!(
            wrapped.contains("[\r\n\t\t\"run\",\r\n\t\t\"--tools\",\r\n\t\t\"--\",\r\n\t\t\"x\",\r\n\t\t\"y\"\r\n\t]")
        );
        let wrapped = check("[s.a]\n  command = 'x' # why\n", Syntax::Toml);
        assert!(wrapped.ends_with(" # why\n  args = [\"run\", \"--tools\", \"--\", 'x']\n"), "{wrapped}");
    }

    #[test]
    fn each_form_of_toml_comes_back() {
        for text in [
            "[s.a]\r\ncommand='C:\\x'\r\n[s.a.env]\r\nA='1'\r\n",
            "[s.\"a b\"]\nargs = [ # none\n]\ncommand = \"\"\"x\"\"\"",
            "[s]\na = { command = 'x' }\nb = {args=['y',],command='x'}\nc.command = 'x'\nc.cwd = '/'",
            "s.a.command = 'x'",
            "s = { a.command = 'x', b.command = 'y', b.args = [] }",
        ] {
            check(text, Syntax::Toml);
        }
    }

    #[test]
    fn a_file_that_its_client_has_rewritten_still_unwraps() {
        let text = "{\"s\":{\"a\":{\"args\":[\n\"run\",\n\"--tools\",\n\"--\",\n\"x\",\n],\"command\":\"/envrig\"}}}";
        let unwrapped = each(text, Syntax::Json, |server| unwrap(text, Syntax::Json, server).unwrap());
        assert_eq!(unwrapped, "{\"s\":{\"a\":{\"args\":[],\"command\":\"x\"}}}");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_layout_of_json_comes_back(
            shape in prop::sample::select(vec![
                r#"{~"command"~:~"n\u0070x"~}"#,
                r#"{~"command"~:~"x"~,~}"#,
                r#"{~"command"~:~"x"~,~"args"~:~[~]~}"#,
                r#"{~"args"~:~[~"--"~,~"é"~,~]~,~"command"~:~"x"~}"#,
                r#"{~"command"~:~{~"path"~:~"x"~,~"env"~:~{}~}~}"#,
            ]),
            gaps in prop::collection::vec(prop::sample::select(vec!["", " ", "\n  ", "\r\n\t", " /* a, ] */", "// b,\n"]), 16),
        ) {
            let server: String = shape.split('~').zip(gaps).flat_map(|(token, gap)| [token, gap]).collect();
            check(&format!("{{\"s\": {{\"a\": {server}, \"b\": {server}}}}}"), Syntax::Json);
        }
    }
}
