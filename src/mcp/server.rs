//! The local servers in a config file.

use std::path::Path;

use super::syntax::{Member, Node, Table, Value};

/// What a wrapped server's arguments start with.
pub const PREFIX: [&str; 3] = ["run", "--tools", "--"];

/// A server that the client starts as a program.
pub struct Server<'a> {
    pub name: &'a str,
    /// The project that it is for, in a file that has servers for several.
    pub project: Option<&'a str>,
    /// The table with its command and its arguments.
    pub table: &'a Table,
    pub command: &'a Member,
}

/// Those in the tables that `paths` lead to, in the file's order.
pub fn find<'a>(root: &'a Node, paths: &[&[&str]]) -> Vec<Server<'a>> {
    let mut servers = Vec::new();
    for path in paths {
        collect(root, path, None, &mut servers);
    }
    servers.sort_by_key(|server| server.command.node.span.start);
    servers.dedup_by_key(|server| server.command.node.span.start);
    servers
}

fn collect<'a>(node: &'a Node, path: &[&str], project: Option<&'a str>, servers: &mut Vec<Server<'a>>) {
    for member in node.table().iter().flat_map(|table| &table.members) {
        match path {
            [] => servers.extend(Server::of(member, project)),
            ["*", rest @ ..] => collect(&member.node, rest, Some(&member.key), servers),
            [key, rest @ ..] if *key == member.key => collect(&member.node, rest, project, servers),
            _ => {}
        }
    }
}

impl<'a> Server<'a> {
    fn of(entry: &'a Member, project: Option<&'a str>) -> Option<Self> {
        let mut table = entry.node.table()?;
        let mut command = table.member("command")?;
        // Zed's earlier form.
        if let Some(inner) = command.node.table() {
            (table, command) = (inner, inner.member("path")?);
        }
        let is_remote =
            table.get("type").and_then(Node::text).is_some_and(|kind| kind == "sse" || kind.contains("http"));
        let is_local = !is_remote && command.node.text().is_some_and(|text| !text.is_empty());
        is_local.then_some(Self { name: &entry.key, project, table, command })
    }

    /// What the client starts.
    pub fn program(&self) -> &'a str {
        self.command.node.text().unwrap_or_default()
    }

    pub fn arguments(&self) -> &'a [Node] {
        match self.table.get("args").map(|node| &node.value) {
            Some(Value::List(arguments)) => arguments,
            _ => &[],
        }
    }

    pub fn is_wrapped(&self) -> bool {
        let is_envrig = Path::new(self.program()).file_stem().is_some_and(|name| name == "envrig");
        is_envrig && self.arguments().iter().any(|argument| argument.text() == Some("run")) || self.has_our_prefix()
    }

    /// Whether it is wrapped as `wrap` does it, with no options of the user's.
    pub fn has_our_prefix(&self) -> bool {
        let words = self.arguments().iter().map(Node::text);
        let name = Path::new(self.program()).file_name().unwrap_or_default().to_string_lossy();
        name.contains("envrig") && words.take(PREFIX.len()).eq(PREFIX.map(Some)) && self.inner_at().is_some()
    }

    /// Where a wrapped server's own command is among the arguments.
    pub fn inner_at(&self) -> Option<usize> {
        let at = self.arguments().iter().position(|argument| argument.text() == Some("--"))? + 1;
        self.arguments().get(at)?.text().map(|_| at)
    }

    /// The server's own command, wrapped or not.
    pub fn own_command(&self) -> &'a str {
        let inner = self.inner_at().filter(|_| self.is_wrapped()).and_then(|at| self.arguments()[at].text());
        inner.unwrap_or(self.program())
    }

    /// Whether that is a whole command line, which some clients split, and which may hold a token.
    pub fn is_a_command_line(&self) -> bool {
        let command = self.own_command();
        let is_a_path = Path::new(command).is_file() || command.starts_with("${") && !self.arguments().is_empty();
        command.contains([' ', '\t', '\n', '=']) && !is_a_path
    }

    /// A variable of its `env` block.
    pub fn variable(&self, name: &str) -> Option<&'a str> {
        self.table.get("env")?.table()?.get(name)?.text()
    }

    /// Why it cannot be wrapped, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        if self.table.get("args").is_some_and(|node| !matches!(node.value, Value::List(_))) {
            return Some("its `args` is not a list");
        }
        if self.table.get("sandboxEnabled").is_some_and(|node| matches!(node.value, Value::True)) {
            return Some("its sandbox would keep envrig from your start-up files");
        }
        self.is_a_command_line().then_some("its `command` is no file's name. Put the arguments in `args`")
    }
}
