// What only Windows has. These run under Wine too, where Node can open no pipe.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as envrig from "envrig";

import { app } from "./support.js";

const isThrowaway = process.platform === "win32" && process.env.ENVRIG_TEST_THROWAWAY_ACCOUNT;
const onWindows = { skip: !isThrowaway && "it needs a throwaway account on Windows" };
const newFolder = () => mkdtempSync(join(tmpdir(), "envrig é "));

/** `start` is given the streams, and gives a child. */
async function outputOf(start) {
  const file = join(newFolder(), "output");
  const output = openSync(file, "w");
  const [status] = await once(await start(["ignore", output, output]), "exit");
  closeSync(output);
  const text = readFileSync(file, "utf8").trim();
  assert.equal(status, 0, text);
  return text;
}

test(
  "a profile gives its variables, is cached, follows an edit, and has its functions in a line",
  onWindows,
  async (t) => {
    const [profile, starts] = [join(homedir(), "Documents/PowerShell/profile.ps1"), join(newFolder(), "starts")];
    const count = `\ufeff[IO.File]::AppendAllText('${starts}', 'x')\r\n`;
    mkdirSync(dirname(profile), { recursive: true });
    writeFileSync(profile, `${count}$env:RIG_A = 'é one'\r\nfunction greet { "hello $env:RIG_B" }`, { flag: "wx" });
    t.after(() => rmSync(profile));
    const folder = process.env.ENVRIG_TEST_POWERSHELL;
    const options = { timeout: 120_000, strict: true, shell: folder ? join(folder, "pwsh.exe") : "pwsh" };
    assert.equal((await envrig.resolve(options)).env.RIG_A, "é one");
    assert.equal(envrig.resolveSync(options).env.RIG_A, "é one");
    assert.equal(readFileSync(starts, "utf8"), "x");
    const set = { RIG_B: "you", OUT: join(newFolder(), "out") };
    const { program, args, env } = await envrig.command("greet >$env:OUT", { ...options, set });
    await once(spawn(program, args, { env, stdio: "ignore", windowsHide: true }), "exit");
    assert.equal(readFileSync(set.OUT, "utf8").trim(), "hello you");
    writeFileSync(profile, `${count}$env:RIG_A = 'two'`);
    assert.equal((await envrig.resolve(options)).env.RIG_A, "two");
    assert.equal(readFileSync(starts, "utf8"), "xx");
  },
);

test("a .cmd file starts by its bare name, and its arguments stay text", onWindows, async () => {
  const folder = newFolder();
  writeFileSync(join(folder, "print.js"), "console.log(JSON.stringify(process.argv.slice(2)))");
  writeFileSync(join(folder, "tool.cmd"), `@"${process.execPath}" "%~dp0print.js" %*\r\n`);
  const args = ["", "a b", "a&echo x", "a|b", "(a)", "a^b", "!PATH!", '"&echo x&"', "end b\\", "plain"];
  const set = { PATH: folder };
  assert.deepEqual(JSON.parse(await outputOf((stdio) => envrig.spawn("tool", args, { set, stdio }))), args);
  await assert.rejects(envrig.spawn("tool", ["a\nb"], { set }), { code: "invalid-input" });
});

test("the README's example and the package's command run", onWindows, async () => {
  const folder = newFolder();
  writeFileSync(join(folder, "npm.cmd"), "@echo v99\r\n");
  const env = { ...process.env, PATH: folder };
  const node = (args) => outputOf((stdio) => spawn(process.execPath, args, { cwd: app, env, stdio }));
  const [, example] = readFileSync(join(app, "../README.md"), "utf8").match(/```js\r?\n(.*?)```/s);
  assert.equal(await node(["--input-type=module", "-e", example]), "v99");
  assert.equal(await node(["node_modules/envrig/bin.cjs", "run", "npm"]), "v99");
});
