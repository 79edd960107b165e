"""What the package does to the process that it is in."""

import os
import platform
import signal
import subprocess
import sys
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor

from support import PATIENCE, SECRET, WAIT, InANewHome, output, unix_only, until

import envrig


@unix_only
class Process(InANewHome):
    def setUp(self):
        super().setUp()
        self.start_up(WAIT + "echo >>~/finished\n")
        self.settings("shell.timeout = 120\n")

    def test_other_threads_run_while_calls_wait(self):
        with ThreadPoolExecutor(8) as pool:
            calls = [pool.submit(envrig.resolve) for _ in range(8)]
            until(lambda: self.starts() == 1)
            self.write("go", "")
        self.assertEqual({call.result().env["TOKEN"] for call in calls}, {SECRET})
        self.assertEqual(self.starts(), 1)

    def test_ctrl_c_interrupts_a_call_and_a_watch(self):
        for waiting in ("envrig.resolve()", "next(envrig.watch())"):
            before = self.starts()
            # A test runner in the background passes Ctrl-C on as ignored.
            code = f"import envrig, signal; signal.signal(signal.SIGINT, signal.default_int_handler); {waiting}"
            with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as child:
                until(lambda before=before: self.starts() > before)
                child.send_signal(signal.SIGINT)
                self.assertIn(b"KeyboardInterrupt", child.communicate(timeout=PATIENCE)[1])

    @unittest.skipUnless(platform.libc_ver()[0] == "glibc", "it hooks into glibc")
    def test_no_call_forks_this_process(self):
        code = """
import ctypes, envrig, os
forks = []
note = ctypes.CFUNCTYPE(None)(lambda: forks.append(1))
ctypes.CDLL(None)["__register_atfork"](note, None, None, None)
envrig.resolve(), envrig.why("TOKEN"), envrig.command("true"), envrig.summary(), envrig.doctor(), envrig.reload()
session = envrig.Session()
session.run("cd tools; A=$TOKEN")
print(session.run("echo $A").output.decode().strip(), len(forks), flush=True)
if os.fork():
    print(len(forks), flush=True)
os._exit(0)
"""
        self.write("go", "")
        self.assertEqual(output([sys.executable, "-c", code]), f"{SECRET} 0\n1\n")

    def test_a_host_that_is_killed_leaves_no_shell_and_no_folder(self):
        self.start_up("(trap '' HUP; exec sleep 120) & echo $! >~/job\n" + WAIT)
        job = self.home / "job"
        with subprocess.Popen([sys.executable, "-c", "import envrig; envrig.resolve()"]) as child:
            until(lambda: job.exists() and job.read_text())
            child.kill()
        state = ["ps", "-o", "stat=", "-p", job.read_text().strip()]
        until(lambda: subprocess.run(state, capture_output=True, check=False).stdout[:1] in (b"", b"Z"))
        until(lambda: not list(self.root.glob("run/envrig/probe-*")))

    def test_another_thread_may_close_a_watch(self):
        updates = envrig.watch()
        threading.Timer(0.1, updates.close).start()
        self.assertEqual(list(updates), [])
        self.write("go", "")
        envrig.resolve()

    def test_a_child_that_is_forked_in_the_middle_of_a_call_gets_its_own_answer(self):
        with ThreadPoolExecutor(1) as pool, envrig.watch() as updates, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            call = pool.submit(envrig.resolve)
            until(lambda: self.starts() == 1)
            child = os.fork()
            if child == 0:
                status = 1
                try:
                    signal.alarm(PATIENCE)
                    self.assertRaises(envrig.Error, next, updates)
                    self.write("go", "")
                    self.assertEqual(envrig.resolve().env["TOKEN"], SECRET)
                    self.start_up("export LATER=1\n")
                    self.assertEqual(envrig.resolve().env["LATER"], "1")
                    status = 0
                finally:
                    os._exit(status)
            self.assertEqual(os.waitpid(child, 0)[1], 0)
            self.assertEqual(call.result().env["TOKEN"], SECRET)

    def test_an_old_result_is_renewed_even_if_the_script_ends_at_once(self):
        self.start_up(WAIT + "sleep 0.4; echo >>~/finished\n")
        self.settings("shell.timeout = 120\ncache.recheck = 1\n")
        go = self.write("go", "")
        envrig.resolve()
        go.unlink()
        time.sleep(1.1)
        self.assertEqual(
            output([sys.executable, "-c", "import envrig; print(envrig.resolve().env['TOKEN'])"]), SECRET + "\n"
        )
        until(lambda: self.starts() == 2)
        self.write("go", "")
        until(lambda: (self.home / "finished").stat().st_size >= 2)
