import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";

import * as envrig from "envrig";
import { buildSync } from "esbuild";

import { app, newHome, node, unixOnly } from "./support.js";

const modules = join(app, "node_modules");
const natives = readdirSync(join(modules, "envrig")).filter((name) => name.startsWith("envrig-"));

test("CommonJS has the same calls, and the package has no install script and no dependency", () => {
  assert.deepEqual(Object.keys(createRequire(import.meta.url)("envrig")).sort(), Object.keys(envrig));
  const fields = Object.keys(JSON.parse(readFileSync(join(modules, "envrig/package.json"))));
  assert.ok(!fields.some((field) => /scripts|dependencies/i.test(field)));
});

test("it works in a bundle of either format, with the package installed or its binaries beside it", async (t) => {
  const home = newHome(t);
  cpSync(join(modules, "envrig"), "installed/node_modules/envrig", { recursive: true });
  for (const name of natives) cpSync(join(modules, "envrig", name), join("beside", name), { recursive: true });
  const use = 'resolve({ set: { A: "bundled" } }).then(({ env }) => console.log(env.A));';
  for (const start of ['import { resolve } from "envrig";', 'const { resolve } = require("envrig");']) {
    for (const file of ["installed/out/main.mjs", "installed/out/main.cjs", "beside/main.mjs", "beside/main.cjs"]) {
      const { warnings } = buildSync({
        stdin: { contents: start + use, resolveDir: app },
        outfile: join(home.path, file),
        format: file.endsWith(".mjs") ? "esm" : "cjs",
        platform: "node",
        bundle: true,
        minify: true,
      });
      const { out, err } = await node([file], home.path);
      assert.deepEqual([warnings, out, err], [[], "bundled\n", ""], `${start} in ${file}`);
    }
  }
});

test("without a binary the drop-in calls give process.env and one warning, and the others a code", async (t) => {
  const home = newHome(t);
  process.env.PATH = "own";
  cpSync(join(modules, "envrig"), join(home.path, "node_modules/envrig"), { recursive: true });
  for (const name of natives) rmSync(join("node_modules/envrig", name), { recursive: true });
  home.write(
    "main.mjs",
    `import * as envrig from "envrig";
    envrig.fixPath();
    console.log(envrig.shellEnvSync("zsh") === process.env, (await envrig.shellEnv()) === process.env);
    console.log(await envrig.shellPath(), await envrig.resolve().catch((error) => error.code));`,
  );
  const { out, err } = await node(["main.mjs"], home.path);
  assert.equal(out, "true true\nown unsupported-platform\n");
  assert.equal(err.match(/\[unsupported-platform\] EnvrigWarning/g).length, 1);
  const command = await node(["node_modules/envrig/bin.cjs"], home.path);
  assert.deepEqual([command.status, command.err.includes(`envrig-${process.platform}`)], [125, true]);
});

test("the README's example runs", unixOnly, async (t) => {
  newHome(t).write("tools/npm", "#!/bin/sh\necho v99\n");
  const [, example] = readFileSync(join(app, "../README.md"), "utf8").match(/```js\n(.*?)```/s);
  assert.deepEqual(await node(["--input-type=module", "-e", example]), {
    status: 0,
    signal: null,
    out: "v99\n",
    err: "",
  });
});
