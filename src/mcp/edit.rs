//! Wrapping and unwrapping one server, as changes to the file's text.
//!
//! Nothing is kept beside the file, so the text alone must tell how to undo a wrap. The command moves into the list as
//! it was written. A list that was empty gets a space after its `[`, which tells it from a list that was added.

use super::server::{PREFIX, Server};
use crate::configs::Edit;
use crate::configs::edit::{comma_after, insert_before, line_break, line_start, quoted, remove_item, start_of};
use crate::configs::syntax::{Node, Syntax};

pub fn set_program(server: &Server, program: &str) -> Edit {
    Edit { span: server.program_node().span.clone(), text: quoted(program) }
}

/// `None`, here and below, for a layout that cannot be edited.
pub fn wrap(text: &str, syntax: Syntax, server: &Server, envrig: &str, options: &[String]) -> Option<Vec<Edit>> {
    let ours = PREFIX.into_iter().chain(options.iter().map(String::as_str)).chain(["--"]);
    let mut words: Vec<String> = ours.map(quoted).collect();
    if server.is_one_list() {
        words.insert(0, quoted(envrig));
        return Some(vec![insert_before(text, server.list()?, server.program_node(), &words)?]);
    }
    let command = &text[server.program_node().span.clone()];
    // YAML lets such a word go without quotes, but not between brackets.
    let needs_quotes = !command.starts_with(['"', '\'']) && command.contains([',', '[', ']', '{', '}']);
    let is_in_brackets = server.list().is_none_or(|list| list.is_inline);
    words.push(if needs_quotes && is_in_brackets { quoted(server.program()) } else { command.to_owned() });
    let is_a_yaml_block = syntax == Syntax::Yaml && !text[..server.program_node().span.start].trim_end().ends_with(':');
    let arguments = match (server.list(), server.arguments().first()) {
        _ if is_a_yaml_block => return None,
        (Some(list), Some(first)) => insert_before(text, list, first, &words)?,
        (Some(empty), None) => Edit::insert(empty.span.start + 1, format!(" {}", words.join(", "))),
        (None, _) => {
            let (at, lead) = new_member(text, syntax, server);
            Edit::insert(at, format!("{lead}[{}]", words.join(", ")))
        }
    };
    Some(vec![set_program(server, envrig), arguments])
}

/// Replaces the options that an earlier `wrap` has written.
pub fn set_options(text: &str, server: &Server, options: &[String]) -> Option<Vec<Edit>> {
    let (list, dashes) = (server.list()?, server.inner_at()? - 1);
    let mut edits = remove_items(text, list, &server.arguments()[PREFIX.len()..dashes])?;
    let words: Vec<String> = options.iter().map(|option| quoted(option)).collect();
    edits.push(insert_before(text, list, &server.arguments()[dashes], &words)?);
    Some(edits)
}

/// `at` is the place of the server's own command among the arguments.
pub fn unwrap(text: &str, syntax: Syntax, server: &Server, at: usize) -> Option<Vec<Edit>> {
    let (list, arguments) = (server.list()?, server.arguments());
    if server.is_one_list() {
        return remove_items(text, list, &list.items()[..=at]);
    }
    let mut edits = if at + 1 < arguments.len() {
        remove_items(text, list, &arguments[..=at])?
    } else {
        remove_all(text, syntax, server, list)?
    };
    edits.push(Edit { span: server.program_node().span.clone(), text: text[arguments[at].span.clone()].to_owned() });
    Some(edits)
}

fn remove_items(text: &str, list: &Node, items: &[Node]) -> Option<Vec<Edit>> {
    let each: Option<Vec<_>> = items.iter().map(|item| remove_item(text, list, item)).collect();
    Some(each?.into_iter().flatten().collect())
}

/// For a server that has no arguments of its own.
fn remove_all(text: &str, syntax: Syntax, server: &Server, list: &Node) -> Option<Vec<Edit>> {
    let (last, others) = list.items().split_last()?;
    let (start, end) = (start_of(text, list, others.first()?)?, last.span.end);
    let mut edits = remove_items(text, list, others)?;
    edits.push(Edit::remove(start_of(text, list, last)?..end));
    if !list.is_inline {
        // YAML has no way to write an empty list with dashes.
        let key_end = server.table.table()?.member("args")?.key_span.end;
        edits.push(Edit::insert(key_end + text[key_end..].find(':')? + 1, " []".to_owned()));
        if text[key_end..start].trim() == ":" {
            edits.push(Edit::remove(text[..start].trim_end().len()..start));
        }
        return Some(edits);
    }
    let gaps = list.items().windows(2).map(|pair| &text[pair[0].span.end..pair[1].span.start]);
    let has_comments = gaps.into_iter().any(|gap| gap.trim() != ",");
    let (before, after) = (&text[list.span.start + 1..start], &text[end..list.span.end - 1]);
    let (member_at, lead) = new_member(text, syntax, server);
    if !has_comments && before.is_empty() && after.is_empty() && text.get(member_at..list.span.start) == Some(&lead) {
        return Some(vec![Edit::remove(member_at..list.span.end)]);
    }
    // A formatter may have been here, and left a trailing comma.
    if !has_comments && before.trim().is_empty() && after.trim() == "," {
        return Some(vec![Edit::remove(list.span.start + 1..list.span.end - 1)]);
    }
    edits.extend(comma_after(text, end).map(|comma| Edit::remove(comma..comma + 1)));
    edits.extend((before == " ").then(|| Edit::remove(start - 1..start)));
    Some(edits)
}

/// Where `args` goes in a server that has none, and the text up to its `[`. It is laid out like the command.
fn new_member(text: &str, syntax: Syntax, server: &Server) -> (usize, String) {
    let (key, value) = (&server.command.key_span, &server.command.node.span);
    let between = &text[key.end..value.start];
    if syntax == Syntax::Json || syntax == Syntax::Yaml && server.table.is_inline {
        let colon = if between == ":" { ":" } else { ": " };
        return (value.end, format!(",{}\"args\"{colon}", line_start(text, key.start).unwrap_or(" ")));
    }
    // What stands before the key is the indentation, and the first parts of a dotted key.
    let before = |ends: &[char]| &text[text[..key.start].rfind(ends).map_or(0, |at| at + 1)..key.start];
    if server.table.is_inline {
        return (value.end, format!(", {}args{between}", before(&['{', ',', '\n']).trim_start()));
    }
    let end_of_line = value.end + text[value.end..].find(['\r', '\n']).unwrap_or(text.len() - value.end);
    let lead = match syntax {
        Syntax::Yaml => format!("{}args: ", before(&['\n']).replace('-', " ")),
        _ => format!("{}args{between}", before(&['\n'])),
    };
    (end_of_line, format!("{}{lead}", line_break(text)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::configs::edit::apply;
    use crate::configs::syntax;
    use crate::mcp::server;

    const ENVRIG: &str = "/Zoë's \"bin\"\\/envrig";

    fn each(text: &str, syntax: Syntax, edit: impl Fn(&Server) -> Option<Vec<Edit>>) -> String {
        let root = syntax::parse(text, syntax).unwrap_or_else(|at| panic!("fault at {at} of {text}"));
        apply(text, server::find(&root, &[&["s"]]).iter().flat_map(|server| edit(server).unwrap()).collect())
    }

    fn unwrapped(text: &str, syntax: Syntax) -> String {
        each(text, syntax, |server| unwrap(text, syntax, server, server.inner_at().unwrap()))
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
        let wrapped = each(text, syntax, |server| wrap(text, syntax, server, ENVRIG, &[]));
        let mut wanted = lines(text, syntax);
        assert!(!wanted.is_empty());
        for line in &mut wanted {
            line.splice(..0, [ENVRIG, "run", "--tools", "--"].map(str::to_owned));
        }
        assert_eq!(lines(&wrapped, syntax), wanted);
        assert_eq!(unwrapped(&wrapped, syntax), text);
        let with_an_option = each(&wrapped, syntax, |server| set_options(&wrapped, server, &["--fill=A".into()]));
        assert!(lines(&with_an_option, syntax).iter().all(|line| line[3] == "--fill=A"));
        assert_eq!(unwrapped(&with_an_option, syntax), text);
        assert_eq!(each(&with_an_option, syntax, |server| set_options(&with_an_option, server, &[])), wrapped);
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
        assert_eq!(unwrapped(text, Syntax::Json), "{\"s\":{\"a\":{\"args\":[],\"command\":\"x\"}}}");
        let text = "s:\n  a:\n    cmd: /envrig\n    args:\n    - run\n    - --tools\n    - --\n    - x\n    b: 1\n";
        assert_eq!(unwrapped(text, Syntax::Yaml), "s:\n  a:\n    cmd: x\n    args: []\n    b: 1\n");
    }

    #[test]
    fn each_form_of_yaml_comes_back() {
        for text in [
            "# Zoë’s\ns:\n  é:\n    cmd: npx # why ✓\n    args:\n    - -y\n    # pinned\n    - 'x'\n    envs: {}\n",
            "s:\r\n  - name: a\r\n    command: \"npx\"   # why\r\n    args: [ -y, x ]\r\n  - command: 'x' # é\r\n",
            "s:\n- args: [] # none\n  command: x\n- {command: x}\n- {command: x, args: [y]}\n- command:\n    x",
            "about: |\n  é ✓\n  text\nmore: >\n  é\ns:\n  a:\n    command: x\n    args:\n      -   \"y\"  # why\n",
        ] {
            check(text, Syntax::Yaml);
        }
    }

    #[test]
    fn unwrap_keeps_every_comment() {
        let text =
            r#"{"s": {"a": {"command": "envrig", "args": ["run", /* 1 */ "--tools" /* 2, */, "--", "x" /* 3 */,]}}}"#;
        assert_eq!(
            unwrapped(text, Syntax::Json),
            r#"{"s": {"a": {"command": "x", "args": [/* 1 */ /* 2, */ /* 3 */]}}}"#
        );
        let text = "[s.a]\ncommand = 'envrig'\nargs = ['run', # 1\n'--tools', '--', 'x', # 2\n'y']";
        assert_eq!(unwrapped(text, Syntax::Toml), "[s.a]\ncommand = 'x'\nargs = [# 1\n# 2\n'y']");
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
                r#"{~"command"~:~[~"x"~,~"y"~]~}"#,
                r#"{~"command"~:~{~"path"~:~"x"~,~"env"~:~{}~}~}"#,
            ]),
            gaps in prop::collection::vec(prop::sample::select(vec!["", " ", "\n  ", "\r\n\t", " /* a, ] */", "// b,\n"]), 16),
        ) {
            let server: String = shape.split('~').zip(gaps).flat_map(|(token, gap)| [token, gap]).collect();
            check(&format!("{{\"s\": {{\"a\": {server}, \"b\": {server}}}}}"), Syntax::Json);
        }
    }
}
