#!/usr/bin/env node
// The `envrig` that npm puts on PATH. It hands over to the native one.

import { spawn } from "node:child_process";

import { load } from "./addon.js";

function fail(message: string): never {
  process.stderr.write(`envrig: ${message}\n`);
  process.exit(125);
}

try {
  const { addon, command } = load();
  const args = process.argv.slice(2);
  if (process.platform !== "win32") fail(`cannot start ${command}: ${addon.exec(command, args)}`);
  // The console sends Ctrl-C to the command too, which decides what it means.
  for (const signal of ["SIGINT", "SIGBREAK"]) process.on(signal, () => {});
  spawn(command, args, { stdio: "inherit" })
    .on("error", (error) => fail(`cannot start ${command}: ${error.message}`))
    .on("exit", (status) => process.exit(status ?? 125));
} catch (error) {
  fail((error as Error).message);
}
