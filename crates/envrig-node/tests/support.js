// These tests run against the installed package: see scripts/test-installed.

import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The app in which the package is installed. */
export const app = fileURLToPath(new URL("..", import.meta.url));
export const unixOnly = { skip: process.platform === "win32" && "Windows has no login shell" };
export const SECRET = "canary-4f1c9e";

/** Start-up code that waits until the test writes `~/go`. Only Perl looks, so that file is no input. */
export const WAIT = "perl -e 'select undef, undef, undef, 0.05 until -e q(go) or not -d $ENV{HOME}'\n";

const outer = { ...process.env };
const temporary = realpathSync.native(tmpdir());

/** Gives this process a new home and a dock's environment, until the test ends. */
export function newHome(test, startUp = "") {
  const root = mkdtempSync(join(temporary, "envrig-"));
  const path = join(root, "home");
  const home = {
    path,
    root,
    write(name, text) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    },
    starts: () => (existsSync(join(root, "starts")) ? readFileSync(join(root, "starts")).length : 0),
  };
  home.write("tools/greet", '#!/bin/sh\necho "hello $1"\n');
  // The traced start that follows each plain one is not counted.
  const count = `case $- in *[xT]*) ;; *) echo >>${root}/starts ;; esac`;
  home.write(".bash_profile", `${count}\nexport PATH=~/tools:$PATH\nexport TOKEN=${SECRET}\n${startUp}`);
  mkdirSync(join(root, "run"), { mode: 0o700 });
  setEnvironment(
    process.platform === "win32"
      ? { SystemRoot: outer.SystemRoot ?? outer.SYSTEMROOT, USERPROFILE: path, APPDATA: path, LOCALAPPDATA: root }
      : { HOME: path, SHELL: "/bin/bash", PATH: "/usr/bin:/bin", XDG_RUNTIME_DIR: join(root, "run"), TMPDIR: root },
  );
  process.chdir(path);
  test.after(() => {
    process.chdir(app);
    setEnvironment(outer);
    try {
      rmSync(root, { recursive: true, force: true, maxRetries: 2 });
    } catch (error) {
      // A trace may still be at work in the background.
      if (error.code !== "ENOTEMPTY") throw error;
    }
  });
  return home;
}

function setEnvironment(variables) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, variables);
}

/** Runs Node to its own end. */
export function node(args, cwd = app) {
  return finish(spawn(process.execPath, args, { cwd, stdio: ["ignore", "pipe", "pipe"], timeout: 60_000 }));
}

export function script(code) {
  return node(["--input-type=module", "-e", `import * as envrig from "envrig";\n${code}`]);
}

export function finish(child) {
  const output = { out: "", err: "" };
  child.stdout.on("data", (data) => {
    output.out += data;
  });
  child.stderr.on("data", (data) => {
    output.err += data;
  });
  return new Promise((resolve) => child.on("close", (status, signal) => resolve({ status, signal, ...output })));
}

/** The limit guards against a hang. No test measures speed. */
export async function until(holds) {
  for (let tries = 0; !(await holds()); tries++) {
    if (tries === 3000) throw new Error(`never came true: ${holds}`);
    await sleep(20);
  }
}
