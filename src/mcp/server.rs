//! The local servers in a config file.

use std::path::Path;

use crate::configs::syntax::{Member, Node, Table, Value};

/// What a wrapped server's arguments start with. The options of [`options`](super::options) and `--` follow.
pub const PREFIX: [&str; 2] = ["run", "--tools"];

/// A member of a table of servers.
pub struct Entry<'a> {
    pub name: &'a str,
    /// The project that it is for, in a file that has servers for several.
    pub project: Option<&'a str>,
    pub node: &'a Node,
}

/// A server that the client starts as a program.
pub struct Server<'a> {
    pub name: &'a str,
    pub project: Option<&'a str>,
    entry: &'a Node,
    /// The table with its command and its arguments.
    pub table: &'a Node,
    /// Its value is the program, or a list of that and the arguments.
    pub command: &'a Member,
}

/// The members of the tables that `paths` lead to.
pub fn entries<'a>(root: &'a Node, paths: &[&[&str]]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for path in paths {
        collect(root, path, None, &mut entries);
    }
    entries
}

fn collect<'a>(node: &'a Node, path: &[&str], project: Option<&'a str>, entries: &mut Vec<Entry<'a>>) {
    if path.is_empty() {
        let name = |node: &'a Node| node.get("name").and_then(Node::text).unwrap_or_default();
        entries.extend(node.items().iter().map(|node| Entry { name: name(node), project, node }));
    }
    for member in node.members() {
        match path {
            [] => entries.push(Entry { name: &member.key, project, node: &member.node }),
            ["*", rest @ ..] => collect(&member.node, rest, Some(&member.key), entries),
            [key, rest @ ..] if *key == member.key => collect(&member.node, rest, project, entries),
            _ => {}
        }
    }
}

/// The local servers among those, in the file's order.
pub fn find<'a>(root: &'a Node, paths: &[&[&str]]) -> Vec<Server<'a>> {
    let mut servers: Vec<Server> = entries(root, paths).iter().filter_map(Server::of).collect();
    servers.sort_by_key(|server| server.command.node.span.start);
    servers.dedup_by_key(|server| server.command.node.span.start);
    servers
}

/// Whether the client reaches it over the network.
pub fn has_a_network_type(entry: &Node) -> bool {
    entry
        .get("type")
        .and_then(Node::text)
        .is_some_and(|kind| ["sse", "remote"].contains(&kind) || kind.contains("http"))
}

impl<'a> Server<'a> {
    pub fn of(&Entry { name, project, node: entry }: &Entry<'a>) -> Option<Self> {
        let (mut table, members) = (entry, entry.table()?);
        let mut command = members.member("command").or(members.member("cmd"))?;
        // Zed's earlier form.
        if let Some(inner) = command.node.table() {
            (table, command) = (&command.node, inner.member("path")?);
        }
        let server = Self { name, project, entry, table, command };
        (!has_a_network_type(entry) && !server.program().is_empty()).then_some(server)
    }

    /// Whether the program and its arguments are one list.
    pub fn is_one_list(&self) -> bool {
        matches!(self.command.node.value, Value::List(_))
    }

    pub fn program_node(&self) -> &'a Node {
        self.command.node.items().first().unwrap_or(&self.command.node)
    }

    /// What the client starts.
    pub fn program(&self) -> &'a str {
        self.program_node().text().unwrap_or_default()
    }

    /// The list that has the arguments.
    pub fn list(&self) -> Option<&'a Node> {
        if self.is_one_list() { Some(&self.command.node) } else { self.table.get("args") }
    }

    pub fn arguments(&self) -> &'a [Node] {
        self.list().and_then(|list| list.items().get(usize::from(self.is_one_list())..)).unwrap_or_default()
    }

    fn words(&self) -> Vec<&'a str> {
        self.arguments().iter().map(|argument| argument.text().unwrap_or_default()).collect()
    }

    pub fn is_wrapped(&self) -> bool {
        let is_envrig = Path::new(self.program()).file_stem().is_some_and(|name| name == "envrig");
        is_envrig && self.words().contains(&"run") || self.our_options().is_some()
    }

    /// The options after [`PREFIX`], if it is wrapped as `wrap` does it, with none of the user's.
    pub fn our_options(&self) -> Option<Vec<&'a str>> {
        Path::new(self.program()).file_name().filter(|name| name.to_string_lossy().contains("envrig"))?;
        let words = self.words();
        let rest = words.strip_prefix(&PREFIX)?;
        let count = rest.iter().take_while(|word| super::options::is_ours(word)).count();
        matches!(rest[count..], ["--", command, ..] if !command.is_empty()).then(|| rest[..count].to_vec())
    }

    /// Where a wrapped server's own command is among the arguments.
    pub fn inner_at(&self) -> Option<usize> {
        match self.our_options() {
            Some(options) => Some(PREFIX.len() + options.len() + 1),
            None if self.is_wrapped() => crate::cli::place_of_the_command(&self.words()),
            None => None,
        }
    }

    /// The server's own command, wrapped or not.
    pub fn own_command(&self) -> &'a str {
        self.inner_at().and_then(|at| self.arguments()[at].text()).unwrap_or(self.program())
    }

    /// Whether that is a whole command line, which some clients split, and which may hold a token.
    pub fn is_a_command_line(&self) -> bool {
        let command = self.own_command();
        let is_a_path = || Path::new(command).is_file() || command.starts_with("${") && !self.arguments().is_empty();
        command.contains([' ', '\t', '\n', '=']) && !is_a_path()
    }

    /// Its `env` block.
    pub fn variables(&self) -> Option<&'a Table> {
        ["env", "environment", "envs"].iter().find_map(|key| self.table.get(key)?.table())
    }

    pub fn pinned_path(&self) -> Option<&'a str> {
        let is_path = |name: &str| name == "PATH" || cfg!(windows) && name.eq_ignore_ascii_case("PATH");
        self.variables()?.members.iter().rfind(|member| is_path(&member.key))?.node.text()
    }

    pub fn is_on_another_host(&self) -> bool {
        let place = |key: &str| self.entry.get(key).and_then(Node::text);
        self.is_set("remote")
            || place("environment_id").or(place("experimental_environment")).is_some_and(|place| place != "local")
    }

    fn is_set(&self, key: &str) -> bool {
        self.entry.get(key).is_some_and(|node| matches!(node.value, Value::True))
    }

    /// Why it cannot be wrapped, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        if self.is_on_another_host() {
            Some("it starts on another host")
        } else if self.is_set("sandboxEnabled") {
            Some("its sandbox would keep envrig from your start-up files")
        } else if self.entry.is_shared {
            Some("a YAML anchor or tag ties it to other parts of the file")
        } else if self.list().is_some_and(|node| !matches!(node.value, Value::List(_))) {
            Some("its `args` is not a list")
        } else {
            self.is_a_command_line().then_some("its `command` is no file's name. Put the arguments in `args`")
        }
    }
}
