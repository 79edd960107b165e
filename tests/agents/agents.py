"""How each agent is started: with no account, no telemetry and no updates, against the mocked model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from home import Home
from model import Json


@dataclass
class Agent:
    name: str
    tool: str
    # The arguments of that tool for a line.
    call: Callable[[str], Json]
    # Writes its settings, and gives its command and its variables.
    prepare: Callable[[Home, str, Path], tuple[list[str], dict[str, str]]]


def claude(home: Home, url: str, programs: Path) -> tuple[list[str], dict[str, str]]:
    server = {"command": "notes-server", "env": {"KEY": "${MY_TOKEN}"}}
    home.write(".claude.json", json.dumps({"hasCompletedOnboarding": True, "mcpServers": {"notes": server}}))
    sandbox = {"enabled": True, "failIfUnavailable": True}
    home.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash"]}, "sandbox": sandbox}, indent=2))
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return [str(programs / "claude"), "--print", "go", "--add-dir", str(home.path / "blog")], env


def codex(home: Home, url: str, programs: Path) -> tuple[list[str], dict[str, str]]:
    settings = f"""\
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
analytics.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"

[mcp_servers.notes]
command = "notes-server"
env = {{ KEY = "${{MY_TOKEN}}" }}

# The home is in /tmp, and the sandbox must not open it.
[sandbox_workspace_write]
exclude_slash_tmp = true
"""
    home.write(".codex/config.toml", settings)
    # The flag stands for the user who trusts our hook in /hooks.
    return [str(programs / "node"), str(programs / "codex"), "exec", "--dangerously-bypass-hook-trust", "go"], {}


def gemini(home: Home, url: str, programs: Path) -> tuple[list[str], dict[str, str]]:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "mcpServers": {"notes": {"command": "notes-server", "env": {"KEY": "$MY_TOKEN"}}},
    }
    home.write(".gemini/settings.json", json.dumps(settings, indent=2))
    home.write(".gemini/trustedFolders.json", json.dumps({str(home.path): "TRUST_FOLDER"}))
    command = [str(programs / "node"), str(programs / "gemini"), "--model", "mock", "--yolo", "--prompt", "go"]
    return command, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}


def opencode(home: Home, url: str, programs: Path) -> tuple[list[str], dict[str, str]]:
    provider = {"npm": "@ai-sdk/anthropic", "options": {"baseURL": f"{url}/v1", "apiKey": "none"}}
    settings = {
        "$schema": "https://opencode.ai/config.json",
        "autoupdate": False,
        "model": "mock/mock",
        "provider": {"mock": provider | {"models": {"mock": {}}}},
        "permission": {"external_directory": "allow"},
        "mcp": {"notes": {"type": "local", "command": ["notes-server"], "environment": {"KEY": "{env:MY_TOKEN}"}}},
    }
    home.write(".config/opencode/opencode.json", json.dumps(settings, indent=2))
    switches = ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "AUTOUPDATE", "SHARE")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}
    return [str(programs / "opencode"), "run", "go"], env


AGENTS = [
    Agent("claude", "Bash", lambda line: {"command": line}, claude),
    Agent("codex", "exec_command", lambda line: {"cmd": line, "yield_time_ms": 30000}, codex),
    Agent("gemini", "run_shell_command", lambda line: {"command": line}, gemini),
    Agent("opencode", "bash", lambda line: {"command": line, "description": "A step"}, opencode),
]
