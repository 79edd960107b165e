"""What only Windows has. These run under Wine too."""

import json
import os
import sys
import unittest
from pathlib import Path

from support import InANewHome, output

import envrig


@unittest.skipUnless(sys.platform == "win32", "it needs Windows")
class BatchFiles(InANewHome):
    def setUp(self):
        super().setUp()
        os.environ["PATH"] = str(self.home / "my tools")

    def test_one_starts_by_its_bare_name_and_its_arguments_stay_text(self):
        self.write("my tools/print.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
        self.write("my tools/tool.cmd", f'@"{sys.executable}" "%~dp0print.py" %*\n')
        args = ["", "a b", "a&echo x", "a|b", "(a)", "a^b", "!PATH!", '"&echo x&"', "end b\\", "plain"]
        self.assertEqual(json.loads(envrig.run(["tool", *args], capture_output=True, check=True).stdout), args)

    def test_the_readmes_example_runs(self):
        self.write("my tools/npm.cmd", "@echo v99\n")
        os.environ["PYTHONPATH"] = str(Path(envrig.__file__).parents[1])
        readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
        self.assertEqual(output([sys.executable, "-c", readme.split("```python\n")[1].split("```")[0]]), "v99\n")
