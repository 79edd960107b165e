"""A throwaway user with a version manager, two allowed projects and an MCP server. As root, that is `nobody`."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

NOBODY = 65534
PATIENCE = 240

# Agents read this by themselves, so their commands and their hooks may start with different variables.
PROFILE = 'export GOPATH="${GOPATH:-$HOME/go}" PATH="$HOME/go/bin:$PATH"\n'
# As in Debian's own .bashrc, only a terminal gets past the first line.
START_UP = """\
case $- in *i*) ;; *) return ;; esac
printf x >>~/shop/starts
export NVM_DIR=~/.nvm NVM_BIN=~/.nvm/versions/node/v22.0.0/bin
export PATH="$NVM_BIN:$HOME/tools:$PATH" PAGER=less MY_TOKEN=canary-$((6 * 7))
greet() { echo hello; }
"""


class Home:
    def __init__(self, binary: Path, shell: str) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="envrig-test-", dir="/tmp")).resolve()
        self.path = self.root / "home"
        for name in ("home", "run", "tmp"):
            (self.root / name).mkdir(mode=0o700)
        self.binary = shutil.copy(binary, self.root)
        self.env = {
            "HOME": str(self.path),
            "SHELL": shutil.which(shell) or shell,
            "PATH": "/usr/bin:/bin",
            "USER": "tester",
            "LOGNAME": "tester",
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "TMPDIR": str(self.root / "tmp"),
        }
        self.write(".bash_profile", f"{PROFILE}. ~/.bashrc\n")
        self.write(".zshenv", PROFILE)
        self.write(f".{shell}rc", START_UP)
        self.write(".nvm/versions/node/v22.0.0/bin/node", "#!/bin/sh\necho nvm\n")
        self.write("tools/notes-server", (Path(__file__).parent / "server.py").read_text())
        self.write("env/bin/activate", "export VIRTUAL_ENV=$HOME/env\ndeactivate() { unset VIRTUAL_ENV; }\n")
        self.write("shop/starts", "")
        self.write("shop/.envrc", "export PROJECT=shop ONLY_SHOP=leaked\n")
        self.write("blog/.envrc", "export PROJECT=blog\n")
        for project in ("shop", "blog"):
            self.run(["git", "init", "--quiet"], folder=project)
            self.run(["direnv", "allow"], folder=project)
            self.envrig("allow", "-C", project)

    def remove(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def settle(self) -> None:
        """Waits for the work that envrig has left to the background."""
        while f"{self.binary} background-refresh" in subprocess.check_output(["ps", "-Aww", "-o", "args="], text=True):
            time.sleep(0.1)

    def write(self, name: str, text: str) -> None:
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755 if text.startswith("#!") else 0o644)
        if os.getuid() == 0:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.root], check=True)

    def envrig(self, *arguments: str) -> str:
        return self.run([str(self.binary), *arguments], folder=".")

    def run(self, command: list[str], folder: str, env: dict[str, str] | None = None) -> str:
        """Runs it from a bare launch, in a session of its own, and gives all that it printed."""
        user = NOBODY if os.getuid() == 0 else None
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(
                command,
                cwd=self.path / folder,
                env=self.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                user=user,
                group=user,
                extra_groups=[] if user else None,
            )
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            output.seek(0)
            if process.wait() != 0:
                raise RuntimeError(f"{command} failed:\n{output.read()}")
            return output.read()
