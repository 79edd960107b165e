//! The agents that envrig knows.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

/// Where an agent's hooks are.
pub struct Hooks {
    pub file: &'static str,
    /// The event before a tool runs, and the name of the shell tool.
    pub before_a_tool: &'static str,
    pub tool: &'static str,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode];

    /// Also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
        }
    }

    /// The folder of its settings that a variable moves it to, if one does, and then the usual one.
    pub fn folders(self, home: &Path, folder_in: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
        let (moved, usual) = match self {
            Self::Claude => (folder_in("CLAUDE_CONFIG_DIR"), ".claude"),
            Self::Codex => (folder_in("CODEX_HOME"), ".codex"),
            Self::Gemini => (folder_in("GEMINI_CLI_HOME").map(|it| it.join(".gemini")), ".gemini"),
            Self::Opencode => (folder_in("XDG_CONFIG_HOME").map(|it| it.join("opencode")), ".config/opencode"),
        };
        let mut folders: Vec<PathBuf> = moved.into_iter().chain([home.join(usual)]).collect();
        folders.dedup();
        folders
    }

    /// opencode has a plugin instead.
    pub fn hooks(self) -> Option<Hooks> {
        let (file, before_a_tool, tool) = match self {
            Self::Claude => ("settings.json", "PreToolUse", "Bash"),
            Self::Codex => ("hooks.json", "PreToolUse", "Bash"),
            Self::Gemini => ("settings.json", "BeforeTool", "run_shell_command"),
            Self::Opencode => return None,
        };
        Some(Hooks { file, before_a_tool, tool })
    }

    /// Shell code that tells a shell of its shell tool from others that get the same variables.
    pub fn test_for_a_command(self) -> &'static str {
        match self {
            Self::Gemini => r#"[[ -n ${GEMINI_CLI_IN_SHELL-} ]]"#,
            Self::Claude | Self::Codex | Self::Opencode => "true",
        }
    }

    /// The variable that names its conversation. Gemini CLI has none.
    #[cfg(unix)]
    pub fn session_variable(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("CLAUDE_CODE_SESSION_ID"),
            Self::Codex => Some("CODEX_THREAD_ID"),
            Self::Gemini => None,
            Self::Opencode => Some("ENVRIG_OPENCODE_SESSION"),
        }
    }

    /// What the user has to do after `setup`.
    pub fn next_step(self) -> Option<&'static str> {
        match self {
            Self::Codex => Some("Codex runs a new hook only once you trust it: type /hooks there."),
            Self::Gemini => {
                Some("In a project that has a .env file, Gemini CLI does not read this setting, and says so.")
            }
            Self::Claude | Self::Opencode => None,
        }
    }
}
