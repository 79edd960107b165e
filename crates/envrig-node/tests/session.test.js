import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import * as envrig from "envrig";

import { newHome, script, unixOnly, until } from "./support.js";

test("a session keeps its state, follows projects, and gives any bytes", unixOnly, async (t) => {
  const home = newHome(t, "alias greet='echo pager'\n");
  home.write("app/.env", "DB=app\n");
  await envrig.allow({ cwd: "app", dotenv: true });
  const shell = envrig.session({ agent: true });
  const first = await shell.run("export A=1; cd app; greet $DB; printf '\\377' >&2; exit 3");
  assert.deepEqual([first.output, first.status], [Buffer.from("hello app\n\xff", "latin1"), 3]);
  assert.equal(first.folder, join(home.path, "app"));
  const long = await shell.run(`${"# text\n".repeat(400_000)}echo $A $DB $1`, { args: ["sh", "$(a)"] });
  assert.equal(`${long.output}`, "1 app $(a)\n");
  assert.equal(`${(await shell.run("echo $A[$DB]", { cwd: "/" })).output}`, "1[]\n");
  assert.deepEqual([shell.end(), shell.end()], [true, false]);
  await assert.rejects(shell.run("true", { limit: 1 }), { code: "invalid-input" });
});

test("output is streamed whole, and kept by its ends", unixOnly, async (t) => {
  newHome(t);
  let streamed = 0;
  const onOutput = (chunk) => {
    streamed += chunk.length;
  };
  const done = await envrig.session().run("echo a; head -c 9000000 /dev/zero; echo z", { onOutput, outputLimit: 4 });
  assert.deepEqual([`${done.output}`, streamed], ["a\n\n[9000000 bytes left out]\nz\n", 9_000_004]);
});

test("a time limit, a signal or a listener that throws ends the line and its jobs", unixOnly, async (t) => {
  newHome(t);
  const [shell, controller] = [envrig.session(), new AbortController()];
  const line = "export A=lost; sleep 100 & echo $!; sleep 100";
  const done = await shell.run(line, { signal: controller.signal, onOutput: () => controller.abort() });
  assert.deepEqual([done.cancelled, done.status], [true, null]);
  // The shell may live to say that its job was ended.
  const job = Number.parseInt(done.output, 10);
  assert.equal(`${(await shell.run(`ps -o stat= -p ${job} | grep -v Z; echo [$A]`)).output}`, "[]\n");
  assert.equal((await shell.run(line, { timeout: 300 })).timed_out, true);
  await assert.rejects(shell.run(line, { onOutput: () => assert.fail("no more") }), /no more/);
});

test("a background job holds up neither the line nor the process", unixOnly, async (t) => {
  const home = newHome(t);
  const line = "cd; (until [ -e go ] || [ ! -d ~ ]; do sleep 0.02; done; : >done) & echo started";
  const { out } = await script(`process.stdout.write((await envrig.session().run(${JSON.stringify(line)})).output)`);
  assert.equal(out, "started\n");
  home.write("go", "");
  await until(() => existsSync(join(home.path, "done")));
});

test("a command that the host starts follows a cd too", unixOnly, async (t) => {
  newHome(t).write("app/.env", "DB=app\n");
  await envrig.allow({ cwd: "app", dotenv: true });
  const { program, args, cwd, env } = await envrig.command("cd app; echo $DB");
  assert.equal(execFileSync(program, args, { cwd, env, encoding: "utf8" }), "app\n");
});
