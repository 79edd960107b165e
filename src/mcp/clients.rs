//! The MCP clients that envrig knows, and where each keeps the user's servers.

use std::fs;
use std::path::{Path, PathBuf};

use Base::*;

use crate::configs::User;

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
    /// `$XDG_CONFIG_HOME`, on every system.
    Xdg,
    /// The current folder, and those above it in its repository.
    Project,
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
        files: &[(Home, ".claude.json"), (Variable("CLAUDE_CONFIG_DIR"), ".claude.json"), (Project, ".mcp.json")],
        tables: &[&["mcpServers"], &["projects", "*", "mcpServers"]],
    },
    Client {
        name: "Cursor",
        files: &[(Home, ".cursor/mcp.json"), (Project, ".cursor/mcp.json")],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "VS Code",
        files: &[
            (AppData, "Code/User/mcp.json"),
            (AppData, "Code/User/profiles/*/mcp.json"),
            (AppData, "Code/User/settings.json"),
            (AppData, "Code - Insiders/User/mcp.json"),
            (AppData, "Code - Insiders/User/profiles/*/mcp.json"),
            (Project, ".vscode/mcp.json"),
        ],
        tables: &[&["servers"], &["mcp", "servers"]],
    },
    Client {
        name: "Zed",
        files: &[(Config, "zed/settings.json"), (Project, ".zed/settings.json")],
        tables: &[&["context_servers"]],
    },
    Client {
        name: "Windsurf",
        files: &[(Home, ".codeium/windsurf/mcp_config.json"), (Config, "devin/mcp_config.json")],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Gemini CLI",
        files: &[
            (Home, ".gemini/settings.json"),
            (Variable("GEMINI_CLI_HOME"), ".gemini/settings.json"),
            (Project, ".gemini/settings.json"),
        ],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Codex",
        files: &[
            (Home, ".codex/config.toml"),
            (Variable("CODEX_HOME"), "config.toml"),
            (Project, ".codex/config.toml"),
        ],
        tables: &[&["mcp_servers"]],
    },
    Client {
        name: "opencode",
        files: &[
            (Xdg, "opencode/opencode.json"),
            (Xdg, "opencode/opencode.jsonc"),
            (Project, "opencode.json"),
            (Project, "opencode.jsonc"),
        ],
        tables: &[&["mcp"]],
    },
    Client {
        name: "Copilot CLI",
        files: &[(Home, ".copilot/mcp-config.json"), (Variable("COPILOT_HOME"), "mcp-config.json")],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Cline",
        files: &[
            (AppData, "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
            (Home, ".cline/data/settings/cline_mcp_settings.json"),
        ],
        tables: &[&["mcpServers"]],
    },
    Client {
        name: "Kiro",
        files: &[(Home, ".kiro/settings/mcp.json"), (Project, ".kiro/settings/mcp.json")],
        tables: &[&["mcpServers"]],
    },
    Client { name: "Antigravity", files: &[(Home, ".gemini/antigravity/mcp_config.json")], tables: &[&["mcpServers"]] },
    Client { name: "LM Studio", files: &[(Home, ".lmstudio/mcp.json")], tables: &[&["mcpServers"]] },
    Client {
        name: "Amp",
        files: &[(Config, "amp/settings.json"), (Project, ".amp/settings.json")],
        tables: &[&["amp.mcpServers"]],
    },
    Client {
        name: "Goose",
        files: &[(Xdg, "goose/config.yaml"), (Variable("APPDATA"), "Block/goose/config/config.yaml")],
        tables: &[&["extensions"]],
    },
    Client { name: "Continue", files: &[(Home, ".continue/config.yaml")], tables: &[&["mcpServers"]] },
];

pub struct Located {
    pub client: Option<&'static Client>,
    pub path: PathBuf,
    pub is_in_project: bool,
}

impl Located {
    /// A file that the user has named. Its client is the one that has a file by that name.
    pub fn named(path: PathBuf) -> Self {
        let whole = std::path::absolute(&path).unwrap_or_default();
        let has_it = |(base, name): &(Base, &str)| !matches!(base, Variable(_)) && whole.ends_with(name);
        Self { client: CLIENTS.iter().find(|client| client.files.iter().any(has_it)), path, is_in_project: false }
    }

    /// Whether its client takes `$NAME` for a reference. To the others that is text, and may be part of a password.
    pub fn reads_bare_names(&self) -> bool {
        self.client.is_some_and(|client| ["Gemini CLI", "Copilot CLI"].contains(&client.name))
    }
}

/// Each config file that exists, once: the user's, and then those of the project that `folder` is in.
pub fn find(user: &User, folder: Option<&Path>) -> Vec<Located> {
    let project = folder.map(|folder| project_folders(folder, &user.home)).unwrap_or_default();
    let mut places: Vec<_> =
        CLIENTS.iter().flat_map(|client| client.files.iter().map(move |it| (client, it))).collect();
    places.sort_by_key(|(_, (base, _))| matches!(base, Project));
    let (mut found, mut seen) = (Vec::new(), Vec::new());
    for (client, &(base, pattern)) in places {
        for path in base.folders(user, &project).iter().flat_map(|folder| matching(folder, pattern)) {
            if let Ok(real) = fs::canonicalize(&path)
                && !seen.contains(&real)
            {
                seen.push(real);
                found.push(Located { client: Some(client), path, is_in_project: matches!(base, Project) });
            }
        }
    }
    found
}

fn project_folders(folder: &Path, home: &Path) -> Vec<PathBuf> {
    let Ok(folder) = std::path::absolute(folder) else { return Vec::new() };
    let root = folder.ancestors().take_while(|it| *it != home).position(|it| it.join(".git").exists());
    folder.ancestors().take(root.unwrap_or(0) + 1).map(PathBuf::from).collect()
}

impl Base {
    /// A client that starts from a dock does not see what the start-up files set, so the usual folder counts too.
    fn folders(self, user: &User, project: &[PathBuf]) -> Vec<PathBuf> {
        let home = &user.home;
        let (moved, usual) = match self {
            Project => return project.to_vec(),
            Home => (None, Some(home.to_owned())),
            Variable(name) => (user.folder(name), None),
            AppData | Config if cfg!(windows) => (user.folder("APPDATA"), Some(home.join("AppData").join("Roaming"))),
            AppData if cfg!(target_os = "macos") => (None, Some(home.join("Library/Application Support"))),
            AppData | Config | Xdg => (user.folder("XDG_CONFIG_HOME"), Some(home.join(".config"))),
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
            Xdg => format!("`~/.config/{path}`"),
            Project => format!("`./{path}`"),
            Variable(name) => format!("`${name}/{path}`"),
        };
        table += &format!("| {} | {} |\n", client.name, client.files.iter().map(file).collect::<Vec<_>>().join(", "));
    }
    table
}
