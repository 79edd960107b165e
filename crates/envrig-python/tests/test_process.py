"""What the package does to the process that it is in."""

import os
import signal
import subprocess
import sys
import threading
import time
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
