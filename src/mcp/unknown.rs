//! Servers in a form that envrig cannot read. A file that has one must not pass for a file without servers.

use std::collections::HashSet;

use super::server::{self, Entry, Server};
use crate::configs::syntax::Node;

/// The keys of an entry that starts no program of its own, such as one that an extension provides.
const DESCRIPTIONS: &[&str] =
    &["name", "display_name", "description", "type", "source", "uses", "available_tools", "timeout"];

/// Where the first such server is in the text.
pub fn first(root: &Node, paths: &[&[&str]]) -> Option<usize> {
    let entries = server::entries(root, paths);
    let is_known = |entry: &&Entry| Server::of(entry).is_some() || is_remote(entry.node);
    let known: HashSet<*const Node> = entries.iter().filter(is_known).map(|it| std::ptr::from_ref(it.node)).collect();
    let mut others = entries.iter().filter(|entry| !known.contains(&std::ptr::from_ref(entry.node)));
    let in_a_table = others.find_map(|entry| says_more(entry).or_else(|| command_in(entry.node, true, &known)));
    in_a_table.or_else(|| command_in(root, false, &known))
}

fn is_remote(entry: &Node) -> bool {
    let is_an_address = |key: &str| key == "uri" || key.to_ascii_lowercase().ends_with("url");
    server::has_a_network_type(entry) || entry.members().iter().any(|member| is_an_address(&member.key))
}

/// Whether the entry has more than switches, settings and a description.
fn says_more(entry: &Entry) -> Option<usize> {
    let has_words = |node: &Node| node.text().is_some() || !node.items().is_empty() || node.is_shared;
    if entry.node.text().is_some() {
        return Some(entry.node.span.start);
    }
    let mut members = entry.node.members().iter().filter(|member| !DESCRIPTIONS.contains(&member.key.as_str()));
    members.find(|member| has_words(&member.node)).map(|member| member.key_span.start)
}

/// A command below a key that speaks of MCP.
fn command_in(node: &Node, is_about_mcp: bool, known: &HashSet<*const Node>) -> Option<usize> {
    if known.contains(&std::ptr::from_ref(node)) {
        return None;
    }
    // VS Code's `inputs` name commands of the editor.
    for member in node.members().iter().filter(|member| member.key != "inputs") {
        if is_about_mcp && ["command", "cmd"].contains(&member.key.as_str()) {
            return Some(member.key_span.start);
        }
        let names_mcp = member.key.to_ascii_lowercase().contains("mcp") && !member.key.contains(['/', '\\']);
        if let Some(at) = command_in(&member.node, is_about_mcp || names_mcp, known) {
            return Some(at);
        }
    }
    node.items().iter().find_map(|item| command_in(item, is_about_mcp, known))
}
