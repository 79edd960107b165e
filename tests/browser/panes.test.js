// What a pane shows over time: its project, a reload of the tab, and its end.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, find, isRunning, launchBrowser, newPane, open, press, shows, type } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

const screen = (pane) => pane.locator(".xterm-rows");
const status = (pane) => pane.getByRole("status");
const rows = async (pane) => (await screen(pane).locator("> div").allTextContents()).map((row) => row.trimEnd());
const inFolder = (page, folder) => page.getByRole("combobox", { name: "Folder" }).fill(folder);

/** Every page of the scrollback, from the last to the first. */
async function pages(pane) {
  const painted = () =>
    pane.page().evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const seen = [];
  await pane.locator("textarea").focus();
  await painted();
  for (let page = await rows(pane); String(page) !== String(seen.at(-1)); page = await rows(pane)) {
    seen.push(page);
    await pane.page().keyboard.press("Shift+PageUp");
    await painted();
  }
  return seen;
}

test("the first command of a bash pane with a cold cache has the project, and the pane says while it loads", async (t) => {
  const files = {
    ".bash_profile": "export URL=shell",
    "app/.envrc": "until [ -e ~/go ]; do sleep 0.05; done; export URL=project",
  };
  const { page, home } = await open(t, browser, "Terminals", { files, env: { SHELL: find("bash") } });
  home.envrig("allow", "-C", "app");
  await inFolder(page, "  ~/app ");
  const pane = await newPane(page);
  await shows(status(pane), "Loading");
  home.write("go", "");
  await status(pane).getByText("Loading").waitFor({ state: "detached" });
  assert.doesNotMatch(await screen(pane).textContent(), /envrig:/);
  await type(pane, 'echo "<$URL>"');
  await shows(screen(pane), /<[a-z]+>/);
  assert.match(await screen(pane).textContent(), /<project>/);
});

test("a pane says that its project is blocked, even in a shell without integration", async (t) => {
  const options = { files: { "app/.envrc": "export A=1" }, env: { SHELL: find("dash") } };
  const { page } = await open(t, browser, "Terminals", options);
  await inFolder(page, "~/app");
  const pane = await newPane(page);
  await shows(status(pane), /Not allowed.*~\/app\/\.envrc.*Folder view/);
  await shows(screen(pane), "envrig: warning:");
  await press(pane, "Dismiss");
  assert.equal(await status(pane).textContent(), "");
});

for (const shell of ["zsh", "bash"]) {
  test(`a reload after a change of width shows the same screen and scrollback, in ${shell}`, async (t) => {
    const files = { ".zshrc": "PS1='%% '", ".bash_profile": "PS1='$ '" };
    const { page } = await open(t, browser, "Terminals", { files, env: { SHELL: find(shell) } });
    const pane = await newPane(page);
    await type(pane, "seq 40; printf '%0300d\\n' 7; printf '\\e[38;2;0;60;200mtint%s\\e[m e\\u0301 界\\n' 2");
    await shows(screen(pane), "tint2");
    await type(pane, `echo ${"long ".repeat(30)}wide$((1+1))`);
    await shows(screen(pane), "wide2");
    await newPane(page);
    await type(pane, `echo ${"word 🚀 ".repeat(15)}narrow$((1+1))`);
    await shows(screen(pane), /narrow2\s*[%$]/);
    const before = await pages(pane);
    assert(before.length > 1);

    await page.reload();
    await shows(screen(pane), "narrow2");
    const tint = await screen(pane)
      .getByText("tint2")
      .evaluate((element) => getComputedStyle(element).color);
    assert.equal(tint, "rgb(0, 60, 200)");
    assert.deepEqual(await pages(pane), before);
    await type(pane, "echo after$((1+1))");
    await shows(screen(pane), /narrow2\s*[%$] echo after\S+\s*after2/);
  });
}

/** Waits until the shell of a pane that has become narrower has heard of it, and has drawn its line again. */
async function narrow(page, pane, home) {
  const width = () => execFileSync("stty", ["-F", home.read("tty").trim(), "size"], { encoding: "utf8" });
  const wide = width();
  await newPane(page);
  await eventually("it is narrower", () => width() !== wide);
  await eventually("the screen rests", async () => {
    const before = String(await rows(pane));
    await sleep(500);
    return before === String(await rows(pane));
  });
}

async function reload(page, pane) {
  const before = await rows(pane);
  await page.reload();
  await eventually(`the screen is ${before}`, async () => String(await rows(pane)) === String(before));
}

/** What copying the first three rows gives. */
async function copiedRows(pane) {
  const [first, fourth] = await Promise.all([0, 3].map((at) => screen(pane).locator("> div").nth(at).boundingBox()));
  const { mouse, keyboard } = pane.page();
  await mouse.move(first.x + 1, first.y + 5);
  await mouse.down();
  await mouse.move(fourth.x + 1, fourth.y + 5, { steps: 3 });
  await mouse.up();
  await keyboard.press("Control+Shift+C");
  return pane.page().evaluate(() => navigator.clipboard.readText());
}

const PROMPTS = { ".zshrc": "PS1='%% '", ".bash_profile": "PS1='$ '" };
const NUMBERS = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10"];

// Past 256 KiB, the lines come from the server's own emulator.
for (const [age, filler] of Object.entries({ recent: 0, old: 300_000 })) {
  test(`a reload and then a narrower pane keep ${age} lines as they were`, async (t) => {
    const { page, home } = await open(t, browser, "Terminals", { files: PROMPTS });
    const pane = await newPane(page);
    await type(pane, `tty >tty; clear; seq 10; head -c ${filler} /dev/zero; echo end$((1+1))`);
    await shows(screen(pane), /end2\s*%/);
    await reload(page, pane);
    assert.equal(await copiedRows(pane), "1\n2\n3\n");
    await narrow(page, pane, home);
    assert.deepEqual((await rows(pane)).slice(0, 12), [...NUMBERS, "end2", "%"]);
  });
}

for (const shell of ["zsh", "bash"]) {
  test(`a narrower pane and then a reload keep the top rows and a half-typed command, in ${shell}`, async (t) => {
    const { page, home } = await open(t, browser, "Terminals", { files: PROMPTS, env: { SHELL: find(shell) } });
    const pane = await newPane(page);
    await type(pane, "tty >tty; seq 3; printf '%0200d\\n' 7");
    await shows(screen(pane), /07\s*[%$]/);
    await page.keyboard.insertText(`echo ${"half ".repeat(18)}typed`);
    await shows(screen(pane), "typed");
    await narrow(page, pane, home);
    await reload(page, pane);
    await type(pane, "$((1+1))");
    await shows(screen(pane), /t\s*y\s*p\s*e\s*d\s*2/);
    await reload(page, pane);
  });
}

test("a reload after much output on the alternate screen keeps both screens", async (t) => {
  const program = [
    "#!/bin/sh",
    "printf '\\033[?1049h'",
    "yes \"$(printf '\\033[Hfiller')\" | head -c 900000",
    "printf '\\033[2J\\033[5;5H\\033[38;2;0;60;200meditor\\033[m'",
    "read -r line",
    "printf '\\033[?1049l'",
  ];
  const { page } = await open(t, browser, "Terminals", { files: { full: program.join("\n") } });
  const pane = await newPane(page);
  await type(pane, "echo before$((1+1)); ./full; echo after$((1+1))");
  await shows(screen(pane), "editor");
  const before = await rows(pane);
  await page.reload();
  await shows(screen(pane), "editor");
  assert.deepEqual(await rows(pane), before);
  const text = screen(pane).getByText("editor");
  assert.equal(await text.evaluate((element) => getComputedStyle(element).color), "rgb(0, 60, 200)");
  await type(pane, "");
  await shows(screen(pane), "after2");
  assert.deepEqual((await rows(pane)).slice(1, 3), ["before2", "after2"]);
  assert.doesNotMatch(await screen(pane).textContent(), /editor|filler/);
});

test("a double click opens one pane, and closes one", async (t) => {
  const { page } = await open(t, browser, "Terminals");
  const panes = page.locator(".pane");
  /** The second click comes once the first has had its effect. */
  const doubleClick = async (button, count) => {
    await button.hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await eventually(`${count} panes`, async () => (await panes.count()) === count);
    }
    await page.locator("[aria-busy]").waitFor({ state: "detached" });
    assert.equal(await panes.count(), count);
  };
  await doubleClick(page.getByRole("button", { name: "New pane" }), 1);
  await shows(screen(panes), "%");
  await page.keyboard.type("echo first $((1+1))\n");
  await shows(screen(panes), "first 2");
  await newPane(page);
  await doubleClick(panes.last().getByRole("button", { name: "Close pane" }), 1);
  await type(panes, "echo alive$((1+1))");
  await shows(screen(panes), "alive2");
});

test("when the server stops, a pane has ended and can still be read, also in a narrow window", async (t) => {
  const { page, server } = await open(t, browser, "Terminals", { viewport: { width: 360, height: 800 } });
  await page.getByLabel("Agent").fill("A-long-name-for-an-agent");
  const pane = await newPane(page);
  await type(pane, "echo kept$((1+1))");
  await shows(screen(pane), "kept2");
  const border = () => pane.evaluate((element) => getComputedStyle(element).borderTopStyle);
  const running = await border();
  await server.stop();
  await shows(pane.getByRole("heading"), "ended: the server stopped");
  assert.notEqual(await border(), running);
  assert(!(await pane.getByText("This tab is not showing").isVisible()));
  const badge = await pane.locator(".badge").boundingBox();
  assert(badge.x + badge.width <= (await pane.getByRole("button", { name: "Enlarge" }).boundingBox()).x);
  await press(page, "Reconnect");
  await page.getByText("The server does not answer").waitFor();
  await shows(screen(pane), "kept2");
  await press(pane, "Close pane");
  await pane.waitFor({ state: "detached" });
});

test("Tab leads past a pane to the shells, and Enter leads into it", async (t) => {
  const { page } = await open(t, browser, "Terminals");
  const pane = await newPane(page);
  await page.getByRole("radio", { name: /^Automatic/ }).waitFor();
  for (const key of ["Alt+Shift+ArrowUp", "Tab", "Tab", "Tab"]) await page.keyboard.press(key);
  assert.equal(await page.locator(":focus").getAttribute("name"), "default-shell");
  for (const key of ["Shift+Tab", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("echo in$((1+1))\n");
  await shows(screen(pane), "in2");
});

test("a second Enter on Close opens no pane", async (t) => {
  const { page } = await open(t, browser, "Terminals");
  const pane = await newPane(page);
  const opened = [];
  page.on("request", (request) => request.url().endsWith("/panes/open") && opened.push(request));
  await pane.getByRole("button", { name: "Close pane" }).press("Enter");
  await pane.waitFor({ state: "detached" });
  await page.keyboard.press("Enter");
  await page.keyboard.press("Shift+Tab");
  assert.equal(await page.locator(":focus").textContent(), "New pane");
  assert.equal(opened.length, 0);
});

test("exit leaves a nohup job running, and Tab leads out of the ended pane", async (t) => {
  const { page, home } = await open(t, browser, "Terminals", { env: { SHELL: find("bash") } });
  const pane = await newPane(page);
  await page.getByRole("radio", { name: /^Automatic/ }).waitFor();
  await type(pane, "nohup sh -c 'echo $$ >pid; exec sleep 600' & until [ -s pid ]; do sleep 0.05; done; exit");
  await shows(pane.getByRole("heading"), "ended: status 0");
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(":focus").getAttribute("name"), "default-shell");
  await press(pane, "Close pane");
  await pane.waitFor({ state: "detached" });
  const pid = Number(home.read("pid"));
  assert(isRunning(pid));
  process.kill(pid);
});

test("a folder without permission is named as the cause, and the error goes once a pane opens", async (t) => {
  const { page, home } = await open(t, browser, "Terminals", { files: { "closed/file": "" } });
  fs.chmodSync(path.join(home.path, "closed"), 0o000);
  await inFolder(page, "~/closed");
  await press(page, "New pane");
  await shows(page.locator(".toast"), "Cannot use the folder ~/closed: Permission denied");
  fs.chmodSync(path.join(home.path, "closed"), 0o755);
  await newPane(page);
  assert.equal(await page.locator(".toast").count(), 0);
});
