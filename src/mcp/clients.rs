//! The MCP clients that envrig knows, and where each keeps the user's servers.

use std::fs;
use std::path::{Path, PathBuf};

use Base::*;
use envrig::Environment;

pub struct Client {
    pub name: &'static str,
    /// Each that exists is read. A `*` stands for any one name.
    files: &'static [(Base, &'static str)],
    /// The keys that lead to a table of servers. A `*` stands for any one key.
    pub tables: &'static [&'static [&'static str]],
}

/// The folder that a file's path starts at.
#[derive(Clone, Copy)]
enum Base {
    Home,
    /// `~/Library/Application Support`, `%APPDATA%`, or `$XDG_CONFIG_HOME`.
    AppData,
    /// `%APPDATA%`, or `$XDG_CONFIG_HOME`, on macOS too.
    Config,
    /// Only where this variable is set.
    Variable(&'static str),
}

pub const CLIENTS: &[Client] = &[
    Client {
        name: "Claude Desktop",
        files: &[
            (AppData, "Claude/claude_desktop_config.json"),
            // Installed from the Microsoft Store, it has a private `%APPDATA%`.
            (
                Variable("LOCALAPPDATA"),
                "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json",
            ),
        ],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Claude Code",
        files: &[(Home, ".claude.json"), (Variable("CLAUDE_CONFIG_DIR"), ".claude.json")],
        tables: &[&["mcpServers"], &["projects", "*", "mcpServers"]],
    },
    Client { name: "Cursor", files: &[(Home, ".cursor/mcp.json")], tables: &[&["mcpServers"]] },
    Client {
        name: "VS Code",
        files: &[
            (AppData, "Code/User/mcp.json"),
            (AppData, "Code/User/profiles/*/mcp.json"),
            (AppData, "Code/User/settings.json"),
            (AppData, "Code - Insiders/User/mcp.json"),
            (AppData, "Code - Insiders/User/profiles/*/mcp.json"),
        ],
        tables: &[&["servers"], &["mcp", "servers"]],
    },
    Client { name: "Zed", files: &[(Config, "zed/settings.json")], tables: &[&["context_servers"]] },
    Client {
        name: "Windsurf",
        files: &[(Home, ".codeium/windsurf/mcp_config.json"), (Config, "devin/mcp_config.json")],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Gemini CLI",
        files: &[(Home, ".gemini/settings.json"), (Variable("GEMINI_CLI_HOME"), ".gemini/settings.json")],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Codex",
        files: &[(Home, ".codex/config.toml"), (Variable("CODEX_HOME"), "config.toml")],
        tables: &[&["mcp_servers"]],
    },
];

/// Each config file that exists, once. `terminal` has the variables by which start-up files move them.
pub fn find(terminal: &Environment, home: &Path) -> Vec<(&'static Client, PathBuf)> {
    let (mut found, mut seen) = (Vec::new(), Vec::new());
    for client in CLIENTS {
        for &(base, pattern) in client.files {
            for file in base.folders(terminal, home).iter().flat_map(|folder| matching(folder, pattern)) {
                if let Ok(real) = fs::canonicalize(&file)
                    && !seen.contains(&real)
                {
                    seen.push(real);
                    found.push((client, file));
                }
            }
        }
    }
    found
}

impl Base {
    /// A client that starts from a dock does not see what the start-up files set, so the usual folder counts too.
    fn folders(self, terminal: &Environment, home: &Path) -> Vec<PathBuf> {
        let named = |name: &str| terminal.get(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let (moved, usual) = match self {
            Home => (None, Some(home.to_owned())),
            Variable(name) => (named(name), None),
            AppData | Config if cfg!(windows) => (named("APPDATA"), Some(home.join("AppData").join("Roaming"))),
            AppData if cfg!(target_os = "macos") => (None, Some(home.join("Library/Application Support"))),
            AppData | Config => (named("XDG_CONFIG_HOME"), Some(home.join(".config"))),
        };
        moved.into_iter().chain(usual).collect()
    }
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    for part in pattern.split('/') {
        if part == "*" {
            let entries = paths.iter().flat_map(fs::read_dir).flatten().flatten();
            paths = entries.map(|entry| entry.path()).collect();
            paths.sort();
        } else {
            paths = paths.iter().map(|path| path.join(part)).collect();
        }
    }
    paths
}

/// The table of clients, for the manual.
#[cfg(all(test, unix))]
pub fn reference() -> String {
    let mut table = "| client | files |\n|---|---|\n".to_owned();
    for client in CLIENTS {
        let file = |&(base, path): &(Base, &str)| match base {
            Home => format!("`~/{path}`"),
            AppData => format!("`APP_DATA/{path}`"),
            Config => format!("`CONFIG/{path}`"),
            Variable(name) => format!("`${name}/{path}`"),
        };
        table += &format!("| {} | {} |\n", client.name, client.files.iter().map(file).collect::<Vec<_>>().join(", "));
    }
    table
}
