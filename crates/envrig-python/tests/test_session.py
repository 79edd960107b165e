import threading

from support import InANewHome, output, unix_only, until

import envrig


@unix_only
class Sessions(InANewHome):
    def test_it_keeps_its_state_follows_projects_and_gives_any_bytes(self):
        self.start_up("alias greet='echo pager'\n")
        self.write("app/.env", "DB=app\n")
        envrig.allow("app", dotenv=True)
        shell = envrig.Session(agent=True)
        first = shell.run(r"export A=1; cd app; greet $DB; printf '\377' >&2; exit 3")
        self.assertEqual((first.output, first.status, first.folder), (b"hello app\n\xff", 3, str(self.home / "app")))
        self.assertEqual(shell.run("# text\n" * 400_000 + "echo $A $DB $1", args=["sh", "$(a)"]).text, "1 app $(a)\n")
        self.assertEqual(shell.run("echo $A[$DB]", cwd="/").text, "1[]\n")
        self.assertEqual([shell.end(), shell.end()], [True, False])
        command = envrig.command("cd app; echo $DB")
        self.assertEqual(output(command.args, env=command.env), "app\n")

    def test_output_is_streamed_whole_and_kept_by_its_ends(self):
        sizes = []
        line = "echo a; head -c 9000000 /dev/zero; echo z"
        done = envrig.Session().run(line, on_output=lambda chunk: sizes.append(len(chunk)), output_limit=4)
        self.assertEqual((done.text, sum(sizes)), ("a\n\n[9000000 bytes left out]\nz\n", 9_000_004))

    def test_a_time_limit_a_cancel_or_an_interrupt_ends_the_line_and_its_jobs(self):
        def interrupt(_):
            raise KeyboardInterrupt

        shell, cancel = envrig.Session(), threading.Event()
        line = "export A=lost; sleep 100 & echo $! >job; echo on; sleep 100"
        what_is_left = "ps -o stat= -p $(<job) | grep -v Z; echo [$A]"
        done = shell.run(line, cancel=cancel, on_output=lambda _: cancel.set())
        self.assertEqual((done.cancelled, done.status, shell.run(what_is_left).text), (True, None, "[]\n"))
        self.assertRaises(KeyboardInterrupt, shell.run, line, on_output=interrupt)
        self.assertEqual(shell.run(what_is_left).text, "[]\n")
        self.assertTrue(shell.run(line, timeout=0.3).timed_out)

    def test_a_background_job_lives_on(self):
        line = "(until [ -e go ] || [ ! -d ~ ]; do sleep 0.02; done; echo more; : >done) & echo started"
        self.assertEqual(envrig.Session().run(line).text, "started\n")
        self.write("go", "")
        until((self.home / "done").exists)
