// A throwaway user, a server of theirs, and a real browser. As root, envrig and its shells run as `nobody`.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** Guards against a hang. No test measures speed. */
const PATIENCE = 60_000;
const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const BUILT = process.env.ENVRIG_BINARY ?? path.join(import.meta.dirname, "../../target/debug/envrig");

export function find(...names) {
  const files = names.flatMap((name) => process.env.PATH.split(path.delimiter).map((it) => path.join(it, name)));
  const found = files.find((file) => fs.existsSync(file));
  assert(found, `${names[0]} is not installed. scripts/test installs it`);
  return found;
}

export function launchBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? find("chromium", "chromium-browser") });
}

export async function eventually(what, holds) {
  const deadline = Date.now() + PATIENCE;
  while (!(await holds())) {
    assert(Date.now() < deadline, `never happened: ${what}`);
    await sleep(25);
  }
}

export function isRunning(pid) {
  const state = execFileSync("sh", ["-c", `ps -o stat= -p ${pid} || true`], { encoding: "utf8" }).trim();
  return state !== "" && !state.startsWith("Z");
}

export class Home {
  root = fs.mkdtempSync(path.join(fs.realpathSync("/tmp"), "envrig-test-"));
  path = path.join(this.root, "home");
  binary = path.join(this.root, "envrig");

  constructor(files = {}, env = {}) {
    const [run, tmp] = ["run", "tmp"].map((name) => path.join(this.root, name));
    for (const folder of [this.path, run, tmp]) fs.mkdirSync(folder, { mode: 0o700 });
    // The build folder may be closed to other users.
    fs.copyFileSync(BUILT, this.binary, fs.constants.COPYFILE_FICLONE);
    this.env = { HOME: this.path, SHELL: find("zsh"), XDG_RUNTIME_DIR: run, TMPDIR: tmp, PATH: "/usr/bin:/bin" };
    Object.assign(this.env, { USER: "tester", LANG: "C.UTF-8", MISE_OFFLINE: "1" }, env);
    for (const [name, text] of Object.entries({ ".zshrc": "", ...files })) this.write(name, text);
  }

  remove() {
    try {
      fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 2 });
    } catch (error) {
      // A trace may still be at work in the background.
      if (error.code !== "ENOTEMPTY") throw error;
    }
  }

  /** A file that starts with `#!` can be run. */
  write(name, text) {
    const file = path.join(this.path, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    if (NOBODY.uid) execFileSync("sh", ["-c", 'find "$0" -user 0 -exec chown -h 65534:65534 {} + || true', this.root]);
  }

  read(name) {
    const file = path.join(this.path, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  }

  /** In a session of its own. */
  get options() {
    return { env: this.env, cwd: this.path, detached: true, ...NOBODY };
  }

  envrig(...args) {
    return execFileSync(this.binary, args, { ...this.options, encoding: "utf8", timeout: PATIENCE, stdio: "pipe" });
  }
}

export class Server {
  /** With `fromShell`, an interactive login shell runs its start-up files first, as in a terminal. */
  constructor(home, args = ["--no-open"], fromShell = false) {
    const shell = fromShell ? [home.env.SHELL, "-lic", 'exec "$0" "$@"'] : [];
    const [program, ...rest] = [...shell, home.binary, "ui", "--quiet", ...args];
    this.process = spawn(program, rest, {
      ...home.options,
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.ended = once(this.process, "exit");
    this.lines = createInterface(this.process.stdout)[Symbol.asyncIterator]();
  }

  async link() {
    return (await this.lines.next()).value;
  }

  newLink() {
    this.process.stdin.write("\n");
    return this.link();
  }

  async stop() {
    this.process.kill();
    await this.ended;
  }
}

/** Starts a server and opens a tab, both for the length of the test. A broken policy or a script's error fails it. */
export async function start(t, browser, { files, env, args, fromShell, ...contextOptions } = {}) {
  const home = new Home(files, env);
  const server = new Server(home, args, fromShell);
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, permissions, ...contextOptions });
  context.setDefaultTimeout(PATIENCE);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().stack));
  context.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    await server.stop();
    home.remove();
    assert.deepEqual(faults, []);
  });
  return { home, server, context, faults, page: await context.newPage() };
}

/** As `start`, and goes to a view. */
export async function open(t, browser, view, options) {
  const started = await start(t, browser, options);
  await started.page.goto(await started.server.link());
  await go(started.page, view);
  return started;
}

export function go(page, view) {
  return page.getByRole("navigation").getByRole("link", { name: view }).click();
}

export function press(parent, name) {
  return parent.getByRole("button", { name, exact: true }).click();
}

/** A variable's row in the view that is shown. */
export function row(page, name) {
  return page.locator(`.view:not([hidden]) .variable[data-name="${name}"]`);
}

export function shows(locator, text) {
  return locator.filter({ hasText: text }).first().waitFor();
}

/** Opens a pane with the form, and waits for its prompt, which must end in `%` or `$`. */
export async function newPane(page) {
  const pane = page.locator(".pane").nth(await page.locator(".pane").count());
  await press(page, "New pane");
  await shows(pane.locator(".xterm-rows"), /[%$]/);
  return pane;
}

export async function type(pane, line) {
  await pane.locator("textarea").focus();
  await pane.page().keyboard.insertText(line);
  await pane.page().keyboard.press("Enter");
}
