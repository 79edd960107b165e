import json
import os
import pickle
import pprint
import subprocess
import sys
import traceback
from pathlib import Path

from support import SECRET, WAIT, InANewHome, command, output, unix_only

import envrig


def fields_of(result):
    """Every field, through the attributes. Each must have a type."""
    if isinstance(result, list):
        return [fields_of(item) for item in result]
    if not hasattr(result, "_fields"):
        return result
    typed = {name for kind in type(result).__mro__ for name in getattr(kind, "__annotations__", ())} - {"_shown"}
    assert typed == set(result._fields), f"{type(result)}: {typed ^ set(result._fields)}"
    return {name: fields_of(getattr(result, name)) for name in typed}


class Calls(InANewHome):
    @unix_only
    def test_a_tool_that_only_the_start_up_files_know_runs(self):
        result = envrig.resolve(".")
        self.assertEqual(output(["greet", "you"], env=result.env), "hello you\n")
        self.assertEqual({**fields_of(result), "env_hex": {}}, json.loads(command("env", "--json")))
        self.assertEqual(command("run", "--", "greet", "me"), "hello me\n")
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)
        self.assertEqual(self.starts(), 1)

    @unix_only
    def test_a_python_that_gave_itself_a_locale_shares_the_commands_cache(self):
        command("env")
        self.assertEqual(output([sys.executable, "-c", "import envrig; print(envrig.resolve().diagnostics)"]), "[]\n")
        self.assertEqual(self.starts(), 1)
        os.environ["LC_CTYPE"] = "C.UTF-8" if sys.platform == "linux" else "UTF-8"
        code = "import envrig; print(envrig.resolve().env['LC_CTYPE'], end='')"
        self.assertEqual(output([sys.executable, "-c", code]), os.environ["LC_CTYPE"])

    @unix_only
    def test_the_readmes_example_runs(self):
        self.write("tools/npm", "#!/bin/sh\necho v99\n").chmod(0o755)
        readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
        example = readme.split("```python\n")[1].split("```")[0]
        self.assertEqual(output([sys.executable, "-c", example]), "v99\n")

    def test_a_project_loads_once_it_is_allowed_and_until_it_is_denied(self):
        shop = self.write("shop/.env", "DATABASE=shop\n").parent
        self.assertEqual(fields_of(envrig.project(shop))["files"][0]["trust"], "not-exported")
        self.assertNotIn("DATABASE", envrig.resolve(shop, export_dotenv=True).env)
        self.assertEqual(envrig.allow(shop).notes[0].code, "dotenv-not-exported")
        self.assertNotIn("DATABASE", envrig.resolve(shop).env)
        self.assertEqual(envrig.resolve(shop, export_dotenv=True).env["DATABASE"], "shop")
        self.assertEqual(envrig.allow(shop, dotenv=True).files[0].trust, "allowed")
        self.assertEqual(envrig.resolve(shop).env["DATABASE"], "shop")
        self.assertEqual(json.loads(command("env", "--json", "-C", shop))["env"]["DATABASE"], "shop")
        self.assertNotIn("DATABASE", envrig.resolve(shop, project=False).env)
        self.assertEqual(envrig.deny(shop).files[0].trust, "denied")
        self.assertNotIn("DATABASE", envrig.resolve(shop).env)

    @unix_only
    def test_the_options_of_run(self):
        self.start_up("export EDITOR=vi\n")
        extra = self.write("extra.env", "EXTRA=1\n")
        os.environ["EDITOR"] = "own"

        def pick(**options):
            return [envrig.resolve(**options).env.get(name) for name in ("EDITOR", "TOKEN", "EXTRA")]

        self.assertEqual(pick(only=None), ["vi", SECRET, None])
        self.assertEqual(pick(only=("PATH", "ED*")), ["vi", None, None])
        self.assertEqual(pick(keep="EDITOR", dotenv=extra), ["own", SECRET, "1"])
        self.assertEqual(pick(tools=True), ["own", None, None])
        self.assertEqual(pick(tools=True, pass_=["TOKEN", "EXTRA=EDITOR"], cwd="~"), ["own", SECRET, "vi"])
        self.assertEqual(pick(unset={"TOKEN"}, set={"TOKEN": "x", "EXTRA": "2"}), ["vi", None, "2"])

    @unix_only
    def test_timeout_is_in_seconds_and_strict_makes_its_diagnostic_an_error(self):
        self.start_up(WAIT)
        (diagnostic,) = envrig.resolve(timeout=0.3).diagnostics
        self.assertEqual(fields_of(diagnostic)["code"], "shell-timeout")
        self.assertRegex(diagnostic.message, r"0\.3|300")
        with self.assertRaises(envrig.Error) as raised:
            envrig.resolve(timeout=0.3, strict=True)
        error = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((error.code, error.diagnostics[0].code), ("shell-timeout", "shell-timeout"))

    @unix_only
    def test_bytes_that_are_not_utf8_are_kept(self):
        self.start_up("export FROM_SHELL=$'a\\xffb'\n")
        os.environb[b"NAME_\xfe"] = b"\xfd"
        env = envrig.resolve(set={"SET": os.fsdecode(b"\xfc")}).env
        self.assertEqual(env["FROM_SHELL"], os.fsdecode(b"a\xffb"))
        seen = subprocess.run(["/usr/bin/env"], env=env, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        self.assertLessEqual({b"FROM_SHELL=a\xffb", b"NAME_\xfe=\xfd", b"SET=\xfc"}, set(seen))

    @unix_only
    def test_why_which_doctor_and_summary_answer_as_the_command_does(self):
        self.start_up("PATH=$PATH:/not/there\n")
        for name in ("TOKEN", "PATH"):
            self.assertEqual(fields_of(envrig.why(name)), json.loads(command("why", name, "--json")))
        self.assertEqual(envrig.why("TOKEN").causes[0].origin.location.file, str(self.home / ".bash_profile"))
        self.assertEqual([envrig.why("TOKEN", show_values=shown).value for shown in (False, True)], [None, SECRET])
        self.assertEqual(fields_of(envrig.which("greet"))["programs"][0]["file"], str(self.home / "tools/greet"))
        self.assertIn("path-entry-missing", [finding["code"] for finding in fields_of(envrig.doctor())["findings"]])
        self.assertEqual(fields_of(envrig.summary(format="markdown"))["text"], command("summary", "--format=markdown"))

    def run_line(self, *args, **options):
        line = envrig.command(*args, **options)
        self.assertEqual(fields_of(line)["diagnostics"], [])
        return output(line.args, cwd=line.cwd, env=line.env).strip()

    def test_a_command_line_is_ready_for_subprocess(self):
        line, printed = ('echo "a  %A%"', '"a  b"') if sys.platform == "win32" else ('echo "a  $A"', "a  b")
        shell = "cmd" if sys.platform == "win32" else None
        self.assertEqual(self.run_line(line, set={"A": "b"}, shell=shell), printed)

    @unix_only
    def test_a_program_starts_from_the_shells_path_and_its_arguments_stay_text(self):
        self.assertEqual(envrig.run(["greet", "$(exit) *"], capture_output=True).stdout, b"hello $(exit) *\n")
        self.assertEqual(envrig.run(["pwd"], "tools", capture_output=True, text=True).stdout, f"{self.home}/tools\n")
        self.assertEqual(envrig.program(["greet"], set={"A": "b"}).env["A"], "b")
        for args, code in (["no-such-tool"], "not-found"), ("greet you", "invalid-input"), ([], "invalid-input"):
            with self.assertRaises(envrig.Error) as raised:
                envrig.run(args)
            self.assertEqual(raised.exception.code, code)

    @unix_only
    def test_reload_finds_a_change_that_no_file_shows(self):
        self.start_up("export LATE=$(perl -e 'print -e q(go) ? 1 : 0')\n")
        self.assertEqual(envrig.resolve().env["LATE"], "0")
        self.write("go", "")
        self.assertEqual([envrig.reload().env["LATE"], envrig.resolve().env["LATE"]], ["1", "1"])

    @unix_only
    def test_past_a_deadline_the_answer_is_a_fallback_and_the_shell_goes_on(self):
        self.start_up(WAIT)
        self.settings("shell.timeout = 120\n")
        self.assertEqual([each.code for each in envrig.resolve(deadline=0.05).diagnostics], ["deadline-passed"])
        self.write("go", "")
        self.assertEqual((envrig.resolve().env["TOKEN"], self.starts()), (SECRET, 1))

    @unix_only
    def test_a_command_line_has_the_shells_functions_and_aliases_and_its_arguments_stay_text(self):
        self.start_up('hi() { greet "$1"; }\nalias hi="hi alias"\n')
        self.assertEqual(self.run_line("hi; pwd", "tools"), f"hello alias\n{self.home}/tools")
        self.assertEqual(self.run_line('hi "$1"', aliases=False, args=["name", "$(exit) *"]), "hello $(exit) *")
        self.assertEqual(self.starts(), 1)

    @unix_only
    def test_a_watch_tells_of_a_change_and_of_broken_settings_and_goes_on(self):
        with envrig.watch() as updates:
            self.assertEqual(fields_of(next(updates))["event"], "start")
            self.start_up("export MODE=new\n")
            update = next(updates)
            self.assertEqual((update.event, update.changed, update.env["MODE"]), ("change", ["MODE"], "new"))
            self.settings("not toml")
            self.assertEqual(fields_of(next(updates))["error"].code, "settings-broken")
            self.settings("")
            self.assertEqual(next(updates).event, "change")
        self.assertEqual(list(updates), [])

    @unix_only
    def test_the_shells_own_answer(self):
        self.write(".profile", "export FROM=sh\n")
        env = envrig.shell_env()
        self.assertEqual((env["TOKEN"], env["PATH"]), (SECRET, envrig.shell_path()))
        self.assertEqual(envrig.shell_env("/bin/dash")["FROM"], "sh")
        self.assertRaises(envrig.Error, envrig.shell_path, "/no/such/shell")
        envrig.fix_path()
        self.assertEqual(output(["greet", "you"]), "hello you\n")

    def test_bad_input_has_a_code_and_no_value(self):
        loop = []
        loop.append(loop)
        for options in (
            {"cwd": "not/there"},
            {"set": SECRET},
            {"set": {f"A={SECRET}": SECRET}},
            {"set": {"A": f"{SECRET}\0"}},
            {"set": {"A": None}},
            {"set": {1: SECRET}},
            {"strict": SECRET},
            {"timeout": float("nan")},
            {"timeout": 10**400},
            {"timeout": True},
            {"only": loop},
            {"only": object()},
            {"misspelt": SECRET},
        ):
            with self.subTest(list(options)), self.assertRaises(envrig.Error) as raised:
                envrig.resolve(**options)
            error = raised.exception
            self.assertEqual(error.code, "invalid-input")
            self.assertNotIn(SECRET, repr(error) + "".join(traceback.format_exception(type(error), error, None)))

    def test_no_repr_holds_a_value(self):
        os.environ["TOKEN"] = SECRET
        with envrig.watch() as updates:
            results = [envrig.resolve(), envrig.resolve().env, envrig.why("TOKEN", show_values=True), next(updates)]
        for result in results:
            self.assertNotIn(SECRET, f"{result} {result!r} {pprint.pformat(result)}")
        self.assertIn("TOKEN", repr(results[0]))
