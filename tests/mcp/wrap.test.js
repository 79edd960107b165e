import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Home } from "../browser/support.js";

const CONFIG = ".cursor/mcp.json";

test("ten wrapped servers start from a bare launch, and share one probe", (t) => {
  const home = new Home({
    ".zshrc": "echo >>~/starts\npath=(~/node ~/client/node_modules/.bin $path)\nexport GITHUB_TOKEN=canary\n",
    "node/node": `#!/bin/sh\necho "token=$GITHUB_TOKEN" >>~/nodes\nexec '${process.execPath}' "$@"\n`,
  });
  t.after(() => home.remove());
  // The system's own folders may have a Node.
  home.env.PATH = path.join(home.root, "empty");
  fs.cpSync(import.meta.dirname, path.join(home.path, "client"), { recursive: true, verbatimSymlinks: true });
  const names = Array.from({ length: 10 }, (_, number) => `memory${number}`);
  const server = (name) => {
    // The client library does not hand on the runtime folder, which keeps this test's cache apart.
    const env = { MEMORY_FILE_PATH: path.join(home.path, name), XDG_RUNTIME_DIR: home.env.XDG_RUNTIME_DIR };
    return [name, { command: "mcp-server-memory", env }];
  };
  home.write(CONFIG, JSON.stringify({ mcpServers: Object.fromEntries(names.map(server)) }, null, 2));
  const options = { ...home.options, encoding: "utf8", timeout: 180_000, stdio: "pipe" };
  const start = () => JSON.parse(execFileSync(process.execPath, ["client/client.js", CONFIG], options));

  assert.deepEqual(start(), Array(10).fill("ENOENT"));
  home.envrig("mcp", "wrap");
  home.envrig("cache", "clear");
  home.write("starts", "");
  for (const tools of start()) assert(Array.isArray(tools) && tools.includes("read_graph"), String(tools));

  // The traced start follows the plain one, in the background.
  assert.match(home.read("starts"), /^\n{1,2}$/);
  assert.equal(home.read("nodes"), "token=\n".repeat(10));
  for (const name of names) assert.match(home.read(name), new RegExp(`"${name}"`));
});
