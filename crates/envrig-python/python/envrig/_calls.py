"""Asks the extension module, with this process's environment."""

from __future__ import annotations

import os
import sys

from . import _native
from ._results import Diagnostic, Error, Update

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from threading import Event
    from typing import Any

    from typing_extensions import Self


def _installed_command() -> str | None:
    """Where the installer put the wheel's `envrig`, by its own record."""
    packages = os.path.dirname(os.path.dirname(__file__))
    # After `pip install --target`, the record names a place outside the installation.
    if not packages.endswith("-packages"):
        command = os.path.join(packages, "bin", "envrig.exe" if sys.platform == "win32" else "envrig")
        return command if os.path.isfile(command) else None
    try:
        with open(os.path.join(packages, f"envrig-{_native.__version__}.dist-info", "RECORD"), "rb") as record:
            files = [os.fsdecode(line.rsplit(b",", 2)[0]) for line in record]
    except OSError:
        return None
    commands = (file for file in files if os.path.basename(file) in ("envrig", "envrig.exe"))
    return next((os.path.join(packages, file) for file in commands), None)


def _coerced_locale() -> str | None:
    """The `LC_CTYPE` that Python gave itself, as it does when it is started without a locale."""
    # That also turns on the UTF-8 mode, which says nothing if it is on for another reason.
    is_asked_for = "PYTHONUTF8" in os.environ or "utf8" in sys._xoptions or sys.version_info >= (3, 15)
    value = os.environ.get("LC_CTYPE")
    is_coerced = sys.flags.utf8_mode and not is_asked_for and not os.environ.get("LC_ALL")
    return value if is_coerced and value in ("C.UTF-8", "C.utf8", "UTF-8") else None


def _renew_client() -> None:
    """A thread of the parent may have held the old one's locks."""
    global _client
    _client = _native.Client(_COMMAND)


_COMMAND = _installed_command()
_COERCED_LOCALE = _coerced_locale()
_client = _native.Client(_COMMAND)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_renew_client)


def _launch() -> dict[str, str]:
    launch = dict(os.environ)
    # The command does not get it from the same launcher, and the two would not share a cached result.
    if _COERCED_LOCALE is not None and launch.get("LC_CTYPE") == _COERCED_LOCALE:
        del launch["LC_CTYPE"]
    return launch


def _error(failed: _native.Failed) -> Error:
    fields = failed.args[0]
    return Error(fields["message"], fields["code"], [Diagnostic(each) for each in fields["diagnostics"]])


def call(name: str, subject: object, cwd: object, options: Mapping[str, object]) -> dict[str, Any]:
    try:
        return _client.call(name, subject, _launch(), {**options, "cwd": cwd})
    except _native.Failed as failed:
        raise _error(failed) from None


def run(
    line: str, options: Mapping[str, object], cancel: Event | None, on_output: Callable[[bytes], object] | None
) -> dict[str, Any]:
    try:
        running = _client.run(line, _launch(), {**options, "run.streams": on_output is not None})
        try:
            while True:
                if cancel is not None and cancel.is_set():
                    running.cancel()
                output, fields = running.next()
                if fields is not None:
                    return {**fields, "output": output}
                if output and on_output is not None:
                    on_output(output)
        except _native.Failed:
            raise
        except BaseException:
            # Ctrl-C does not reach the line, and the process may end right after this.
            running.cancel()
            while running.next()[1] is None:
                pass
            raise
    except _native.Failed as failed:
        raise _error(failed) from None


class Watch:
    """An iterator of updates, which waits for each. `close`, or the end of a `with` block, ends it."""

    def __init__(self, cwd: object, options: Mapping[str, object]) -> None:
        self._process = os.getpid()
        try:
            self._watch = _client.watch(_launch(), {**options, "cwd": cwd})
        except _native.Failed as failed:
            raise _error(failed) from None

    def __iter__(self) -> Watch:
        return self

    def __next__(self) -> Update:
        if os.getpid() != self._process:
            raise Error("this watch belongs to the parent process: start another", "invalid-input", [])
        try:
            fields = self._watch.next()
        except _native.Failed as failed:
            nothing: dict[str, Any] = {"version": 1, "diagnostics": [], "changed": [], "path": None, "env": None}
            return Update({**nothing, "event": "error", "error": _error(failed)})
        if fields is None:
            raise StopIteration
        return Update({**fields, "error": None})

    def close(self) -> None:
        """Ends the watch. Any thread may call it."""
        if os.getpid() == self._process:
            self._watch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
