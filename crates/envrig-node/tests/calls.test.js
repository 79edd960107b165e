import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

import * as envrig from "envrig";

import { app, finish, newHome, SECRET, unixOnly, until, WAIT } from "./support.js";

function command(...args) {
  return execFileSync(process.execPath, [join(app, "node_modules/envrig/bin.cjs"), ...args], { encoding: "utf8" });
}

test("a tool that only the start-up files know runs, and the command shares the cache", unixOnly, async (t) => {
  const home = newHome(t);
  const result = await envrig.resolve();
  assert.equal(execFileSync("greet", ["you"], { env: result.env, encoding: "utf8" }), "hello you\n");
  assert.deepEqual(result.diagnostics, []);
  assert.deepEqual(envrig.resolveSync(), result);
  const { env_hex, ...printed } = JSON.parse(command("env", "--json"));
  assert.deepEqual([result, env_hex], [printed, {}]);
  assert.equal(home.starts(), 1);
});

test("a project loads once it is allowed, and until it is denied", async (t) => {
  const home = newHome(t);
  home.write("shop/.env", "DATABASE=shop\n");
  const options = { cwd: pathToFileURL(join(home.path, "shop")) };
  const trust = ({ files }) => files.map((file) => file.trust);
  assert.deepEqual(trust(await envrig.project(options)), ["not-exported"]);
  const blocked = await envrig.resolve({ ...options, exportDotenv: true });
  assert.deepEqual([blocked.env.DATABASE, blocked.diagnostics.length], [undefined, 1]);
  assert.equal((await envrig.allow(options)).notes[0].code, "dotenv-not-exported");
  assert.equal((await envrig.resolve(options)).env.DATABASE, undefined);
  assert.equal((await envrig.resolve({ ...options, exportDotenv: true })).env.DATABASE, "shop");
  assert.deepEqual(trust(await envrig.allow({ ...options, dotenv: true })), ["allowed"]);
  assert.equal((await envrig.resolve(options)).env.DATABASE, "shop");
  assert.equal(JSON.parse(command("env", "--json", "-C", "shop")).env.DATABASE, "shop");
  assert.equal(envrig.resolveSync({ cwd: "shop", project: false }).env.DATABASE, undefined);
  assert.deepEqual(trust(await envrig.deny(options)), ["denied"]);
  assert.equal((await envrig.resolve(options)).env.DATABASE, undefined);
});

test("the options of run", unixOnly, (t) => {
  const home = newHome(t, "export EDITOR=vi\n");
  home.write("extra.env", "EXTRA=1\n");
  process.env.EDITOR = "own";
  const pick = (options) => {
    const { EDITOR, TOKEN, EXTRA } = envrig.resolveSync(options).env;
    return [EDITOR, TOKEN, EXTRA];
  };
  assert.deepEqual(pick({ only: undefined }), ["vi", SECRET, undefined]);
  assert.deepEqual(pick({ only: ["PATH", "ED*"] }), ["vi", undefined, undefined]);
  assert.deepEqual(pick({ keep: "EDITOR", dotenv: "extra.env" }), ["own", SECRET, "1"]);
  assert.deepEqual(pick({ tools: true }), ["own", undefined, undefined]);
  assert.deepEqual(pick({ tools: true, pass: ["TOKEN", "EXTRA=EDITOR"], cwd: "~" }), ["own", SECRET, "vi"]);
  assert.deepEqual(pick({ unset: ["TOKEN"], set: { TOKEN: "x", EXTRA: "2" } }), ["vi", undefined, "2"]);
});

test("timeout is in milliseconds, and strict makes its diagnostic an error", unixOnly, async (t) => {
  newHome(t, WAIT);
  const { diagnostics } = await envrig.resolve({ timeout: 300 });
  assert.equal(diagnostics[0].code, "shell-timeout");
  assert.match(diagnostics[0].message, /0\.3|300/);
  await assert.rejects(envrig.resolve({ timeout: 300, strict: true }), (error) => {
    assert.deepEqual([error.code, error.diagnostics[0].code], ["shell-timeout", "shell-timeout"]);
    return true;
  });
});

test("why, which, doctor and summary answer as the command does", unixOnly, async (t) => {
  const home = newHome(t, "PATH=$PATH:/not/there\n");
  const why = await envrig.why("TOKEN");
  assert.deepEqual(why, JSON.parse(command("why", "TOKEN", "--json")));
  assert.deepEqual([why.value, why.causes[0].origin.location.file], [null, join(home.path, ".bash_profile")]);
  assert.equal((await envrig.why("TOKEN", { showValues: true })).value, SECRET);
  assert.equal((await envrig.which("greet")).programs[0].file, join(home.path, "tools/greet"));
  assert.deepEqual((await envrig.which("no-such-tool")).programs, []);
  assert.ok((await envrig.doctor()).findings.some((finding) => finding.code === "path-entry-missing"));
  assert.equal((await envrig.summary({ format: "markdown" })).text, command("summary", "--format", "markdown"));
});

async function runLine(line, options) {
  const { program, args, cwd, env, windowsVerbatimArguments } = await envrig.command(line, options);
  return spawnSync(program, args, { cwd, env, windowsVerbatimArguments, encoding: "utf8" }).stdout.trim();
}

test("a command line is ready for spawn", async (t) => {
  newHome(t);
  const [line, printed] = process.platform === "win32" ? ['echo "a  %A%"', '"a  b"'] : ['echo "a  $A"', "a  b"];
  assert.equal(
    await runLine(line, { set: { A: "b" }, shell: process.platform === "win32" ? "cmd" : undefined }),
    printed,
  );
});

test("a program starts from the shell's PATH, in its folder, and its arguments stay text", unixOnly, async (t) => {
  const home = newHome(t);
  assert.equal((await finish(await envrig.spawn("greet", ["$(exit) *"]))).out, "hello $(exit) *\n");
  const child = await envrig.spawn("sh", ["-c", 'echo "$A"; pwd'], { cwd: "tools", set: { A: "b" } });
  assert.equal((await finish(child)).out, `b\n${home.path}/tools\n`);
  assert.equal((await envrig.program("greet")).program, join(home.path, "tools/greet"));
  await assert.rejects(envrig.spawn("no-such-tool"), { name: "EnvrigError", code: "not-found" });
});

test("reload finds a change that no file shows", unixOnly, async (t) => {
  const home = newHome(t, "export LATE=$(perl -e 'print -e q(go) ? 1 : 0')\n");
  assert.equal((await envrig.resolve()).env.LATE, "0");
  home.write("go", "");
  assert.deepEqual([(await envrig.reload()).env.LATE, envrig.resolveSync().env.LATE], ["1", "1"]);
});

test("past a deadline the answer is a fallback, and the shell goes on for the next call", unixOnly, async (t) => {
  const home = newHome(t, WAIT);
  home.write(".config/envrig/config.toml", "shell.timeout = 600\n");
  for (const early of [envrig.resolveSync({ deadline: 0 }), await envrig.resolve({ deadline: 50 })]) {
    assert.deepEqual([early.env.TOKEN, early.diagnostics.map(({ code }) => code)], [undefined, ["deadline-passed"]]);
  }
  home.write("go", "");
  assert.equal((await envrig.resolve()).env.TOKEN, SECRET);
  assert.equal(home.starts(), 1);
});

test("a cached answer needs no thread, and so comes before the event loop turns", unixOnly, async (t) => {
  newHome(t);
  await until(() => inspect(envrig.resolve()).includes("path_source"));
});

test("a command line has the shell's functions and aliases, and its arguments stay text", unixOnly, async (t) => {
  const home = newHome(t, 'hi() { greet "$1"; }\nalias hi="hi alias"\n');
  assert.equal(await runLine("hi; pwd", { cwd: "tools" }), `hello alias\n${home.path}/tools`);
  assert.equal(await runLine('hi "$1"', { aliases: false, args: ["name", "$(exit) *"] }), "hello $(exit) *");
  assert.equal(home.starts(), 1);
});

test("a watch tells of a change and of broken settings, and goes on", unixOnly, async (t) => {
  const home = newHome(t, ". ~/more\n");
  home.write("more", "export MODE=one\n");
  const updates = [];
  const watcher = envrig.watch((update) => updates.push(update));
  t.after(() => watcher.close());
  await until(() => updates.length === 1);
  home.write("more", "export MODE=two\n");
  await until(() => updates.length === 2);
  home.write(".config/envrig/config.toml", "not toml");
  await until(() => updates.length === 3);
  home.write(".config/envrig/config.toml", "");
  await until(() => updates.length === 4);
  assert.deepEqual(
    updates.map((update) => [update.event, update.env?.MODE ?? update.error.code]),
    [
      ["start", "one"],
      ["change", "two"],
      ["error", "settings-broken"],
      ["change", "two"],
    ],
  );
  assert.deepEqual(updates[1].changed, ["MODE"]);
});

test("bad input has a code, and neither an error nor a result prints a value", async (t) => {
  newHome(t);
  process.env.TOKEN = SECRET;
  const everything = { depth: null, showHidden: true };
  for (const options of [
    SECRET,
    null,
    { cwd: "not/there" },
    { cwd: new URL("https://example.com") },
    { set: SECRET },
    { set: { [`A=${SECRET}`]: SECRET } },
    { set: { A: `${SECRET}\0` } },
    { set: new Map([["A", SECRET]]) },
    { strict: SECRET },
    { timeout: Number.NaN },
    { timeout: -1 },
    { timeout: 1n },
    { only: [1] },
    { signal: SECRET },
    { misspelt: SECRET },
  ]) {
    const isClean = (error) => error.code === "invalid-input" && !inspect(error, everything).includes(SECRET);
    assert.throws(() => envrig.resolveSync(options), isClean, inspect(options));
    await assert.rejects(envrig.resolve(options), isClean, inspect(options));
    assert.throws(() => envrig.watch(options), isClean);
  }
  await assert.rejects(envrig.why(`A=${SECRET}`), { name: "EnvrigError", code: "invalid-input" });
  await assert.rejects(envrig.allow({ only: "PATH" }), { code: "invalid-input" });
  const shown = inspect(await envrig.resolve(), everything);
  assert.ok(shown.includes("TOKEN") && !shown.includes(SECRET));
});

test("values that may not be stored are kept in memory", unixOnly, async (t) => {
  const home = newHome(t);
  home.write(".config/envrig/config.toml", "cache.store_values = false\n");
  const results = await Promise.all([envrig.resolve(), envrig.resolve(), envrig.resolve()]);
  for (const { env } of [...results, envrig.resolveSync()]) assert.equal(env.TOKEN, SECRET);
  assert.equal(home.starts(), 1);
});

test("inside Electron its own variables are left out, and the user's stay", unixOnly, (t) => {
  newHome(t, "export ELECTRON_MIRROR=mine SEEN=$ELECTRON_RUN_AS_NODE\n");
  const own = { ELECTRON_RUN_AS_NODE: "1", ELECTRON_NO_ASAR: "1", VSCODE_PID: "7", CHROME_DESKTOP: "app.desktop" };
  Object.assign(process.env, own, { XDG_CURRENT_DESKTOP: "Unity", ORIGINAL_XDG_CURRENT_DESKTOP: "GNOME" });
  for (const env of [envrig.resolveSync().env, envrig.shellEnvSync()]) {
    for (const name of Object.keys(own)) assert.equal(env[name], undefined);
    assert.deepEqual([env.ELECTRON_MIRROR, env.SEEN, env.XDG_CURRENT_DESKTOP], ["mine", "", "GNOME"]);
  }
  assert.equal(process.env.ELECTRON_RUN_AS_NODE, "1");
});

test("the drop-in calls give the shell's answer, without the project's", unixOnly, async (t) => {
  const home = newHome(t);
  home.write("shop/.env", "DATABASE=shop\n");
  process.chdir("shop");
  await envrig.allow({ dotenv: true });
  const env = await envrig.shellEnv();
  assert.deepEqual([env.TOKEN, env.DATABASE], [SECRET, undefined]);
  assert.deepEqual(envrig.shellEnvSync(), env);
  assert.deepEqual([await envrig.shellPath(), envrig.shellPathSync()], [env.PATH, env.PATH]);
  assert.equal(envrig.fixPath(), undefined);
  assert.deepEqual([process.env.PATH, process.env.TOKEN], [env.PATH, undefined]);
  assert.equal(execFileSync("greet", ["you"], { encoding: "utf8" }), "hello you\n");
});

test("a drop-in call takes a shell, and fails if that one does", unixOnly, async (t) => {
  newHome(t).write(".profile", "export FROM=sh PATH=/from/sh:$PATH\n");
  assert.equal((await envrig.shellEnv("/bin/dash")).FROM, "sh");
  assert.match(envrig.shellPathSync({ shell: "/bin/dash" }), /^\/from\/sh:/);
  assert.throws(() => envrig.shellEnvSync("/no/such/shell"), { name: "EnvrigError" });
  await assert.rejects(envrig.shellPath({ shell: "/no/such/shell" }), { name: "EnvrigError" });
});
