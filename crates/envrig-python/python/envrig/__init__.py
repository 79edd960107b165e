"""The environment that a new terminal would show in a folder, for programs that were not started from one.

    envrig.run(["npm", "test"], check=True)

A call that has to wait for the shell releases the GIL, and Ctrl-C interrupts it.
"""

from __future__ import annotations

import os
import sys

from ._calls import Watch
from ._calls import call as _call
from ._calls import run as _run
from ._native import __version__
from ._results import Checkup, Command, Diagnostic, Environment, Error, Finished, Project, Summary, Update, Which, Why

# Importing `typing` takes longer than all of envrig.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from threading import Event
    from typing import Any, Literal, TypedDict, Union

    from typing_extensions import Unpack

    _Path = Union[str, os.PathLike[str]]

    class _Options(TypedDict, total=False):
        project: bool
        set: Mapping[str, _Path] | None
        unset: str | Iterable[str] | None
        dotenv: _Path | Iterable[_Path] | None
        export_dotenv: bool | None
        only: str | Iterable[str] | None
        keep: str | Iterable[str] | None
        tools: bool
        agent: bool
        pass_: str | Iterable[str] | None
        shell: _Path | None
        timeout: float | None


__all__ = [
    "Checkup",
    "Command",
    "Diagnostic",
    "Environment",
    "Error",
    "Finished",
    "Project",
    "Session",
    "Summary",
    "Update",
    "Watch",
    "Which",
    "Why",
    "__version__",
    "allow",
    "command",
    "deny",
    "doctor",
    "fix_path",
    "program",
    "project",
    "reload",
    "resolve",
    "run",
    "shell_env",
    "shell_path",
    "summary",
    "watch",
    "which",
    "why",
]


def resolve(
    cwd: _Path = ".", *, strict: bool = False, deadline: float | None = None, **options: Unpack[_Options]
) -> Environment:
    """The environment that a new terminal would show in `cwd`: from the cache, if no input has changed.

    The options are those of `envrig run`, with `timeout` in seconds. A layer that fails gives a diagnostic, or with
    `strict` an `Error`. After `deadline` seconds the answer is an older one or a fallback, and the shell goes on.
    """
    return Environment(_call("resolve", None, cwd, {**options, "strict": strict, "deadline": deadline}))


def reload(cwd: _Path = ".", *, strict: bool = False, **options: Unpack[_Options]) -> Environment:
    """Runs every layer again now, and voids what other programs have cached. For a change that no file shows."""
    return Environment(_call("reload", None, cwd, {**options, "strict": strict}))


def program(
    args: Sequence[_Path],
    cwd: _Path = ".",
    *,
    strict: bool = False,
    deadline: float | None = None,
    **options: Unpack[_Options],
) -> Command:
    """What starts the program that the environment's PATH has for `args[0]`, on every system. Arguments stay text."""
    if not isinstance(args, (list, tuple)) or not args:
        raise Error("`args` must be a list: the program, then its arguments", "invalid-input", [])
    return Command(
        _call("program", args[0], cwd, {**options, "args": args[1:], "strict": strict, "deadline": deadline})
    )


def run(args: Sequence[_Path], cwd: _Path = ".", **keywords: Any) -> subprocess.CompletedProcess[Any]:
    """`subprocess.run` for that program, in its folder and environment. The keywords are those of `subprocess.run`.

    A layer that fails gives a warning. For envrig's own options, use `program`.
    """
    # These take longer to import than all of envrig.
    import subprocess
    import warnings

    if "env" in keywords or keywords.get("shell"):
        raise Error("`run` takes no `env` or `shell`. Use `program` with `set`, or `command`", "invalid-input", [])
    found = program(args, cwd)
    for diagnostic in found.diagnostics:
        if diagnostic.failure:
            warnings.warn(str(diagnostic), stacklevel=2)
    # Under pythonw, a console program would get a window.
    if sys.platform == "win32" and sys.stderr is None:
        keywords.setdefault("creationflags", subprocess.CREATE_NO_WINDOW)
    return subprocess.run(found.args, cwd=found.cwd, env=found.env, check=keywords.pop("check", False), **keywords)


def command(
    line: str,
    cwd: _Path = ".",
    *,
    args: Iterable[_Path] = (),
    aliases: bool = True,
    strict: bool = False,
    deadline: float | None = None,
    **options: Unpack[_Options],
) -> Command:
    """What runs a command line in the user's shell, with its functions and aliases. It does not run the line.

    `line` is code. Pass text in `args`: as with `sh -c`, the first is `$0` and the second `$1`.
    """
    own = {"args": args, "aliases": aliases, "strict": strict, "deadline": deadline}
    return Command(_call("command", line, cwd, {**options, **own}))


class Session:
    """A shell's folder, variables, functions and aliases from line to line, with no process that stays.

    `name` is that of `envrig run --session`, and by default a new one. A new session starts in `cwd`.
    """

    def __init__(self, name: str | None = None, cwd: _Path = ".", **options: Unpack[_Options]) -> None:
        self.name = os.urandom(16).hex() if name is None else name
        self._options = {**options, "session": self.name, "cwd": os.path.abspath(os.path.expanduser(cwd))}

    def run(
        self,
        line: str,
        *,
        cwd: _Path | None = None,
        timeout: float | None = None,
        cancel: Event | None = None,
        on_output: Callable[[bytes], object] | None = None,
        output_limit: int | None = None,
        args: Iterable[_Path] = (),
        aliases: bool = True,
    ) -> Finished:
        """Runs a line with no input and no terminal. A line that fails is no error, and a background job lives on.

        `cwd` moves the session first. After `timeout` seconds, once `cancel` is set, or at Ctrl-C, the line and all
        that it has started are ended. `on_output` gets all of the output as it comes; `output_limit` bytes of it are
        kept, 1 MiB by default.
        """
        own = {"run.cwd": cwd, "run.timeout": timeout, "output_limit": output_limit, "args": args, "aliases": aliases}
        return Finished(_run(line, {**self._options, **own}, cancel, on_output))

    def end(self) -> bool:
        """Forgets the session. Returns whether it had begun."""
        return bool(_call("end", self.name, None, {})["ended"])


def why(
    name: str, cwd: _Path = ".", *, show_values: bool = False, strict: bool = False, **options: Unpack[_Options]
) -> Why:
    """Each layer, file and line that set a variable. Values are `None` without `show_values`, except for PATH."""
    return Why(_call("why", name, cwd, {**options, "show_values": show_values, "strict": strict}))


def which(name: str, cwd: _Path = ".", *, strict: bool = False, **options: Unpack[_Options]) -> Which:
    """The files that a command's name could run."""
    return Which(_call("which", name, cwd, {**options, "strict": strict}))


def doctor(cwd: _Path = ".", **options: Unpack[_Options]) -> Checkup:
    """Problems in the start-up files, PATH and the project, each with its fix."""
    return Checkup(_call("doctor", None, cwd, options))


def summary(cwd: _Path = ".", *, format: Literal["toml", "markdown"] = "toml", **options: Unpack[_Options]) -> Summary:
    """A description of this host for a model's system prompt."""
    return Summary(_call("summary", None, cwd, {**options, "format": format}))


def project(cwd: _Path = ".") -> Project:
    """The project files that apply in `cwd`, and whether each may load. It runs none of them."""
    return Project(_call("project", None, cwd, {}))


def allow(cwd: _Path = ".", *, dotenv: bool | None = None) -> Project:
    """Lets the project's files load. They run code, so ask the user first.

    `dotenv` chooses whether its `.env` is exported from now on. Without it, the last choice stays.
    An exported `.env` hides `.env.test`, so tests may use the database that it names.
    """
    return Project(_call("allow", None, cwd, {"dotenv": dotenv}))


def deny(cwd: _Path = ".") -> Project:
    """Stops the project's files from loading, and the warnings about them."""
    return Project(_call("deny", None, cwd, {}))


def watch(cwd: _Path = ".", **options: Unpack[_Options]) -> Watch:
    """Yields the environment now, and again whenever it changes."""
    return Watch(cwd, options)


def shell_env(shell: _Path | None = None) -> dict[str, str]:
    """The variables of the user's login shell, without any project's. A `shell` that is named must answer."""
    return Environment(_call("resolve", None, ".", {"project": False, "shell": shell, "strict": bool(shell)})).env


def shell_path(shell: _Path | None = None) -> str:
    """The PATH of the user's login shell. A `shell` that is named must answer."""
    # Any folder will do for PATH, and the current one may be gone.
    options = {"project": False, "only": "PATH", "shell": shell, "strict": bool(shell)}
    return Environment(_call("resolve", None, "/", options)).env.get("PATH", "")


def fix_path() -> None:
    """Sets `os.environ["PATH"]` to the PATH of the user's login shell. No entry is lost."""
    os.environ["PATH"] = shell_path()
