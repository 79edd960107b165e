// The ways in which apps install and ship the package. The recipes are those of its README.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { app, finish, newHome, node, SECRET, unixOnly } from "./support.js";

const tools = join(app, "tests/tools/node_modules");
const manual = readFileSync(join(app, "node_modules/envrig/README.md"), "utf8");
const bunPackage = `bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}`;
const bun = join(tools, "@oven", bunPackage, "bin/bun");
const USE = 'import { resolve } from "envrig"; resolve().then(({ env }) => console.log(env.TOKEN));';

async function run(program, args, env = {}) {
  const options = { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"], timeout: 300_000 };
  const { status, out, err } = await finish(spawn(program, args, options));
  assert.equal(status, 0, out + err);
  return out;
}

/** Runs the README's block of shell code that starts so, in an app that has the package. Then only `dist` is left. */
async function follow(home, start) {
  cpSync(join(app, "node_modules/envrig"), "node_modules/envrig", { recursive: true });
  home.write("src/main.ts", USE);
  const recipe = manual.split("```sh\n").find((block) => block.startsWith(start));
  const PATH = [dirname(bun), join(app, "node_modules/esbuild/bin"), dirname(process.execPath), process.env.PATH];
  await run("/bin/sh", ["-ec", recipe.split("```")[0]], { PATH: PATH.join(":") });
  rmSync("node_modules", { recursive: true });
}

for (const [name, program, ...args] of [
  ["npm", process.execPath, join(tools, "npm/bin/npm-cli.js"), "install", "--no-audit", "--no-update-notifier"],
  ["pnpm", process.execPath, join(tools, "pnpm/bin/pnpm.cjs"), "add", "--config.update-notifier=false"],
  ["Yarn", process.execPath, join(tools, "yarn/bin/yarn.js"), "add"],
  ["Bun", bun, "add"],
]) {
  test(`${name} installs it, and asks its registry for nothing`, unixOnly, async (t) => {
    const home = newHome(t);
    const asked = [];
    const registry = createServer((request, response) => {
      asked.push(request.url);
      response.writeHead(404).end();
    });
    await once(registry.listen(0, "127.0.0.1"), "listening");
    t.after(() => registry.close());
    home.write("package.json", '{ "type": "module" }');
    home.write("main.js", USE);
    home.write(".yarnrc", "disable-self-update-check true\n");
    const url = `http://127.0.0.1:${registry.address().port}`;
    await run(program, [...args, "--registry", url, join(app, "envrig.tgz")], { DO_NOT_TRACK: "1" });
    assert.deepEqual(asked, []);
    assert.equal(await run(name === "Bun" ? bun : process.execPath, ["main.js"]), `${SECRET}\n`);
    assert.equal(await run(process.execPath, ["node_modules/envrig/bin.cjs", "run", "greet", "you"]), "hello you\n");
  });
}

test(
  "esbuild's recipe runs, and the asar pattern unpacks its binaries and an installed package's",
  unixOnly,
  async (t) => {
    const home = newHome(t);
    await follow(home, "esbuild");
    assert.equal((await node(["dist/main.js"], home.path)).out, `${SECRET}\n`);

    const patterns = new Set([...manual.matchAll(/(?:asarUnpack": \[|unpack: )"(.*?)"/g)].map((found) => found[1]));
    assert.equal(patterns.size, 1);
    cpSync("dist", "app/dist", { recursive: true });
    cpSync(join(app, "node_modules/envrig"), "app/node_modules/envrig", { recursive: true });
    const asar = createRequire(join(tools, "x"))("@electron/asar");
    await asar.createPackageWithOptions(join(home.path, "app"), "app.asar", { unpack: [...patterns][0] });
    const native = readdirSync("dist").filter((name) => name.startsWith(`envrig-${process.platform}`));
    for (const folder of native.flatMap((name) => [`dist/${name}`, `node_modules/envrig/${name}`])) {
      assert.ok(existsSync(`app.asar.unpacked/${folder}/envrig.node`), folder);
      assert.ok(existsSync(`app.asar.unpacked/${folder}/envrig`), folder);
    }

    // Electron shows the archive as a folder, from which no program can start.
    rmSync("app.asar");
    renameSync("app", "app.asar");
    for (const name of native) rmSync(`app.asar/dist/${name}/envrig`);
    const started = await node(["app.asar/node_modules/envrig/bin.cjs", "run", "greet", "you"], home.path);
    assert.equal(started.out, "hello you\n");
    assert.equal((await node(["app.asar/dist/main.js"], home.path)).out, `${SECRET}\n`);
  },
);

test("Bun's recipe gives an executable that runs", unixOnly, async (t) => {
  const home = newHome(t);
  await follow(home, "bun build");
  renameSync("dist", "moved");
  assert.equal(await run("moved/app", []), `${SECRET}\n`);
});
