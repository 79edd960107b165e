"""The objects that the command prints with `--json`, with attributes for their fields.

They are not dataclasses, since importing those takes longer than all of envrig.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Literal

    Effect = Literal["set", "unset", "denied", "kept"]


class Variables(dict[str, str]):
    """A dict whose `repr` shows only the names."""

    def __repr__(self) -> str:
        return f"<Variables: {', '.join(self)}>"


class Result:
    #: The fields that `repr` shows. None holds a variable's value.
    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._shown)
        return f"{type(self).__name__}({shown})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._fields == other._fields

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    # Type checkers would take any name for a field.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Wraps a field when it is first used: most callers only want `env`."""
            if name not in self.__dict__.get("_fields", ()):
                raise AttributeError(f"{type(self).__name__} has no field {name!r}")
            value, kind = self._fields[name], _KINDS.get(name)
            if kind is not None and value is not None:
                value = [kind(item) for item in value] if isinstance(value, list) else kind(value)
            setattr(self, name, value)
            return value


class Diagnostic(Result):
    """Something that the user should know about an answer. Only `code` is stable."""

    _shown: ClassVar[tuple[str, ...]] = ("code", "message", "fix", "failure")
    code: str
    message: str
    fix: str | None
    #: Whether a layer is missing or old because of it.
    failure: bool

    def __str__(self) -> str:
        return f"{self.message}. {self.fix}" if self.fix else self.message


class Error(Exception):
    """Why a call gave no answer. It holds no variable's value."""

    def __init__(self, message: str, code: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__(message, code, diagnostics)
        #: `invalid-input`, `settings-broken`, `io`, `internal`, or for `strict` the code of a diagnostic.
        self.code = code
        #: For `strict`, the diagnostics that the answer would have had.
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return str(self.args[0])


class Report(Result):
    version: int
    diagnostics: list[Diagnostic]


class Finished(Report):
    """How a session's line has ended."""

    _shown = ("status", "folder", "diagnostics")
    #: stdout and stderr, in the order of writing.
    output: bytes
    #: How many bytes are left out of its middle. A line there says so.
    omitted: int
    #: As a shell gives it. `None` after the time limit, or if it was cancelled.
    status: int | None
    timed_out: bool
    cancelled: bool
    #: Where it left the session.
    folder: str

    @property
    def text(self) -> str:
        """The output, with U+FFFD for what is not UTF-8."""
        return self.output.decode(errors="replace")


class Change(Result):
    _shown = ("name", "effect", "reason")
    name: str
    effect: Effect
    reason: str | None


class Layer(Result):
    _shown = ("name", "changes")
    name: str
    changes: list[Change]


class Environment(Report):
    """The environment that a new terminal would show in a folder."""

    _shown = ("folder", "env", "diagnostics")
    env: dict[str, str]
    folder: str
    #: The names that this process has and the result lacks.
    unset: list[str]
    #: The names whose value is the one that this process has.
    inherited: list[str]
    path_source: Literal["login-shell", "fallback-dirs", "inherited", "registry"]
    #: Lowest first.
    layers: list[Layer]


class Command(Report):
    """For `subprocess.run(args, cwd=cwd, env=env)`. Start it soon, and ask anew for the next."""

    _shown = ("cwd", "env", "diagnostics")
    #: The program, then its arguments. One string for `cmd` on Windows, which has its own rules for quotes.
    args: list[str] | str
    cwd: str
    env: dict[str, str]


class Location(Result):
    _shown = ("file", "line")
    file: str
    line: int | None


class Origin(Result):
    _shown = ("layer", "location", "caller")
    layer: str
    location: Location | None
    #: The line that called the function.
    caller: Location | None
    #: The lines that sourced that file, innermost first.
    loaded_by: list[Location]
    seconds: float | None


class Cause(Result):
    _shown = ("origin", "effect", "reason", "wins")
    origin: Origin
    effect: Effect
    value: str | None
    reason: str | None
    wins: bool


class PathEntry(Result):
    _shown = ("folder", "origin", "well_known")
    folder: str
    origin: Origin
    well_known: bool


class Why(Report):
    """Each layer, file and line that set a variable."""

    _shown = ("name", "is_set", "causes", "diagnostics")
    name: str
    is_set: bool
    value: str | None
    causes: list[Cause]
    #: The programs that gave the value. The cache cannot see when their answer changes.
    unwatched_programs: list[str]
    #: Only for PATH.
    entries: list[PathEntry] | None


class Program(Result):
    _shown = ("file", "entry")
    file: str
    entry: PathEntry | None


class Which(Report):
    """The files that a command's name could run."""

    _shown = ("name", "programs", "is_alias", "is_function", "diagnostics")
    name: str
    #: The one that runs comes first. Empty if there is none.
    programs: list[Program]
    is_alias: bool
    is_function: bool


class Finding(Diagnostic):
    _shown = (*Diagnostic._shown, "in_this_launch", "in_bare_launch")
    in_this_launch: bool
    in_bare_launch: bool


class Checkup(Report):
    """What `doctor` found."""

    _shown = ("shells", "probe_failed", "findings")
    shells: list[str]
    probe_failed: bool
    findings: list[Finding]


class ShellFacts(Result):
    _shown = ("name", "path", "version")
    name: str
    path: str
    version: str | None
    functions: list[str]


class VirtualenvFacts(Result):
    _shown = ("path", "active")
    path: str
    active: bool


class ProjectFacts(Result):
    _shown = ("pins", "package_managers", "virtualenv")
    pins: dict[str, str]
    package_managers: list[str]
    virtualenv: VirtualenvFacts | None


class HostFacts(Result):
    _shown = ("os", "arch", "shell", "tools", "variables")
    os: str
    arch: str
    shell: ShellFacts | None
    command_shell: str | None
    tools: dict[str, str | None]
    variables: dict[str, str]
    project: ProjectFacts | None


class Summary(Report):
    """A description of this host."""

    _shown = ("environment", "diagnostics")
    #: For a model's system prompt.
    text: str
    environment: HostFacts | None
    override: str | None


class ProjectFile(Result):
    _shown = ("path", "layer", "trust")
    path: str
    layer: str
    trust: Literal["allowed", "blocked", "denied", "refused", "not-installed", "disabled", "not-exported", "tracked"]


class Project(Report):
    """The project files that apply in a folder."""

    _shown = ("folders", "files", "diagnostics")
    #: The folders that `allow` and `deny` decide on, nearest first.
    folders: list[str]
    files: list[ProjectFile]
    #: Why a `.env` is not exported, or a virtualenv not activated.
    notes: list[Diagnostic]


class Update(Report):
    """The environment at the start of a watch or after a change, or why there is none."""

    _shown = ("event", "changed", "error", "diagnostics")
    event: Literal["start", "change", "error"]
    changed: list[str]
    #: `None` for an error, as is `env`.
    path: str | None
    env: dict[str, str] | None
    error: Error | None


#: The class of each field that holds objects.
_KINDS: dict[str, type] = {
    "caller": Location,
    "causes": Cause,
    "changes": Change,
    "diagnostics": Diagnostic,
    "entries": PathEntry,
    "entry": PathEntry,
    "env": Variables,
    "environment": HostFacts,
    "files": ProjectFile,
    "findings": Finding,
    "layers": Layer,
    "loaded_by": Location,
    "location": Location,
    "notes": Diagnostic,
    "origin": Origin,
    "programs": Program,
    "project": ProjectFacts,
    "shell": ShellFacts,
    "variables": Variables,
    "virtualenv": VirtualenvFacts,
}
