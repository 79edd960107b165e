// What the package does to the process that it is in.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";

import * as envrig from "envrig";

import { app, finish, newHome, SECRET, script, unixOnly, until, WAIT } from "./support.js";

const PATIENT = "shell.timeout = 600\n";
const ENDED_BY_ITSELF = { status: 0, signal: null, err: "" };

function worker(code, options) {
  const source = `const envrig = require(${JSON.stringify(join(app, "node_modules/envrig"))});
    const { parentPort } = require("node:worker_threads"); ${code}`;
  return new Worker(source, { eval: true, ...options });
}

test("timers, files, children and signals work while calls wait", unixOnly, async (t) => {
  const home = newHome(t, WAIT);
  home.write(".config/envrig/config.toml", PATIENT);
  // More than libuv's pool has threads.
  const calls = Promise.all(Array.from({ length: 16 }, () => envrig.resolve()));
  await until(() => home.starts() === 1);
  assert.match(await readFile(join(home.path, ".bash_profile"), "utf8"), /TOKEN/);
  await assert.rejects(promisify(execFile)("/bin/sh", ["-c", "exit 7"]), { code: 7 });
  const signal = once(process, "SIGUSR2");
  process.kill(process.pid, "SIGUSR2");
  await signal;
  home.write("go", "");
  for (const { env } of await calls) assert.equal(env.TOKEN, SECRET);
  assert.equal(home.starts(), 1);
});

test("an aborted call rejects, and does not keep the process alive", unixOnly, async (t) => {
  newHome(t, WAIT).write(".config/envrig/config.toml", PATIENT);
  await assert.rejects(envrig.resolve({ signal: AbortSignal.abort("why") }), { name: "AbortError", cause: "why" });
  const ended = await script("envrig.resolve({ signal: AbortSignal.timeout(200) }).catch((e) => console.log(e.code))");
  assert.deepEqual(ended, { ...ENDED_BY_ITSELF, out: "ABORT_ERR\n" });
});

test("a watch keeps the process alive until it is closed or aborted", unixOnly, async (t) => {
  newHome(t);
  for (const end of ["watcher.close()", "controller.abort()"]) {
    const ended = await script(`const controller = new AbortController();
      const watcher = envrig.watch({ signal: controller.signal }, ({ event }) => {
        setTimeout(() => { console.log(event); ${end}; }, 300).unref();
      });`);
    assert.deepEqual(ended, { ...ENDED_BY_ITSELF, out: "start\n" });
  }
});

test("a watch that nothing refers to survives the garbage collector", unixOnly, async (t) => {
  newHome(t, WAIT);
  const ended =
    await script(`import { writeFileSync } from "node:fs"; import v8 from "node:v8"; import vm from "node:vm";
    v8.setFlagsFromString("--expose-gc");
    envrig.watch(({ event }) => { console.log(event); process.exit(); });
    setTimeout(() => { vm.runInNewContext("gc")(); writeFileSync(process.env.HOME + "/go", ""); }, 200);`);
  assert.deepEqual(ended, { ...ENDED_BY_ITSELF, out: "start\n" });
});

test("an old result is renewed even if the script ends at once", unixOnly, async (t) => {
  const home = newHome(t, `${WAIT}sleep 0.4; echo >>~/finished\n`);
  home.write(".config/envrig/config.toml", `${PATIENT}cache.recheck = 1\n`);
  home.write("go", "");
  envrig.resolveSync();
  rmSync(join(home.path, "go"));
  await sleep(1100);
  assert.deepEqual(await script("console.log(envrig.resolveSync().env.TOKEN)"), {
    ...ENDED_BY_ITSELF,
    out: `${SECRET}\n`,
  });
  await until(() => home.starts() === 2);
  home.write("go", "");
  await until(() => readFileSync(join(home.path, "finished")).length >= 2);
});

test("a worker answers for its own process.env", async (t) => {
  newHome(t);
  const code = "envrig.resolve().then(({ env }) => parentPort.postMessage([env.OWN, envrig.resolveSync().env.OWN]))";
  const workers = ["a", "b", "c"].map((OWN) => once(worker(code, { env: { ...process.env, OWN } }), "message"));
  assert.deepEqual((await Promise.all(workers)).flat(2), ["a", "a", "b", "b", "c", "c"]);
});

test(
  "a worker may end in the middle of a call, in a process that never loaded the addon itself",
  unixOnly,
  async (t) => {
    const home = newHome(t, WAIT);
    const ended = script(`import { Worker } from "node:worker_threads"; import fs from "node:fs";
    const code = 'import("envrig").then((envrig) => { envrig.resolve(); envrig.watch(() => {}); })';
    const worker = new Worker(code, { eval: true, execArgv: [] });
    while (!fs.existsSync(process.env.TMPDIR + "/starts")) await new Promise((done) => setTimeout(done, 20));
    await worker.terminate();
    fs.writeFileSync(process.env.HOME + "/go", "");
    await new Promise((done) => setTimeout(done, 1000));
    console.log((await envrig.resolve()).env.TOKEN);`);
    assert.deepEqual(await ended, { ...ENDED_BY_ITSELF, out: `${SECRET}\n` });
    assert.ok(home.starts() > 0);
  },
);

test("the installed command becomes what it runs: the same process, streams and status", unixOnly, async (t) => {
  newHome(t);
  const args = [join(app, "node_modules/.bin/envrig"), "run", "--", "sh", "-c", 'greet "$(cat)"; echo $$ >&2; exit 3'];
  const child = spawn(process.execPath, args);
  child.stdin.end("you");
  assert.deepEqual(await finish(child), { status: 3, signal: null, out: "hello you\n", err: `${child.pid}\n` });
});
