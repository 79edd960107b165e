"""These tests run against the installed wheel: see scripts/test-installed."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

SECRET = "canary-4f1c9e"
#: Start-up code that waits until the test writes `~/go`. Only Perl looks, so that file is no input.
WAIT = "perl -e 'select undef, undef, undef, 0.05 until -e q(go) or not -d $ENV{HOME}'\n"
#: Guards against a hang. No test measures speed.
PATIENCE = 60

unix_only = unittest.skipIf(sys.platform == "win32", "Windows has no login shell")


class InANewHome(unittest.TestCase):
    """Each test has a home of its own, and a dock's environment."""

    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="envrig-")).resolve()
        # A trace may still be at work in the background.
        self.addCleanup(shutil.rmtree, self.root, ignore_errors=True)
        self.home = self.root / "home"
        self.write("tools/greet", '#!/bin/sh\necho "hello $1"\n').chmod(0o755)
        self.start_up("")
        (self.root / "run").mkdir(0o700)
        if sys.platform == "win32":
            launch = {"SYSTEMROOT": os.environ["SYSTEMROOT"], "LOCALAPPDATA": self.root}
            launch |= {"USERPROFILE": self.home, "APPDATA": self.home}
        else:
            launch = {"HOME": self.home, "SHELL": "/bin/bash", "PATH": "/usr/bin:/bin"}
            launch |= {"XDG_RUNTIME_DIR": self.root / "run", "TMPDIR": self.root}
        patch = mock.patch.dict(os.environ, {name: str(value) for name, value in launch.items()}, clear=True)
        patch.start()
        self.addCleanup(patch.stop)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.home)

    def write(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def settings(self, text):
        self.write(".config/envrig/config.toml", text)

    def start_up(self, text):
        # The traced start that follows each plain one is not counted.
        count = f"case $- in *[xT]*) ;; *) echo >>{self.root}/starts ;; esac"
        usual = f"{count}\nexport PATH=~/tools:$PATH\nexport TOKEN={SECRET}\n"
        self.write(".bash_profile", usual + text)

    def starts(self):
        file = self.root / "starts"
        return file.stat().st_size if file.exists() else 0


def output(args, **options):
    return subprocess.run(args, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, **options).stdout


def command(*args):
    return output([os.path.join(sysconfig.get_path("scripts"), "envrig"), *args])


def until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
